"""Calls that a model makes through Toolpath: checked first, and answered with what it can act on."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from toolpath.catalog import Catalog
from toolpath.gateway.access import Access, Caller, Order, Prepared, Started
from toolpath.gateway.answers import Answer, AnswerWriter, says_nothing
from toolpath.gateway.asking import ask, told
from toolpath.gateway.kept import RESULT_HANDLE
from toolpath.gateway.pages import with_later_pages
from toolpath.gateway.policy import Refused
from toolpath.gateway.selection import Select
from toolpath.gateway.views import View, VisibleTools
from toolpath.gateway.waiting import APPROVAL, PersonNeeded, WaitingWrite
from toolpath.planning.resolver import needs_planning
from toolpath.query.call import Call
from toolpath.query.columns import scalars
from toolpath.query.finds import Find
from toolpath.query.parsing.formats import read_calls
from toolpath.query.references import literal, substitute
from toolpath.repair.pipeline import Task, checked
from toolpath.repair.result import Refraction
from toolpath.running.approval import keys_in, may_write, refuse_writes
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed, RunState
from toolpath.running.executor import Executors
from toolpath.running.mcp.relay import RELAY
from toolpath.weights.gateway import ANSWER_TOKENS
from toolpath_cypher.errors import FindError, InputError, ReturnableError, RunError
from toolpath_ingest.model import Json

_END: TypeAdapter[Event] = TypeAdapter(PlanCompleted | PlanFailed | Paused)
_KEPT_REFERENCE = re.compile(rf"\\(\${RESULT_HANDLE}(?:[.\[][^$\n]*?)?)\\\$")  # as `literal` leaves one


class Gateway:
    """What the model got wrong, and what a tool refused, is raised as a ReturnableError."""

    def __init__(
        self,
        catalog: Catalog | View,
        executor: Executors | None,
        allow_writes: bool = False,
        max_tokens: int = ANSWER_TOKENS,
        caller: Caller | None = None,
    ) -> None:
        view = catalog if isinstance(catalog, View) else View(catalog)
        calls_guesses = allow_writes and not view.whole.sessions.restriction.read_only  # a guessed read may write
        self.access = Access(view, executor, allow_writes, caller or Caller(calls_guesses=calls_guesses))
        self.writer = AnswerWriter(self.access.caller.shelf, max_tokens)

    @property
    def catalog(self) -> Catalog:
        return self.access.view.catalog()

    @property
    def allow_writes(self) -> bool:
        return self.access.allow_writes

    def call(self, name: str, arguments: Json) -> str:
        """One call with plain values and finds, answered as text."""
        return str(self.call_tool(name, arguments, Select(), Order()))

    def call_tool(self, name: str, arguments: Json, select: Select, order: Order) -> Answer:
        """A `$` in the arguments is plain text, unless it refers to a kept result."""
        select = self._settled(select, order)
        with _returnable(is_literal=True), self.access.audited(name) as audit:
            visible = self.access.view.look_up([name])
            if tool := visible.tools.get(name):
                arguments = tool.restore_arguments(arguments)
            calls = read_calls([Call(name=name, arguments=_with_kept_references(literal(arguments)))])
            started = self.access.start(self._checked(calls, visible, order), order, audit)
        return self._answer(started, select)

    def run_plan(self, steps: list[Call], select: Select, order: Order) -> Answer:
        select = self._settled(select, order)
        with _returnable(), self.access.audited(steps[-1].name if steps else "") as audit:
            calls = read_calls(steps)
            prepared = self._checked(calls, self.access.visible_tools(calls), order)
            started = self.access.start(prepared, order.unapproved(), audit)
        return self._answer(started, select)

    def resume(self, handle: str, answer: Any, select: Select, order: Order) -> Answer:
        """For a write that waits for a person, the answer is ignored, and the reply says how it stands."""
        select = self._settled(select, order)
        if handle.startswith(APPROVAL):
            with _returnable():
                return self.standing(handle, select)
        with _returnable(), self.access.audited("") as audit:
            question, state, earlier = self.access.kept_pause(handle)
            answers = order.unapproved().answers
            if (answer := order.answers.get(question, answer)) is not None:
                answers[question] = answer
            started = self.access.start(self.access.resumed(state), replace(order, answers=answers), audit)
            self.access.kept_pause(handle, remove=True)
        return self._answer(started, earlier if select == Select() else select)

    def decide(self, id: str, is_approved: bool, by: str, order: Order, reason: str = "") -> WaitingWrite:
        """Record a person's answer, and make an approved write. Its status moves first, so it is made at most once."""
        access, (write, kept) = self.access, self.access.own_write(id)
        with access.audited(write.tool) as audit:
            audit.run, audit.decision = write.run, {"approval_id": id, "approved_by": by}
            if write.status != "waiting":
                raise Refused("Decided", f"{id} waits no more: it is {write.status}.")
            if not is_approved:
                write = access.waiting.move(write, {}, status="rejected", decided_by=by, reason=reason)
                audit.line(write.tool, "rejected", approval_id=id, rejected_by=by)
                return write
            is_same = access.caller.confirms_writes and bool(access.caller.approvers) == write.for_approvers
            if not is_same or kept["terms"] != access.terms(write.tool):
                raise Refused("Changed", f"{write.tool} or its rules have changed since. Ask for the write again.")
            prepared = access.resumed(RunState.model_validate(kept["state"]))
            started = access.start(prepared, replace(order, answers={}, approved=kept["question"]), audit)
            write = access.waiting.move(write, {}, status="approved", decided_by=by)
            audit.line(write.tool, "approved", "confirmed", **audit.decision)
        select = Select.of(kept["select"])
        end = self._ended(started, select)
        later = access.keep_pause(end, select) if isinstance(end, Paused) and end.reason == "approval" else None
        outcome = {"end": end, "later": later, "select": kept["select"]}
        if isinstance(end, PlanFailed):
            return access.waiting.move(write, outcome, status="failed", reason=f"{end.stage}/{end.code}")
        return access.waiting.move(write, outcome, status="completed")

    def outcome(self, id: str) -> tuple[Event, str | None, Select]:
        """How the run of a write that was made ended, the id of its next write, and its selection.

        Raises ReturnableError or PersonNeeded for a write that was not made.
        """
        write, kept = self.access.own_write(id)
        if write.status == "waiting" and not write.for_approvers:
            raise PersonNeeded(write)
        if "end" not in kept:
            raise self.writer.unmade(write, self.access.caller.approvers)
        return _END.validate_python(kept["end"]), kept["later"], Select.of(kept["select"])

    def standing(self, id: str, select: Select) -> Answer:
        end, later, earlier = self.outcome(id)
        return self.standing(later, select) if later else self._told(end, earlier if select == Select() else select)

    def read_result(self, handle: str, select: Select, order: Order) -> Answer:
        with _returnable():
            return Answer(self.writer.part(self.access.kept("result", handle), self._settled(select, order), handle))

    def query(self, find: Any, sql: str | None, order: Order) -> Answer:
        with _returnable():
            return told(self.access, self.writer, *ask(self.access, find, sql, order))

    def _settled(self, select: Select, order: Order) -> Select:
        """The selection with values in place of its finds. A find gives its `get`, or else its key."""

        def values(find: Find) -> list[Any]:
            _, rows = ask(self.access, replace(find, get=find.get or "id"), None, order)
            return [each for row in rows for each in scalars([*row.values()]) if each is not None]

        with _returnable():
            return select.with_values(values)

    def _checked(self, calls: list[Call], visible: VisibleTools, order: Order) -> Prepared:
        """A repair is offered and never run unseen, since a dropped filter could change what a call does."""
        memory = self.access.kept_for(calls)
        calls = self.access.caller.policy.applied(calls, visible.tools)
        self._refuse_writes(visible)
        verdict = checked(Task.of(calls, memory, order.goal, None, False), visible.tools)
        if not verdict.report.determination and not _lacks_only_scopes(verdict, calls, visible):
            repair = self.access.repairing(visible.catalog).refract(calls, memory, order.goal)
            self.access.check(repair)
            raise ReturnableError("InvalidCall", repair.advice())
        prepared = self.access.planned(verdict.calls if verdict.report.determination else calls, visible, memory)
        self._refuse_writes(prepared.visible)
        return prepared

    def _refuse_writes(self, visible: VisibleTools) -> None:
        if not self.allow_writes:
            refuse_writes(visible.tools.values())

    def _answer(self, started: Started, select: Select) -> Answer:
        return self._told(self._ended(started, select), select)

    def _ended(self, started: Started, select: Select) -> Event:
        """The run's last event. Its result has the later pages that the selection needs."""
        *_, end = started.events
        if not isinstance(end, PlanCompleted):
            return end
        try:
            result, note = with_later_pages(end.result, select, started.executor)
        except RunError as error:
            return PlanFailed(stage=error.stage, code=error.code, message=str(error))
        touched = end.touched
        if not touched and not started.is_veiled and says_nothing(result):
            writes = [each for each in started.executor.exchanges if may_write(each.tool)]
            touched = [str(Call(name=each.tool.name, arguments=keys_in(each.tool, each.arguments))) for each in writes]
        return PlanCompleted(result=result, notes=[*end.notes, note], touched=touched)

    def _told(self, end: Event, select: Select) -> Answer:
        if isinstance(end, Paused):
            handle = self.access.keep_pause(end, select)
            if handle and handle.startswith(APPROVAL):
                return self.standing(handle, select)
            raise self.writer.question(end, handle)
        if isinstance(end, PlanFailed):
            raise self.writer.failure(end)
        assert isinstance(end, PlanCompleted)
        return self.writer.completed(end, select, relay.content if (relay := RELAY.get()) else [])


def _lacks_only_scopes(verdict: Refraction, calls: list[Call], visible: VisibleTools) -> bool:
    """The thing that a find names brings its own scope, such as an issue's repository. What it does not is asked."""
    errors = [issue for issue in verdict.issues if issue.severity == "error"]
    if not errors or any(issue.code != "missing_parameter" or issue.path for issue in errors):
        return False
    return all(needs_planning(call, visible.tool(call.name)) for call in (calls[issue.step] for issue in errors))


def _with_kept_references(escaped: Any) -> Any:
    if isinstance(escaped, str):
        return _KEPT_REFERENCE.sub(r"\1$", escaped)
    if isinstance(escaped, list):
        return [_with_kept_references(member) for member in escaped]
    if isinstance(escaped, dict):
        return {key: _with_kept_references(member) for key, member in escaped.items()}
    return escaped


@contextlib.contextmanager
def _returnable(*, is_literal: bool = False) -> Iterator[None]:
    """Wrong input goes back to the model. An outage does not. With `is_literal`, its `$` needs no escape."""
    try:
        yield
    except ReturnableError:
        raise
    except FindError as error:
        error.suggestion = substitute(error.suggestion, str) if is_literal else error.suggestion
        raise ReturnableError("FindError", error.advice) from error
    except InputError as error:
        raise ReturnableError(type(error).__name__, str(error)) from error
