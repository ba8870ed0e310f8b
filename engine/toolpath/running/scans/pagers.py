"""One class for each style of pagination. Each gives the arguments that fetch the page after a reply."""

import math
from typing import Any
from urllib.parse import parse_qsl

from toolpath.running.executor import NEXT_PAGE, PageUrl
from toolpath.running.scans.replies import PageSignals, incomplete, whole_number
from toolpath_cypher.errors import map_advice
from toolpath_ingest.inference.paging.envelopes import HEADER
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, Paging
from toolpath_ingest.model.paths import values_at, with_value
from toolpath_ingest.model.schema import at_path

STATE_PAGING = map_advice("State how it pages, as in `paging: {by: page, parameter: NAME}`.")
_USUAL_SIZES = (10, 20, 25, 30, 50, 250)  # and each hundred
_FIRST_LIMIT = 100


class Pager:
    """A list with no paging, or one whose replies give the next address."""

    is_positional = False  # a row that is added or removed moves the others between pages
    is_cumulative = False  # each reply starts again at the first row

    def __init__(self, tool: ToolSchema, paging: Paging, arguments: Json) -> None:
        self.tool, self.paging, self.arguments = tool, paging, arguments
        self.takes_row_keys = "[]" in (paging.next or "")

    def after(self, reply: PageSignals, *, is_due: bool) -> Json | None:
        """Returns the next page's arguments, or None if there are none. `is_due` says that more rows are promised."""
        if self.paging.by in ("cursor", "link") and not is_due and self._may_hide_its_cursor(reply):
            advice = map_advice("State where its replies have the cursor, as `paging.next`.")
            advice = "Select `pageInfo { hasNextPage endCursor }` too." if self.tool.metadata.graphql else advice
            raise incomplete(self.tool, f"a page of {len(reply.rows)} rows may be full, and shows no cursor", advice)
        return None

    def ahead(self, following: Json, rows: int, size: int) -> list[Json]:
        """Returns the arguments of each page from `following` on that `rows` more rows need, if they are known."""
        return []

    def may_repeat(self, reply: PageSignals) -> bool:
        return False

    def is_inclusive(self, reply: PageSignals) -> bool:
        """Returns whether a page holds only the row whose key was sent as its cursor."""
        return len(reply.rows) == 1 and str(reply.next) == str(self.value(reply.arguments, self.paging.parameter))

    def rows_before(self) -> int | None:
        """Returns how many rows the caller's own position skips, or None if that is not known."""
        return 0 if self.value(self.arguments, self.paging.parameter) in (None, "", self.paging.first) else None

    def may_be_full(self, reply: PageSignals) -> bool:
        """Returns whether a page is as long as was requested, or as a server's silent cap might be."""
        asked, length = self.size(reply.arguments), len(reply.rows)
        return length > 1 if asked is None else length >= asked or _is_usual_size(length)

    def looks_full(self, reply: PageSignals) -> bool:
        """Returns whether a page is as long as was requested, or has a length that is a usual page size."""
        return len(reply.rows) >= (self.size(reply.arguments) or math.inf) or _is_usual_size(len(reply.rows))

    def size(self, arguments: Json) -> int | None:
        return whole_number(self.value(arguments, self.paging.size)) or self.default_size()

    def default_size(self) -> int | None:
        schema = at_path(self.tool.parameters, self.paging.size) if self.paging.size else None
        return whole_number((schema or {}).get("default")) or None

    def value(self, arguments: Json, place: str | None) -> Any:
        return next(iter(values_at(arguments, place)), None) if place else None

    def moved(self, arguments: Json, position: Any) -> Json:
        return with_value(arguments, self.paging.parameter or "", position, self.tool.parameters)

    def is_address(self, token: Any) -> bool:
        if not isinstance(token, str) or self.takes_row_keys:
            return False
        is_path = "/" in token if self.paging.by == "link" else token.startswith("/") and self.paging.by != "cursor"
        return is_path or token.startswith(("http://", "https://")) or "=" in token.partition("?")[2]

    def at_address(self, address: str) -> Json:
        """Returns the arguments for a next URL: plain ones if it sets only declared parameters, else the URL."""
        inputs = self.tool.metadata.api_contract.consumes
        declared = {each.wire_name: each for each in inputs if each.location in ("query", "argument")}
        pairs = parse_qsl(address.partition("#")[0].partition("?")[2])
        given = {
            declared[name].name: text for name, text in pairs if name in declared and declared[name].role != "auth"
        }
        is_plain = self.paging.parameter in given and all(name in declared for name, _ in pairs)
        if is_plain or not self.tool.metadata.openapi:
            moving = (self.paging.parameter, self.paging.size)
            return self.arguments | {
                name: int(text) if self.is_positional and str(whole_number(text)) == text and name in moving else text
                for name, text in given.items()
                if name in moving or name not in self.arguments
            }
        in_query = {each.name for each in declared.values()}  # the address has its own query
        others = {name: value for name, value in self.arguments.items() if name not in in_query}
        return others | {NEXT_PAGE: PageUrl(address)}

    def _may_hide_its_cursor(self, reply: PageSignals) -> bool:
        """Returns whether a cursor may exist unseen: its path is unknown, or the executor or selection drops it."""
        place = self.paging.next or NO_KEY
        if self.tool.metadata.graphql and self.paging.more:
            return True
        is_dropped = place.startswith(HEADER) and reply.page.headers is None
        is_unseen = place == NO_KEY or is_dropped or self.takes_row_keys or bool(self.tool.metadata.graphql)
        return is_unseen and self.looks_full(reply)


class LimitPager(Pager):
    """A list that takes only a size. A full reply is asked for again with a larger one."""

    is_cumulative = True

    def after(self, reply: PageSignals, *, is_due: bool) -> Json | None:
        asked, length, largest = self.size(reply.arguments), len(reply.rows), self.paging.max
        is_short = asked is not None and length < asked
        if not length or (is_short and is_due):
            return None
        if is_short:
            if largest or asked == self.default_size() or not (_is_usual_size(length) or length == self.default_size()):
                return None
            advice = map_advice(f"State `paging.max` if `{self.paging.size}` may be larger.") + f" {STATE_PAGING}"
            raise incomplete(self.tool, f"it gave {length} rows for {asked}, which looks like a cap", advice)
        larger = largest or max(reply.total or 0, _FIRST_LIMIT if length < _FIRST_LIMIT else 10 * length)
        if asked is not None and length > asked and not is_due:
            return None  # it ignores the size
        if larger <= length:
            raise incomplete(
                self.tool, f"its reply is full at the largest `{self.paging.size}`, {larger}", STATE_PAGING
            )
        return with_value(reply.arguments, self.paging.size or "", larger, self.tool.parameters)


class CursorPager(Pager):
    """Each reply has a token for the next page, or its last row's key is one."""

    def after(self, reply: PageSignals, *, is_due: bool) -> Json | None:
        return super().after(reply, is_due=is_due) if reply.next is None else self.moved(self.arguments, reply.next)


class OffsetPager(Pager):
    is_positional = True

    def after(self, reply: PageSignals, *, is_due: bool) -> Json | None:
        position = self._position(reply.arguments)
        named = whole_number(reply.next) or 0
        return self.moved(self.arguments, named if named > position else position + len(reply.rows))

    def ahead(self, following: Json, rows: int, size: int) -> list[Json]:
        start = self._position(following)
        return [self.moved(following, position) for position in range(start, start + rows, size)]

    def rows_before(self) -> int | None:
        return max(0, self._position(self.arguments) - self._position({}))

    def _position(self, arguments: Json) -> int:
        given = whole_number(self.value(arguments, self.paging.parameter))
        return whole_number(self.paging.first) or 0 if given is None else given


class NumberedPager(Pager):
    """Where nothing says whether pages count from 0 or from 1, page 1 is read second, and may be the first again."""

    is_positional = True

    def after(self, reply: PageSignals, *, is_due: bool) -> Json | None:
        known = (self._number(reply.arguments), reply.number if reply.number in (0, 1) else None, self.paging.first)
        number = next((whole_number(each) for each in known if each is not None), None)
        return self.moved(self.arguments, (number or 0) + 1)

    def ahead(self, following: Json, rows: int, size: int) -> list[Json]:
        start = self._number(following) or 0
        numbers = range(start, start + math.ceil(rows / size)) if start > 1 else ()
        return [self.moved(following, number) for number in numbers]

    def may_repeat(self, reply: PageSignals) -> bool:
        return self._number(reply.arguments) == 1

    def rows_before(self) -> int | None:
        number = self._number(self.arguments) or 0
        return 0 if number == 0 or (number == 1 and self.paging.first != 0) else None

    def _number(self, arguments: Json) -> int | None:
        return whole_number(self.value(arguments, self.paging.parameter))


def pager_of(tool: ToolSchema, paging: Paging, arguments: Json) -> Pager:
    pagers: dict[str | None, type[Pager]] = {"page": NumberedPager, "offset": OffsetPager, "cursor": CursorPager}
    if paging.parameter and paging.by in pagers:
        return pagers[paging.by](tool, paging, arguments)
    return (LimitPager if paging.size and paging.by != "link" else Pager)(tool, paging, arguments)


def _is_usual_size(length: int) -> bool:
    return length in _USUAL_SIZES or (length > 0 and length % 100 == 0)
