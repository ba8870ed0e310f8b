"""Binds a selection's predicates and sort to the columns of real rows.

Where the map knows the rows' entity, names, values and orders mean what they mean in a find, by the planner's own
rules. The rows outrank the map: a field or a value that they hold is never refused.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.gateway.results.abridging import shape_text
from toolpath.gateway.views import View
from toolpath.planning.binding.values import RANGES, check_order, checked_value
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.fields import fields_named
from toolpath.planning.schema.loading import Entities
from toolpath.query.columns import COUNT, Row, Rows, as_shown, present
from toolpath.query.finds import Find, Where
from toolpath.query.items import Item
from toolpath.query.ordering import Incomparable, Scale, ranks
from toolpath.query.predicates import Condition, holds, mapped
from toolpath_cypher.errors import InputError
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import Returns
from toolpath_ingest.model.paths import values_at


@dataclass(frozen=True)
class RowType:
    """Says that a result holds rows of `entity`. Its facts are read from `view` only when a selection needs them."""

    view: View
    entity: str
    returns: Returns


def bound(find: Find, rows: list[Any], row_type: RowType | None) -> Item:
    """Returns the find's `where` and `sort` in terms of the rows' columns. Raises InputError."""
    if not (rows and (find.where or find.sort)):
        return Item()
    if row_type is None:
        return _RowBinder(find, rows, None, Entity(""), Returns(entity="")).item()

    def bind(entities: Entities) -> Item:
        return _RowBinder(find, rows, entities, entities[row_type.entity], row_type.returns).item()

    return row_type.view.read(lambda session, _: bind(Entities(session)))


def check_fields(rows: list[Any], names: list[str]) -> None:
    for name in names:
        if rows and not _has_column(rows, name):
            raise InputError(f"There is no field {name[:100]!r}. The fields are {shape_text(rows)}")


def _has_column(rows: list[Any], column: str) -> bool:
    if any(each is not None for row in rows for each in Row(row).values(column)):
        return True
    # A null or an empty list on the way makes any path null, so the objects that do exist must have the member.
    holder, _, name = column.rpartition(".")
    objects = objects_in(values_at(rows, holder))
    return any(name in each for each in objects) if objects else bool(values_at(rows, column))


def objects_in(cells: list[Any]) -> list[Json]:
    members = (each for cell in cells for each in (cell if isinstance(cell, list) else [cell]))
    return [each for each in members if isinstance(each, dict)]


@dataclass
class _RowBinder:
    find: Find
    rows: list[Any]
    entities: Entities | None
    entity: Entity
    returns: Returns
    scales: dict[str, Scale] = field(default_factory=dict)

    def item(self) -> Item:
        conditions, sort = mapped(self.find.where, self._condition), self.find.sort and self._sort(self.find.sort)
        return Item(conditions=conditions, sort=sort, scales=tuple(self.scales.items()))

    def _sort(self, sort: str) -> str:
        sign, name = "-" * sort.startswith("-"), sort.lstrip("+-")
        if name.endswith(".count") and not present(values_at(self.rows, name)):
            return sign + self._size(name.removesuffix(".count"))
        column, _ = self._column(name, is_ordered=True)
        if objects := objects_in(Rows.of(self.rows).cells(column)):
            raise InputError(f"`{name}` is an object, so it has no order. Sort by one of: {shape_text(objects)}")
        return sign + column

    def _condition(self, where: Where) -> Condition:
        if where.counts:
            return Condition(self._size(where.field), where.operator, where.value)
        column, path = self._column(where.field, is_ordered=where.operator in RANGES)
        cells = Rows.of(self.rows).cells(column)

        def api_spelling(value: Any) -> Any:
            if not (self.entities and path) or holds(cells, "eq", value):
                return value
            return checked_value(self.entities, self.entity, self.find, where, path, value)

        value = tuple(map(api_spelling, where.value)) if isinstance(where.value, tuple) else api_spelling(where.value)
        return Condition(column + _compared_member(replace(where, value=value), cells), where.operator, value)

    def _size(self, name: str) -> str:
        column, _ = self._column(name)
        if not all(isinstance(each, list | None) for row in self.rows for each in Row(row).values(column)):
            raise InputError(f"`{name}` is not a list, so it has no count. Use the field itself.")
        return column + COUNT

    def _column(self, name: str, *, is_ordered: bool = False) -> tuple[str, str | None]:
        """Returns the column that a name means, and the entity's field in it, if the map has one."""
        entity = self.entity
        if _has_column(self.rows, name):
            columns = {path: entity.column(path, self.returns) for path in (*entity.facts.fields, *entity.name_fields)}
            path = next((path for path in columns if as_shown(columns[path] or "") == name), None)
            name = (path and columns[path]) or name  # with its default
        else:
            paths = fields_named(entity, name) or (entity.name_fields if name == "name" else [])
            path = paths[0] if len(paths) == 1 else None
            name = (path and entity.column(path, self.returns)) or name
            check_fields(self.rows, [name])
        if path:
            scale = entity.scale(path)
            self.scales[name] = scale if _fits(scale, Rows.of(self.rows).cells(name)) else None
            if is_ordered:
                check_order(entity, self.find, path)
        return name, path


def _fits(scale: Scale, cells: list[Any]) -> bool:
    """Returns False if the scale is a type that the values do not have, such as seconds for milliseconds."""
    with suppress(Incomparable):
        return not isinstance(scale, str) or bool(ranks(present(cells), scale))
    return False


def _compared_member(where: Where, cells: list[Any]) -> str:
    """Returns `.id` if a number is compared with an object, which would otherwise match any number in it."""
    objects = objects_in(cells)
    values = where.values
    is_list = any(isinstance(cell, list) for cell in cells)
    is_equality = where.operator in ("eq", "ne", "in") or (where.operator == "contains" and is_list)
    if not objects or (is_equality and all(isinstance(each, str | None) for each in values)):
        return ""
    if is_list and where.operator not in ("in", "contains") and type(where.value) in (int, float):
        raise InputError(f"`{where.field}` is a list of objects. Test its `count`, or name one of its fields.")
    if is_equality and "id" in objects[0] and all(type(each) is int for each in values):
        return ".id"
    raise InputError(f"`{where.field}` is an object. Name one of its fields: {shape_text(objects)}")
