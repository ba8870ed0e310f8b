"""Chooses a tool for each request of a prompt, and has the rules read the request into it."""

import math
from dataclasses import replace

from toolpath.planning import resolver
from toolpath.planning.cards import key_entities
from toolpath.planning.known import Known
from toolpath.planning.plan import Plan
from toolpath.reading.finds import planned
from toolpath.reading.gate import Account, Goal, changes_data, declined, judged
from toolpath.reading.rules.accounts import account_of, is_ordered, misfit_of, says_subject
from toolpath.reading.rules.reader import read
from toolpath.reading.rules.requests import PromptClause, requests_of, whole_request
from toolpath.reading.rules.sheet import Sheet
from toolpath.reading.rules.things import PRONOUNS
from toolpath.search.intent import intent_of
from toolpath.search.selection import Selection, selection_of, targets
from toolpath.session import Session
from toolpath.weights import reading as weights
from toolpath_cypher.errors import BindingError, InputError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import ToolSchema


def plan_by_rules(session: Session, goal: Goal) -> Plan:
    requests = requests_of(goal.prompt) if goal.target is None else [whole_request(goal.prompt)]
    if len(requests) > weights.MOST_REQUESTS:
        raise InputError(f"The prompt has more than the limit of {weights.MOST_REQUESTS} requests.")
    if goal.target is None:
        chosen = [_chosen(session, each, goal.known, has_earlier=at > 0) for at, each in enumerate(requests)]
    else:
        (sheet,) = _sheets(session, requests[0], [session.tool(goal.target)], goal.known)
        chosen = [(Selection(tool=sheet.tool.model_copy(deep=True), reason="given"), account_of(sheet))]
    if not (accounts := [account for _, account in chosen if account]):
        return declined(goal.prompt, "no_target", "No tool fits the goal.", chosen[-1][0] if chosen else None)
    planner = resolver.Planner(session, resolver.PlanRequest([], goal.known, goal.prompt, chains_values=True))
    try:
        plan, doubts = planned(planner, accounts)
    except BindingError as error:
        return declined(goal.prompt, "unbound", str(error))
    plan.selection = next(selection for selection, account in reversed(chosen) if account)
    missed = [request.text for request, (_, account) in zip(requests, chosen, strict=True) if account is None]
    return judged(plan, goal, accounts, doubts, missed)


def _chosen(
    session: Session, request: PromptClause, known: Known, *, has_earlier: bool
) -> tuple[Selection, Account | None]:
    """Of the likely tools, the one that has a place for most of the request. There is no account if none fits."""
    ranking = targets(session, request.text_with_remarks)
    likely = [each for each in ranking[: weights.TOOLS_READ] if each.probability >= weights.LEAST_READ]
    if not likely or sum(each.probability for each in ranking) < weights.LEAST_FITTING:
        return Selection(tool=None, reason="no_match", runners_up=[each.candidate() for each in likely]), None
    if has_earlier and any(token.word in PRONOUNS for token in request.tokens):
        known = Known(known.entities)  # "it" is the thing of the earlier request, and not of the context
    sheets = _sheets(session, request, [each.tool for each in likely], known, has_earlier=has_earlier)
    target = dict(zip(sheets, likely, strict=True))

    writes = [each for each in sheets if changes_data(each.tool) and is_ordered(each)]
    # Where several tools do the action, the request says what kind of thing it means, or else the user is asked.
    sure = [each for each in writes if len(writes) == 1 or says_subject(each, by_guess=False)]
    choices = [each for each in sure or writes if target[each].probability >= weights.LEAST_WRITTEN]
    if not (request.verb and intent_of(request.text).writes and changes_data(likely[0].tool)):
        choices += [each for each in sheets if not changes_data(each.tool)]
    best = max(choices, key=lambda each: math.log(target[each].probability) - misfit_of(each), default=sheets[0])
    account = account_of(best) if choices else replace(account_of(best), is_ordered=False)
    if best in writes and not sure:
        doubt = f"The request does not say what kind of thing it means. Is it for {best.tool.name}?"
        account = replace(account, doubts=[*account.doubts, doubt])
    return selection_of(target[best], ranking, "best_match"), account


def _sheets(
    session: Session, request: PromptClause, tools: list[ToolSchema], known: Known, *, has_earlier: bool = False
) -> list[Sheet]:
    keys = sorted({key for tool in tools for key in key_entities(tool).values()})
    aliases = queries.aliases(session.reader, keys=keys) if keys else {}
    return [read(Sheet(request, tool, has_earlier=has_earlier, aliases=aliases), known) for tool in tools]
