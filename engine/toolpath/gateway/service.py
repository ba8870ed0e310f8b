"""What both servers stand on: a gateway for each caller, and the threads that do the work."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt
from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller
from toolpath.gateway.audit import Audit
from toolpath.gateway.calling import Gateway
from toolpath.gateway.kept import MEGABYTE, Keeper, Shelf
from toolpath.gateway.lanes import Lane, Overloaded, Quota
from toolpath.gateway.policy import Refused
from toolpath.gateway.sealing import Seal
from toolpath.gateway.views import View
from toolpath.gateway.waiting import Waiting
from toolpath.query.questions import MAX_REQUESTS
from toolpath.running.executor import Executors
from toolpath.weights.gateway import ANSWER_TOKENS, QUESTION_PLACES, QUESTION_THREADS
from toolpath_cypher.errors import InputError, ToolpathError

T = TypeVar("T")

_READY_SECONDS = 0.8  # a load balancer commonly waits for one second

# The MCP server's own tools. A catalog's tool of the same name cannot be listed beside them.
OWN_NAMES = frozenset(
    {
        "search_tools",
        "describe_tool",
        "plan",
        "refract",
        "query",
        "call_tool",
        "run_plan",
        "read_result",
        "save_plan",
        "sign_in_to",
    }
)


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


class Service(ABC):
    """`catalog` is the whole of what is served, which a caller's view may narrow."""

    has_callers = False  # whom it tells apart
    warming: threading.Thread | None = None  # it is ready only once this has ended

    def __init__(self, catalog: Catalog, limits: Limits, *, makes_calls: bool) -> None:
        self.catalog = catalog
        self.limits = limits
        self.makes_calls = makes_calls
        self.keeper = Keeper(
            int(limits.kept_megabytes * MEGABYTE),
            int(limits.kept_megabytes_per_caller * MEGABYTE),
            limits.kept_minutes * 60,
        )
        self.seal = Seal()
        self.reloads = 0
        self._quota = Quota()
        self._prober = ThreadPoolExecutor(1, thread_name_prefix="toolpath-ready")
        self._probe: Future[object] | None = None
        self._calls = Lane("calls", limits.calls, limits.calls, limits.calls_per_caller or limits.calls)
        self._questions = Lane("questions", QUESTION_THREADS, QUESTION_PLACES, QUESTION_PLACES)

    @abstractmethod
    def gateway_of(self, request: Scope | None) -> Gateway:
        """The gateway of whoever sent this HTTP request. There is no request over standard input."""

    def gateway_for(self, caller: str, view: str) -> Gateway:
        """The gateway of a caller who had this view. Raises Refused if it is a caller no more."""
        raise Refused("Unknown", "The gateway does not know who is calling.")

    @property
    def waiting(self) -> Waiting:
        return Waiting(self.catalog.sessions.store, self.seal, self.limits.approval_minutes)

    def calls_per_minute(self, caller: str) -> int | None:
        return self.limits.calls_per_minute

    @abstractmethod
    def views_without_writes(self) -> dict[str, View]:
        """Those whose writes are off or need approval, by what to call each."""

    def reads_on_a_guess(self) -> dict[str, list[str]]:
        """For each of those views, the tools that it does not call until somebody confirms that they only read."""
        guesses = {name: view.guessed_reads() for name, view in self.views_without_writes().items()}
        return {name: tools for name, tools in guesses.items() if tools}

    def open(self) -> None:  # noqa: B027 (most services have nothing to open)
        """Called when a server is made for it."""

    def close(self) -> None:
        self.catalog.close()

    def ask(self, gateway: Gateway, question: Callable[[], T]) -> "asyncio.Future[T]":
        """Start work that needs only the catalog. Raises Overloaded."""
        return self._questions.submit(gateway.access.caller.name, question)

    def call(
        self, gateway: Gateway, tool: str, work: Callable[[], T], *, is_counted: bool = True
    ) -> "asyncio.Future[T]":
        """Start work that waits for an upstream server. Raises Overloaded."""
        caller = gateway.access.caller.name
        try:
            if is_counted and (quota := self.calls_per_minute(caller)):
                self._quota.count(caller, quota)
            return self._calls.submit(caller, work)
        except Overloaded as error:
            Audit(caller).line(tool, f"refused/{type(error).__name__}")
            raise

    def check_ready(self) -> None:
        """Anyone may ask this, so the error tells nothing of the catalog or the database."""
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
        self,
        view: Catalog | View,
        executor: Executors | None,
        allow_writes: bool,
        max_tokens: int = ANSWER_TOKENS,
        *,
        confirms_writes: bool = False,
        trusts_client: bool = False,
    ) -> None:
        view = view if isinstance(view, View) else View(view)
        super().__init__(view.whole, Limits(), makes_calls=executor is not None)
        is_guarded = not allow_writes or confirms_writes or trusts_client or view.whole.sessions.restriction.read_only
        caller = Caller(
            shelf=Shelf(self.keeper, "local"),
            confirms_writes=confirms_writes,
            trusts_client=trusts_client,
            waiting=self.waiting,
            calls_guesses=not is_guarded,
        )
        self._gateway = Gateway(view, executor, allow_writes, max_tokens, caller)

    def gateway_of(self, request: Scope | None) -> Gateway:
        return self._gateway

    def views_without_writes(self) -> dict[str, View]:
        access = self._gateway.access
        return {"This server": access.view} if self.makes_calls and not access.caller.calls_guesses else {}


def service_of(
    served: Catalog | Service,
    executor: Executors | None,
    allow_writes: bool,
    max_tokens: int = ANSWER_TOKENS,
    token: str | None = None,
) -> Service:
    if isinstance(served, Catalog):
        return SharedService(served, executor, allow_writes, max_tokens)
    if executor is not None or allow_writes or (token and served.has_callers):
        raise InputError("A team's executors, writes and tokens are set in its file, and nowhere else.")
    served.open()
    return served
