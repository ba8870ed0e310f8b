"""Short forms of a large value: its shape, its brief form, and a truncated copy."""

from itertools import islice
from typing import Any

from toolpath.gateway.text import as_json, clipped
from toolpath.running.naming import caption_of, name_of
from toolpath.weights.gateway import BRIEF_MEMBERS, BRIEF_TEXT
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import main_type

_SHAPE_TOKENS = 300


def shape_of(rows: list[Any], levels: int) -> Any:
    """Returns the rows' fields and types, as in `{"id": "integer", "labels": [{"name": "string"}]}`."""
    return _shape(schema_of_value(rows)["items"], levels)


def shape_text(rows: list[Any]) -> str:
    """Returns the rows' shape, short enough for an error message."""
    detailed = as_json(shape_of(rows, 2))
    return detailed if detailed == clipped(detailed, _SHAPE_TOKENS) else clipped(shape_of(rows, 1), 3 * _SHAPE_TOKENS)


def _shape(schema: Json, levels: int) -> Any:
    kind = main_type(schema)
    if kind == "array":
        return [_shape(schema["items"], levels)] if schema.get("items") else []
    if levels and schema.get("properties"):
        return {name: _shape(child, levels - 1) for name, child in schema["properties"].items()}
    return kind or "any"


def in_brief(value: Any, *, is_nested: bool = False) -> Any:
    """Returns records without their empty values and links, and with each nested entity as its name and id."""
    if isinstance(value, list):
        members = [in_brief(member, is_nested=is_nested) for member in value]
        is_long = is_nested and len(members) > BRIEF_MEMBERS
        return [*members[:BRIEF_MEMBERS], f"… {len(members) - BRIEF_MEMBERS} more items"] if is_long else members
    if not isinstance(value, dict):
        return value
    is_entity = name_of(value) not in (None, caption_of(value))  # it has a name and an id, unlike an envelope
    if is_entity and is_nested:
        return caption_of(value)
    brief = {}
    for key, member in value.items():
        if isinstance(member, str):
            # A link outside an entity stays: for an export, it is the result.
            member = "" if is_entity and is_url(member) else truncated(member, 0, BRIEF_TEXT, 0)
        if member not in (None, "", [], {}):
            brief[key] = in_brief(member, is_nested=is_nested or is_entity)
    return brief


def truncated(value: Any, levels: int, characters: int, members: int) -> Any:
    """Returns the value cut to these sizes. Each cut leaves a mark that starts with `…` and says what is missing."""
    if isinstance(value, str) and len(value) > characters + len("… 00 more characters"):
        return f"{value[:characters]}… {len(value) - characters} more characters"
    if not isinstance(value, dict | list) or not value:
        return value
    if not levels:
        return f"… {len(value)} {'keys' if isinstance(value, dict) else 'items'}"
    if isinstance(value, list):
        items = [truncated(item, levels - 1, characters, members) for item in value[:members]]
        return [*items, f"… {len(value) - members} more items"] if len(value) > members else items
    shown = {key: truncated(each, levels - 1, characters, members) for key, each in islice(value.items(), members)}
    return shown | {"…": f"{len(value) - members} more keys"} if len(value) > members else shown
