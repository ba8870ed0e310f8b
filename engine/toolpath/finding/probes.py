"""A prompt as the rows that `find/search.cypher` ranks tools for: a vector, keywords and actions each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from toolpath.reading.clauses import Clause, split_clauses
from toolpath.reading.hints import (
    FILLERS,
    compounds,
    file_clauses,
    identifiers_in,
    in_api_words,
    places_in,
    related_terms,
)
from toolpath.reading.phrases import focus
from toolpath.session import Session
from toolpath_cypher.database import Row
from toolpath_ingest.entities.wording import action_term
from toolpath_ingest.text.verbs import READ_ACTIONS

WEIGHTS = {
    # Keywords, beside the 1 of a plain word.
    "action_term": 1.5,
    "synonym": 0.7,
    "filler": 0.5,
    # One request among several.
    "part": 0.95,  # its share of the score, so that the whole prompt's best hit leads
    "context": 0.7,  # how far its vector leans to the whole prompt's
    # What a match is multiplied by when the tool does something else than was asked.
    "write_for_read": 0.85,
    "read_for_write": 0.85,
    "other_write": 0.9,
}
_WRITE_ACTIONS = ("create", "update", "delete", "execute")
_MAX_TERMS = 60


@dataclass(frozen=True)
class Probe:
    clause: Clause
    is_part: bool = False  # of the first probe, which is then the whole prompt
    stresses_focus: bool = False
    requests: tuple[Clause, ...] = ()  # those within it, if there are several

    @cached_property
    def worded(self) -> Clause:
        return Clause(in_api_words(self.clause.text))

    @property
    def text(self) -> str:
        """What is embedded. A question says twice what it asks for, which costs less than a second vector."""
        wanted = focus(self.worded) if self.stresses_focus and self.worded.action in READ_ACTIONS else ""
        return self.worded.text if wanted in ("", self.worded.text) else f"{self.worded.text} {wanted}"


def probes_of(prompt: str) -> list[Probe]:
    """The whole prompt, each of its parts that says something, and what its files imply."""
    clauses = split_clauses(prompt, finely=True)
    parts = [clause for clause in clauses if not FILLERS.issuperset(clause.terms)] if len(clauses) > 1 else []
    return [
        Probe(Clause(prompt), stresses_focus=True, requests=tuple(clause for clause in clauses if clause.action)),
        *(Probe(part, is_part=True, stresses_focus=True) for part in parts),
        *map(Probe, file_clauses(clauses)),
    ]


def probe_rows(session: Session, probes: Sequence[Probe]) -> list[Row]:
    vectors = np.array(session.vectors([probe.text for probe in probes]))
    return [
        {
            "vector": (vector + probe.is_part * WEIGHTS["context"] * vectors[0]).tolist(),
            "share": WEIGHTS["part"] if probe.is_part else 1.0,
            "places": places_in(probe.worded.text),
            "names": identifiers_in(probe.clause.text),
            "actions": _best_action_fit(probe.requests or [probe.worded]),
            **_keywords(probe.worded, session.state.tools),
        }
        for probe, vector in zip(probes, vectors, strict=True)
    ]


def _keywords(clause: Clause, catalog_size: int) -> Row:
    weights = dict.fromkeys([*compounds(clause.text)][:_MAX_TERMS], 1.0)
    weights |= dict.fromkeys(related_terms(clause), WEIGHTS["synonym"])
    weights |= {term: WEIGHTS["filler"] if term in FILLERS else 1.0 for term in clause.terms[:_MAX_TERMS]}
    asked = " ".join(f"{term}^{weight}" for term, weight in weights.items())
    doing = f" {action_term(clause.action)}^{WEIGHTS['action_term']}" if clause.asks_to_write else ""
    return {
        "terms": [*weights],
        "lucene": f"headline_terms:({asked}{doing}) body_terms:({asked})" if asked else "",
        # BM25 grows with the catalog and the prompt. This is the score that counts as half a match.
        "saturation": math.log(catalog_size + 2) * max(1, len(clause.terms)) ** 0.25,
    }


def _best_action_fit(clauses: Sequence[Clause]) -> Mapping[str, float]:
    fits = [_action_fit(clause.action) for clause in clauses]
    return {action: max(fit.get(action, 1.0) for fit in fits) for action in (*READ_ACTIONS, *_WRITE_ACTIONS)}


def _action_fit(asked: str | None) -> Mapping[str, float]:
    """How well a tool of each action suits the one that is asked for. One that is not listed suits it fully."""
    if asked is None:
        return {"delete": 0.7, "update": 0.95, "create": 0.95, "execute": 0.95}
    if asked in READ_ACTIONS:
        return dict.fromkeys(_WRITE_ACTIONS, WEIGHTS["write_for_read"]) | {"delete": 0.65}
    fit = dict.fromkeys(READ_ACTIONS, WEIGHTS["read_for_write"]) | dict.fromkeys(_WRITE_ACTIONS, WEIGHTS["other_write"])
    return fit | {"execute": 0.95, "delete": 0.7, asked: 1.0}
