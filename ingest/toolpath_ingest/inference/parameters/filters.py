"""The field that a parameter tests, and how. A wrong claim loses rows, so the names and the types must agree."""

import re

from toolpath_ingest.inference.parameters.rows import RowFields, time_core
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FieldFacts, Operator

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
# These may choose how the rows are shown, and not which.
_SETTINGS = frozenset("language locale currency format version timezone unit size count order page".split())


def tested(argument: Argument, said: list[str], key: str | None, rows: RowFields) -> tuple[str | None, Operator]:
    """The field and the operator that a parameter's words name. `key` is the key that it takes, if any."""

    def field(words: list[str]) -> str | None:
        return rows.field(words) or (key and rows.foreign_key(words, key)) or rows.quoted(words, argument.about)

    if argument.names[-1].endswith(("<", ">")):
        said = [*said, "lt" if argument.names[-1].endswith("<") else "gt"]
    if whole := field(said):
        return whole, "eq"
    splits = [(said[:-length], " ".join(said[-length:])) for length in (4, 3, 2, 1) if len(said) >= length]
    splits += [(said[1:], said[0])] if said and said[0] in _PREFIXES else []
    rest, word = next(((rest, word) for rest, word in splits if word in _OPERATORS), (said, "eq"))
    op = _OPERATORS[word]
    if op not in RANGES:
        return field(rest), op
    if word not in RANGES and argument.says(r"\bexclusive|strictly"):
        op = "gt" if op in ("gt", "gte") else "lt"
    elif word not in RANGES and argument.says(_INCLUSIVE):
        op = "gte" if op in ("gt", "gte") else "lte"
    if not time_core(rest):  # a bare `since` tests the time that its description names
        named = {rows.time([each]) for each in re.findall(r"\b(created|updated|modified)\b", argument.about)}
        return (named.pop() if len(named) == 1 and not argument.says(r"\b(id|cursor)\b") else None), op
    return (None if "__date" in argument.names[-1] else field(rest) or rows.time(rest)), op


def fits(argument: Argument, field: FieldFacts, shown: Json, op: Operator) -> bool:
    """Whether a parameter can hold a field's values, and is described as nothing else. `shown`: the field's schema."""
    if (argument.type == "boolean") != (field.type == "boolean") or argument.type == "object":
        return False
    if op != "ne" and argument.says(r"^\W*(exclude|omit|skip|ignore|hide)|\b(sort|order)(ed|s)? (\w+ ){0,2}by\b"):
        return False
    if " ".join(argument.words) in _SETTINGS and not argument.says(r"\bfilter|\bonly\b|\bmatch|\brestrict"):
        return False
    if argument.choices and field.values and not set(map(str, argument.choices)) & set(map(str, field.values)):
        return False
    if argument.says(r"\beq\.\w"):
        return False  # the value carries its own operator, as in PostgREST
    if field.type == "time" and _is_other_time_format(argument, field):
        return False
    if field.type == "time":  # a day is no bound for a moment within it
        form = argument.item.get("format")
        is_day = form == "date" or (not form and argument.says(r"yyyy-mm-dd(?![t'\[ ]+hh)"))
        return argument.is_required or (shown.get("format") == "date" if is_day else op in RANGES)
    if op in RANGES:
        return field.type in ("integer", "number") and not argument.is_list
    is_misfit = argument.type in ("integer", "number") and field.type == "string" and not field.is_
    return not is_misfit and not (op == "ne" and argument.is_list)


def _is_other_time_format(argument: Argument, field: FieldFacts) -> bool:
    """Whether a parameter takes a time otherwise than a plan sends it: in ISO 8601, or in the field's unit."""
    if argument.type in ("integer", "number"):
        return argument.says(r"nanos|micros|\bago\b") or argument.says("millis") != (field.unit == "ms")
    has_pattern = "pattern" in argument.item and "-" not in argument.item["pattern"].replace("0-9", "")
    return has_pattern or argument.says(r"\b(mm[/.-]dd[/.-]yy|dd[/.-]mm|yyyymmdd|yyyy/mm)")


def refined(argument: Argument, field: str, op: Operator, *, takes_several: bool) -> Operator:
    """What a parameter that is named for its field does, by its type and its description."""
    if op != "eq":
        return op
    if takes_several:
        return "eq" if "[]" in field else "in"  # several tags may mean all of them
    if argument.type == "string" and not argument.choices and argument.says(_CONTAINS):
        return "contains"
    return "starts" if argument.type == "string" and argument.says(r"prefix|starts? with") else "eq"
