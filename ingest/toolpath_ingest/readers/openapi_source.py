"""An OpenAPI document as a source."""

from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.jsonschema.keywords import mapping_of, text_of
from toolpath_ingest.readers.openapi import is_openapi, read_openapi
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source


def recognises(document: Document) -> bool:
    return is_openapi(document.content)


def read(document: Document, options: ReadOptions) -> Source:
    resolver = Resolver(document.content, document.reach(options))
    tools = read_openapi(resolver, document.where)
    title = text_of(mapping_of(document.content.get("info")).get("title"))
    # One file's digest says nothing of the files that it refers to.
    is_whole = document.origin and len(resolver.documents) == 1 and not resolver.warnings
    digest = document.digest if is_whole else None
    name = document.name(title) or "api"
    return Source(name, "openapi", tools, title, document.origin, digest, resolver.warnings, [document.content])
