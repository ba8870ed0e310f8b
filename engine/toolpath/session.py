"""One consistent look at a catalog, as one caller may see it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal, TypeVar

from toolpath_cypher.errors import EmptyCatalogError, ModelError, NotFoundError
from toolpath_cypher.progress import Progress
from toolpath_cypher.queries.tools import all_tools, tool_names
from toolpath_cypher.store import CatalogState, Reader, Store, Writer
from toolpath_ingest.graph.lookup import ToolCache, key_parts, the_one, tool_from
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.embedding import DEFAULT_MODEL, Embedder, load_embedder

T = TypeVar("T")

ReadOnly = bool | Literal["strict"]  # "strict" leaves out the tools that are only guessed to be reads


@dataclass(frozen=True)
class Restriction:
    """None allows all. A tool must be in each of the `allowed` lists, and have a tag from each of `tags`."""

    allowed: tuple[tuple[str, ...], ...] = ()
    names: frozenset[str] | None = None  # exact names, which need no query
    sources: frozenset[str] | None = None
    tags: tuple[tuple[str, ...], ...] = ()
    read_only: ReadOnly = False

    def narrowed(
        self,
        allow: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        read_only: ReadOnly = False,
        names: Iterable[str] | None = None,
    ) -> "Restriction":
        return Restriction(
            allowed=self.allowed if allow is None else (*self.allowed, _listed(allow)),
            names=_common(self.names, names),
            sources=_common(self.sources, sources),
            tags=self.tags if tags is None else (*self.tags, _listed(tags)),
            read_only="strict" if "strict" in (self.read_only, read_only) else self.read_only or read_only,
        )


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _common(old: frozenset[str] | None, new: Iterable[str] | None) -> frozenset[str] | None:
    if new is None:
        return old
    return frozenset(_listed(new)) if old is None else old.intersection(_listed(new))


@dataclass
class Session:
    reader: Reader
    state: CatalogState
    tools: ToolCache
    embedder: Callable[[], Embedder]
    restriction: Restriction
    shadow: Sequence[str] = ()  # lessons to act on as if they were promoted

    def __post_init__(self) -> None:
        self._vectors: dict[str, list[float]] = {}
        self._meant: dict[str, list[ToolSchema]] = {}

    @cached_property
    def only(self) -> dict[str, dict[str, bool]]:
        """The queries' `$only`: the allowed values of each restricted property, as maps since Cypher has no sets.

        A property that is restricted more than once gets a number from the second time on, as in `tags 2`.
        """
        limits = self.restriction
        lists: list[Iterable[str]] = [self.names(keys).values() for keys in limits.allowed]
        if limits.names is not None:
            lists.append(limits.names)
        allowed: dict[str, Iterable[str] | None] = {
            "name": set(lists[0]).intersection(*lists) if lists else None,
            "source": limits.sources,
            "effect": {"read"} if limits.read_only else None,
            "effect_basis": {"declared", "manual"} if limits.read_only == "strict" else None,
        }
        for number, tags in enumerate(limits.tags, 1):
            allowed["tags" if number == 1 else f"tags {number}"] = tags
        return {key: dict.fromkeys(values, True) for key, values in allowed.items() if values is not None}

    def names(self, keys: Iterable[str]) -> dict[str, str]:
        """The name of the tool that each key means, whatever the restriction."""
        return tool_names(self.reader, keys=[*map(key_parts, keys)])

    def permits(self, tool: ToolSchema) -> bool:
        """A saved plan is hidden with any of its steps, of which its definition would tell."""
        if not self.allows(tool):
            return False
        steps = tool.metadata.workflow.steps if self.only and tool.metadata.workflow else []
        called = self._candidates(step.name for step in steps)
        return all(self.allows(each) for found in called.values() for each in found)

    def allows(self, tool: ToolSchema) -> bool:
        """Whether the tool's own properties pass."""
        own: dict[str, Sequence[str]] = {
            "name": [tool.name],
            "source": [tool.source],
            "tags": tool.tags,
            "effect": [tool.effect],
            "effect_basis": [tool.effect_basis],
        }
        return all(any(value in allowed for value in own[key.split()[0]]) for key, allowed in self.only.items())

    def candidates(self, keys: Iterable[str]) -> dict[str, list[ToolSchema]]:
        found = self._candidates(keys)
        return {key: [tool for tool in tools if self.permits(tool)] for key, tools in found.items()}

    def all_tools(self, source: str | None = None) -> list[ToolSchema]:
        """Each is the caller's own copy, and none is cached."""
        tools = map(tool_from, all_tools(self.reader, source=source))
        return [tool for tool in tools if self.permits(tool)]

    def tool(self, key: str) -> ToolSchema:
        return self.tools_called([key])[key]

    def tools_called(self, keys: Iterable[str]) -> dict[str, ToolSchema]:
        """The tool that each key means, from one query."""
        return {key: self._the_one(key, tools) for key, tools in self._candidates(keys).items()}

    def _candidates(self, keys: Iterable[str]) -> dict[str, list[ToolSchema]]:
        """The tools that each key may mean, whatever the restriction. A key is looked up once."""
        wanted = [*keys]
        self._meant |= self.tools.candidates(self.reader, [key for key in wanted if key not in self._meant])
        return {key: self._meant[key] for key in wanted}

    def _the_one(self, key: str, tools: list[ToolSchema]) -> ToolSchema:
        permitted = [tool for tool in tools if self.permits(tool)]
        if not permitted and (plan := next(filter(self.allows, tools), None)):
            raise NotFoundError(f"The saved plan {plan.name} calls a tool that is not in this view of the catalog.")
        return the_one(key, permitted)

    def vectors(self, texts: Sequence[str]) -> list[list[float]]:
        if missing := [text for text in dict.fromkeys(texts) if text not in self._vectors]:
            self._vectors |= zip(missing, self.embedder().embed(missing).tolist(), strict=True)
        return [self._vectors[text] for text in texts]


@dataclass(frozen=True)
class Sessions:
    """Opens the sessions of one catalog for one caller. `model` is the one that the caller asked for, if any."""

    store: Store
    model: str | None
    progress: Progress
    tools: ToolCache = field(default_factory=ToolCache)
    restriction: Restriction = field(default_factory=Restriction)
    shadow: Sequence[str] = ()

    def read(self, work: Callable[[Session], T], timeout: float | None = None) -> T:
        return self.store.read(lambda reader: work(self.on(reader)), timeout)

    def on(self, reader: Reader) -> Session:
        state = reader.state
        if state is None or not state.tools:
            raise self._empty()
        return Session(reader, state, self.tools, partial(self.embedder, state.model), self.restriction, self.shadow)

    def write(self, work: Callable[[Writer], T]) -> T:
        if self.store.state() is None:
            raise self._empty()
        return self.store.write(work)

    def model_name(self) -> str:
        state = self.store.state()
        return self._checked(state.model) if state else self.model or DEFAULT_MODEL

    def embedder(self, model: str) -> Embedder:
        return load_embedder(self._checked(model), self.progress)

    def _checked(self, model: str) -> str:
        if self.model not in (None, model):
            raise ModelError(
                f"Catalog {self.store.name!r} was embedded with {model}, not {self.model}. "
                "Use `toolpath reembed` to change its model."
            )
        return model

    def _empty(self) -> EmptyCatalogError:
        return EmptyCatalogError(f"Catalog {self.store.name!r} has no tools. Ingest a source first.")
