"""A request's body, in the media type that its operation takes.

A file argument is the file's content and never a path, so a model cannot send a file of this machine.
"""

import base64
import json
import mimetypes
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from toolpath.running.http.markup import as_xml
from toolpath.running.http.styles import (
    FORM,
    RECORD_MARK,
    Pairs,
    as_json,
    as_text,
    essence,
    is_json,
    is_json_lines,
    is_xml,
    members_in,
    styled_pairs,
)
from toolpath.running.media import is_media
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Input, Json, OpenApiOperation, ToolSchema
from toolpath_ingest.model.schema import allows_null, is_file
from toolpath_ingest.text.words import words

Part = tuple[str, tuple[str | None, str | bytes, str | None]]  # field; file name, content, media type
_UNKNOWN = "application/octet-stream"
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?(?:;[\w-]+=[^;,]*)*;base64,(.*)", re.DOTALL)


class Body(NamedTuple):
    """Either `content` of a `media_type`, or `parts`, whose boundary the client chooses."""

    media_type: str | None = None
    content: bytes | None = None
    parts: list[Part] | None = None


def json_body(value: Any, media_type: str = "application/json") -> Body:
    try:
        return Body(media_type, json.dumps(value, default=str, allow_nan=False).encode())
    except ValueError:
        raise RunError("request", "invalid_argument", "JSON cannot hold NaN or an infinite number.") from None


def encode_body(value: Any, tool: ToolSchema, api: OpenApiOperation, arguments: Json) -> Body:
    media_type = api.body_media_type or "application/json"
    if media_type.startswith("multipart/") and isinstance(value, dict):
        return Body(parts=[*_parts(value, tool, arguments)] or None)
    if essence(media_type) == FORM and isinstance(value, dict):
        pairs = [pair for each, member in _fields(value, tool) for pair in form_pairs(each, member)]
        return Body(media_type, urlencode(pairs, errors="replace").encode())
    if _is_raw(value, tool, media_type):
        _, content, actual = _file(value, None, media_type)
        return Body(actual, content)
    if is_xml(media_type):
        return Body(media_type, as_xml(value, api.body_layout))
    if is_json_lines(media_type):
        mark = RECORD_MARK if "json-seq" in media_type else ""
        text = "".join(f"{mark}{as_json(each)}\n" for each in members_in(value))
        return Body(media_type, text.encode(errors="replace"))
    return json_body(value, "application/json" if "*" in media_type else media_type)


def form_pairs(each: Input, value: Any) -> Pairs:
    """Returns a value's form fields. With no style an object is one JSON field, since members could collide."""
    if _has_style(each):
        return styled_pairs(each, value)
    if is_json(each.media_type or ""):
        return [(each.wire_name, as_json(value))]
    return [(each.wire_name, as_text(member)) for member in members_in(value)]


def _is_raw(value: Any, tool: ToolSchema, media_type: str) -> bool:
    """Returns whether the value is the body itself, already encoded."""
    if isinstance(value, bytes):
        return True
    if is_json(media_type):
        return False
    if "*" in media_type and not is_file(tool.parameters["properties"].get("body", {})):
        return False
    return isinstance(value, str) or is_media(value)


def _fields(body: Json, tool: ToolSchema) -> Iterator[tuple[Input, Any]]:
    """Yields a form's inputs with their values. A form has no null, so an empty value clears a nullable field."""
    inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "body"}
    for key, value in body.items():
        each = inputs.get(key) or Input(name=key, wire_name=key, location="body")
        schema = tool.parameters["properties"].get(each.name, {})
        if value is not None:
            yield each, value
        elif allows_null(schema) and not is_file(schema):
            yield each.model_copy(update={"media_type": None}), ""


def _parts(body: Json, tool: ToolSchema, arguments: Json) -> Iterator[Part]:
    for each, value in _fields(body, tool):
        members = members_in(value)
        if is_file(tool.parameters["properties"].get(each.name, {})) or any(type(m) is bytes for m in members):
            names = iter(_file_names(each, tool, arguments))
            for member in members:
                yield each.wire_name, _file(member, next(names, None), each.media_type)
        elif _has_style(each):
            for key, text in styled_pairs(each, value):
                yield key, (None, text, None)
        else:
            for member in members:
                usual = "application/json" if isinstance(member, dict | list) else None
                yield each.wire_name, (None, as_text(member), (each.media_type or "").partition(",")[0] or usual)


def _file_names(file: Input, tool: ToolSchema, arguments: Json) -> list[str]:
    """Returns the names that the caller gave a file, in its `_filename` parameter or in one of the API's own."""
    given = [each for each in tool.metadata.api_contract.consumes if arguments.get(each.name)]
    named = [each for each in given if each.location == "file_name" and each.wire_name == file.wire_name]
    named += [each for each in given if "".join(words(each.wire_name)) == "filename" and each.location != "file_name"]
    named += [each for each in given if each.wire_name.lower() == "name" and "." in str(arguments[each.name])]
    return [as_text(name) for name in members_in(arguments[named[0].name])] if named else []


def _has_style(each: Input) -> bool:
    return each.style is not None or each.explode is not None


def _file(value: Any, name: str | None, declared: str | None) -> tuple[str, bytes, str]:
    """Returns a file's name, content and type. Servers judge a file by its extension, so it always has one."""
    content, known = _content(value)
    offered = [each.strip() for each in (declared or "").split(",") if each.strip() and "*" not in each]
    known = known or mimetypes.guess_type(name or "")[0]
    media_type = known if known and (known in offered or not offered) else next(iter(offered), _UNKNOWN)
    extension = ".txt" if isinstance(content, str) and media_type == _UNKNOWN else mimetypes.guess_extension(media_type)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return name or f"upload{extension or '.bin'}", data, media_type


def _content(value: Any) -> tuple[str | bytes, str | None]:
    """Returns a file's content and type, from bytes, text, a base64 `data:` URL or a content block."""
    if isinstance(value, str) and (url := _DATA_URL.fullmatch(value)):
        return _decoded(url[2]), url[1]
    if is_media(value) and value["type"] != "resource_link":
        holder = value.get("resource", value)
        content = holder["text"] if "text" in holder else _decoded(holder.get("data") or holder.get("blob", ""))
        return content, holder.get("mimeType")
    return value if isinstance(value, bytes) else as_text(value), None


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise RunError("request", "invalid_argument", "A file's content is not valid base64.") from None
