"""Commands that serve a catalog."""

import contextlib
import os
import sys
import threading
from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.catalog import Catalog
from toolpath.cli.options import (
    DEFAULT_CATALOG,
    Allow,
    BaseUrls,
    CatalogName,
    McpServers,
    PythonFiles,
    ReadOnly,
    Sources,
    executors,
)
from toolpath.cli.output import warn
from toolpath.running.executor import Executors
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.documents.parsing import decode, read_file

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs TOOLPATH_TOKEN.")]
AllowedHosts = Annotated[
    list[str] | None, typer.Option("--allow-host", help="A name by which clients reach this server. Repeatable.")
]
AllowFile = Annotated[Path | None, typer.Option(help="A file of the only tools to offer, one on each line.")]
IsGateway = Annotated[bool, typer.Option("--gateway", help="Also call tools and run plans.")]
AllowWrites = Annotated[bool, typer.Option("--allow-writes", help="Let the gateway make calls that may write.")]


@app.command()
def serve(
    host: Host = "127.0.0.1",
    port: int = 8000,
    allow_host: AllowedHosts = None,
    allow: Allow = None,
    allow_file: AllowFile = None,
    source: Sources = None,
    read_only: ReadOnly = False,
    gateway: IsGateway = False,
    allow_writes: AllowWrites = False,
    base_url: BaseUrls = None,
    mcp: McpServers = None,
    python: PythonFiles = None,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> None:
    """Serve a catalog over HTTP. Its OpenAPI document is at /openapi.json."""
    from toolpath.servers import create_app

    token = _token_for(host)
    executor = _executor(gateway, allow_writes, base_url, mcp, python)
    with _offered(catalog, allow, allow_file, source, read_only) as offered:
        _listen(
            create_app(
                offered,
                executor=executor,
                allow_writes=allow_writes,
                token=token,
                allowed_hosts=[host, *(allow_host or ())],
            ),
            host,
            port,
        )


@app.command("mcp")
def serve_mcp(
    http: Annotated[bool, typer.Option("--http", help="Serve Streamable HTTP at /mcp, not stdio.")] = False,
    host: Host = "127.0.0.1",
    port: int = 8001,
    allow_host: AllowedHosts = None,
    max_tokens: Annotated[int, typer.Option(min=100, help="A budget for each answer.")] = 4000,
    allow: Allow = None,
    allow_file: AllowFile = None,
    source: Sources = None,
    read_only: ReadOnly = False,
    gateway: IsGateway = False,
    allow_writes: AllowWrites = False,
    base_url: BaseUrls = None,
    mcp: McpServers = None,
    python: PythonFiles = None,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> None:
    """Serve a catalog as an MCP server."""
    from mcp.server.transport_security import TransportSecuritySettings

    from toolpath.servers import create_mcp_server
    from toolpath.servers.guard import Guard

    token = _token_for(host) if http else None
    with contextlib.redirect_stdout(sys.stderr):  # a Python source may print, and stdout is the protocol's
        executor = _executor(gateway, allow_writes, base_url, mcp, python)
    with _offered(catalog, allow, allow_file, source, read_only) as offered:
        server = create_mcp_server(offered, executor=executor, allow_writes=allow_writes, max_tokens=max_tokens)
        if not http:
            return server.run("stdio")
        guarded_by_us = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        inner = server.streamable_http_app(stateless_http=True, transport_security=guarded_by_us)
        return _listen(Guard(inner, token, [host, *(allow_host or ())]), host, port)


def _token_for(host: str) -> str | None:
    from toolpath.servers.guard import check_address

    token = os.environ.get("TOOLPATH_TOKEN", "").strip() or None
    check_address(host, token)
    return token


def _executor(gateway: bool, allow_writes: bool, *where: list[str] | None) -> Executors | None:
    if not gateway and (allow_writes or any(where)):
        raise InputError("--allow-writes, --base-url, --mcp and --python need --gateway.")
    return executors(*where) if gateway else None


def _offered(
    name: str, allow: list[str] | None, file: Path | None, sources: list[str] | None, read_only: bool
) -> Catalog:
    if file:
        allow = [*(allow or ()), *filter(None, map(str.strip, decode(read_file(file), str(file)).splitlines()))]
    catalog = Catalog(name).restrict(allow=allow, sources=sources, read_only=read_only)

    def warm_up() -> None:
        try:
            catalog.plan("list the tools")
        except ToolpathError as error:
            warn(f"Warning: {error}")

    threading.Thread(target=warm_up, daemon=True).start()
    return catalog


def _listen(application: Any, host: str, port: int) -> None:
    import uvicorn

    uvicorn.run(application, host=host, port=port, access_log=False)
