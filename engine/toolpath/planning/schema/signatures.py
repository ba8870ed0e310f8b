"""A tool as the planner sees it: the keys that its parameters take."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.model.map import ParameterFacts
from toolpath_ingest.text.words import canonical

_NO_PARAMETER_FACTS = ParameterFacts()


class Key(NamedTuple):
    """A field that identifies. `entity` is `source/name`."""

    entity: str
    field: str

    @classmethod
    def of(cls, source: str, name: str) -> "Key":
        entity, _, path = name.partition(".")
        return cls(f"{source}/{entity}", path)

    def as_parent_of(self, entity: str) -> "Key":
        """Returns this key as a parent's, which keeps a folder's own id apart from that of the folder above it."""
        return Key(f"^{self.entity}", self.field) if self.entity == entity else self

    def __str__(self) -> str:
        return f"{short(self.entity)}.{self.field}"


class Signature:
    """A tool, and the keys that each place in its arguments accepts, the best first."""

    def __init__(self, row: queries.SignatureRow, tools: ToolCache) -> None:
        self.name: str = row["tool"]["name"]
        self.effect: str = row["tool"]["effect"]
        self.keys: dict[str, tuple[Key, ...]] = {}
        self.values: dict[str, str] = {}  # the plain fields, such as a latitude
        self.required: list[str] = []  # the places of its required keys
        self.requires = row.get("requires", [])  # the tools that must come first
        self.origin = row.get("origin")  # of its OpenAPI document
        self._row, self._tools = row["tool"], tools
        for each in row.get("takes", ()):
            place = each["place"].removesuffix("[]")
            if not each["is_key"] or "." not in each["field"]:
                self.values.setdefault(place, each["field"])
                continue
            self.keys[place] = (*self.keys.get(place, ()), Key.of(each["source"], each["field"]))
            if each["required"] and place not in self.required:
                self.required.append(place)
        self.accepts = dict(self.keys)  # all that a find may give; `keys` keeps those that say what the tool is about
        for place, (first, *_) in self.accepts.items():
            # A repository's `owner` may be a user's login, but it picks the repository, and no list of the user's.
            if any(self.keys[each][0].entity == first.entity and self.keys[each][0] != first for each in self.required):
                self.keys[place] = tuple(key for key in self.keys[place] if key.entity == first.entity)

    @cached_property
    def tool(self) -> ToolSchema:
        return self._tools.parse(self._row)

    @property
    def needs(self) -> list[Key]:
        """The key that each required place takes."""
        return [self.keys[place][0] for place in self.required]

    @property
    def parent(self) -> Key | None:
        """The innermost of the keys that it needs."""
        return self.keys[self.in_order(self.required)[-1]][0] if self.required else None

    @property
    def removes(self) -> bool:
        return self.tool.metadata.ai_metadata.action == "delete"

    @property
    def adds(self) -> bool:
        """Whether it may write, other than by deleting."""
        return self.effect != "read" and not self.removes

    @property
    def parameters(self) -> dict[str, ParameterFacts]:
        return self.tool.metadata.facts.parameters

    def facts(self, place: str) -> ParameterFacts:
        return self.parameters.get(place) or _NO_PARAMETER_FACTS

    def location(self, place: str) -> str | None:
        return next((each.location for each in self.tool.metadata.api_contract.consumes if each.name == place), None)

    def namesake(self, other: Input) -> str | None:
        """Returns its parameter with the same name as another tool's. A header matches only a header."""
        return self._by_wire_name.get((canonical(other.wire_name), other.location == "header"))

    @cached_property
    def _by_wire_name(self) -> dict[tuple[str, bool], str]:
        inputs = reversed(self.tool.metadata.api_contract.consumes)  # so that the first of a name wins
        return {(canonical(each.wire_name), each.location == "header"): each.name for each in inputs}

    def in_order(self, places: Iterable[str]) -> list[str]:
        """Returns the places in the path's order, which puts parents first, and then in the tool's order."""
        wires = {each.name: each.wire_name for each in self.tool.metadata.api_contract.consumes}
        positions = {name: at for at, name in enumerate(wires)}

        def position(place: str) -> tuple[bool, int]:
            in_path = self.tool.operation.find(f"{{{wires.get(place)}}}")
            return in_path < 0, in_path if in_path >= 0 else positions.get(place, len(positions))

        return sorted(places, key=position)
