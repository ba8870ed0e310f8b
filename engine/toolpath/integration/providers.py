"""Catalog tools in a provider's requests, and its responses back as catalog calls."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from toolpath.calls.call import Call
from toolpath.calls.formats import calls_in
from toolpath.catalog import Catalog
from toolpath.finding.search import Hit
from toolpath.integration.gateway import plain_arguments
from toolpath_ingest.model import Json, Provider, ToolSchema

__all__ = [
    "anthropic_search_result",
    "anthropic_tools",
    "calls_from",
    "openai_search_output",
    "openai_search_tool",
    "tools_for",
]

SEARCH_TOOL = "search_tools"
_DESCRIPTION = "Find the tools for a task, with the lookups that they need. Describe the task in plain words."


def tools_for(hits: Iterable[Hit | ToolSchema], provider: Provider, *, strict: bool = False) -> list[Json]:
    """The value of a request's `tools=`."""
    return [(each.tool if isinstance(each, Hit) else each).export(provider, strict=strict) for each in hits]


def calls_from(response: Any, catalog: Catalog) -> list[Call]:
    """A response's, message's or list's tool calls, with exported argument names turned back."""
    calls = [call for call in calls_in(response) if call.name != SEARCH_TOOL]
    for call in calls:
        call.arguments = plain_arguments(catalog, call.name, call.arguments)
    return calls


def openai_search_tool() -> Json:
    """The entry of `tools=` that declares client-side tool search to the Responses API."""
    return {"type": "tool_search", "execution": "client", "description": _DESCRIPTION, "parameters": _query_schema()}


def openai_search_output(call: Any, catalog: Catalog, top_k: int = 8, *, strict: bool = False) -> Json:
    """The input item that answers a `tool_search_call`."""
    hits = catalog.search(_query(_member(call, "arguments")), top_k)
    tools = [tool | {"defer_loading": True} for tool in tools_for(hits, "openai-responses", strict=strict)]
    return {
        "type": "tool_search_output",
        "execution": "client",
        "call_id": _member(call, "call_id"),
        "status": "completed",
        "tools": tools,
    }


def anthropic_tools(catalog: Catalog) -> list[Json]:
    """The value of `tools=` for client-side tool search: the search tool, and every other one deferred."""
    search = {"name": SEARCH_TOOL, "description": _DESCRIPTION, "input_schema": _query_schema()}
    return [
        search,
        *(tool.export("anthropic") | {"defer_loading": True} for tool in catalog.tools() if tool.name != SEARCH_TOOL),
    ]


def anthropic_search_result(tool_use: Any, catalog: Catalog, top_k: int = 8) -> Json:
    """The `tool_result` block that answers a use of the search tool."""
    hits = catalog.search(_query(_member(tool_use, "input")), top_k)
    content = [{"type": "tool_reference", "tool_name": hit.tool.name} for hit in hits]
    return {
        "type": "tool_result",
        "tool_use_id": _member(tool_use, "id"),
        "content": content or [{"type": "text", "text": "No tool fits."}],
    }


def _query_schema() -> Json:
    return {
        "type": "object",
        "properties": {"query": {"type": "string"}},
        "required": ["query"],
        "additionalProperties": False,
    }


def _member(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _query(arguments: Any) -> str:
    try:
        return str(_member(json.loads(arguments) if isinstance(arguments, str) else arguments, "query") or "")
    except ValueError:
        return str(arguments)
