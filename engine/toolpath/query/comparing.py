"""How a value in a result compares with one that a condition gives. APIs write the same value in many ways."""

import math
import operator
import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from toolpath.query.finds import Operator

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"-?\d{1,30}(\.\d+)?")
_LATEST_EPOCH_SECOND = 1e11  # a larger timestamp counts milliseconds


class Incomparable(ValueError):
    pass


def values_at(item: Any, key: str) -> list[Any]:
    """The values under a condition's key, through any lists on the way. It is empty where the item shows none."""
    if key == "*":
        return [value for value in members_of(item).values() if isinstance(value, str)]
    if found := list(_values_at(item, key)):
        return found
    if "," in key:
        return [value for each in key.split(",") for value in values_at(item, each)]
    if "+" in key:
        pieces = [piece for each in key.split("+") for piece in _values_at(item, each) if piece]
        return [" ".join(map(str, pieces))] if pieces else []
    return []


def members_of(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def _values_at(value: Any, path: str) -> Iterator[Any]:
    if path in ("", "@"):
        yield value
    elif isinstance(value, list | tuple):
        for member in value:
            yield from _values_at(member, path)
    else:
        members = members_of(value)
        for end in [len(path), *(at for at, mark in enumerate(path) if mark == ".")]:  # a name may hold a dot
            if path[:end] in members:
                inner = members[path[:end]]
                yield from [None] if inner in (None, []) else _values_at(inner, path[end + 1 :])
                return


def holds(values: list[Any], test: Operator, wanted: Any) -> bool:
    """Whether a field's values pass a test. One value of a list is enough."""
    if test == "ne":
        return not holds(values, "eq", wanted)
    if test == "in":
        return any(holds(values, "eq", each) for each in wanted)
    present = [each for each in scalars(values) if each not in (None, "")]
    if wanted in (None, ""):
        return not present
    if test == "eq":
        return any(is_same(each, wanted) for each in present)
    if test == "starts":
        return any(folded(each).startswith(folded(wanted)) for each in present)
    if test == "contains":
        if any(isinstance(each, list) for each in values):  # the tag "debug" is not the tag "bug"
            return any(is_same(each, wanted) for each in present)
        return any(folded(wanted) in folded(each) for each in present)
    return any(_ORDERINGS[test](*_comparable(each, wanted)) for each in present)


def scalars(value: Any) -> Iterator[Any]:
    """A map of labels also gives each entry as `key=value`."""
    if isinstance(value, list | tuple):
        for member in value:
            yield from scalars(member)
    elif isinstance(value, Mapping):
        for key, member in value.items():
            if member is not None and not isinstance(member, Mapping | list):
                yield from (member, f"{key}={member}")
    else:
        yield value


def is_same(found: Any, wanted: Any) -> bool:
    if folded(found) in (folded(wanted), folded(wanted).replace(" ", "_")):  # as `CHANGES_REQUESTED` is written
        return True
    if isinstance(found, bool) or isinstance(wanted, bool):
        return {folded(found), folded(wanted)} in ({"true", "1"}, {"false", "0"})
    if isinstance(found, str) and isinstance(wanted, str) and not _DAY.match(wanted):
        return False  # version "1.10" is not "1.1"
    try:
        first, second = _comparable(found, wanted)
    except Incomparable:
        return False
    return bool(first == second)


def folded(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value)).strip().casefold()


def sort_key(value: Any) -> tuple[int, Any]:
    if (number := _number(value)) is not None:
        return 0, number
    if moment := _moment(value):
        return 0, moment.timestamp()
    pieces = re.split(r"(\d{1,30})", folded(value))  # so that v9 comes before v10
    return 1, [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]


def _comparable(found: Any, wanted: Any) -> tuple[Any, Any]:
    numbers = _number(found), _number(wanted)
    if None not in numbers:
        return numbers
    first, second = _moment(found), _moment(wanted)
    is_year = type(wanted) is int and 1000 <= wanted <= 9999
    if first and is_year:
        return first.year, wanted
    if first and second:
        is_whole_day = _DAY.fullmatch(str(wanted).strip())
        return (first.date(), second.date()) if is_whole_day else (first, second)
    if numbers == (None, None) and first is None and second is None:
        return sort_key(found), sort_key(wanted)
    raise Incomparable(f"{found!r} cannot be compared with {wanted!r}")


def _number(value: Any) -> int | float | None:
    if isinstance(value, str):
        return (float(value) if "." in value else int(value)) if _NUMBER.fullmatch(value.strip()) else None
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else None


def _moment(value: Any) -> datetime | None:
    try:
        if (number := _number(value)) is not None:
            return datetime.fromtimestamp(number / 1000 if number > _LATEST_EPOCH_SECOND else number, UTC)
        moment = datetime.fromisoformat(str(value).strip())
    except (ValueError, OverflowError, OSError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
