"""Chooses a tool for each request of a prompt, and has the rules read the request into it."""

import math
from dataclasses import replace
from typing import NamedTuple

from toolpath.planning import resolver
from toolpath.planning.cards import key_entities
from toolpath.planning.known import Known
from toolpath.planning.plan import Plan
from toolpath.reading.account import Account
from toolpath.reading.finds import with_finds
from toolpath.reading.gate import Goal, Reading, changes_data, declined, judged
from toolpath.reading.rules.blanks import Aliases
from toolpath.reading.rules.reader import read
from toolpath.reading.rules.requests import Request, requests_of, whole_request
from toolpath.reading.rules.things import PRONOUNS
from toolpath.search.intent import intent_of
from toolpath.search.selection import Selection, Target, selection_of, targets
from toolpath.session import Session
from toolpath.weights import reading as weights
from toolpath_cypher.errors import BindingError, InputError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import Json, ToolSchema


class _Option(NamedTuple):
    target: Target
    account: Account


def plan_by_rules(session: Session, goal: Goal) -> Plan:
    readings = (
        _read_prompt(session, goal) if goal.target is None else [_read_for(session, session.tool(goal.target), goal)]
    )
    calls = [call for each in readings if each.account for call in each.account.calls]
    if not calls:
        return declined(
            goal.prompt, "no_target", "No tool fits the goal.", readings[-1].selection if readings else None
        )
    try:
        calls, doubts = with_finds(session, calls, goal.known, goal.prompt)
        plan = resolver.resolve(session, resolver.Request(calls, goal.known, goal.prompt, chains_values=True))
    except BindingError as error:
        return declined(goal.prompt, "unbound", str(error))
    return judged(plan, readings, doubts, is_chosen=goal.target is not None)


def _read_prompt(session: Session, goal: Goal) -> list[Reading]:
    requests = requests_of(goal.prompt)
    if len(requests) > weights.MOST_REQUESTS:
        raise InputError(f"The prompt has more than the limit of {weights.MOST_REQUESTS} requests.")
    return [_read_request(session, each, goal.known, has_earlier=at > 0) for at, each in enumerate(requests)]


def _read_for(session: Session, tool: ToolSchema, goal: Goal) -> Reading:
    account = read(whole_request(goal.prompt), tool, _given(tool, goal.known), aliases=_aliases(session, [tool]))
    return Reading(goal.prompt, Selection(tool=tool.model_copy(deep=True), reason="given"), account)


def _read_request(session: Session, request: Request, known: Known, *, has_earlier: bool) -> Reading:
    """Of the likely tools, the one that has a place for most of the request."""
    ranking = targets(session, request.text_with_remarks)
    likely = [each for each in ranking[: weights.TOOLS_READ] if each.probability >= weights.LEAST_READ]
    if not likely or sum(each.probability for each in ranking) < weights.LEAST_FITTING:
        runners_up = [each.candidate() for each in likely]
        return Reading(request.text, Selection(tool=None, reason="no_match", runners_up=runners_up))

    if has_earlier and any(token.word in PRONOUNS for token in request.tokens):
        known = Known(known.entities)  # "it" is the thing of the earlier request, and not of the context
    aliases = _aliases(session, [each.tool for each in likely])
    options = [
        _Option(each, read(request, each.tool, _given(each.tool, known), has_earlier=has_earlier, aliases=aliases))
        for each in likely
    ]
    choices = _ordered_writes(options)
    if not (request.verb and intent_of(request.text).writes and changes_data(likely[0].tool)):
        choices += [each for each in options if not changes_data(each.target.tool)]
    to_refuse = _Option(likely[0], Account(options[0].account.calls, is_ordered=False))
    target, account = max(choices, key=_standing, default=to_refuse)
    return Reading(request.text, selection_of(target, ranking, "best_match"), account)


def _ordered_writes(options: list[_Option]) -> list[_Option]:
    """Where several tools do the action, the request says what kind of thing it means, or else the user is asked."""
    ordered = [each for each in options if changes_data(each.target.tool) and each.account.is_ordered]
    if len(ordered) > 1:
        ordered = [each for each in ordered if not each.account.guesses_its_subject] or [*map(_doubted, ordered)]
    return [each for each in ordered if each.target.probability >= weights.LEAST_WRITTEN]


def _doubted(option: _Option) -> _Option:
    doubt = f"The request does not say what kind of thing it means. Is it for {option.target.tool.name}?"
    return _Option(option.target, replace(option.account, doubts=[*option.account.doubts, doubt]))


def _standing(option: _Option) -> float:
    target, account = option
    loss = weights.UNREAD_VALUE * len(account.unread_values) + weights.VAGUE * account.is_vague
    loss += weights.UNSPOKEN_KEY * account.unspoken_keys
    if changes_data(target.tool):
        loss += weights.UNREAD_BY_WRITE * len(account.unread)
    else:
        loss += weights.UNREAD_BY_READ * len(" ".join(account.conditions).split())
    return math.log(target.probability) - loss


def _aliases(session: Session, tools: list[ToolSchema]) -> Aliases:
    return queries.aliases(session.reader, keys=sorted({key for tool in tools for key in key_entities(tool).values()}))


def _given(tool: ToolSchema, known: Known) -> Json:
    """What the caller knows of a tool's arguments. Only `entities` outrank the words of a request for a write."""
    values = {each.name: known.value_for(tool, each.name, each.field) for each in tool.metadata.api_contract.consumes}
    return {
        name: each.value for name, each in values.items() if each and (each.origin == "entity" or tool.effect == "read")
    }
