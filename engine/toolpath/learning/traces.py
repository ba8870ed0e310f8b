"""Records a trace of each run: its tools, paths and outcome. It has no values, and only a scrubbed goal's vector."""

import contextlib
import json
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from toolpath.query.call import Call
from toolpath.query.references import references_in, whole_reference
from toolpath.running.events import Event, PlanFailed, RunState
from toolpath.running.executor import Dispatcher, Executors, Page
from toolpath.search.lessons import scrub
from toolpath.session import Sessions
from toolpath_cypher.errors import DatabaseError, ModelError
from toolpath_cypher.queries import learn
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.results import as_described
from toolpath_ingest.text.words import terms, words

TRACE_FORMAT = 1
MAX_TRACES = 10_000


class ObservingRouter(Dispatcher):
    """Passes each result to `overhear`, and unwraps an observed tool's result into the shape that was learned."""

    def __init__(
        self,
        executors: Executors,
        overhear: Callable[[ToolSchema, Json, Any], None],
        source_names: Callable[[], list[str]] = list,
    ) -> None:
        super().__init__(executors, source_names)
        self._overhear = overhear

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        result = super().execute(tool, arguments)
        value = result.value if isinstance(result, Page) else result
        self._overhear(tool, arguments, value)
        if tool.metadata.observed is None or isinstance(result, Page):
            return result
        return as_described(result, tool.output_schema)


def record_run(sessions: Sessions, state: RunState, tools: list[ToolSchema | None], end: Event) -> None:
    steps = [(call, tool) for call, tool in zip(state.calls, tools, strict=True) if tool]
    goal = scrub(state.goal, _values([[call.arguments for call, _ in steps], state.answers]))
    vocabulary = {term for _, tool in steps for term in terms(f"{tool.operation} {tool.description[:300]}")}
    trace = learn.NewTrace(
        id=uuid.uuid4().hex,
        format=TRACE_FORMAT,
        tools=[tool.name for _, tool in steps],
        flows=json.dumps(_flows(steps)),
        outcome=f"{end.stage}/{end.code}" if isinstance(end, PlanFailed) else "completed",
        # Only words of the tools' own are kept as text, so that no name can slip through.
        about=" ".join(word for word in words(goal) if vocabulary.intersection(terms(word)))[:200],
    )
    with contextlib.suppress(DatabaseError, ModelError):  # the run's outcome matters more
        (vector,) = sessions.read(lambda session: session.vectors([goal]))
        learn.record(sessions.store, trace=trace, embedding=vector, limit=MAX_TRACES)


def _flows(steps: list[tuple[Call, ToolSchema]]) -> list[list[str]]:
    """Returns each value that was passed on, as its producer, consumer, path and parameter."""
    names = {call.label: tool.name for call, tool in steps}
    return [
        [names[reference.label], tool.name, reference.contract_path, parameter]
        for call, tool in steps
        for parameter, value in call.arguments.items()
        if (reference := whole_reference(value)) and reference.label in names and "[?" not in reference.contract_path
    ]


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _values(member)
    elif references := list(references_in(value)):
        yield from (str(getattr(part, "value", None) or "") for reference in references for part in reference.parts)
    else:
        yield str(value)
