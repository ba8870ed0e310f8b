"""A document that names no host, as FastAPI's do, is served by the host that it came from.

So its file and its URL describe the same tools. The source remembers the last of each.
"""

from urllib.parse import urljoin

from toolpath_cypher.queries.sync import StoredSource
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.sources import Source


def origins_of(source: Source, stored: StoredSource | None) -> list[str]:
    """This reading's origin, and the last one of the other kind."""
    if stored is None or stored["title"] != source.title:
        return [source.origin]
    return [source.origin, *(each for each in stored["origins"] if is_url(each) != is_url(source.origin))]


def url_among(origins: list[str]) -> str | None:
    return next(filter(is_url, origins), None)


def locate(tool: ToolSchema, url: str) -> None:
    """Give a tool that was read from a file the address that it would have, had it been read from `url`."""
    if api := tool.metadata.openapi:
        for server in api.servers:
            if not server.url.startswith("{"):
                server.url = urljoin(url, server.url)
    if tool.metadata.graphql is not None and not tool.metadata.graphql.get("endpoint"):
        tool.metadata.graphql["endpoint"] = url
