"""Binds the workflows of an Arazzo document to the catalog's sources."""

from functools import cache, partial

from toolpath_cypher.queries import tools
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.lookup import tool_from
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.arazzo.matching import KnownSource, matched_apis
from toolpath_ingest.readers.protocol import Source


def missing_apis(graph: Graph, source: Source) -> list[Source]:
    """Returns the APIs that a document names and that can be read, but that the catalog lacks."""
    apis = matched_apis(source, _known_sources(graph)).values()
    return list({api.new.origin: api.new for api in apis if api.new}.values())


def bound(graph: Graph, source: Source) -> Source:
    """Returns the source with its tools."""
    return arazzo.bound(source, matched_apis(source, _known_sources(graph)))


def _known_sources(graph: Graph) -> list[KnownSource]:
    @cache
    def tools_of(name: str) -> list[ToolSchema]:
        return [tool_from(row) for row in tools.all_tools(graph, source=name)]

    rows = tools.sources(graph)
    return [KnownSource(r["name"], r["kind"], r["title"], r["origin"], partial(tools_of, r["name"])) for r in rows]
