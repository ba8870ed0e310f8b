"""Binds each input that identifies something to its entity's field."""

import re
from dataclasses import dataclass

from toolpath_ingest.entities.entity import Entities, Entity
from toolpath_ingest.entities.names import Noun, split_key, without_role
from toolpath_ingest.entities.paths import PathEntities, key_attribute, place_of
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns

_NO_ENTITY = frozenset("request correlation trace idempotency client external unique tracking tax national".split())
_MENTIONS_ID = re.compile(r"\b(ids?|identifiers?|uuid)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Placement:
    """Where an input's value must come from: ideally this collection, and always within these fields."""

    collection: str = ""
    scope: tuple[str, ...] = ()


class InputBinder:
    def __init__(self, entities: Entities, paths: PathEntities, tools: list[ToolSchema], things: set[Noun]) -> None:
        """`things` are the nouns that the API's tools and results are about."""
        self.placements: dict[int, Placement] = {}
        self._entities = entities
        self._paths = paths
        self._things = things
        self._by_name: dict[tuple[Entity, Noun], str] = {}
        self._path_names: dict[Noun, tuple[Entity, str]] = {}
        self._called_ids = {
            nouns(each.wire_name)
            for tool in tools
            for each in tool.metadata.api_contract.consumes
            if _MENTIONS_ID.search(_description(tool, each)[:60])
        }

    def bind_path(self, tool: ToolSchema) -> None:
        inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "path"}
        scope: tuple[str, ...] = ()
        for collection, names in self._paths.picks[id(tool)]:
            fields = []
            for name in names:
                entity, each = collection.entity, inputs[name]
                named, attribute = split_key(name)
                if entity and name != names[-1] and entity.has("_".join(nouns(name))):
                    attribute = "_".join(nouns(name))
                elif name != names[-1]:
                    entity = self._entities.ending(named, collection.path) or (
                        self._entities.add(named) if named else None
                    )
                if entity:
                    attribute = attribute or self._attribute(entity, tool, each)
                    fields.append(self._take(each, entity, attribute, 1.0))
                    self.placements[id(each)] = Placement(collection.path, () if entity.is_global else scope)
                    self._path_names.setdefault(nouns(name), (entity, attribute))
            scope += tuple(fields)

    def bind_rest(self, tool: ToolSchema) -> None:
        consumes = tool.metadata.api_contract.consumes
        for each in consumes:
            schema = tool.parameters["properties"].get(each.name, {})
            value = schema.get("items", schema)
            is_key_like = main_type(value) not in ("object", "array", "boolean") and "enum" not in value
            if each.role == "data" and each.location != "path" and is_key_like:
                self._bind(tool, each, main_type(value))
        in_path = tuple(each.field for each in consumes if each.location == "path" and each.field)
        for each in consumes:
            entity = self._entities.by_name.get((each.field or "").partition(".")[0])
            if entity and entity.parent and each.location != "path":
                scope = tuple(name for name in in_path if name.startswith(f"{entity.parent.name}."))
                self.placements[id(each)] = Placement("", scope)

    def _bind(self, tool: ToolSchema, each: Input, kind: str | None) -> None:
        place, about = place_of(tool), tool.metadata.ai_metadata
        named, attribute = split_key(each.wire_name)
        is_own = named in ((), nouns(about.resource)[-len(named) :])
        if is_own and about.action == "create" and attribute not in ("id", "uri"):
            return  # the name of the thing to be made is new
        if not named:
            if attribute not in ("id", "uri") or (about.action == "create" and each.type != "array"):
                return
            named = nouns(about.resource)
        entity = self._entities.ending(named, place)
        if attribute is None:
            if entity is None and named in self._path_names:
                entity, attribute = self._path_names[named]
            elif named in self._called_ids and (entity or named in self._things):
                attribute = None if entity and entity.samples else "id"
            elif not (entity and entity.collections and self._entities.named(named, place)):
                return
        if entity is None:
            is_id = (
                attribute in ("id", "username")
                if tool.metadata.openapi is None
                else attribute == "id" and each.required
            )
            if not named or not (without_role(named) in self._things or (is_id and named[-1] not in _NO_ENTITY)):
                return
            entity = self._entities.add(without_role(named))
        attribute = attribute or self._attribute(entity, tool, each)
        if attribute == "id" or attribute in entity.keys or entity.has(attribute) or not entity.samples:
            # People know names, so a name is worth less of a lookup than an id.
            self._take(each, entity, attribute, 0.9 if attribute in ("id", "uri") else 0.7, kind)

    def _attribute(self, entity: Entity, tool: ToolSchema, each: Input) -> str:
        key = entity, nouns(each.wire_name)
        if key not in self._by_name:
            self._by_name[key] = key_attribute(entity, each.wire_name, each.type or "string", _description(tool, each))
        return self._by_name[key]

    def _take(self, each: Input, entity: Entity, attribute: str, confidence: float, kind: str | None = None) -> str:
        kind = kind or each.type
        # Inputs that disagree on a key's type accept either.
        entity.keys[attribute] = kind if entity.keys.get(attribute, kind) == kind else None
        each.field, each.confidence = f"{entity.name}.{attribute}", confidence
        return each.field


def _description(tool: ToolSchema, each: Input) -> str:
    return str(tool.parameters["properties"].get(each.name, {}).get("description", ""))
