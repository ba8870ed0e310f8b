"""Python callables, modules and files."""

import functools
import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import docstring_parser
from pydantic.fields import FieldInfo

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import decode, read_file
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.contract import function_tool
from toolpath_ingest.readers.definitions import read_definitions
from toolpath_ingest.readers.python_types import hints_of, json_default, schema_of


@dataclass(frozen=True)
class Function:
    """A tool, and the callable that runs it with keyword arguments."""

    tool: ToolSchema
    run: Callable[..., Any]


def functions_in(source: Any) -> list[Function]:
    """The tools of a callable, a module, a `.py` file, a LangChain tool, or a list of these."""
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
    raise SourceError(f"A {type(source).__name__} is not a source of tools.")


def describe(
    function: Callable[..., Any],
    *,
    description: str = "",
    parameter_descriptions: Mapping[str, str] | None = None,
    hidden: Collection[str] = (),
) -> ToolSchema:
    """A callable's tool, from its signature, type hints and docstring."""
    inner: Any = function
    while isinstance(inner, functools.partial):  # what a partial binds is not the model's to set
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
            schema = inputs["properties"][key] = schema_of(hints.get(key, Any), "input")
            default, text = parameter.default, described.get(key)
            if isinstance(default, FieldInfo):
                text = text or default.description
                default = parameter.empty if default.is_required() else default.default
            schema |= {"description": text} if text else {}
            if default is parameter.empty:
                inputs["required"].append(key)
            else:
                schema |= json_default(default)
    prose = "\n\n".join(filter(None, (doc.short_description, doc.long_description)))
    returned = inner if inspect.isclass(inner) else hints.get("return", Any)
    output = None if returned in (None, type(None)) else schema_of(returned, "output")
    return function_tool(name, description or prose, inputs, output)


def import_file(path: Path) -> ModuleType:
    """The module that results from running a Python file."""
    data = read_file(path)
    name = f"toolpath_source_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)  # so that it finds its neighbours
    try:
        exec(compile(decode(data, str(path)), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:  # the user's code can raise anything
        raise SourceError(f"Running {path} failed: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(folder)
    return module


def _public_members(module: ModuleType) -> list[Any]:
    def is_tool(member: Any) -> bool:
        return _offers_functions(member) or _is_langchain_tool(member)

    if hasattr(module, "__all__"):
        listed = [getattr(module, name, None) for name in module.__all__]
        return [each for each in listed if is_tool(each) or (callable(each) and not inspect.isclass(each))]
    public = [member for name, member in vars(module).items() if not name.startswith("_")]
    return [
        member
        for member in public
        if is_tool(member)
        or (callable(member) and inspect.isfunction(inspect.unwrap(member)) and member.__module__ == module.__name__)
    ]


def _offers_functions(member: Any) -> bool:
    return hasattr(type(member), "__toolpath_functions__")


def _is_langchain_tool(member: Any) -> bool:
    return hasattr(type(member), "tool_call_schema") and hasattr(type(member), "invoke")
