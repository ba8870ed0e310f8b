"""The default reader: chooses a tool for each request of a prompt, and fills its arguments by the `rules`."""

import math
from dataclasses import replace

from toolpath.planning.cards import key_entities
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Plan
from toolpath.planning.resolver import Planner, PlanRequest
from toolpath.reading.gate import Audit, Goal, apply_gate, declined
from toolpath.reading.rules.audit import audit_of, is_requested, names_subject, penalty
from toolpath.reading.rules.finds import plan_matches
from toolpath.reading.rules.matching import match_tool
from toolpath.reading.rules.state import ToolMatch
from toolpath.search.clauses import Clause, requests_of, whole_request
from toolpath.search.intent import intent_of
from toolpath.search.selection import Selection, selection_of, targets
from toolpath.session import Session
from toolpath.weights import reading as weights
from toolpath_cypher.errors import BindingError, InputError
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.model import ToolSchema


def plan_by_rules(session: Session, goal: Goal) -> Plan:
    if goal.target is not None:
        (match,) = _matches(session, whole_request(goal.prompt), [session.tool(goal.target)], goal.known)
        given = Selection(tool=match.tool.model_copy(deep=True), reason="given")
        return _plan(session, goal, given, {match: audit_of(match)}, [])
    if len(requests := requests_of(goal.prompt)) > weights.MOST_REQUESTS:
        raise InputError(f"The prompt has more than the limit of {weights.MOST_REQUESTS} requests.")
    selection, audits, missed = Selection(tool=None, reason="no_match"), dict[ToolMatch, Audit](), []
    for request in requests:
        ranking = targets(session, request.span(request.all_tokens))
        likely = [each for each in ranking[: weights.TOOLS_READ] if each.probability >= weights.LEAST_READ]
        if not likely or sum(each.probability for each in ranking) < weights.LEAST_FITTING:
            missed.append(request.text)
            if not audits:
                selection.runners_up = [each.candidate() for each in likely]
            continue
        matches = _matches(session, request, [each.tool for each in likely], goal.known)
        best, audits[best] = _best({match: each.probability for match, each in zip(matches, likely, strict=True)})
        selection = selection_of(likely[matches.index(best)], ranking, "best_match")
    if not audits:
        return declined(goal.prompt, "no_target", "No tool fits the goal.", selection)
    return _plan(session, goal, selection, audits, missed)


def _plan(
    session: Session, goal: Goal, selection: Selection, audits: dict[ToolMatch, Audit], missed: list[str]
) -> Plan:
    planner = Planner(session, PlanRequest([], goal.known, goal.prompt, chains_values=True))
    try:
        plan, doubts = plan_matches(planner, [*audits])
    except BindingError as error:
        return declined(goal.prompt, "unbound", str(error))
    plan.selection = selection
    return apply_gate(plan, goal, [*audits.values()], doubts, missed)


def _matches(session: Session, request: Clause, tools: list[ToolSchema], known: KnownValues) -> list[ToolMatch]:
    if request.has_earlier and request.has_pronoun:  # "it" is in the earlier request, and not in memory or context
        known = KnownValues(known.entities)
    keys = sorted({key for tool in tools for key in key_entities(tool).values()})
    aliases = queries.aliases(session.reader, keys=keys) if keys else {}
    return [match_tool(request, tool, known, aliases) for tool in tools]


def _best(probabilities: dict[ToolMatch, float]) -> tuple[ToolMatch, Audit]:
    """Returns the likeliest match after penalties, and its audit. A write competes only if the request asks for it."""
    first = next(iter(probabilities))
    writes = [each for each in probabilities if each.writes and is_requested(each)]
    # Where several tools do the action, the request must name the entity, or else the user is asked.
    named = [each for each in writes if len(writes) == 1 or names_subject(each, count_guesses=False)]
    choices = [each for each in named or writes if probabilities[each] >= weights.LEAST_WRITTEN]
    if not (first.writes and first.request.verb and intent_of(first.request.text).writes):
        choices += [each for each in probabilities if not each.writes]
    if not choices:
        return first, replace(audit_of(first), is_requested=False)
    best = max(choices, key=lambda each: math.log(probabilities[each]) - penalty(each))
    audit = audit_of(best)
    if best in writes and not named:
        doubt = f"The request does not say what kind of thing it means. Is it for {best.tool.name}?"
        audit = replace(audit, doubts=[*audit.doubts, doubt])
    return best, audit
