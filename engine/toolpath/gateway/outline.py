"""A large value in small: where its payload is, its shape, and a copy that says what it leaves out."""

from itertools import islice
from typing import Any, NamedTuple

from toolpath.gateway.text import as_json
from toolpath.running.naming import caption_of, name_of
from toolpath.weights.gateway import BRIEF_MEMBERS, BRIEF_TEXT, ENVELOPE_LEVELS, TABLE_KEYS, TABLE_RECORDS
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import main_type


class Payload(NamedTuple):
    """The rows or the text inside a result, and the keys that lead there."""

    keys: tuple[str, ...]
    content: list[Any] | str


def payloads_in(value: Any, keys: tuple[str, ...] = ()) -> list[Payload]:
    """Returns each list, table and text that objects alone lead to, largest first."""
    if isinstance(value, list | str):
        return [Payload(keys, value)]
    if not isinstance(value, dict) or len(keys) >= ENVELOPE_LEVELS:
        return []
    if _is_table(value):
        return [Payload(keys, [{"key": key, "value": member} for key, member in value.items()])]
    found = [payload for key, member in value.items() for payload in payloads_in(member, (*keys, key))]
    return found if keys else sorted(found, key=lambda payload: -len(as_json(payload.content)))


def _is_table(value: Json) -> bool:
    """Whether the object holds records that are keyed by their ids or names."""
    if len(value) > TABLE_KEYS:
        return True
    fields = {frozenset(member) if isinstance(member, dict) else frozenset() for member in value.values()}
    return len(value) >= TABLE_RECORDS and len(fields) == 1 and all(fields)


def with_named_columns(rows: list[Any], beside: list[list[Any]]) -> list[Any] | None:
    """Returns a database's rows as records, where one of the lists `beside` them names their columns."""
    widths = {len(row) if isinstance(row, list) else 0 for row in rows}
    for columns in beside:
        if widths == {len(columns)} and columns:
            names = [column if isinstance(column, str) else name_of(column) for column in columns]
            if all(names) and len(set(names)) == len(names):
                return [dict(zip(names, row, strict=True)) for row in rows]
    return None


def without(value: Json, keys: tuple[str, ...]) -> Json:
    """Returns an envelope with its payload taken out."""
    rest = {key: member for key, member in value.items() if key != keys[0]}
    if len(keys) > 1 and (inner := without(value[keys[0]], keys[1:])):
        rest[keys[0]] = inner
    return rest


def shape_of(rows: list[Any], levels: int) -> Any:
    """Returns the rows' fields and types, as in `{"id": "integer", "labels": [{"name": "string"}]}`."""
    return _shape(schema_of_value(rows)["items"], levels)


def _shape(schema: Json, levels: int) -> Any:
    kind = main_type(schema)
    if kind == "array":
        return [_shape(schema["items"], levels)] if schema.get("items") else []
    if levels and schema.get("properties"):
        return {name: _shape(child, levels - 1) for name, child in schema["properties"].items()}
    return kind or "any"


def in_brief(value: Any, *, is_inside: bool = False) -> Any:
    """Returns records without their empty values and links, and with each entity inside as its name and id."""
    if isinstance(value, list):
        members = [in_brief(member, is_inside=is_inside) for member in value]
        is_long = is_inside and len(members) > BRIEF_MEMBERS
        return [*members[:BRIEF_MEMBERS], f"… {len(members) - BRIEF_MEMBERS} more items"] if is_long else members
    if not isinstance(value, dict):
        return value
    is_entity = _is_entity(value)
    if is_entity and is_inside:
        return caption_of(value)
    brief = {}
    for key, member in value.items():
        if isinstance(member, str):
            # Of anything but an entity, such as an export, the link may be the point.
            member = "" if is_entity and is_url(member) else shrunk(member, 0, BRIEF_TEXT, 0)
        if member not in (None, "", [], {}):
            brief[key] = in_brief(member, is_inside=is_inside or is_entity)
    return brief


def _is_entity(value: Json) -> bool:
    """Whether it has a name and an id, which neither an envelope nor an entity's `attributes` has."""
    name = name_of(value)
    return name is not None and caption_of(value) != name


def shrunk(value: Any, levels: int, characters: int, members: int) -> Any:
    """Returns the value cut to these sizes. Each cut leaves a mark, starting with `…`, of how much is missing."""
    if isinstance(value, str) and len(value) > characters + len("… 00 more characters"):
        return f"{value[:characters]}… {len(value) - characters} more characters"
    if not isinstance(value, dict | list) or not value:
        return value
    if not levels:
        return f"… {len(value)} {'keys' if isinstance(value, dict) else 'items'}"
    if isinstance(value, list):
        items = [shrunk(item, levels - 1, characters, members) for item in value[:members]]
        return [*items, f"… {len(value) - members} more items"] if len(value) > members else items
    shown = {key: shrunk(member, levels - 1, characters, members) for key, member in islice(value.items(), members)}
    return shown | {"…": f"{len(value) - members} more keys"} if len(value) > members else shown
