"""A column says how to read one value from a row.

owner.login        a path in the row, with `@` for the row itself
name,email         any of several
{first} {last}     a template; `first+last` is the same
^repo              an argument of the call that returned the row, which is how a row knows its parents
^^id               a column of the row that this one lies in, as an order's lines lie in the order
url.(last)         the last segment of a URL or resource name
tags.(count)       the size of a list
size.(or:0)        a field with its default where the row omits it, as percent-encoded JSON
(^repo,number)     several columns as one compound key
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, count, product
from operator import itemgetter
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from toolpath_ingest.jsonschema.maps import entries_of
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.paths import members_of, values_at

LAST, COUNT = ".(last)", ".(count)"
OUTER = "^^"
TALLY = "#count"  # as a sort: by what the last `count` condition counts

DEFAULT = re.compile(r"\.\(or:([^()]+)\)")
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass(slots=True)  # not frozen, which takes three times as long to make
class Row:
    """A value in a result. `item` is the last item of a list that it lies in."""

    value: Any
    lineage: dict[str, Any] = field(default_factory=dict)  # for each list on the way to it, which of its items
    item: Any = None
    arguments: Mapping[str, Any] = field(default_factory=dict)  # of the call that returned it
    outer: "Row | None" = None  # the item of an outer list that holds `item`

    def at(self, value: Any) -> "Row":
        """Returns a row for another value within the same item."""
        return Row(value, self.lineage, self.item, self.arguments, self.outer)

    def values(self, column: str) -> list[Any]:
        """Returns the column's values, through any lists. The list is empty if the row lacks the column."""
        if column == "@":
            return [self.value]
        if type(self.value) is dict and column in self.value and not is_computed(column):
            return [self.value[column]]
        if column[:1] == "^" and column[1:] in self.arguments:
            return [self.arguments[column[1:]]]
        return ([] if is_computed(column) else values_at(self.value, column)) or self._computed(column)

    def scalars(self, column: str) -> list[Any]:
        """Returns the column's non-empty scalar values."""
        return present(self.values(column))

    def _computed(self, column: str) -> list[Any]:
        if column.startswith("(") and column.endswith(")"):
            return [json.dumps(key) for key in product(*(map(str, self.scalars(each)) for each in parts_of(column)))]
        if "," in column and "," in _PLACEHOLDER.sub("", column) and (choices := _choices(column)) != [column]:
            return [value for each in choices for value in self.values(each)]
        if column.startswith(OUTER):
            return self.outer.values(column.removeprefix(OUTER)) if self.outer else []
        if column.startswith("^"):
            return values_at(self.arguments, column[1:])
        if column.endswith(LAST):
            return [_last_segment(each) for each in scalars(self.values(column.removesuffix(LAST)))]
        if column.endswith(COUNT):
            found = map(entries_of, self.values(column.removesuffix(COUNT)))
            return [sum(len(each) if isinstance(each, list | tuple) else each is not None for each in found)]
        if (default := DEFAULT.search(column)) and "{" not in column and "+" not in column:
            return self.values(column[: default.start()]) or [json.loads(unquote(default[1]))]
        if "{" in column or "+" in column:
            template = column if "{" in column else " ".join(f"{{{each}}}" for each in column.split("+"))
            text = _PLACEHOLDER.sub(lambda name: "".join(map(str, self.scalars(name[1])[:1])), template).strip()
            return [text] if text else []
        return [each for each in members_of(self.value).values() if isinstance(each, str)] if column == "*" else []


class ValueList(list[Any]):
    """The cell of a row that has no value in a column, or more than one."""


@dataclass(frozen=True)
class Rows:
    """Many rows, as one list for each field of `Row`. A large table is filtered and joined with no object per row."""

    values: list[Any]
    lineage: dict[str, list[Any]]
    items: list[Any]
    arguments: list[Mapping[str, Any]]
    outers: list[Row | None]

    @classmethod
    def of(cls, values: list[Any], arguments: Mapping[str, Any] = {}) -> "Rows":
        """Returns rows for values that lie in no list."""
        return cls(values, {}, [None] * len(values), [arguments] * len(values), [None] * len(values))

    @classmethod
    def gather(cls, rows: list[Row]) -> "Rows":
        lineage = {key: [row.lineage.get(key) for row in rows] for first in rows[:1] for key in first.lineage}
        values, items = [row.value for row in rows], [row.item for row in rows]
        return cls(values, lineage, items, [row.arguments for row in rows], [row.outer for row in rows])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, at: int) -> Row:
        lineage = {key: column[at] for key, column in self.lineage.items()}
        return Row(self.values[at], lineage, self.items[at], self.arguments[at], self.outers[at])

    def __iter__(self) -> Iterator[Row]:
        return map(self.__getitem__, range(len(self)))

    def take(self, places: Sequence[int]) -> "Rows":
        """Returns the rows at these positions, in that order."""
        if places == range(len(self)):
            return self
        lineage = {key: picked(column, places) for key, column in self.lineage.items()}
        values, *others = (picked(each, places) for each in (self.values, self.items, self.arguments, self.outers))
        return Rows(values, lineage, *others)

    def where(self, flags: Iterable[object]) -> "Rows":
        places = list(compress(count(), flags))
        return self if len(places) == len(self) else self.take(places)

    def plain(self, column: str) -> list[Any] | None:
        """Returns the column if it is a direct member of every row or an argument of every call, else None."""
        with suppress(LookupError, TypeError):
            if column[:1] == "^":
                return list(map(itemgetter(column[1:]), self.arguments))
            if column != "@" and not is_computed(column) and kinds(self.values[:1]) == {dict}:
                return list(map(itemgetter(column), self.values))
        return None

    def cells(self, column: str) -> list[Any]:
        """Returns each row's single value in a column, or its `ValueList` if it has none or several."""
        if (plain := self.plain(column)) is not None:
            return plain
        rows = zip(self.values, self.arguments, self.outers, strict=True)
        found = (Row(value, {}, None, arguments, outer).values(column) for value, arguments, outer in rows)
        return [each[0] if len(each) == 1 else ValueList(each) for each in found]

    def scalars(self, column: str) -> Iterator[list[Any]]:
        """Yields each row's non-empty scalar values in a column."""
        return (present([cell]) for cell in self.cells(column))


def picked(column: list[Any], places: Sequence[int]) -> list[Any]:
    return column if places == range(len(column)) else [column[at] for at in places]


def kinds(values: Iterable[Any]) -> set[type]:
    return set(map(type, values))


def are_keys(cells: list[Any] | None) -> bool:
    """Returns whether the cells are all integers or all non-empty strings, and so compare without conversion."""
    found = kinds(cells or ())
    return found == {int} or (found == {str} and all(cells or ()))


def present(values: list[Any]) -> list[Any]:
    """Returns the non-empty scalars among these values."""
    if len(values) == 1 and type(values[0]) in (str, int):
        return [] if values[0] == "" else values
    return [each for each in scalars(values) if each is not None and each != ""]


def scalars(value: Any) -> Iterator[Any]:
    """Yields the scalars in nested lists. A map of labels also yields each entry as `key=value`."""
    if isinstance(value, list | tuple):
        for member in value:
            yield from scalars(member)
    elif isinstance(value, Mapping):
        for key, member in value.items():
            if member is not None and not isinstance(member, Mapping | list):
                yield from (member, f"{key}={member}")
    else:
        yield value


def flattened(members: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields each member of nested objects with its path. Lists and empty objects are values."""
    for name, value in members.items():
        path = (*above, str(name))
        yield from flattened(value, path) if isinstance(value, Mapping) and value else [(path, value)]


def compound(columns: Sequence[str]) -> str:
    return columns[0] if len(columns) == 1 else f"({','.join(columns)})"


def parts_of(column: str) -> list[str]:
    """Returns the columns of a compound key, or the column itself."""
    return column[1:-1].split(",") if column.startswith("(") and column.endswith(")") else [column]


@lru_cache(maxsize=1024)
def is_computed(column: str) -> bool:
    return column.startswith(("^", "(")) or column.endswith((LAST, COUNT)) or "{" in column or ".(or:" in column


def fields_in(column: str) -> list[str]:
    """Returns the paths of a row that a column reads."""
    column = DEFAULT.sub("", column)
    choices = _choices(column[1:-1] if column.startswith("(") else column)
    parts = [part for each in choices for part in _PLACEHOLDER.findall(each) or each.split("+")]
    return [part.removesuffix(LAST).removesuffix(COUNT) for part in parts if not part.startswith("^")]


def column_of(path: str, entity: EntityFacts, returns: Returns) -> str:
    """Returns the column in which a tool's rows hold an entity's field, or a template of fields."""
    if "{" in path:
        return _PLACEHOLDER.sub(lambda name: f"{{{column_of(name[1], entity, returns)}}}", path)
    facts = entity.fields.get(path)
    if returns.fields and path in returns.fields:
        column = returns.fields[path].replace("[]", "") or "@"
    elif facts and facts.last_segment_of:
        return facts.last_segment_of.replace("[]", "") + LAST
    else:
        column = path.replace("[]", "")
    if facts is None or facts.default in (None, "", [], {}) or facts.is_ or "[]" in path:
        return column
    return f"{column}.(or:{quote(json.dumps(facts.default), safe='')})"


def as_shown(column: str) -> str:
    """Returns the column without its count or default, so that it has values only in rows that hold the field."""
    return DEFAULT.sub("", column.removesuffix(COUNT))


def usual_key(entity: EntityFacts) -> list[str]:
    """Returns the fields of an entity's first key."""
    first = entity.key[0] if entity.key else []
    return [first] if isinstance(first, str) else first


def split_key(key: str) -> tuple[str, str]:
    """Returns the entity and the field of `entity.field` or `source/entity.field`."""
    return key.split("/", 1)[-1].partition(".")[::2]


def _choices(column: str) -> list[str]:
    """Returns a column's alternatives. A comma before a space belongs to a template, as in `{last}, {first}`."""
    return re.split(r",(?! )", column)


def _last_segment(address: Any) -> Any:
    if not isinstance(address, str):
        return address
    path = urlsplit(address).path if "://" in address else address.partition("?")[0]
    return unquote(path.partition("{")[0].rstrip("/").rpartition("/")[2])  # HAL appends URI templates
