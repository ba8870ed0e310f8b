"""Follows a reference's path through real data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from toolpath.query.columns import Row, Rows, is_computed
from toolpath.query.items import Item
from toolpath.query.references import Reference
from toolpath.query.selecting import matching, ordered
from toolpath_cypher.errors import RunError
from toolpath_ingest.jsonschema.maps import entries_of
from toolpath_ingest.model.paths import members_of

# Each gets the item, the candidates, and the path of their list.
Choose = Callable[[Item, Rows, str], Rows]
Pick = Callable[[Item, list[Any], str], Any]


def resolve(reference: Reference, root: Any, pick: Pick | None = None) -> Any:
    """Returns a reference's value in `root`. Without `pick`, several matches for one value are an error."""

    def choose(item: Item, rows: Rows, where: str) -> Rows:
        if pick:
            return Rows.of([pick(item, rows.values, where)])
        rows = ordered(item, matching(item, rows, where), where)
        kept = range(len(rows))[item.skip :][: item.take if isinstance(item.take, int) else None]
        if (not kept and item.take != "any") or (len(kept) > 1 and not item.is_several):
            raise RunError("binding", "ambiguous" if kept else "no_match", f"{where}{item} matches {len(kept)} items.")
        return rows.take(kept)

    values = walk(Rows.of([root]), reference.parts, reference.label, choose).values
    if not values and not reference.is_several:
        raise RunError("binding", "no_match", f"{reference} matches nothing.")
    return values if reference.is_several else values[0]


def walk(rows: Rows, parts: Sequence[str | Item], where: str, choose: Choose, *, is_selected: bool = False) -> Rows:
    """Returns the values at a path from each row. Below a selection, a field that a row lacks is null."""
    for part in parts:
        if isinstance(part, Item):
            rows, is_selected = _items(rows, part, where, choose), part.is_query
        elif (column := rows.plain(part)) is not None:
            rows = replace(rows, values=column)
        else:
            rows = Rows.gather([found for row in rows for found in _field(row, part, where, choose, is_selected)])
        where += str(part) if isinstance(part, Item) else f".{part}"
    return rows


def _field(row: Row, name: str, where: str, choose: Choose, is_selected: bool) -> list[Row]:
    if isinstance(row.value, list) and is_selected and len(row.value) != 1:
        return [row.at(row.scalars(name))]
    if isinstance(row.value, list):  # NESTFUL leaves the index out, which is clear only for one item
        (row,) = _items(Rows.gather([row]), Item(0) if len(row.value) == 1 else Item(), where, choose)
        return _field(row, name, where, choose, is_selected)
    members = members_of(row.value)
    if name in members:
        return [row.at(members[name])]
    if is_computed(name):
        return [row.at(value) for value in row.values(name) or [None]]
    for end in reversed([at for at, mark in enumerate(name) if mark == "."]):  # a name may hold a dot
        if members.get(name[:end]) is not None:
            inner = row.at(members[name[:end]])
            return _field(inner, name[end + 1 :], f"{where}.{name[:end]}", choose, is_selected)
    if is_selected:
        return [row.at(None)]
    raise RunError("binding", "missing_field", f"{where} has no field {name!r}.")


def _items(holders: Rows, item: Item, where: str, choose: Choose) -> Rows:
    """Returns the items that these brackets select from the lists that are the holders' values."""
    lists = [_members(value, item, where) for value in holders.values]
    sizes = list(map(len, lists))
    if not any(sizes) and not item.is_query:
        raise RunError("binding", "empty_list", f"{where} is an empty list.")

    def repeated(column: list[Any]) -> list[Any]:
        return _joined([each] * size for each, size in zip(column, sizes, strict=True))

    values = _joined(lists)
    lineage = {key: repeated(column) for key, column in holders.lineage.items()}
    lineage[f"{where}{item}"] = _joined(map(range, sizes))
    outers = repeated([None if each.item is None else each.at(each.item) for each in holders])
    rows = Rows(values, lineage, values, repeated(holders.arguments), outers)
    if item.index is None:
        return rows if item.each else choose(item, rows, where)
    if short := [size for size in sizes if not -size <= item.index < size]:
        raise RunError("binding", "no_such_item", f"{where} has only {short[0]} items.")
    return rows.take([end - size + item.index % size for end, size in zip(accumulate(sizes), sizes, strict=True)])


def _members(value: Any, item: Item, where: str) -> Sequence[Any]:
    if isinstance(rows := value if item.is_itself else entries_of(value), list | tuple):
        return rows
    if value is None and item.is_query:
        return []
    if item.is_itself or (item.is_query and members_of(value)):
        return [value]
    raise RunError("binding", "not_a_list", f"{where} is not a list.")


def _joined(lists: Iterable[Iterable[Any]]) -> list[Any]:
    joined: list[Any] = []
    for each in lists:
        joined += each  # several times faster than a comprehension
    return joined
