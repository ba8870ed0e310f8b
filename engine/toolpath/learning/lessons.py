"""Finds what repeated successes have in common."""

import hashlib
import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from toolpath.weights.learning import ALIKE_GOALS, LEAST_SUCCESS_RATE, LEAST_SUCCESSES
from toolpath_cypher.queries.learn import Kind, Status, Trace

# These say nothing about whether the plan was the right one.
_NOT_THE_PLANS_FAULT = ("auth/", "request/connection", "request/timeout", "api/rate_limited", "api/server_error")


class Lesson(BaseModel):
    """For goals like those it came from: prefer this `target`, or this `path` to it. A `flow` holds for any goal."""

    id: str
    kind: Kind
    status: Status = "suggested"
    tools: list[str]
    path: str | None = None
    parameter: str | None = None
    about: str = ""
    successes: int = 0


class _Claim(NamedTuple):
    """What a trace speaks for, or against."""

    kind: Kind
    tools: tuple[str, ...]
    path: str | None = None
    parameter: str | None = None


def lessons_in(traces: list[Trace], baseline: float) -> list[tuple[Lesson, list[float]]]:
    """Each lesson, with the mean vector of its goals."""
    evidence: dict[_Claim, list[Trace]] = defaultdict(list)
    for trace in traces:
        if not trace["outcome"].startswith(_NOT_THE_PLANS_FAULT):
            for claim in dict.fromkeys(_claims(trace)):
                evidence[claim].append(trace)
    found = []
    for claim, group in evidence.items():
        for alike in [group] if claim.kind == "flow" else _clusters(group, baseline):
            successes = [trace for trace in alike if trace["outcome"] == "completed"]
            if len(successes) >= max(LEAST_SUCCESSES, LEAST_SUCCESS_RATE * len(alike)):
                vector = np.mean([trace["embedding"] for trace in successes], axis=0).tolist()
                found.append((_lesson(claim, alike[0], successes), vector))
    return found


def _claims(trace: Trace) -> list[_Claim]:
    tools = tuple(trace["tools"])
    claims = [_Claim("target", tools[-1:])]
    if len(tools) > 1:
        claims.append(_Claim("path", tools))
    for producer, consumer, path, parameter in json.loads(trace["flows"]):
        claims.append(_Claim("flow", (producer, consumer), path, parameter))
    return claims


def _lesson(claim: _Claim, first: Trace, successes: list[Trace]) -> Lesson:
    origin = None if claim.kind == "flow" else first["id"]
    return Lesson(
        id=hashlib.sha256(repr((*claim, origin)).encode()).hexdigest()[:8],
        kind=claim.kind,
        tools=list(claim.tools),
        path=claim.path,
        parameter=claim.parameter,
        about=successes[0]["about"],
        successes=len(successes),
    )


def _clusters(traces: list[Trace], baseline: float) -> list[list[Trace]]:
    """Each trace joins the first earlier one that it is like, so that a lesson's id does not change."""
    vectors = np.array([trace["embedding"] for trace in traces])
    clusters: dict[int, list[Trace]] = {}
    for at, trace in enumerate(traces):
        leaders = list(clusters)
        likeness = (vectors[leaders] @ vectors[at] - baseline) / (1 - baseline)
        alike = np.flatnonzero(likeness >= ALIKE_GOALS)
        clusters.setdefault(leaders[alike[0]] if len(alike) else at, []).append(trace)
    return list(clusters.values())
