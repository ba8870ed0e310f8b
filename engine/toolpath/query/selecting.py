"""Filters, sorts and deduplicates rows by a selection."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from typing import Any

from toolpath.query.columns import COUNT, TALLY, Rows, are_keys, as_shown, fields_in, parts_of
from toolpath.query.embedded import refuse_truncated, truncated
from toolpath.query.items import Item
from toolpath.query.ordering import Incomparable, ranks
from toolpath.query.predicates import Condition, Group, Predicate, holds, kept, leaves, mapped, tallies
from toolpath_cypher.errors import RunError, map_advice
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.text.words import folded


def matching(item: Item, rows: Rows, where: str) -> Rows:
    """Returns the rows that meet every condition and have the name. References must already be resolved."""
    for predicate in item.conditions:
        _check_shown(predicate, rows, where)
    return named(item, passing(item, rows, where))


def passing(item: Item, rows: Rows, where: str) -> Rows:
    """Returns the rows that meet every condition. A pushed-down one is tested again if any row has its field."""
    tests = tuple(each for each in item.conditions if not _is_left_to_server(each, rows))
    with _ordering(where):
        _check_truncated(item, tests, rows, where)
        return rows.take(kept(Group("all", tests), rows, dict(item.scales)))


def _check_truncated(item: Item, tests: tuple[Predicate, ...], rows: Rows, where: str) -> None:
    """Raises RunError if a row's verdict depends on a nested list of which it holds only the first page."""
    cut = {each.key: found for each in leaves(tests) if (found := truncated(rows, each.key))}
    others = [each for each in tests if not any(leaf.key in cut for leaf in leaves([each]))]
    for test in (each for each in leaves(tests) if each.key in cut):
        member = replace(
            test, operator="ne" if test.value is None else "eq" if test.operator == "ne" else test.operator
        )
        unsettled: list[Predicate] = [] if test.key.endswith(COUNT) else [Group("not", (member,))]
        due = cut[test.key].take(kept(Group("all", (*others, *unsettled)), cut[test.key], dict(item.scales)))
        if item.key:
            due = due.where(_bare(item.value) in map(_bare, names) for names in due.scalars(item.key))
        refuse_truncated(due, test.key, where)


def named(item: Item, rows: Rows) -> Rows:
    """Returns the rows with exactly the item's name, or else with it apart from case and a leading `#`, `@` or `/`."""
    if item.key is None:
        return rows
    names = list(rows.scalars(item.key))
    for form in (str, folded, _bare):
        wanted = form(item.value)
        if same := rows.where(wanted in map(form, own) for own in names):
            break
    return same


def ordered(item: Item, rows: Rows, where: str) -> Rows:
    """Returns the rows sorted and without duplicates. A row with no value to sort by comes last."""
    rows = _distinct(rows, parts_of(item.distinct)) if item.distinct else rows
    if not item.sort:
        return rows
    found = ranks_of(item, rows, where)
    valued = [at for at, rank in enumerate(found) if rank is not None]
    if not valued and len(rows) > 1:
        raise RunError("binding", "missing_field", f"No row of {where} has {item.sort.lstrip('-')} to sort by.")
    valued.sort(key=found.__getitem__, reverse=item.sort.startswith("-"))
    return rows.take(valued + [at for at, rank in enumerate(found) if rank is None])


def _distinct(rows: Rows, columns: list[str]) -> Rows:
    keys = []
    for cells in takewhile(are_keys, map(rows.cells, reversed(columns))):  # the last is often enough
        keys.append(cells)
        if len(set(zip(*keys, strict=True) if len(keys) > 1 else cells)) == len(rows):
            return rows
    first: dict[Hashable, int] = {}
    for at, parts in enumerate(zip(*map(rows.scalars, columns), strict=True)):
        key = tuple(tuple(map(str, part)) for part in parts)
        first.setdefault(key if all(key) else fingerprint(rows.values[at]), at)
    return rows.take(list(first.values()))


def ranks_of(item: Item, rows: Rows, where: str) -> list[Any]:
    """Returns each row's sort key, or None where it has no value. The column `#` is its position in the list."""
    column = (item.sort or "").removeprefix("-")
    if column in ("", "#"):
        return [list(row.lineage.values()) for row in rows] if column else [None] * len(rows)
    if column == TALLY and (counts := [each for each in leaves(item.conditions) if isinstance(each.tally, Counter)]):
        return tallies(counts[-1], rows)
    refuse_truncated(rows, column, where)
    values = [each[0] if each else None for each in rows.scalars(column)]
    with _ordering(where):
        found = iter(ranks([each for each in values if each is not None], dict(item.scales).get(column)))
    return [None if each is None else next(found) for each in values]


def fingerprint(value: Any) -> str:
    """Returns a short digest that is the same for equal values, also after a round trip through JSON."""
    try:
        text = json.dumps(value, sort_keys=True, default=str)
    except TypeError:  # keys that JSON cannot sort or hold
        text = repr(value)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


@contextmanager
def _ordering(where: str) -> Iterator[None]:
    try:
        yield
    except Incomparable as error:
        raise RunError("binding", "wrong_type", f"In {where}, {error}.") from None


def _bare(name: Any) -> str:
    return folded(name).lstrip("#@/")


def _is_left_to_server(predicate: Predicate, rows: Rows) -> bool:
    return isinstance(predicate, Condition) and predicate.is_on_server and not _is_shown(predicate.key, rows)


def _is_shown(column: str, rows: Rows) -> bool:
    return any(row.values(as_shown(column)) for row in rows)


def unshown_tests(item: Item, rows: Rows, where: str) -> list[Condition]:
    """Returns the conditions that decide which rows match, though no row has their field."""
    tests = [each for each in leaves(item.conditions) if fields_in(each.key) and not each.is_on_server]
    return [each for each in tests if not _is_shown(each.key, rows) and _decides(each, item, rows, where)]


def mixed_list_tests(item: Item, rows: Rows, where: str) -> Iterator[Condition]:
    """Yields each `ne` that decides on a row whose list holds the value among others."""
    for test in leaves(item.conditions):
        for field in fields_in(test.key) if test.operator == "ne" and test.value is not None else ():
            lists = (each if len(each) > 1 else [] for each in rows.scalars(field))
            mixed = rows.where(len({holds([each], "eq", test.value) for each in members}) > 1 for members in lists)
            if mixed and _decides(test, item, mixed, where):
                yield test


def _decides(test: Condition, item: Item, rows: Rows, where: str) -> bool:
    """Returns whether other rows would match if this condition gave the opposite verdict."""
    opposite = mapped(item.conditions, lambda each: Group("not", (each,)) if each is test else each)
    own, other = (named(item, passing(each, rows, where)) for each in (item, replace(item, conditions=opposite)))
    return own.values != other.values


def _check_shown(predicate: Predicate, rows: Rows, where: str) -> None:
    """Raises RunError if a negated or undeclared field is in no row: "not archived" would then pass them all."""
    is_negated = isinstance(predicate, Group) and predicate.kind == "not"
    for condition in leaves([predicate]) if rows else ():
        is_at_risk = (is_negated or condition.operator == "ne") and condition.value is not None
        needs_field = condition.is_undeclared or (is_at_risk and as_shown(condition.key) == condition.key)
        if needs_field and not condition.is_on_server and not _is_shown(condition.key, rows):
            raise untestable(condition, rows, where)


def untestable(condition: Condition, rows: Rows, where: str) -> RunError:
    """Returns the error for a condition whose field the rows do not show."""
    column = as_shown(condition.key)
    holders = (inner for row in rows for inner in row.values(column.rpartition(".")[0] or "@"))
    shown = ", ".join(sorted({str(name) for inner in holders for name in members_of(inner)})[:60])
    advice = map_advice("If only a read of one row has it, list it under `returns.lacks`.")
    message = f"No row of {where} shows {column}, so it cannot be tested. They show: {shown}. {advice}"
    return RunError("binding", "missing_field", message)
