"""Follows a reference's path through real data."""

from collections.abc import Callable, Sequence
from typing import Any

from toolpath.query.columns import Row, is_computed
from toolpath.query.items import Item
from toolpath.query.references import Reference
from toolpath.query.selecting import matching, ordered
from toolpath_cypher.errors import RunError
from toolpath_ingest.model.paths import members_of

# Each gets the item, the candidates, and the path of their list.
Choose = Callable[[Item, list[Row], str], list[Row]]
Pick = Callable[[Item, list[Any], str], Any]


def resolve(reference: Reference, root: Any, pick: Pick | None = None) -> Any:
    """The value that a reference means in `root`. Without `pick`, a choice among several items is an error."""

    def choose(item: Item, rows: list[Row], where: str) -> list[Row]:
        if pick:
            return [Row(pick(item, [each.value for each in rows], where))]
        kept = [row for _, row in ordered(item, matching(item, rows, where), where)][item.skip :]
        kept = kept[: item.take] if isinstance(item.take, int) else kept
        if (not kept and item.take != "any") or (len(kept) > 1 and not item.is_several):
            raise RunError("binding", "ambiguous" if kept else "no_match", f"{where}{item} matches {len(kept)} items.")
        return kept

    values = [each.value for each in walk([Row(root)], reference.parts, reference.label, choose)]
    if reference.is_several:
        return values
    if not values:
        raise RunError("binding", "no_match", f"{reference} matches nothing.")
    return values[0]


def walk(
    rows: list[Row], parts: Sequence[str | Item], where: str, choose: Choose, *, is_selected: bool = False
) -> list[Row]:
    """Below a selection, a field that a row lacks is null."""
    for part in parts:
        if isinstance(part, str):
            rows = [found for row in rows for found in _field(row, part, where, choose, is_selected)]
            where += f".{part}"
        else:
            rows = _items(rows, part, where, choose)
            where += str(part)
            is_selected = part.is_query
    return rows


def _field(row: Row, name: str, where: str, choose: Choose, is_selected: bool) -> list[Row]:
    if isinstance(row.value, list) and is_selected and len(row.value) != 1:
        return [row.at(row.scalars(name))]
    if isinstance(row.value, list):  # NESTFUL leaves the index out, which is clear only for one item
        (row,) = _items([row], Item(0) if len(row.value) == 1 else Item(), where, choose)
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


def _items(holders: list[Row], item: Item, where: str, choose: Choose) -> list[Row]:
    lists = [_members(holder, item, where) for holder in holders]
    if not any(lists) and not item.is_query:
        raise RunError("binding", "empty_list", f"{where} is an empty list.")
    if item.index is not None:
        return [_at(members, item.index, where) for members in lists]
    members = [member for each in lists for member in each]
    return members if item.each else choose(item, members, where)


def _members(holder: Row, item: Item, where: str) -> list[Row]:
    value = holder.value
    if value is None and item.is_query:
        return []
    if not isinstance(value, list | tuple):
        if not (item.is_itself or (item.is_query and members_of(value))):
            raise RunError("binding", "not_a_list", f"{where} is not a list.")
        value = [value]
    place, lineage, arguments = f"{where}{item}", holder.lineage, holder.arguments
    outer = None if holder.item is None else holder.at(holder.item)
    return [Row(each, {**lineage, place: at}, each, arguments, outer) for at, each in enumerate(value)]


def _at(members: list[Row], index: int, where: str) -> Row:
    if not -len(members) <= index < len(members):
        raise RunError("binding", "no_such_item", f"{where} has only {len(members)} items.")
    return members[index]
