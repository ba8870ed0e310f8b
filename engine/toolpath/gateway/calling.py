"""`Gateway`: checks a model's calls, runs them, and replies with something that the model can act on."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from toolpath.catalog import Catalog
from toolpath.gateway.access import Access, Caller
from toolpath.gateway.pages import with_needed_pages
from toolpath.gateway.pauses import ReplyOptions, SavedPause, approval_terms, load_pause, save_pause
from toolpath.gateway.policy import Refused
from toolpath.gateway.queries import run_query, table_reply
from toolpath.gateway.replies import ReplyWriter, ToolReply, is_empty
from toolpath.gateway.results.cache import RESULT_HANDLE, UNKNOWN_ORIGIN, ResultOrigin
from toolpath.gateway.results.selection import Select
from toolpath.gateway.runs import GuardedRun, PreparedRun, RunOptions
from toolpath.gateway.text import abridged
from toolpath.gateway.views import View, VisibleTools
from toolpath.gateway.waiting import APPROVAL_PREFIX, PersonNeeded, WaitingWrite
from toolpath.planning.resolver import needs_planning
from toolpath.planning.schema.loading import Entities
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
from toolpath.session import Session
from toolpath.weights.gateway import ANSWER_TOKENS
from toolpath_cypher.errors import FindError, InputError, ReturnableError, RunError, without_map_advice
from toolpath_ingest.model import Json
from toolpath_ingest.model.references import fresh_name

_WRITES_CHARACTERS = 1500
_ESCAPED_HANDLE = re.compile(rf"\\(\${RESULT_HANDLE}(?:[.\[][^$\n]*?)?)\\\$")  # as `literal` leaves a reference to one


class ApprovedRun(ReplyOptions):
    """How the run of an approved write ended. `later` is the id of its next write, if that waits too."""

    end: PlanCompleted | PlanFailed | Paused
    later: str | None


@contextlib.contextmanager
def _returnable(*, is_literal: bool = False) -> Iterator[None]:
    """Turns bad input, but not an outage, into an error for the model. `is_literal` unescapes `$` in a suggestion."""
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
    """Makes one caller's calls. The model's mistakes and a tool's refusals are raised as ReturnableError."""

    def __init__(
        self,
        catalog: Catalog | View,
        executor: Executors | None,
        allow_writes: bool = False,
        max_tokens: int = ANSWER_TOKENS,
        caller: Caller | None = None,
    ) -> None:
        """With a `caller`, its own `writes` setting replaces `allow_writes`."""
        super().__init__(catalog, executor, caller or Caller(writes="allow" if allow_writes else "refuse"))
        self.writer = ReplyWriter(self.caller.cache, max_tokens)

    def call(self, name: str, arguments: Json) -> str:
        """Returns the reply to one call as text, for an agent framework."""
        try:
            return str(self.call_tool(name, arguments, Select(), RunOptions()))
        except ReturnableError as error:
            raise ReturnableError(error.error_type, without_map_advice(error.message)) from error

    def call_tool(self, name: str, arguments: Json, select: Select, options: RunOptions) -> ToolReply:
        """Returns the reply to one call. A `$` in the arguments is plain text, unless it refers to a stored result."""
        wanted = ReplyOptions(select=self._resolved(select, options, tool=name))
        with _returnable(is_literal=True), self.audited(name) as audit:
            visible = self.view.look_up([name])
            if tool := visible.tools.get(name):
                arguments = tool.restore_arguments(arguments)
            arguments = map_strings(literal(arguments), lambda text: _ESCAPED_HANDLE.sub(r"\1$", text))
            calls = read_calls([Call(name=name, arguments=arguments)])
            run = GuardedRun(self, self._validated(calls, visible, options), options, audit)
        return self._reply(wanted, *_finish(run, wanted))

    def run_plan(self, steps: list[Call], select: Select, options: RunOptions) -> ToolReply:
        """Returns the last step's result, and the results of earlier steps that write or that no step uses."""
        last = steps[-1].name if steps else ""
        select = self._resolved(select, options, tool=last)
        with _returnable(), self.audited(last) as audit:
            calls = read_calls(steps)
            visible = self.visible_tools(calls)
            wanted = ReplyOptions(select=select, also=_label_reported_steps(calls, visible))
            run = GuardedRun(self, self._validated(calls, visible, options), options.without_approvals(), audit)
        return self._reply(wanted, *_finish(run, wanted))

    def resume(self, handle: str, answer: Any, select: Select, options: RunOptions) -> ToolReply:
        """Continues a paused run. For a write that a person must approve, this only reports the status."""
        select = self._resolved(select, options)
        if handle.startswith(APPROVAL_PREFIX):
            return self.write_status(handle, select)
        with _returnable(), self.audited("") as audit:
            pause = load_pause(self, handle)
            answer, options = options.answers.get(pause.question, answer), options.without_approvals()
            if answer is not None:
                options.answers[pause.question] = answer
            run = GuardedRun(self, PreparedRun.of_state(self, pause.state), options, audit)
            load_pause(self, handle, remove=True)
        pause.select = pause.select if select == Select() else select
        return self._reply(pause, *_finish(run, pause))

    def decide(self, id: str, is_approved: bool, by: str, options: RunOptions, reason: str = "") -> WaitingWrite:
        """Records a person's decision, and makes an approved write. The status changes first, so it is made once."""
        write, work = self.own_write(id)
        with self.audited(write.tool) as audit:
            audit.run, audit.decision = write.run, {"approval_id": id, "approved_by": by}
            if write.status != "waiting":
                raise write.not_waiting()
            if not is_approved:
                write = self.waiting.update(write, {}, status="rejected", decided_by=by, reason=reason)
                audit.line(write.tool, "rejected", approval_id=id, rejected_by=by)
                return write
            pause = SavedPause.model_validate(work)
            is_same_mode = self.caller.writes == "confirm" and bool(self.caller.approvers) == write.for_approvers
            if not is_same_mode or pause.terms != approval_terms(self, write.tool):
                raise Refused("Changed", f"{write.tool} or its rules have changed. Request the write again.")
            approved = replace(options, answers={}, approved=pause.question)
            run = GuardedRun(self, PreparedRun.of_state(self, pause.state), approved, audit)
            write = self.waiting.update(write, {}, status="approved", decided_by=by)
            audit.line(write.tool, "approved", "confirmed", **audit.decision)
        end, _ = _finish(run, pause)
        later = save_pause(self, end, pause) if isinstance(end, Paused) and end.reason == "approval" else None
        outcome = {"end": end, "later": later, "select": pause.select, "also": pause.also}
        if isinstance(end, PlanFailed):
            return self.waiting.update(write, outcome, status="failed", reason=f"{end.stage}/{end.code}")
        return self.waiting.update(write, outcome, status="completed")

    def approved_run(self, id: str) -> ApprovedRun:
        """Returns how a write's run ended. Raises ReturnableError or PersonNeeded if it has not."""
        write, work = self.own_write(id)
        if write.status == "waiting" and not write.for_approvers:
            raise PersonNeeded(write)
        if "end" not in work:
            raise _status_error(write, self.caller.approvers)
        return ApprovedRun.model_validate(work)

    @_returnable()
    def write_status(self, id: str, select: Select) -> ToolReply:
        """Returns the reply of an approved write's run, or raises the write's status as an error."""
        run = self.approved_run(id)
        run.select = run.select if select == Select() else select
        return self.write_status(run.later, select) if run.later else self._reply(run, run.end)

    @_returnable()
    def read_result(self, handle: str, select: Select, options: RunOptions) -> ToolReply:
        row_type = self.caller.cache.origin(handle).row_type
        source = row_type.entity.partition("/")[0] if row_type else ""
        return self.writer.stored_part(handle, self._resolved(select, options, source=source))

    @_returnable()
    def query(self, find: Any, sql: str | None, options: RunOptions) -> ToolReply:
        return table_reply(self, self.writer, *run_query(self, find, sql, options))

    @_returnable()
    def _resolved(self, select: Select, options: RunOptions, *, tool: str = "", source: str = "") -> Select:
        """Returns the selection with values in place of its finds. A find gives its `get` field, or else its key."""

        def qualified(find: Find, session: Session, _: object) -> Find:
            """An entity of the result's own source wins over a namesake, as it does in a call's arguments."""
            own = source or next((each.source for each in session.candidates([tool])[tool]), "")
            is_own = own and "/" not in find.kind and (find.is_me or Entities(session).named(find.kind, own))
            return replace(find, kind=f"{own}/{find.kind}") if is_own else find

        def values_of(find: Find) -> list[Any]:
            find = self.view.read(partial(qualified, find))
            _, rows = run_query(self, replace(find, get=find.get or "id"), None, options)
            return [each for row in rows for each in scalars([*row.values()]) if each is not None]

        return select.with_finds_resolved(values_of)

    def _validated(self, calls: list[Call], visible: VisibleTools, options: RunOptions) -> PreparedRun:
        """Returns valid calls, ready to run. A repair is offered but never run, since it could drop a filter."""
        memory, calls = self.results_for(calls), self.policy.enforced_on_calls(calls, visible.tools)
        refuse_writes(() if self.allow_writes else visible.tools.values())
        verdict = checked(Task.of(calls, memory, options.goal, None, False), visible.tools)
        if verdict.report.determination:
            calls = verdict.calls
        elif not _lacks_only_parent_keys(verdict, calls, visible):
            repair = self.repaired(lambda catalog: catalog.refract(calls, memory, options.goal))
            raise ReturnableError("InvalidCall", repair.advice())
        prepared = PreparedRun.of_calls(self, calls, visible, memory)
        refuse_writes(() if self.allow_writes else prepared.visible.tools.values())
        return prepared

    def _reply(self, wanted: ReplyOptions, end: Event, origin: ResultOrigin = UNKNOWN_ORIGIN) -> ToolReply:
        if isinstance(end, Paused):
            handle = save_pause(self, end, wanted)
            if handle and handle.startswith(APPROVAL_PREFIX):
                return self.write_status(handle, wanted.select)
            raise self.writer.question(end, handle)
        if isinstance(end, PlanFailed):
            raise self.writer.failure(end)
        assert isinstance(end, PlanCompleted)
        blocks = relay.content if (relay := RELAY.get()) else []
        return replace(self.writer, origin=origin).completed(end, wanted.select, blocks)


def _finish(run: GuardedRun, wanted: ReplyOptions) -> tuple[Event, ResultOrigin]:
    """Runs the calls. Returns the last event, with the pages that the selection needs and only the wanted results."""
    *_, end = run.events
    if isinstance(end, PlanFailed):
        end = end.model_copy(update={"message": _writes_so_far(run) + end.message})
    if not isinstance(end, PlanCompleted):
        return end, UNKNOWN_ORIGIN
    earlier = {label: end.results[label] for label in wanted.also if label in end.results}
    notes = [*end.notes, *(f"{label}: {caveat}" for label in earlier if (caveat := run.caveat(label)))]
    try:
        result, origin = with_needed_pages(end.result, wanted.select, run)
    except RunError as error:
        message = _writes_so_far(run) + ("A later page of the saved plan failed." if run.is_redacted else str(error))
        return PlanFailed(stage=error.stage, code=error.code, message=message, results=earlier), UNKNOWN_ORIGIN
    if origin.caveat and (wanted.select.is_narrowing or not wanted.select.path):  # one value, as a total, needs none
        notes.append(origin.caveat)
    # The runner lists the rows that lookups found. Other writes are listed too, unless the model wrote the only one.
    touched = end.touched
    is_obvious = len(run.writes) == 1 and not (run.uses_handles or earlier or is_empty(result))
    if (earlier or not touched) and not (is_obvious or run.is_redacted):
        touched += [str(write) for write in run.writes if write.arguments or is_empty(result)]
    return PlanCompleted(result=result, results=earlier, notes=notes, touched=touched), origin


def _writes_so_far(run: GuardedRun) -> str:
    """Returns which writes a failed run made, and which one failed, so that the model repeats none."""
    made = ", ".join(abridged([str(write) for write in run.writes], _WRITES_CHARACTERS))
    text = f"These writes WERE made: {made}. " if made else ""
    return f"{text}{run.failed_write} failed, and nothing after it was called. " if run.failed_write else text


def _status_error(write: WaitingWrite, approvers: Sequence[str]) -> ReturnableError:
    """Returns the status of a write that has no result, as an error for the model."""
    tool, check = write.tool, f'Check its status with run_plan(resume="{write.id}"), and do not send it again.'
    who = write.decided_by if write.for_approvers else "The user"
    kind, message = {
        "waiting": ("Waiting", f"{tool} waits for {' or '.join(approvers)} until {write.expires}. {check}"),
        "approved": ("UnderWay", f"{tool} was approved, and may have happened. {check}"),
        "expired": ("Expired", f"Nobody approved {tool} in time, so it was not called."),
        "rejected": ("Rejected", f"{who} did not approve {tool}, so it was not called. {write.reason}".strip()),
    }[write.status]
    return ReturnableError(kind, message + (f" Done before it: {', '.join(write.earlier)}." * bool(write.earlier)))


def _label_reported_steps(calls: list[Call], visible: VisibleTools) -> list[str]:
    """Returns the labels of the earlier steps that write or that no step uses, and labels those that have none."""
    used = {reference.label for call in calls for reference in references_in(call.arguments)}
    writes = {name for name, tool in visible.tools.items() if may_write(tool)}
    earlier = [call for call in calls if not is_check(call)][:-1]
    reported = [call for call in earlier if call.name in writes or call.label not in used]
    for call in reported:
        call.label = call.label or fresh_name(call.name, used | {each.label or "" for each in calls})
    return [call.label for call in reported if call.label]


def _lacks_only_parent_keys(verdict: Refraction, calls: list[Call], visible: VisibleTools) -> bool:
    """Returns whether each error is a missing argument that a find may supply, such as an issue's repository."""
    errors = [issue for issue in verdict.issues if issue.severity == "error"]
    if not errors or any(issue.code != "missing_parameter" or issue.path for issue in errors):
        return False
    return all(needs_planning(call, visible.tool(call.name)) for call in (calls[issue.step] for issue in errors))
