"""Commands for whoever approves a gateway's writes. They speak to the gateway, which knows an approver by token."""

import os
from typing import Annotated, Any
from urllib.parse import quote

import typer

from toolpath.cli.options import AsJson
from toolpath.cli.output import say, say_json, say_table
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
        waiting(url, as_json)
    context.default_map = {str(context.invoked_subcommand): {"url": url, "as_json": as_json}}


@approvals.command("list")
def waiting(url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """List the writes that wait for you. Your own token for the gateway is read from TOOLPATH_TOKEN."""
    writes = _request("GET", url)
    if as_json:
        return say_json(writes)
    rows = [(each["id"], each["caller"], each["tool"], each["expires"]) for each in writes]
    return say_table(("Id", "Caller", "Tool", "Expires"), rows) if rows else say("Nothing waits for you.")


@approvals.command()
def show(id: Id, url: Url = DEFAULT_URL, as_json: AsJson = False) -> None:
    """Show all that a write would send."""
    write = _request("GET", url, id)
    return (
        say_json(write)
        if as_json
        else say(f"{write['id']} of {write['caller']}: {write['status']}.\n{write['question']}")
    )


@approvals.command()
def approve(
    id: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not show it and ask first.")] = False,
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Approve a write, which makes it. The exit status is 1 if it then fails."""
    if not yes:
        show(id, url)
        typer.confirm("Approve?", abort=True)
    write = _request("POST", url, id, "approve")
    _say_status(write, as_json)
    raise typer.Exit(write["status"] == "failed")


@approvals.command()
def reject(
    id: Id,
    reason: Annotated[str, typer.Option(help="Why, for the caller to read.")] = "",
    url: Url = DEFAULT_URL,
    as_json: AsJson = False,
) -> None:
    """Reject a write."""
    _say_status(_request("POST", url, id, "reject", json={"reason": reason}), as_json)


def _say_status(write: Any, as_json: bool) -> None:
    return say_json(write) if as_json else say(f"{write['tool']}: {write['status']}. {write['reason']}".strip())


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
