"""Runs the calls that a guarded function's arguments depend on: its finds' lookups, and calls added by a repair."""

from collections.abc import Callable, Mapping
from typing import Any

from toolpath.query.call import Call
from toolpath.query.paths import resolve
from toolpath.query.references import references_in, substitute
from toolpath.running.approval import Approval, Write, approval_request, decision
from toolpath.running.events import Paused, PlanFailed
from toolpath.running.executor import Dispatcher
from toolpath.running.runner import Run, RunContext
from toolpath.running.starting import starting_state
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema


def recovered_arguments(
    calls: list[Call],
    tools: Mapping[str, ToolSchema],
    execute: Callable[[ToolSchema, Json], Any],
    approve: Approval,
    memory: Json,
) -> list[Json]:
    """Returns the last call's arguments, once for each row that a find selects. Raises RunError.

    `execute` makes every call but the last, which is the guarded function's own.
    """
    last, own = calls[-1], tools[calls[-1].name].model_copy()  # a copy, since a lookup may be the same tool
    bound: list[Json] = []
    errors: list[Exception] = []

    def call(tool: ToolSchema, arguments: Json) -> Any:
        try:
            return bound.append(arguments) if tool is own else execute(tool, arguments)
        except Exception as error:  # the user's own exception reaches the user as it is
            errors.append(error)
            raise

    def may_run(each: Call) -> bool:
        return each.label == last.label or (approve(each) if callable(approve) else approve)

    context = RunContext(
        [*(tools[e.name] for e in calls[:-1]), own], Dispatcher(call), may_run, False, lambda *_: None, lambda _: True
    )
    end = Run(starting_state(calls, None, memory, None), context).finish()
    if errors:
        raise errors[0]
    if isinstance(end, PlanFailed):
        raise RunError(end.stage, end.code, end.message)
    if isinstance(end, Paused):
        raise RunError("binding", "choice_needed", end.message)
    plain = from_memory({name: value for name, value in last.arguments.items() if not any(references_in(value))}, {})
    bound = [each | plain for each in bound]
    # Calling the function approves one call of it, but not many.
    if bound[1:] and not decision(own, [Call(name=last.name, arguments=each) for each in bound], approve):
        raise RunError("request", "not_approved", f"{approval_request(Write(own, bound))} Pass approve=.")
    return bound


def refuse_guessed_reads(calls: list[Call], tools: Mapping[str, ToolSchema], approve: Approval) -> None:
    """Raises RunError for an unapproved guessed read. It may write, and the user did not ask for this call."""
    for call in calls:
        is_guessed = (tools[call.name].effect, tools[call.name].effect_basis) == ("read", "guessed")
        if is_guessed and not (approve(call) if callable(approve) else approve):
            message = f"{call.name} is only guessed to read. Pass approve=, or state its effect."
            raise RunError("request", "not_approved", message)


def from_memory(arguments: Json, memory: Json) -> Json:
    resolved: Json = substitute(arguments, lambda reference: resolve(reference, memory[reference.label]))
    return resolved
