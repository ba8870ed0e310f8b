"""Puts found values into a step's arguments. Several fill a list, repeat a list's element, or else repeat the call.

Each value knows which items it came through, so an issue's number stays with its own repository.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from toolpath.query.columns import Lineage, Row
from toolpath.query.items import Item
from toolpath.query.paths import is_several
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
    touched: list[tuple[int, str, Reference, Row]]  # each value that came from an item, with its call and its argument


@dataclass(frozen=True)
class _Binding:
    """One value for each of some references, all of the same lineage."""

    lineage: Lineage = field(default_factory=dict)
    found: dict[Reference, Row] = field(default_factory=dict)


class Spreader:
    def __init__(self, values: Callable[[Reference], list[Row]], limit: int) -> None:
        self._limit = limit
        self._values = values
        self._touched: list[tuple[Reference, Row]] = []

    def calls(self, arguments: Json, parameters: Json | None) -> Calls:
        """Without `parameters`, any argument may be a list."""
        schema = parameters or {"properties": dict.fromkeys(arguments, _ANY_LIST)}
        singles = list(_singles(arguments, schema))
        rows = self._rows(singles, _Binding(), self._limit)
        filled: list[Json] = [{} for _ in rows]
        touched = []
        for call, row in enumerate(rows):
            for name, value in arguments.items():
                self._touched = []
                filled[call][name] = self._filled(value, schema_at(schema, (name,)), row)
                touched += [(call, name, *found) for found in self._touched]
        is_repeated = any(map(is_several, singles))
        return Calls(filled, [row.lineage for row in rows], is_repeated, touched)

    def _rows(self, references: list[Reference], start: _Binding, limit: int | None = None) -> list[_Binding]:
        rows = [start]
        for reference in sorted(dict.fromkeys(references), key=is_several):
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
        else:
            by_lineage: dict[tuple[int | None, ...], list[Row]] = {}
            for value in values:
                by_lineage.setdefault(tuple(map(value.lineage.get, shared)), []).append(value)
            pairs = [(row, value) for row in rows for value in by_lineage.get(tuple(map(row.lineage.get, shared)), ())]
        return [_Binding(row.lineage | value.lineage, row.found | {reference: value}) for row, value in pairs]

    def _filled(self, value: Any, schema: Json, row: _Binding) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(member, schema_at(schema, (key,)), row) for key, member in value.items()}
        if isinstance(value, list):
            inner = schema_at(schema, (0,))
            return [
                self._filled(member, inner, each)
                for member in value
                for each in self._rows(list(_singles(member, inner)), row)
            ]
        if reference := _gathered(value, schema):
            values = [self._value(reference, each) for each in self._rows([reference], row)]
            return ",".join(map(str, values)) if _joins(reference) else values
        return substitute(value, lambda each: self._value(each, row))

    def _value(self, reference: Reference, binding: _Binding) -> Any:
        found = binding.found[reference]
        if found.item is not None:
            self._touched.append((reference, found))
        return found.value


def _singles(value: Any, schema: Json) -> Iterator[Reference]:
    """The references that stand where one value is due, outside any list."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _singles(member, schema_at(schema, (key,)))
    elif isinstance(value, str) and not _gathered(value, schema):
        yield from outer_references(value)


def _gathered(value: Any, schema: Json) -> Reference | None:
    """The reference that a value is, if its values become one list or one text."""
    reference = whole_reference(value)
    is_gathered = reference and is_several(reference) and (item_schema(schema) is not None or _joins(reference))
    return reference if is_gathered else None


def _joins(reference: Reference) -> bool:
    return any(isinstance(part, Item) and part.joins for part in reference.parts)


def _is_each(reference: Reference) -> bool:
    return is_several(reference) and not any(isinstance(part, Item) and part.is_query for part in reference.parts)
