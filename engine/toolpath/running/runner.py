"""Takes a plan step by step, and reports each as an event."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.formats import prompt_of, read_calls
from toolpath.calls.paths import Each
from toolpath.calls.references import substitute
from toolpath.calls.values import coerced
from toolpath.reading.clauses import check_prompt
from toolpath.repair.checks import check, questions
from toolpath.running.binder import Binder, ChoiceNeeded
from toolpath.running.events import (
    RUN_FORMAT,
    Event,
    Paused,
    PlanCompleted,
    PlanFailed,
    PlanStarted,
    RequestPlanned,
    RunState,
    StepCompleted,
    StepStarted,
)
from toolpath.running.executor import Page, Router
from toolpath_cypher.errors import InputError, RunError
from toolpath_cypher.migrations import check_format
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema

Approval = bool | Callable[[Call], bool]


@dataclass(frozen=True)
class Setting:
    """What stays the same when a run resumes. `tools` has None for NESTFUL's closing pseudo-call."""

    tools: list[ToolSchema | None]
    router: Router
    approve: Approval
    dry_run: bool
    on_end: Callable[[RunState, Event], None]


def starting_state(
    plan: Any, goal: str | None, memory: Mapping[str, Any] | None, answers: Mapping[str, Any] | None
) -> RunState:
    if isinstance(plan, RunState):
        check_format(plan.format, RUN_FORMAT, "The paused run")
        if not len(plan.sent) == len(plan.results) < len(plan.calls):
            raise InputError("The run is not paused: it has no step left, or its state is damaged.")
        state = plan.model_copy(deep=True)
    else:
        if getattr(plan, "steps", None) == [] or getattr(plan, "calls", None) == []:
            raise InputError("There is nothing to run: the plan or repair has no calls.")
        state = RunState(goal=check_prompt(goal or prompt_of(plan) or ""), calls=read_calls(plan))
    state.memory |= memory or {}
    state.answers |= answers or {}
    return state


class Run:
    """Iterate over it to run the plan. The last event is `PlanCompleted`, `PlanFailed` or `Paused`."""

    def __init__(self, state: RunState, setting: Setting) -> None:
        self.last: Event | None = None
        self._state = state
        self._setting = setting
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

    def _run(self) -> Iterator[Event]:
        state, setting = self._state, self._setting
        yield PlanStarted(steps=len(state.calls), resumed=bool(state.results))
        step = None
        try:
            self._preflight()
            if setting.dry_run:
                yield from self._requests()
                return
            if pause := self._open_slot():
                yield pause
                return
            binder = Binder(state, setting.tools, self._execute)
            for step in range(len(state.results), len(state.calls)):
                sets = binder.argument_sets(step)
                if pause := self._unapproved(step, sets):
                    yield pause
                    return
                yield from self._step(step, sets, binder)
            end: Event = PlanCompleted(result=state.results[-1], results=self._results())
        except ChoiceNeeded as choice:
            message = f"Which of these {len(choice.options)} items is {choice.question.removeprefix('choose:')}?"
            yield Paused(
                reason="choice", question=choice.question, message=message, options=choice.options, state=state
            )
            return
        except RunError as error:
            failure: Json = {"stage": error.stage, "code": error.code, "message": str(error), "status": error.status}
            end = PlanFailed(
                **failure, step=step, tool=None if step is None else state.calls[step].name, results=self._results()
            )
        if step is not None:
            setting.on_end(state, end)
        yield end

    def _preflight(self) -> None:
        state, tools = self._state, self._setting.tools
        # A result may hold more than its schema says, so only the data can tell that a field is missing.
        lenient = {
            call.name: tool.model_copy(update={"output_schema": None})
            for call, tool in zip(state.calls, tools, strict=True)
            if tool
        }
        for issue in check(state.calls, lenient, state.memory | state.answers):
            if issue.severity == "error":
                raise RunError("binding", issue.code, issue.message)
        try:
            self._setting.router.preflight([tool for tool in tools[len(state.results) :] if tool])
        except RunError as error:
            if not (self._setting.dry_run and error.stage == "auth"):
                raise

    def _requests(self) -> Iterator[Event]:
        known = self._state.memory | self._state.answers
        for step, (call, tool) in enumerate(zip(self._state.calls, self._setting.tools, strict=True)):
            arguments = substitute(
                call.arguments, lambda r: known[r.label] if r.label in known and not r.path else str(r)
            )
            if tool:
                yield RequestPlanned(
                    step=step, label=call.label, tool=tool.name, request=self._setting.router.describe(tool, arguments)
                )
        yield PlanCompleted(dry_run=True)

    def _open_slot(self) -> Paused | None:
        """Slots are asked before the first call, so that no run stops half done for one."""
        state = self._state
        for name in questions(state.calls, state.memory | state.answers)[:1]:
            schemas = [
                tool.parameters["properties"].get(parameter, {})
                for call, tool in zip(state.calls, self._setting.tools, strict=True)
                for parameter, value in call.arguments.items()
                if tool and value == f"${name}$"
            ] or [{}]
            message = f"What is {name}? {schemas[0].get('description', '')}".strip()
            return Paused(
                reason="slot", question=name, message=message, options=schemas[0].get("enum", []), state=state
            )
        return None

    def _unapproved(self, step: int, sets: list[Json]) -> Paused | None:
        tool, approve, question = self._setting.tools[step], self._setting.approve, f"approve:{step}"
        if tool is None or tool.effect == "read" or approve is True:
            return None
        calls = [Call(name=tool.name, arguments=arguments, label=self._state.calls[step].label) for arguments in sets]
        answer = all(map(approve, calls)) if callable(approve) else self._state.answers.get(question)
        if answer is None:
            message = f"{tool.operation} {'writes' if tool.effect == 'write' else 'may write'}. Run it?"
            return Paused(
                reason="approval",
                question=question,
                message=message,
                options=[c.model_dump() for c in calls],
                state=self._state,
            )
        if answer is not True:
            raise RunError("request", "not_approved", f"{tool.name} was not approved.")
        return None

    def _step(self, step: int, sets: list[Json], binder: Binder) -> Iterator[Event]:
        state, tool = self._state, self._setting.tools[step]
        results: list[Any] = []
        try:
            for arguments in sets:
                if tool is None:
                    results.append(arguments)
                    continue
                where: Mapping[str, Any] = {"step": step, "label": state.calls[step].label, "tool": tool.name}
                yield StepStarted(**where, arguments=arguments)
                start = time.perf_counter()
                result = self._execute(tool, arguments)
                if isinstance(result, Page):
                    result, binder.hints[step] = result.value, result.next_arguments
                results.append(result)
                yield StepCompleted(**where, result=result, seconds=round(time.perf_counter() - start, 4))
        finally:
            if results:
                state.results.append(results if isinstance(sets, Each) else results[0])
                state.sent.append(list(sets))

    def _execute(self, tool: ToolSchema, arguments: Json) -> Any:
        properties = tool.parameters["properties"]
        typed = {name: _typed(value, properties.get(name, {})) for name, value in arguments.items()}
        try:
            return self._setting.router.execute(tool, typed)
        except RunError:
            raise
        except Exception as error:  # the user's executor or function can raise anything
            raise RunError("api", "exception", f"{tool.name} raised {type(error).__name__}: {error}") from error

    def _results(self) -> dict[str, Any]:
        return {
            call.label: result
            for call, result in zip(self._state.calls, self._state.results, strict=False)
            if call.label
        }


def _typed(value: Any, schema: Json) -> Any:
    """An id that came back as "7" goes on as the 7 that its parameter declares."""
    wanted = main_type(schema)
    if wanted == "array" and value is not None and "anyOf" not in schema:
        return [_typed(member, schema.get("items", {})) for member in (value if isinstance(value, list) else [value])]
    is_single_type = isinstance(schema.get("type"), str)
    differs = isinstance(value, str) != (wanted == "string") and type(value) in (str, int, float)
    converted = coerced(value, wanted) if differs and is_single_type else None
    return value if converted is None else converted
