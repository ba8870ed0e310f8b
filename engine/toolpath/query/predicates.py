"""The conditions that rows must meet. Finds, plans and the gateway's `select` all use these."""

import operator
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress, count, filterfalse, repeat
from typing import Any, Generic, Literal, TypeVar, cast

from toolpath.query.columns import Rows, ValueList, present
from toolpath.query.ordering import (
    DAY,
    PADDED,
    YEAR_OR_MONTH,
    Incomparable,
    Scale,
    are_numbers,
    comparable,
    scale_of_numerals,
)
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import folded

T = TypeVar("T")

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_PLAIN = frozenset({str, int, float, bool, type(None)})
_VALUES_REMEMBERED = 4096  # with their verdicts, since most columns repeat a few


@dataclass(frozen=True)
class Group(Generic[T]):
    """A conjunction, disjunction or negation. `not` holds unless all of its parts do."""

    kind: Literal["all", "any", "not"]
    parts: tuple["T | Group[T]", ...]


@dataclass(frozen=True)
class Condition:
    """A test of one column. A frozenset as the value holds the keys of a join, each as its `join_key`."""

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
    """Returns the same tree with each leaf changed."""
    return tuple(
        Group(part.kind, mapped(part.parts, change)) if isinstance(part, Group) else change(part) for part in parts
    )


def kept(predicate: Predicate, rows: Rows, scales: Mapping[str, Scale]) -> Sequence[int]:
    """Returns the positions of the rows that pass. A missing field is null. References must already be resolved."""
    if isinstance(predicate, Condition):
        return list(compress(count(), _verdicts(predicate, rows, scales.get(predicate.key))))
    rest: Sequence[int] = range(len(rows))  # those that the parts so far have not decided
    for part in predicate.parts:
        passed = [rest[at] for at in kept(part, rows.take(rest), scales)]
        rest = _without(rest, passed) if predicate.kind == "any" else passed
    return rest if predicate.kind == "all" else _without(range(len(rows)), rest)


def _verdicts(condition: Condition, rows: Rows, scale: Scale) -> Iterable[bool]:
    test, wanted = condition.operator, condition.value
    if isinstance(condition.tally, Counter):
        return [holds([each], test, wanted) for each in tallies(condition, rows)]
    cells = rows.cells(condition.key)
    if test in _ORDERINGS and scale in (None, "number") and are_numbers([wanted]) and are_numbers(cells):
        return map(_ORDERINGS[test], cells, repeat(wanted))
    numbers = [each for each in (wanted if isinstance(wanted, tuple) else [wanted]) if type(each) in (int, float)]
    if numbers and scale is None and test in ("eq", "ne", "in") and not are_numbers(cells):
        scale = scale_of_numerals({each for each in present(cells) if isinstance(each, str)}, numbers)

    def passes(cell: Any) -> bool:
        return holds(cell if type(cell) is ValueList else [cell], test, wanted, scale)

    remembered = lru_cache(_VALUES_REMEMBERED, typed=True)(passes)
    return [remembered(cell) if type(cell) in _PLAIN else passes(cell) for cell in cells]


def _without(places: Sequence[int], others: Sequence[int]) -> list[int]:
    return list(filterfalse(set(others).__contains__, places))


def tallies(condition: Condition, rows: Rows) -> list[int]:
    """Returns, for each row, how many of the counted keys equal its own."""
    return [sum(condition.tally[join_key(key)] for key in keys) for keys in rows.scalars(condition.key)]


def holds(values: list[Any], test: Operator, wanted: Any, scale: Scale = None) -> bool:
    """Returns whether a column's values pass a test. One member of a list is enough.

    `ne` is the negation of `eq`. Otherwise, deleting the rows whose tag is not "keep" would delete a row that is tagged
    both "keep" and "old".
    """
    if test == "ne":
        return not holds(values, "eq", wanted, scale)
    found = present(values)
    if isinstance(wanted, frozenset):
        return any(join_key(each) in wanted for each in found)
    if test == "in":
        return any(holds(values, "eq", each, scale) for each in wanted)
    if wanted is None or wanted == "":
        return not found
    if test == "eq" or (test == "contains" and any(isinstance(each, list) for each in values)):
        return any(is_same(each, wanted, scale) for each in found)  # the tag "debug" is not the tag "bug"
    if test in ("starts", "contains"):  # a space in the wanted text counts
        part, has = _caseless(wanted), str.startswith if test == "starts" else str.__contains__
        return any(has(_caseless(each), part) for each in found)
    return any(_ORDERINGS[test](*comparable(each, wanted, scale)) for each in found)


def join_key(value: Any) -> str:
    """Returns a key as the text by which rows join. Case counts, except in an email address."""
    return text.lower() if (text := str(value)).find("@") > 0 else text


def _caseless(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value)).casefold()


def is_same(found: Any, wanted: Any, scale: Scale = None) -> bool:
    text = folded(wanted)
    if folded(found) in (text, text.replace(" ", "_")):  # as `CHANGES_REQUESTED` is written
        return True
    if isinstance(found, bool) or isinstance(wanted, bool):
        return {folded(found), text} in ({"true", "1"}, {"false", "0"})
    if scale != "number" and any(isinstance(each, str) and PADDED.fullmatch(each) for each in (found, wanted)):
        return False  # the code "007" is not 7
    is_time = isinstance(wanted, str) and (
        DAY.match(wanted) or (YEAR_OR_MONTH.fullmatch(wanted) and DAY.match(str(found)))
    )
    is_text = scale == "text" or (isinstance(wanted, str) and scale != "number")
    if isinstance(found, str) and is_text and not is_time:
        return False  # version "1.10" is not "1.1"
    try:
        first, second = comparable(found, wanted, scale)
    except Incomparable:
        return False
    return bool(first == second)
