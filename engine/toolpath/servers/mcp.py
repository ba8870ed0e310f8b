"""The catalog as a handful of MCP tools."""

import functools
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from toolpath.calls.call import Call
from toolpath.catalog import Catalog
from toolpath.integration.gateway import CHARACTERS_PER_TOKEN, Gateway, clipped
from toolpath.running.executor import Executors
from toolpath_cypher.errors import ToolpathError
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence

if TYPE_CHECKING:
    from mcp.server import MCPServer

_INSTRUCTIONS = "Start with search_tools or plan. In a sequence of calls, `$label.path$` refers to an earlier result."
_UNLIMITED = 10**9


def create_mcp_server(
    catalog: Catalog, *, executor: Executors | None = None, allow_writes: bool = False, max_tokens: int = 4000
) -> "MCPServer[Any]":
    """With an `executor` the server is a gateway, which also makes calls. `max_tokens` bounds each answer."""
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import ToolAnnotations

    server: MCPServer[Any] = MCPServer(
        "toolpath", version=version("toolpath"), instructions=_INSTRUCTIONS, log_level="WARNING"
    )

    def add(function: Callable[..., str], *, reads: bool = True) -> None:
        @functools.wraps(function)
        def answer(**arguments: Any) -> str:
            try:
                return function(**arguments)
            except ToolpathError as error:
                raise ToolError(clipped(str(error), max_tokens)) from error

        server.add_tool(answer, annotations=ToolAnnotations(read_only_hint=reads), structured_output=False)

    tools = _Tools(Gateway(catalog, executor, allow_writes, max_tokens))
    for function in (tools.search_tools, tools.describe_tool, tools.plan, tools.refract):
        add(function)
    if executor is not None:
        add(tools.call_tool, reads=not allow_writes)
        add(tools.run_plan, reads=not allow_writes)
    return server


class _Tools:
    """The docstrings are what the model reads."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._catalog = gateway.catalog

    def search_tools(self, query: str, top_k: int = 8) -> str:
        """Find the tools for a task, with the lookups that they need. Describe the task in plain words."""
        found = [_brief(hit.tool) | {"score": round(hit.score, 2)} for hit in self._catalog.search(query, top_k)]
        return self._fitting(*(found[:count] for count in range(len(found), 0, -1))) if found else "No tool fits."

    def describe_tool(self, name: str) -> str:
        """Get a tool's description, its parameters as JSON Schema, and the paths in its result."""
        tool = self._catalog.tool(name)
        returns = [*dict.fromkeys(each.path for each in tool.metadata.api_contract.produces)]
        return self._fitting(
            *(
                {
                    "name": tool.name,
                    "effect": tool.effect,
                    "description": tool.description[: 400 * depth],
                    "parameters": _shallow(tool.parameters, depth),
                    "returns": [path for path in returns if path.count(".") < depth][: 20 * depth],
                }
                for depth in (8, 4, 3, 2, 1)
            ),
            _brief(tool),
        )

    def plan(self, goal: str, target: str | None = None, entities: Json | None = None) -> str:
        """Get the calls that reach a goal, lookups included. `entities` are values that you already know."""
        plan = self._catalog.plan(goal, target, entities)
        steps = [step.model_dump(include={"name", "arguments", "label", "effect"}) for step in plan.steps]
        ask = [
            slot.model_dump(include={"name", "type", "choices", "description"}, exclude_defaults=True)
            for slot in plan.slots
        ]
        return self._fitting(
            {"steps": steps, "ask": ask, "notes": [each.message for each in plan.diagnostics]}, {"steps": steps}
        )

    def refract(self, calls: list[Call], query: str | None = None, memory: Json | None = None) -> str:
        """Check tool calls before making them, and get them repaired. `query` is the user's prompt."""
        result = self._catalog.refract(calls, memory, query)
        verdict = {"ok": result.report.determination, "issues": [issue.message for issue in result.issues]}
        repair = {"calls": [call.model_dump() for call in result.calls] if result.changes else [], "ask": result.asks}
        return self._fitting(verdict | repair | {"reason": result.report.reason}, verdict)

    def call_tool(self, name: str, arguments: Json | None = None) -> str:
        """Call one catalog tool, and get its result."""
        return self._gateway.call(name, arguments or {})

    def run_plan(self, steps: list[Call], answers: Json | None = None, goal: str | None = None) -> str:
        """Run a plan's steps in order, and get the last result. `answers` fills each `$name$` that it asks for."""
        return self._gateway.run(steps, answers, goal)

    def _fitting(self, *answers: Any) -> str:
        """The fullest of these answers that is within the budget."""
        budget = self._gateway.max_tokens
        texts = (clipped(answer, _UNLIMITED) for answer in answers)
        return next(
            (text for text in texts if len(text) <= budget * CHARACTERS_PER_TOKEN), clipped(answers[-1], budget)
        )


def _brief(tool: ToolSchema) -> Json:
    required = tool.parameters.get("required", ())
    properties = sorted(tool.parameters["properties"].items(), key=lambda pair: pair[0] not in required)
    inputs = [f"{name}{'' if name in required else '?'}: {main_type(schema) or 'any'}" for name, schema in properties]
    shown = max(12, len(required))
    signature = ", ".join(inputs[:shown]) + ", ..." * (len(inputs) > shown)
    return {
        "name": tool.name,
        "does": tool.summary or first_sentence(tool.description),
        "effect": tool.effect,
        "inputs": signature,
    }


def _shallow(schema: Json, depth: int) -> Json:
    kept = {key: value for key, value in schema.items() if key not in ("properties", "items", "anyOf")}
    kept |= {"description": schema["description"][: 40 * (depth + 1)]} if "description" in schema else {}
    kept |= {"items": _shallow(schema["items"], depth)} if "items" in schema else {}
    kept |= {"anyOf": [_shallow(variant, depth) for variant in schema["anyOf"]]} if "anyOf" in schema else {}
    if depth and "properties" in schema:
        kept["properties"] = {name: _shallow(child, depth - 1) for name, child in schema["properties"].items()}
    return kept
