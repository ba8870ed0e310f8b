"""What a method of `Catalog` does where that takes several stages in turn."""

import dataclasses
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from toolpath.learning.traces import ObservingRouter, record_run
from toolpath.planning import resolver
from toolpath.planning.known import Known
from toolpath.planning.plan import Plan, with_doubts
from toolpath.planning.saved.expanding import expanded
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.parsing.formats import read_calls
from toolpath.repair.result import doubts_of
from toolpath.running.events import Event, RunState
from toolpath.running.runner import Approval, Run, RunContext
from toolpath.session import Sessions
from toolpath.warming import outdates_plans, warm_up_later
from toolpath_cypher.errors import EmptyCatalogError
from toolpath_cypher.queries.run import claim_write
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.applying import source_names
from toolpath_ingest.graph.collector import seldom_collecting
from toolpath_ingest.graph.ingesting import make_ready, store_sources
from toolpath_ingest.graph.naming import check_source_name
from toolpath_ingest.graph.reembedding import reembed_catalog
from toolpath_ingest.graph.saved_plans import review_plans
from toolpath_ingest.graph.sync import IngestReport, already_stored
from toolpath_ingest.graph.writing import remove_source
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.sources import Document, ReadOptions, open_source, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, canonical_model


def read_options(name: str | None, headers: Mapping[str, str] | None, **options: Any) -> ReadOptions:
    """How to read a source that is to be stored under `name`, which is checked first."""
    if name is not None:
        check_source_name(name)
    return ReadOptions(headers or {}, as_one=name is not None, **options)


@seldom_collecting()
def ingest(sessions: Sessions, source: Any, name: str | None, options: ReadOptions) -> IngestReport:
    """What changed by reading and storing a source. A file whose digest is stored is not parsed."""
    store = sessions.store
    sessions.progress("Reading", 0, 0)
    source = open_source(source, options)
    if isinstance(source, Document) and not options.mcp_config:
        sessions.model_name()  # refuses another model than the catalog's
        if report := already_stored(store, source, name):
            return report
    sources = read_sources(source, options)
    make_ready(store, sessions.model_name(), sessions.embedder)
    model = sessions.model_name()  # again, since another first ingest may have won
    report = store_sources(store, sources, name, model, sessions.embedder, sessions.progress)
    if outdates_plans(store, len(report.added)):
        warm_up_later(store)
    return report


def remove(sessions: Sessions, source: str) -> None:
    def work(writer: Writer) -> None:
        source_names(writer, source)  # refuses an unknown one
        remove_source(writer, sessions.embedder, source)

    sessions.write(work)
    review_plans(sessions.store, sessions.embedder)


def reembed(sessions: Sessions, model: str | os.PathLike[str] | None) -> tuple[Sessions, int]:
    """Sessions that expect the new model, and the number of vectors that it replaced."""
    if sessions.store.state() is None:
        raise EmptyCatalogError(f"There is no catalog {sessions.store.name!r} to embed again.")
    name = canonical_model(os.fspath(model or sessions.model or DEFAULT_MODEL))
    count = reembed_catalog(sessions.store, name, sessions.progress)
    return dataclasses.replace(sessions, model=sessions.model and name), count


def runnable(
    sessions: Sessions, calls: list[Call], memory: Mapping[str, Any], tools: Mapping[str, ToolSchema]
) -> tuple[list[Call], Mapping[str, ToolSchema]]:
    """The calls with no saved plan or find left in them, and their tools. Known `tools` spare the query."""
    names = [call.name for call in calls if call.name != RESULT_CALL]
    if not tools or not all(name in tools and not tools[name].metadata.workflow for name in names):
        calls, tools = sessions.read(partial(expanded, calls=calls))
    if not any(resolver.needs_planning(call, tools[call.name]) for call in calls if call.name != RESULT_CALL):
        return calls, tools
    return sessions.read(partial(expanded, calls=read_calls(resolve(sessions, calls, Known({}, memory, {})))))


def resolve(sessions: Sessions, calls: Any, known: Known) -> Plan:
    """The plan for calls in any format, with the doubts that a repair left in them."""
    request = resolver.PlanRequest(read_calls(calls), known)
    return with_doubts(sessions.read(lambda session: resolver.resolve(session, request)), doubts_of(calls))


def start_run(
    sessions: Sessions,
    state: RunState,
    tools: Mapping[str, ToolSchema],
    router: ObservingRouter,
    approve: Approval,
    *,
    dry_run: bool,
    record: bool,
) -> Run:
    """A run that claims each write in the graph, and with `record` leaves a trace of its goal there."""
    state.calls, tools = runnable(sessions, state.calls, state.memory, tools)
    called = [None if call.name == RESULT_CALL else tools[call.name] for call in state.calls]

    def on_end(state: RunState, end: Event) -> None:
        if record and state.goal:
            record_run(sessions, state, called, end)

    return Run(state, RunContext(called, router, approve, dry_run, on_end, partial(claim_write, sessions.store)))
