"""Read the calls, mend their form, check them, repair them, and check the repair."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from collections.abc import Mapping as MappingOf
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from toolpath.query.parsing.formats import prompt_of, read_output
from toolpath.query.parsing.literals import CutOffError
from toolpath.query.parsing.written import ModelOutput
from toolpath.repair.checks import check, questions
from toolpath.repair.edits import edit
from toolpath.repair.forms import mend_forms
from toolpath.repair.lookups import bind_finds
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Issue, Refraction, Report, diff_of
from toolpath.repair.state import GraphRepair, Repair, Stated
from toolpath.repair.tool_names import Lookup
from toolpath.search.prompts import check_prompt
from toolpath.session import Session
from toolpath_cypher.errors import BindingError, DatabaseError, ModelError, QueryTimeoutError
from toolpath_ingest.model import ToolSchema

# With only these left, the calls are still worth showing: they hold all that the caller wrote.
_SHOWN_UNRESOLVED = ("wrong_type", "out_of_range", "not_in_enum", "unknown_parameter", "unbound_find")


@dataclass(frozen=True)
class Task:
    output: ModelOutput
    memory: MappingOf[str, Any]
    query: str
    mappings: list[Mapping]
    may_insert: bool
    cut_off: str | None = None  # why there are no calls

    @classmethod
    def of(
        cls,
        sequence: Any,
        memory: MappingOf[str, Any] | None,
        query: str | None,
        mappings: Iterable[Mapping] | None,
        given_only: bool,
    ) -> "Task":
        prompt = check_prompt(query or prompt_of(sequence) or "")
        listed = [Mapping.model_validate(mapping, from_attributes=True) for mapping in mappings or ()]
        try:
            return cls(read_output(sequence), memory or {}, prompt, listed, not given_only)
        except CutOffError as error:
            return cls(ModelOutput(), {}, prompt, [], False, str(error))


def refract_in(session: Session, task: Task, stated: Stated, *, by_operation: bool = False) -> Refraction:
    def lookup(names: Iterable[str]) -> dict[str, ToolSchema]:
        return {name: found[0] for name, found in session.candidates(names).items() if len(found) == 1}

    repair = GraphRepair(
        task.memory,
        by_operation,
        session=session,
        stated=stated,
        query=task.query,
        mappings=task.mappings,
        may_insert=task.may_insert,
    )
    _check(repair, task, lookup)
    if repair.unresolved and not any(issue.code in ("wrong_form", "cut_off") for issue in repair.unresolved):
        edit(repair)
        repair.unresolved = _errors(check(repair.calls, repair.tools, task.memory))
    first = next(filter(repair.has_finds, repair.calls), None)
    if first and all(issue.code == "missing_parameter" for issue in repair.unresolved):
        try:
            bind_finds(repair)
            repair.unresolved = _errors(check(repair.calls, repair.tools, task.memory))
        except BindingError as error:
            repair.unresolved = [repair.report("unbound_find", first, str(error))]
    return _result(task, repair)


def refract_alone(task: Task, lookup: Lookup) -> tuple[Refraction, bool]:
    """What the tools' schemas alone can say, and whether that is the whole answer."""
    _check(repair := Repair(task.memory, by_operation=True), task, lookup)
    if task.cut_off or not (repair.unresolved or any(map(repair.has_finds, repair.calls))):
        return _result(task, repair), True
    report = Report(determination=False if repair.unresolved else None)
    return Refraction(report=report, issues=repair.issues, diff=_unchanged(task)), False


def checked(task: Task, tools: MappingOf[str, ToolSchema], *, lenient: bool = False) -> Refraction:
    """The verdict for a caller that holds the tools and binds the finds. If `lenient`, it fills missing inputs too."""
    _check(repair := Repair(task.memory), task, lambda _: tools)
    if lenient:
        repair.unresolved = [issue for issue in repair.unresolved if issue.code != "missing_parameter" or issue.path]
    return _result(task, repair)


def within(timeout: float | None, work: Callable[[], Refraction], known: Refraction | None = None) -> Refraction:
    """Run `work`, and answer in time whatever it does. `known` is a verdict that needed no database."""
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


def _check(repair: Repair, task: Task, lookup: Lookup) -> None:
    """Mend the calls' form, and note what is still wrong."""
    if task.cut_off:
        found = [Issue(code="cut_off", message=task.cut_off, step=0, tool="")]
    else:
        mend_forms(repair, task.output, lookup)
        found = check(repair.calls, repair.tools, task.memory)
    repair.issues += found
    repair.unresolved += _errors(found)


def _errors(issues: list[Issue]) -> list[Issue]:
    return [issue for issue in issues if issue.severity == "error"]


def _result(task: Task, repair: Repair) -> Refraction:
    report = Report(determination=not _errors(repair.issues))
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
        result.diff += [f"? {liberty}" for liberty in task.output.liberties]
    return result


def _unchanged(task: Task) -> list[str]:
    return [f"  {each}" for each in task.output.calls]
