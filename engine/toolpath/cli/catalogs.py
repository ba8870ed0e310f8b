"""Commands that fill, inspect and list a catalog."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import toolpath
from toolpath.catalog import SCRATCH_PREFIX, Catalog
from toolpath.cli import options
from toolpath.cli.command import MadeBy, Result, command
from toolpath.cli.options import DEFAULT_CATALOG, CatalogName, OneSource, OpenCatalog, Texts, Yes, pairs
from toolpath.cli.output import listing, progress, warn
from toolpath.cli.reports import impact_lines, ingest_lines, readiness_lines
from toolpath.warming import warm_up_later
from toolpath_cypher.errors import InputError
from toolpath_cypher.queries.catalog import listed
from toolpath_ingest.model import Provider
from toolpath_ingest.text.words import first_sentence

app = typer.Typer()


def _read_options(
    header: Annotated[Texts, Option("--header", "-H", metavar="'NAME: VALUE'", help="For a URL. Never stored.")] = None,
    outside: Annotated[bool, Option("--allow-outside-refs", help="Let a $ref reach any host or folder.")] = False,
    environment: Annotated[Path | None, Option(help="The exported environment of a Postman collection.")] = None,
) -> dict[str, Any]:
    return {"headers": pairs(header, ":"), "allow_outside_refs": outside, "environment": environment}


def _catalog_with_model(
    model: Annotated[str | None, Option(help="The embedding model (sentence-transformers) of a new catalog.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> Catalog:
    return Catalog(catalog, progress=progress(), model=model)


ReadOptions = Annotated[dict[str, Any], MadeBy(_read_options)]
MinScore = Annotated[int, Option(help="Exit with 1 if a score is below this.")]


@command(app)
def ingest(
    catalog: Annotated[Catalog, MadeBy(_catalog_with_model)],
    reading: ReadOptions,
    sources: Annotated[Texts, Argument(help="Files, folders or URLs, or - for stdin.")] = None,
    name: Annotated[str | None, Option(help="The source's name. With it, a folder is one source.")] = None,
    mcp_command: Annotated[str | None, Option(help="A command that starts an MCP server to ingest.")] = None,
    mcp_config: Annotated[bool, Option("--mcp-config", help="Start the servers of an mcpServers file.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only report. Exit with 1 on breaking changes.")] = False,
    links: Annotated[Path | None, Option(help="A links file to apply afterwards.")] = None,
) -> Result:
    """Add or update sources of tools.

    A source is OpenAPI, GraphQL, Postman, Arazzo, an MCP server, a tool list or a Python file. A Python
    file is executed, so it is read only if you name it, and never as part of a folder.
    """
    given: list[Any] = [*(sources or ()), *([toolpath.McpServer.parse(mcp_command)] if mcp_command else [])]
    if not given or (name and len(given) > 1):
        raise InputError("Name a source to ingest. With --name, name only one.")
    if dry_run and links:
        raise InputError("--links cannot be combined with --dry-run.")
    for script in [source for source in sources or () if source.endswith(".py")]:
        warn(f"Running {script} to read its functions.")
    reading |= {"name": name, "mcp_config": mcp_config}
    if dry_run:
        impact = sum((catalog.impact(source, **reading) for source in given), toolpath.Impact())
        return Result(impact, impact_lines(impact), impact.breaks)
    is_new = catalog.sessions.store.state() is None
    report = sum((catalog.ingest(source, **reading) for source in given), toolpath.IngestReport())
    if links:
        catalog.load_links(links)
    if is_new:  # creating its indexes has cleared Neo4j's query cache
        warm_up_later(catalog.sessions.store)
    return Result(report.model_dump() | {"tools": report.tools}, ingest_lines(report))


@command(app)
def inspect(
    reading: ReadOptions,
    source: Annotated[list[str], Argument(help="Files, folders or URLs. Several are also compared.")],
    validate: Annotated[bool, Option(help="Add openapi-spec-validator's findings.")] = True,
    min_score: MinScore = 0,
    catalog: CatalogName = DEFAULT_CATALOG,
) -> Result:
    """Report how ready a source is for agents. This needs no database."""
    progress()("Inspecting", 0, 0)
    return _scored(toolpath.inspect(*source, validate=validate, **reading), min_score)


@command(app)
def readiness(catalog: OpenCatalog, source: OneSource = None, min_score: MinScore = 0) -> Result:
    """Report how ready a catalog's sources are, including corrections and observations."""
    return _scored(catalog.readiness(source), min_score)


def _scored(reports: "list[toolpath.Readiness]", min_score: int) -> Result:
    lines = (line for report in reports for line in readiness_lines(report))
    return Result(reports, lines, any(report.score < min_score for report in reports))


@command(app)
def catalogs(catalog: OpenCatalog) -> Result:
    """List the catalogs in the database."""
    rows = [row for row in listed(catalog.sessions.store.database) if not row["name"].startswith(SCRATCH_PREFIX)]
    return Result(rows, listing(rows, "There is no catalog yet."))


@command(app)
def sources(catalog: OpenCatalog) -> Result:
    """List a catalog's sources."""
    rows = [source.model_dump() for source in catalog.sources()]
    return Result(rows, listing(rows, "The catalog has no source yet."))


@command(app)
def tools(catalog: OpenCatalog, source: options.Sources = None) -> Result:
    """List a catalog's tools."""
    keys = {"name", "source", "operation", "effect"}
    rows = [
        tool.model_dump(include=keys) | {"summary": tool.summary or first_sentence(tool.description, 80)}
        for tool in catalog.restrict(sources=options.known_sources(catalog, source)).tools()
    ]
    return Result(rows, listing(rows, "The catalog has no tools yet."))


@command(app)
def export(
    catalog: OpenCatalog,
    provider: Annotated[Provider, Argument(help="The provider whose format to print.")],
    names: Annotated[Texts, Argument(help="The tools. By default, all.")] = None,
    strict: Annotated[bool, Option("--strict", help="Use OpenAI's strict mode.")] = False,
) -> Result:
    """Print tool definitions in a provider's format."""
    chosen = map(catalog.tool, names) if names else catalog.tools()
    return Result([tool.export(provider, strict=strict) for tool in chosen])


@command(app)
def remove(catalog: OpenCatalog, source: Annotated[str, Argument(help="The source's name.")]) -> Result:
    """Delete a source and its tools."""
    catalog.remove(source)
    return Result({"removed": source}, f"Removed {source}.")


@command(app)
def drop(catalog: OpenCatalog, yes: Yes = False) -> Result:
    """Delete a whole catalog."""
    if not yes:
        question = f"Delete the catalog {catalog.name!r}, with its corrections, plans and lessons?"
        typer.confirm(question, abort=True, err=True)
    existed = catalog.name in [row["name"] for row in listed(catalog.sessions.store.database)]
    catalog.drop()
    return Result({"dropped": catalog.name}, f"{'Dropped' if existed else 'There is no catalog'} {catalog.name}.")


@command(app)
def dump(catalog: OpenCatalog, file: Annotated[Path, Argument(help="The file to write.")]) -> Result:
    """Save a whole catalog to one file."""
    catalog.dump(file)
    return Result({"file": file}, f"Saved {catalog.name} to {file}.")


@command(app)
def load(
    catalog: OpenCatalog,
    file: Annotated[Path, Argument(help="A file from `toolpath dump`.")],
    replace: Annotated[bool, Option("--replace", help="Overwrite a catalog that has tools.")] = False,
) -> Result:
    """Restore a catalog from a dump."""
    catalog.load(file, replace=replace)
    count = sum(source.tools for source in catalog.sources())
    return Result({"tools": count}, f"Loaded {count} tools into {catalog.name}.")
