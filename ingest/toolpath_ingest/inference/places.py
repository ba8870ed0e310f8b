"""The plain values in a call's arguments, in two views.

An `Argument` is one that a scan can set. A `ValueSlot` is one that may hold a key, and may be inside a list of objects.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.prose import listed_members
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical, words

_MAX_DEPTH = 4  # levels of objects in an argument
_DESCRIBED_DEFAULT = re.compile(
    r"([\w.-]+)[`'\"*]* ?\((?:the )?default\)"
    r"|\bdefault(?:s| value)?(?: is| to|:| =|(?= ?(?:[`'\"*\d]|true|false))) ?[`'\"*]*([\w+-]+)[`'\"*]*(?:[.,;)]|$)"
)
_LITERALS = {"true": True, "false": False, "none": None, "null": None, "empty": None, "unset": None}
_FLAT_FILTER = re.compile(r"(?:filters?|where)[.\[](.+?)\]?")  # `filter[project]`
_FLAT_OPERATOR = re.compile(r"(.+?)(?:\.|__|\[)(\w+)\]?")  # `projects.any`, `id__in`, `id[in]`
_COMMAS = re.compile(r"comma.(separated|delimited)|separated (by|with) (a )?comma", re.IGNORECASE)
_NO_KEY_FORMATS = ("date", "date-time", "unix-time", "binary", "float", "double", "password")


@dataclass(eq=False)
class Argument:
    place: str
    names: tuple[str, ...]  # the API's own, from the outermost
    schema: Json
    location: str
    is_required: bool

    def __post_init__(self) -> None:
        self.words = [word for name in self.names for word in words(name)]
        self.description = str(self.schema.get("description", ""))[:1000]
        self.about = " ".join(self.description.lower().split())
        self.is_list = main_type(self.schema) == "array"
        variant = _main_variant(self.schema)
        self.item = _main_variant(variant.get("items", {})) if self.is_list else variant  # the schema of one value
        self.type = main_type(self.item)

    @property
    def is_plain(self) -> bool:
        """Whether it can be given as something other than an object or a list of objects."""
        may_be_text = not self.is_list and any(main_type(each) == "string" for each in self.schema.get("anyOf", ()))
        return may_be_text or not self.item.get("properties")

    @cached_property
    def choices(self) -> list[Any]:
        return [each for each in self.item.get("enum", ()) if each not in (None, "")]

    @cached_property
    def default(self) -> Any:
        """The schema's default, or else the one that the description states."""
        declared = self.schema.get("default", self.item.get("default"))
        if declared in (None, "", []) and "default" in self.about and (match := _DESCRIBED_DEFAULT.search(self.about)):
            declared = match[1] or match[2]
            declared = None if self.type == "integer" and declared.isalpha() and declared != "now" else declared
        if isinstance(declared, list) and len(declared) == 1:
            declared = declared[0]
        return _LITERALS.get(declared.lower(), declared or None) if isinstance(declared, str) else declared

    def mentions(self, pattern: str) -> bool:
        return _mentions(self.about, pattern)


@lru_cache(maxsize=16384)  # an API repeats its parameters in many tools
def _mentions(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, text))


def arguments_of(tool: ToolSchema) -> list[Argument]:
    """Returns each value that a caller may set, including members of objects but not of lists of objects."""
    found: dict[str, Argument] = {}
    for each in tool.metadata.api_contract.consumes:
        if each.role != "auth" and each.name in tool.inputs:
            for slot in _walk(_root_slot(each, tool.inputs[each.name], {})):
                if slot.place not in found and "[]" not in slot.place[len(each.name) :]:
                    found[slot.place] = Argument(slot.place, slot.names, slot.schema, each.location, slot.required)
    return [each for each in found.values() if len(each.names) <= _MAX_DEPTH and each.is_plain]


def _main_variant(schema: Json) -> Json:
    """Returns the schema with its first variant folded in. An optional value is often one of itself and null."""
    variant: Json = next((each for each in schema.get("anyOf", ()) if main_type(each) not in (None, "null")), {})
    return variant | schema if variant else schema


@dataclass(eq=False, slots=True)
class ValueSlot:
    """A value in an argument or a row. In `{"id": {"in": [7]}}`, the slot at `id.in[]` has the name `id`."""

    place: str
    name: str
    schema: Json
    description: str = ""
    required: bool = False
    siblings: Json = field(default_factory=dict)  # the members of the object that holds it
    parent: "ValueSlot | None" = None  # the object that holds it
    names: tuple[str, ...] = ()  # the API's names along its path

    @property
    def type(self) -> str | None:
        return main_type(self.schema)

    @property
    def is_list(self) -> bool:
        return self.place.endswith("[]")

    @property
    def may_be_key(self) -> bool:
        """Whether its type allows a key. Dates, amounts and enums are never keys."""
        is_formatted = self.schema.get("format") in _NO_KEY_FORMATS
        return self.type not in ("object", "array", "boolean") and "enum" not in self.schema and not is_formatted

    @property
    def separator(self) -> str | None:
        """The separator between several keys in one string, if its description gives one."""
        return "," if not self.is_list and _COMMAS.search(self.description) else None


def slots_of(each: Input, schema: Json, siblings: Json) -> list[ValueSlot]:
    """Returns the plain values in an argument. Of a union's variants, it prefers one that may be a key."""
    found: dict[str, ValueSlot] = {}
    for slot in _walk(replace(_root_slot(each, schema, siblings), schema=each.sketch or schema)):
        is_leaf = slot.schema.keys().isdisjoint(("anyOf", "items", "properties"))
        if is_leaf and lexicon.COMPARING.isdisjoint(map(canonical, slot.names[1:])):
            for value in _encoded_members(slot) or [slot]:
                if value.place not in found or not found[value.place].may_be_key:
                    found[value.place] = value
    return list(found.values())


def holder_of(slot: ValueSlot) -> ValueSlot | None:
    """Returns the nearest enclosing member with a meaningful name, skipping wrappers such as `data` and `filter`."""
    holder = slot.parent
    while holder and canonical(holder.name) in lexicon.ARGUMENT_WRAPPERS:
        holder = holder.parent
    return holder


def _root_slot(each: Input, schema: Json, siblings: Json) -> ValueSlot:
    """Returns an argument's slot, named without its filter syntax: `project` for `filter[project]`."""
    name = "body" if each.location == "whole_body" else each.wire_name
    if wrapped := _FLAT_FILTER.fullmatch(name):
        name = wrapped[1]
    if (flat := _FLAT_OPERATOR.fullmatch(name)) and canonical(flat[2]) in lexicon.MATCHING:
        name = flat[1]
    description = schema.get("description", "")
    return ValueSlot(each.name, name, schema, description, each.required, siblings, names=(each.wire_name,))


def _walk(slot: ValueSlot) -> Iterator[ValueSlot]:
    """Yields a slot, then each of its variants, items and members, depth first."""
    yield slot
    schema = slot.schema
    if "anyOf" in schema:
        for variant in schema["anyOf"]:
            if variant.get("type") != "null" and variant.get("enum") != [""]:  # these two unset the value
                yield from _walk(replace(slot, schema=variant))
    elif "items" in schema:
        description = slot.description or schema["items"].get("description", "")
        yield from _walk(replace(slot, place=f"{slot.place}[]", schema=schema["items"], description=description))
    elif len(slot.names) <= _MAX_DEPTH:
        for name in schema.get("properties", ()):
            yield from _walk(_member(slot, name))


def _encoded_members(slot: ValueSlot) -> list[ValueSlot]:
    """Returns the members of a JSON-encoded filter, which only its description lists."""
    return [
        ValueSlot(f"{slot.place}.{name}[]", name, {"type": "string"}, text, parent=replace(slot, name="filter"))
        for name, text in listed_members(slot.description).items()
    ]


def _member(holder: ValueSlot, name: str) -> ValueSlot:
    members = holder.schema["properties"]
    place, names, schema = f"{holder.place}.{name}", (*holder.names, name), members[name]
    required, description = holder.required and name in holder.schema.get("required", ()), schema.get("description", "")
    if canonical(name) in lexicon.MATCHING:  # an operator, whose value is named by the member above
        description = description or holder.description
        return replace(holder, place=place, names=names, schema=schema, required=required, description=description)
    return ValueSlot(place, name, schema, description, required, members, holder, names)
