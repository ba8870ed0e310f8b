"""Locates the payload of a result: the rows or the text inside its envelope."""

import contextlib
import json
from typing import Any, NamedTuple

from toolpath.gateway.results.abridging import shape_text
from toolpath.gateway.text import as_json
from toolpath.running.naming import name_of
from toolpath.weights.gateway import ENVELOPE_LEVELS, LONG_LINE, TABLE_KEYS, TABLE_RECORDS
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import values_at


class Payload(NamedTuple):
    keys: tuple[str, ...]  # that lead to it
    content: list[Any] | str


def payloads_in(value: Any, keys: tuple[str, ...] = ()) -> list[Payload]:
    """Returns each list, table and text that is nested only in objects, the largest first."""
    if isinstance(value, list | str):
        return [Payload(keys, value)]
    if not isinstance(value, dict) or len(keys) >= ENVELOPE_LEVELS:
        return []
    if _is_table(value):
        return [Payload(keys, [{"key": key, "value": member} for key, member in value.items()])]
    found = [payload for key, member in value.items() for payload in payloads_in(member, (*keys, key))]
    return found if keys else sorted(found, key=lambda payload: -len(as_json(payload.content)))


def rows_or_text(value: Any, fields: list[str], *, wants_text: bool = False) -> list[Any] | str:
    """Returns the payload for a selection that names these `fields`, which only rows can have."""
    payloads = payloads_in(value)
    lists = {".".join(keys): content for keys, content in payloads if isinstance(content, list)}
    if lists and not wants_text and (fields or not _is_document(payloads[0].content)):
        return _main_list(lists, fields)
    texts = [content for _, content in payloads if isinstance(content, str)]
    if texts and not wants_text and (fields or _may_be_json(value, texts[0])):
        with contextlib.suppress(ValueError, RecursionError):  # a file's content, or a tool's JSON in a text
            inner = json.loads(texts[0])
            if isinstance(inner, list) or (fields and isinstance(inner, dict)):
                return rows_or_text(inner, fields)
    # A record's longest field is not its payload, or the record would count as one line.
    if texts and not fields and (len(texts) == 1 or _is_document(texts[0]) or 2 * len(texts[0]) >= len(as_json(value))):
        return texts[0]
    raise InputError(f"The result has no {'text' if wants_text else 'rows'}. Its shape is {shape_text([value])}")


def are_envelope_fields(fields: list[str], value: Json) -> bool:
    """Returns whether the fields belong to the object itself, and not to the rows that it wraps."""
    lists = [content for _, content in payloads_in(value) if isinstance(content, list)]
    own = sum(bool(values_at(value, field)) for field in fields)
    in_rows = max((sum(bool(values_at(rows[:1], field)) for field in fields) for rows in lists), default=0)
    return not lists or own >= max(in_rows, 1)


def _is_table(value: Json) -> bool:
    """Returns whether the object holds records that are keyed by their ids or names."""
    if len(value) > TABLE_KEYS:
        return True
    fields = {frozenset(member) if isinstance(member, dict) else frozenset() for member in value.values()}
    return len(value) >= TABLE_RECORDS and len(fields) == 1 and all(fields)


def _is_document(content: list[Any] | str) -> bool:
    return isinstance(content, str) and ("\n" in content or len(content) > LONG_LINE)


def _may_be_json(value: Any, text: str) -> bool:
    """Returns whether the text is one line, or is a function's result that the MCP SDK wrapped as `result`."""
    return "\n" not in text.strip() or (isinstance(value, dict) and list(value) == ["result"])


def _main_list(lists: dict[str, list[Any]], fields: list[str]) -> list[Any]:
    """Raises InputError if several lists of records fit, since a count of the wrong one would look right."""
    for rows in lists.values() if fields else ():
        if table := _with_column_names(rows, [*lists.values()]):
            return table
    records = {path: rows for path, rows in lists.items() if rows and isinstance(rows[0], dict)}
    fitting = [rows for rows in records.values() if all(values_at(rows, field) for field in fields)]
    if len(fitting) == 1:
        return fitting[0]
    if len(records) > 1:
        raise InputError(f"The result has several lists. Give `path`: {', '.join([*records][:20])}.")
    return next(iter((records or lists).values()))


def _with_column_names(rows: list[Any], lists: list[list[Any]]) -> list[Any] | None:
    """Returns a database's rows as records, if one of the other `lists` names their columns."""
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    for columns in lists:
        if widths == {len(columns)} and columns:
            names = [column if isinstance(column, str) else name_of(column) for column in columns]
            if all(names) and len(set(names)) == len(names):
                return [dict(zip(names, row, strict=True)) for row in rows]
    return None
