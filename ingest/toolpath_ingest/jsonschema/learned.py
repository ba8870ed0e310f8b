"""Combines a declared result schema with one that was learned from results. The declared one always wins."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from toolpath_ingest.documents.values import mapping_of
from toolpath_ingest.jsonschema.maps import with_entries
from toolpath_ingest.jsonschema.shapes import merged
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import members_of
from toolpath_ingest.model.schema import leaves, main_type

_CONTAINERS = ("object", "array")


def says_nothing(declared: Json | None) -> bool:
    """Returns whether a schema has no fields: it is absent, plain text, or an MCP SDK's `{"result": ...}`."""
    return all(path in ("[]", "result", "result[]") for path, _ in leaves(declared or {}))


def completed(declared: Json | None, learned: Json) -> Json:
    if declared is None or says_nothing(declared):
        return with_entries(learned)
    return merged(declared, with_entries(beyond(learned, declared) or {}))


def beyond(learned: Json, declared: Json) -> Json | None:
    """Returns the part of a learned schema that the declared one leaves open, if any."""
    kind = main_type(declared)
    if kind is None:
        return learned if main_type(learned) not in (None, "null") else None
    if kind not in _CONTAINERS or kind != main_type(learned):
        return None
    if kind == "array":
        items = beyond(learned.get("items", {}), declared.get("items", {}))
        return items and {"type": "array", "items": items}
    if mapping_of(declared.get("additionalProperties")):
        return None  # a declared map: its keys are data, whatever they look like
    if not declared.get("properties"):
        return learned
    members = {}
    for name, child in learned.get("properties", {}).items():
        known = declared["properties"].get(name)
        if new := child if known is None else beyond(child, known):
            members[name] = new
    return {"type": "object", "properties": members} if members else None


def unseen_texts(value: Any, learned: Json) -> Iterator[tuple[str, str]]:
    """Yields each string of a row whose member is not in the learned schema, with the member's name."""
    for name, member in members_of(value).items():
        schema = learned.get("properties", {}).get(name)
        if isinstance(member, str) and schema is None:
            yield name, member
        if isinstance(member, dict):
            yield from ((f"{name}.{path}", text) for path, text in unseen_texts(member, schema or {}))


def widened(known: Json, seen: Json) -> Json:
    """Returns the union of two learned schemas. Over MCP, a list of one item arrives as the bare item."""
    kinds = main_type(known), main_type(seen)
    if kinds == ("object", "array"):
        known = {"type": "array", "items": known}
    elif kinds == ("array", "object"):
        seen = {"type": "array", "items": seen}
    return _with_maps(merged(known, seen), known, seen)


def _with_maps(both: Json, known: Json, seen: Json) -> Json:
    """Returns `both` with a map wherever a second result shows that keys which looked like names are data."""
    if "items" in known and "items" in seen:
        both = both | {"items": _with_maps(both["items"], known["items"], seen["items"])}
    if _is_map(known, seen):
        values = [*both["properties"].values(), mapping_of(both.get("additionalProperties"))]
        return {"type": both["type"], "additionalProperties": reduce(merged, values) or True}
    shared = known.get("properties", {}).keys() & seen.get("properties", {}).keys()
    members = {
        name: _with_maps(both["properties"][name], known["properties"][name], seen["properties"][name])
        for name in shared
    }
    return both | {"properties": both["properties"] | members} if members else both


def _is_map(known: Json, seen: Json) -> bool:
    """Returns whether just one is a map, or they share no key and all their values have one shape."""
    first, second = known.get("properties", {}), seen.get("properties", {})
    if not first or not second:
        return bool(first or second) and "additionalProperties" in (seen if first else known)
    if not first.keys().isdisjoint(second):
        return False
    values: list[Json] = [*first.values(), *second.values()]
    if members := values[0].get("properties"):
        return all(each.get("properties", {}).keys() == members.keys() for each in values)
    return min(len(first), len(second)) > 1 and all(main_type(each) in ("integer", "number") for each in values)
