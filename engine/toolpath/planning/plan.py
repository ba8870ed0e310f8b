"""A plan, and the forms in which it is saved and shown."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from toolpath.planning.saved.arazzo import Wire, arazzo_of
from toolpath.query.call import Call
from toolpath.query.references import references_in
from toolpath.search.selection import Selection
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.saving import load_model, save_model
from toolpath_ingest.model import Effect

PLAN_FORMAT = 1

Origin = Literal["entity", "memory", "context", "default", "prompt", "step", "slot"]
DiagnosticCode = Literal[
    "no_target",
    "unbound",
    "refused",
    "unread",
    "no_producer",
    "cycle",  # only in stored plans
    "depth_limit",
    "unknown_effect",
    "choice_needed",
    "write_not_added",
]


class Alternative(BaseModel):
    tool: str
    path: str
    score: float


class Binding(BaseModel):
    """Where an argument comes from, and why. `alternatives` are the other producers, best first."""

    parameter: str
    origin: Origin
    evidence: str
    producer: str | None = None
    field: str | None = None
    confidence: float | None = None
    alternatives: list[Alternative] = []


class Step(Call):
    operation: str = ""
    source: str = ""
    effect: Effect = "unknown"
    role: Literal["target", "producer", "prerequisite"] = "target"
    bindings: list[Binding] = []


class Slot(BaseModel):
    """A value that the user must give. The argument holds `$name$` until then."""

    name: str
    step: str
    parameter: str
    type: str | None = None
    choices: list[Any] = []
    description: str = ""
    reason: str = ""


class Diagnostic(BaseModel):
    code: DiagnosticCode
    message: str
    step: str | None = None
    parameter: str | None = None


def _schema_of(slot: Slot) -> dict[str, Any]:
    stated = {"type": slot.type, "enum": slot.choices, "description": slot.description}
    return {keyword: value for keyword, value in stated.items() if value}


class Plan(BaseModel):
    """Calls in an order that can run. `selection` is that of the last target. The codes of `diagnostics`:

    - `no_target`, `refused`, `unbound`: no tool fits, the write gate refused, or the reader's calls do not bind.
    - `unread`: part of the prompt is not used by the plan.
    - `no_producer`: no route reaches a key, so it is a slot.
    - `depth_limit`, `write_not_added`: a prerequisite was left out, since there are too many or it writes.
    - `choice_needed`, `unknown_effect`: the run will pause for a choice, or for approval.
    """

    format: int = PLAN_FORMAT
    goal: str = ""
    steps: list[Step] = []
    slots: list[Slot] = []
    selection: Selection
    diagnostics: list[Diagnostic] = []
    passes: list[str] = Field(default=[], repr=False)  # what bind, route and push down made of each find
    wires: dict[str, Wire] = Field(default={}, repr=False)  # by each tool's name, for `to_arazzo`

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Plan":
        return load_model(cls, Path(path), PLAN_FORMAT, "plan")

    def to_nestful(self) -> list[dict[str, Any]]:
        """The steps as a NESTFUL sequence, which ends in the pseudo-call `var_result`."""
        calls = [step.model_dump(include={"name", "arguments", "label"}) for step in self.steps]
        results = {step.label: f"${step.label}$" for step in self.steps if step.role == "target"}
        return [*calls, {"name": "var_result", "arguments": results}] if calls else []

    def to_arazzo(self, name: str | None = None) -> dict[str, Any]:
        """The plan as an Arazzo 1.0.1 document with one workflow, whose inputs are the plan's slots.

        Arazzo cannot filter, sort, paginate or loop. A step that needs to gets the extension `x-toolpath-select`, and a
        failing criterion marked `x-toolpath-guard`, so that other runners stop before they use the wrong row. Raises
        InputError for a step that is no OpenAPI operation, an unconfirmed plan, a selection from an input, or text that
        Arazzo would read as an expression.
        """
        if doubts := [slot.reason or slot.name for slot in self.slots if not slot.parameter]:
            raise InputError(f"Arazzo cannot express a plan that waits to be confirmed: {doubts[0]}")
        inputs = {slot.name: _schema_of(slot) for slot in self.slots}
        workflow = name or (f"{self.selection.tool.name}_workflow" if self.selection.tool else "workflow")
        return arazzo_of(workflow, self.goal, self.steps, self.wires, inputs)

    def to_mermaid(self) -> str:
        def text(value: str) -> str:
            return "".join(mark if mark.isalnum() or mark in " _-./" else f"#{ord(mark)};" for mark in value)

        ids = {name: f"n{at}" for at, name in enumerate([s.label for s in self.steps] + [s.name for s in self.slots])}
        lines = [f'{ids[slot.name]}(["ask {text(slot.name)}"])' for slot in self.slots]
        for step in self.steps:
            lines.append(f'{ids[step.label]}["{text(step.operation or step.name)}"]')
            lines += [
                f'{ids[reference.label]} -->|"{text(parameter)}"| {ids[step.label]}'
                for parameter, value in step.arguments.items()
                for reference in references_in(value)
                if reference.label in ids
            ]
        return "\n    ".join(["flowchart LR", *lines])

    def to_tree(self) -> str:
        """Each target, with the steps that it needs beneath it."""
        steps = {step.label: step for step in self.steps}
        used = {reference.label for step in self.steps for reference in references_in(step.arguments)}
        shown: set[str | None] = set()

        def lines(step: Step) -> list[str]:
            shown.add(step.label)
            note = {"read": "", "write": "  [writes]", "unknown": "  [effect unknown]"}[step.effect]
            origin = f"  ({step.source})" if step.source else ""
            drawn = [f"{step.label} = {step.operation or step.name}{origin}{note}"]
            evidence = {binding.parameter: binding.evidence for binding in step.bindings}
            for at, (parameter, value) in enumerate(step.arguments.items(), 1):
                branch, indent = ("└─ ", "   ") if at == len(step.arguments) else ("├─ ", "│  ")
                drawn.append(f"{branch}{parameter} = {value}  ({evidence.get(parameter, 'given')})")
                for reference in references_in(value):
                    if reference.label in steps and reference.label not in shown:
                        drawn += [indent + line for line in lines(steps[reference.label])]
            return drawn

        return "\n".join(line for step in self.steps if step.label not in used for line in lines(step))


def with_doubts(plan: Plan, doubts: dict[str, str]) -> Plan:
    """The plan with a yes-or-no slot for each doubt, which a run asks before any call."""
    last = plan.steps[-1].label or ""
    slots = [
        Slot(name=name, step=last, parameter="", type="boolean", choices=[True, False], reason=message)
        for name, message in doubts.items()
    ]
    return plan.model_copy(update={"slots": [*slots, *plan.slots]})
