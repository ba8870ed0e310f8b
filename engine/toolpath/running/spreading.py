"""Puts found values into a step's arguments. Several fill a list, repeat a list's element, or else repeat the call.

Each value knows which items it came through, so an issue's number stays with its own repository.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from toolpath.query.columns import Row, Rows, picked, present
from toolpath.query.references import Reference, outer_references, substitute, whole_reference
from toolpath.running.approval import may_write
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, main_type, schema_at

MAX_WRITES = 500  # calls of one step
MAX_READS = 2000


@dataclass(frozen=True)
class Calls:
    arguments: list[Json]
    lineage: dict[str, list[Any]]
    is_repeated: bool
    touched: list[tuple[int, str, Reference, Row]]  # a write's values from items, by call and argument


@dataclass(frozen=True)
class _Bindings:
    """A table with a column for each of some references. The values in one of its rows came through the same items."""

    size: int
    lineage: dict[str, list[Any]]
    found: dict[Reference, Rows]

    def take(self, places: Sequence[int]) -> "_Bindings":
        lineage = {key: picked(column, places) for key, column in self.lineage.items()}
        return _Bindings(len(places), lineage, {key: rows.take(places) for key, rows in self.found.items()})

    def each(self) -> Iterator["_Bindings"]:
        return (self.take(range(at, at + 1)) for at in range(self.size))

    def join(self, reference: Reference, values: Rows, *, is_free: bool = False) -> "_Bindings":
        """Returns the table with another reference's column. Free values pair with every row of the table."""
        left, right = self._pairs(reference, replace(values, lineage={}) if is_free else values)
        own, values = self.take(left), values.take(right)
        return _Bindings(own.size, own.lineage | ({} if is_free else values.lineage), own.found | {reference: values})

    def _pairs(self, reference: Reference, values: Rows) -> tuple[Sequence[int], Sequence[int]]:
        """Returns the positions of the table's rows and of the values that pair with them."""
        own, others = range(self.size), range(len(values))
        shared = [key for key in values.lineage if key in self.lineage]
        if not own or not others:
            return [], []
        if not shared and _is_each(reference) and any(map(_is_each, self.found)):  # two `[*]` go side by side
            if own != others:
                raise RunError("binding", "uneven_lists", "The step takes each item of lists of different lengths.")
            return own, others
        if not shared:
            return (
                ([0] * len(others), others) if self.size == 1 else (sorted([*own] * len(others)), [*others] * len(own))
            )
        if all(self.lineage.get(key) is column for key, column in values.lineage.items()):
            return own, others  # two columns of the same rows
        places: dict[tuple[Any, ...], list[int]] = {}
        for at, key in enumerate(zip(*map(values.lineage.__getitem__, shared), strict=True)):
            places.setdefault(key, []).append(at)
        matches = [places.get(key, []) for key in zip(*map(self.lineage.__getitem__, shared), strict=True)]
        return [at for at in own for _ in matches[at]], [at for each in matches for at in each]


class Spreader:
    def __init__(self, values: Callable[[Reference], Rows], tool: ToolSchema | None) -> None:
        self._values = cache(lambda reference: _in_batches(reference, values(reference)))
        self._tool = tool
        self._writes = bool(tool and may_write(tool))
        self._schema: Json = {}
        self._references: list[Reference] = []
        self._touched: list[tuple[Reference, Row]] = []

    def calls(self, arguments: Json) -> Calls:
        """Returns a step's calls. In a step with no tool, any argument may be a list."""
        lists = {"properties": {name: {"type": "array"} for name in arguments}}
        self._schema = schema = self._tool.parameters if self._tool else lists
        self._references = list(outer_references(arguments))
        table = self._bound(arguments, schema, _Bindings(1, {}, {}), MAX_WRITES if self._writes else MAX_READS)
        if self._writes and not table.size and all(map(self._values, table.found)):
            message = "The step's finds match under different parents, so no call fits them all. Give each its `of`."
            raise RunError("binding", "no_match", message)
        calls = Calls([], table.lineage, any(each.is_several for each in table.found), [])
        for number, binding in enumerate(table.each()):
            calls.arguments.append({})
            for name, value in arguments.items():
                self._touched = []
                (calls.arguments[number][name],) = self._filled(value, (name,), binding)
                calls.touched.extend((number, name, *found) for found in self._touched)
        return calls

    def _bound(self, value: Any, schema: Json, table: _Bindings, limit: int | None = None) -> _Bindings:
        """Returns the table joined with each reference in `value` that stands for a single value."""
        for reference in sorted(dict.fromkeys(_singles(value, schema)), key=lambda each: each.is_several):
            table = table.join(reference, self._values(reference), is_free=self._is_free(reference))
            if limit and table.size > limit:
                message = f"The step would run more than the limit of {limit:,} times. Narrow the find."
                raise RunError("binding", "too_many_items", message)
        return table

    def _is_free(self, reference: Reference) -> bool:
        """Returns whether a single row may lie under another parent than the call's other rows from the same lists.

        It may not if an ancestor's key is among the arguments, since all rows must then lie under that ancestor.
        """
        if reference.is_several or len(reference.items) > 1 or len(own := self._values(reference).lineage.keys()) < 2:
            return False
        others = [(each.label, self._values(each).lineage.keys()) for each in self._references]
        related = [(label, keys) for label, keys in others if keys & own and keys != own]
        return bool(related) and all(label == reference.label and not keys < own for label, keys in related)

    def _filled(self, value: Any, place: Place, table: _Bindings) -> list[Any]:
        """Returns a copy of `value` for each row of the table, with its references resolved."""
        schema = schema_at(self._schema, place)
        if isinstance(value, dict):
            records: list[Json] = [{} for _ in range(table.size)]
            for key, member in value.items():
                for record, cell in zip(records, self._filled(member, (*place, key), table), strict=True):
                    record[key] = cell
            return records
        if isinstance(value, list):
            return [self._checked(self._elements(value, (*place, 0), each), value, place) for each in table.each()]
        if (reference := whole_reference(value)) is None:
            columns = {each: iter(self._taken(each, table)) for each in outer_references(value)}
            rows = ({each: next(column) for each, column in columns.items()} for _ in range(table.size))
            return [substitute(value, row.__getitem__) for row in rows]
        if _is_gathered(reference, schema):
            cells = [[*self._taken(reference, each.join(reference, self._values(reference)))] for each in table.each()]
            cells = [self._checked(cell, value, place) for cell in cells]
        else:
            cells = self._taken(reference, table)
        if reference.selects and self._tool:
            _refuse_objects(cells, schema, place)
        if any(each.joins or (each.batch and item_schema(schema) is None) for each in reference.items):
            return [",".join(map(str, cell)) if isinstance(cell, list) else cell for cell in cells]
        return cells

    def _checked(self, members: list[Any], written: Any, place: Place) -> list[Any]:
        """Returns a list that several rows filled, with each key once. Raises RunError if it is too long."""
        own = [each for each in outer_references(written) if each.is_several]
        if not own or not self._tool:
            return members
        schema, facts = schema_at(self._schema, place), self._tool.metadata.facts.parameters.get(path_of(place))
        # Two lists from the same rows, such as ids and quantities, must stay side by side.
        is_paired = any(each.items == one.items for each in self._references if each not in own for one in own)
        if ((facts and facts.is_) or schema.get("uniqueItems")) and all(each.selects for each in own) and not is_paired:
            members = list({str(each): each for each in members}.values())
        if len(members) > (most := schema.get("maxItems", len(members))):
            # To split it into several calls would be wrong wherever a call replaces the whole list.
            message = f"`{path_of(place)}` takes at most {most:,} values, and {len(members):,} were found."
            raise RunError("binding", "too_many_items", f"{message} Narrow the find, or use `sort`, `skip` and `take`.")
        return members

    def _elements(self, members: list[Any], place: Place, binding: _Bindings) -> list[Any]:
        """Returns a list's members, each repeated for the values of its references."""
        elements = []
        for member in members:
            table = self._bound(member, schema_at(self._schema, place), binding)
            for part in table.each() if self._writes else [table]:
                elements += self._filled(member, place, part)
        return elements

    def _taken(self, reference: Reference, table: _Bindings) -> list[Any]:
        rows = table.found[reference]
        if self._writes:
            self._touched += [(reference, row) for row in rows if row.item is not None]
        return rows.values


def _refuse_objects(cells: list[Any], schema: Json, place: Place) -> None:
    """Raises RunError if a find gave an object where a plain value is due, which would be sent as its text."""
    is_plain = main_type(item_schema(schema) or schema) in ("string", "integer", "number", "boolean")
    values = (each for cell in cells for each in (cell if isinstance(cell, list) else [cell]))
    if is_plain and "anyOf" not in schema and (found := next((each for each in values if type(each) is dict), None)):
        message = f"`{path_of(place)}` takes a plain value, and the find gives an object."
        raise RunError("binding", "wrong_type", f"{message} Name one of {', '.join([*found][:20])} in `get`.")


def _in_batches(reference: Reference, rows: Rows) -> Rows:
    if not (size := max((each.batch for each in reference.items), default=0)):
        return rows
    keys = list(dict.fromkeys(present(rows.values)))
    return Rows.gather([Row(keys[at : at + size], {str(reference): at}) for at in range(0, len(keys), size)])


def _singles(value: Any, schema: Json) -> Iterator[Reference]:
    """Yields the references that stand for a single value, outside any list."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _singles(member, schema_at(schema, (key,)))
    elif isinstance(value, str) and not ((whole := whole_reference(value)) and _is_gathered(whole, schema)):
        yield from outer_references(value)


def _is_gathered(reference: Reference, schema: Json) -> bool:
    """Returns whether all of a reference's values become one list or one text."""
    takes_all = item_schema(schema) is not None or any(each.joins for each in reference.items)
    return reference.is_several and takes_all and not any(each.batch for each in reference.items)


def _is_each(reference: Reference) -> bool:
    return reference.is_several and not reference.selects
