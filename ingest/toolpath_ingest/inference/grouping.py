"""The entities that paths pick from. Two collections hold the same things only where their structure agrees."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.names import Noun, ends_alike, is_person, split_key, without_relation, without_subset
from toolpath_ingest.inference.routes import Collection, Endpoint
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.text.words import nouns


def entities_of_paths(routes: list[Endpoint]) -> Entities:
    entities = Entities()
    picked = dict.fromkeys(pick.collection for route in routes for pick in route.picks)
    picked_nouns = {each.noun for each in picked}
    for collection in sorted(picked, key=lambda each: each.primacy):
        owners = {*entities.owners(collection.parent)}
        # A write below an item often returns that item.
        samples = [rows for rows in collection.rows if rows.many or owners.isdisjoint(entities.titled(rows))]
        own = [rows for rows in samples if any(ends_alike(title, collection.noun) for title in rows.titles)]
        if own:  # beside its own schema, that of another collection is the document's slip
            samples = [rows for rows in samples if rows in own or picked_nouns.isdisjoint(rows.titles)]
        entity = _known(collection, samples, entities) or entities.add(_noun_of(collection), collection)
        entities.settle(entity, collection)
        if is_home := entity.home is collection:
            entities.call(entity, collection.noun)
            for named in dict.fromkeys(split_key(name)[0] for pick in collection.picks for name in pick.parameters):
                if named in picked_nouns and named[1:] == entity.noun:  # `/services/{messaging_service_id}`
                    entities.call(entity, named)
        for rows in samples:
            is_own_list = is_home and rows.many and rows.id_path(entity.noun)
            if entity.fits(rows) or entity in entities.titled(rows) or is_own_list:
                entities.learn(entity, rows, is_home=is_home)
    return entities


def _known(collection: Collection, samples: list[Rows], entities: Entities) -> Entity | None:
    """The entity that a collection picks from, unless it has things of its own."""
    if len(found := _viewed(collection, samples, entities)) == 1:
        return found[0]
    for rows in samples:
        entity = entities.recognize(rows, collection.noun, collection)
        if entity and not _is_apart(entity, collection, rows, entities):
            return entity
    if collection.creates and not collection.parent:
        return None
    named = collection.named
    is_bare = all(split_key(name)[1] is None for pick in collection.picks for name in pick.parameters)
    is_role = is_person(named) and is_bare and not samples  # `/assignees/{assignee}`
    if is_role or (named and not ends_alike(named, collection.noun)):  # `/members/{user_id}`
        person = entities.person() if is_person(named) else None
        found = entities.called(without_relation(named), collection) or ([person] if person else [])
        if len(found) == 1 and all(found[0].fits(rows) and rows.id_path() for rows in samples[:1]):
            return None if collection.creates and samples else found[0]
    return _namesake(collection, samples, entities)


def _viewed(collection: Collection, samples: list[Rows], entities: Entities) -> list[Entity]:
    """The entity that `/reports/users/{user_id}` or `/attachments/thumbnail/{id}` shows a side of."""
    prefix, named, routes = collection.prefix, collection.named, collection.routes
    if not all(route.reads for route in routes):
        return []
    if not lexicon.VIEWS.isdisjoint(prefix) and named in ((), collection.noun):
        return entities.called(collection.noun, collection)
    if named == without_subset(collection.noun) != collection.noun:  # `/past_meetings/{meeting_id}`
        return entities.called(named, collection)
    is_side = named in ((), prefix) and not samples and routes and all(route.at_item for route in routes)
    return entities.called(prefix, collection) if is_side else []


def _namesake(collection: Collection, samples: list[Rows], entities: Entities) -> Entity | None:
    """An entity of the collection's name, where the collection shows no rows that could speak against it."""
    noun, named = collection.noun, collection.named
    names = [named] * (len(named) > len(noun)) + [noun, without_subset(noun)]
    found = next(filter(None, (entities.called(name, collection) for name in names)), [])
    if len(found) != 1 or _noun_of(collection) not in (noun, without_subset(noun), named):
        return None
    (entity,) = found
    if collection.creates and any(each.creates for each in entity.collections):
        return None
    if _has_other_parent(entity, collection, entities) or (
        collection.routes and not entity.may_be_meant(noun, collection)
    ):
        return None
    is_report = (named or not collection.creates) and not any(rows.many or rows.id_path() for rows in samples)
    return entity if not samples or is_report else None


def _is_apart(entity: Entity, collection: Collection, rows: Rows, entities: Entities) -> bool:
    """Whether a collection has its own things, though its rows look like a known entity's."""
    home, has_its_schema = entity.home, entity in entities.titled(rows)
    parent = next(iter(entities.owners(collection.parent)), None)
    if home is None:
        return False
    if collection.document != home.document and entity.samples and not parent:
        return True
    if not entity.is_called(collection.noun) and not entity.is_called(without_subset(collection.noun)):
        if entity.is_called(collection.named) and not ends_alike(entity.noun, collection.noun):
            return False
        return collection.creates or not has_its_schema or (not parent and bool(collection.named))
    if _has_other_parent(entity, collection, entities):
        return not has_its_schema
    if collection.creates and any(each.creates for each in entity.collections):
        is_same_kind = has_its_schema or len(rows.titles) != 1
        if parent and not home.parent and is_same_kind:  # a second way in, if each row says whose it is
            return not any(word + end in rows.shape for word in parent.words for end in ("", "id"))
        return not (has_its_schema and parent)
    is_below = home.parent is not None and collection.depth > home.depth  # an app's endpoints, for one message
    if not entity.samples or has_its_schema or is_below:
        return False
    if rows.titles and entity.samples[0].title and not any(map(entity.is_called, rows.titles)):
        return not entity.shares(rows, 0.9) or ends_alike(rows.titles[0], entity.noun)
    return _noun_of(collection) != collection.noun and not entity.likeness(rows)


def _has_other_parent(entity: Entity, collection: Collection, entities: Entities) -> bool:
    """The comments of a photo are not those of a post."""
    parents = entities.parents(entity)
    return bool(parents and collection.parent) and parents[0] not in entities.owners(collection.parent)


def _noun_of(collection: Collection) -> Noun:
    """`/sms/templates` holds SMS templates if its summaries say so, while `/admin/users` holds users."""
    noun, named = collection.noun, collection.named
    if not noun:
        return named or ("item",)
    if named and collection.prefix[-len(named) :] == named and not ends_alike(named, noun):
        return (*noun, *named)  # `/templates/sms/{template_id}`
    qualifier = collection.prefix[-1:]
    if qualifier and qualifier[0] not in lexicon.NEUTRAL | lexicon.SUBSETS and qualifier != noun[:1]:
        phrase = "".join((*qualifier, *noun))
        if any(phrase in "".join(nouns(route.tool.summary)[1:]) for route in collection.routes):
            return (*qualifier, *noun)
    return named if named and not collection.creates and named == without_subset(noun) else noun
