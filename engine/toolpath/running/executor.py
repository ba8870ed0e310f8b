"""The protocol between the runner and whatever makes the calls."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema

# The same for one call of one run, however often it is sent.
IDEMPOTENCY_KEY: ContextVar[str | None] = ContextVar("idempotency_key", default=None)


class Executor(Protocol):
    """Makes one call, and returns its result or raises RunError. Only `execute` must be written."""

    def execute(self, tool: ToolSchema, arguments: Json) -> Any: ...

    def preflight(self, tools: list[ToolSchema]) -> None:
        """Raise RunError if these tools cannot be called, before any of them is."""
        return

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        """The request that a call would send, without credentials."""
        return {"tool": tool.operation, "arguments": arguments}


Executors = Executor | Callable[[ToolSchema, Json], Any] | Mapping[str, "Executors"]


@dataclass(frozen=True)
class Page:
    """A result whose transport says which arguments fetch the next page."""

    value: Any
    next_arguments: Json


class Router(Executor):
    """Sends each tool to its source's executor. The key `*` serves every other source."""

    def __init__(self, executors: Executors) -> None:
        self._by_source: Mapping[str, Any] = executors if isinstance(executors, Mapping) else {"*": executors}

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        executor = self._for(tool)
        return getattr(executor, "execute", executor)(tool, arguments)

    def preflight(self, tools: list[ToolSchema]) -> None:
        for executor in {id(each): each for each in map(self._for, tools)}.values():
            if hasattr(executor, "preflight"):
                executor.preflight([tool for tool in tools if self._for(tool) is executor])

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        executor = self._for(tool)
        described: Json = (
            executor.describe(tool, arguments) if hasattr(executor, "describe") else super().describe(tool, arguments)
        )
        return described

    def _for(self, tool: ToolSchema) -> Any:
        executor = self._by_source.get(tool.source, self._by_source.get("*"))
        if executor is None:
            raise RunError("request", "no_executor", f"There is no executor for the source {tool.source!r}.")
        return executor
