"""Infers the field that a parameter filters or sorts by. A wrong filter loses rows, so names and types must agree."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts, FieldFacts, Operator
from toolpath_ingest.text.words import canonical, nouns, singular, words

RANGES = ("gt", "gte", "lt", "lte")
# An end whose name does not say that it is included is taken as left out, which at worst fetches a row too many.
_OPERATORS: dict[str, Operator] = {
    **dict.fromkeys(("eq", "equal", "equals", "exact", "iexact", "is"), "eq"),
    **dict.fromkeys(("in", "any", "any of", "one of"), "in"),
    **dict.fromkeys(("ne", "neq", "not", "not eq", "not equals"), "ne"),
    **dict.fromkeys(("gte", "ge", "min", "minimum", "on or after", "at least", "greater than or equal"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "maximum", "on or before", "at most", "less than or equal"), "lte"),
    **dict.fromkeys(("gt", "after", "since", "from", "start", "above", "over", "greater than"), "gt"),
    **dict.fromkeys(("lt", "before", "until", "to", "end", "below", "under", "less than"), "lt"),
    **dict.fromkeys(("contains", "icontains"), "contains"),
    **dict.fromkeys(("startswith", "istartswith", "starts with", "prefix"), "starts"),
}
_PREFIXES = ("min", "minimum", "max", "maximum", "from", "to", "since", "until", "after", "before", "start", "end")
_INCLUSIVE = r"\b(at|on) or (after|before)|or equal|\bat (least|most)\b|(?<!non-)(?<!not )\binclusive"
_CONTAINS = r"substring|partial(ly)? match|\bcontained in|\b(whose|that|which|where)\b[^.]*\bcontains? (this|the|a)\b"
_UNIT = re.compile(r"(?:\bin (?:\w+ ){0,3}?|\()(\w{3,}s|ms|[kmgt]i?b|km|kg|usd|eur|gbp|pence|percent|unit)\b")
_SORTING = re.compile(r"(\w+ )?(sort(ing)?|order(ing)?) ?(by|field|key|column|order|dir|direction)?|direction|dir")
_DESCENDS = {"asc": False, "ascending": False, "desc": True, "descending": True}
_BY_AGE = {"newest": True, "oldest": False}


@dataclass
class RowFields:
    name: str
    entity: EntityFacts

    def field(self, tokens: list[str]) -> str | None:
        """Returns the only field with this name, which may be prefixed with the entity's name."""
        own = list(nouns(self.name))
        is_prefixed = [singular(word) for word in tokens[: len(own)]] == own
        return self._named(tokens) or (self._named(tokens[len(own) :]) if is_prefixed else None)

    def time(self, tokens: list[str]) -> str | None:
        """Returns the time field that these words name. `created`, `creation_date` and `createdAt` are the same."""
        core = time_core(tokens)
        times = [path for path, each in self.entity.fields.items() if each.type == "time"]
        if found := [path for path in times if time_core(field_words(path)) == core]:
            return found[0] if len(found) == 1 else None
        updated = self.entity.updated if core in lexicon.UPDATED else None
        return self.entity.created if core in lexicon.CREATED else updated

    def foreign_key(self, tokens: list[str], key: str) -> str | None:
        """Returns the field that holds this key: `assignee.login` for `assignee`, `customer` for `customer_id`."""
        relation = canonical(" ".join(word for word in tokens if singular(word) not in lexicon.ID_WORDS))
        holders = (path for path, field in self.entity.fields.items() if field.is_ and field.is_[0] == key)
        spelled = ((path, field_words(path)) for path in holders)
        found = [path for path, own in spelled if relation in (canonical(" ".join(own)), canonical(" ".join(own[:-1])))]
        return found[0] if len(found) == 1 else None

    def quoted(self, tokens: list[str], about: str) -> str | None:
        """Returns a nested field with this last name, if the description gives its whole path."""
        nested = (path for path in self.entity.fields if "." in about and "." in path and path.lower() in about)
        return next((path for path in nested if words(path.rpartition(".")[2]) == tokens), None)

    @cached_property
    def names(self) -> list[str]:
        """The fields that make up a row's name."""
        return [field for name in self.entity.name or () for field in re.findall(r"\{(.+?)\}", name) or [name]]

    @cached_property
    def states(self) -> set[str]:
        """The canonical names of a row's flags and enum values."""
        fields = self.entity.fields
        flags = {canonical(path).removeprefix("is") for path, each in fields.items() if each.type == "boolean"}
        return flags | {canonical(str(value)) for each in fields.values() for value in each.values or ()}

    @cached_property
    def attributes(self) -> set[str]:
        """The canonical names of a row's top-level members."""
        return {canonical(_names(path)[0]) for path in self.entity.fields}

    def _named(self, tokens: list[str]) -> str | None:
        found = self._by_name.get(canonical(" ".join(tokens)), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.entity.fields:
            by_name.setdefault("".join(map(canonical, _names(path))), []).append(path)
        return by_name


def field_words(path: str) -> list[str]:
    return words(" ".join(_names(path)))


def _names(path: str) -> list[str]:
    *outer, last = path.replace("[]", "").split(".")
    return [*(name for name in outer if name not in lexicon.FIELD_HOLDERS), last]


def time_core(tokens: list[str]) -> str:
    return " ".join(word for word in tokens if word not in lexicon.TIME_WORDS)


def filter_of(argument: Argument, tokens: list[str], key: str | None, rows: RowFields) -> tuple[str | None, Operator]:
    """Returns the field and operator that a parameter's words name. `key` is the key that it takes, if any."""

    def field(words: list[str]) -> str | None:
        entity, _, taken = (key or "").partition(".")
        if entity == rows.name and {taken, rows.field(words)} <= {*map(str, rows.entity.key or ())}:
            return taken if taken.endswith(("id", "Id")) else rows.field(words)  # of two ids, the one that it takes
        return rows.field(words) or (key and rows.foreign_key(words, key)) or rows.quoted(words, argument.about)

    if argument.names[-1].endswith(("<", ">")):
        tokens = [*tokens, "lt" if argument.names[-1].endswith("<") else "gt"]
    if whole := field(tokens):
        return whole, "eq"
    splits = [(tokens[:-length], " ".join(tokens[-length:])) for length in (4, 3, 2, 1) if len(tokens) >= length]
    splits += [(tokens[1:], tokens[0])] if tokens and tokens[0] in _PREFIXES else []
    rest, word = next(((rest, word) for rest, word in splits if word in _OPERATORS), (tokens, "eq"))
    op = _OPERATORS[word]
    if op not in RANGES:
        return field(rest), op
    if word not in RANGES and argument.mentions(r"\bexclusive|strictly"):
        op = "gt" if op in ("gt", "gte") else "lt"
    elif word not in RANGES and argument.mentions(_INCLUSIVE):
        op = "gte" if op in ("gt", "gte") else "lte"
    if not time_core(rest):  # a bare `since` tests the time that its description names
        named = {rows.time([each]) for each in re.findall(r"\b(created|updated|modified)\b", argument.about)}
        return (named.pop() if len(named) == 1 and not argument.mentions(r"\b(id|cursor)\b") else None), op
    return (None if "__date" in argument.names[-1] else field(rest) or rows.time(rest)), op


def can_filter(argument: Argument, field: FieldFacts, shown: Json, op: Operator) -> bool:
    """Returns whether a parameter's type and description fit a filter on this field, whose schema is `shown`."""
    if (argument.type == "boolean") != (field.type == "boolean") or argument.type == "object":
        return False
    if field.open and not argument.choices:  # a filter on a map has its own syntax, such as `key:value`
        return False
    if op != "ne" and argument.mentions(r"^\W*(exclude|omit|skip|ignore|hide)|\b(sort|order)(ed|s)? (\w+ ){0,2}by\b"):
        return False
    if " ".join(argument.words) in lexicon.SETTINGS and not argument.mentions(r"\bfilter|\bonly\b|\bmatch|\brestrict"):
        return False
    if argument.choices and field.values and not set(map(str, argument.choices)) & set(map(str, field.values)):
        return False
    if argument.mentions(r"\beq\.\w"):
        return False  # the value carries its own operator, as in PostgREST
    if field.type == "time" and _is_other_time_format(argument, field):
        return False
    if field.type == "time":  # a day is no bound for a moment within it
        form = argument.item.get("format")
        is_day = form == "date" or (not form and argument.mentions(r"yyyy-mm-dd(?![t'\[ ]+hh)"))
        return argument.is_required or (shown.get("format") == "date" if is_day else op in RANGES)
    if field.type in ("integer", "number") and not field.is_ and _is_other_unit(argument, field, shown):
        return False
    if op in RANGES:
        return field.type in ("integer", "number") and not argument.is_list
    is_misfit = argument.type in ("integer", "number") and field.type == "string" and not field.is_
    return not is_misfit and not (op == "ne" and argument.is_list)


def _is_other_unit(argument: Argument, field: FieldFacts, shown: Json) -> bool:
    """Returns whether a number may be in another unit than its field, such as cents for a price in dollars."""
    unit = _UNIT.search(argument.about)
    known = {*nouns(shown.get("description", "")), *map(singular, argument.words), singular(field.unit or "")}
    return singular(unit[1]) not in known if unit else (argument.type, field.type) == ("integer", "number")


def _is_other_time_format(argument: Argument, field: FieldFacts) -> bool:
    """Returns whether a parameter takes a time in another format than plans send: ISO 8601 or the field's unit."""
    if argument.type in ("integer", "number"):
        return argument.mentions(r"nanos|micros|\bago\b") or argument.mentions("millis") != (field.unit == "ms")
    has_pattern = "pattern" in argument.item and "-" not in argument.item["pattern"].replace("0-9", "")
    return has_pattern or argument.mentions(r"\b(mm[/.-]dd[/.-]yy|dd[/.-]mm|yyyymmdd|yyyy/mm)")


def refine_operator(argument: Argument, field: str, op: Operator, *, takes_several: bool) -> Operator:
    """Returns the operator of a parameter that is named after its field, from its type and description."""
    if op != "eq":
        return op
    if takes_several:
        return "eq" if "[]" in field else "in"  # several tags may mean all of them
    if argument.type == "string" and not argument.choices and argument.mentions(_CONTAINS):
        return "contains"
    return "starts" if argument.type == "string" and argument.mentions(r"prefix|starts? with") else "eq"


def sorts_of(arguments: list[Argument], rows: RowFields) -> dict[str, dict[str, Any]]:
    """Returns, for each sort parameter, the value that requests each order."""
    named = [each for each in arguments if _SORTING.fullmatch(" ".join(each.words)) and each.location != "path"]
    direction = next((each for each in named if _directions(each)), None)
    # `order` may be an order's key, and `direction` a call's.
    others = [each for each in named if each is not direction and not rows.field(each.words)]
    fields = next((each for each in others if each.words[-1] != "direction" and each.type in ("string", None)), None)
    found: dict[str, dict[str, Any]] = {each.place: {} for each in (fields, direction) if each}
    if fields is None:
        match = re.search(r"\bby (?:the |their )?`?(\w+(?: time| date)?)", direction.about) if direction else None
        if direction and match and (field := _parse_sort(match[1], rows)[0]):
            found[direction.place] = {_order(field, down): value for down, value in _directions(direction).items()}
        return found
    parsed = {value: _parse_sort(value, rows) for value in map(str, fields.choices or _described_sorts(fields, rows))}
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
    """Returns a parameter's values for descending (True) and ascending, if it has no others."""
    is_described = argument.mentions(r"^[^.]*\basc\b\W+(or\W+)?desc\b") and argument.words[-1] in (
        "order",
        "direction",
        "dir",
    )
    values = argument.choices or (["asc", "desc"] if is_described else [])
    is_plain = all(str(each).lower() in _DESCENDS for each in values)
    return {_DESCENDS[str(each).lower()]: each for each in values} if is_plain else {}


def _parse_sort(value: str, rows: RowFields) -> tuple[str | None, bool | None]:
    """Returns the field of a sort value such as `-created` or `price_asc`, and whether it is descending."""
    tokens = words(value)
    if tokens and tokens[0] in _BY_AGE and tokens[1:] in ([], ["first"]):
        return rows.entity.created, _BY_AGE[tokens[0]]
    descends = next((_DESCENDS[each] for each in tokens if each in _DESCENDS), {"-": True, "+": False}.get(value[:1]))
    rest = [each for each in tokens if each not in _DESCENDS]
    return (rows.field(rest) or rows.time(rest) if rest else None), descends


def _described_sorts(argument: Argument, rows: RowFields) -> list[str]:
    """Returns the sort values of a parameter with no enum. Only OData servers are sure to accept unlisted ones."""
    if argument.names[-1] == "$orderby":
        times = [path.replace(".", "/") for path in (rows.entity.created, rows.entity.updated) if path]
        return [f"{path} {direction}" for path in times for direction in ("asc", "desc")]
    text = "" if argument.mentions(r"\bonly\b") else argument.description
    quoted = [each for each in re.findall(r"[`'\"](-?[\w.]+)[`'\"]", text) if each.lower() not in _DESCENDS]
    has_minus = argument.mentions(r"(prefix|preced|prepend|leading)[^.]*(\W-\W|minus|hyphen|dash|negative)[^.]*desc")
    return [*quoted, *(f"-{each}" for each in quoted if has_minus and each[0] != "-")]


def _order(field: str, descends: bool) -> str:
    return f"-{field}" if descends else field
