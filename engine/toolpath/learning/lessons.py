"""Finds what repeated successes have in common."""

import hashlib
import json
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from toolpath_cypher.database import Row

LEAST_SUCCESSES = 2
_LEAST_SUCCESS_RATE = 0.6
_ALIKE = 0.7
# These say nothing about whether the plan was the right one.
_NOT_THE_PLANS_FAULT = ("auth/", "request/connection", "request/timeout", "api/rate_limited", "api/server_error")


class Lesson(BaseModel):
    """For goals like those it came from: prefer this `target`, or this `path` to it. A `flow` holds for any goal."""

    id: str
    kind: Literal["target", "path", "flow"]
    status: Literal["suggested", "validated", "rejected", "promoted", "reverted"] = "suggested"
    tools: list[str]
    path: str | None = None
    parameter: str | None = None
    about: str = ""
    successes: int = 0


def lessons_in(traces: list[Row], baseline: float) -> list[tuple[Lesson, list[float]]]:
    """Each lesson, with the mean vector of its goals."""
    groups: dict[tuple[Any, tuple[str, ...], str | None, str | None], list[Row]] = {}
    for trace in traces:
        if not trace["outcome"].startswith(_NOT_THE_PLANS_FAULT):
            tools = tuple(trace["tools"])
            keys = [("target", tools[-1:], None, None), *[("path", tools, None, None)] * (len(tools) > 1)]
            flows = [
                ("flow", (producer, consumer), path, parameter)
                for producer, consumer, path, parameter in json.loads(trace["flows"])
            ]
            for key in dict.fromkeys(keys + flows):
                groups.setdefault(key, []).append(trace)
    found = []
    for (kind, tools, path, parameter), group in groups.items():
        for alike in [group] if kind == "flow" else _clusters(group, baseline):
            successes = [trace for trace in alike if trace["outcome"] == "completed"]
            if len(successes) >= max(LEAST_SUCCESSES, _LEAST_SUCCESS_RATE * len(alike)):
                origin = None if kind == "flow" else alike[0]["id"]
                lesson = Lesson(
                    id=hashlib.sha256(repr((kind, tools, path, parameter, origin)).encode()).hexdigest()[:8],
                    kind=kind,
                    tools=[*tools],
                    path=path,
                    parameter=parameter,
                    about=successes[0]["about"],
                    successes=len(successes),
                )
                found.append((lesson, np.mean([trace["embedding"] for trace in successes], axis=0).tolist()))
    return found


def _clusters(traces: list[Row], baseline: float) -> list[list[Row]]:
    """Each trace joins the first earlier one that it is like, so that a lesson's id does not change."""
    vectors = np.array([trace["embedding"] for trace in traces])
    clusters: dict[int, list[Row]] = {}
    for at, trace in enumerate(traces):
        leaders = [*clusters]
        alike = np.flatnonzero((vectors[leaders] @ vectors[at] - baseline) / (1 - baseline) >= _ALIKE)
        clusters.setdefault(leaders[alike[0]] if len(alike) else at, []).append(trace)
    return list(clusters.values())
