"""Reads anything that `Catalog.ingest` takes into sources."""

import hashlib
import os
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.documents.parsing import as_json, parse, read_file, read_input
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.readers.definitions import read_definitions
from toolpath_ingest.readers.kinds import read_document, read_folder
from toolpath_ingest.readers.mcp.client import list_tools
from toolpath_ingest.readers.mcp.config import McpServer, servers_in
from toolpath_ingest.readers.protocol import Document as Document
from toolpath_ingest.readers.protocol import ReadOptions as ReadOptions
from toolpath_ingest.readers.protocol import Source as Source
from toolpath_ingest.readers.protocol import slug
from toolpath_ingest.readers.python import functions_in
from toolpath_ingest.readers.urls import open_url


def open_source(source: Any, options: ReadOptions) -> Any:
    """Returns a Document, folder or McpServer for a path or URL. Any other source is returned as it is."""
    if not isinstance(source, str | os.PathLike):
        return source
    text = os.fspath(source)
    if text == "-":
        return Document("", read_input(text))
    if is_url(text):
        return open_url(text, options)
    if not text or "\n" in text:
        raise SourceError("A source given as text is a path or URL. Pass a document's content as a dict.")
    path = Path(text).expanduser()
    if os.path.isdir(path) or path.suffix.lower() == ".py":  # noqa: PTH112 (never raises)
        return path.resolve()
    data = read_file(path)
    return Document(str(path.resolve()), data)


def read_sources(source: Any, options: ReadOptions) -> list[Source]:
    """Returns the sources, with Arazzo documents last."""
    source = open_source(source, options)
    if options.mcp_config:
        config = parse(source.data, source.origin) if isinstance(source, Document) else source
        is_file = isinstance(source, Document) and source.location and not is_url(source.location)
        servers = servers_in(config, Path(source.location).parent if is_file else None)
        sources = [_read_server(server, name) for name, server in servers.items()]
    elif isinstance(source, Path) and source.is_dir():
        sources = read_folder(source, options)
    else:
        return [_deduplicated(_read_one(source, options))]
    apis = [_deduplicated(each) for each in sources if not each.unbound]
    workflows = [each for each in sources if each.unbound]  # last, since they call the others
    return ([_merge(apis, source)] if options.as_one and apis else apis) + workflows


def _read_one(source: Any, options: ReadOptions) -> Source:
    if isinstance(source, Document):
        return read_document(source, options)
    if isinstance(source, McpServer):
        return _read_server(source)
    if isinstance(source, Path | ModuleType):
        name = source.stem if isinstance(source, Path) else source.__name__
        tools = [function.tool for function in functions_in(source)]
        if not tools:
            raise SourceError(f"{name} defines no public function.")
        return Source(name, "python", tools, title=name, origin=str(source) if isinstance(source, Path) else name)
    members = [_model_as_data(each) for each in source] if isinstance(source, list | tuple) else _model_as_data(source)
    if isinstance(members, dict) or (isinstance(members, list) and all(isinstance(m, dict) for m in members)):
        return read_document(Document.of(members), options)
    return _read_objects(members if isinstance(members, list) else [members])


def _model_as_data(member: Any) -> Any:
    """Returns another library's model, such as an MCP Tool or a NESTFUL Catalog, as data, and anything else as is."""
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


def _read_server(server: McpServer, name: str | None = None) -> Source:
    warnings: list[Finding] = []
    title, definitions = list_tools(server, warnings)
    # A command line can hold a secret, so the origin is only its digest.
    origin = str(server) if server.url else "stdio:" + hashlib.sha256(repr([*server.args]).encode()).hexdigest()[:8]
    tools = read_definitions(as_json(definitions, f"The tool list of {server}"), warnings)
    return Source(name or slug(title) or "mcp", "mcp", tools, title, origin, warnings=warnings)


def _merge(sources: list[Source], parent: Any) -> Source:
    is_folder = isinstance(parent, Path)
    merged = Source(sources[0].name, sources[0].kind, [], origin=str(parent) if is_folder else "")
    for source in sources:
        document = Path(source.origin).relative_to(parent).as_posix() if is_folder else source.name
        for tool in source.tools:
            tool.document = document
        merged.tools += source.tools
        merged.warnings += [w.model_copy(update={"where": f"{document}: {w.where}"}) for w in source.warnings]
        merged.openapi_documents += source.openapi_documents
    return merged


def _deduplicated(source: Source) -> Source:
    """Returns the source without exact duplicates. A different tool with a taken name gets a numbered operation."""
    kept: dict[str, ToolSchema] = {}
    for tool in source.tools:
        operation, number = tool.operation, 1
        if kept.get(operation) == tool:
            continue
        while tool.operation in kept:
            tool.operation = f"{operation}#{(number := number + 1)}"
        if number > 1:
            source.warn("duplicate_name", operation, f"Another tool has this name, so this one is {tool.operation!r}.")
        kept[tool.operation] = tool
    source.tools = list(kept.values())
    return source
