"""The plan that a workflow becomes: its steps, its parameters, and the values that pass between them."""

import copy
import re
from typing import Any

from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.references import Ref, fresh_name
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.model.workflow import SavedStep, StepFlow, Workflow
from toolpath_ingest.readers.arazzo.arguments import StepArguments
from toolpath_ingest.readers.arazzo.expressions import ArgumentWriter, Problems, Template, WorkflowError, at, split_name
from toolpath_ingest.readers.plans import is_credential, rely_on, saved_step

_SCALARS = ("string", "integer", "number", "boolean")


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
        self._writer = ArgumentWriter()
        for name in self._properties:
            self._parameter(name)

    @property
    def parameters(self) -> Json:
        required = {"required": list(dict.fromkeys(self._required))} if self._required else {}
        return {"type": "object", "properties": self._properties} | required

    def label_for(self, name: str) -> str:
        """A new label for a step or a parameter: its own name if possible, since a selection may refer to that."""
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
        self._writer.written(given.arguments)  # refuses a value past the limit before anything walks it
        self._writer.refs.clear()
        arguments = self._without_credentials("", given.arguments)
        step = self._steps[label] = saved_step(label, tool, self.written(arguments))
        self.workflow.steps.append(step)
        for name in tool.parameters.get("required", ()):
            self._need(arguments.get(name))
        for name, value in arguments.items():
            if isinstance(value, Ref) and value.label in self._steps:
                self._add_flow(value, label, name)
        if given.body:
            if given.body.label in self._steps:
                raise WorkflowError("a whole body can come from an input, and not from a step")
            step.body = str(given.body)
        return step

    def written(self, value: Any) -> Any:
        """A value as the plan holds it. This notes what the plan then relies on."""
        written = self._writer.written(value)
        while self._writer.refs:
            ref, is_in_text = self._writer.refs.pop(0)
            if ref.label in self._steps:
                rely_on(self._steps[ref.label], tool := self.tools[ref.label], ref.contract_path)
                if self.schema_of(ref) is None:
                    self._problems.doubtful(f"{tool.operation} is not said to return `{ref.contract_path}`")
            elif is_in_text:
                self._need(ref)
        return written

    def schema_of(self, value: Any) -> Json | None:
        """The schema of a value, or None if the API's document says that there is no such value."""
        if not isinstance(value, Ref) or value.label not in self._steps:
            return {"type": "string"} if isinstance(value, Template) else {}
        return copy.deepcopy(at_path(self.tools[value.label].output_schema or {}, value.contract_path))

    def _parameter(self, name: str) -> Ref:
        if name not in self._labels:
            self._properties.setdefault(name, {})
            self._labels[name] = self.label_for(name)
            self.workflow.inputs[self._labels[name]] = name
        return Ref(self._labels[name])

    def _need(self, value: Any) -> None:
        """Make an input required. Documents seldom do, even where a step needs it."""
        name = self.workflow.inputs.get(value.label) if isinstance(value, Ref) else None
        if name is not None and "default" not in self._properties[name]:
            self._required.append(name)

    def _add_flow(self, ref: Ref, consumer: str, parameter: str) -> None:
        given = self.schema_of(ref)
        wanted = self.tools[consumer].parameters["properties"].get(parameter)
        if given is None or wanted is None:
            return
        if main_type(given) in ("object", "array") and main_type(wanted) in _SCALARS:
            what = f"`{ref.contract_path}`" if ref.path else "the whole result"
            raise WorkflowError(f"`{parameter}` takes one value, and {what} of {ref.label} is an {main_type(given)}")
        if ref.path or given:
            flow = StepFlow(producer=ref.label, path=ref.contract_path, consumer=consumer, parameter=parameter)
            self.workflow.flows.append(flow)

    def _without_credentials(self, name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without_credentials(key, member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._without_credentials(name, member) for member in value]
        if not (value and isinstance(value, str) and is_credential(name)):
            return value
        self._problems.doubtful(f"the value of `{name}` is not stored: the plan takes it as a parameter")
        self._need(ref := self._parameter(name))
        return ref
