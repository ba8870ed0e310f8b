"""Python callables, modules and files. Pydantic turns type hints into schemas, one hint at a time."""

import dataclasses
import enum
import functools
import hashlib
import importlib.util
import inspect
import sys
import typing
import warnings
from collections.abc import AsyncIterable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import ModuleType, NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
from pydantic import Field, PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import SchemaError

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import read_text
from toolpath_ingest.jsonschema.schemas import Direction, standalone
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.contract import function_tool
from toolpath_ingest.readers.definitions import read_definitions

_MAX_UNKNOWN_NAMES = 20


@dataclasses.dataclass(frozen=True)
class Function:
    """A tool, and the callable that runs it with keyword arguments."""

    tool: ToolSchema
    run: Callable[..., Any]


def functions_in(source: Any) -> list[Function]:
    """Returns the tools of a callable, a module, a `.py` file, a LangChain tool, or a list of these."""
    if isinstance(source, str | Path):
        source = import_file(Path(source))
    if isinstance(source, ModuleType):
        return functions_in(_public_members(source))
    if isinstance(source, list | tuple):
        return [function for member in source for function in functions_in(member)]
    if _offers_functions(source):
        return list(source.__toolpath_functions__())
    if _is_langchain_tool(source):
        schema = source.tool_call_schema
        inputs = schema if isinstance(schema, dict) else schema.model_json_schema()
        definition = {"name": source.name, "description": source.description, "input_schema": inputs}
        return [Function(read_definitions([definition], [])[0], lambda **arguments: source.invoke(arguments))]
    if callable(source):
        return [Function(describe(source), source)]
    raise SourceError(f"A value of type {type(source).__name__} is not a source of tools.")


def describe(
    function: Callable[..., Any],
    *,
    description: str = "",
    parameter_descriptions: Mapping[str, str] | None = None,
    hidden: Collection[str] = (),
) -> ToolSchema:
    """Returns a callable's tool, from its signature, type hints and docstring."""
    inner: Any = function
    while isinstance(inner, functools.partial):  # the model must not override what a partial binds
        hidden, inner = {*hidden, *inner.keywords}, inner.func
    name = getattr(inner, "__name__", type(inner).__name__).strip("<>")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise SourceError(f"{name} has no signature that Python can read.") from None
    doc = docstring_parser.parse(inspect.getdoc(inner) or "")
    described = {each.arg_name: each.description for each in doc.params} | dict(parameter_descriptions or {})
    hints = hints_of(function)
    inputs: Json = {"properties": {}, "required": []}
    for key, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            inputs["additionalProperties"] = True
        elif parameter.kind is not parameter.VAR_POSITIONAL and key not in hidden:
            field = parameter.default
            if not isinstance(field, FieldInfo):
                field = Field() if field is parameter.empty else Field(field)
            inputs["properties"][key] = _parameter_schema(hints.get(key, Any), field, described.get(key))
            if field.is_required():
                inputs["required"].append(key)
    prose = "\n\n".join(filter(None, (doc.short_description, doc.long_description)))
    returned = inner if inspect.isclass(inner) else hints.get("return", Any)
    output = None if returned in (None, NoneType) else schema_of(returned, "output")
    return function_tool(name, description or prose, inputs, output)


def _parameter_schema(hint: Any, field: FieldInfo, description: str | None) -> Json:
    schema = schema_of(Annotated[hint, *field.metadata] if field.metadata else hint, "input")
    if text := description or field.description:
        schema["description"] = text
    default = field.default.value if isinstance(field.default, enum.Enum) else field.default
    return schema | ({"default": default} if isinstance(default, str | int | float) else {})


def import_file(path: Path) -> ModuleType:
    """Returns the module that results from running a Python file."""
    code = read_text(path)
    name = f"toolpath_source_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # so that it can import the modules beside it
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:  # the user's code can raise anything
        raise SourceError(f"Running {path} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    return module


def _public_members(module: ModuleType) -> list[Any]:
    """Returns the callables in `__all__`, or else the module's own public functions and all of its tool objects."""
    listed = getattr(module, "__all__", None)

    def is_tool(member: Any) -> bool:
        if _offers_functions(member) or _is_langchain_tool(member):
            return True
        if not callable(member) or inspect.isclass(member):
            return False
        return bool(listed) or (inspect.isfunction(inspect.unwrap(member)) and member.__module__ == module.__name__)

    names = [name for name in vars(module) if not name.startswith("_")] if listed is None else listed
    return [member for name in names if is_tool(member := getattr(module, name, None))]


def _offers_functions(member: Any) -> bool:
    return hasattr(type(member), "__toolpath_functions__")


def _is_langchain_tool(member: Any) -> bool:
    return hasattr(type(member), "tool_call_schema") and hasattr(type(member), "invoke")


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Returns the hints of a callable's parameters and result, with strings evaluated."""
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
    except (PydanticUserError, PydanticUndefinedAnnotation, SchemaError, TypeError):  # such as a lookahead pattern
        return None


def schema_of(hint: Any, direction: Direction) -> Json:
    return standalone(_raw_schema(hint, direction, ()), direction, merge_root=direction == "output")[0]


def _evaluate(hint: Any, owner: Any) -> Any:
    """Returns the hint with strings evaluated. A name that exists only for the type checker counts as Any."""
    module = sys.modules.get(getattr(owner, "__module__", ""))
    namespace = getattr(owner, "__globals__", vars(module) if module else {})
    unknown: Json = {}
    for _ in range(_MAX_UNKNOWN_NAMES):
        try:
            holder = SimpleNamespace(__annotations__={"hint": hint})
            return typing.get_type_hints(holder, namespace, unknown, include_extras=True)["hint"]
        except NameError as error:
            unknown[error.name or ""] = Any
        except (AttributeError, TypeError, SyntaxError):
            break
    return Any


def _raw_schema(hint: Any, direction: Direction, enclosing: tuple[Any, ...]) -> Json:
    """Returns pydantic's schema of a hint. If pydantic refuses a part, the other parts are still described."""
    notes = [note for note in getattr(hint, "__metadata__", ()) if isinstance(note, str)]
    description = {"description": notes[0]} if notes else {}
    if hint is NoneType:
        return {"type": "null"}
    if adapter := adapter_of(hint):
        with suppress(PydanticUserError), warnings.catch_warnings(action="ignore"):
            schema = adapter.json_schema(mode="validation" if direction == "input" else "serialization")
            return standalone(schema, direction, merge_root=False)[0] | description
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Annotated, typing.Required, typing.NotRequired):
        return _raw_schema(arguments[0], direction, enclosing) | description
    inner = [_raw_schema(argument, direction, enclosing) for argument in arguments if origin is not typing.Literal]
    if origin in (typing.Union, UnionType):
        return {"anyOf": inner}
    if inspect.isclass(origin) and issubclass(origin, Mapping):
        return {"type": "object"}
    if inspect.isclass(origin) and issubclass(origin, Iterable | AsyncIterable):
        return {"type": "array", "items": inner[0] if inner else {}}
    if hint not in enclosing and (typing.is_typeddict(hint) or dataclasses.is_dataclass(hint)):
        return _record_schema(hint, direction, (*enclosing, hint))
    return {}


def _record_schema(record: Any, direction: Direction, enclosing: tuple[Any, ...]) -> Json:
    """Returns the schema of a dataclass or TypedDict. Before Python 3.12, pydantic refuses `typing.TypedDict`."""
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
