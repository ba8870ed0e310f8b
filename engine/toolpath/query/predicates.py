"""The conditions that rows must meet. Finds, plans and the gateway's `select` all use these."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, Literal, TypeVar, cast

from toolpath.query.columns import Row, present
from toolpath.query.ordering import DAY, Incomparable, Scale, comparable
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import folded

T = TypeVar("T")

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_PLAIN = (str, int, bool)
_VALUES_REMEMBERED = 4096  # with their verdicts, since most columns repeat a few


@dataclass(frozen=True)
class Group(Generic[T]):
    """`not` holds unless all of its parts do."""

    kind: Literal["all", "any", "not"]
    parts: tuple["T | Group[T]", ...]


@dataclass(frozen=True)
class Condition:
    """A test of one column. A frozenset as the value holds keys, as text, which must match exactly."""

    key: str
    operator: Operator
    value: Any
    refers: bool = False  # the value is a reference, without its two `$`
    is_on_server: bool = False  # only the server can test it, unless the rows show the field after all
    is_undeclared: bool = False  # no schema lists the field, so some row must show it
    tally: Any = None  # a reference to other rows' keys: what is tested is how many of them equal this column


Predicate = Condition | Group[Condition]


def leaves(parts: Iterable[T | Group[T]]) -> Iterator[T]:
    for part in parts:
        if isinstance(part, Group):
            yield from leaves(cast(Group[T], part).parts)
        else:
            yield part


def mapped(parts: Iterable[Any], change: Callable[[Any], Any]) -> tuple[Any, ...]:
    """The same tree with each leaf changed."""
    return tuple(
        Group(part.kind, mapped(part.parts, change)) if isinstance(part, Group) else change(part) for part in parts
    )


def kept(predicate: Predicate, rows: list[Row], scales: Mapping[str, Scale]) -> list[Row]:
    """The rows that pass. One that lacks a field has null there. References must have been replaced by their values."""
    if isinstance(predicate, Group):
        rest = rows  # those that the parts so far have not decided
        for part in predicate.parts:
            passed = kept(part, rest, scales)
            rest = _without(rest, passed) if predicate.kind == "any" else passed
        return rest if predicate.kind == "all" else _without(rows, rest)
    column, test, wanted, scale = predicate.key, predicate.operator, predicate.value, scales.get(predicate.key)
    if isinstance(predicate.tally, Counter):
        return [row for row in rows if holds([tallied(predicate, row)], test, wanted)]
    plain = lru_cache(_VALUES_REMEMBERED, typed=True)(lambda value: holds([value], test, wanted, scale))

    def passes(row: Row) -> bool:
        own = row.values(column)
        return plain(own[0]) if len(own) == 1 and type(own[0]) in _PLAIN else holds(own, test, wanted, scale)

    return list(filter(passes, rows))


def _without(rows: list[Row], others: list[Row]) -> list[Row]:
    gone = set(map(id, others))
    return [row for row in rows if id(row) not in gone]


def tallied(condition: Condition, row: Row) -> int:
    return int(sum(condition.tally[str(key)] for key in row.scalars(condition.key)))


def holds(values: list[Any], test: Operator, wanted: Any, scale: Scale = None) -> bool:
    """Whether a column's values pass a test. One value of a list is enough, and `ne` means that none is equal."""
    if test == "ne":
        return not holds(values, "eq", wanted, scale)
    found = present(values)
    if isinstance(wanted, frozenset):
        return any(str(each) in wanted for each in found)
    if test == "in":
        return any(holds(values, "eq", each, scale) for each in wanted)
    if wanted is None or wanted == "":
        return not found
    if test == "eq" or (test == "contains" and any(isinstance(each, list) for each in values)):
        return any(is_same(each, wanted, scale) for each in found)  # the tag "debug" is not the tag "bug"
    if test == "starts":
        return any(folded(each).startswith(folded(wanted)) for each in found)
    if test == "contains":
        return any(folded(wanted) in folded(each) for each in found)
    return any(_ORDERINGS[test](*comparable(each, wanted, scale)) for each in found)


def is_same(found: Any, wanted: Any, scale: Scale = None) -> bool:
    text = folded(wanted)
    if folded(found) in (text, text.replace(" ", "_")):  # as `CHANGES_REQUESTED` is written
        return True
    if isinstance(found, bool) or isinstance(wanted, bool):
        return {folded(found), text} in ({"true", "1"}, {"false", "0"})
    if isinstance(found, str) and isinstance(wanted, str) and scale != "number" and not DAY.match(wanted):
        return False  # version "1.10" is not "1.1"
    try:
        first, second = comparable(found, wanted, scale)
    except Incomparable:
        return False
    return bool(first == second)
