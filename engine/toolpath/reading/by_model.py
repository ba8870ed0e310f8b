"""Has a language model read a prompt. It searches, picks among the hits, writes calls, and may mend them once."""

import logging
from functools import partial

from toolpath.planning.plan import Plan
from toolpath.planning.resolver import Request, resolve
from toolpath.query.call import Call
from toolpath.reading.gate import Goal, Reading, declined, judged
from toolpath.reading.model import instructions
from toolpath.reading.model.chat import Chat, Reader
from toolpath.reading.model.checking import account_of
from toolpath.reading.model.replies import Reply, phrases_in, reply_in
from toolpath.repair.pipeline import Task, checked
from toolpath.search.budget import Budget
from toolpath.search.search import search
from toolpath.search.selection import Selection
from toolpath.session import Session, Sessions
from toolpath.weights.reading import TOOLS_SHOWN
from toolpath_cypher.errors import BindingError, InputError
from toolpath_ingest.model import ToolSchema

_log = logging.getLogger(__name__)


def plan_by_model(sessions: Sessions, reader: Reader, goal: Goal) -> Plan:
    """No session is open while the model thinks, since a session may be run again."""
    chat = Chat(reader, instructions.INSTRUCTIONS)
    tools = _tools_for(sessions, chat, goal)
    if not tools:
        return declined(goal.prompt, "no_target", "No tool fits the goal.")
    known = [*goal.known.entities, *goal.known.memory, *goal.known.context]
    cards = sessions.read(lambda session: instructions.cards_of(session, tools))
    question = instructions.asking_for_calls(goal.prompt, tools, cards, known)
    for _ in range(2):
        reply = reply_in(chat.say(question))
        if not reply.calls:
            return declined(goal.prompt, "no_target", "The reader found nothing to call.")
        try:
            return sessions.read(partial(_planned, goal=goal, tools=tools, reply=reply))
        except InputError as error:
            _log.info("The reader's calls cannot be used: %s", type(error).__name__)
            fault, question = str(error), instructions.asking_again(error)
    return declined(goal.prompt, "unbound", fault)


def _tools_for(sessions: Sessions, chat: Chat, goal: Goal) -> list[ToolSchema]:
    if (target := goal.target) is not None:
        return [sessions.read(lambda session: session.tool(target))]
    phrases = [*phrases_in(chat.say(instructions.asking_for_phrases(goal.prompt))), goal.prompt]
    return [hit.tool for hit in sessions.read(lambda session: search(session, phrases, Budget(TOOLS_SHOWN, None)))]


def _planned(session: Session, goal: Goal, tools: list[ToolSchema], reply: Reply) -> Plan:
    """Refraction mends only the form. A missing input is the planner's, and any other fault is the model's to mend."""
    shown = {tool.name: tool for tool in tools}
    mended = checked(Task.of(reply.calls, goal.known.memory, goal.prompt, None, given_only=True), shown, lenient=True)
    if mended.unresolved:
        raise BindingError(" ".join(issue.message for issue in mended.unresolved))
    plan = resolve(session, Request(mended.calls, goal.known, goal.prompt))
    by_tool: dict[str, list[Call]] = {}
    for call in mended.calls:
        by_tool.setdefault(call.name, []).append(call)
    readings = [
        Reading(goal.prompt, _selection(shown[name], goal), account_of(goal.prompt, shown[name], calls, reply.unread))
        for name, calls in by_tool.items()
        if name in shown
    ]
    return judged(plan, readings, [each.message for each in mended.doubts], is_chosen=goal.target is not None)


def _selection(tool: ToolSchema, goal: Goal) -> Selection:
    return Selection(tool=tool.model_copy(deep=True), reason="best_match" if goal.target is None else "given")
