"""Finds the filters that a list applies by default, and the values that turn them off. A missed one loses rows."""

import re
from functools import lru_cache
from typing import Any

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.parameters.filters import RowFields
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import FieldFacts, Operator
from toolpath_ingest.text.secrets import hints_at_secret
from toolpath_ingest.text.words import canonical, nouns, singular, words

_OFF, _ON = ("false", "no", "0"), ("true", "yes", "1")
_EVERYTHING = ("all", "any", "*", "both", "everything", "all_time", "alltime")
_NO_FILTER = re.compile(r"^(all|any|\*|both|everything|all_?time|now|false|0|-1)$|(unspecified|_unknown)$")
# These add to each row, or add another parent's rows.
_ADDITION = re.compile("inherit|nest|relat|detail|embed|extend|expand|link|associat|comput|calculat|render|total|count")
_SHAPE = re.compile(r"\b(expand|embed|view|format|projection|detail|fields|match|mode\b|operator|sort|order(?! stat))")
_COMBINED = re.compile(r"(?i)(?:(?:combination|one or more|any) of:?|comma.separated:) ((?:\w+, )+(?:(?:or|and) )?\w+)")
_WILDCARD = re.compile(r"[`'\"]([~*-])[`'\"]|\b(?:use|specify|pass|or) ([~*-]) ")
_ABOUT_DEFAULT = (
    r"\bdefaults?\b|\bunless\b|\bwithout (it|this)"
    r"|(if|when) (omitted|absent|unset|left out|not? \w+|you do(n.t| not) (provide|specify|pass|give|set))"
)
_WINDOW = r"\bago\b|\b(\d+`?|one|last|past|previous) (minute|hour|day|week|month|year)|now ?-|today"
_UNFILTERED = re.compile(
    r"\b(all|any|every\w*|both|none|null|unset|empty|no filter\w*|not (be )?(filter|restrict|limit)\w*|now)\b"
    r"|\brequired\b|\bunless\b|\*"
)
_ONLY = (
    r"\b(returns?|lists?|shows?|includes?) only\b|\bonly (returns?|lists?|shows?|includes?)\b"
    r"|\bonly\b.* (returned|listed|shown)"
)
_NOT_ROWS = r"\d|\b(pag\w+|fields?|propert\w+|attributes?|first)\b"
_EXTENT = re.compile(r"^\d+ ?[hdwy]$|(minute|hour|day|week|month|year)s?\b|\b(depth|levels|radius|distance|window)\b")
_NOT_A_BOUND = "bucket|granular|interval|aggregat|cache|wait|timeout|expir|relat|embed|expand|nest"
_SELECTING = r"^\W*(optional\W*)?(filter|only|restrict|limit \w*\s?to)|\b(from|in|for) which\b|\bwhose\b"
_LONGEST_SPAN = r"(max\w*|at most|exceed|up to|within) (\w+ ){0,4}(\d+|one|a) (hour|day|week|month|year)"


class DefaultFilter(Exception):
    """A list has a default filter, and no known value turns it off."""

    def __init__(self, value: Any) -> None:
        self.value = value


def widest_value(
    tool: ToolSchema, argument: Argument, tokens: list[str], field: FieldFacts | None, rows: RowFields, *, is_key: bool
) -> Any:
    """Returns the value with which a parameter hides no row, or a list of values that together hide none.

    Returns None if it hides none by default. `field` is the one that it tests for equality.
    """
    if not tokens or argument.mentions(r"^\W*deprecated") or (field is None and _SHAPE.search(" ".join(tokens))):
        return None
    if is_key or (argument.location == "path" and not argument.choices):
        is_wild = argument.is_required and argument.mentions(r"\b(all|every|across|wildcard)\b")
        wildcard = _WILDCARD.search(argument.about) if is_wild else None
        return wildcard and (wildcard[1] or wildcard[2])
    if switch := _flag_values(argument):
        flag = _widest_flag(tool, argument, tokens, rows, is_filter=field is not None)
        return [*switch] if isinstance(flag, list) else None if flag is None else switch[flag]
    if argument.default and " ".join(tokens) in lexicon.CUTTING:
        raise DefaultFilter(argument.default)
    choices = argument.choices or _described_choices(argument) or (field and field.values) or []
    is_state = singular(tokens[-1]) in lexicon.STATES
    if is_state and not choices and re.fullmatch(r"\w+(, ?\w+)+", argument.about):  # its description only lists them
        choices = re.findall(r"\w+", argument.description)
    default = _default(tool, argument, choices)
    if _NO_FILTER.search(str(default).lower()) or (argument.choices == [default] and not is_state):
        return None
    if singular(tokens[-1]) in lexicon.HIDDEN and (adding := {"with", "include"} & {*map(str, argument.choices)}):
        return min(adding)  # `trashed=with`
    # Elsewhere "any" may mean that the field has some value.
    if everything := next((each for each in choices if str(each).lower() in _EVERYTHING), None):
        is_needed = is_state or default is not None or argument.is_required
        is_needed = is_needed or bool(field and "all" in argument.choices)
        is_needed = is_needed or (everything in argument.choices and argument.mentions("if omitted"))
        return None if not is_needed else [[everything]] if argument.is_list else everything
    is_kind = singular(tokens[-1]) in lexicon.KINDS
    if (is_state or is_kind or default is not None) and not choices and (mixed := _mixed_kinds(argument)):
        return [mixed] if argument.is_list else ",".join(mixed)
    is_kind = bool(choices) and "eq" not in choices and (is_kind or _selects_rows(argument, tokens))
    if not (field or is_state or is_kind) or (default is None and not argument.is_required):
        return None
    if len(choices) > 1 and all(each in choices for each in (field and field.values) or ()):
        return [choices] if argument.is_list else choices
    if default is None:
        return None
    raise DefaultFilter(default)


def full_view_value(argument: Argument, rows: RowFields) -> Any:
    """Returns the value with which a parameter fills in fields that a list leaves empty by default, or None.

    A condition on an empty field would match nothing. Secrets are never asked for.
    """
    tokens = [singular(word) for word in argument.words]
    if not tokens or rows.field(argument.words) or not lexicon.SECRETS.isdisjoint((*tokens, *nouns(rows.name))):
        return None
    if argument.is_list and argument.default is None and argument.mentions(r"\b(also|additional|extra)\b"):
        # Expanding a foreign key would replace it with an object.
        plain = [path for path, each in rows.entity.fields.items() if not (each.is_ or each.format or each.open)]
        return [each for each in argument.choices if each in plain and not hints_at_secret(each)] or None
    if tokens == ["populate"] and argument.type == "string" and not argument.choices:
        return "*"  # without it, relations are left out
    if argument.type != "boolean":  # as in `view=FULL`
        full = (each for each in argument.choices if words(str(each))[-1:] == ["full"] and each != argument.default)
        return next(full, None) if tokens[-1] in ("view", "field", "projection", "detail") else None
    if tokens[0] in lexicon.BRIEF:
        return False if argument.default is not False else None
    named = tokens[1:] if tokens[0] in ("include", "with") else []
    is_field = canonical(" ".join(named)) in rows.attributes and not _adds_rows(named, rows)
    return True if (is_field or lexicon.FULL.issuperset(named or tokens)) and argument.default is not True else None


def lowest_bound(tool: ToolSchema, argument: Argument, *, is_filter: bool) -> Any:
    """Returns a value below all rows for a lower bound that has a default, or None if it needs none or has no such.

    For a time, the tool must go back only so far by default, and name no longest span.
    """
    if is_filter and isinstance(argument.default, int | float):
        numbers = [each for each in argument.choices if isinstance(each, int | float)]
        lowest = min(numbers, default=argument.item.get("minimum", 0))
        return lowest if argument.default > lowest else None
    texts = _about_defaults(tool, argument) if argument.type == "string" else ()
    is_cut = any(re.search(_WINDOW, each) for each in texts if each not in argument.about)
    if not is_cut or re.search(_LONGEST_SPAN, f"{argument.about} {tool.description}".lower()):
        return None
    if argument.item.get("format") == "date-time":
        return "1970-01-01T00:00:00Z"
    return "1970-01-01" if argument.item.get("format") == "date" or argument.mentions(r"yyyy-mm-dd\b(?! ?hh)") else None


def is_window(argument: Argument, op: Operator) -> bool:
    """Returns whether a list covers only a recent time window unless this parameter is given."""
    texts = [*_default_sentences(argument.about), str(argument.default).lower()]
    return op in ("gt", "gte") and not argument.is_required and any(re.search(_WINDOW, each) for each in texts)


def may_hide_rows(tool: ToolSchema, argument: Argument, tokens: list[str], *, is_filter: bool) -> bool:
    """Returns whether an optional parameter's default may hide rows, as a default branch, depth or period does."""
    if not tokens or argument.type == "boolean" or len(argument.choices) == 1 or _modifies_another(tool, argument):
        return False
    if argument.mentions(r"^\W*deprecated"):
        return False
    if not is_filter and (_SHAPE.search(" ".join(tokens)) or not lexicon.SETTINGS.isdisjoint(map(singular, tokens))):
        return False
    is_selective = is_filter or _selects_rows(argument, tokens)
    if argument.default is None:  # the description may name one, as in "Defaults to the main branch"
        sentences = _default_sentences(argument.about)
        return is_selective and bool(sentences) and not any(map(_UNFILTERED.search, sentences))
    extents = [*tokens, argument.about] if argument.type in ("integer", "number") else [str(argument.default).lower()]
    is_bound = any(map(_EXTENT.search, extents)) and not argument.mentions(_NOT_A_BOUND)
    is_kind = " ".join(tokens) in lexicon.KINDS | lexicon.STATES
    return (is_selective or is_bound or is_kind) and not _NO_FILTER.search(str(argument.default).lower())


def described_filter(tool: ToolSchema) -> str | None:
    """Returns the sentence in which a tool says that, by default, it lists only some rows."""
    sentences = (each for each in _default_sentences(tool.description[:1000].lower()) if re.search(_ONLY, each))
    return next((each for each in sentences if not re.search(_NOT_ROWS, each)), None)


def _selects_rows(argument: Argument, tokens: list[str]) -> bool:
    """Returns whether a parameter's name, place or description shows that it selects rows."""
    is_in_filter = len(tokens) < len(argument.words) and singular(argument.words[0]) in ("filter", "where")
    is_tenant = not lexicon.TENANTS.isdisjoint(split_key("_".join(tokens))[0][-1:])
    return is_in_filter or is_tenant or argument.mentions(_SELECTING)


def _modifies_another(tool: ToolSchema, argument: Argument) -> bool:
    """Returns whether its description quotes another optional parameter, as a radius does its centre."""
    others = [canonical(name) for name in tool.inputs if name != argument.place and name not in tool.required]
    quoted = [canonical(each) for each in re.findall(r"`([a-z][\w\[\]]{3,})`", argument.about)]
    return any(other.startswith(name) for other in others for name in quoted)


def _flag_values(argument: Argument) -> list[Any]:
    """Returns the values for off and on, if the parameter is a flag, however it is typed."""
    spelled = {str(each).lower(): each for each in argument.choices}
    pair = next((pair for pair in zip(_OFF, _ON, strict=True) if spelled.keys() == {*pair}), ())
    return [False, True] if argument.type == "boolean" else [spelled[each] for each in pair]


def _widest_flag(
    tool: ToolSchema, argument: Argument, tokens: list[str], rows: RowFields, *, is_filter: bool
) -> bool | list[bool] | None:
    """Returns the value of a flag that hides no row, both values if neither is enough, or None if it needs none."""
    default = (dict.fromkeys(_OFF, False) | dict.fromkeys(_ON, True)).get(str(argument.default).lower())
    if tokens[0] in lexicon.NARROWING or tokens[-1] == "only":
        return False if default else None
    is_adding = tokens[0] in ("include", "show", "with", "list", "return") and _adds_rows(tokens[1:], rows)
    if is_adding or tokens in (["all"], ["recursive"]):
        return None if default else True
    added = re.search(r"\b(?:include|also \w+) (?!the )(?:[\w-]+ ){0,2}?(\w+s)\b(?! from| of| for)", argument.about)
    adds_rows = added is not None and nouns(added[1]) == nouns(rows.name)[-1:]
    is_state = singular(" ".join(tokens).removeprefix("is ")) in lexicon.HIDDEN
    if not (is_filter or is_state or (argument.mentions(_SELECTING) if default else adds_rows)):
        return None
    # True may add these rows or keep only them. Both values together serve either way.
    sentences = [each for each in _about_defaults(tool, argument) if tokens[-1] in each or each in argument.about]
    has_default = "default" not in tokens and any(not re.search(r"\b(both|all)\b", each) for each in sentences)
    is_additive = argument.mentions(r"\b(includ|also\b|as well)") and not argument.mentions(r"\b(only|filter)")
    return [False, True] if default is not None or argument.is_required or has_default or is_additive else None


def _adds_rows(tokens: list[str], rows: RowFields) -> bool:
    """Returns whether these words name rows, as in `include_archived`, and not fields, as in `include_details`."""
    if not tokens or any(_ADDITION.match(word) for word in tokens):
        return False
    is_state = any(singular(word) in lexicon.HIDDEN or word.endswith("ed") for word in tokens)
    return is_state or canonical(" ".join(tokens)) in rows.states or (singular(tokens[-1]),) == nouns(rows.name)[-1:]


def _default(tool: ToolSchema, argument: Argument, choices: list[Any]) -> Any:
    """Returns the default, also where only a sentence about the parameter or its tool names it."""
    by_words = {f" {' '.join(words(str(each)))} ": each for each in choices}
    if argument.default is not None:
        return by_words.get(f" {' '.join(words(str(argument.default)))} ", argument.default)
    for sentence in _about_defaults(tool, argument):
        spelled = f" {' '.join(words(sentence))} "
        named = [each for text, each in by_words.items() if text in spelled or f" {each} ".lower() in spelled]
        if named and not (len(named) == len(choices) and re.search(r"\b(both|all)\b", sentence)):
            return next((each for each in named if str(each).lower() not in _EVERYTHING), None)
    return None


def _about_defaults(tool: ToolSchema, argument: Argument) -> list[str]:
    return _default_sentences(argument.about) + _default_sentences(tool.description[:1000].lower())


@lru_cache(maxsize=1024)  # each parameter of a tool reads its description
def _default_sentences(text: str) -> list[str]:
    return [each for each in re.split(r"(?<=[.;])\s|\n", text) if re.search(_ABOUT_DEFAULT, each)]


def _described_choices(argument: Argument) -> list[str]:
    """Returns the values that a description lists in place of an enum, if one of them means all."""
    text = argument.description if argument.type == "string" else ""
    lists = re.finditer(r"(\w+(?:(?:, | ?[|/] ?)\w+)+)(?:,? (?:or|and) (\w+))?", text)
    quoted = re.findall(r"[`'\"]([\w*-]+)[`'\"]", text)
    options = [quoted, *(re.findall(r"\w+", " ".join(listed.groups(""))) for listed in lists)]
    return next((list(dict.fromkeys(each)) for each in options if not set(each).isdisjoint(_EVERYTHING)), [])


def _mixed_kinds(argument: Argument) -> list[str]:
    """Returns the values that a description offers to combine, unless it describes a plain filter."""
    listed = _COMBINED.search(argument.description.replace("`", ""))
    takes_several = argument.is_list or "comma" in argument.about
    is_filter = argument.default is None and argument.mentions(r"\b(filter|only)")
    return re.findall(r"(?!or\b|and\b)\b\w+", listed[1]) if listed and takes_several and not is_filter else []
