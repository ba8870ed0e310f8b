"""A schema on one line, for a model or a message: `order_id: string (order), tags?: string[], ... 3 more`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import item_schema, main_type, properties_of

_LONGEST_OUTLINE = 400  # past this, members' own members are left out
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Detail:
    """How much a signature shows. Required members are always named."""

    members: int = 40
    inner_members: int = 40
    choices: int = 12  # a longer enum is shown as its type
    levels: int = 1  # of objects inside it whose members are shown
    opens_optional: bool = False


def signature(schema: Json, detail: Detail, keys: Mapping[str, str] = {}) -> str:
    """Returns an object's members with their types, required ones first. `keys` maps key paths to entities."""
    required, members = schema.get("required", ()), []
    for name, member in sorted(properties_of(schema).items(), key=lambda pair: pair[0] not in required):
        inner = {at.partition(".")[2]: key for at, key in keys.items() if at.startswith((f"{name}.", f"{name}[]."))}
        kind = _type_of(
            member, detail if name in required or detail.opens_optional else replace(detail, levels=0), inner
        )
        members.append(f"{name}{'?' * (name not in required)}: {kind}" + (f" ({keys[name]})" if name in keys else ""))
    return ", ".join(_first(members, max(detail.members, len(required))))


def outline(schema: Json) -> str:
    """Returns a schema as a type, such as `{name: string, tags?: string[]}`, short enough for an error message."""
    deep = _type_of(schema, Detail(levels=2, opens_optional=True), {})
    return deep if len(deep) <= _LONGEST_OUTLINE else _type_of(schema, Detail(), {})


def choices_of(schema: Json) -> list[str]:
    """Returns an enum's first values, as JSON."""
    return _first([shown(choice) for choice in schema["enum"]], Detail.choices)


def shown(value: Any) -> str:
    """Returns a value as JSON, cut short for a message."""
    text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def _type_of(schema: Json, detail: Detail, keys: Mapping[str, str]) -> str:
    if 0 < len(schema.get("enum", ())) <= detail.choices:
        return "|".join(map(str, schema["enum"]))
    if variants := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]:
        return "|".join(dict.fromkeys(_type_of(each, detail, keys) for each in variants))
    if items := item_schema(schema):
        return f"{_type_of(items, detail, keys) if properties_of(items) else main_type(items) or 'any'}[]"
    if detail.levels and schema.get("properties"):
        return f"{{{signature(schema, replace(detail, members=detail.inner_members, levels=detail.levels - 1), keys)}}}"
    return main_type(schema) or "any"


def _first(parts: list[str], most: int) -> list[str]:
    return parts if len(parts) <= most else [*parts[:most], f"... {len(parts) - most} more"]
