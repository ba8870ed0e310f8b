"""OpenAPI 2.0 to 3.2: each operation becomes a tool."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.fetch import is_url, public_url
from toolpath_ingest.documents.limits import MAX_OPERATION_LENGTH
from toolpath_ingest.documents.refs import Resolver, pointer_tokens
from toolpath_ingest.documents.values import copied, is_true, list_of, mapping_of, text_of
from toolpath_ingest.jsonschema.schemas import Direction, Schemas
from toolpath_ingest.model import ApiContract, Json, Link, Metadata, OpenApiOperation, Server, ToolSchema
from toolpath_ingest.readers.contract import description_of, outputs_of
from toolpath_ingest.readers.openapi.examples import with_examples
from toolpath_ingest.readers.openapi.inputs import OperationInputs, SecuritySchemes, preferred_media_type
from toolpath_ingest.readers.protocol import Document, ReadOptions, Source
from toolpath_ingest.text.words import words

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_SAMPLES = ("example", "examples", "x-example", "x-examples", "x-codeSamples", "x-code-samples")
MALFORMED = (ValueError, TypeError, AttributeError, RecursionError)  # raised by an operation of the wrong shape


def recognises(document: Document) -> bool:
    return any(text_of(document.content, key) for key in ("openapi", "swagger"))


def read(document: Document, options: ReadOptions) -> Source:
    content, where = document.content, document.where
    version = text_of(content, "openapi") or text_of(content, "swagger")
    if not version.startswith(("2", "3")):
        raise SourceError(f"{where} is OpenAPI {version}; Toolpath reads 2.0 to 3.2.")
    if not any(isinstance(content.get(key), dict) for key in ("paths", "webhooks", "components")):
        raise SourceError(f"{where} is an OpenAPI document without `paths`. It may be truncated.")
    resolver = Resolver(content, document.scope(options))
    reader, tools = OperationReader(resolver), []
    for method, path, item, node in reader.operations():
        resolver.where = f"{method} {path}"[:MAX_OPERATION_LENGTH]
        try:
            tools.append(reader.tool(method, path, item, node))
        except LimitError:
            raise
        except MALFORMED as error:
            resolver.warn("broken_operation", f"The operation was left out: {error}")
    _resolve_links(tools, resolver)
    title = text_of(content, "info", "title")
    # One file's digest does not cover the files that it refers to.
    digest = document.digest if document.origin and len(resolver.documents) == 1 and not resolver.warnings else None
    name = document.name(title) or "api"
    return Source(name, "openapi", tools, title, document.origin, digest, resolver.warnings, [content])


class _CachedSchemas(Schemas):
    """Inlines equal schemas once, since most operations share their parameters and responses with others."""

    def __init__(self, resolver: Resolver) -> None:
        super().__init__(resolver)
        self._inlined: dict[tuple[str, Direction, bool], Json] = {}

    def inline(self, schema: Any, direction: Direction, *, merge_root: bool = True) -> Json:
        if len(self._resolver.documents) > 1:  # the same `$ref` then differs from file to file
            return super().inline(schema, direction, merge_root=merge_root)
        key, warnings = (repr(schema), direction, merge_root), len(self._resolver.warnings)
        if key in self._inlined:
            return copied(self._inlined[key])  # callers change theirs
        inlined = super().inline(schema, direction, merge_root=merge_root)
        if len(self._resolver.warnings) == warnings:  # a broken reference is reported for each operation
            self._inlined[key] = copied(inlined)
        return inlined


class OperationReader:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._schemas = _CachedSchemas(resolver)
        self._security = SecuritySchemes(resolver)

    def operations(self) -> Iterator[tuple[str, str, Json, Any]]:
        for path, node in self._resolver.follow(self._resolver.root.get("paths")).items():
            if path.startswith("x-"):
                continue
            self._resolver.where = path[:MAX_OPERATION_LENGTH]
            if not isinstance(node, dict):
                self._resolver.warn("broken_operation", "The path was left out: it is not an object.")
            item = self._resolver.follow(node)
            standard = {key: value for key, value in item.items() if key.lower() in _METHODS}
            for method, operation in (standard | mapping_of(item, "additionalOperations")).items():
                yield method.upper(), path, item, operation

    def tool(self, method: str, path: str, item: Json, node: Any) -> ToolSchema:
        operation = self._resolver.follow(node)
        if not isinstance(node, dict) or (node and not operation):
            raise ValueError("it is not an object.")
        if len(path) > MAX_OPERATION_LENGTH:
            raise ValueError(f"its path is longer than {MAX_OPERATION_LENGTH} characters.")
        inputs = OperationInputs(self._resolver, self._schemas, self._security)
        inputs.read(path, item, operation)
        response = self._success(operation)
        output = self._output(response)
        operation_id = text_of(operation, "operationId") or None
        summary = text_of(operation.get("summary") or item.get("summary"))
        details = text_of(operation.get("description") or item.get("description"))
        contract = ApiContract(
            consumes=inputs.consumes,
            produces=outputs_of(output),
            links=list(self._links(response)),
            auth=self._security.alternatives(operation, inputs.consumes),
        )
        original = OpenApiOperation(
            method=method,
            path=path,
            operation_id=operation_id,
            servers=self._servers(item, operation),
            body_media_type=inputs.media_type,
            body_required=inputs.body_required,
            body_layout=inputs.body_layout,
            original=_without_secrets(operation, {i.wire_name for i in inputs.consumes if i.role == "auth"}),
        )
        return ToolSchema(
            name=operation_id or "_".join([method.lower(), *words(path)]),
            operation=f"{method} {path}",
            summary=summary,
            description=description_of(summary, details),
            tags=[text_of(tag) for tag in list_of(operation, "tags") if text_of(tag)],
            deprecated=is_true(operation.get("deprecated")),
            parameters=inputs.schema(),
            output_schema=output,
            metadata=Metadata(openapi=original, api_contract=contract),
        )

    def _success(self, operation: Json) -> Json:
        """Returns the first 2xx response that has a body. `default` counts only if it is the only response."""
        responses = self._resolver.follow(operation.get("responses"))
        codes = ["default"] if [*responses] == ["default"] else sorted(code for code in responses if code[:1] == "2")
        found = [self._resolver.follow(responses[code]) for code in codes]
        return next((each for each in found if each.get("content") or each.get("schema")), (found or [{}])[0])

    def _output(self, response: Json) -> Json | None:
        content = mapping_of(response, "content")
        media = self._resolver.follow(content.get(preferred_media_type(content))) if content else response
        schema = {"items": media["itemSchema"]} if "itemSchema" in media else media.get("schema")
        return with_examples(self._schemas.inline(schema, "output"), media, self._resolver) or None

    def _links(self, response: Json) -> Iterator[Link]:
        for link in map(self._resolver.follow, mapping_of(response, "links").values()):
            target = text_of(link, "operationId")
            if reference := re.search(r"#/paths(/[^/]+)/(\w+)$", unquote(text_of(link, "operationRef"))):
                target = f"{reference[2].upper()} {pointer_tokens(reference[1])[0]}"
            values = mapping_of(link, "requestBody") | mapping_of(link, "parameters")
            for parameter, expression in values.items():
                if pointer := re.fullmatch(r"\{?\$response\.body#(/.*?)\}?", text_of(expression)):
                    path = re.sub(r"(^|\.)(\d+|\*)(?=\.|$)", "[]", ".".join(pointer_tokens(pointer[1])))
                    name = re.sub(r"^(path|query|header|cookie)\.", "", parameter)
                    yield Link(operation=target, parameter=name, path=path)

    def _servers(self, item: Json, operation: Json) -> list[Server]:
        document, location = self._resolver.root, self._resolver.scope.location
        declared = list_of(operation.get("servers") or item.get("servers") or document.get("servers"))
        if "swagger" in document:
            declared = [{"url": _swagger_base(document, operation, location)}]
        servers = []
        for server in map(mapping_of, declared or [{}]):
            url = text_of(server, "url") or "/"
            variables = mapping_of(server, "variables")
            defaults = {name: text_of(each, "default") for name, each in variables.items()}
            if is_url(location) and not url.startswith("{") and not is_url(url):
                url = urljoin(location, url)
            servers.append(Server(url=public_url(url), variables=defaults))
        return servers


def _swagger_base(document: Json, operation: Json, location: str) -> str:
    """Returns the base URL in Swagger 2.0. A missing scheme or host is that of the document's own location."""
    origin = urlsplit(public_url(location) if is_url(location) else "https:")
    schemes = list_of(operation.get("schemes") or document.get("schemes"))
    host = text_of(document, "host")
    base_path = "/" + text_of(document, "basePath").lstrip("/")
    if is_url(host):  # against the specification, but common
        return host.rstrip("/") + base_path.rstrip("/")
    offered = [scheme for scheme in ("https", "http") if scheme in schemes]
    if not offered or (not host and origin.scheme in offered):  # the document's port serves one scheme only
        offered = [origin.scheme]
    host = host or origin.netloc
    return f"{offered[0]}://{host}{base_path.rstrip('/')}" if host else base_path


def _resolve_links(tools: list[ToolSchema], resolver: Resolver) -> None:
    """Replaces each link's `operationId` with the operation, such as `GET /orders`."""
    operations = {tool.name: tool.operation for tool in tools} | {t.operation: t.operation for t in tools}
    for tool in tools:
        resolver.where = tool.operation
        for link in tool.metadata.api_contract.links:
            if link.operation not in operations:
                resolver.warn("broken_link", f"A link names the unknown operation {link.operation!r}.")
            link.operation = operations.get(link.operation, link.operation)


def _without_secrets(node: Any, credentials: set[str], *, are_names: bool = False) -> Any:
    """Returns the operation without credentials' defaults and without examples, which may hold real keys."""
    if isinstance(node, list):
        return [_without_secrets(child, credentials) for child in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("name"), str) and node["name"] in credentials:
        return {key: node[key] for key in ("name", "in", "required") if key in node}
    if are_names:
        return {k: {} if k in credentials else _without_secrets(v, credentials) for k, v in node.items()}
    kept = {
        key: child if isinstance(child, str) else _without_secrets(child, credentials, are_names=key == "properties")
        for key, child in node.items()
        if key not in _SAMPLES
    }
    if isinstance(kept.get("url"), str):
        kept["url"] = public_url(kept["url"])
    return kept
