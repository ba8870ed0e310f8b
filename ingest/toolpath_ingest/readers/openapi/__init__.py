"""OpenAPI 2.0 to 3.2: each operation becomes a tool."""

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import text_of
from toolpath_ingest.readers.openapi.operations import read_openapi
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source


def recognises(document: Document) -> bool:
    return any(text_of(document.content, key) for key in ("openapi", "swagger"))


def read(document: Document, options: ReadOptions) -> Source:
    resolver = Resolver(document.content, document.reach(options))
    tools = read_openapi(resolver, document.where)
    title = text_of(document.content, "info", "title")
    # One file's digest says nothing of the files that it refers to.
    is_whole = document.origin and len(resolver.documents) == 1 and not resolver.warnings
    digest = document.digest if is_whole else None
    name = document.name(title) or "api"
    return Source(name, "openapi", tools, title, document.origin, digest, resolver.warnings, [document.content])
