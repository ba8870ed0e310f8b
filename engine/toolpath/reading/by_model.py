"""Reads a prompt with a language model, which searches, picks among the hits, writes calls, and may retry once."""

import logging
from functools import partial

from toolpath.planning.plan import Plan
from toolpath.planning.resolver import PlanRequest, resolve
from toolpath.reading.gate import Goal, apply_gate, declined
from toolpath.reading.model import instructions
from toolpath.reading.model.chat import Chat, Reader
from toolpath.reading.model.checking import audit_calls
from toolpath.repair.pipeline import Task, checked
from toolpath.search.budget import Budget
from toolpath.search.search import search
from toolpath.search.selection import Reason, Selection
from toolpath.session import Session, Sessions
from toolpath.weights.reading import MOST_PHRASES, TOOLS_SHOWN
from toolpath_cypher.errors import BindingError, InputError
from toolpath_ingest.model import Json, ToolSchema

_log = logging.getLogger(__name__)


def plan_by_model(sessions: Sessions, reader: Reader, goal: Goal) -> Plan:
    """Returns the model's plan. No session is open while the model thinks, since a session may be run again."""
    chat = Chat(reader, instructions.INSTRUCTIONS)
    answer = _object_in(chat.say(instructions.asking_for_phrases(goal.prompt))) if goal.target is None else {}
    phrases = [each[:200] for each in _listed(answer.get("phrases"))][:MOST_PHRASES]
    tools, cards = sessions.read(partial(_offer, goal=goal, phrases=phrases))
    if not tools:
        return declined(goal.prompt, "no_target", "No tool fits the goal.")
    known = [*goal.known.entities, *goal.known.memory, *goal.known.context]
    question = instructions.asking_for_calls(goal.prompt, tools, cards, known)
    for _ in range(2):
        reply = chat.say(question)
        if not reply or _object_in(reply).get("calls") == []:
            return declined(goal.prompt, "no_target", "The reader found nothing to call.")
        try:
            return sessions.read(partial(_planned, goal=goal, tools=tools, reply=reply))
        except InputError as error:
            _log.info("The reader's calls cannot be used: %s", type(error).__name__)
            fault, question = str(error), instructions.asking_again(error)
    return declined(goal.prompt, "unbound", fault)


def _offer(session: Session, goal: Goal, phrases: list[str]) -> tuple[list[ToolSchema], Json]:
    """Returns the tools to show the model, and their cards."""
    if goal.target is None:
        tools = [hit.tool for hit in search(session, [*phrases, goal.prompt], Budget(TOOLS_SHOWN, None))]
    else:
        tools = [session.tool(goal.target)]
    return tools, instructions.cards_of(session, tools)


def _planned(session: Session, goal: Goal, tools: list[ToolSchema], reply: str) -> Plan:
    """Returns the reply's plan. Repair fixes its form and the planner its missing inputs. Other errors are raised."""
    shown = {tool.name: tool for tool in tools}
    repaired = checked(Task.of(reply, goal.known.memory, goal.prompt, None, given_only=True), shown, lenient=True)
    if repaired.unresolved:
        raise BindingError(" ".join(issue.message for issue in repaired.unresolved))
    plan = resolve(session, PlanRequest(repaired.calls, goal.known, goal.prompt))
    unread = _listed(_object_in(reply).get("unread"))
    audits = [
        audit_calls(goal.prompt, shown[name], [call for call in repaired.calls if call.name == name], unread)
        for name in dict.fromkeys(call.name for call in repaired.calls if call.name in shown)
    ]
    reason: Reason = "best_match" if goal.target is None else "given"
    plan.selection = Selection(tool=audits[-1].tool.model_copy(deep=True), reason=reason)
    return apply_gate(plan, goal, audits, [each.message for each in repaired.doubts])


def _object_in(text: str) -> Json:
    """Returns the last JSON object in a reply, however it is wrapped."""
    import json_repair

    value = json_repair.loads(text)
    return next((each for each in (value[::-1] if isinstance(value, list) else [value]) if isinstance(each, dict)), {})


def _listed(value: object) -> list[str]:
    return [str(each) for each in (value if isinstance(value, list) else [value]) if each]
