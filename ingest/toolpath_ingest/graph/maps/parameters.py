"""A parameter has two names: its place in a call's arguments, and the document's own spelling, which files use."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

from toolpath_ingest.graph.maps.facts import Flat, key_of
from toolpath_ingest.graph.maps.tools import ToolHeader
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.model.map import FactPath
from toolpath_ingest.model.schema import at_path, leaves

ToolsByName = Mapping[str, ToolSchema]  # one source's tools, by stored name


class Parameters:
    """The parameters of one tool."""

    def __init__(self, tool: ToolSchema) -> None:
        self._tool = tool

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The document's name for each place. Two that would share a name go by their places."""
        inputs = self._tool.metadata.api_contract.consumes
        spellings = {each.name: each.wire_name or each.name for each in inputs}
        for each in inputs:
            for path, _ in leaves(self._tool.parameters["properties"].get(each.name, {}), each.name):
                place = path.removesuffix("[]")
                rest = place[len(each.name) :]
                is_in_body = each.location == "whole_body" and rest.startswith(".")
                spellings.setdefault(place, rest[1:] if is_in_body else place)
        uses = Counter(spellings.values())
        return {
            place: name if uses[name] == 1 and name not in spellings else place for place, name in spellings.items()
        }

    @cached_property
    def _places(self) -> dict[str, str]:
        return {name: place for place, name in self.spellings.items()}

    def spelled(self, place: str) -> str:
        return self.spellings.get(place, place)

    def place(self, name: str) -> str | None:
        """Returns a parameter's place, given either of its names. `created[gte]` is `created.gte`."""
        plain = re.sub(r"\[([^\[\]]+)\]", r".\1", name).removesuffix("[]")
        for each in (name, plain):
            if each in self._places or each in self.spellings:
                return self._places.get(each, each)
        if input_at(self._tool, plain) is None:
            return None
        holders = (at_path(self._tool.parameters, plain[: mark.start()]) or {} for mark in re.finditer(r"[.\[]", plain))
        is_in_union = any("anyOf" in schema or "anyOf" in schema.get("items", ()) for schema in holders)
        return plain if is_in_union or at_path(self._tool.parameters, plain) is not None else None

    def places_of_default(self, name: str) -> list[str]:
        """Returns the places that a source's default for this name applies to. A plain name matches at any depth."""
        inputs = self._tool.metadata.api_contract.consumes
        found = [self.place(name), *(each.name for each in inputs if each.wire_name == name)]
        found += [place for place in self.spellings if place.endswith(f".{name}") and "." not in name]
        return list(dict.fromkeys(filter(None, found)))


def input_at(tool: ToolSchema, place: str) -> Input | None:
    """Returns the argument that is at this place, or that contains it."""
    inputs = tool.metadata.api_contract.consumes
    holders = (each for each in inputs if f"{place}.".startswith((f"{each.name}.", f"{each.name}[")))
    return max(holders, key=lambda each: len(each.name), default=None)


def respelled(path: FactPath, value: Any, change: Callable[[str], str]) -> tuple[FactPath, Any]:
    """Returns a tool's fact with `change` applied to each parameter name in it."""
    if path[2:3] == ("parameters",) and len(path) > 3:
        return (*path[:3], change(path[3]), *path[4:]), value
    if path[2:] in (("paging", "parameter"), ("paging", "size")):
        return path, change(value)
    if key_of(path) == "returns" and isinstance(value, list):
        return path, [
            rows | {"given": {change(name): each for name, each in rows["given"].items()}} if "given" in rows else rows
            for rows in value
        ]
    return path, value


def as_in_file(facts: Flat, tools: ToolsByName) -> Flat:
    """Returns the facts with the document's spelling of each parameter, as a map file has them."""
    parameters = cache(lambda name: Parameters(tools[name]))
    return dict(
        respelled(path, value, parameters(path[1]).spelled)
        if path[0] == "tools" and path[1] in tools
        else (path, value)
        for path, value in facts.items()
    )


def titles_of(tools: Mapping[str, ToolSchema | ToolHeader]) -> dict[str, str]:
    """Returns the title of each tool in a printed map: its operation, or its name if that is ambiguous."""
    uses = Counter(tool.operation for tool in tools.values())
    return {
        name: tool.operation if uses[tool.operation] == 1 and tool.operation not in tools else name
        for name, tool in tools.items()
    }
