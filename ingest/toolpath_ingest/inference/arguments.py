"""The key that each parameter takes, at any depth of a call's arguments."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.foreign_keys import Reference, References
from toolpath_ingest.inference.identifiers import PathKeys, fields_taken, plain_member, usual_key
from toolpath_ingest.inference.names import is_person, name_words, split_key, without_relation
from toolpath_ingest.inference.prose import is_ignored
from toolpath_ingest.inference.routes import Route
from toolpath_ingest.inference.slots import Slot, holder_of, slots_of
from toolpath_ingest.text.words import canonical, nouns

Arguments = dict[Route, dict[Slot, Reference]]


def argument_keys(routes: list[Route], entities: Entities, paths: PathKeys, references: References) -> Arguments:
    """What each value outside the paths refers to. Keys of things that no tool returns add their entities."""
    slots = {route: _slots(route) for route in routes}
    found: Arguments = {route: {} for route in routes}
    for route in routes:  # first the tools' own keys, which say what the keys of each entity are
        if not route.picks and (subject := _subject(route, entities, slots[route])):
            found[route] = _own_keys(route, subject, slots[route])
    for route in routes:
        subject = subject_of(route, entities)
        for slot in slots[route]:
            if slot in found[route]:
                continue
            reference = _declared(route, slot, entities) or references.of(slot, subject, route.collection)
            if reference and _is_new(route, slot, reference, subject):
                continue
            if reference := reference or _unknown(route, slot, entities):
                found[route][slot] = reference
    return found


def subject_of(route: Route, entities: Entities) -> Entity | None:
    """The entity that a tool is about."""
    if entity := entities.of_collection.get(route.collection) or (route.items and entities.of_rows.get(route.items)):
        return entity
    found = entities.called(route.collection.noun, route.collection) or entities.owners(route.collection)[:1]
    return found[0] if len(found) == 1 else None


def _slots(route: Route) -> list[Slot]:
    properties = route.tool.parameters["properties"]
    consumes = route.tool.metadata.api_contract.consumes
    picked = {name for pick in route.picks for name in pick.parameters}
    inputs = [
        each
        for each in consumes
        if each.name not in picked
        and (each.role == "data" or (each.role == "context" and each.location == "header" and each.required))
    ]
    beside = {each.wire_name: properties.get(each.name, {}) for each in inputs}
    found = (slot for each in inputs for slot in slots_of(each, properties.get(each.name, {}), beside))
    return [slot for slot in found if slot.may_be_key and not is_ignored(slot.description)]


def _subject(route: Route, entities: Entities, slots: list[Slot]) -> Entity | None:
    """The entity whose bare `id` a function or an RPC operation takes."""
    collection = route.collection
    noun = collection.noun
    rows = route.items and entities.of_rows.get(route.items)
    if rows and route.tool.metadata.graphql and route.reads:
        return rows
    # A verb that is not known stays in the noun, as in `escalate_ticket`, and `get_ticket_history` adds a part.
    shorter = [noun[:end] for end in range(len(noun) - 1, 0, -1)] + ([] if route.reads else [noun[1:]])
    is_listing = route.reads and route.items is not None and route.items.many
    takes_one = any(slot.required and not slot.is_list and split_key(slot.name) == ((), "id") for slot in slots)
    options = [noun, collection.prefix[-1:], *shorter]
    if takes_one and (is_listing or route.creates or (rows and not rows.keys)):
        options = [*options[1:], noun]
    for option in options:
        if len(found := entities.called(option, collection)) == 1:
            return found[0]
    if rows or not noun or route.creates or not takes_one:
        return rows or None
    return entities.add(noun, collection)


def _own_keys(route: Route, subject: Entity, slots: list[Slot]) -> dict[Slot, Reference]:
    """`get_order(id)`, `GET /product?ean=` and `repository(owner:, name:)` pick their subject."""
    if route.creates and subject.is_called(route.collection.noun):
        return {}
    top = [slot for slot in slots if holder_of(slot) is None]
    keys = [slot for slot in top if split_key(slot.name) == ((), "id")]
    is_single = route.reads and route.items is not None and not route.items.many
    picks_one = is_single or route.tool.metadata.ai_metadata.action == "delete"
    if not keys and (picks_one or not route.reads):
        required = [slot for slot in top if slot.required]
        keys = [slot for slot in required if _is_key_name(slot, subject, picks_one)]
        if route.tool.metadata.graphql and is_single and len(required) == 2 and len(keys) == 1:
            return _compound(subject, required, keys[0])
    found = {}
    for slot in keys[:1]:
        paths = fields_taken(subject, slot.name, slot.schema | {"description": slot.description})
        if not paths and split_key(slot.name)[1] == "id":
            paths = [usual_key(subject) or "id"]
            if not subject.keys:
                subject.declared["id"] = {"type": slot.kind}
        subject.keys.update((path,) for path in paths)
        if paths:
            found[slot] = Reference([(subject, path) for path in paths])
    return found


def _is_key_name(slot: Slot, subject: Entity, picks_one: bool) -> bool:
    named, kind = split_key(slot.name)
    if subject.is_called(named):
        return kind not in (None, "name") or (picks_one and kind is not None)
    if not plain_member(subject, canonical(slot.name)):
        return False
    return picks_one and (
        canonical(slot.name) in lexicon.NATURAL_KEYS or (kind is not None and (not named or kind == "username"))
    )


def _compound(subject: Entity, required: list[Slot], own: Slot) -> dict[Slot, Reference]:
    paths = {}
    for slot in required:
        path, schema = subject.members.get(canonical(slot.name), ("", {}))
        handle = next((word for word in lexicon.HANDLE_WORDS if word in schema.get("properties", ())), None)
        if not path or ("properties" in schema and handle is None):
            return {}
        paths[slot] = f"{path}.{handle}" if handle else path
    subject.keys[tuple(paths.values())] += 1
    return {slot: Reference([(subject, path)]) for slot, path in paths.items()}


def _declared(route: Route, slot: Slot, entities: Entities) -> Reference | None:
    """A GraphQL schema may say whose ids an argument takes."""
    names = (route.tool.metadata.graphql or {}).get("kinds", {}).get(slot.place.replace("[]", ""), ())
    found = [entity for name in names for entity in entities.called(nouns(name))[:1]]
    targets = [(entity, path) for entity in found if (path := plain_member(entity, "id"))]
    return Reference(targets) if targets else None


def _is_new(route: Route, slot: Slot, reference: Reference, subject: Entity | None) -> bool:
    """What a tool is told of the row that it makes or changes, such as its name, refers to nothing."""
    if route.reads or reference.targets[0][0] is not subject or subject is None:
        return False
    holder = holder_of(slot)
    role = split_key(slot.name)[0] or (name_words(holder.name) if holder else ())
    if role and not subject.is_called(role):
        return False  # a parent, a manager
    return (route.creates and not slot.is_list and subject.is_called(route.collection.noun)) or route.at_item


def _unknown(route: Route, slot: Slot, entities: Entities) -> Reference | None:
    """The id of something that the source does not describe. Another source may."""
    named, kind = split_key(slot.name)
    noun = without_relation(named)
    is_vague = not noun or noun[-1] in lexicon.NOT_ENTITIES | lexicon.RELATIONS or not lexicon.FOREIGN.isdisjoint(noun)
    if kind != "id" or is_vague or holder_of(slot) or (is_person(noun) and entities.person()):
        return None
    if route.tool.metadata.graphql or (route.tool.metadata.openapi and not slot.required):
        return None
    found = entities.called(noun, route.collection)
    if len(found) > 1 or (route.creates and noun == route.collection.noun):
        return None
    entity = found[0] if found else entities.add(noun)
    path = plain_member(entity, canonical(slot.name)) or "id"
    if not plain_member(entity, canonical(path)):
        entity.declared.setdefault(path, {"type": slot.kind})
    entity.keys[path,] += 1
    return Reference([(entity, path)])
