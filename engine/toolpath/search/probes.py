"""Builds the parameters of the `find` queries from requests and the tuned numbers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from toolpath.search.wording import Wording
from toolpath.session import Session
from toolpath.weights import finding as weights
from toolpath_cypher.queries.find import Probe, SearchScope, Tuning
from toolpath_ingest.inference.variants import BULK, BULK_WORDS, DRY_RUN, DRY_RUN_WORDS
from toolpath_ingest.inference.wording import action_term, tag_term
from toolpath_ingest.text.words import stem

_MAX_INDEXED_TAGS = 1000  # Lucene takes 1,024 clauses


def probes_of(session: Session, wordings: Sequence[Wording], boosts: Mapping[str, float]) -> list[Probe]:
    """Returns a probe for the whole prompt, and one for each part. A part's vector is blended with the whole's."""
    whole, *parts = session.vectors([wording.gist for wording in wordings])
    vectors = [whole, *((np.array(part) + weights.PART_CONTEXT * np.array(whole)).tolist() for part in parts)]
    return [
        Probe(
            position=position,
            share=weights.PART_SHARE if position else 1.0,
            vector=vectors[position],
            lucene=_lucene(wording),
            # BM25 grows with the catalog and with the request.
            scale=math.log(session.state.tools + 2) * max(1, len(wording.spellings)) ** weights.LENGTH_DAMPING,
            terms=dict.fromkeys(wording.keywords, True),
            given=[f"_{noun}." for noun in wording.given],
            plurals=wording.plurals,
            words=wording.words,
            places=wording.places,
            action=wording.intent.action,
            verbs=[stem(verb) for verb in wording.intent.verbs if wording.intent.writes],
            wrongEffect=wording.intent.wrong_effect,
            unaskedVariants=_unasked_variants(wording),
            boosts={} if position else dict(boosts),
        )
        for position, wording in enumerate(wordings)
    ]


def tuning_of(session: Session, at_least: int) -> Tuning:
    """Returns the tuned numbers, with limits that give `at_least` so many candidates."""
    limits: dict[str, float] = dict(weights.LIMITS)
    for name in ("pool", "neighbours", "matches"):
        limits[name] = max(limits[name], at_least)
    if session.restriction.read_only:
        limits["neighbours"] *= weights.READ_ONLY_REACH
    return Tuning(
        **scope_of(session),
        baseline=session.state.baseline,
        shadow=[*session.shadow],
        signals=[*weights.SIGNALS],
        weights=[*weights.SIGNALS.values()],
        fitWeights=weights.FIT_SIGNALS,
        fitBias=weights.FIT_BIAS,
        limits=limits,
        shares=weights.SHARES,
        textOptions={} if session.only else {"limit": int(limits["matches"])},
    )


def scope_of(session: Session) -> SearchScope:
    tags = session.only.get("tags", {})
    is_indexed = 0 < len(tags) <= _MAX_INDEXED_TAGS
    tagged = f"body_terms:({' '.join(map(tag_term, tags))})" if is_indexed else None
    return SearchScope(only=session.only, tagged=tagged)


def _unasked_variants(wording: Wording) -> list[str]:
    """Returns the tool variants to penalize. Only a write rules out a dry run: "is this valid?" may want one."""
    is_for_one = BULK_WORDS.isdisjoint(wording.words)
    is_for_real = wording.intent.writes and DRY_RUN_WORDS.isdisjoint(wording.words)
    return [BULK] * is_for_one + [DRY_RUN] * is_for_real


def _lucene(wording: Wording) -> str:
    """Terms are letters and digits only, so a user's text never becomes syntax."""
    keywords = dict(wording.keywords)
    if not keywords:
        return ""
    if wording.intent.writes:
        keywords[action_term(wording.intent.action)] = weights.ACTION_KEYWORD
    asked = " ".join(term if weight == 1 else f"{term}^{weight}" for term, weight in keywords.items())
    return f"body_terms:({asked}) context_terms:({asked})"
