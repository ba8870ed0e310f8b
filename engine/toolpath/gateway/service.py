"""What both servers stand on: a gateway for each caller, and the threads that do the work."""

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
from toolpath.gateway.audit import UNDER_WAY, Audit
from toolpath.gateway.calling import Gateway
from toolpath.gateway.kept import MEGABYTE, CallerCache, ResultCache
from toolpath.gateway.policy import Refused
from toolpath.gateway.views import View
from toolpath.gateway.waiting import Cipher, WriteQueue
from toolpath.query.questions import MAX_REQUESTS
from toolpath.running.executor import Executors
from toolpath.weights.gateway import ANSWER_TOKENS, QUESTION_PLACES, QUESTION_THREADS
from toolpath_cypher.errors import InputError, ToolpathError

T = TypeVar("T")

_READY_SECONDS = 0.8  # a load balancer commonly waits for one second

# The MCP server's own tools, by what they need. A catalog's tool of the same name cannot be listed beside them.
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
    """The threads for one kind of work, so that slow upstream calls never keep a search waiting.

    It takes up to `places` jobs at once, `places_each` from one caller, and refuses the next without a wait.
    """

    def __init__(self, work: str, threads: int, places: int, places_each: int) -> None:
        self._work, self._places, self._places_each = work, places, places_each
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=f"toolpath-{work}")
        self._under_way = UNDER_WAY.labels(work)
        self._taken: Counter[str] = Counter()
        self._lock = threading.Lock()

    def submit(self, caller: str, job: Callable[[], T]) -> "asyncio.Future[T]":
        with self._lock:
            if self._taken.total() >= self._places:
                raise Overloaded(f"The server has its limit of {self._places} {self._work} under way.")
            if self._taken[caller] >= self._places_each:
                raise Overloaded(f"This caller has its limit of {self._places_each} {self._work} under way.")
            self._taken[caller] += 1
        self._under_way.inc()
        running = self._pool.submit(contextvars.copy_context().run, job)
        running.add_done_callback(lambda _: self._leave(caller))  # not before: a thread outlives a client that left
        return asyncio.wrap_future(running)

    def _leave(self, caller: str) -> None:
        with self._lock:
            self._taken -= Counter([caller])
        self._under_way.dec()


class Service(ABC):
    """`catalog` is the whole of what is served, which a caller's view may narrow."""

    has_callers = False  # whom it tells apart
    reloads = 0
    warming: threading.Thread | None = None  # it is ready only once this has ended

    def __init__(self, catalog: Catalog, limits: Limits, *, makes_calls: bool) -> None:
        self.catalog, self.limits, self.makes_calls = catalog, limits, makes_calls
        sizes = limits.kept_megabytes * MEGABYTE, limits.kept_megabytes_per_caller * MEGABYTE
        self.results = ResultCache(*sizes, limits.kept_minutes * 60)
        self.seal = Cipher()
        self._quotas = strategies.MovingWindowRateLimiter(storage.MemoryStorage())
        self._prober = ThreadPoolExecutor(1, thread_name_prefix="toolpath-ready")
        self._probe: Future[object] | None = None
        self._calls = WorkerPool("calls", limits.calls, limits.calls, limits.calls_per_caller or limits.calls)
        self._questions = WorkerPool("questions", QUESTION_THREADS, QUESTION_PLACES, QUESTION_PLACES)

    @abstractmethod
    def gateway_of(self, request: Scope | None) -> Gateway:
        """Returns the gateway of whoever sent this HTTP request. There is no request over standard input."""

    def gateway_for(self, caller: str, view: str) -> Gateway:
        """Returns the gateway of a caller who had this view. Raises Refused if it is no longer a caller."""
        raise Refused("Unknown", "The gateway does not know who is calling.")

    @property
    def waiting(self) -> WriteQueue:
        return WriteQueue(self.catalog.sessions.store, self.seal, self.limits.approval_minutes)

    @abstractmethod
    def views_without_writes(self) -> dict[str, View]:
        """Returns the views whose writes are off or need approval, by what to call each."""

    def reads_on_a_guess(self) -> dict[str, list[str]]:
        """Returns, for each of those views, the tools that it does not call until somebody confirms them as reads."""
        return {name: tools for name, view in self.views_without_writes().items() if (tools := view.guessed_reads())}

    def open(self) -> None:  # noqa: B027 (most services have nothing to open)
        """Called when a server is made for it."""

    def close(self) -> None:
        self.catalog.close()

    def ask(self, gateway: Gateway, question: Callable[[], T]) -> "asyncio.Future[T]":
        """Starts work that needs only the catalog. Raises Overloaded."""
        return self._questions.submit(gateway.caller.name, question)

    def call(
        self, gateway: Gateway, tool: str, work: Callable[[], T], *, is_counted: bool = True
    ) -> "asyncio.Future[T]":
        """Starts work that waits for an upstream server. Raises Overloaded."""
        caller = gateway.caller
        try:
            if is_counted and caller.calls_per_minute:
                self._count(caller.name, RateLimitItemPerMinute(caller.calls_per_minute))
            return self._calls.submit(caller.name, work)
        except Overloaded as error:
            Audit(caller.name).line(tool, f"refused/{type(error).__name__}")
            raise

    def _count(self, caller: str, rate: RateLimitItemPerMinute) -> None:
        if not self._quotas.hit(rate, caller):
            wait = math.ceil(self._quotas.get_window_stats(rate, caller).reset_time - time.time())
            raise OverQuota(f"This caller may make {rate.amount} calls a minute.", max(1, wait))

    def check_ready(self) -> None:
        """Raises ToolpathError if it cannot answer. Anyone may ask, so the error says nothing of the catalog."""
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
    """Everyone who gets in is the same caller."""

    def __init__(
        self, view: Catalog | View, executor: Executors | None, writes: Writes, max_tokens: int = ANSWER_TOKENS
    ) -> None:
        super().__init__(view.whole if isinstance(view, View) else view, Limits(), makes_calls=executor is not None)
        caller = Caller(writes=writes, cache=CallerCache(self.results, "local"), waiting=self.waiting)
        self._gateway = Gateway(view, executor, max_tokens=max_tokens, caller=caller)

    def gateway_of(self, request: Scope | None) -> Gateway:
        return self._gateway

    def views_without_writes(self) -> dict[str, View]:
        return {"This server": self._gateway.view} if self.makes_calls and not self._gateway.calls_guesses else {}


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
        raise InputError("A team's executors, writes and tokens are set in its file, and nowhere else.")
    served.open()
    return served
