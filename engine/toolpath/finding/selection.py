"""Target selection: the tool that finishes a request, and a guard on a model's own choice."""

import math
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from toolpath.finding.ranking import Candidate, Request, Scored, rank
from toolpath.finding.search import LEAST_FIT
from toolpath.reading.clauses import Clause, split_clauses
from toolpath.reading.intent import conflicts, is_called_by_name, may_act
from toolpath.reading.mentions import mentions_in
from toolpath.reading.phrases import conjuncts, focus
from toolpath.session import Session
from toolpath_ingest.graph.lookup import the_one
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import terms

WEIGHTS = {
    # Guarding a proposal.
    "sibling": 0.45,  # for a tool on the proposal's own resource
    "override_margin": 0.45,
    "mismatch_margin": 0.05,  # how far the right action may trail the wrong one
    "far_better": 2.0,
    # The least that a second target needs: shares of the best fit and score, and closeness to its focus.
    "further_fit": 0.3,
    "further_score": 0.6,
    "further_focus": 0.2,
}

_SHARPNESS = 12.0  # turns a lead in score into odds
_SCORE_OF_NOTHING = 0.45

Reason = Literal[
    "given",
    "best_match",
    "no_match",
    "proposal_agrees",
    "proposal_kept",
    "unknown_proposal",
    "action_mismatch",
    "stronger_evidence",
]


class Selection(BaseModel):
    """`margin` is the chosen tool's lead over the next best, and is negative if a weaker proposal was kept."""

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
    tool: ToolSchema
    probability: float


def targets(session: Session, request: str) -> list[Target]:
    """The tools that may finish one request, best first. What their probabilities lack of 1 is that none does."""
    clause = Clause(request)
    (ranking,) = rank(session, request, [Request(clause, clause)], [])
    return [Target(each.tool, _probability(each, ranking)) for each in ranking]


def _probability(chosen: Scored, ranking: list[Scored]) -> float:
    scores = [_SCORE_OF_NOTHING, *(each.score for each in ranking)]
    return 1 / sum(math.exp(_SHARPNESS * (score - chosen.score)) for score in scores)


def select(session: Session, prompt: str, proposed: str | None) -> Selection:
    known = session.candidates([proposed])[proposed] if proposed else []
    proposal = the_one(proposed, known) if proposed and known else None
    clauses = _requests(prompt)
    rows = session.reader.rows("find/siblings", name=proposal.name) if proposal else []
    siblings = {row["name"]: row["distance"] for row in rows} | ({proposal.name: 0} if proposal else {})
    requests = [Request(clause, clause) for clause in clauses]
    rankings = rank(session, prompt, requests, [*siblings])
    if proposal is None:
        found = _targets(requests, rankings)
        selection = (
            _selection(found[-1][1][0], found[-1][1], "best_match")
            if found
            else Selection(tool=None, reason="no_match")
        )
        update = {"reason": "unknown_proposal", "overridden": True, "proposed": proposed} if proposed else {}
        return selection.model_copy(update=update)
    verdicts = [_judge(proposal, siblings, clause, ranking) for clause, ranking in zip(clauses, rankings, strict=True)]
    # A proposal that serves any one of several requests is right.
    verdict = min(reversed(verdicts), key=lambda each: (each.overridden, -each.margin * (not each.overridden)))
    return verdict.model_copy(update={"proposed": proposed})


def select_targets(session: Session, prompt: str) -> list[tuple[Clause, Selection]]:
    """A target for each thing that the prompt asks for, in its order."""
    requests = [Request(clause, part) for clause in _requests(prompt) for part in [clause, *conjuncts(clause)]]
    targets = _targets(requests, rank(session, prompt, requests, []))
    return [(clause, _selection(ranking[0], ranking, "best_match")) for clause, ranking in targets]


def _requests(prompt: str) -> list[Clause]:
    """The prompt's requests. A sentence that only gives background joins the one that it stands by."""
    merged: list[str] = []
    background = ""
    for clause in split_clauses(prompt):
        if clause.is_request:
            merged.append(f"{clause.text}. {background}".strip(". "))
            background = ""
        elif merged:
            merged[-1] += f". {clause.text}"
        else:
            background = f"{background}. {clause.text}".strip(". ")
    return [Clause(text) for text in merged] or [Clause(prompt)]


def _eligible(clause: Clause, ranking: list[Scored]) -> list[Scored]:
    if max((max(each.fit, each.row["parts"]["focus"] / 2) for each in ranking), default=0) < LEAST_FIT:
        return []
    return [each for each in ranking if may_act(clause, each.tool) or is_called_by_name(clause, each.tool)]


def _targets(requests: list[Request], rankings: list[list[Scored]]) -> list[tuple[Clause, list[Scored]]]:
    targets: list[tuple[Clause, list[Scored]]] = []
    covered: set[str] = set()
    best = max((each.fit for ranking in rankings for each in ranking), default=0)
    for request, ranking in zip(requests, rankings, strict=True):
        eligible = _eligible(request.clause, ranking)
        if not eligible or eligible[0].fit < WEIGHTS["further_fit"] * best * (len(requests) > 1):
            continue
        is_listed = request.part is not request.clause
        chosen = [earlier[0].tool.name for _, earlier in targets]
        if is_listed or not mentions_in(request.clause.text):  # with no new value, a repeat would add nothing
            eligible = [
                each
                for each in eligible
                if each.tool.name not in chosen and each.score > WEIGHTS["further_score"] * eligible[0].score
            ]
        if not eligible:
            continue
        top = eligible[0]
        # A further target must bring something that the request names and no earlier target has.
        news = set(top.row["subject"]) & set(terms(focus(request.part)) if is_listed else request.part.terms) - covered
        is_new = bool(news) or top.row["parts"]["focus"] > WEIGHTS["further_focus"]
        if is_listed and (not is_new or top.tool.effect == "write"):
            continue
        if not targets or is_new or top.tool.name in chosen or request.clause.asks_to_write:
            targets.append((request.clause, eligible))
            covered |= set(top.row["subject"])
    return targets


def _judge(proposal: ToolSchema, siblings: dict[str, int], clause: Clause, ranking: list[Scored]) -> Selection:
    own = next((each for each in ranking if each.tool.name == proposal.name), None)
    eligible = _eligible(clause, ranking)
    if own is None or not eligible:
        return Selection(tool=proposal, reason="proposal_kept")
    if eligible[0] is own:
        return _selection(own, eligible, "proposal_agrees")

    def with_kinship(each: Scored) -> float:
        """The model's choice of source and resource still counts, even where its action is wrong."""
        kinship = 1 / (1 + siblings[each.tool.name] / 2) if each.tool.name in siblings else 0.0
        return each.score + WEIGHTS["sibling"] * (kinship + (each.tool.source == proposal.source) / 2)

    fitting = [each for each in eligible if not conflicts(clause, each.tool)]
    if conflicts(clause, proposal) and fitting:
        best = max(fitting, key=with_kinship)
        # Many a POST only computes, so a read replaces it only if it is of the same resource.
        may_compute = proposal.metadata.ai_metadata.action in ("create", "execute") and not clause.asks_to_write
        is_doubtful = may_compute and best.tool.name not in siblings
        if best.score > own.score - WEIGHTS["mismatch_margin"] and not is_doubtful:
            return _selection(best, ranking, "action_mismatch")
    best = max(eligible, key=with_kinship)
    if (
        with_kinship(best) - with_kinship(own) > WEIGHTS["override_margin"]
        and best.fit > WEIGHTS["far_better"] * own.fit
    ):
        return _selection(best, ranking, "stronger_evidence")
    return _selection(own, ranking, "proposal_kept")


def _selection(chosen: Scored, ranking: list[Scored], reason: Reason) -> Selection:
    others = [each for each in ranking if each is not chosen]
    return Selection(
        tool=chosen.tool,
        reason=reason,
        overridden=reason in ("action_mismatch", "stronger_evidence"),
        margin=round(chosen.score - (others[0].score if others else 0), 4),
        probability=round(_probability(chosen, ranking), 4),
        evidence=chosen.candidate(),
        runners_up=[each.candidate() for each in others[:4]],
    )
