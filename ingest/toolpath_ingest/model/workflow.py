"""A saved plan: the calls that one tool stands for."""

from typing import Any

from pydantic import BaseModel


class SavedStep(BaseModel):
    """A call of the catalog's tool `name`. Its arguments refer to earlier steps and to the plan's own parameters."""

    label: str
    name: str
    source: str
    operation: str
    arguments: dict[str, Any] = {}


class Flow(BaseModel):
    """A value that one tool returns at `path`, and another takes."""

    producer: str
    path: str
    consumer: str
    parameter: str


class Workflow(BaseModel):
    """Without `outputs`, the result is that of the last step. A plan with any problem does not run."""

    steps: list[SavedStep] = []
    outputs: dict[str, Any] = {}
    flows: list[Flow] = []
    declares_flows: bool = False  # whether the flows are evidence for other plans too
    faults: list[str] = []  # in the document that it was read from
    broken: list[str] = []  # by the tools as they are now

    @property
    def problems(self) -> list[str]:
        return self.faults + self.broken
