"""Finds the rows inside a result's envelopes, and the attributes of a row."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import Noun, ends_alike, name_words, split_key, title_noun
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join, leaf_of
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical, nouns

_WRAPPERS = tuple(map(canonical, lexicon.WRAPPERS))
_PAYLOADS = ("data", "result")
_ENVELOPE_SIZE = 8  # members: a list, its count and its paging


@dataclass(eq=False)
class RowSet:
    """The objects at one path of a result."""

    at: str
    schema: Json
    label: Noun = ()  # the name of the member that holds them, unless that is a word like `data`
    is_main: bool = True  # the tool's main result, and not one of several parts of it

    @property
    def many(self) -> bool:
        return "[]" in self.at

    @property
    def title(self) -> str:
        return str(self.schema.get("title", ""))

    @cached_property
    def titles(self) -> list[Noun]:
        """The noun in its schema's name, or in each variant's."""
        return [noun for title in self.title.split(" | ") if (noun := title_noun(title))]

    @cached_property
    def members(self) -> dict[str, tuple[str, Json]]:
        return members_in(self.schema)

    @cached_property
    def shape(self) -> frozenset[str]:
        return frozenset(self.members)

    @cached_property
    def traits(self) -> frozenset[str]:
        """Its distinctive attributes. Those that most entities have, such as `name` and `created_at`, are left out."""
        return frozenset(name for name, (path, _) in self.members.items() if _is_trait(path))

    @cached_property
    def kinds(self) -> tuple[str, list[str]]:
        """The path of its discriminator, such as `type`, and that member's values."""
        for name in ("typename", "resourcetype", "object", "type", "kind", "mediatype", "entitytype", "objecttype"):
            path, schema = self.members.get(name, ("", {}))
            if values := [value for value in schema.get("enum", ()) if isinstance(value, str)]:
                return path, values
        return "", []

    def id_path(self, *names: Noun) -> str | None:
        """Returns the path of its own id: `id`, or one of `names` followed by `id`."""
        found = (self.members[name] for name in _id_names(names) if name in self.members)
        return next((path for path, schema in found if is_scalar(schema)), None)

    def embedded(self) -> Iterator["RowSet"]:
        """Yields the objects in its attributes, with paths from the result's root."""
        for path, child in (dict(self.members.values()) | self.schema.get("properties", {})).items():
            is_map = "properties" not in child and isinstance(child.get("additionalProperties"), dict)
            if is_map and canonical(leaf_of(path)) not in lexicon.ENVELOPES:
                child = {"items": child["additionalProperties"]}  # a map of records is read as a list
            if "properties" in child.get("items", child) and path.lower() not in lexicon.WRAPPERS:
                yield from _rows(child, join(self.at, path), nouns(path.rpartition(".")[2]), (), False, False)


def members_in(schema: Json) -> dict[str, tuple[str, Json]]:
    """Returns the path and schema of each attribute by its canonical name, including those inside a wrapper."""
    properties = schema.get("properties", {})
    found = {key: (name, properties[name]) for key, name in _by_canonical_name(tuple(properties)).items()}
    for path, holder in [found[wrapper] for wrapper in _WRAPPERS if wrapper in found]:
        for name, child in holder.get("properties", {}).items():
            found.setdefault(canonical(name), (f"{path}.{name}", child))
    return found


def is_scalar(schema: Json) -> bool:
    return "properties" not in schema and "items" not in schema and main_type(schema) not in ("object", "boolean")


def rows_in(schema: Json | None, subject: Noun, *, picks_one: bool = False) -> list[RowSet]:
    """Returns the rows in the result of a tool about `subject`. `picks_one`: the tool addresses a single row."""
    return list(_rows(schema or {}, "", (), subject, picks_one, True))


def main_path(tool: ToolSchema, subject: Noun) -> str:
    """Returns the path of the main rows in a tool's result, such as `data.items[]`."""
    api, schema = tool.metadata.openapi, tool.output_schema or {}
    found = rows_in(schema, subject, picks_one=api is not None and api.path.endswith("}"))
    return next((rows.at for rows in found if rows.is_main), "[]" if "items" in schema else "")


def attributes_of(schema: Json) -> Iterator[tuple[str, Json]]:
    """Yields each leaf value of a row, breadth first. A wrapper's members count as top-level."""
    queue = deque([("", schema)])
    while queue:
        path, holder = queue.popleft()
        for name, child in holder.get("properties", {}).items():
            at = join(path, name)
            while "items" in child:
                at, child = at + "[]", {"description": child.get("description", ""), **child["items"]}
            if "null" in holder.get("type", ()) and path:
                child = child | {"type": [main_type(child), "null"]}
            if "properties" not in child:
                yield at, child
            elif not path and name.lower() in lexicon.WRAPPERS:
                queue.appendleft((at, child))
                yield from [(at, child)] * bool(child.get("additionalProperties"))  # it names only some of its members
            else:
                queue.append((at, child))


def _rows(schema: Json, at: str, label: Noun, subject: Noun, picks_one: bool, is_main: bool) -> Iterator[RowSet]:
    while "items" in schema:
        at, schema = at + "[]", schema["items"]
    if "properties" not in schema:
        return
    rows = RowSet(at, schema, label, is_main)
    inner = _payload_members(rows, subject, picks_one)
    if not inner and not _has_undescribed_rows(rows):
        yield rows
    for name in inner:
        noun = label if canonical(name) in lexicon.ENVELOPES else nouns(name)
        child = schema["properties"][name]
        yield from _rows(child, join(at, name), noun, subject, picks_one, is_main and len(inner) == 1)


def _payload_members(rows: RowSet, subject: Noun, picks_one: bool) -> list[str]:
    """Returns the members that hold an envelope's rows, or nothing if the object is itself a row."""
    properties = rows.schema["properties"]
    objects = [name for name, child in properties.items() if "properties" in child.get("items", child)]
    named = [name for name in objects if ends_alike(nouns(name), subject)]
    named.sort(key=lambda name: nouns(name) != subject)
    holders = [name for name in objects if name in named or not _is_bookkeeping(name)]
    if not holders:  # a page's only list may have a bookkeeping name, such as `types`
        is_page = not (rows.many or picks_one or rows.traits) and not rows.shape.isdisjoint(("meta", "pagination"))
        return [name for name in objects if is_page and RowSet("", properties[name].get("items", {})).traits][:1]
    lists = [name for name in holders if "items" in properties[name]]
    scalars = sum(name not in objects and not _is_bookkeeping(name) for name in properties)
    likely = [name for name in holders if canonical(name) in lexicon.ENVELOPES] + named
    likely.sort(key=lambda name: name not in lists or picks_one)
    labels = (rows.members[each][1] for each in ("name", "sha", "title") if each in rows.members)
    if rows.id_path(subject, *rows.titles) or any(map(is_scalar, labels)):
        # An object with an id or a name is a row, unless that only echoes the request beside the real rows.
        if echoed := [name for name in holders if _is_echoed(name, rows)]:
            return echoed[:1]
        if rows.many or picks_one or not rows.is_main:
            return []
        listed = [name for name in likely if name in lists]
        is_page = not rows.shape.isdisjoint(("total", "totalcount", "nextpagetoken", "pagesize", "link"))
        if listed and (scalars <= 1 or (is_page and (named or "entry" in listed))):
            return listed[:1] if listed[0] in named or canonical(listed[0]) != "item" or not scalars else []
        return lists if scalars <= 1 and lists == holders and subject and subject not in rows.titles else []
    if rows.many:  # each item may wrap its row, as an edge does its node
        inner = [name for name in likely if name not in lists and scalars <= 1]
        edges = (name for name in inner if canonical(name) in ("node", "resource") or nouns(name) == subject)
        return (inner if len(holders) == 1 else [*edges])[:1]
    is_record = bool(likely) and picks_one and scalars > 2 and not _is_payload(likely[0], properties)
    if likely and scalars <= _ENVELOPE_SIZE and not is_record:
        return likely[:1]
    if len(holders) == 1:
        return holders if scalars <= (0 if picks_one else 3 if lists else 1) else []
    return [name for name in holders if _holds_rows(properties[name])] if scalars <= 1 and not picks_one else []


def _is_echoed(name: str, rows: RowSet) -> bool:
    """Returns whether a reply only repeats the id of the row in its `result`. A job, unlike that, has a state."""
    inner = rows.schema["properties"][name].get("properties", {})
    is_job = not rows.shape.isdisjoint(("status", "state", "type", "name", "createdat"))
    return canonical(name) in _PAYLOADS and "id" in inner and len(inner) > len(rows.shape) and not is_job


def _has_undescribed_rows(rows: RowSet) -> bool:
    """Returns whether it is an envelope around a list of objects that have no schema."""
    lists = (rows.members[name][1].get("items", {}) for name in (*_PAYLOADS, "item") if name in rows.members)
    is_envelope = not rows.many and "id" not in rows.schema["properties"]
    return is_envelope and any(main_type(each) == "object" for each in lists) and not rows.traits


def _holds_rows(schema: Json) -> bool:
    return any(rows.many or rows.id_path() for rows in rows_in(schema, ()))


@lru_cache(maxsize=4096)  # an API repeats its schemas
def _by_canonical_name(names: tuple[str, ...]) -> dict[str, str]:
    """Returns each name by its canonical form. Of two, the first without a leading underscore is kept."""
    found: dict[str, str] = {}
    for name in names:
        if found.get(key := canonical(name), "_").startswith("_"):
            found[key] = name
    return found


@lru_cache(maxsize=4096)
def _id_names(names: tuple[Noun, ...]) -> list[str]:
    stems = ["", *("".join(noun[start:]) for noun in names for start in range(len(noun)))]
    return [stem + word for stem in stems for word in lexicon.ID_WORDS]


@lru_cache(maxsize=16384)
def _is_bookkeeping(name: str) -> bool:
    tokens = nouns(name)
    if len(tokens) > 1 and tokens[0] in ("total", "next", "has", "page", "max", "per", "odata"):
        return True
    return not tokens or tokens[-1] in lexicon.BOOKKEEPING or canonical(name) in ("pageinformation", "requestid")


@lru_cache(maxsize=65536)
def _is_trait(path: str) -> bool:
    tokens = name_words(path.rpartition(".")[2])
    if not tokens or tokens[-1] in ("at", "url") or tokens[0] in lexicon.CREATED | lexicon.UPDATED:
        return False
    is_common = tokens[0] in lexicon.GENERIC or tokens[0] in lexicon.BOOKKEEPING or split_key(path) == ((), "id")
    return len(tokens) > 1 or not (is_common or path.lower() in lexicon.WRAPPERS)


def _is_payload(name: str, properties: Json) -> bool:
    """Returns whether a member is a `data` or `result` that holds a list, or a row with an id."""
    return canonical(name) in _PAYLOADS and _holds_rows(properties[name])
