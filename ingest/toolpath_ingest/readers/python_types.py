"""Type hints as JSON Schemas. Pydantic does the work, and one hint that it cannot read spoils no other."""

import dataclasses
import enum
import functools
import inspect
import sys
import types
import typing
import warnings
from collections import abc
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

from toolpath_ingest.jsonschema.schemas import Direction, standalone
from toolpath_ingest.model import Json

_MAX_UNKNOWN_NAMES = 20


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """The hints of a callable's parameters and result, with strings evaluated."""
    signature = inspect.signature(function)
    inner: Any = inspect.unwrap(function)
    while isinstance(inner, functools.partial):
        inner = inspect.unwrap(inner.func)
    written = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    written["return"] = signature.return_annotation
    return {name: _evaluate(hint, inner) for name, hint in written.items() if hint is not signature.empty}


def adapter_of(hint: Any) -> TypeAdapter[Any] | None:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(hint)
        return adapter if adapter.pydantic_complete else None
    except (PydanticUserError, PydanticUndefinedAnnotation, TypeError):
        return None


def schema_of(hint: Any, direction: Direction) -> Json:
    schema = _raw_schema(hint, direction, ())
    return standalone(schema, direction, merge_root=direction == "output")[0]


def json_default(default: Any) -> Json:
    value = default.value if isinstance(default, enum.Enum) else default
    return {"default": value} if isinstance(value, str | int | float) else {}


def _evaluate(hint: Any, owner: Any) -> Any:
    """The hint with strings evaluated. A name that exists only for the type checker counts as Any."""
    module = sys.modules.get(getattr(owner, "__module__", ""))
    namespace = getattr(owner, "__globals__", vars(module) if module else {})
    unknown: Json = {}
    for _ in range(_MAX_UNKNOWN_NAMES):
        try:
            holder = types.SimpleNamespace(__annotations__={"hint": hint})
            return typing.get_type_hints(holder, namespace, unknown, include_extras=True)["hint"]
        except NameError as error:
            unknown[error.name or ""] = Any
        except (AttributeError, TypeError, SyntaxError):
            break
    return Any


def _raw_schema(hint: Any, direction: Direction, enclosing: tuple[Any, ...]) -> Json:
    if adapter := adapter_of(hint):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                schema = adapter.json_schema(mode="validation" if direction == "input" else "serialization")
        except PydanticUserError:
            pass
        else:
            notes = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
            inlined = standalone(schema, direction, merge_root=False)[0]
            return inlined | ({"description": notes[0]} if notes else {})
    origin, arguments = get_origin(hint), get_args(hint)
    inner = [_raw_schema(argument, direction, enclosing) for argument in arguments if origin is not typing.Literal]
    if origin in (Annotated, typing.Required, typing.NotRequired):
        return inner[0]
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": inner}
    if inspect.isclass(origin) and issubclass(origin, abc.Mapping):
        return {"type": "object"}
    if inspect.isclass(origin) and issubclass(origin, abc.Iterable | abc.AsyncIterable):
        return {"type": "array", "items": inner[0] if inner else {}}
    if hint not in enclosing and (typing.is_typeddict(hint) or dataclasses.is_dataclass(hint)):
        return _record_schema(hint, direction, (*enclosing, hint))
    return {}


def _record_schema(record: Any, direction: Direction, enclosing: tuple[Any, ...]) -> Json:
    """The schema of a dataclass or TypedDict. Before Python 3.12, pydantic refuses `typing.TypedDict`."""
    if dataclasses.is_dataclass(record):
        fields = dataclasses.fields(record)
        hints = {each.name: _evaluate(each.type, record) for each in fields}
        required = [each.name for each in fields if each.default is each.default_factory is dataclasses.MISSING]
    else:
        hints = {name: _evaluate(hint, record) for name, hint in record.__annotations__.items()}
        required = [
            name
            for name, hint in hints.items()
            if get_origin(hint) is typing.Required
            or (name in record.__required_keys__ and get_origin(hint) is not typing.NotRequired)
        ]
    properties = {name: _raw_schema(hint, direction, enclosing) for name, hint in hints.items()}
    return {"type": "object", "title": getattr(record, "__name__", ""), "properties": properties, "required": required}
