"""Target selection: the tool that finishes a request, and a guard on a model's own choice."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from toolpath.finding.probes import Probe
from toolpath.finding.search import LEAST_FIT, NAMED, ranked_rows
from toolpath.language.clauses import Clause, split_clauses
from toolpath.language.hints import PEOPLE
from toolpath.language.mentions import mentions_in
from toolpath.language.phrases import conjuncts, focus, plural_noun
from toolpath.view import View
from toolpath_cypher.database import Row
from toolpath_ingest.graph.lookup import the_one
from toolpath_ingest.models import ToolSchema
from toolpath_ingest.verbs import READ_ACTIONS, leading_verb
from toolpath_ingest.words import stem, terms, words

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
    # What it loses.
    "wrong_effect": 0.12,  # it reads, and the request is to write
    "one_for_many": 0.35,  # it gets one of what the request names in the plural
    "unused_name": 0.35,  # it takes no value, and the request names a thing
    "unasked": 0.025,  # for each of its nouns that the request lacks
    "search": 0.05,  # a search is seldom the last step
    # Which candidates count as lookups, and by which results.
    "lookups": 6,
    "least_gift": 0.5,
    # Guarding a proposal.
    "sibling": 0.45,  # for a tool on the proposal's own resource
    "override_margin": 0.45,
    # The least that a second target needs: shares of the best fit and score, and closeness to its focus.
    "further_fit": 0.3,
    "further_score": 0.6,
    "further_focus": 0.2,
}
_CANDIDATES = 20
_CALLING = frozenset(("use", "call", "run", "invoke", "execute"))
_GENERAL_UPDATES = "update edit modify change set patch put replace mark fix".split()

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


class Candidate(BaseModel):
    """`lookup` is a well-fitting tool whose result this one takes."""

    name: str
    score: float
    parts: dict[str, float] = {}
    lookup: str | None = None


class Selection(BaseModel):
    """`margin` is the chosen tool's lead over the next best, and is negative if a weaker proposal was kept."""

    tool: ToolSchema | None
    reason: Reason
    overridden: bool = False
    proposed: str | None = None
    margin: float = 0.0
    evidence: Candidate | None = None
    runners_up: list[Candidate] = []


@dataclass(frozen=True)
class _Request:
    clause: Clause
    part: Clause  # the clause, or one thing that it lists after "and"


@dataclass(frozen=True)
class _Scored:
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


def select(view: View, prompt: str, proposed: str | None) -> Selection:
    known = view.candidates([proposed])[proposed] if proposed else []
    proposal = the_one(proposed, known) if proposed and known else None
    clauses = _requests(prompt)
    rows = view.reader.rows("find/siblings", name=proposal.name) if proposal else []
    siblings = {row["name"]: row["distance"] for row in rows} | ({proposal.name: 0} if proposal else {})
    rankings = _rank(view, prompt, [_Request(clause, clause) for clause in clauses], [*siblings])
    if proposal is None:
        targets = _targets([_Request(clause, clause) for clause in clauses], rankings)
        selection = (
            _selection(targets[-1][1][0], targets[-1][1], "best_match")
            if targets
            else Selection(tool=None, reason="no_match")
        )
        update = {"reason": "unknown_proposal", "overridden": True, "proposed": proposed} if proposed else {}
        return selection.model_copy(update=update)
    verdicts = [_judge(proposal, siblings, clause, ranking) for clause, ranking in zip(clauses, rankings, strict=True)]
    # A proposal that serves any one of several requests is right.
    verdict = min(reversed(verdicts), key=lambda each: (each.overridden, -each.margin * (not each.overridden)))
    return verdict.model_copy(update={"proposed": proposed})


def select_targets(view: View, prompt: str) -> list[tuple[Clause, Selection]]:
    """A target for each thing that the prompt asks for, in its order."""
    requests = [_Request(clause, part) for clause in _requests(prompt) for part in [clause, *conjuncts(clause)]]
    targets = _targets(requests, _rank(view, prompt, requests, []))
    return [(clause, _selection(ranking[0], ranking, "best_match")) for clause, ranking in targets]


def may_act(clause: Clause, tool: ToolSchema) -> bool:
    """Whether a tool that writes is what the clause asks for. A question never asks for one."""
    action = tool.metadata.ai_metadata.action
    if tool.effect != "write":
        return True
    starts_with_its_word = bool(clause.opening) and stem(clause.opening[0]) in terms(f"{tool.name} {tool.summary}")
    if action == "delete":
        return clause.action == "delete" or (starts_with_its_word and clause.action not in (*READ_ACTIONS, "create"))
    own_verb = leading_verb(words(tool.summary or tool.name))
    if action == clause.action == "update" and own_verb not in (*_GENERAL_UPDATES, None) and not starts_with_its_word:
        return clause.verb in _GENERAL_UPDATES  # "reopen" never asks for a tool that locks
    return clause.asks_to_write or (starts_with_its_word and clause.action is None)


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


def _rank(view: View, prompt: str, requests: list[_Request], also: list[str]) -> list[list[_Scored]]:
    clauses = list(dict.fromkeys(request.clause for request in requests))
    focuses = [focus(request.part) for request in requests]
    asked = list(dict.fromkeys([*clauses, *map(Clause, focuses)]))
    vectors = view.vectors([*focuses, *(Probe(clause).text for clause in asked)])  # in one batch
    rows = ranked_rows(
        view,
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
    rankings: list[list[_Scored]] = [[] for _ in requests]
    for row in view.reader.rows("find/targets", requests=parameters, w=WEIGHTS, baseline=view.state.baseline):
        rankings[row["position"]].append(_Scored(view.tools.parse(tools[row["name"]]), row))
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


def _eligible(clause: Clause, ranking: list[_Scored]) -> list[_Scored]:
    if max((max(each.fit, each.row["parts"]["focus"] / 2) for each in ranking), default=0) < LEAST_FIT:
        return []
    return [each for each in ranking if may_act(clause, each.tool) or _is_called_by_name(clause, each)]


def _is_called_by_name(clause: Clause, scored: _Scored) -> bool:
    """As in "deleteProduct" and "use deleteProduct", but not in "what does deleteProduct do?"."""
    boost = scored.row["parts"]["boost"]
    return bool(boost == 1 or (boost >= NAMED and not _CALLING.isdisjoint(clause.opening[:1])))


def _targets(requests: list[_Request], rankings: list[list[_Scored]]) -> list[tuple[Clause, list[_Scored]]]:
    targets: list[tuple[Clause, list[_Scored]]] = []
    covered: set[str] = set()
    best = max((each.fit for ranking in rankings for each in ranking), default=0)
    for request, ranking in zip(requests, rankings, strict=True):
        eligible = _eligible(request.clause, ranking)
        if not eligible or eligible[0].fit < WEIGHTS["further_fit"] * best * (len(requests) > 1):
            continue
        is_listed, chosen = (
            request.part is not request.clause,
            [ranking[0].tool.name for _, ranking in targets],
        )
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


def _judge(proposal: ToolSchema, siblings: dict[str, int], clause: Clause, ranking: list[_Scored]) -> Selection:
    own = next((each for each in ranking if each.tool.name == proposal.name), None)
    eligible = _eligible(clause, ranking)
    if own is None or not eligible:
        return Selection(tool=proposal, reason="proposal_kept")
    if eligible[0] is own:
        return _selection(own, eligible, "proposal_agrees")

    def with_kinship(each: _Scored) -> float:
        """The model's choice of source and resource still counts, even where its action is wrong."""
        kinship = 1 / (1 + siblings[each.tool.name] / 2) if each.tool.name in siblings else 0.0
        return each.score + WEIGHTS["sibling"] * (kinship + (each.tool.source == proposal.source) / 2)

    fitting = [each for each in eligible if not _conflicts(clause, each.tool)]
    if _conflicts(clause, proposal) and fitting and (best := max(fitting, key=with_kinship)).score > own.score - 0.05:
        return _selection(best, ranking, "action_mismatch")
    best = max(eligible, key=with_kinship)
    if with_kinship(best) - with_kinship(own) > WEIGHTS["override_margin"] and own.fit < best.fit / 2:
        return _selection(best, ranking, "stronger_evidence")
    return _selection(own, ranking, "proposal_kept")


def _conflicts(clause: Clause, tool: ToolSchema) -> bool:
    """Whether the clause plainly asks for another kind of action than the tool's."""
    action = tool.metadata.ai_metadata.action
    if clause.action is None or tool.effect == "unknown":
        return action == "delete" and not may_act(clause, tool)
    if clause.verb in (*words(tool.name)[:1], leading_verb(words(tool.summary or tool.description[:60]))):
        return False
    return (tool.effect == "write") != clause.asks_to_write or (action == "delete") != (clause.action == "delete")


def _selection(chosen: _Scored, ranking: list[_Scored], reason: Reason) -> Selection:
    others = [each for each in ranking if each is not chosen]
    return Selection(
        tool=chosen.tool,
        reason=reason,
        overridden=reason in ("action_mismatch", "stronger_evidence"),
        margin=round(chosen.score - (others[0].score if others else 0), 4),
        evidence=chosen.candidate(),
        runners_up=[each.candidate() for each in others[:4]],
    )
