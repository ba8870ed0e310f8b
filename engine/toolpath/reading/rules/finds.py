"""The finds that a name or a description may mean."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from toolpath.query.finds import Find, Where
from toolpath.query.references import literal
from toolpath.reading.mentions import ORDINALS
from toolpath.reading.rules.things import QUANTIFIERS, Thing
from toolpath.reading.rules.tokens import Token
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import singular

_SORTS = {
    **dict.fromkeys(("last", "latest", "newest", "recent"), "-created"),
    **dict.fromkeys(("oldest", "earliest"), "created"),
    **dict.fromkeys(("biggest", "largest"), "-size"),
    "smallest": "size",
    "expensive": "-price",
    "cheapest": "price",
}
_OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("over", "above", "more than"), "gt"),
    **dict.fromkeys(("under", "below", "less than", "cheaper than"), "lt"),
    "at least": "gte",
    "at most": "lte",
}
_MONEY = ("$", "€", "£", "dollar", "euro", "usd", "eur")
_AN_ID = re.compile(r"[A-Z]{1,10}-\d+|[a-z]{1,5}_\w*\d\w{6,}|[\da-fA-F-]{12,}")


@dataclass(frozen=True)
class Comparison:
    where: Where
    tokens: tuple[Token, ...]


def comparisons_in(tokens: list[Token]) -> list[Comparison]:
    """ "Over $50", "less than 3 stars"."""
    found = []
    for at, (first, second) in enumerate(pairwise(tokens)):
        number, unit = (second, first) if first.word in _MONEY else (first, second)
        if number.kind != "number" or not (unit.kind == "plain" or unit.word in _MONEY):
            continue
        for lead in (tokens[:at][-2:], tokens[:at][-1:]):
            if operator := _OPERATORS.get(" ".join(each.word for each in lead)):
                name = "price" if singular(unit.word) in _MONEY else unit.word
                found.append(Comparison(Where(name, operator, number.number), (*lead, first, second)))
                break
    return found


def named(kind: str, value: Token) -> Find:
    """A value is an id only if it has the form of one."""
    if value.kind == "number":
        return Find(kind, id=value.number if isinstance(value.number, int) else value.text)
    if value.kind == "code" and _AN_ID.fullmatch(value.text):
        return Find(kind, id=value.text)
    return Find(kind, name=literal(value.text))


def described(base: Find, thing: Thing, modifiers: list[str], *, writes: bool) -> list[Find]:
    """What "the second cheapest product" may mean, likeliest first. The last resort is to ask the user."""
    place = next((ORDINALS.index(word) for word in modifiers if word in ORDINALS), None)
    sort = next((_SORTS[word] for word in modifiers if word in _SORTS), None)
    quality = " ".join(word for word in modifiers if word not in (*ORDINALS, *_SORTS, "most"))
    ask = replace(base, take="ask", is_last_resort=True)
    if sort or place is not None:
        if writes and thing.is_plural:  # "the oldest orders" does not say how many
            return [ask]
        base = replace(base, sort=sort or "created", skip=place or 0, take=1)
    elif thing.has(*QUANTIFIERS):
        base = replace(base, take="all")
    elif quality and not writes and not thing.is_plural:  # "the bestselling product" is the top of that list
        base = replace(base, take=1)
    else:
        base = replace(base, take="ask")
    if not quality:
        return [base, ask]
    return [replace(base, relation=quality), replace(base, where=(*base.where, Where("status", "eq", quality))), ask]


def last_resorts(readings: list[Find]) -> list[Find]:
    return [replace(each, is_last_resort=True) for each in readings]


def either(readings: list[Find]) -> Find:
    first, *rest = dict.fromkeys(readings)
    return replace(first, otherwise=either(rest)) if rest else first
