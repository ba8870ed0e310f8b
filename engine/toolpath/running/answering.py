"""Turns the last event of a query's run into rows or an error. A query is never answered from part of a table."""

from collections.abc import Iterable
from typing import Any

from toolpath.query.questions import Question
from toolpath.running.events import Event, Paused, PlanCompleted, PlanFailed
from toolpath_cypher.errors import RunError
from toolpath_ingest.graph.collector import seldom_collecting

_CANDIDATES = 10


@seldom_collecting()  # the rows live until the end, so scanning them for cycles is wasted
def answer(question: Question, run: Iterable[Event]) -> list[Any]:
    """Returns a question's rows. `run` holds the events of its calls, and is empty if it has none."""
    *_, end = PlanCompleted(result={}), *run
    if isinstance(end, PlanFailed):
        advice = [each.narrowing for each in question.fetches.values() if end.code.startswith("too_many")]
        raise RunError(end.stage, end.code, " ".join(filter(None, [end.message, *advice])), end.status)
    if isinstance(end, Paused):
        shown = "; ".join(end.labels[:_CANDIDATES]) + "; ..." * (len(end.labels) > _CANDIDATES)
        raise RunError("binding", "several_matches", f'{end.message} {shown}. Give its `id`, or "take": "all".')
    assert isinstance(end, PlanCompleted)
    return question.answer(end.result)
