"""A saved plan: the calls that run as one tool."""

from typing import Any

from pydantic import BaseModel


class SavedStep(BaseModel):
    """A call of the catalog's tool `name`. Its arguments refer to earlier steps and to the plan's own parameters."""

    label: str
    name: str
    source: str
    operation: str
    arguments: dict[str, Any] = {}
    body: str | None = None  # refers to a parameter whose members are further arguments
    checks: list[str] = []  # selections of its result, each of which must find something
    # What the plan relies on, as the tool was when the plan was saved:
    types: dict[str, str] = {}  # of its arguments
    reads: list[str] = []  # the paths of its result


class StepFlow(BaseModel):
    """A value that one step returns at `path`, and another takes. Steps are named by their labels."""

    producer: str
    path: str
    consumer: str
    parameter: str


class Workflow(BaseModel):
    """Without `outputs`, the result is that of the last step. A plan with any problem does not run."""

    steps: list[SavedStep] = []
    inputs: dict[str, str] = {}  # the parameter that each label stands for
    outputs: dict[str, Any] = {}
    flows: list[StepFlow] = []  # those that its document declares, which are evidence for other plans too
    faults: list[str] = []  # in the document that it was read from
    broken: list[str] = []  # by the tools as they are now

    @property
    def problems(self) -> list[str]:
        return self.faults + self.broken


class BrokenPlan(BaseModel):
    name: str
    problems: list[str]
