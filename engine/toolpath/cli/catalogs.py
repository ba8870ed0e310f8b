"""Commands that fill, curate and list a catalog."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.catalog import SCRATCH_PREFIX
from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, Sources, opened, pairs
from toolpath.cli.output import progress_display, say, say_json, say_table, warn
from toolpath.lab.inspection import inspect as inspect_source
from toolpath_cypher.errors import InputError
from toolpath_cypher.loading import query_text
from toolpath_ingest.graph.sync import IngestReport
from toolpath_ingest.model import Effect, Provider
from toolpath_ingest.readers.mcp import McpServer
from toolpath_ingest.text.words import first_sentence

app = typer.Typer()

_SHOWN = 10

Headers = Annotated[
    list[str] | None, typer.Option("--header", "-H", metavar="'NAME: VALUE'", help="For a URL. Never stored.")
]
OutsideRefs = Annotated[bool, typer.Option("--allow-outside-refs", help="Let a $ref reach other hosts and folders.")]
Environment = Annotated[Path | None, typer.Option(help="The exported environment of a Postman collection.")]
ResultPath = Annotated[str | None, typer.Option("--path", help="Where the value is in the producer's result.")]
Parameter = Annotated[str | None, typer.Option("--parameter", help="The consumer's parameter that takes it.")]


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
    report = IngestReport()
    with opened(catalog, model) as opened_catalog:
        for source in given:
            if isinstance(source, str) and source.endswith(".py"):
                warn(f"Running {source} to read its functions.")
            report += opened_catalog.ingest(
                source,
                name,
                headers=pairs(header, ":"),
                allow_outside_refs=allow_outside_refs,
                mcp_config=mcp_config,
                environment=environment,
            )
        if links:
            opened_catalog.load_links(links)
    if as_json:
        return say_json(report.model_dump() | {"tools": report.tools})
    for warning in report.warnings[:_SHOWN]:
        warn(f"Warning: {warning.where}: {warning.message}")
    if len(report.warnings) > _SHOWN:
        warn(f"{len(report.warnings) - _SHOWN} more warnings: see `toolpath inspect`.")
    for plan in report.broken_plans:
        warn(f"This broke the saved plan {plan.name}. {' '.join(plan.problems)}")
    counts = ", ".join(f"{len(getattr(report, kind))} {kind}" for kind in ("added", "changed", "removed"))
    return say(f"{report.tools} tools in {', '.join(report.sources)}: {counts}, {report.unchanged} unchanged.")


@app.command()
def inspect(
    source: Annotated[str, typer.Argument(help="What you would ingest.")],
    header: Headers = None,
    allow_outside_refs: OutsideRefs = False,
    environment: Environment = None,
    validate: Annotated[bool, typer.Option(help="Add openapi-spec-validator's findings.")] = True,
    min_score: Annotated[int, typer.Option(help="Exit with 1 below this score.")] = 0,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Report how ready a source is for agents. This needs no database."""
    with progress_display() as progress:
        progress("Inspecting", 0, 0)
        reports = inspect_source(
            source,
            headers=pairs(header, ":"),
            allow_outside_refs=allow_outside_refs,
            validate=validate,
            environment=environment,
        )
    if as_json:
        say_json(reports)
    for report in () if as_json else reports:
        say(f"{report.source}: {report.tools} tools, score {report.score} of 100, {len(report.issues)} issues.")
        for code, count in Counter(issue.code for issue in report.issues).most_common():
            issues = [issue for issue in report.issues if issue.code == code]
            say(f"\n{code} ({count}): {issues[0].advice}")
            say(
                "\n".join(
                    [f"  {issue.where}: {issue.message}" for issue in issues[:3]]
                    + ["  ... (--json lists all)"] * (count > 3)
                )
            )
    raise typer.Exit(any(report.score < min_score for report in reports))


@app.command()
def catalogs(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List the catalogs in the database."""
    with opened(catalog) as opened_catalog:
        rows = opened_catalog.sessions.store.database.read(query_text("catalog/list"), {})
    _listing([row for row in rows if not row["name"].startswith(SCRATCH_PREFIX)], as_json, "There is no catalog yet.")


@app.command()
def sources(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List a catalog's sources."""
    with opened(catalog) as opened_catalog:
        rows = [source.model_dump() for source in opened_catalog.sources()]
    _listing(rows, as_json, "The catalog has no source yet.")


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
    _listing(rows, as_json, "There is no such tool.")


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
def link(
    producer: Annotated[str | None, typer.Argument()] = None,
    consumer: Annotated[str | None, typer.Argument()] = None,
    path: ResultPath = None,
    parameter: Parameter = None,
    file: Annotated[Path | None, typer.Option(help="Apply a links file instead.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Say that one tool feeds another, or with no path and parameter, that it comes first."""
    with opened(catalog) as opened_catalog:
        if file and not producer:
            count = opened_catalog.load_links(file)
        elif producer and consumer and not file:
            opened_catalog.link(producer, consumer, path, parameter)
            count = 1
        else:
            raise InputError("Give a producer and a consumer, or --file.")
    _done(as_json, f"Applied {count} link{'s' * (count != 1)}.", links=count)


@app.command()
def unlink(
    producer: str,
    consumer: str,
    path: ResultPath = None,
    parameter: Parameter = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Forbid a link, inferred or not."""
    with opened(catalog) as opened_catalog:
        opened_catalog.unlink(producer, consumer, path, parameter)
    _done(as_json, f"{producer} no longer feeds {consumer}.", unlinked=[producer, consumer])


@app.command()
def effect(
    tool: str,
    effect: Annotated[Effect | None, typer.Argument(help="Leave it out to end the override.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Override whether a tool reads or writes."""
    with opened(catalog) as opened_catalog:
        opened_catalog.set_effect(tool, effect)
        now = opened_catalog.tool(tool).effect
    _done(as_json, f"The effect of {tool} is {now}.", effect=now)


@app.command()
def remove(source: str, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Delete a source and its tools."""
    with opened(catalog) as opened_catalog:
        opened_catalog.remove(source)
    _done(as_json, f"Removed {source}.", removed=source)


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
    _done(as_json, f"Dropped {catalog}.", dropped=catalog)


@app.command()
def dump(file: Path, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Save a whole catalog as one file."""
    with opened(catalog) as opened_catalog:
        opened_catalog.dump(file)
    _done(as_json, f"Saved {catalog} to {file}.", file=file)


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
    _done(as_json, f"Loaded {count} tools into {catalog}.", tools=count)


def _listing(rows: list[dict[str, Any]], as_json: bool, if_empty: str) -> None:
    if as_json:
        say_json(rows)
    elif rows:
        say_table([*rows[0]], [[*row.values()] for row in rows])
    else:
        say(if_empty)


def _done(as_json: bool, message: str, **facts: Any) -> None:
    if as_json:
        say_json(facts)
    else:
        say(message)
