"""What picks one kind of thing out of a search that returns several."""

from typing import Any

from toolpath_ingest.inference.entity import Entities, Entity
from toolpath_ingest.inference.old_names import kind_noun
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import nouns

_KIND_WORDS = ("type", "kind", "object", "entity", "resource", "typename", "model", "scope", "category")


def kinds_by_argument(tool: ToolSchema, entities: Entities) -> dict[Entity, Json]:
    """`/search?type=album`: each kind with the argument that asks for it."""
    if tool.effect != "read":
        return {}
    required = tool.parameters.get("required", ())
    for name, schema in sorted(tool.parameters["properties"].items(), key=lambda item: item[0] not in required):
        if name in required or _names_a_kind(name):
            kinds = _kinds(schema.get("items", schema).get("enum", []), entities, "")
            if kinds:
                return {entity: {name: [value] if "items" in schema else value} for entity, value in kinds.items()}
    return {}


def kinds_by_member(holder: ResultObject, entities: Entities, place: str) -> dict[Entity, Json]:
    """`{id, media_type: movie | tv | person}`: each kind with the value that its items have."""
    for name, schema in holder.schema["properties"].items():
        if _names_a_kind(name) and (kinds := _kinds(schema.get("enum", []), entities, place)):
            return {entity: {name: value} for entity, value in kinds.items()}
    return {}


def kind_by_constant(holder: ResultObject, entities: Entities, place: str) -> Entity | None:
    for name, schema in holder.schema["properties"].items():
        if len(schema.get("enum", ())) == 1 and _names_a_kind(name):
            return entities.named(kind_noun(schema["enum"][0]), place)
    return None


def _names_a_kind(name: str) -> bool:
    return any(word in _KIND_WORDS for word in nouns(name)[-1:])


def _kinds(choices: list[Any], entities: Entities, place: str) -> dict[Entity, Any]:
    """The entities that a list of choices names, if most of its choices do."""
    kinds: dict[Entity, Any] = {}
    for choice in choices:
        if entity := entities.named(kind_noun(choice), place):
            kinds.setdefault(entity, choice)
    return kinds if len(kinds) > max(1, len(choices) / 2) else {}
