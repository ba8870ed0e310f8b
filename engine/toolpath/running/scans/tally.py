"""The rows that a scan has met, each once, against the totals that its pages gave."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from toolpath.query.selecting import fingerprint
from toolpath.running.scans.replies import PageSignals

Key = Callable[[list[Any]], Sequence[Hashable | None]]  # the identity of each of a page's rows


class Tally:
    """`before` is how many rows the caller's own position passes over. Where that is not known, totals are no use."""

    def __init__(self, key: Key | None, before: int | None, *, is_positional: bool) -> None:
        self.rows: dict[Hashable, Any] = {}
        self.pages: list[list[Any]] = []  # the new rows of each page that had some
        self.lengths: list[int] = []  # of those pages, with their repeated rows
        self.position = 0
        self.totals: list[int] = []
        self.has_grown = False  # the last total is above the one before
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
        """A total below the rows that came is stale or capped, and shows no end."""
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
        """A total that falls, or repeats that no added row explains, mean that other rows moved out of reach."""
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
        alike: Counter[str] = Counter()
        for at in [at for at, key in enumerate(keys) if key is None]:
            alike[text := fingerprint(rows[at])] += 1  # equal rows with no key on one page are as many rows
            keys[at] = (text, alike[text])
        return dict(zip(keys, rows, strict=True))
