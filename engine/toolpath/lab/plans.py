"""Whether a plan is the labelled one: in its tools, their order, and the values that pass between them."""

from collections.abc import Sequence
from typing import NamedTuple

from toolpath.planning.plan import Step
from toolpath.query.call import Call
from toolpath.query.references import references_in

SPARE_STEPS = 1  # labels often leave out a lookup that a real run needs


class Flow(NamedTuple):
    producer: str
    path: str
    consumer: str
    parameter: str

    def __str__(self) -> str:
        return f"{self.parameter} of {self.consumer} from {self.path or 'the result'} of {self.producer}"


def is_whole(steps: Sequence[Step], right: Sequence[str], labelled: Sequence[Call]) -> bool:
    """Every right tool, in order and bound as labelled, with at most one other, which only reads."""
    others = {step.name: step.effect for step in steps if step.name not in right}
    is_lean = len(others) <= SPARE_STEPS and "write" not in others.values()
    return is_lean and set(right) <= {step.name for step in steps} and not wiring_fault(steps, right, labelled)


def wiring_fault(steps: Sequence[Call], right: Sequence[str], labelled: Sequence[Call]) -> str:
    """The first fault in order or bindings of a plan that has the right tools. Independent lookups may swap."""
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


def flows(calls: Sequence[Call]) -> list[Flow]:
    """Which item of a list is taken does not count, since labels seldom say."""
    tool_of = {call.label: call.name for call in calls}
    return [
        Flow(tool_of[reference.label], reference.contract_path.replace("[]", "").lstrip("."), call.name, parameter)
        for call in calls
        for parameter, value in call.arguments.items()
        for reference in references_in(value)
        if reference.label in tool_of
    ]
