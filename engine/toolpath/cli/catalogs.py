"""Commands that fill, inspect and list a catalog."""

from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.catalog import SCRATCH_PREFIX
from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, Sources, opened, pairs
from toolpath.cli.output import progress_display, say, say_done, say_json, say_listing, warn
from toolpath.cli.reports import say_impact, say_readiness
from toolpath.lab.inspection import inspect as inspect_source
from toolpath.reports.impact import Impact
from toolpath.reports.readiness import Readiness
from toolpath.warming import warm_up_later
from toolpath_cypher.errors import InputError
from toolpath_cypher.queries.catalog import listed
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.model import Finding, Provider
from toolpath_ingest.readers.mcp import McpServer
from toolpath_ingest.text.words import first_sentence

app = typer.Typer()

_SHOWN = 10

Headers = Annotated[
    list[str] | None, typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="For a URL. Never stored.")
]
OutsideRefs = Annotated[bool, typer.Option("--allow-outside-refs", help="Let a $ref reach other hosts and folders.")]
Environment = Annotated[Path | None, typer.Option(help="The exported environment of a Postman collection.")]
MinScore = Annotated[int, typer.Option(help="Exit with 1 below this score.")]


@app.command()
def ingest(
    sources: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or URLs, or - for standard input.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The source's name. With it, a folder is one source.")] = None,
    mcp_command: Annotated[str | None, typer.Option(help="The command line of an MCP server to start.")] = None,
    mcp_config: Annotated[
        bool, typer.Option("--mcp-config", help="The file is an mcpServers config: start its servers.")
    ] = False,
    header: Headers = None,
    allow_outside_refs: OutsideRefs = False,
    environment: Environment = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Write nothing, say what would change, and exit with 1 if anything breaks."),
    ] = False,
    links: Annotated[Path | None, typer.Option(help="A links file to apply afterwards.")] = None,
    model: Annotated[str | None, typer.Option(help="A new catalog's sentence-transformers model.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Add or sync OpenAPI, GraphQL, Postman, Arazzo, MCP servers, tool lists and Python files.

    Reading a Python file runs it. One that is merely found in a folder is never read.
    """
    given: list[Any] = [*(sources or ()), *([McpServer.parse(mcp_command)] if mcp_command else [])]
    if not given or (name and len(given) > 1):
        raise InputError("Name a source to ingest. With --name, name only one.")
    if dry_run and links:
        raise InputError("A dry run applies no links. Leave out --links.")
    for script in [source for source in given if isinstance(source, str) and source.endswith(".py")]:
        warn(f"Running {script} to read its functions.")
    options: dict[str, Any] = {
        "headers": pairs(header, ":"),
        "allow_outside_refs": allow_outside_refs,
        "mcp_config": mcp_config,
        "environment": environment,
    }
    with opened(catalog, model) as opened_catalog:
        if dry_run:
            outcome = sum((opened_catalog.impact(source, name, **options) for source in given), Impact())
        else:
            is_new = opened_catalog.sessions.store.state() is None
            report = sum((opened_catalog.ingest(source, name, **options) for source in given), IngestReport())
            if links:
                opened_catalog.load_links(links)
            if is_new:  # its indexes have emptied Neo4j's cache of plans
                warm_up_later(opened_catalog.sessions.store)
    return _gate(outcome, as_json) if dry_run else _say_report(report, as_json)


@app.command()
def inspect(
    source: Annotated[list[str], typer.Argument(help="What you would ingest. Several are also compared.")],
    header: Headers = None,
    allow_outside_refs: OutsideRefs = False,
    environment: Environment = None,
    validate: Annotated[bool, typer.Option(help="Add openapi-spec-validator's findings.")] = True,
    min_score: MinScore = 0,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Report how ready a source is for agents. This needs no database."""
    with progress_display() as progress:
        progress("Inspecting", 0, 0)
        reports = inspect_source(
            *source,
            headers=pairs(header, ":"),
            allow_outside_refs=allow_outside_refs,
            validate=validate,
            environment=environment,
        )
    _judge(reports, min_score, as_json)


@app.command()
def readiness(
    source: Annotated[str | None, typer.Argument(help="One source's name. By default, all.")] = None,
    min_score: MinScore = 0,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Report how ready a catalog's sources are, with all that was curated and observed."""
    with opened(catalog) as opened_catalog:
        reports = opened_catalog.readiness(source)
    _judge(reports, min_score, as_json)


@app.command()
def catalogs(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List the catalogs in the database."""
    with opened(catalog) as opened_catalog:
        rows = listed(opened_catalog.sessions.store.database)
    say_listing(
        [dict(row) for row in rows if not row["name"].startswith(SCRATCH_PREFIX)], as_json, "There is no catalog yet."
    )


@app.command()
def sources(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List a catalog's sources."""
    with opened(catalog) as opened_catalog:
        rows = [source.model_dump() for source in opened_catalog.sources()]
    say_listing(rows, as_json, "The catalog has no source yet.")


@app.command()
def tools(source: Sources = None, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List a catalog's tools."""
    with opened(catalog) as opened_catalog:
        found = opened_catalog.restrict(sources=source).tools()
    keys = {"name", "source", "operation", "effect"}
    rows = [
        tool.model_dump(include=keys) | {"summary": tool.summary or first_sentence(tool.description, 80)}
        for tool in found
    ]
    say_listing(rows, as_json, "There is no such tool.")


@app.command()
def export(
    provider: Annotated[Provider, typer.Argument(help="Whose format to print.")],
    names: Annotated[list[str] | None, typer.Argument(help="The tools. By default, all.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="For OpenAI's strict mode.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = True,
) -> None:
    """Print tool definitions in a provider's format."""
    with opened(catalog) as opened_catalog:
        found = [opened_catalog.tool(name) for name in names] if names else opened_catalog.tools()
    say_json([tool.export(provider, strict=strict) for tool in found])


@app.command()
def remove(source: str, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Delete a source and its tools."""
    with opened(catalog) as opened_catalog:
        opened_catalog.remove(source)
    say_done(as_json, f"Removed {source}.", removed=source)


@app.command()
def drop(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Delete a whole catalog."""
    if not yes:
        typer.confirm(f"Delete the catalog {catalog!r}, with all that was curated and learned?", abort=True, err=True)
    with opened(catalog) as opened_catalog:
        opened_catalog.drop()
    say_done(as_json, f"Dropped {catalog}.", dropped=catalog)


@app.command()
def dump(file: Path, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Save a whole catalog as one file."""
    with opened(catalog) as opened_catalog:
        opened_catalog.dump(file)
    say_done(as_json, f"Saved {catalog} to {file}.", file=file)


@app.command()
def load(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a catalog that has tools.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Fill a catalog from a dump."""
    with opened(catalog) as opened_catalog:
        opened_catalog.load(file, replace=replace)
        count = sum(source.tools for source in opened_catalog.sources())
    say_done(as_json, f"Loaded {count} tools into {catalog}.", tools=count)


def _judge(reports: list[Readiness], min_score: int, as_json: bool) -> None:
    if as_json:
        say_json(reports)
    else:
        for report in reports:
            say_readiness(report)
    raise typer.Exit(any(report.score < min_score for report in reports))


def _say_warnings(warnings: list[Finding]) -> None:
    for warning in warnings[:_SHOWN]:
        warn(f"Warning: {warning.where}: {warning.message}")
    if len(warnings) > _SHOWN:
        warn(f"{len(warnings) - _SHOWN} more warnings: see `toolpath inspect`.")


def _say_report(report: IngestReport, as_json: bool) -> None:
    if as_json:
        return say_json(report.model_dump() | {"tools": report.tools})
    _say_warnings(report.warnings)
    for plan in report.broken_plans:
        warn(f"This broke the saved plan {plan.name}. {' '.join(plan.problems)}")
    counts = ", ".join(f"{len(getattr(report, kind))} {kind}" for kind in ("added", "changed", "removed"))
    relinked = f" {len(report.relinked)} changed only in their edges." if report.relinked else ""
    return say(
        f"{report.tools} tools in {', '.join(report.sources)}: {counts}, {report.unchanged} unchanged.{relinked}"
    )


def _gate(impact: Impact, as_json: bool) -> None:
    if as_json:
        say_json(impact)
    else:
        _say_warnings(impact.warnings)
        say_impact(impact)
    raise typer.Exit(impact.breaks)
