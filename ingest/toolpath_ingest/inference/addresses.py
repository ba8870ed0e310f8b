"""Binds the parameters of paths, which say what keys each entity has and what it lies within."""

from dataclasses import dataclass

from toolpath_ingest.inference.entity import Entities, Entity
from toolpath_ingest.inference.keys import keys_of
from toolpath_ingest.inference.old_names import GENERIC, Noun, is_person, name_words, split_key
from toolpath_ingest.inference.paths import Collection, Collections
from toolpath_ingest.model import Input, NestedInput, ToolSchema


@dataclass(frozen=True)
class Placement:
    """Where an input's value must come from: ideally this collection, and always within these fields."""

    collection: str = ""
    scope: tuple[str, ...] = ()


class Addresses:
    def __init__(self, entities: Entities, collections: Collections) -> None:
        self.placements: dict[int, Placement] = {}
        self._entities = entities
        self._collections = collections
        self._usual: dict[tuple[Entity, Noun], list[str]] = {}
        self._taken: set[tuple[Entity, str]] = set()

    @property
    def names(self) -> set[Noun]:
        return {name for _, name in self._usual}

    def usual_keys(self, entity: Entity, name: Noun) -> list[str]:
        """The keys that a path's parameter of this name takes."""
        return self._usual.get((entity, name), [])

    def takes(self, entity: Entity, key: str) -> bool:
        """Whether some path picks the entity by this key."""
        return (entity, key) in self._taken

    def bind(self, tool: ToolSchema) -> None:
        inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "path"}
        scope: tuple[str, ...] = ()
        for collection, names in self._collections.picked_by(tool):
            fields = []
            for position, name in enumerate(names):
                each = inputs[name]
                if entity := self._picked(collection, position, name):
                    keys = self._keys(entity, each, tool)
                    if keys == ["id"] and collection.is_by_attribute_of(entity):
                        keys = ["_".join(collection.segment)]
                    self._taken.update((entity, key) for key in keys)
                    each.field, *each.other_fields = entity.take(keys, each.type)
                    each.confidence, each.evidence = 1.0, "structure"
                    fields.append(each.field)
                    # The queues that are made in `/pools/{pool}/queues` have a name there, and an id anywhere.
                    is_local = not entity.is_global or (collection.creates and collection.is_home and keys == ["name"])
                    self.placements[id(each)] = Placement(collection.path, scope if is_local else ())
            scope += tuple(fields)

    def place_others(self, tool: ToolSchema) -> None:
        """A child that the query or body names lies within the parent that the path names."""
        contract = tool.metadata.api_contract
        in_path = [each.field for each in contract.consumes if each.location == "path" and each.field]
        keys: list[Input | NestedInput] = [each for each in contract.consumes if each.location != "path"]
        for each in keys + list(contract.nested):
            entity = self._entities.by_name.get((each.field or "").partition(".")[0])
            if entity and entity.parent:
                scope = tuple(name for name in in_path if name.startswith(f"{entity.parent.name}."))
                self.placements[id(each)] = Placement("", scope)

    def _picked(self, collection: Collection, position: int, name: str) -> Entity | None:
        """Beside the item's own key may stand another thing's key, or an attribute such as `{owner}`."""
        own, (named, attribute) = collection.entity, split_key(name)
        if position == collection.key_position or not named:
            return own
        known = self._entities.ending(named, collection.path)
        if own and own.has("_".join(name_words(name))) and not (known and attribute):
            return own
        if known or "_".join(named) in GENERIC:
            return known
        return (self._entities.of_people("") if is_person(named) else None) or self._entities.add(named)

    def _keys(self, entity: Entity, each: Input, tool: ToolSchema) -> list[str]:
        """A `{repo}` is the same key in every path, although only some describe it."""
        description = tool.parameters["properties"].get(each.name, {}).get("description", "")
        keys = keys_of(entity, each.wire_name, each.type, description)
        usual = self._usual.setdefault((entity, name_words(each.wire_name)), keys)
        return keys if usual[0] in keys else usual
