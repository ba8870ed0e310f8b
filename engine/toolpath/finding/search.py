"""Retrieval: prepares a prompt for `find/search.cypher`, and turns its rows into hits."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from toolpath.language.clauses import Clause, split_clauses
from toolpath.language.hints import file_clauses, places_in, related_terms
from toolpath.language.mentions import mentions_in
from toolpath.language.phrases import focus
from toolpath.view import View
from toolpath_cypher.database import Row
from toolpath_ingest.models import KEY_CONFIDENCE, ToolSchema
from toolpath_ingest.semantics import action_term
from toolpath_ingest.verbs import READ_ACTIONS
from toolpath_ingest.words import terms, words

LEAST_FIT = 0.08
WEIGHTS = {
    # The parts of a direct match. These five sum to 1.
    "vector": 0.48,
    "keywords": 0.32,
    "subject": 0.14,  # times the share of the tool's own nouns that the clause has
    "resource": 0.02,  # the clause has its last noun
    "centrality": 0.04,  # ... and many tools take that resource's key
    # What a match is multiplied by.
    "write_for_read": 0.85,
    "read_for_write": 0.85,
    "other_write": 0.9,
    "other_source": 0.7,  # the clause names a source, and not this tool's
    "deprecated": 0.9,
    "unfairness": 0.25,  # 0 would rank each clause's best hit alike, and 1 by fit alone
    # How a clause is asked.
    "focus": 0.4,  # how far a question's vector leans to what it asks for
    "action_term": 1.5,
    "synonym": 0.7,
    "neighbours": 120,
    "pool": 30,
    # Which hits are expanded, and which producers they bring.
    "seeds": 3,
    "most_seeds": 10,
    "least_need": KEY_CONFIDENCE,
    "least_gift": 0.5,
    "producers": 16,
    "per_key": 0.05,
    "search_bonus": 0.25,
    "producer_fit": 1.0,
    "small_server": 30,
    # The share of a hit's score that it passes on.
    "producer": 0.95,
    "bridge": 0.95,
    "runner_up": 0.85,
    "later_seed": 0.95,
    "required": 0.998,
    "companion": 0.65,
    "companion_fit": 0.6,
}
_WRITE_ACTIONS = ("create", "update", "delete", "execute")
_MAX_TERMS = 60
_IDENTIFIER = re.compile(r"(?<![\w-])[A-Za-z]\w*?(?:_|[a-z][A-Z])[\w-]*")


class Via(BaseModel):
    """The edge that brought a tool in: it produces `field` for `tool`, or is required by it, or sits beside it."""

    edge: Literal["PRODUCES", "FEEDS", "REQUIRES", "OFFERS"]
    tool: str
    field: str | None = None


class Evidence(BaseModel):
    """A direct match scores `(vector + keywords + resource) * action`, raised toward 1 by `boost`."""

    vector: float = 0.0
    keywords: float = 0.0
    resource: float = 0.0
    action: float = 1.0
    boost: float = 0.0
    matched_terms: list[str] = []
    clause: str | None = None
    via: list[Via] = []


class Hit(BaseModel):
    tool: ToolSchema
    score: float
    evidence: Evidence


def search(view: View, prompt: str, top_k: int, max_tokens: int | None) -> list[Hit]:
    clauses = split_clauses(prompt, finely=True)
    clauses = [Clause(prompt), *(clauses if len(clauses) > 1 else []), *file_clauses(clauses)]
    if not words(prompt):
        return []
    limit = top_k if max_tokens is None else top_k * 3
    rows = ranked_rows(view, prompt, clauses, limit=limit, rows=limit, seeds=int(WEIGHTS["seeds"]))
    if not rows or rows[0]["score"] < LEAST_FIT:
        return []
    rows = rows if max_tokens is None else _within_budget(rows, top_k, max_tokens)
    spellings = {term: word for word in reversed(words(prompt)) for term in terms(word)}
    return [_hit(view, row, clauses, spellings) for row in rows]


def ranked_rows(
    view: View,
    prompt: str,
    clauses: list[Clause],
    *,
    limit: int,
    rows: int,
    seeds: int,
    also: Sequence[str] = (),
) -> list[Row]:
    """Run the search query. `also` are tools to score even if nothing would find them."""
    focuses = [focus(clause) if seeds and clause.action in READ_ACTIONS else clause.text for clause in clauses]
    vectors = np.array(view.vectors([*(clause.text for clause in clauses), *focuses]))
    blended = vectors[: len(clauses)] + WEIGHTS["focus"] * vectors[len(clauses) :]
    pool = max(int(WEIGHTS["pool"]), limit)
    names = [mention for mention in mentions_in(prompt) if mention.is_name]
    return view.reader.rows(
        "find/search",
        clauses=[_clause_row(*each, view.state.tools) for each in zip(clauses, blended.tolist(), strict=True)],
        boosts=dict.fromkeys(also, 0.0) | preferred(view, prompt, "target") | _named(view, prompt),
        w=WEIGHTS | {"neighbours": max(WEIGHTS["neighbours"], pool)},
        only=view.only,
        textOptions={} if view.only else {"limit": pool},
        searchBonus=WEIGHTS["search_bonus"] * bool(names),
        indirect=any(name.is_owner or name.link in ("by", "from", "of", "that") for name in names),
        baseline=view.state.baseline,
        pool=pool,
        limit=limit,
        rows=rows,
        seeds=seeds,
    )


def preferred(view: View, prompt: str, role: str) -> dict[str, float]:
    """The tools that promoted lessons favour for goals like this one."""
    if not view.state.lessons and not view.shadow:
        return {}
    from toolpath.learning.traces import scrub

    vector = view.vectors([scrub(prompt)])[0]
    rows = view.reader.rows(
        "learn/preferred", vector=vector, role=role, shadow=[*view.shadow], baseline=view.state.baseline
    )
    return {row["name"]: row["boost"] for row in rows}


def _named(view: View, prompt: str) -> dict[str, float]:
    """A tool whose name or operation is the prompt comes first, and then one whose name is in it."""
    boosts = {name: 0.9 for name in _IDENTIFIER.findall(prompt)[:20] if len(name) <= 64}
    if len(prompt.split()) <= 2 and len(tools := view.candidates([prompt])[prompt]) > 0:
        boosts |= {tool.name: 1.0 for tool in tools}
    return boosts


def _clause_row(clause: Clause, vector: list[float], catalog_size: int) -> Row:
    weights = dict.fromkeys(related_terms(clause.terms), WEIGHTS["synonym"])
    weights |= dict.fromkeys(clause.terms[:_MAX_TERMS], 1)
    asked = " ".join(f"{term}^{weight}" for term, weight in weights.items())
    doing = f" {action_term(clause.action)}^{WEIGHTS['action_term']}" if clause.asks_to_write else ""
    return {
        "vector": vector,
        "terms": [*weights],
        "places": places_in(clause.text),
        "lucene": f"headline_terms:({asked}{doing}) body_terms:({asked})" if asked else "",
        # BM25 grows with the catalog and the prompt. This is the score that counts as half a match.
        "saturation": math.log(catalog_size + 2) * max(1, len(clause.terms)) ** 0.25,
        "actions": _action_fit(clause),
    }


def _action_fit(clause: Clause) -> Mapping[str, float]:
    """How well a tool of each action suits the clause. One that is not listed suits it fully."""
    if clause.action is None:
        return {"delete": 0.7, "update": 0.95, "create": 0.95, "execute": 0.95}
    if clause.action in READ_ACTIONS:
        return dict.fromkeys(_WRITE_ACTIONS, WEIGHTS["write_for_read"]) | {"execute": 0.85, "delete": 0.65}
    fit = dict.fromkeys(READ_ACTIONS, WEIGHTS["read_for_write"]) | dict.fromkeys(_WRITE_ACTIONS, WEIGHTS["other_write"])
    return fit | {"execute": 0.95, "delete": 0.7, clause.action: 1.0}


def _within_budget(rows: list[Row], top_k: int, max_tokens: int) -> list[Row]:
    """The best tools that fit, each with its whole chain or not at all."""
    needs: dict[str, dict[str | None, Row]] = {}
    for row in rows:
        for via in row["vias"]:
            if via["edge"] != "OFFERS":  # the best producer of each field is enough
                needs.setdefault(via["tool"], {}).setdefault(via.get("field") or row["tool"]["name"], row)
    kept: dict[str, Row] = {}
    for row in rows:
        chain, pending = dict(kept), [row] if row["matches"] else []
        while pending:
            if (name := (member := pending.pop())["tool"]["name"]) not in chain:
                chain[name] = member
                pending += needs.get(name, {}).values()
        if len(chain) <= top_k and sum(member["tool"]["tokens"] for member in chain.values()) <= max_tokens:
            kept = chain
    return [row for row in rows if row["tool"]["name"] in kept]


def _hit(view: View, row: Row, clauses: list[Clause], spellings: dict[str, str]) -> Hit:
    own = {*row["tool"]["headline_terms"].split(), *row["tool"]["body_terms"].split()}
    match = row["matches"][0] if row["matches"] else None
    evidence = Evidence(
        **{part: round(value, 4) for part, value in (match["parts"] if match else {}).items()},
        matched_terms=[spellings[term] for term in reversed(spellings) if term in own],
        clause=clauses[match["clause"]].text if match else None,
        via=list({repr(via): Via(**via) for via in row["vias"]}.values()),
    )
    return Hit(tool=view.tools.parse(row["tool"]), score=round(row["score"], 4), evidence=evidence)
