"""The tools that one caller may use. Name patterns and holds are evaluated once per catalog revision."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from toolpath.catalog import Catalog
from toolpath.gateway.policy import Refused
from toolpath.gateway.roster import ListedTool, is_restricted_by, matches, roster
from toolpath.session import Session
from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.queries import saved
from toolpath_cypher.store import CatalogState, Graph, Reader, Store
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.model import ToolSchema

T = TypeVar("T")


class Withheld(Refused, NotFoundError):
    """The tool is in the caller's view, but is held for admission or is a write in a read-only view."""


@dataclass(frozen=True)
class VisibleTools:
    """The catalog as a caller sees it, and the candidate tools for each of some names."""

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

    So must each step of a saved plan, since the plan's definition would reveal a hidden tool.
    """

    allow: Sequence[str] | None
    deny: Sequence[str] = ()
    sources: Sequence[str] | None = None
    holds_writes: bool = False

    def __post_init__(self) -> None:
        self._lock = threading.Lock()  # after a change, one thread reads the roster and the others wait
        self._cached = lru_cache(1)(lambda store, _state: store.read(self._evaluate))

    def at(self, store: Store, state: CatalogState | None) -> dict[str, bool]:
        """Returns the names that pass, and whether each is held. A tool that is added later is not among them."""
        with self._lock:
            return cast(dict[str, bool], self._cached(store, state))

    def _evaluate(self, graph: Graph) -> dict[str, bool]:
        tools = roster(graph)
        denied = [tool for tool in tools if is_restricted_by(tool, self.deny)]
        hidden = {tool.name for tool in tools if not self._is_allowed(tool)}
        hidden |= {tool.name for tool in denied} | _groups_around(graph, denied)
        hidden |= {plan["name"] for plan in saved.callers(graph, names=sorted(hidden))}
        return {tool.name: self.holds_writes and bool(tool.hold) for tool in tools if tool.name not in hidden}

    def _is_allowed(self, tool: ListedTool) -> bool:
        is_of_sources = self.sources is None or tool.source in self.sources
        return is_of_sources and (self.allow is None or matches(tool, self.allow))


@dataclass(frozen=True)
class ViewState:
    """A view at one revision of the catalog."""

    catalog: Catalog
    is_held: dict[str, bool] | None  # for each name that passes the view's filter, if it has one
    _memo: dict[Hashable, tuple[object, Any]] = field(default_factory=dict)

    def cached(self, key: Hashable, work: Callable[[], T], version: object = None) -> T:
        """Returns the result of `work`, which is cached until the catalog's revision or `version` changes."""
        if (found := self._memo.get(key)) is None or found[0] != version:
            found = self._memo[key] = version, work()
        return cast(T, found[1])


class View:
    """A restricted catalog, which `names` may restrict further."""

    def __init__(self, whole: Catalog, names: NameFilter | None = None) -> None:
        self.whole = whole
        self.names = names
        self._at = lru_cache(1)(self._state_at)

    def catalog(self) -> Catalog:
        return self._at(self.whole.sessions.store.state()).catalog if self.names else self.whole

    def read(self, work: Callable[[Session, ViewState], T]) -> T:
        """Returns what `work` reads in this view. One check of the revision covers both the session and the view."""

        def attempt(reader: Reader) -> T:
            view = self._at(reader.state)
            return work(view.catalog.sessions.on(reader), view)

        return self.whole.sessions.store.read(attempt)

    def look_up(self, keys: Iterable[str]) -> VisibleTools:
        """Returns the tools with these names. It takes one query, unless the catalog has changed. Raises Withheld."""
        wanted = list(keys)

        def work(session: Session) -> VisibleTools:
            view, found = self._at(session.state), session.tools.candidates(session.reader, wanted)
            return VisibleTools(view.catalog, {key: _usable(tools, session, view) for key, tools in found.items()})

        return self.whole.sessions.read(work)

    def guessed_reads(self) -> list[str]:
        guessed = [name for name, effect in self.whole.guessed_effects().items() if effect == "read"]
        return self.read(lambda session, _: [name for name, found in session.candidates(guessed).items() if found])

    def _state_at(self, state: CatalogState | None) -> ViewState:
        if self.names is None:
            return ViewState(self.whole, None)
        is_held = self.names.at(self.whole.sessions.store, state)
        return ViewState(self.whole.restrict(names=[name for name in is_held if not is_held[name]]), is_held)


def _groups_around(graph: Graph, denied: list[ListedTool]) -> set[str]:
    """Returns the GraphQL fields whose selection could run a denied tool, as `billing` runs `billing.pay`."""
    heads = {(tool.source, tool.operation.partition(".")[0]) for tool in denied if "." in tool.operation}
    keys = [f"{source}/{head}{ending}" for source, head in heads for ending in ("", "_mutation")]
    found = [tool for tools in ToolCache().candidates(graph, keys).values() for tool in tools]
    mutations = {tool.name for tool in found if (tool.metadata.graphql or {}).get("type") == "mutation"}
    return mutations | {tool.name for tool in found if tool.operation == "node"}


def _usable(tools: list[ToolSchema], session: Session, view: ViewState) -> list[ToolSchema]:
    """Returns the usable tools. One outside the view seems not to exist, and one inside it is refused with a reason."""
    is_held = {tool.name: False for tool in tools} if view.is_held is None else view.is_held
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
