"""Which collections hold the same things. Each group of them is one entity."""

from collections import Counter

from toolpath_ingest.inference.entity import Entities, Entity, meant_at, nearest
from toolpath_ingest.inference.keys import learn_id_name
from toolpath_ingest.inference.old_names import (
    KEY_WORDS,
    Noun,
    ends_alike,
    is_envelope,
    is_foreign,
    is_generic,
    is_person,
    is_relation,
    name_words,
    split_key,
    title_noun,
    title_nouns,
)
from toolpath_ingest.inference.old_prose import mentions
from toolpath_ingest.inference.paths import Collection
from toolpath_ingest.inference.results import ResultObject

_SAME_SHAPE = 0.75  # of the smaller object's members
_VIEW_SHAPE = 0.3  # a report on a thing shows much that the thing does not


def group(collections: list[Collection], entities: Entities) -> None:
    """Give each collection its entity. Those that define one come first, and those that only refer to one last."""
    homes = Counter(each.segment or each.named for each in collections if _names_its_segment(each))
    for each in collections:
        each.is_home = _names_its_segment(each) or _names_its_key(each, homes)
        each.samples = [sample for sample in each.samples if not _is_other_thing(sample, each, homes)]
        each.id_names = _only_id(each, homes)
        each.samples = [sample for sample in each.samples if _is_item(sample, each)]

    def precedence(each: Collection) -> tuple[object, ...]:
        depth = each.item_path.count("{}"), each.item_path.count("/")
        return _may_refer(each, homes), not each.samples, depth, not each.creates, each.item_path

    ordered = sorted(collections, key=precedence)
    held: dict[Entity, list[Collection]] = {}
    for each in ordered:
        if each.is_home:
            held.setdefault(_join(each, _held_entity(each, entities, held), entities), []).append(each)
    for entity, (home, *_) in held.items():
        if home.parent and any(_are_twins(home, held[other][0]) for other in entities.namesakes(entity.noun)):
            entities.qualify(entity, home.parent.noun)  # or a find for "label" would always mean the first
        _name_after_schemas(entity, entities)
    for each in ordered:
        if not each.is_home:
            _join(each, _named_entity(each, entities), entities)
    for each in ordered:
        child, parent = each.entity, each.parent.entity if each.parent else None
        if child and not child.is_global and child.parent is None and parent is not child:
            child.parent = parent


def _names_its_segment(collection: Collection) -> bool:
    """`/albums/{id}`, `/payment_intents/{intent}`, `/secrets/{secretname}`, `/permissionscheme/{schemeId}`."""
    named, segment = collection.named, collection.segment
    if not named or not segment or ends_alike(named, segment):
        return True
    parameter, things = "".join(named), "".join(segment)
    return parameter.removeprefix(things) in KEY_WORDS or (len(parameter) > 3 and things.endswith(parameter))


def _names_its_key(collection: Collection, homes: Counter[Noun]) -> bool:
    """`/artists/{mbid}`, `/roles/{roleAssignmentId}`, `/cities/{geoId}`, unless the API has such things elsewhere."""
    named, segment = collection.named, collection.segment
    if _is_by_own_name(collection):
        return True
    if any(named[start:] in homes for start in range(len(named)) if start == 0 or named[0] != segment[0]):
        return False
    if is_relation(named):
        return False
    if any(each.kinds[:1] == (segment,) for each in mentions(collection.description)[:1]) and segment in homes:
        return True  # `/recordings/{reference_id}` takes "the ID of the recording"
    if named == segment[: len(named)] or named[: len(segment)] == segment:
        return True
    items = [sample for sample in collection.samples if "[]" not in sample.path]
    if split_key(collection.key_name)[1] is None:
        return not is_person(named) and any(Entity("", segment).locate("_".join(named), each) for each in items)
    return segment not in homes and any(segment in title_nouns(sample.title) for sample in items)


def _is_by_own_name(collection: Collection) -> bool:
    """`/attachments/{fileName}` picks an attachment, whatever files the API has."""
    words = name_words(collection.key_name)
    items = [each for each in collection.samples if collection.segment in title_nouns(each.title)]
    is_name = words[-1] == "name" and not is_person(collection.named) and collection.named != ("user",)
    return is_name and any(words in each.members for each in items)


def _is_item(sample: ResultObject, collection: Collection) -> bool:
    """An item shows its key."""
    named, attribute = split_key(collection.key_name)
    probe = Entity("", collection.noun, id_names=[name_words(collection.key_name), *collection.id_names])
    keys = [attribute, "id"] if attribute else ["id", "name", "key", "_".join(named), *named[-1:]]
    return any(probe.locate(key, sample) for key in keys)


def _is_other_thing(sample: ResultObject, collection: Collection, homes: Counter[Noun]) -> bool:
    """Whether what an address returns only belongs to the thing that it picks."""
    meant = [noun for noun in (*title_nouns(sample.title), sample.key) if noun]
    if any(ends_alike(noun, collection.noun) for noun in meant):
        return False
    is_listing = sample in collection.listings
    if is_listing and not homes.keys().isdisjoint(meant):  # `/role-mappings/clients/{client}` lists roles
        return True
    if is_listing and sample.has_id and collection.segment in sample.members:
        return True  # `/mappers/protocol/{protocol}` lists the mappers that have this one
    if ("[]" in sample.path and not is_listing) or not collection.named or not meant:
        return False
    if collection.parent and meant[0] == collection.parent.segment:  # `POST /issues/{id}/assignees` returns the issue
        return True
    # `/schedules/team/{team_id}` returns a schedule, which has an `id` beside its `team_id`
    is_elsewhere = homes[collection.named] > (collection.named == collection.segment)
    is_id = split_key(collection.key_name)[1] == "id"
    return is_elsewhere and is_id and sample.has_id and name_words(collection.key_name) in sample.members


def _only_id(collection: Collection, homes: Counter[Noun]) -> list[Noun]:
    """The items of `/logsinks` have no `id` or `logsink_id`, and one `sink_id` that is no other thing's."""
    if not collection.is_home or split_key(collection.key_name)[1] != "id":
        return []
    listed = [each for each in collection.samples if "[]" in each.path and each not in collection.listings]
    if any(_is_item(sample, collection) for sample in listed):
        return []
    ids = {member for sample in listed for member in sample.shape if member[-1:] == ("id",)}
    own = [member for member in ids if member[:-1] not in homes and not is_person(member[:-1])]
    return own if len(own) == 1 and not is_foreign(own[0]) and not is_relation(own[0][:-1]) else []


def _may_refer(collection: Collection, homes: Counter[Noun]) -> bool:
    """Whether the parameter or the items' schema is named after another collection."""
    others = {collection.named, *(noun for sample in collection.samples for noun in title_nouns(sample.title)[:1])}
    return collection.noun not in others and not homes.keys().isdisjoint(others)


def _named_entity(collection: Collection, entities: Entities) -> Entity | None:
    """The entity of `/bans/{user_id}`, of `/packages/{owner}` and of `/following/{target}`."""
    noun, path = collection.noun, collection.path
    is_global = [each for each in entities.namesakes(noun) if each.is_global]
    if found := meant_at(is_global, path) or entities.ending(noun, path):
        return found if found.is_known_in(path) else None
    if is_person(noun):
        return entities.of_people(path)
    return _by_schema(collection, entities) if is_relation(noun) and len(collection.names) == 1 else None


def _held_entity(collection: Collection, entities: Entities, homes: dict[Entity, list[Collection]]) -> Entity | None:
    """The known entity whose things a collection holds, if it has none of its own."""
    path = collection.path
    namesakes = entities.namesakes(collection.noun)
    same = [each for each in namesakes if _holds(collection, each, homes[each])]
    allies = [each for each in same if not _is_a_rival(collection, each, homes[each])]
    if same:
        return _with_same_ending(allies, path) or nearest(allies, path)
    if found := _by_schema(collection, entities):
        return None if _is_a_rival(collection, found, homes[found]) else found
    if namesakes:
        return None
    # `/past_meetings/{meetingId}` and `/default-groups/{groupId}`
    named = nearest(entities.namesakes(collection.named), path) if split_key(collection.key_name)[1] else None
    if named and not collection.creates and _holds(collection, named, []):
        return named
    return _by_description(collection, entities)


def _holds(collection: Collection, entity: Entity, homes: list[Collection]) -> bool:
    """Whether a collection's items are things of an entity that it is named like."""
    if any(_resembles(sample, entity.samples) for sample in collection.samples):
        return True
    if _is_its_own_key(collection) and any(map(_is_its_own_key, homes)):
        return True
    if not collection.samples or not entity.samples:
        makers = [each for each in homes if each.creates]
        return not (collection.creates and makers and all(_lie_apart(collection, other) for other in makers))
    is_an_ancestors = any(each.parent and each.parent.noun in collection.owners[1:] for each in homes)
    if collection.creates or not collection.named or not (entity.is_global or is_an_ancestors):
        return False  # but the endpoints of an app's message are the app's
    if collection.assigns and collection.parent:  # an app's users are users
        return True
    return any(_is_view_of(sample, other) for sample in collection.samples for other in entity.samples)


def _is_its_own_key(collection: Collection) -> bool:
    """The value in `/phone_numbers/{phone_number}` is the thing itself, whatever each path reports about it."""
    words = name_words(collection.key_name)
    return words == collection.segment and any(words in sample.members for sample in collection.samples)


def _is_a_rival(collection: Collection, entity: Entity, homes: list[Collection]) -> bool:
    """Two places that each make or list their own things have two kinds of them, however alike."""
    if collection.document not in entity.documents and (collection.creates or collection.lists):
        if not (collection.parent and entity.is_global) and any(each.creates or each.lists for each in homes):
            return True  # the pay runs of one country's document are not those of another's
        if collection.samples and not any(map(entity.fits, collection.samples)):
            return True  # two documents may each have a schema `Collection`
    listers = [each for each in homes if each.lists]
    if (
        collection.lists
        and listers
        and not entity.is_global
        and all(_are_cousins(collection, each) for each in listers)
    ):
        return True
    makers = [each for each in homes if each.creates]
    return collection.creates and bool(makers) and all(_compete(collection, each) for each in makers)


def _are_cousins(first: Collection, second: Collection) -> bool:
    """The attachments of invoices and of receipts. But a realm's groups and its users' groups are the same."""
    if not first.parent or not second.parent:
        return False
    return first.parent.noun not in second.owners and second.parent.noun not in first.owners


def _are_twins(first: Collection, second: Collection) -> bool:
    """Cousins that only their parents tell apart."""
    is_alike = any(_resembles(sample, second.samples) for sample in first.samples)
    return first is not second and first.document == second.document and _are_cousins(first, second) and is_alike


def _compete(first: Collection, second: Collection) -> bool:
    """In two documents; as `/groups` and `/im/groups`; or as a `Policy` and a server's `ServerPolicy`."""
    if first.document != second.document:
        return True
    if not first.parent and not second.parent:
        return first.context != second.context
    ours, theirs = ({title_noun(title) for each in own.samples for title in each.titles} for own in (first, second))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _lie_apart(first: Collection, second: Collection) -> bool:
    """The steps that are made in a recipe are not those that are made in a pipeline."""
    return bool(first.parent and second.parent and first.parent.noun != second.parent.noun)


def _by_schema(collection: Collection, entities: Entities) -> Entity | None:
    """`/followers/{id}` holds objects of the schema `User`."""
    for sample in collection.samples:
        entity = entities.titled(sample.title, collection.path)
        if entity and any(ends_alike(noun, entity.noun) for noun in title_nouns(sample.title)):
            return entity
    return None


def _by_description(collection: Collection, entities: Entities) -> Entity | None:
    """`/attachment/content/{id}` takes "the ID of the attachment"."""
    if collection.named or collection.creates or any(sample.title for sample in collection.samples):
        return None
    kinds = [kind for each in mentions(collection.description)[:1] for kind in (each.qualifier, *each.kinds)]
    meant = next((kind for kind in kinds if kind in collection.context[:-1]), None)
    return entities.named(meant, collection.path) if meant else None


def _join(collection: Collection, known: Entity | None, entities: Entities) -> Entity:
    qualifiers = reversed(collection.context[:-1])
    entity = collection.entity = known or entities.add(collection.noun, qualifiers, collection.path)
    entity.documents.add(collection.document)
    if not entity.collections:
        entity.is_global = collection.parent is None
    elif collection.is_home and collection.parent is None:
        entity.is_global = True
    if collection.is_home or not entity.collections:
        _name_aliases(collection, entity, entities)
        entity.areas.add(collection.area)
        entity.bare_key = entity.bare_key or collection.bare_key
    else:  # `/memberships/{username}` returns memberships, not users
        collection.samples = [sample for sample in collection.samples if _resembles(sample, entity.samples)]
    entity.collections.append(collection.path)
    for sample in collection.samples:
        entities.learn(entity, sample)
    for name in (collection.key_name, *map("_".join, collection.id_names)):
        learn_id_name(entity, name)
    return entity


def _name_aliases(collection: Collection, entity: Entity, entities: Entities) -> None:
    """The segment and the parameter are words for the entity, unless they name its attribute: `/limits/tag/{tag}`."""
    is_thing = split_key(collection.key_name)[1] or ends_alike(collection.named, collection.segment)
    for noun in (collection.noun, collection.named if is_thing else ()):
        if noun and not is_foreign(noun) and not is_relation(noun) and not entity.has_member(noun):
            entities.alias(entity, noun)


def _name_after_schemas(entity: Entity, entities: Entities) -> None:
    """Where `/channels/{id}` may return a `Thread`, a `thread_id` is a channel's. So for a guild that is a `Server`."""
    for sample in entity.samples:
        for title in sample.titles if len(sample.shape) > 2 and not _is_namespaced(sample) else ():
            noun, *barer = title_nouns(title) or [()]
            is_plain = noun and not is_generic(noun) and not is_envelope(noun)
            if is_plain and (not barer or ends_alike(noun, entity.noun)) and entities.titled(title, "") is entity:
                entities.alias(entity, noun)


def _with_same_ending(entities: list[Entity], path: str) -> Entity | None:
    """Kubernetes has `/watch` in the middle of a copy of each path."""
    parts = set(path.split("/"))
    alike = (e for e in entities if any(len(parts ^ set(other.split("/"))) <= 1 for other in e.collections))
    return next(alike, None)


def _resembles(sample: ResultObject, others: list[ResultObject]) -> bool:
    return any(_is_alike(sample, other) for other in others)


def _is_alike(first: ResultObject, second: ResultObject) -> bool:
    shared = len(first.shape & second.shape)
    if not set(first.titles).isdisjoint(second.titles):
        return True
    if first.title and second.title and (_is_namespaced(first) or title_noun(first.title) != title_noun(second.title)):
        return shared >= 8 and shared >= 0.9 * max(len(first.shape), len(second.shape))
    return shared >= _SAME_SHAPE * min(len(first.shape), len(second.shape))


def _is_view_of(view: ResultObject, thing: ResultObject) -> bool:
    """`/report/meetings/{meetingId}` shows some of what `/meetings/{meetingId}` does."""
    shared = view.shape & thing.shape
    telling = [member for member in shared if not is_generic(member)]
    is_much = len(shared) >= _VIEW_SHAPE * min(len(view.shape), len(thing.shape))
    return is_much and len(telling) >= 2 and not _is_namespaced(view)


def _is_namespaced(sample: ResultObject) -> bool:
    """`issuing.dispute` is declared to be another thing than `dispute`."""
    return "." in sample.title
