"""Live MCP servers, through the official SDK."""

import io
import json
import os
import shlex
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toolpath_cypher.errors import InputError, LimitError, SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.limits import FETCH_SECONDS, MAX_MCP_PAGES
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.documents.parsing import decode, read_file
from toolpath_ingest.documents.values import is_true, mapping_of
from toolpath_ingest.documents.variables import expanded
from toolpath_ingest.model import Finding, Json
from toolpath_ingest.readers.mcp_logs import masked, secrets_in
from toolpath_ingest.readers.mcp_transports import STATUSES, HttpTransport, StdioTransport

if TYPE_CHECKING:
    from mcp import Client

Transport = StdioTransport | HttpTransport

_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


@dataclass(frozen=True)
class McpServer:
    """An MCP server to start by `command` and `args` in `cwd`, or to reach at `url`. None of it is stored.

    A started server gets its `env` and a few basic variables such as `PATH`. `auth` takes one from `mcp.client.oauth`.
    """

    command: str | None = None
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: str | Path | None = None
    auth: Any = field(default=None, repr=False)  # an `httpx2.Auth`, such as one from `mcp.client.oauth`

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise InputError("An MCP server has either a command or a URL.")

    @classmethod
    def parse(cls, text: str) -> "McpServer":
        """The server for a URL or a command line."""
        if is_url(text):
            return cls(url=text)
        try:
            command, *args = shlex.split(text, posix=os.name != "nt")
        except ValueError:
            raise InputError("The MCP server's command line is empty or has an unclosed quote.") from None
        return cls(command, args)

    def __str__(self) -> str:
        return public_url(self.url) if self.url else Path(self.command or "").name


class HandshakeError(SourceError):
    """A server did not start, or turned the session down. `status` is its last HTTP status, if any."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


def servers_in(config: Any, folder: Path | None = None) -> dict[str, McpServer]:
    """The enabled servers of an `mcpServers` client configuration. `folder` is where its file lies."""
    holder = mapping_of(config, "mcp") or mapping_of(config)  # VS Code's settings nest it
    entries = mapping_of(mapping_of(config).get("mcpServers") or holder.get("servers"))
    if not entries:
        raise SourceError("The configuration has no `mcpServers`.")
    servers = {}
    for name, entry in entries.items():
        if isinstance(entry, dict) and not is_true(entry.get("disabled")) and entry.get("enabled") is not False:
            try:
                servers[name] = server_from(entry, folder)
            except InputError as error:
                raise SourceError(f"The MCP server {name!r} is not set up right. {error}") from None
    return servers


def server_from(entry: Json, folder: Path | None = None) -> McpServer:
    """One entry of a client configuration, with its variables filled in. A relative `cwd` starts at `folder`."""
    project = folder or Path.cwd()
    if project.name in (".vscode", ".cursor"):
        project = project.parent
    known = {
        "workspaceFolder": str(project),
        "workspaceFolderBasename": project.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def text(value: Any, *, bare: bool = False) -> str:
        return expanded(value, known, bare=bare) if isinstance(value, str) else json.dumps(value)

    def texts(key: str) -> dict[str, str]:
        return {name: text(value, bare=True) for name, value in _member(entry, key, dict).items() if value is not None}

    def path(key: str) -> Path | None:
        given = text(_member(entry, key, str))
        return project / Path(given).expanduser() if given else None

    command, *args = _command_line(text(_member(entry, "command", str)), [*map(text, _member(entry, "args", list))])
    return McpServer(
        command=command or None,
        args=args,
        env=_variables_in(path("envFile")) | texts("env"),
        url=text(entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl") or "") or None,
        headers=texts("headers"),
        cwd=path("cwd"),
    )


def _command_line(command: str, args: list[str]) -> list[str]:
    """The command and its arguments. Some clients put the whole line into `command`."""
    command = os.path.expanduser(command)  # noqa: PTH111 (Path would drop a leading ./)
    if args or " " not in command or shutil.which(command):
        return [command, *args]
    parsed = McpServer.parse(command)
    return [parsed.command or "", *parsed.args]


def _variables_in(file: Path | None) -> dict[str, str]:
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(decode(read_file(file), str(file)))) if file else {}
    return {name: value for name, value in values.items() if value is not None}


def _member(entry: Json, key: str, kind: type) -> Any:
    value = entry.get(key) or kind()
    if not isinstance(value, kind):
        raise InputError(f"Its `{key}` must be {_KINDS[kind]}.")
    return value


def transport_to(server: McpServer) -> Transport:
    if server.url:
        return HttpTransport(server.url, server.headers, server.auth)
    return StdioTransport(server.command or "", server.args, server.env, server.cwd)


def secrets_of(server: McpServer) -> dict[str, str]:
    return secrets_in([*server.args, server.url or ""], server.env, server.headers)


@asynccontextmanager
async def connect(server: McpServer, transport: Transport | None = None, **options: Any) -> AsyncIterator["Client"]:
    """A session with the server, as a `Client` with these options. A HandshakeError says why there is none."""
    import anyio
    from mcp import Client

    transport = transport or transport_to(server)
    statuses: list[int] = []
    STATUSES.set(statuses)
    is_open = False
    try:
        with private_urls(), anyio.fail_after(FETCH_SECONDS) as handshake:
            async with AsyncExitStack() as stack:
                # A result that differs from its schema is still the result of a call that has been made.
                client = Client(transport.open(), validate_tool_results=False, **options)
                await stack.enter_async_context(client)
                handshake.deadline, is_open = float("inf"), True
                yield client
    except Exception as error:
        if is_open:
            raise
        with private_urls():
            reason = await transport.refusal(statuses) or explained(error, server, transport)
        raise HandshakeError(reason, statuses[-1] if statuses else None) from None


def list_tools(server: McpServer, warnings: list[Finding] | None = None) -> tuple[str, list[Json]]:
    """The server's name, and the tools on all of its pages."""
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
    """Why a session ended: its error, and the last that the server wrote to standard error."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    cause = " ".join(map(public_url, str(error).split())) or type(error).__name__
    if isinstance(error, TimeoutError):
        cause = f"it did not answer within {FETCH_SECONDS:.0f} s"
    secrets = secrets_of(server)
    cause = masked(cause, secrets).rstrip(".") + "."
    last_words = transport.last_words(secrets)
    return f"{cause} Its last output was:\n{last_words}" if last_words else cause
