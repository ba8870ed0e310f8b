"""A value as text, in the `style` or the media type that OpenAPI gives it."""

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Input

FORM = "application/x-www-form-urlencoded"
RECORD_MARK = "\x1e"  # begins each record of a JSON text sequence (RFC 7464)
Pairs = list[tuple[str, str]]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection")


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json_lines(media_type: str) -> bool:
    return essence(media_type).endswith(("ndjson", "jsonl", "jsonlines", "json-lines", "json-seq"))


def is_json(media_type: str) -> bool:
    return bool(re.search(r"[/+-]json(-[\d.]+)?$", essence(media_type)))


def is_xml(media_type: str) -> bool:
    return essence(media_type).endswith(("/xml", "+xml"))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, separators=(",", ":"))


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")  # few servers read 1e-07 in a URL
    return value if isinstance(value, str) else as_json(value)


def members_in(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def escaped(text: str) -> str:
    return quote(text, safe="", errors="replace")


def path_text(each: Input, value: Any) -> str:
    if each.media_type:
        value = _content(each, value)
    raw = _joined(value, ",")
    if not raw or {".", ".."} & set(re.split(r"[/\\]", raw.removeprefix("./"))):
        raise RunError("request", "unsafe_argument", f"{each.name} is empty or would climb the path.")
    if each.style == "label":
        return "." + _joined(value, "." if each.explode else ",", each.explode, escaped)
    if each.style == "matrix" and each.explode:
        return "".join(f";{escaped(key)}={escaped(text)}" for key, text in _exploded(each.wire_name, value))
    if each.style == "matrix":
        return f";{escaped(each.wire_name)}={_joined(value, ',', escape=escaped)}"
    return _joined(value, ",", each.explode, escaped)


def header_text(each: Input, value: Any) -> str:
    text = _content(each, value) if each.media_type else _joined(value, ",", each.explode)
    if each.wire_name.lower() in _OWN_HEADERS or not text.isprintable():
        raise RunError("request", "unsafe_argument", f"{each.name} cannot be sent as a header.")
    return text


def cookie_text(each: Input, value: Any) -> str:
    return escaped(_content(each, value)) if each.media_type else _joined(value, ",", escape=escaped)


def query_pairs(each: Input, value: Any) -> Pairs:
    return [(each.wire_name, _content(each, value))] if each.media_type else styled_pairs(each, value)


def styled_pairs(each: Input, value: Any) -> Pairs:
    if each.style == "deepObject":
        return list(_bracketed(each.wire_name, value))
    explode = each.style in (None, "form") if each.explode is None else each.explode
    if explode:
        return _exploded(each.wire_name, value)
    return [(each.wire_name, _joined(value, _DELIMITERS.get(each.style or "", ",")))]


def _content(each: Input, value: Any) -> str:
    """Returns a parameter in its media type, which replaces its style."""
    return as_json(value) if is_json(each.media_type or "") else as_text(value)


def _joined(value: Any, delimiter: str, explode: bool | None = False, escape: Callable[[str], str] = str) -> str:
    if isinstance(value, dict):
        inner = "=" if explode else delimiter
        return delimiter.join(f"{escape(key)}{inner}{escape(text)}" for key, text in _exploded("", value))
    return delimiter.join(escape(text) for _, text in _exploded("", value))


def _exploded(name: str, value: Any) -> Pairs:
    """Returns a pair for each member. As in RFC 6570, a null member is left out."""
    if isinstance(value, dict):
        return [(key, as_text(member)) for key, member in value.items() if member is not None]
    return [(name, as_text(member)) for member in members_in(value) if member is not None]


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield name, "" if value is None else as_text(value)
        return
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _bracketed(f"{name}[{key}]", member)
