"""A model's calls through the gateway: checked first, and answered with what it can act on."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolpath.catalog import Catalog
from toolpath.gateway import runs
from toolpath.gateway.access import Access, Caller
from toolpath.gateway.answers import Answer, AnswerWriter, says_nothing
from toolpath.gateway.asking import ask, tabled
from toolpath.gateway.kept import RESULT_HANDLE
from toolpath.gateway.pages import with_later_pages
from toolpath.gateway.policy import Refused
from toolpath.gateway.runs import GuardedRun, KeptPause, PreparedRun, ReplyOptions, RunOptions
from toolpath.gateway.selection import Select
from toolpath.gateway.text import abridged
from toolpath.gateway.views import View, VisibleTools
from toolpath.gateway.waiting import APPROVAL, PersonNeeded, WaitingWrite
from toolpath.planning.resolver import needs_planning
from toolpath.query.call import Call, is_check
from toolpath.query.columns import scalars
from toolpath.query.finds import Find
from toolpath.query.parsing.formats import read_calls
from toolpath.query.references import literal, map_strings, references_in, substitute
from toolpath.repair.pipeline import Task, checked
from toolpath.repair.result import Refraction
from toolpath.running.approval import may_write, refuse_writes
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed
from toolpath.running.executor import Executors
from toolpath.running.mcp.relay import RELAY
from toolpath.weights.gateway import ANSWER_TOKENS
from toolpath_cypher.errors import FindError, InputError, ReturnableError, RunError, without_map_advice
from toolpath_ingest.model import Json
from toolpath_ingest.model.references import fresh_name

_WRITES_CHARACTERS = 1500
_KEPT_REFERENCE = re.compile(rf"\\(\${RESULT_HANDLE}(?:[.\[][^$\n]*?)?)\\\$")  # as `literal` leaves one


class Outcome(ReplyOptions):
    """How the run of an approved write ended. `later` is the id of its next write, if that waits too."""

    end: PlanCompleted | PlanFailed | Paused
    later: str | None


@contextlib.contextmanager
def _returnable(*, is_literal: bool = False) -> Iterator[None]:
    """Wrong input goes back to the model, and an outage does not. With `is_literal`, a `$` needs no escape."""
    try:
        yield
    except ReturnableError:
        raise
    except FindError as error:
        error.suggestion = substitute(error.suggestion, str) if is_literal else error.suggestion
        raise ReturnableError("FindError", error.advice) from error
    except InputError as error:
        raise ReturnableError(type(error).__name__, str(error)) from error


class Gateway(Access):
    """What the model got wrong, and what a tool refused, is raised as a ReturnableError."""

    def __init__(
        self,
        catalog: Catalog | View,
        executor: Executors | None,
        allow_writes: bool = False,
        max_tokens: int = ANSWER_TOKENS,
        caller: Caller | None = None,
    ) -> None:
        """A `caller` brings its own terms for writes."""
        super().__init__(catalog, executor, caller or Caller(writes="allow" if allow_writes else "refuse"))
        self.writer = AnswerWriter(self.caller.cache, max_tokens)

    def call(self, name: str, arguments: Json) -> str:
        """Returns the answer to one call with plain values and finds, as text."""
        try:
            return str(self.call_tool(name, arguments, Select(), RunOptions()))
        except ReturnableError as error:
            raise ReturnableError(error.error_type, without_map_advice(error.message)) from error

    def call_tool(self, name: str, arguments: Json, select: Select, options: RunOptions) -> Answer:
        """Returns one call's answer. A `$` in the arguments is plain text, unless it refers to a kept result."""
        wanted = ReplyOptions(select=self._settled(select, options))
        with _returnable(is_literal=True), self.audited(name) as audit:
            visible = self.view.look_up([name])
            if tool := visible.tools.get(name):
                arguments = tool.restore_arguments(arguments)
            arguments = map_strings(literal(arguments), lambda text: _KEPT_REFERENCE.sub(r"\1$", text))
            calls = read_calls([Call(name=name, arguments=arguments)])
            run = GuardedRun(self, self._checked(calls, visible, options), options, audit)
        return self._answer(_ended(run, wanted), wanted)

    def run_plan(self, steps: list[Call], select: Select, options: RunOptions) -> Answer:
        """Returns the last step's result, and beside it those of earlier steps that write or that no step uses."""
        select = self._settled(select, options)
        with _returnable(), self.audited(steps[-1].name if steps else "") as audit:
            calls = read_calls(steps)
            visible = self.visible_tools(calls)
            wanted = ReplyOptions(select=select, also=_label_reported(calls, visible))
            run = GuardedRun(self, self._checked(calls, visible, options), options.unapproved(), audit)
        return self._answer(_ended(run, wanted), wanted)

    def resume(self, handle: str, answer: Any, select: Select, options: RunOptions) -> Answer:
        """Continues a paused run. A write that waits for a person ignores the answer, and says how it stands."""
        select = self._settled(select, options)
        if handle.startswith(APPROVAL):
            return self.standing(handle, select)
        with _returnable(), self.audited("") as audit:
            pause, unapproved = runs.kept_pause(self, handle), options.unapproved()
            if (answer := options.answers.get(pause.question, answer)) is not None:
                unapproved.answers[pause.question] = answer
            run = GuardedRun(self, runs.resumed(self, pause.state), unapproved, audit)
            runs.kept_pause(self, handle, remove=True)
        pause.select = pause.select if select == Select() else select
        return self._answer(_ended(run, pause), pause)

    def decide(self, id: str, is_approved: bool, by: str, options: RunOptions, reason: str = "") -> WaitingWrite:
        """Records a person's answer, and makes an approved write. Its status moves first, so it is made only once."""
        write, work = self.own_write(id)
        with self.audited(write.tool) as audit:
            audit.run, audit.decision = write.run, {"approval_id": id, "approved_by": by}
            if write.status != "waiting":
                raise Refused("Decided", f"{id} waits no more: it is {write.status}.")
            if not is_approved:
                write = self.waiting.move(write, {}, status="rejected", decided_by=by, reason=reason)
                audit.line(write.tool, "rejected", approval_id=id, rejected_by=by)
                return write
            pause = KeptPause.model_validate(work)
            is_same = self.caller.writes == "confirm" and bool(self.caller.approvers) == write.for_approvers
            if not is_same or pause.terms != runs.terms_of(self, write.tool):
                raise Refused("Changed", f"{write.tool} or its rules have changed since. Ask for the write again.")
            approved = replace(options, answers={}, approved=pause.question)
            run = GuardedRun(self, runs.resumed(self, pause.state), approved, audit)
            write = self.waiting.move(write, {}, status="approved", decided_by=by)
            audit.line(write.tool, "approved", "confirmed", **audit.decision)
        end = _ended(run, pause)
        later = runs.keep_pause(self, end, pause) if isinstance(end, Paused) and end.reason == "approval" else None
        outcome = {"end": end, "later": later, "select": pause.select, "also": pause.also}
        if isinstance(end, PlanFailed):
            return self.waiting.move(write, outcome, status="failed", reason=f"{end.stage}/{end.code}")
        return self.waiting.move(write, outcome, status="completed")

    def outcome(self, id: str) -> Outcome:
        """Raises ReturnableError or PersonNeeded for a write that was not made."""
        write, work = self.own_write(id)
        if write.status == "waiting" and not write.for_approvers:
            raise PersonNeeded(write)
        if "end" not in work:
            raise self.writer.unmade(write, self.caller.approvers)
        return Outcome.model_validate(work)

    @_returnable()
    def standing(self, id: str, select: Select) -> Answer:
        """Returns the answer of the run that a write belongs to, or raises how the write stands."""
        outcome = self.outcome(id)
        outcome.select = outcome.select if select == Select() else select
        return self.standing(outcome.later, select) if outcome.later else self._answer(outcome.end, outcome)

    @_returnable()
    def read_result(self, handle: str, select: Select, options: RunOptions) -> Answer:
        return Answer(self.writer.part(self.caller.cache.get("result", handle), self._settled(select, options), handle))

    @_returnable()
    def query(self, find: Any, sql: str | None, options: RunOptions) -> Answer:
        return tabled(self, self.writer, *ask(self, find, sql, options))

    def _settled(self, select: Select, options: RunOptions) -> Select:
        """Returns the selection with values in place of its finds. A find gives its `get`, or else its key."""

        def values(find: Find) -> list[Any]:
            _, rows = ask(self, replace(find, get=find.get or "id"), None, options)
            return [each for row in rows for each in scalars([*row.values()]) if each is not None]

        with _returnable():
            return select.with_values(values)

    def _checked(self, calls: list[Call], visible: VisibleTools, options: RunOptions) -> PreparedRun:
        """Returns valid calls ready to run. A repair is only offered, since a dropped filter could change a call."""
        memory, calls = self.kept_for(calls), self.policy.applied(calls, visible.tools)
        refuse_writes(() if self.allow_writes else visible.tools.values())
        verdict = checked(Task.of(calls, memory, options.goal, None, False), visible.tools)
        if verdict.report.determination:
            calls = verdict.calls
        elif not _lacks_only_scopes(verdict, calls, visible):
            repair = self.repaired(lambda catalog: catalog.refract(calls, memory, options.goal))
            raise ReturnableError("InvalidCall", repair.advice())
        prepared = runs.planned(self, calls, visible, memory)
        refuse_writes(() if self.allow_writes else prepared.visible.tools.values())
        return prepared

    def _answer(self, end: Event, wanted: ReplyOptions) -> Answer:
        if isinstance(end, Paused):
            handle = runs.keep_pause(self, end, wanted)
            if handle and handle.startswith(APPROVAL):
                return self.standing(handle, wanted.select)
            raise self.writer.question(end, handle)
        if isinstance(end, PlanFailed):
            raise self.writer.failure(end)
        assert isinstance(end, PlanCompleted)
        return self.writer.completed(end, wanted.select, relay.content if (relay := RELAY.get()) else [])


def _ended(run: GuardedRun, wanted: ReplyOptions) -> Event:
    """Returns the run's last event, with the later pages that the selection needs and only the wanted `results`."""
    *_, end = run.events
    if isinstance(end, PlanFailed):
        return end.model_copy(update={"message": _writes_so_far(run) + end.message})
    if not isinstance(end, PlanCompleted):
        return end
    earlier = {label: end.results[label] for label in wanted.also if label in end.results}
    notes = [f"{label}: {note}" for label in earlier if (note := with_later_pages(earlier[label], Select(), run)[1])]
    try:
        result, note = with_later_pages(end.result, wanted.select, run)
    except RunError as error:
        return PlanFailed(stage=error.stage, code=error.code, message=_writes_so_far(run) + str(error), results=earlier)
    touched = end.touched
    # Lookups name what they found. The keys of other writes are listed, unless the model wrote the one call itself.
    is_evident = len(run.writes) == 1 and not (run.uses_handles or earlier or says_nothing(result))
    if (earlier or not touched) and not (is_evident or run.is_veiled):
        touched += [str(write) for write in run.writes if write.arguments or says_nothing(result)]
    return PlanCompleted(result=result, results=earlier, notes=[*end.notes, *notes, note], touched=touched)


def _writes_so_far(run: GuardedRun) -> str:
    """Returns which writes a failed run made, and which one failed, so that the model repeats none."""
    made = ", ".join(abridged([str(write) for write in run.writes], _WRITES_CHARACTERS))
    said = f"These writes WERE made: {made}. " if made else ""
    return f"{said}{run.failed_write} failed, and nothing after it was called. " if run.failed_write else said


def _label_reported(calls: list[Call], visible: VisibleTools) -> list[str]:
    """Returns the labels of the steps before the last that write or that no step uses. One with no label gets one."""
    used = {reference.label for call in calls for reference in references_in(call.arguments)}
    writes = {name for name, tool in visible.tools.items() if may_write(tool)}
    earlier = [call for call in calls if not is_check(call)][:-1]
    reported = [call for call in earlier if call.name in writes or call.label not in used]
    for call in reported:
        call.label = call.label or fresh_name(call.name, used | {each.label or "" for each in calls})
    return [call.label for call in reported if call.label]


def _lacks_only_scopes(verdict: Refraction, calls: list[Call], visible: VisibleTools) -> bool:
    """Whether each error is a missing argument that a find may bring, as an issue brings its repository."""
    errors = [issue for issue in verdict.issues if issue.severity == "error"]
    if not errors or any(issue.code != "missing_parameter" or issue.path for issue in errors):
        return False
    return all(needs_planning(call, visible.tool(call.name)) for call in (calls[issue.step] for issue in errors))
