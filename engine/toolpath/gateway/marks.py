"""Whose a paused run is, and what its caller may not read of it: the values in somebody's saved plan."""

import re
from dataclasses import dataclass

from toolpath.running.events import Event, PlanCompleted, PlanFailed, RequestPlanned, RunState, StepStarted
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.workflow import Workflow

_MARK = re.compile(r"([^.]*)\.(?:(run_[0-9a-f]{12})\.)?(veiled\.)?")
_IN_DOUBT = "may have happened"


@dataclass(frozen=True)
class RunMark:
    """It stands before the state's own id, and so travels with the state."""

    owner: str = ""
    run: str = ""
    is_veiled: bool = False

    @staticmethod
    def of(state: RunState) -> "RunMark":
        found = _MARK.match(state.id)
        return RunMark(found[1], found[2] or "", bool(found[3])) if found else RunMark()

    def put_on(self, state: RunState) -> None:
        """Only once, since the id is what lets one copy of the state make each write."""
        if not _MARK.match(state.id):
            state.id = f"{self.owner}.{self.run}.{'veiled.' * self.is_veiled}{state.id}"


def veiled_plan(plan: ToolSchema, *, opaque: bool = False) -> ToolSchema:
    """The plan with its steps' names alone, or as an `opaque` tool, which a planner does not open."""
    assert plan.metadata.workflow is not None
    steps = [step.model_copy(update={"arguments": {}, "checks": []}) for step in plan.metadata.workflow.steps]
    workflow = Workflow(
        steps=steps, broken=["A step no longer fits its tool."] if plan.metadata.workflow.problems else []
    )
    return plan.model_copy(
        update={"metadata": plan.metadata.model_copy(update={"workflow": None if opaque else workflow})}
    )


def veiled_event(event: Event) -> Event:
    """The event without the arguments, and without the messages that may quote them."""
    if isinstance(event, StepStarted):
        return event.model_copy(update={"arguments": {}})
    if isinstance(event, RequestPlanned):
        return event.model_copy(update={"request": {}})
    if isinstance(event, PlanFailed):
        doubt = f" The write {_IN_DOUBT}." if _IN_DOUBT in event.message else ""
        return event.model_copy(update={"message": f"The saved plan failed at {event.tool or 'its start'}.{doubt}"})
    if isinstance(event, PlanCompleted):
        notes = ["A lookup of the saved plan was less than exact."] * bool(event.notes)
        return event.model_copy(update={"notes": notes, "touched": []})
    return event
