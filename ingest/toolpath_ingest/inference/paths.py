"""The collections that an HTTP API's paths pick from: `/repos/{}/{}/issues` for an issue's number."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from toolpath_ingest.inference.entity import Entity
from toolpath_ingest.inference.old_names import (
    KEY_WORDS,
    Noun,
    area_of,
    ends_alike,
    outline,
    segment_noun,
    segments,
    split_key,
)
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import nouns

# After a collection or an item, these say how it is read or made, and name no other thing.
_VIEWS = frozenset(
    "search list all query filter paginate find lookup json xml get show detail create new add me self current".split()
)
_PLAIN_VALUES = [(word,) for word in "date timestamp year month day format latitude longitude lat lon lng".split()]
_ADDRESSING = frozenset([*KEY_WORDS, "get", "delete", "remove", "update", "detail", "me", "self", "my", "current"])


@dataclass(eq=False)
class Collection:
    """`names` are the parameters that together pick one item, such as owner and repo."""

    path: str
    item_path: str
    names: list[str]
    context: list[Noun]
    parent: "Collection | None"
    description: str = ""
    samples: list[ResultObject] = field(default_factory=list)
    listings: list[ResultObject] = field(default_factory=list)  # those samples that one item's address lists
    id_names: list[Noun] = field(default_factory=list)  # what its items call their id, if nothing usual
    bare_key: str | None = None  # the key that some path names with no noun, as `{name}`
    creates: bool = False  # whether it makes items, and so gives out their ids
    lists: bool = False  # whether it can be read as a whole
    assigns: bool = False  # whether things that exist already are put into it
    is_home: bool = False  # False for `/members/{username}`, whose parameter names another thing than its segment
    entity: Entity | None = None

    @property
    def segment(self) -> Noun:
        return self.context[-1] if self.context else ()

    @property
    def document(self) -> str:
        return self.path.partition("/")[0]

    @property
    def owners(self) -> list[Noun]:
        return [self.parent.noun, *self.parent.owners] if self.parent else []

    @cached_property
    def key_position(self) -> int:
        """Which parameter is the item's own key: the repo of `/repos/{owner}/{repo}`, the id of `/{id}/{format}`."""
        splits = [split_key(name) for name in self.names]
        ranks = [
            (ends_alike(named, self.segment), (named, key) == ((), "id"), not named, at)
            for at, (named, key) in enumerate(splits)
        ]
        return max(ranks)[-1]

    @property
    def key_name(self) -> str:
        return self.names[self.key_position]

    @property
    def named(self) -> Noun:
        return split_key(self.key_name)[0]

    @property
    def area(self) -> str:
        """The product under whose prefix it is filed, as `/issuing/cards` is. A child belongs to its parent's."""
        if self.parent:
            return self.parent.area
        return area_of(self.path) if len(self.context) > 1 else ""

    def is_by_attribute_of(self, entity: Entity) -> bool:
        """`/media/shortcode/{shortcode}` picks media by something other than its id."""
        is_below = self.context[-2:-1] == [entity.noun] and not (self.parent and self.parent.entity is entity)
        return is_below and split_key(self.key_name) == (self.segment, None) and self.segment != entity.noun

    @property
    def noun(self) -> Noun:
        return (self.segment if self.is_home else ()) or self.named or ("item",)


Pick = tuple[Collection, list[str]]


def place_of(tool: ToolSchema) -> str:
    """Where in its API a tool lies: its document, and its path without the parameters' names."""
    api = tool.metadata.openapi
    return _place(tool.document, api.path if api else None)


@lru_cache(maxsize=16384)
def _place(document: str, path: str | None) -> str:
    return document.replace("/", ":") + ("" if path is None else outline(segments(path)))


def subject_nouns(parts: list[str]) -> list[Noun]:
    """The things that path segments name. `/users/@me/guilds` gives user and guild, and `/roles-by-id` role."""
    found = [noun[: noun.index("by")] if "by" in noun else noun for noun in map(segment_noun, parts)]
    return [noun for at, noun in enumerate(found) if noun and not _is_addressing(noun, parts[at])]


def is_view(segment: str) -> bool:
    """As in `/images/json`, `/flow_runs/filter`, `/recipes/findByIngredients` and `/users/@me`."""
    noun = segment_noun(segment)
    is_plural = segment.endswith("s") and noun != ("detail",)  # `/filters` are things
    return (len(noun) == 1 and noun[0] in _VIEWS and not is_plural) or noun[:2] in (("find", "by"), ("search", "by"))


def _is_addressing(noun: Noun, segment: str) -> bool:
    """As in `/users/get/{id}` and `/dashboards/uid/{uid}`."""
    return len(noun) == 1 and noun[0] in _ADDRESSING and (noun[0] == "detail" or not segment.endswith("s"))


class Collections:
    """A source's collections, each with the objects that its operations return."""

    def __init__(self, results: list[tuple[ToolSchema, list[ResultObject]]]) -> None:
        self._by_address: dict[tuple[str, Noun], Collection] = {}
        self._picks = {id(tool): self._read(tool) for tool, _ in results}
        self.all = list(self._by_address.values())
        self._at: dict[str, list[Collection]] = {}
        for collection in self.all:
            for path in {collection.path, collection.item_path}:
                self._at.setdefault(path, []).append(collection)
        for tool, objects in results:
            for collection in self.served_by(tool):
                _note_operation(collection, tool, objects)

    def picked_by(self, tool: ToolSchema) -> list[Pick]:
        """The collections that a tool's path picks from, with the parameters that do it."""
        return self._picks[id(tool)]

    def served_by(self, tool: ToolSchema) -> list[Collection]:
        """The collections whose items a tool lists, reads, makes or changes."""
        api, place = tool.metadata.openapi, place_of(tool)
        if api is None:
            return []
        parent, _, last = place.rpartition("/")
        found = self._at.get(place) or (self._at.get(parent, []) if is_view(last) else [])
        picked = [collection for collection, _ in self.picked_by(tool)]
        return [each for each in found if each in picked or each.path in (place, parent)]

    def _read(self, tool: ToolSchema) -> list[Pick]:
        parts = segments(tool.metadata.openapi.path) if tool.metadata.openapi else []
        properties = tool.parameters["properties"]
        picks: list[Pick] = []
        start = 0
        while start < len(parts):
            end = next((at for at in range(start, len(parts)) if "{" not in parts[at]), len(parts))
            names = re.findall(r"\{([^{}]+)\}", "/".join(parts[start:end]))
            names = [name for name in names if _may_pick(name, properties.get(name, {}))]
            if names:
                path, item_path = (_place(tool.document, "/".join(parts[:length])) for length in (start, end))
                parent = picks[-1][0] if picks else None
                found = Collection(path, item_path, names, _context(parts[:start], names[-1]), parent)
                found.description = properties.get(found.key_name, {}).get("description", "")
                named = () if ends_alike(found.named, found.segment) else found.named
                known = self._by_address.setdefault((item_path, named), found)
                if not found.named:
                    known.bare_key = split_key(found.key_name)[1]
                picks.append((known if len(known.names) == len(names) else found, names))
            start = end + 1
        return picks


def _context(parts: list[str], name: str) -> list[Noun]:
    """The things on the way to a parameter. `/templates/sms/{templateId}` picks an SMS template."""
    context, (named, attribute) = subject_nouns(parts), split_key(name)
    is_subkind = attribute and context[-2:-1] == [named] and not ends_alike(named, context[-1])
    return [*context[:-2], context[-1] + named] if is_subkind and "{" not in "".join(parts[-2:]) else context


def _may_pick(name: str, schema: Json) -> bool:
    """A choice, a date or a file format in a path is no thing's key."""
    is_date = schema.get("format") in ("date", "date-time")
    return len(schema.get("enum", "")) < 2 and not is_date and nouns(name)[-1:] not in _PLAIN_VALUES


def _note_operation(collection: Collection, tool: ToolSchema, objects: list[ResultObject]) -> None:
    api, action = tool.metadata.openapi, tool.metadata.ai_metadata.action
    if api is None or action == "delete":
        return
    collection.samples += [each for each in objects if each.is_primary]
    is_at_item = place_of(tool).startswith(collection.item_path)
    collection.listings += [each for each in objects if each.is_primary and is_at_item and "[]" in each.path]
    if tool.effect == "read" and not is_at_item:
        collection.lists = True
    elif api.method == "PUT" and is_at_item:
        collection.assigns = True
    elif api.method == "POST" and tool.effect != "read" and not is_at_item:
        if any(_takes_an_item(each, collection) for each in tool.metadata.api_contract.consumes):
            collection.assigns = True
        else:
            collection.creates = True


def _takes_an_item(each: Input, collection: Collection) -> bool:
    """A `POST /projects/{id}/users` with a `user_id` in its body makes no user."""
    named, attribute = split_key(each.wire_name)
    is_item = named in (collection.segment, collection.named) if named else each.required
    return each.location == "body" and attribute == "id" and is_item and collection.parent is not None
