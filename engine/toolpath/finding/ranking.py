"""Scores the tools that could finish each request, in `find/targets.cypher`."""

from dataclasses import dataclass

from pydantic import BaseModel

from toolpath.finding.probes import Probe
from toolpath.finding.search import ranked_rows
from toolpath.reading.clauses import Clause
from toolpath.reading.hints import PEOPLE
from toolpath.reading.mentions import mentions_in
from toolpath.reading.phrases import focus, plural_noun
from toolpath.session import Session
from toolpath_cypher.database import Row
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.verbs import READ_ACTIONS
from toolpath_ingest.text.words import stem, terms

WEIGHTS = {
    # What a candidate gains in `find/targets.cypher`, on top of its fit.
    "focus": 0.35,  # times its closeness to what the request asks for
    "focus_keywords": 1.0,
    "focus_resource": 0.04,  # the focus names its resource
    "write_stress": 0.5,  # the focus says less about an order than about a question
    "unlisted": 0.8,  # ... and about a tool that the whole clause did not find
    "answer": 0.12,  # it returns people, and the question is "who"
    "many": 0.04,  # it lists what the request names in the plural
    "finishes": 0.06,  # times the fit of a lookup whose result it takes
    "inherits": 0.7,  # the share of that lookup's lead that it takes over
    "verb": 0.05,  # its path or name has the request's verb
    "same_action": 0.06,
    "object": 0.05,  # ... and on the verb's own object: the issue, in "create an issue in the repository"
    # What it loses.
    "wrong_effect": 0.12,  # it reads, and the request is to write
    "one_for_many": 0.35,  # it gets one of what the request names in the plural
    "unused_name": 0.35,  # it takes no value, and the request names a thing
    "unasked": 0.025,  # for each of its nouns that the request lacks
    "search": 0.05,  # a search is seldom the last step
    # Which candidates count as lookups, and by which results.
    "lookups": 6,
    "least_gift": 0.5,
}
_CANDIDATES = 20


class Candidate(BaseModel):
    """`lookup` is a well-fitting tool whose result this one takes."""

    name: str
    score: float
    parts: dict[str, float] = {}
    lookup: str | None = None


@dataclass(frozen=True)
class Request:
    clause: Clause
    part: Clause  # the clause, or one thing that it lists after "and"


@dataclass(frozen=True)
class Scored:
    tool: ToolSchema
    row: Row

    @property
    def score(self) -> float:
        return float(self.row["score"])

    @property
    def fit(self) -> float:
        return float(self.row["fit"])

    def candidate(self) -> Candidate:
        parts = {name: round(value, 4) for name, value in self.row["parts"].items()}
        return Candidate(name=self.tool.name, score=round(self.score, 4), parts=parts, lookup=self.row["lookup"])


def rank(session: Session, prompt: str, requests: list[Request], also: list[str]) -> list[list[Scored]]:
    clauses = list(dict.fromkeys(request.clause for request in requests))
    focuses = [focus(request.part) for request in requests]
    asked = list(dict.fromkeys([*clauses, *map(Clause, focuses)]))
    vectors = session.vectors([*focuses, *(Probe(clause).text for clause in asked)])  # in one batch
    rows = ranked_rows(
        session,
        prompt,
        [*map(Probe, asked)],
        limit=_CANDIDATES,
        rows=(_CANDIDATES + 5) * len(asked) + len(also),
        seeds=0,
        also=also,
    )
    matches: dict[Clause, dict[str, Row]] = {clause: {} for clause in asked}
    for row in rows:
        for match in row["matches"]:
            matches[asked[match["clause"]]][row["tool"]["name"]] = match
    parameters = [
        {
            "position": position,
            "candidates": _candidates(matches[request.clause], matches[Clause(focuses[position])]),
            "answers": PEOPLE if request.part.opening[:1] in (["who"], ["whom"]) else [],
            "names_a_thing": any(mention.is_name for mention in mentions_in(request.clause.text)),
            "focus": vectors[position],
            "focus_terms": terms(focuses[position]),
            "stress": 1.0 if request.clause.action in READ_ACTIONS else WEIGHTS["write_stress"],
            "plural": plural_noun(focuses[position]),
            "terms": request.clause.terms,
            "searches": request.clause.action == "search",
            "verb": stem(request.clause.opening[0])
            if request.clause.action not in READ_ACTIONS and request.clause.opening
            else "",
            "actions": _action_scores(request.clause),
        }
        for position, request in enumerate(requests)
    ]
    tools = {row["tool"]["name"]: row["tool"] for row in rows}
    rankings: list[list[Scored]] = [[] for _ in requests]
    for row in session.reader.rows("find/targets", requests=parameters, w=WEIGHTS, baseline=session.state.baseline):
        rankings[row["position"]].append(Scored(session.tools.parse(tools[row["name"]]), row))
    return rankings


def _candidates(by_clause: dict[str, Row], by_focus: dict[str, Row]) -> list[Row]:
    """What the clause found, best first, and then the best of what only its focus found."""
    least = min((match["fit"] for match in by_clause.values()), default=0.0) * 0.8
    names = sorted(by_clause, key=lambda name: -by_clause[name]["fit"])
    names += [name for name in sorted(by_focus, key=lambda name: -by_focus[name]["fit"])[:8] if name not in by_clause]
    return [
        {
            "name": name,
            "fit": by_clause[name]["fit"] if name in by_clause else least,
            "boost": by_clause[name]["parts"]["boost"] if name in by_clause else 0.0,
            "suits": by_clause[name]["parts"]["action"] if name in by_clause else WEIGHTS["unlisted"],
            "focus_keywords": by_focus[name]["parts"]["keywords"] if name in by_focus else 0.0,
        }
        for name in names
    ]


def _action_scores(clause: Clause) -> dict[str, float]:
    if not clause.asks_to_write or clause.action is None:
        return {}
    return dict.fromkeys(READ_ACTIONS, -WEIGHTS["wrong_effect"]) | {clause.action: WEIGHTS["same_action"]}
