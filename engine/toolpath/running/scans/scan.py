"""Reads a list until there is evidence of its end, and fails where there is none."""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import NEXT_PAGE
from toolpath.running.scans.pagers import STATE_PAGING, pager_of
from toolpath.running.scans.replies import (
    PAST_END,
    Key,
    Pages,
    PageSignals,
    incomplete,
    read_reply,
    rows_of,
)
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, Paging

IsEnough = Callable[[list[Any]], bool]

_ATTEMPTS = 3


def read_rows(pages: Pages, is_enough: IsEnough | None = None) -> list[Any]:
    """Returns every row of a list once, or raises RunError. `is_enough` sees each page's new rows, and may stop it."""
    tool, at = pages.tool, pages.at
    if "[]" not in at:
        return rows_of(tool, pages.get(pages.arguments, 0).value, at) or []
    if (later := pages.stored(pages.arguments).get("later")) is not None:  # an earlier release read the whole list
        rows = (row for page in (pages.first, *later) for row in rows_of(tool, page, at) or ())
        return list({fingerprint(row): row for row in rows}.values())
    before: dict[Hashable, Any] = {}
    for attempt in range(_ATTEMPTS):
        scan = Scan(pages, attempt)
        seen = scan.progress
        if scan.read(None if attempt else is_enough) or not seen.may_have_skipped:
            return scan.rows()
        if seen.lacks_keys and seen.rows.keys() == before.keys():
            raise incomplete(tool, "rows on different pages are equal, and have no key to tell them apart")
        if attempt and not seen.totals:
            # Rows are still being added in front. One that moved out of reach was met in the other attempt.
            return list((seen.rows | before | seen.rows).values())
        before = seen.rows
    raise incomplete(tool, f"rows moved between its pages in each of {_ATTEMPTS} attempts", "Narrow the call.")


class NextPage(NamedTuple):
    has_more: bool | None  # None: the page may be full, and nothing else tells
    change: Json  # of the arguments, for the next page. Empty where arguments cannot ask for it


def outlook(tool: ToolSchema, arguments: Json, at: str, result: Any) -> NextPage:
    """Returns what one reply shows of the rest of its list. Nothing is sent."""
    return Scan(Pages(RunState(calls=[]), 0, tool, arguments, at, lambda _tool, _arguments: result)).outlook()


class Scan:
    """One attempt to read a list."""

    def __init__(self, pages: Pages, attempt: int = 0) -> None:
        self._pages, self._state, self._attempt = pages, pages.state, attempt
        self._tool, self._paging = pages.tool, pages.tool.metadata.facts.paging or Paging()
        self._pager = pager_of(self._tool, self._paging, pages.arguments)
        self.progress = SeenRows(pages.key, self._pager.rows_before(), is_positional=self._pager.is_positional)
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
            fresh = self.progress.add(reply, starts_again=self._starts_again)
            self._state.check_limit(self._tool.name, "rows", len(self.progress.rows))
            if is_enough and not (self._paging.backward or self.progress.has_shifted) and is_enough(fresh):
                return True
            arguments = self._after(reply, is_new=bool(fresh))
            if arguments is not None:
                self._state.check_limit(self._tool.name, "pages", len(self._requests) + 1)
                if is_enough is None and self.progress.totals and reply.rows and not self._has_read_ahead:
                    self._read_ahead(arguments, len(reply.rows))
        return False

    def rows(self) -> list[Any]:
        return list(chain.from_iterable(self.progress.pages[:: -1 if self._paging.backward else 1]))

    def first_page(self) -> PageSignals:
        reply = self._reply(self._pages.arguments)
        assert reply is not None
        return reply

    def requests_due(self) -> int:
        """Returns the least number of further requests that the list needs, without sending any."""
        if "value" not in self._pages.stored(self._pages.arguments, self._attempt):
            return 1
        if (reply := self.first_page()).total:
            self.progress.add(reply, starts_again=False)
        following = self._after(reply, is_new=True) if self.progress.totals and reply.rows else None
        return self._pages_due(following, len(reply.rows)) if following else 0

    def outlook(self) -> NextPage:
        self.progress.add(reply := self.first_page(), starts_again=False)
        try:
            following = self._after(reply, is_new=True)
        except RunError:
            return NextPage(self._is_due(reply) or None, {})
        if following is None or not (self._is_due(reply) or self._pager.may_be_full(reply)):
            return NextPage(False, {})
        change = {name: value for name, value in following.items() if reply.arguments.get(name) != value}
        is_unsure = NEXT_PAGE in change or (
            self._paging.first != 0 and self._pager.may_repeat(replace(reply, arguments=following))
        )
        return NextPage(self._is_due(reply) or None, {} if is_unsure else change)

    def _reply(self, arguments: Json) -> PageSignals | None:
        self._requests.add(fingerprint(arguments))
        try:
            page = self._pages.get(arguments, self._attempt)
        except RunError as error:
            if error.status not in (404, 416) or not self._last_was_short():
                raise
            page = PAST_END
        if page is PAST_END:
            return None
        reply = read_reply(self._tool, self._paging, self._pages.at, arguments, page, self._first, self._pages.parts)
        self._first = self._first or reply
        return reply

    def _last_was_short(self) -> bool:
        """Returns whether the last numbered page was short. That and a 404 for the next one show the end."""
        if not (self._pager.is_positional and self._first and self.progress.lengths):
            return False
        *earlier, last = self.progress.lengths
        return last < max(earlier) if earlier else not self._pager.looks_full(self._first)

    def _after(self, reply: PageSignals, *, is_new: bool) -> Json | None:
        """Returns the next page's arguments, or None at the end. Raises RunError if more rows cannot be reached."""
        # A cursor that is a row's key never runs out, so it promises nothing.
        has_token = reply.next is not None and not self._pager.takes_row_keys and reply.more is not False
        self._is_promised = bool(reply.more or has_token or reply.page.next_arguments)
        if not self._is_due(reply) and (not reply.rows or self._shows_end(reply)):
            return None
        is_repeat = reply.rows and not (
            is_new or self._starts_again or self.progress.has_grown or self._pager.may_repeat(reply)
        )
        following = None if is_repeat else self._following(reply)
        if following and fingerprint(following) not in self._requests:
            return following
        if is_repeat and not self.progress.totals:
            if self._may_hide_rows(reply):
                raise incomplete(self._tool, "it gave a full page again", STATE_PAGING)
            if self._pager.takes_row_keys and not self._pager.is_inclusive(reply):
                raise incomplete(self._tool, "the page after its last row has only earlier rows", STATE_PAGING)
        # An empty page that hands back its own cursor is the end of a feed.
        is_idle = not reply.rows and following == reply.arguments
        is_met = self.progress.meets_total and not self.progress.lacks_rows
        self._is_promised = bool(reply.more) or (self._is_promised and not is_idle and not is_met)
        self._is_promised |= is_new and self.progress.lacks_pages(reply)
        self._check_end()
        return None

    def _following(self, reply: PageSignals) -> Json | None:
        self._starts_again, self._shows_next = False, self._shows_next or reply.shows_next
        if reply.page.next_arguments:
            self._is_named = True
            return reply.arguments | reply.page.next_arguments
        if self._pager.is_address(reply.next):
            return self._pager.at_address(reply.next)
        if self._is_named or not (reply.rows or self._is_promised):
            return None
        self._starts_again = self._pager.is_cumulative
        return self._pager.after(reply, is_due=self._is_due(reply))

    def _is_due(self, reply: PageSignals) -> bool:
        return self._is_promised or self.progress.lacks_rows or (bool(reply.rows) and self.progress.lacks_pages(reply))

    def _shows_end(self, reply: PageSignals) -> bool:
        """Returns whether a non-empty page that promises no more rows is evidence of the end."""
        if reply.more is False or self._is_named or self.progress.meets_total or self.progress.meets_pages(reply):
            return True
        if reply.shows_next or self._shows_next:
            return reply.next is None
        return (
            self._pager.is_positional and self._paging.next not in (None, NO_KEY) and not self._pager.may_be_full(reply)
        )

    def _may_hide_rows(self, repeated: PageSignals) -> bool:
        """Returns whether the server may have ignored the position. A repeated short page is just the last one."""
        *earlier, last = self.progress.lengths
        is_full = last == max(earlier) if earlier else self._pager.may_be_full(repeated)
        return is_full and len(repeated.rows) >= last

    def _check_end(self) -> None:
        progress, count = self.progress, len(self.progress.rows)
        if progress.totals and progress.may_have_skipped:
            return  # it is read again
        if progress.totals and count < progress.totals[0]:
            advice = STATE_PAGING if len(progress.pages) < 2 else "The server may cap its lists: narrow the call."
            advice += " " + map_advice("If that total counts something else, state `paging.total: none`.")
            raise incomplete(self._tool, f"it counts {progress.totals[0]:,} rows, and gave {count:,}", advice)
        if self._is_promised:
            raise incomplete(self._tool, f"it says that more follow its first {count:,} rows", STATE_PAGING)

    def _pages_due(self, following: Json, size: int) -> int:
        """Returns how many pages remain to be fetched: none if they are stored, and one if the size can grow."""
        if "value" in self._pages.stored(following, self._attempt):
            return 0
        missing = self.progress.totals[-1] - len(self.progress.rows)
        return 1 if self._pager.is_cumulative else math.ceil(missing / size)

    def _read_ahead(self, following: Json, size: int) -> None:
        """Checks the total against the run's limits, and fetches the remaining pages in parallel if it can."""
        total = self.progress.totals[-1]
        self._state.check_limit(self._tool.name, "rows", total)
        self._state.expect_requests(self._tool.name, self._pages_due(following, size))
        if self._is_named or NEXT_PAGE in following:
            return
        ahead = self._pager.ahead(following, total - self.progress.position, size)
        self._has_read_ahead = bool(ahead)
        self._state.check_limit(self._tool.name, "pages", len(self._requests) + len(ahead))
        if side_by_side := getattr(self._pages.send, "map", None):
            list(side_by_side(self._tool, lambda arguments: self._pages.get(arguments, self._attempt), ahead))


class SeenRows:
    """The distinct rows that a scan has read, and the totals that its pages reported.

    `before` is how many rows the caller's own position skips. If that is unknown, totals are ignored.
    """

    def __init__(self, key: Key | None, before: int | None, *, is_positional: bool) -> None:
        self.rows: dict[Hashable, Any] = {}
        self.pages: list[list[Any]] = []  # the new rows of each page that had some
        self.lengths: list[int] = []  # of those pages, with their repeated rows
        self.position = 0
        self.totals: list[int] = []
        self.has_grown = False  # the last total is above the one before
        self.lacks_keys = False
        self._has_fallen = self._has_changed = False
        self._key, self._before, self._is_positional = key, before, is_positional

    def add(self, reply: PageSignals, *, starts_again: bool) -> list[Any]:
        """Counts a page, and returns its new rows."""
        page = self._by_identity(reply.rows)
        is_all_new = self.rows.keys().isdisjoint(page.keys())
        fresh = page if is_all_new else {key: row for key, row in page.items() if key not in self.rows}
        if starts_again:
            self.rows, self.pages, self.lengths, self.position = {}, [], [], 0
            self.totals = self.totals[-1:] if reply.total is None else []
        self._add_total(reply)
        if added := page if starts_again else fresh:
            self.rows |= added
            self.pages.append(list(added.values()))
            self.lengths.append(len(reply.rows))
        if added or self.has_grown:
            self.position += len(reply.rows)
        return list(fresh.values())

    @property
    def lacks_rows(self) -> bool:
        if not self.totals:
            return False
        return self.position < self.totals[-1] if self._is_positional else len(self.rows) < self.totals[0]

    @property
    def meets_total(self) -> bool:
        """Whether the rows fit the total. A total below their number is stale or capped, and proves nothing."""
        return bool(self.totals) and len(self.rows) <= max(self.totals[0], self.totals[-1])

    def lacks_pages(self, reply: PageSignals) -> bool:
        return not self.totals and self._before == 0 and len(self.pages) < (reply.pages or 0)

    def meets_pages(self, reply: PageSignals) -> bool:
        return self._before == 0 and len(self.pages) == reply.pages

    @property
    def has_shifted(self) -> bool:
        return self._has_changed or self.position > len(self.rows)

    @property
    def may_have_skipped(self) -> bool:
        """Whether rows may have moved out of reach: the total fell, or rows repeated with none added."""
        if not self.has_shifted or not self.totals:
            return self.has_shifted and self._is_positional
        return len(self.rows) < self.totals[0] or (self._is_positional and self._has_fallen)

    def _add_total(self, reply: PageSignals) -> None:
        self.has_grown = False
        if reply.total is not None and reply.total >= len(reply.rows) and self._before is not None:
            total = max(0, reply.total - self._before)
            last = self.totals[-1] if self.totals else total
            self.has_grown = total > last
            self._has_fallen |= total < last
            self._has_changed |= total != last
            self.totals.append(total)

    def _by_identity(self, rows: list[Any]) -> dict[Hashable, Any]:
        keys: list[Hashable | None] = list(self._key(rows)) if self._key else [None] * len(rows)
        if None not in (page := dict(zip(keys, rows, strict=True))) and len(page) == len(rows):
            return page
        page, alike = {}, Counter[str]()
        for key, row in zip(keys, rows, strict=True):
            if key is None:  # equal rows with no key on one page are as many rows
                alike[text := fingerprint(row)] += 1
                page[text, alike[text]], self.lacks_keys = row, self._key is not None
            elif page.setdefault(key, row) != row:  # no row changes within a page, so this key is not the whole key
                page[key, fingerprint(row)] = row
        return page
