"""The orders that a list can be asked for. A scan may stop early on one, so each needs its field and its direction."""

import re
from typing import Any

from toolpath_ingest.inference.parameters.rows import RowFields
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.text.words import words

_SORTING = re.compile(r"(\w+ )?(sort(ing)?|order(ing)?) ?(by|field|key|column|order|dir|direction)?|direction|dir")
_DESCENDS = {"asc": False, "ascending": False, "desc": True, "descending": True}
_BY_AGE = {"newest": True, "oldest": False}


def sorts_of(arguments: list[Argument], rows: RowFields) -> dict[str, dict[str, Any]]:
    """For each parameter that sorts, the value that asks for each order."""
    named = [each for each in arguments if _SORTING.fullmatch(" ".join(each.words)) and each.location != "path"]
    direction = next((each for each in named if _directions(each)), None)
    # `order` may be an order's key, and `direction` a call's.
    others = [each for each in named if each is not direction and not rows.field(each.words)]
    fields = next((each for each in others if each.words[-1] != "direction" and each.type in ("string", None)), None)
    found: dict[str, dict[str, Any]] = {each.place: {} for each in (fields, direction) if each}
    if fields is None:
        said = re.search(r"\bby (?:the |their )?`?(\w+(?: time| date)?)", direction.about) if direction else None
        if direction and said and (field := _parsed(said[1], rows)[0]):
            found[direction.place] = {_order(field, down): value for down, value in _directions(direction).items()}
        return found
    parsed = {value: _parsed(value, rows) for value in map(str, fields.choices or _described(fields, rows))}
    for value, (field, descends) in parsed.items():
        if field is None or "[]" in field:
            continue
        if descends is None and direction:
            for down, word in _directions(direction).items():
                found[fields.place][_order(field, down)], found[direction.place][_order(field, down)] = value, word
        elif descends is not None or (field, True) in parsed.values():
            found[fields.place][_order(field, bool(descends))] = value
    return found


def _directions(argument: Argument) -> dict[bool, Any]:
    """A parameter's values for descending and for ascending, if it has no others."""
    is_said = argument.says(r"^[^.]*\basc\b\W+(or\W+)?desc\b") and argument.words[-1] in ("order", "direction", "dir")
    values = argument.choices or (["asc", "desc"] if is_said else [])
    is_plain = all(str(each).lower() in _DESCENDS for each in values)
    return {_DESCENDS[str(each).lower()]: each for each in values} if is_plain else {}


def _parsed(value: str, rows: RowFields) -> tuple[str | None, bool | None]:
    """The field of a value such as `-created` or `price_asc`, and whether it descends."""
    said = words(value)
    if said and said[0] in _BY_AGE and said[1:] in ([], ["first"]):
        return rows.entity.created, _BY_AGE[said[0]]
    descends = next((_DESCENDS[each] for each in said if each in _DESCENDS), {"-": True, "+": False}.get(value[:1]))
    rest = [each for each in said if each not in _DESCENDS]
    return (rows.field(rest) or rows.time(rest) if rest else None), descends


def _described(argument: Argument, rows: RowFields) -> list[str]:
    """Values for a parameter with no enum. Any server but OData's may ignore a field that it cannot sort by."""
    if argument.names[-1] == "$orderby":
        times = [path.replace(".", "/") for path in (rows.entity.created, rows.entity.updated) if path]
        return [f"{path} {direction}" for path in times for direction in ("asc", "desc")]
    text = "" if argument.says(r"\bonly\b") else str(argument.schema.get("description", ""))[:1000]
    quoted = [each for each in re.findall(r"[`'\"](-?[\w.]+)[`'\"]", text) if each.lower() not in _DESCENDS]
    has_minus = argument.says(r"(prefix|preced|prepend|leading)[^.]*(\W-\W|minus|hyphen|dash|negative)[^.]*desc")
    return [*quoted, *(f"-{each}" for each in quoted if has_minus and each[0] != "-")]


def _order(field: str, descends: bool) -> str:
    return f"-{field}" if descends else field
