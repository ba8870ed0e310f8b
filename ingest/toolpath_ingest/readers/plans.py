"""A saved plan as a tool, and whether it still fits the tools that it calls."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from toolpath_ingest.model import Effect, Json, ToolSchema
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.model.workflow import SavedStep, StepFlow, Workflow
from toolpath_ingest.readers.contract import function_tool

MAX_STEPS = 200

StepTools = Mapping[str, ToolSchema | None]  # by each step's label; None if the tool is gone

_WIDER_TYPES = {("integer", "number"), ("integer", "string"), ("number", "string")}


def saved_step(label: str, tool: ToolSchema, arguments: Json) -> SavedStep:
    properties = tool.parameters["properties"]
    types = {name: kind for name in arguments if (kind := main_type(properties.get(name, {})))}
    return SavedStep(
        label=label, name=tool.name, source=tool.source, operation=tool.operation, arguments=arguments, types=types
    )


def rely_on(step: SavedStep, tool: ToolSchema, path: str) -> None:
    """Note that the plan reads a path of the step's result. One that no schema promises cannot be taken away."""
    if path and path not in step.reads and at_path(tool.output_schema or {}, path):
        step.reads.append(path)


def plan_tool(name: str, description: str, parameters: Json, output: Json | None, workflow: Workflow) -> ToolSchema:
    tool = function_tool(name, description, parameters, output)
    tool.metadata.workflow = workflow
    for each in tool.metadata.api_contract.consumes:
        if each.role == "auth":  # no executor sends a plan's parameter of its own accord
            each.role = "data"
    return tool


def review(plan: ToolSchema, tools: StepTools) -> None:
    """Bring a plan's effect, its steps' names and what is broken in line with the tools as they are."""
    workflow = plan.metadata.workflow
    assert workflow is not None
    for step in workflow.steps:
        if tool := tools[step.label]:
            step.name, step.operation = tool.name, tool.operation
    workflow.broken = [problem for step in workflow.steps for problem in problems_of(step, tools[step.label])]
    effects = [tool.effect if tool else "unknown" for tool in tools.values()]
    plan.effect = _combined_effect([*effects, "unknown"] if workflow.faults else effects)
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
    lost = [path for path in step.reads if at_path(tool.output_schema or {}, path) is None]
    problems += [f"no longer returns `{path}`" for path in lost]
    return [f"Step {step.label}: {tool.operation} {problem}." for problem in problems]


def flow_holds(flow: StepFlow, producer: ToolSchema, consumer: ToolSchema) -> bool:
    is_given = at_path(producer.output_schema or {}, flow.path) is not None
    return is_given and flow.parameter in consumer.parameters["properties"]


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
    elif _is_ruled_out(value, schema):
        yield f"does not take {str(value)[:80]!r} for `{place}`"
    elif value is not None and schema.get("type") == "object" and place.endswith("[]"):
        yield f"takes an object for `{place}`"


def _is_ruled_out(value: Any, schema: Json) -> bool:
    if "enum" in schema:
        return str(value) not in map(str, schema["enum"])
    if isinstance(value, str):
        return not schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf)
    if type(value) in (int, float):
        return not schema.get("minimum", -math.inf) <= value <= schema.get("maximum", math.inf)
    return False


def _combined_effect(effects: Iterable[Effect]) -> Effect:
    present = set(effects)
    if "write" in present:
        return "write"
    return "read" if present == {"read"} else "unknown"
