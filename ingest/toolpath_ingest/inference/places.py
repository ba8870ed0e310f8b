"""The places in a call's arguments that hold a plain value or a list of them.

An `Argument` is one that a scan can fill. A `ValueSlot` is any that may hold a key, inside lists of objects too.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.prose import listed_members
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical, words

_MAX_DEPTH = 4
_SAID_DEFAULT = re.compile(
    r"([\w.-]+)[`'\"*]* ?\((?:the )?default\)"
    r"|\bdefault(?:s| value)?(?: is| to|:| =|(?= ?(?:[`'\"*\d]|true|false))) ?[`'\"*]*([\w+-]+)[`'\"*]*(?:[.,;)]|$)"
)
_WORDS = {"true": True, "false": False, "none": None, "null": None, "empty": None, "unset": None}
_MOST_LEVELS = 4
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
        self.words = [*_words_of(self.names)]
        self.description = str(self.schema.get("description", ""))[:1000]
        self.about = _one_line(self.description)
        self.is_list = main_type(self.schema) == "array"
        variant = _main_variant(self.schema)
        self.item = _main_variant(variant.get("items", {})) if self.is_list else variant  # the schema of one value
        self.type = main_type(self.item)

    @cached_property
    def choices(self) -> list[Any]:
        return [each for each in self.item.get("enum", ()) if each not in (None, "")]

    @cached_property
    def default(self) -> Any:
        """The schema's default, or else the text that the description gives as one."""
        declared = self.schema.get("default", self.item.get("default"))
        if declared in (None, "", []) and "default" in self.about and (said := _SAID_DEFAULT.search(self.about)):
            declared = said[1] or said[2]
            declared = None if self.type == "integer" and declared.isalpha() and declared != "now" else declared
        if isinstance(declared, list) and len(declared) == 1:
            declared = declared[0]
        return _WORDS.get(declared.lower(), declared or None) if isinstance(declared, str) else declared

    def says(self, pattern: str) -> bool:
        return _says(self.about, pattern)


# An API repeats its parameters in tool after tool.
@lru_cache(maxsize=4096)
def _words_of(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for name in names for word in words(name))


@lru_cache(maxsize=4096)
def _one_line(description: str) -> str:
    return " ".join(description.lower().split())


@lru_cache(maxsize=16384)
def _says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, text))


def arguments_of(tool: ToolSchema) -> list[Argument]:
    """Each place that a caller may fill, inside objects too, but not inside lists of objects."""
    properties = tool.inputs
    inputs = [each for each in tool.metadata.api_contract.consumes if each.role != "auth" and each.name in properties]
    tops = (
        Argument(each.name, (each.wire_name,), properties[each.name], each.location, each.required) for each in inputs
    )
    return [argument for top in tops for argument in _below(top)]


def _below(outer: Argument) -> Iterator[Argument]:
    variants = [outer.schema, *outer.schema.get("anyOf", ())]
    holder = next((each for each in variants if each.get("properties")), None)
    if not outer.item.get("properties") or (holder and any(main_type(each) == "string" for each in variants)):
        yield outer
    if holder and len(outer.names) < _MAX_DEPTH:
        for name, schema in holder["properties"].items():
            is_required = outer.is_required and name in holder.get("required", ())
            inner = Argument(join(outer.place, name), (*outer.names, name), schema, outer.location, is_required)
            yield from _below(inner)


def _main_variant(schema: Json) -> Json:
    """Returns the schema with its first variant folded in. An optional value is often one of itself and null."""
    variant: Json = next((each for each in schema.get("anyOf", ()) if main_type(each) not in (None, "null")), {})
    return variant | schema if variant else schema


@dataclass(eq=False, slots=True)
class ValueSlot:
    """A value in an argument or a row. In `{"id": {"in": [7]}}`, the one at `id.in[]` has the name `id`."""

    place: str
    name: str
    schema: Json
    description: str = ""
    required: bool = False
    beside: Json = field(default_factory=dict)  # the members of the object that holds it
    within: "ValueSlot | None" = None

    @property
    def kind(self) -> str | None:
        return main_type(self.schema)

    @property
    def is_list(self) -> bool:
        return self.place.endswith("[]")

    @property
    def may_be_key(self) -> bool:
        """No key is a date, an amount or one of a fixed choice."""
        is_formatted = self.schema.get("format") in _NO_KEY_FORMATS
        return self.kind not in ("object", "array", "boolean") and "enum" not in self.schema and not is_formatted

    @property
    def separator(self) -> str | None:
        """What stands between several keys in one text."""
        return "," if not self.is_list and _COMMAS.search(self.description) else None


def slots_of(each: Input, schema: Json, beside: Json) -> list[ValueSlot]:
    """An argument itself if it is plain, or else the values inside it."""
    description = schema.get("description", "")
    top = ValueSlot(each.name, each.wire_name, each.sketch or schema, description, each.required, beside)
    if each.location == "whole_body":
        top.name = "body"
    if wrapped := _FLAT_FILTER.fullmatch(top.name):
        top.name = wrapped[1]
    if (flat := _FLAT_OPERATOR.fullmatch(top.name)) and canonical(flat[2]) in lexicon.MATCHING:
        top.name = flat[1]
    found: dict[str, ValueSlot] = {}
    for slot in _walk(top, 0):
        if slot.place not in found or not found[slot.place].may_be_key:
            found[slot.place] = slot
    return list(found.values())


def holder_of(slot: ValueSlot) -> ValueSlot | None:
    """The nearest member around a value that says what it is, which `data` and `filter` do not."""
    holder = slot.within
    while holder and canonical(holder.name) in lexicon.ARGUMENT_WRAPPERS:
        holder = holder.within
    return holder


def _walk(slot: ValueSlot, level: int) -> Iterator[ValueSlot]:
    schema = slot.schema
    if level > _MOST_LEVELS:
        return
    if "anyOf" in schema:
        for variant in schema["anyOf"]:
            if variant.get("type") != "null" and variant.get("enum") != [""]:  # these two unset the value
                yield from _walk(replace(slot, schema=variant), level)
    elif "items" in schema:
        description = slot.description or schema["items"].get("description", "")
        yield from _walk(replace(slot, place=f"{slot.place}[]", schema=schema["items"], description=description), level)
    elif "properties" in schema:
        for name in schema["properties"]:
            if canonical(name) not in lexicon.COMPARING:
                yield from _walk(_member(slot, name), level + 1)
    elif listed := listed_members(slot.description):
        for name, text in listed.items():
            holder = replace(slot, name="filter")
            yield ValueSlot(f"{slot.place}.{name}[]", name, {"type": "string"}, text, within=holder)
    else:
        yield slot


def _member(holder: ValueSlot, name: str) -> ValueSlot:
    members = holder.schema["properties"]
    place, schema = f"{holder.place}.{name}", members[name]
    required = holder.required and name in holder.schema.get("required", ())
    if canonical(name) in lexicon.MATCHING:
        description = schema.get("description") or holder.description
        return replace(holder, place=place, schema=schema, required=required, description=description)
    return ValueSlot(place, name, schema, schema.get("description", ""), required, members, holder)
