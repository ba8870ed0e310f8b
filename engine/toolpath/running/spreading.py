"""Puts found values into a step's arguments. Several fill a list, repeat a list's element, or else repeat the call.

Each value knows which items it came through, so an issue's number stays with its own repository.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from toolpath.query.columns import Lineage, Row, present
from toolpath.query.references import Reference, outer_references, substitute, whole_reference
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import item_schema, schema_at

MAX_WRITES = 500  # calls of one step
MAX_READS = 2000

_ANY_LIST = {"type": "array"}


@dataclass(frozen=True)
class Calls:
    arguments: list[Json]
    lineages: list[Lineage]
    is_repeated: bool
    touched: list[tuple[int, str, Reference, Row]]  # a write's values from items, by call and argument


class _Binding(NamedTuple):
    """One value for each of some references, all of the same lineage."""

    lineage: Lineage
    found: dict[Reference, Row]


Fill = Callable[[_Binding], Any]


class Spreader:
    def __init__(self, values: Callable[[Reference], list[Row]], *, writes: bool) -> None:
        self._values = cache(lambda reference: _in_batches(reference, values(reference)))
        self._writes = writes
        self._touched: list[tuple[Reference, Row]] = []

    def calls(self, arguments: Json, parameters: Json | None) -> Calls:
        """Without `parameters`, any argument may be a list."""
        schema = parameters or {"properties": dict.fromkeys(arguments, _ANY_LIST)}
        singles = list(_singles(arguments, schema))
        rows = self._rows(singles, _Binding({}, {}), MAX_WRITES if self._writes else MAX_READS)
        fills = {name: self._filler(value, schema_at(schema, (name,))) for name, value in arguments.items()}
        filled: list[Json] = [{} for _ in rows]
        touched = []
        for call, row in enumerate(rows):
            for name, fill in fills.items():
                self._touched = []
                filled[call][name] = fill(row)
                touched += [(call, name, *found) for found in self._touched]
        is_repeated = any(each.is_several for each in singles)
        return Calls(filled, [row.lineage for row in rows], is_repeated, touched)

    def _rows(self, references: list[Reference], start: _Binding, limit: int | None = None) -> list[_Binding]:
        rows = [start]
        for reference in sorted(dict.fromkeys(references), key=lambda each: each.is_several):
            rows = self._joined(rows, reference)
            if limit and len(rows) > limit:
                raise RunError(
                    "binding",
                    "too_many_items",
                    f"The step would run more than the limit of {limit:,} times. Narrow the find.",
                )
        return rows

    def _joined(self, rows: list[_Binding], reference: Reference) -> list[_Binding]:
        values = self._values(reference)
        if not rows or not values:
            return []
        shared = [key for key in values[0].lineage if key in rows[0].lineage]
        if not shared and _is_each(reference) and any(map(_is_each, rows[0].found)):  # two `[*]` go side by side
            if len(values) != len(rows):
                raise RunError("binding", "uneven_lists", "The step takes each item of lists of different lengths.")
            pairs = list(zip(rows, values, strict=True))
        elif shared and [id(each.lineage) for each in rows] == [id(each.lineage) for each in values]:
            pairs = list(zip(rows, values, strict=True))  # two columns of the same rows
        elif not shared:
            pairs = list(product(rows, values))
        else:
            by_lineage: dict[tuple[int | None, ...], list[Row]] = {}
            for value in values:
                by_lineage.setdefault(tuple(map(value.lineage.get, shared)), []).append(value)
            pairs = [(row, value) for row in rows for value in by_lineage.get(tuple(map(row.lineage.get, shared)), ())]
        return [
            _Binding(row.lineage | each.lineage if row.lineage else each.lineage, row.found | {reference: each})
            for row, each in pairs
        ]

    def _filler(self, value: Any, schema: Json) -> Fill:
        """What writes this value for a binding. Its text and schema are read once, however many rows there are."""
        if isinstance(value, dict):
            fills = {key: self._filler(member, schema_at(schema, (key,))) for key, member in value.items()}
            return lambda row: {key: fill(row) for key, fill in fills.items()}
        if isinstance(value, list):
            inner = schema_at(schema, (0,))
            members = [(self._filler(each, inner), list(_singles(each, inner))) for each in value]
            return lambda row: [fill(each) for fill, singles in members for each in self._rows(singles, row)]
        if (reference := whole_reference(value)) is None:
            return lambda row: substitute(value, lambda each: self._taken(each, [row.found[each]])[0])
        is_gathered = _is_gathered(reference, schema)
        is_text = any(each.joins or (each.batch and item_schema(schema) is None) for each in reference.items)

        def fill(row: _Binding) -> Any:
            if not is_gathered:
                (found,) = self._taken(reference, [row.found[reference]])
            elif row.lineage:
                found = self._taken(reference, [each.found[reference] for each in self._joined([row], reference)])
            else:
                found = self._taken(reference, self._values(reference))
            return ",".join(map(str, found)) if is_text and isinstance(found, list) else found

        return fill

    def _taken(self, reference: Reference, rows: list[Row]) -> list[Any]:
        if self._writes:
            self._touched += [(reference, row) for row in rows if row.item is not None]
        return [row.value for row in rows]


def _in_batches(reference: Reference, rows: list[Row]) -> list[Row]:
    if not (size := max((each.batch for each in reference.items), default=0)):
        return rows
    keys = list(dict.fromkeys(present([row.value for row in rows])))
    return [Row(keys[at : at + size], {str(reference): at}) for at in range(0, len(keys), size)]


def _singles(value: Any, schema: Json) -> Iterator[Reference]:
    """The references that stand where one value is due, outside any list."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _singles(member, schema_at(schema, (key,)))
    elif isinstance(value, str) and not ((whole := whole_reference(value)) and _is_gathered(whole, schema)):
        yield from outer_references(value)


def _is_gathered(reference: Reference, schema: Json) -> bool:
    """Whether all its values become one list or one text."""
    takes_all = item_schema(schema) is not None or any(each.joins for each in reference.items)
    return reference.is_several and takes_all and not any(each.batch for each in reference.items)


def _is_each(reference: Reference) -> bool:
    return reference.is_several and not any(each.is_query for each in reference.items)
