"""Unwraps the data in a tool's result, recognises error results, and reads call logs."""

import ast
import dataclasses
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field
from pydantic_core import from_json

from toolpath_ingest.documents.parsing import read_records
from toolpath_ingest.documents.saving import validated
from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import is_listed_map, main_type

_MAX_LEVELS = 16
_OPENING = re.compile(r"(?:^|(?<=:))[ \t]*(?=[\[{])", re.MULTILINE)
_OPENINGS_TRIED = 5
_MAX_LITERAL = 1_000_000  # characters: Python's parser takes far more memory than JSON's
_SHORT_PREAMBLE = 200  # as in "Found 3 hives:". Longer prose only quotes the JSON in it
_ERROR_TEXT = re.compile(r"\W*((\w+ ){0,2}\w*(error|exception)\b ?[:\w(-]|failed\b|traceback\b)", re.IGNORECASE)
_ERROR_MEMBERS = frozenset(
    """error errors errorcode errormessage errordescription errortype message msg code status statuscode detail
    details reason type title instance hint ok success requestid traceid timestamp path documentationurl""".split()
)
_FAILED = ("error", "fail", "failed", "failure")


def data_in(result: Any, *, partial: bool = False) -> Any:
    """Returns the object or list that a result holds, or None if it is only prose or a single value.

    `partial` also takes JSON that was cut short, which serves to learn a schema but never as the result.
    """
    result = _unwrapped(_plain(result))
    if _are_blocks(result):
        found = [data for block in result if (data := _json_in(block.get("text", ""), partial)) is not None]
        result = found[0] if len(found) == 1 else found or None
    if isinstance(result, str):
        return _json_in(result, partial)
    if isinstance(result, list) and result and isinstance(result[0], str):  # a heading block, then the data
        collections = [each for each in result if isinstance(each, dict | list)]
        result = collections[0] if len(collections) == 1 else collections or result
    return result if isinstance(result, dict | list) else None


def prose_in(result: Any) -> str:
    """Returns the text of a result that holds no data."""
    result = _plain(result)
    if isinstance(result, dict):
        result = result.get("content", result.get("result"))
    parts = result if isinstance(result, list) else [result]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    return "\n".join(str(text) for text in texts if isinstance(text, str | int))


def is_error(result: Any) -> bool:
    if isinstance(result, BaseException):
        return True
    result = _plain(result)
    if isinstance(result, dict) and _is_envelope(result) and result.get("isError"):
        return True
    content = _unwrapped(result)
    text = content[0].get("text") if _are_blocks(content) else content
    if isinstance(text, str) and text.lstrip()[:1] not in ("{", "[") and _ERROR_TEXT.match(text[:200]):
        return True
    data = data_in(result)
    return isinstance(data, dict) and _reports_an_error(data)


def as_described(result: Any, schema: Json | None) -> Any:
    """Returns the result unwrapped to the shape that the tool's schema describes."""
    kind = main_type(schema or {})
    if schema is None or kind not in ("object", "array") or not _may_be_wrapped(result, schema):
        return result
    data = data_in(result)
    if data is None or is_error(result):
        return result
    if kind != "array" or not isinstance(data, dict) or is_listed_map(schema):
        return data
    if [*data] == ["result"]:
        return data["result"]
    is_item = not data.keys().isdisjoint(schema.get("items", {}).get("properties", ()))
    return [data] if is_item else result  # a list of one is sent as one block


def _may_be_wrapped(result: Any, schema: Json) -> bool:
    members = schema.get("properties", {})
    if isinstance(result, dict):
        is_wrapper = _is_envelope(result) or [*result] == ["result"]
        return main_type(schema) == "array" or (is_wrapper and members.keys().isdisjoint(result))
    if isinstance(result, list):
        is_mixed = bool(result) and isinstance(result[0], str) and isinstance(result[-1], dict | list)
        return is_mixed or (_are_blocks(result) and "text" not in schema.get("items", {}).get("properties", {}))
    return isinstance(result, str)


def _reports_an_error(data: Json) -> bool:
    """Returns whether the object is an error reply. A record with an `error` member, such as a failed job, is not."""
    if data.get("ok") is False or data.get("success") is False or data.get("isError") is True:
        return True
    filled = {re.sub(r"[\W_]", "", str(key)).lower(): value for key, value in data.items() if value}
    status = filled.get("status", filled.get("statuscode", filled.get("code")))
    has_failed = str(status).lower() in _FAILED or (isinstance(status, int) and 400 <= status < 600)
    if filled.keys() <= _ERROR_MEMBERS:
        return has_failed or any(key.startswith("error") for key in filled) or [*filled] == ["detail"]
    has_identity = any(key.endswith("id") for key in filled.keys() - _ERROR_MEMBERS)
    return not has_identity and has_failed and not filled.keys().isdisjoint(("message", "error"))


def _unwrapped(result: Any) -> Any:
    """Returns the content of an MCP result, and the text of `{"result": "..."}`."""
    if isinstance(result, dict) and _is_envelope(result):
        result = result.get("structuredContent") or result.get("content", [])
    is_text = isinstance(result, dict) and [*result] == ["result"] and isinstance(result["result"], str)
    return result["result"] if is_text else result


def _is_envelope(result: Json) -> bool:
    content = result.get("content")
    return "structuredContent" in result or _are_blocks(content) or (content == [] and "isError" in result)


def _are_blocks(value: Any) -> bool:
    """Returns whether it is a list of MCP content blocks."""
    return isinstance(value, list) and bool(value) and all(map(_is_block, value))


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict) or "id" in value:
        return False
    if value.get("type") in ("image", "audio", "resource", "resource_link"):
        return bool(value.keys() & {"mimeType", "resource", "uri"})
    return value.get("type") == "text" and isinstance(value.get("text"), str)


def _json_in(text: str, partial: bool) -> Any:
    """Returns the JSON in a text, also after a short preamble or in a code fence, or None."""
    if records := _json_lines_or_literal(text):
        return records
    for opening in islice(_OPENING.finditer(text), _OPENINGS_TRIED):
        try:
            data, end = json.JSONDecoder().raw_decode(text, opening.end())
        except (ValueError, RecursionError):
            # Truncated JSON ends the search, since a complete value inside it would pass for the whole result.
            if re.match(r'[\[{]\s*["{]', text[opening.end() : opening.end() + 100]):
                may_be_partial = partial and opening.end() <= _SHORT_PREAMBLE
                return _partial_json(text[opening.end() :]) if may_be_partial else None
            continue
        prose = len(text) - (end - opening.end())
        is_citation = prose > 0 and isinstance(data, list) and not any(isinstance(each, dict | str) for each in data)
        if (prose <= _SHORT_PREAMBLE or 2 * prose < len(text)) and not is_citation:
            return data
    return None


def _json_lines_or_literal(text: str) -> Any:
    """Returns the data in JSON Lines or a Python literal, or None. Python servers often answer `str(rows)`."""
    lines = [line for line in text.strip().split("\n") if line.strip()]
    with suppress(ValueError, RecursionError):
        if len(lines) > 1 and all(line.startswith("{") for line in lines):
            return [json.loads(line) for line in lines]
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if len(text) <= _MAX_LITERAL and re.match(r"\s*\[?\{'", text):
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    return None


def _partial_json(text: str) -> Any:
    """Returns the part of truncated JSON that can be read, or None."""
    with suppress(ValueError):
        return from_json(text, allow_partial=True) or None


def _plain(value: Any, ancestors: tuple[int, ...] = ()) -> Any:
    """Returns the value with models and dataclasses as dicts. A cycle ends in None."""
    if isinstance(value, str | int | float | None):
        return value
    if len(ancestors) > _MAX_LEVELS or id(value) in ancestors:
        return None
    ancestors += (id(value),)
    if isinstance(value, BaseModel):
        is_mcp = type(value).__module__.startswith("mcp")
        value = value.model_dump(by_alias=is_mcp, exclude_none=is_mcp)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: _plain(child, ancestors) for key, child in value.items()}
    return [_plain(item, ancestors) for item in value] if isinstance(value, list | tuple) else value


class LoggedCall(BaseModel):
    tool: str = Field(validation_alias=AliasChoices("tool", "name"))
    arguments: Json | None = None
    result: Any


def read_call_log(path: Path) -> list[LoggedCall]:
    """Returns the calls in a log, but for those marked `error`. A record is a call, or a run with its `calls`."""
    calls = []
    for number, record in enumerate(read_records(path), 1):
        run = mapping_of(record).get("calls")
        for call in run if isinstance(run, list) else [record]:
            if not mapping_of(call).get("error"):
                calls.append(validated(LoggedCall, call, f"Record {number} of {path} is not a call"))
    return calls
