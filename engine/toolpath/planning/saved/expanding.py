"""Expands a call of a saved plan to the plan's steps, which are then bound, approved and run like any others."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from toolpath.planning.saved.selections import with_conditions
from toolpath.query.call import CHECKS, RESULT_CALL, Call
from toolpath.query.paths import resolve
from toolpath.query.predicates import Condition
from toolpath.query.references import Reference, literal, outer_references, references_in, substitute, whole_reference
from toolpath.session import Session
from toolpath_cypher.errors import BindingError, RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.references import REFERENCE, fresh_name
from toolpath_ingest.model.schema import item_schema
from toolpath_ingest.model.workflow import SavedStep, Workflow

_ABSENT = object()


def expanded(session: Session, calls: list[Call]) -> tuple[list[Call], dict[str, ToolSchema]]:
    """Returns the calls with each saved plan expanded, and their tools by name."""
    tools = session.tools_called(call.name for call in calls if call.name != RESULT_CALL)
    taken = {call.label or "" for call in calls}
    taken |= {each.label for call in calls for each in references_in(call.arguments)}
    steps: list[Call] = []
    for call in calls:
        plan = tools.get(call.name)
        if plan is None or (workflow := plan.metadata.workflow) is None:
            steps.append(call)
        elif workflow.problems:
            raise BindingError(f"The saved plan {plan.name} is broken. {' '.join(workflow.problems[:5])}")
        else:
            tools |= session.tools_called(step.name for step in workflow.steps)
            steps += _Expansion(plan, workflow, call, taken).calls(tools)
    return steps, {call.name: tools[call.name] for call in steps if call.name != RESULT_CALL}


class _Expansion:
    def __init__(self, plan: ToolSchema, workflow: Workflow, call: Call, taken: set[str]) -> None:
        self._plan = plan
        self._workflow = workflow
        self._given = _arguments(plan, call.arguments)
        self._labels: dict[str, str] = {}  # each step's label in the expanded calls
        for step in self._workflow.steps:
            self._labels[step.label] = fresh_name(step.label, taken)
            taken.add(self._labels[step.label])
        self._label = call.label or fresh_name(plan.name, taken)
        taken.add(self._label)
        if call.label and not self._workflow.outputs:
            self._labels[self._workflow.steps[-1].label] = call.label

    def calls(self, tools: Mapping[str, ToolSchema]) -> list[Call]:
        calls = []
        for step in self._workflow.steps:
            arguments = self._body(step, tools[step.name]) | self._filled(step.arguments)
            calls.append(Call(name=step.name, arguments=arguments, label=self._labels[step.label]))
            if step.checks:
                calls.append(Call(name=RESULT_CALL, arguments={CHECKS: self._filled(step.checks)}))
        if self._workflow.outputs:
            calls.append(Call(name=RESULT_CALL, arguments=self._filled(self._workflow.outputs), label=self._label))
        return calls

    def _body(self, step: SavedStep, tool: ToolSchema) -> Json:
        body = self._filled(step.body) if step.body else _ABSENT
        if body is _ABSENT:
            return {}
        if not isinstance(body, dict):
            raise BindingError(f"{self._plan.name} takes the body of {tool.operation} as an object, written out.")
        inputs = tool.metadata.api_contract.consumes
        names = {each.wire_name: each.name for each in inputs if each.location == "body"}
        elsewhere = {each.name for each in inputs if each.location != "body"}
        if unknown := [key for key in body if key not in names and key in elsewhere]:
            raise BindingError(f"The body of {tool.operation} has no member {unknown[0]!r}.")
        return {names.get(key) or key: member for key, member in body.items()}

    def _filled(self, value: Any) -> Any:
        """Returns the value with parameters filled in. An optional one that is absent removes its member or item."""
        if isinstance(value, dict):
            members = {key: self._filled(member) for key, member in value.items()}
            return {key: member for key, member in members.items() if member is not _ABSENT}
        if isinstance(value, list):
            return [member for member in map(self._filled, value) if member is not _ABSENT]
        if reference := whole_reference(value):
            return self._value(reference)
        return self._text(value) if any(references_in(value)) else value

    def _text(self, text: str) -> str:
        def filled(reference: Reference) -> str:
            value = self._value(reference)
            if value is _ABSENT or isinstance(value, dict | list):
                raise self._needs_literal(reference)
            if not isinstance(value, str):
                return json.dumps(value)
            # A lone `$` is escaped, since it could pair with another one in the text.
            return value if any(references_in(value)) else str(substitute(value, str)).replace("$", "\\$")

        return REFERENCE.sub(lambda found: filled(each) if (each := whole_reference(found[0])) else found[0], text)

    def _value(self, reference: Reference) -> Any:
        selected = with_conditions(reference, self._condition)
        if reference.label in self._labels:
            return str(replace(selected, label=self._labels[reference.label]))
        given = self._given.get(self._workflow.inputs.get(reference.label, ""), _ABSENT)
        if given is _ABSENT or not selected.path:
            return given
        if outer := whole_reference(given):
            return str(Reference(outer.label, outer.path + selected.path))
        try:
            return resolve(selected, given)
        except RunError:
            return _ABSENT

    def _condition(self, condition: Condition) -> Condition:
        """Returns the condition with its parameters filled in, and its steps relabelled."""
        if condition.tally and (counted := whole_reference(f"${condition.tally}$")):
            condition = replace(condition, tally=self._value(counted)[1:-1])
        if isinstance(condition.value, tuple):
            members = [self._condition(replace(condition, value=each)) for each in condition.value]
            if any(each.refers for each in members):
                raise BindingError(f"{self._plan.name} takes plain values for a list that it compares with.")
            return replace(condition, value=tuple(each.value for each in members))
        reference = whole_reference(f"${condition.value}$" if condition.refers else condition.value)
        if reference is None or not (condition.refers or reference.label in self._workflow.inputs):
            return condition
        value = self._value(reference)
        if outer := whole_reference(value):
            return replace(condition, value=str(outer)[1:-1], refers=True)
        if value is _ABSENT or isinstance(value, dict) or any(references_in(value)):
            raise self._needs_literal(reference)
        value = substitute(value, str)  # removes its escapes
        return replace(condition, value=tuple(value) if isinstance(value, list) else value, refers=False)

    def _needs_literal(self, reference: Reference) -> BindingError:
        name = self._workflow.inputs.get(reference.label, reference.label)
        return BindingError(f"{self._plan.name} needs a plain value for {name}{reference.path}.")


def _arguments(plan: ToolSchema, given: Json) -> Json:
    properties = plan.inputs
    if unknown := [name for name in given if name not in properties]:
        raise BindingError(f"{plan.name} has no parameter {unknown[0]!r}. It takes {', '.join(properties) or 'none'}.")
    defaults = {name: literal(schema["default"]) for name, schema in properties.items() if "default" in schema}
    arguments = defaults | {name: value for name, value in given.items() if value is not None}
    if missing := [name for name in plan.required if name not in arguments]:
        raise BindingError(f"{plan.name} needs {', '.join(missing)}.")
    for name, value in arguments.items():
        if item_schema(properties[name]) is None and any(each.is_several for each in outer_references(value)):
            raise BindingError(f"{plan.name} takes one value for {name}. Call it once for each.")
    return arguments
