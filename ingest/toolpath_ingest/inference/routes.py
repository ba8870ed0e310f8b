"""Parses each tool's path into the collections that it picks rows from, and the one that it ends in.

A function or RPC operation has no such path, so its name is parsed instead: `list_orders` ends in `orders`.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, takewhile

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import Noun, ends_alike, name_words, segments, split_key, without_subset
from toolpath_ingest.inference.rows import RowSet, rows_in
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import canonical, nouns, words

_VIEWS = lexicon.LISTING | lexicon.SEARCHING | lexicon.READING | lexicon.MAKING
_LINK_SIZE = 10  # arguments of a write that only puts a row under a parent
_TEMPLATE = re.compile(r"\{([^{}]+)\}")
_NAME_FORMAT = re.compile(r"\b[a-z]\w+/\{\w+\}(?:/\w+/\{\w+\})*")
_VERSION = re.compile(r"v?\d.*")


@dataclass(eq=False)
class Collection:
    """`/projects/{id}/issues/comments` has the noun comment, the prefix issue, and the projects as its parent."""

    noun: Noun
    prefix: Noun
    parent: "Collection | None"
    document: str
    own: bool  # it is under `/me`
    is_plural: bool
    picks: list["Pick"] = field(default_factory=list)
    routes: list["Endpoint"] = field(default_factory=list)  # those that end in it, or in one of its items

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @cached_property
    def creates(self) -> bool:
        return any(route.creates for route in self.routes)

    @property
    def area(self) -> str:
        """The product prefix above it, such as `issuing` for `/issuing/cards`."""
        own = next((word for word in self.prefix if word not in lexicon.NEUTRAL), "")
        return self.parent.area if self.parent else own

    @cached_property
    def named(self) -> Noun:
        """The noun that its path parameters most often use, such as user for `{user_id}`."""
        names = Counter(split_key(pick.parameters[-1])[0] for pick in self.picks if pick.parameters)
        return next((name for name, _ in names.most_common() if name), ())

    @cached_property
    def home_rank(self) -> tuple[int, ...]:
        """A sort key that is lowest for the collection most likely to be an entity's primary one."""
        is_part = self.own or without_subset(self.noun) != self.noun
        is_part = is_part or not (lexicon.SUBSETS | lexicon.VIEWS).isdisjoint(self.prefix)
        is_unseen = not any(route.items for route in self.routes)
        return self.depth, is_part, is_unseen, len(self.prefix), len(self.noun), -len(self.picks)

    @property
    def rows(self) -> list[RowSet]:
        """The rows that its reads return, single reads first. With no reads, those of its creates and updates."""
        writes = (route for route in self.routes if route.creates or (route.action == "update" and route.at_item))
        routes = [route for route in self.routes if route.reads and route.items] or writes
        return sorted((route.items for route in routes if route.items), key=lambda rows: rows.many)


@dataclass(eq=False)
class Pick:
    """The parameters that together pick one item of a collection, such as owner and repo."""

    collection: Collection
    tool: ToolSchema
    parameters: list[str]
    whole_name: bool = False  # the parameter holds a resource name, such as `projects/p/topics/t`

    @property
    def is_partial(self) -> bool:
        """Whether it only narrows a list, while a longer path adds the row's own key."""
        lists = (route for route in self.collection.routes if route.tool is self.tool and route.at_item)
        longer = (each for each in self.collection.picks if len(each.parameters) > len(self.parameters))
        is_list = any(rows.many and rows.is_main for route in lists for rows in route.rows)
        return is_list and any(each.parameters[: len(self.parameters)] == self.parameters for each in longer)


@dataclass(eq=False)
class Endpoint:
    """A tool with its parsed path. `at_item`: the path ends at one row of `collection`."""

    tool: ToolSchema
    picks: list[Pick]
    collection: Collection
    at_item: bool
    tokens: list[str]  # the words after the last pick, verbs included
    condition: list[str]  # those after a preposition, as in `findByStatus`
    rows: list[RowSet]

    @cached_property
    def reads(self) -> bool:
        return self.tool.effect == "read"

    @property
    def action(self) -> str:
        return self.tool.metadata.ai_metadata.action

    @property
    def lists(self) -> bool:
        return self.reads and self.items is not None and self.items.many

    @cached_property
    def picked(self) -> set[str]:
        """The names of the path parameters that pick rows."""
        return {name for pick in self.picks for name in pick.parameters}

    @cached_property
    def items(self) -> RowSet | None:
        """The rows that belong to its collection. A list under one row's address holds other things."""
        main = next((rows for rows in self.rows if rows.is_main), None)
        if main and self.at_item and main.many and not ends_alike(main.label, self.collection.noun):
            return None
        return None if self.action == "delete" else main

    @cached_property
    def creates(self) -> bool:
        """Whether it creates a row. A `POST /projects/{id}/users` that takes a user's id only links one."""
        api, noun = self.tool.metadata.openapi, self.collection.noun
        if self.reads or self.at_item:
            return False
        given = [split_key(name) for name in self.tool.inputs if name not in self.picked]
        takes_own_id = "id" in self.tool.required and ((), "id") in given
        takes_item = takes_own_id or ((noun, "id") in given and len(given) <= _LINK_SIZE)
        if self.picks and takes_item:
            return False
        if not lexicon.MAKING.isdisjoint(self.tokens):
            return True
        is_bare_post = api is not None and api.method == "POST" and nouns("_".join(self.tokens))[-len(noun) :] == noun
        is_action = any(map(_is_verb, self.tokens)) or self.tokens[-1:] == ["update"]
        is_collection = bool(self.collection.picks) or "".join(self.tokens).endswith("s") or not self.picks
        return is_bare_post and is_collection and not is_action


@dataclass
class _PathLayout:
    """What all the paths of a document have in common."""

    base: int = 0  # how many segments they all begin with
    picked_from: set[str] = field(default_factory=set)  # never verbs, since an id follows: `/filter/{id}`
    has_self: bool = False  # `/user` is the caller
    collections: dict[object, Collection] = field(default_factory=dict)

    def split(self, segment: str) -> tuple[list[str], list[str]]:
        """Returns the words before and after a preposition. A collection such as `add_ons` splits only at "by"."""
        tokens, marks = words(segment), ("by",) if segment in self.picked_from else lexicon.PREPOSITIONS
        at = next((at for at, word in enumerate(tokens) if word in marks and (at or word == "by")), len(tokens))
        return (tokens, []) if at == len(tokens) - 1 else (tokens[:at], tokens[at + 1 :])


def routes_of(tools: list[ToolSchema]) -> list[Endpoint]:
    paths = [(tool, *_segments(tool)) for tool in tools]
    documents: dict[str, list[tuple[ToolSchema, list[str]]]] = {}
    for tool, parts, _ in paths:
        documents.setdefault(_document(tool), []).append((tool, parts))
    layouts = {document: _layout(each) for document, each in documents.items()}
    return [_route(tool, parts, whole, layouts[_document(tool)]) for tool, parts, whole in paths]


def _document(tool: ToolSchema) -> str:
    """Returns a tool's document. Functions have none, since their file says nothing about their API."""
    return tool.document if tool.metadata.openapi else ""


def _layout(paths: list[tuple[ToolSchema, list[str]]]) -> _PathLayout:
    layout = _PathLayout(_base_length([parts for _, parts in paths]))
    for tool, whole in paths:
        parts = whole[layout.base :]
        for at, (segment, following) in enumerate(pairwise(parts)):
            is_picked = any(_may_pick(name, tool) for name in _TEMPLATE.findall(following))
            if is_picked and (at == 0 or segment.endswith("s") or not _is_verb(segment)) and not _is_call(segment):
                layout.picked_from.add(segment)
        layout.has_self |= parts == ["user"] and tool.effect == "read" and not tool.inputs
    return layout


def _is_call(segment: str) -> bool:
    """Returns whether a segment names an operation, as in `/getOrder/{id}`."""
    return len(tokens := words(segment)) > 1 and _is_verb(tokens[0]) and not segment.endswith("s")


def _base_length(paths: list[list[str]]) -> int:
    """Returns how many leading segments all paths share, stopping at a collection or an operation."""
    base = [column[0] for column in takewhile(lambda column: len({*column}) == 1, zip(*paths, strict=False))]
    for at, part in enumerate(base):
        following = [path[at + 1] if len(path) > at + 1 else "{" for path in paths]
        is_collection = any("{" in each or each.lower() in _VIEWS for each in following)
        if is_collection or "{" in part or (part.endswith("s") and len(paths) < 10):
            return at
    return len(base) if len(paths) > 3 else 0


def _segments(tool: ToolSchema) -> tuple[list[str], set[str]]:
    """Returns a path's segments with resource names expanded, and the parameters that hold such names."""
    if not (api := tool.metadata.openapi):
        return [tool.operation], set()
    parts: list[str] = []
    whole: set[str] = set()
    for part in segments(re.sub(r"\}:(?=\w)", "}/", api.path).replace(":", "/")):
        name = part.strip("{}")
        schema = tool.inputs.get(name, {}) if part != name else {}
        if len(choices := schema.get("enum", ())) == 1:  # a constant picks nothing
            part = str(choices[0])
            if not any(map(str.isalnum, part)):  # a wildcard, such as `~`
                continue
        collections = name_collections(schema)
        if collections and not (parts and nouns(parts[-1]) == nouns(collections[-1])):
            parts += [each for collection in collections for each in (collection, "{}")][:-1]
            whole.add(name)
        if "{" in part or not (_VERSION.fullmatch(part) or canonical(part) in lexicon.PATH_NOISE):
            parts.append(part)
    return parts, whole


def name_collections(schema: Json) -> list[str]:
    """Returns the collections in a resource name's format: projects and topics, for `projects/*/topics/*`."""
    if "/[^/]+" in (pattern := schema.get("pattern", "").replace("\\/", "/")):
        return re.findall(r"(\w+)/\[\^/\]\+", pattern)
    described = schema.get("description", "")
    found = _NAME_FORMAT.search(described) if "ormat" in described or "resource name" in described else None
    return found[0].split("/")[::2] if found else []


def _route(tool: ToolSchema, whole_path: list[str], whole: set[str], layout: _PathLayout) -> Endpoint:
    def collection(literals: list[str], named: Noun = ()) -> Collection:
        own, found = _nouns_of(literals, tool, layout)
        parent = picks[-1].collection if picks else None
        noun, prefix = found[-1] if found else named, tuple(word for each in found[:-1] for word in each)
        is_plural = not literals or any(each.endswith("s") for each in literals[-2:])
        key = (parent, "".join(prefix), "".join(noun), own)
        return layout.collections.setdefault(key, Collection(noun, prefix, parent, _document(tool), own, is_plural))

    parts = whole_path[layout.base :]
    picks: list[Pick] = []
    literals: list[str] = []
    for at, part in enumerate(parts):
        names = [name for name in _TEMPLATE.findall(part) if _may_pick(name, tool)]
        if "{" not in part:
            literals.append("me" if part == "user" and at == 0 and layout.has_self else part)
        elif names and picks and not literals and "{" in parts[at - 1]:
            picks[-1].parameters += names
        elif names or part == "{}":
            name = names[-1] if names else ""
            if len(literals) > 1 and _names_the_key(literals[-2], literals[-1], name):
                literals.pop()
            if at == len(parts) - 1 and _filters(name, tool):
                continue
            picks.append(Pick(collection(literals, split_key(name)[0]), tool, names, name in whole))
            literals = []
    at_item = bool(picks) and all(each.lower() in ("get", "show", "detail", "details", "json") for each in literals)
    last = picks[-1].collection if at_item else collection(literals)
    tokens = [word for each in literals for word in layout.split(each)[0]]
    condition = [word for each in literals for word in layout.split(each)[1]]
    takes_key = any(split_key(name) in (((), "id"), (last.noun, "id")) for name in tool.required)
    is_listing = not (lexicon.LISTING | lexicon.SEARCHING).isdisjoint(tokens) or "".join(tokens[-1:]).endswith("s")
    rows = rows_in(tool.output_schema, last.noun, picks_one=at_item or (takes_key and not picks and not is_listing))
    route = Endpoint(tool, picks, last, at_item, tokens, condition, rows)
    last.routes.append(route)
    for pick in picks:
        pick.collection.picks.append(pick)
    return route


def _nouns_of(literals: list[str], tool: ToolSchema, layout: _PathLayout) -> tuple[bool, list[Noun]]:
    """Returns whether these segments refer to the signed-in user, and their nouns without verbs."""
    found: list[Noun] = []
    own = False
    pieces = [piece for each in literals for piece in each.split(".")]
    for at, piece in enumerate(pieces):
        tokens, is_last = layout.split(piece)[0], at == len(pieces) - 1
        if piece not in layout.picked_from and (is_last or piece.lower() in lexicon.SEARCHING | lexicon.READING):
            tokens = _without_verb(tokens, tool, is_alone=len(pieces) == 1)
        is_adjective = tokens[:1] == ["current"] and len(tokens) > 1 and tokens[-1] not in lexicon.PEOPLE
        if tokens and tokens[0] in lexicon.SELF and not is_adjective:
            own, tokens = True, tokens[1:]
            found = [] if found and found[-1][-1] in lexicon.PEOPLE and not is_last else found
        if tokens[-1:] == ["service"] and not is_last and len(tokens) > 1:
            tokens = tokens[:-1]
        if (noun := nouns("_".join(tokens))) and found[-1:] != [noun]:
            found.append(noun)
    return own, found


def _without_verb(tokens: list[str], tool: ToolSchema, *, is_alone: bool) -> list[str]:
    """Returns the words without their verb: the order, for `listOrders`, `orders_list` and `get_order_details`."""
    api = tool.metadata.openapi
    places = range(len(tokens)) if api is None else (0, len(tokens) - 1) if tokens else ()
    verb = next((at for at in places if _is_verb(tokens[at])), None)
    is_call = api is None or (api.method == "POST" and is_alone and "{" not in api.path and api.path[-1] != "s")
    if verb is None and is_call and len(tokens) > 1 and tokens[0] in ACTION_OF and tool.effect != "read":
        verb = len(tokens) - 1 if tokens[-1] == "update" else 0  # `issueUpdate`, `refund_order`
    ends_in_action = bool(tokens) and tokens[-1] in ACTION_OF and tool.effect != "read"
    if verb is None and ends_in_action and not (api and (is_alone or len(tokens) > 1)):
        verb = len(tokens) - 1 if not is_alone or len(tokens) > 1 else None  # `orders.refund`, `order_update`
    if verb is None or (api and api.method != "POST" and tokens[verb] not in _VIEWS and "." not in api.path):
        return tokens
    if verb and tokens[verb] == "list" and (tool.effect != "read" or (api and not tokens[verb - 1].endswith("s"))):
        return tokens  # a price list
    rest = tokens[verb + 1 :] if any(word not in _VIEWS for word in tokens[verb + 1 :]) else tokens[:verb]
    while len(rest) > 1 and rest[0] in ("all", "a", "an", "the"):
        rest = rest[1:]
    return rest[:-1] if len(rest) > 1 and nouns(rest[-1])[0] in ("detail", "information", "id") else rest


def _is_verb(word: str) -> bool:
    return word in _VIEWS or (word in ACTION_OF and word not in NOUN_LIKE) or word == "info"


def _names_the_key(collection: str, segment: str, parameter: str) -> bool:
    """Returns whether a segment only names the key that follows, as in `/users/by-email/{email}`."""
    is_echo = words(segment) == words(parameter) and collection.endswith("s") and not segment.endswith("s")
    return is_echo or segment.lower() in lexicon.KEY_WORDS or words(segment)[:1] == ["by"]


def _may_pick(name: str, tool: ToolSchema) -> bool:
    """Returns whether a path parameter can be a key. An enum, a date or a file format cannot."""
    schema = tool.inputs.get(name, {})
    is_plain = schema.get("format") in ("date", "date-time") or lexicon.PLAIN_VALUES & {*name_words(name)[-1:]}
    return len(schema.get("enum", "")) < 2 and not is_plain and canonical(name) != "apiversion"


def _filters(name: str, tool: ToolSchema) -> bool:
    """Returns whether a path's last parameter filters a list, as in `/tasks/priority/{priority}`."""
    if split_key(name)[1] or tool.effect != "read":
        return False
    found = rows_in(tool.output_schema, (), picks_one=True)
    return any(rows.many and canonical(name) in rows.members for rows in found)
