"""The public entry point. Each method opens one consistent view and hands it to a stage."""

import contextlib
import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel

from toolpath.aio import AsyncCatalog
from toolpath.browser import explain
from toolpath.finding.search import Hit, search
from toolpath.finding.selection import Selection, select
from toolpath.language.clauses import check_prompt
from toolpath.learning.learning import Learning
from toolpath.learning.traces import MAX_TRACES, trace_of
from toolpath.planning.goal import Known
from toolpath.planning.plan import Plan
from toolpath.planning.planner import plan
from toolpath.refraction.checks import RESULT_CALL
from toolpath.refraction.mappings import Mapping as FieldMapping
from toolpath.refraction.pipeline import Task, refract_in, within
from toolpath.refraction.result import Refraction
from toolpath.running.events import Event, RunState
from toolpath.running.executor import Executors, Router
from toolpath.running.runner import Approval, Run, Setting, starting_state
from toolpath.view import Restriction, View
from toolpath_cypher.database import Database
from toolpath_cypher.errors import DatabaseError, EmptyCatalogError, InputError, ModelError, NotFoundError
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.store import Reader, Store, Writer
from toolpath_ingest.embedding import DEFAULT_MODEL, Embedder, canonical_model, load_embedder
from toolpath_ingest.graph import archive
from toolpath_ingest.graph.curation import ManualLink, apply_links, read_links
from toolpath_ingest.graph.lookup import Tools
from toolpath_ingest.graph.naming import check_source_name
from toolpath_ingest.graph.rows import tool_from
from toolpath_ingest.graph.sync import IngestReport, Sync, already_stored, remove_source
from toolpath_ingest.models import Effect, ToolSchema
from toolpath_ingest.sources import Document, ReadOptions, open_source, read_sources

T = TypeVar("T")

MAX_TOP_K = 1000
SCRATCH_PREFIX = "toolpath-scratch-"


class SourceInfo(BaseModel):
    name: str
    kind: str
    title: str
    origin: str
    tools: int


class Catalog:
    """A named set of tools in Neo4j. It connects on first use, and threads may share it.

    The server is `uri` with `auth`, else the one in the `NEO4J_*` variables, else a local one that starts
    by itself. `model` is the sentence-transformers model of a new catalog.
    """

    def __init__(
        self,
        name: str = "default",
        *,
        uri: str | None = None,
        auth: Any = None,
        database: str | None = None,
        model: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
    ) -> None:
        self.name = name
        self._store = Store(Database(uri, auth, database, progress), name)
        self._model = None if model is None else canonical_model(os.fspath(model))
        self._progress = progress
        self._tools = Tools()
        self._restriction = Restriction()
        self._shadow: Sequence[str] = ()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Catalog({self.name!r})"

    def close(self) -> None:
        """Close the connection. The local server keeps running."""
        self._store.database.close()

    def restrict(
        self,
        *,
        allow: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        read_only: bool = False,
    ) -> Self:
        """This catalog as one caller may see it: no search, plan, repair or run of the copy uses another tool."""
        narrower = copy.copy(self)
        narrower._restriction = self._restriction.narrowed(allow, sources, tags, read_only)
        return narrower

    # Filling the catalog

    def ingest(
        self,
        source: Any,
        name: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        allow_outside_refs: bool = False,
        mcp_config: bool = False,
    ) -> IngestReport:
        """Add or sync a file, folder, URL, dict, MCP server, module or functions. A `.py` file is run."""
        if name is not None:
            check_source_name(name)
        options = ReadOptions(headers or {}, allow_outside_refs, mcp_config, as_one=name is not None)
        self._progress("Reading", 0, 0)
        source = open_source(source, options)
        if isinstance(source, Document) and not mcp_config:
            self._model_name()
            if report := already_stored(self._store, source, name):
                return report
        sources = read_sources(source, options)
        if self._store.state() is None:
            model = self._model_name()
            embedder = load_embedder(model, self._progress)
            self._store.create(model, embedder.dimensions, embedder.baseline)
        model, report = self._model_name(), IngestReport()
        while sources:  # each is let go once it is stored
            report += Sync(self._store, sources.pop(0), name, lambda: self._embedder(model), self._progress).run()
        return report

    def remove(self, source: str) -> None:
        """Delete a source, with its tools and what was curated about them."""

        def work(writer: Writer) -> None:
            if source not in [row["name"] for row in writer.rows("tools/sources")]:
                raise NotFoundError(f"Catalog {self.name!r} has no source {source!r}.")
            remove_source(writer, source)

        self._write(work)

    def drop(self) -> None:
        """Delete the whole catalog. This is harmless if there is none."""
        self._store.drop()

    def dump(self, path: str | os.PathLike[str]) -> None:
        """Save the catalog, with its vectors and all that was curated and learned, as one file."""
        archive.dump(self._store, Path(path))

    def load(self, path: str | os.PathLike[str], *, replace: bool = False) -> None:
        """Fill this catalog from a dump. One that has tools is only overwritten with `replace`."""
        archive.load(self._store, Path(path), replace=replace)

    # Curating it

    def link(self, producer: str, consumer: str, path: str | None = None, parameter: str | None = None) -> None:
        """Say that `path` in one tool's result feeds another's `parameter`, or with neither, that it comes first."""
        self._curate([ManualLink(producer=producer, consumer=consumer, path=path, parameter=parameter)])

    def unlink(self, producer: str, consumer: str, path: str | None = None, parameter: str | None = None) -> None:
        """Forbid a link, inferred or not, until it is linked again."""
        self._curate([ManualLink(producer=producer, consumer=consumer, path=path, parameter=parameter, unlink=True)])

    def load_links(self, path: str | os.PathLike[str]) -> int:
        """Apply a links file, all or nothing, and return how many links it holds."""
        links = read_links(Path(path))
        self._curate(links)
        return len(links)

    def set_effect(self, tool: str, effect: Effect | None) -> None:
        """Override whether a tool reads or writes. None ends the override."""
        if effect not in (*get_args(Effect), None):
            raise InputError(f"An effect is read, write or unknown, not {effect!r}.")
        self._write(lambda writer: writer.rows("curate/effect", name=self._tools.one(writer, tool).name, effect=effect))

    def add_mappings(self, mappings: Iterable[FieldMapping]) -> None:
        """Store mappings as edges between fields, for every later plan and repair."""
        by_target: dict[str, list[dict[str, Any]]] = {}
        for mapping in mappings:
            by_target.setdefault(mapping.target_name, []).append(mapping.model_dump())
        self._write(lambda writer: writer.rows("repair/store_mappings", by_target=by_target))

    # Asking it

    def sources(self) -> list[SourceInfo]:
        return [SourceInfo(**row) for row in self._store.read(lambda reader: reader.rows("tools/sources"))]

    def tools(self, source: str | None = None) -> list[ToolSchema]:
        def work(view: View) -> list[ToolSchema]:
            rows = view.reader.rows("tools/all", source=source)
            return [tool for row in rows if view.permits(tool := tool_from(row["tool"]))]

        try:
            return self._read(work)
        except EmptyCatalogError:
            return []

    def tool(self, name: str) -> ToolSchema:
        """A tool by its name, or by its operation or `source/operation` if only one has it."""
        return self._read(lambda view: view.tool(name)).model_copy(deep=True)

    def search(
        self,
        prompt: str,
        top_k: int = 8,
        *,
        allow: Iterable[str] | None = None,
        sources: Iterable[str] | None = None,
        tags: Iterable[str] | None = None,
        read_only: bool = False,
        max_tokens: int | None = None,
    ) -> list[Hit]:
        """The tools for a prompt, with the producers that they need. The list is empty if nothing fits."""
        if not isinstance(top_k, int) or not 1 <= top_k <= MAX_TOP_K:
            raise InputError(f"top_k is a whole number from 1 to {MAX_TOP_K}.")
        text = check_prompt(prompt)
        narrower = self.restrict(allow=allow, sources=sources, tags=tags, read_only=read_only)
        return narrower._read(lambda view: search(view, text, top_k, max_tokens))

    def select(self, prompt: str, proposed: str | None = None) -> Selection:
        """The tool that finishes the job. A `proposed` one is kept unless the evidence against it is strong."""
        text = check_prompt(prompt)
        return self._read(lambda view: select(view, text, proposed))

    def plan(
        self,
        prompt: str,
        target: str | None = None,
        entities: Mapping[str, Any] | None = None,
        *,
        memory: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Plan:
        """The calls that reach a goal. Inputs come from `entities`, `memory`, `context`, the prompt or producers."""
        text, known = check_prompt(prompt), Known(entities or {}, memory or {}, context or {})
        return self._read(lambda view: plan(view, text, target, known))

    def refract(
        self,
        calls: Any,
        memory: Mapping[str, Any] | None = None,
        query: str | None = None,
        *,
        mappings: Iterable[FieldMapping] | None = None,
        use_given_operators_only: bool = False,
        timeout: float | None = None,
    ) -> Refraction:
        """Check calls, and repair them if they are wrong. `query` is the user's prompt."""
        return self._refract(Task.of(calls, memory, query, mappings, use_given_operators_only), timeout)

    def run(
        self,
        plan: Any,
        executor: Executors | None = None,
        *,
        approve: Approval = False,
        answers: Mapping[str, Any] | None = None,
        memory: Mapping[str, Any] | None = None,
        goal: str | None = None,
        dry_run: bool = False,
        record: bool = True,
    ) -> Run:
        """Run a Plan, a repair, any calls, or a paused RunState. Iterate over the result for its events.

        `executor` may map each source's name to its own, and is by default an HttpExecutor. A step that may
        write waits for approval, unless `approve` is True or a function that decides. A run with a goal leaves
        a scrubbed trace, unless `record` is False.
        """
        state = starting_state(plan, goal, memory, answers)
        tools = self._read(lambda view: [None if c.name == RESULT_CALL else view.tool(c.name) for c in state.calls])
        if executor is None:
            from toolpath.running.http import HttpExecutor

            executor = HttpExecutor()

        def on_end(state: RunState, end: Event) -> None:
            if record and state.goal:
                trace, text = trace_of(state, tools, end)
                with contextlib.suppress(DatabaseError, ModelError):  # the run's outcome matters more
                    vector = self._read(lambda view: view.vectors([text])[0])
                    self._store.append("learn/record", trace=trace, embedding=vector, limit=MAX_TRACES)

        return Run(state, Setting(tools, Router(executor), approve, dry_run, on_end))

    @property
    def learning(self) -> Learning:
        """The lessons drawn from this catalog's runs."""
        return Learning(self)

    @property
    def aio(self) -> AsyncCatalog:
        """The same methods for async code: `await catalog.aio.search(...)`."""
        return AsyncCatalog(self)

    def explain(self, result: list[Hit] | Selection | Plan | Refraction) -> str:
        """A Cypher query that draws a result in Neo4j Browser."""
        return explain(result, self._store.scope["catalog"])

    def _refract(self, task: Task, timeout: float | None) -> Refraction:
        return within(timeout, lambda: self._read(lambda view: refract_in(view, task), timeout))

    def _read(self, work: Callable[[View], T], timeout: float | None = None) -> T:
        def attempt(reader: Reader) -> T:
            state = reader.state
            if state is None or not state.tools:
                raise EmptyCatalogError(f"Catalog {self.name!r} has no tools. Ingest a source first.")
            return work(
                View(reader, state, self._tools, lambda: self._embedder(state.model), self._restriction, self._shadow)
            )

        return self._store.read(attempt, timeout)

    def _write(self, work: Callable[[Writer], T]) -> T:
        if self._store.state() is None:
            raise EmptyCatalogError(f"Catalog {self.name!r} has no tools. Ingest a source first.")
        return self._store.write(work)

    def _curate(self, links: list[ManualLink]) -> None:
        self._write(lambda writer: apply_links(writer, self._tools, links))

    def _model_name(self) -> str:
        state = self._store.state()
        return self._checked(state.model) if state else self._model or DEFAULT_MODEL

    def _embedder(self, model: str) -> Embedder:
        return load_embedder(self._checked(model), self._progress)

    def _checked(self, model: str) -> str:
        if self._model not in (None, model):
            raise ModelError(f"Catalog {self.name!r} was embedded with {model}, not {self._model}. Use a new catalog.")
        return model
