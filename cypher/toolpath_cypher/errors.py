"""Every error that Toolpath raises. All derive from `ToolpathError`."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

Stage = Literal["binding", "auth", "request", "api", "cleanup"]

_MAP_ADVICE = re.compile(r" ?\[Map: .*?[.\n]\]", re.DOTALL)


def map_advice(sentences: str) -> str:
    """Returns the part of a message that says how to correct the map, marked so that a gateway can leave it out."""
    return f"[Map: {sentences}]" if sentences.endswith((".", "\n")) else f"[Map: {sentences}.]"


def without_map_advice(message: str) -> str:
    """Returns the message for an agent, which cannot edit the map."""
    return _MAP_ADVICE.sub("", message)


class ToolpathError(Exception):
    """The base of every Toolpath error."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Exception's own way calls the class with `args`, which fails where `__init__` takes more than the message.
        return _restored, (type(self), self.args), self.__dict__


def _restored(kind: type[ToolpathError], args: tuple[Any, ...]) -> ToolpathError:
    return kind.__new__(kind, *args)


class DatabaseError(ToolpathError):
    """Neo4j refused a query, or the local server cannot be set up."""


class UnavailableError(DatabaseError):
    """The server cannot be reached."""


class AuthenticationError(DatabaseError):
    """The server refused the login."""


class QueryTimeoutError(DatabaseError):
    """A query ran out of time."""


class FormatError(ToolpathError):
    """A graph or file has a format that this version cannot read."""


class ModelError(ToolpathError):
    """The embedding model cannot be loaded, or is not the catalog's."""


class InputError(ToolpathError, ValueError):
    """An argument is wrong."""


class SourceError(InputError):
    """A file, URL or server cannot be read."""


class LimitError(SourceError):
    """Input is past a stated limit."""


class BindingError(InputError):
    """A find or an input cannot be bound to the catalog's tools."""


class FindError(BindingError):
    """A find does not fit the map. `suggestion` is the calls with the nearest real names filled in, or None."""

    def __init__(self, message: str, nearest: Sequence[str] = (), suggestion: Any = None) -> None:
        super().__init__(message)
        self.nearest = list(nearest)
        self.suggestion = suggestion

    @property
    def advice(self) -> str:
        """The message with the suggestion, for a reader that gets only text."""
        suggested = json.dumps(self.suggestion, ensure_ascii=False, separators=(",", ":"), default=str)
        return f"{self} Suggestion: {suggested}" if self.suggestion else str(self)


class NotFoundError(InputError, LookupError):
    """The catalog has no such tool or source."""


class EmptyCatalogError(NotFoundError):
    """The catalog has no tools yet."""


class RunError(ToolpathError):
    """A step failed. An executor raises this to give the failure its stage and code."""

    def __init__(self, stage: Stage, code: str, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.stage = stage
        self.code = code
        self.status = status


class ReturnableError(ToolpathError):
    """A failure that a command reports to the model instead of raising."""

    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(f"{error_type}: {message}")
        self.error_type = error_type
        self.message = message


class ParameterError(ReturnableError):
    """The model called a command with wrong parameters."""

    def __init__(self, message: str) -> None:
        super().__init__("ParameterError", message)
