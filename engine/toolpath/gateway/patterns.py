"""Patterns that name tools: a name, an operation or `source/operation`, with `*` and `?` as in a shell."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Protocol

from toolpath_cypher.errors import InputError
from toolpath_ingest.text.names import did_you_mean


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def source(self) -> str: ...

    @property
    def operation(self) -> str: ...

    @property
    def first_name(self) -> str | None: ...


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(tool: Named, patterns: Iterable[str]) -> bool:
    names = (tool.name, tool.operation, tool.first_name or tool.name)  # a rename must not lift a rule
    keys = {*names, *(f"{tool.source}/{name}" for name in names)}
    for pattern in patterns:
        # Brackets are plain text, since operations such as `GET /items[0]` have them.
        if pattern in keys or (is_glob(pattern) and any(fnmatchcase(key, pattern.replace("[", "[[]")) for key in keys)):
            return True
    return False


def check_patterns(patterns: Iterable[str], tools: Sequence[Named]) -> None:
    if problems := unmatched(patterns, tools):
        raise InputError(" ".join(problems))


def unmatched(patterns: Iterable[str], tools: Sequence[Named]) -> list[str]:
    """A sentence for each pattern that names no tool."""
    names = [tool.name for tool in tools]
    return [
        f"{pattern!r} matches no tool.{did_you_mean(pattern, names)}"
        for pattern in patterns
        if not any(matches(tool, [pattern]) for tool in tools)
    ]
