"""How well a ranking or a plan matches its labels: in the tools, their order, and the values between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from toolpath.planning.plan import Step
from toolpath.query.call import Call
from toolpath.query.references import references_in

SPARE_STEPS = 1  # labels often leave out a lookup that a real run needs


class DataFlow(NamedTuple):
    producer: str
    path: str
    consumer: str
    parameter: str

    def __str__(self) -> str:
        return f"{self.parameter} of {self.consumer} from {self.path or 'the result'} of {self.producer}"


def ranking_scores(ranked: list[str], right: set[str], k: int) -> dict[str, float]:
    ranks = [rank for rank, name in enumerate(ranked[:k], 1) if name in right]
    best = range(1, min(len(right), k) + 1)
    return {
        "recall": len(ranks) / len(right),
        "ndcg": sum(1 / math.log2(rank + 1) for rank in ranks) / sum(1 / math.log2(rank + 1) for rank in best),
        "map": sum(found / rank for found, rank in enumerate(ranks, 1)) / len(best),
        "complete": float(len(ranks) == len(right)),
    }


def f1(planned: set[str], right: set[str]) -> float:
    return 2 * len(planned & right) / (len(planned) + len(right))


def is_whole(steps: Sequence[Step], right: Sequence[str], labelled: Sequence[Call]) -> bool:
    """Returns whether the plan has every right tool, ordered and bound as labelled, and at most one extra read."""
    others = {step.name: step.effect for step in steps if step.name not in right}
    is_lean = len(others) <= SPARE_STEPS and "write" not in others.values()
    return is_lean and set(right) <= {step.name for step in steps} and not wiring_fault(steps, right, labelled)


def wiring_fault(steps: Sequence[Call], right: Sequence[str], labelled: Sequence[Call]) -> str:
    """Returns the first error in a plan's order or bindings, or "". Independent lookups may swap."""
    planned = flows(steps)
    for flow in flows(labelled):
        if flow not in planned:
            return f"not bound: {flow}"
    if labelled:  # calls say which orders matter, and those are checked above
        return ""
    for flow in planned:
        if flow.producer in right and flow.consumer in right and flow.producer != flow.consumer:
            later = right[right.index(flow.producer) :]
            if flow.consumer not in later:
                return f"out of order: {flow.producer} comes before {flow.consumer}"
    last = [step.name for step in steps if step.name in right][-1]
    return "" if last == right[-1] else f"out of order: {right[-1]} comes before {last}"


def flows(calls: Sequence[Call]) -> list[DataFlow]:
    """Returns the values that pass between calls. List indexes are ignored, since labels seldom give them."""
    tool_of = {call.label: call.name for call in calls}
    return [
        DataFlow(tool_of[reference.label], reference.contract_path.replace("[]", "").lstrip("."), call.name, parameter)
        for call in calls
        for parameter, value in call.arguments.items()
        for reference in references_in(value)
        if reference.label in tool_of
    ]
