"""Picks the reader for a document by its content, and reads every root document in a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_FILES
from toolpath_ingest.documents.parsing import read_file
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.model import Finding
from toolpath_ingest.readers import arazzo, definitions, graphql, openapi, postman
from toolpath_ingest.readers.protocol import Document, DocumentReader, ReadOptions, Source

# GraphQL comes first, since its SDL is no JSON or YAML, and definitions last, since no key identifies them.
_READERS: tuple[DocumentReader, ...] = (graphql, openapi, postman, arazzo, definitions)

_OTHER_KINDS = "a GraphQL schema, a Postman collection, an Arazzo document or a list of tool definitions"
_GRAPHQL_SUFFIXES = (".graphql", ".graphqls", ".gql")
_SUFFIXES = (".json", ".yaml", ".yml", *_GRAPHQL_SUFFIXES)
_ROOT_TYPE = re.compile(r"\btype\s+(Query|Mutation)\b")
_ROOT_MARK = re.compile(
    rb"""(^|[{,])\s*["']?(openapi|swagger|tools|arazzo|_postman_id|__schema)["']?\s*:""", re.MULTILINE
)


def reader_of(document: Document) -> DocumentReader | None:
    return next((reader for reader in _READERS if reader.recognises(document)), None)


def read_document(document: Document, options: ReadOptions) -> Source:
    reader = reader_of(document)
    if reader is None:
        raise SourceError(f"{document.where} is neither an OpenAPI document nor {_OTHER_KINDS}.{_hint(document)}")
    return reader.read(document, options)


def _hint(document: Document) -> str:
    if "mcpServers" in mapping_of(document.content):
        return " It is an MCP client configuration: --mcp-config (mcp_config=True) starts its servers."
    if postman.is_environment(document.content):
        return " It is a Postman environment: give it with its collection, as --environment (environment=...)."
    return ""


def read_folder(folder: Path, options: ReadOptions) -> list[Source]:
    roots: list[tuple[Document, DocumentReader]] = []
    schema_files, environments, warnings = [], [], []
    for path in _data_files(folder):
        document = Document(str(path), read_file(path), folder)
        try:
            if path.suffix.lower() in _GRAPHQL_SUFFIXES:  # it may hold a client's queries instead
                schema_files += [document] if graphql.is_sdl(document.text) else []
            elif reader := _root_reader(document):
                roots.append((document, reader))
            elif postman.is_environment(document.content):
                environments.append(document)
        except SourceError as error:
            # Syncing a folder as one source without one of its documents would remove that one's tools.
            if options.as_one and _ROOT_MARK.search(document.data.replace(b"\0", b"")):
                raise
            warnings.append(Finding(code="unreadable_file", where=path.name, message=str(error)))
    if options.environment is None and any(reader is postman for _, reader in roots):
        options = _with_environment(options, environments, warnings)
    sources = []
    for document, reader in roots:
        with _as_warning(Path(document.location).name, warnings, is_fatal=options.as_one or reader is openapi):
            sources.append(reader.read(document, options))
    has_tools = any(_ROOT_TYPE.search(document.text) for document in schema_files)
    with _as_warning("GraphQL", warnings, is_fatal=options.as_one and has_tools):
        sources += graphql.read_files(schema_files, folder, options)
    if not sources:
        cause = f" {warnings[0].message}" if warnings else ""
        raise SourceError(f"{folder} holds no OpenAPI document, nor {_OTHER_KINDS}.{cause}")
    sources[0].warnings += warnings
    return sources


@contextmanager
def _as_warning(where: str, warnings: list[Finding], *, is_fatal: bool) -> Iterator[None]:
    """Turns a SourceError into a warning, so that a stray file does not fail the whole folder."""
    try:
        yield
    except SourceError as error:
        if is_fatal or isinstance(error, LimitError):
            raise
        warnings.append(Finding(code="unreadable_file", where=where, message=str(error)))


def _root_reader(document: Document) -> DocumentReader | None:
    """Returns the reader for a folder's file, or None. A lone definition or an empty list is not a source there."""
    reader = reader_of(document)
    if reader is not definitions:
        return reader
    is_list = "name" not in mapping_of(document.content) and definitions.definitions_in(document.content)
    return reader if is_list else None


def _with_environment(options: ReadOptions, environments: list[Document], warnings: list[Finding]) -> ReadOptions:
    """Returns the options with the folder's Postman environment, if it has exactly one."""
    if len(environments) > 1:
        names = ", ".join(Path(each.location).name for each in environments)
        message = "None of these Postman environments was used. Name one with --environment (environment=...)."
        warnings.append(Finding(code="no_server", where=names, message=message))
    return replace(options, environment=environments[0].content) if len(environments) == 1 else options


def _data_files(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if path.suffix.lower() in _SUFFIXES and path.is_file() and path.resolve().is_relative_to(folder):
                if (count := count + 1) > MAX_FILES:
                    raise LimitError(f"{folder} holds more than the limit of {MAX_FILES:,} documents.")
                yield path
