"""Commands that serve a catalog."""

import contextlib
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer
import uvicorn
from typer import Option

from toolpath import Catalog, McpExecutor
from toolpath.cli import options
from toolpath.cli.command import MadeBy, command
from toolpath.cli.options import DEFAULT_CATALOG, CatalogName, Texts, executors, repeated
from toolpath.cli.output import first_names, warn
from toolpath.cli.team import ConfigOption, team_of
from toolpath.gateway.access import Writes, accept_effects_command
from toolpath.gateway.audit import auditing, tracing
from toolpath.gateway.roster import roster, unmatched
from toolpath.gateway.service import Service, SharedService
from toolpath.gateway.team.upstream import servers_in_file
from toolpath.gateway.views import NameFilter, View
from toolpath.gateway.waiting import KEY_VARIABLE
from toolpath.running.executor import Executors
from toolpath.servers import Team, create_app, create_mcp_app, create_mcp_server
from toolpath.servers.guard import check_address
from toolpath.warming import warm_up
from toolpath.weights.gateway import ANSWER_TOKENS
from toolpath_cypher.errors import DatabaseError, InputError, ToolpathError
from toolpath_ingest.documents.parsing import read_text

app = typer.Typer()

_WRITES = ("--allow-writes", "--confirm-writes", "--trust-client")
_NAMES_SHOWN = 10
_SHUTDOWN_SECONDS = 30  # for requests under way; a stream that listens for changes would never end

Host = Annotated[str, Option(help="The address to listen on. Beyond loopback, set TOOLPATH_TOKEN or callers.")]
Port = Annotated[int, Option(help="The port to listen on.")]
AllowedHosts = Annotated[Texts, repeated(None, "A host name that clients use for this server.", "--allow-host")]
IsGateway = Annotated[bool, Option("--gateway", help="Also make calls. Without it, only search and plan.")]


@dataclass(frozen=True)
class _Flags:
    """The settings of a server with no config file. Each field is named after its option."""

    allow: Annotated[Texts, repeated("PATTERN", "Offer only the tools that match.")] = None
    allow_file: Annotated[Path | None, Option(help="A file of --allow patterns, one per line.")] = None
    source: options.Sources = None
    read_only: options.ReadOnly = False
    strict: Annotated[bool, Option("--strict", help="Like --read-only, and hide guessed reads too.")] = False
    allow_writes: Annotated[bool, Option("--allow-writes", help="Allow writes without approval.")] = False
    base_url: options.BaseUrls = None
    mcp: options.McpServers = None
    mcp_config: Annotated[Path | None, Option(help="An mcpServers file to call. New servers are ingested.")] = None
    python: options.PythonFiles = None
    observe: options.Observe = False
    audit: Annotated[Path | None, Option(help="Append the audit log to this file, not to stderr.")] = None

    @property
    def given(self) -> list[str]:
        return [f"--{each.name.replace('_', '-')}" for each in fields(self) if getattr(self, each.name)]


@dataclass(frozen=True)
class _McpFlags(_Flags):
    confirm_writes: Annotated[
        bool, Option("--confirm-writes", help="Allow each write after the client's user approves it.")
    ] = False
    trust_client: Annotated[
        bool, Option("--trust-client", help="Allow writes after a pause that the client, or its model, answers.")
    ] = False
    max_tokens: Annotated[
        int | None, Option(min=100, help="The token budget of each reply.", show_default=str(ANSWER_TOKENS))
    ] = None


@command(app)
def serve(
    flags: Annotated[_Flags, MadeBy(_Flags)],
    config: ConfigOption = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    allow_host: AllowedHosts = None,
    gateway: IsGateway = False,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> None:
    """Serve a catalog over HTTP. Its OpenAPI document is at /openapi.json."""
    service = _team(config, catalog, flags, None) if config else _shared(catalog, _McpFlags(**vars(flags)), gateway)
    token = _token_for(host, service)
    with _running(service, flags):
        _listen(create_app(service, token=token, allowed_hosts=[host, *(allow_host or ())]), host, port)


@command(app, "mcp")
def serve_mcp(
    flags: Annotated[_McpFlags, MadeBy(_McpFlags)],
    config: ConfigOption = None,
    caller: Annotated[str | None, Option(help="The config's caller to serve over stdio.")] = None,
    http: Annotated[bool, Option("--http", help="Serve Streamable HTTP at /mcp, not stdio.")] = False,
    sessions: Annotated[bool, Option("--sessions", help="Keep sessions, to notify older clients.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8001,
    allow_host: AllowedHosts = None,
    gateway: IsGateway = False,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> None:
    """Serve a catalog as an MCP server."""
    if caller and (http or not config):
        raise InputError("--caller needs --config and stdio. Over HTTP, the token identifies the caller.")
    with contextlib.ExitStack() as stack:
        with contextlib.redirect_stdout(sys.stderr):  # a Python source may print, and stdout is the protocol's
            service = _team(config, catalog, flags, caller) if config else _shared(catalog, flags, gateway)
            if service.has_callers and not (http or caller):
                raise InputError("The config has callers. Serve them with --http, or one of them with --caller NAME.")
            token = _token_for(host, service) if http else None
            stack.enter_context(_running(service, flags))
        if not http:
            return create_mcp_server(service).run("stdio")
        hosts = [host, *(allow_host or ())]
        return _listen(create_mcp_app(service, token=token, allowed_hosts=hosts, sessions=sessions), host, port)


def _token_for(host: str, service: Service) -> str | None:
    token = os.environ.get("TOOLPATH_TOKEN", "").strip() or None
    if not service.has_callers:
        check_address(host, token)
        return token
    if token:
        warn("Warning: TOOLPATH_TOKEN is ignored, since each caller in the config has its own token.")
    return None


def _team(config: Path, catalog: str, flags: _Flags, caller: str | None) -> Service:
    if flags.given:
        raise InputError(f"{flags.given[0]} cannot be combined with --config. Set it in the config file.")
    return team_of(config, catalog, caller)


def _shared(name: str, flags: _McpFlags, is_gateway: bool) -> Service:
    needs_gateway = {*_WRITES, "--base-url", "--mcp", "--mcp-config", "--python"}
    if not is_gateway and (misplaced := [flag for flag in flags.given if flag in needs_gateway]):
        raise InputError(f"{', '.join(misplaced)}: these options need --gateway.")
    if flags.confirm_writes and flags.trust_client:
        raise InputError("Pass --confirm-writes or --trust-client, not both.")
    catalog = Catalog(name).observing(flags.observe)
    executor = _executor(catalog, flags) if is_gateway else None
    writes: Writes = "allow" if flags.allow_writes else "refuse"
    writes = "confirm" if flags.confirm_writes else "trust_client" if flags.trust_client else writes
    return SharedService(_view(catalog, flags), executor, writes, flags.max_tokens or ANSWER_TOKENS)


def _executor(catalog: Catalog, flags: _Flags) -> Executors:
    named = executors(flags.base_url, flags.mcp, flags.python)
    if flags.mcp_config is None:
        return named
    servers = servers_in_file(flags.mcp_config)
    for name in sorted(servers.keys() - {source.name for source in catalog.sources()}):
        warn(f"Ingested {catalog.ingest(servers[name], name).tools} tools of the MCP server {name}.")
    return {**{name: McpExecutor(server) for name, server in servers.items()}, **named}


def _view(catalog: Catalog, flags: _Flags) -> View:
    patterns = flags.allow
    if file := flags.allow_file:
        patterns = [*(patterns or ()), *filter(None, map(str.strip, read_text(file).splitlines()))]
    with contextlib.suppress(DatabaseError):  # the server starts in an outage too, and says so at /ready
        if (patterns or flags.source) and (tools := catalog.sessions.store.read(roster)):
            options.known_sources(catalog, flags.source)
            if problems := unmatched(patterns or (), tools):
                raise InputError(" ".join(problems))
    restricted = catalog.restrict(sources=flags.source, read_only="strict" if flags.strict else flags.read_only)
    return View(restricted, None if patterns is None else NameFilter(patterns))


@contextlib.contextmanager
def _running(service: Service, flags: _Flags) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(service.close)
        if not (isinstance(service, Team) and service.config.audit):
            stack.enter_context(auditing(flags.audit))
        stack.enter_context(tracing())
        if isinstance(service, Team):
            for failure in service.sync()[1]:
                warn(f"Warning: {failure}")
            service.check(reads_sources=False)
            if any(view.approvers for view in service.config.views.values()) and not os.environ.get(KEY_VARIABLE):
                warn(f"Warning: set {KEY_VARIABLE}, or replicas on other machines cannot read waiting writes.")
            stack.enter_context(service.syncing())
        gc.set_threshold(50_000)  # a server lives long enough to make garbage
        service.warming = threading.Thread(target=_warm_up, args=(service,), daemon=True)
        service.warming.start()
        yield


def _warm_up(service: Service) -> None:
    try:
        for name, guesses in service.reads_on_a_guess().items():
            shown = first_names(guesses, _NAMES_SHOWN)
            warn(
                f"{name} does not call {len(guesses)} tools that are only guessed to read: {shown}. "
                f"To confirm them, run `{accept_effects_command(service.catalog)}`. Omit --accept to list them."
            )
        service.catalog.plan("list the tools")
        warm_up(service.catalog)
    except ToolpathError as error:
        warn(f"Warning: {error}")


def _listen(application: Any, host: str, port: int) -> None:
    # uvicorn raises the signal again once it has stopped, which by default would skip closing what is upstream.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    uvicorn.run(application, host=host, port=port, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS)
