"""From a prompt to a plan."""

from toolpath.finding.selection import Selection
from toolpath.interpreting.by_rules import Reading, read_for, read_prompt
from toolpath.planning.known import Known
from toolpath.planning.plan import Diagnostic, Plan
from toolpath.planning.resolver import Request, resolve
from toolpath.reading.clauses import is_cut
from toolpath.safety.doubts import with_doubts
from toolpath.safety.writes import Verdict, changes_data, judge
from toolpath.session import Session


def plan_for(session: Session, prompt: str, target: str | None, known: Known) -> Plan:
    if target is None:
        readings = read_prompt(session, prompt, known)
    else:
        readings = [read_for(session.tool(target), prompt, known)]
    calls = [call for each in readings if each.account for call in each.account.calls]
    if not calls:
        selection = readings[-1].selection if readings else Selection(tool=None, reason="no_match")
        return Plan(goal=prompt, selection=selection, diagnostics=[Diagnostic(code="no_target", message="No tool fits the goal.")])
    plan = resolve(session, Request(calls, known, prompt, is_read_by_rules=True))
    return judged(plan, readings, is_chosen=target is not None)


def judged(plan: Plan, readings: list[Reading], *, is_chosen: bool) -> Plan:
    """The plan with the gate's notes and questions. If it refuses one write, there is no plan: half may be worse."""
    served = [(each.selection.tool, each.account) for each in readings if each.selection.tool and each.account]
    verdicts = [judge(tool, account, plan.steps, is_chosen=is_chosen) for tool, account in served]
    missed = [f"No tool fits “{each.text}”." for each in readings if each.account is None]
    if any(changes_data(tool) for tool, _ in served):
        verdicts += [Verdict("refuse", f"{message} Nothing is written until all of the prompt can be done.") for message in missed]
        verdicts += [Verdict("ask", "The prompt is too long to be read whole. Go ahead?")] * is_cut(plan.goal)
    else:
        plan.diagnostics += [Diagnostic(code="no_target", message=message) for message in missed]
    plan.selection = next(each.selection for each in reversed(readings) if each.account)
    if refusals := [Diagnostic(code="refused", message=each.message) for each in verdicts if each.kind == "refuse"]:
        return Plan(goal=plan.goal, selection=plan.selection, diagnostics=refusals)
    plan.diagnostics += [Diagnostic(code="unread", message=each.message) for each in verdicts if each.kind != "go"]
    questions = dict.fromkeys(each.message for each in verdicts if each.kind == "ask")
    return with_doubts(plan, {f"confirm_{number}": message for number, message in enumerate(questions, 1)})
