"""The tool list that one caller gets: the server's own tools as they stand for it, and its pinned tools."""

import logging

from mcp.types import Tool, ToolAnnotations

from toolpath.gateway.access import Access
from toolpath.gateway.describing import contents
from toolpath.gateway.service import OWN_NAMES
from toolpath.gateway.tables import entity_list
from toolpath.integration.teaching import with_finds
from toolpath_cypher.errors import ToolpathError
from toolpath_ingest.model import Json, ToolSchema

logger = logging.getLogger(__name__)

_LISTED_KEYS = ("name", "title", "description", "inputSchema", "annotations")


def listing(own: list[Tool], access: Access) -> list[Tool]:
    """A client lists once, when it connects, so an outage costs it the details and not the tools."""
    try:
        holdings, pinned = access.view.holdings(), _pinned_tools(access)
        entities = "" if access.executor is None else access.view.catalog().sessions.read(entity_list)
    except ToolpathError as error:
        logger.info("The tool list is served without the catalog's part: %s", error)
        holdings, pinned, entities = [], [], ""
    names_all = all(f"[{each['source']}]" in entities for each in holdings)  # so `query` tells what they hold
    only_reads = not access.allow_writes  # such a server calls no tool on a guess
    tools = []
    for tool in own:
        if tool.name == "save_plan" and not access.caller.may_save_plans:
            continue
        if tool.name == "sign_in_to" and not access.caller.logins:
            continue
        makes_calls = tool.name in ("call_tool", "run_plan")
        hints = ToolAnnotations(
            read_only_hint=only_reads if makes_calls else tool.name not in ("save_plan", "sign_in_to")
        )
        text = " ".join((tool.description or "").split())
        if tool.name == "search_tools" and not names_all:
            text += f" It holds {contents(holdings)}."
        if tool.name == "query" and entities:
            text += f" Entities: {entities}."
        schema: Json = {key: tool.input_schema[key] for key in ("type", "required") if key in tool.input_schema}
        schema["properties"] = {name: _typed(each) for name, each in tool.input_schema["properties"].items()}
        tools.append(tool.model_copy(update={"description": text, "input_schema": schema, "annotations": hints}))
    return [*tools, *map(_listed, pinned)]


def _typed(schema: Json) -> Json:
    """An argument's type alone. The rest of pydantic's schema is half of the list, and tells a model nothing."""
    kind = schema.get("anyOf", [schema])[0].get("type")
    return {"type": kind, "items": {"type": "object"}} if kind == "array" else {"type": kind} if kind else {}


def _pinned_tools(access: Access) -> list[ToolSchema]:
    tools = [tool for tool in access.view.matching(access.caller.pinned) if tool.name not in OWN_NAMES]
    return with_finds(access.view.catalog(), map(access.caller.policy.offered, tools)) if tools else []


def _listed(tool: ToolSchema) -> Tool:
    """With no output schema, since a large result is answered with its preview."""
    definition = tool.export("mcp")
    return Tool.model_validate({key: value for key, value in definition.items() if key in _LISTED_KEYS})
