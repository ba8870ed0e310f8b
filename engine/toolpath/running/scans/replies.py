"""One page as a scan reads it: its rows, and what it says of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from toolpath.running.executor import Page
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.inference.paging.envelopes import HEADER, Mark, Role, header_marks, marks_in
from toolpath_ingest.jsonschema.maps import entries_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, Paging
from toolpath_ingest.model.paths import members_of, rows_at, values_at
from toolpath_ingest.model.schema import at_path, is_listed_map
from toolpath_ingest.readers.results import is_error


def incomplete(tool: ToolSchema, reason: str, advice: str = "") -> RunError:
    return RunError("api", "incomplete_list", f"{tool.name} cannot be read to its end: {reason}. {advice}".rstrip())


def whole_number(value: Any) -> int | None:
    text = str(value).strip()
    return int(text) if text.isdecimal() and len(text) < 19 else None


@dataclass
class PageSignals:
    """None means that the reply does not say."""

    arguments: Json
    page: Page
    rows: list[Any]
    total: int | None = None
    pages: int | None = None
    number: int | None = None
    more: bool | None = None
    next: Any = None  # a cursor, a position or an address
    shows_next: bool = False  # it has a place for that, even if empty


def rows_of(tool: ToolSchema, value: Any, at: str) -> list[Any] | None:
    """The rows of a result, or None if it has no list there."""
    head = at.removesuffix("[]")
    if is_listed_map(at_path(tool.output_schema or {}, head) or {}):
        return rows_at([entries_of(each) for each in values_at(value, head)], "[][]")
    return rows_at(value, at)


def read_reply(
    tool: ToolSchema,
    paging: Paging,
    at: str,
    arguments: Json,
    page: Page,
    first: PageSignals | None,
    parts: Sequence[str] = (),
) -> PageSignals:
    """A page's rows and signs, or RunError if it is no page. The stated places come before those that it shows."""
    rows, marks = rows_of(tool, page.value, at), marks_in(page.value, at) + header_marks(page.headers or ())
    if others := [each for part in parts if (each := rows_of(tool, page.value, f"{part}[]")) is not None]:
        rows = [row for each in (rows or [], *others) for row in each]
    is_misplaced = rows is None and at.startswith("[]")
    if is_misplaced or not (rows or _is_empty_page(page.value, rows, marks, first)):
        which = "a later page" if first else "its reply"
        advice = "" if first else map_advice("If the rows are elsewhere, state `returns.at`.")
        raise incomplete(tool, f"{which} has no list at `{at}`, and begins {str(page.value)[:120]!r}", advice)
    reply = PageSignals(arguments, page, rows or [])

    def shown(role: Role, *, weak: bool = False) -> list[Any]:
        stated = getattr(paging, role, None)
        places = [mark.place for mark in marks if mark.role == role and mark.is_weak == weak]
        own = _values(page, stated) if stated and stated != NO_KEY else []
        own = own[:1] if paging.backward else own[-1:]
        if stated == NO_KEY or (own and weak):
            return []
        if paging.backward and role != "total":  # the usual names are of the other direction
            return own
        if own and (own[0] or role != "next"):  # a cursor elsewhere outranks an empty place
            return own
        # A weak name that is also a parameter's only repeats the request, as `count` may.
        echoes = tool.parameters["properties"] if weak and role == "total" else ()
        places = [place for place in places if place.rpartition(".")[2] not in echoes]
        return own + [value for place in places for value in _values(page, place)]

    def number(role: Role, *, weak: bool = False) -> int | None:
        numbers = (whole_number(str(value).rpartition("/")[2]) for value in shown(role, weak=weak))  # 0-24/319
        return next((each for each in numbers if each is not None), None)

    reply.total, reply.pages, reply.number = number("total"), number("pages"), number("number")
    if reply.total is None and (count := number("total", weak=True) or 0) > len(reply.rows):
        reply.total = count
    flags = [_flag(each) for each in shown("more")] + [_flag(each, negated=True) for each in shown("done")]
    flags += [True for each in shown("more", weak=True) if _flag(each)]
    reply.more = True if True in flags else False if False in flags else None
    tokens = shown("next")
    if not tokens and paging.by not in ("page", "offset"):
        tokens = [each for each in shown("next", weak=True) if whole_number(each) != 0]
    reply.shows_next = bool(tokens)
    reply.next = next((each for each in tokens if each and str(each) not in ("0", "-1")), None)
    return reply


def _values(page: Page, place: str) -> list[Any]:
    if not place.startswith(HEADER):
        return values_at(page.value, place)
    name = place.removeprefix(HEADER).lower()
    return [value for each, value in (page.headers or {}).items() if each.lower() == name]


def _flag(value: Any, *, negated: bool = False) -> bool | None:
    flag = {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())
    return None if flag is None else flag != negated


def _is_empty_page(value: Any, rows: list[Any] | None, marks: list[Mark], first: PageSignals | None) -> bool:
    """Some servers leave an empty list out. Then the rest must look like an envelope, and not like an error."""
    if is_error(value) or (value is None and first is not None):
        return False
    if rows is not None:
        return True
    members = members_of(value)
    if first is not None:
        return bool(members) and members.keys() <= members_of(first.page.value).keys()
    if not isinstance(value, dict) or ("message" in value and not marks):
        return False
    return not any(_holds_rows(each) for name, each in value.items() if "link" not in str(name).lower())


def _holds_rows(value: Any) -> bool:
    return any(map(_holds_rows, value.values())) if isinstance(value, dict) else isinstance(value, list) and bool(value)
