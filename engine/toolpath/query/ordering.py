"""Sort keys for numbers, times, versions and enums. Text with no known order, such as "5 KB" or "high", is refused."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

from toolpath_cypher.errors import map_advice
from toolpath_ingest.text.words import folded

# `number`, `version`, `text`, `time`, a time in `s` or `ms` since 1970, or the values from lowest to highest.
# With None, the values themselves must show their kind.
Scale = str | tuple[Any, ...] | None

DAY = re.compile(r"\d{4}-\d\d-\d\d")
PADDED = re.compile(r"0\d+")  # a code such as "007", which is not the number 7
YEAR_OR_MONTH = re.compile(r"([1-9]\d{3})(?:-(0[1-9]|1[0-2]))?")

_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_VERSION = re.compile(r"[vV]?(\d{1,30}(?:\.\d{1,30})*)(?:-?([A-Za-z][\w.-]*|(?<=-)[\w.-]+))?(?:\+[\w.-]+)?")
_MEASURE = re.compile(r"\W{0,3}\d|PT?\d[\dYMWDTHS.]*[YMWDHS]$")  # as "5 KB", or a duration such as "PT9M"
_HTTP_DATE = re.compile(r"[A-Za-z]{3}, \d\d? [A-Za-z]{3} \d{4} .*")
_LATEST_EPOCH_SECOND = 1e11  # a larger timestamp counts milliseconds
_LEVELS = frozenset(
    """lowest low medium normal high highest urgent critical blocker major minor trivial small large
    debug info warning error fatal bronze silver gold platinum""".split()
)


class Incomparable(ValueError):
    pass


def ranks(values: Sequence[Any], scale: Scale = None) -> list[Any]:
    """Returns a sort key for each value. Raises Incomparable."""
    if scale in (None, "number") and are_numbers(values):
        return list(values)
    if isinstance(scale, tuple):
        places = {folded(value): place for place, value in enumerate(scale)}
        return _all(values, lambda value: places.get(folded(value)), f"is not one of {', '.join(map(str, scale))}")
    if scale in ("time", "s", "ms"):
        return _all(values, lambda value: moment(value, scale), "is no time in a known format")
    if scale == "number":
        return _all(values, number, "is no number")
    if scale == "version":
        return _all(values, _version, "is no version")
    return _ranks_by_value(values, is_text=scale == "text")


def comparable(found: Any, wanted: Any, scale: Scale) -> list[Any]:
    """Returns sort keys for a row's value and a condition's. A day, month or year stands for the whole period."""
    is_time = scale in ("time", "s", "ms") or (scale is None and (number(found) is None or number(wanted) is None))
    if is_time and (first := moment(found, scale)):
        if period := YEAR_OR_MONTH.fullmatch(str(wanted).strip()):
            return [(first.year, first.month if period[2] else 0), (int(period[1]), int(period[2] or 0))]
        if second := moment(wanted, scale):
            return [first.date(), second.date()] if DAY.fullmatch(str(wanted).strip()) else [first, second]
    return ranks([found, wanted], scale)


def scale_of_numerals(texts: set[str], wanted: Sequence[Any]) -> Scale:
    """Returns "text" if a column's texts must spell a wanted number exactly, and None if "7.00" may equal 7.

    A column of amounts holds only numerals, and spells each number one way. Raises Incomparable if neither is sure.
    """
    numbers = {text: number(text) for text in texts}
    exact = texts & set(map(str, wanted))
    respelled = [text for text in sorted(texts - exact) if numbers[text] in wanted and not PADDED.fullmatch(text)]
    if not respelled:
        return None
    if None in numbers.values():
        if exact:
            return "text"
    elif len(set(numbers.values())) == len(texts) and not _differ_as_versions([*texts]):
        return None
    advice = map_advice("Write the value as text, or state the field's type")
    raise Incomparable(f"{respelled[0]!r} may be the number {numbers[respelled[0]]:g}, or a code or version. {advice}")


def are_numbers(values: Sequence[Any]) -> bool:
    """Returns whether the values are all finite numbers."""
    kinds = set(map(type, values))
    return kinds <= {int} or (kinds <= {int, float} and all(abs(each) < math.inf for each in values))


def number(value: Any) -> int | float | Decimal | None:
    if isinstance(value, str):
        return (float(value) if "." in value else int(value)) if _NUMBER.fullmatch(value.strip()) else None
    return value if isinstance(value, int | Decimal) or (isinstance(value, float) and math.isfinite(value)) else None


def moment(value: Any, scale: Scale = None) -> datetime | None:
    """Returns a value as a time, or None if it is not one. A time with no zone is in UTC."""
    try:
        if (count := number(value)) is not None:
            is_fine = scale == "ms" or (scale != "s" and count > _LATEST_EPOCH_SECOND)
            return datetime.fromtimestamp(float(count) / (1000 if is_fine else 1), UTC)
        text = str(value).strip()
        found = parsedate_to_datetime(text) if _HTTP_DATE.fullmatch(text) else datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def _ranks_by_value(values: Sequence[Any], *, is_text: bool) -> list[Any]:
    numbers = [number(value) for value in values]
    if None not in numbers:
        if all(isinstance(value, str) for value in values) and _differ_as_versions(values):
            raise Incomparable(f"{values[0]!r} may be a decimal or a version " + map_advice("State its type"))
        return numbers
    moments = [moment(value) if count is None else None for value, count in zip(values, numbers, strict=True)]
    if None not in moments:
        return moments
    if all(isinstance(value, str) and _version(value) and ("." in value or value[0] in "vV") for value in values):
        return [*map(_version, values)]
    for value, time in zip(values, moments, strict=True):
        if not isinstance(value, str) or time:
            other = next((each for each in values if each is not value), value)
            raise Incomparable(f"{value!r} cannot be compared with {other!r}")
        if not is_text and _MEASURE.match(value):
            raise Incomparable(f"{value!r} has no known order " + map_advice("State the field's type or order"))
    if not is_text and len(_LEVELS.intersection(map(folded, values))) > 1:
        raise Incomparable(f"{values[0]!r} has no known order " + map_advice("State the field's order"))
    return [_natural(value) for value in values]


def _differ_as_versions(texts: Sequence[str]) -> bool:
    """Returns whether the texts sort differently as decimals and as versions, as 1.10 and 1.9 do."""
    if len({len(text.partition(".")[2]) for text in texts}) == 1 or not all(map(_version, texts)):
        return False
    versions = [_version(text) or () for text in sorted(texts, key=float)]
    return versions != sorted(versions)


def _version(value: Any) -> tuple[Any, ...] | None:
    """Returns a version's sort key, in which a pre-release comes before its release, or None."""
    match = _VERSION.fullmatch(str(value).strip())
    if match is None:
        return None
    parts = [*map(int, match[1].split("."))]
    while parts and not parts[-1]:
        parts.pop()
    return parts, not match[2], _natural(match[2] or "")


def _natural(text: str) -> list[Any]:
    """Returns a sort key that puts web-9 before web-10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"(\d{1,30})", folded(text)))]


def _all(values: Sequence[Any], read: Callable[[Any], Any], complaint: str) -> list[Any]:
    found = [read(value) for value in values]
    if None in found:
        raise Incomparable(f"{values[found.index(None)]!r} {complaint}")
    return found
