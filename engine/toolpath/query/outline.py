"""A schema in one short line, for a message: `{name: string, tags?: [string]}`."""

import json
from typing import Any

from toolpath_ingest.model import Json

_MOST_MEMBERS = 40
_MOST_CHOICES = 12
_LONGEST_OUTLINE = 400  # past this, members' own members are left out
_LONGEST_VALUE = 60


def outline(schema: Json) -> str:
    deep = _outline(schema, 2)
    return deep if len(deep) <= _LONGEST_OUTLINE else _outline(schema, 1)


def shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def choices_of(schema: Json) -> list[str]:
    return _few([shown(choice) for choice in schema["enum"]], _MOST_CHOICES)


def _outline(schema: Json, levels: int) -> str:
    if "anyOf" in schema:
        return " | ".join(dict.fromkeys(_outline(variant, levels) for variant in schema["anyOf"]))
    if "items" in schema:
        return f"[{_outline(schema['items'], levels)}]"
    if "enum" in schema and levels:
        return " | ".join(choices_of(schema))
    if "properties" in schema and levels:
        required = schema.get("required", ())
        members = [
            f"{name}{'' if name in required else '?'}: {_outline(member, levels - 1)}"
            for name, member in schema["properties"].items()
        ]
        return "{" + ", ".join(_few(members, _MOST_MEMBERS)) + "}"
    declared = schema.get("type", "any")
    return declared if isinstance(declared, str) else " | ".join(declared)


def _few(parts: list[str], most: int) -> list[str]:
    return parts if len(parts) <= most else [*parts[:most], f"and {len(parts) - most} more"]
