"""A tool that is defined by naming its parameters, and not by a signature."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from toolpath.defining.commands import check_arguments
from toolpath.defining.functions import as_data, awaited, call_with
from toolpath_cypher.errors import InputError
from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.jsonschema.schemas import standalone
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.contract import function_tool
from toolpath_ingest.readers.python import Function, describe, schema_of

F = TypeVar("F", bound=Callable[..., Any])


class Builder:
    def __init__(self) -> None:
        self.schema: Json = {"type": "object", "properties": {}, "required": []}
        self.handler: Callable[..., Any] | None = None

    def param(
        self, name: str, type: Any = "string", description: str = "", *, required: bool = False, **keywords: Any
    ) -> "Builder":
        """Add a parameter. `type` is a JSON type's name or a Python type, and `keywords` are JSON Schema's."""
        if isinstance(type, str) and not declared_types({"type": type}):
            raise InputError(f"{type!r} is not a JSON type.")
        schema = standalone({"type": type}, "input")[0] if isinstance(type, str) else schema_of(type, "input")
        self.schema["properties"][name] = schema | ({"description": description} if description else {}) | keywords
        self.schema["required"] += [name] * required
        return self

    def run(self, handler: F) -> F:
        """Set the function that does the work. This also serves as a decorator."""
        self.handler = handler
        return handler


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Json
    handler: Callable[..., Any]

    @classmethod
    def define(cls, name: str, description: str, block: Callable[[Builder], object] | None = None) -> Any:
        """Make a Tool from a function that calls the builder's `param` and `run`. Without one, this is a decorator."""
        if block is None:
            return lambda block: cls.define(name, description, block)
        block(builder := Builder())
        if builder.handler is None:
            raise InputError(f"The tool {name} has nothing to run: call the builder's `run`.")
        return cls(name, description, builder.schema, builder.handler)

    def call(self, arguments: Json | None = None) -> str:
        """Run the tool with a model's arguments. A result that is not a string is returned as JSON."""
        result = awaited(self._run(**arguments or {}))
        return result if isinstance(result, str) else json.dumps(as_data(result), ensure_ascii=False)

    def to_schema(self) -> Json:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    def __toolpath_functions__(self) -> list[Function]:
        return [Function(self._schema(), self._run)]

    def _schema(self) -> ToolSchema:
        inputs = standalone(self.parameters, "input")[0]
        return function_tool(self.name, self.description, inputs, describe(self.handler).output_schema)

    def _run(self, /, **arguments: Any) -> Any:
        check_arguments(self._schema(), arguments)
        return call_with(self.handler, arguments)
