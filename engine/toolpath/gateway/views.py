"""The tools that one caller may use. Patterns and holds are worked out once for each revision of the catalog."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from toolpath.catalog import Catalog
from toolpath.gateway.holds import ListedTool, roster
from toolpath.gateway.patterns import matches
from toolpath.gateway.policy import Refused
from toolpath.session import ReadOnly, Session
from toolpath.weights.gateway import HOLDING_RESOURCES
from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.queries import saved
from toolpath_cypher.store import CatalogState, Graph, Store
from toolpath_ingest.graph.lookup import ToolCache, the_one
from toolpath_ingest.model import ToolSchema


class Withheld(Refused, NotFoundError):
    """A tool that the caller may know of, and may not use."""


@dataclass(frozen=True)
class VisibleTools:
    """The catalog as a caller sees it, and the tools that some names mean in it."""

    catalog: Catalog
    candidates: dict[str, list[ToolSchema]]

    @property
    def tools(self) -> dict[str, ToolSchema]:
        """Without the names that mean no tool, or several."""
        return {key: found[0] for key, found in self.candidates.items() if len(found) == 1}

    def tool(self, key: str) -> ToolSchema:
        return the_one(key, self.candidates[key])


@dataclass(frozen=True)
class Sorted:
    """The names that a filter lets in, and those that it holds, in one state of the catalog."""

    state: CatalogState | None
    offered: frozenset[str]
    held: frozenset[str]


class NameFilter:
    """A tool must be of `sources` and match a pattern in `allow`, where those are given, and match none in `deny`.

    So must each step of a saved plan, whose definition would tell of a hidden one.
    """

    def __init__(
        self,
        allow: Sequence[str] | None,
        deny: Sequence[str] = (),
        *,
        sources: Sequence[str] | None = None,
        holds_writes: bool = False,
    ) -> None:
        self._sources = sources
        self._allow = allow
        self._deny = deny
        self._holds_writes = holds_writes
        self._sorted: Sorted | None = None
        self._lock = threading.Lock()

    def at(self, store: Store, state: CatalogState | None) -> Sorted:
        with self._lock:
            if self._sorted is None or self._sorted.state != state:
                self._sorted = self._sort(store, state)
            return self._sorted

    def _sort(self, store: Store, state: CatalogState | None) -> Sorted:
        """Only names that were seen are let in, so a tool that arrives a moment later stays out until it is judged."""
        offered, held = set(), set()
        for tool in store.read(self._let_in):
            if tool.hold and self._holds_writes:
                held.add(tool.name)
            else:
                offered.add(tool.name)
        return Sorted(state, frozenset(offered), frozenset(held))

    def _let_in(self, graph: Graph) -> list[ListedTool]:
        tools = roster(graph)
        hidden = {tool.name for tool in tools if not self._fits(tool)}
        hidden |= _groups_around(graph, [tool for tool in tools if matches(tool, self._deny)])
        hidden |= {plan["name"] for plan in saved.callers(graph, names=sorted(hidden))}
        return [tool for tool in tools if tool.name not in hidden]

    def _fits(self, tool: ListedTool) -> bool:
        is_of_sources = self._sources is None or tool.source in self._sources
        return is_of_sources and (self._allow is None or matches(tool, self._allow)) and not matches(tool, self._deny)


@dataclass(frozen=True)
class View:
    """A restricted catalog, of which `names` may leave out more."""

    whole: Catalog
    names: NameFilter | None = None

    def narrowed(
        self, allow: list[str] | None, sources: list[str] | None, tags: list[str] | None, read_only: ReadOnly
    ) -> "View":
        return View(self.whole.restrict(allow=allow, sources=sources, tags=tags, read_only=read_only), self.names)

    def catalog(self) -> Catalog:
        if self.names is None:
            return self.whole
        store = self.whole.sessions.store
        return self.whole.restrict(names=self.names.at(store, store.state()).offered)

    def look_up(self, keys: Iterable[str]) -> VisibleTools:
        """One query, while the catalog stays as it is. Raises Withheld."""
        wanted = list(keys)

        def work(session: Session) -> VisibleTools:
            names = self.names.at(self.whole.sessions.store, session.state) if self.names else None
            found = session.tools.candidates(session.reader, wanted)
            catalog = self.whole.restrict(names=names.offered) if names else self.whole
            return VisibleTools(catalog, {key: _usable(tools, session, names) for key, tools in found.items()})

        return self.whole.sessions.read(work)

    def matching(self, patterns: Sequence[str]) -> list[ToolSchema]:
        def work(session: Session) -> list[ToolSchema]:
            found = session.candidates(tool.name for tool in roster(session.reader) if matches(tool, patterns))
            return [tool for tools in found.values() for tool in tools]

        return self.catalog().sessions.read(work) if patterns else []

    def holdings(self) -> list[queries.Holding]:
        def work(session: Session) -> list[queries.Holding]:
            return queries.holdings(session.reader, only=session.only, resources=HOLDING_RESOURCES)

        return self.catalog().sessions.read(work)

    def guessed_reads(self) -> list[str]:
        return [name for holding in self.holdings() for name in holding["guessed_reads"]]


def _groups_around(graph: Graph, denied: list[ListedTool]) -> set[str]:
    """The GraphQL group `billing` could run a denied `billing.pay` through its `selection`."""
    heads = {(tool.source, tool.operation.partition(".")[0]) for tool in denied if "." in tool.operation}
    keys = [f"{source}/{head}{ending}" for source, head in heads for ending in ("", "_mutation")]
    found = [tool for tools in ToolCache().candidates(graph, keys).values() for tool in tools]
    return {tool.name for tool in found if (tool.metadata.graphql or {}).get("type") == "mutation"}


def _usable(tools: list[ToolSchema], session: Session, names: Sorted | None) -> list[ToolSchema]:
    """Outside the view a tool does not exist. Inside it, a refusal says why, so that the model stops looking."""
    held = names.held if names else frozenset()
    in_view = [tool for tool in tools if names is None or tool.name in names.offered or tool.name in held]
    usable = [tool for tool in in_view if session.permits(tool) and tool.name not in held]
    if usable or not in_view:
        return usable
    with_writes = replace(session, restriction=replace(session.restriction, read_only=False))
    for tool in filter(with_writes.permits, in_view):
        if session.permits(tool):
            raise Withheld("Held", f"{tool.name} is new or has changed, and waits for an operator to admit it.")
        reason = "is only guessed to be a read" if tool.effect == "read" else "may change data"
        raise Withheld("ReadOnly", f"{tool.name} {reason}, and this gateway is read-only.")
    return []
