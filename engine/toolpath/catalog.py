"""The public entry point. Each method opens one session and hands it to a stage."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from toolpath.aio import AsyncCatalog
from toolpath.curator import Curator
from toolpath.lab.browser import explain
from toolpath.lab.evaluate import evaluate
from toolpath.learning.learning import Learning
from toolpath.learning.observer import Observer, ObservingRouter
from toolpath.learning.probing.probe import MAX_PROBE_REQUESTS, PROBE_RATE, probe
from toolpath.learning.probing.report import ProbeReport
from toolpath.learning.studying.study import StudyReport, study
from toolpath.learning.traces import record_run
from toolpath.planning import resolver
from toolpath.planning.known import Known
from toolpath.planning.plan import Plan, with_doubts
from toolpath.planning.questions import plan_question
from toolpath.planning.saved.expanding import expanded
from toolpath.planning.saved.parameters import Wanted
from toolpath.planning.saved.saving import tool_of_plan
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.doubts import doubts_of
from toolpath.query.formats import read_calls
from toolpath.query.questions import MAX_REQUESTS
from toolpath.reading.by_model import plan_by_model
from toolpath.reading.by_rules import plan_by_rules
from toolpath.reading.gate import Goal
from toolpath.reading.model.chat import Reader
from toolpath.reading.stated import stated_value
from toolpath.repair.mappings import Mapping as FieldMapping
from toolpath.repair.pipeline import Task, refract_in, within
from toolpath.repair.result import Refraction
from toolpath.reports.impact import Impact, impact_of
from toolpath.reports.readiness import Readiness
from toolpath.reports.surveys import survey_catalog
from toolpath.running.answering import answer
from toolpath.running.events import Event, RunState
from toolpath.running.executor import Executors
from toolpath.running.runner import Approval, Run, Setting
from toolpath.running.starting import starting_state
from toolpath.search.prompts import check_prompt
from toolpath.search.search import Hit
from toolpath.search.selection import Selection
from toolpath.warming import outdates_plans, warm_up_later
from toolpath_cypher.errors import EmptyCatalogError, NotFoundError
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.queries import tools as tool_queries
from toolpath_cypher.queries.reports import guessed_effects
from toolpath_cypher.queries.run import claim_write
from toolpath_cypher.store import Writer
from toolpath_ingest.graph import archive
from toolpath_ingest.graph.collector import seldom_collecting
from toolpath_ingest.graph.ingesting import make_ready, store_sources
from toolpath_ingest.graph.naming import check_source_name
from toolpath_ingest.graph.observing import Observation
from toolpath_ingest.graph.reembedding import reembed_catalog
from toolpath_ingest.graph.saved_plans import remove_plan, review_plans, store_plan
from toolpath_ingest.graph.sync import IngestReport, already_stored
from toolpath_ingest.graph.writing import remove_source
from toolpath_ingest.model import Effect, ToolSchema
from toolpath_ingest.readers.sources import Document, ReadOptions, open_source, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, canonical_model

SCRATCH_PREFIX = "toolpath-scratch-"


class SourceInfo(BaseModel):
    name: str
    kind: str
    title: str
    origin: str
    tools: int
    outdated: bool = False  # an earlier Toolpath read it, and an ingest would find more


class Catalog(Curator):
    """A named set of tools in Neo4j. It connects on first use, and threads may share it.

    The server is `uri` with `auth`, else the one in the `NEO4J_*` variables, else a local one that starts
    by itself. `model` is the sentence-transformers model of a new catalog. With `observe`, each call that a run
    or a gateway makes is observed. `reader` is a language model to read prompts in place of the rules: a name
    such as `"anthropic:claude-sonnet-4-5"`, the URL of an OpenAI-compatible server, or a pydantic-ai model.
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
        observe: bool = False,
        reader: "Reader | None" = None,
    ) -> None:
        super().__init__(name, uri=uri, auth=auth, database=database, model=model, progress=progress)
        self._reader = reader
        self._observer = Observer()
        self._observes_runs = observe

    def observing(self, on: bool = True) -> Self:
        """A copy whose runs are observed, as with `observe=True`, or are not."""
        other: Self = copy.copy(self)
        other._observes_runs = on
        return other

    # Filling the catalog

    @seldom_collecting()
    def ingest(
        self,
        source: Any,
        name: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        allow_outside_refs: bool = False,
        mcp_config: bool = False,
        environment: Any = None,
    ) -> IngestReport:
        """Add or sync a file, folder, URL, dict, MCP server, module or functions. A `.py` file is run.

        `environment` sets a Postman collection's variables: an exported environment, its path, or a mapping.
        """
        if name is not None:
            check_source_name(name)
        options = ReadOptions(headers or {}, allow_outside_refs, mcp_config, name is not None, environment)
        self.sessions.progress("Reading", 0, 0)
        source = open_source(source, options)
        if isinstance(source, Document) and not mcp_config:
            self.sessions.model_name()  # refuses another model than the catalog's
            if report := already_stored(self.sessions.store, source, name):
                return report
        sources = read_sources(source, options)
        make_ready(self.sessions.store, self.sessions.model_name(), self.sessions.embedder)
        model = self.sessions.model_name()  # again, since another first ingest may have won
        store = self.sessions.store
        report = store_sources(store, sources, name, model, self.sessions.embedder, self.sessions.progress)
        if outdates_plans(store, len(report.added)):
            warm_up_later(store)
        return report

    @seldom_collecting()
    def impact(
        self,
        source: Any,
        name: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        allow_outside_refs: bool = False,
        mcp_config: bool = False,
        environment: Any = None,
    ) -> Impact:
        """What `ingest` would change with the same arguments, and what that would break. This writes nothing."""
        if name is not None:
            check_source_name(name)
        options = ReadOptions(headers or {}, allow_outside_refs, mcp_config, name is not None, environment)
        return impact_of(self.sessions, read_sources(source, options), name)

    def probe(
        self,
        executor: Executors,
        source: str | None = None,
        *,
        max_requests: int = MAX_PROBE_REQUESTS,
        rate: float = PROBE_RATE,
        dry_run: bool = False,
    ) -> ProbeReport:
        """Check and complete the map of each source, or of one, against the running API. No value is stored.

        Only declared or stated reads are called, at most `rate` a second. A dry run names them and sends nothing.
        """
        report = probe(self.sessions, executor, source, max_requests, rate, dry_run=dry_run)
        if not dry_run:
            review_plans(self.sessions.store, self.sessions.embedder)
        return report

    def study(
        self,
        out: str | os.PathLike[str],
        source: str | None = None,
        *,
        brief: str | os.PathLike[str] | None = None,
        dry_run: bool = False,
    ) -> StudyReport:
        """Have the catalog's `reader` write a map file to review. The catalog itself does not change.

        With the folder `brief`, the questions are written there, and the answers beside them are read. Only tools
        that are new or changed since `out` was written are asked about. A dry run estimates the tokens.
        """
        return study(self.sessions, Path(out), source, self._reader, Path(brief) if brief else None, dry_run=dry_run)

    def observe(self, tool: str, arguments: Mapping[str, Any] | None, result: Any) -> Observation:
        """Learn from a real call what a tool returns, and where its arguments came from. No value is stored."""
        return self._observer.observe(self.sessions, tool, arguments, result)

    def _overhear(self, tool: ToolSchema, arguments: Mapping[str, Any], result: Any) -> None:
        """Observe a call if this catalog observes its runs. This never raises."""
        if self._observes_runs:
            self._observer.overhear(self.sessions, tool, dict(arguments), result)

    def forget(self, tool: str | None = None) -> list[str]:
        """Undo all that was observed and probed of one tool, or of every tool. Returns the tools that it was about."""
        return self._observer.forget(self.sessions, tool)

    def remove(self, source: str) -> None:
        """Delete a source, and all that is known of it. Foreign keys that others state to it wait for its return."""

        def work(writer: Writer) -> None:
            if source not in [row["name"] for row in tool_queries.sources(writer)]:
                raise NotFoundError(f"Catalog {self.name!r} has no source {source!r}.")
            remove_source(writer, self.sessions.embedder, source)

        self.sessions.write(work)
        review_plans(self.sessions.store, self.sessions.embedder)

    def drop(self) -> None:
        """Delete the whole catalog. This is harmless if there is none."""
        self.sessions.store.drop()

    def dump(self, path: str | os.PathLike[str]) -> None:
        """Save the catalog, with its vectors and all that was curated and learned, as one file."""
        archive.dump(self.sessions.store, Path(path))

    def load(self, path: str | os.PathLike[str], *, replace: bool = False) -> None:
        """Fill this catalog from a dump. One that has tools is only overwritten with `replace`."""
        archive.load(self.sessions.store, Path(path), replace=replace)

    def reembed(self, model: str | os.PathLike[str] | None = None) -> int:
        """Replace every vector with another model's, and return how many. It is by default the `model` that the
        catalog was opened with, else Toolpath's default. Links, overrides and lessons stay.
        """
        if self.sessions.store.state() is None:
            raise EmptyCatalogError(f"There is no catalog {self.name!r} to embed again.")
        name = canonical_model(os.fspath(model or self.sessions.model or DEFAULT_MODEL))
        count = reembed_catalog(self.sessions.store, name, self.sessions.progress)
        self.sessions = dataclasses.replace(self.sessions, model=self.sessions.model and name)
        return count

    def save_plan(self, plan: Any, name: str, parameters: Wanted = (), *, description: str = "") -> ToolSchema:
        """Make a Plan, or any calls, a tool of the catalog. A plan that was saved under this name is replaced.

        `parameters` are names of its arguments, or map each new parameter's name to the value that it takes over.
        """
        calls, tools = self._plain(read_calls(plan), {}, {})
        tool = tool_of_plan(calls, tools, name, parameters, description)
        return self.sessions.write(lambda writer: store_plan(writer, self.sessions.embedder, tool))

    def remove_plan(self, name: str) -> None:
        """Delete a plan that `save_plan` stored."""
        self.sessions.write(lambda writer: remove_plan(writer, self.sessions.embedder, name))

    # Asking it

    def sources(self) -> list[SourceInfo]:
        rows = self.sessions.store.read(tool_queries.sources)
        return [SourceInfo.model_validate({**row, "outdated": row["rules"] < RULES_VERSION}) for row in rows]

    def readiness(self, source: str | None = None) -> list[Readiness]:
        """A report on each source, or on one, as the graph has it: with all that was curated and observed."""
        options = [] if self.name == "default" else ["--catalog", self.name]
        return self.sessions.read(lambda session: survey_catalog(session, source, options))

    def guessed_effects(self, source: str | None = None) -> dict[str, Effect]:
        """The tools whose effect neither their source nor a person states. `set_effects` settles them."""
        if source is not None and source not in [each.name for each in self.sources()]:
            raise NotFoundError(f"Catalog {self.name!r} has no source {source!r}.")
        return self.sessions.read(lambda session: guessed_effects(session.reader, source=source))

    def tools(self, source: str | None = None) -> list[ToolSchema]:
        try:
            return self.sessions.read(lambda session: session.all_tools(source))
        except EmptyCatalogError:
            return []

    def tool(self, name: str) -> ToolSchema:
        """A tool by its name, or by its operation or `source/operation` if only one has it."""
        return self.sessions.read(lambda session: session.tool(name)).model_copy(deep=True)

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
        goal = Goal(check_prompt(prompt), target, Known(entities or {}, memory or {}, context or {}))
        if self._reader is not None and goal.prompt:
            return plan_by_model(self.sessions, self._reader, goal)
        return self.sessions.read(lambda session: plan_by_rules(session, goal))

    def resolve(
        self,
        calls: Any,
        entities: Mapping[str, Any] | None = None,
        *,
        memory: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
    ) -> Plan:
        """The plan for calls that hold finds or lack inputs. A find that does not fit raises FindError."""
        request = resolver.Request(read_calls(calls), Known(entities or {}, memory or {}, context or {}))
        return with_doubts(self.sessions.read(lambda session: resolver.resolve(session, request)), doubts_of(calls))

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
        task = Task.of(calls, memory, query, mappings, use_given_operators_only)
        return within(
            timeout, lambda: self.sessions.read(lambda session: refract_in(session, task, stated_value), timeout)
        )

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
        tools: Mapping[str, ToolSchema] | None = None,
        max_pages: int | None = None,
        max_rows: int | None = None,
        max_requests: int | None = None,
    ) -> Run:
        """Run a Plan, a repair, any calls, or a paused RunState. Iterate over the result for its events.

        `executor` may map each source's name to its own, and is by default an HttpExecutor. A step that may
        write waits for approval, unless `approve` is True or a function that decides. A run with a goal leaves
        a scrubbed trace, unless `record` is False. A caller that holds the calls' `tools`, by the names in the
        calls, spares the run its query. `max_pages` and `max_rows` limit each scan, and `max_requests` the run.
        """
        state = starting_state(plan, goal, memory, answers)
        state.max_pages, state.max_rows = max_pages or state.max_pages, max_rows or state.max_rows
        state.max_requests = state.max_requests if max_requests is None else max_requests
        state.calls, tools = self._plain(state.calls, state.memory, tools or {})
        called = [None if call.name == RESULT_CALL else tools[call.name] for call in state.calls]
        if executor is None:
            from toolpath.running.http.executor import HttpExecutor

            executor = HttpExecutor()

        def on_end(state: RunState, end: Event) -> None:
            if record and state.goal:
                record_run(self.sessions, state, called, end)

        def claim(write: str) -> bool:
            return claim_write(self.sessions.store, write)

        router = ObservingRouter(executor, self._overhear, lambda: [source.name for source in self.sources()])
        return Run(state, Setting(called, router, approve, dry_run, on_end, claim))

    def query(
        self, find: Any, executor: Executors | None = None, *, sql: str | None = None, max_requests: int = MAX_REQUESTS
    ) -> list[Any]:
        """Every row that a find matches, or the rows of `sql` over it. `find` may map tables' names to finds or rows.

        It raises FindError or InputError before any call, and RunError rather than answer from part of a table.
        """
        question = self.sessions.read(partial(plan_question, written=find, sql=sql))
        return answer(question, self.run(question.calls, executor, max_requests=max_requests) if question.calls else ())

    @property
    def learning(self) -> Learning:
        """The lessons drawn from this catalog's runs."""
        return Learning(self.sessions, lambda sessions, cases: evaluate(self._with(sessions), cases))

    @property
    def aio(self) -> AsyncCatalog:
        """The same methods for async code: `await catalog.aio.search(...)`."""
        return AsyncCatalog(self)

    def explain(self, result: list[Hit] | Selection | Plan | Refraction) -> str:
        """A Cypher query that draws a result in Neo4j Browser."""
        return explain(result, self.sessions.store.scope["catalog"])

    def _plain(
        self, calls: list[Call], memory: Mapping[str, Any], tools: Mapping[str, ToolSchema]
    ) -> tuple[list[Call], Mapping[str, ToolSchema]]:
        """The calls with no saved plan or find left in them, and their tools. Known `tools` spare the query."""
        names = [call.name for call in calls if call.name != RESULT_CALL]
        if not tools or not all(name in tools and not tools[name].metadata.workflow for name in names):
            calls, tools = self.sessions.read(partial(expanded, calls=calls))
        if any(resolver.has_finds(call, tools[call.name]) for call in calls if call.name != RESULT_CALL):
            return self.sessions.read(partial(expanded, calls=read_calls(self.resolve(calls, memory=memory))))
        return calls, tools
