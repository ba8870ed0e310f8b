"""Commands for the local Neo4j server, Neo4j Browser and the embedding model."""

import os
import webbrowser
from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Option

from toolpath.cli.command import Result, command
from toolpath.cli.options import DEFAULT_CATALOG, CatalogName, OpenCatalog
from toolpath.cli.output import progress, warn
from toolpath.lab.tour import LEGEND, Tour, login_link, tour_of
from toolpath_cypher.database import Address
from toolpath_cypher.local.server import LocalServer, ServerState

app = typer.Typer()
db = typer.Typer(help="Manage the local Neo4j server, which is used when NEO4J_URI is not set.", no_args_is_help=True)
app.add_typer(db, name="db")


@command(app)
def browse(
    catalog: OpenCatalog,
    source: Annotated[str | None, Option(help="The source whose entities to draw.")] = None,
    open_browser: Annotated[bool, Option("--open/--no-open", help="Open the page in your web browser.")] = True,
) -> Result:
    """Open Neo4j Browser on a catalog, and print the login and sample queries."""
    tour, address = tour_of(catalog, source), catalog.sessions.store.database.address()
    is_served = address.password_file is not None and LocalServer().pages.publish(tour.style, tour.guide())
    facts = {"url": tour.link(address), "uri": address.uri, "password_file": address.password_file}
    return Result(facts | {"queries": tour.queries, "style": tour.style}, _tour(tour, address, is_served, open_browser))


def _tour(tour: Tour, address: Address, is_served: bool, open_browser: bool) -> Iterator[str]:
    """Yields the lines to print, and then opens the page."""
    yield from (f"// {title}\n{query}\n" for title, query in tour.queries.items())
    if not is_served:
        yield f"// Run each of these once, for the colours and captions\n:style {' '.join(tour.style.split())}"
        yield ":config autoComplete:false\n"
    link = login_link(address) if is_served else tour.link(address)
    yield f"{LEGEND}\n\nNeo4j Browser: {link}"
    yield (
        f"Username: neo4j\nPassword: {address.auth[1]}"
        if address.password_file
        else "Log in with your Neo4j credentials."
    )
    if open_browser:
        webbrowser.open(link)


@command(app)
def reembed(
    catalog: OpenCatalog,
    model: Annotated[str | None, Option(help="A sentence-transformers model. Omit it for the default.")] = None,
) -> Result:
    """Move a catalog to another embedding model, keeping its links and lessons."""
    count, name = catalog.reembed(model), catalog.sessions.model_name()
    text = f"Replaced {count} vectors of {catalog.name} with those of {name}."
    return Result({"model": name, "vectors": count}, text)


@command(db)
def start(catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Start the local server, and install it first if needed."""
    was_running, state = LocalServer().running(), LocalServer().start(progress())
    if not was_running:
        from toolpath.warming import warm_up_later

        warm_up_later()
    return _status(state)


@command(db)
def stop(catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Stop the local server. Its data stays."""
    return _status(None, stopped=LocalServer().stop())


@command(db)
def status(catalog: CatalogName = DEFAULT_CATALOG) -> Result:
    """Show whether the local server is running. Exits with 1 if it is not."""
    state = LocalServer().running()
    return _status(state, failed=state is None)


def _status(state: ServerState | None, failed: bool = False, stopped: bool = False) -> Result:
    server = LocalServer()
    if os.environ.get("NEO4J_URI"):
        warn("NEO4J_URI is set, so other commands use that server and not the local one.")
    facts = {"running": state is not None, "home": server.home, "password_file": server.state_file}
    if state is None:
        return Result(facts, "Stopped the local Neo4j." if stopped else "The local Neo4j is not running.", failed)
    facts |= {"uri": state.uri, "browser": state.browser, "version": state.version, "pid": state.pid}
    running = f"Neo4j {state.version} is running at {state.uri} (Browser: {state.browser})."
    return Result(facts, [running, "`toolpath browse` shows the login."])
