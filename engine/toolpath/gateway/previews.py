"""What a model is shown of a result that is too large: always valid JSON, and within the budget."""

from collections.abc import Iterator
from typing import Any

from toolpath.gateway.outline import bulks_in, shape_of, shrunk, without
from toolpath.gateway.selecting import Selected
from toolpath.gateway.selection import Select
from toolpath.gateway.text import as_json, first_fitting, leading
from toolpath.weights.gateway import PREVIEW_LEAST, PREVIEW_LEAST_ROWS, PREVIEW_ROWS, PREVIEW_SHARE, VALUE_CUTS
from toolpath_ingest.model import Json

_DIGITS = 10  # room for a position that is not known yet


def preview(selected: Selected, select: Select, handle: str | None, room: int, note: str = "") -> str:
    """Without a `handle` the result was not kept, so there is no `next` part to offer."""
    if not select.is_narrowing:
        room = min(room, max(PREVIEW_LEAST, int(room * PREVIEW_SHARE)))
    head: Json = {"handle": handle} if handle else {"kept": False}
    if note:
        head["note"] = note
    content = selected.value
    if isinstance(content, dict):
        bulk = next(iter(bulks_in(content)), None)
        if select.fields or bulk is None or 2 * len(as_json(bulk.content)) < len(as_json(content)):
            return first_fitting(_of_object(content, head), room)
        if bulk.keys:
            head["path"] = ".".join(filter(None, [select.path, *bulk.keys]))
            head |= _rest(without(content, bulk.keys), room // 4)
        selected, content = Selected(bulk.content), bulk.content
    if isinstance(content, list):
        whole, least = _of_rows(selected, select, head, room), {"count": selected.count or len(content)}
    else:
        whole, least = _of_text(selected, select, head, room), {"characters": len(str(content))}
    return first_fitting([whole, least | {"handle": handle}], room)


def _of_object(value: Json, head: Json) -> Iterator[Json]:
    for cut in VALUE_CUTS:
        yield head | {"cut": True, "value": shrunk(value, *cut)}
    yield head | {"keys": len(value)}


def _rest(envelope: Json, room: int) -> Json:
    """What surrounds the rows, such as a total or the next page's cursor."""
    if not envelope:
        return {}
    for rest in (envelope, *(shrunk(envelope, *cut) for cut in VALUE_CUTS)):
        if len(as_json(rest)) <= room:
            return {"rest": rest}
    return {"rest": shrunk(envelope, 0, 0, 0)}


def _of_rows(selected: Selected, select: Select, head: Json, room: int) -> Json:
    rows = selected.value
    answer = head | {"count": selected.count or len(rows)}
    if not select.is_narrowing:
        shapes = (shape_of(rows, levels) for levels in (2, 1))
        answer |= next(({"shape": shape} for shape in shapes if len(as_json(shape)) <= room // 2), {})
    if "path" in head:
        select = select.model_copy(update={"path": head["path"]})
    frame = answer | {"rows": [], "cut": True} | _next(head, select.after(10**_DIGITS))
    if select.is_narrowing:
        shown, is_cut = _first_rows(rows, 1, room - len(as_json(frame)))
    else:
        shown, is_cut = _first_rows(rows[:PREVIEW_ROWS], PREVIEW_LEAST_ROWS, room - len(as_json(frame)))
    answer["rows"] = shown
    if is_cut:
        answer["cut"] = True
    return answer | _next(head, select.after(len(shown))) if 0 < len(shown) < len(rows) else answer


def _first_rows(rows: list[Any], least: int, room: int) -> tuple[list[Any], bool]:
    """Whole rows if `least` of them fit, and else rows that are cut as little as will do."""
    least = min(least, len(rows))
    if len(whole := leading(rows, room)) >= least:
        return whole, False
    shown: list[Any] = []
    for cut in VALUE_CUTS:
        shown = leading((shrunk(row, *cut) for row in rows[:least]), room)
        if len(shown) == least:
            break
    return shown, shown != rows[: len(shown)]


def _of_text(selected: Selected, select: Select, head: Json, room: int) -> Json:
    text = str(selected.value)
    answer = head | {"lines": selected.count or len(text.splitlines()), "characters": len(text)}
    path = {"path": path} if (path := head.get("path", select.path)) else {}
    frame = answer | {"text": ""} | _next(head, path | {"offset": 10**_DIGITS})
    shown = _first_lines(text, room - len(as_json(frame)))
    following = _next(head, path | {"offset": selected.offset + len(shown)}) if len(shown) < len(text) else {}
    return answer | {"text": shown} | following


def _first_lines(text: str, room: int) -> str:
    """Whole lines, unless the first alone is too long."""
    shown = text[: max(0, room)]
    while shown and (size := len(as_json(shown))) > room:  # escapes take room too
        shown = shown[: min(len(shown) - 1, len(shown) * room // size)]
    return shown if len(shown) == len(text) else shown[: shown.rfind("\n") + 1] or shown


def _next(head: Json, select: Json) -> Json:
    return {"next": select} if "handle" in head else {}
