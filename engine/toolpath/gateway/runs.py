"""One caller's run. Each of its calls is checked against the policy, and audited."""

import hashlib
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from toolpath.gateway.access import Access, accept_effects_command
from toolpath.gateway.audit import ApprovalBasis, RunAudit
from toolpath.gateway.policy import Refused
from toolpath.gateway.views import VisibleTools
from toolpath.planning.plan import Plan
from toolpath.planning.resolver import needs_planning
from toolpath.planning.saved.expanding import expanded
from toolpath.query.call import Call
from toolpath.running.approval import keys_in, may_write
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed, RequestPlanned, RunState, StepStarted
from toolpath.running.executor import COOKIES, IN_DOUBT, Dispatcher, Executor, Page
from toolpath.running.http.executor import HttpExecutor
from toolpath.running.mcp.relay import RELAY
from toolpath_cypher.errors import FindError, NotFoundError, RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema

_CAVEATS_SHOWN = 3  # a repeated call has one for each of its cursors
_TAG = re.compile(r"([^.]*)\.(?:(run_[0-9a-f]{12})\.)?(veiled\.)?")
_NOBODY_TO_ASK = (
    "This client has no MCP elicitation, and the view names no `approvers`, so nothing was called. "
    "An operator can name approvers, or trust the client's own prompt (`writes: trust_client`, `--trust-client`)."
)


@dataclass(frozen=True)
class RunOptions:
    """What a client sends with a run's calls."""

    answers: Json = field(default_factory=dict)
    goal: str | None = None
    dry_run: bool = False
    pauses_before_writes: bool = False  # even if the caller's writes need no approval
    can_ask_person: bool = False
    max_requests: int | None = None
    approved: str | None = None  # the question that a person approved
    abandoned: threading.Event = field(default_factory=threading.Event)  # ends the run before its next call

    def without_approvals(self) -> Self:
        """Returns the options without approvals, so that a client cannot approve a write before it has seen it."""
        return replace(self, answers=_without_approvals(self.answers))


def _without_approvals(answers: Json) -> Json:
    return {key: each for key, each in answers.items() if not key.startswith("approve:")}


class RunTag(NamedTuple):
    """Says who owns a paused run. It is a prefix of the state's id, so that it travels with the state."""

    owner: str
    run: str
    is_redacted: bool

    @classmethod
    def of(cls, state: RunState) -> Self:
        found = _TAG.match(state.id)
        return cls(found[1], found[2] or "", bool(found[3])) if found else cls("", "", False)

    def __str__(self) -> str:
        return f"{self.owner}.{self.run}.{'veiled.' * self.is_redacted}"


def _owner_id(access: Access) -> str:
    return hashlib.sha256(access.caller.name.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class PreparedRun:
    """Calls that the policy has passed, with their tools and the stored results that they refer to."""

    work: list[Call] | Plan | RunState
    visible: VisibleTools
    memory: Json = field(default_factory=dict)
    is_redacted: bool = False  # it holds the values of a saved plan, which the caller may not read

    @classmethod
    def of_calls(cls, access: Access, calls: list[Call], visible: VisibleTools, memory: Json) -> Self:
        """Returns the calls with their finds and saved plans expanded, so that the policy checks every step."""
        is_redacted = any(map(access.hides_values_of, visible.tools.values()))
        if any(tool.metadata.workflow for tool in visible.tools.values()):
            steps, _ = visible.catalog.sessions.read(lambda session: expanded(session, calls))
            visible = access.visible_tools(steps)
            calls = access.policy.enforced_on_calls(steps, visible.tools)
        tools = visible.tools
        if not any(needs_planning(call, tools[call.name]) for call in calls if call.name in tools):
            return cls(calls, visible, memory, is_redacted)
        try:
            plan = visible.catalog.resolve(calls, memory=memory)
        except FindError as error:
            error.suggestion = None if is_redacted else error.suggestion  # it would show the saved plan's values
            raise
        visible = access.visible_tools(plan.steps)
        return cls(access.policy.enforced_on_plan(plan, visible.tools), visible, memory, is_redacted)

    @classmethod
    def of_state(cls, access: Access, state: RunState) -> Self:
        tag, visible = RunTag.of(state), access.visible_tools(state.calls)
        if tag.owner not in ("", _owner_id(access)):
            raise NotFoundError("This caller has no such paused run.")
        return cls(state, visible, {}, tag.is_redacted or any(map(access.hides_values_of, visible.tools.values())))


class Exchange(NamedTuple):
    """One upstream call and what the executor returned."""

    tool: ToolSchema
    arguments: Json
    result: Any

    @property
    def value(self) -> Any:
        return self.result.value if isinstance(self.result, Page) else self.result


class GuardedRun(Executor):
    """Iterating over `events` runs the calls. All of them pass through `execute`, also lookups and later pages.

    Reads come from several threads at once, so `execute` only appends to shared state.
    """

    def __init__(self, access: Access, prepared: PreparedRun, options: RunOptions, audit: RunAudit) -> None:
        self.audit, self.view, self.is_redacted = audit, access.view, prepared.is_redacted
        self.exchanges: list[Exchange] = []
        self.writes: list[Call] = []  # those that were made, with only their keys as arguments
        self.failed_write: Call | None = None
        self.uses_handles = bool(prepared.memory)
        self._access, self._abandoned = access, options.abandoned
        self._router = Dispatcher(HttpExecutor() if access.executor is None else access.executor)
        self._audited_failures: set[tuple[str, str]] = set()  # each stage and code
        self._tools = {name: prepared.visible.tool(name) for name in prepared.visible.candidates}

        work, answers, writes = prepared.work, options.answers, access.caller.writes
        if isinstance(work, RunState):
            audit.run, self.uses_handles = RunTag.of(work).run or audit.run, bool(work.memory)
            for call, sent in zip(work.calls, work.sent, strict=False):  # the calls before the pause
                if (tool := self._tools.get(call.name)) and may_write(tool):
                    self.writes += [self._with_keys_only(tool, arguments) for arguments in sent]
        for tool in () if options.dry_run else self._tools.values():
            self._refuse_guessed_read(tool)
            if writes == "confirm" and may_write(tool) and not (access.caller.approvers or options.can_ask_person):
                problem = f"{tool.name} may change data, so a person must approve it."
                raise Refused("NobodyToAsk", f"{problem} {_NOBODY_TO_ASK}")
        if writes == "confirm":  # the caller's own approvals never count, whether in the request or in the state
            answers = _without_approvals(answers) | ({options.approved: True} if options.approved else {})
            if isinstance(work, RunState):
                work = work.model_copy(update={"answers": _without_approvals(work.answers)})
        pauses = options.pauses_before_writes or writes in ("confirm", "trust_client")
        self._basis: ApprovalBasis = "confirmed" if writes == "confirm" else "client" if pauses else "standing"
        self._run = prepared.visible.catalog.run(
            work,
            self,
            approve=(not pauses) if access.allow_writes else lambda _: False,
            answers=answers,
            memory=prepared.memory,
            goal=options.goal,
            dry_run=options.dry_run,
            tools=self._tools,
            max_requests=options.max_requests,
        )
        self.events: Iterator[Event] = map(self._on_event, self._run)

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        if relay := RELAY.get():
            relay.content = []  # or an earlier step's images would come with this step's result
        if self._abandoned.is_set():
            raise RunError("request", "abandoned", f"The client disconnected, so {tool.name} was not called.")
        policy = self._access.policy
        try:
            self._refuse_guessed_read(tool)
            sent, pinned = policy.with_pinned_selections(tool), policy.enforced(tool, arguments)
        except Refused as refusal:
            raise RunError("request", refusal.error_type.lower(), refusal.message) from None
        self._router.cookies = COOKIES.get() or self._router.cookies  # pages read after the run's end need them too
        try:
            result = self.audit.call(tool, pinned, self._basis, lambda: self._router.execute(sent, pinned))
        except Exception as error:
            failure = (error.stage, error.code) if isinstance(error, RunError) else ("api", "exception")
            self._audited_failures.add(failure)
            if may_write(tool):
                self.failed_write = self._with_keys_only(tool, arguments)
            raise
        if may_write(tool):
            self.writes.append(self._with_keys_only(tool, arguments))
        self.exchanges.append(Exchange(tool, arguments, result))
        return result

    def concurrency(self, tool: ToolSchema) -> int:
        return self._router.concurrency(tool)

    def preflight(self, tools: list[ToolSchema]) -> None:
        self._router.preflight(tools)

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        return self._router.describe(self._access.policy.with_pinned_selections(tool), arguments)

    def caveat(self, label: str | None = None) -> str:
        """Returns why the result of the last step, or of the labelled one, may lack rows."""
        text = " ".join(self._run.caveats(label)[:_CAVEATS_SHOWN])
        if text and self.is_redacted:  # the next page's arguments may hold the plan's values
            return "The saved plan's result may lack rows: it is one page of a list, or is filtered."
        can_scan = "one page" in text and not (label or self.writes)  # a tool that may write is never called again
        return f'{text} A call with "take": "all" reads every page.' if can_scan else text

    def _with_keys_only(self, tool: ToolSchema, arguments: Json) -> Call:
        return Call(name=tool.name, arguments={} if self.is_redacted else keys_in(tool, arguments))

    def _refuse_guessed_read(self, tool: ToolSchema) -> None:
        if not self._access.calls_guessed_reads and tool.effect == "read" and tool.effect_basis == "guessed":
            how = f"An operator must first confirm that, with `{accept_effects_command(self.view.whole)}`."
            advice = map_advice("If the gateway's config has a map, state `effect: read` there.")
            raise Refused("Guessed", f"{tool.name} is only guessed to read. {how} {advice}")

    def _on_event(self, event: Event) -> Event:
        """Returns the event as the caller may see it. Tags and audits a pause, and audits a failure outside a call."""
        if isinstance(event, Paused):
            state = event.state
            if not _TAG.match(state.id):  # the id must not change again, since each write is claimed under it
                state.id = f"{RunTag(_owner_id(self._access), self.audit.run, self.is_redacted)}{state.id}"
            name = state.calls[len(state.results)].name
            self.audit.line(self._tools.get(name, name), f"paused/{event.reason}")
        elif isinstance(event, PlanFailed) and (event.stage, event.code) not in self._audited_failures:
            name = event.tool or next(reversed(self._tools), "")
            self.audit.line(self._tools.get(name, name), f"{event.stage}/{event.code}")
        return event.model_copy(update=_redactions(event)) if self.is_redacted else event


def _redactions(event: Event) -> Json:
    """Returns the changes that remove a saved plan's arguments from an event, and from messages that quote them."""
    match event:
        case StepStarted():
            return {"arguments": {}}
        case RequestPlanned():
            return {"request": {}}
        case PlanFailed():
            doubt = f" {IN_DOUBT}" if "may have happened" in event.message else ""
            return {"message": f"The saved plan failed at {event.tool or 'its start'}.{doubt}"}
        case PlanCompleted():
            return {"notes": ["A lookup of the saved plan was not exact."] if event.notes else [], "touched": []}
    return {}
