"""One caller's way to the tools: what it may see, what it may send, and whether it may write."""

import contextlib
import copy
import hashlib
import re
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from toolpath.catalog import Catalog
from toolpath.gateway.audit import Audit, Consent, outcome_of
from toolpath.gateway.enforcing import EnforcingExecutor
from toolpath.gateway.kept import RESULT_HANDLE, Kind, Shelf, new_handle
from toolpath.gateway.marks import RunMark, veiled_event, veiled_plan
from toolpath.gateway.policy import Policy, Refused
from toolpath.gateway.selection import Select
from toolpath.gateway.views import View, VisibleTools
from toolpath.gateway.waiting import Waiting, WaitingWrite, unknown_write
from toolpath.planning.plan import Plan
from toolpath.planning.resolver import needs_planning
from toolpath.planning.saved.expanding import expanded
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.questions import MAX_REQUESTS
from toolpath.query.references import references_in
from toolpath.repair.result import Refraction
from toolpath.running.approval import Approval, may_write
from toolpath.running.events import Event, Paused, PlanFailed, RunState
from toolpath.running.executor import Executors
from toolpath.running.http.executor import HttpExecutor
from toolpath.search.search import Hit
from toolpath_cypher.database import Row
from toolpath_cypher.errors import DatabaseError, FindError, InputError, NotFoundError, ToolpathError
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.model import Json, ToolSchema

_CLIENT_MINUTES = 30  # a client whose user says no often sends no answer at all
_NOBODY = (
    "This client cannot ask one: it has no MCP elicitation, and the view names no `approvers`. Nothing was called. "
    "An operator can name approvers, or trust the client's own prompt (`writes: trust_client`, `--trust-client`)."
)


class Login(Protocol):
    """One caller's sign-in to one upstream."""

    @property
    def source(self) -> str: ...
    def is_signed_in(self) -> bool: ...
    def sign_in(self, code: str | None = None) -> str: ...
    def sign_out(self) -> str: ...


@dataclass(frozen=True)
class Caller:
    """Who calls, and on what terms. Without a `shelf`, nothing is kept from one call to the next."""

    name: str = "local"
    policy: Policy = field(default_factory=Policy)
    shelf: Shelf | None = None
    confirms_writes: bool = False  # a write waits for a person: an approver, or else the one at the client
    trusts_client: bool = False  # a write pauses, and the client's own answer approves it
    approvers: Sequence[str] = ()  # never the caller itself
    waiting: Waiting | None = None
    view: str = ""
    calls_guesses: bool = True  # whether a tool that is only guessed to read is called
    sees_plans: bool = True  # whether it may read the values in saved plans
    pinned: Sequence[str] = ()  # patterns of the tools to list directly
    may_save_plans: bool = False
    max_requests: int = MAX_REQUESTS  # of one question
    logins: Mapping[str, Login] = field(default_factory=dict)  # by the source that it signs in to

    def login(self, source: str) -> Login:
        if source not in self.logins:
            raise NotFoundError(f"You do not sign in to {source!r}. You can to: {', '.join(self.logins) or 'none'}.")
        return self.logins[source]


@dataclass(frozen=True)
class Order:
    """What goes with a run's calls. Set `left` to end the run before its next call."""

    answers: Json = field(default_factory=dict)
    goal: str | None = None
    dry_run: bool = False
    asks_before_writing: bool = False  # even where the caller's writes are allowed outright
    can_ask_person: bool = False
    max_requests: int | None = None
    approved: str | None = None  # the question to which a person said yes
    left: threading.Event = field(default_factory=threading.Event)

    def unapproved(self) -> "Order":
        """For where an approval counts only as the answer to a pause, which showed what it covers."""
        return replace(self, answers=_unapproved(self.answers))


def _unapproved(answers: Json) -> Json:
    return {key: each for key, each in answers.items() if not key.startswith("approve:")}


@dataclass(frozen=True)
class Prepared:
    """Work that the policy has passed, with its tools and the kept results that it refers to."""

    work: list[Call] | Plan | RunState
    visible: VisibleTools
    memory: Json = field(default_factory=dict)
    is_veiled: bool = False  # it holds the values of a saved plan, which its caller may not read


@dataclass(frozen=True)
class Started:
    """A run that has made no call yet. Reading its events makes them."""

    events: Iterator[Event]
    executor: EnforcingExecutor
    is_veiled: bool


class _AdaptedTools(ToolCache):
    def __init__(self, tools: ToolCache, adapt: Callable[[ToolSchema], ToolSchema]) -> None:
        super().__init__()
        self._tools = tools
        self._adapt = adapt

    def parse(self, row: Row) -> ToolSchema:
        return self._adapt(self._tools.parse(row))


def adapted(catalog: Catalog, adapt: Callable[[ToolSchema], ToolSchema]) -> Catalog:
    other = copy.copy(catalog)
    other.sessions = replace(catalog.sessions, tools=_AdaptedTools(catalog.sessions.tools, adapt))
    return other


@dataclass(frozen=True)
class Access:
    view: View
    executor: Executors | None = None
    allow_writes: bool = False
    caller: Caller = field(default_factory=Caller)

    def tool(self, name: str) -> ToolSchema:
        return self.offered(self.view.look_up([name]).tool(name))

    def offered(self, tool: ToolSchema) -> ToolSchema:
        return self.caller.policy.offered(veiled_plan(tool) if self._is_veiled(tool) else tool)

    def _is_veiled(self, tool: ToolSchema) -> bool:
        return tool.source == SAVED_PLANS and not self.caller.sees_plans

    def search(self, prompt: str, top_k: int, max_tokens: int | None = None) -> list[Hit]:
        hits = self.view.catalog().search(prompt, top_k, max_tokens=max_tokens)
        return [hit.model_copy(update={"tool": self.offered(hit.tool)}) for hit in hits]

    def visible_tools(self, calls: Sequence[Call]) -> VisibleTools:
        return self.view.look_up(call.name for call in calls if call.name != RESULT_CALL)

    def planner(self, names: Sequence[str]) -> Catalog:
        """The catalog for a plan with these tools. A saved plan whose values are veiled stays one step there."""
        return self._opaque(self.view.look_up(names).catalog)

    def _opaque(self, catalog: Catalog) -> Catalog:
        if self.caller.sees_plans:
            return catalog
        return adapted(catalog, lambda tool: veiled_plan(tool, opaque=True) if self._is_veiled(tool) else tool)

    def ruled(self, calls: list[Call]) -> list[Call]:
        """The calls with their pinned arguments. Raises Refused."""
        policy = self.caller.policy
        return policy.applied(calls, self.visible_tools(calls).tools) if policy.rules else calls

    def repairing(self, catalog: Catalog) -> Catalog:
        """The catalog for a repair, which may come to tools that the calls did not name, and so had no pins for."""
        policy = self.caller.policy
        return self._opaque(adapted(catalog, policy.relaxed) if policy.rules else catalog)

    def check(self, repair: Refraction) -> None:
        """Raises Refused for a repair that would be refused as a call."""
        if self.caller.policy.rules:
            self.ruled(repair.calls)

    def settled(self, plan: Plan) -> Plan:
        """The plan with its pinned arguments."""
        policy = self.caller.policy
        return policy.settled(plan, self.visible_tools(plan.steps).tools) if policy.rules and plan.steps else plan

    def kept(self, kind: Kind, handle: str, *, remove: bool = False) -> Any:
        if self.caller.shelf is None:
            raise NotFoundError("This gateway keeps nothing between calls.")
        return self.caller.shelf.get(kind, handle, remove=remove)

    def kept_for(self, calls: list[Call]) -> Json:
        """The kept results that these calls refer to."""
        references = [each for call in calls for each in references_in(call.arguments)]
        kept = [each for each in references if re.fullmatch(RESULT_HANDLE, each.label)]
        whole = {each.label for each in kept if "[?" not in each.path}
        return {at: self.whole_result(at) if at in whole else self.kept("result", at) for at in {e.label for e in kept}}

    def whole_result(self, handle: str) -> Any:
        """After a filter or a sort, the first row that the model saw is not the result's first."""
        if self.caller.shelf and self.caller.shelf.was_picked_from(handle):
            raise InputError(
                f"{handle} is the whole result, and not the rows that you selected from it. Call read_result with "
                'that selection and "keep": true, and use the new handle. With "keep" alone, that is the whole.'
            )
        return self.kept("result", handle)

    def keep_pause(self, pause: Paused, select: Select | None = None) -> str | None:
        """Its handle. A write that must be confirmed waits in the catalog, and any other pause in memory."""
        caller = self.caller
        kept = pause.model_dump(include={"question", "state"}) | {"select": select and select.model_dump()}
        if pause.reason != "approval" or not (caller.confirms_writes or caller.trusts_client):
            return caller.shelf.keep("pause", kept) if caller.shelf else None
        *earlier, name = (call.name for call in pause.state.calls[: len(pause.state.results) + 1])
        run = RunMark.of(pause.state).run
        about = {"caller": caller.name, "view": caller.view, "run": run, "tool": name, "question": pause.message}
        write = WaitingWrite.model_validate(about | {"earlier": earlier, "for_approvers": bool(caller.approvers)})
        waiting = self.waiting
        if caller.trusts_client:  # it resumes as any pause does
            write.id, waiting = new_handle("pause"), replace(waiting, minutes=min(waiting.minutes, _CLIENT_MINUTES))
        waiting.hold(write, kept | {"terms": self.terms(name)})
        return write.id

    @property
    def waiting(self) -> Waiting:
        if self.caller.waiting is None:
            raise NotFoundError("No write waits on this gateway.")
        return self.caller.waiting

    def own_write(self, id: str) -> tuple[WaitingWrite, Json]:
        write, work = self.waiting.get(id)
        if write.caller != self.caller.name:
            raise unknown_write(id)
        return write, work

    def terms(self, name: str) -> str:
        """What else decides the request of a call. An approval holds only while this stays as it was."""
        tool = self.view.look_up([name]).tool(name)
        return repr((tool.source, tool.operation, self.caller.policy.pins(tool)))

    def kept_pause(self, handle: str, *, remove: bool = False) -> tuple[str, RunState, Select]:
        """The question that it asks, its state, and the selection that came with the call."""
        try:
            pause = self.kept("pause", handle, remove=remove)
        except NotFoundError:
            if not (self.caller.trusts_client and handle.startswith("pause_")):
                raise
            write, pause = self.own_write(handle)
            if write.status != "waiting":
                raise
            if remove:
                self.waiting.move(write, {}, status="answered")
        return pause["question"], RunState.model_validate(pause["state"]), Select.of(pause["select"])

    def save_plan(self, calls: list[Call], name: str, parameters: Json, description: str) -> ToolSchema:
        """A plan is shared with all who can see its steps, so no caller replaces one."""
        with self.audited(name) as audit:
            if not self.caller.may_save_plans:
                raise Refused("Forbidden", "This caller may not save plans.")
            visible = self.visible_tools(calls)
            catalog, calls = visible.catalog, self.caller.policy.left_open(calls, visible.tools)
            if catalog.sessions.read(lambda session: session.names([name])):
                raise Refused("Taken", f"The name {name[:200]!r} is taken. Choose another.")
            tool = catalog.save_plan(calls, name, parameters=parameters, description=description)
        audit.line(name, "saved")
        return self.caller.policy.offered(tool)

    @contextlib.contextmanager
    def audited(self, name: str) -> Iterator[Audit]:
        """The audit of one run. A refusal in this block leaves a line too."""
        audit = Audit(self.caller.name)
        try:
            yield audit
        except ToolpathError as error:
            audit.line(name if isinstance(error, DatabaseError) else self._known(name), outcome_of(error))
            raise

    def _known(self, name: str) -> ToolSchema | str:
        """The audit is the operator's, so it describes a tool that the caller may not see, too."""
        sessions = self.view.whole.sessions
        try:
            return sessions.store.read(lambda reader: sessions.tools.one(reader, name))
        except ToolpathError:
            return name

    def planned(self, calls: list[Call], visible: VisibleTools, memory: Json) -> Prepared:
        """Finds and saved plans become steps here, so that the policy sees each of them."""
        is_veiled = any(map(self._is_veiled, visible.tools.values()))
        if any(tool.metadata.workflow for tool in visible.tools.values()):
            steps, _ = visible.catalog.sessions.read(lambda session: expanded(session, calls))
            visible = self.visible_tools(steps)
            calls = self.caller.policy.applied(steps, visible.tools)
        tools = visible.tools
        if not any(needs_planning(call, tools[call.name]) for call in calls if call.name in tools):
            return Prepared(calls, visible, memory, is_veiled)
        try:
            plan = visible.catalog.resolve(calls, memory=memory)
        except FindError as error:
            error.suggestion = None if is_veiled else error.suggestion  # it would hold the saved plan's values
            raise
        visible = self.visible_tools(plan.steps)
        return Prepared(self.caller.policy.settled(plan, visible.tools), visible, memory, is_veiled)

    def resumed(self, state: RunState) -> Prepared:
        mark, visible = RunMark.of(state), self.visible_tools(state.calls)
        if mark.owner not in ("", self._owner):
            raise NotFoundError("This caller has no such paused run.")
        return Prepared(state, visible, {}, mark.is_veiled or any(map(self._is_veiled, visible.tools.values())))

    def start(self, prepared: Prepared, order: Order, audit: Audit) -> Started:
        caller, work, visible, answers = self.caller, prepared.work, prepared.visible, order.answers
        tools = {name: visible.tool(name) for name in visible.candidates}
        if isinstance(work, RunState):
            audit.run = RunMark.of(work).run or audit.run
        for tool in () if order.dry_run else tools.values():
            self._refuse_guess(tool)
            if caller.confirms_writes and may_write(tool) and not (caller.approvers or order.can_ask_person):
                raise Refused("NobodyToAsk", f"{tool.name} may change data, so a person must approve it. {_NOBODY}")
        if caller.confirms_writes:  # no answer of the caller's own counts, however it came
            answers = _unapproved(answers) | ({order.approved: True} if order.approved else {})
            if isinstance(work, RunState):
                work = work.model_copy(update={"answers": _unapproved(work.answers)})
        asks = order.asks_before_writing or caller.confirms_writes or caller.trusts_client
        consent: Consent = "confirmed" if caller.confirms_writes else "client" if asks else "standing"
        approve: Approval = (not asks) if self.allow_writes else lambda _: False
        executor = HttpExecutor() if self.executor is None else self.executor
        enforcing = EnforcingExecutor(executor, caller.policy, audit, consent, order.left, self._refuse_guess)
        run = visible.catalog.run(
            work,
            enforcing,
            approve=approve,
            answers=answers,
            memory=prepared.memory,
            goal=order.goal,
            dry_run=order.dry_run,
            tools=tools,
            max_requests=order.max_requests,
        )
        return Started(self._watched(run, enforcing, tools, prepared.is_veiled), enforcing, prepared.is_veiled)

    def _refuse_guess(self, tool: ToolSchema) -> None:
        if not self.caller.calls_guesses and tool.effect == "read" and tool.effect_basis == "guessed":
            command = confirming_command(self.view.whole)
            raise Refused(
                "Guessed",
                f"{tool.name} is only guessed to read. It waits until an operator runs `{command}`, "
                "or, where the gateway's config has a map, states `effect: read` there.",
            )

    def _watched(
        self, run: Iterator[Event], executor: EnforcingExecutor, tools: dict[str, ToolSchema], is_veiled: bool
    ) -> Iterator[Event]:
        """Audits the endings that come with no call, and marks a pause as this caller's."""
        for event in run:
            if isinstance(event, Paused):
                RunMark(self._owner, executor.audit.run, is_veiled).put_on(event.state)
                name = event.state.calls[len(event.state.results)].name
                executor.audit.line(tools.get(name, name), f"paused/{event.reason}")
            elif isinstance(event, PlanFailed) and (event.stage, event.code) not in executor.audited_failures:
                name = event.tool or next(reversed(tools), "")
                executor.audit.line(tools.get(name, name), f"{event.stage}/{event.code}")
            yield veiled_event(event) if is_veiled else event

    @property
    def _owner(self) -> str:
        return hashlib.sha256(self.caller.name.encode(errors="replace")).hexdigest()[:16]


def confirming_command(catalog: Catalog) -> str:
    return f"toolpath effects --accept --catalog {shlex.quote(catalog.name)}"
