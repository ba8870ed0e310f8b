"""Reads a map of records, such as `{"h1": {"name": "North"}}`, as a list, so that `[].name` is a path in it."""

from collections.abc import Mapping
from typing import Any

from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns

_KEY_WORDS = ("id", "uuid", "key", "code", "slug")


def entries_of(value: Any) -> Any:
    """Returns a map of records as a list, with each key as `id` unless the record has one. Other values pass."""
    if isinstance(value, Mapping) and all(isinstance(record, Mapping) for record in value.values()):
        return [{"id": key, **record} for key, record in value.items()]
    return value


def with_entries(schema: Json) -> Json:
    """Returns a learned schema in which each map of records is also typed as a list."""
    opened = dict(schema)
    if "properties" in schema:
        opened["properties"] = {name: with_entries(child) for name, child in schema["properties"].items()}
    if "items" in schema:
        opened["items"] = with_entries(schema["items"])
    elif _is_map_of_records(schema):
        record = with_entries(schema["additionalProperties"])
        if not any(word in _KEY_WORDS for name in record["properties"] for word in nouns(name)[-1:]):
            record["properties"] = {"id": {"type": "string"}, **record["properties"]}
        opened |= {"type": ["array", *declared_types(schema)], "items": record}
    return opened


def as_entries(value: Any, schema: Json) -> Any:
    """Returns the value with a list in place of each map of records in its learned schema."""
    if isinstance(value, list):
        return [as_entries(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    if _is_map_of_records(schema) and (entries := entries_of(value)) is not value:
        return [as_entries(entry, schema["additionalProperties"]) for entry in entries]
    return {name: as_entries(child, schema.get("properties", {}).get(name, {})) for name, child in value.items()}


def _is_map_of_records(schema: Json) -> bool:
    return "properties" not in schema and "properties" in mapping_of(schema.get("additionalProperties"))
