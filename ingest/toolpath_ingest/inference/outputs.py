"""Binds the values in a result to the fields of the entities that they identify."""

from collections.abc import Iterator

from toolpath_ingest.inference.entity import Entities, Entity
from toolpath_ingest.inference.identity import Identifier, Match
from toolpath_ingest.inference.keys import keys_of
from toolpath_ingest.inference.old_names import (
    ID_WORDS,
    Noun,
    ends_alike,
    is_envelope,
    is_foreign,
    is_person,
    is_relation,
    is_spent,
    split_key,
)
from toolpath_ingest.inference.old_prose import mentions
from toolpath_ingest.inference.old_slots import Slot, member_slot
from toolpath_ingest.inference.paths import Collections, place_of
from toolpath_ingest.inference.references import Reference, References
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.model import Json, Output, ToolSchema
from toolpath_ingest.text.words import nouns

_PER_LEVEL = 0.8  # a result is less about the objects nested in it
_FOREIGN_KEY = 0.62
_GUESSED_KEY = 0.5  # a foreign key that its name does not spell out
_ONLY_KEY = 0.8  # a result with no identity of its own is about the ids in it
_LEAST = 0.3
_LEAST_IN_AN_API = 0.45  # no plan follows a weaker edge, and an API has surer ways to the same key
_MOST_KINDS = 3  # a value that may be the id of more kinds of thing is rarely that of a given one
_ENVELOPE_SIZE = 8  # members: a list, its count and its paging
_SURE = ("structure", "schema", "type", "key", "path")  # evidence that outweighs a difference in type


class OutputBinder:
    def __init__(self, entities: Entities, collections: Collections, references: References) -> None:
        self._entities = entities
        self._identifier = Identifier(entities, collections)
        self._references = references

    def bind(self, tool: ToolSchema, objects: list[ResultObject]) -> None:
        given = {name for each in tool.metadata.api_contract.consumes if each.required for name in each.fields}
        found = list(self._bare_ids(tool))
        owners: dict[ResultObject | None, Entity | None] = {}
        for holder in objects:
            matches = self._identifier.identify(tool, holder, owners.get(holder.within))
            owners[holder] = matches[0].entity if matches else None
            own = [key for match in matches for key in _own_keys(holder, match)]
            is_listed = holder.depth == 0 and "[]" in holder.path
            found += [key for key in own if key.field not in given or is_listed or _is_another(holder.key, key)]
            explained = {key.path for key in own if key.evidence != "name_of_tool"}
            for key in self._foreign_keys(tool, holder, owners[holder]):
                role = split_key(_name_at(key.path))[0]
                if key.path not in explained and (key.field not in given or _is_another(role, key)):
                    found.append(key)
        _store(tool, found)

    def _bare_ids(self, tool: ToolSchema) -> Iterator[Output]:
        """`GET /accounts` may return nothing but a list of ids, bare or in an envelope."""
        resource = nouns(tool.metadata.ai_metadata.resource)
        entity = self._entities.named(resource, place_of(tool))
        outputs = tool.metadata.api_contract.produces
        if entity is None or not entity.keys or tool.metadata.ai_metadata.action not in ("get", "list", "search"):
            return
        if len(outputs) > _ENVELOPE_SIZE or any("[]." in each.path or each.path in ID_WORDS for each in outputs):
            return
        for output in outputs:
            named, attribute = split_key(_name_at(output.path))
            key = attribute or next(iter(entity.keys))
            is_list = output.path.endswith("[]") and output.type not in ("object", "boolean", None)
            if is_list and key in entity.keys and (named in ((), resource) or is_envelope(named)):
                confidence = _ONLY_KEY * _type_fit(output.type, entity.keys[key], is_sure=bool(attribute))
                yield Output(path=output.path, field=f"{entity.name}.{key}", confidence=confidence, evidence="path")

    def _may_refer(self, member: Noun, schema: Json) -> bool:
        """A quick first look, since results have many members and few of them are keys."""
        named, attribute = split_key("_".join(member))
        if not named or attribute:
            return bool(named)
        is_told = "title" in schema.get("items", schema) or mentions(schema.get("description", ""))
        is_named = member[-1].endswith("id") or self._entities.ending(member, "")
        is_role = is_person(member) or is_relation(member)
        return bool(is_told or is_named or is_role or self._references.is_natural_key(member))

    def _foreign_keys(self, tool: ToolSchema, holder: ResultObject, owner: Entity | None) -> Iterator[Output]:
        """As in an order's `customer_id`, or its `customer`."""
        if _things_above(holder) > 1:  # so far out, they say little and there are many
            return
        if owner is None and is_foreign(holder.key):  # the `userId` of a `federatedIdentity` is another system's
            return
        place = place_of(tool)
        has_identity = holder.has_id or (owner is not None and owner.has("id"))
        is_about_them = not has_identity and not holder.is_in_a_thing
        if is_about_them and tool.metadata.ai_metadata.action == "delete":
            return  # these are the things that it removed
        for member, (path, schema) in holder.members.items():
            if "properties" in schema or not self._may_refer(member, schema):
                continue
            slot = member_slot(path, schema, holder.schema["properties"])
            reference = self._references.of(slot, place, owner) if slot.may_be_key else None
            if reference is None or _is_vague(slot, reference):
                continue
            confidence = _ONLY_KEY if is_about_them else _FOREIGN_KEY
            if reference.evidence not in ("name", "schema") or len(reference.entities) > 1:
                confidence = _GUESSED_KEY
            confidence *= _PER_LEVEL ** min(holder.depth, 2)
            for entity in reference.entities:
                if owner and _is_second_name(member, owner, entity):
                    continue
                if key := _referred_key(entity, slot, reference):
                    factor = _type_fit(slot.kind, entity.keys[key], is_sure=split_key(slot.name)[1] is not None)
                    field = f"{entity.name}.{key}"
                    yield Output(path=slot.place, field=field, confidence=confidence * factor, evidence="name")


def _own_keys(holder: ResultObject, match: Match) -> Iterator[Output]:
    entity, evidence = match.entity, match.evidence
    confidence = match.confidence * (1 if match.selector and not holder.is_in_a_thing else _PER_LEVEL**holder.depth)
    for attribute, wanted in (entity.keys or {"id": None}).items():
        if found := entity.locate(attribute, holder):
            path, kind = found
            is_named = len(nouns(path.rpartition(".")[2])) > 1
            factor = _type_fit(kind, wanted, is_sure=is_named or evidence in _SURE)
            field = f"{entity.name}.{attribute}"
            yield Output(
                path=path, field=field, confidence=confidence * factor, evidence=evidence, selector=match.selector
            )
    ids = [path for member, (path, _) in holder.members.items() if member[-1:] == ("id",)]
    if evidence == "name_of_tool" and len(ids) == 1 and "id" in entity.keys and not entity.locate("id", holder):
        # A location search's only id, by any name.
        yield Output(path=ids[0], field=f"{entity.name}.id", confidence=_FOREIGN_KEY, evidence=evidence)


def _is_vague(slot: Slot, reference: Reference) -> bool:
    """Nothing in a result tells which kind "the ID of the token or app" is, or what a value without a type holds."""
    if reference.evidence == "description":
        return slot.kind is None or any(len(each.kinds) > 1 for each in mentions(slot.description))
    return len(reference.entities) > _MOST_KINDS


def _is_second_name(member: Noun, owner: Entity, entity: Entity) -> bool:
    """The `role` of a role, or the `kid` of a key, refers to no other one of its kind."""
    return owner.noun == entity.noun and (member == entity.noun or member in entity.id_names)


def _referred_key(entity: Entity, slot: Slot, reference: Reference) -> str | None:
    """The key that a value in a result holds, if some input takes it."""
    name = slot.name if split_key(slot.name)[1] or reference.evidence == "name" else ""
    key = keys_of(entity, name, slot.kind, slot.description)[0] if entity.keys else None
    return key if key in entity.keys else None


def _is_another(noun: Noun, key: Output) -> bool:
    """A tool does not produce the id that it was given. But a task's `parent` is another task."""
    entity = tuple((key.field or "").partition(".")[0].split("_"))
    is_namesake = "".join(noun) == "".join(entity) or (ends_alike(noun, entity) and len(noun) <= len(entity))
    return bool(noun) and not is_namesake and (key.evidence != "structure")


def _name_at(path: str) -> str:
    return path.replace("[]", "").rpartition(".")[2]


def _things_above(holder: ResultObject) -> int:
    """How many things with ids of their own lie between a tool's subject and this object, itself included."""
    return sum(each.has_id for each in [holder, *holder.ancestors] if each.depth > 0)


def _store(tool: ToolSchema, found: list[Output]) -> None:
    """One value may be several fields: a repository's `owner.login` is also a user's."""
    produces = tool.metadata.api_contract.produces
    leaves = {each.path: each for each in produces}
    least = _LEAST_IN_AN_API if tool.metadata.openapi else _LEAST
    bound: dict[tuple[str, str | None], Output] = {}
    for key in found:
        if key.path not in leaves or key.confidence < least or is_spent(key.path):
            continue
        leaf = leaves[key.path]
        if (key.path, key.field) not in bound:
            bound[key.path, key.field] = Output(path=leaf.path, type=leaf.type) if leaf.field else leaf
            if leaf.field:
                produces.append(bound[key.path, key.field])
        output = bound[key.path, key.field]
        if key.confidence > output.confidence:
            output.field, output.confidence = key.field, round(key.confidence, 3)
            output.evidence, output.selector = key.evidence, key.selector


def _type_fit(given: str | None, wanted: str | None, *, is_sure: bool) -> float:
    """Types must agree. Documents often call a numeric id a string, so sure evidence outweighs that."""
    if given is None or wanted is None or (given == "string") == (wanted == "string"):
        return 1.0
    return 0.92 if is_sure else 0.0
