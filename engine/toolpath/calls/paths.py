"""Follows a reference's path through real data."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from toolpath.calls.references import Item, Reference
from toolpath_cypher.errors import RunError

Pick = Callable[[Item, list[Any], str], Any]


class Each(list[Any]):
    """The values that `[*]` selects, as opposed to a list that is one value."""


def resolve(reference: Reference, root: Any, pick: Pick | None = None) -> Any:
    """`pick` settles a filter or a choice. It gets the item, the list, and the list's own path."""
    return _walk(root, reference.parts, reference.label, pick or _only_match)


def matches(item: Item, members: list[Any]) -> list[Any]:
    """The members that equal a filter's value, or failing that, equal it but for case."""
    values = [member_at(member, item.key or "") for member in members]
    for same in (str, lambda value: str(value).strip().casefold()):
        found = [
            m for m, value in zip(members, values, strict=True) if value is not None and same(value) == same(item.value)
        ]
        if found:
            return found
    return []


def member_at(value: Any, path: str) -> Any:
    try:
        return _walk(value, [path], "", _only_match)
    except RunError:
        return None


def _only_match(item: Item, members: list[Any], where: str) -> Any:
    found = members if item.key is None else matches(item, members)
    if len(found) != 1:
        raise RunError("binding", "ambiguous" if found else "no_match", f"{where}{item} matches {len(found)} items.")
    return found[0]


def _walk(value: Any, parts: Sequence[str | Item], where: str, pick: Pick) -> Any:
    if not parts:
        return value
    part, rest = parts[0], parts[1:]
    if isinstance(part, str):
        if isinstance(value, list):  # NESTFUL leaves the index out, which is clear only for one item
            return _walk(value, [Item(), *parts], where, pick)
        members = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
        for end in [len(part), *reversed([at for at, mark in enumerate(part) if mark == "."])]:  # a name may hold a dot
            if members.get(part[:end]) is not None or (part in members and not rest):
                return _walk(
                    members[part[:end]], [*filter(None, [part[end + 1 :]]), *rest], f"{where}.{part[:end]}", pick
                )
        raise RunError("binding", "missing_field", f"{where} has no field {part!r}.")
    if not isinstance(value, list | tuple):
        raise RunError("binding", "not_a_list", f"{where} is not a list.")
    if not value:
        raise RunError("binding", "empty_list", f"{where} is an empty list.")
    if part.each:
        found = [_walk(member, rest, f"{where}[{at}]", pick) for at, member in enumerate(value)]
        return Each(leaf for each in found for leaf in (each if isinstance(each, Each) else [each]))
    if part.index is None:
        return _walk(pick(part, list(value), where), rest, f"{where}{part}", pick)
    if not -len(value) <= part.index < len(value):
        raise RunError("binding", "no_such_item", f"{where} has only {len(value)} items.")
    return _walk(value[part.index], rest, f"{where}{part}", pick)
