"""Reads files as text and as JSON values, in any common encoding, with errors that name the cause."""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from toolpath_cypher.errors import LimitError, SourceError
from toolpath_ingest.documents.limits import MAX_BYTES, check_extent, too_deep, within_size

_COMMENT = r"//[^\r\n]*+|/\*.*?\*/"
_JSON_START = re.compile(rf'(?:\s|{_COMMENT})*+[{{\["]', re.DOTALL)
_QUOTED_FIRST_KEY = re.compile(rf'(?:[\s\[]|{_COMMENT})*+\{{(?:\s|{_COMMENT})*+"', re.DOTALL)
_STRING_OR_NON_JSON = re.compile(
    rf'("(?:[^"\\]++|\\.)*+"?)|//[^\r\n]*+|/\*.*?(?:\*/|\Z)|,(?=(?:\s|{_COMMENT})*+[}}\]])', re.DOTALL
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


def read_text(path: Path) -> str:
    return decode(read_file(path), str(path))


def read_input(name: str) -> bytes:
    """Returns a file's content, or standard input for `-`."""
    return within_size(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input") if name == "-" else read_file(Path(name))


def decode(data: bytes, where: str) -> str:
    """Returns the text of UTF-8, UTF-16, UTF-32 or Windows-1252 bytes."""
    from bs4 import UnicodeDammit

    encodings = [json.detect_encoding(data), "windows-1252", "latin-1"]
    text = str(UnicodeDammit(data, user_encodings=encodings).unicode_markup) if data else ""
    if "\0" in text:
        raise SourceError(f"{where} is a binary file, or UTF-16 text that is truncated.")
    return text.lstrip("\ufeff").rstrip("\x1a")


def is_html(text: str) -> bool:
    return text.lstrip().startswith("<")


def parse(data: bytes | str, where: str) -> Any:
    """Returns the value of JSON or YAML, whichever the content is."""
    text = data if isinstance(data, str) else decode(data, where)
    if not text.strip():
        raise SourceError(f"{where} is empty.")
    if is_html(text):
        raise SourceError(f"{where} is an HTML or XML page, not JSON or YAML. Is it a login or error page?")
    if text.lstrip().startswith("```"):
        raise SourceError(f"{where} is in a Markdown code fence. Remove the fence.")
    if _QUOTED_FIRST_KEY.match(text) and not where.lower().endswith((".yaml", ".yml")):
        return parse_json(text, where)  # YAML would accept broken JSON too, and read `1 2` as a string
    from toolpath_ingest.documents.yaml12 import parse_yaml

    if not _JSON_START.match(text) and not where.lower().endswith((".json", ".jsonc")):
        return parse_yaml(text, where)
    try:
        return parse_json(text, where)
    except SourceError as error:
        if not isinstance(error, LimitError):
            with suppress(SourceError):
                return parse_yaml(text, where)  # YAML's flow style looks like JSON
        raise


def parse_file(path: Path) -> Any:
    """Returns the value of a JSON or YAML file."""
    return parse(read_file(path), str(path))


def parse_json(text: str, where: str, line: int | None = None) -> Any:
    """Returns the value of JSON with optional comments and trailing commas. `line` is its JSON Lines number."""
    try:
        value = _loads_with_comments(text)
    except RecursionError:
        raise too_deep(where) from None
    except json.JSONDecodeError as error:
        ends_early = "Unterminated" in error.msg or re.fullmatch(r"[\w.\\+-]{0,6}", text[error.pos :].strip())
        if ends_early and error.msg != "Extra data":
            raise SourceError(f"{where} is truncated: its JSON ends early, at line {line or error.lineno}.") from None
        raise SourceError(f"{where} is not valid JSON: {error.msg} at line {line or error.lineno}.") from None
    except ValueError as error:
        raise SourceError(f"{where} is not valid JSON: {error}") from None
    check_extent(value, where)
    if re.search(r"\\u[dD][89a-fA-F]", text):  # half a surrogate pair cannot be stored
        value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def read_records(path: Path) -> list[Any]:
    """Returns the records of a JSON Lines file, or of a file that holds one JSON or YAML list."""
    text = read_text(path)
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = [(number, line) for number, line in numbered if line.strip() and not line.startswith(("//", "#"))]
    # Two lines are looked at, since the first may be the broken one.
    starts_records = len(lines) > 1 and all(line.startswith('{"') for _, line in lines[:2])
    is_yaml = path.suffix in (".yaml", ".yml") and len(lines) == 1  # in flow style
    if starts_records or (lines and not is_yaml and re.fullmatch(r"\{.*\}", lines[0][1].strip())):
        return [parse_json(line, str(path), number) for number, line in lines]
    value = parse(text, str(path))
    return value if isinstance(value, list) else [value]


def as_json(value: Any, where: str) -> Any:
    """Returns a copy with JSON types only. Another YAML loader may have produced dates or integer keys."""
    check_extent(value, where)
    try:
        return parse_json(json.dumps(value, default=str), where)
    except TypeError as error:
        raise SourceError(f"{where} is not JSON data: {error}") from None


def _loads_with_comments(text: str) -> Any:
    def blanked(found: re.Match[str]) -> str:
        return found[1] or re.sub(r"[^\n]", " ", found[0])  # an error keeps its position

    try:
        return json.loads(text, parse_constant=str, strict=False)
    except json.JSONDecodeError as error:
        if not text.startswith(("/", ",", "}", "]"), error.pos):
            raise
    return json.loads(_STRING_OR_NON_JSON.sub(blanked, text), parse_constant=str, strict=False)
