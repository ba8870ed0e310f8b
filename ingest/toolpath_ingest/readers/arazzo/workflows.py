"""Flattens a workflow, with the workflows that it calls, into one plan."""

from dataclasses import replace
from typing import Any

from toolpath_cypher.errors import LimitError
from toolpath_ingest.documents.limits import MAX_OPERATION_LENGTH
from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.jsonschema.schemas import Schemas
from toolpath_ingest.model import Json
from toolpath_ingest.model.references import Ref
from toolpath_ingest.readers.arazzo import control
from toolpath_ingest.readers.arazzo.apis import Operations
from toolpath_ingest.readers.arazzo.arguments import StepArguments
from toolpath_ingest.readers.arazzo.builder import WorkflowBuilder
from toolpath_ingest.readers.arazzo.expressions import ABSENT, ExpressionScope, Problems, WorkflowError, at, split_name
from toolpath_ingest.readers.contract import description_of
from toolpath_ingest.readers.plans import MAX_STEPS, plan_tool, rely_on, review
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source

SELECT = "x-toolpath-select"

_MAX_NESTING = 10
_MAX_STEPS_IN_ALL = 20_000


class WorkflowDocument:
    """What the workflows of one document share."""

    def __init__(self, document: Document, options: ReadOptions, operations: Operations) -> None:
        self.operations = operations
        self.by_name: dict[str, Json] = {}
        self._where = document.where
        self._steps_left = _MAX_STEPS_IN_ALL
        self._components = mapping_of(document.content, "components")
        self._schemas = Schemas(Resolver(document.content, document.scope(options)))
        for workflow in map(mapping_of, document.content["workflows"]):
            if 0 < len(name := text_of(workflow, "workflowId")) <= MAX_OPERATION_LENGTH:
                self.by_name.setdefault(name, workflow)

    def count(self, steps: int) -> None:
        """Counts steps against the document's limit. A workflow's steps count each time that it is called."""
        self._steps_left -= steps
        if self._steps_left < 0:
            raise LimitError(f"{self._where} holds more than the limit of {_MAX_STEPS_IN_ALL:,} steps.")

    def inputs_of(self, workflow: Json) -> Json:
        return self._schemas.inline(workflow.get("inputs"), "input")

    def listed(self, holder: Json, key: str) -> list[Json]:
        """Returns a list of parameters or actions, with references to components resolved."""
        return [self._component(mapping_of(each)) for each in list_of(holder, key)]

    def _component(self, entry: Json) -> Json:
        if "reference" not in entry:
            return entry
        kind, _, name = text_of(entry["reference"]).removeprefix("$components.").partition(".")
        component = mapping_of(self._components, kind, name)
        if not component:
            raise WorkflowError(f"{text_of(entry['reference'])} is not defined")
        return component | ({"value": entry["value"]} if "value" in entry else {})


class WorkflowReader:
    """Reads one workflow as a tool. One with a fault is a tool too, which says why it does not run."""

    def __init__(self, document: WorkflowDocument, name: str) -> None:
        self._document = document
        self._name = name
        self._problems = Problems()
        self._builder = WorkflowBuilder(document.inputs_of(document.by_name[name]), self._problems)
        self._call_stack: list[str] = []
        self._done: dict[str, Json] = {}  # the outputs of each workflow
        self._steps_left = MAX_STEPS

    def add_to(self, source: Source) -> None:
        builder, problems, outputs = self._builder, self._problems, {}
        with problems.at("The workflow"):
            outputs = self._workflow(self._name, ExpressionScope(builder.input_at))
        output = builder.add_outputs(outputs)
        builder.workflow.faults = problems.faults
        summary, details = (text_of(self._document.by_name[self._name], key) for key in ("summary", "description"))
        tool = plan_tool(self._name, description_of(summary, details), builder.parameters, output, builder.workflow)
        tool.summary = summary
        review(tool, builder.tools)
        source.tools.append(tool)
        notes = [("broken_workflow", problem) for problem in builder.workflow.problems] + problems.warnings
        for code, message in dict.fromkeys(notes):
            source.warn(code, self._name, message)

    def _workflow(self, name: str, scope: ExpressionScope) -> Json:
        written = self._document.by_name.get(name)
        if written is None:
            raise WorkflowError(f"the document has no workflow {name!r}")
        if name in self._call_stack or len(self._call_stack) > _MAX_NESTING:
            raise WorkflowError(f"{name} calls itself, or is nested more than {_MAX_NESTING} workflows deep")
        steps = mappings_in(written, "steps")
        self._steps_left -= len(steps)
        if not steps:
            raise WorkflowError(f"{name} has no steps")
        if self._steps_left < 0:
            raise WorkflowError(f"it has more than the limit of {MAX_STEPS} steps")
        self._document.count(len(steps))
        scope.workflows = self._done
        self._call_stack.append(name)
        try:
            for needed in map(text_of, list_of(written, "dependsOn")):
                if needed not in self._done:
                    self._workflow(needed, ExpressionScope(scope.input_at))
            control.check_failure_actions(self._document.listed(written, "failureActions"), self._problems)
            steps = control.in_order(steps, {each: self._document.by_name[each] for each in self._done})
            for step, following in zip(steps, [*steps[1:], None], strict=True):
                self._step(written, step, following and text_of(following, "stepId"), scope)
        finally:
            self._call_stack.pop()
        self._done[name] = _outputs(written, scope)
        return self._done[name]

    def _step(self, workflow: Json, step: Json, following: Any, scope: ExpressionScope) -> None:
        identifier = text_of(step, "stepId")
        place = f"Step {identifier or '(no stepId)'}" + (f" of {self._call_stack[-1]}" if self._call_stack[1:] else "")
        # Even after a fault, the later steps may use these, so that each of their own faults is found.
        outputs = dict.fromkeys(mapping_of(step, "outputs"), Ref("_"))
        with self._problems.at(place):
            if "workflowId" in step:
                outputs = self._call_workflow(workflow, step, scope)
            else:
                outputs = self._call_operation(workflow, step, scope, place)
        with self._problems.at(place):
            listed = self._document.listed
            control.check_success_actions(listed(step, "onSuccess") + listed(workflow, "successActions"), following)
            control.check_failure_actions(listed(step, "onFailure"), self._problems)
            if "timeout" in step:
                self._problems.unsupported("its timeout is not applied: the executor has its own")
            if identifier in scope.steps:
                raise WorkflowError("an earlier step has the same `stepId`")
        scope.steps[identifier] = outputs

    def _call_workflow(self, workflow: Json, step: Json, scope: ExpressionScope) -> Json:
        name = text_of(step["workflowId"])
        inputs = self._document.inputs_of(self._document.by_name.get(name, {}))
        declared = inputs.get("properties", {})
        given = {key: schema["default"] for key, schema in declared.items() if "default" in schema}
        shared = [each for each in self._document.listed(workflow, "parameters") if text_of(each, "name") in declared]
        for parameter in shared + self._document.listed(step, "parameters"):
            given[text_of(parameter, "name")] = scope.value_of(parameter.get("value"))
        for key in inputs.get("required", ()):  # without it, a step would lose an argument such as a filter
            if given.get(key, ABSENT) is ABSENT:
                raise WorkflowError(f"{name} needs the input `{key}`")
            self._builder.require(given[key])

        def input_at(written: str) -> Any:
            found = split_name(written, given)
            return at(given[found[0]], found[1]) if found else ABSENT

        outputs = self._workflow(name, ExpressionScope(input_at))
        control.checks_of(step, None)
        return outputs | _outputs(step, replace(scope, outputs=outputs))

    def _call_operation(self, workflow: Json, step: Json, scope: ExpressionScope, place: str) -> Json:
        arguments = StepArguments(self._document.operations.of(step), scope, self._problems)
        result = Ref(self._builder.label_for(text_of(step, "stepId")))
        for holder in (workflow, step):
            for parameter in self._document.listed(holder, "parameters"):
                with self._problems.at(place):
                    arguments.add_parameter(parameter, is_shared=holder is workflow)
        with self._problems.at(place):
            if body := mapping_of(step, "requestBody"):
                arguments.add_body(body)
        with self._problems.at(place):
            saved = self._builder.add(result.label, arguments)
            for check, path in control.checks_of(step, result).items():
                saved.checks.append(check)
                rely_on(saved, arguments.tool, path)
        control.check_statuses(step, arguments.tool, self._problems)
        return _outputs(step, replace(scope, result=result)) | self._selections(step, result)

    def _selections(self, step: Json, result: Ref) -> Json:
        """Returns the outputs in `x-toolpath-select`, which may refer to other steps by their labels."""
        paths = {name: text_of(path) for name, path in mapping_of(step, SELECT).items()}
        for path in paths.values():
            if not path.startswith((".", "[")) or "$" in path or "\n" in path:
                raise WorkflowError(f"{SELECT} holds {path[:200]!r}, which is no path")
            if '@"' in path and self._call_stack[1:]:
                raise WorkflowError(f"{SELECT} refers to another step, which it cannot do in a workflow that is called")
        return {name: Ref(result.label, path) for name, path in paths.items()}


def _outputs(holder: Json, scope: ExpressionScope) -> Json:
    outputs = {}
    for name, expression in mapping_of(holder, "outputs").items():
        try:
            outputs[name] = scope.value_of(expression)
        except WorkflowError as fault:
            outputs[name] = fault
    return outputs
