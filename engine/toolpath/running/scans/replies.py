"""The pages of a scan: how each is fetched and kept, its rows, and what it says of the rest.

The pages are in the run's state. A resumed run replays its scans on them, so it sees the same rows and sends nothing.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from toolpath.query.coercion import coerced
from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.inference.paging.envelopes import HEADER, Mark, Role, header_marks, marks_in
from toolpath_ingest.jsonschema.maps import entries_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, Paging
from toolpath_ingest.model.paths import members_of, rows_at, values_at
from toolpath_ingest.model.schema import at_path, is_listed_map
from toolpath_ingest.readers.results import is_error

Send = Callable[[ToolSchema, Json], Any]
Key = Callable[[list[Any]], Sequence[Hashable | None]]  # the identity of each of a page's rows
UNSENT: Any = object()
PAST_END = Page(None)


def first_reply(state: RunState, step: int, arguments: Json, result: Any) -> Any:
    """Returns a step's result without its `Page`, whose headers are kept for a later scan."""
    if not isinstance(result, Page):
        return result
    state.pages[page_key(step, arguments)] = {"next": result.next_arguments, "headers": result.headers}
    return result.value


def with_headers(state: RunState, step: int, arguments: Json, value: Any) -> Any:
    """Returns a step's result in the `Page` that `first_reply` took it out of, if it had one."""
    kept = state.pages.get(page_key(step, arguments), {})
    return Page(value, kept["next"], kept["headers"]) if "headers" in kept else value


@dataclass(frozen=True)
class Pages:
    """The pages of the list at the path `at` of one call. If `send` has a `map`, it may fetch several at once."""

    state: RunState
    step: int
    tool: ToolSchema
    arguments: Json
    at: str
    send: Send
    first: Any = UNSENT  # the call's own result, if it was made
    key: Key | None = None
    parts: Sequence[str] = ()  # further paths in each reply, whose lists belong to this one

    def get(self, arguments: Json, attempt: int) -> Page:
        """Returns the reply to these arguments, which is fetched once for each attempt."""
        if "value" not in (stored := self.stored(arguments, attempt)):
            stored = self.state.pages[page_key(self.step, arguments, attempt)] = self._fetch(arguments)
        return PAST_END if stored.get("past_end") else Page(stored["value"], stored.get("next"), stored.get("headers"))

    def stored(self, arguments: Json, attempt: int = 0) -> Json:
        """Returns what the run holds of a page. It has a `value` once the page has been fetched."""
        stored = self.state.pages.get(page_key(self.step, arguments, attempt), {})
        is_first = not attempt and arguments == self.arguments and self.first is not UNSENT
        return {"value": self.first} | stored if is_first and not stored.get("is_stale") else stored

    def _fetch(self, arguments: Json) -> Json:
        self.state.expect_requests(self.tool.name, 1, makes_them=True)
        try:
            result = self.send(self.tool, arguments)
        except RunError as error:
            paging = self.tool.metadata.facts.paging
            if arguments == self.arguments or error.status not in (400, 404, 416):
                raise
            if paging and error.status == paging.past_end:
                return {"value": None, "past_end": True}
            advice = map_advice(f"If it always answers so past its last page, state `paging.past_end: {error.status}`.")
            message = f"A later page of {self.tool.name} failed: {str(error).rstrip('.')}. {advice}"
            raise RunError(error.stage, "incomplete_list", message, error.status) from None
        if isinstance(result, Page):
            return {"value": result.value, "next": result.next_arguments, "headers": result.headers}
        return {"value": result}


def page_key(step: int, arguments: Json, attempt: int = 0) -> str:
    return fingerprint([step, arguments, attempt])


def incomplete(tool: ToolSchema, reason: str, advice: str = "") -> RunError:
    return RunError("api", "incomplete_list", f"{tool.name} cannot be read to its end: {reason}. {advice}".rstrip())


def whole_number(value: Any) -> int | None:
    text = str(value).strip()
    return int(text) if text.isdecimal() and len(text) < 19 else None


@dataclass
class PageSignals:
    """A page's rows, and what it says of the rest of the list. None means that it does not say."""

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
    """Returns the rows of a result, or None if it has no list there."""
    head = at.removesuffix("[]")
    found = values_at(value, head) if at.endswith("[]") else []
    if found and (is_listed_map(at_path(tool.output_schema, head) or {}) or all(map(_is_keyed_by_field, found))):
        return rows_at([*map(entries_of, found)], "[][]")
    return rows_at(value, at)


def _is_keyed_by_field(value: Any) -> bool:
    """Returns whether an object lists records by one of their own values, as in `{"web": {"name": "web"}}`."""
    records = value.items() if isinstance(value, dict) else ()
    return bool(records) and all(key in map(str, members_of(record).values()) for key, record in records)


def read_reply(
    tool: ToolSchema,
    paging: Paging,
    at: str,
    arguments: Json,
    page: Page,
    first: PageSignals | None,
    parts: Sequence[str] = (),
) -> PageSignals:
    """Returns a page's rows and signals, from the map's paths first. Raises RunError if the reply is no page."""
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
    more, done = ({coerced(each, "boolean") for each in shown(role)} for role in ("more", "done"))
    if True in more or False in done or any(coerced(each, "boolean") for each in shown("more", weak=True)):
        reply.more = True
    elif False in more or True in done:
        reply.more = False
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


def _is_empty_page(value: Any, rows: list[Any] | None, marks: list[Mark], first: PageSignals | None) -> bool:
    """Returns whether a reply is an empty page. One without the list must look like an envelope, and no error."""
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
