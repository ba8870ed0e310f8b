"""Retrieval: runs `find/search.cypher`, and turns its rows into hits."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from toolpath.finding.lessons import preferred
from toolpath.finding.probes import Probe, probe_rows, probes_of
from toolpath.reading.hints import compounds
from toolpath.reading.mentions import mentions_in
from toolpath.session import Session
from toolpath_cypher.database import Row
from toolpath_ingest.model import KEY_CONFIDENCE, ToolSchema
from toolpath_ingest.text.words import terms, words

LEAST_FIT = 0.08
WEIGHTS = {
    # The parts of a direct match. These five sum to 1.
    "vector": 0.48,
    "keywords": 0.32,
    "subject": 0.14,  # times the share of the tool's own nouns that the clause has
    "resource": 0.02,  # the clause has its last noun
    "centrality": 0.04,  # ... and many tools take that resource's key
    "named": 0.9,  # the boost of a tool whose name is in the clause
    # What a match is multiplied by.
    "other_source": 0.5,  # the clause names a source, and not this tool's
    "deprecated": 0.9,
    "unfairness": 0.25,  # 0 would rank each clause's best hit alike, and 1 by fit alone
    "same_source": 0.98,  # for each better hit from its source, so that one API's near twins leave room
    # How many candidates each index gives.
    "neighbours": 100,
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
    "producer": 0.88,
    "bridge": 0.95,
    "runner_up": 0.85,
    "later_seed": 0.95,
    "required": 0.9998,
    "adviser": 0.9,
    "companion": 0.5,
    "companion_fit": 0.6,
}
_READ_ONLY_REACH = 3  # so that the index finds enough reads even for a prompt about writing


class Via(BaseModel):
    """The edge that brought a tool in: it supplies `field` to `tool`, or is required by it, or sits beside it."""

    edge: Literal["PRODUCES", "FEEDS", "CONSULTS", "REQUIRES", "OFFERS"]
    tool: str
    field: str | None = None


class Evidence(BaseModel):
    """A direct match fits by `(vector + keywords + resource) * action`, raised toward 1 by `boost`."""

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


def search(session: Session, prompt: str, top_k: int, max_tokens: int | None) -> list[Hit]:
    if not words(prompt):
        return []
    probes = probes_of(prompt)
    limit = top_k if max_tokens is None else top_k * 3
    rows = ranked_rows(session, prompt, probes, limit=limit, rows=limit, seeds=int(WEIGHTS["seeds"]))
    if not rows or rows[0]["score"] < LEAST_FIT:
        return []
    rows = rows if max_tokens is None else _within_budget(rows, top_k, max_tokens)
    asked = probes[0].worded.text
    spellings = compounds(asked) | {term: word for word in reversed(words(asked)) for term in terms(word)}
    return [_hit(session, row, probes, spellings) for row in rows]


def ranked_rows(
    session: Session,
    prompt: str,
    probes: Sequence[Probe],
    *,
    limit: int,
    rows: int,
    seeds: int,
    also: Sequence[str] = (),
) -> list[Row]:
    """Run the search query. `also` are tools to score even if nothing would find them."""
    pool = max(int(WEIGHTS["pool"]), limit)
    names = [mention for mention in mentions_in(prompt) if mention.is_name]
    (answer,) = session.reader.rows(
        "find/search",
        clauses=probe_rows(session, probes),
        boosts=dict.fromkeys(also, 0.0) | preferred(session, prompt, "target") | _named(session, prompt),
        w=WEIGHTS,
        neighbours=max(WEIGHTS["neighbours"], pool) * (_READ_ONLY_REACH if session.restriction.read_only else 1),
        only=session.only,
        textOptions={} if session.only else {"limit": pool},
        searchBonus=WEIGHTS["search_bonus"] * bool(names),
        indirect=any(name.is_owner or name.link in ("by", "from", "of", "that") for name in names),
        baseline=session.state.baseline,
        pool=pool,
        limit=limit,
        rows=rows,
        seeds=seeds,
    )
    return list(answer["hits"])


def _named(session: Session, prompt: str) -> dict[str, float]:
    """A tool whose name or operation is the whole prompt comes first."""
    tools = session.candidates([prompt])[prompt] if len(prompt.split()) <= 2 else []
    return {tool.name: 1.0 for tool in tools}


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


def _hit(session: Session, row: Row, probes: list[Probe], spellings: dict[str, str]) -> Hit:
    own = {*row["tool"]["headline_terms"].split(), *row["tool"]["body_terms"].split()}
    match = row["matches"][0] if row["matches"] else None
    evidence = Evidence(
        **{part: round(value, 4) for part, value in (match["parts"] if match else {}).items()},
        matched_terms=[spellings[term] for term in reversed(spellings) if term in own],
        clause=probes[match["clause"]].clause.text if match else None,
        via=list({repr(via): Via(**via) for via in row["vias"]}.values()),
    )
    return Hit(tool=session.tools.parse(row["tool"]), score=round(row["score"], 4), evidence=evidence)
