"""Turns some of a plan's values into parameters. Each then stands as `$label$`, also inside a selection."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from toolpath.planning.saved.selections import tests_in, with_tests
from toolpath.query.call import Call
from toolpath.query.predicates import Condition
from toolpath.query.references import literal, outer_references, references_in, rewrite, substitute, whole_reference
from toolpath_cypher.errors import InputError
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.references import fresh_name
from toolpath_ingest.model.schema import schema_at
from toolpath_ingest.text.secrets import is_credential

Wanted = Mapping[str, Any] | Iterable[str | Mapping[str, Any]]

_SHORTEST_INSIDE = 3  # a shorter value is too likely to be a word of some other text by chance


@dataclass(frozen=True)
class _Use:
    """A value that the plan holds, with the name of the argument or field that it stands for."""

    key: str
    value: Any
    schema: Json


class PlanParameters:
    """`calls` are the plan's steps, with each parameter in the place of its value."""

    def __init__(self, calls: list[Call], tools: Mapping[str, ToolSchema]) -> None:
        self.calls = calls
        self.labels: dict[str, str] = {}  # the parameter that each stands for
        self.schemas: Json = {}
        self._tools = tools
        steps = {call.label for call in calls}
        for call in calls:  # what the plan would have asked for, or taken from memory
            for reference in references_in(call.arguments):
                if reference.label not in steps:
                    self._declare(reference.label, reference.label, self._schema_of_slot(reference.label))

    def add(self, wanted: Wanted) -> None:
        for each in [wanted] if isinstance(wanted, str | Mapping) else wanted:
            if isinstance(each, Mapping):
                for name, value in each.items():
                    self._add(name, value)
            elif each not in self.schemas:
                self._add(each, self._value_of(each))

    def add_credentials(self) -> None:
        while use := next((each for each in self._uses() if _is_secret(each)), None):
            self._add(fresh_name(use.key, self.schemas), use.value)

    def _add(self, name: str, value: Any) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("A parameter's name is a text.")
        if name in self.schemas:
            raise InputError(f"The plan has a parameter {name!r} already.")
        uses = _meant(name, [use for use in self._uses() if _is_same(use.value, value)])
        label = fresh_name(name, {*self.labels, *filter(None, (call.label for call in self.calls))})
        marker = _Marker(value, f"${label}$", None if isinstance(value, str) else {use.key for use in uses})
        calls = [call.model_copy(update={"arguments": marker.put_in(call.arguments)}) for call in self.calls]
        if calls == self.calls:
            raise InputError(f"The plan does not hold the value that is given for {name!r}.")
        self.calls = calls
        described = next((use.schema for use in uses if use.schema.get("type") or "anyOf" in use.schema), None)
        self._declare(label, name, described or schema_of_value(value))

    def _declare(self, label: str, name: str, schema: Json) -> None:
        self.labels[label] = name
        self.schemas[name] = {keyword: value for keyword, value in schema.items() if keyword != "default"}

    def _schema_of_slot(self, label: str) -> Json:
        return next((use.schema for use in self._uses() if use.value == f"${label}$"), {})

    def _value_of(self, key: str) -> Any:
        plain = [use for use in self._uses() if not any(references_in(use.value))]
        values = {repr(use.value): substitute(use.value, str) for use in plain if use.key == key}
        if len(values) != 1:
            why = "holds several values for" if values else "has no argument or field"
            keys = ", ".join(dict.fromkeys(use.key for use in plain))
            raise InputError(f"The plan {why} {key!r}. Give the parameter with its value, or name one of: {keys}.")
        return next(iter(values.values()))

    def _uses(self) -> Iterator[_Use]:
        for call in self.calls:
            tool = self._tools.get(call.name)
            for name, value in call.arguments.items():
                yield from _uses_in(name, value, schema_at(tool.parameters if tool else {}, (name,)))


def _uses_in(key: str, value: Any, schema: Json) -> Iterator[_Use]:
    yield _Use(key, value, schema)
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _uses_in(name, member, schema_at(schema, (name,)))
    elif isinstance(value, list):
        for member in value:
            yield from _uses_in(key, member, schema_at(schema, (0,)))
    else:
        for test in (test for reference in outer_references(value) for test in tests_in(reference) if not test.refers):
            for each in test.value if isinstance(test.value, tuple) else [test.value]:
                about = {"description": f"The {test.key.replace(',', ' or ').replace('+', ' and ')} to look for."}
                yield _Use(test.key, each, schema_of_value(each) | about)


def _is_secret(use: _Use) -> bool:
    return (
        is_credential(use.key) and isinstance(use.value, str) and bool(use.value) and not any(references_in(use.value))
    )


def _is_same(held: Any, value: Any) -> bool:
    """Whether two values are equal but for type and case, as `7` and `"7"` are."""
    if isinstance(held, dict | list) or isinstance(value, dict | list):
        return bool(held == literal(value))
    return str(held).casefold() in (str(value).casefold(), str(literal(value)).casefold())


def _meant(name: str, uses: list[_Use]) -> list[_Use]:
    """The uses that a parameter replaces. Equal numbers may be chance, as a quantity and a page of 1 are."""
    if all(isinstance(use.value, str) for use in uses):
        return uses
    uses = [use for use in uses if use.key == name] or uses
    if len(keys := dict.fromkeys(use.key for use in uses)) > 1:
        raise InputError(
            f"The value of {name!r} stands for {' and '.join(keys)}. Give the parameter one of these names."
        )
    return uses


@dataclass(frozen=True)
class _Marker:
    value: Any
    text: str
    keys: set[str] | None  # only here; None is anywhere

    def put_in(self, held: Any, key: str | None = None) -> Any:
        if key is not None and self._is_at(key, held):
            return self.text
        if isinstance(held, dict):
            return {name: self.put_in(member, name) for name, member in held.items()}
        if isinstance(held, list):
            return [self.put_in(member, key) for member in held]
        if any(references_in(held)):
            held = rewrite(held, lambda reference: with_tests(reference, self._in_test))
        return self._inside(held) if isinstance(held, str) and not whole_reference(held) else held

    def _is_at(self, key: str, held: Any) -> bool:
        return (self.keys is None or key in self.keys) and _is_same(held, self.value)

    def _in_test(self, test: Condition) -> Condition:
        def marked(held: Any) -> Any:
            return self.text if not test.refers and self._is_at(test.key, held) else held

        return replace(
            test, value=tuple(map(marked, test.value)) if isinstance(test.value, tuple) else marked(test.value)
        )

    def _inside(self, text: str) -> str:
        """The text with the parameter in place of its value, as in the search `name:"Ada"`."""
        if not isinstance(self.value, str) or len(self.value) < _SHORTEST_INSIDE:
            return text
        kept = "".join(f"{re.escape(str(reference))}|" for reference in outer_references(text))
        pattern = rf"{kept}(?P<value>(?<!\w){re.escape(self.value)}(?!\w))"
        return re.sub(pattern, lambda found: self.text if found["value"] else found[0], text)
