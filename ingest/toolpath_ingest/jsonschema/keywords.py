"""Normalizes one schema's own keywords, so that they are valid in both Draft 7 and 2020-12."""

import json
import re
import warnings
from typing import Any

from toolpath_ingest.documents.values import is_true, list_of, text_of
from toolpath_ingest.model import Json

_TYPES = {
    **{name: name for name in ("string", "integer", "number", "boolean", "array", "object", "null")},
    **dict.fromkeys(("str", "text", "date", "datetime", "time", "file", "enum", "uuid", "url"), "string"),
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("list", "tuple", "set"), "array"),
    **dict.fromkeys(("dict", "map"), "object"),
    "bool": "boolean",
}
# The type of the number that a string holds, where JSON's own numbers would lose digits.
NUMERIC_FORMATS = {"int64": "integer", "uint64": "integer", "decimal": "number"}
_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_CONSTRAINTS = frozenset((*_BOUNDS, *_COUNTS, "const", "enum", "default", "pattern", "uniqueItems", "deprecated"))


def declared_types(schema: Json) -> list[str]:
    """Returns the schema's JSON types. Nonstandard ones such as `float` or `Date (yyyy-mm-dd)` are translated."""
    declared = schema.get("type", [])
    if isinstance(declared, str) and declared in _TYPES:
        return [_TYPES[declared]]
    names = ["null" if name is None else str(name) for name in declared] if isinstance(declared, list) else []
    leads = [re.split(r"[^a-z]", name.lower(), maxsplit=1)[0] for name in names or [str(declared)]]
    return list(dict.fromkeys(_TYPES[lead] for lead in leads if lead in _TYPES))


def as_declared(value: Any, types: list[str]) -> Any:
    """Returns a default or enum value in its schema's type, since documents often quote `"10"` or leave `2` bare."""
    if isinstance(value, str) and types and "string" not in types:
        if "boolean" in types and value.strip().lower() in ("true", "false"):
            return is_true(value)
        if {"integer", "number"} & set(types):
            value = _unquoted(value)
    if types == ["integer"] and isinstance(value, float) and value.is_integer():
        return int(value)
    return json.dumps(value) if types == ["string"] and isinstance(value, int | float) else value


def own_keywords(schema: Json) -> Json:
    """Returns the valid keywords that contain no further schema."""
    if schema.keys().isdisjoint(_CONSTRAINTS):  # most schemas only name a type and describe themselves
        return _described(schema)
    if quoted := [key for key in (*_BOUNDS, *_COUNTS) if isinstance(schema.get(key), str)]:
        schema = schema | {key: _unquoted(schema[key]) for key in quoted}
    kept = _described(schema)
    if "const" in schema or list_of(schema, "enum"):
        kept["enum"] = unique([schema["const"]] if "const" in schema else schema["enum"])
    if schema.get("default") is not None:
        kept["default"] = schema["default"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if _is_number(schema.get(bound)):
            kept[exclusive if is_true(schema.get(exclusive)) else bound] = schema[bound]
        if _is_number(schema.get(exclusive)):
            kept[exclusive] = schema[exclusive]
    kept |= {key: int(schema[key]) for key in _COUNTS if _is_number(schema.get(key)) and schema[key] >= 0}
    if _is_number(schema.get("multipleOf")) and schema["multipleOf"] > 0:
        kept["multipleOf"] = schema["multipleOf"]
    if isinstance(schema.get("pattern"), str) and _compiles(schema["pattern"]):
        kept["pattern"] = schema["pattern"]
    return kept | {key: True for key in ("uniqueItems", "deprecated") if is_true(schema.get(key))}


def _described(schema: Json) -> Json:
    kept: Json = {key: text for key in ("description", "format") if key in schema and (text := text_of(schema, key))}
    if schema.get("type") == "file" or "contentMediaType" in schema:
        kept.setdefault("format", "binary")
    return kept


def unique(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _unquoted(text: str) -> Any:
    number = _NUMBER.fullmatch(text.strip())
    if number is None:
        return text
    return float(number[0]) if number[1] else int(number[0])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return False
    return True
