"""The catalog as a handful of MCP tools. The SDK is slow to import, so that waits until a server is made."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from starlette.types import ASGIApp

from toolpath.catalog import Catalog
from toolpath.gateway.service import Service, service_of
from toolpath.running.executor import Executors
from toolpath.servers.guard import Guard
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
    """With an `executor` the server is a gateway, which also makes calls. `max_tokens` bounds each answer.

    A Team in place of the catalog brings its own executors, views and budget.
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
    """The MCP server as an ASGI app: Streamable HTTP at `/mcp`, behind the same guards as the HTTP service.

    With `sessions`, a client of a protocol before 2026 hears of changes too, and must stay with one replica.
    """
    from mcp.server.transport_security import TransportSecuritySettings

    from toolpath.servers.authenticating import authenticated

    service = service_of(catalog, executor, allow_writes, max_tokens, token)
    guarded_by_us = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    inner = create_mcp_server(service).streamable_http_app(
        stateless_http=not sessions, transport_security=guarded_by_us
    )
    app = Guard(inner, token, allowed_hosts)
    return authenticated(app, service.authority) if service.authority else app
