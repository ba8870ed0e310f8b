r"""References to results, as in `$var1.items[0].id$`, shared by plans, repairs and the runner.

A list's brackets say which items (see `items`). A literal `$` is written `\$`.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import Any

from toolpath.query.columns import fields_in, is_computed
from toolpath.query.items import ITEM, read_item
from toolpath.query.items import Item as Item
from toolpath.query.predicates import Condition, leaves, mapped
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.references import REFERENCE, Ref, escaped


@dataclass(frozen=True)
class Reference(Ref):
    """A reference with its brackets parsed."""

    @classmethod
    def to(cls, label: str, path: str, *items: Item) -> "Reference":
        """Returns the reference to a path such as `items[].id`. The last of `items` is used for any further list."""
        head, *tails = path.split("[]")
        chosen = [*items, *items[-1:] * len(tails)] or [Item(0)] * len(tails)
        written = head + "".join(f"{item}{tail}" for item, tail in zip(chosen, tails, strict=False))
        return cls(label, written if written[:1] in ("", "[") else f".{written}")

    @property
    def parts(self) -> list[str | Item]:
        """Its items, and the dotted names between them."""
        return list(_parts(self.path))

    @property
    def items(self) -> list[Item]:
        return [part for part in self.parts if isinstance(part, Item)]

    @property
    def is_several(self) -> bool:
        """Whether it may give more than one value. A later selection of one picks among all the earlier ones."""
        return any(each.is_several for each in [each for each in self.items if each.index is None][-1:])

    @property
    def selects(self) -> bool:
        """Whether any of its brackets holds a query, as those of a find do."""
        return any(each.is_query for each in self.items)

    @property
    def contract_path(self) -> str:
        """The path as a tool's contract writes it, such as `items[].id`."""
        return "".join(map(_in_contract, self.parts)).removeprefix(".")

    @property
    def inner(self) -> list["Reference"]:
        """The references that its conditions compare with."""
        conditions = leaves(each for item in self.items for each in item.conditions)
        texts = (text for each in conditions for text in (each.value if each.refers else None, each.tally) if text)
        return [found for text in texts if (found := whole_reference(f"${text}$"))]

    def with_inner(self, change: Callable[["Reference"], "Reference"]) -> "Reference":
        def changed(text: str) -> str:
            return str(rewrite(f"${text}$", change)[1:-1])

        def in_condition(each: Condition) -> Condition:
            value = changed(each.value) if each.refers else each.value
            return replace(each, value=value, tally=each.tally and changed(each.tally))

        def in_item(match: re.Match[str]) -> str:
            item = read_item(match[0])
            return match[0] if item is None else str(replace(item, conditions=mapped(item.conditions, in_condition)))

        return Reference(self.label, ITEM.sub(in_item, self.path)) if self.inner else self


@lru_cache(maxsize=1024)
def _parts(path: str) -> tuple[str | Item, ...]:
    parts: list[str | Item] = []
    start = 0
    for match in ITEM.finditer(path):
        if item := read_item(match[0]):
            parts += [path[start : match.start()].removeprefix("."), item]
            start = match.end()
    return tuple(part for part in [*parts, path[start:].removeprefix(".")] if part != "")


def path_of(parts: Iterable[str | Item]) -> str:
    return "".join(f".{part}" if isinstance(part, str) else str(part) for part in parts)


def _in_contract(part: str | Item) -> str:
    if isinstance(part, Item):
        return "" if part.is_itself else "[]"
    return "".join(f".{name}" for name in (fields_in(part)[:1] if is_computed(part) else [part]))


def whole_reference(value: Any) -> Reference | None:
    """Returns the reference that a value consists of, or None if the value is anything else."""
    match = REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return Reference(match[1], match[2] or "") if match and match[1] else None


def references_in(value: Any) -> Iterator[Reference]:
    """Yields every reference in a value, including those inside conditions."""
    for reference in outer_references(value):
        yield reference
        if '@"' in reference.path:
            yield from references_in([str(each) for each in reference.inner])


def outer_references(value: Any) -> Iterator[Reference]:
    """Yields each reference in a value, without those inside conditions."""
    for _, text in strings_in(value):
        yield from (Reference(match[1], match[2] or "") for match in REFERENCE.finditer(text) if match[1])


def strings_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, str]]:
    """Yields each string in a value, with its place."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, list | dict):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from strings_in(member, (*place, key))


def rewrite(value: Any, change: Callable[[Reference], Reference]) -> Any:
    """Returns a copy of a value with each reference changed."""

    def changed(match: re.Match[str]) -> str:
        return str(change(Reference(match[1], match[2] or "").with_inner(change))) if match[1] else match[0]

    return map_strings(value, lambda text: REFERENCE.sub(changed, text))


def replaced(value: Any, old: Reference, new: Reference) -> Any:
    return rewrite(value, lambda reference: new if reference == old else reference)


def substitute(value: Any, lookup: Callable[[Reference], Any]) -> Any:
    """Returns a value with its references resolved. A whole reference keeps its type; one in text becomes text."""

    def inside(match: re.Match[str]) -> str:
        found = lookup(Reference(match[1], match[2] or "")) if match[1] else "$"
        return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False, default=str)

    def resolved(text: str) -> Any:
        reference = whole_reference(text)
        return lookup(reference) if reference else REFERENCE.sub(inside, text)

    return map_strings(value, resolved)


def literal(value: Any) -> Any:
    """Returns a value escaped so that nothing in it reads as a reference."""
    return map_strings(value, escaped)


def fresh_label(taken: Collection[str]) -> str:
    return next(label for number in count(1) if (label := f"var{number}") not in taken)


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list):
        return [map_strings(member, change) for member in value]
    return {key: map_strings(member, change) for key, member in value.items()} if isinstance(value, dict) else value
