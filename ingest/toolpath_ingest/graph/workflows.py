"""Which of the catalog's sources the workflows of an Arazzo document call."""

from pathlib import Path

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_cypher.queries import tools
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.properties import tool_from
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.arazzo.apis import (
    DescribedApi,
    Operations,
    SourceDescription,
    descriptions_in,
    read_api,
    steps_in,
)
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source

_API_KINDS = ("openapi", "postman")


def missing_apis(graph: Graph, source: Source) -> list[Source]:
    """Returns the APIs that a document names and that can be read, but that the catalog lacks."""
    return list({each.origin: each for each in _apis(graph, source).values() if isinstance(each, Source)}.values())


def bound(graph: Graph, source: Source) -> Source:
    """Returns the source with its tools."""
    apis = _apis(graph, source).items()
    return arazzo.bound(
        source, {name: DescribedApi(api.tools) if isinstance(api, Source) else api for name, api in apis}
    )


def _apis(graph: Graph, source: Source) -> dict[str, DescribedApi | Source]:
    assert source.unbound is not None
    return {each.name: _find(graph, each, *source.unbound) for each in descriptions_in(source.unbound[0])}


def _find(
    graph: Graph, description: SourceDescription, document: Document, options: ReadOptions
) -> DescribedApi | Source:
    """Finds an API by its place, else by its content. Names and operations count only if it cannot be read."""
    stored = [row for row in tools.sources(graph) if row["kind"] in _API_KINDS and description.is_api]
    placed = [found for row in stored if (found := _read_from(graph, row, description.origin))]
    if len(placed) == 1:
        return DescribedApi(placed[0])
    try:
        api = read_api(description, document, options)
    except LimitError:
        raise
    except SourceError as error:
        return _stand_in(graph, document, description, stored, str(error))
    alike = placed or [_tools_of(graph, row["name"]) for row in stored if row["title"] == api.title]
    operations = {tool.operation for tool in api.tools}
    same = [each for each in alike if 2 * len(operations & {tool.operation for tool in each}) > len(operations)]
    named = [each for each in same if each[0].source == description.name]
    return _only(named or same) if same else api


def _read_from(graph: Graph, row: tools.SourceRow, origin: str) -> list[ToolSchema]:
    """A source's tools if it was read from there, or those of that one document if it is a folder."""
    if not row["origin"] or not Path(origin).is_relative_to(row["origin"]):
        return []
    document = Path(origin).relative_to(row["origin"]).as_posix()
    return [tool for tool in _tools_of(graph, row["name"]) if document in (".", tool.document)]


def _stand_in(
    graph: Graph, document: Document, description: SourceDescription, stored: list[tools.SourceRow], why: str
) -> DescribedApi:
    steps = steps_in(document, description)
    named = [row for row in stored if row["name"] == description.name]
    named = named or [row for row in stored if description.may_be(row["name"], row["origin"])]
    for rows in (named, stored):
        apis = [_tools_of(graph, row["name"]) for row in rows]
        counts = [Operations({description.name: DescribedApi(each)}).count(steps) for each in apis]
        # A name vouches for a source that lacks some of the operations. Any other must have them all.
        enough = max([min(1, len(steps)), *counts]) if rows is named else max(1, len(steps))
        if fitting := [each for each, count in zip(apis, counts, strict=True) if each and count >= enough]:
            return _only(fitting)
    return DescribedApi(note=f"{why} Ingest the API under this name, and then the workflows again.")


def _only(apis: list[list[ToolSchema]]) -> DescribedApi:
    """A staging and a production source look alike, and a write must not go to either by chance."""
    if len(apis) == 1:
        return DescribedApi(apis[0])
    names = ", ".join(each[0].source for each in apis)
    return DescribedApi(note=f"It could be any of the sources {names}. Give the source description the name of one.")


def _tools_of(graph: Graph, source: str) -> list[ToolSchema]:
    return [tool_from(row) for row in tools.all_tools(graph, source=source)]
