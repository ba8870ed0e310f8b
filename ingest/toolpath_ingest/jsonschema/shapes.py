"""The schema of a sample value, for results that are known only by an example or from a real call.

A schema holds names and types and never a value, so nothing private in the sample is kept.
"""

import re
from collections.abc import Mapping
from functools import reduce
from typing import Any

from toolpath_ingest.jsonschema.keywords import declared_types
from toolpath_ingest.model import Json

_MAX_LEVELS = 12
_SAMPLED_ITEMS = 50
_MOST_PROPERTIES = 250  # an object with more is a table, such as rates by currency
_LONGEST_NAME = 80
_KEY_NAMES = ("id", "Id", "ID", "key", "name", "login", "slug")
_SCALARS = ((bool, "boolean"), (int, "integer"), (float, "number"), (str, "string"))
_TYPE_ORDER = ("object", "array", "string", "number", "integer", "boolean", "null")
_DATUM = re.compile(
    r"""[\d\W_]*\d[\d\W_TZ]*                                # 4711, 2031-04-01T10:00Z, 10.0.0.1
      | (?=.*\d)[0-9a-fA-F-]{12,}                           # a UUID or hash
      | ([a-z]+_)*(?=(.*\d){2})(?=(.*[A-Z]){2})[^\W_]{8,}   # cus_9s6XKzkNRi, U012AB3CD
      | [A-Za-z]+[_:]\d{3,} | [A-Za-z]+-\d+                 # order_4711, OPS-12
      | .+@.+\..+ | \w+://.+ | /.*                          # an address or path
    """,
    re.VERBOSE,
)


def schema_of_value(value: Any) -> Json:
    """Returns the schema of a JSON value. A map keyed by ids has `additionalProperties` in place of its keys."""
    return _schema(value, 0)


def merged(first: Json, second: Json) -> Json:
    """Returns a schema with the types and members of both. The first one's title and description win."""
    schema = second | first
    types = {*declared_types(first), *declared_types(second)}
    if "number" in types:
        types.discard("integer")
    if ordered := [name for name in _TYPE_ORDER if name in types]:
        schema["type"] = ordered if len(ordered) > 1 else ordered[0]
    if "properties" in schema:
        names = first.get("properties", {}) | second.get("properties", {})
        schema["properties"] = {name: _merged_member(first, second, name) for name in names}
    for keyword in ("items", "additionalProperties"):
        if isinstance(first.get(keyword), dict) and isinstance(second.get(keyword), dict):
            schema[keyword] = merged(first[keyword], second[keyword])
    return schema


def _merged_member(first: Json, second: Json, name: str) -> Json:
    """Returns a member's merged schema. Where one side does not name it, its `additionalProperties` apply."""
    both = [each.get("properties", {}).get(name, each.get("additionalProperties")) for each in (first, second)]
    return reduce(merged, [each for each in both if isinstance(each, dict)] or [{}])


def _schema(value: Any, level: int) -> Json:
    if value is None:
        return {"type": "null"}
    if level > _MAX_LEVELS:
        return {}
    if isinstance(value, list | tuple):
        return {"type": "array", "items": _common(list(value), level + 1)}
    if not isinstance(value, Mapping):
        return next(({"type": name} for kind, name in _SCALARS if isinstance(value, kind)), {})
    named, keyed = _names_and_data(value)
    schema: Json = {"type": "object"}
    if named:
        schema["properties"] = {name: _schema(child, level + 1) for name, child in named.items()}
    if keyed:
        schema["additionalProperties"] = _common(keyed, level + 1) or True
    return schema


def _common(values: list[Any], level: int) -> Json:
    return reduce(merged, (_schema(value, level) for value in values[:_SAMPLED_ITEMS]), {})


def _names_and_data(value: Mapping[Any, Any]) -> tuple[Json, list[Any]]:
    """Returns the members whose keys are field names, and the values of those whose keys are data."""
    keyed = {key: child for key, child in value.items() if _is_datum(key, child)}
    are_alike = len({type(child) for child in value.values() if child is not None}) <= 1
    if len(value) > _MOST_PROPERTIES or (are_alike and 2 * len(keyed) > len(value)):
        return {}, list(value.values())
    return {key: child for key, child in value.items() if key not in keyed}, list(keyed.values())


def _is_datum(key: Any, child: Any) -> bool:
    """Returns whether a key is data and not a field name, as in `{"4711": {...}}` or `{"ada": {"id": "ada"}}`."""
    if not isinstance(key, str) or len(key) > _LONGEST_NAME or _DATUM.fullmatch(key):
        return True
    return isinstance(child, Mapping) and any(child.get(name) == key for name in _KEY_NAMES)
