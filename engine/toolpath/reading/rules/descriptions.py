"""What a request says about the thing that one key identifies, before any of it is held against the map."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from toolpath.reading.rules.things import Thing
from toolpath.reading.rules.tokens import Token
from toolpath_ingest.model.map import Operator
from toolpath_ingest.text.words import singular

_OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("over", "above", "more than"), "gt"),
    **dict.fromkeys(("under", "below", "less than", "cheaper than"), "lt"),
    "at least": "gte",
    "at most": "lte",
}
_MONEY = ("$", "€", "£", "dollar", "euro", "usd", "eur")
_AN_ID = re.compile(r"[A-Z]{1,10}-\d+|[a-z]{1,5}_\w*\d\w{6,}|[\da-fA-F-]{12,}")


@dataclass(frozen=True)
class StatedBound:
    unit: str  # "price" for any money
    operator: Operator
    number: float
    tokens: tuple[Token, ...]


@dataclass(frozen=True)
class Parent:
    """What a thing belongs to, as in "Ada's" and "in the project Apollo"."""

    name: Token
    noun: str = ""
    is_personal: bool = False
    may_be_itself: bool = False  # the name may be the child's own, as in "Ada's account"


@dataclass(eq=False)
class Description:
    entity: str  # as `source/name`, or empty for a plain value such as a latitude
    thing: Thing = field(default_factory=Thing)
    name: Token | None = None
    is_guessed: bool = False  # no noun says what the name is of
    modifiers: list[str] = field(default_factory=list)  # "second", "cheapest", "open"
    comparisons: list[StatedBound] = field(default_factory=list)
    parent: Parent | None = None
    roles: list[str] = field(default_factory=list)  # the "author" of "the author of Low Tide"
    is_me: bool = False
    refers_back: bool = False  # "it", "that order"

    @property
    def is_bare(self) -> bool:
        """Whether nothing but its noun is said."""
        return not (self.name or self.modifiers or self.comparisons or self.parent or self.is_me or self.refers_back)


def comparisons_in(tokens: list[Token]) -> list[StatedBound]:
    """Such as "over $50" and "less than 3 stars"."""
    found = []
    for at, (first, second) in enumerate(pairwise(tokens)):
        number, unit = (second, first) if first.word in _MONEY else (first, second)
        if number.kind != "number" or not (unit.kind == "plain" or unit.word in _MONEY):
            continue
        for lead in (tokens[:at][-2:], tokens[:at][-1:]):
            if operator := _OPERATORS.get(" ".join(each.word for each in lead)):
                name = "price" if singular(unit.word) in _MONEY else unit.word
                found.append(StatedBound(name, operator, number.number, (*lead, first, second)))
                break
    return found


def is_an_id(value: Token) -> bool:
    """A value is an id only if it has the form of one."""
    return value.kind == "number" or (value.kind == "code" and bool(_AN_ID.fullmatch(value.text)))
