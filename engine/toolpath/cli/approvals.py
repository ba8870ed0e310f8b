"""Commands for whoever approves a gateway's writes. They speak to the gateway, which knows an approver by token."""

import os
from typing import Annotated, Any
from urllib.parse import quote

import typer

from toolpath.cli.command import AsJson, Result, command
from toolpath.cli.output import say, table
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_ingest.documents.fetch import public_url

app = typer.Typer()
approvals = typer.Typer()
app.add_typer(approvals, name="approvals")

DEFAULT_URL = "http://127.0.0.1:8000"

Url = Annotated[str, typer.Option(envvar="TOOLPATH_URL", help="The gateway's address: either of its servers.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The write's id.")]


@approvals.callback(invoke_without_command=True)
def by_default(context: typer.Context, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List, show, approve and reject the writes that wait for you."""
    if context.invoked_subcommand is None:
        waiting(url).print(as_json)
    context.default_map = {str(context.invoked_subcommand): {"url": url, "as_json": as_json}}


@command(approvals, "list")
def waiting(url: Url = DEFAULT_URL) -> Result:
    """List the writes that wait for you. Your own token for the gateway is read from TOOLPATH_TOKEN."""
    writes = _request("GET", url)
    rows = [(each["id"], each["caller"], each["tool"], each["expires"]) for each in writes]
    return Result(writes, table(("Id", "Caller", "Tool", "Expires"), rows) if rows else "Nothing waits for you.")


@command(approvals)
def show(id: Id, url: Url = DEFAULT_URL) -> Result:
    """Show all that a write would send."""
    write = _request("GET", url, id)
    return Result(write, f"{write['id']} of {write['caller']}: {write['status']}.\n{write['question']}")


@command(approvals)
def approve(
    id: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not show it and ask first.")] = False,
    url: Url = DEFAULT_URL,
) -> Result:
    """Approve a write, which makes it. The exit status is 1 if it then fails."""
    if not yes:
        say(show(id, url).text)
        typer.confirm("Approve?", abort=True)
    return _outcome(_request("POST", url, id, "approve"))


@command(approvals)
def reject(
    id: Id,
    reason: Annotated[str, typer.Option(help="Why, for the caller to read.")] = "",
    url: Url = DEFAULT_URL,
) -> Result:
    """Reject a write."""
    return _outcome(_request("POST", url, id, "reject", json={"reason": reason}))


def _outcome(write: Any) -> Result:
    return Result(write, f"{write['tool']}: {write['status']}. {write['reason']}".strip(), write["status"] == "failed")


def _request(method: str, url: str, *path: str, json: Any = None) -> Any:
    import httpx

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
