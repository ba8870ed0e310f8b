"""Binds each input that identifies something to its entity's fields."""

from dataclasses import dataclass

from toolpath_ingest.entities.entity import Entities, Entity
from toolpath_ingest.entities.keys import keys_of
from toolpath_ingest.entities.names import (
    GENERIC,
    is_foreign,
    is_generic,
    is_person,
    is_relation,
    name_words,
    split_key,
    without_relation,
    without_role,
)
from toolpath_ingest.entities.paths import Collection, Collections, place_of
from toolpath_ingest.entities.references import Reference, References
from toolpath_ingest.entities.slots import Slot, holder_of, slots_of
from toolpath_ingest.entities.things import Things
from toolpath_ingest.entities.typed import stated_kinds
from toolpath_ingest.model import Input, NestedInput, ToolSchema
from toolpath_ingest.text.words import nouns

_NO_ENTITY = frozenset(
    "request correlation trace idempotency mutation client external unique tracking tax national".split()
)
_KNOWN_TO_PEOPLE = 0.7  # people know names, so a name is worth less of a lookup than an id
_EXCLUDING = 0.65  # `id.not_in` is the last place to put an id


@dataclass(frozen=True)
class Placement:
    """Where an input's value must come from: ideally this collection, and always within these fields."""

    collection: str = ""
    scope: tuple[str, ...] = ()


class InputBinder:
    def __init__(self, entities: Entities, collections: Collections, things: Things, references: References) -> None:
        self.placements: dict[int, Placement] = {}
        self._entities = entities
        self._collections = collections
        self._things = things
        self._references = references
        self._path_keys: dict[tuple[Entity, str], list[str]] = {}

    def bind(self, tools: list[ToolSchema]) -> None:
        """Paths come first, since they say which keys each entity has."""
        for tool in tools:
            self._bind_path(tool)
        slots = {id(tool): _slots(tool) for tool in tools}
        self._references.study(slot for own in slots.values() for _, slot in own)
        for tool in tools:
            subject = self._subject(tool)
            for each, slot in slots[id(tool)]:
                if slot.may_be_key:
                    self._bind_slot(tool, each, slot, subject)
            self._place_in_path(tool)

    def _bind_path(self, tool: ToolSchema) -> None:
        inputs = {each.wire_name: each for each in tool.metadata.api_contract.consumes if each.location == "path"}
        scope: tuple[str, ...] = ()
        for collection, names in self._collections.picked_by(tool):
            fields = []
            for position, name in enumerate(names):
                each = inputs[name]
                if entity := self._picked(collection, position, name):
                    keys = self._path_keys_of(entity, each, tool)
                    if keys == ["id"] and collection.is_by_attribute_of(entity):
                        keys = ["_".join(collection.segment)]
                    each.field, *each.other_fields = _take(entity, keys, each.type)
                    each.confidence, each.evidence = 1.0, "structure"
                    fields.append(each.field)
                    self.placements[id(each)] = Placement(collection.path, () if entity.is_global else scope)
                    self._references.note_path_name(name)
            scope += tuple(fields)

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
        return (self._entities.named(("user",), "") if is_person(named) else None) or self._entities.add(named)

    def _path_keys_of(self, entity: Entity, each: Input, tool: ToolSchema) -> list[str]:
        """A `{repo}` is the same key in every path, although only some describe it."""
        description = tool.parameters["properties"].get(each.name, {}).get("description", "")
        keys = keys_of(entity, each.wire_name, each.type, description)
        usual = self._path_keys.setdefault((entity, "_".join(name_words(each.wire_name))), keys)
        return keys if usual[0] in keys else usual

    def _bind_slot(self, tool: ToolSchema, each: Input, slot: Slot, subject: Entity | None) -> None:
        holder = holder_of(slot)
        is_parent = holder is not None and nouns(slot.name)[:1] == ("parent",)
        about = self._entities.named(nouns(holder.name), place_of(tool)) if holder and is_parent else subject
        reference = stated_kinds(tool, slot.place, self._entities) or self._references.of(slot, place_of(tool), about)
        reference = reference or self._unknown(tool, slot) or _by_attribute(tool, slot, subject)
        if reference is None:
            return
        fields: list[str] = []
        for entity in reference.entities:
            if not (entity is subject and self._is_made(entity, tool) and _is_new_value(tool, slot, reference)):
                fields += _take(entity, self._keys(tool, entity, slot, reference), slot.kind)
        if not fields:
            return
        confidence = reference.confidence
        if not fields[0].endswith(("id", ".uri")):
            confidence = min(confidence, _KNOWN_TO_PEOPLE)
        if slot.excludes:
            confidence = _EXCLUDING
        if slot.place.replace("[]", "") == each.name:
            each.field, *each.other_fields = fields
            each.confidence, each.evidence, each.excludes = confidence, reference.evidence, slot.excludes
            return
        nested = NestedInput(
            parameter=each.name,
            place=slot.place,
            required=slot.required,
            type=slot.kind,
            field=fields[0],
            other_fields=fields[1:],
            excludes=slot.excludes,
            confidence=confidence,
            evidence=reference.evidence,
        )
        tool.metadata.api_contract.nested.append(nested)

    def _keys(self, tool: ToolSchema, entity: Entity, slot: Slot, reference: Reference) -> list[str]:
        """The keys that a value takes, of those that are known to identify the entity."""
        named, attribute = split_key(slot.name)
        name = slot.name if attribute or reference.evidence == "name" else ""  # a role's name is no attribute's
        keys = keys_of(entity, name, slot.kind, slot.description)
        usual = self._path_keys.get((entity, "_".join(without_relation(name_words(slot.name)))))
        if usual and not attribute and (usual[0] in keys or not slot.description):
            return usual
        if not attribute and keys == ["name"] and (entity, "name") in self._path_keys:
            return self._path_keys[entity, "name"]  # where `{name}` takes an id as well, so does any name
        if attribute in (None, "id") or keys[0] == "id" or (attribute == "uri" and not (named or slot.within)):
            return keys
        if not named and not holder_of(slot):  # `repository(name:)`, `GET /account?slug=`
            return list(filter(entity.has, keys)) if _is_address(tool, slot) else []
        if slot.within:  # `customer: {name}` more often says what to store
            return [key for key in keys if key in entity.keys]
        return [key for key in keys if key in entity.keys or entity.has(key) or not entity.samples]

    def _is_made(self, entity: Entity, tool: ToolSchema) -> bool:
        """`POST /tags` makes a tag, and `POST /tasks/{id}/addTag` does not."""
        is_served = any(each.entity is entity for each in self._collections.served_by(tool))
        return is_served or not tool.metadata.openapi or nouns(tool.metadata.ai_metadata.resource) == entity.noun

    def _subject(self, tool: ToolSchema) -> Entity | None:
        """The entity that a tool is about."""
        for collection in self._collections.served_by(tool):
            if collection.is_home:
                return collection.entity
        named = self._entities.ending(nouns(tool.metadata.ai_metadata.resource), place_of(tool))
        if tool.metadata.graphql and tool.effect == "read":  # `viewer` returns a user, and `node` anything
            return self._entities.named(nouns((tool.output_schema or {}).get("title", "")), "") or named
        return named

    def _unknown(self, tool: ToolSchema, slot: Slot) -> Reference | None:
        """The id of something that the API does not describe. Its results may hold one, or another source's."""
        named, attribute = split_key(slot.name)
        if not named and attribute in ("id", "uri") and not slot.within:
            named = nouns(tool.metadata.ai_metadata.resource)
            if tool.metadata.ai_metadata.action == "create" and not slot.is_list:
                return None
        if not named or named[-1] in _NO_ENTITY or is_foreign(named) or is_relation(named) or holder_of(slot):
            return None
        noun = without_role(named)
        if attribute == "id" and (entity := self._things.entity(noun)):
            return Reference([entity], "name")
        if tool.metadata.openapi is None:
            is_id = attribute in ("id", "username")
        else:
            is_id = attribute == "id" and (slot.required or self._things.is_member((*named, "id")))
        return Reference([self._entities.named(noun, "") or self._entities.add(noun)], "name") if is_id else None

    def _place_in_path(self, tool: ToolSchema) -> None:
        """A child that the query or body names lies within the parent that the path names."""
        contract = tool.metadata.api_contract
        in_path = [each.field for each in contract.consumes if each.location == "path" and each.field]
        keys: list[Input | NestedInput] = [each for each in contract.consumes if each.location != "path"]
        for each in keys + list(contract.nested):
            entity = self._entities.by_name.get((each.field or "").partition(".")[0])
            if entity and entity.parent:
                scope = tuple(name for name in in_path if name.startswith(f"{entity.parent.name}."))
                self.placements[id(each)] = Placement("", scope)


def _slots(tool: ToolSchema) -> list[tuple[Input, Slot]]:
    properties = tool.parameters["properties"]
    inputs = [each for each in tool.metadata.api_contract.consumes if each.role == "data" and each.location != "path"]
    beside = {each.wire_name: properties.get(each.name, {}) for each in inputs}
    return [(each, slot) for each in inputs for slot in slots_of(each, properties.get(each.name, {}), beside)]


def _is_address(tool: ToolSchema, slot: Slot) -> bool:
    """Whether a value picks the one thing that an API's operation reads or deletes. A function's may be anything."""
    about = tool.metadata.ai_metadata
    picks_one = about.action == "delete" or (tool.effect == "read" and about.result_shape == "single")
    return slot.required and picks_one and bool(tool.metadata.openapi or tool.metadata.graphql)


def _by_attribute(tool: ToolSchema, slot: Slot, subject: Entity | None) -> Reference | None:
    """`repository(owner:)` and `GET /product?ean=` pick a thing by one of its attributes."""
    member = name_words(slot.name)
    if subject is None or slot.within or is_generic(member) or not _is_address(tool, slot):
        return None
    return Reference([subject], "name") if subject.usually_has(member) and subject.has("_".join(member)) else None


def _is_new_value(tool: ToolSchema, slot: Slot, reference: Reference) -> bool:
    """What a tool is told about the thing that it makes, such as its name or the caller's own id for it, is new."""
    named, attribute = split_key(slot.name)
    action = tool.metadata.ai_metadata.action
    words = named or (nouns(slot.within.name) if slot.within else ())
    if words and (without_relation(words) != words or is_relation(words) or reference.evidence == "role"):
        return False
    if action == "update" and tool.metadata.openapi and "{" in tool.metadata.openapi.path:
        return attribute not in (None, "id")
    is_exact_id = bool(named) and attribute in ("id", "uri") and reference.evidence == "name"
    return action == "create" and not is_exact_id and not (slot.is_list and attribute in (None, "id", "uri"))


def _take(entity: Entity, keys: list[str], kind: str | None) -> list[str]:
    """Note that an input takes these keys, and name their fields."""
    for key in keys:
        # Inputs that disagree on a key's type accept either, and so does one that takes several keys.
        entity.keys[key] = kind if entity.keys.get(key, kind) == kind and len(keys) == 1 else None
    return [f"{entity.name}.{key}" for key in keys]
