"""Target selection: the tool that finishes a request, and a guard on a model's own choice."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from toolpath.search.clauses import requests_of
from toolpath.search.intent import asks_for
from toolpath.search.lessons import boosts_for
from toolpath.search.probes import probes_of, tuning_of
from toolpath.search.spelling import without_typos
from toolpath.search.wording import Wording, wording_of
from toolpath.session import Session
from toolpath.weights import finding as weights
from toolpath_cypher.queries import find
from toolpath_ingest.graph.lookup import the_one
from toolpath_ingest.model import ToolSchema

_MAX_REQUESTS = 10  # each costs a query
_TARGETS = 12
_RUNNERS_UP = 4

Reason = Literal[
    "given",
    "best_match",
    "no_match",
    "unsure",
    "proposal_agrees",
    "proposal_kept",
    "unknown_proposal",
    "action_mismatch",
    "stronger_evidence",
]


class Candidate(BaseModel):
    """`score` is its probability and `parts` its signals. `lookup` is a likely tool whose result this one takes."""

    name: str
    score: float
    parts: dict[str, float] = {}
    lookup: str | None = None


class Selection(BaseModel):
    """`probability` is that the chosen tool is the one meant. `margin` is its lead over the next best, and is negative
    if a weaker proposal was kept. With no tool, `runners_up` are those to choose from. The `reason` is:

    - `given` for a plan's given target, and `best_match` where there was no proposal;
    - `unsure` or `no_match` where no tool is likely enough, and some may fit or none does;
    - `proposal_agrees` or `proposal_kept` where the proposal is the best, or not clearly worse;
    - `unknown_proposal`, `action_mismatch` (read, write or delete) or `stronger_evidence` where it was overridden.
    """

    tool: ToolSchema | None
    reason: Reason
    overridden: bool = False
    proposed: str | None = None
    margin: float = 0.0
    probability: float = 0.0
    evidence: Candidate | None = None
    runners_up: list[Candidate] = []


@dataclass(frozen=True)
class Target:
    """`tool` is the cache's own, so it must be copied before it is changed or handed out."""

    tool: ToolSchema
    probability: float
    signals: dict[str, float]
    lookup: str | None = None

    def candidate(self) -> Candidate:
        parts = {name: round(value, 4) for name, value in self.signals.items()}
        return Candidate(name=self.tool.name, score=round(self.probability, 4), parts=parts, lookup=self.lookup)


def targets(session: Session, request: str) -> list[Target]:
    """Returns the candidates for one request, best first. The rest of the probability is that none fits."""
    return _ranked(session, wording_of(without_typos(session, request)), also=())


def select(session: Session, prompt: str, proposed: str | None) -> Selection:
    known = session.candidates([proposed])[proposed] if proposed else []
    requests = _requests(without_typos(session, prompt))
    session.vectors([request.gist for request in requests])  # in one batch
    if proposed and known:
        selection = _guard(session, requests, the_one(proposed, known))
    else:
        selection = _choose(session, requests)
        if proposed:
            selection.reason, selection.overridden = "unknown_proposal", True
    selection.proposed = proposed
    return selection


def _requests(prompt: str) -> list[Wording]:
    """Returns each of several requests with its remarks after it, or else the whole prompt."""
    clauses, requests = requests_of(prompt)[-_MAX_REQUESTS:], []
    for each in clauses:
        text = ". ".join([each.text, *each.quotes(each.remarks)]) if len(clauses) > 1 else prompt
        requests.append(replace(wording_of(text), is_question=each.is_question and not each.is_polite))
    return requests or [wording_of(prompt)]


def _ranked(session: Session, request: Wording, also: Iterable[str]) -> list[Target]:
    boosts = dict.fromkeys(also, 0.0) | boosts_for(session, request.text)
    tuning = tuning_of(session, int(weights.LIMITS["pool"]) + len(boosts))
    ranking = find.rank(session.reader, tuning, *probes_of(session, [request], boosts), rows=_TARGETS)
    return [
        Target(session.tools.parse(row["tool"]), row["probability"], row["signals"], row["lookup"]) for row in ranking
    ]


def _asked_for(request: Wording, ranking: list[Target]) -> list[Target]:
    """Returns the targets without the writes that the request does not ask for."""
    allowed = [each for each in ranking if not (request.is_question and each.tool.effect == "write")]
    return [each for each in allowed if asks_for(request.text, request.intent, each.tool)]


def _choose(session: Session, requests: list[Wording]) -> Selection:
    """Selects the tool of the last request that has a plausible one, since that finishes the job."""
    runners_up: list[Target] = []
    for request in reversed(requests):
        ranking = _asked_for(request, _ranked(session, request, also=()))
        if ranking and ranking[0].probability >= weights.LEAST_SELECTED:
            return selection_of(ranking[0], ranking, "best_match")
        if ranking and ranking[0].probability >= weights.LEAST_FIT:  # an earlier request's tool would not finish it
            runners_up = ranking
            break
        runners_up = max(runners_up, ranking, key=_total)
    return Selection(
        tool=None,
        reason="unsure" if _total(runners_up) >= weights.LEAST_FIT else "no_match",
        runners_up=[target.candidate() for target in runners_up[: _RUNNERS_UP + 1]],
    )


def _total(ranking: list[Target]) -> float:
    return sum(target.probability for target in ranking)


def _guard(session: Session, requests: list[Wording], proposal: ToolSchema) -> Selection:
    """Keeps a proposal that serves any one of the requests, or else overrides it."""
    siblings = find.siblings(session.reader, name=proposal.name) | {proposal.name: 0}
    verdicts = [_judge(request, _ranked(session, request, siblings), proposal, siblings) for request in requests]
    kept = [verdict for verdict in verdicts if not verdict.overridden]
    return max(kept, key=lambda verdict: verdict.margin) if kept else verdicts[-1]


def _judge(request: Wording, ranking: list[Target], proposal: ToolSchema, siblings: dict[str, int]) -> Selection:
    own = next(target for target in ranking if target.tool.name == proposal.name)
    allowed = _asked_for(request, ranking)
    if allowed[:1] == [own]:
        return selection_of(own, allowed, "proposal_agrees")

    def log_odds(target: Target) -> float:
        """Favours the proposal's source and resource, which may be right even where its action is wrong."""
        distance = siblings.get(target.tool.name)
        nearness = 0.0 if distance is None else 1 / (1 + distance / 2)
        bonus = weights.SIBLING * nearness + weights.SAME_SOURCE * (target.tool.source == proposal.source)
        return math.log(target.probability + 1e-30) + bonus

    fitting = [target for target in allowed if not request.intent.conflicts_with(target.tool)]
    if fitting and request.intent.conflicts_with(proposal):
        best = max(fitting, key=log_odds)
        # Many a POST only computes, so a read replaces it only if it is of the same resource.
        may_compute = proposal.metadata.ai_metadata.action in ("create", "execute") and not request.intent.writes
        if best.probability > own.probability and (best.tool.name in siblings or not may_compute):
            return selection_of(best, ranking, "action_mismatch")
    best = max(allowed, key=log_odds, default=own)
    if best.probability >= weights.LEAST_OVERRIDING and log_odds(best) - log_odds(own) > weights.OVERRIDING_LEAD:
        return selection_of(best, ranking, "stronger_evidence")
    return selection_of(own, ranking, "proposal_kept")


def selection_of(chosen: Target, ranking: list[Target], reason: Reason) -> Selection:
    others = [target for target in ranking if target is not chosen]
    return Selection(
        tool=chosen.tool.model_copy(deep=True),
        reason=reason,
        overridden=reason in ("action_mismatch", "stronger_evidence"),
        margin=round(chosen.probability - (others[0].probability if others else 0), 4),
        probability=round(chosen.probability, 4),
        evidence=chosen.candidate(),
        runners_up=[target.candidate() for target in others[:_RUNNERS_UP]],
    )
