"""What both servers stand on: a gateway for each caller, and the threads that do the work."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt
from starlette.types import Scope

from toolpath.catalog import Catalog
from toolpath.gateway.access import Caller
from toolpath.gateway.audit import Audit
from toolpath.gateway.calling import Gateway
from toolpath.gateway.kept import MEGABYTE, Keeper, Shelf
from toolpath.gateway.lanes import Lane, Overloaded
from toolpath.gateway.views import View
from toolpath.running.executor import Executors
from toolpath.weights.gateway import ANSWER_TOKENS, QUESTION_PLACES, QUESTION_THREADS
from toolpath_cypher.errors import InputError, ToolpathError

if TYPE_CHECKING:
    from toolpath.gateway.team.identity import Authority
    from toolpath.gateway.team.sign_in import SignIns

T = TypeVar("T")

# The MCP server's own tools. A catalog's tool of the same name cannot be listed beside them.
OWN_NAMES = frozenset(
    {
        "search_tools",
        "describe_tool",
        "plan",
        "refract",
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
    kept_megabytes: PositiveFloat = 256
    kept_megabytes_per_caller: PositiveFloat = 64
    kept_minutes: PositiveFloat = 30


class Service(ABC):
    """`catalog` is the whole of what is served, which a caller's view may narrow."""

    authority: "Authority | None" = None  # who the callers are, where they are told apart

    def __init__(self, catalog: Catalog, limits: Limits, *, makes_calls: bool) -> None:
        self.catalog = catalog
        self.limits = limits
        self.makes_calls = makes_calls
        self.keeper = Keeper(
            int(limits.kept_megabytes * MEGABYTE),
            int(limits.kept_megabytes_per_caller * MEGABYTE),
            limits.kept_minutes * 60,
        )
        self._calls = Lane("calls", limits.calls, limits.calls, limits.calls_per_caller or limits.calls)
        self._questions = Lane("questions", QUESTION_THREADS, QUESTION_PLACES, QUESTION_PLACES)

    @abstractmethod
    def gateway_of(self, request: Scope | None) -> Gateway:
        """The gateway of whoever sent this HTTP request. There is no request over standard input."""

    @abstractmethod
    def views_without_writes(self) -> dict[str, View]:
        """By what to call each."""

    @property
    def sign_ins(self) -> "SignIns":
        raise InputError("Nobody signs in to an upstream through this gateway.")

    def reads_on_a_guess(self) -> dict[str, list[str]]:
        """For each view that is meant only to read, its tools that nobody has vouched for."""
        guesses = {name: view.guessed_reads() for name, view in self.views_without_writes().items()}
        return {name: tools for name, tools in guesses.items() if tools}

    def open(self) -> None:  # noqa: B027 (most services have nothing to open)
        """Called when a server is made for it."""

    def close(self) -> None:
        self.catalog.close()

    def ask(self, gateway: Gateway, question: Callable[[], T]) -> "asyncio.Future[T]":
        """Start work that needs only the catalog. Raises Overloaded."""
        return self._questions.submit(gateway.access.caller.name, question)

    def call(self, gateway: Gateway, tool: str, work: Callable[[], T]) -> "asyncio.Future[T]":
        """Start work that waits for an upstream server. Raises Overloaded."""
        caller = gateway.access.caller.name
        try:
            return self._calls.submit(caller, work)
        except Overloaded:
            Audit(caller).line(tool, "refused/Overloaded")
            raise

    def check_ready(self) -> None:
        """Anyone may ask this, so the error tells nothing of the catalog or the database."""
        try:
            self.catalog.search("tool", 1)
        except ToolpathError as error:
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
    ) -> None:
        view = view if isinstance(view, View) else View(view)
        super().__init__(view.whole, Limits(), makes_calls=executor is not None)
        caller = Caller(shelf=Shelf(self.keeper, "local"), confirms_writes=confirms_writes)
        self._gateway = Gateway(view, executor, allow_writes, max_tokens, caller)

    def gateway_of(self, request: Scope | None) -> Gateway:
        return self._gateway

    def views_without_writes(self) -> dict[str, View]:
        is_read_only = self.catalog.sessions.restriction.read_only
        refuses_writes = self.makes_calls and not self._gateway.allow_writes
        return {"This server": self._gateway.access.view} if is_read_only or refuses_writes else {}


def service_of(
    served: Catalog | Service,
    executor: Executors | None,
    allow_writes: bool,
    max_tokens: int = ANSWER_TOKENS,
    token: str | None = None,
) -> Service:
    if isinstance(served, Catalog):
        return SharedService(served, executor, allow_writes, max_tokens)
    if executor is not None or allow_writes or (token and served.authority):
        raise InputError("A team's executors, writes and tokens are set in its file, and nowhere else.")
    served.open()
    return served
