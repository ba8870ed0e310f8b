"""Tests how each list is paginated: the scheme, the first position, the largest page size, and the next cursor."""

from typing import Any

from toolpath.learning.probing.api import ProbedSource
from toolpath.learning.probing.crawl import Crawl, Sample
from toolpath.learning.probing.tools import is_harmless
from toolpath.running.scans.replies import whole_number
from toolpath_ingest.inference.paging.envelopes import header_marks, marks_in
from toolpath_ingest.model.map import FactPath, Paging
from toolpath_ingest.model.paths import values_at

_MAX_NUMBERS = 5  # parameters that are tried as a position


def check_paging(crawl: Crawl, api: ProbedSource) -> None:
    for base, *_ in crawl.lists(api):
        paging, path = base.tool.paging, ("tools", base.tool.name, "paging")
        is_stuck = base.error and base.error.code == "incomplete_list" and not (paging.parameter or paging.next)
        if len(base.rows) < 2 and base.error is None:
            if paging.by not in (None, "none"):
                api.untested((*path, "by"), "It has too few rows.")
        elif paging.by in ("page", "offset") and paging.parameter and base.rows:
            _check_positions(api, base, paging, path)
        elif base.rows and is_stuck:
            _find_paging(api, base, path)
        elif base.rows:
            _check_cursor(api, base, paging, path)


def _find_paging(api: ProbedSource, base: Sample, path: FactPath) -> None:
    """Tries the integer parameters of a list that has more rows and no known pagination."""
    known = base.tool.facts.parameters
    numbers = [each for each in base.tool.arguments if each.type == "integer" and each.place not in known]
    found: dict[str, Any] = {}
    for place in [each.place for each in numbers if is_harmless(each)][:_MAX_NUMBERS]:
        tried = [base.vary({place: value}, 1) for value in range(3)]
        zero, one, two = (each.ids for each in tried)
        if any(each.rows and each.total != base.total for each in tried[1:]):
            continue  # a filter also gives other rows, but changes their number
        if (one, two) == (base.ids[:1], base.ids[:2]):
            found["size"] = place
        elif len(base.ids) > 2 and (one[:2], two[:1]) == (base.ids[1:3], base.ids[2:3]):
            found |= {"by": "offset", "parameter": place, "first": 0}
        elif base.ids in (zero, one) and (later := two if one == base.ids else one) and {*later}.isdisjoint(base.ids):
            found |= {"by": "page", "parameter": place, "first": int(one == base.ids)}
    for key, value in found.items() if "by" in found else ():
        api.record((*path, key), value, len(base.rows), f"`{found['parameter']}` leads to its other rows.")
    api.untested((*path, "by"), "It has more rows, and no parameter led to them. State how it pages.")


def _check_size(api: ProbedSource, base: Sample, paging: Paging, path: FactPath, *, has_more: bool) -> None:
    """Records `max` if the first page is shorter than requested and more rows follow."""
    asked = whole_number(next(iter(values_at(base.arguments, paging.size)), None)) if paging.size else None
    length = base.lengths[0]
    if asked and length == paging.max:
        api.confirm((*path, "max"), length)
    elif asked and has_more and 1 < length < asked and length == max(base.lengths):
        api.record((*path, "max"), length, length, f"It gave {length} rows for {asked}, and had more.")


def _check_positions(api: ProbedSource, base: Sample, paging: Paging, path: FactPath) -> None:
    """Tests pagination by page or offset, by asking for small pages at known positions."""

    def page(position: int, size: int = 1) -> list[str]:
        values = {paging.parameter or "": position} | ({paging.size: size} if paging.size else {})
        return base.vary(values, 1).ids

    head, second = base.ids[0], page(1)
    first = int(second[:1] == [head])
    if first:
        second = page(2)
    # Rows that tie in a sort may come in another order at another size, so a correction must hold at the same size.
    is_unsure = first != paging.first and paging.size and base.vary({paging.size: 1}, 1).ids[:1] != [head]
    if is_unsure or (not first and page(0)[:1] != [head]):
        return api.untested((*path, "first"), "Its rows came in another order each time.")
    if second[:1] == [head]:
        if len(base.rows) > len(second) and len(base.pages) == 1:  # else it may answer past its end with its last page
            api.record((*path, "by"), "none", len(base.rows), f"It ignores `{paging.parameter}`.")
        return api.untested((*path, "by"), f"`{paging.parameter}` did not move it.")
    # Pages of three tell a page's number from a row's, even if a row is added meanwhile.
    moved = page(first + 1, 3) if paging.size and base.lengths[0] >= 3 and len(base.rows) > 3 else None
    way = "offset" if moved == base.ids[1:4] else "page" if moved == base.ids[3:6] else None
    if way and way != paging.by and page(first, 3) != base.ids[:3]:
        way = None
    if way and way != paging.by:
        api.record((*path, "by"), way, len(base.rows), f"`{paging.parameter}` counts {way}s.")
        api.record((*path, "parameter"), paging.parameter, len(base.rows))
    elif second or way:
        api.confirm((*path, "by"), len(base.rows))
    if paging.size or paging.by == "page" or first == paging.first:
        api.record((*path, "first"), first, len(base.rows), f"`{paging.parameter}` counts from {first}.")
    has_more = len(base.rows) > base.lengths[0]
    if not has_more and paging.by == "page" and first != paging.first:  # the scan passed over its second page
        has_more = bool({*base.vary({paging.parameter or "": first + 1}, 1).ids} - {*base.ids})
    return _check_size(api, base, paging, path, has_more=has_more)


def _check_cursor(api: ProbedSource, base: Sample, paging: Paging, path: FactPath) -> None:
    """Tests pagination by cursor or link. A list of one page is read again as two, which must have the same rows."""
    paged, is_one_page = base, len(base.rows) == base.lengths[0]
    _check_size(api, base, paging, path, has_more=not is_one_page)
    if is_one_page and paging.size and paging.by != "none":
        paged = base.vary({paging.size: -(-len(base.rows) // 2)})
    is_whole = paged.error is None or paged.error.code == "too_many_pages"
    if not (is_whole and paged.rows and len(paged.rows) > paged.lengths[0] and {*base.ids} <= {*paged.ids}):
        if paging.by not in (None, "none") or base.error:
            api.untested(
                (*path, "by"), "It could not be read to its end." if paged.error else "It showed no second page."
            )
        return
    page = paged.pages[0]
    marks = marks_in(page.value, base.tool.returns.at) + header_marks(page.headers or ())
    place = paging.next or next((each.place for each in marks if each.role == "next" and not each.is_weak), None)
    if place:
        way = paging.by if paging.by == "cursor" else "link"
        api.record((*path, "by"), way, len(paged.rows), "Its replies lead to a next page.")
        api.record((*path, "next"), place, len(paged.rows), "Its replies lead to the next page there.")
