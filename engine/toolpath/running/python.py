"""Calls Python tools."""

from typing import Any

from toolpath.defining.functions import as_data, awaited, call_with
from toolpath.running.executor import Executor
from toolpath_cypher.errors import ReturnableError, RunError
from toolpath_ingest.jsonschema.numbers import with_integers
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.python import functions_in


class PythonExecutor(Executor):
    """Takes what `Catalog.ingest` takes: functions, modules, files, bound registers and Tools.

    They are called in the run's own thread. If they are thread-safe, `concurrency` lets that many reads run at once.
    """

    def __init__(self, *sources: Any, concurrency: int = 1) -> None:
        self._concurrency = max(1, concurrency)
        self._functions = {each.tool.operation: each.run for each in functions_in(sources)}

    def concurrency(self, tool: ToolSchema) -> int:
        return self._concurrency

    def preflight(self, tools: list[ToolSchema]) -> None:
        if missing := [tool.operation for tool in tools if tool.operation not in self._functions]:
            raise RunError("request", "no_executor", f"The executor has no function {', '.join(missing)}.")

    def execute(self, tool: ToolSchema, arguments: Json) -> Any:
        self.preflight([tool])
        arguments = with_integers(arguments, tool.parameters)
        try:
            return as_data(awaited(call_with(self._functions[tool.operation], arguments)))
        except ReturnableError as error:
            raise RunError("api", "tool_error", str(error)) from error
