"""Reads a list until there is evidence of its end, and fails where there is none."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import NEXT_PAGE
from toolpath.running.scans.kept import PAST_END, UNSENT, KeptPages, Send
from toolpath.running.scans.replies import PageSignals, incomplete, read_reply, rows_of
from toolpath.running.scans.tally import Key, Tally
from toolpath.running.scans.ways import STATE_PAGING, way_of
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, Paging

IsEnough = Callable[[list[Any]], bool]

_ATTEMPTS = 3


def read_rows(
    state: RunState,
    step: int,
    tool: ToolSchema,
    arguments: Json,
    at: str,
    send: Send,
    *,
    first: Any = UNSENT,
    key: Key | None = None,
    is_enough: IsEnough | None = None,
    parts: Sequence[str] = (),
) -> list[Any]:
    """Every row at the path `at` of a call, each once, or RunError.

    `first` is the call's own result, if it was made. `key` identifies a page's rows. `is_enough` gets each page's new
    rows, and may end the scan early. If `send` has a `map`, pages that a total foretells are fetched through it.
    `parts` are further paths in each reply whose lists belong to the same one.
    """
    pages = KeptPages(state, step, tool, arguments, first, send)
    if "[]" not in at:
        return rows_of(tool, pages.get(arguments, 0).value, at) or []
    if earlier := pages.of_earlier_release():
        return list({fingerprint(row): row for page in earlier for row in rows_of(tool, page, at) or ()}.values())
    before: dict[Hashable, Any] = {}
    for attempt in range(_ATTEMPTS):
        scan = Scan(pages, at, key, attempt, parts)
        tally = scan.tally
        if scan.read(None if attempt else is_enough) or not tally.may_have_skipped:
            return scan.rows()
        if attempt and not tally.totals:
            # Rows are still being added in front. One that moved out of reach was met in the other attempt.
            return list((tally.rows | before | tally.rows).values())
        before = tally.rows
    raise incomplete(tool, f"rows moved between its pages in each of {_ATTEMPTS} attempts", "Narrow the call.")


class Outlook(NamedTuple):
    has_more: bool | None  # None: the page may be full, and nothing else tells
    change: Json  # of the arguments, for the next page. Empty where arguments cannot ask for it


def outlook(tool: ToolSchema, arguments: Json, at: str, result: Any) -> Outlook:
    """What one reply shows of the rest of its list. Nothing is sent."""
    pages = KeptPages(RunState(calls=[]), 0, tool, arguments, UNSENT, lambda _tool, _arguments: result)
    return Scan(pages, at, None, 0).outlook()


class Scan:
    """One attempt to read a list."""

    def __init__(self, pages: KeptPages, at: str, key: Key | None, attempt: int, parts: Sequence[str] = ()) -> None:
        self._pages, self._state, self._at, self._parts, self._attempt = pages, pages.state, at, parts, attempt
        self._tool, self._paging = pages.tool, pages.tool.metadata.facts.paging or Paging()
        self._way = way_of(self._tool, self._paging, pages.arguments)
        self.tally = Tally(key, self._way.rows_before(), is_positional=self._way.is_positional)
        self._first: PageSignals | None = None
        self._requests: set[str] = set()
        self._is_promised = False  # the last page said that more follow
        self._is_named = False  # the executor has named a next page, so its silence is the end
        self._shows_next = False  # a page has had a place for a cursor, so one without it is the last
        self._starts_again = False
        self._has_read_ahead = False

    def read(self, is_enough: IsEnough | None) -> bool:
        """Returns whether `is_enough` ended it."""
        arguments: Json | None = self._pages.arguments
        while arguments is not None:
            reply = self._reply(arguments)
            if reply is None:
                self._check_end()
                break
            fresh = self.tally.add(reply, starts_again=self._starts_again)
            self._state.check_limit(self._tool.name, "rows", len(self.tally.rows))
            if is_enough and not (self._paging.backward or self.tally.has_shifted) and is_enough(fresh):
                return True
            arguments = self._after(reply, is_new=bool(fresh))
            if arguments is not None:
                self._state.check_limit(self._tool.name, "pages", len(self._requests) + 1)
                if is_enough is None and self.tally.totals and reply.rows and not self._has_read_ahead:
                    self._read_ahead(arguments, len(reply.rows))
        return False

    def rows(self) -> list[Any]:
        return list(chain.from_iterable(self.tally.pages[:: -1 if self._paging.backward else 1]))

    def first_page(self) -> PageSignals:
        reply = self._reply(self._pages.arguments)
        assert reply is not None
        return reply

    def requests_due(self) -> int:
        """How many more requests the list needs at least, as far as is known without one."""
        if not self._pages.has(self._pages.arguments, self._attempt):
            return 1
        if (reply := self.first_page()).total:
            self.tally.add(reply, starts_again=False)
        following = self._after(reply, is_new=True) if self.tally.totals and reply.rows else None
        return self._pages_due(following, len(reply.rows)) if following else 0

    def outlook(self) -> Outlook:
        self.tally.add(reply := self.first_page(), starts_again=False)
        try:
            following = self._after(reply, is_new=True)
        except RunError:
            return Outlook(self._is_due(reply) or None, {})
        if following is None or not (self._is_due(reply) or self._way.may_be_full(reply)):
            return Outlook(False, {})
        change = {name: value for name, value in following.items() if reply.arguments.get(name) != value}
        is_unsure = NEXT_PAGE in change or (
            self._paging.first != 0 and self._way.may_repeat(replace(reply, arguments=following))
        )
        return Outlook(self._is_due(reply) or None, {} if is_unsure else change)

    def _reply(self, arguments: Json) -> PageSignals | None:
        self._requests.add(fingerprint(arguments))
        page = self._pages.get(arguments, self._attempt)
        if page is PAST_END:
            return None
        reply = read_reply(self._tool, self._paging, self._at, arguments, page, self._first, self._parts)
        self._first = self._first or reply
        return reply

    def _after(self, reply: PageSignals, *, is_new: bool) -> Json | None:
        """The arguments of the next page. None at the end of the list, and RunError where there is no way on."""
        # A cursor that is a row's key never runs out, so it promises nothing.
        has_token = reply.next is not None and not self._way.takes_row_keys and reply.more is not False
        self._is_promised = bool(reply.more or has_token or reply.page.next_arguments)
        if not self._is_due(reply) and (not reply.rows or self._shows_end(reply)):
            return None
        is_repeat = reply.rows and not (
            is_new or self._starts_again or self.tally.has_grown or self._way.may_repeat(reply)
        )
        following = None if is_repeat else self._following(reply)
        if following and fingerprint(following) not in self._requests:
            return following
        if is_repeat and not self.tally.totals and self._may_hide_rows(reply):
            raise incomplete(self._tool, "it gave a full page again", STATE_PAGING)
        # An empty page that hands back its own cursor is the end of a feed.
        is_idle = not reply.rows and following == reply.arguments
        is_met = self.tally.meets_total and not self.tally.lacks_rows
        self._is_promised = bool(reply.more) or (self._is_promised and not is_idle and not is_met)
        self._is_promised |= is_new and self.tally.lacks_pages(reply)
        self._check_end()
        return None

    def _following(self, reply: PageSignals) -> Json | None:
        self._starts_again, self._shows_next = False, self._shows_next or reply.shows_next
        if reply.page.next_arguments:
            self._is_named = True
            return reply.arguments | reply.page.next_arguments
        if self._way.is_address(reply.next):
            return self._way.at_address(reply.next)
        if self._is_named or not (reply.rows or self._is_promised):
            return None
        self._starts_again = self._way.is_cumulative
        return self._way.after(reply, is_due=self._is_due(reply))

    def _is_due(self, reply: PageSignals) -> bool:
        return self._is_promised or self.tally.lacks_rows or (bool(reply.rows) and self.tally.lacks_pages(reply))

    def _shows_end(self, reply: PageSignals) -> bool:
        """Whether a page with rows, after which none are due, is evidence of the end."""
        if reply.more is False or self._is_named or self.tally.meets_total or self.tally.meets_pages(reply):
            return True
        if reply.shows_next or self._shows_next:
            return reply.next is None
        return self._way.is_positional and self._paging.next not in (None, NO_KEY) and not self._way.may_be_full(reply)

    def _may_hide_rows(self, repeated: PageSignals) -> bool:
        """A server may ignore the position, or answer past the end with its last page. Only a short page tells."""
        *earlier, last = self.tally.lengths
        is_full = last == max(earlier) if earlier else self._way.may_be_full(repeated)
        return is_full and len(repeated.rows) >= last

    def _check_end(self) -> None:
        tally, count = self.tally, len(self.tally.rows)
        if tally.totals and tally.may_have_skipped:
            return  # it is read again
        if tally.totals and count < tally.totals[0]:
            advice = STATE_PAGING if len(tally.pages) < 2 else "The server may cap its lists: narrow the call."
            advice += " " + map_advice("If that total counts something else, state `paging.total: none`.")
            raise incomplete(self._tool, f"it counts {tally.totals[0]:,} rows, and gave {count:,}", advice)
        if self._is_promised:
            raise incomplete(self._tool, f"it says that more follow its first {count:,} rows", STATE_PAGING)

    def _pages_due(self, following: Json, size: int) -> int:
        """None are for a list that another selection has read, and one may do where the size can grow."""
        if self._pages.has(following, self._attempt):
            return 0
        return 1 if self._way.is_cumulative else math.ceil((self.tally.totals[-1] - len(self.tally.rows)) / size)

    def _read_ahead(self, following: Json, size: int) -> None:
        """A total foretells whether the limits will do, and which pages there are."""
        total = self.tally.totals[-1]
        self._state.check_limit(self._tool.name, "rows", total)
        self._state.expect_requests(self._tool.name, self._pages_due(following, size))
        if self._is_named or NEXT_PAGE in following:
            return
        ahead = self._way.ahead(following, total - self.tally.position, size)
        self._has_read_ahead = bool(ahead)
        self._state.check_limit(self._tool.name, "pages", len(self._requests) + len(ahead))
        if side_by_side := getattr(self._pages.send, "map", None):
            list(side_by_side(self._tool, lambda arguments: self._pages.get(arguments, self._attempt), ahead))
