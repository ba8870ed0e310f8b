"""The things that a request speaks of, and the finds that they may mean."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.calls.finds import Find, Operator, Where
from toolpath.calls.references import literal
from toolpath.reading.mentions import ORDINALS
from toolpath.reading.rules.tokens import Token
from toolpath_ingest.text.words import STOP_WORDS, singular

NAMING = ("named", "called", "titled", "entitled", "saying")
LINKS = frozenset("of in on from to into for with at by under about as inside within".split())
_DETERMINERS = frozenset("the a an my our its his her their this that these those all every each".split())
_QUANTIFIERS = ("all", "every", "each")  # in "all of Ada's orders" it goes with the orders
_TRANSPARENT = frozenset((*NAMING, "id", "number", "no", "#", ":", ".", "=", "$", "€", "£"))
_PRONOUNS = frozenset("it them him her this that these those its his their".split())
_SUPERLATIVES = {
    **dict.fromkeys(("last", "latest", "newest", "recent"), "-created"),
    **dict.fromkeys(("oldest", "earliest"), "created"),
    **dict.fromkeys(("biggest", "largest"), "-size"),
    **dict.fromkeys(("expensive", "priciest"), "-price"),
    "smallest": "size",
    "cheapest": "price",
}
_COMPARISONS: dict[str, Operator] = {
    **dict.fromkeys(("over", "above", "more than"), "gt"),
    **dict.fromkeys(("under", "below", "less than", "cheaper than"), "lt"),
    "at least": "gte",
    "at most": "lte",
}
_MONEY = frozenset("$ € £ dollar euro pound usd eur gbp".split())
_AN_ID = re.compile(r"[A-Z]{1,10}-\d+|[a-z]{1,5}_\w*\d\w{6,}|[\da-fA-F-]{12,}|\d+")


@dataclass(eq=False)
class Thing:
    """A noun phrase. `before` and `after` are its words on each side of its values."""

    link: str = ""  # the preposition before it
    tokens: list[Token] = field(default_factory=list)
    before: list[Token] = field(default_factory=list)
    values: list[Token] = field(default_factory=list)
    after: list[Token] = field(default_factory=list)
    is_owner: bool = False  # as in "Ada's"

    @property
    def words(self) -> list[Token]:
        return self.before + self.after

    @property
    def is_pronoun(self) -> bool:
        return not self.values and self.has(*_PRONOUNS)

    def has(self, *words: str) -> bool:
        return any(token.word in words for token in self.tokens)


@dataclass(frozen=True)
class Comparison:
    where: Where
    tokens: list[Token]


def things_in(tokens: list[Token]) -> list[Thing]:
    things = [Thing()]
    for at, token in enumerate(tokens):
        thing, following = things[-1], tokens[at + 1 : at + 2]
        if token.word == "'s":
            thing.is_owner = True
            things.append(Thing(tokens=[each for each in thing.tokens if each.word in _QUANTIFIERS]))
        elif _continues_list(thing, token, following) or token.word in _TRANSPARENT:
            thing.tokens.append(token)
        elif token.word == "of" and thing.has("all", "each") and not thing.words:
            continue
        elif token.word in LINKS or token.kind == "mark" or token.word in STOP_WORDS - _DETERMINERS - _PRONOUNS:
            is_naming = token.word == "with" and following and following[0].word == "id"
            things += [] if is_naming else [Thing(token.word)]
        else:
            if _starts_another(thing, token, following):
                things.append(thing := Thing())
            _add(thing, token)
    return [thing for thing in things if thing.tokens]


def _add(thing: Thing, token: Token) -> None:
    thing.tokens.append(token)
    if token.is_value:
        thing.values.append(token)
    elif token.word not in _DETERMINERS | _PRONOUNS:
        (thing.after if thing.values else thing.before).append(token)


def _continues_list(thing: Thing, token: Token, following: list[Token]) -> bool:
    """ "Orders 11, 12 and 13"."""
    if token.word not in (",", "and") or not thing.values or thing.after or not following:
        return False
    is_plural = bool(thing.before) and thing.before[-1].is_plural
    is_alike = following[0].kind == thing.values[0].kind or following[0].word == "and"
    return is_alike and (is_plural or thing.values[0].kind == "number")


def _starts_another(thing: Thing, token: Token, following: list[Token]) -> bool:
    if token.is_value:
        return bool(thing.values) and thing.tokens[-1].word not in (",", "and")
    if token.word in _DETERMINERS | _PRONOUNS:
        return bool(thing.words or thing.values)
    return bool(thing.values) and bool(following) and following[0].is_value  # "season 1 episode 2"


def comparisons_in(tokens: list[Token]) -> list[Comparison]:
    """ "Over 50 dollars", "more than 3 stars"."""
    found = []
    for at, token in enumerate(tokens):
        if token.kind != "number":
            continue
        sign = [each for each in tokens[max(0, at - 1) : at] if each.word in _MONEY]
        unit = [each for each in tokens[at + 1 : at + 2] if each.kind == "plain" and not sign]
        for length in (2, 1):
            lead = tokens[max(0, at - len(sign) - length) : at - len(sign)]
            operator = _COMPARISONS.get(" ".join(each.word for each in lead))
            if operator and (sign or unit):
                name = "price" if sign or singular(unit[0].word) in _MONEY else unit[0].word
                found.append(Comparison(Where(name, operator, number_of(token)), [*lead, *sign, token, *unit]))
                break
    return found


def number_of(token: Token) -> int | float:
    digits = token.text.replace(",", "")
    return float(digits) if "." in digits else int(digits)


def named(kind: str, value: Token) -> Find:
    """A value is an id only if it has the form of one."""
    if value.kind == "number":
        number = number_of(value)
        return Find(kind, id=number if isinstance(number, int) else value.text)
    text: Any = literal(value.text)
    is_id = value.kind == "code" and _AN_ID.fullmatch(value.text)
    return Find(kind, id=text) if is_id else Find(kind, name=text)


def described(base: Find, thing: Thing, modifiers: list[Token], *, writes: bool) -> list[Find]:
    """What "the second cheapest product" may mean, likeliest first. The last resort is to ask the user."""
    words = [each.word.removesuffix("-1") for each in modifiers]  # "top-1" is the top
    ordinal = next((ORDINALS.index(word) for word in words if word in ORDINALS), None)
    sort = next((_SUPERLATIVES[word] for word in words if word in _SUPERLATIVES), None)
    rest = [word for word in words if word not in (*ORDINALS, *_SUPERLATIVES) and (writes or word != "most")]
    rest = [word for word in rest if not (sort and word == "most")]
    is_plural = any(each.is_plural for each in thing.words)
    if thing.has(*_QUANTIFIERS) and not sort and ordinal is None:
        base = replace(base, take="all")
    elif sort or ordinal is not None:
        base = replace(base, sort=sort or "created", skip=ordinal or 0, take=1)
    elif not writes and not is_plural and rest:
        base = replace(base, take=1)  # "the bestselling product" is the top of that list
    else:
        base = replace(base, take="ask")
    ask = replace(base, take="ask", sort=None, skip=0, is_last_resort=True)
    lists = [replace(base, sort=None, relation=word) for word in words if word in _SUPERLATIVES and not writes]
    if writes and is_plural and base.take == 1:
        return [ask]  # "the oldest orders" does not say how many
    if rest:
        readings = [replace(base, relation=" ".join(rest))]
        readings += [replace(base, where=(*base.where, Where("status", "eq", " ".join(rest))))]
        if not writes:
            readings += [replace(base, relation=word) for word in reversed(rest) if len(rest) > 1]
        return [*readings, *lists, ask]
    if base.sort and not writes:
        top = [replace(base, sort=None)] if sort is None else []
        return [*top, *lists, base, ask]
    return [base] if base.take == "ask" else [base, ask]


def last_resorts(readings: list[Find]) -> list[Find]:
    return [replace(each, is_last_resort=True) for each in readings]


def either(readings: list[Find]) -> Find:
    first, *rest = dict.fromkeys(readings)
    return replace(first, otherwise=either(rest)) if rest else first
