"""The filters that a list applies unasked, and the values that lift them."""

import re
from typing import Any

from toolpath_ingest.inference.places import Argument
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import EntityFacts, FieldFacts, Operator
from toolpath_ingest.text.words import canonical, singular, words

_EVERYTHING = ("all", "any", "*", "both", "everything")
_STATES = ("state", "status", "visibility", "lifecycle", "stage")
_HIDDEN = re.compile(
    r"\w{3,}ed|all|inactive|active|hidden|drafts?|private|trash|spam|done|past|old|unlisted|pending|bots?"
)
# These add to each row, or add another parent's rows.
_NOT_HIDDEN = re.compile(
    "inherit|nest|relat|detail|embed|extend|expand|link|associat|comput|calculat|render|deriv|total|count"
)
_SHAPES = re.compile("expand|include|embed|view|format|projection|detail|fields|match|mode|operator|sort|order")
_WILDCARD = re.compile(r"[`'\"]([~*-])[`'\"]|\b(?:use|specify|pass|or) ([~*-]) ")


class Unliftable(Exception):
    """A list has a default filter, and no value is known to lift it."""

    def __init__(self, value: Any) -> None:
        self.value = value


def widest(tool: ToolSchema, argument: Argument, said: list[str], field: FieldFacts | None, entity: EntityFacts) -> Any:
    """The value with which a parameter hides no row, or a list of values that hide none together.

    None if it hides none anyway. `field` is the one that it tests for equality.
    """
    if argument.location == "path" and not argument.choices:
        wildcard = _WILDCARD.search(argument.about) if argument.says(r"\b(all|every|across|wildcard)\b") else None
        return wildcard and (wildcard[1] or wildcard[2])
    if argument.type == "boolean" or set(map(str, argument.choices)) == {"true", "false"}:
        value = _widest_flag(tool, argument, said, field, entity)
        return value if argument.type == "boolean" or value is None else _as_text(value)
    if not said or (field is None and _SHAPES.search(" ".join(said))):
        return None
    choices = argument.choices or _quoted(argument) or (field and field.values) or []
    is_filter = field is not None or singular(said[-1]) in _STATES
    default = _default(tool, argument, choices)
    if everything := next((each for each in choices if str(each).lower() in _EVERYTHING), None):
        is_needed = default != everything and (is_filter or default is not None or argument.is_required)
        return ([[everything]] if argument.is_list else everything) if is_needed else None
    if (
        not is_filter
        or str(default).lower() in _EVERYTHING
        or (default is None and not (argument.is_required and choices))
    ):
        return None
    if field and field.is_:
        choices = []
    is_complete = all(each in choices for each in (field and field.values) or ())
    if len(choices) < 2 or not is_complete:
        if argument.is_required or (default is None):
            return None
        raise Unliftable(default)
    return [choices] if argument.is_list else choices


def is_window(argument: Argument, op: Operator) -> bool:
    """Whether a list goes back only so far unless this parameter says otherwise."""
    reach = r"default[^.]*(\bago\b|\b(last|past|previous) (\d+ |\w+ )?(minute|hour|day|week|month|year)|now ?-|today)"
    default = str(argument.schema.get("default", ""))
    return op in ("gt", "gte") and not argument.is_required and (argument.says(reach) or default.startswith("now-"))


def _widest_flag(
    tool: ToolSchema, argument: Argument, said: list[str], field: FieldFacts | None, entity: EntityFacts
) -> bool | list[bool] | None:
    default = {"true": True, "false": False}.get(str(argument.default).lower())
    verb, rest = said[0] if said else "", said[1:]
    if verb in ("exclude", "hide", "skip", "omit", "ignore", "only") or said[-1:] == ["only"]:
        return False if default else None
    if said == ["all"] or (
        verb in ("include", "show", "with", "list", "return") and _names_rows(rest, argument, entity)
    ):
        return None if default else True
    if field is None and not (len(said) <= 2 and _names_rows(said, argument, entity)):
        return None
    if argument.says(r"\b(includ|also\b|as well)") and not argument.says(r"\bonly\b"):
        return None if default else True
    is_said = argument.says(r"\bby default\b") or bool(
        re.search(rf"{said[-1]}[^.]*\b(unless|by default)|by default[^.]*{said[-1]}", tool.description.lower())
    )
    return [False, True] if default is not None or argument.is_required or is_said else None


def _names_rows(said: list[str], argument: Argument, entity: EntityFacts) -> bool:
    """As "archived" does in `include_archived`, and "details" does not in `include_details`."""
    if any(_NOT_HIDDEN.match(word) for word in said):
        return False
    flags = {canonical(path).removeprefix("is") for path, each in entity.fields.items() if each.type == "boolean"}
    states = {canonical(str(value)) for each in entity.fields.values() for value in each.values or ()}
    return any(_HIDDEN.fullmatch(word) for word in said) or canonical(" ".join(said)) in flags | states


def _default(tool: ToolSchema, argument: Argument, choices: list[Any]) -> Any:
    """The default, also where only a sentence about the parameter or the tool names one of its values as such."""
    if (declared := argument.schema.get("default", argument.item.get("default"))) not in (None, "", []):
        return declared[0] if isinstance(declared, list) and len(declared) == 1 else declared
    by_words = {" ".join(words(str(each))): each for each in choices}
    if argument.default is not None and (named := by_words.get(" ".join(words(str(argument.default))))):
        return named
    for sentence in re.split(r"(?<=[.;])\s", f"{argument.about}. {tool.summary}. {tool.description[:1000]}".lower()):
        if re.search(
            r"\bdefaults?\b|\bunless\b|(if|when) (omitted|absent|unset|not \w+)|\bwithout (it|this)", sentence
        ):
            spelled = f" {' '.join(words(sentence))} "
            if named := next((each for text, each in by_words.items() if f" {text} " in spelled), None):
                return named
    is_value = argument.says(r"default(s to| is|:) ?[`'\"]?\w+[`'\"]?(\.|\)|$)") and not choices
    return argument.default if is_value and argument.default not in ("none", "null", "empty", "unset") else None


def _quoted(argument: Argument) -> list[str]:
    """The values that a description lists in place of an enum."""
    text = str(argument.schema.get("description", ""))[:1000]
    quoted = re.findall(r"[`'\"]([\w*-]+)[`'\"]", text)
    listed = re.search(r"(\w+(?:(?:, | ?[|/] ?)\w+)*),? (?:or|\|) (\w+)", text)
    found = list(dict.fromkeys(quoted or (re.findall(r"\w+", f"{listed[1]} {listed[2]}") if listed else [])))
    return found if argument.type == "string" and any(each.lower() in _EVERYTHING for each in found) else []


def _as_text(value: bool | list[bool]) -> Any:
    return [_as_text(each) for each in value] if isinstance(value, list) else str(value).lower()
