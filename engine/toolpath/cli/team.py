"""Commands for the operators and approvers of a team's gateway."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import httpx
import typer
from typer import Argument, Option

import toolpath
from toolpath.cli.command import AsJson, Result, command
from toolpath.cli.options import DEFAULT_CATALOG, CatalogName, Texts, Yes
from toolpath.cli.output import announcer, say, table, warn
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.documents.fetch import public_url

if TYPE_CHECKING:
    from toolpath.servers import Team

app = typer.Typer()
approvals = typer.Typer()
app.add_typer(approvals, name="approvals")

DEFAULT_FILE = Path("toolpath.yaml")
DEFAULT_URL = "http://127.0.0.1:8000"

ConfigFile = Annotated[Path | None, Argument(help="The gateway's config file.", show_default=str(DEFAULT_FILE))]
ConfigOption = Annotated[Path | None, Option("--config", envvar="TOOLPATH_CONFIG", help="A team's config file.")]
Url = Annotated[str, Option(envvar="TOOLPATH_URL", help="The URL of the gateway's HTTP or MCP server.")]
Id = Annotated[str, Argument(metavar="ID", help="The write's id.")]


def team_of(path: Path, catalog: str, caller: str | None = None) -> "Team":
    from toolpath.servers import Team  # an approver needs none of the gateway

    return Team(path, toolpath.Catalog(catalog, progress=announcer()), caller=caller)


@command(app)
def check(file: ConfigFile = None, config: ConfigOption = None, catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Check a gateway's config file against its sources and its catalog.

    It reads each source and writes nothing. A name or pattern that matches nothing is an error.
    """
    from toolpath.gateway import roster
    from toolpath.gateway.team.config import ConfigError

    try:
        with team_of(file or config or DEFAULT_FILE, catalog) as team:
            team.check()
            held = roster.held_tools(team.catalog) if team.config.hold_writes else []
    except ConfigError as error:
        warn(f"Error: {error}")
        return Result({"ok": False, "problems": error.problems}, [], failed=True)
    waiting = f" {len(held)} tools are held: see `toolpath admit --config {team.path}`." if held else ""
    text = f"{team.path} is valid: {len(team.views)} views, {len(team.config.callers)} callers.{waiting}"
    return Result({"ok": True, "problems": [], "held": [tool.name for tool in held]}, text)


@command(app)
def sync(file: ConfigFile = None, config: ConfigOption = None, catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Ingest every source of a gateway's config file.

    A source that cannot be read keeps its tools, and the command exits with 1.
    """
    with team_of(file or config or DEFAULT_FILE, catalog) as team:
        report, failures = team.sync()
    for failure in failures:
        warn(f"Error: {failure}")
    counts = f"{len(report.added)} added, {len(report.changed)} changed, {len(report.removed)} removed"
    text = f"{report.tools} tools in {len(report.sources)} sources: {counts}."
    return Result(report.model_dump() | {"tools": report.tools, "failures": failures}, text, bool(failures))


@command(app)
def admit(
    tools: Annotated[Texts, Argument(help="Names or patterns. Omit them to list the held tools.")] = None,
    every: Annotated[bool, Option("--all", help="Admit every held tool.")] = False,
    config: ConfigOption = None,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> Result:
    """List the new and changed tools that a gateway holds back, or admit some.

    Only a gateway with `hold_writes: true` holds tools. A running gateway sees the change at once.
    """
    from toolpath.gateway import roster
    from toolpath.gateway.team.config import read_config

    if tools and every:
        raise InputError("Name tools or pass --all, not both.")
    if config:
        catalog = read_config(config).catalog or catalog
    with toolpath.Catalog(catalog, progress=announcer()) as opened:
        if opened.sessions.store.state() is None:
            raise InputError(f"There is no catalog {catalog!r}. Name the gateway's with --config or --catalog.")
        if tools or every:
            admitted = roster.admit(opened, tools or ["*"])
            return Result(admitted, f"Admitted: {', '.join(admitted) or 'nothing was held'}.")
        held = roster.held_tools(opened)
    rows = [(tool.name, tool.source, tool.operation, tool.hold) for tool in held]
    return Result(held, table(("Tool", "Source", "Operation", "Held as"), rows) if held else "Nothing is held.")


@command(app)
def sign_out(
    caller: Annotated[str, Argument(help="The caller's name, as in the audit log.")],
    source: Annotated[str | None, Argument(help="One source's name. By default, all.")] = None,
    config: ConfigOption = None,
) -> None:
    """Delete and revoke a caller's tokens for upstream servers."""
    with team_of(config or DEFAULT_FILE, DEFAULT_CATALOG) as team:
        for login in [team.sign_ins.login(caller, source)] if source else team.sign_ins.every(caller):
            say(login.sign_out())


@approvals.callback(invoke_without_command=True)
def by_default(context: typer.Context, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List, show, approve and reject the writes that need your approval."""
    if context.invoked_subcommand is None:
        waiting(url).print(as_json)
    context.default_map = {str(context.invoked_subcommand): {"url": url, "as_json": as_json}}


@command(approvals, "list")
def waiting(url: Url = DEFAULT_URL) -> Result:
    """List the writes that need your approval. Set TOOLPATH_TOKEN to your own gateway token."""
    writes = _request("GET", url)
    rows = [(each["id"], each["caller"], each["tool"], each["expires"]) for each in writes]
    return Result(writes, table(("Id", "Caller", "Tool", "Expires"), rows) if rows else "Nothing waits for you.")


@command(approvals)
def show(id: Id, url: Url = DEFAULT_URL) -> Result:
    """Show everything that a write would send."""
    write = _request("GET", url, id)
    details = write["question"].removesuffix("\nRun it?")
    return Result(write, f"{write['id']} of {write['caller']}: {write['status']}.\n{details}")


@command(approvals)
def approve(
    id: Id,
    yes: Yes = False,
    url: Url = DEFAULT_URL,
) -> Result:
    """Approve a write and send it. Exits with 1 if it fails."""
    if not yes:
        say(show(id, url).text)
        typer.confirm("Approve?", abort=True)
    return _outcome(_request("POST", url, id, "approve"))


@command(approvals)
def reject(id: Id, reason: Annotated[str, Option(help="Shown to the caller.")] = "", url: Url = DEFAULT_URL) -> Result:
    """Reject a write."""
    return _outcome(_request("POST", url, id, "reject", json={"reason": reason}))


def _outcome(write: Any) -> Result:
    return Result(write, f"{write['tool']}: {write['status']}. {write['reason']}".strip(), write["status"] == "failed")


def _request(method: str, url: str, *path: str, json: Any = None) -> Any:
    token = os.environ.get("TOOLPATH_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError("Set TOOLPATH_TOKEN to your own token for the gateway.")
    address = "/".join([url.rstrip("/").removesuffix("/mcp"), "approvals", *(quote(each, safe="") for each in path)])
    try:
        timeout = httpx.Timeout(10, read=None)  # an approval is answered when its write is done
        reply = httpx.request(method, address, json=json, headers={"Authorization": f"Bearer {token}"}, timeout=timeout)
        body = reply.json()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise ToolpathError(f"No gateway answered at {public_url(url)} ({type(error).__name__}).") from None
    if reply.is_error:
        raise ToolpathError(body.get("message") or f"The gateway answered {reply.status_code} {reply.reason_phrase}.")
    return body
