"""Options that several commands share. Each stage is imported where it is used, so that a search starts quickly."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toolpath.cli.command import MadeBy
from toolpath.cli.output import progress
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.documents.parsing import parse, read_file

if TYPE_CHECKING:
    from toolpath.catalog import Catalog
    from toolpath.finder import Finder
    from toolpath.running.executor import Executors

DEFAULT_CATALOG = "default"

Prompt = Annotated[str, typer.Argument(help="What the user wants, in their own words.")]
OneSource = Annotated[str | None, typer.Argument(help="One source's name. By default, all.")]
CatalogName = Annotated[str, typer.Option("--catalog", "-c", envvar="TOOLPATH_CATALOG", help="The catalog's name.")]
Explain = Annotated[bool, typer.Option("--explain", help="Also print a query that draws the result in Neo4j Browser.")]
Allow = Annotated[list[str] | None, typer.Option("--allow", metavar="TOOL", help="Use only these tools. Repeatable.")]
Sources = Annotated[list[str] | None, typer.Option("--source", help="Use only these sources. Repeatable.")]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Use only tools that read.")]
Observe = Annotated[bool, typer.Option("--observe", help="Learn the shapes of the tools' results.")]
Target = Annotated[str | None, typer.Option(help="The final tool, if you know it.")]
ReaderName = Annotated[
    str | None,
    typer.Option(
        envvar="TOOLPATH_READER",
        metavar="MODEL",
        help="A language model to read the prompt: PROVIDER:NAME, or the URL of an OpenAI-compatible server.",
    ),
]
BaseUrls = Annotated[
    list[str] | None, typer.Option("--base-url", metavar="[SOURCE=]URL", help="Where an HTTP source is. Repeatable.")
]
McpServers = Annotated[
    list[str] | None,
    typer.Option("--mcp", metavar="SOURCE=SERVER", help="An MCP source's URL or command line. Repeatable."),
]
PythonFiles = Annotated[
    list[str] | None,
    typer.Option("--python", metavar="SOURCE=FILE", help="A Python source's file, which is run. Repeatable."),
]


def opened(catalog: str, **settings: Any) -> "Catalog":
    from toolpath.catalog import Catalog

    return Catalog(catalog, progress=progress(), **settings)


def _catalog(catalog: CatalogName = DEFAULT_CATALOG) -> "Catalog":
    return opened(catalog)


def _catalog_with_reader(reader: ReaderName = None, catalog: CatalogName = DEFAULT_CATALOG) -> "Catalog":
    return opened(catalog, reader=reader)


def executors(base_url: BaseUrls = None, mcp: McpServers = None, python: PythonFiles = None) -> dict[str, "Executors"]:
    """An executor for each source that is named, and under `*` the HTTP one for the rest."""
    from toolpath.running.http.executor import HttpExecutor
    from toolpath.running.mcp.executor import McpExecutor
    from toolpath.running.python import PythonExecutor

    plain = [url for url in base_url or () if is_url(url)]
    if plain and len(base_url or ()) > 1:
        raise InputError("Give one --base-url URL, or one --base-url SOURCE=URL for each source.")
    by_source: dict[str, Executors] = {"*": HttpExecutor(plain[0] if plain else pairs(base_url))}
    by_source |= {source: McpExecutor(server) for source, server in pairs(mcp).items()}
    return by_source | {source: PythonExecutor(file) for source, file in pairs(python).items()}


def _entities(
    entity: Annotated[
        list[str] | None, typer.Option("--entity", "-e", metavar="NAME=VALUE", help="A known value. Repeatable.")
    ] = None,
) -> dict[str, Any]:
    return values(entity)


def _memory(
    memory: Annotated[Path | None, typer.Option(help="A JSON or YAML file of earlier results.")] = None,
) -> dict[str, Any]:
    results = parse(read_file(memory), str(memory)) if memory else {}
    if not isinstance(results, dict):
        raise InputError(f"{memory} must hold an object that maps labels to results.")
    return results


OpenCatalog = Annotated["Catalog", MadeBy(_catalog)]
CatalogWithReader = Annotated["Catalog", MadeBy(_catalog_with_reader)]
SourceExecutors = Annotated["Executors", MadeBy(executors)]
Entities = Annotated[dict[str, Any], MadeBy(_entities)]
Memory = Annotated[dict[str, Any], MadeBy(_memory)]


def pairs(texts: list[str] | None, separator: str = "=") -> dict[str, str]:
    """Each `NAME=VALUE` as an entry."""
    found = {}
    for text in texts or ():
        name, mark, value = text.partition(separator)
        if not name.strip() or not mark:
            raise InputError(f"An option's value must look like NAME{separator}VALUE.")  # it may be a secret
        found[name.strip()] = value.strip()
    return found


def values(texts: list[str] | None) -> dict[str, Any]:
    """As `pairs`, with each value `typed`."""
    return {name: typed(text) for name, text in pairs(texts).items()}


def typed(text: str) -> Any:
    """JSON where that loses nothing, so `7` is a number, while `007` and `1.10` stay text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and str(value) != text else value


def drawing(finder: "Finder", result: Any) -> str:
    """What `--explain` prints."""
    from toolpath.lab.browser import explain

    query = explain(result, finder.sessions.store.scope["catalog"])
    return f"\n// Paste this into Neo4j Browser (toolpath browse):\n{query}"
