"""An operation and its arguments as the HTTP request that the document describes."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Input, Json, OpenApiOperation, ToolSchema

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection")

Pairs = list[tuple[str, str]]


@dataclass
class Request:
    method: str
    url: str
    query: Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    content: bytes | None = None
    parts: list[tuple[str, Any]] | None = None

    def full_url(self, extra: dict[str, str]) -> str:
        query = urlencode([*self.query, *extra.items()], quote_via=quote)
        return self.url + ("&" if "?" in self.url else "?") * bool(query) + query


def build_request(tool: ToolSchema, api: OpenApiOperation, base_url: str, arguments: Json) -> Request:
    inputs = {each.name: each for each in tool.metadata.api_contract.consumes if each.role != "auth"}
    path, request, body = api.path.partition("#")[0], Request(api.method, ""), {}
    whole: list[Any] = []
    for name, value in arguments.items():
        each = inputs.get(name) or Input(name=name, wire_name=name, location="body")
        if each.location == "body":
            body[each.wire_name] = value
        elif each.location == "whole_body":
            whole.append(value)
        elif value is None:
            continue
        elif each.location == "path":
            path = path.replace(f"{{{each.wire_name}}}", _path_text(each, value))
        elif each.location == "header":
            request.headers[each.wire_name] = _header_text(each, value)
        elif each.location == "cookie":
            request.cookies[each.wire_name] = quote(_joined(value, ",", False), safe=",")
        else:
            request.query += _pairs(each, value)
    if missing := re.findall(r"\{([^}]*)\}", path):
        raise RunError("request", "missing_argument", f"{tool.operation} has no value for {missing[0]}.")
    if {".", ".."} & set(path.split("/")):
        raise RunError("request", "unsafe_argument", f"An argument would climb the path of {tool.operation}.")
    request.url = f"{base_url.rstrip('/')}/{path.removeprefix('/')}"
    if whole or body or api.body_required:
        _add_body(request, tool, api.body_media_type or "application/json", whole[0] if whole else body)
    return request


def _text(value: Any) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, separators=(",", ":"))
    )


def _joined(value: Any, delimiter: str, explode: bool | None, escape: Any = str) -> str:
    if isinstance(value, dict):
        inner = "=" if explode else delimiter
        return delimiter.join(f"{escape(key)}{inner}{escape(_text(member))}" for key, member in value.items())
    return delimiter.join(escape(_text(member)) for member in (value if isinstance(value, list) else [value]))


def _path_text(each: Input, value: Any) -> str:
    raw = _joined(value, ",", False)
    if not raw or {".", ".."} & set(re.split(r"[/\\]", raw)[raw.startswith("./") :]):
        raise RunError("request", "unsafe_argument", f"{each.name} is empty or would climb the path.")

    def escape(text: str) -> str:
        return quote(text, safe="", errors="replace")

    if each.style == "label":
        return "." + _joined(value, "." if each.explode else ",", each.explode, escape)
    if each.style == "matrix":
        return "".join(
            f";{escape(key)}={quote(text, safe=',')}"
            for key, text in _pairs(each.model_copy(update={"explode": bool(each.explode)}), value)
        )
    return _joined(value, ",", each.explode, escape)


def _header_text(each: Input, value: Any) -> str:
    text = _text(value) if each.media_type else _joined(value, ",", each.explode)
    if each.wire_name.lower() in _OWN_HEADERS or not text.isprintable():
        raise RunError("request", "unsafe_argument", f"{each.name} cannot be sent as a header.")
    return text


def _pairs(each: Input, value: Any) -> Pairs:
    name = each.wire_name
    explode = each.style in (None, "form") if each.explode is None else each.explode
    if each.location == "querystring" and isinstance(value, dict):
        return [
            pair
            for key, member in value.items()
            for pair in _pairs(Input(name=key, wire_name=key, location="query"), member)
        ]
    if "json" in (each.media_type or "") or not isinstance(value, list | dict):
        return [(name, json.dumps(value) if "json" in (each.media_type or "") else _text(value))]
    if each.style == "deepObject":
        return list(_bracketed(name, value))
    if not explode:
        return [(name, _joined(value, _DELIMITERS.get(each.style or "", ","), False))]
    return [
        (key, _text(member))
        for key, member in (value.items() if isinstance(value, dict) else ((name, m) for m in value))
    ]


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", member)
    elif value is not None:
        yield name, _text(value)


def _add_body(request: Request, tool: ToolSchema, media_type: str, body: Any) -> None:
    inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "body"}
    members = [
        (inputs.get(key) or Input(name=key, wire_name=key, location="body"), value)
        for key, value in (body.items() if isinstance(body, dict) else ())
        if value is not None
    ]
    if media_type.startswith("multipart/") and members:
        request.parts = [part for each, value in members for part in _parts(each, value, tool)]
        return
    request.headers["Content-Type"] = "application/json" if "*" in media_type else media_type
    if "x-www-form-urlencoded" in media_type and isinstance(body, dict):
        request.content = urlencode([pair for each, value in members for pair in _pairs(each, value)]).encode()
    elif isinstance(body, bytes) or (isinstance(body, str) and "json" not in request.headers["Content-Type"]):
        request.content = body if isinstance(body, bytes) else body.encode(errors="replace")
    else:
        request.content = json.dumps(body, default=str).encode()


def _parts(each: Input, value: Any, tool: ToolSchema) -> Iterator[tuple[str, Any]]:
    """A file's argument is its content. It is never a path, so a model cannot upload a file of this machine."""
    schema = tool.parameters["properties"].get(each.name, {})
    is_file = schema.get("items", schema).get("format") == "binary"
    for member in value if isinstance(value, list) else [value]:
        if is_file or isinstance(member, bytes):
            content = member if isinstance(member, bytes) else _text(member)
            yield (
                each.wire_name,
                (each.wire_name, content, (each.media_type or "application/octet-stream").partition(",")[0]),
            )
        else:
            yield (each.wire_name, (None, _text(member), "application/json" if isinstance(member, dict) else None))
