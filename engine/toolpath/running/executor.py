"""The protocol between the runner and whatever makes the calls, and the failures that read the same for all."""

import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from toolpath.running.events import RunState
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

# The same for one call of one run, however often it is sent.
IDEMPOTENCY_KEY: ContextVar[str | None] = ContextVar("idempotency_key", default=None)
# Lists the catalog's sources, for an executor that must tell two like names apart.
SOURCE_NAMES: ContextVar[Callable[[], Sequence[str]]] = ContextVar("source_names", default=tuple)
IN_DOUBT = "The write may have happened."

_CODES = {401: "unauthorized", 403: "forbidden", 404: "not_found", 409: "conflict", 429: "rate_limited"}
_MAX_PAUSED_RUNS = 1000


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


class RunCookies:
    """The cookies that servers set during a run. They go with that run's later calls, and with no other.

    It is thread-safe. A paused run's state holds only a random handle, and its cookies stay in this process.
    """

    _paused: ClassVar[dict[str, dict[str, "CookieJar"]]] = {}
    _lock = threading.Lock()

    def __init__(self) -> None:
        self.jars: dict[str, CookieJar] = {}

    def pause(self, state: RunState) -> None:
        if not any(self.jars.values()):
            return
        state.cookies = state.cookies or secrets.token_urlsafe()
        with self._lock:
            self._paused[state.cookies] = self.jars
            if len(self._paused) > _MAX_PAUSED_RUNS:
                del self._paused[next(iter(self._paused))]

    def resume(self, state: RunState) -> None:
        if state.cookies and not self.jars:
            self.jars = self._paused.get(state.cookies, {})
            if not self.jars:
                state.note("The cookies from before the pause are not in this process, so they were not sent.")


COOKIES: ContextVar[RunCookies | None] = ContextVar("cookies", default=None)


def cookie_jar(source: str, credentials: object) -> "CookieJar":
    """Returns the current run's jar for one login at one source, or a new jar outside a run."""
    from http.cookiejar import CookieJar

    return (COOKIES.get() or RunCookies()).jars.setdefault(repr((source, credentials)), CookieJar())


class Dispatcher(Executor):
    """Sends each tool of one run to its source's executor. The key `*` serves every other source."""

    def __init__(self, executors: Executors, source_names: Callable[[], Sequence[str]] = tuple) -> None:
        self.cookies = RunCookies()
        self._source_names = cache(source_names)
        self._by_source: Mapping[str, Any] = executors if isinstance(executors, Mapping) else {"*": executors}

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        executor = self._for(tool)
        return self._in_run(getattr(executor, "execute", executor), tool, arguments)

    def preflight(self, tools: list[ToolSchema]) -> None:
        for executor in {id(each): each for each in map(self._for, tools)}.values():
            if hasattr(executor, "preflight"):
                self._in_run(executor.preflight, [tool for tool in tools if self._for(tool) is executor])

    def concurrency(self, tool: ToolSchema) -> int:
        executor = self._for(tool)
        return int(executor.concurrency(tool)) if hasattr(executor, "concurrency") else 1

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        return dict(self._in_run(getattr(self._for(tool), "describe", super().describe), tool, arguments))

    def _in_run(self, method: Callable[..., Any], *arguments: Any) -> Any:
        names, cookies = SOURCE_NAMES.set(self._source_names), COOKIES.set(self.cookies)
        try:
            return method(*arguments)
        finally:
            SOURCE_NAMES.reset(names)
            COOKIES.reset(cookies)

    def _for(self, tool: ToolSchema) -> Any:
        executor = self._by_source.get(tool.source, self._by_source.get("*"))
        if executor is None:
            raise RunError("request", "no_executor", f"There is no executor for the source {tool.source!r}.")
        return executor


def in_doubt(message: str, tool: ToolSchema) -> str:
    """Returns the message for a call that was sent, and whose outcome is unknown."""
    return message if tool.effect == "read" else f"{message.rstrip('.')}. {IN_DOUBT}"


def refusal(status: int, message: str) -> RunError:
    """Returns the error for an HTTP status other than success."""
    if status in (401, 403):
        return RunError("auth", _CODES[status], message, status)
    if status in (400, 405, 413, 415, 422):
        return RunError("request", "rejected", message, status)
    if status >= 500:
        return RunError("api", "server_error", message, status)
    return RunError("api", "redirected" if status < 400 else _CODES.get(status, "rejected"), message, status)
