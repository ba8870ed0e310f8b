"""What becomes of a plan once the gate has judged each request's reading."""

from dataclasses import dataclass

from toolpath.planning.known import Known
from toolpath.planning.plan import Diagnostic, DiagnosticCode, Plan
from toolpath.reading.account import Account
from toolpath.reading.prompts import is_cut
from toolpath.safety.doubts import with_doubts
from toolpath.safety.writes import Verdict, changes_data, judge
from toolpath.search.selection import Selection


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


def declined(prompt: str, code: DiagnosticCode, message: str, selection: Selection | None = None) -> Plan:
    selection = selection or Selection(tool=None, reason="no_match")
    return Plan(goal=prompt, selection=selection, diagnostics=[Diagnostic(code=code, message=message)])


def judged(plan: Plan, readings: list[Reading], *, is_chosen: bool) -> Plan:
    """The plan with the gate's questions. If it refuses one write, there is no plan: half may be worse."""
    served = [(each.selection.tool, each.account) for each in readings if each.selection.tool and each.account]
    verdicts = [judge(tool, account, plan.steps, is_chosen=is_chosen) for tool, account in served]
    missed = [f"No tool fits “{each.text}”." for each in readings if each.account is None]
    if any(changes_data(tool) for tool, _ in served):
        verdicts += [Verdict("refuse", f"{message} Nothing is written unless all can be done.") for message in missed]
    else:  # it may be a condition, as in "list the tickets and leave out the closed ones"
        verdicts += [Verdict("ask", f"{message} Go ahead without it?") for message in missed]
    if is_cut(plan.goal):
        verdicts.append(Verdict("ask", "The prompt is too long to be read whole. Go ahead?"))
    plan.selection = next(each.selection for each in reversed(readings) if each.account)
    if refusals := dict.fromkeys(each.message for each in verdicts if each.kind == "refuse"):
        return declined(plan.goal, "refused", " ".join(refusals), plan.selection)
    questions = dict.fromkeys(each.message for each in verdicts if each.kind == "ask")
    plan.diagnostics += [Diagnostic(code="unread", message=message) for message in questions]
    return with_doubts(plan, {f"confirm_{number}": message for number, message in enumerate(questions, 1)})
