"""A schema within the subset and the limits of OpenAI's strict mode.

That mode has no optional property, so a model writes null for one that it leaves out. Where null is also a value,
which clears the field, the object gets one more property that lists the nulls that are meant.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from toolpath_ingest.model.paths import Json
from toolpath_ingest.model.schema import allows_null, main_type

_MAX_LEVELS = 9
_MAX_PROPERTIES = 4000
_MAX_ENUM_VALUES = 900
_MAX_ENUM_CHARACTERS = 60_000  # half of what all names and enum values may have together
_LONGEST_ENUM = 250
_KEPT = ("description", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems")
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_REFUSED_IN_LITERALS = re.compile(r'["\\\x00-\x1f]')
_NULL: Json = {"type": "null"}


def strict_schema(schema: Json, never_null: Collection[str] = ()) -> Json:
    """Returns the schema for strict mode. `never_null` names properties where null means absent, as in a URL."""
    return _Strict().object(schema, 1, never_null)


def null_list_key(schema: Json) -> str:
    """Returns the name of the extra property that lists the fields to set to null."""
    key = "set_to_null"
    while key in schema.get("properties", ()):
        key += "_"
    return key


class _Strict:
    def __init__(self) -> None:
        self._properties = 0
        self._enum_values = 0
        self._enum_characters = 0

    def object(self, schema: Json, level: int, never_null: Collection[str] = ()) -> Json:
        self._properties += len(schema["properties"])
        properties: Json = {}
        clearable = []
        for name, child in schema["properties"].items():
            is_optional = name not in schema.get("required", ())
            properties[name] = self._value(child, level + 1, is_optional=is_optional)
            if is_optional and allows_null(child) and name not in never_null:
                clearable.append(name)
        if clearable:
            properties[null_list_key(schema)] = self._null_list(clearable)
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    def _null_list(self, names: list[str]) -> Json:
        self._properties += 1
        return {
            "type": ["array", "null"],
            "description": "The fields to clear. Any other field that is null is left out.",
            "items": {"type": "string"} | self._enum(names, is_nullable=False),
        }

    def _value(self, schema: Json, level: int, *, is_optional: bool = False) -> Json:
        declared = schema.get("type")
        if declared == "null":
            return dict(_NULL)
        is_nullable = is_optional or (isinstance(declared, list) and "null" in declared)
        out = {key: schema[key] for key in _KEPT if key in schema}
        if "anyOf" in schema:
            variants = [self._value(variant, level) for variant in schema["anyOf"]]
            if is_nullable and _NULL not in variants:
                variants.append(dict(_NULL))
            return out | {"anyOf": variants}
        if main_type(schema) in ("object", "array"):
            out = self._container(schema, level, out)
        else:
            out |= self._scalar(schema, is_nullable)
        if is_nullable:
            out["type"] = [*out["type"], "null"] if isinstance(out["type"], list) else [out["type"], "null"]
        return out

    def _container(self, schema: Json, level: int, kept: Json) -> Json:
        kind, names = main_type(schema), schema.get("properties", ())
        if level < _MAX_LEVELS and self._properties < _MAX_PROPERTIES:
            if kind == "array":
                return kept | {"type": "array", "items": self._value(schema["items"], level + 1)}
            if names and not any(map(_is_refused, names)):
                return kept | self.object(schema, level)
        # Strict mode has no free-form object.
        return {"type": "string", "description": f"{kept.get('description', '')} (a JSON {kind}, as text)".strip()}

    def _scalar(self, schema: Json, is_nullable: bool) -> Json:
        declared = schema.get("type", ["string", "number", "boolean"])
        listed = declared if isinstance(declared, list) else [declared]
        types = [name for name in listed if name not in ("null", "object", "array")]
        out: Json = {"type": types if len(types) > 1 else types[0]}
        if schema.get("format") in _FORMATS and main_type(schema) == "string":
            out["format"] = schema["format"]
        values = [value for value in schema.get("enum", ()) if value is not None]
        if not any(map(_is_refused, values)):
            return out | self._enum(values, is_nullable)
        choices = json.dumps(values, ensure_ascii=False)
        return out | {"description": f"{schema.get('description', '')} One of {choices}.".strip()}

    def _enum(self, values: list[Any], is_nullable: bool) -> Json:
        count = self._enum_values + len(values) + is_nullable
        characters = self._enum_characters + sum(len(str(value)) for value in values)
        if not 0 < len(values) < _LONGEST_ENUM or count > _MAX_ENUM_VALUES or characters > _MAX_ENUM_CHARACTERS:
            return {}
        self._enum_values, self._enum_characters = count, characters
        return {"enum": [*values, None] if is_nullable else values}


def _is_refused(literal: Any) -> bool:
    """Returns whether OpenAI rejects a name or enum value, as it does one with a quote or a line break."""
    return isinstance(literal, dict | list) or bool(_REFUSED_IN_LITERALS.search(str(literal)))
