"""What is kept of a run: its tools, paths and outcome. No value is, and of the goal only a scrubbed vector."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import references_in, whole_reference
from toolpath.running.events import Event, PlanFailed, RunState
from toolpath.search.scrubbing import scrub
from toolpath.session import Sessions
from toolpath_cypher.errors import DatabaseError, ModelError
from toolpath_cypher.queries.learn import NewTrace
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import terms, words

TRACE_FORMAT = 1
MAX_TRACES = 10_000


def record_run(sessions: Sessions, state: RunState, tools: list[ToolSchema | None], end: Event) -> None:
    trace, text = trace_of(state, tools, end)
    with contextlib.suppress(DatabaseError, ModelError):  # the run's outcome matters more
        vector = sessions.read(lambda session: session.vectors([text])[0])
        sessions.store.append("learn/record", trace=trace, embedding=vector, limit=MAX_TRACES)


def trace_of(state: RunState, tools: list[ToolSchema | None], end: Event) -> tuple[NewTrace, str]:
    """The trace's properties, and the text to embed for it."""
    steps = [(call, tool) for call, tool in zip(state.calls, tools, strict=True) if tool]
    goal = scrub(state.goal, _values([[call.arguments for call, _ in steps], state.answers]))
    vocabulary = {term for _, tool in steps for term in terms(f"{tool.operation} {tool.description[:300]}")}
    trace: NewTrace = {
        "id": uuid.uuid4().hex,
        "format": TRACE_FORMAT,
        "tools": [tool.name for _, tool in steps],
        "flows": json.dumps(_flows(steps)),
        "outcome": f"{end.stage}/{end.code}" if isinstance(end, PlanFailed) else "completed",
        # Only words of the tools' own are kept as text, so that no name can slip through.
        "about": " ".join(word for word in words(goal) if vocabulary.intersection(terms(word)))[:200],
    }
    return trace, goal


def _flows(steps: list[tuple[Call, ToolSchema]]) -> list[list[str]]:
    """Each value that was passed on, as its producer, consumer, path and parameter."""
    names = {call.label: tool.name for call, tool in steps}
    flows = []
    for call, tool in steps:
        for parameter, value in call.arguments.items():
            reference = whole_reference(value)
            if reference and reference.label in names and "[?" not in reference.contract_path:
                flows.append([names[reference.label], tool.name, reference.contract_path, parameter])
    return flows


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _values(member)
    elif references := list(references_in(value)):
        yield from (str(getattr(part, "value", None) or "") for reference in references for part in reference.parts)
    else:
        yield str(value)
