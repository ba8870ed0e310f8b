"""The SDK's server, with a tool list and a gateway for each caller."""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Context
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, InputRequiredResult, Tool

from toolpath.gateway.answers import Answer
from toolpath.gateway.calling import Gateway
from toolpath.gateway.policy import Refused
from toolpath.gateway.service import OWN_NAMES, Service
from toolpath.gateway.text import clipped
from toolpath.gateway.waiting import PersonNeeded
from toolpath.running.mcp.relay import relaying
from toolpath.servers.mcp_approvals import with_approvals
from toolpath.servers.mcp_changes import Changes
from toolpath.servers.mcp_listing import listing
from toolpath.servers.mcp_relaying import Conversation, Conversations, can_ask
from toolpath.servers.mcp_tools import BESIDE_CALLS, CALLS, QUESTIONS, GatewayTools
from toolpath_cypher.errors import ToolpathError
from toolpath_ingest.model import Json

_INSTRUCTIONS = "Start with search_tools or plan. In a sequence of calls, `$label.path$` refers to an earlier result."
_GATEWAY_INSTRUCTIONS = "Read with query. Otherwise search, then call."

_REQUEST: ContextVar[ServerRequestContext[Any, Any] | None] = ContextVar("mcp_request", default=None)


class ToolpathServer(MCPServer[Any]):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._changes = Changes(lambda: (service.catalog.sessions.store.state(), service.reloads))
        self._conversations = Conversations()
        super().__init__(
            "toolpath",
            version=version("toolpath"),
            instructions=_GATEWAY_INSTRUCTIONS if service.makes_calls else _INSTRUCTIONS,
            log_level="WARNING",
            lifespan=self._changes.lifespan,
            request_state_security=RequestStateSecurity(
                codec=service.seal, ttl=service.limits.approval_minutes * 60 + 600
            ),
            subscriptions=self._changes,
            middleware=[_remember_request, self._changes.middleware],
        )
        for method in (*QUESTIONS, *CALLS, *BESIDE_CALLS) if service.makes_calls else QUESTIONS:
            self._add(method)

    async def list_tools(self) -> list[Tool]:
        own, gateway = await super().list_tools(), self._gateway()
        return await self._service.ask(gateway, lambda: listing(own, gateway.access))

    async def call_tool(
        self, name: str, arguments: Json, context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if name not in OWN_NAMES and self._gateway().access.caller.pinned:
            # A client may hold an old list. Any tool in the view gets the answer that call_tool would give.
            name, arguments = "call_tool", {"name": name, "arguments": arguments}
        if name == "query" and (strays := sorted(arguments.keys() - {"find", "sql"})):  # the SDK would drop them
            return _result(Answer(f"query takes only `find` and `sql`. Put `{strays[0][:100]}` inside the find."), True)
        return await super().call_tool(name, arguments, context)

    def _add(self, method: Callable[..., Answer]) -> None:
        @functools.wraps(method)
        async def answer(**arguments: Any) -> CallToolResult | InputRequiredResult:
            return await with_approvals(
                _REQUEST.get(),
                lambda: self._answer(method, arguments),
                lambda id, is_approved: self._answer(GatewayTools.decide, {"id": id, "is_approved": is_approved}),
            )

        _, *parameters = inspect.signature(method).parameters.values()
        answer.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        self.add_tool(answer, structured_output=False)

    async def _answer(self, method: Callable[..., Answer], arguments: Json) -> CallToolResult | InputRequiredResult:
        try:
            gateway = self._gateway()
        except Refused as error:  # a reload took the caller away
            return _result(Answer(str(error)), True)
        talk = Conversation(_REQUEST.get(), gateway.access.caller.name)

        def work() -> CallToolResult:
            with relaying(talk.report, talk.on_question, talk.caller) as relay:
                try:
                    return _result(method(GatewayTools(gateway, talk.left, can_ask(talk.context)), **arguments))
                except PersonNeeded as needed:
                    if can_ask(talk.context):
                        raise
                    return _result(Answer(f"{needed.write.tool} waits for the user of the client that sent it."), True)
                except ToolpathError as error:
                    return _result(Answer(clipped(str(error), gateway.writer.max_tokens), blocks=relay.content), True)

        try:
            if method is GatewayTools.decide:
                return await self._conversations.follow(talk, self._service.call(gateway, "", work, is_counted=False))
            if method in CALLS or method is GatewayTools.read_result:  # a find in its selection makes lookups
                return await self._conversations.resumed(talk.context, talk.caller) or await self._conversations.follow(
                    talk,
                    self._service.call(
                        gateway, arguments.get("name", method.__name__), work, is_counted=method in CALLS
                    ),
                )
            return await self._service.ask(gateway, work)
        except ToolpathError as error:
            return _result(Answer(str(error)), True)

    def _gateway(self) -> Gateway:
        context = _REQUEST.get()
        return self._service.gateway_of(context.request.scope if context and context.request else None)


async def _remember_request(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    token = _REQUEST.set(ctx)
    try:
        return await call_next(ctx)
    finally:
        _REQUEST.reset(token)


def _result(answer: Answer, is_error: bool = False) -> CallToolResult:
    texts = [answer.text] if answer.text is not None else []
    if answer.note:
        texts.append(answer.note)
    content = [*({"type": "text", "text": text} for text in texts), *answer.blocks]
    return CallToolResult.model_validate({"content": content, "isError": is_error})
