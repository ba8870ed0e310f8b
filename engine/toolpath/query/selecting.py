"""Applies what stands in a reference's brackets to real items."""

import json
from dataclasses import dataclass
from typing import Any

from toolpath.query.comparing import Incomparable, folded, holds, members_of, scalars, sort_key, values_at
from toolpath.query.items import Condition, Item
from toolpath_cypher.errors import RunError

Lineage = dict[str, int]  # for each list on the way to a value, which of its items


@dataclass(frozen=True)
class Found:
    """A value in a result. `item` is the last item of a list that it lies in."""

    value: Any
    lineage: Lineage
    item: Any = None


def passing(item: Item, found: list[Found], where: str) -> list[Found]:
    """Those that meet every condition. A condition's reference must have been replaced by its value."""
    for condition in item.conditions:
        _check_shown(condition, found, where)
    try:
        return [each for each in found if passes(item, each.value)]
    except Incomparable as error:
        raise RunError("binding", "wrong_type", f"In {where}{item}, {error}.") from None


def passes(item: Item, member: Any) -> bool:
    for condition in item.conditions:
        values = values_at(member, condition.key)
        if (values or not condition.is_on_server) and not holds(values, condition.operator, condition.value):
            return False
    return True


def named(item: Item, found: list[Found]) -> list[Found]:
    """Those that bear the name, or failing that, bear it but for case and a leading sign, as in `#general`."""
    if item.key is None:
        return found
    names = [[name for name in scalars(values_at(each.value, item.key)) if name is not None] for each in found]
    for form in (str, folded, _bare):
        wanted = form(item.value)
        if same := [each for each, own in zip(found, names, strict=True) if wanted in map(form, own)]:
            return same
    return []


def ordered(item: Item, found: list[Found], where: str) -> list[Found]:
    """Sorted, each thing once, and without those to skip. An item with no value to sort by comes last."""
    if item.sort and found:
        keyed = [(rank_of(item, each), each) for each in found]
        ranked = [(rank, each) for rank, each in keyed if rank is not None]
        if not ranked and len(found) > 1:
            raise RunError("binding", "missing_field", f"No item of {where} has {item.sort.lstrip('-')} to sort by.")
        ranked.sort(key=lambda pair: pair[0], reverse=item.sort.startswith("-"))
        found = [each for _, each in ranked] + [each for rank, each in keyed if rank is None]
    if item.distinct:
        first: dict[str, Found] = {}
        for each in found:
            if values := [value for value in values_at(each.value, item.distinct) if value is not None]:
                first.setdefault(fingerprint(values), each)
        found = list(first.values())
    return found


def rank_of(item: Item, found: Found) -> tuple[int, Any] | None:
    """Sorting by `#` goes by the place in the list, so `-#` turns it round."""
    key = (item.sort or "").removeprefix("-")
    if key == "#":
        return 0, list(found.lineage.values())
    values = [value for value in scalars(values_at(found.value, key)) if value not in (None, "")]
    return sort_key(values[0]) if values else None


def fingerprint(value: Any) -> str:
    return json.dumps(value, default=str, skipkeys=True)


def _bare(name: Any) -> str:
    return folded(name).lstrip("#@/")


def _check_shown(condition: Condition, found: list[Found], where: str) -> None:
    """Were the field left out of every item, "not archived" would pass them all."""
    is_at_risk = condition.operator == "ne" and condition.value is not None and not condition.is_on_server
    if not found or not (is_at_risk or condition.is_undeclared):
        return
    if not any(values_at(each.value, condition.key) for each in found):
        holder = condition.key.rpartition(".")[0]
        shown = {str(name) for each in found for inner in values_at(each.value, holder) for name in members_of(inner)}
        message = f"No item of {where} shows {condition.key}, so it cannot be tested."
        raise RunError("binding", "missing_field", f"{message} They show: {', '.join(sorted(shown)[:60])}.")
