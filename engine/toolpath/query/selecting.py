"""Applies what stands in a reference's brackets to real rows."""

import hashlib
import json
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from toolpath.query.columns import TALLY, Row, parts_of
from toolpath.query.items import Item
from toolpath.query.ordering import Incomparable, ranks
from toolpath.query.predicates import Condition, Group, Predicate, kept, leaves, tallied
from toolpath_cypher.errors import RunError
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.text.words import folded

Ranked = list[tuple[Any, Row]]  # each row after its rank, which is None if it has no value to sort by


def matching(item: Item, rows: list[Row], where: str) -> list[Row]:
    """The rows that meet every condition and bear the name. References must have been replaced by their values."""
    for predicate in item.conditions:
        _check_shown(predicate, rows, where)
    return named(item, passing(item, rows, where))


def passing(item: Item, rows: list[Row], where: str) -> list[Row]:
    """A condition that the server tested is tested again as soon as any row shows its field."""
    tests = tuple(each for each in item.conditions if not _is_left_to_server(each, rows))
    with _ordering(where):
        return kept(Group("all", tests), rows, dict(item.scales))


def named(item: Item, rows: list[Row]) -> list[Row]:
    """Those that bear the name, or failing that, bear it but for case and a leading sign, as in `#general`."""
    if item.key is None:
        return rows
    names = [row.scalars(item.key) for row in rows]
    for form in (str, folded, _bare):
        wanted = form(item.value)
        if same := [row for row, own in zip(rows, names, strict=True) if wanted in map(form, own)]:
            return same
    return []


def ordered(item: Item, rows: list[Row], where: str) -> Ranked:
    """Sorted, and each thing once. A row with no value to sort by comes last."""
    ranked = with_ranks(item, distinct(item, rows), where)
    if not item.sort or len(ranked) < 2:
        return ranked
    valued = [pair for pair in ranked if pair[0] is not None]
    if not valued:
        raise RunError("binding", "missing_field", f"No row of {where} has {item.sort.lstrip('-')} to sort by.")
    valued.sort(key=lambda pair: pair[0], reverse=item.sort.startswith("-"))
    return valued + [pair for pair in ranked if pair[0] is None]


def distinct(item: Item, rows: list[Row]) -> list[Row]:
    if not item.distinct:
        return rows
    first: dict[Hashable, Row] = {}
    columns = parts_of(item.distinct)
    for row in rows:
        key = [tuple(map(str, row.scalars(column))) for column in columns]
        first.setdefault(tuple(key) if all(key) else fingerprint(row.value), row)
    return list(first.values())


def with_ranks(item: Item, rows: list[Row], where: str) -> Ranked:
    """Sorting by `#` goes by the place in the list, so `-#` turns it round."""
    column = (item.sort or "").removeprefix("-")
    if column in ("", "#"):
        return [(list(row.lineage.values()) if column else None, row) for row in rows]
    if column == TALLY and (counts := [each for each in leaves(item.conditions) if isinstance(each.tally, Counter)]):
        return [(tallied(counts[-1], row), row) for row in rows]
    values = [row.scalars(column)[:1] for row in rows]
    with _ordering(where):
        found = iter(ranks([each[0] for each in values if each], dict(item.scales).get(column)))
    return [(next(found) if each else None, row) for each, row in zip(values, rows, strict=True)]


def fingerprint(value: Any) -> str:
    """A short text that is the same for equal values, also once they have been saved as JSON."""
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


def _is_left_to_server(predicate: Predicate, rows: list[Row]) -> bool:
    return isinstance(predicate, Condition) and predicate.is_on_server and not _is_shown(predicate.key, rows)


def _is_shown(column: str, rows: list[Row]) -> bool:
    return any(row.values(column) for row in rows)


def _check_shown(predicate: Predicate, rows: list[Row], where: str) -> None:
    """Were the field left out of every row, "not archived" would pass them all."""
    is_negated = isinstance(predicate, Group) and predicate.kind == "not"
    for condition in leaves([predicate]) if rows else ():
        is_at_risk = (is_negated or condition.operator == "ne") and condition.value is not None
        if condition.is_on_server or not (is_at_risk or condition.is_undeclared) or _is_shown(condition.key, rows):
            continue
        holder = condition.key.rpartition(".")[0] or "@"
        shown = sorted({str(name) for row in rows for inner in row.values(holder) for name in members_of(inner)})
        message = (
            f"No row of {where} shows {condition.key}, so it cannot be tested. They show: {', '.join(shown[:60])}."
        )
        raise RunError("binding", "missing_field", message)
