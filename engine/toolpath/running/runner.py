"""Takes a plan step by step, and reports each as an event."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from toolpath.query.call import is_check
from toolpath.query.references import substitute
from toolpath.repair.checks import check
from toolpath.running.approval import Approval as Approval
from toolpath.running.approval import Write, may_write, with_subject
from toolpath.running.binder import ArgumentResolver
from toolpath.running.choosing import ChoiceNeeded
from toolpath.running.events import (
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
from toolpath.running.executor import Router
from toolpath.running.pausing import open_doubt, open_slot, unapproved
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import ToolSchema


@dataclass(frozen=True)
class RunContext:
    """What stays the same when a run resumes. `tools` has None for NESTFUL's closing pseudo-call."""

    tools: list[ToolSchema | None]
    router: Router
    approve: Approval
    dry_run: bool
    on_end: Callable[[RunState, Event], None]
    claim: Callable[[str], bool]  # whether this is the first time that the catalog is told of this write


class Run:
    """Iterate over it to run the plan. The last event is `PlanCompleted`, `PlanFailed` or `Paused`."""

    def __init__(self, state: RunState, setting: RunContext) -> None:
        self.last: Event | None = None
        self._state = state
        self._setting = setting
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

    def _run(self) -> Iterator[Event]:
        state = self._state
        yield PlanStarted(steps=len(state.calls), resumed=bool(state.results))
        self._current = None
        self._setting.router.cookies.resume(state)
        try:
            self._preflight()
            with closing(ArgumentResolver(state, self._setting.tools, self._setting.router)) as binder:
                end = yield from self._requests() if self._setting.dry_run else self._steps(binder)
        except ChoiceNeeded as choice:
            end = choice.pause
        except RunError as error:
            end = self._failure(error)
        if isinstance(end, Paused):
            state.has_paused = True
            self._setting.router.cookies.pause(state)
            end.state = state.model_copy(deep=True)
        elif self._current is not None:
            self._setting.on_end(state, end)
        yield end

    def _steps(self, binder: ArgumentResolver) -> Generator[Event, None, Event]:
        state, tools = self._state, self._setting.tools
        if pause := open_doubt(state) or open_slot(state, tools):
            return pause
        for step in range(len(state.results), len(state.calls)):
            self._current = step
            binder.read_ahead(step)
            calls, tool = binder.calls(step), tools[step]
            if tool and may_write(tool):
                if pause := unapproved(state, step, tool, binder, self._setting.approve):
                    return pause
                self._claim(step)
                things = with_subject(Write(tool, calls.arguments, list(binder.touched(step))))
                state.touched = list(dict.fromkeys([*state.touched, *map(str, things)]))
            yield from self._step(step, binder)
        last = max((step for step, call in enumerate(state.calls) if not is_check(call)), default=-1)
        return PlanCompleted(
            result=state.results[last], results=self._results(), notes=state.notes, touched=state.touched
        )

    def _claim(self, step: int) -> None:
        """A paused run can be copied, and only one copy may make each write."""
        if self._state.has_paused and not self._setting.claim(f"{self._state.id}:{step}"):
            message = "This run was resumed before, and that made this write. Start a new run to make it again."
            raise RunError("request", "already_resumed", message)

    def _failure(self, error: RunError) -> PlanFailed:
        return PlanFailed(
            stage=error.stage,
            code=error.code,
            message=str(error),
            status=error.status,
            step=self._current,
            tool=None if self._current is None else self._state.calls[self._current].name,
            results=self._results(),
        )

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

    def _requests(self) -> Generator[Event, None, Event]:
        known = self._state.memory | self._state.answers
        for step, (call, tool) in enumerate(zip(self._state.calls, self._setting.tools, strict=True)):
            arguments = substitute(
                call.arguments, lambda r: known[r.label] if r.label in known and not r.path else str(r)
            )
            if tool:
                yield RequestPlanned(
                    step=step, label=call.label, tool=tool.name, request=self._setting.router.describe(tool, arguments)
                )
        return PlanCompleted(dry_run=True)

    def _step(self, step: int, binder: ArgumentResolver) -> Iterator[Event]:
        """Writes are made one at a time, each after its own event. Those that were made count, even if one fails."""
        state, tool, calls = self._state, self._setting.tools[step], binder.calls(step)
        results: list[Any] = [] if tool else list(calls.arguments)
        try:
            if tool:
                where: Mapping[str, Any] = {"step": step, "label": state.calls[step].label, "tool": tool.name}
                replies = binder.replies(step, tool)
                for arguments in calls.arguments:
                    yield StepStarted(**where, arguments=arguments)
                    result, seconds = next(replies)
                    results.append(result)
                    yield StepCompleted(**where, result=result, seconds=seconds)
        finally:
            if results or not calls.arguments:
                is_repeated = calls.is_repeated or not results
                state.repeated += [step] if is_repeated else []
                state.results.append(results if is_repeated else results[0])
                state.sent.append(calls.arguments[: len(results)])  # last, since it tells other threads of the step

    def _results(self) -> dict[str, Any]:
        return {
            call.label: result
            for call, result in zip(self._state.calls, self._state.results, strict=False)
            if call.label
        }
