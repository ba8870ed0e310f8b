"""Derives lessons from repeated successful runs. They are suggested, tried in shadow mode, promoted and reverted."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from toolpath.lab.cases import Cases, read_cases
from toolpath.lab.report import BaselineComparison, LabReport
from toolpath.session import Sessions
from toolpath.weights.learning import ALIKE_GOALS, LEAST_SUCCESS_RATE, LEAST_SUCCESSES
from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import learn
from toolpath_cypher.queries.learn import Kind, Status, Trace

log = logging.getLogger(__name__)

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


class ShadowReport(BaseModel):
    """`comparison` is of the catalog with the validated lessons against the catalog as it is."""

    validated: list[str]
    rejected: list[str]
    comparison: BaselineComparison


class Learning:
    """A catalog's lessons. None changes a result until it is promoted."""

    def __init__(self, sessions: Sessions, evaluate: Callable[[Sessions, Cases], LabReport]) -> None:
        self._sessions = sessions
        self._evaluate = evaluate

    def lessons(self) -> list[Lesson]:
        """Every lesson, with the suggestions that the latest traces support."""
        traces, baseline = self._sessions.read(lambda session: (learn.traces(session.reader), session.state.baseline))
        stored = {lesson.id: lesson.successes for lesson in self._stored()}
        news = [
            {"lesson": lesson.model_dump(), "embedding": vector}
            for lesson, vector in _lessons_in(traces, baseline)
            if stored.get(lesson.id) != lesson.successes
        ]
        if news:
            self._sessions.write(lambda writer: learn.suggest(writer, rows=news))
        return self._stored()

    def shadow(self, cases: Cases, ids: Iterable[str] | None = None) -> ShadowReport:
        """Score cases with and without lessons. Those under which no case gets worse are validated."""
        labelled = read_cases(cases)
        pending = [lesson.id for lesson in self._chosen(ids) if lesson.status != "promoted"]

        def with_lessons(active: list[str]) -> LabReport:
            return self._evaluate(replace(self._sessions, shadow=active), labelled)

        before, validated = with_lessons([]), pending
        comparison = with_lessons(pending).compare(before)
        if comparison.regressed:  # find the ones to blame
            validated, comparison = [], before.compare(before)
            for lesson in pending:
                if not (trial := with_lessons([*validated, lesson]).compare(before)).regressed:
                    validated, comparison = [*validated, lesson], trial
        rejected = [lesson for lesson in pending if lesson not in validated]
        self._set(validated, "validated")
        self._set(rejected, "rejected")
        return ShadowReport(validated=validated, rejected=rejected, comparison=comparison)

    def promote(self, ids: Iterable[str] | None = None) -> list[str]:
        """Put validated lessons into effect: these, or all of them."""
        lessons = self._chosen(ids)
        unproven = [lesson.id for lesson in lessons if lesson.status not in ("validated", "promoted")]
        if ids is not None and unproven:
            raise InputError(f"Lesson {unproven[0]} is not validated. Try it in shadow mode first.")
        return self._set([lesson.id for lesson in lessons if lesson.status == "validated"], "promoted")

    def revert(self, ids: Iterable[str] | None = None) -> list[str]:
        """Undo the promotion of these lessons, or of all."""
        return self._set([lesson.id for lesson in self._chosen(ids) if lesson.status == "promoted"], "reverted")

    def _stored(self) -> list[Lesson]:
        return [Lesson(**row) for row in self._sessions.read(lambda session: learn.lessons(session.reader))]

    def _chosen(self, ids: Iterable[str] | None) -> list[Lesson]:
        lessons = {lesson.id: lesson for lesson in self.lessons()}
        try:
            return [lessons[each] for each in (lessons if ids is None else [ids] if isinstance(ids, str) else ids)]
        except KeyError as error:
            raise NotFoundError(f"There is no lesson {error}.") from None

    def _set(self, ids: list[str], status: learn.Status) -> list[str]:
        if ids:
            self._sessions.write(lambda writer: learn.set_status(writer, ids=ids, status=status))
            log.info("Lessons now %s: %s", status, ", ".join(ids))
        return ids


class _Claim(NamedTuple):
    """A possible lesson, which each trace supports or contradicts."""

    kind: Kind
    tools: tuple[str, ...]
    path: str | None = None
    parameter: str | None = None


def _lessons_in(traces: list[Trace], baseline: float) -> Iterator[tuple[Lesson, list[float]]]:
    """Yields each lesson that the traces support, with the mean vector of its goals."""
    evidence: dict[_Claim, list[Trace]] = defaultdict(list)
    for trace in traces:
        if not trace["outcome"].startswith(_NOT_THE_PLANS_FAULT):
            for claim in dict.fromkeys(_claims(trace)):
                evidence[claim].append(trace)
    for claim, group in evidence.items():
        for alike in [group] if claim.kind == "flow" else _clusters(group, baseline):
            successes = [trace for trace in alike if trace["outcome"] == "completed"]
            if len(successes) >= max(LEAST_SUCCESSES, LEAST_SUCCESS_RATE * len(alike)):
                origin = None if claim.kind == "flow" else alike[0]["id"]
                key = hashlib.sha256(repr((*claim, origin)).encode()).hexdigest()[:8]
                lesson = Lesson(id=key, about=successes[0]["about"], successes=len(successes), **claim._asdict())
                yield lesson, np.mean([trace["embedding"] for trace in successes], axis=0).tolist()


def _claims(trace: Trace) -> Iterator[_Claim]:
    tools = tuple(trace["tools"])
    yield _Claim("target", tools[-1:])
    if len(tools) > 1:
        yield _Claim("path", tools)
    for producer, consumer, path, parameter in json.loads(trace["flows"]):
        yield _Claim("flow", (producer, consumer), path, parameter)


def _clusters(traces: list[Trace], baseline: float) -> list[list[Trace]]:
    """Groups traces by similar goals. Each joins the earliest similar one, so that a lesson's id stays the same."""
    vectors = np.array([trace["embedding"] for trace in traces])
    clusters: dict[int, list[Trace]] = {}
    for at, trace in enumerate(traces):
        leaders = list(clusters)
        likeness = (vectors[leaders] @ vectors[at] - baseline) / (1 - baseline)
        alike = np.flatnonzero(likeness >= ALIKE_GOALS)
        clusters.setdefault(leaders[alike[0]] if len(alike) else at, []).append(trace)
    return list(clusters.values())
