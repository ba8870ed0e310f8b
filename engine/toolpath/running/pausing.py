"""What a run asks of the user: doubts and slots before the first call, and an approval before each write."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from toolpath.query.call import Call
from toolpath.query.references import literal
from toolpath.query.validation import problems
from toolpath.repair.checks import questions
from toolpath.running.approval import Approval, Write, approval_request, decision, yes_or_no
from toolpath.running.binder import ArgumentResolver
from toolpath.running.events import Paused, RunState
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import schema_at


def open_doubt(state: RunState) -> Paused | None:
    """No blanket approval answers these: they are about what was meant, not about whether writing is allowed."""
    for question, doubt in state.doubts.items():
        answer = yes_or_no(state.answers.get(question))
        if answer is False:
            raise RunError("request", "not_approved", f"The plan was not confirmed. {doubt}")
        if answer is not True:
            return Paused(reason="slot", question=question, message=doubt, options=[True, False], state=state)
    return None


def open_slot(state: RunState, tools: list[ToolSchema | None]) -> Paused | None:
    """Slots are asked before the first call, so that no run stops half done for one. A wrong answer is asked again."""
    for name in questions(state.calls, state.memory):
        schemas = [
            schema
            for call, tool in zip(state.calls, tools, strict=True)
            for schema in _schemas_of(f"${name}$", call.arguments, tool.parameters if tool else {})
        ]
        fault = _fault(name, state.answers[name], schemas) if name in state.answers else ""
        if fault or name not in state.answers:
            schema = schemas[0] if schemas else {}
            message = f"{fault} What is {name}? {schema.get('description', '')}".strip()
            return Paused(reason="slot", question=name, message=message, options=schema.get("enum", []), state=state)
    return None


def _schemas_of(slot: str, value: Any, schema: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _schemas_of(slot, member, schema_at(schema, (key,)))
    elif value == slot:
        yield schema


def _fault(name: str, answer: Any, schemas: list[Json]) -> str:
    if isinstance(answer, dict) and "find" in answer and any(schema.get("type") != "object" for schema in schemas):
        return f"{name} takes a value, not a find."
    for schema in schemas:
        value = [answer] if schema.get("type") == "array" and not isinstance(answer, list) else answer
        for problem in problems(literal(value), schema, (name,)):
            if problem.is_error:
                return problem.message
    return ""


def unapproved(
    state: RunState, step: int, tool: ToolSchema, binder: ArgumentResolver, approve: Approval
) -> Paused | None:
    """An answer covers exactly the calls that its question showed."""
    question, calls = f"approve:{step}", binder.calls(step)
    wanted = [Call(name=tool.name, arguments=each, label=state.calls[step].label) for each in calls.arguments]
    arguments = to_jsonable_python(calls.arguments, fallback=str)
    if state.shown.get(question, arguments) != arguments:
        state.answers.pop(question, None)
    answer = decision(tool, wanted, approve)
    if answer is None:
        answer = yes_or_no(state.answers.get(question))
    if answer is None:
        state.shown[question] = arguments
        message = approval_request(Write(tool, calls.arguments, list(binder.touched(step))))
        options = [call.model_dump() for call in wanted]
        return Paused(reason="approval", question=question, message=message, options=options, state=state)
    if answer is not True:
        raise RunError("request", "not_approved", f"{tool.name} was not approved.")
    return None
