"""The entity of each result's rows that no item's address accounts for. It may be a new one."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.names import Noun, ends_alike, is_name, is_person, split_key, without_subset
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.text.words import nouns

_RECEIPT_SIZE = 8  # members of a reply that only says what a write made


def place_rows(routes: list[Endpoint], entities: Entities) -> None:
    """Fill in `entities.of_rows`. Each route also gets the lists inside its single read as rows."""
    for route in sorted(routes, key=lambda route: (not route.reads, route.collection.primacy)):
        for rows in route.rows:
            if rows not in entities.of_rows and (entity := _entity_of(rows, route, entities)):
                entities.of_rows[rows] = entity
                if not entity.samples or (route.reads and len(rows.titles) < 2):
                    is_home = route.reads and rows is route.items and route.collection is entity.home
                    entities.learn(entity, rows, is_home=is_home and not route.collection.picks)
                if route.reads and not rows.many and not route.picks and lexicon.SELF.intersection(route.said[-1:]):
                    entities.me = entities.me or entity
    keys = (split_key(name) for route in routes for name in route.tool.parameters["properties"])
    taken = {named for named, kind in keys if kind == "id"}
    for route in routes:
        for holder in [rows for rows in route.rows if rows in entities.of_rows and route.reads]:
            _place_embedded(holder, route, entities, taken)


def _entity_of(rows: Rows, route: Endpoint, entities: Entities) -> Entity | None:
    collection, is_items = route.collection, rows is route.items and not route.at_item
    if route.tool.metadata.graphql:
        return _type_of(rows, route, entities)
    settled = entities.of_collection.get(collection)
    if settled and rows is route.items and _is_item(settled, rows, route, entities):
        return settled
    noun = _noun_of(rows, route, entities) if is_items else rows.label
    entity = entities.recognize(rows, noun, collection) or _in_a_role(rows, route, entities)
    entity = entity or _by_path(rows, route, entities)
    if entity and is_items and route.reads and _only_shares_a_schema(entity, rows, noun):
        entity = None
    is_made = is_items and route.creates
    if entity and is_made and noun and not ends_alike(noun, entity.noun) and entity not in entities.titled(rows):
        entity = None
    if entity is None and not route.reads:
        entity = _made(rows, route, entities)
    is_new = is_made and not settled and rows.id_path(noun) is not None
    if entity is None and (route.reads or is_new or not route.tool.metadata.openapi):
        entity = _new(rows, noun, route, entities)
    if entity and is_items and (entity.home is collection or entity.is_called(noun)):
        entities.settle(entity, collection)
    return entity


def _is_item(entity: Entity, rows: Rows, route: Endpoint, entities: Entities) -> bool:
    """Whether what a tool returns at an entity's collection is of that entity."""
    titled = entities.titled(rows)
    if route.creates and rows.id_path(entity.noun) and not titled:
        return True
    return entity.fits(rows) and entity.shares(rows, 0.7) and (not titled or entity in titled or not rows.traits)


def _only_shares_a_schema(entity: Entity, rows: Rows, noun: Noun) -> bool:
    """`/metrics/cpu` lists no bandwidths, though both return a `Series`."""
    is_named_by_path = entity.home is not None and not entity.home.picks and entity.noun == entity.home.noun
    is_other = bool(without_subset(noun)) and not any(ends_alike(noun, each) for each in entity.words.values())
    return is_named_by_path and is_other and not any(map(entity.is_called, rows.titles)) and not rows.id_path()


def _noun_of(rows: Rows, route: Endpoint, entities: Entities) -> Noun:
    """`/genres/movies` lists genres if its envelope says so, and `list_project_tasks(project_id)` lists tasks."""
    noun = route.collection.noun
    if rows.label and rows.label == route.collection.prefix[-len(rows.label) :]:
        return rows.label
    for name in () if route.picks or entities.called(noun) else route.tool.parameters.get("required", ()):
        owner, key = split_key(name)
        if key and owner and len(noun) > len(owner) and noun[: len(owner)] == owner:
            return noun[len(owner) :]
    return noun


def _in_a_role(rows: Rows, route: Endpoint, entities: Entities) -> Entity | None:
    """By the member that holds the rows, or as people: `/teams/{id}/members` lists users."""
    collection = route.collection
    if len(found := entities.called(rows.label, collection)) == 1 and found[0].fits(rows):
        return found[0]
    if collection.own and not (collection.noun or rows.title):  # `/me`, with the very fields of one entity
        same = [each for each in entities.all if any(one.shape == rows.shape for one in each.samples)]
        return same[0] if len(same) == 1 else None
    if not rows.id_path() or "userid" in rows.shape or not (is_person(rows.label) or is_person(collection.noun)):
        return None
    hinted = [entities.person(collection), *(each for word in collection.noun for each in entities.called((word,)))]
    best = max(filter(None, hinted), key=lambda each: len(rows.traits & each.traits), default=None)
    return best if best and len(rows.traits & best.traits) > 1 else None


def _by_path(rows: Rows, route: Endpoint, entities: Entities) -> Entity | None:
    """`/movies/popular` lists movies, and `/orders/{id}/cancel` returns the order."""
    collection = route.collection
    if route.reads or route.creates:
        found = entities.called(collection.prefix, collection) if rows.many or collection.own else []
    else:  # a verb that is not known stays in the noun
        names = (collection.prefix, collection.noun[1:], collection.noun[:-1])
        named = (entities.called(name, collection) for name in names)
        found = entities.owners(collection)[:1] or next(filter(None, named), [])
    if len(found) != 1 or not rows.is_main or not rows.id_path(found[0].noun):
        return None
    (entity,) = found
    is_like = 2 * len(rows.traits & entity.traits) >= len(rows.traits) or not entity.samples
    is_other = rows.many and any(not entity.is_called(title) for title in rows.titles[:1])
    return entity if is_like and not is_other and entity.fits(rows) else None


def _made(rows: Rows, route: Endpoint, entities: Entities) -> Entity | None:
    """The entity of which a write's reply gives little more than the id, as in `{"job_id": 7}`."""
    collection, found = route.collection, []
    if rows.id_path():
        found = entities.called(rows.label or (() if rows.traits else collection.prefix), collection)
    elif len(rows.shape) <= _RECEIPT_SIZE:
        sent = {split_key(name) for name in route.tool.parameters["properties"]}
        keys = [key for path, _ in rows.members.values() if (key := split_key(path)) not in sent]
        named = [each for noun, kind in keys if kind == "id" for each in entities.called(noun, collection)]
        found = [each for each in named if each not in entities.owners(collection.parent)]
    return found[0] if len(found) == 1 else None


def _new(rows: Rows, noun: Noun, route: Endpoint, entities: Entities) -> Entity | None:
    collection, name = route.collection, without_subset(noun)
    title = rows.titles[0] if len(rows.titles) == 1 and is_name(rows.titles[0]) else ()
    is_role = (rows.many or collection.own or name != noun) and not ends_alike(title, name)
    is_synonym = name == noun and not (route.picks and is_person(noun)) and not collection.own
    if title and (not name or (is_role and not is_synonym and rows.id_path(title))):
        name = title  # `/teams/{id}/members` may be the only list of users
    name = name or rows.label or without_subset(collection.prefix) or (("user",) if collection.own else ())
    is_mixed = len(rows.kinds[1]) > 1 and all(entities.called(nouns(kind)) for kind in rows.kinds[1])
    is_status = not (rows.many or route.picks or route.tool.parameters.get("required") or collection.own)
    is_no_row = route.tool.metadata.openapi and not rows.id_path(name) and (is_status or not rows.is_main)
    if not name or is_mixed or is_no_row:
        return None
    entity = entities.add(name, collection)
    entities.learn(entity, rows, is_home=True)
    return entity


def _type_of(rows: Rows, route: Endpoint, entities: Entities) -> Entity | None:
    """GraphQL names the type of each object, so nothing is guessed."""
    if known := entities.titled(rows):
        return known[0]
    if len(rows.titles) != 1 or not ((rows.many and rows.is_main) or rows.id_path(nouns(rows.title))):
        return None
    entity = entities.add(nouns(rows.title), route.collection)
    entities.learn(entity, rows)
    return entity


def _place_embedded(holder: Rows, route: Endpoint, entities: Entities, taken: set[Noun]) -> None:
    """The lists inside a single read, and what its row shows of entities that no tool returns.

    `taken` has the nouns whose ids some tool takes.
    """
    is_typed, owner = route.tool.metadata.graphql is not None, entities.of_rows[holder]
    is_single = holder.is_main and (not holder.many or (route.at_item and holder is route.items))  # or a list of one
    for rows in holder.embedded():
        entity, is_list = None, rows.at.count("[]") == 1 + holder.many and is_single
        if is_typed:
            entity = _type_of(rows, route, entities)
        elif is_list and (rows.id_path(rows.label) or entities.called(rows.label)):
            entity = entities.recognize(rows, rows.label, route.collection)
            whole = (*owner.noun, *rows.label)
            if entity is None and whole in taken and not (entities.called(whole) or entities.called(rows.label)):
                entities.call(entity := entities.add(rows.label), whole)  # for a `pipeline_stage_id`
        if entity and (is_typed or not entity.samples):
            entities.learn(entity, rows)
        if entity and is_list and (is_typed or entity is not owner):
            entities.of_rows[rows] = entity
            route.rows.append(rows)
