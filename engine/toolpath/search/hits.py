"""What a search returns."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from toolpath.search.wording import Wording
from toolpath.weights.finding import SIGNALS
from toolpath_cypher.queries.find import Found
from toolpath_ingest.graph.deferred import deferred_tool_from
from toolpath_ingest.model import ToolSchema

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


def hit_of(found: Found, wordings: Sequence[Wording]) -> Hit:
    """Its tool is parsed anew, so that a caller may change it."""
    own = set(found["terms"].split())
    evidence: dict[str, object] = {
        "matched_terms": [word for term, word in wordings[0].spellings.items() if term in own],
        "via": found["vias"],
    }
    if match := found["match"]:
        signals = rounded(match["signals"])
        evidence |= {
            "vector": signals["vector"],
            "keywords": signals["keywords"],
            "resource": signals["subject"],
            "action": round(math.exp(sum(_log_odds(name, signals) for name in _ACTION_SIGNALS)), 4),
            "boost": match["boost"],
            "signals": signals,
            "clause": wordings[match["probe"]].text,
        }
    tool = deferred_tool_from(found["tool"])
    return Hit(tool=tool, score=round(found["score"], 6), evidence=Evidence.model_validate(evidence))


def _log_odds(name: str, signals: dict[str, float]) -> float:
    for_operations, for_functions = SIGNALS[name]
    return signals[name] * (signals["http"] * for_operations + (1 - signals["http"]) * for_functions)


def rounded(signals: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in signals.items()}
