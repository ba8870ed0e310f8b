"""Toolpath: a Neo4j tool catalog for LLM agents.

The public names are listed once, in `__init__.pyi`. Each is imported on first use, so a program pays only for
what it touches.
"""

import ast as _ast
from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from pathlib import Path as _Path

_MODULE_OF = {
    imported.name: statement.module
    for statement in _ast.parse(_Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, _ast.ImportFrom)
    for imported in statement.names
}

__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name in _MODULE_OF:
        return getattr(_import_module(_MODULE_OF[name]), name)
    if name.isidentifier() and not name.startswith("_") and _find_spec(f"{__name__}.{name}"):
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
