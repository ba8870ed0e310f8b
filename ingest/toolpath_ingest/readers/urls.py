"""What is behind a URL: a document, a GraphQL endpoint or an MCP server."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import NotADocumentError, fetch_document
from toolpath_ingest.documents.parsing import is_html
from toolpath_ingest.readers.graphql.endpoint import introspect
from toolpath_ingest.readers.kinds import reader_of
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.protocol import Document, ReadOptions

_FILE_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_LONGEST_REFUSAL = 4096  # bytes; a longer answer is a document, and is not parsed before it must be


def open_url(url: str, options: ReadOptions) -> Document | McpServer:
    """The document, GraphQL schema or MCP server at a URL.

    A GraphQL server answers a plain GET with an error of any status, or with a page for people.
    """
    may_be_endpoint = PurePosixPath(urlsplit(url).path).suffix.lower() not in _FILE_SUFFIXES
    try:
        fetched = fetch_document(url, options.headers)
    except NotADocumentError:
        return introspect(url, options.headers) or McpServer(url=url, headers=options.headers)
    except LimitError:
        raise
    except SourceError as error:
        has_answered = not str(error).startswith("Cannot fetch")
        if may_be_endpoint and has_answered and (schema := introspect(url, options.headers)):
            return schema
        raise
    document = Document(fetched.url, fetched.data)
    if may_be_endpoint and not _may_be_a_source(document):
        return introspect(url, options.headers) or document
    return document


def _may_be_a_source(document: Document) -> bool:
    if is_html(document.text):
        return False
    try:
        return len(document.data) > _LONGEST_REFUSAL or reader_of(document) is not None
    except SourceError:
        return False
