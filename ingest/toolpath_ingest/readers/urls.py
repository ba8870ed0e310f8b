"""Finds out whether a URL serves a document, a GraphQL endpoint or an MCP server."""

import time
from collections.abc import Mapping

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import NotADocumentError, UnreachableError, fetch_document, public_url, read_body
from toolpath_ingest.documents.limits import FETCH_SECONDS
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.documents.parsing import is_html
from toolpath_ingest.documents.values import list_of, mapping_of, text_of
from toolpath_ingest.readers.graphql import introspection_in
from toolpath_ingest.readers.kinds import reader_of
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.protocol import Document, ReadOptions

_FILE_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_MAX_ERROR_BYTES = 4096  # a longer reply is a document, so it need not be parsed yet


def open_url(url: str, options: ReadOptions) -> Document | McpServer:
    """Returns the document, GraphQL schema or MCP server at a URL.

    A GraphQL server answers a plain GET with an error of any status, or with an HTML page.
    """
    may_be_endpoint = not public_url(url).lower().endswith(_FILE_SUFFIXES)
    try:
        fetched = fetch_document(url, options.headers)
    except NotADocumentError:
        return _introspect(url, options.headers) or McpServer(url=url, headers=options.headers)
    except (LimitError, UnreachableError):
        raise
    except SourceError:
        if may_be_endpoint and (schema := _introspect(url, options.headers)):
            return schema
        raise
    document = Document(fetched.url, fetched.data)
    if may_be_endpoint and not _may_be_a_source(document):
        return _introspect(url, options.headers) or document
    return document


def _may_be_a_source(document: Document) -> bool:
    if is_html(document.text):
        return False
    try:
        return len(document.data) > _MAX_ERROR_BYTES or reader_of(document) is not None
    except SourceError:
        return False


def _introspect(url: str, headers: Mapping[str, str]) -> Document | None:
    """Returns the schema of the GraphQL server at a URL, or None if the URL does not answer as one."""
    document = Document(url, _post_introspection(url, headers), is_endpoint=True)
    try:
        answer = mapping_of(document.content)
    except LimitError:
        raise
    except SourceError:
        return None
    if introspection_in(answer):
        return document
    for error in list_of(answer, "errors"):
        message = text_of(error, "message")
        if "introspection" in message.lower() or "__schema" in message or "locations" in mapping_of(error):
            raise SourceError(f"{document.where} does not give its GraphQL schema: {message[:200]} Ingest its SDL.")
    return None


def _post_introspection(url: str, headers: Mapping[str, str]) -> bytes:
    import httpx
    from graphql import get_introspection_query

    body = {"query": get_introspection_query(), "operationName": "IntrospectionQuery"}
    sent = httpx.Headers({"Accept": "application/json"})
    deadline = time.monotonic() + FETCH_SECONDS
    try:
        sent.update(headers)
        with private_urls(), httpx.stream("POST", url, json=body, headers=sent, timeout=30) as response:
            is_stream = "event-stream" in response.headers.get("content-type", "")
            return b"" if is_stream else read_body(response, public_url(url), deadline)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        return b""  # the caller reports why its GET failed
