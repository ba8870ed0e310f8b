"""Lists the entities in the description of `query`. A model reads this in every turn, so it is mostly names."""

from collections.abc import Iterator
from itertools import accumulate

from toolpath.planning.cards import field_kind, ranked_fields
from toolpath.planning.questions import parent_keys
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.session import Session
from toolpath.weights.gateway import CARDS_CHARACTERS, CARDS_LISTED, SIGNATURE_CHOICES, TABLE_FIELDS
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.maps.facts import short


def entity_list(session: Session) -> str:
    """Returns each entity with its columns, or in a large catalog the names of the most used."""
    entities = Entities(session)
    if tables := column_list(entities):
        return tables
    keys = entities.all_keys("")
    names = [*(each.key for each in _readable(entities, keys[:CARDS_LISTED])), *keys[CARDS_LISTED:]]
    shown = sum(size <= CARDS_CHARACTERS // 3 for size in accumulate(len(short(key)) + 1 for key in names))
    return _by_source({key: short(key) for key in names[:shown]}) + " and more" * (shown < len(names))


def column_list(entities: Entities) -> str:
    """Returns the entities as in `[shop] order(id status:paid|refunded buyer>customer)`, or "" if that is too long."""
    if queries.count(entities.session.reader, limit=CARDS_LISTED + 1, only=entities.session.only) > CARDS_LISTED:
        return ""
    listed = sorted(_readable(entities, entities.all_keys("")), key=lambda each: each.source)
    enums: dict[str, str] = {}
    text = _by_source({each.key: f"{each.name}({' '.join(_columns(entities, each, enums))})" for each in listed})
    return text if len(text) <= CARDS_CHARACTERS else ""


def _readable(entities: Entities, keys: list[str]) -> list[Entity]:
    entities.load(keys)
    return [each for key in keys if (each := entities[key]).keys and (each.lists or each.reads)]


def _columns(entities: Entities, entity: Entity, enums: dict[str, str]) -> Iterator[str]:
    """Returns an entity's columns. An enum's values are left out if `enums` shows that they were just listed."""

    def target(key: str) -> str:
        return key.removeprefix(f"{entity.source}/")

    paths = [path for path in ranked_fields(entity, brief=True) if "[]." not in path]
    shown = [path for at, path in enumerate(paths) if at < TABLE_FIELDS or path in entity.foreign_keys]
    for path in shown:
        if path in entity.foreign_keys:
            yield f"{path}>{target(entity.foreign_keys[path][0].entity)}"
        elif (facts := entity.field(path)).values or facts.order:
            values = field_kind(facts, SIGNATURE_CHOICES)
            yield path if enums.get(path) == values else f"{path}:{values}"
            enums[path] = values
        else:
            yield path
    referred = {keys[0].entity for path, keys in entity.foreign_keys.items() if path in shown}
    for name, key in parent_keys(entities, entity, lambda key: key.field in entities[key.entity].keys[:1]).items():
        if key.entity not in referred and (key.entity in entity.parents or not entity.parents):
            yield f"{name}>{target(key.entity)}"
    yield from ["..."] * (len(shown) < len(paths))


def _by_source(texts: dict[str, str]) -> str:
    sources: dict[str, list[str]] = {}
    for key, text in texts.items():
        sources.setdefault(key.partition("/")[0], []).append(text)
    return " ".join(f"[{source}] {' '.join(each)}" for source, each in sources.items())
