"""Retrieval: the tools for one phrase or several, with what they need."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from toolpath.search.budget import Budget, within
from toolpath.search.lessons import boosts_for
from toolpath.search.probes import probes_of, tuning_of
from toolpath.search.spelling import translations, without_typos
from toolpath.search.wording import Wording, parts_of, wording_of
from toolpath.session import Session
from toolpath.weights import finding as weights
from toolpath_cypher.queries import find
from toolpath_ingest.graph.deferred import deferred_tool_from
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import words

MAX_PHRASES = 20
_ACTION_SIGNALS = ("same_action", "wrong_effect", "unasked_delete")


class Via(BaseModel):
    """The edge that brought a tool in: it supplies `field` to `tool`, or is required by it, or sits beside it."""

    edge: Literal["PRODUCES", "FEEDS", "CONSULTS", "REQUIRES", "OFFERS"]
    tool: str
    field: str | None = None


class Evidence(BaseModel):
    """Why a tool is a hit. A direct match has the `clause` that it matched, and all of its `signals`.

    `vector`, `keywords` and `resource` are the three main signals, `action` is what the fit of its action multiplies
    its odds by, and `boost` is the least probability that a lesson or its name gives it.
    """

    vector: float = 0.0
    keywords: float = 0.0
    resource: float = 0.0
    action: float = 1.0
    boost: float = 0.0
    signals: dict[str, float] = Field(default_factory=dict)
    matched_terms: list[str] = Field(default_factory=list)
    clause: str | None = None
    via: list[Via] = Field(default_factory=list)


class Hit(BaseModel):
    """`score` is the probability that the tool is the one meant, or for a producer a share of its consumer's.

    The best hits name in `related` the other tools that act on their entity and are no hits themselves.
    """

    tool: ToolSchema
    score: float
    evidence: Evidence
    related: list[str] = Field(default_factory=list)


class _Ranking(NamedTuple):
    wordings: list[Wording]  # of the whole phrase, then of its parts
    found: list[find.Found]
    related: list[tuple[str, str]]  # a tool's name, and that of the hit whose entity it acts on


def search(session: Session, phrases: Sequence[str], budget: Budget) -> list[Hit]:
    """Returns the hits that fit the budget, best first. Several phrases take turns to contribute one."""
    rows = budget.tools if budget.tokens is None else budget.tools * weights.BUDGET_SPARES
    answers = [_ranking(session, phrase, rows) for phrase in dict.fromkeys(phrases) if words(phrase)]
    ranked: dict[str, find.Found] = {}
    found_by: dict[str, _Ranking] = {}
    turns = zip_longest(*([(found, answer) for found in answer.found] for answer in answers))
    for found, answer in filter(None, chain.from_iterable(turns)):
        ranked.setdefault(found["tool"]["name"], found)
        found_by.setdefault(found["tool"]["name"], answer)
    if budget.tokens is not None and ranked:
        ranked = within(session, budget, ranked, answers[0].wordings[0])
    hits = {name: _hit(ranked[name], found_by.get(name, answers[0]).wordings) for name in [*ranked][: budget.tools]}
    for name, beside in dict(pair for answer in answers for pair in answer.related).items():
        if beside in hits and name not in hits:
            hits[beside].related.append(name)
    return sorted(hits.values(), key=lambda hit: -hit.score)


def is_doubtful(hits: list[Hit]) -> bool:
    """Returns whether the wanted tool is probably none of these."""
    return sum(hit.score for hit in hits) < weights.LEAST_FIT


def _ranking(session: Session, phrase: str, rows: int) -> _Ranking:
    text = without_typos(session, phrase)
    translated = translations(session, text)  # the rules that divide a prompt know only English
    wordings = [*map(wording_of, [" ".join([*translated, text])] if translated else [text, *parts_of(text)])]
    whole, tuning = wordings[0], tuning_of(session, rows)
    probes = probes_of(session, wordings, boosts_for(session, whole.text))
    answer = find.search(session.reader, tuning, probes, rows, named=whole.names_a_thing, indirect=whole.names_an_owner)
    return _Ranking(wordings, *answer)


def _hit(found: find.Found, wordings: Sequence[Wording]) -> Hit:
    """Its tool is parsed anew, so that a caller may change it."""
    own = f" {found['terms']} "
    matched = [word for term, word in wordings[0].spellings.items() if f" {term} " in own]
    evidence: dict[str, Any] = {"matched_terms": matched, "via": found["vias"]}
    if match := found["match"]:
        signals = {name: round(value, 4) for name, value in match["signals"].items()}
        shares = signals["http"], 1 - signals["http"]
        log_odds = sum(
            signals[name] * weights.SIGNALS[name][at] * shares[at] for name in _ACTION_SIGNALS for at in (0, 1)
        )
        evidence |= {
            "vector": signals["vector"],
            "keywords": signals["keywords"],
            "resource": signals["subject"],
            "action": round(math.exp(log_odds), 4),
            "boost": match["boost"],
            "signals": signals,
            "clause": wordings[match["probe"]].text,
        }
    return Hit(tool=deferred_tool_from(found["tool"]), score=round(found["score"], 6), evidence=Evidence(**evidence))
