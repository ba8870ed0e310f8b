"""Options that several commands share. Each stage is imported where it is used, so that a search starts quickly."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toolpath.cli.output import progress_display
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.documents.parsing import parse, read_file

if TYPE_CHECKING:
    from toolpath.catalog import Catalog
    from toolpath.running.executor import Executors

DEFAULT_CATALOG = "default"

Prompt = Annotated[str, typer.Argument(help="What the user wants, in their own words.")]
CatalogName = Annotated[str, typer.Option("--catalog", "-c", envvar="TOOLPATH_CATALOG", help="The catalog's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Explain = Annotated[bool, typer.Option("--explain", help="Also print a query that draws the result in Neo4j Browser.")]
Allow = Annotated[list[str] | None, typer.Option("--allow", metavar="TOOL", help="Use only these tools. Repeatable.")]
Sources = Annotated[list[str] | None, typer.Option("--source", help="Use only these sources. Repeatable.")]
Tags = Annotated[list[str] | None, typer.Option("--tag", help="Use only tools with one of these tags. Repeatable.")]
ReadOnly = Annotated[bool, typer.Option("--read-only", help="Use only tools that read.")]
Target = Annotated[str | None, typer.Option(help="The final tool, if you know it.")]
Reader = Annotated[
    str | None,
    typer.Option(
        envvar="TOOLPATH_READER",
        metavar="MODEL",
        help="A language model to read the prompt: PROVIDER:NAME, or the URL of an OpenAI-compatible server.",
    ),
]
Entities = Annotated[
    list[str] | None, typer.Option("--entity", "-e", metavar="NAME=VALUE", help="A known value. Repeatable.")
]
MemoryFile = Annotated[Path | None, typer.Option("--memory", help="A JSON or YAML file of earlier results.")]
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


@contextlib.contextmanager
def opened(name: str, model: str | None = None, reader: str | None = None) -> Iterator["Catalog"]:
    from toolpath.catalog import Catalog

    with progress_display() as progress, Catalog(name, model=model, progress=progress, reader=reader) as catalog:
        yield catalog


def pairs(texts: list[str] | None, separator: str = "=") -> dict[str, str]:
    found = {}
    for text in texts or ():
        name, mark, value = text.partition(separator)
        if not name.strip() or not mark:
            raise InputError(f"An option's value must look like NAME{separator}VALUE.")  # it may be a secret
        found[name.strip()] = value.strip()
    return found


def values(texts: list[str] | None) -> dict[str, Any]:
    return {name: typed(text) for name, text in pairs(texts).items()}


def typed(text: str) -> Any:
    """JSON where that loses nothing, so `7` is a number, while `007` and `1.10` stay text."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, float) and str(value) != text else value


def memory_in(path: Path | None) -> dict[str, Any]:
    memory = parse(read_file(path), str(path)) if path else {}
    if not isinstance(memory, dict):
        raise InputError(f"{path} must hold an object that maps labels to results.")
    return memory


def executors(base_urls: list[str] | None, servers: list[str] | None, files: list[str] | None) -> "Executors":
    from toolpath.running.http.executor import HttpExecutor
    from toolpath.running.mcp.executor import McpExecutor
    from toolpath.running.python import PythonExecutor

    plain = [url for url in base_urls or () if is_url(url)]
    if plain and len(base_urls or ()) > 1:
        raise InputError("Give one --base-url URL, or one --base-url SOURCE=URL for each source.")
    by_source: dict[str, Executors] = {"*": HttpExecutor(plain[0] if plain else pairs(base_urls))}
    by_source |= {source: McpExecutor(server) for source, server in pairs(servers).items()}
    return by_source | {source: PythonExecutor(file) for source, file in pairs(files).items()}
