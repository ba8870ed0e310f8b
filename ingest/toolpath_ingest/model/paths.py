"""Paths into JSON: dotted names, `[]` for each item of a list, and `[key=value]` for the items that pass a test.

This module walks data. `schema.py` walks schemas.
"""

import re
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache
from typing import Any

Json = dict[str, Any]
Place = tuple[str | int, ...]  # a path as its steps: `items[].sku` is ("items", 0, "sku")

_BRACKETS = re.compile(r"\[(?:([^\[\]=]+)=([^\[\]]*))?\]")


def values_at(value: Any, path: str) -> list[Any]:
    """Returns every value at a path, or `[]` if the data has no such place.

    A list on the way is entered with or without `[]`. A null or an empty list on the way gives None.
    """
    if type(value) is dict and path in value:
        return [value[path]]
    return list(_walk(value, path))


def rows_at(value: Any, at: str) -> list[Any] | None:
    """Returns the rows at a path such as `items[]`, or None if the data has no such place or no list there."""
    found = values_at(value, at.removesuffix("[]"))
    if not found or (at.endswith("[]") and not all(isinstance(each, list | tuple | None) for each in found)):
        return None
    return [row for each in found if each is not None for row in (each if at.endswith("[]") else [each])]


def paths_held(value: Any, levels: int, path: str = "") -> Iterator[str]:
    """Yields the path of every member that is not null, down to a depth. Only a list's first item is read."""
    if levels and isinstance(value, list) and value:
        yield from paths_held(value[0], levels - 1, path + "[]")
    for name, member in value.items() if levels and isinstance(value, Mapping) else ():
        if member is not None:
            yield join(path, str(name))
            yield from paths_held(member, levels - 1, join(path, str(name)))


def with_value(arguments: Mapping[str, Any], place: str, value: Any, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a copy of a call's arguments with a value set at a path such as `page.cursor`."""
    known = schema.get("properties", {})
    key, rest = first_step(place, known)
    name = str(key)
    inner = with_value(members_of(arguments.get(name)), rest, value, known.get(name, {})) if rest else value
    return {**arguments, name: inner}


def first_step(path: str, names: Container[str]) -> tuple[str | int, str]:
    """Returns a path's first step and the rest: 0 for brackets, else the longest of `names` that it starts with."""
    if known := next((split for split in _splits(path) if split[0] in names), None):
        return known
    if brackets := _BRACKETS.match(path):
        return 0, path[brackets.end() :].removeprefix(".")
    name = path.partition(".")[0].partition("[]")[0]
    return name, path[len(name) :].removeprefix(".")


def join(outer: str, inner: str) -> str:
    return f"{outer}.{inner}" if outer and inner and not inner.startswith("[") else outer + inner


def path_of(place: Place) -> str:
    """Returns the path of a place. A trailing index is left out, since a list of keys is named without `[]`."""
    return "".join("[]" if isinstance(key, int) else f".{key}" for key in place).removeprefix(".").removesuffix("[]")


def leaf_of(path: str) -> str:
    """Returns the last name of a path: `id` for `items[].id`."""
    return path.replace("[]", "").rpartition(".")[2]


def members_of(value: Any) -> Mapping[str, Any]:
    """Returns a mapping's items, or an object's attributes."""
    return value if isinstance(value, Mapping) else getattr(value, "__dict__", {})


def _walk(value: Any, path: str) -> Iterator[Any]:
    if not path:
        yield value
    elif value is None or (isinstance(value, list | tuple) and not value):
        yield None
    elif isinstance(value, list | tuple):
        brackets = _BRACKETS.match(path)
        rest = path[brackets.end() :].removeprefix(".") if brackets else path
        for item in value:
            if not (brackets and brackets[1]) or brackets[2] in map(str, values_at(item, brackets[1])):
                yield from _walk(item, rest)
    else:
        members = members_of(value)
        for name, rest in _splits(path):
            if name in members:
                yield from _walk(members[name], rest)
                return


@lru_cache(maxsize=4096)
def _splits(path: str) -> list[tuple[str, str]]:
    """Returns each way to split a path after its first name, longest first, since a name may contain a dot."""
    ends = [len(path), *(at for at in reversed(range(1, len(path))) if path[at] in ".[")]
    return [(path[:end], path[end:].removeprefix(".")) for end in ends]
