"""Catalog tools in a provider's requests, and its responses back as catalog calls."""

import contextlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from toolpath.catalog import Catalog
from toolpath.integration.teaching import FINDS_GUIDE, admitting_finds, with_finds
from toolpath.query.call import Call
from toolpath.query.parsing.formats import calls_in
from toolpath.query.references import literal
from toolpath.search.search import Hit
from toolpath_cypher.errors import LimitError, NotFoundError
from toolpath_ingest.model import Json, Provider, ToolSchema

__all__ = [
    "FINDS_GUIDE",
    "anthropic_search_result",
    "anthropic_tools",
    "calls_from",
    "openai_search_output",
    "openai_search_tool",
    "tools_for",
]

SEARCH_TOOL = "search_tools"
_DESCRIPTION = "Find the tools for a task, with the lookups that they need. Describe the task in plain words."
_ANTHROPIC_TOOLS = 10_000
_GEMINI_DECLARATIONS = 512


def tools_for(
    hits: Iterable[Hit | ToolSchema], provider: Provider, *, strict: bool = False, finds: bool | Catalog = False
) -> list[Json]:
    """Returns the value of a request's `tools=`. With `finds`, a model may write a find in place of an id.

    Pass the catalog as `finds`, and each description also has the cards with the names that a find may use.
    """
    tools = [each.tool if isinstance(each, Hit) else each for each in hits]
    if finds is not False:
        tools = with_finds(finds, tools) if isinstance(finds, Catalog) else [*map(admitting_finds, tools)]
    definitions = [tool.export(provider, strict=strict) for tool in tools]
    if provider != "gemini" or not definitions:
        return definitions
    if len(definitions) > _GEMINI_DECLARATIONS:
        raise LimitError(f"Gemini has a limit of {_GEMINI_DECLARATIONS} functions, and these are {len(definitions):,}.")
    return [{"function_declarations": definitions}]


def calls_from(response: Any, catalog: Catalog) -> list[Call]:
    """Returns the tool calls in a response, message or list, with the catalog's names and each `$` escaped."""
    calls = [call for call in calls_in(response) if call.name != SEARCH_TOOL]
    for call in calls:
        with contextlib.suppress(NotFoundError):  # refraction names the tool that was meant
            call.arguments = admitting_finds(catalog.tool(call.name)).restore_arguments(call.arguments)
        call.arguments = dict(literal(call.arguments))
    return calls


def openai_search_tool() -> Json:
    """Returns the entry of `tools=` that declares client-side tool search to the Responses API."""
    return {"type": "tool_search", "execution": "client", "description": _DESCRIPTION, "parameters": _query_schema()}


def openai_search_output(
    call: Any, catalog: Catalog, top_k: int = 8, *, strict: bool = False, finds: bool = False
) -> Json:
    """Returns the input item that answers a `tool_search_call`."""
    hits = catalog.search(_query(_member(call, "arguments")), top_k)
    tools = _deferred(tools_for(hits, "openai-responses", strict=strict, finds=finds and catalog))
    return {
        "type": "tool_search_output",
        "execution": "client",
        "call_id": _member(call, "call_id"),
        "status": "completed",
        "tools": tools,
    }


def anthropic_tools(catalog: Catalog, *, found: Iterable[str] | None = None, finds: bool = False) -> list[Json]:
    """Returns `tools=` for client-side tool search: the search tool, and every other one deferred.

    For a large catalog, pass as `found` the names that the conversation's searches have returned so far.
    """
    offered = catalog.tools() if found is None else map(catalog.tool, dict.fromkeys(found))
    tools = [tool for tool in offered if tool.name != SEARCH_TOOL]
    if len(tools) >= _ANTHROPIC_TOOLS:
        raise LimitError(
            f"Anthropic has a limit of {_ANTHROPIC_TOOLS:,} tools, and with the search tool these are "
            f"{len(tools) + 1:,}. Restrict the catalog, or pass `found`."
        )
    search = {"name": SEARCH_TOOL, "description": _DESCRIPTION, "input_schema": _query_schema()}
    return [search, *_deferred(tools_for(tools, "anthropic", finds=finds and catalog))]


def anthropic_search_result(tool_use: Any, catalog: Catalog, top_k: int = 8) -> Json:
    """Returns the `tool_result` block that answers a use of the search tool."""
    hits = catalog.search(_query(_member(tool_use, "input")), top_k)
    content = [{"type": "tool_reference", "tool_name": hit.tool.name} for hit in hits]
    return {
        "type": "tool_result",
        "tool_use_id": _member(tool_use, "id"),
        "content": content or [{"type": "text", "text": "No tool fits."}],
    }


def _deferred(definitions: list[Json]) -> list[Json]:
    return [each | {"defer_loading": True} for each in definitions]


def _query_schema() -> Json:
    properties = {"query": {"type": "string"}}
    return {"type": "object", "properties": properties, "required": ["query"], "additionalProperties": False}


def _member(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _query(arguments: Any) -> str:
    try:
        return str(_member(json.loads(arguments) if isinstance(arguments, str) else arguments, "query") or "")
    except ValueError:
        return str(arguments)
