"""The protocol between the runner and whatever makes the calls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from toolpath.running.cookies import COOKIES, RunCookies
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema

# The same for one call of one run, however often it is sent.
IDEMPOTENCY_KEY: ContextVar[str | None] = ContextVar("idempotency_key", default=None)
# Lists the catalog's sources, for an executor that must tell two like names apart.
SOURCE_NAMES: ContextVar[Callable[[], Sequence[str]]] = ContextVar("source_names", default=tuple)


class Executor(Protocol):
    """Makes one call, and returns its result or raises RunError. Only `execute` must be written.

    Any other exception leaves a write's outcome unknown. `toolpath.running.executor` also has `Page(value,
    next_arguments)`, to return a list that has more pages, and `IDEMPOTENCY_KEY.get()`, which is stable for each write.
    """

    def execute(self, tool: ToolSchema, arguments: Json) -> Any: ...

    def concurrency(self, tool: ToolSchema) -> int:
        """How many reads of this tool may be made at once, each from a thread of its own."""
        return 1

    def preflight(self, tools: list[ToolSchema]) -> None:
        """Raise RunError if these tools cannot be called, before any of them is."""
        return

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        """The request that a call would send, without credentials."""
        return {"tool": tool.operation, "arguments": arguments}


Executors = Executor | Callable[[ToolSchema, Json], Any] | Mapping[str, "Executors"]


@dataclass(frozen=True)
class Page:
    """A result, with what its transport says of the rest of the list."""

    value: Any
    next_arguments: Json | None = None  # what to change for the next page
    headers: dict[str, str] | None = None  # those about paging, in lower case; `link` is the next address or ""


class PageUrl(str):
    """A next page's URL, as the argument `NEXT_PAGE`. JSON cannot hold this type, so no caller can forge one."""


NEXT_PAGE = "(next page)"


class Router(Executor):
    """Sends each tool of one run to its source's executor. The key `*` serves every other source."""

    def __init__(self, executors: Executors, source_names: Callable[[], Sequence[str]] = tuple) -> None:
        self.cookies = RunCookies()
        self._source_names = cache(source_names)
        self._by_source: Mapping[str, Any] = executors if isinstance(executors, Mapping) else {"*": executors}

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        executor = self._for(tool)
        with self._in_catalog():
            return getattr(executor, "execute", executor)(tool, arguments)

    def preflight(self, tools: list[ToolSchema]) -> None:
        for executor in {id(each): each for each in map(self._for, tools)}.values():
            if hasattr(executor, "preflight"):
                with self._in_catalog():
                    executor.preflight([tool for tool in tools if self._for(tool) is executor])

    def concurrency(self, tool: ToolSchema) -> int:
        executor = self._for(tool)
        return int(executor.concurrency(tool)) if hasattr(executor, "concurrency") else 1

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        executor = self._for(tool)
        if not hasattr(executor, "describe"):
            return super().describe(tool, arguments)
        with self._in_catalog():
            return dict(executor.describe(tool, arguments))

    @contextmanager
    def _in_catalog(self) -> Iterator[None]:
        names, cookies = SOURCE_NAMES.set(self._source_names), COOKIES.set(self.cookies)
        try:
            yield
        finally:
            SOURCE_NAMES.reset(names)
            COOKIES.reset(cookies)

    def _for(self, tool: ToolSchema) -> Any:
        executor = self._by_source.get(tool.source, self._by_source.get("*"))
        if executor is None:
            raise RunError("request", "no_executor", f"There is no executor for the source {tool.source!r}.")
        return executor
