"""Commands for the local Neo4j server, and for Neo4j Browser."""

import os
import webbrowser
from typing import Annotated

import typer

from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, opened
from toolpath.cli.output import progress_display, say, say_json, warn
from toolpath.lab.browser import browser_url, starter_queries
from toolpath_cypher.local.server import LocalServer, ServerState

app = typer.Typer()
db = typer.Typer(help="Manage the local Neo4j server, which is used when NEO4J_URI is not set.", no_args_is_help=True)
app.add_typer(db, name="db")


@app.command()
def browse(
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in your web browser.")] = True,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Open Neo4j Browser on a catalog, and print how to log in."""
    with opened(catalog) as opened_catalog:
        examples = opened_catalog.sessions.read(lambda session: session.reader.rows("browse/examples"))
        address = opened_catalog.sessions.store.database.address()
    example = examples[0] if examples else dict.fromkeys(("tool", "resource", "field"), "")
    queries = starter_queries(opened_catalog.sessions.store.scope["catalog"], **example)
    url = browser_url(address, next(iter(queries.values())))
    if as_json:
        return say_json({"url": url, "uri": address.uri, "password_file": address.password_file, "queries": queries})
    say(f"Neo4j Browser: {url}\n")
    say(
        f'Log in as neo4j, with the "password" in {address.password_file}'
        if address.password_file
        else "Log in with your Neo4j password."
    )
    for title, query in queries.items():
        say(f"\n// {title}\n{query}")
    if open_browser:
        webbrowser.open(url)
    return None


@db.command()
def start(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Start the local server, and install it first if need be."""
    with progress_display() as progress:
        state = LocalServer().start(progress)
    _report(state, as_json)


@db.command()
def stop(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Stop the local server. Its data stays."""
    LocalServer().stop()
    _report(None, as_json)


@db.command()
def status(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Say whether the local server runs. Exits with 1 if it does not."""
    state = LocalServer().running()
    _report(state, as_json)
    raise typer.Exit(state is None)


def _report(state: ServerState | None, as_json: bool) -> None:
    server = LocalServer()
    if os.environ.get("NEO4J_URI"):
        warn("NEO4J_URI is set, so other commands use that server and not the local one.")
    if as_json:
        facts = (
            {"uri": state.uri, "browser": state.browser, "version": state.version, "pid": state.pid} if state else {}
        )
        say_json({"running": state is not None, "home": server.home, "password_file": server.state_file, **facts})
    elif state:
        say(f"Neo4j {state.version} is running at {state.uri} (Browser: {state.browser}).")
        say(f'The user is neo4j, and the "password" is in {server.state_file}')
    else:
        say("The local Neo4j is not running.")
