"""The tools that one caller may use. Patterns and holds are worked out once for each revision of the catalog."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, TypeVar, cast

from toolpath.catalog import Catalog
from toolpath.gateway.policy import Refused
from toolpath.gateway.roster import ListedTool, matches, roster
from toolpath.session import Session
from toolpath.weights.gateway import HOLDING_RESOURCES
from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.queries import saved
from toolpath_cypher.store import CatalogState, Graph, Reader, Store
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.model import ToolSchema

T = TypeVar("T")


class Withheld(Refused, NotFoundError):
    """A tool that the caller may know of, and may not use."""


@dataclass(frozen=True)
class VisibleTools:
    """The catalog as a caller sees it, and the tools that some names may mean in it."""

    catalog: Catalog
    candidates: dict[str, list[ToolSchema]]

    @property
    def tools(self) -> dict[str, ToolSchema]:
        """Returns the tool of each name that means exactly one."""
        return {key: found[0] for key, found in self.candidates.items() if len(found) == 1}

    def tool(self, key: str) -> ToolSchema:
        return the_one(key, self.candidates[key])


@dataclass
class NameFilter:
    """A tool must be of `sources` and match a pattern in `allow`, where those are given, and match none in `deny`.

    So must each step of a saved plan, whose definition would reveal a hidden one.
    """

    allow: Sequence[str] | None
    deny: Sequence[str] = ()
    sources: Sequence[str] | None = None
    holds_writes: bool = False

    def __post_init__(self) -> None:
        self._lock = threading.Lock()  # after a change, one thread reads the roster and the others wait
        self._judged = lru_cache(1)(lambda store, _state: store.read(self._judge))

    def at(self, store: Store, state: CatalogState | None) -> dict[str, bool]:
        """Returns the names that pass, and whether each is held. A tool that arrives later stays out until judged."""
        with self._lock:
            return cast(dict[str, bool], self._judged(store, state))

    def _judge(self, graph: Graph) -> dict[str, bool]:
        tools = roster(graph)
        denied = [tool for tool in tools if matches(tool, self.deny)]
        hidden = {tool.name for tool in tools if not self._is_allowed(tool)}
        hidden |= {tool.name for tool in denied} | _groups_around(graph, denied)
        hidden |= {plan["name"] for plan in saved.callers(graph, names=sorted(hidden))}
        return {tool.name: self.holds_writes and bool(tool.hold) for tool in tools if tool.name not in hidden}

    def _is_allowed(self, tool: ListedTool) -> bool:
        is_of_sources = self.sources is None or tool.source in self.sources
        return is_of_sources and (self.allow is None or matches(tool, self.allow))


@dataclass(frozen=True)
class ViewState:
    """A view at one revision of the catalog. `is_held` has the names that its filter passes, if it has a filter."""

    catalog: Catalog
    is_held: dict[str, bool] | None
    _memo: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Returns the result of `work`, which is kept under `key` until the catalog changes."""
        if key not in self._memo:
            self._memo[key] = work()
        return cast(T, self._memo[key])


class View:
    """A restricted catalog, of which `names` may leave out more."""

    def __init__(self, whole: Catalog, names: NameFilter | None = None) -> None:
        self.whole = whole
        self.names = names
        self._at = lru_cache(1)(self._state_at)

    def catalog(self) -> Catalog:
        return self._at(self.whole.sessions.store.state()).catalog if self.names else self.whole

    def read(self, work: Callable[[Session, ViewState], T]) -> T:
        """Returns what `work` reads in this view. The session's own check of the revision serves the view too."""

        def attempt(reader: Reader) -> T:
            now = self._at(reader.state)
            return work(now.catalog.sessions.on(reader), now)

        return self.whole.sessions.store.read(attempt)

    def look_up(self, keys: Iterable[str]) -> VisibleTools:
        """Returns what these names mean, from one query while the catalog stays as it is. Raises Withheld."""
        wanted = list(keys)

        def work(session: Session) -> VisibleTools:
            now, found = self._at(session.state), session.tools.candidates(session.reader, wanted)
            return VisibleTools(now.catalog, {key: _usable(tools, session, now) for key, tools in found.items()})

        return self.whole.sessions.read(work)

    def guessed_reads(self) -> list[str]:
        return [name for holding in self.read(holdings) for name in holding["guessed_reads"]]

    def _state_at(self, state: CatalogState | None) -> ViewState:
        if self.names is None:
            return ViewState(self.whole, None)
        is_held = self.names.at(self.whole.sessions.store, state)
        return ViewState(self.whole.restrict(names=[name for name in is_held if not is_held[name]]), is_held)


def holdings(session: Session, now: ViewState) -> list[queries.Holding]:
    """Returns what the view holds, source by source."""
    read = partial(queries.holdings, session.reader, resources=HOLDING_RESOURCES)
    return now.once("holdings", lambda: read(only=session.only))


def _groups_around(graph: Graph, denied: list[ListedTool]) -> set[str]:
    """Returns the GraphQL groups that could run a denied mutation, as `billing` runs `billing.pay` in a selection."""
    heads = {(tool.source, tool.operation.partition(".")[0]) for tool in denied if "." in tool.operation}
    keys = [f"{source}/{head}{ending}" for source, head in heads for ending in ("", "_mutation")]
    found = [tool for tools in ToolCache().candidates(graph, keys).values() for tool in tools]
    return {tool.name for tool in found if (tool.metadata.graphql or {}).get("type") == "mutation"}


def _usable(tools: list[ToolSchema], session: Session, now: ViewState) -> list[ToolSchema]:
    """Outside the view a tool does not exist. Inside it, a refusal says why, so that the model stops looking."""
    is_held = {tool.name: False for tool in tools} if now.is_held is None else now.is_held
    in_view = [tool for tool in tools if tool.name in is_held]
    if usable := [tool for tool in in_view if session.permits(tool) and not is_held[tool.name]]:
        return usable
    with_writes = replace(session, restriction=replace(session.restriction, read_only=False))
    for tool in filter(with_writes.permits, in_view):
        if session.permits(tool):
            raise Withheld("Held", f"{tool.name} is new or has changed, and waits for an operator to admit it.")
        reason = "is only guessed to be a read" if tool.effect == "read" else "may change data"
        raise Withheld("ReadOnly", f"{tool.name} {reason}, and this gateway is read-only.")
    return []
