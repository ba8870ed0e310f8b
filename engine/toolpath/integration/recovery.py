"""Runs the calls that a guarded function's arguments wait for: lookups of its finds, and a repair's added calls."""

from collections.abc import Callable, Mapping
from typing import Any

from toolpath.query.call import Call
from toolpath.query.paths import resolve
from toolpath.query.references import references_in, substitute
from toolpath.running.approval import Approval, Write, approval_request, decision
from toolpath.running.events import Paused, PlanFailed
from toolpath.running.executor import Router
from toolpath.running.runner import Run, RunContext
from toolpath.running.starting import starting_state
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema


class Recovery:
    """`execute` makes every call but the last, which is the guarded function's own."""

    def __init__(
        self,
        calls: list[Call],
        tools: Mapping[str, ToolSchema],
        execute: Callable[[ToolSchema, Json], Any],
        approve: Approval,
    ) -> None:
        self._calls = calls
        self._tools = [tools[call.name] for call in calls[:-1]] + [tools[calls[-1].name].model_copy()]
        self._execute = execute
        self._approve = approve
        self._bound: list[Json] = []
        self._error: Exception | None = None

    def arguments(self, memory: Json) -> list[Json]:
        """Those of the last call, once for each thing that a find selects. Raises RunError if it cannot be made."""
        setting = RunContext([*self._tools], Router(self._call), self._may_run, False, lambda *_: None, lambda _: True)
        end = Run(starting_state(self._calls, None, memory, None), setting).finish()
        if self._error:
            raise self._error
        if isinstance(end, PlanFailed):
            raise RunError(end.stage, end.code, end.message)
        if isinstance(end, Paused):
            raise RunError("binding", "choice_needed", end.message)
        last, tool = self._calls[-1], self._tools[-1]
        plain = {name: value for name, value in last.arguments.items() if not any(references_in(value))}
        calls = [Call(name=last.name, arguments=each | from_memory(plain, {})) for each in self._bound]
        # To call the function is to ask for one call of it, and not for many.
        if len(calls) > 1 and not decision(tool, calls, self._approve):
            question = approval_request(Write(tool, [call.arguments for call in calls]))
            raise RunError("request", "not_approved", f"{question} Pass approve=.")
        return [call.arguments for call in calls]

    def _may_run(self, call: Call) -> bool:
        if call.label == self._calls[-1].label:
            return True
        tool = next(tool for each, tool in zip(self._calls, self._tools, strict=True) if each.label == call.label)
        return bool(decision(tool, [call], self._approve))

    def _call(self, tool: ToolSchema, arguments: Json) -> Any:
        if tool is self._tools[-1]:
            return self._bound.append(arguments)
        try:
            return self._execute(tool, arguments)
        except Exception as error:  # the user's own exception reaches the user as it is
            self._error = error
            raise


def from_memory(arguments: Json, memory: Json) -> Json:
    resolved: Json = substitute(arguments, lambda reference: resolve(reference, memory[reference.label]))
    return resolved
