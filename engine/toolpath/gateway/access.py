"""One caller's access to the catalog: the tools, plans and repairs that its view and policy allow."""

import contextlib
import copy
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

from toolpath.catalog import Catalog
from toolpath.gateway.audit import RunAudit, outcome_of
from toolpath.gateway.policy import Policy, Refused
from toolpath.gateway.results.cache import RESULT_HANDLE, CallerCache, ResultCache
from toolpath.gateway.views import View, VisibleTools
from toolpath.gateway.waiting import WaitingWrite, WriteQueue, unknown_write
from toolpath.planning.plan import Plan
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.questions import MAX_REQUESTS
from toolpath.query.references import references_in
from toolpath.repair.result import Refraction
from toolpath.running.executor import Executors
from toolpath_cypher.database import Row
from toolpath_cypher.errors import DatabaseError, InputError, NotFoundError, ToolpathError
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.saved_plans import SAVED_PLANS
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.workflow import Workflow

# With `confirm`, a write waits for an approver, or else for the client's user. With `trust_client`, the run pauses
# and the client's own answer approves it.
Writes = Literal["refuse", "confirm", "trust_client", "allow"]


class Login(Protocol):
    """One caller's sign-in to one upstream."""

    def is_signed_in(self) -> bool: ...
    def sign_in(self, code: str | None = None) -> str: ...
    def sign_out(self) -> str: ...


@dataclass(frozen=True)
class Caller:
    """A caller's name and permissions. By default, nothing is stored between calls."""

    name: str = "local"
    writes: Writes = "refuse"
    policy: Policy = field(default_factory=Policy)
    cache: CallerCache = field(default_factory=lambda: CallerCache(ResultCache(max_bytes=0), ""))
    waiting: WriteQueue | None = None
    approvers: Sequence[str] = ()  # never the caller itself
    view: str = ""
    sees_plan_values: bool = True  # the arguments inside saved plans
    may_save_plans: bool = False
    pinned: Sequence[str] = ()  # patterns of the tools to list directly
    max_requests: int = MAX_REQUESTS  # of one query
    calls_per_minute: int | None = None
    logins: Mapping[str, Login] = field(default_factory=dict)  # by source

    def login(self, source: str) -> Login:
        if source not in self.logins:
            raise NotFoundError(f"{source!r} has no sign-in. Sources that have: {', '.join(self.logins) or 'none'}.")
        return self.logins[source]


class Access:
    """Reads the catalog for one caller. `Gateway` extends it with calls."""

    def __init__(self, catalog: Catalog | View, executor: Executors | None, caller: Caller) -> None:
        self.view = catalog if isinstance(catalog, View) else View(catalog)
        self.executor = executor
        self.caller = caller
        self.policy = caller.policy
        self.allow_writes = caller.writes != "refuse"
        # A guessed read may write, so it is called only if writes need no approval.
        self.calls_guessed_reads = caller.writes == "allow" and not self.view.whole.sessions.restriction.read_only

    @property
    def catalog(self) -> Catalog:
        return self.view.catalog()

    def restricted(self, **limits: Any) -> Self:
        """Returns a copy that sees fewer tools. `limits` are those of `Catalog.restrict`."""
        other = copy.copy(self)
        other.view = View(self.view.whole.restrict(**limits), self.view.names) if limits else self.view
        return other

    def visible_tools(self, calls: Sequence[Call]) -> VisibleTools:
        return self.view.look_up(call.name for call in calls if call.name != RESULT_CALL)

    def tool(self, name: str) -> ToolSchema:
        return self.offered(self.view.look_up([name]).tool(name))

    def offered(self, tool: ToolSchema) -> ToolSchema:
        """Returns the tool as the caller sees it, without pinned arguments and without a saved plan's hidden values."""
        if self.hides_values_of(tool) and (plan := tool.metadata.workflow):
            steps = [step.model_copy(update={"arguments": {}, "checks": []}) for step in plan.steps]
            broken = ["A step no longer fits its tool."] if plan.problems else []
            tool = _with_workflow(tool, Workflow(steps=steps, broken=broken))
        return self.policy.offered(tool)

    def hides_values_of(self, tool: ToolSchema) -> bool:
        """Returns whether the tool is a saved plan whose values the caller may not read."""
        return tool.source == SAVED_PLANS and not self.caller.sees_plan_values

    def planner(self, *names: str | None) -> Catalog:
        """Returns the catalog for a plan with these tools. Raises Withheld for one that the caller may not use."""
        return self._with_opaque_plans(self.view.look_up(filter(None, names)).catalog)

    def _with_opaque_plans(self, catalog: Catalog) -> Catalog:
        """Returns the catalog with each plan whose values are hidden as a plain tool, which no planner expands."""
        if self.caller.sees_plan_values:
            return catalog
        return adapted(catalog, lambda tool: _with_workflow(tool, None) if self.hides_values_of(tool) else tool)

    def with_pins(self, calls: list[Call]) -> list[Call]:
        """Returns the calls with their pinned arguments. Raises Refused."""
        return self.policy.enforced_on_calls(calls, self.visible_tools(calls).tools) if self.policy.rules else calls

    def plan_with_pins(self, plan: Plan) -> Plan:
        """Returns the plan with its pinned arguments."""
        return self.policy.enforced_on_plan(plan, self.visible_tools(plan.steps).tools) if self.policy.rules else plan

    def repaired(self, repair: Callable[[Catalog], Refraction]) -> Refraction:
        """Returns the result of `repair` on the caller's catalog. Raises Refused if the policy refuses its calls."""
        # A repair may add tools whose pinned arguments it must not ask for.
        catalog = adapted(self.catalog, self.policy.with_pins_optional) if self.policy.rules else self.catalog
        result = repair(self._with_opaque_plans(catalog))
        self.with_pins(result.calls)
        return result

    def save_plan(self, calls: list[Call], name: str, parameters: Json, description: str) -> ToolSchema:
        """Returns the new tool. Everyone who sees a plan's steps shares it, so no caller may replace one."""
        with self.audited(name) as audit:
            if not self.caller.may_save_plans:
                raise Refused("Forbidden", "This caller may not save plans.")
            visible = self.visible_tools(calls)
            calls = self.policy.with_pins_as_slots(calls, visible.tools)
            if visible.catalog.sessions.read(lambda session: session.names([name])):
                raise Refused("Taken", f"The name {name[:200]!r} is taken. Choose another.")
            tool = visible.catalog.save_plan(calls, name, parameters=parameters, description=description)
        audit.line(name, "saved")
        return self.policy.offered(tool)

    def results_for(self, calls: list[Call]) -> Json:
        """Returns the stored results that these calls refer to, by handle."""
        references = [each for call in calls for each in references_in(call.arguments)]
        stored = [each for each in references if re.fullmatch(RESULT_HANDLE, each.label)]
        by_position = {each.label for each in stored if "[?" not in each.path}
        by_predicate = {each.label for each in stored} - by_position
        results = {handle: self.whole_result(handle) for handle in by_position}
        return results | {handle: self.caller.cache.get("result", handle) for handle in by_predicate}

    def whole_result(self, handle: str) -> Any:
        """Returns a stored result, unless it was shown filtered or sorted: the first row shown is not its row 0."""
        if (entry := self.caller.cache.entry(handle)) and entry.showed_subset:
            raise InputError(
                f"{handle} is the whole result, not the rows that you selected from it. Call read_result with that "
                'selection and "keep": true, and use the new handle. To use the whole result, select only "keep": true.'
            )
        return self.caller.cache.get("result", handle)

    @property
    def waiting(self) -> WriteQueue:
        if self.caller.waiting is None:
            raise NotFoundError("This gateway holds no writes for approval.")
        return self.caller.waiting

    def own_write(self, id: str) -> tuple[WaitingWrite, Json]:
        write, work = self.waiting.get(id)
        if write.caller != self.caller.name:
            raise unknown_write(id)
        return write, work

    @contextlib.contextmanager
    def audited(self, name: str) -> Iterator[RunAudit]:
        """Yields one run's audit. A refusal inside the block is audited too."""
        audit, sessions = RunAudit(self.caller.name), self.view.whole.sessions
        try:
            yield audit
        except ToolpathError as error:
            tool: ToolSchema | str = name
            if not isinstance(error, DatabaseError):
                with contextlib.suppress(ToolpathError):  # the audit is for the operator, so it covers hidden tools
                    tool = sessions.store.read(lambda reader: sessions.tools.one(reader, name))
            audit.line(tool, outcome_of(error))
            raise


def _with_workflow(tool: ToolSchema, workflow: Workflow | None) -> ToolSchema:
    return tool.model_copy(update={"metadata": tool.metadata.model_copy(update={"workflow": workflow})})


def adapted(catalog: Catalog, adapt: Callable[[ToolSchema], ToolSchema]) -> Catalog:
    """Returns the catalog with every tool that it reads passed through `adapt`."""

    class AdaptedTools(ToolCache):
        def parse(self, row: Row) -> ToolSchema:
            return adapt(catalog.sessions.tools.parse(row))

    other = copy.copy(catalog)
    other.sessions = replace(catalog.sessions, tools=AdaptedTools())
    return other


def accept_effects_command(catalog: Catalog) -> str:
    return f"toolpath effects --accept --catalog {shlex.quote(catalog.name)}"
