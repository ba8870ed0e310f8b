"""The public entry point. Each method opens one session and hands it to a stage.

A stage that resolving and running calls can do without is imported by the method that needs it.
"""

from __future__ import annotations

import asyncio
import copy
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from functools import cache, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar

from toolpath import pipelines
from toolpath.curator import Curator
from toolpath.learning.traces import ObservingRouter
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Plan
from toolpath.query.parsing.formats import read_calls
from toolpath.query.questions import MAX_REQUESTS
from toolpath.running.starting import starting_state
from toolpath.search.prompts import check_prompt
from toolpath.weights.learning import MAX_PROBE_REQUESTS, PROBE_RATE
from toolpath_cypher.progress import Progress, silent
from toolpath_ingest.model import ToolSchema

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from toolpath import Event, Hit, Observation, ProbeReport, Refraction, Run, Selection, StudyReport
    from toolpath import Mapping as FieldMapping
    from toolpath.learning.lessons import Learning
    from toolpath.learning.observing.observer import Observer
    from toolpath.planning.saved.parameters import Wanted
    from toolpath.running.executor import Executors
    from toolpath.running.runner import Approval

P = ParamSpec("P")
T = TypeVar("T")

SCRATCH_PREFIX = "toolpath-scratch-"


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
        reader: str | Model | None = None,
    ) -> None:
        super().__init__(name, uri=uri, auth=auth, database=database, model=model, progress=progress)
        self._reader = reader
        self._observer = cache(_new_observer)  # copies share it
        self._observes_runs = observe

    def observing(self, on: bool = True) -> Self:
        """A copy whose runs are observed, as with `observe=True`, or are not."""
        other: Self = copy.copy(self)
        other._observes_runs = on
        return other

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
        from toolpath.learning.probing.probe import probe
        from toolpath_ingest.graph.saved_plans import review_plans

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
        from toolpath.learning.studying.study import study

        return study(self.sessions, Path(out), source, self._reader, Path(brief) if brief else None, dry_run=dry_run)

    def observe(self, tool: str, arguments: Mapping[str, Any] | None, result: Any) -> Observation:
        """Learn from a real call what a tool returns, and where its arguments came from. No value is stored."""
        return self._observer().observe(self.sessions, tool, arguments, result)

    def _overhear(self, tool: ToolSchema, arguments: Mapping[str, Any], result: Any) -> None:
        """Observe a call if this catalog observes its runs. This never raises."""
        if self._observes_runs:
            self._observer().overhear(self.sessions, tool, dict(arguments), result)

    def forget(self, tool: str | None = None) -> list[str]:
        """Undo all that was observed and probed of one tool, or of every tool. Returns the tools that it was about."""
        return self._observer().forget(self.sessions, tool)

    def save_plan(self, plan: Any, name: str, parameters: Wanted = (), *, description: str = "") -> ToolSchema:
        """Make a Plan, or any calls, a tool of the catalog. A plan that was saved under this name is replaced.

        `parameters` are names of its arguments, or map each new parameter's name to the value that it takes over.
        """
        from toolpath.planning.saved.saving import tool_of_plan
        from toolpath_ingest.graph.saved_plans import store_plan

        calls, tools = pipelines.runnable(self.sessions, read_calls(plan), {}, {})
        tool = tool_of_plan(calls, tools, name, parameters, description)
        return self.sessions.write(lambda writer: store_plan(writer, self.sessions.embedder, tool))

    def remove_plan(self, name: str) -> None:
        """Delete a plan that `save_plan` stored."""
        from toolpath_ingest.graph.saved_plans import remove_plan

        self.sessions.write(lambda writer: remove_plan(writer, self.sessions.embedder, name))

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
        from toolpath.reading.by_model import plan_by_model
        from toolpath.reading.by_rules import plan_by_rules
        from toolpath.reading.gate import Goal

        goal = Goal(check_prompt(prompt), target, KnownValues(entities or {}, memory or {}, context or {}))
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
        return pipelines.resolve(self.sessions, calls, KnownValues(entities or {}, memory or {}, context or {}))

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
        from toolpath.repair.pipeline import Task, refract_in, within

        task = Task.of(calls, memory, query, mappings, use_given_operators_only)
        return within(timeout, lambda: self.sessions.read(lambda session: refract_in(session, task), timeout))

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
        if executor is None:
            from toolpath.running.http.executor import HttpExecutor

            executor = HttpExecutor()
        router = ObservingRouter(executor, self._overhear, lambda: [source.name for source in self.sources()])
        return pipelines.start_run(self.sessions, state, tools or {}, router, approve, dry_run=dry_run, record=record)

    def query(
        self, find: Any, executor: Executors | None = None, *, sql: str | None = None, max_requests: int = MAX_REQUESTS
    ) -> list[Any]:
        """Every row that a find matches, or the rows of `sql` over it. `find` may map tables' names to finds or rows.

        It raises FindError or InputError before any call, and RunError rather than answer from part of a table.
        """
        from toolpath.planning.questions import plan_question
        from toolpath.running.answering import answer

        question = self.sessions.read(partial(plan_question, written=find, sql=sql))
        return answer(question, self.run(question.calls, executor, max_requests=max_requests) if question.calls else ())

    @property
    def learning(self) -> Learning:
        """The lessons drawn from this catalog's runs."""
        from toolpath.lab.evaluate import evaluate
        from toolpath.learning.lessons import Learning

        return Learning(self.sessions, lambda sessions, cases: evaluate(self._with(sessions), cases))

    @property
    def aio(self) -> AsyncCatalog:
        """The same methods for async code: `await catalog.aio.search(...)`."""
        return AsyncCatalog(self)

    def explain(self, result: list[Hit] | Selection | Plan | Refraction) -> str:
        """A Cypher query that draws a result in Neo4j Browser."""
        from toolpath.lab.browser import explain

        return explain(result, self.sessions.store.scope["catalog"])


class AsyncCatalog:
    """Each method runs in a thread, so the event loop never waits."""

    def __init__(self, catalog: Catalog) -> None:
        self.ingest = _threaded(catalog.ingest)
        self.impact = _threaded(catalog.impact)
        self.probe = _threaded(catalog.probe)
        self.study = _threaded(catalog.study)
        self.observe = _threaded(catalog.observe)
        self.forget = _threaded(catalog.forget)
        self.map = _threaded(catalog.map)
        self.apply_map = _threaded(catalog.apply_map)
        self.sources = _threaded(catalog.sources)
        self.readiness = _threaded(catalog.readiness)
        self.tools = _threaded(catalog.tools)
        self.tool = _threaded(catalog.tool)
        self.search = _threaded(catalog.search)
        self.overview = _threaded(catalog.overview)
        self.select = _threaded(catalog.select)
        self.plan = _threaded(catalog.plan)
        self.resolve = _threaded(catalog.resolve)
        self.query = _threaded(catalog.query)
        self.refract = _threaded(catalog.refract)
        self.save_plan = _threaded(catalog.save_plan)
        self.remove_plan = _threaded(catalog.remove_plan)
        self._run = _threaded(catalog.run)

    async def run(self, *args: Any, **kwargs: Any) -> AsyncIterator[Event]:
        """The events of `Catalog.run`."""
        run = await self._run(*args, **kwargs)
        while event := await asyncio.to_thread(next, run, None):
            yield event


def _threaded(method: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    @wraps(method)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, *args, **kwargs)

    return call


def _new_observer() -> Observer:
    from toolpath.learning.observing.observer import Observer

    return Observer()
