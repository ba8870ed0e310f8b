"""The conditions that rows must meet. Finds, plans and the gateway's `select` all use these."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, cast

from toolpath.query.columns import Row, scalars
from toolpath.query.ordering import DAY, Incomparable, Scale, comparable
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import folded

T = TypeVar("T")

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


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


def passes(predicate: Predicate, row: Row, scales: Mapping[str, Scale]) -> bool:
    """A row that lacks a field has null there. References must have been replaced by their values."""
    if isinstance(predicate, Group):
        results = (passes(part, row, scales) for part in predicate.parts)
        return any(results) if predicate.kind == "any" else all(results) == (predicate.kind == "all")
    if isinstance(predicate.tally, Counter):
        return holds([tallied(predicate, row)], predicate.operator, predicate.value)
    return holds(row.values(predicate.key), predicate.operator, predicate.value, scales.get(predicate.key))


def tallied(condition: Condition, row: Row) -> int:
    return int(sum(condition.tally[str(key)] for key in row.scalars(condition.key)))


def holds(values: list[Any], test: Operator, wanted: Any, scale: Scale = None) -> bool:
    """Whether a column's values pass a test. One value of a list is enough, and `ne` means that none is equal."""
    if test == "ne":
        return not holds(values, "eq", wanted, scale)
    present = [each for each in scalars(values) if each is not None and each != ""]
    if isinstance(wanted, frozenset):
        return any(str(each) in wanted for each in present)
    if test == "in":
        return any(holds(values, "eq", each, scale) for each in wanted)
    if wanted is None or wanted == "":
        return not present
    if test == "eq" or (test == "contains" and any(isinstance(each, list) for each in values)):
        return any(is_same(each, wanted, scale) for each in present)  # the tag "debug" is not the tag "bug"
    if test == "starts":
        return any(folded(each).startswith(folded(wanted)) for each in present)
    if test == "contains":
        return any(folded(wanted) in folded(each) for each in present)
    return any(_ORDERINGS[test](*comparable(each, wanted, scale)) for each in present)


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
