"""The preview of a value that is too large for a reply. It is always valid JSON, and within the budget."""

import json
from typing import Any

from toolpath.gateway.results.abridging import shape_of, truncated
from toolpath.gateway.results.payloads import payloads_in
from toolpath.gateway.results.selection import Excerpt, Select
from toolpath.gateway.text import as_json, first_fitting, leading
from toolpath.weights import gateway as weights
from toolpath_ingest.model import Json

_LARGEST_POSITION = 10**10  # reserves room for a position that is not known yet


def preview(excerpt: Excerpt, select: Select, handle: str | None, room: int, note: str = "") -> str:
    """Returns the start of a large value. With no `handle` it was not stored, so no `next` part is offered."""
    if not select.is_narrowing:
        room = min(room, max(weights.PREVIEW_LEAST, int(room * weights.PREVIEW_SHARE)))
    head: Json = {"handle": handle} if handle else {"kept": False}
    if note:
        head["note"] = note
    content = excerpt.value
    if isinstance(content, dict):
        payload = next(iter(payloads_in(content)), None)
        if select.fields or payload is None or 2 * len(as_json(payload.content)) < len(as_json(content)):
            cuts = [head | {"cut": True, "value": truncated(content, *cut)} for cut in weights.VALUE_CUTS]
            return first_fitting([*cuts, head | {"keys": len(content)}], room)
        if payload.keys:
            head["path"] = ".".join(filter(None, [select.path, *payload.keys]))
            head |= {"rest": _fitted(rest, room // 4)} if (rest := _envelope(content, payload.keys)) else {}
        excerpt, content = Excerpt(payload.content), payload.content
    if isinstance(content, list):
        whole, least = _rows_preview(excerpt, select, head, room), {"count": excerpt.count or len(content)}
    else:
        whole, least = _text_preview(excerpt, select, head, room), {"characters": len(str(content))}
    return first_fitting([whole, least | {"handle": handle}], room)


def _envelope(value: Json, keys: tuple[str, ...]) -> Json:
    """Returns what surrounds the payload at `keys`, such as a total or the next page's cursor."""
    rest = {key: member for key, member in value.items() if key != keys[0]}
    if len(keys) > 1 and (inner := _envelope(value[keys[0]], keys[1:])):
        rest[keys[0]] = inner
    return rest


def _fitted(value: Json, room: int) -> Any:
    cuts = (truncated(value, *cut) for cut in (*weights.VALUE_CUTS, (0, 0, 0)))
    return json.loads(first_fitting([value, *cuts], room))


def _rows_preview(excerpt: Excerpt, select: Select, head: Json, room: int) -> Json:
    rows = excerpt.value
    reply = head | {"count": excerpt.count or len(rows)}
    if not select.is_narrowing:
        shapes = (shape_of(rows, levels) for levels in (2, 1))
        reply |= next(({"shape": shape} for shape in shapes if len(as_json(shape)) <= room // 2), {})
    if "path" in head:
        select = select.model_copy(update={"path": head["path"]})
    frame = reply | {"rows": [], "cut": True} | _next(head, select.after(_LARGEST_POSITION))
    most, least = (None, 1) if select.is_narrowing else (weights.PREVIEW_ROWS, weights.PREVIEW_LEAST_ROWS)
    shown = _first_rows(rows[:most], least, room - len(as_json(frame)))
    reply |= {"rows": shown} if shown == rows[: len(shown)] else {"rows": shown, "cut": True}
    return reply | _next(head, select.after(len(shown))) if 0 < len(shown) < len(rows) else reply


def _first_rows(rows: list[Any], least: int, room: int) -> list[Any]:
    """Returns whole rows if at least `least` of them fit, and otherwise rows that are truncated just enough."""
    least, shown = min(least, len(rows)), leading(rows, room)
    for cut in weights.VALUE_CUTS:
        if len(shown) >= least:
            break
        shown = leading((truncated(row, *cut) for row in rows[:least]), room)
    return shown


def _text_preview(excerpt: Excerpt, select: Select, head: Json, room: int) -> Json:
    text = str(excerpt.value)
    reply = head | {"lines": excerpt.count or len(text.splitlines()), "characters": len(text)}
    path = {"path": path} if (path := head.get("path", select.path)) else {}
    frame = reply | {"text": ""} | _next(head, path | {"offset": _LARGEST_POSITION})
    shown = _first_lines(text, room - len(as_json(frame)))
    following = _next(head, path | {"offset": excerpt.offset + len(shown)}) if len(shown) < len(text) else {}
    return reply | {"text": shown} | following


def _first_lines(text: str, room: int) -> str:
    """Returns the whole lines that fit, or part of the first line if even that is too long."""
    shown = text[: max(0, room)]
    while shown and (size := len(as_json(shown))) > room:  # escapes take room too
        shown = shown[: min(len(shown) - 1, len(shown) * room // size)]
    return shown if len(shown) == len(text) else shown[: shown.rfind("\n") + 1] or shown


def _next(head: Json, select: Json) -> Json:
    return {"next": select} if "handle" in head else {}
