"""Check, repair, and check the repair."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from collections.abc import Mapping as MappingOf
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.formats import prompt_of, read_calls
from toolpath.reading.clauses import check_prompt
from toolpath.repair.checks import check, questions
from toolpath.repair.draft import Draft
from toolpath.repair.edits import repair
from toolpath.repair.mappings import Mapping
from toolpath.repair.result import Issue, Refraction, Report, diff_of
from toolpath.session import Session
from toolpath_cypher.errors import DatabaseError, ModelError, QueryTimeoutError
from toolpath_ingest.model import ToolSchema


@dataclass(frozen=True)
class Task:
    calls: list[Call]
    memory: MappingOf[str, Any]
    query: str
    mappings: list[Mapping]
    may_insert: bool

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
        return cls(read_calls(sequence), memory or {}, prompt, listed, not given_only)


def checked(task: Task, tools: MappingOf[str, ToolSchema]) -> Refraction:
    """The verdict alone. For a sequence that is right, this is the whole answer."""
    issues = check(task.calls, tools, task.memory)
    diff = [f"  {call}" for call in task.calls]
    if _errors(issues):
        return Refraction(report=Report(determination=False), issues=issues, diff=diff)
    asks = questions(task.calls, task.memory)
    return Refraction(report=Report(determination=True), issues=issues, calls=task.calls, asks=asks, diff=diff)


def refract_in(session: Session, task: Task, *, by_operation: bool = False) -> Refraction:
    found = session.candidates(call.name for call in task.calls)
    tools = {name: candidates[0] for name, candidates in found.items() if len(candidates) == 1}
    result = checked(task, tools)
    if result.report.determination:
        return result
    by_operation = by_operation or any(name == tool.operation != tool.name for name, tool in tools.items())
    draft = Draft(
        session, read_calls(task.calls), tools, task.memory, task.query, task.mappings, task.may_insert, by_operation
    )
    repair(draft)
    result.unresolved = _errors(check(draft.calls, draft.tools, task.memory))
    if result.unresolved:
        result.report.reason = f"No repair was found for this: {result.unresolved[0].message}"
    if not draft.changes or any(issue.code != "wrong_type" for issue in result.unresolved):
        return result
    result.calls, result.changes, result.confirmations = draft.calls, draft.changes, draft.confirmations
    result.asks = questions(draft.calls, task.memory)
    new_asks = [name for name in result.asks if name not in questions(task.calls, task.memory)]
    result.diff = diff_of(task.calls, draft.calls, new_asks, draft.confirmations)
    return result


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


def _errors(issues: list[Issue]) -> list[Issue]:
    return [issue for issue in issues if issue.severity == "error"]
