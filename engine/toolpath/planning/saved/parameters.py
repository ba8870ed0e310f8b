"""Turns some of a plan's values into parameters. Each is then written `$label$`, also inside a selection."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from toolpath.planning.saved.selections import with_conditions
from toolpath.query.call import Call
from toolpath.query.predicates import Condition
from toolpath.query.references import literal, outer_references, references_in, rewrite, substitute
from toolpath_cypher.errors import InputError
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import NO_KEY, ParameterFacts
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.references import fresh_name
from toolpath_ingest.model.schema import schema_at
from toolpath_ingest.text.secrets import is_sensitive, names_a_secret

Wanted = Mapping[str, Any] | Iterable[str | Mapping[str, Any]]

_MIN_EMBEDDED_LENGTH = 3  # a shorter value is too likely to occur in another text by chance
_MAX_CHANCE_DIGITS = 5  # a longer numeral in text is an id, which no other value equals by chance


@dataclass(frozen=True)
class _Occurrence:
    """A value in the plan: an argument of the call `step`, or the operand of a condition on that call's result."""

    step: str
    key: str  # the argument's last name, or the condition's field
    value: Any
    schema: Json
    place: str | None = None  # the argument's path, and None for a condition


_Change = Callable[[_Occurrence], Any]


class PlanParameters:
    """`calls` are the plan's steps, with each parameter in place of its value."""

    def __init__(self, calls: list[Call], tools: Mapping[str, ToolSchema]) -> None:
        self.calls = calls
        self.labels: dict[str, str] = {}  # the parameter that each label stands for
        self.schemas: Json = {}
        self._tools = {call.label: tools.get(call.name) for call in calls}
        for label in (each.label for each in references_in([call.arguments for call in calls])):
            if label not in self._tools:  # a slot, or a value from memory
                self._declare(label, label, next((each.schema for each in self._occurrences_of(f"${label}$")), {}))

    def add(self, wanted: Wanted) -> None:
        for each in [wanted] if isinstance(wanted, str | Mapping) else wanted:
            if isinstance(each, Mapping):
                for name, value in each.items():
                    self._add(name, value)
            elif each not in self.schemas:
                self._add(each, self._value_of(each), by_name=True)

    def add_credentials(self) -> None:
        while secret := next(filter(_is_secret, self._occurrences()), None):
            siblings = _siblings(secret.key, self._occurrences_of(secret.value))
            if other := next((each.key for each in siblings if not names_a_secret(each.key)), None):
                raise InputError(f"{other} has the value of {secret.key}, which is never stored. Make it a parameter.")
            self._add(fresh_name(secret.key, self.schemas), secret.value)

    def _add(self, name: str, value: Any, *, by_name: bool = False) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("A parameter's name is a text.")
        if name in self.schemas:
            raise InputError(f"The plan has a parameter {name!r} already.")
        label = fresh_name(name, {*self.labels, *filter(None, self._tools)})
        equal = self._occurrences_of(value)
        is_text = isinstance(value, str) and all(isinstance(each.value, str) for each in equal)
        is_text = is_text and not (by_name and value.isdecimal() and len(value) <= _MAX_CHANCE_DIGITS)
        if is_text:
            chosen = [each for each in equal if not by_name or each not in _siblings(name, equal)]
        else:
            chosen = self._same_quantity(name, equal)
        lookups = {each.step for each in chosen if each.place is None}

        def marked(each: _Occurrence) -> Any:
            if each in equal or each.place is None or not isinstance(each.value, str):
                return f"${label}$" if each in chosen else each.value
            is_pushed_down = each.step in lookups and self._facts(each).speaks  # as in `$filter=total gt 40`
            may_embed = is_pushed_down or (is_text and len(value) >= _MIN_EMBEDDED_LENGTH)
            return _with_word_replaced(each.value, str(value), f"${label}$") if may_embed else each.value

        calls = self._changed(marked)
        if calls == self.calls:
            raise InputError(f"The plan does not hold the value that is given for {name!r}.")
        self.calls = calls
        typed = next((each.schema for each in chosen if each.schema.get("type") or "anyOf" in each.schema), None)
        self._declare(label, name, typed or schema_of_value(value))

    def _same_quantity(self, name: str, equal: list[_Occurrence]) -> list[_Occurrence]:
        """Returns a number's occurrences with one name or key, and their pushdowns. Others are equal by chance."""
        key = name if any(each.key == name for each in equal) else next((each.key for each in equal), name)
        predicates = [(each.step, self._facts(each).filters or each.key) for each in equal]
        named = {predicate for each, predicate in zip(equal, predicates, strict=True) if each.key == key}
        held = {known for each in equal if each.key == key for known in self._keys(each)}
        same_row = [each for each in equal if held & self._keys(each) and each not in _siblings(key, equal)]
        chosen = [each for each, test in zip(equal, predicates, strict=True) if test in named or each in same_row]
        if key != name and chosen != equal:
            keys = " and ".join(dict.fromkeys(each.key for each in equal))
            raise InputError(f"The value of {name!r} stands for {keys}. Give the parameter one of these names.")
        return chosen

    def _facts(self, occurrence: _Occurrence) -> ParameterFacts:
        tool = self._tools.get(occurrence.step)
        return (tool.metadata.facts.parameters.get(occurrence.place or "") if tool else None) or ParameterFacts()

    def _keys(self, occurrence: _Occurrence) -> set[tuple[str, str]]:
        """Returns the keys that the map says an argument takes, each with its tool's source."""
        tool, keys = self._tools.get(occurrence.step), {*(self._facts(occurrence).is_ or ())} - {NO_KEY}
        return {(tool.source, key) for key in keys if tool}

    def _declare(self, label: str, name: str, schema: Json) -> None:
        self.labels[label] = name
        self.schemas[name] = {keyword: value for keyword, value in schema.items() if keyword != "default"}

    def _value_of(self, key: str) -> Any:
        literals = [each for each in self._occurrences() if not any(references_in(each.value))]
        values = {repr(each.value): substitute(each.value, str) for each in literals if each.key == key}
        if len(values) != 1:
            why = "holds several values for" if values else "has no argument or field"
            keys = ", ".join(dict.fromkeys(each.key for each in literals))
            raise InputError(f"The plan {why} {key!r}. Give the parameter with its value, or name one of: {keys}.")
        return next(iter(values.values()))

    def _occurrences_of(self, value: Any) -> list[_Occurrence]:
        return [each for each in self._occurrences() if _is_same(each.value, value)]

    def _occurrences(self) -> list[_Occurrence]:
        found = []

        def collect(each: _Occurrence) -> Any:
            found.append(each)
            return each.value

        self._changed(collect)
        return found

    def _changed(self, change: _Change) -> list[Call]:
        """Returns the calls with `change` applied to every occurrence, from the outside in."""
        calls = []
        for call in self.calls:
            tool = self._tools[call.label]
            whole = _Occurrence(call.label or "", "", call.arguments, tool.parameters if tool else {}, "")
            calls.append(call.model_copy(update={"arguments": _inside(whole, change)}))
        return calls


def _inside(outer: _Occurrence, change: _Change) -> Any:
    """Returns the value with `change` applied to its members, its items and the conditions in its references."""

    def visit(value: Any, key: str, schema: Json, place: str | None) -> Any:
        inner = _Occurrence(outer.step, key, value, schema, place)
        return _inside(replace(inner, value=change(inner)), change)

    if isinstance(outer.value, dict):
        return {
            key: visit(member, key, schema_at(outer.schema, (key,)), join(outer.place or "", key))
            for key, member in outer.value.items()
        }
    if isinstance(outer.value, list):
        return [visit(item, outer.key, schema_at(outer.schema, (0,)), outer.place) for item in outer.value]
    return rewrite(outer.value, lambda each: with_conditions(each, partial(_in_condition, each.label, change)))


def _in_condition(step: str, change: _Change, condition: Condition) -> Condition:
    about = {"description": f"The {condition.key.replace(',', ' or ').replace('+', ' and ')} to look for."}

    def changed(value: Any) -> Any:
        return change(_Occurrence(step, condition.key, value, schema_of_value(value) | about))

    if condition.refers:
        return condition
    value = condition.value
    return replace(condition, value=tuple(map(changed, value)) if isinstance(value, tuple) else changed(value))


def _siblings(key: str, equal: list[_Occurrence]) -> list[_Occurrence]:
    """Returns the other arguments of the calls that have `key`. Those of a lookup may be the same condition's."""
    steps = {each.step for each in equal if each.key == key} - {each.step for each in equal if each.place is None}
    return [each for each in equal if each.step in steps and each.key != key]


def _is_secret(occurrence: _Occurrence) -> bool:
    value, is_number = occurrence.value, type(occurrence.value) is int
    is_text = isinstance(value, str) and bool(value) and not any(references_in(value))
    return is_sensitive(occurrence.key) and (is_text or is_number)


def _is_same(held: Any, value: Any) -> bool:
    """Returns whether two values are equal but for type and case, as `7` and `"7"` are."""
    if isinstance(held, dict | list) or isinstance(value, dict | list):
        return bool(held == literal(value))
    return str(held).casefold() in (str(value).casefold(), str(literal(value)).casefold())


def _with_word_replaced(text: str, word: str, marker: str) -> str:
    """Returns the text with the marker in place of the word, as in the search `name:"Ada"`. References stay."""
    references = "".join(f"{re.escape(str(reference))}|" for reference in outer_references(text))
    pattern = rf"{references}(?P<word>(?<!\w){re.escape(word)}(?!\w))"
    return re.sub(pattern, lambda found: marker if found["word"] else found[0], text)
