"""Reads a list until there is evidence of its end, and fails where there is none."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from toolpath.running.events import RunState
from toolpath.running.executor import NEXT_PAGE, Page
from toolpath.running.scans.kept import PAST_END, UNSENT, KeptPages, Send, fingerprint
from toolpath.running.scans.replies import Reply, incomplete, read_reply, rows_of
from toolpath.running.scans.ways import STATE_PAGING, way_of
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import Paging

Key = Callable[[Any], Hashable | None]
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
) -> list[Any]:
    """Every row at the path `at` of a call, each once, or RunError.

    `first` is the call's own result, if it was made. `key` gives a row's identity. `is_enough` gets each page's new
    rows, and may end the scan early. If `send` has a `map`, pages that a total foretells are fetched through it.
    """
    pages = KeptPages(state, step, tool, arguments, first, send)
    if "[]" not in at:
        return rows_of(tool, pages.get(arguments, 0).value, at) or []
    if earlier := pages.of_earlier_release():
        return list({fingerprint(row): row for page in earlier for row in rows_of(tool, page, at) or ()}.values())
    before: dict[Hashable, Any] = {}
    for attempt in range(_ATTEMPTS):
        scan = Scan(pages, at, key, attempt)
        scan.read(None if attempt else is_enough)
        if not scan.may_have_skipped():
            return scan.in_order()
        if attempt and not scan.totals:
            # Rows are still being added ahead of the scan. One that moved behind it was met in the other attempt.
            return list((scan.rows | before | scan.rows).values())
        before = scan.rows
    raise incomplete(tool, f"rows moved between its pages in each of {_ATTEMPTS} attempts", "Narrow the call.")


class Scan:
    """One attempt to read a list."""

    def __init__(self, pages: KeptPages, at: str, key: Key | None, attempt: int) -> None:
        self.rows: dict[Hashable, Any] = {}
        self.totals: list[int] = []  # as each page gave it, less the rows before the caller's position
        self._pages, self._at, self._key, self._attempt = pages, at, key, attempt
        self._tool, self._paging = pages.tool, pages.tool.metadata.facts.paging or Paging()
        self._way = way_of(self._tool, self._paging, pages.arguments)
        self._first: Reply | None = None
        self._by_page: list[list[Any]] = []
        self._position = 0  # how many rows came, with the repeated ones
        self._requests: set[str] = set()
        self._is_named = self._shows_next = self._has_read_ahead = self._is_cut_short = False

    def read(self, is_enough: IsEnough | None) -> None:
        arguments: Json | None = self._pages.arguments
        while arguments is not None:
            self._requests.add(fingerprint(arguments))
            page = self._pages.get(arguments, self._attempt)
            if page is PAST_END:
                return self._check_end(Reply(arguments, Page(None), []), is_promised=self._shows_next)
            reply = read_reply(self._tool, self._paging, self._at, arguments, page, self._first)
            fresh = self._add(reply)
            if is_enough and not self._paging.backward and not self._has_shifted() and is_enough(fresh):
                self._is_cut_short = True
                return None
            arguments = self._after(reply, fresh)
            if arguments is not None:
                self._check_limits(reply, is_whole=is_enough is None)
                if is_enough is None:
                    self._read_ahead(reply, arguments)
        return None

    def in_order(self) -> list[Any]:
        return [row for rows in self._by_page[:: -1 if self._paging.backward else 1] for row in rows]

    def may_have_skipped(self) -> bool:
        """A total that falls, or rows seen twice that no added row explains, mean that others moved out of reach."""
        if self._is_cut_short or not self._has_shifted():
            return False
        if not self.totals:
            return self._way.is_positional
        return len(self.rows) < self.totals[0] or (self._way.is_positional and self.totals != sorted(self.totals))

    def _has_shifted(self) -> bool:
        return self._position > len(self.rows) or (bool(self.totals) and self.totals[-1] != self.totals[0])

    def _add(self, reply: Reply) -> list[Any]:
        """Counts a page, and returns its new rows."""
        self._first = self._first or reply
        alike: Counter[str] = Counter()
        page: dict[Hashable, Any] = {}
        for row in reply.rows:
            identity = self._key(row) if self._key else None
            if identity is None:  # equal rows on one page are as many rows
                text = fingerprint(row)
                alike[text] += 1
                identity = (text, alike[text])
            page[identity] = row
        fresh = {identity: row for identity, row in page.items() if identity not in self.rows}
        self.rows |= fresh
        if reply.total is not None and (before := self._way.rows_before()) is not None:
            self.totals.append(max(0, reply.total - before))
        if self._way.is_cumulative and NEXT_PAGE not in reply.arguments and not self._is_named:
            self.rows, self._by_page, self._position = page, [list(page.values())], len(page)
            self.totals = self.totals[-1:]
        elif fresh or self._has_grown():
            self._by_page.append(list(fresh.values()))
            self._position += len(page)
        if len(self.rows) > self._pages.state.max_rows:
            raise self._past_limit("rows", self._pages.state.max_rows)
        return list(fresh.values())

    def _has_grown(self) -> bool:
        return len(self.totals) > 1 and self.totals[-1] > self.totals[-2]

    def _after(self, reply: Reply, fresh: list[Any]) -> Json | None:
        """The arguments of the next page, or None at the end of the list."""
        way = self._way
        # A cursor that is a row's key never runs out, so it promises nothing.
        has_token = reply.next is not None and "[]" not in (self._paging.next or "") and reply.more is not False
        is_promised = bool(reply.more or has_token or reply.page.next_arguments)
        is_due = is_promised or self._lacks_rows() or (bool(reply.rows) and self._lacks_pages(reply))
        is_repeat = bool(reply.rows) and not fresh and not way.may_repeat(reply) and not self._has_grown()
        following = None
        if reply.page.next_arguments or (self._is_named and not is_due):  # once it has named a page, silence is the end
            self._is_named, following = True, reply.page.next_arguments and reply.arguments | reply.page.next_arguments
        elif not is_due and (not reply.rows or self._shows_end(reply)):
            return None
        elif self._is_address(reply.next):
            following = way.at_address(reply.next)
        elif reply.rows or is_promised:
            following = way.after(reply, is_due=is_due)
        self._shows_next |= reply.shows_next
        if following and not is_repeat and fingerprint(following) not in self._requests:
            return following
        if is_repeat and not self.totals and self._may_hide_rows(reply):
            raise incomplete(self._tool, "it gave the same page again, which may be full", STATE_PAGING)
        # An empty page that hands back its own cursor is the end of a feed.
        is_idle = not reply.rows and following == reply.arguments and not reply.more
        lacks_pages = bool(fresh) and self._lacks_pages(reply)
        self._check_end(reply, is_promised=(is_promised and not is_idle) or lacks_pages)
        return None

    def _shows_end(self, reply: Reply) -> bool:
        if reply.more is False or self.totals or reply.shows_next or self._shows_next:
            # The key of a last row is no evidence, but the flag and the total are.
            return reply.more is False or bool(self.totals) or reply.next is None
        if reply.pages is not None and self._way.rows_before() == 0:
            return True
        return self._way.is_positional and bool(self._paging.next) and not self._way.may_be_full(reply)

    def _lacks_rows(self) -> bool:
        if not self.totals:
            return False
        return self._position < (self.totals[-1] if self._way.is_positional else min(self.totals[0], self.totals[-1]))

    def _lacks_pages(self, reply: Reply) -> bool:
        return not self.totals and self._way.rows_before() == 0 and len(self._by_page) < (reply.pages or 0)

    def _may_hide_rows(self, reply: Reply) -> bool:
        """A page repeats where the server ignores the position, and where it answers past the end with the last."""
        if len(self._by_page) > 1:
            return reply.rows[-1:] != self._by_page[-1][-1:]
        return self._way.may_be_full(reply)

    def _is_address(self, token: Any) -> bool:
        if not isinstance(token, str) or "[]" in (self._paging.next or ""):
            return False
        if token.startswith(("http://", "https://")) or ("?" in token and "=" in token):
            return True
        return self._paging.by == "link" or (token.startswith("/") and self._paging.by != "cursor")

    def _check_end(self, reply: Reply, *, is_promised: bool) -> None:
        """There is no way on, which is an error if rows are still due."""
        count = len(self.rows)
        if self.totals and count < self.totals[0] and not self._has_shifted():
            advice = STATE_PAGING if len(self._by_page) < 2 else "The server may cap its lists: narrow the call."
            advice += " If that total counts something else, state `paging.total: none`."
            raise incomplete(self._tool, f"it counts {self.totals[0]:,} rows, and gave {count:,}", advice)
        if reply.more or (is_promised and not (self.totals and count == self.totals[-1]) and not self._may_retry()):
            raise incomplete(self._tool, f"it says that more follow its first {count:,} rows", STATE_PAGING)

    def _may_retry(self) -> bool:
        return bool(self.totals) and self.may_have_skipped()

    def _check_limits(self, reply: Reply, *, is_whole: bool) -> None:
        state, total = self._pages.state, self.totals[-1] if self.totals and is_whole else 0
        if total > state.max_rows:
            raise self._past_limit("rows", state.max_rows)
        is_foreseen = self._way.is_positional and reply is self._first and total > state.max_pages * len(reply.rows) > 0
        if len(self._requests) >= state.max_pages or is_foreseen:
            raise self._past_limit("pages", state.max_pages)

    def _past_limit(self, unit: str, limit: int) -> RunError:
        message = f"{self._tool.name} has more than the limit of {limit:,} {unit}. Narrow it, or raise `max_{unit}`."
        return RunError("binding", f"too_many_{unit}", message)

    def _read_ahead(self, reply: Reply, following: Json) -> None:
        side_by_side = getattr(self._pages.send, "map", None)
        if side_by_side and self.totals and reply.rows and not self._has_read_ahead and not self._is_named:
            rest = self.totals[-1] - self._position
            ahead = [] if NEXT_PAGE in following else self._way.ahead(following, rest, len(reply.rows))
            ahead = ahead[: self._pages.state.max_pages - len(self._requests)]
            self._has_read_ahead = bool(ahead)
            list(side_by_side(lambda arguments: self._pages.get(arguments, self._attempt), ahead))
