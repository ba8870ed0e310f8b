"""What stands in a reference's brackets: which items of a list it means.

    [0]  [-1]  [*]  [?]  [?name=="Mug"]  [?name=="Mug" | where price>5 | sort -created | skip 1 | take 1]

A find's whole selection is written here, so a plan's steps stay plain calls, and no copy of them loses a condition.
"""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from toolpath.query.finds import Operator, Take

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
_TEST = re.compile(rf'({_STRING}|[^=!<>"]+?)({"|".join(_OPERATORS)})(@?)(.+)', re.DOTALL)
_PLAIN_KEY = re.compile(r"[\w.,+*@#-]+")


@dataclass(frozen=True)
class Condition:
    """`key` is a dotted path in an item. `a,b` means either, and `a+b` the two with a space between them."""

    key: str
    operator: Operator
    value: Any
    refers: bool = False  # the value is a reference, without its two `$`
    is_on_server: bool = False  # the lookup was asked for it, so an item that does not show the field passes
    is_undeclared: bool = False  # no schema lists the field, so some item must show it

    @property
    def keyword(self) -> str:
        if self.is_on_server:
            return "check"
        return "shown" if self.is_undeclared else "where"

    def __str__(self) -> str:
        return f"{_key_text(self.key)}{_SIGNS[self.operator]}{'@' if self.refers else ''}{_json(self.value)}"


@dataclass(frozen=True)
class Item:
    """With nothing set, it is the user's choice. `key` and `value` are a name, which may differ in case."""

    index: int | None = None
    each: bool = False
    key: str | None = None
    value: Any = None
    conditions: tuple[Condition, ...] = ()
    distinct: str | None = None  # items with the same value here count once
    sort: str | None = None
    is_presorted: bool = False  # the lookup was asked for that order, so its first pages may be enough
    skip: int = 0
    take: Take | None = None
    joins: bool = False  # the values become one text, with commas
    is_itself: bool = False  # there is no list: the result itself is the one item

    @property
    def is_choice(self) -> bool:
        return self.take == "ask" or self == Item()

    @property
    def is_query(self) -> bool:
        """Whether it is more than `[0]`, `[*]` or `[?]`."""
        return self.index is None and not self.each and self != Item()

    @property
    def is_several(self) -> bool:
        return self.each or self.take == "all" or (isinstance(self.take, int) and self.take > 1)

    def __str__(self) -> str:
        if self.each or self.index is not None:
            return "[*]" if self.each else f"[{self.index}]"
        stages = [] if self.key is None else [str(Condition(self.key, "eq", self.value))]
        stages += [f"{each.keyword} {each}" for each in self.conditions]
        keyed = (("distinct", self.distinct), ("sorted" if self.is_presorted else "sort", self.sort))
        stages += [f"{word} {_key_text(key)}" for word, key in keyed if key]
        stages += [f"{word} {count}" for word, count in (("skip", self.skip), ("take", self.take)) if count]
        stages += [word for word, is_set in (("join", self.joins), ("itself", self.is_itself)) if is_set]
        return f"[?{' | '.join(stages)}]"


def read_item(written: str) -> Item | None:
    """From a match of ITEM. None if it says nothing that an Item can."""
    inside = written[1:-1]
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
        case ("where" | "check" | "shown") as word, test:
            condition = replace(_condition(test), is_on_server=word == "check", is_undeclared=word == "shown")
            return replace(item, conditions=(*item.conditions, condition))
        case "distinct", key:
            return replace(item, distinct=_key(key))
        case ("sort" | "sorted") as word, key if "==" not in key or key.startswith('"'):
            return replace(item, sort=_key(key), is_presorted=word == "sorted")
        case "skip", count if count.isdecimal():
            return replace(item, skip=int(count))
        case "take", ("one" | "all" | "ask") as word:
            return replace(item, take=word)
        case "take", count if count.isdecimal() and int(count):
            return replace(item, take=int(count))
        case "join", "":
            return replace(item, joins=True)
        case "itself", "":
            return replace(item, is_itself=True)
    name = _condition(stage)
    if name.operator != "eq" or name.refers or item.key is not None or isinstance(name.value, tuple):
        return replace(item, conditions=(*item.conditions, name))
    return replace(item, key=name.key, value=name.value)


def _condition(test: str) -> Condition:
    match = _TEST.fullmatch(test)
    if match is None:
        raise ValueError(test)
    key, sign, at, written = match.groups()
    try:
        value = json.loads(written, strict=False)
    except ValueError:
        if not re.fullmatch(_STRING, written):
            raise
        value = written.strip('"')  # a backslash that is no escape
    if isinstance(value, dict) or (at and not isinstance(value, str)):
        raise ValueError(test)
    return Condition(_key(key), _OPERATORS[sign], tuple(value) if isinstance(value, list) else value, bool(at))


def _key(written: str) -> str:
    return str(json.loads(written)) if written.startswith('"') else written.strip()


def _key_text(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else _json(key)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("$", "\\u0024")
