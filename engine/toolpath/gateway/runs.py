"""One caller's run: each of its calls is held to the policy and audited, and its pauses are kept for that caller."""

import hashlib
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator

from toolpath.gateway.access import Access, confirming_command
from toolpath.gateway.audit import Audit, Consent
from toolpath.gateway.kept import new_handle
from toolpath.gateway.policy import Refused
from toolpath.gateway.selection import Select
from toolpath.gateway.views import VisibleTools
from toolpath.gateway.waiting import WaitingWrite
from toolpath.planning.plan import Plan
from toolpath.planning.resolver import needs_planning
from toolpath.planning.saved.expanding import expanded
from toolpath.query.call import Call
from toolpath.running.approval import keys_in, may_write
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed, RequestPlanned, RunState, StepStarted
from toolpath.running.executor import COOKIES, IN_DOUBT, Executor, Router
from toolpath.running.http.executor import HttpExecutor
from toolpath.running.mcp.relay import RELAY
from toolpath_cypher.errors import FindError, NotFoundError, RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema

_CLIENT_MINUTES = 30  # a client whose user says no often sends no answer at all
_MARK = re.compile(r"([^.]*)\.(?:(run_[0-9a-f]{12})\.)?(veiled\.)?")
_NOBODY = (
    "This client cannot ask one: it has no MCP elicitation, and the view names no `approvers`. Nothing was called. "
    "An operator can name approvers, or trust the client's own prompt (`writes: trust_client`, `--trust-client`)."
)


@dataclass(frozen=True)
class RunOptions:
    """What a client sends with a run's calls. Set `left` to end the run before its next call."""

    answers: Json = field(default_factory=dict)
    goal: str | None = None
    dry_run: bool = False
    asks_before_writing: bool = False  # even where the caller's writes are allowed outright
    can_ask_person: bool = False
    max_requests: int | None = None
    approved: str | None = None  # the question to which a person said yes
    left: threading.Event = field(default_factory=threading.Event)

    def unapproved(self) -> Self:
        """Returns the options without approvals, for where one counts only in answer to the pause that asked."""
        return replace(self, answers=_unapproved(self.answers))


def _unapproved(answers: Json) -> Json:
    return {key: each for key, each in answers.items() if not key.startswith("approve:")}


class RunMark(NamedTuple):
    """Whose a paused run is. It is written before the state's own id, and so travels with the state."""

    owner: str
    run: str
    is_veiled: bool

    @classmethod
    def of(cls, state: RunState) -> Self:
        found = _MARK.match(state.id)
        return cls(found[1], found[2] or "", bool(found[3])) if found else cls("", "", False)


def _owner(access: Access) -> str:
    return hashlib.sha256(access.caller.name.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class PreparedRun:
    """Work that the policy has passed, with its tools and the kept results that it refers to."""

    work: list[Call] | Plan | RunState
    visible: VisibleTools
    memory: Json = field(default_factory=dict)
    is_veiled: bool = False  # it holds the values of a saved plan, which its caller may not read


def planned(access: Access, calls: list[Call], visible: VisibleTools, memory: Json) -> PreparedRun:
    """Returns the calls with their finds and saved plans turned into steps, so that the policy sees each step."""
    is_veiled = any(map(access.is_veiled, visible.tools.values()))
    if any(tool.metadata.workflow for tool in visible.tools.values()):
        steps, _ = visible.catalog.sessions.read(lambda session: expanded(session, calls))
        visible = access.visible_tools(steps)
        calls = access.policy.applied(steps, visible.tools)
    tools = visible.tools
    if not any(needs_planning(call, tools[call.name]) for call in calls if call.name in tools):
        return PreparedRun(calls, visible, memory, is_veiled)
    try:
        plan = visible.catalog.resolve(calls, memory=memory)
    except FindError as error:
        error.suggestion = None if is_veiled else error.suggestion  # it would hold the saved plan's values
        raise
    visible = access.visible_tools(plan.steps)
    return PreparedRun(access.policy.settled(plan, visible.tools), visible, memory, is_veiled)


def resumed(access: Access, state: RunState) -> PreparedRun:
    mark, visible = RunMark.of(state), access.visible_tools(state.calls)
    if mark.owner not in ("", _owner(access)):
        raise NotFoundError("This caller has no such paused run.")
    return PreparedRun(state, visible, {}, mark.is_veiled or any(map(access.is_veiled, visible.tools.values())))


class Exchange(NamedTuple):
    tool: ToolSchema
    arguments: Json
    result: Any


class GuardedRun(Executor):
    """Reading `events` makes the run's calls. All go through `execute`, lookups and later pages included.

    Reads come from several threads at once, so a call only adds to what is shared.
    """

    def __init__(self, access: Access, prepared: PreparedRun, options: RunOptions, audit: Audit) -> None:
        self.audit, self.is_veiled = audit, prepared.is_veiled
        self.exchanges: list[Exchange] = []
        self.writes: list[Call] = []  # those that were made, with their keys alone
        self.failed_write: Call | None = None
        self.uses_handles = bool(prepared.memory)
        self._access, self._left = access, options.left
        self._router = Router(HttpExecutor() if access.executor is None else access.executor)
        self._audited_failures: set[tuple[str, str]] = set()  # each stage and code
        self._tools = {name: prepared.visible.tool(name) for name in prepared.visible.candidates}

        work, answers, writes = prepared.work, options.answers, access.caller.writes
        if isinstance(work, RunState):
            audit.run, self.uses_handles = RunMark.of(work).run or audit.run, bool(work.memory)
            for call, sent in zip(work.calls, work.sent, strict=False):  # before its pause
                if (tool := self._tools.get(call.name)) and may_write(tool):
                    self.writes += [self._keyed(tool, arguments) for arguments in sent]
        for tool in () if options.dry_run else self._tools.values():
            self._refuse_guess(tool)
            if writes == "confirm" and may_write(tool) and not (access.caller.approvers or options.can_ask_person):
                raise Refused("NobodyToAsk", f"{tool.name} may change data, so a person must approve it. {_NOBODY}")
        if writes == "confirm":  # no answer of the caller's own counts, however it came
            answers = _unapproved(answers) | ({options.approved: True} if options.approved else {})
            if isinstance(work, RunState):
                work = work.model_copy(update={"answers": _unapproved(work.answers)})
        asks = options.asks_before_writing or writes in ("confirm", "trust_client")
        self._consent: Consent = "confirmed" if writes == "confirm" else "client" if asks else "standing"
        run = prepared.visible.catalog.run(
            work,
            self,
            approve=(not asks) if access.allow_writes else lambda _: False,
            answers=answers,
            memory=prepared.memory,
            goal=options.goal,
            dry_run=options.dry_run,
            tools=self._tools,
            max_requests=options.max_requests,
        )
        self.events: Iterator[Event] = map(self._noted, run)

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        if relay := RELAY.get():
            relay.content = []  # or an earlier step's images would come with this one's result
        if self._left.is_set():
            raise RunError("request", "abandoned", f"The client left, so {tool.name} was not called.")
        try:
            self._refuse_guess(tool)
            sent, ruled = self._access.policy.sent(tool), self._access.policy.enforced(tool, arguments)
        except Refused as refusal:
            raise RunError("request", refusal.error_type.lower(), refusal.message) from None
        self._router.cookies = COOKIES.get() or self._router.cookies  # the run's, for pages read after its end too
        try:
            result = self.audit.call(tool, ruled, self._consent, lambda: self._router.execute(sent, ruled))
        except Exception as error:
            failure = (error.stage, error.code) if isinstance(error, RunError) else ("api", "exception")
            self._audited_failures.add(failure)
            if may_write(tool):
                self.failed_write = self._keyed(tool, arguments)
            raise
        if may_write(tool):
            self.writes.append(self._keyed(tool, arguments))
        self.exchanges.append(Exchange(tool, arguments, result))
        return result

    def concurrency(self, tool: ToolSchema) -> int:
        return self._router.concurrency(tool)

    def preflight(self, tools: list[ToolSchema]) -> None:
        self._router.preflight(tools)

    def describe(self, tool: ToolSchema, arguments: Json) -> Json:
        return self._router.describe(self._access.policy.sent(tool), arguments)

    def _keyed(self, tool: ToolSchema, arguments: Json) -> Call:
        return Call(name=tool.name, arguments={} if self.is_veiled else keys_in(tool, arguments))

    def _refuse_guess(self, tool: ToolSchema) -> None:
        if not self._access.calls_guesses and tool.effect == "read" and tool.effect_basis == "guessed":
            how = f"It waits until an operator runs `{confirming_command(self._access.view.whole)}`."
            advice = map_advice("Where the gateway's config has a map, state `effect: read` there.")
            raise Refused("Guessed", f"{tool.name} is only guessed to read. {how} {advice}")

    def _noted(self, event: Event) -> Event:
        """Returns the event as the caller may see it. Audits an ending that came with no call, and marks a pause."""
        if isinstance(event, Paused):
            state = event.state
            if not _MARK.match(state.id):  # only once, since the id is what lets one copy of the state make each write
                state.id = f"{_owner(self._access)}.{self.audit.run}.{'veiled.' * self.is_veiled}{state.id}"
            name = state.calls[len(state.results)].name
            self.audit.line(self._tools.get(name, name), f"paused/{event.reason}")
        elif isinstance(event, PlanFailed) and (event.stage, event.code) not in self._audited_failures:
            name = event.tool or next(reversed(self._tools), "")
            self.audit.line(self._tools.get(name, name), f"{event.stage}/{event.code}")
        return event.model_copy(update=_veiled(event)) if self.is_veiled else event


def _veiled(event: Event) -> Json:
    """Returns the changes that take a saved plan's arguments out of an event, and out of messages that quote them."""
    match event:
        case StepStarted():
            return {"arguments": {}}
        case RequestPlanned():
            return {"request": {}}
        case PlanFailed():
            doubt = f" {IN_DOUBT}" if "may have happened" in event.message else ""
            return {"message": f"The saved plan failed at {event.tool or 'its start'}.{doubt}"}
        case PlanCompleted():
            return {"notes": ["A lookup of the saved plan was less than exact."] if event.notes else [], "touched": []}
    return {}


class ReplyOptions(BaseModel):
    """What a run's reply holds: a selection from its last result, and the results of the steps labelled in `also`."""

    select: Annotated[Select, BeforeValidator(lambda stored: stored or {})] = Select()
    also: list[str] = []


class KeptPause(ReplyOptions):
    question: str
    state: RunState
    terms: str = ""


def keep_pause(access: Access, pause: Paused, wanted: ReplyOptions | None = None) -> str | None:
    """Returns the pause's handle. A write that must be approved waits in the catalog, and any other pause in memory."""
    caller = access.caller
    kept = pause.model_dump(include={"question", "state"}) | (wanted or ReplyOptions()).model_dump(
        include={"select", "also"}
    )
    if pause.reason != "approval" or caller.writes not in ("confirm", "trust_client"):
        return caller.cache.keep("pause", kept)
    *earlier, name = (call.name for call in pause.state.calls[: len(pause.state.results) + 1])
    waiting = access.waiting
    write = WaitingWrite(
        caller=caller.name,
        view=caller.view,
        run=RunMark.of(pause.state).run,
        tool=name,
        question=pause.message,
        earlier=earlier,
        for_approvers=bool(caller.approvers),
    )
    if caller.writes == "trust_client":  # it resumes as any pause does
        write.id, waiting = new_handle("pause"), replace(waiting, minutes=min(waiting.minutes, _CLIENT_MINUTES))
    waiting.hold(write, kept | {"terms": terms_of(access, name)})
    return write.id


def kept_pause(access: Access, handle: str, *, remove: bool = False) -> KeptPause:
    try:
        pause = access.caller.cache.get("pause", handle, remove=remove)
    except NotFoundError:
        if not (access.caller.writes == "trust_client" and handle.startswith("pause_")):
            raise
        write, pause = access.own_write(handle)
        if write.status != "waiting":
            raise
        if remove:
            access.waiting.move(write, {}, status="answered")
    return KeptPause.model_validate(pause)


def terms_of(access: Access, name: str) -> str:
    """Returns what decides a call's request besides its arguments. An approval holds only while that is unchanged."""
    tool = access.view.look_up([name]).tool(name)
    return repr((tool.source, tool.operation, access.policy.pins(tool)))
