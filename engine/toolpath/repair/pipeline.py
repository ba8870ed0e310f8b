"""The entry points of refraction: normalize the calls, check them, repair them, and check the repair."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from collections.abc import Mapping as MappingOf
from concurrent.futures import Future

from toolpath.planning.known import KnownValues
from toolpath.planning.resolver import PlanRequest, resolve
from toolpath.query.call import Call
from toolpath.repair.checks import check, questions
from toolpath.repair.edits import edit
from toolpath.repair.forms import normalize_calls
from toolpath.repair.names import ToolLookup
from toolpath.repair.result import Doubt, Issue, Refraction, Report, diff_of
from toolpath.repair.state import GraphRepair, Repair
from toolpath.repair.state import Task as Task
from toolpath.session import Session
from toolpath_cypher.errors import BindingError, DatabaseError, ModelError, QueryTimeoutError
from toolpath_ingest.model import ToolSchema

# With only these errors left, the partly repaired calls are still returned, since they lose nothing.
_SHOWN_UNRESOLVED = ("wrong_type", "out_of_range", "not_in_enum", "unknown_parameter", "unbound_find")


def refract_in(session: Session, task: Task, *, by_operation: bool = False) -> Refraction:
    """Returns the full repair, which may use the graph."""

    def lookup(names: Iterable[str]) -> dict[str, ToolSchema]:
        return {name: found[0] for name, found in session.candidates(names).items() if len(found) == 1}

    _check(repair := GraphRepair(task, by_operation, session=session), lookup)
    if repair.unresolved and not any(issue.code in ("wrong_form", "cut_off") for issue in repair.unresolved):
        edit(repair)
        repair.unresolved = _errors(check(repair.calls, repair.tools, task.memory))
    first = next(filter(repair.has_finds, repair.calls), None)
    if first and all(issue.code == "missing_parameter" for issue in repair.unresolved):
        try:
            _bind_finds(repair)
            repair.unresolved = _errors(check(repair.calls, repair.tools, task.memory))
        except BindingError as error:
            repair.unresolved = [repair.report("unbound_find", first, str(error))]
    return _result(repair)


def refract_alone(task: Task, lookup: ToolLookup) -> tuple[Refraction, bool]:
    """Returns the result from the schemas alone, and whether it is final. If not, `refract_in` can do more."""
    _check(repair := Repair(task, by_operation=True), lookup)
    if task.cut_off or not (repair.unresolved or any(map(repair.has_finds, repair.calls))):
        return _result(repair), True
    report = Report(determination=False if repair.unresolved else None)
    return Refraction(report=report, issues=repair.issues, diff=_unchanged(task)), False


def checked(task: Task, tools: MappingOf[str, ToolSchema], *, lenient: bool = False) -> Refraction:
    """Returns the result from the schemas alone, with finds left unbound. `lenient` allows missing arguments."""
    _check(repair := Repair(task), lambda _: tools)
    if lenient:
        repair.unresolved = [issue for issue in repair.unresolved if issue.code != "missing_parameter" or issue.path]
    return _result(repair)


def within(timeout: float | None, work: Callable[[], Refraction], known: Refraction | None = None) -> Refraction:
    """Returns the result of `work`, or on a timeout or outage the `known` one with the reason."""
    outcome: Future[Refraction] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:  # noqa: BLE001 (raised again in the caller's thread)
            outcome.set_exception(error)

    if timeout is None:
        run()
    else:  # loading a model or starting the server cannot be interrupted, only left behind
        threading.Thread(target=run, daemon=True).start()
    result = known or Refraction(report=Report(determination=None))
    try:
        with contextlib.suppress(TimeoutError, QueryTimeoutError):
            return outcome.result(timeout)
        result.report = Report(determination=None, reason="The time limit ran out.")
    except (DatabaseError, ModelError) as error:
        result.report.reason = str(error)
    return result


def _bind_finds(repair: GraphRepair) -> None:
    """Replaces the finds with their lookups. On a BindingError the calls stay as they were."""
    plan = resolve(repair.session, PlanRequest(repair.calls, KnownValues(memory=repair.memory)))
    found = repair.session.candidates({step.name for step in plan.steps} - repair.tools.keys())
    repair.tools |= {name: tools[0] for name, tools in found.items() if tools}
    repair.calls = [Call(name=step.name, arguments=step.arguments, label=step.label) for step in plan.steps]
    target = repair.calls[-1]
    repair.log("rebind", target, "Take the value of each find from its lookup.")
    for step, call in zip(plan.steps, repair.calls, strict=True):
        if step.role != "target":
            repair.log("insert", target, f"Call {call.name} before {target.name}.", call)
            repair.added_writes += [call.label] if call.label and not repair.only_reads(call) else []
    for slot in plan.slots:
        if not slot.parameter:
            repair.doubt(target, slot.reason)


def _check(repair: Repair, lookup: ToolLookup) -> None:
    """Normalizes the calls and records their issues. Doubts that came with the calls are kept."""
    task = repair.task
    repair.doubts += [Doubt(label=label, message=message) for label, message in task.doubts.items()]
    if task.cut_off:
        found = [Issue(code="cut_off", message=task.cut_off, step=0, tool="")]
    else:
        normalize_calls(repair, task.output, lookup)
        found = check(repair.calls, repair.tools, task.memory)
    repair.issues += found
    repair.unresolved += _errors(found)


def _errors(issues: list[Issue]) -> list[Issue]:
    return [issue for issue in issues if issue.severity == "error"]


def _result(repair: Repair) -> Refraction:
    task, report = repair.task, Report(determination=not _errors(repair.issues))
    result = Refraction(report=report, issues=repair.issues, unresolved=repair.unresolved, diff=_unchanged(task))
    if repair.unresolved:
        report.reason = task.cut_off or f"No repair was found for this: {repair.unresolved[0].message}"
        if not repair.changes or any(issue.code not in _SHOWN_UNRESOLVED for issue in repair.unresolved):
            return result
    result.calls, result.changes, result.doubts = repair.calls, repair.changes, repair.doubts
    result.confirmations = repair.added_writes + [doubt.label for doubt in repair.doubts]
    result.asks = questions(repair.calls, task.memory)
    if repair.changes or repair.doubts:
        asked = questions([each.call for each in task.output.calls], task.memory)
        new_asks = [name for name in result.asks if name not in asked]
        result.diff = diff_of(task.output.lines(), repair.calls, new_asks, result.confirmations)
        result.diff += [f"? {fix}" for fix in task.output.fixes]
    return result


def _unchanged(task: Task) -> list[str]:
    return [f"  {each}" for each in task.output.calls]
