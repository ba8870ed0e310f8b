"""Live MCP servers, through the official SDK."""

import os
import shlex
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolpath_cypher.errors import InputError, LimitError, SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.limits import FETCH_SECONDS, MAX_BYTES, MAX_MCP_PAGES
from toolpath_ingest.jsonschema.keywords import is_true, list_of, mapping_of, text_of
from toolpath_ingest.model import Json

if TYPE_CHECKING:
    from mcp import Client


@dataclass(frozen=True)
class McpServer:
    """An MCP server to start by `command` and `args`, or to reach at `url`. None of it is stored."""

    command: str | None = None
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InputError("An MCP server has either a command or a URL.")

    @classmethod
    def parse(cls, text: str) -> "McpServer":
        """From a URL or a command line."""
        if is_url(text):
            return cls(url=text)
        try:
            command, *args = shlex.split(text, posix=os.name != "nt")
        except ValueError:
            raise InputError("The MCP server's command line is empty or has an unclosed quote.") from None
        return cls(command, args)

    def __str__(self) -> str:
        return public_url(self.url) if self.url else Path(self.command or "").name


def servers_in(config: Any) -> dict[str, McpServer]:
    """The enabled servers of an `mcpServers` client configuration."""
    entries = mapping_of(mapping_of(config).get("mcpServers") or mapping_of(config).get("servers"))
    if not entries:
        raise SourceError("The configuration has no `mcpServers`.")

    def texts(values: Any) -> dict[str, str]:
        return {key: os.path.expandvars(text_of(value)) for key, value in mapping_of(values).items()}

    return {
        name: McpServer(
            command=entry.get("command"),
            args=[text_of(argument) for argument in list_of(entry.get("args"))],
            env=texts(entry.get("env")),
            url=entry.get("url") or entry.get("serverUrl"),
            headers=texts(entry.get("headers")),
        )
        for name, entry in entries.items()
        if isinstance(entry, dict) and not is_true(entry.get("disabled"))
    }


@asynccontextmanager
async def connect(server: McpServer) -> AsyncIterator["Client"]:
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared._httpx_utils import create_mcp_http_client

    async with AsyncExitStack() as stack:
        if server.url:
            http = await stack.enter_async_context(create_mcp_http_client(dict(server.headers)))
            http.follow_redirects = False  # headers may hold credentials
            transport = streamable_http_client(server.url, http_client=http, max_sse_event_size=MAX_BYTES)
        else:
            launch = StdioServerParameters(command=server.command or "", args=[*server.args], env={**server.env})
            discarded = stack.enter_context(Path(os.devnull).open("w"))  # noqa: SIM115 (its log may hold secrets)
            transport = stdio_client(launch, errlog=discarded)
        yield await stack.enter_async_context(Client(transport))


def list_tools(server: McpServer) -> tuple[str, list[Json]]:
    """The server's name, and the tools on all of its pages."""
    import anyio

    async def pages() -> tuple[str, list[Json]]:
        tools: list[Json] = []
        cursors: list[str | None] = [None]
        with anyio.fail_after(FETCH_SECONDS):
            async with connect(server) as client:
                while len(cursors) <= MAX_MCP_PAGES:
                    page = await client.list_tools(cursor=cursors[-1])
                    tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
                    if not page.next_cursor:
                        return client.server_info.name if client.server_info else "mcp", tools
                    if page.next_cursor in cursors:
                        break
                    cursors.append(page.next_cursor)
        raise LimitError(f"its tool list repeats, or is past the limit of {MAX_MCP_PAGES:,} pages")

    try:
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run an event loop
            return pool.submit(anyio.run, pages).result()
    except Exception as error:  # noqa: BLE001 (the SDK raises its transports' errors, in groups)
        raise SourceError(f"Cannot list the tools of the MCP server {server}: {cause_of(error)}") from None


def cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(map(public_url, str(error).split())) or type(error).__name__
