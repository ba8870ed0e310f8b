"""Commands for the local Neo4j server, and for Neo4j Browser."""

import os
import webbrowser
from typing import Annotated

import typer

from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, opened
from toolpath.cli.output import progress_display, say, say_json, warn
from toolpath.lab.tour import LEGEND, login_link, tour_of
from toolpath.warming import warm_up_later
from toolpath_cypher.local.server import LocalServer, ServerState

app = typer.Typer()
db = typer.Typer(help="Manage the local Neo4j server, which is used when NEO4J_URI is not set.", no_args_is_help=True)
app.add_typer(db, name="db")


@app.command()
def browse(
    source: Annotated[str | None, typer.Option(help="The source whose entities to draw.")] = None,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in your web browser.")] = True,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Open Neo4j Browser on a catalog, and print the login and ready queries."""
    with opened(catalog) as opened_catalog:
        tour = tour_of(opened_catalog, source)
        address = opened_catalog.sessions.store.database.address()
    is_local = address.password_file is not None
    is_served = is_local and LocalServer().pages.publish(tour.style, tour.guide())
    if as_json:
        facts = {"url": tour.link(address), "uri": address.uri, "password_file": address.password_file}
        say_json(facts | {"queries": tour.queries, "style": tour.style})
        return
    for title, query in tour.queries.items():
        say(f"// {title}\n{query}\n")
    if not is_served:
        say(f"// Run each of these once, for the colours and captions\n:style {' '.join(tour.style.split())}")
        say(":config autoComplete:false\n")
    link = login_link(address) if is_served else tour.link(address)
    say(f"{LEGEND}\n\nNeo4j Browser: {link}")
    say(f"Username: neo4j\nPassword: {address.auth[1]}" if is_local else "Log in with your Neo4j password.")
    if open_browser:
        webbrowser.open(link)


@db.command()
def start(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Start the local server, and install it first if need be."""
    with progress_display() as progress:
        was_running, state = LocalServer().running(), LocalServer().start(progress)
    if not was_running:
        warm_up_later()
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
        facts = {"running": state is not None, "home": server.home, "password_file": server.state_file}
        if state:
            facts |= {"uri": state.uri, "browser": state.browser, "version": state.version, "pid": state.pid}
        say_json(facts)
    elif state:
        say(f"Neo4j {state.version} is running at {state.uri} (Browser: {state.browser}).")
        say("`toolpath browse` shows the login.")
    else:
        say("The local Neo4j is not running.")
