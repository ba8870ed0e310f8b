"""Builds the tool of a saved plan, and checks the plan against the tools that it calls."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.model.workflow import SavedStep, StepFlow, Workflow
from toolpath_ingest.readers.contract import function_tool

MAX_STEPS = 200

StepTools = Mapping[str, ToolSchema | None]  # by each step's label; None if the tool is gone

_WIDER_TYPES = {("integer", "number"), ("integer", "string"), ("number", "string")}


def saved_step(label: str, tool: ToolSchema, arguments: Json) -> SavedStep:
    types = {name: kind for name in arguments if (kind := main_type(tool.inputs.get(name, {})))}
    return SavedStep(
        label=label, name=tool.name, source=tool.source, operation=tool.operation, arguments=arguments, types=types
    )


def rely_on(step: SavedStep, tool: ToolSchema, path: str) -> None:
    """Records that the plan reads this path of the step's result, if the tool's schema declares it."""
    if path and path not in step.reads and at_path(tool.output_schema, path):
        step.reads.append(path)


def plan_tool(name: str, description: str, parameters: Json, output: Json | None, workflow: Workflow) -> ToolSchema:
    tool = function_tool(name, description, parameters, output)
    tool.metadata.workflow = workflow
    for each in tool.metadata.api_contract.consumes:
        if each.role == "auth":  # no executor supplies it, so the caller must
            each.role = "data"
    return tool


def review(plan: ToolSchema, tools: StepTools) -> None:
    """Updates the plan's effect, step names and `broken` problems from the current tools."""
    workflow = plan.metadata.workflow
    assert workflow is not None
    for step in workflow.steps:
        if tool := tools[step.label]:
            step.name, step.operation = tool.name, tool.operation
    workflow.broken = [problem for step in workflow.steps for problem in problems_of(step, tools[step.label])]
    effects = {tool.effect if tool else "unknown" for tool in tools.values()}
    only_reads = effects == {"read"} and not workflow.faults
    plan.effect = "write" if "write" in effects else "read" if only_reads else "unknown"
    plan.effect_basis = "declared"
    plan.deprecated = bool(workflow.problems)  # so that a search prefers what works


def problems_of(step: SavedStep, tool: ToolSchema | None) -> list[str]:
    if tool is None:
        return [f"Step {step.label}: {step.source} has no {step.operation} any more."]
    parameters: Json = {"additionalProperties": False} | tool.parameters
    if step.body:
        in_body = {each.name for each in tool.metadata.api_contract.consumes if each.location == "body"}
        parameters["required"] = [name for name in parameters.get("required", ()) if name not in in_body]
    problems = list(_mismatches(step.arguments, parameters, ""))
    for name, former in step.types.items():
        kind = main_type(parameters["properties"].get(name, {})) or former
        if kind != former and (former, kind) not in _WIDER_TYPES:
            problems.append(f"takes `{name}` as {kind}, and no longer as {former}")
    lost = [path for path in step.reads if at_path(tool.output_schema, path) is None]
    problems += [f"no longer returns `{path}`" for path in lost]
    return [f"Step {step.label}: {tool.operation} {problem}." for problem in problems]


def flow_holds(flow: StepFlow, producer: ToolSchema, consumer: ToolSchema) -> bool:
    return at_path(producer.output_schema, flow.path) is not None and flow.parameter in consumer.inputs


def _mismatches(value: Any, schema: Json, place: str) -> Iterator[str]:
    if isinstance(value, list):
        for member in value:
            yield from _mismatches(member, schema.get("items", {}), f"{place}[]")
    elif isinstance(value, dict):
        properties = schema.get("properties", {})
        yield from (f"needs `{join(place, name)}`" for name in schema.get("required", ()) if name not in value)
        for name, member in value.items():
            if name in properties:
                yield from _mismatches(member, properties[name], join(place, name))
            elif schema.get("additionalProperties") is False:
                yield f"takes no `{join(place, name)}`"
    elif "$" in str(value):
        return
    elif _violates(value, schema):
        yield f"does not take {str(value)[:80]!r} for `{place}`"
    elif value is not None and schema.get("type") == "object" and place.endswith("[]"):
        yield f"takes an object for `{place}`"


def _violates(value: Any, schema: Json) -> bool:
    if "enum" in schema:
        return str(value) not in map(str, schema["enum"])
    if isinstance(value, str):
        return not schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf)
    if type(value) in (int, float):
        return not schema.get("minimum", -math.inf) <= value <= schema.get("maximum", math.inf)
    return False
