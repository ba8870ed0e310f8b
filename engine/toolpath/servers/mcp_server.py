"""The SDK's server, with a tool list and a gateway for each caller."""

import functools
import inspect
import logging
from collections.abc import Callable
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer, mcpserver
from mcp.server.context import CallNext, HandlerResult
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, Tool, ToolAnnotations

from toolpath.gateway.calling import Gateway
from toolpath.gateway.describing import contents
from toolpath.gateway.entity_list import entity_list
from toolpath.gateway.replies import ToolReply
from toolpath.gateway.roster import matches, roster
from toolpath.gateway.runs import RunOptions
from toolpath.gateway.service import CALLING_TOOLS, CATALOG_TOOLS, OWN_NAMES, Service
from toolpath.gateway.text import clipped
from toolpath.gateway.views import ViewState
from toolpath.gateway.waiting import PersonNeeded
from toolpath.integration.teaching import with_finds
from toolpath.running.mcp.relay import relaying
from toolpath.search.overview import overview
from toolpath.servers.mcp_changes import ChangeNotifier
from toolpath.servers.mcp_questions import ClientCall, Context, Result, can_ask, with_approvals
from toolpath.servers.mcp_tools import GatewayTools
from toolpath.session import Session
from toolpath_cypher.errors import ToolpathError, without_map_advice
from toolpath_ingest.model import Json, ToolSchema

_INSTRUCTIONS = "Start with search_tools or plan. In a sequence of calls, `$label.path$` refers to an earlier result."
_GATEWAY_INSTRUCTIONS = "Read with query. Otherwise search, then call."
_UNCOUNTED_CALLS = ("decide", "read_result")  # these may call upstream too, but do not count against the quota
_UNKNOWN_ARGUMENT_HINTS = {
    "query": "Put conditions inside the find.",
    "call_tool": "Put the tool's own arguments in `arguments`, and conditions in `select`.",
    "run_plan": "Put calls in `steps`, and conditions in `select`.",
    "read_result": "Put conditions in `select`.",
}
# A pinned tool is listed without its output schema, since a preview would not match that.
_LISTED_KEYS = ("name", "title", "description", "inputSchema", "annotations")

_REQUEST: ContextVar[Context | None] = ContextVar("mcp_request", default=None)


class ToolpathServer(MCPServer[Any]):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: dict[str, ClientCall] = {}
        changes = ChangeNotifier(lambda: (service.catalog.sessions.store.state(), service.reloads))
        seconds = service.limits.approval_minutes * 60 + 600
        super().__init__(
            "toolpath",
            version=version("toolpath"),
            instructions=_GATEWAY_INSTRUCTIONS if service.makes_calls else _INSTRUCTIONS,
            log_level="WARNING",
            lifespan=changes.lifespan,
            request_state_security=RequestStateSecurity(codec=service.cipher, ttl=seconds),
            subscriptions=changes,
            middleware=[_remember_request, changes.middleware],
        )
        for name in OWN_NAMES if service.makes_calls else CATALOG_TOOLS:
            self._add(getattr(GatewayTools, name))

    async def list_tools(self) -> list[Tool]:
        own, gateway = await super().list_tools(), self._gateway()
        return await self._service.ask(gateway, lambda: _listing(own, gateway))

    async def call_tool(self, name: str, arguments: Json, context: mcpserver.Context[Any, Any] | None = None) -> Result:
        if name not in OWN_NAMES and self._gateway().caller.pinned:
            # A client may have an old list, so any tool in the view is called as call_tool would call it.
            name, arguments = "call_tool", {"name": name, "arguments": arguments}
        if name in _UNKNOWN_ARGUMENT_HINTS:  # the SDK would ignore one, and with it a filter
            _, *known = inspect.signature(getattr(GatewayTools, name)).parameters
            if unknown := sorted(arguments.keys() - known):
                problem = f"{name} takes {', '.join(known)}, but no `{unknown[0][:100]}`. Nothing was done."
                return _result(ToolReply(f"{problem} {_UNKNOWN_ARGUMENT_HINTS[name]}"), True)
        return await super().call_tool(name, arguments, context)

    def _add(self, method: Callable[..., ToolReply]) -> None:
        @functools.wraps(method)
        async def handler(**arguments: Any) -> Result:
            return await with_approvals(
                _REQUEST.get(),
                lambda: self._reply(method, arguments),
                lambda id, is_approved: self._reply(GatewayTools.decide, {"id": id, "is_approved": is_approved}),
            )

        _, *parameters = inspect.signature(method).parameters.values()
        handler.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        self.add_tool(handler, structured_output=False)

    async def _reply(self, method: Callable[..., ToolReply], arguments: Json) -> Result:
        name, service = method.__name__, self._service
        try:
            gateway = self._gateway()  # a reload may have removed the caller
            call = ClientCall(_REQUEST.get(), gateway.caller.name, self._waiting)
            work = functools.partial(_work, gateway, call, method, arguments)
            if name not in (*CALLING_TOOLS, *_UNCOUNTED_CALLS):
                return await service.ask(gateway, work)
            tool, is_counted = arguments.get("name", name), name in CALLING_TOOLS
            return await call.run(lambda: service.call(gateway, tool, work, is_counted=is_counted), name != "decide")
        except ToolpathError as error:
            return _result(ToolReply(str(error)), True)

    def _gateway(self) -> Gateway:
        context = _REQUEST.get()
        return self._service.gateway_of(context.request.scope if context and context.request else None)


async def _remember_request(ctx: Context, call_next: CallNext) -> HandlerResult:
    token = _REQUEST.set(ctx)
    try:
        return await call_next(ctx)
    finally:
        _REQUEST.reset(token)


def _work(gateway: Gateway, call: ClientCall, method: Callable[..., ToolReply], arguments: Json) -> CallToolResult:
    options = RunOptions(can_ask_person=can_ask(call.context), abandoned=call.abandoned)
    with relaying(call.report, call.on_question, call.caller) as relay:
        try:
            return _result(method(GatewayTools(gateway, options), **arguments))
        except PersonNeeded as needed:
            if can_ask(call.context):
                raise
            message = f"{needed.write.tool} must be approved by the user of the client that sent it."
        except ToolpathError as error:
            message = clipped(without_map_advice(str(error)), gateway.writer.max_tokens)
    return _result(ToolReply(message, blocks=relay.content), True)


def _result(reply: ToolReply, is_error: bool = False) -> CallToolResult:
    texts = [{"type": "text", "text": text} for text in (reply.text, reply.note or None) if text is not None]
    return CallToolResult.model_validate({"content": [*texts, *reply.blocks], "isError": is_error})


def _listing(own: list[Tool], gateway: Gateway) -> list[Tool]:
    """Returns the server's own tools as one caller sees them, and that caller's pinned tools."""
    caller = gateway.caller

    def details(session: Session, view: ViewState) -> tuple[dict[str, str], list[ToolSchema]]:
        sources = view.cached("overview", lambda: overview(session))
        entities = "" if gateway.executor is None else entity_list(session)
        more = {"query": f" Entities: {entities}."} if entities else {}
        if not all(f"[{each.name}]" in entities for each in sources):  # unless `query` covers every source
            more["search_tools"] = f" It holds {contents(sources)}."
        names = [tool.name for tool in roster(session.reader) if matches(tool, caller.pinned)] if caller.pinned else []
        found = session.candidates(name for name in names if name not in OWN_NAMES)
        pinned = [gateway.policy.offered(tool) for tools in found.values() for tool in tools]
        return more, with_finds(view.catalog, pinned) if pinned else []

    try:
        more, pinned = gateway.view.read(details)
    except ToolpathError as error:  # a client lists only once, so it must get the tools even in an outage
        logging.getLogger(__name__).info("The tool list is served without the catalog's details: %s", error)
        more, pinned = {}, []
    is_offered = {"save_plan": caller.may_save_plans, "sign_in_to": bool(caller.logins)}
    writes = [*is_offered, *(("call_tool", "run_plan") if gateway.allow_writes else ())]
    listed = [tool for tool in own if is_offered.get(tool.name, True)]
    for tool in listed:
        tool.description = " ".join((tool.description or "").split()) + more.get(tool.name, "")
        tool.input_schema = _types_only(tool.input_schema)
        tool.annotations = ToolAnnotations(read_only_hint=tool.name not in writes)
    exported = (tool.export("mcp") for tool in pinned)
    return listed + [Tool.model_validate({key: each[key] for key in _LISTED_KEYS if key in each}) for each in exported]


def _types_only(schema: Json) -> Json:
    """Returns the arguments with only their types. The rest would double the tool list, and tell a model nothing."""

    def typed(argument: Json) -> Json:
        kind = argument.get("anyOf", [argument])[0].get("type")
        return {"type": kind, "items": {"type": "object"}} if kind == "array" else {"type": kind} if kind else {}

    properties = {name: typed(each) for name, each in schema["properties"].items()}
    return {key: schema[key] for key in ("type", "required") if key in schema} | {"properties": properties}
