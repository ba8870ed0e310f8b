"""Calls Python tools."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from toolpath.running.executor import Executor
from toolpath_cypher.errors import ReturnableError, RunError
from toolpath_ingest.models import Json, ToolSchema
from toolpath_ingest.readers.python import functions_in
from toolpath_ingest.readers.python_types import adapter_of, hints_of


class PythonExecutor(Executor):
    """Takes what `Catalog.ingest` takes: functions, modules, files, bound registers and Tools."""

    def __init__(self, *sources: Any) -> None:
        self._functions = {each.tool.operation: each.run for each in functions_in(sources)}

    def preflight(self, tools: list[ToolSchema]) -> None:
        if missing := [tool.operation for tool in tools if tool.operation not in self._functions]:
            raise RunError("request", "no_executor", f"The executor has no function {', '.join(missing)}.")

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        self.preflight([tool])
        try:
            return as_data(awaited(call_with(self._functions[tool.operation], arguments)))
        except ReturnableError as error:
            raise RunError("api", "tool_error", str(error)) from error


def call_with(function: Callable[..., Any], arguments: Json, bound: Json | None = None) -> Any:
    """Call a function with JSON arguments, made into the models that its hints name, and `bound` ones as they are."""
    hints, parameters = hints_of(function), inspect.signature(function).parameters
    values = dict(arguments)
    for name, parameter in parameters.items():
        if name not in values and isinstance(parameter.default, FieldInfo) and not parameter.default.is_required():
            values[name] = parameter.default.get_default(call_default_factory=True)
        elif name in values and name in hints and (adapter := adapter_of(hints[name])):
            with contextlib.suppress(ValidationError):  # the function is the judge of its arguments
                values[name] = adapter.validate_python(values[name])
    values |= bound or {}
    positional = [
        values.pop(name, each.default) for name, each in parameters.items() if each.kind is each.POSITIONAL_ONLY
    ]
    return function(*positional, **values)


def awaited(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
        return pool.submit(asyncio.run, result).result()


def as_data(result: Any) -> Any:
    return to_jsonable_python(
        result, bytes_mode="base64", fallback=lambda other: getattr(other, "__dict__", str(other))
    )
