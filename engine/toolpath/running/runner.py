"""Takes a plan step by step, reports each as an event, and pauses for what it must ask the user."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from toolpath.query.call import Call, is_check
from toolpath.query.references import Reference, literal, strings_in, substitute
from toolpath.query.validation import problems
from toolpath.repair.checks import check, questions
from toolpath.running import events
from toolpath.running.approval import Approval as Approval
from toolpath.running.approval import Write, approval_request, decision, may_write, with_subject, yes_or_no
from toolpath.running.arguments import ArgumentResolver
from toolpath.running.caveats import caveats_of
from toolpath.running.choosing import ChoiceNeeded
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed, RunState
from toolpath.running.executor import Dispatcher
from toolpath.running.prechecks import Prechecks
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import schema_at


@dataclass(frozen=True)
class RunContext:
    """What stays the same when a run resumes. `tools` has None for NESTFUL's closing pseudo-call."""

    tools: list[ToolSchema | None]
    dispatcher: Dispatcher
    approve: Approval
    dry_run: bool
    on_end: Callable[[RunState, Event], None]
    claim: Callable[[str], bool]  # whether this is the first time that the catalog is told of this write


class Run:
    """Iterate over it to run the plan. The last event is `PlanCompleted`, `PlanFailed` or `Paused`."""

    def __init__(self, state: RunState, setting: RunContext) -> None:
        self.last: Event | None = None
        self._state = state
        self._context = setting
        self._current: int | None = None
        self._events = self._run()

    def __iter__(self) -> Iterator[Event]:
        return self

    def __next__(self) -> Event:
        self.last = next(self._events)
        return self.last

    def finish(self) -> Event:
        """Run to the end or to a pause, and return the last event."""
        for _ in self:
            pass
        assert self.last is not None
        return self.last

    def resume(self, answer: Any) -> "Run":
        """Answer the pause, and go on without repeating a step. Iterate over this run again."""
        if not isinstance(self.last, Paused):
            raise InputError("Only a paused run can be resumed.")
        self._state.answers[self.last.question] = answer
        self.last, self._events = None, self._run()
        return self

    def caveats(self, label: str | None = None) -> list[str]:
        """Why a completed run's result may lack rows: it is one page of a list, or a default filter is on.

        With a `label`, this is about that step's result.
        """
        state = self._state
        steps = (step for step, call in enumerate(state.calls) if not is_check(call) and label in (None, call.label))
        last = max(steps, default=-1)
        tool = self._context.tools[last] if 0 <= last < len(state.results) else None
        return list(dict.fromkeys(caveats_of(state, last, tool))) if tool else []

    def _run(self) -> Iterator[Event]:
        state = self._state
        yield events.PlanStarted(steps=len(state.calls), resumed=bool(state.results))
        self._current = None
        self._context.dispatcher.cookies.resume(state)
        try:
            self._preflight()
            with closing(ArgumentResolver(state, self._context.tools, self._context.dispatcher)) as resolver:
                end = yield from self._requests() if self._context.dry_run else self._steps(resolver)
        except ChoiceNeeded as choice:
            end = choice.pause
        except RunError as error:
            end = PlanFailed(stage=error.stage, code=error.code, message=str(error), status=error.status)
            end.step, end.results = self._current, self._results()
            end.tool = None if self._current is None else state.calls[self._current].name
        if isinstance(end, Paused):
            state.has_paused = True
            self._context.dispatcher.cookies.pause(state)
            end.state = state.model_copy(deep=True)
        elif self._current is not None:
            self._context.on_end(state, end)
        yield end

    def _steps(self, resolver: ArgumentResolver) -> Generator[Event, None, Event]:
        state, tools = self._state, self._context.tools
        if pause := _open_doubt(state) or _open_slot(state, tools):
            return pause
        for step in range(len(state.results), len(state.calls)):
            self._current = step
            resolver.read_ahead(step)
            if (tool := tools[step]) and may_write(tool):
                write = Write(tool, resolver.calls(step).arguments, list(resolver.touched(step)))
                self._precheck(step)
                if pause := self._unapproved(step, write):
                    return pause
                self._claim(step)
                state.touched = list(dict.fromkeys([*state.touched, *map(str, with_subject(write))]))
            yield from self._step(step, resolver)
        last = max((step for step, call in enumerate(state.calls) if not is_check(call)), default=-1)
        result, results = state.results[last], self._results()
        return PlanCompleted(result=result, results=results, notes=state.notes, touched=state.touched)

    def _precheck(self, first: int) -> None:
        """Before the first write, tries the later steps' finds, so that one that fails leaves nothing half done."""
        state, tools, dispatcher = self._state, self._context.tools, self._context.dispatcher
        if any(tool and may_write(tool) for tool in tools[:first]) or f"approve:{first}" in state.shown:
            return
        # The trial's pages and request count are dropped. Its answers and notes are shared with the run.
        scratch = state.model_copy(update={"pages": {**state.pages}, "ahead": {}})
        with closing(ArgumentResolver(scratch, tools, dispatcher)) as trial:
            for step in range(first + 1, len(tools)):
                self._current = step
                trial.check(step, Prechecks(state, tools, first).references(step))
        self._current = first

    def _unapproved(self, step: int, write: Write) -> Paused | None:
        """Returns the pause for a write's approval, if it needs one. An answer covers only the calls shown."""
        state, question = self._state, f"approve:{step}"
        wanted = [Call(name=write.tool.name, arguments=each, label=state.calls[step].label) for each in write.calls]
        arguments = to_jsonable_python(write.calls, fallback=str)
        if state.shown.get(question, arguments) != arguments:
            state.answers.pop(question, None)
        if (answer := decision(write.tool, wanted, self._context.approve)) is None:
            answer = yes_or_no(state.answers.get(question))
        if answer is None:
            state.shown[question] = arguments
            message = "\n".join([*state.notes, approval_request(write)])
            options = [call.model_dump() for call in wanted]
            return Paused(reason="approval", question=question, message=message, options=options, state=state)
        if answer is not True:
            raise RunError("request", "not_approved", f"{write.tool.name} was not approved.")
        return None

    def _claim(self, step: int) -> None:
        """Raises RunError if another copy of this paused run has already made the write."""
        if self._state.has_paused and not self._context.claim(f"{self._state.id}:{step}"):
            message = "This run was resumed before, and that made this write. Start a new run to make it again."
            raise RunError("request", "already_resumed", message)

    def _preflight(self) -> None:
        state, tools = self._state, self._context.tools
        # A result may hold more than its schema says, so only the data can tell that a field is missing.
        called = [(call.name, tool) for call, tool in zip(state.calls, tools, strict=True) if tool]
        lenient = {name: tool.model_copy(update={"output_schema": None}) for name, tool in called}
        for issue in check(state.calls, lenient, state.memory | state.answers):
            if issue.severity == "error":
                raise RunError("binding", issue.code, issue.message)
        try:
            self._context.dispatcher.preflight([tool for tool in tools[len(state.results) :] if tool])
        except RunError as error:
            if not (self._context.dry_run and error.stage == "auth"):
                raise

    def _requests(self) -> Generator[Event, None, Event]:
        known = {Reference(name): value for name, value in (self._state.memory | self._state.answers).items()}
        for step, (call, tool) in enumerate(zip(self._state.calls, self._context.tools, strict=True)):
            if tool:
                arguments = substitute(call.arguments, lambda each: known.get(each, str(each)))
                request = self._context.dispatcher.describe(tool, arguments)
                yield events.RequestPlanned(step=step, label=call.label, tool=tool.name, request=request)
        return PlanCompleted(dry_run=True)

    def _step(self, step: int, resolver: ArgumentResolver) -> Iterator[Event]:
        """Yields a step's events as it makes the calls. If one fails, the results of the earlier ones are kept."""
        state, tool, calls = self._state, self._context.tools[step], resolver.calls(step)
        results: list[Any] = [] if tool else list(calls.arguments)
        try:
            if tool:
                where: Mapping[str, Any] = {"step": step, "label": state.calls[step].label, "tool": tool.name}
                replies = resolver.replies(step, tool)
                for arguments in calls.arguments:
                    yield events.StepStarted(**where, arguments=arguments)
                    result, seconds = next(replies)
                    results.append(result)
                    yield events.StepCompleted(**where, result=result, seconds=seconds)
        finally:
            if results or not calls.arguments:
                is_repeated = calls.is_repeated or not results
                state.repeated += [step] if is_repeated else []
                state.results.append(results if is_repeated else results[0])
                state.sent.append(calls.arguments[: len(results)])  # last, since it tells other threads of the step

    def _results(self) -> dict[str, Any]:
        done = zip(self._state.calls, self._state.results, strict=False)
        return {call.label: result for call, result in done if call.label}


def _open_doubt(state: RunState) -> Paused | None:
    """Returns the pause for an unanswered doubt. `approve` does not answer one, since it is about what was meant."""
    for question, doubt in state.doubts.items():
        answer = yes_or_no(state.answers.get(question))
        if answer is False:
            raise RunError("request", "not_approved", f"The plan was not confirmed. {doubt}")
        if answer is not True:
            return state.confirmation(question)
    return None


def _open_slot(state: RunState, tools: list[ToolSchema | None]) -> Paused | None:
    """Returns the pause for a missing or invalid slot value. Slots come first, so no run stops half done for one."""
    for name in questions(state.calls, state.memory):
        schemas = [
            schema_at(tool.parameters if tool else {}, place)
            for call, tool in zip(state.calls, tools, strict=True)
            for place, text in strings_in(call.arguments)
            if text == f"${name}$"
        ]
        fault = _fault(name, state.answers[name], schemas) if name in state.answers else ""
        if fault or name not in state.answers:
            schema = schemas[0] if schemas else {}
            message = f"{fault} What is {name}? {schema.get('description', '')}".strip()
            return Paused(reason="slot", question=name, message=message, options=schema.get("enum", []), state=state)
    return None


def _fault(name: str, answer: Any, schemas: list[Json]) -> str:
    if isinstance(answer, dict) and "find" in answer and any(schema.get("type") != "object" for schema in schemas):
        return f"{name} takes a value, not a find."
    for schema in schemas:
        value = [answer] if schema.get("type") == "array" and not isinstance(answer, list) else answer
        for problem in problems(literal(value), schema, (name,)):
            if problem.is_error:
                return problem.message
    return ""
