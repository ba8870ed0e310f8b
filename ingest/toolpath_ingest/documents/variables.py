"""Environment variables in configuration text, as MCP clients write them."""

import os
import re
from collections.abc import Mapping

from toolpath_cypher.errors import SourceError

_REFERENCE = re.compile(r"\$\{(?:env:)?(?P<name>[^{}]+?)(?::-(?P<default>[^{}]*))?\}|\$(?P<bare>\w+)")


def expanded(text: str, known: Mapping[str, str] | None = None, *, bare: bool = False, strict: bool = False) -> str:
    """Returns the text with `${VAR}`, `${env:VAR}` and `${VAR:-default}` expanded.

    With `bare`, so is a `$VAR` that is set. With `strict`, a variable that is empty and has no default is an error.
    """
    values = {**os.environ, **(known or {})}

    def value_of(reference: re.Match[str]) -> str:
        name = reference["name"]
        if name is None:
            return values.get(reference["bare"], reference[0]) if bare else reference[0]
        if reference["default"] is not None:
            return values.get(name) or reference["default"]
        if name.startswith("input:"):
            raise SourceError(f"{reference[0]} is a prompt of an editor. Use an environment variable in its place.")
        if name not in values:
            raise SourceError(f"The environment variable {name} is not set.")
        if strict and not values[name].strip():
            raise SourceError(f"The environment variable {name} is empty.")
        return values[name]

    return _REFERENCE.sub(value_of, text)
