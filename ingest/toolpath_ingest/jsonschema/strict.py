"""A schema within the subset and the limits of OpenAI's strict mode."""

from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json

_MAX_LEVELS = 9
_MAX_PROPERTIES = 4000
_MAX_ENUM_VALUES = 900
_LONGEST_ENUM = 250
_KEPT = ("description", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems")
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


def strict_schema(schema: Json) -> Json:
    return _Strict().object(schema, 1)


class _Strict:
    def __init__(self) -> None:
        self._properties = 0
        self._enum_values = 0

    def object(self, schema: Json, level: int) -> Json:
        self._properties += len(schema["properties"])
        properties = {
            name: self._value(child, level + 1, is_optional=name not in schema.get("required", ()))
            for name, child in schema["properties"].items()
        }
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    def _value(self, schema: Json, level: int, *, is_optional: bool = False) -> Json:
        declared, kind = schema.get("type"), main_type(schema)
        is_nullable = is_optional or (isinstance(declared, list) and "null" in declared)
        out = {key: schema[key] for key in _KEPT if key in schema}
        if declared == "null":
            return {"type": "null"}
        if "anyOf" in schema:
            variants = [self._value(variant, level) for variant in schema["anyOf"]]
            null = [{"type": "null"}] * (is_nullable and {"type": "null"} not in variants)
            return out | {"anyOf": variants + null}
        has_room = level < _MAX_LEVELS and self._properties < _MAX_PROPERTIES
        if kind == "object" and schema.get("properties") and has_room:
            out |= self.object(schema, level)
        elif kind == "array" and has_room:
            out |= {"type": "array", "items": self._value(schema["items"], level + 1)}
        elif kind in ("object", "array"):  # strict mode has no free-form object
            out = {"type": "string", "description": f"{out.get('description', '')} (a JSON {kind}, as text)".strip()}
        else:
            listed = declared if isinstance(declared, list) else [kind] if kind else ["string", "number", "boolean"]
            scalars = [name for name in listed if name not in ("null", "object", "array")]
            out |= {"type": scalars if len(scalars) > 1 else scalars[0]} | self._choices(schema, is_nullable)
            out |= {"format": schema["format"]} if schema.get("format") in _FORMATS and kind == "string" else {}
        if is_nullable:
            out["type"] = [*out["type"], "null"] if isinstance(out["type"], list) else [out["type"], "null"]
        return out

    def _choices(self, schema: Json, is_nullable: bool) -> Json:
        values = [value for value in schema.get("enum", ()) if value is not None]
        if not values or len(values) >= _LONGEST_ENUM or self._enum_values + len(values) > _MAX_ENUM_VALUES:
            return {}
        self._enum_values += len(values) + is_nullable
        return {"enum": values + [None] * is_nullable}
