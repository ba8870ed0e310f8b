"""Postman collections 2.0 and 2.1: each request becomes an HTTP operation. No script is run."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.parsing import as_json, parse_file
from toolpath_ingest.documents.values import mapping_of, text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.openapi import MALFORMED
from toolpath_ingest.readers.postman.collection import SavedRequest, saved_requests
from toolpath_ingest.readers.postman.operations import RequestReader
from toolpath_ingest.readers.postman.secrets import Secrets
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source, slug
from toolpath_ingest.text.words import words


def recognises(document: Document) -> bool:
    collection = _unwrapped(document.content, "collection")
    info = mapping_of(collection, "info")
    is_marked = "_postman_id" in info or "postman.com" in text_of(info, "schema")
    return is_marked or (bool(info) and isinstance(collection.get("item"), list)) or _is_version_1(collection)


def is_environment(content: Any) -> bool:
    values = _unwrapped(content, "environment").get("values")
    return isinstance(values, list) and all("key" in mapping_of(each) for each in values)


def read(document: Document, options: ReadOptions) -> Source:
    collection = _unwrapped(document.content, "collection")
    if _is_version_1(collection):
        raise SourceError(f"{document.where} is a Postman collection of version 1. Export it as version 2.1.")
    if not isinstance(collection.get("item"), list):
        raise SourceError(f"{document.where} is a Postman collection without `item`. It may be truncated.")
    environment = _entries_of(options.environment)
    secrets = Secrets([collection, environment])
    title = secrets.scrubbed(text_of(collection, "info", "name"))
    source = Source(document.name(title) or "postman", "postman", [], title, document.origin)
    pairs: list[tuple[SavedRequest, ToolSchema]] = []
    for request in saved_requests(collection, environment, secrets):
        try:
            pairs.append((request, RequestReader(request, source).tool()))
        except MALFORMED as error:
            source.warn("broken_operation", request.place, f"The request was left out: {error}")
    source.tools = _with_distinct_names(pairs)
    source.warnings = list({(each.where, each.message): each for each in source.warnings}.values())
    return source


def _unwrapped(content: Any, key: str) -> Json:
    """Returns a collection or an environment without the wrapper that Postman's own API adds."""
    return mapping_of(content, key) or mapping_of(content)


def _is_version_1(collection: Json) -> bool:
    return isinstance(collection.get("requests"), list) and "order" in collection


def _entries_of(environment: Any) -> list[Json]:
    """Returns the variables of an exported environment, of its path, or of a mapping from names to values."""
    if environment is None:
        return []
    where = "The environment"
    if isinstance(environment, str | Path):
        where, environment = str(environment), parse_file(Path(environment).expanduser())
    content = as_json(dict(environment) if isinstance(environment, Mapping) else environment, where)
    if is_environment(content):
        return list(_unwrapped(content, "environment")["values"])
    if not isinstance(content, dict) or any(isinstance(value, dict | list) for value in content.values()):
        raise SourceError(f"{where} is neither a Postman environment nor a mapping of names to values.")
    return [{"key": name, "value": value} for name, value in content.items()]


def _with_distinct_names(pairs: list[tuple[SavedRequest, ToolSchema]]) -> list[ToolSchema]:
    """Returns the tools with distinct names and operations. People save a "Create" in every folder."""
    times_named = Counter(tool.name for _, tool in pairs)
    operations: set[str] = set()
    for request, tool in pairs:
        if times_named[tool.name] > 1 and request.folders:
            tool.name = "_".join([*words(request.folders[-1]), tool.name])
        if tool.operation in operations:
            tool.operation += f"#{slug(tool.summary) or 'again'}"
        operations.add(tool.operation)
    return [tool for _, tool in pairs]
