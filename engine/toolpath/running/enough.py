"""When a list need not be read to its end. Each test is given every page's new items in turn."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from toolpath.query.items import Item
from toolpath.query.selecting import Found, named, passes, rank_of

_RANKED_PAGES = 5  # a search puts the best first, so a read looks no further for a name that it has found

IsEnough = Callable[[list[Any]], bool]


def enough_for(item: Item, *, is_lenient: bool) -> IsEnough:
    """Only the top of a list that the server ordered can do without the rest of it."""
    if is_lenient:
        return _name_is_found(item)
    if item.index is not None and item.index >= 0:
        return _top_is_read(item, item.index + 1)
    if isinstance(item.take, int) and not (item.key or item.distinct):
        if item.is_presorted:
            return _sorted_top_is_read(item, item.skip + item.take)
        if not item.sort:
            return _top_is_read(item, item.skip + item.take)
    return lambda _: False


def _name_is_found(item: Item) -> IsEnough:
    pages, matches = 0, 0

    def is_enough(members: list[Any]) -> bool:
        nonlocal pages, matches
        pages += 1
        matches += len(named(item, [Found(member, {}) for member in members]))
        return matches > 0 and pages >= _RANKED_PAGES

    return is_enough


def _top_is_read(item: Item, wanted: int) -> IsEnough:
    matches = 0

    def is_enough(members: list[Any]) -> bool:
        nonlocal matches
        matches += sum(passes(item, member) for member in members)
        return matches >= wanted

    return is_enough


def _sorted_top_is_read(item: Item, wanted: int) -> IsEnough:
    """The items must bear out the order, and go past any tie for the last place. Servers order texts in their own
    ways, so only numbers and times count."""
    sign = -1 if (item.sort or "").startswith("-") else 1
    seen: list[float] = []
    matching: list[float] = []
    is_in_order = True

    def is_enough(members: list[Any]) -> bool:
        nonlocal is_in_order
        start = max(len(seen) - 1, 0)
        for member in members:
            match rank_of(item, Found(member, {})):
                case (0, number):
                    seen.append(sign * number)
                    if passes(item, member):
                        matching.append(seen[-1])
                case (_, _):
                    is_in_order = False
        is_in_order = is_in_order and all(first <= second for first, second in pairwise(seen[start:]))
        return is_in_order and len(matching) >= wanted and seen[-1] > matching[wanted - 1]

    return is_enough
