"""Checks a value against its schema. What any API would accept, such as "5" for an integer, is only a note."""

import json
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from toolpath.calls.references import references_in, whole_reference
from toolpath_ingest.model import Json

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
]
Path = tuple[str | int, ...]

_KINDS = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
_BOUNDS = {
    "number": {
        "minimum": operator.ge,
        "maximum": operator.le,
        "exclusiveMinimum": operator.gt,
        "exclusiveMaximum": operator.lt,
    },
    "string": {"minLength": operator.ge, "maxLength": operator.le},
    "array": {"minItems": operator.ge, "maxItems": operator.le},
}


@dataclass(frozen=True)
class Problem:
    code: IssueCode
    path: Path
    message: str

    @property
    def is_error(self) -> bool:
        return self.code != "coercible_type"


def problems(value: Any, schema: Json, path: Path) -> Iterator[Problem]:
    if whole_reference(value) or (isinstance(value, str) and any(references_in(value))):
        return
    if "anyOf" in schema:
        outcomes = [list(problems(value, variant, path)) for variant in schema["anyOf"]]
        yield from min(
            outcomes, key=lambda found: (sum(p.is_error + (p.path == path) * p.is_error for p in found), len(found))
        )
        return
    kind = "null" if value is None else _KINDS.get(type(value))
    declared = schema.get("type")
    allowed = [declared] if isinstance(declared, str) else declared or [kind]
    if kind is None:  # a Python object, which only its function can judge
        return
    if kind not in allowed and not (kind == "integer" and "number" in allowed):
        converted = next((found for wanted in allowed if (found := coerced(value, wanted)) is not None), None)
        message = f"{_name(path)} is {_shown(value)}, but must be of type {' or '.join(allowed)}."
        yield Problem("wrong_type" if converted is None else "coercible_type", path, message)
        if converted is None:
            return
        value = converted
    if (
        "enum" in schema
        and not isinstance(value, list)
        and value not in schema["enum"]
        and str(value) not in map(str, schema["enum"])
    ):
        choices = ", ".join(map(_shown, schema["enum"][:12]))
        yield Problem("not_in_enum", path, f"{_name(path)} is {_shown(value)}, but must be one of {choices}.")
    yield from _range_problems(value, schema, path)
    if isinstance(value, list):
        for index, member in enumerate(value):
            yield from problems(member, schema.get("items", {}), (*path, index))
    elif isinstance(value, dict):
        yield from member_problems(value, schema, path, is_closed=schema.get("additionalProperties") is False)


def member_problems(value: Json, schema: Json, path: Path, *, is_closed: bool) -> Iterator[Problem]:
    properties, required = schema.get("properties", {}), schema.get("required", ())
    extra = schema.get("additionalProperties")
    for name, member in value.items():
        if name in properties and (member is not None or name in required):
            yield from problems(member, properties[name], (*path, name))
        elif name not in properties and is_closed:
            yield Problem("unknown_parameter", (*path, name), f"{_name((*path, name))} is not a known parameter.")
        elif name not in properties and isinstance(extra, dict):
            yield from problems(member, extra, (*path, name))
    for name in required:
        if name not in value:
            yield Problem("missing_parameter", (*path, name), f"{_name((*path, name))} is required, but is missing.")


def coerced(value: Any, wanted: str | None) -> Any:
    """The same value in another scalar type, or None."""
    if isinstance(value, list | dict) or value is None:
        return None
    text = str(value).strip()
    if wanted == "string":
        return json.dumps(value)
    if wanted == "boolean":
        return {"true": True, "false": False, "1": True, "0": False}.get(text.lower())
    try:
        number = json.loads(text) if wanted in ("integer", "number") and text[:1] not in "[{NI" else None
    except ValueError:
        return int(text) if text.isascii() and text.isdigit() and len(text) < 100 else None
    if number is None or type(number) not in (int, float):
        return None
    return number if wanted == "number" else int(number) if number % 1 == 0 else None


def _range_problems(value: Any, schema: Json, path: Path) -> Iterator[Problem]:
    kind = "number" if type(value) in (int, float) else _KINDS.get(type(value), "")
    for keyword, holds in _BOUNDS.get(kind, {}).items():
        if keyword in schema and not holds(value if kind == "number" else len(value), schema[keyword]):
            yield Problem(
                "out_of_range", path, f"{_name(path)} is {_shown(value)}, but its {keyword} is {schema[keyword]}."
            )


def _name(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return text if len(text) <= 60 else text[:57] + "..."
