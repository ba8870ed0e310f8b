"""GraphQL, as SDL or an introspection result: each query and mutation field becomes a tool."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import within_size
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.model import Json
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source

# Only the start counts: an OpenAPI description may quote a GraphQL type.
_SDL = re.compile(
    r'(?:[\s,]|#[^\r\n]*+|"""(?:\\"""|[^"]|"(?!""))*+"""|"(?:\\.|[^"\\\r\n])*+")*+'
    r"(?:extend\s+)?(?:schema\s*[{@]|directive\s*@|scalar\s+\w"
    r"|(?:type|interface|input|enum|union)\s+\w+\s*(?:[{@=#]|implements\b))"
)


def is_sdl(text: str) -> bool:
    return bool(_SDL.match(text))


def introspection_in(content: object) -> Json:
    """Returns the result of an introspection query, with or without the response around it."""
    result = mapping_of(content, "data") or mapping_of(content)
    return result if isinstance(result.get("__schema"), dict) else {}


def recognises(document: Document) -> bool:
    return is_sdl(document.text) or bool(introspection_in(document.content))


def read(document: Document, options: ReadOptions) -> Source:
    # graphql-core is slow to import, and most sources do not need it.
    from toolpath_ingest.readers.graphql.fields import tools_of
    from toolpath_ingest.readers.graphql.schema import schema_from_introspection, schema_from_sdl

    if is_sdl(document.text):
        schema = schema_from_sdl(document.text, document.where)
    else:
        schema = schema_from_introspection(introspection_in(document.content), document.where)
    endpoint = document.origin if document.is_endpoint else ""
    name = document.name(_service_in(endpoint)) or "graphql"
    source = Source(name, "graphql", [], origin=document.origin)
    source.tools = tools_of(schema, endpoint, document.where, source.warnings)
    source.digest = document.digest if document.origin and not source.warnings else None
    return source


def read_files(documents: list[Document], folder: Path, options: ReadOptions) -> list[Source]:
    """Returns a source for each SDL file if every file is a complete schema, or else one source for all."""
    try:
        return [read(document, options) for document in documents]
    except LimitError:
        raise
    except SourceError:
        from toolpath_ingest.readers.graphql.schema import parsed

        for document in documents:  # so that an error names its own file and line
            parsed(document.text, document.where)
    text = "\n".join(document.text for document in documents)
    return [replace(read(Document(str(folder), within_size(text.encode(), str(folder))), options), digest=None)]


def _service_in(endpoint: str) -> str:
    """Returns `shop` for https://api.shop.example/graphql."""
    labels = (urlsplit(endpoint).hostname or "").split(".")
    return labels[-2] if len(labels) > 1 and not labels[-1].isdecimal() else ""
