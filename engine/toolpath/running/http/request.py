"""An operation and its arguments as the HTTP request that the document describes."""

import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from toolpath.running.executor import IDEMPOTENCY_KEY
from toolpath.running.http.auth import Credentials
from toolpath.running.http.bodies import Body, encode_body, form_pairs
from toolpath.running.http.styles import (
    FORM,
    Pairs,
    cookie_text,
    escaped,
    essence,
    header_text,
    is_json,
    path_text,
    query_pairs,
)
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Input, Json, OpenApiOperation, ToolSchema
from toolpath_ingest.readers.openapi.inputs import is_idempotency_key


@dataclass
class HttpRequest:
    method: str
    url: str
    query: list[str] = field(default_factory=list)  # each piece is already encoded
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    body: Body = field(default_factory=Body)

    def full_url(self, credentials: Credentials) -> str:
        query = "&".join(filter(None, [*self.query, _encoded([*credentials.query.items()])]))
        return self.url + ("&" if "?" in self.url else "?") + query if query else self.url

    def own_headers(self) -> dict[str, str]:
        return self.headers | ({"Content-Type": self.body.media_type} if self.body.media_type else {})


def build_request(
    tool: ToolSchema, api: OpenApiOperation, base_url: str, arguments: Json, credentials: Credentials
) -> HttpRequest:
    """Returns the request, with the credentials that belong in its body. The others are added as it is sent."""
    inputs = {each.name: each for each in tool.metadata.api_contract.consumes if each.role != "auth"}
    presets = {each.name: each.preset for each in inputs.values() if each.preset is not None}
    request = HttpRequest(api.method, "")
    path = api.path.partition("#")[0]
    fields: Json = {}
    whole: list[Any] = []
    for name, value in (presets | arguments).items():
        each = inputs.get(name) or Input(name=name, wire_name=name, location="body")
        if each.location == "body":
            fields[each.wire_name] = value
        elif each.location == "whole_body":
            whole.append(value)
        elif value is None or each.location == "file_name":
            continue
        elif each.location == "path":
            text, facts = path_text(each, value), tool.metadata.facts.parameters.get(name)
            path = path.replace(f"{{{each.wire_name}}}", text.replace("%2F", "/") if facts and facts.slashes else text)
        else:
            _add_parameter(request, each, value)
    request.url = f"{base_url.rstrip('/')}/{_checked(path, tool).removeprefix('/')}"
    fields |= credentials.body
    if whole or fields or api.body_required or _expects_an_object(api, inputs.values()):
        request.body = encode_body(whole[0] if whole else fields, tool, api, arguments)
    return request


def _expects_an_object(api: OpenApiOperation, inputs: Iterable[Input]) -> bool:
    """Returns whether to send `{}`. Many servers refuse a missing body that their document calls optional."""
    takes_json = api.method in ("POST", "PUT", "PATCH") and is_json(api.body_media_type or "")
    return takes_json and any(each.location == "body" for each in inputs)


def _add_parameter(request: HttpRequest, each: Input, value: Any) -> None:
    if each.location == "header":
        request.headers[each.wire_name] = header_text(each, value)
    elif each.location == "cookie":
        request.cookies[each.wire_name] = cookie_text(each, value)
    elif each.location == "querystring":
        request.query.append(_whole_query(each, value))
    else:
        request.query.append(_encoded(query_pairs(each, value)))


def _whole_query(each: Input, value: Any) -> str:
    """Returns OpenAPI 3.2's `querystring` parameter, which is one document whose name is not sent."""
    if essence(each.media_type or FORM) != FORM:
        ((_, document),) = query_pairs(each, value)
        return escaped(document)
    if not isinstance(value, dict):
        return quote(str(value), safe="=&%+", errors="replace")
    fields = [(Input(name=key, wire_name=key, location="query"), member) for key, member in value.items()]
    return _encoded([pair for each, member in fields if member is not None for pair in form_pairs(each, member)])


def _checked(path: str, tool: ToolSchema) -> str:
    if missing := re.findall(r"\{([^}]*)\}", path):
        raise RunError("request", "missing_argument", f"{tool.operation} has no value for {missing[0]}.")
    if {".", ".."} & set(path.split("/")):
        raise RunError("request", "unsafe_argument", f"An argument would climb the path of {tool.operation}.")
    return path


def _encoded(pairs: Pairs) -> str:
    return urlencode(pairs, quote_via=quote, errors="replace")


def with_idempotency_key(tool: ToolSchema, arguments: Json) -> Json:
    """Returns the arguments with the run's key, wherever the API declares one and the caller gave none."""
    names = [each.name for each in tool.metadata.api_contract.consumes if _takes_key(each, tool)]
    key, schemas = IDEMPOTENCY_KEY.get() or str(uuid.uuid4()), tool.parameters.get("properties", {})
    return arguments | {name: _fitted(key, schemas.get(name, {})) for name in names if arguments.get(name) is None}


def _takes_key(each: Input, tool: ToolSchema) -> bool:
    if not is_idempotency_key(each.wire_name) or tool.metadata.openapi is None:
        return False
    # Outside a header, a read filters by that name, and an update would overwrite the stored key.
    creates = tool.metadata.openapi.method == "POST" and tool.effect != "read"
    return each.location == "header" or (each.location in ("body", "query") and creates and each.type == "string")


def _fitted(key: str, schema: Json) -> str:
    digest = uuid.uuid5(uuid.NAMESPACE_OID, key)
    if schema.get("format") == "uuid":
        return str(digest)
    longest = schema.get("maxLength", len(key))
    return key if len(key) <= longest else digest.hex[:longest]
