"""The filters that a list applies unasked, and the values that lift them. One that is missed loses rows."""

import re
from typing import Any

from toolpath_ingest.inference.parameters.rows import RowFields
from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import FieldFacts, Operator
from toolpath_ingest.text.words import canonical, nouns, singular, words

_EVERYTHING = ("all", "any", "*", "both", "everything")
_NO_FILTER = re.compile(r"^(all|any|\*|both|everything)$|(unspecified|_unknown)$")
_STATES = ("state", "status", "visibility", "lifecycle", "stage")
_KINDS = ("type", "kind", "scope", "filter", "category", "folder", "show")
_HIDDEN = frozenset(
    """archived deleted closed disabled expired removed trashed completed resolved cancelled canceled suspended
    deactivated inactive active hidden draft private trash spam done past unlisted pending bot all""".split()
)
# These add to each row, or add another parent's rows.
_ADDITION = re.compile("inherit|nest|relat|detail|embed|extend|expand|link|associat|comput|calculat|render|total|count")
_SHAPE = re.compile("expand|embed|view|format|projection|detail|fields|match|mode|operator|sort|order")
_WILDCARD = re.compile(r"[`'\"]([~*-])[`'\"]|\b(?:use|specify|pass|or) ([~*-]) ")
_UNASKED = r"\bdefaults?\b|\bunless\b|(if|when) (omitted|absent|unset|left out|not? \w+)|\bwithout (it|this)"
_WINDOW = (
    r"\bago\b|\b\d+ (minute|hour|day|week|month|year)|\b(last|past|previous) (hour|day|week|month|year)|now ?-|today"
)
_LONGEST_SPAN = r"(max\w*|at most|exceed|up to|within) (\w+ ){0,4}(\d+|one|a) (hour|day|week|month|year)"


class Unliftable(Exception):
    """A list has a default filter, and no value is known to lift it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def widest(
    tool: ToolSchema, argument: Argument, said: list[str], field: FieldFacts | None, rows: RowFields, *, is_key: bool
) -> Any:
    """The value with which a parameter hides no row, or a list of values that hide none together.

    None if it hides none anyway. `field` is the one that it tests for equality.
    """
    if not said or argument.says(r"^\W*deprecated") or (field is None and _SHAPE.search(" ".join(said))):
        return None
    if is_key or (argument.location == "path" and not argument.choices):
        is_wild = argument.is_required and argument.says(r"\b(all|every|across|wildcard)\b")
        wildcard = _WILDCARD.search(argument.about) if is_wild else None
        return wildcard and (wildcard[1] or wildcard[2])
    if argument.type == "boolean":
        return _widest_flag(tool, argument, said, field, rows)
    if set(map(str, argument.choices)) == {"true", "false"}:
        flag = _widest_flag(tool, argument, said, field, rows)
        return ["false", "true"] if isinstance(flag, list) else None if flag is None else str(flag).lower()
    choices = argument.choices or _described_choices(argument) or (field and field.values) or []
    is_state = singular(said[-1]) in _STATES
    if is_state and not choices and re.fullmatch(r"\w+(, ?\w+)+", argument.about):  # its description only lists them
        choices = re.findall(r"\w+", argument.schema["description"])
    default = _default(tool, argument, choices)
    if _NO_FILTER.search(str(default).lower()) or (argument.choices == [default] and not is_state):
        return None
    # Elsewhere "any" may mean that the field has some value.
    if everything := next((each for each in choices if str(each).lower() in _EVERYTHING), None):
        is_needed = is_state or default is not None or argument.is_required
        is_needed = is_needed or bool(field and "all" in argument.choices)
        is_needed = is_needed or (everything in argument.choices and argument.says("if omitted"))
        return None if not is_needed else [[everything]] if argument.is_list else everything
    is_kind = (
        bool(choices) and "eq" not in choices and (singular(said[-1]) in _KINDS or argument.says(r"^\W*(filter|only)"))
    )
    if not (field or is_state or is_kind) or (default is None and not argument.is_required):
        return None
    if len(choices) > 1 and all(each in choices for each in (field and field.values) or ()):
        return [choices] if argument.is_list else choices
    if default is None:
        return None
    raise Unliftable(default)


def earliest(tool: ToolSchema, argument: Argument, op: Operator) -> str | None:
    """A time before all rows, where the tool goes back only so far by default, and names no longest span."""
    texts = _about_defaults(tool, argument) if op in ("gt", "gte") and argument.type == "string" else ()
    is_cut = any(re.search(_WINDOW, each) for each in texts if each not in argument.about)
    if not is_cut or argument.is_required or re.search(_LONGEST_SPAN, f"{argument.about} {tool.description}".lower()):
        return None
    if argument.item.get("format") == "date-time":
        return "1970-01-01T00:00:00Z"
    return "1970-01-01" if argument.item.get("format") == "date" or argument.says(r"yyyy-mm-dd\b(?! ?hh)") else None


def is_window(argument: Argument, op: Operator) -> bool:
    """Whether a list goes back only so far unless this parameter says otherwise."""
    is_said = argument.says(rf"default[^.]*({_WINDOW})") or re.search(_WINDOW, str(argument.default).lower())
    return op in ("gt", "gte") and not argument.is_required and bool(is_said)


def _widest_flag(
    tool: ToolSchema, argument: Argument, said: list[str], field: FieldFacts | None, rows: RowFields
) -> bool | list[bool] | None:
    default = argument.default if isinstance(argument.default, bool) else None
    if said[0] in ("exclude", "hide", "skip", "omit", "ignore", "only") or said[-1] == "only":
        return False if default else None
    if said == ["all"] or (said[0] in ("include", "show", "with", "list", "return") and _adds_rows(said[1:], rows)):
        return None if default else True
    if field is None and singular(" ".join(said).removeprefix("is ")) not in _HIDDEN:
        return None
    # True may add these rows or keep only them. Both values together serve either way.
    sentences = [each for each in _about_defaults(tool, argument) if said[-1] in each or each in argument.about]
    is_said = "default" not in said and any(not re.search(r"\b(both|all)\b", each) for each in sentences)
    is_said = is_said or (argument.says(r"\b(includ|also\b|as well)") and not argument.says(r"\b(only|filter)"))
    return [False, True] if default is not None or argument.is_required or is_said else None


def _adds_rows(said: list[str], rows: RowFields) -> bool:
    """As "archived" does in `include_archived`, and "details" does not in `include_details`."""
    if not said or any(_ADDITION.match(word) for word in said):
        return False
    is_state = any(singular(word) in _HIDDEN or word.endswith("ed") for word in said)
    return is_state or canonical(" ".join(said)) in rows.states or (singular(said[-1]),) == nouns(rows.name)[-1:]


def _default(tool: ToolSchema, argument: Argument, choices: list[Any]) -> Any:
    """The default, also where only a sentence about the parameter or the tool names one of its values as such."""
    by_words = {f" {' '.join(words(str(each)))} ": each for each in choices}
    if argument.default is not None:
        return by_words.get(f" {' '.join(words(str(argument.default)))} ", argument.default)
    for sentence in _about_defaults(tool, argument):
        spelled = f" {' '.join(words(sentence))} "
        named = [each for text, each in by_words.items() if text in spelled]
        if named and not (len(named) == len(choices) and re.search(r"\b(both|all)\b", sentence)):
            return next((each for each in named if str(each).lower() not in _EVERYTHING), None)
    return None


def _about_defaults(tool: ToolSchema, argument: Argument) -> list[str]:
    texts = (argument.about, tool.description[:1000].lower())
    return [each for text in texts for each in re.split(r"(?<=[.;])\s|\n", text) if re.search(_UNASKED, each)]


def _described_choices(argument: Argument) -> list[str]:
    """The values that a description lists in place of an enum, if one of them stands for all."""
    text = str(argument.schema.get("description", ""))[:1000] if argument.type == "string" else ""
    lists = re.finditer(r"(\w+(?:(?:, | ?[|/] ?)\w+)+)(?:,? (?:or|and) (\w+))?", text)
    options = [
        re.findall(r"[`'\"]([\w*-]+)[`'\"]", text),
        *(re.findall(r"\w+", " ".join(listed.groups(""))) for listed in lists),
    ]
    return next((list(dict.fromkeys(each)) for each in options if not set(each).isdisjoint(_EVERYTHING)), [])
