"""Calls with finds become a plan, in four passes: bind, route, push down, emit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from toolpath.planning.binding.binder import Binder
from toolpath.planning.calls.missing import MissingInputs, Offers
from toolpath.planning.calls.planner import CallPlanner
from toolpath.planning.errors import FixableError
from toolpath.planning.explaining import explain
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import with_stated_value
from toolpath.planning.plan import Diagnostic, Plan, Step
from toolpath.planning.routing.route import NoRoute
from toolpath.planning.saved.expanding import expanded
from toolpath.planning.schema.loading import Entities
from toolpath.planning.sources import Column, Invocation
from toolpath.planning.steps import Role, Steps
from toolpath.planning.wires import wires_of
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.finds import Find, finds_in, read_find
from toolpath.query.references import references_in
from toolpath.search.lessons import preferred
from toolpath.search.selection import Selection
from toolpath.session import Session
from toolpath.weights.planning import MOST_ATTEMPTS, MOST_PREREQUISITES
from toolpath_cypher.errors import BindingError, FindError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import ToolSchema

T = TypeVar("T")


@dataclass(frozen=True)
class PlanRequest:
    """`goal` is the prompt that the calls were read from, if any. It breaks ties between sound routes."""

    calls: list[Call]
    known: KnownValues = field(default_factory=KnownValues)
    goal: str = ""
    chains_values: bool = False  # a missing plain value, such as a latitude, is looked up too


def resolve(session: Session, request: PlanRequest) -> Plan:
    """Raises FindError for a find that does not fit the map."""
    return Planner(session, request).resolve(request.calls)


def needs_planning(call: Call, tool: ToolSchema) -> bool:
    """Returns whether the call holds a find, or lacks a value that the map supplies."""
    lacks_a_value = any(name not in call.arguments for name in with_stated_value(tool))
    return lacks_a_value or any(True for _ in finds_in(call.arguments, tool.parameters))


def suggestion(error: FixableError, work: T, plan: Callable[[T], Any], mend: Callable[[T, Find, Find], T]) -> T | None:
    """Returns the first version of `work` that can be planned once each name that does not bind is replaced.

    The fix for a missing route narrows the find to a parent or a named list. A second one would change its meaning.
    """

    def versions(work: T, error: FixableError, narrowed: list[Find]) -> list[tuple[T, list[Find]]]:
        narrows = isinstance(error, NoRoute)
        if error.find is None or (narrows and error.find in narrowed):
            return []
        return [(mend(work, error.find, fix), narrowed + [fix] * narrows) for fix in reversed(error.fixes)]

    stack = versions(work, error, [])
    for _ in range(MOST_ATTEMPTS):
        if not stack:
            break
        work, narrowed = stack.pop()
        try:
            plan(work)
        except FixableError as further:
            stack += versions(work, further, narrowed)
        else:
            return work
    return None


def _with_find(tools: dict[str, ToolSchema], calls: list[Call], old: Find, new: Find) -> list[Call]:
    mended = [call.model_copy(deep=True) for call in calls]
    for call in mended:
        for place, written in list(finds_in(call.arguments, tools[call.name].parameters)) if call.name in tools else ():
            holder: Any = call.arguments
            for key in place[:-1]:
                holder = holder[key]
            holder[place[-1]] = read_find(written).changed(lambda each: new if each == old else each).written()
    return mended


class Planner:
    """Plans any number of versions of one request's calls, and reads each fact from the graph once."""

    def __init__(self, session: Session, request: PlanRequest) -> None:
        self.entities = Entities(session, request.goal)
        self._session = session
        self._request = request
        self._binder = Binder(self.entities)
        self._favoured = preferred(session, request.goal, "producer") if request.goal else {}
        self._called: dict[str, queries.CalledRow] = {}
        self._offered: Offers = {}
        self._current = ""  # the call that is being planned

    def plan(self, calls: list[Call]) -> Plan:
        """Raises BindingError, and spends nothing on a suggestion."""
        return self._plan(*expanded(self._session, calls))

    def resolve(self, calls: list[Call]) -> Plan:
        """Raises FindError with the nearest calls that can be planned."""
        calls, tools = expanded(self._session, calls)
        try:
            return self._plan(calls, tools)
        except FixableError as error:
            message = f"{self._current}: {error}"
            mended = suggestion(error, calls, partial(self._plan, tools=tools), partial(_with_find, tools))
            suggested = [call.model_dump(exclude_none=True) for call in mended] if mended else None
            raise FindError(message, error.nearest, suggested) from None

    def _plan(self, calls: list[Call], tools: dict[str, ToolSchema]) -> Plan:
        if not tools:
            raise BindingError("There is no tool call to resolve.")
        request = self._request
        target = self.entities.called = tools[next(each.name for each in reversed(calls) if each.name in tools)].name
        self._load(tool.name for tool in tools.values())
        labels = {reference.label for call in calls for reference in references_in(call.arguments)}
        self._steps = steps = Steps({*labels, *request.known.memory, *(call.label for call in calls if call.label)})
        self._missing = MissingInputs(
            self.entities, request.known, self._favoured, request.chains_values, self._offered
        )
        self._required: set[str] = set()
        self._passes: list[str] = []
        self._binder.labels = set()
        for call in calls:
            if call.name == RESULT_CALL:
                steps.steps.append(Step(**call.model_dump(include={"name", "arguments", "label"}), effect="read"))
            else:
                self._current = call.name
                self._add(call.model_copy(update={"name": tools[call.name].name}), "target")
            self._binder.labels |= {call.label} if call.label else set()
        return Plan(
            goal=request.goal,
            steps=steps.steps,
            slots=steps.slots,
            selection=Selection(tool=steps.signatures[target].tool.model_copy(deep=True), reason="given"),
            diagnostics=steps.diagnostics,
            passes=self._passes,
            wires=wires_of(steps.steps, steps.signatures),
        )

    def _load(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self._called]:
            rows = queries.called(
                self._session.reader, tools=missing, only=self._session.only, shadow=self._session.shadow
            )
            self._called |= {row["signature"]["tool"]["name"]: row for row in rows}

    def _add(self, call: Call, role: Role) -> None:
        called = self._called[call.name]
        if not called["is_callable"]:
            raise BindingError(f"{call.name} cannot be called: the map says `callable: false` of its source.")
        planner = CallPlanner(self._binder, call, called, self._missing)
        subjects = planner.plan()
        invocation = Invocation(planner.arguments.signature, planner.arguments.sources, call.label)
        self._passes += [line for each in planner.routes for line in explain(*each)]
        self._add_prerequisites(invocation)
        self._steps.add(invocation, role)
        self._missing.calls.append((invocation, subjects))

    def _add_prerequisites(self, call: Invocation) -> None:
        """Adds the tools that the map puts before a call, or before one of its lookups."""
        for source in call.arguments.values():
            if isinstance(source, Column) and source.rows.invocation.signature.name not in self._required:
                self._add_prerequisites(source.rows.invocation)
        name, diagnostics = call.signature.name, self._steps.diagnostics
        self._required.add(name)
        for first in call.signature.requires:
            if first in self._required or any(step.name == first for step in self._steps.steps):
                continue
            self._required.add(first)
            self._load([first])
            if self._called[first]["signature"]["tool"]["effect"] == "write":
                message = f"{name} requires {first}, which writes. Ask for it to add it."
                diagnostics.append(Diagnostic(code="write_not_added", message=message))
            elif sum(step.role == "prerequisite" for step in self._steps.steps) >= MOST_PREREQUISITES:
                message = f"{first} is left out: a plan takes {MOST_PREREQUISITES} prerequisites at most."
                diagnostics.append(Diagnostic(code="depth_limit", message=message))
            else:
                self._add(Call(name=first), "prerequisite")
