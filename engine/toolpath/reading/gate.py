"""The write gate: a write is planned only if the request asks for it, and no call silently drops a condition."""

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

_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Goal:
    prompt: str
    target: str | None
    known: KnownValues


@dataclass(frozen=True)
class Audit:
    """How well the calls of one tool cover their request. Both readers give this to the gate."""

    tool: ToolSchema
    is_requested: bool  # the request asks for the tool's own action
    unused: Sequence[str]  # words that no argument holds. The gate refuses a write, and asks before a read
    minor: Sequence[str] = ()  # unused words that the gate only asks about, even for a write
    values: Sequence[str] = ()  # the names and numbers that the plan must hold
    doubts: Sequence[str] = ()  # further questions, if the tool writes
    hedges: Sequence[str] = ()  # words such as "unless" or "later", which may retract or delay the request


def declined(prompt: str, code: DiagnosticCode, message: str, selection: Selection | None = None) -> Plan:
    selection = selection or Selection(tool=None, reason="no_match")
    return Plan(goal=prompt, selection=selection, diagnostics=[Diagnostic(code=code, message=message)])


def apply_gate(plan: Plan, goal: Goal, audits: list[Audit], doubts: list[str], missed: Sequence[str] = ()) -> Plan:
    """Returns the plan with the gate's questions, or an empty plan if it refuses any write.

    `missed` are the requests that no tool fits. They block a write, since one may be a condition on it.
    """
    refusals, questions, planned = [], [], argument_words(plan.steps)
    for audit in audits:
        unused = [*audit.unused, *(value for value in audit.values if bare_words(value) not in planned)]
        own = [*audit.doubts] if changes_data(audit.tool) else []
        if unused or audit.minor:
            own.append(f"{audit.tool.name} has no place for {_quoted([*unused, *audit.minor])}. Run it without that?")
        questions.append(" ".join(own))
        if changes_data(audit.tool) and goal.target is None:
            refusals.append(_refusal(audit, unused))
    if any(changes_data(audit.tool) for audit in audits):
        refusals += [f"No tool fits “{text}”. Nothing is written unless all can be done." for text in missed]
    if any(refusals):
        return declined(plan.goal, "refused", " ".join(filter(None, dict.fromkeys(refusals))), plan.selection)
    questions += [*(f"No tool fits “{text}”. Go ahead without it?" for text in missed), *doubts]
    questions += ["The prompt is too long to be read whole. Go ahead?"] * is_cut(plan.goal)
    questions = list(filter(None, dict.fromkeys(questions)))
    plan.diagnostics += [Diagnostic(code="unread", message=message) for message in questions]
    return with_doubts(plan, {f"confirm_{number}": message for number, message in enumerate(questions, 1)})


def changes_data(tool: ToolSchema) -> bool:
    """Returns whether the gate treats it as a write. Any tool of unknown effect still needs approval to run."""
    return tool.effect == "write" or (
        tool.effect == "unknown" and tool.metadata.ai_metadata.action not in (*READ_ACTIONS, "other")
    )


def argument_words(calls: Sequence[Call]) -> str:
    """Returns the `bare_words` of all their arguments."""
    return bare_words(json.dumps([call.arguments for call in calls], ensure_ascii=False, default=str))


def bare_words(text: str) -> str:
    """Returns the words without case, punctuation or escapes. Spaces surround each, so `in` matches whole words."""
    plain = re.sub(r"\\+u0024|\\+[nt]", " ", re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b", "", text))
    return " " + " ".join(re.findall(r"[^\W_]+", folded(plain))) + " "


def _refusal(audit: Audit, unused: list[str]) -> str:
    name = audit.tool.name
    if not audit.is_requested:
        return f"The request does not plainly ask for {name}, which writes."
    if audit.hedges:
        return f"{name} writes, and {_quoted(audit.hedges[:1])} may take the request back or put it off."
    return f"{name} writes, and has no place for {_quoted(unused)}." if unused else ""


def _quoted(phrases: Iterable[str]) -> str:
    return " and ".join(f"“{phrase[:_LONGEST_QUOTE]}”" for phrase in dict.fromkeys(phrases))
