"""Chooses a tool for each request of a prompt, and has the rules read the request into it."""

import math
from dataclasses import replace

from toolpath.planning import resolver
from toolpath.planning.cards import key_entities
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Plan
from toolpath.reading.gate import Account, Goal, changes_data, declined, judged
from toolpath.reading.rules.accounts import account_of, is_ordered, misfit_of, says_subject
from toolpath.reading.rules.finds import planned
from toolpath.reading.rules.matching import ToolMatch
from toolpath.reading.rules.phrases import PRONOUNS
from toolpath.reading.rules.requests import Clause, requests_of, whole_request
from toolpath.search.intent import intent_of
from toolpath.search.selection import Selection, Target, selection_of, targets
from toolpath.session import Session
from toolpath.weights import reading as weights
from toolpath_cypher.errors import BindingError, InputError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import ToolSchema


def plan_by_rules(session: Session, goal: Goal) -> Plan:
    requests = requests_of(goal.prompt) if goal.target is None else [whole_request(goal.prompt)]
    if len(requests) > weights.MOST_REQUESTS:
        raise InputError(f"The prompt has more than the limit of {weights.MOST_REQUESTS} requests.")
    selection, fallback, chosen, missed = None, None, list[tuple[ToolMatch, Account]](), []
    for at, request in enumerate(requests):
        if goal.target is not None:
            (match,) = _matches(session, request, [session.tool(goal.target)], goal.known)
            selection = Selection(tool=match.tool.model_copy(deep=True), reason="given")
            chosen.append((match, account_of(match)))
        elif likely := _likely(ranking := targets(session, request.span(request.tokens + request.remarks))):
            # "It" is the thing of the earlier request, and not of the context.
            known = (
                KnownValues(goal.known.entities)
                if at and any(e.word in PRONOUNS for e in request.tokens)
                else goal.known
            )
            matches = _matches(session, request, [each.tool for each in likely], known, has_earlier=at > 0)
            chosen.append(_best(dict(zip(matches, (each.probability for each in likely), strict=True))))
            selection = selection_of(likely[matches.index(chosen[-1][0])], ranking, "best_match")
        else:
            missed.append(request.text)
            near = [
                each.candidate() for each in ranking[: weights.TOOLS_READ] if each.probability >= weights.LEAST_READ
            ]
            fallback = Selection(tool=None, reason="no_match", runners_up=near)
    if selection is None:
        return declined(goal.prompt, "no_target", "No tool fits the goal.", fallback)
    planner = resolver.Planner(session, resolver.PlanRequest([], goal.known, goal.prompt, chains_values=True))
    try:
        plan, doubts = planned(planner, [match for match, _ in chosen])
    except BindingError as error:
        return declined(goal.prompt, "unbound", str(error))
    plan.selection = selection
    return judged(plan, goal, [account for _, account in chosen], doubts, missed)


def _likely(ranking: list[Target]) -> list[Target]:
    if sum(each.probability for each in ranking) < weights.LEAST_FITTING:
        return []
    return [each for each in ranking[: weights.TOOLS_READ] if each.probability >= weights.LEAST_READ]


def _best(probabilities: dict[ToolMatch, float]) -> tuple[ToolMatch, Account]:
    """The tool that has a place for most of the request, and its account for the gate."""
    first = next(iter(probabilities))
    writes = [each for each in probabilities if changes_data(each.tool) and is_ordered(each)]
    # Where several tools do the action, the request says what kind of thing it means, or else the user is asked.
    sure = [each for each in writes if len(writes) == 1 or says_subject(each, by_guess=False)]
    choices = [each for each in sure or writes if probabilities[each] >= weights.LEAST_WRITTEN]
    if not (first.request.verb and intent_of(first.request.text).writes and changes_data(first.tool)):
        choices += [each for each in probabilities if not changes_data(each.tool)]
    if not choices:
        return first, replace(account_of(first), is_ordered=False)
    best = max(choices, key=lambda each: math.log(probabilities[each]) - misfit_of(each))
    account = account_of(best)
    if best in writes and not sure:
        doubt = f"The request does not say what kind of thing it means. Is it for {best.tool.name}?"
        account = replace(account, doubts=[*account.doubts, doubt])
    return best, account


def _matches(
    session: Session, request: Clause, tools: list[ToolSchema], known: KnownValues, *, has_earlier: bool = False
) -> list[ToolMatch]:
    keys = sorted({key for tool in tools for key in key_entities(tool).values()})
    aliases = queries.aliases(session.reader, keys=keys) if keys else {}
    return [ToolMatch(request, tool, known, aliases, has_earlier=has_earlier) for tool in tools]
