"""Infers the key that each parameter outside a path takes, at any depth of a call's arguments."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.foreign_keys import KeyReference, References, relation_of
from toolpath_ingest.inference.identifiers import fields_taken
from toolpath_ingest.inference.names import is_person, name_words, split_key, without_relation
from toolpath_ingest.inference.places import ValueSlot, holder_of, slots_of
from toolpath_ingest.inference.prose import described_keys, is_ignored, key_mention
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import RowSet
from toolpath_ingest.text.words import canonical, nouns

Slots = dict[Endpoint, list[ValueSlot]]
Keys = dict[EntityDraft, dict[str, KeyReference]]  # the foreign keys of each entity, by path
NeededKeys = dict[Endpoint, list[EntityDraft]]  # the entities whose keys each tool requires
Arguments = dict[Endpoint, dict[ValueSlot, KeyReference]]


def own_keys(slots: Slots, entities: EntityIndex) -> Arguments:
    """Returns the arguments by which functions and RPC operations pick their own rows, and counts those keys."""
    subjects = {route: _subject(route, entities, each) for route, each in slots.items() if not route.picks}
    return {route: _own_keys(route, subject, slots[route], entities) for route, subject in subjects.items() if subject}


def argument_keys(slots: Slots, own: Arguments, entities: EntityIndex, references: References) -> Arguments:
    """Returns what each value outside the paths refers to. Adds an entity for the key of anything undescribed."""
    found: Arguments = {route: dict(own.get(route, {})) for route in slots}
    for route, taken in found.items():
        subject = subject_of(route, entities)
        for slot in (slot for slot in slots[route] if slot not in taken):
            reference = _declared_key(route, slot, entities) or references.of(slot, subject, route.collection)
            if reference and _is_new_value(route, slot, reference, subject):
                continue
            if reference := reference or _listed_item(route, slot, entities) or _undescribed_key(route, slot, entities):
                taken[slot] = reference
        if route.tool.metadata.graphql and not route.reads:
            taken |= {slot: _doubt_second_id(each) for slot, each in taken.items()}
    return found


def _doubt_second_id(reference: KeyReference) -> KeyReference:
    """Returns a doubt for a mutation's `traceId` where a trace has both an `id` and a `traceId`."""
    entity, path = reference.targets[0]
    if path == "id" or split_key(path)[1] != "id" or entity.own_id != "id":
        return reference
    return KeyReference([(entity, "id")], f"it may take either `id` or `{path}`")


def add_namesakes(arguments: Arguments, slots: Slots, entities: EntityIndex, keys: Keys) -> None:
    """Gives each argument that is named after a foreign key of its tool's entity the same target."""
    relations = {
        entity: {relation_of(path): each for path, each in found.items() if not each.doubt and not each.type_in}
        for entity, found in keys.items()
    }
    for route, taken in arguments.items():
        if (subject := subject_of(route, entities)) is None:
            continue
        for slot in slots[route]:
            named, kind = split_key(slot.name)
            known, same = taken.get(slot), relations[subject].get(named)
            is_filter = route.reads and kind == "id" and same is keys[subject].get(slot.name)
            if same and is_filter and known and known.entity is same.entity:
                taken[slot] = same  # `parent_id` takes the key that the field `parent_id` holds
            if same and (known is None or known.doubt) and holder_of(slot) is None:
                (entity, path), key_words = same.targets[0], described_keys(slot.description)
                kind = kind or (key_words[0] if key_words in (("slug",), ("id",)) else None)
                path = path if kind in (None, "ref") else entity.key_field(kind or "") or (path if kind == "id" else "")
                is_key = kind in (None, "id", "ref") or (path,) in entity.keys
                if is_key and entity.accepts(path, slot.type):
                    taken[slot] = KeyReference([(entity, path)])


def subject_of(route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity that a tool acts on."""
    if entity := entities.of_collection.get(route.collection) or (route.items and entities.of_rows.get(route.items)):
        return entity
    found = entities.by_name(route.collection.noun, route.collection) or entities.owners(route.collection)[:1]
    return found[0] if len(found) == 1 else None


def slots_in(route: Endpoint) -> list[ValueSlot]:
    """Returns a tool's values that may be keys, apart from the path parameters that pick rows."""
    properties = route.tool.inputs
    consumes = route.tool.metadata.api_contract.consumes
    headers = [each for each in consumes if each.role == "context" and each.location == "header" and each.required]
    inputs = [each for each in consumes if each.name not in route.picked and (each.role == "data" or each in headers)]
    siblings = {each.wire_name: properties.get(each.name, {}) for each in inputs}
    found = (slot for each in inputs for slot in slots_of(each, properties.get(each.name, {}), siblings))
    return [slot for slot in found if slot.may_be_key and not is_ignored(slot.description)]


def _subject(route: Endpoint, entities: EntityIndex, slots: list[ValueSlot]) -> EntityDraft | None:
    """Returns the entity whose bare `id` a function or an RPC operation takes."""
    collection = route.collection
    noun = collection.noun
    rows = route.items and entities.of_rows.get(route.items)
    if route.tool.metadata.graphql and route.reads:
        return rows or None  # `node(id:)` returns one of several types, which the schema lists
    name = nouns(route.tool.operation) if route.tool.metadata.graphql and not route.creates else ()
    for end in range(len(name) - 1, 0, -1):  # a mutation may lead with its noun, as `collectionRemoveProducts` does
        has_own_argument = any(nouns(slot.name)[:-1] == name[:end] for slot in slots)  # `id` is then another's
        if len(found := entities.by_name(name[:end])) == 1 and not has_own_argument:
            return found[0]
    # A verb that is not known stays in the noun, as in `escalate_ticket`, and `get_ticket_history` adds a part.
    shorter = [noun[:end] for end in range(len(noun) - 1, 0, -1)]
    shorter += [] if route.reads else [noun[1:], collection.prefix]
    takes_one = any(slot.required and not slot.is_list and split_key(slot.name) == ((), "id") for slot in slots)
    options = [noun, collection.prefix[-1:], *shorter]
    if takes_one and (route.lists or route.creates or (rows and not rows.keys)):
        is_plural = route.lists and "".join(route.tokens[-1:]).endswith("s")
        options, rows = options[1:] + [noun] * (not is_plural), None if is_plural else rows
        noun = () if is_plural else noun
    known = [found[0] for option in options if len(found := entities.by_name(option, collection)) == 1]
    if known:  # `messages/content` takes a message's id, if nothing lists contents
        return next((each for each in known if each.is_listed and route.reads), known[0])
    if rows or not noun or route.creates or not takes_one:
        return rows or None
    return entities.add(noun, collection)


def _own_keys(
    route: Endpoint, subject: EntityDraft, slots: list[ValueSlot], entities: EntityIndex
) -> dict[ValueSlot, KeyReference]:
    """Returns the arguments that pick a tool's subject, as in `get_order(id)` and `repository(owner:, name:)`."""
    if route.creates and subject.has_name(route.collection.noun):
        return {}
    top = [slot for slot in slots if holder_of(slot) is None and not slot.place.startswith("input[]")]
    keys = [slot for slot in top if split_key(slot.name) == ((), "id")]
    keys = [slot for slot in keys if slot.required or canonical(slot.name) in ("id", *subject.members)]  # not any `uid`
    is_single = route.reads and route.items is not None and not route.items.many
    picks_one = is_single or route.action == "delete"
    if not keys and (picks_one or not route.reads):
        required = [slot for slot in top if slot.required]
        keys = [slot for slot in required if _is_key_name(slot, subject, picks_one, entities)]
        if route.tool.metadata.graphql and is_single and len(required) == 2 and len(keys) == 1:
            return _compound_key(subject, required, keys[0])
    found = {}
    for slot in keys[:1]:
        declared = _declared_key(route, slot, entities)
        paths = [path for entity, path in declared.targets if entity is subject] if declared else []
        paths = paths or fields_taken(subject, slot.name, slot.schema | {"description": slot.description})
        if not paths and split_key(slot.name)[1] == "id":
            paths = [subject.usual_key or "id"]
            if not subject.keys:
                subject.declared["id"] = {"type": slot.type}
        subject.keys.update({(path,): int(at == 0) for at, path in enumerate(paths)})
        if paths:
            found[slot] = KeyReference([(subject, path) for path in paths])
    return found


def _is_key_name(slot: ValueSlot, subject: EntityDraft, picks_one: bool, entities: EntityIndex) -> bool:
    named, kind = split_key(slot.name)
    if subject.has_name(named):
        return kind != "name" or picks_one
    if not picks_one or not subject.plain_member(canonical(slot.name)):
        return False
    if kind == "id":  # a user's `accountId`
        return not entities.by_name(named) and subject.own_id is None and subject.noun[-1] in lexicon.PEOPLE
    return canonical(slot.name) in lexicon.NATURAL_KEYS or (kind is not None and (not named or kind == "username"))


def _compound_key(subject: EntityDraft, required: list[ValueSlot], own: ValueSlot) -> dict[ValueSlot, KeyReference]:
    paths = {}
    for slot in required:
        path, schema = subject.members.get(canonical(slot.name), ("", {}))
        handle = next((word for word in lexicon.HANDLE_WORDS if word in schema.get("properties", ())), None)
        if not path or ("properties" in schema and handle is None):
            return {}
        paths[slot] = f"{path}.{handle}" if handle else path
    subject.keys[tuple(paths.values())] += 1
    return {slot: KeyReference([(subject, path)]) for slot, path in paths.items()}


def _declared_key(route: Endpoint, slot: ValueSlot, entities: EntityIndex) -> KeyReference | None:
    """Returns the ids that a GraphQL schema says an argument takes."""
    names = (route.tool.metadata.graphql or {}).get("kinds", {}).get(slot.place.replace("[]", ""), ())
    found = [entity for name in names for entity in entities.by_name(nouns(name))[:1]]
    targets = [(entity, path) for entity in found if (path := entity.plain_member("id"))]
    return KeyReference(targets) if targets else None


def _is_new_value(route: Endpoint, slot: ValueSlot, reference: KeyReference, subject: EntityDraft | None) -> bool:
    """Returns whether a value, such as a name, is being set on the tool's own row and so refers to nothing."""
    (named, kind), holder = split_key(slot.name), holder_of(slot)
    if route.reads or subject is None:
        return False
    if kind in ("name", "username") and not holder:
        is_attribute = canonical(slot.name) in ("name", "username", "login") and canonical(slot.name) in subject.members
        if (is_attribute and route.creates) or name_words(slot.name)[0] == "new":
            return True
    role = named or (name_words(holder.name) if holder else ())
    if reference.entity is not subject or (role and not subject.has_name(role)):
        return False  # a parent, a manager
    is_own_address = bool(route.collection.picks) or not route.picks
    is_made = route.creates and subject.has_name(route.collection.noun) and is_own_address
    return (is_made and not slot.is_list) or route.at_item


def _listed_item(route: Endpoint, slot: ValueSlot, entities: EntityIndex) -> KeyReference | None:
    """Returns what a bare `id` refers to under a parent: a user, in `POST /teams/{team_id}/users`."""
    if split_key(slot.name) != ((), "id") or holder_of(slot) or not route.picks or route.at_item or route.creates:
        return None
    entity = entities.of_collection.get(route.collection)
    entity = entity or entities.recognize(RowSet("", {"properties": slot.siblings}), (), route.collection)
    path = entity.own_id if entity else None
    is_other_field = entity is not None and entity.plain_member(canonical(slot.name)) not in (None, path)
    return KeyReference([(entity, path)]) if entity and path and not is_other_field else None


def _undescribed_key(route: Endpoint, slot: ValueSlot, entities: EntityIndex) -> KeyReference | None:
    """Returns the id of an entity that this source does not describe. Another source may."""
    named, kind = split_key(slot.name)
    noun = without_relation(named)
    is_vague = not noun or noun[-1] in lexicon.NOT_ENTITIES | lexicon.RELATIONS or not lexicon.FOREIGN.isdisjoint(noun)
    if kind != "id" or is_vague or holder_of(slot) or (is_person(noun) and entities.person()):
        return None
    mentioned = key_mention(slot.description)
    if mentioned and mentioned.is_external and entities.by_name(noun):
        return None
    if route.tool.metadata.graphql or (route.tool.metadata.openapi and not slot.required):
        return None
    found = entities.by_name(noun, route.collection)
    if len(found) > 1 or (route.creates and noun == route.collection.noun):
        return None
    entity = found[0] if found else entities.add(noun)
    path = entity.plain_member(canonical(slot.name)) or "id"
    if not entity.plain_member(canonical(path)):
        entity.declared.setdefault(path, {"type": slot.type})
    entity.keys[path,] += 1
    return KeyReference([(entity, path)])
