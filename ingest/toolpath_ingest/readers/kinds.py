"""Which reader a document is for. Its content decides, and never its name."""

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.readers import arazzo, definitions, graphql, openapi, postman
from toolpath_ingest.readers.protocol import Document, DocumentReader, ReadOptions, Source

# GraphQL comes first, since its SDL is no JSON or YAML, and definitions last, since they have no mark of their own.
_READERS: tuple[DocumentReader, ...] = (graphql, openapi, postman, arazzo, definitions)

OTHER_KINDS = "a GraphQL schema, a Postman collection, an Arazzo document or a list of tool definitions"


def reader_of(document: Document) -> DocumentReader | None:
    return next((reader for reader in _READERS if reader.recognises(document)), None)


def read_document(document: Document, options: ReadOptions) -> Source:
    reader = reader_of(document)
    if reader is None:
        raise SourceError(f"{document.where} is neither an OpenAPI document nor {OTHER_KINDS}.{_hint(document)}")
    return reader.read(document, options)


def _hint(document: Document) -> str:
    if "mcpServers" in mapping_of(document.content):
        return " It is an MCP client configuration: --mcp-config (mcp_config=True) starts its servers."
    if postman.is_environment(document.content):
        return " It is a Postman environment: give it with its collection, as --environment (environment=...)."
    return ""
