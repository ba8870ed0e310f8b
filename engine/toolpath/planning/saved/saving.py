"""Builds the tool that a plan is saved as."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace

from toolpath.planning.saved.parameters import PlanParameters, Wanted
from toolpath.planning.saved.selections import paths_read
from toolpath.query.call import CHECKS, RESULT_CALL, Call, is_check
from toolpath.query.references import fresh_label, references_in, rewrite
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.workflow import Workflow
from toolpath_ingest.readers.plans import plan_tool, rely_on, review, saved_step
from toolpath_ingest.text.words import first_sentence

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def tool_of_plan(
    calls: list[Call], tools: Mapping[str, ToolSchema], name: str, wanted: Wanted, description: str
) -> ToolSchema:
    """Returns a tool that runs the calls, which hold no find or saved plan. `tools` has their tools by name."""
    if not isinstance(name, str) or not _NAME.fullmatch(name) or name == RESULT_CALL:
        raise InputError("A plan's name is up to 64 letters, digits, `_` and `-`, and starts with a letter.")
    parameters = PlanParameters(_labelled(calls), tools)
    parameters.add(wanted)
    parameters.add_credentials()
    workflow = Workflow(inputs=parameters.labels)
    for call in parameters.calls:
        if call.name != RESULT_CALL:
            workflow.steps.append(saved_step(call.label or "", tools[call.name], call.arguments))
        elif is_check(call) and workflow.steps:
            workflow.steps[-1].checks += call.arguments[CHECKS]
        elif call is parameters.calls[-1]:
            workflow.outputs = call.arguments
        else:
            raise InputError(f"Only the last call of a saved plan can gather results, as {RESULT_CALL} does.")
    called = {call.label or "": tools[call.name] for call in parameters.calls if call.name != RESULT_CALL}
    if not called:
        raise InputError("There is nothing to save: the plan has no calls.")
    steps = {step.label: step for step in workflow.steps}
    for reference in references_in([call.arguments for call in parameters.calls]):
        for path in paths_read(reference) if reference.label in steps else ():
            rely_on(steps[reference.label], called[reference.label], path)
    schema: Json = {"properties": copy.deepcopy(parameters.schemas)}
    schema |= {"required": list(parameters.schemas)} if parameters.schemas else {}
    output = None if workflow.outputs else copy.deepcopy(called[workflow.steps[-1].label].output_schema)
    tool = plan_tool(name, description.strip() or _described(list(called.values())), schema, output, workflow)
    review(tool, called)
    if workflow.broken:
        raise InputError(f"The plan would not run. {' '.join(workflow.broken)}")
    return tool


def _labelled(calls: list[Call]) -> list[Call]:
    """Returns the calls with unique labels. References to a reused label go to the latest call that has it."""
    taken = {each.label for call in calls for each in references_in(call.arguments)}
    taken |= {call.label for call in calls if call.label}
    renamed: dict[str, str] = {}
    labelled = []
    for call in calls:
        arguments = rewrite(call.arguments, lambda each: replace(each, label=renamed.get(each.label, each.label)))
        label = call.label or ""
        if not label.isidentifier() or label in renamed:
            label = fresh_label(taken)
        taken.add(label)
        renamed[call.label or label] = label
        labelled.append(Call(name=call.name, arguments=arguments, label=label))
    return labelled


def _described(tools: list[ToolSchema]) -> str:
    """Returns a description made from the steps. The plan's goal would reveal the parameters' values."""
    summaries = [first_sentence(tool.summary or tool.description or tool.name).rstrip(".") for tool in tools]
    *earlier, last = summaries
    return f"{last}." + (f" Before that: {'; '.join(dict.fromkeys(earlier))}." if earlier else "")
