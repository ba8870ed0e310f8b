"""Bytes, as people really save them, into JSON values."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_BYTES, MAX_DEPTH, MAX_VALUES, too_deep

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise SourceError(f"{path} does not exist.") from None
    except (OSError, ValueError) as error:
        raise SourceError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    return within_size(data, str(path))


def within_size(data: bytes, where: str) -> bytes:
    if len(data) > MAX_BYTES:
        raise LimitError(f"{where} is larger than the limit of {MAX_BYTES >> 20} MB.")
    return data


def decode(data: bytes, where: str) -> str:
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and len(data) > 1 and 0 in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding != "utf-8" or error.reason == "unexpected end of data":
            raise SourceError(f"{where} is not valid {encoding.upper()} text; it may be truncated.") from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\0" in text:
        raise SourceError(f"{where} is a binary file, not text.")
    return text.lstrip("\ufeff").rstrip("\x1a")


def is_html(text: str) -> bool:
    return text.lstrip().startswith("<")


def parse(data: bytes, where: str) -> Any:
    """Read JSON or YAML, whichever the content is."""
    text = decode(data, where)
    if not text.strip():
        raise SourceError(f"{where} is empty.")
    if is_html(text):
        raise SourceError(f"{where} is an HTML or XML page, not JSON or YAML. Is it a login or error page?")
    if text.lstrip()[0] not in "{[":
        return _parse_yaml(text, where)
    try:
        return parse_json(text, where)
    except LimitError:
        raise
    except SourceError as json_error:
        if "truncated" in str(json_error):
            raise
        try:  # flow-style YAML, which also covers trailing commas
            return _parse_yaml(text, where)
        except SourceError:
            raise json_error from None


def parse_json(text: str, where: str) -> Any:
    try:
        value = json.loads(text, parse_constant=str, strict=False)
    except RecursionError:
        raise too_deep(where) from None
    except json.JSONDecodeError as error:
        rest = text[error.pos :].strip()
        if "Unterminated" in error.msg or re.fullmatch(r"[\w.\\+-]{0,6}", rest):
            raise SourceError(f"{where} is truncated: its JSON ends early, at line {error.lineno}.") from None
        raise SourceError(f"{where} is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except ValueError as error:
        raise SourceError(f"{where} is not valid JSON: {error}") from None
    check_extent(value, where)
    if re.search(r"\\u[dD][89a-fA-F]", text):  # half a surrogate pair cannot be stored
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def read_records(path: Path) -> list[Any]:
    """The records of a JSON Lines file, or of a file that holds one JSON or YAML list."""
    data = read_file(path)
    text = decode(data, str(path))
    lines = [(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
    if lines and re.fullmatch(r"\{.*\}", lines[0][1].strip()):
        return [parse_json(line, f"Line {number} of {path}") for number, line in lines]
    value = parse(data, str(path))
    return value if isinstance(value, list) else [value]


def as_json(value: Any, where: str) -> Any:
    """A copy of Python data with JSON types only: another YAML loader may have made dates or number keys."""
    check_extent(value, where)
    try:
        return parse_json(json.dumps(value, default=str), where)
    except TypeError as error:
        raise SourceError(f"{where} is not JSON data: {error}") from None


def check_extent(value: Any, where: str) -> None:
    level, count = [value] if isinstance(value, dict | list) else [], 0
    for _ in range(MAX_DEPTH):
        count += sum(map(len, level))
        if count > MAX_VALUES:
            raise LimitError(f"{where} holds more than the limit of {MAX_VALUES:,} values.")
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise too_deep(where)


def _parse_yaml(text: str, where: str) -> Any:
    from toolpath_ingest.documents.yaml12 import parse_yaml

    value = parse_yaml(text, where)
    check_extent(value, where)
    return value
