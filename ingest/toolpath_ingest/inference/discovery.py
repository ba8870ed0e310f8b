"""Discovers an API's entities, first from its paths and then from its results, and names them.

Two collections are merged into one entity only where their schemas agree.
"""

from collections.abc import Iterator
from itertools import count

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.names import (
    Noun,
    ends_alike,
    is_entity_name,
    is_person,
    split_key,
    without_relation,
    without_subset,
)
from toolpath_ingest.inference.routes import Collection, Endpoint
from toolpath_ingest.inference.rows import RowSet
from toolpath_ingest.text.words import nouns

_RECEIPT_SIZE = 8  # members of a reply that only says what a write made


def entities_of_paths(routes: list[Endpoint]) -> EntityIndex:
    """Returns an index with an entity for each collection that some path picks from."""
    entities = EntityIndex()
    picked = dict.fromkeys(pick.collection for route in routes for pick in route.picks)
    picked_nouns = {each.noun for each in picked}
    for collection in sorted(picked, key=lambda each: each.home_rank):
        owners = {*entities.owners(collection.parent)}
        # A write below an item often returns that item.
        samples = [rows for rows in collection.rows if rows.many or owners.isdisjoint(entities.by_title(rows))]
        own = [rows for rows in samples if any(ends_alike(title, collection.noun) for title in rows.titles)]
        if own:  # another collection's schema beside its own is a mistake in the document
            samples = [rows for rows in samples if rows in own or picked_nouns.isdisjoint(rows.titles)]
        entity = _known_entity(collection, samples, entities) or entities.add(_collection_noun(collection), collection)
        entities.add_collection(entity, collection)
        if is_home := entity.home is collection:
            entities.add_name(entity, collection.noun)
            for named in dict.fromkeys(split_key(name)[0] for pick in collection.picks for name in pick.parameters):
                if named in picked_nouns and named[1:] == entity.noun:  # `/services/{messaging_service_id}`
                    entities.add_name(entity, named)
        for rows in samples:
            is_own_list = is_home and rows.many and rows.id_path(entity.noun)
            if entity.is_compatible(rows) or entity in entities.by_title(rows) or is_own_list:
                entities.add_sample(entity, rows, is_home=is_home)
    return entities


def _known_entity(collection: Collection, samples: list[RowSet], entities: EntityIndex) -> EntityDraft | None:
    """Returns the known entity that a collection holds, or None if it holds a new one."""
    if len(found := _viewed_entities(collection, samples, entities)) == 1:
        return found[0]
    for rows in samples:
        entity = entities.recognize(rows, collection.noun, collection)
        if entity and not _is_distinct(entity, collection, rows, entities):
            return entity
    if collection.creates and not collection.parent:
        return None
    named = collection.named
    is_bare = all(split_key(name)[1] is None for pick in collection.picks for name in pick.parameters)
    is_role = is_person(named) and is_bare and not samples  # `/assignees/{assignee}`
    if is_role or (named and not ends_alike(named, collection.noun)):  # `/members/{user_id}`
        person = entities.person() if is_person(named) else None
        found = entities.by_name(without_relation(named), collection) or ([person] if person else [])
        if len(found) == 1 and all(_is_row_of(found[0], named, rows) for rows in samples[:1]):
            return None if collection.creates and samples else found[0]
    return _namesake(collection, samples, entities)


def _is_row_of(entity: EntityDraft, named: Noun, rows: RowSet) -> bool:
    """Returns whether these can be an entity's rows. A row with both an id and a `user` is a membership, not a user."""
    is_link = not rows.shape.isdisjoint(("".join(named), "".join(named) + "id"))
    return entity.is_compatible(rows) and rows.id_path() is not None and not is_link


def _viewed_entities(collection: Collection, samples: list[RowSet], entities: EntityIndex) -> list[EntityDraft]:
    """Returns the entities of which a read-only path such as `/reports/users/{user_id}` is a view."""
    prefix, named, routes = collection.prefix, collection.named, collection.routes
    if not all(route.reads for route in routes):
        return []
    if not lexicon.VIEWS.isdisjoint(prefix) and named in ((), collection.noun):
        return entities.by_name(collection.noun, collection)
    if named == without_subset(collection.noun) != collection.noun:  # `/past_meetings/{meeting_id}`
        return entities.by_name(named, collection)
    is_side = named in ((), prefix) and not samples and routes and all(route.at_item for route in routes)
    return entities.by_name(prefix, collection) if is_side else []


def _namesake(collection: Collection, samples: list[RowSet], entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity with the collection's name, if the collection returns no rows that could contradict that."""
    noun, named = collection.noun, collection.named
    names = [named] * (len(named) > len(noun)) + [noun, without_subset(noun)]
    found = next(filter(None, (entities.by_name(name, collection) for name in names)), [])
    if len(found) != 1 or _collection_noun(collection) not in (noun, without_subset(noun), named):
        return None
    (entity,) = found
    if collection.creates and entity.is_creatable:
        return None
    is_out_of_reach = bool(collection.routes) and not entity.is_in_scope(noun, collection)
    if is_out_of_reach or _has_other_parent(entity, collection, entities):
        return None
    is_report = (named or not collection.creates) and not any(rows.many or rows.id_path() for rows in samples)
    return entity if not samples or is_report else None


def _is_distinct(entity: EntityDraft, collection: Collection, rows: RowSet, entities: EntityIndex) -> bool:
    """Returns whether a collection holds a separate entity, although its rows resemble this one's."""
    home, has_its_schema = entity.home, entity in entities.by_title(rows)
    parent = next(iter(entities.owners(collection.parent)), None)
    if home is None or (not entity.samples and any(map(entity.has_name, rows.titles))):
        return False  # its own path shows no rows, and their schema has its name
    if collection.document != home.document and entity.samples and not parent:
        return True
    if not entity.has_name(collection.noun) and not entity.has_name(without_subset(collection.noun)):
        if entity.has_name(collection.named) and not ends_alike(entity.noun, collection.noun):
            return False
        return collection.creates or not has_its_schema or (not parent and bool(collection.named))
    if _has_other_parent(entity, collection, entities):
        return not has_its_schema
    if collection.creates and entity.is_creatable:
        is_same_kind = has_its_schema or len(rows.titles) != 1
        if parent and not home.parent and is_same_kind:  # a second path to the same rows, if they name this parent
            return not any(word + end in rows.shape for word in parent.words for end in ("", "id"))
        return not (has_its_schema and parent)
    is_below = home.parent is not None and collection.depth > home.depth  # an app's endpoints, for one message
    if not entity.samples or has_its_schema or is_below:
        return False
    if rows.titles and entity.samples[0].title and not any(map(entity.has_name, rows.titles)):
        return not entity.shares(rows, 0.9) or ends_alike(rows.titles[0], entity.noun)
    return _collection_noun(collection) != collection.noun and not entity.similarity(rows)


def _has_other_parent(entity: EntityDraft, collection: Collection, entities: EntityIndex) -> bool:
    """Returns whether a collection has a different parent than the entity: a photo's comments are not a post's."""
    parents = entities.parents(entity)
    return bool(parents and collection.parent) and parents[0] not in entities.owners(collection.parent)


def _collection_noun(collection: Collection) -> Noun:
    """Returns a new entity's noun: SMS template for `/sms/templates` if its summaries say so, else template."""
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


def place_rows(routes: list[Endpoint], entities: EntityIndex) -> None:
    """Assigns each route's rows to an entity in `entities.of_rows`, and adds the lists embedded in single reads."""
    for route in sorted(routes, key=lambda route: (not route.reads, route.collection.home_rank)):
        for rows in route.rows:
            if rows not in entities.of_rows and (entity := _entity_of(rows, route, entities)):
                entities.of_rows[rows] = entity
                if not entity.samples or (route.reads and len(rows.titles) < 2):
                    is_home = route.reads and rows is route.items and route.collection is entity.home
                    entities.add_sample(entity, rows, is_home=is_home and not route.collection.picks)
                if route.reads and not rows.many and not route.picks and lexicon.SELF.intersection(route.tokens[-1:]):
                    entities.me = entities.me or entity
    for rows in (rows for route in routes if route.reads for rows in route.rows if len(rows.titles) > 1):
        for entity in (each for title in rows.titles for each in entities.by_name(title) if not each.samples):
            entity.samples.append(rows)  # only a list of several kinds shows its fields
    keys = (split_key(name) for route in routes for name in route.tool.inputs)
    taken = {named for named, kind in keys if kind == "id"}
    for route in routes:
        for holder in [rows for rows in route.rows if rows in entities.of_rows and route.reads]:
            _place_embedded(holder, route, entities, taken)


def _entity_of(rows: RowSet, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity of one set of rows, and adds it if it is new."""
    collection, is_items = route.collection, rows is route.items and not route.at_item
    if route.tool.metadata.graphql:
        return _type_of(rows, route, entities)
    settled = entities.of_collection.get(collection)
    if settled and rows is route.items and _is_item(settled, rows, route, entities):
        return settled
    noun = _listed_noun(rows, route, entities) if is_items else rows.label
    entity = entities.recognize(rows, noun, collection) or _by_role(rows, route, entities)
    entity = entity or _by_path(rows, route, entities)
    if entity and is_items and route.reads and _only_shares_a_schema(entity, rows, noun):
        entity = None
    is_made = is_items and route.creates
    if entity and is_made and noun and not ends_alike(noun, entity.noun) and entity not in entities.by_title(rows):
        entity = None
    if entity is None and not route.reads:
        entity = _created_entity(rows, route, entities)
    is_new = is_made and not settled and rows.id_path(noun) is not None
    if entity is None and (route.reads or is_new or not route.tool.metadata.openapi):
        entity = _new_entity(rows, noun, route, entities)
    if entity and is_items and (entity.home is collection or entity.has_name(noun)):
        entities.add_collection(entity, collection)
    return entity


def _is_item(entity: EntityDraft, rows: RowSet, route: Endpoint, entities: EntityIndex) -> bool:
    """Returns whether the rows that a tool returns at an entity's collection are of that entity."""
    titled = entities.by_title(rows)
    if route.creates and rows.id_path(entity.noun) and not titled:
        return True
    has_other_title = bool(titled) and entity not in titled and bool(rows.traits)
    return entity.is_compatible(rows) and entity.shares(rows, 0.7) and not has_other_title


def _only_shares_a_schema(entity: EntityDraft, rows: RowSet, noun: Noun) -> bool:
    """Returns whether rows merely reuse an entity's schema, as two metrics that both return a `Series` do."""
    is_named_by_path = entity.home is not None and not entity.home.picks and entity.noun == entity.home.noun
    is_other = bool(without_subset(noun)) and not any(ends_alike(noun, each) for each in entity.words.values())
    return is_named_by_path and is_other and not any(map(entity.has_name, rows.titles)) and not rows.id_path()


def _listed_noun(rows: RowSet, route: Endpoint, entities: EntityIndex) -> Noun:
    """Returns the noun of a tool's rows: task, for `list_project_tasks(project_id)`."""
    noun = route.collection.noun
    if rows.label and rows.label == route.collection.prefix[-len(rows.label) :]:
        return rows.label
    for name in () if route.picks or entities.by_name(noun) else route.tool.required:
        owner, key = split_key(name)
        if key and owner and len(noun) > len(owner) and noun[: len(owner)] == owner:
            return noun[len(owner) :]
    return noun


def _by_role(rows: RowSet, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity that the rows' label or role implies: `/teams/{id}/members` lists users."""
    collection = route.collection
    if len(found := entities.by_name(rows.label, collection)) == 1 and found[0].is_compatible(rows):
        return found[0]
    if collection.own and not (collection.noun or rows.title):  # `/me`, with the very fields of one entity
        same = [each for each in entities.all if any(one.shape == rows.shape for one in each.samples)]
        return same[0] if len(same) == 1 else None
    if not rows.id_path() or "userid" in rows.shape or not (is_person(rows.label) or is_person(collection.noun)):
        return None
    hinted = [entities.person(collection), *(each for word in collection.noun for each in entities.by_name((word,)))]
    best = max(filter(None, hinted), key=lambda each: len(rows.traits & each.traits), default=None)
    return best if best and len(rows.traits & best.traits) > 1 else None


def _by_path(rows: RowSet, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity that the path names earlier: movie for `/movies/popular`, order for `/orders/{id}/cancel`."""
    collection = route.collection
    if route.reads or route.creates:
        found = entities.by_name(collection.prefix, collection) if rows.many or collection.own else []
    else:  # a verb that is not known stays in the noun
        names = (collection.prefix, collection.noun[1:], collection.noun[:-1])
        named = (entities.by_name(name, collection) for name in names)
        found = entities.owners(collection)[:1] or next(filter(None, named), [])
    if len(found) != 1 or not rows.is_main or not rows.id_path(found[0].noun):
        return None
    (entity,) = found
    is_like = 2 * len(rows.traits & entity.traits) >= len(rows.traits) or not entity.samples
    is_other = rows.many and any(not entity.has_name(title) for title in rows.titles[:1])
    return entity if is_like and not is_other and entity.is_compatible(rows) else None


def _created_entity(rows: RowSet, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity whose id a write's short reply gives, as in `{"job_id": 7}`."""
    collection, found = route.collection, []
    if rows.id_path():
        found = entities.by_name(rows.label or (() if rows.traits else collection.prefix), collection)
    elif len(rows.shape) <= _RECEIPT_SIZE:
        sent = {split_key(name) for name in route.tool.inputs}
        keys = [key for path, _ in rows.members.values() if (key := split_key(path)) not in sent]
        named = [each for noun, kind in keys if kind == "id" for each in entities.by_name(noun, collection)]
        found = [each for each in named if each not in entities.owners(collection.parent)]
    return found[0] if len(found) == 1 else None


def _new_entity(rows: RowSet, noun: Noun, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Adds and returns an entity for these rows, unless they are only a status or a mix of known entities."""
    collection, name = route.collection, without_subset(noun)
    title = rows.titles[0] if len(rows.titles) == 1 and is_entity_name(rows.titles[0]) else ()
    is_role = (rows.many or collection.own or name != noun) and not ends_alike(title, name)
    is_synonym = name == noun and not (route.picks and is_person(noun)) and not collection.own
    if title and (not name or (is_role and not is_synonym and rows.id_path(title))):
        name = title  # `/teams/{id}/members` may be the only list of users
    name = name or rows.label or without_subset(collection.prefix) or (("user",) if collection.own else ())
    is_mixed = len(rows.kinds[1]) > 1 and all(entities.by_name(nouns(kind)) for kind in rows.kinds[1])
    is_status = not (rows.many or route.picks or route.tool.required or collection.own)
    is_no_row = route.tool.metadata.openapi and not rows.id_path(name) and (is_status or not rows.is_main)
    if not name or is_mixed or is_no_row:
        return None
    entity = entities.add(name, collection)
    entities.add_sample(entity, rows, is_home=True)
    return entity


def _type_of(rows: RowSet, route: Endpoint, entities: EntityIndex) -> EntityDraft | None:
    """Returns the entity of a GraphQL type, and adds it if it is new."""
    if known := entities.by_title(rows):
        return known[0]
    if len(rows.titles) != 1 or not ((rows.many and rows.is_main) or rows.id_path(nouns(rows.title))):
        return None
    entity = entities.add(nouns(rows.title), route.collection)
    entities.add_sample(entity, rows)
    return entity


def _place_embedded(holder: RowSet, route: Endpoint, entities: EntityIndex, taken: set[Noun]) -> None:
    """Adds the lists inside a single read as rows, and embedded objects as samples of entities that have none.

    `taken` holds the nouns whose ids some tool takes.
    """
    is_typed, owner = route.tool.metadata.graphql is not None, entities.of_rows[holder]
    is_single = holder.is_main and (not holder.many or (route.at_item and holder is route.items))  # or a list of one
    for rows in holder.embedded():
        entity, is_list = None, rows.at.count("[]") == 1 + holder.many and is_single
        if is_typed:
            entity = _type_of(rows, route, entities)
        elif is_list and (rows.id_path(rows.label) or entities.by_name(rows.label)):
            entity = entities.recognize(rows, rows.label, route.collection)
            whole = (*owner.noun, *rows.label)
            if entity is None and whole in taken and not (entities.by_name(whole) or entities.by_name(rows.label)):
                entities.add_name(entity := entities.add(rows.label), whole)  # for a `pipeline_stage_id`
        if entity and (is_typed or not entity.samples):
            entities.add_sample(entity, rows)
        if entity and is_list and (is_typed or entity is not owner):
            entities.of_rows[rows] = entity
            route.rows.append(rows)


def name_entities(entities: EntityIndex) -> None:
    """Gives each entity a unique name. Of several with the same noun, all but the primary one are qualified."""
    namesakes: dict[str, list[EntityDraft]] = {}
    for entity in entities.all:
        namesakes.setdefault("".join(entity.noun), []).append(entity)
    plain = {_primary(group) for group in namesakes.values()}
    taken: set[str] = set()
    for entity in sorted(entities.all, key=lambda each: each not in plain):
        noun = entity.words["".join(entity.noun)]
        options = [noun] if entity in plain else _qualified_names(entity, noun, entities)
        chosen = next(option for option in options if "".join(option) not in taken)
        taken.add("".join(chosen))
        entity.name = "_".join(chosen)
        entities.add_name(entity, chosen)


def _primary(namesakes: list[EntityDraft]) -> EntityDraft | None:
    """Returns the entity that keeps the unqualified noun, or None if none is clearly the main one."""
    found = [each for each in namesakes if each.home and each.home.picks] or namesakes
    found = [each for each in found if each.is_listed] or found
    roots = [each for each in found if not each.home or not (each.home.parent or each.home.prefix)]
    return found[0] if len(found) == 1 else next(iter(roots), None)


def _qualified_names(entity: EntityDraft, noun: Noun, entities: EntityIndex) -> Iterator[Noun]:
    yield from [each for each in entity.words.values() if len(each) > len(noun) and ends_alike(each, noun)]
    if home := entity.home:
        parents = [parent.noun for parent in entities.parents(entity)]
        whole_path = (*(word for parent in reversed(parents) for word in parent), *home.prefix)
        document = nouns(home.document.rpartition("/")[2].partition(".")[0])[-2:]
        qualifiers = (home.prefix[-1:], *parents[:1], home.prefix, whole_path, document)
        yield from ((*qualifier, *noun) for qualifier in qualifiers if qualifier)
    yield from ((*noun, str(number)) for number in count(2))
