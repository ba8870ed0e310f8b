"""What a method of `Catalog` does where that takes several stages in turn."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from toolpath.learning.traces import ObservingRouter, record_run
from toolpath.planning import resolver
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Plan, with_doubts
from toolpath.planning.saved.expanding import expanded
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.parsing.formats import read_calls
from toolpath.repair.result import doubts_of
from toolpath.running.events import Event, RunState
from toolpath.running.runner import Approval, Run, RunContext
from toolpath.session import Sessions
from toolpath_cypher.queries.run import claim_write
from toolpath_ingest.model import ToolSchema


def runnable(
    sessions: Sessions, calls: list[Call], memory: Mapping[str, Any], tools: Mapping[str, ToolSchema]
) -> tuple[list[Call], Mapping[str, ToolSchema]]:
    """The calls with no saved plan or find left in them, and their tools. Known `tools` spare the query."""
    names = [call.name for call in calls if call.name != RESULT_CALL]
    if not tools or not all(name in tools and not tools[name].metadata.workflow for name in names):
        calls, tools = sessions.read(partial(expanded, calls=calls))
    if not any(resolver.needs_planning(call, tools[call.name]) for call in calls if call.name != RESULT_CALL):
        return calls, tools
    return sessions.read(partial(expanded, calls=read_calls(resolve(sessions, calls, KnownValues({}, memory, {})))))


def resolve(sessions: Sessions, calls: Any, known: KnownValues) -> Plan:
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
