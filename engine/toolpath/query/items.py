"""Parses and prints the selection in a reference's brackets, which says which items of a list it means.

    [0]  [-1]  [*]  [?]  [?name=="Mug"]  [?where price>5 | where any(a==1; not(b==2)) | sort -created | take 1]

A find's whole selection is written here, so a plan's steps stay plain calls, and no copy of them loses a condition.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

from toolpath.query.ordering import Scale
from toolpath.query.predicates import Condition, Group, Predicate
from toolpath_ingest.model.map import Operator
from toolpath_ingest.model.references import bracketed_json

# "ask" leaves it to the user, even if only one row matches. "any" is "all" that may be none.
Take = int | Literal["one", "all", "any", "ask"]

_STRING = r'"(?:[^"\\]|\\.)*+"'
ITEM = re.compile(rf'\[(?:-?\d{{1,9}}|\*?|\?(?:{_STRING}|\[(?:{_STRING}|[^\[\]"])*+\]|[^\[\]"])*+)\]')

_SIGNS: dict[Operator, str] = {
    "eq": "==",
    "ne": "!=",
    "lte": "<=",
    "gte": ">=",
    "lt": "<",
    "gt": ">",
    "in": " in ",
    "contains": " contains ",
    "starts": " starts ",
}
_OPERATORS = {sign: operator for operator, sign in _SIGNS.items()}
_STAGE = re.compile(rf'(?:{_STRING}|[^|"])++')
_TOKEN = re.compile(rf'{_STRING}|[();]|[^();"]+')
_KEY = rf'{_STRING}|[^=!<>"]+?'
_TEST = re.compile(rf"(?:count\(({_KEY}); @({_STRING})\)|({_KEY}))({'|'.join(_OPERATORS)})(@?)(.+)", re.DOTALL)
_GROUP = re.compile(r"(all|any|not)\((.*)\)", re.DOTALL)
_PLAIN_KEY = re.compile(r"[\w.,+*@#^-]+")
_FLAGS = {"join": "joins", "itself": "is_itself", "confirm": "is_confirmed", "count": "is_counted"}


@dataclass(frozen=True)
class Item:
    """A selection from a list. With nothing set, the user chooses. `key` and `value` match a row by its name."""

    index: int | None = None
    each: bool = False
    also: tuple[tuple[str, Any], ...] = ()  # further values of the call's arguments, whose lists are read too
    parts: tuple[str, ...] = ()  # further paths in the same replies, whose rows belong to the list too
    walk: tuple[str, str] | None = None  # an argument, and the column that it takes to list a tree's next level
    into: tuple[Predicate, ...] = ()  # which rows have a next level
    retry: tuple[str, ...] = ()  # arguments to leave out if nothing matches, since a server's filter may mind case
    key: str | None = None
    value: Any = None
    conditions: tuple[Predicate, ...] = ()
    scales: tuple[tuple[str, Scale], ...] = ()  # how columns are ordered
    distinct: str | None = None  # items with the same value here count once
    sort: str | None = None
    is_presorted: bool = False  # the lookup was asked for that order, so its first pages may be enough
    skip: int = 0
    take: Take | None = None
    joins: bool = False  # the values become one text, with commas
    batch: int = 0  # the values go to a lookup in lists of at most this many, each value once
    is_itself: bool = False  # there is no list: the value itself is the one item
    is_confirmed: bool = False  # the server's ranking picked it, so the user is asked
    is_counted: bool = False  # the value is their number. The server tests each condition, so its total may serve

    @property
    def is_choice(self) -> bool:
        return self.take == "ask" or self == Item()

    @cached_property
    def is_query(self) -> bool:
        """Whether it filters, sorts or limits, unlike `[0]`, `[*]` and `[?]`."""
        return self.index is None and not self.each and self != Item()

    @property
    def is_several(self) -> bool:
        return self.each or is_several(self.take)

    def __str__(self) -> str:
        if self.each or self.index is not None:
            return "[*]" if self.each else f"[{self.index}]"
        stages = [f"also {written(Condition(place, 'eq', value))}" for place, value in self.also]
        stages += [f"with {bracketed_json(path)}" for path in self.parts]
        stages += [f"walk {written(Condition(self.walk[0], 'eq', self.walk[1]))}"] if self.walk else []
        stages += [f"into {written(each)}" for each in self.into]
        stages += [] if self.key is None else [written(Condition(self.key, "eq", self.value))]
        stages += [f"{_keyword(each)} {written(each)}" for each in self.conditions]
        stages += [f"retry {_key_text(place)}" for place in self.retry]
        stages += [f"scale {written(Condition(key, 'eq', scale))}" for key, scale in self.scales]
        keyed = (("distinct", self.distinct), ("sorted" if self.is_presorted else "sort", self.sort))
        stages += [f"{word} {_key_text(key)}" for word, key in keyed if key]
        counted = (("skip", self.skip), ("take", self.take), ("batch", self.batch))
        stages += [f"{word} {count}" for word, count in counted if count]
        stages += [word for word, flag in _FLAGS.items() if getattr(self, flag)]
        return f"[?{' | '.join(stages)}]"


def is_several(take: Take | None) -> bool:
    return take in ("all", "any") or (isinstance(take, int) and take > 1)


def written(predicate: Predicate) -> str:
    if isinstance(predicate, Group):
        return f"{predicate.kind}({'; '.join(map(written, predicate.parts))})"
    key = _key_text(predicate.key)
    subject = key if predicate.tally is None else f"count({key}; @{bracketed_json(predicate.tally)})"
    return f"{subject}{_SIGNS[predicate.operator]}{'@' * predicate.refers}{bracketed_json(predicate.value)}"


@lru_cache(maxsize=1024)
def read_item(text: str) -> Item | None:
    """Returns the item for a match of ITEM, or None if it is not valid."""
    inside = text[1:-1]
    if not inside.startswith("?"):
        return Item(each=True) if inside in ("", "*") else Item(index=int(inside))
    item = Item()
    try:
        for stage in _STAGE.findall(inside[1:]):
            item = _with_stage(item, stage.strip())
    except (ValueError, RecursionError):
        return None
    return item


def _with_stage(item: Item, stage: str) -> Item:
    match stage.partition(" ")[::2]:
        case "where", test:
            return replace(item, conditions=(*item.conditions, _predicate(test)))
        case ("check" | "shown") as word, test:
            condition = replace(_condition(test), is_on_server=word == "check", is_undeclared=word == "shown")
            return replace(item, conditions=(*item.conditions, condition))
        case "also", test:
            return replace(item, also=(*item.also, _pair(test)))
        case "with", path if path.startswith('"'):
            return replace(item, parts=(*item.parts, _key(path)))
        case "walk", test:
            return replace(item, walk=_pair(test))
        case "into", test:
            return replace(item, into=(*item.into, _predicate(test)))
        case "scale", test:
            return replace(item, scales=(*item.scales, _pair(test)))
        case "retry", key if key:
            return replace(item, retry=(*item.retry, _key(key)))
        case "distinct", key:
            return replace(item, distinct=_key(key))
        case ("sort" | "sorted") as word, key if "==" not in key or key.startswith('"'):
            return replace(item, sort=_key(key), is_presorted=word == "sorted")
        case "skip", count if count.isdecimal():
            return replace(item, skip=int(count))
        case "batch", count if count.isdecimal():
            return replace(item, batch=int(count))
        case "take", ("one" | "all" | "any" | "ask") as word:
            return replace(item, take=word)
        case "take", count if count.isdecimal() and int(count):
            return replace(item, take=int(count))
        case word, "" if word in _FLAGS:
            flag: dict[str, Any] = {_FLAGS[word]: True}
            return replace(item, **flag)
    name = _condition(stage)
    if name != Condition(name.key, "eq", name.value) or item.key is not None or isinstance(name.value, tuple):
        return replace(item, conditions=(*item.conditions, name))
    return replace(item, key=name.key, value=name.value)


def _predicate(text: str) -> Predicate:
    group: Any = _GROUP.fullmatch(text)
    return Group(group[1], tuple(map(_predicate, _parts(group[2])))) if group else _condition(text)


def _parts(text: str) -> Iterator[str]:
    """Yields the parts between the semicolons that are outside strings and parentheses."""
    depth, part = 0, ""
    for token in _TOKEN.findall(text):
        depth += (token == "(") - (token == ")")
        if token == ";" and not depth:
            yield part.strip()
            part = ""
        else:
            part += token
    yield part.strip()


def _condition(test: str) -> Condition:
    match = _TEST.fullmatch(test)
    if match is None:
        raise ValueError(test)
    counted, tally, key, sign, at, text = match.groups()
    try:
        value = json.loads(text, strict=False)
    except ValueError:
        if not re.fullmatch(_STRING, text):
            raise
        value = text.strip('"')  # a backslash that is no escape
    if isinstance(value, dict) or (at and not isinstance(value, str)):
        raise ValueError(test)
    if sign == " in " and not at and not isinstance(value, list):
        value = [value]
    value = tuple(value) if isinstance(value, list) else value
    return Condition(_key(counted or key), _OPERATORS[sign], value, bool(at), tally=tally and _key(tally))


def _pair(test: str) -> tuple[str, Any]:
    condition = _condition(test)
    return condition.key, condition.value


def _keyword(predicate: Predicate) -> str:
    if isinstance(predicate, Condition) and (predicate.is_on_server or predicate.is_undeclared):
        return "check" if predicate.is_on_server else "shown"
    return "where"


def _key(text: str) -> str:
    return str(json.loads(text)) if text.startswith('"') else text.strip()


def _key_text(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else bracketed_json(key)
