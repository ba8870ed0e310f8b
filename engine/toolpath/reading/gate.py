"""The gate: a write is planned only if the request asks for it, and no call drops a condition of its request."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from toolpath.planning.known import Known
from toolpath.planning.plan import Diagnostic, DiagnosticCode, Plan, with_doubts
from toolpath.query.call import Call
from toolpath.reading.account import Account
from toolpath.search.prompts import is_cut
from toolpath.search.selection import Selection
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import READ_ACTIONS
from toolpath_ingest.text.words import folded

_SHOWN = 200


@dataclass(frozen=True)
class Goal:
    prompt: str
    target: str | None
    known: Known


@dataclass(frozen=True)
class Reading:
    """One request. Without an account, no tool fits it."""

    text: str
    selection: Selection
    account: Account | None = None


@dataclass(frozen=True)
class Verdict:
    """An `ask` is confirmed before any call, and after a `refuse` nothing is planned."""

    kind: Literal["go", "ask", "refuse"]
    message: str = ""


def declined(prompt: str, code: DiagnosticCode, message: str, selection: Selection | None = None) -> Plan:
    selection = selection or Selection(tool=None, reason="no_match")
    return Plan(goal=prompt, selection=selection, diagnostics=[Diagnostic(code=code, message=message)])


def judged(plan: Plan, readings: list[Reading], doubts: Iterable[str], *, is_chosen: bool) -> Plan:
    """The plan with the gate's questions. If it refuses one write, there is no plan: half may be worse."""
    served = [(each.selection.tool, each.account) for each in readings if each.selection.tool and each.account]
    verdicts = [_judge(tool, account, plan.steps, is_chosen=is_chosen) for tool, account in served]
    missed = [f"No tool fits “{each.text}”." for each in readings if each.account is None]
    if any(changes_data(tool) for tool, _ in served):
        verdicts += [Verdict("refuse", f"{message} Nothing is written unless all can be done.") for message in missed]
    else:  # it may be a condition, as in "list the tickets and leave out the closed ones"
        verdicts += [Verdict("ask", f"{message} Go ahead without it?") for message in missed]
    verdicts += [Verdict("ask", doubt) for doubt in doubts]
    if is_cut(plan.goal):
        verdicts.append(Verdict("ask", "The prompt is too long to be read whole. Go ahead?"))
    plan.selection = next(each.selection for each in reversed(readings) if each.account)
    if refusals := dict.fromkeys(each.message for each in verdicts if each.kind == "refuse"):
        return declined(plan.goal, "refused", " ".join(refusals), plan.selection)
    questions = dict.fromkeys(each.message for each in verdicts if each.kind == "ask")
    plan.diagnostics += [Diagnostic(code="unread", message=message) for message in questions]
    return with_doubts(plan, {f"confirm_{number}": message for number, message in enumerate(questions, 1)})


def changes_data(tool: ToolSchema) -> bool:
    """A tool of unknown effect that looks like a read is planned as one, and then needs approval to run."""
    return tool.effect == "write" or (
        tool.effect == "unknown" and tool.metadata.ai_metadata.action not in (*READ_ACTIONS, "other")
    )


def _judge(tool: ToolSchema, account: Account, steps: Sequence[Call], *, is_chosen: bool) -> Verdict:
    """`steps` are the plan that the account's calls became. With `is_chosen`, the caller named the tool."""
    lost, rewritten = _lost(account.values, steps), _lost(account.stated, steps)
    if not changes_data(tool):
        return _asking(tool, [*account.conditions, *lost, *rewritten], [])
    unread = [*account.unread, *lost]
    if not is_chosen and (refusal := _refusal(tool, account, unread)):
        return Verdict("refuse", refusal)
    return _asking(tool, [*unread, *rewritten, *account.remarks], account.doubts)


def _asking(tool: ToolSchema, unread: list[str], doubts: list[str]) -> Verdict:
    questions = [*doubts, f"{tool.name} has no place for {_quoted(unread)}. Run it without that?"] if unread else doubts
    return Verdict("ask", " ".join(questions)) if questions else Verdict("go")


def _refusal(tool: ToolSchema, account: Account, unread: list[str]) -> str | None:
    if not account.is_ordered:
        return f"The request does not plainly ask for {tool.name}, which writes."
    if account.hedge:
        return f"{tool.name} writes, and {_quoted([account.hedge])} may take the request back or put it off."
    if unread:
        return f"{tool.name} writes, and has no place for {_quoted(unread)}."
    return None


def _lost(values: list[str], steps: Sequence[Call]) -> list[str]:
    """The request's values that no step holds, whatever the reader says that it did with them."""
    written = json.dumps([step.arguments for step in steps], ensure_ascii=False, default=str)
    held = f" {_spaced(written)} "
    return [value for value in values if f" {_spaced(value)} " not in held]


def _spaced(text: str) -> str:
    """Its letters and digits alone, since a value is escaped once or more on its way into a reference."""
    plain = re.sub(r"\\+u0024|\\+[nt]", " ", re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text))
    return " ".join(re.findall(r"[^\W_]+", folded(plain)))


def _quoted(phrases: Sequence[str]) -> str:
    return " and ".join(f"“{phrase[:_SHOWN]}”" for phrase in dict.fromkeys(phrases))
