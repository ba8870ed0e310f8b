"""Whatever the user points at, recognised by content and read into sources."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import NotADocumentError, fetch_document, is_url, public_url
from toolpath_ingest.documents.limits import MAX_BYTES, MAX_FILES
from toolpath_ingest.documents.parsing import as_json, parse, read_file, read_records, within_size
from toolpath_ingest.documents.refs import Reach, Resolver
from toolpath_ingest.jsonschema.keywords import mapping_of, text_of
from toolpath_ingest.model import Finding, Json, ToolSchema
from toolpath_ingest.readers.definitions import definitions_in, read_definitions
from toolpath_ingest.readers.mcp import McpServer, list_tools, servers_in
from toolpath_ingest.readers.openapi import is_openapi, read_openapi
from toolpath_ingest.readers.python import functions_in

_GENERIC_STEM = re.compile(r"(openapi|swagger|spec|api|api-docs|schema|catalog|tools|index)?([._-]?v?\d+)*")
_ROOT_MARK = re.compile(rb"""(^|[{,])\s*["']?(openapi|swagger|tools)["']?\s*:""", re.MULTILINE)


@dataclass
class Source:
    """Tools that were read together. `name` is a suggestion until the source is stored."""

    name: str
    kind: str
    tools: list[ToolSchema]
    title: str = ""
    origin: str = ""
    digest: str | None = None
    warnings: list[Finding] = field(default_factory=list)
    openapi_documents: list[Json] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class ReadOptions:
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    allow_outside_refs: bool = False
    mcp_config: bool = False
    as_one: bool = False


@dataclass(frozen=True)
class Document:
    """A file or URL that was read, and not yet parsed."""

    location: str
    data: bytes

    @property
    def origin(self) -> str:
        return public_url(self.location) if is_url(self.location) else self.location

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def open_source(source: Any, options: ReadOptions) -> Any:
    """Turn a path or URL into a Document, a folder or a server. Anything else stays as it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fspath(source)
    if text == "-":
        return Document("", within_size(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input"))
    if is_url(text):
        try:
            fetched = fetch_document(text, options.headers)
        except NotADocumentError:
            return McpServer(url=text, headers=options.headers)
        return Document(fetched.url, fetched.data)
    if not text or "\n" in text:
        raise SourceError("A source given as text is a path or URL. Pass a document's content as a dict.")
    path = Path(text).expanduser()
    if os.path.isdir(path) or path.suffix.lower() == ".py":  # noqa: PTH112 (never raises)
        return path.resolve()
    data = read_file(path)
    return Document(str(path.resolve()), data)


def read_sources(source: Any, options: ReadOptions) -> list[Source]:
    source = open_source(source, options)
    if options.mcp_config:
        config = parse(source.data, source.origin) if isinstance(source, Document) else source
        sources = [_read_server(server, name) for name, server in servers_in(config).items()]
    elif isinstance(source, Path) and source.is_dir():
        sources = _read_folder(source, options)
    else:
        return [_without_repeats(_read_one(source, options))]
    sources = [_without_repeats(each) for each in sources]
    return [_merge(sources, source)] if options.as_one else sources


def _read_one(source: Any, options: ReadOptions) -> Source:
    if isinstance(source, Document):
        folder = Path(source.location).parent if source.location and not is_url(source.location) else None
        return _read_document(source, _parse(source), folder, options)
    if isinstance(source, McpServer):
        return _read_server(source)
    if isinstance(source, Path | ModuleType):
        name = source.stem if isinstance(source, Path) else source.__name__
        tools = [function.tool for function in functions_in(source)]
        if not tools:
            raise SourceError(f"{name} defines no public function.")
        return Source(name, "python", tools, title=name, origin=str(source) if isinstance(source, Path) else name)
    members = [_plain(each) for each in source] if isinstance(source, list | tuple) else _plain(source)
    if isinstance(members, dict) or (isinstance(members, list) and all(isinstance(m, dict) for m in members)):
        return _read_document(Document("", b""), as_json(members, "The source"), None, options)
    return _read_objects(members if isinstance(members, list) else [members])


def _plain(member: Any) -> Any:
    """Other libraries' models of a definition, such as an MCP Tool or a NESTFUL Catalog, as data."""
    is_model = isinstance(member, BaseModel) and not isinstance(member, ToolSchema) and not hasattr(member, "invoke")
    return member.model_dump(mode="json", by_alias=True, exclude_none=True) if is_model else member


def _read_objects(members: list[Any]) -> Source:
    source = Source("python", "python", [])
    for member in members:
        if isinstance(member, ToolSchema):
            source.tools.append(member)
        elif isinstance(member, dict):
            source.tools += read_definitions([as_json(member, "A definition")], source.warnings)
        elif isinstance(member, str | Path):
            raise SourceError("A list holds functions or definitions. Ingest paths and URLs one at a time.")
        else:
            source.tools += [function.tool for function in functions_in(member)]
    source.tools = [tool.model_copy(deep=True) for tool in source.tools]  # inference writes into them
    if len(source.tools) == 1:
        source.name = source.tools[0].operation
    return source


def _parse(document: Document) -> Any:
    if document.location.endswith(".jsonl") and not is_url(document.location):
        return read_records(Path(document.location))
    return parse(document.data, document.origin or "Standard input")


def _read_document(document: Document, content: Any, folder: Path | None, options: ReadOptions) -> Source:
    where = document.origin or "The source"
    stem = Path(urlsplit(document.origin).path if is_url(document.origin) else document.origin).stem
    digest = document.digest if document.origin else None
    if is_openapi(content):
        resolver = Resolver(content, Reach(document.location, folder, options.headers, options.allow_outside_refs))
        tools = read_openapi(resolver, where)
        title = text_of(mapping_of(content.get("info")).get("title"))
        name = _slug(title) if _GENERIC_STEM.fullmatch(stem.lower()) else stem
        # One file's digest says nothing of the files that it refers to.
        digest = digest if len(resolver.documents) == 1 and not resolver.warnings else None
        return Source(name or "api", "openapi", tools, title, document.origin, digest, resolver.warnings, [content])
    definitions = definitions_in(content)
    if definitions is None:
        is_config = "mcpServers" in mapping_of(content)
        hint = " It is an MCP client configuration: --mcp-config (mcp_config=True) starts its servers." * is_config
        raise SourceError(f"{where} is neither an OpenAPI document nor a list of tool definitions.{hint}")
    warnings: list[Finding] = []
    tools = read_definitions(definitions, warnings)
    kind = "mcp" if any(tool.metadata.mcp is not None for tool in tools) else "definitions"
    return Source(stem or "tools", kind, tools, "", document.origin, None if warnings else digest, warnings)


def _read_server(server: McpServer, name: str | None = None) -> Source:
    title, definitions = list_tools(server)
    # A command line can hold a secret, so only its digest tells this server from another.
    origin = str(server) if server.url else "stdio:" + hashlib.sha256(repr([*server.args]).encode()).hexdigest()[:8]
    source = Source(name or _slug(title) or "mcp", "mcp", [], title, origin)
    source.tools = read_definitions(as_json(definitions, f"The tool list of {server}"), source.warnings)
    return source


def _read_folder(folder: Path, options: ReadOptions) -> list[Source]:
    """Every root document in a folder. Python files are never run."""
    sources, unreadable = [], []
    for path in _data_files(folder):
        document = Document(str(path), read_file(path))
        try:
            content = _parse(document)
        except SourceError as error:
            # Syncing a folder as one source without one of its documents would remove that one's tools.
            if options.as_one and _ROOT_MARK.search(document.data.replace(b"\0", b"")):
                raise
            unreadable.append(Finding(code="unreadable_file", where=path.name, message=str(error)))
            continue
        is_tool_list = not isinstance(content, dict) or "name" not in content  # a lone one is a $ref target
        if is_openapi(content) or (is_tool_list and definitions_in(content)):
            sources.append(_read_document(document, content, folder, options))
    if not sources:
        cause = f" {unreadable[0].message}" if unreadable else ""
        raise SourceError(f"{folder} holds no OpenAPI document or list of tool definitions.{cause}")
    sources[0].warnings += unreadable
    return sources


def _data_files(folder: Path) -> Iterator[Path]:
    count = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            is_data = path.suffix.lower() in (".json", ".yaml", ".yml")
            if is_data and path.is_file() and path.resolve().is_relative_to(folder):
                if (count := count + 1) > MAX_FILES:
                    raise LimitError(f"{folder} holds more than the limit of {MAX_FILES:,} documents.")
                yield path


def _merge(sources: list[Source], whole: Any) -> Source:
    is_folder = isinstance(whole, Path)
    merged = Source(sources[0].name, sources[0].kind, [], origin=str(whole) if is_folder else "")
    for source in sources:
        document = Path(source.origin).relative_to(whole).as_posix() if is_folder else source.name
        for tool in source.tools:
            tool.document = document
        merged.tools += source.tools
        merged.warnings += [w.model_copy(update={"where": f"{document}: {w.where}"}) for w in source.warnings]
        merged.openapi_documents += source.openapi_documents
    return merged


def _without_repeats(source: Source) -> Source:
    """A second, different definition under one name is kept under a numbered operation."""
    kept: dict[str, ToolSchema] = {}
    for tool in source.tools:
        operation, number = tool.operation, 1
        if kept.get(operation) == tool:
            continue
        while tool.operation in kept:
            tool.operation = f"{operation}#{(number := number + 1)}"
        if number > 1:
            message = f"Another tool has this name, so this one is {tool.operation!r}."
            source.warnings.append(Finding(code="duplicate_name", where=operation, message=message))
        kept[tool.operation] = tool
    source.tools = list(kept.values())
    return source


def _slug(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title.lower()).strip("-")[:40].strip("-")
