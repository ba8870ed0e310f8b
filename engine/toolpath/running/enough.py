"""When a list need not be read to its end. A test is given each page's new rows in turn."""

from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise
from typing import Any

from toolpath.query.columns import Row
from toolpath.query.items import Item
from toolpath.query.selecting import passing, with_ranks
from toolpath.running.scans import IsEnough

_ROWS_THAT_SHOW_ORDER = 6  # fewer may be in order by chance


def enough_for(item: Item, arguments: Mapping[str, Any], where: str) -> IsEnough | None:
    """Only the top of a list that the server ordered can do without the rest of it."""
    if item.index is not None and item.index >= 0:
        wanted = item.index + 1
    elif isinstance(item.take, int) and item.key is None and (item.is_presorted or not item.sort):
        wanted = item.skip + item.take
    else:
        return None
    seen: list[Any] = []
    matches: list[Any] = []

    def is_enough(page: list[Any]) -> bool:
        rows = [Row(each, arguments=arguments) for each in page]
        seen.extend(rank for rank, _ in with_ranks(item, rows, where) if rank is not None)
        kept = with_ranks(item, passing(item, rows, where), where)
        matches.extend(rank for rank, _ in kept if rank is not None or not item.sort)
        if len(matches) < wanted or not item.sort:
            return len(matches) >= wanted
        return _is_in_order(seen[:: -1 if item.sort.startswith("-") else 1]) and seen[-1] != matches[wanted - 1]

    return is_enough


def _is_in_order(ranks: list[Any]) -> bool:
    """Servers order texts in their own ways, so only numbers and times count."""
    is_plain = all(isinstance(each, int | float) for each in ranks) or all(isinstance(each, datetime) for each in ranks)
    return is_plain and len(set(ranks)) >= _ROWS_THAT_SHOW_ORDER and all(a <= b for a, b in pairwise(ranks))
