"""The APIs that a document describes workflows of, and the operation that a step names."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin

from toolpath_cypher.errors import SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.refs import Resolver, pointer_tokens
from toolpath_ingest.documents.values import list_of, mapping_of, mappings_in, text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers import openapi
from toolpath_ingest.readers.arazzo.expressions import WorkflowError
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source


@dataclass(frozen=True)
class SourceDescription:
    name: str
    url: str  # as it is written
    origin: str  # as a source that was read from there would have it
    is_api: bool  # and not a further Arazzo document

    def may_be(self, source: str, origin: str) -> bool:
        """Whether a source has its name, or was read from a file with the name of its own."""
        file = PurePosixPath(public_url(unquote(self.url)))
        return source in (self.name, file.stem) or (bool(origin) and PurePosixPath(origin).name == file.name)


@dataclass(frozen=True)
class DescribedApi:
    """`note` says why it has no tools, or why these may be the wrong ones."""

    tools: Sequence[ToolSchema] = ()
    note: str = ""


def descriptions_in(document: Document) -> list[SourceDescription]:
    descriptions = []
    for written in mappings_in(document.content, "sourceDescriptions"):
        url = text_of(written, "url").partition("#")[0]
        is_api = written.get("type") in (None, "openapi")
        descriptions.append(SourceDescription(text_of(written, "name"), url, _origin(document, url), is_api))
    return descriptions


def steps_in(document: Document, description: SourceDescription) -> list[Json]:
    """The steps that call an operation of this API. One that does not say which API may be another's."""
    is_only = sum(each.is_api for each in descriptions_in(document)) == 1
    steps = [step for each in document.content["workflows"] for step in list_of(each, "steps")]
    own = []
    for step in map(mapping_of, steps):
        with suppress(WorkflowError):
            if _named_by(step)[0] in (description.name, None if is_only else description.name):
                own.append(step)
    return own


def _origin(document: Document, url: str) -> str:
    try:
        if is_url(url) or is_url(document.location):
            return public_url(urljoin(document.location, url))
        return str((Path(document.location).parent / unquote(url)).resolve())
    except (ValueError, OSError):
        return ""


def read_api(description: SourceDescription, document: Document, options: ReadOptions) -> Source:
    """The API that a description names. Like a `$ref`, it must lie in the document's folder or on its host."""
    if not description.is_api:
        raise SourceError("Only OpenAPI descriptions are read, and workflows of other documents are not.")
    scope = document.scope(options)
    resolver = Resolver({}, scope)
    content = resolver.step({"$ref": description.url}) if description.url else None
    if resolver.warnings:
        raise SourceError(resolver.warnings[0].message.removeprefix("$ref "))
    api = Document(description.origin, b"", scope.folder, value=content)
    if content is None or not openapi.recognises(api):
        raise SourceError(f"{public_url(description.url)!r} is not an OpenAPI document.")
    source = openapi.read(api, options)
    source.digest = None
    return source


class Operations:
    def __init__(self, apis: Mapping[str, DescribedApi]) -> None:
        self._apis = apis
        self._by_key: dict[tuple[str, str], list[ToolSchema]] = {}
        for name, api in apis.items():
            for tool in api.tools:
                for key in _keys_of(tool):
                    self._by_key.setdefault((name, key), []).append(tool)

    def count(self, steps: list[Json]) -> int:
        """How many of these steps name a known operation."""
        return sum((api, _named_by(step)[1]) in self._by_key for step in steps for api in self._apis)

    def of(self, step: Json) -> ToolSchema:
        api, key = _named_by(step)
        if api is not None and api not in self._apis:
            raise WorkflowError(f"there is no source description {api!r}")
        names = list(self._apis) if api is None else [api]
        if not any(self._apis[name].tools for name in names):
            raise WorkflowError(f"the API of {key} is not in the catalog")
        found = [tool for name in names for tool in self._by_key.get((name, key), ())]
        if len(found) > 1:
            raise WorkflowError(f"{key} could be any of {', '.join(tool.operation for tool in found[:5])}")
        if not found:
            raise WorkflowError(f"the API has no operation {key}")
        return found[0]


def _keys_of(tool: ToolSchema) -> set[str]:
    """Each way in which a step can name the tool. A path alone serves if it has one operation."""
    api = tool.metadata.openapi
    return {tool.operation} | ({api.path, api.operation_id or tool.operation} if api else set())


def _named_by(step: Json) -> tuple[str | None, str]:
    """The source description, if the step says which, and the operation."""
    if identifier := text_of(step, "operationId"):
        qualified = re.fullmatch(r"\$sourceDescriptions\.([^.]+)\.(.+)", identifier)
        return (qualified[1], qualified[2]) if qualified else (None, identifier)
    address, _, pointer = text_of(step, "operationPath").partition("#")
    tokens = pointer_tokens(unquote(pointer))
    if tokens[:1] != ["paths"] or len(tokens) not in (2, 3):
        raise WorkflowError("it has no `operationId`, `workflowId` or valid `operationPath`")
    described = re.fullmatch(r"\{?\$sourceDescriptions\.([^.]+)\.url\}?", address)
    return described[1] if described else None, " ".join([*map(str.upper, tokens[2:]), tokens[1]])
