"""Options that several commands share. `toolpath.Name` imports a stage on first use, so a search starts quickly."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import toolpath
from toolpath.cli.command import MadeBy
from toolpath.cli.output import progress
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.documents.parsing import parse_file

DEFAULT_CATALOG = "default"
_READER_HELP = "The language model to use: PROVIDER:NAME, or the URL of an OpenAI-compatible server."


def repeated(metavar: str | None, help: str, *names: str) -> Any:
    """Returns an option that may be given several times."""
    return Option(*names, metavar=metavar, help=f"{help} Repeatable.")


Texts = list[str] | None
Prompt = Annotated[str, Argument(help="What the user wants, in their own words.")]
OneSource = Annotated[str | None, Argument(help="One source's name. By default, all.")]
CatalogName = Annotated[str, Option("--catalog", "-c", envvar="TOOLPATH_CATALOG", help="The catalog's name.")]
Explain = Annotated[bool, Option("--explain", help="Also print a query that draws the result in Neo4j Browser.")]
Allow = Annotated[Texts, repeated("TOOL", "Use only these tools.", "--allow")]
Sources = Annotated[Texts, repeated(None, "Use only these sources.", "--source")]
ReadOnly = Annotated[bool, Option("--read-only", help="Use only read tools.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]
Observe = Annotated[bool, Option("--observe", help="Learn result schemas from the calls that are made.")]
ReaderName = Annotated[str | None, Option(envvar="TOOLPATH_READER", metavar="MODEL", help=_READER_HELP)]
BaseUrls = Annotated[Texts, repeated("[SOURCE=]URL", "The base URL of an HTTP source.", "--base-url")]
McpServers = Annotated[Texts, repeated("SOURCE=SERVER", "An MCP source's URL or command line.", "--mcp")]
PythonFiles = Annotated[Texts, repeated("SOURCE=FILE", "A Python source's file. It is executed.", "--python")]


def _catalog(catalog: CatalogName = DEFAULT_CATALOG) -> "toolpath.Catalog":
    return toolpath.Catalog(catalog, progress=progress())


def _catalog_with_reader(reader: ReaderName = None, catalog: CatalogName = DEFAULT_CATALOG) -> "toolpath.Catalog":
    return toolpath.Catalog(catalog, progress=progress(), reader=reader)


def executors(base_url: BaseUrls = None, mcp: McpServers = None, python: PythonFiles = None) -> dict[str, Any]:
    """Returns an executor for each named source, and the HTTP executor under `*` for the rest."""
    plain = [url for url in base_url or () if is_url(url)]
    if plain and len(base_url or ()) > 1:
        raise InputError("Give one --base-url URL, or one --base-url SOURCE=URL for each source.")
    return {
        "*": toolpath.HttpExecutor(plain[0] if plain else pairs(base_url)),
        **{source: toolpath.McpExecutor(server) for source, server in pairs(mcp).items()},
        **{source: toolpath.PythonExecutor(file) for source, file in pairs(python).items()},
    }


def _entities(
    entity: Annotated[Texts, repeated("NAME=VALUE", "A known value.", "--entity", "-e")] = None,
) -> Any:
    return values(entity)


def _memory(memory: Annotated[Path | None, Option(help="A JSON or YAML file of earlier results.")] = None) -> Any:
    results = parse_file(memory) if memory else {}
    if not isinstance(results, dict):
        raise InputError(f"{memory} must hold an object that maps labels to results.")
    return results


OpenCatalog = Annotated["toolpath.Catalog", MadeBy(_catalog)]
CatalogWithReader = Annotated["toolpath.Catalog", MadeBy(_catalog_with_reader)]
SourceExecutors = Annotated[dict[str, Any], MadeBy(executors)]
Entities = Annotated[dict[str, Any], MadeBy(_entities)]
Memory = Annotated[dict[str, Any], MadeBy(_memory)]


def known_sources(catalog: Any, names: Texts) -> Texts:
    """Returns the names, which must be the catalog's sources. A misspelt one would silently select nothing."""
    for name in names or ():
        from toolpath_ingest.graph.stored import source_names

        catalog.sessions.store.read(partial(source_names, source=name))
    return names


def pairs(texts: Texts, separator: str = "=") -> dict[str, str]:
    """Returns each `NAME=VALUE` as a dict entry."""
    found = {}
    for text in texts or ():
        name, mark, value = text.partition(separator)
        if not name.strip() or not mark:
            raise InputError(f"An option's value must look like NAME{separator}VALUE.")  # it may be a secret
        found[name.strip()] = value.strip()
    return found


def values(texts: Texts) -> dict[str, Any]:
    """Returns the `pairs`, with each value `typed`."""
    return {name: typed(text) for name, text in pairs(texts).items()}


def typed(text: str) -> Any:
    """Returns the text parsed as JSON if that loses nothing: `7` is a number, but `007` and `1.10` stay text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and str(value) != text else value


def browser_query(finder: Any, result: Any) -> str:
    """Returns the Cypher query that `--explain` prints for a result."""
    from toolpath.lab.browser import explain

    query = explain(result, finder.sessions.store.scope["catalog"])
    return f"\n// Paste this into Neo4j Browser (toolpath browse):\n{query}"
