"""`Service`, the base of both servers: a gateway for each caller, worker threads and rate limits."""

import asyncio
import contextvars
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from limits import RateLimitItemPerMinute, storage, strategies
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt
from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller, Writes
from toolpath.gateway.audit import IN_PROGRESS, RunAudit
from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import Refused
from toolpath.gateway.results.cache import MEGABYTE, CallerCache, ResultCache
from toolpath.gateway.views import View
from toolpath.gateway.waiting import Cipher, WriteQueue
from toolpath.query.questions import MAX_REQUESTS
from toolpath.running.executor import Executors
from toolpath.weights.gateway import ANSWER_TOKENS, CATALOG_JOBS, CATALOG_THREADS
from toolpath_cypher.errors import InputError, ToolpathError

T = TypeVar("T")

_READY_SECONDS = 0.8  # a load balancer commonly waits for one second

# The MCP server's own tools. A catalog's tool with one of these names cannot be pinned.
CATALOG_TOOLS = ("search_tools", "describe_tool", "plan", "refract")
CALLING_TOOLS = ("query", "call_tool", "run_plan")
OWN_NAMES = (*CATALOG_TOOLS, *CALLING_TOOLS, "read_result", "save_plan", "sign_in_to")


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_tokens: int = Field(default=ANSWER_TOKENS, ge=100)
    calls: PositiveInt = 256
    calls_per_caller: PositiveInt | None = None
    calls_per_minute: PositiveInt | None = None
    requests_per_query: PositiveInt = MAX_REQUESTS
    approval_minutes: float = Field(default=24 * 60, gt=0, le=30 * 24 * 60)
    kept_megabytes: PositiveFloat = 256
    kept_megabytes_per_caller: PositiveFloat = 64
    kept_minutes: PositiveFloat = 30


class Overloaded(ToolpathError):
    """The work was not started, so it is safe to send again after `retry_after` seconds."""

    def __init__(self, reason: str, retry_after: int = 1) -> None:
        super().__init__(f"{type(self).__name__}: {reason} Nothing was done. Try again in {retry_after} s.")
        self.retry_after = retry_after


class OverQuota(Overloaded):
    pass


class WorkerPool:
    """The threads for one kind of work, so that slow upstream calls never delay a search.

    It accepts up to `max_jobs` at once, `max_jobs_each` from one caller, and refuses any more immediately.
    """

    def __init__(self, work: str, threads: int, max_jobs: int, max_jobs_each: int) -> None:
        self._work, self._max_jobs, self._max_jobs_each = work, max_jobs, max_jobs_each
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=f"toolpath-{work}")
        self._gauge = IN_PROGRESS.labels(work)
        self._jobs: Counter[str] = Counter()
        self._lock = threading.Lock()

    def submit(self, caller: str, job: Callable[[], T]) -> "asyncio.Future[T]":
        with self._lock:
            if self._jobs.total() >= self._max_jobs:
                raise Overloaded(f"The server is at its limit of {self._max_jobs} concurrent {self._work}.")
            if self._jobs[caller] >= self._max_jobs_each:
                raise Overloaded(f"This caller is at its limit of {self._max_jobs_each} concurrent {self._work}.")
            self._jobs[caller] += 1
        self._gauge.inc()
        running = self._pool.submit(contextvars.copy_context().run, job)
        running.add_done_callback(lambda _: self._finish(caller))  # a thread outlives a disconnected client
        return asyncio.wrap_future(running)

    def _finish(self, caller: str) -> None:
        with self._lock:
            self._jobs -= Counter([caller])
        self._gauge.dec()


class Service(ABC):
    """Serves `catalog`, of which each caller sees its own view."""

    has_callers = False  # whether it authenticates each caller
    reloads = 0
    warming: threading.Thread | None = None  # the service is not ready until this ends

    def __init__(self, catalog: Catalog, limits: Limits, *, makes_calls: bool) -> None:
        self.catalog, self.limits, self.makes_calls = catalog, limits, makes_calls
        sizes = limits.kept_megabytes * MEGABYTE, limits.kept_megabytes_per_caller * MEGABYTE
        self.results = ResultCache(*sizes, limits.kept_minutes * 60)
        self.cipher = Cipher()
        self._quotas = strategies.MovingWindowRateLimiter(storage.MemoryStorage())
        self._prober = ThreadPoolExecutor(1, thread_name_prefix="toolpath-ready")
        self._probe: Future[object] | None = None
        self._calls = WorkerPool("calls", limits.calls, limits.calls, limits.calls_per_caller or limits.calls)
        self._catalog_work = WorkerPool("questions", CATALOG_THREADS, CATALOG_JOBS, CATALOG_JOBS)

    @abstractmethod
    def gateway_of(self, request: Scope | None) -> Gateway:
        """Returns the gateway of whoever sent this HTTP request. There is no request over standard input."""

    def gateway_for(self, caller: str, view: str) -> Gateway:
        """Returns a caller's gateway. Raises Refused if the config no longer has that caller."""
        raise Refused("Unknown", "The gateway does not know who is calling.")

    @property
    def waiting(self) -> WriteQueue:
        return WriteQueue(self.catalog.sessions.store, self.cipher, self.limits.approval_minutes)

    @abstractmethod
    def views_without_writes(self) -> dict[str, View]:
        """Returns the views whose writes are refused or need approval, by a name for messages."""

    def reads_on_a_guess(self) -> dict[str, list[str]]:
        """Returns the guessed reads that each of those views refuses to call."""
        return {name: tools for name, view in self.views_without_writes().items() if (tools := view.guessed_reads())}

    def open(self) -> None:  # noqa: B027 (most services have nothing to open)
        """Called when a server is created for the service."""

    def close(self) -> None:
        self.catalog.close()

    def ask(self, gateway: Gateway, question: Callable[[], T]) -> "asyncio.Future[T]":
        """Starts work that needs only the catalog. Raises Overloaded."""
        return self._catalog_work.submit(gateway.caller.name, question)

    def call(
        self, gateway: Gateway, tool: str, work: Callable[[], T], *, is_counted: bool = True
    ) -> "asyncio.Future[T]":
        """Starts work that calls an upstream server. `is_counted` charges it to the quota. Raises Overloaded."""
        caller = gateway.caller
        try:
            if is_counted and caller.calls_per_minute:
                self._count(caller.name, RateLimitItemPerMinute(caller.calls_per_minute))
            return self._calls.submit(caller.name, work)
        except Overloaded as error:
            RunAudit(caller.name).line(tool, f"refused/{type(error).__name__}")
            raise

    def _count(self, caller: str, rate: RateLimitItemPerMinute) -> None:
        if not self._quotas.hit(rate, caller):
            wait = math.ceil(self._quotas.get_window_stats(rate, caller).reset_time - time.time())
            raise OverQuota(f"This caller may make {rate.amount} calls a minute.", max(1, wait))

    def check_ready(self) -> None:
        """Raises ToolpathError if it cannot answer. The route is public, so the error names no catalog."""
        if self._probe is None or self._probe.done():  # one at a time, since it hangs as long as Neo4j does
            self._probe = self._prober.submit(self.catalog.sessions.store.state)
        try:
            self._probe.result(_READY_SECONDS)
            if self.warming:
                self.warming.join()
            self.catalog.search("tool", 1)
        except (ToolpathError, TimeoutError) as error:
            raise ToolpathError(f"The service is not ready ({type(error).__name__}).") from None


class SharedService(Service):
    """A service with no config file, in which all clients are one caller."""

    def __init__(
        self, view: Catalog | View, executor: Executors | None, writes: Writes, max_tokens: int = ANSWER_TOKENS
    ) -> None:
        super().__init__(view.whole if isinstance(view, View) else view, Limits(), makes_calls=executor is not None)
        caller = Caller(writes=writes, cache=CallerCache(self.results, "local"), waiting=self.waiting)
        self._gateway = Gateway(view, executor, max_tokens=max_tokens, caller=caller)

    def gateway_of(self, request: Scope | None) -> Gateway:
        return self._gateway

    def views_without_writes(self) -> dict[str, View]:
        return {"This server": self._gateway.view} if self.makes_calls and not self._gateway.calls_guessed_reads else {}


def service_of(
    served: Catalog | Service,
    executor: Executors | None,
    allow_writes: bool,
    max_tokens: int = ANSWER_TOKENS,
    token: str | None = None,
) -> Service:
    if isinstance(served, Catalog):
        return SharedService(served, executor, "allow" if allow_writes else "refuse", max_tokens)
    if executor is not None or allow_writes or (token and served.has_callers):
        raise InputError("A Team takes its executors, writes and tokens from its config file. Do not pass them.")
    served.open()
    return served
