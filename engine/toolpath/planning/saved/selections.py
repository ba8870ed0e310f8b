"""Reads and rewrites the conditions in a reference's brackets, such as `[?name=="Ada"]`."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from toolpath.query.columns import fields_in
from toolpath.query.items import Item
from toolpath.query.predicates import Condition, leaves, mapped
from toolpath.query.references import Reference, path_of


def conditions_in(reference: Reference) -> Iterator[Condition]:
    for part in reference.parts:
        if isinstance(part, Item):
            yield from [] if part.key is None else [Condition(part.key, "eq", part.value)]
            yield from leaves(part.conditions)


def with_conditions(reference: Reference, change: Callable[[Condition], Condition]) -> Reference:
    """Returns the reference with each condition changed. A match by name stays one, unless it becomes a reference."""

    def changed(item: Item) -> Item:
        conditions = mapped(item.conditions, change)
        if item.key is None:
            return replace(item, conditions=conditions)
        name = change(Condition(item.key, "eq", item.value))
        if name.refers:
            return replace(item, key=None, value=None, conditions=(name, *conditions))
        return replace(item, value=name.value, conditions=conditions)

    parts = reference.parts
    new_parts = [changed(part) if isinstance(part, Item) else part for part in parts]
    return reference if new_parts == parts else Reference(reference.label, path_of(new_parts))


def paths_read(reference: Reference) -> Iterator[str]:
    """Yields the contract paths of the value, and of the fields that select and sort its item."""
    yield reference.contract_path
    parts = reference.parts
    for at, part in enumerate(parts):
        if isinstance(part, Item):
            item_path = Reference(reference.label, path_of(parts[: at + 1])).contract_path
            keys = [part.key, part.distinct, part.sort, *(each.key for each in leaves(part.conditions))]
            for key in filter(None, keys):
                names = fields_in(key.removeprefix("-"))
                yield from (f"{item_path}.{name}".removeprefix(".") for name in names)
