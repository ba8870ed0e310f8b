"""Checks a value against its schema. What any API would accept, such as "5" for an integer, is only a note."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from toolpath.query.coercion import coerced as coerced
from toolpath.query.finds import is_find
from toolpath.query.references import references_in, substitute
from toolpath.query.signatures import choices_of, outline, shown
from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import Place
from toolpath_ingest.model.schema import schema_at

if TYPE_CHECKING:
    from jsonschema import ValidationError

IssueCode = Literal[
    "unknown_tool",
    "unknown_parameter",
    "missing_parameter",
    "unknown_label",
    "unknown_field",
    "malformed_reference",
    "wrong_order",
    "duplicate_label",
    "wrong_type",
    "not_in_enum",
    "out_of_range",
    "coercible_type",
    "open_question",
    "needless_null",
    "wrong_form",
    "cut_off",
    "repeated_call",
    "unbound_find",
]

_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
# APIs read `pattern` and `format` too differently for a sure verdict, and a stored schema holds no `$ref`.
_KEYWORDS = """type enum anyOf properties required additionalProperties items uniqueItems multipleOf minimum
    maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties"""


@dataclass(frozen=True)
class ValueProblem:
    """`schema` is that of the value at `path`, or for an unknown or missing member that of its object."""

    code: IssueCode
    path: Place
    message: str
    schema: Json

    @property
    def is_error(self) -> bool:
        return self.code not in ("coercible_type", "needless_null")


def problems(value: Any, schema: Json, path: Place, *, allows_finds: bool = False) -> Iterator[ValueProblem]:
    conforming = _Conforming(allows_finds)
    ready = conforming.value(value, schema, path)
    yield from conforming.notes
    yield from _problems_of(errors(_checkable(ready, schema, allows_finds, path), schema), path)


def member_problems(
    value: Json, schema: Json, path: Place, *, is_closed: bool, allows_finds: bool = False
) -> Iterator[ValueProblem]:
    others = False if is_closed else schema.get("additionalProperties") or True
    return problems(value, schema | {"additionalProperties": others}, path, allows_finds=allows_finds)


def fits(value: Any, schema: Json) -> bool:
    """Returns whether a value is valid as one argument."""
    return not any(problem.is_error for problem in problems(value, schema, ("value",), allows_finds=True))


def conformed(arguments: Json, parameters: Json) -> tuple[Json, list[ValueProblem]]:
    """Returns the arguments with types coerced and needless nulls removed, and a note for each change."""
    conforming = _Conforming(allows_finds=True)
    return conforming.value(arguments, parameters, ()), conforming.notes


def place_name(path: Place) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


class _Conforming:
    """Gives scalars the type that their schema wants, and leaves out the nulls that mean "not given"."""

    def __init__(self, allows_finds: bool) -> None:
        self.notes: list[ValueProblem] = []
        self._allows_finds = allows_finds

    def value(self, value: Any, schema: Json, path: Place) -> Any:
        if _is_pending(value, schema, self._allows_finds, path):
            return value
        if "anyOf" in schema:
            return self._as_best_variant(value, schema["anyOf"], path)
        if isinstance(value, dict):
            return self._members(value, schema, path)
        if isinstance(value, list):
            return [self.value(member, schema.get("items", {}), (*path, at)) for at, member in enumerate(value)]
        return self._scalar(value, schema, path)

    def _as_best_variant(self, value: Any, variants: list[Json], path: Place) -> Any:
        outcomes = []
        for variant in variants:
            attempt = _Conforming(self._allows_finds)
            ready = attempt.value(value, variant, path)
            faults = errors(_checkable(ready, variant, self._allows_finds, path), variant)
            outcomes.append(((_distance(faults), len(attempt.notes)), ready, attempt.notes))
        _, ready, notes = min(outcomes, key=lambda outcome: outcome[0])
        self.notes += notes
        return ready

    def _members(self, value: Json, schema: Json, path: Place) -> Json:
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        needless = [name for name, member in value.items() if member is None and _takes_no_null(schema, name)]
        if path and len(needless) == len(value):  # `{"eq": null}` is a condition, and `{}` is none
            needless = []
        for name in needless:
            message = f"{place_name((*path, name))} is optional and cannot be null, so it is left out."
            self.notes.append(ValueProblem("needless_null", (*path, name), message, schema))
        fallback = others if isinstance(others, dict) else {}
        return {
            name: self.value(member, properties.get(name, fallback), (*path, name))
            for name, member in value.items()
            if name not in needless
        }

    def _scalar(self, value: Any, schema: Json, path: Place) -> Any:
        allowed, kind = declared_types(schema), _KINDS.get(type(value))
        if not allowed or kind in allowed or (kind == "integer" and "number" in allowed):
            return value
        for wanted in allowed:
            may_lose_digits = kind == "number" and wanted == "string"  # 1.10 was parsed as 1.1
            if not may_lose_digits and (converted := coerced(value, wanted)) is not None:
                message = f"{place_name(path)} is {shown(value)}, and is read as the {wanted} {shown(converted)}."
                self.notes.append(ValueProblem("coercible_type", path, message, schema))
                return converted
        return value


def _takes_no_null(parent: Json, name: str) -> bool:
    schema = parent.get("properties", {}).get(name)
    return schema is not None and name not in parent.get("required", ()) and bool(errors(None, schema))


def _is_pending(value: Any, schema: Json, allows_finds: bool, path: Place) -> bool:
    """Returns whether a value can be validated only at run time: a reference, a find or a Python object."""
    if isinstance(value, str):
        return any(references_in(value))
    if isinstance(value, float):
        return not math.isfinite(value)
    if isinstance(value, dict):
        return allows_finds and bool(path) and is_find(value, schema)
    return value is not None and type(value) not in _KINDS


def _checkable(value: Any, schema: Json, allows_finds: bool, path: Place) -> Any:
    """Returns the value for the validator, with `Pending` in place of what it cannot judge yet."""
    if _is_pending(value, schema, allows_finds, path):
        return Pending(value)
    if isinstance(value, str):
        return substitute(value, str)  # `\$` is one character

    def inner(key: str | int, member: Any) -> Any:
        return _checkable(member, schema_at(schema, (key,)), allows_finds, (*path, key))

    if isinstance(value, dict):
        return {key: inner(key, member) for key, member in value.items()}
    return [inner(at, member) for at, member in enumerate(value)] if isinstance(value, list) else value


def _distance(faults: list["ValidationError"]) -> int:
    """Returns how far a value is from a variant. A wrong type counts for more than wrong members."""
    return sum(1000 if fault.validator == "type" and not fault.path else 1 for fault in faults)


def _problems_of(faults: list["ValidationError"], root: Place) -> Iterable[ValueProblem]:
    """Returns the first problem at each place."""
    first: dict[Place, ValueProblem] = {}
    for problem in (each for fault in faults for each in _described(fault, root)):
        first.setdefault(problem.path, problem)
    return first.values()


def _described(fault: "ValidationError", root: Place) -> Iterator[ValueProblem]:
    path: Place = (*root, *fault.absolute_path)
    schema: Any = fault.schema
    value: Any = fault.instance
    subject = f"{place_name(path) or 'The value'} is {shown(value)}"
    match fault.validator:
        case "anyOf":
            variants = groupby(fault.context or (), lambda inner: inner.relative_schema_path[0])
            yield from _problems_of(min((list(faults) for _, faults in variants), key=_distance), root)
        case "additionalProperties":
            there = f"The schema {f'at {place_name(path)}' if path else 'of the call'} is {outline(schema)}."
            for name in value:
                if name not in schema.get("properties", ()):
                    message = f"{place_name((*path, name))} is not a known parameter. {there}"
                    yield ValueProblem("unknown_parameter", (*path, name), message, schema)
        case "required":
            for name in schema["required"]:
                if name not in value:
                    message = f"{place_name((*path, name))} is required, but is missing."
                    yield ValueProblem("missing_parameter", (*path, name), message, schema)
        case "type":
            message = f"{subject}, but must be of type {' or '.join(declared_types(schema))}."
            if "properties" in schema or schema.get("items"):
                message += f" The schema there is {outline(schema)}."
            yield ValueProblem("wrong_type", path, message, schema)
        case "enum":
            message = f"{subject}, but must be one of {', '.join(choices_of(schema))}."
            yield ValueProblem("not_in_enum", path, message, schema)
        case "uniqueItems":
            yield ValueProblem("out_of_range", path, f"{subject}, but its items must all differ (uniqueItems).", schema)
        case keyword:
            message = f"{subject}, but its {keyword} is {fault.validator_value}."
            yield ValueProblem("out_of_range", path, message, schema)


class Pending:
    """Stands for a reference, a find or a Python object. It fits any schema, and equals nothing else."""

    def __init__(self, written: Any) -> None:
        self._written = written

    def __str__(self) -> str:
        return str(self._written)


def errors(value: Any, schema: Json) -> list["ValidationError"]:
    return list(_validator()(schema).iter_errors(value))


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator, validators

    library = {name: Draft202012Validator.VALIDATORS[name] for name in _KEYWORDS.split()}

    def check_type(validator: Any, types: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        if not isinstance(value, Pending):
            yield from library["type"](validator, types, value, schema)

    def check_enum(validator: Any, choices: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        # Specs put an item's choices on its list, and list numbers as the choices of a string.
        if not isinstance(value, Pending | list) and str(value) not in map(str, choices):
            yield from library["enum"](validator, choices, value, schema)

    def check_multiple(validator: Any, step: Any, value: Any, schema: Json) -> Iterator["ValidationError"]:
        if type(value) in (int, float):  # as decimals: in floats, 19.99 is no multiple of 0.01
            yield from library["multipleOf"](validator, Fraction(str(step)), Fraction(str(value)), schema)

    own: dict[str, Any] = {"type": check_type, "enum": check_enum, "multipleOf": check_multiple}
    return validators.create(meta_schema={}, validators=library | own, type_checker=Draft202012Validator.TYPE_CHECKER)
