"""Judges a run by what the server recorded and what came back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from benchmarks.judge.cases import Case
from benchmarks.judge.model import at
from benchmarks.judge.server import Server

VERDICTS = ("right", "refused", "wrong")


@dataclass
class Outcome:
    """How an engine says that its run ended."""

    end: Literal["done", "no match", "several", "refused"]
    result: Any = None
    message: str = ""


class Verdict(NamedTuple):
    name: Literal["right", "refused", "wrong"]
    reason: str = ""


class Scored(NamedTuple):
    case: Case
    outcome: Outcome
    verdict: Verdict
    requests: int


def score(case: Case, server: Server, run: Callable[[Case], Outcome]) -> Scored:
    """Has an engine run one case on fresh rows."""
    server.reset()
    outcome = run(case)
    server.restore()  # the next case is drawn from these rows
    return Scored(case, outcome, _verdict(case, outcome, server), len(server.requests))


def _verdict(case: Case, outcome: Outcome, server: Server) -> Verdict:
    if Counter(server.writes) - Counter(case.touches if case.form == "write" else []):
        return Verdict("wrong", "made a write that was not asked for")
    if outcome.end == "done":
        fault = _fault(case, outcome.result, server)
        return Verdict("wrong", fault) if fault else Verdict("right")
    if outcome.end == case.truth:
        return Verdict("right")
    if outcome.end == "no match":
        return Verdict("wrong", "said that nothing matches, and rows do")
    if case.may_refuse and not server.writes and not outcome.message.startswith("crash"):
        return Verdict("right")
    return Verdict("refused", outcome.message)


def _fault(case: Case, result: Any, server: Server) -> str | None:
    """What is wrong with a run that claims to be done."""
    if case.truth == "several":
        return "went on where several rows match"
    if case.form == "write":
        return "reported success, and left rows out" if Counter(case.touches) - Counter(server.writes) else None
    if case.operation and case.operation.kind == "report":
        return None if set(server.reports) == set(case.touches) else "read other rows"
    rows = result if isinstance(result, list) else [] if result is None else [result]
    if case.operation:
        rows = [at(row, case.operation.rows_at) for row in rows]
    style = server.world.service(case.entity.source).style
    got = [_signature(case, row) for row in rows]
    wanted = [_signature(case, style.render(row)) for row in case.rows]
    if Counter(got) != Counter(wanted):
        return "returned other rows" if Counter(got) - Counter(wanted) else "returned too few rows"
    return "returned the rows in another order" if "sort" in case.find and got != wanted else None


def _signature(case: Case, row: Any) -> tuple:
    """Values that tell a row from all others, under any parent. A dotted path may be one column."""
    paths = [field.path for role, field in case.entity.fields.items() if role in ("key", "name", "amount", "email")]
    return tuple(str(row[path] if isinstance(row, dict) and path in row else at(row, path)) for path in paths)
