"""A session with an MCP server, and the list of its tools."""

from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import public_url
from toolpath_ingest.documents.limits import FETCH_SECONDS, MAX_MCP_PAGES
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.model import Finding, Json
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.mcp.logs import secrets_of
from toolpath_ingest.readers.mcp.transports import STATUSES, HttpTransport, StdioTransport
from toolpath_ingest.text.secrets import masked

if TYPE_CHECKING:
    from mcp import Client

Transport = StdioTransport | HttpTransport


class HandshakeError(SourceError):
    """A server did not start, or refused the session. `status` is its last HTTP status, if any."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


def transport_to(server: McpServer) -> Transport:
    return HttpTransport(server) if server.url else StdioTransport(server)


@asynccontextmanager
async def connect(server: McpServer, transport: Transport | None = None, **options: Any) -> AsyncIterator["Client"]:
    """Yields a connected `Client` with these options, or raises HandshakeError."""
    import anyio
    from mcp import Client

    transport = transport or transport_to(server)
    statuses: list[int] = []
    STATUSES.set(statuses)
    is_open = False
    try:
        with private_urls(), anyio.fail_after(FETCH_SECONDS) as handshake:
            # A result that violates its schema must still be returned, since the call has already happened.
            async with Client(transport.open(), validate_tool_results=False, **options) as client:
                handshake.deadline, is_open = float("inf"), True
                yield client
    except Exception as error:
        if is_open:
            raise
        with private_urls():
            refused = await transport.handshake_failure(statuses) if isinstance(transport, HttpTransport) else None
        message = refused or explained(error, server, transport)
        raise HandshakeError(message, statuses[-1] if statuses else None) from None


def list_tools(server: McpServer, warnings: list[Finding] | None = None) -> tuple[str, list[Json]]:
    """Returns the server's name, and the tools on all of its pages."""
    import anyio

    transport = transport_to(server)

    async def listing() -> tuple[str, list[Json]]:
        async with connect(server, transport) as client:
            with anyio.fail_after(FETCH_SECONDS):
                tools = await _all_pages(client, [] if warnings is None else warnings)
                return client.server_info.name if client.server_info else "mcp", tools

    try:
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
            return pool.submit(anyio.run, listing).result()
    except Exception as error:  # noqa: BLE001 (the SDK raises its transports' errors, in groups)
        reason = str(error) if isinstance(error, HandshakeError) else explained(error, server, transport)
        raise SourceError(f"Cannot list the tools of the MCP server {server}: {reason}") from None


async def _all_pages(client: "Client", warnings: list[Finding]) -> list[Json]:
    from mcp import MCPError
    from mcp.types import INVALID_PARAMS

    tools: list[Json] = []
    cursors: list[str | None] = [None]
    while len(cursors) <= MAX_MCP_PAGES:
        # "" is a cursor like any other. A server that meant "no more" by it refuses it, or starts over.
        try:
            page = await client.list_tools(cursor=cursors[-1])
        except MCPError as error:
            if cursors[-1] == "" and error.code == INVALID_PARAMS:
                return tools
            raise
        listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        if cursors[-1] == "" and listed[:1] == tools[:1]:
            return tools
        tools += listed
        if page.next_cursor is None:
            return tools
        if page.next_cursor in cursors:
            message = "The server repeats a cursor. The tools up to there were read, and it may have more."
            warnings.append(Finding(code="repeated_cursor", where="tools/list", message=message))
            return tools
        cursors.append(page.next_cursor)
    raise LimitError(f"its tool list is past the limit of {MAX_MCP_PAGES:,} pages")


def explained(error: BaseException, server: McpServer, transport: Transport) -> str:
    """Returns why a session ended: its error, and the end of the server's standard error."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    cause = " ".join(map(public_url, str(error).split())) or type(error).__name__
    if isinstance(error, TimeoutError):
        cause = f"it did not answer within {FETCH_SECONDS:.0f} s"
    cause = masked(cause, secrets_of(server)).rstrip(".") + "."
    stderr = transport.stderr() if isinstance(transport, StdioTransport) else ""
    return f"{cause} Its last output was:\n{stderr}" if stderr else cause
