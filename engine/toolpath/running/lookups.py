"""Scans the lists whose first pages a step returned, as far as a selection needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import count, pairwise
from typing import Any

from toolpath.query.columns import Row, Rows, column_of, split_key
from toolpath.query.items import Item
from toolpath.query.selecting import fingerprint, matching, passing, ranks_of
from toolpath.running.events import RunState
from toolpath.running.naming import RowNames
from toolpath.running.scans import UNSENT, IsEnough, Pages, Scan, read_rows
from toolpath.running.sending import Sender
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import values_at, with_value

_PAGES_RETRIED = 10  # most retries are for a thing that does not exist
_ROWS_THAT_SHOW_ORDER = 6  # fewer may be in order by chance


@dataclass(frozen=True)
class Lookups:
    state: RunState
    step: int
    tool: ToolSchema
    at: str  # the path of the list in each result
    send: Sender

    def read(self, roots: Rows, item: Item) -> Rows | None:
        """Returns one row for each list, with the list as its value. None if no list is found or expected there."""
        found = [values_at(root.value, self.at) for root in roots]
        is_expected = item.parts or any(each.at == f"{self.at}[]" for each in self.tool.metadata.facts.returns or ())
        if not is_expected and not all(len(each) == 1 and isinstance(each[0], list) for each in found):
            return None
        if item.each and self._is_capped(roots):
            return None
        scans = [
            (replace(root, lineage=root.lineage | {f"variant {self.step}{item.also}": at}) if item.also else root, each)
            for root in roots
            for at, each in enumerate(self._variants(dict(root.arguments), item))
        ]
        if len(scans) > 1 and self.state.max_requests and not enough_for(item, {}, ""):
            due = sum(Scan(self._pages(*scan, item)).requests_due() for scan in scans)
            self.state.expect_requests(self.tool.name, due)
        lists = list(self.send.map(self.tool, lambda scan: self._scan(*scan, item), scans))
        lists = self._with_descendants(lists, item)
        if item.retry and not matching(item, _members(lists), self.tool.name):
            lists = self._with_descendants(self._retried(scans, item), item)
        return Rows.gather(lists)

    def total(self, roots: Rows, item: Item) -> int | None:
        """Returns the sum of the server's totals, or None if a first page contradicts its total or its filter."""
        if item.walk or item.parts:
            return None
        total, shown = 0, 0
        for root in roots:
            page = Scan(self._pages(root, dict(root.arguments), item)).first_page()
            rows = Rows.of(page.rows, root.arguments)
            is_sound = 0 < len(rows) <= (page.total or 0) or page.total == len(rows)
            if not is_sound or len(passing(item, rows, self.tool.name)) < len(rows):
                return None
            total, shown = total + (page.total or 0), shown + len(rows)
        return total if total > shown else None  # or else it may only be each page's own length

    def _pages(self, root: Row, arguments: Json, item: Item) -> Pages:
        first, at = root.value if arguments == root.arguments else UNSENT, f"{self.at}[]"
        key = RowNames(self.tool, at, "").identities
        return Pages(self.state, self.step, self.tool, arguments, at, self.send, first, key, item.parts)

    def _is_capped(self, roots: Rows) -> bool:
        """Returns whether the caller set a page size. `[*]` then means those rows, and not every page."""
        paging = self.tool.metadata.facts.paging
        sizes = [size for root in roots if paging and paging.size for size in values_at(root.arguments, paging.size)]
        return any(paging and size != paging.max for size in sizes)

    def _scan(self, root: Row, arguments: Json, item: Item, is_enough: IsEnough | None = None) -> Row:
        rows = read_rows(self._pages(root, arguments, item), is_enough or enough_for(item, arguments, self.tool.name))
        return Row(self._asked_for(rows, arguments), root.lineage, None, arguments)

    def _asked_for(self, rows: list[Any], arguments: Json) -> list[Any]:
        """Returns exactly the rows whose keys a batch read was sent. Raises RunError if one is missing."""
        facts = self.tool.metadata.facts
        for returns in (each for each in facts.returns or () if each.covers == "one" and each.at == f"{self.at}[]"):
            for place, taken in facts.parameters.items():
                entity, path = split_key((taken.is_ or [""])[0])
                sent = next(iter(values_at(arguments, place)), None)
                sent = sent.split(taken.joins) if taken.joins and isinstance(sent, str) else sent
                if entity == returns.entity and isinstance(sent, list):
                    column = column_of(path, self.tool.metadata.entities[entity], returns)
                    by_key = {str(key): row for row in rows for key in Row(row).scalars(column)}
                    if absent := [key for key in sent if str(key) not in by_key]:
                        raise RunError("api", "not_found", f"{self.tool.name} gave no {entity} for {absent[0]!r}.")
                    return [by_key[key] for key in dict.fromkeys(map(str, sent))]
        return rows

    def _variants(self, arguments: Json, item: Item) -> list[Json]:
        """Returns the call's own arguments, and then a copy for each further value in `also`."""
        variants = [arguments]
        for place in dict(item.also):
            values = [value for at, value in item.also if at == place]
            variants += [with_value(each, place, value, self.tool.parameters) for each in variants for value in values]
        return variants

    def _with_descendants(self, lists: list[Row], item: Item) -> list[Row]:
        """Returns the lists, and with `walk` those below them, breadth first. Each is read once, so cycles end."""
        if not item.walk:
            return lists
        (place, column), name, level = item.walk, self.tool.name, lists

        def request(arguments: Mapping[str, Any]) -> str:
            return fingerprint([_without(dict(arguments), place), *map(str, values_at(arguments, place))])

        seen = {request(each.arguments) for each in lists}
        while level:
            scans = []
            for row in matching(Item(conditions=item.into, scales=item.scales), _members(level), name):
                if not (keys := row.scalars(column)):
                    raise RunError("binding", "missing_field", f"A row of {name} has no {column} to list its own by.")
                if request(arguments := with_value(row.arguments, place, keys[0], self.tool.parameters)) not in seen:
                    seen.add(request(arguments))
                    scans.append((Row(None, row.lineage), arguments))
            self.state.check_limit(name, "pages", len(seen))
            level = list(self.send.map(self.tool, lambda scan: self._scan(*scan, item), scans))
            lists = lists + level
            self.state.check_limit(name, "rows", sum(len(each.value) for each in lists))
        return [replace(each, lineage=each.lineage | {f"walk {self.step}{item}": at}) for at, each in enumerate(lists)]

    def _retried(self, scans: list[tuple[Row, Json]], item: Item) -> list[Row]:
        """Returns the lists read again without the text filters, which a server may match case-sensitively."""
        lists = []
        for root, arguments in scans:
            for place in item.retry:
                arguments = _without(arguments, place)
            try:
                lists.append(self._scan(root, arguments, item, _page_limit()))
            except RunError as error:
                message = (
                    f"{self.tool.name} has no match for its {', '.join(item.retry)} as spelled, but may have one in "
                    f"another case. Check the spelling. {error}"
                )
                raise RunError("api", "incomplete_list", message, error.status) from None
        return lists


def _members(lists: list[Row]) -> Rows:
    return Rows.gather([Row(value, each.lineage, None, each.arguments) for each in lists for value in each.value])


def _page_limit() -> IsEnough:
    pages = count(1)

    def is_enough(_rows: list[Any]) -> bool:
        if next(pages) > _PAGES_RETRIED:
            raise RunError("binding", "too_many_pages", "The list is too long to be read without its filter.")
        return False

    return is_enough


def _without(arguments: Json, place: str) -> Json:
    """Returns the arguments without the value at a place, and without any object that this leaves empty."""
    name, _, rest = (place, "", "") if place in arguments else place.partition(".")
    others = {key: value for key, value in arguments.items() if key != name}
    inner = _without(arguments[name], rest) if rest and isinstance(arguments.get(name), dict) else None
    return others | {name: inner} if inner else others


def enough_for(item: Item, arguments: Mapping[str, Any], where: str) -> IsEnough | None:
    """Returns the test that ends a scan early, or None. Only the top rows of a server-ordered list have one."""
    if item.walk or item.parts:
        return None
    if item.index is not None and item.index >= 0:
        wanted = item.index + 1
    elif isinstance(item.take, int) and item.key is None and (item.is_presorted or not item.sort):
        wanted = item.skip + item.take
    else:
        return None
    seen: list[Any] = []
    matches: list[Any] = []

    def is_enough(page: list[Any]) -> bool:
        rows = Rows.of(page, arguments)
        seen.extend(rank for rank in ranks_of(item, rows, where) if rank is not None)
        kept = ranks_of(item, passing(item, rows, where), where)
        matches.extend(rank for rank in kept if rank is not None or not item.sort)
        if len(matches) < wanted or not item.sort:
            return len(matches) >= wanted
        return _is_in_order(seen[:: -1 if item.sort.startswith("-") else 1]) and seen[-1] != matches[wanted - 1]

    return is_enough


def _is_in_order(ranks: list[Any]) -> bool:
    """Returns whether the rows so far prove the server's order. Servers collate text differently, so it never does."""
    is_plain = all(isinstance(each, int | float) for each in ranks) or all(isinstance(each, datetime) for each in ranks)
    return is_plain and len(set(ranks)) >= _ROWS_THAT_SHOW_ORDER and all(a <= b for a, b in pairwise(ranks))
