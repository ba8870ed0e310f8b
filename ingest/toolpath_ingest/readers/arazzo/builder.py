"""Builds a workflow's plan: its steps, its parameters, and the values that pass between them."""

import json
import re
from typing import Any

from toolpath_ingest.documents.values import copied
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.references import Ref, escaped, fresh_name
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.model.workflow import SavedStep, StepFlow, Workflow
from toolpath_ingest.readers.arazzo.arguments import StepArguments
from toolpath_ingest.readers.arazzo.expressions import ABSENT, Problems, Template, WorkflowError, at, split_name
from toolpath_ingest.readers.plans import rely_on, saved_step
from toolpath_ingest.text.secrets import is_credential

_SCALARS = ("string", "integer", "number", "boolean")
_MAX_VALUES = 100_000  # of one workflow; workflows that call each other can double a value at each level


class WorkflowBuilder:
    def __init__(self, inputs: Json, problems: Problems) -> None:
        self.workflow = Workflow()
        self.tools: dict[str, ToolSchema] = {}  # by each step's label
        self._problems = problems
        self._properties: Json = inputs.get("properties", {})
        self._required: list[str] = inputs.get("required", [])
        self._steps: dict[str, SavedStep] = {}
        self._labels: dict[str, str] = {}  # of the parameters
        self._taken: set[str] = set()
        self._values_left = _MAX_VALUES
        for name in self._properties:
            self._parameter(name)

    @property
    def parameters(self) -> Json:
        required = {"required": list(dict.fromkeys(self._required))} if self._required else {}
        return {"type": "object", "properties": self._properties} | required

    def label_for(self, name: str) -> str:
        """Returns a new label for a step or parameter. It keeps the name if it can: a selection may refer to it."""
        label = name if name.isidentifier() and name not in self._taken else fresh_name(name or "step", self._taken)
        self._taken.add(label)
        return label

    def input_at(self, written: str) -> Any:
        found = split_name(written, self._properties)
        if found is None:
            name = re.split(r"[#.\[]", written)[0] or written
            self._problems.doubtful(f"the input `{name}` is not declared")
            found = name, written.removeprefix(name)
        return at(self._parameter(found[0]), found[1])

    def add(self, label: str, given: StepArguments) -> SavedStep:
        tool = self.tools[label] = given.tool
        step = self._steps[label] = saved_step(label, tool, self._stored(given.arguments))
        self.workflow.steps.append(step)
        for name in tool.required:
            self.require(given.arguments.get(name))
        for name, value in given.arguments.items():
            if isinstance(value, Ref) and value.label in self._steps:
                self._add_flow(value, label, name)
        if given.body:
            if given.body.label in self._steps:
                raise WorkflowError("a whole body can come from an input, and not from a step")
            step.body = str(given.body)
        return step

    def add_outputs(self, outputs: Json) -> Json | None:
        """Adds the workflow's outputs, and returns the schema of its result."""
        schemas = {}
        for key, value in outputs.items():
            if isinstance(value, WorkflowError):
                if not self._problems.faults:
                    self._problems.warnings.append(("unsupported", f"Output {key} is left out: {value}."))
            elif value is not ABSENT:
                with self._problems.at(f"Output {key}"):
                    self.workflow.outputs[key] = self._stored(value)
                    schemas[key] = self._schema_of(value) or {}
        if schemas:
            return {"type": "object", "properties": schemas}
        return self._schema_of(Ref(self.workflow.steps[-1].label)) if self.workflow.steps else None

    def _stored(self, value: Any, name: str = "") -> Any:
        """Returns a value as the plan stores it: references as text, other `$` escaped, and credentials as inputs."""
        self._count()
        if isinstance(value, dict):
            return {key: self._stored(member, key) for key, member in value.items() if member is not ABSENT}
        if isinstance(value, list):
            return [self._stored(member, name) for member in value if member is not ABSENT]
        if isinstance(value, Template):
            return self._text(value)
        if value and isinstance(value, str) and is_credential(name):
            self._problems.doubtful(f"the value of `{name}` is not stored: the plan takes it as a parameter")
            self.require(value := self._parameter(name))
        if isinstance(value, Ref):
            return self._reference(value)
        return escaped(value) if isinstance(value, str) else value

    def _schema_of(self, value: Any) -> Json | None:
        """Returns the schema of a value, or None if the API's document says that there is no such value."""
        if not isinstance(value, Ref) or value.label not in self._steps:
            return {"type": "string"} if isinstance(value, Template) else {}
        schema = at_path(self.tools[value.label].output_schema, value.contract_path)
        return None if schema is None else copied(schema)

    def _text(self, value: Any) -> str:
        self._count()
        if isinstance(value, Template):
            return "".join(map(self._text, value))
        if isinstance(value, Ref):
            self.require(value)
            return self._reference(value)
        if not isinstance(value, str | int | float | None):
            raise WorkflowError("a text holds an input that is not passed, or an object")
        return (value if isinstance(value, str) else json.dumps(value)).replace("$", "\\$")

    def _reference(self, ref: Ref) -> str:
        """Returns a reference's text. If it reads a step's result, the plan now relies on that path."""
        if ref.label in self._steps:
            rely_on(self._steps[ref.label], tool := self.tools[ref.label], ref.contract_path)
            if self._schema_of(ref) is None:
                self._problems.doubtful(f"{tool.operation} is not documented to return `{ref.contract_path}`")
        return str(ref)

    def _count(self) -> None:
        self._values_left -= 1
        if self._values_left < 0:
            raise WorkflowError(f"its arguments hold more than the limit of {_MAX_VALUES:,} values")

    def _parameter(self, name: str) -> Ref:
        if name not in self._labels:
            self._properties.setdefault(name, {})
            self._labels[name] = self.label_for(name)
            self.workflow.inputs[self._labels[name]] = name
        return Ref(self._labels[name])

    def require(self, value: Any) -> None:
        """Makes an input required. Documents seldom do, even where a step needs it."""
        name = self.workflow.inputs.get(value.label) if isinstance(value, Ref) else None
        if name is not None and "default" not in self._properties[name]:
            self._required.append(name)

    def _add_flow(self, ref: Ref, consumer: str, parameter: str) -> None:
        given = self._schema_of(ref)
        wanted = self.tools[consumer].inputs.get(parameter)
        if given is None or wanted is None:
            return
        if main_type(given) in ("object", "array") and main_type(wanted) in _SCALARS:
            what = f"`{ref.contract_path}`" if ref.path else "the whole result"
            raise WorkflowError(f"`{parameter}` takes one value, and {what} of {ref.label} is an {main_type(given)}")
        if ref.path or given:
            flow = StepFlow(producer=ref.label, path=ref.contract_path, consumer=consumer, parameter=parameter)
            self.workflow.flows.append(flow)
