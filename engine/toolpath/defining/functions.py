"""Calls a Python function with JSON arguments, and gives its result as data."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from toolpath_ingest.model import Json
from toolpath_ingest.readers.python import adapter_of, hints_of


def call_with(function: Callable[..., Any], arguments: Json, bound: Json | None = None) -> Any:
    """Calls a function. `arguments` are converted to its type hints, and `bound` ones are passed unchanged."""
    hints, parameters = hints_of(function), inspect.signature(function).parameters
    values = dict(arguments)
    for name, parameter in parameters.items():
        if name not in values and isinstance(parameter.default, FieldInfo) and not parameter.default.is_required():
            values[name] = parameter.default.get_default(call_default_factory=True)
        elif name in values and name in hints and (adapter := adapter_of(hints[name])):
            with contextlib.suppress(ValidationError):  # the function itself decides what it accepts
                values[name] = adapter.validate_python(values[name])
    values |= bound or {}
    positional = [
        values.pop(name, each.default) for name, each in parameters.items() if each.kind is each.POSITIONAL_ONLY
    ]
    return function(*positional, **values)


def awaited(result: Any) -> Any:
    """Returns the result of a coroutine. Any other value is returned as it is."""
    if not inspect.iscoroutine(result):
        return result
    with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
        return pool.submit(asyncio.run, result).result()


def as_data(result: Any) -> Any:
    """Returns a function's result with only JSON types."""
    return to_jsonable_python(
        result, bytes_mode="base64", fallback=lambda other: getattr(other, "__dict__", str(other))
    )
