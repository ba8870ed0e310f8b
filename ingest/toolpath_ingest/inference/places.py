"""The places in a call's arguments that hold a plain value or a list of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import words

_MAX_DEPTH = 4
_SAID_DEFAULT = re.compile(
    r"([\w.-]+)[`'\"*]* ?\((?:the )?default\)"
    r"|\bdefault(?:s| value)?(?: is| to|:| =)? ?[`'\"*]*([\w+-]+)[`'\"*]*(?:[.,;)]|$)"
)
_WORDS = {"true": True, "false": False, "none": None, "null": None, "empty": None, "unset": None}


@dataclass(frozen=True)
class Argument:
    place: str
    names: tuple[str, ...]  # the API's own, from the outermost
    schema: Json
    location: str
    is_required: bool

    @cached_property
    def words(self) -> list[str]:
        return [word for name in self.names for word in words(name)]

    @cached_property
    def about(self) -> str:
        return " ".join(str(self.schema.get("description", ""))[:1000].lower().split())

    @cached_property
    def is_list(self) -> bool:
        return main_type(self.schema) == "array"

    @cached_property
    def item(self) -> Json:
        """The schema of one value."""
        schema = _main_variant(self.schema)
        return _main_variant(schema.get("items", {})) if self.is_list else schema

    @cached_property
    def type(self) -> str | None:
        return main_type(self.item)

    @cached_property
    def choices(self) -> list[Any]:
        return [each for each in self.item.get("enum", ()) if each not in (None, "")]

    @cached_property
    def default(self) -> Any:
        """The schema's default, or else the text that the description gives as one."""
        declared = self.schema.get("default", self.item.get("default"))
        if declared in (None, "", []) and (said := _SAID_DEFAULT.search(self.about)):
            declared = said[1] or said[2]
            declared = None if self.type == "integer" and declared.isalpha() and declared != "now" else declared
        if isinstance(declared, list) and len(declared) == 1:
            declared = declared[0]
        return _WORDS.get(declared.lower(), declared or None) if isinstance(declared, str) else declared

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.about))


def arguments_of(tool: ToolSchema) -> list[Argument]:
    """Each place that a caller may fill, inside objects too, but not inside lists of objects."""
    properties = tool.parameters["properties"]
    return [
        argument
        for each in tool.metadata.api_contract.consumes
        if each.role != "auth" and each.name in properties
        for argument in _below(
            Argument(each.name, (each.wire_name,), properties[each.name], each.location, each.required)
        )
    ]


def _below(outer: Argument) -> Iterator[Argument]:
    variants = [outer.schema, *outer.schema.get("anyOf", ())]
    holder = next((each for each in variants if each.get("properties")), None)
    if not outer.item.get("properties") or (holder and any(main_type(each) == "string" for each in variants)):
        yield outer
    if holder and len(outer.names) < _MAX_DEPTH:
        for name, schema in holder["properties"].items():
            is_required = outer.is_required and name in holder.get("required", ())
            yield from _below(
                Argument(join(outer.place, name), (*outer.names, name), schema, outer.location, is_required)
            )


def _main_variant(schema: Json) -> Json:
    """An optional value is often written as one of itself and null."""
    variant: Json = next((each for each in schema.get("anyOf", ()) if main_type(each) not in (None, "null")), {})
    return variant | schema
