"""Follows a reference's path through real data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from toolpath.query.comparing import members_of
from toolpath.query.items import Item
from toolpath.query.references import Reference
from toolpath.query.selecting import Found, named, ordered, passing
from toolpath_cypher.errors import RunError

# Each gets the item, the candidates, and the path of their list.
Choose = Callable[[Item, list[Found], str], list[Found]]
Pick = Callable[[Item, list[Any], str], Any]


def resolve(reference: Reference, root: Any, pick: Pick | None = None) -> Any:
    """The value that a reference means in `root`. Without `pick`, a choice among several items is an error."""

    def choose(item: Item, found: list[Found], where: str) -> list[Found]:
        if pick:
            return [Found(pick(item, [each.value for each in found], where), {})]
        kept = ordered(item, named(item, passing(item, found, where)), where)[item.skip :]
        kept = kept[: item.take] if isinstance(item.take, int) else kept
        if not kept or (len(kept) > 1 and not item.is_several):
            raise RunError("binding", "ambiguous" if kept else "no_match", f"{where}{item} matches {len(kept)} items.")
        return kept

    values = [each.value for each in walk([Found(root, {})], reference.parts, reference.label, choose)]
    return values if is_several(reference) else values[0]


def is_several(reference: Reference) -> bool:
    """Whether it may give more than one value. A later selection of one picks among all the earlier ones."""
    items = [part for part in reference.parts if isinstance(part, Item) and part.index is None]
    return bool(items) and items[-1].is_several


def walk(found: list[Found], parts: Sequence[str | Item], where: str, choose: Choose) -> list[Found]:
    for part in parts:
        if isinstance(part, str):
            found = [_field(each, part, where, choose) for each in found]
            where += f".{part}"
        else:
            found = _items(found, part, where, choose)
            where += str(part)
    return found


def _field(found: Found, name: str, where: str, choose: Choose) -> Found:
    if isinstance(found.value, list):  # NESTFUL leaves the index out, which is clear only for one item
        (found,) = _items([found], Item(0) if len(found.value) == 1 else Item(), where, choose)
        return _field(found, name, where, choose)
    members = members_of(found.value)
    if name in members:
        return replace(found, value=members[name])
    for end in reversed([at for at, mark in enumerate(name) if mark == "."]):  # a name may hold a dot
        if members.get(name[:end]) is not None:
            return _field(replace(found, value=members[name[:end]]), name[end + 1 :], f"{where}.{name[:end]}", choose)
    raise RunError("binding", "missing_field", f"{where} has no field {name!r}.")


def _items(holders: list[Found], item: Item, where: str, choose: Choose) -> list[Found]:
    lists = [_members(holder, item, where) for holder in holders]
    if not any(lists) and item.key is None and not item.conditions:
        raise RunError("binding", "empty_list", f"{where} is an empty list.")
    if item.index is not None:
        return [_at(members, item.index, where) for members in lists]
    members = [member for each in lists for member in each]
    return members if item.each else choose(item, members, where)


def _members(holder: Found, item: Item, where: str) -> list[Found]:
    value = holder.value
    if value is None and item.is_query:
        return []
    if not isinstance(value, list | tuple):
        if not item.is_query or not members_of(value):
            raise RunError("binding", "not_a_list", f"{where} is not a list.")
        value = [value]
    return [Found(member, holder.lineage | {f"{where}{item}": at}, member) for at, member in enumerate(value)]


def _at(members: list[Found], index: int, where: str) -> Found:
    if not -len(members) <= index < len(members):
        raise RunError("binding", "no_such_item", f"{where} has only {len(members)} items.")
    return members[index]
