"""Binds each value in a query or a body that identifies something to its entity's fields."""

from toolpath_ingest.inference.addresses import Addresses
from toolpath_ingest.inference.entity import Entities, Entity
from toolpath_ingest.inference.keys import keys_of
from toolpath_ingest.inference.old_names import (
    is_foreign,
    is_generic,
    is_relation,
    name_words,
    split_key,
    without_relation,
    without_role,
)
from toolpath_ingest.inference.old_prose import is_ignored
from toolpath_ingest.inference.old_slots import Slot, holder_of, slots_of
from toolpath_ingest.inference.paths import Collections, place_of
from toolpath_ingest.inference.references import Reference, References
from toolpath_ingest.inference.things import Things
from toolpath_ingest.inference.typed import stated_kinds
from toolpath_ingest.model import Input, NestedInput, ToolSchema
from toolpath_ingest.text.words import nouns

_NO_ENTITY = frozenset(
    """request correlation trace idempotency mutation client external unique tracking tax national type display
    reference""".split()
)
_KNOWN_TO_PEOPLE = 0.7  # people know names, so a name is worth less of a lookup than an id
_EXCLUDING = 0.65  # `id.not_in` is the last place to put an id


class InputBinder:
    def __init__(
        self, entities: Entities, collections: Collections, addresses: Addresses, things: Things, references: References
    ) -> None:
        self._addresses = addresses
        self._entities = entities
        self._collections = collections
        self._things = things
        self._references = references

    def bind(self, tools: list[ToolSchema]) -> None:
        slots = {id(tool): _slots(tool) for tool in tools}
        placed = [(slot, place_of(tool)) for tool in tools for _, slot in slots[id(tool)]]
        self._references.study(placed, self._addresses.names)
        for tool in tools:
            subject = self._subject(tool)
            for each, slot in slots[id(tool)]:
                if slot.may_be_key and not is_ignored(slot.description):
                    self._bind_slot(tool, each, slot, subject)
            self._addresses.place_others(tool)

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
            if tool.metadata.graphql and not (entity.is_type or entity.samples):
                continue  # a schema names all its types, so a `subjectId` is of whichever one a find says
            if not (entity is subject and self._is_new(entity, tool, slot, reference)):
                keys = self._keys(tool, entity, slot, reference)
                if not self._is_label(entity, keys, each, slot):
                    fields += entity.take(keys, slot.kind)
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
        is_own_name = reference.evidence == "name" or slot.name.lower().startswith("".join(entity.noun))
        name = slot.name if attribute or is_own_name else ""  # a role's name is no attribute's
        keys = keys_of(entity, name, slot.kind, slot.description)
        usual = self._addresses.usual_keys(entity, without_relation(name_words(slot.name)))
        if usual and not attribute and (usual[0] in keys or not slot.description):
            return usual
        if not attribute and keys == ["name"]:
            return self._addresses.usual_keys(entity, ("name",)) or keys  # if `{name}` takes an id, any name does
        if attribute in (None, "id") or keys[0] == "id" or (attribute == "uri" and not (named or slot.within)):
            return keys
        if not named and not holder_of(slot):  # `repository(name:)`, `GET /account?slug=`
            return list(filter(entity.has, keys)) if _is_address(tool, slot) else []
        if slot.within:  # `customer: {name}` more often says what to store
            return [key for key in keys if key in entity.keys]
        return [key for key in keys if key in entity.keys or entity.has(key) or not entity.samples]

    def _is_label(self, entity: Entity, keys: list[str], each: Input, slot: Slot) -> bool:
        """An optional `thread_name` in a body is text to store, unless paths pick such things by name."""
        is_name = len(keys) == 1 and keys[0].endswith("name") and not self._addresses.takes(entity, keys[0])
        return is_name and each.location in ("body", "whole_body") and not slot.required and not slot.is_list

    def _is_new(self, entity: Entity, tool: ToolSchema, slot: Slot, reference: Reference) -> bool:
        """What a tool is told about the thing that it makes, such as its name or the caller's own id for it, is new."""
        api, about = tool.metadata.openapi, tool.metadata.ai_metadata
        served = [each for each in self._collections.served_by(tool) if each.entity is entity]
        if api and not served and nouns(about.resource) != entity.noun:
            return False  # `POST /tasks/{id}/addTag` makes no tag
        if _is_of_another(slot, reference) or _takes_only_an_id(tool):
            return False
        named, attribute = split_key(slot.name)
        if about.action == "update" and api and "{" in api.path:
            return attribute not in (None, "id")
        is_placed = about.action == "execute" and any(each.path == place_of(tool) for each in served)
        is_exact_id = bool(named) and attribute in ("id", "uri") and reference.evidence == "name"
        is_list_of_ids = slot.is_list and attribute in (None, "id", "uri")
        return (about.action == "create" or is_placed) and not is_exact_id and not is_list_of_ids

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
        noun, place = without_role(named), place_of(tool)
        if tool.metadata.openapi and split_key(slot.name)[0] and self._entities.named(noun, place):
            return None  # the API does describe it, and this value was found to be none of them
        if attribute == "id" and (entity := self._things.entity(noun, place)):
            return Reference([entity], "name")
        if tool.metadata.openapi is None:
            is_id = attribute in ("id", "username")
        else:
            is_id = attribute == "id" and (slot.required or self._things.is_member((*named, "id")))
        if not is_id:
            return None
        return Reference([self._entities.named(noun, place) or self._entities.add(noun, place=place)], "name")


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


def _takes_only_an_id(tool: ToolSchema) -> bool:
    """`publishPost(id)` makes no post, although its verb may mean that. `createPost(id)` does."""
    says_it_makes = not {"create", "add", "new", "register", "insert"}.isdisjoint(nouns(tool.operation))
    required = [name_words(name) for name in tool.parameters.get("required", ())]
    return tool.metadata.openapi is None and not says_it_makes and required == [("id",)]


def _is_of_another(slot: Slot, reference: Reference) -> bool:
    """A new task's `parent` and a new user's `manager` exist already."""
    role = split_key(slot.name)[0] or (nouns(slot.within.name) if slot.within else ())
    return bool(role) and (without_relation(role) != role or is_relation(role) or reference.evidence == "role")
