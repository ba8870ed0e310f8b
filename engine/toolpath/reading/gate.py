"""The gate: a write is planned only if the request asks for it, and no call drops a condition of its request."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Diagnostic, DiagnosticCode, Plan, with_doubts
from toolpath.query.call import Call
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
    known: KnownValues


@dataclass(frozen=True)
class Account:
    """What a reader made of one request for one tool. The gate judges this, whoever the reader was."""

    tool: ToolSchema
    is_ordered: bool  # the request asks for the tool's own action
    unread: Sequence[str]  # its words that have no place in the calls: they stop a write, and a read asks
    asides: Sequence[str] = ()  # such words that even a write only asks about
    values: Sequence[str] = ()  # its names and numbers, which the plan must hold
    doubts: Sequence[str] = ()  # further questions, if the tool writes
    hedges: Sequence[str] = ()  # words beside the request that may take it back or put it off


def declined(prompt: str, code: DiagnosticCode, message: str, selection: Selection | None = None) -> Plan:
    selection = selection or Selection(tool=None, reason="no_match")
    return Plan(goal=prompt, selection=selection, diagnostics=[Diagnostic(code=code, message=message)])


def judged(plan: Plan, goal: Goal, accounts: list[Account], doubts: list[str], missed: Sequence[str] = ()) -> Plan:
    """The plan with the gate's questions. If it refuses one write, there is no plan: half may be worse.

    `missed` are the requests that no tool fits. One may be a condition, as "and leave out the closed ones" is.
    """
    refusals, questions, held = [], [], held_by(plan.steps)
    for each in accounts:
        unread = [*each.unread, *(value for value in each.values if f" {spaced(value)} " not in held)]
        writes = changes_data(each.tool)
        refusals += [_refusal(each, unread)] if writes and goal.target is None else []
        left = [f"{each.tool.name} has no place for {_quoted([*unread, *each.asides])}. Run it without that?"]
        questions.append(" ".join([*(each.doubts if writes else ()), *(left if unread or each.asides else ())]))
    if any(changes_data(each.tool) for each in accounts):
        refusals += [f"No tool fits “{text}”. Nothing is written unless all can be done." for text in missed]
    if any(refusals):
        return declined(plan.goal, "refused", " ".join(filter(None, dict.fromkeys(refusals))), plan.selection)
    questions += [*(f"No tool fits “{text}”. Go ahead without it?" for text in missed), *doubts]
    questions += ["The prompt is too long to be read whole. Go ahead?"] * is_cut(plan.goal)
    questions = list(filter(None, dict.fromkeys(questions)))
    plan.diagnostics += [Diagnostic(code="unread", message=message) for message in questions]
    return with_doubts(plan, {f"confirm_{number}": message for number, message in enumerate(questions, 1)})


def changes_data(tool: ToolSchema) -> bool:
    """A tool of unknown effect that looks like a read is planned as one, and then needs approval to run."""
    return tool.effect == "write" or (
        tool.effect == "unknown" and tool.metadata.ai_metadata.action not in (*READ_ACTIONS, "other")
    )


def held_by(calls: Sequence[Call]) -> str:
    """The words of their arguments, each between spaces."""
    return f" {spaced(json.dumps([call.arguments for call in calls], ensure_ascii=False, default=str))} "


def spaced(text: str) -> str:
    """Its letters and digits alone, since a value is escaped once or more on its way into a reference."""
    plain = re.sub(r"\\+u0024|\\+[nt]", " ", re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text))
    return " ".join(re.findall(r"[^\W_]+", folded(plain)))


def _refusal(account: Account, unread: list[str]) -> str:
    name = account.tool.name
    if not account.is_ordered:
        return f"The request does not plainly ask for {name}, which writes."
    if account.hedges:
        return f"{name} writes, and {_quoted(account.hedges[:1])} may take the request back or put it off."
    return f"{name} writes, and has no place for {_quoted(unread)}." if unread else ""


def _quoted(phrases: Iterable[str]) -> str:
    return " and ".join(f"“{phrase[:_SHOWN]}”" for phrase in dict.fromkeys(phrases))
