"""Read the calls, mend their form, check them, repair them, and check the repair."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from collections.abc import Mapping as MappingOf
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from toolpath.query.call import RESULT_CALL
from toolpath.query.formats import prompt_of, read_output
from toolpath.query.literals import CutOffError
from toolpath.query.written import Output
from toolpath.repair.checks import check, errors_among, questions
from toolpath.repair.draft import Context, Draft, Stated
from toolpath.repair.edits import repair
from toolpath.repair.lookups import bind_finds
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Issue, Refraction, Report, diff_of
from toolpath.repair.tidying import tidied
from toolpath.repair.tool_names import Lookup, guess_tool
from toolpath.search.prompts import check_prompt
from toolpath.session import Session
from toolpath_cypher.errors import DatabaseError, ModelError, QueryTimeoutError
from toolpath_ingest.model import ToolSchema

# With only these left, the calls are still worth showing: they hold all that the caller wrote.
_SHOWN_UNRESOLVED = ("wrong_type", "out_of_range", "not_in_enum", "unknown_parameter", "unbound_find")


@dataclass(frozen=True)
class Task:
    output: Output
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
            return cls(Output(), {}, prompt, [], False, str(error))


def refract_in(session: Session, task: Task, stated: Stated, *, by_operation: bool = False) -> Refraction:
    def lookup(names: Iterable[str]) -> dict[str, ToolSchema]:
        return {name: found[0] for name, found in session.candidates(names).items() if len(found) == 1}

    def context_of(draft: Draft) -> Context:
        spells_operations = any(name == tool.operation != tool.name for name, tool in draft.tools.items())
        return Context(session, stated, task.query, task.mappings, task.may_insert, by_operation or spells_operations)

    def guess_names(draft: Draft) -> None:
        for call in draft.calls:
            if call.name not in draft.tools and call.name != RESULT_CALL:
                guess_tool(draft, context_of(draft), call)

    if task.cut_off:
        return _cut_off(task.cut_off)
    draft = tidied(task.output, task.memory, lookup, by_operation=by_operation, guess_names=guess_names)
    if _check(draft) and not draft.unnamed:
        repair(draft, context_of(draft))
        _check_again(draft)
    if any(map(draft.has_finds, draft.calls)) and all(issue.code == "missing_parameter" for issue in draft.unresolved):
        if issue := bind_finds(draft, session):
            draft.issues.append(issue)
            draft.unresolved = [issue]
        else:
            _check_again(draft)
    return _result(task, draft)


def refract_alone(task: Task, lookup: Lookup) -> tuple[Refraction, bool]:
    """What the tools' schemas alone can say, and whether that is the whole answer."""
    if task.cut_off:
        return _cut_off(task.cut_off), True
    draft = tidied(task.output, task.memory, lookup, by_operation=True)
    if _check(draft):
        return Refraction(report=Report(determination=False), issues=draft.issues, diff=_unchanged(task)), False
    if any(map(draft.has_finds, draft.calls)):
        return Refraction(report=Report(determination=None), issues=draft.issues, diff=_unchanged(task)), False
    return _result(task, draft), True


def checked(task: Task, tools: MappingOf[str, ToolSchema], *, lenient: bool = False) -> Refraction:
    """The verdict for a caller that holds the calls' tools, and binds their finds itself.

    With `lenient`, it supplies their missing inputs too.
    """
    if task.cut_off:
        return _cut_off(task.cut_off)
    draft = tidied(task.output, task.memory, lambda _: tools, by_operation=False)
    _check(draft)
    if lenient:
        draft.unresolved = [issue for issue in draft.unresolved if issue.code != "missing_parameter" or issue.path]
    return _result(task, draft)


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


def _check(draft: Draft) -> bool:
    """Whether errors are left that a change of form could not mend."""
    found = check(draft.calls, draft.tools, draft.memory)
    draft.issues += found
    draft.unresolved = draft.unnamed + errors_among(found)
    return bool(draft.unresolved)


def _check_again(draft: Draft) -> None:
    draft.unresolved = errors_among(check(draft.calls, draft.tools, draft.memory))


def _result(task: Task, draft: Draft) -> Refraction:
    report = Report(determination=not errors_among(draft.issues))
    result = Refraction(report=report, issues=draft.issues, unresolved=draft.unresolved, diff=_unchanged(task))
    if draft.unresolved:
        report.reason = f"No repair was found for this: {draft.unresolved[0].message}"
        if not draft.changes or any(issue.code not in _SHOWN_UNRESOLVED for issue in draft.unresolved):
            return result
    result.calls, result.changes, result.doubts = draft.calls, draft.changes, draft.doubts
    result.confirmations = draft.added_writes + [doubt.label for doubt in draft.doubts]
    result.asks = questions(draft.calls, task.memory)
    if draft.changes or draft.doubts:
        asked = questions([each.call for each in task.output.calls], task.memory)
        new_asks = [name for name in result.asks if name not in asked]
        result.diff = diff_of(task.output.lines(), draft.calls, new_asks, result.confirmations)
        result.diff += [f"? {liberty}" for liberty in task.output.liberties]
    return result


def _unchanged(task: Task) -> list[str]:
    return [f"  {each}" for each in task.output.calls]


def _cut_off(message: str) -> Refraction:
    issues = [Issue(code="cut_off", message=message, step=0, tool="")]
    return Refraction(report=Report(determination=False, reason=message), issues=issues, unresolved=issues)
