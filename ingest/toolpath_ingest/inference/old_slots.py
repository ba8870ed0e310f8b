"""The places in a tool's arguments, or in its result, that hold one plain value or a list of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from toolpath_ingest.inference.old_prose import listed_members
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Input, Json
from toolpath_ingest.text.words import nouns, words

_MOST_LEVELS = 6
_WRAPPERS = frozenset("data body payload filter input where attribute param parameter request query".split())
# In a filter such as `{"id": {"any_": [...]}}`, the value belongs to the member above the operator.
_MATCHING = frozenset(["any", "in", "eq", "is", "equals", "all", "any of", "one of", "include"])
_EXCLUDING = frozenset(["not any", "not in", "nin", "ne", "neq", "not", "not equals", "none of", "exclude"])
_COMPARING = frozenset(["lt", "lte", "gt", "gte", "like", "not like", "contains", "prefix", "starts with"])
_FLAT_FILTER = re.compile(r"(?:filters?|where)[.\[](.+?)\]?")  # `filter[project]`
_FLAT_OPERATOR = re.compile(r"(.+?)(?:\.|__|\[)(\w+)\]?")  # `projects.any`, `id__in`, `id[in]`


@dataclass(frozen=True)
class Slot:
    place: str
    name: str
    schema: Json
    description: str = ""
    required: bool = False
    excludes: bool = False  # it names what is not wanted
    beside: Json = field(default_factory=dict)  # the members of the object that holds it
    within: "Slot | None" = None

    @property
    def kind(self) -> str | None:
        return main_type(self.schema)

    @property
    def is_list(self) -> bool:
        return self.place.endswith("[]")

    @property
    def may_be_key(self) -> bool:
        """No key is a date, an amount or one of a fixed choice."""
        is_formatted = self.schema.get("format") in ("date", "date-time", "binary", "float", "double", "password")
        return self.kind not in ("object", "array", "boolean") and "enum" not in self.schema and not is_formatted


def slots_of(each: Input, schema: Json, beside: Json) -> list[Slot]:
    """An argument itself if it is plain, or else the values inside it."""
    top = Slot(
        each.name, each.wire_name, each.sketch or schema, schema.get("description", ""), each.required, beside=beside
    )
    if wrapped := _FLAT_FILTER.fullmatch(top.name):
        top = replace(top, name=wrapped[1])
    if flat := _FLAT_OPERATOR.fullmatch(top.name):
        operator = " ".join(words(flat[2]))
        if operator in _MATCHING or operator in _EXCLUDING:
            top = replace(top, name=flat[1], excludes=operator in _EXCLUDING)
    if words(top.name)[:1] in (["without"], ["exclude"], ["excluded"], ["not"]):
        top = replace(top, excludes=True)
    found: dict[str, Slot] = {}
    for slot in _walk(top, 0):
        if slot.place not in found or not found[slot.place].may_be_key:
            found[slot.place] = slot
    return list(found.values())


def member_slot(path: str, schema: Json, beside: Json) -> Slot:
    """A member of a result's object."""
    slot = Slot(path, path.rpartition(".")[2], schema, schema.get("description", ""), beside=beside)
    return _items(slot) if "items" in schema else slot


def holder_of(slot: Slot) -> Slot | None:
    """The nearest member around a value that says what it is, which `data` and `filter` do not."""
    holder = slot.within
    while holder and "_".join(nouns(holder.name)) in _WRAPPERS:
        holder = holder.within
    return holder


def _walk(slot: Slot, level: int) -> Iterator[Slot]:
    schema = slot.schema
    if level > _MOST_LEVELS:
        return
    if "anyOf" in schema:
        for variant in schema["anyOf"]:
            if variant.get("type") != "null" and variant.get("enum") != [""]:  # these two unset the value
                yield from _walk(replace(slot, schema=variant), level)
    elif "items" in schema:
        yield from _walk(_items(slot), level)
    elif "properties" in schema:
        for name in schema["properties"]:
            if " ".join(words(name)) not in _COMPARING:
                yield from _walk(_member(slot, name), level + 1)
    elif listed := listed_members(slot.description):
        for name, text in listed.items():
            yield Slot(f"{slot.place}.{name}[]", name, {"type": "string"}, text, within=replace(slot, name="filter"))
    else:
        yield slot


def _items(slot: Slot) -> Slot:
    items = slot.schema["items"]
    description = slot.description or items.get("description") or _title_of_an_id(items)
    return replace(slot, place=f"{slot.place}[]", schema=items, description=description)


def _title_of_an_id(schema: Json) -> str:
    """The items of `members` may be described only by the name of their schema, `UserId`."""
    title = nouns(str(schema.get("title", "")))
    return " ".join(title) if title[-1:] == ("id",) else ""


def _member(holder: Slot, name: str) -> Slot:
    members = holder.schema["properties"]
    place, schema = f"{holder.place}.{name}", members[name]
    required = holder.required and name in holder.schema.get("required", ())
    operator = " ".join(words(name))
    if operator in _MATCHING or operator in _EXCLUDING:
        inner = replace(holder, place=place, schema=schema, required=required, excludes=operator in _EXCLUDING)
        return replace(inner, description=schema.get("description") or holder.description)
    return Slot(place, name, schema, schema.get("description", ""), required, holder.excludes, members, holder)
