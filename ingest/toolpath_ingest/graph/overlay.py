"""What people corrected and real results showed about one source. It is laid over each reading of that source.

The overlay is one JSON property of the Source node, so it outlives a re-ingest and travels in dumps. Tools are
named as they are stored. `amending.py` applies it.
"""

from pydantic import BaseModel

from toolpath_ingest.model import Json, ToolSchema

NO_FIELD = "none"  # in place of a field: the value identifies nothing


class InputRule(BaseModel):
    """Parameters of this name are `field`: all of them, or those `within` one tool or below one URL path."""

    parameter: str
    field: str
    within: str | None = None

    def covers(self, name: str, tool: ToolSchema) -> bool:
        if self.within is None or self.within == name:
            return True
        api = tool.metadata.openapi
        return api is not None and f"{api.path}/".startswith(f"{self.within.rstrip('/')}/")


class OutputRule(BaseModel):
    """The value at `path` in a tool's result is `field`."""

    tool: str
    path: str
    field: str


class Passing(BaseModel):
    """A value that one call returned at `path`, and a later call took. No path leads to one in prose."""

    producer: str
    path: str | None
    consumer: str
    parameter: str


class Overlay(BaseModel):
    inputs: list[InputRule] = []
    outputs: list[OutputRule] = []
    merges: dict[str, str] = {}  # each entity that is gone, and the one that it is part of
    shapes: dict[str, Json] = {}  # what results showed beyond each tool's own schema
    passings: list[Passing] = []

    @classmethod
    def parse(cls, text: str | None) -> "Overlay":
        return cls.model_validate_json(text) if text else cls()

    def text(self) -> str | None:
        return None if self == Overlay() else self.model_dump_json(exclude_defaults=True)

    def tool_names(self) -> list[str]:
        """The tools that must keep their names while they are absent from the source."""
        names = [*self.shapes, *(rule.tool for rule in self.outputs)]
        names += [rule.within for rule in self.inputs if rule.within]
        for passing in self.passings:
            names += [passing.producer, passing.consumer]
        return names

    def entity(self, name: str) -> str:
        """An entity's name after all merges."""
        while name in self.merges:
            name = self.merges[name]
        return name

    def field(self, name: str) -> str:
        entity, dot, key = name.partition(".")
        return f"{self.entity(entity)}.{key}" if dot else name
