"""One consistent look at a catalog, as one caller may see it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

from toolpath_cypher.errors import EmptyCatalogError, ModelError
from toolpath_cypher.progress import Progress
from toolpath_cypher.store import CatalogState, Reader, Store, Writer
from toolpath_ingest.graph.lookup import Tools, key_parts, the_one
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.embedding import DEFAULT_MODEL, Embedder, load_embedder

T = TypeVar("T")


@dataclass(frozen=True)
class Restriction:
    """None allows all. A tool must be in each of the `allowed` lists."""

    allowed: tuple[tuple[str, ...], ...] = ()
    sources: frozenset[str] | None = None
    tags: frozenset[str] | None = None
    read_only: bool = False

    def narrowed(
        self, allow: Iterable[str] | None, sources: Iterable[str] | None, tags: Iterable[str] | None, read_only: bool
    ) -> "Restriction":
        def listed(names: Iterable[str]) -> tuple[str, ...]:
            return (names,) if isinstance(names, str) else tuple(names)

        def common(old: frozenset[str] | None, new: Iterable[str] | None) -> frozenset[str] | None:
            return old if new is None else frozenset(name for name in listed(new) if old is None or name in old)

        allowed = self.allowed if allow is None else (*self.allowed, listed(allow))
        return Restriction(allowed, common(self.sources, sources), common(self.tags, tags), self.read_only or read_only)


@dataclass
class Session:
    reader: Reader
    state: CatalogState
    tools: Tools
    embedder: Callable[[], Embedder]
    restriction: Restriction
    shadow: Sequence[str] = ()  # lessons to act on as if they were promoted

    def __post_init__(self) -> None:
        self._vectors: dict[str, list[float]] = {}

    @cached_property
    def only(self) -> dict[str, dict[str, bool]]:
        """The queries' `$only`: the allowed values of each restricted property, as maps since Cypher has no sets."""
        limits = self.restriction
        lists = [self.names(keys).values() for keys in limits.allowed]
        allowed: dict[str, Iterable[str] | None] = {
            "name": set(lists[0]).intersection(*lists) if lists else None,
            "source": limits.sources,
            "tags": limits.tags,
            "effect": {"read"} if limits.read_only else None,
        }
        return {key: dict.fromkeys(values, True) for key, values in allowed.items() if values is not None}

    def names(self, keys: Iterable[str]) -> dict[str, str]:
        """The name of the tool that each key means, whatever the restriction."""
        return {row["key"]: row["name"] for row in self.reader.rows("tools/names", keys=[*map(key_parts, keys)])}

    def permits(self, tool: ToolSchema) -> bool:
        own: dict[str, Sequence[str]] = {
            "name": [tool.name],
            "source": [tool.source],
            "tags": tool.tags,
            "effect": [tool.effect],
        }
        return all(any(value in allowed for value in own[key]) for key, allowed in self.only.items())

    def candidates(self, keys: Iterable[str]) -> dict[str, list[ToolSchema]]:
        found = self.tools.candidates(self.reader, keys)
        return {key: [tool for tool in tools if self.permits(tool)] for key, tools in found.items()}

    def tool(self, key: str) -> ToolSchema:
        return the_one(key, self.candidates([key])[key])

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
    tools: Tools = field(default_factory=Tools)
    restriction: Restriction = field(default_factory=Restriction)
    shadow: Sequence[str] = ()

    def read(self, work: Callable[[Session], T], timeout: float | None = None) -> T:
        def attempt(reader: Reader) -> T:
            state = reader.state
            if state is None or not state.tools:
                raise self._empty()
            embedder = partial(self.embedder, state.model)
            return work(Session(reader, state, self.tools, embedder, self.restriction, self.shadow))

        return self.store.read(attempt, timeout)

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
                f"Catalog {self.store.name!r} was embedded with {model}, not {self.model}. Use a new catalog."
            )
        return model

    def _empty(self) -> EmptyCatalogError:
        return EmptyCatalogError(f"Catalog {self.store.name!r} has no tools. Ingest a source first.")
