"""Restores integers that were written as floats, as Gemini and JavaScript write them."""

from decimal import Decimal
from typing import Any

from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.model import Json


def with_integers(value: Any, schema: Json) -> Any:
    """Returns the value with an int for each whole float where the schema takes an integer."""
    for variant in schema.get("anyOf", ()):
        value = with_integers(value, variant)
    if isinstance(value, float) and value.is_integer() and "integer" in declared_types(schema):
        return int(Decimal(repr(value)))  # int(1e23) would show the float's binary error
    if isinstance(value, list) and "items" in schema:
        return [with_integers(member, schema["items"]) for member in value]
    if isinstance(value, dict):
        properties, others = schema.get("properties", {}), mapping_of(schema, "additionalProperties")
        return {key: with_integers(member, properties.get(key, others)) for key, member in value.items()}
    return value
