"""Matches each source description of an Arazzo document to a known API, or reads the API from its URL."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.refs import Resolver
from toolpath_ingest.documents.values import mappings_in, text_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers import openapi
from toolpath_ingest.readers.arazzo.apis import DescribedApi, operation_of, tools_by_key
from toolpath_ingest.readers.arazzo.expressions import WorkflowError
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source


class KnownSource(NamedTuple):
    """A source of the catalog, or one that was read along with the workflows. `tools` loads its tools."""

    name: str
    kind: str
    title: str
    origin: str
    tools: Callable[[], list[ToolSchema]]


def matched_apis(source: Source, known: Sequence[KnownSource]) -> dict[str, DescribedApi]:
    """Returns the API of each source description, by the description's name."""
    assert source.unbound is not None
    matcher = _Matcher(*source.unbound, known)
    return {text_of(each, "name"): matcher.match(each) for each in matcher.descriptions}


class _Matcher:
    def __init__(self, document: Document, options: ReadOptions, known: Sequence[KnownSource]) -> None:
        self.document, self.options = document, options
        self.known = [each for each in known if each.kind in ("openapi", "postman")]
        self.descriptions = mappings_in(document.content, "sourceDescriptions")

    def match(self, description: Json) -> DescribedApi:
        """Matches by location, else by content. Names and operations count only if the URL cannot be read."""
        if not _is_api(description):
            return DescribedApi(note="Only OpenAPI descriptions are read, and workflows of other documents are not.")
        name, url = text_of(description, "name"), text_of(description, "url").partition("#")[0]
        origin = self._origin(url)
        located = {each.name: tools for each in self.known if (tools := _read_from(each, origin))}
        if len(located) == 1:
            return _only(located)
        try:
            api = self._read(url, origin)
        except LimitError:
            raise
        except SourceError as error:
            advice = f"{error} Ingest the API under this name, and then the workflows again."
            return self._by_name_or_operations(name, url) or DescribedApi(note=advice)
        similar = located or {each.name: each.tools() for each in self.known if each.title == api.title}
        operations = {tool.operation for tool in api.tools}
        same = {each: tools for each, tools in similar.items() if 2 * _count(operations, tools) > len(operations)}
        return _only({name: same[name]} if name in same else same) if same else DescribedApi(api.tools, new=api)

    def _origin(self, url: str) -> str:
        """Returns the origin that a source would have if it was read from this URL."""
        try:
            if is_url(url) or is_url(self.document.location):
                return public_url(urljoin(self.document.location, url))
            return str((Path(self.document.location).parent / unquote(url)).resolve())
        except (ValueError, OSError):
            return ""

    def _read(self, url: str, origin: str) -> Source:
        """Returns the API at the URL. Like a `$ref`, it must be in the document's folder or on its host."""
        resolver = Resolver({}, self.document.scope(self.options))
        content = resolver.step({"$ref": url}) if url else None
        if resolver.warnings:
            raise SourceError(resolver.warnings[0].message.removeprefix("$ref "))
        api = Document(origin, b"", resolver.scope.folder, value=content)
        if content is None or not openapi.recognises(api):
            raise SourceError(f"{public_url(url)!r} is not an OpenAPI document.")
        return replace(openapi.read(api, self.options), digest=None)

    def _by_name_or_operations(self, name: str, url: str) -> DescribedApi | None:
        file, called = PurePosixPath(public_url(unquote(url))), self._operations_called(name)
        same_file = [each for each in self.known if each.name == file.stem or each.origin.endswith(f"/{file.name}")]
        named = [each for each in self.known if each.name == name] or same_file
        for candidates in (named, self.known):
            apis = {each.name: each.tools() for each in candidates}
            counts = {source: _count(called, tools) for source, tools in apis.items()}
            # A source with the right name may lack some of the operations. Any other must have them all.
            needed = max([min(1, len(called)), *counts.values()]) if candidates is named else max(1, len(called))
            if fitting := {source: tools for source, tools in apis.items() if tools and counts[source] >= needed}:
                return _only(fitting)
        return None

    def _operations_called(self, name: str) -> set[str]:
        """Returns the operations that the steps call in this API. A step may omit the API if there is only one."""
        own = (name, None) if sum(map(_is_api, self.descriptions)) == 1 else (name,)
        called = set()
        for step in (step for each in self.document.content["workflows"] for step in mappings_in(each, "steps")):
            with suppress(WorkflowError):
                api, key = operation_of(step)
                if api in own:
                    called.add(key)
        return called


def _count(operations: set[str], tools: list[ToolSchema]) -> int:
    return len(operations & tools_by_key(tools).keys())


def _is_api(description: Json) -> bool:
    return description.get("type") in (None, "openapi")


def _read_from(source: KnownSource, origin: str) -> list[ToolSchema]:
    """Returns the source's tools that were read from this origin, which may be one document of its folder."""
    if not source.origin or not Path(origin).is_relative_to(source.origin):
        return []
    document = Path(origin).relative_to(source.origin).as_posix()
    return [tool for tool in source.tools() if document in (".", tool.document)]


def _only(apis: dict[str, list[ToolSchema]]) -> DescribedApi:
    """Returns the one match. Staging and production look alike, and a write must not go to either by chance."""
    if len(apis) == 1:
        return DescribedApi(next(iter(apis.values())))
    names = ", ".join(apis)
    return DescribedApi(note=f"It could be any of the sources {names}. Give the source description the name of one.")
