"""The catalog as a handful of MCP tools. The SDK is slow to import, so it is imported when a server is created."""

import contextlib
import json
from collections.abc import AsyncIterator, Collection
from typing import TYPE_CHECKING, Any

from starlette.datastructures import Headers
from starlette.routing import Mount, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from toolpath.catalog import Catalog
from toolpath.gateway.policy import Refused
from toolpath.gateway.service import Service, service_of
from toolpath.running.executor import Executors
from toolpath.servers.common import base_app, guarded
from toolpath.servers.guard import BODY
from toolpath.weights.gateway import ANSWER_TOKENS

if TYPE_CHECKING:
    from mcp.server import MCPServer


def create_mcp_server(
    catalog: Catalog | Service,
    *,
    executor: Executors | None = None,
    allow_writes: bool = False,
    max_tokens: int = ANSWER_TOKENS,
) -> "MCPServer[Any]":
    """Returns the MCP server. With an `executor` it is a gateway, which also makes calls.

    `max_tokens` bounds each reply. A Team, in place of the catalog, has its own executors, views and budget.
    """
    from toolpath.servers.mcp_server import ToolpathServer

    return ToolpathServer(service_of(catalog, executor, allow_writes, max_tokens))


def create_mcp_app(
    catalog: Catalog | Service,
    *,
    executor: Executors | None = None,
    allow_writes: bool = False,
    max_tokens: int = ANSWER_TOKENS,
    token: str | None = None,
    allowed_hosts: Collection[str] = (),
    sessions: bool = False,
) -> ASGIApp:
    """Returns the MCP server as an ASGI app: Streamable HTTP at `/mcp`, behind the same guards as the HTTP service.

    With `sessions`, a client of a protocol before 2026 is notified of changes too, and must stay with one replica.
    Such a client always gets a session if its user must approve writes.
    """
    from mcp.server.transport_security import TransportSecuritySettings

    service = service_of(catalog, executor, allow_writes, max_tokens, token)
    guarded_by_us = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    server = create_mcp_server(service)
    stateful = server.streamable_http_app(transport_security=guarded_by_us)
    stateless = server.streamable_http_app(stateless_http=True, transport_security=guarded_by_us)
    common_app = base_app(service)

    @contextlib.asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        async with stateful.router.lifespan_context(stateful), stateless.router.lifespan_context(stateless):
            yield

    async def routed(scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].removeprefix(scope.get("root_path", "")).startswith("/mcp"):
            return await common_app(scope, receive, send)
        return await (stateful if sessions or _needs_session(scope, service) else stateless)(scope, receive, send)

    return guarded(Router([Mount("", routed)], lifespan=lifespan), service, token, allowed_hosts)


def _needs_session(scope: Scope, service: Service) -> bool:
    """Returns whether the request has a session or must open one. Before 2026, elicitation needs a session."""
    if "mcp-session-id" in Headers(scope=scope):
        return True
    with contextlib.suppress(Refused, ValueError, LookupError, TypeError, RecursionError):  # the SDK reports the error
        if b"elicitation" in scope[BODY] and (request := json.loads(scope[BODY]))["method"] == "initialize":
            caller = service.gateway_of(scope).caller
            asks_its_user = caller.writes == "confirm" and not caller.approvers
            return asks_its_user and "elicitation" in request["params"]["capabilities"]
    return False
