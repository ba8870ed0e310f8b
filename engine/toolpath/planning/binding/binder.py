"""The first pass: binds each name in a find to the map, or raises FixableError with the nearest real names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from toolpath.planning.binding.bound import ANY_KEY, BoundFind, SemiJoin
from toolpath.planning.binding.predicates import PredicateBinder
from toolpath.planning.binding.suggestions import FixableError, by_description, fact, nearest_entities, unknown_relation
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import (
    Relation,
    ancestor_relation,
    default_relation,
    foreign_keys,
    relations,
)
from toolpath.planning.sources import Constant, Source, UserInput
from toolpath.query.finds import Find
from toolpath.query.ordering import number
from toolpath.query.references import literal, references_in
from toolpath.session import Session
from toolpath_cypher.errors import map_advice
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import MINE
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.words import canonical


class Binder:
    """Binds finds. A name is sought in `source` first ("" is anywhere), and `expected` entities win a shared one."""

    def __init__(self, entities: Entities) -> None:
        self.entities = entities
        self.labels: set[str] = set()  # of the earlier calls. Any other text that looks like a reference is text

    def bind(self, find: Find, source: str, expected: Sequence[str] = (), outer: str = "") -> BoundFind:
        entity = self.entity(find, source, expected, outer)
        _check_has_name(self.entities.session, find, entity)
        conditions = self.conditions(entity, find)
        if any(map(self._is_reference, (find.name, find.search))):
            raise FixableError(
                "A find's `name` or `search` cannot refer to an earlier call. Test a field in `where`.", find
            )
        semi_joins, listed = self._semi_joins(find, entity)
        return BoundFind(
            entity,
            where=(*semi_joins, *conditions.bound()),
            take=find.take,
            given={ANY_KEY: Constant(find.id)} if self._is_reference(find.id) else _given(find, entity),
            name=find.name,
            search=find.search,
            listed=listed,
            sort=conditions.sort(),
            skip=find.skip,
            is_me=find.is_me,
            find=find,
        )

    def conditions(self, entity: Entity, find: Find) -> PredicateBinder:
        return PredicateBinder(self.entities, entity, find, self.bind, self._is_reference)

    def _is_reference(self, value: Any) -> bool:
        return any(each.label in self.labels for each in references_in(value))

    def entity(self, find: Find, source: str, expected: Sequence[str] = (), outer: str = "") -> Entity:
        """Returns the entity that a find means. Of namesakes in other sources, it is one that refers to `outer`."""
        if find.is_me:
            return self.entities.me(find.kind.rpartition("/")[0] or source)
        stated, _, name = find.kind.rpartition("/")
        if stated and self.entities[find.kind].is_known:
            return self.entities[find.kind]
        sources = [stated] if stated else list(dict.fromkeys([source, *(key.partition("/")[0] for key in expected)]))
        self.entities.load([], [name], sources)
        named = [each for one in sources for each in self.entities.named(name, one)]
        fitting = sorted((each for each in named if each.key in expected), key=lambda each: expected.index(each.key))
        found = fitting or self.entities.named(name, sources[0]) or ([] if stated else self.entities.named(name, ""))
        found = [each for each in found if canonical(each.name) == canonical(name)] or found
        found = [each for each in found if each.name == name] or found
        if len(found) > 1 and not fitting:
            found = [each for each in found if outer in _above(each)] or found
        if len(found) == 1 or fitting:
            return found[0]
        nearest, fixes = nearest_entities(self.entities, find, sources[0], expected)
        if keys := [each.key for each in found]:
            own = [] if expected else [replace(find, kind=key) for key in keys]
            raise FixableError(f"`{find.kind}` could be any of several entities.", find, keys, own or fixes)
        raise FixableError(f"The map has no entity `{find.kind}`.", find, nearest, fixes)

    def _semi_joins(self, find: Find, entity: Entity) -> tuple[list[SemiJoin], str]:
        """Returns a tie for each `of`, and the named list, if `as` is one and no relation."""
        role = find.relation
        listed = next((each.name for each in entity.lists if role and canonical(each.name) == canonical(role)), "")
        semi_joins = []
        for each in find.of:
            other = self.bind(each, entity.source, _above(entity), entity.key)
            found = _relations(entity, other)
            named = next((one for one in found if role and one.has_name(role)), None)
            role = None if named else role
            if role and not listed and each is find.of[-1]:
                raise unknown_relation(self.entities, find, entity, found)
            semi_joins.append(SemiJoin(named or self._default(find, entity, other, found), other))
        if role and not listed:
            raise unknown_relation(self.entities, find, entity, [])
        return semi_joins, listed if role else ""

    def _default(self, find: Find, entity: Entity, other: BoundFind, found: list[Relation]) -> Relation:
        """The relation that `of` means without `as`."""
        has_keys = any(each.forward or each.backward for each in found)
        relation = default_relation(entity, other.entity, found)
        if relation := relation or (None if has_keys else ancestor_relation(self.entities, entity, other.entity)):
            return relation
        pair = f"{entity.name} and {other.entity.name}"
        if found:
            names = list(dict.fromkeys(each.label for each in sorted(found, key=lambda each: _rarity(each, entity))))
            fixes = [replace(find, relation=name) for name in names if find.relation is None]
            raise FixableError(f"Say with `as` which relation of {pair} is meant.", find, names, fixes)
        assert other.find is not None
        nearest, namesakes = nearest_entities(self.entities, other.find, entity.source, _above(entity), is_bound=True)
        options = [*namesakes, *self._between(entity, other)]
        fixes = [replace(find, of=tuple(new if each == other.find else each for each in find.of)) for new in options]
        line = fact("SOURCE", "entities", "ENTITY", "fields", "FIELD", "is", "SOURCE/OTHER.KEY")
        nearest = [each for each in nearest if each not in (entity.name, other.entity.name)]
        advice = map_advice(f"If a field of one holds the other's key, state: {line}")
        raise FixableError(f"The map knows no relation between {pair}. {advice}", find, nearest, fixes)

    def _between(self, entity: Entity, other: BoundFind) -> list[Find]:
        """A find for the one entity that both are related to, if there is one."""

        def related(one: Entity) -> set[str]:
            return {*_above(one), *(key for key, _ in self.entities.children(one))}

        shared = related(entity) & related(other.entity) - {entity.key, other.entity.key}
        return [Find(key, of=(other.find,), take="all") for key in shared if len(shared) == 1 and other.find]


def _check_has_name(session: Session, find: Find, entity: Entity) -> None:
    """Raises if the entity has no name field and the name can be no key, since it would silently match nothing."""
    if find.name is None or entity.facts.name:
        return
    is_numbered = any(map(entity.is_numeric, entity.name_fields))
    texts = [
        path for path, each in entity.facts.fields.items() if each.type == "string" and not (each.is_ or each.values)
    ]
    texts = sorted((path for path in texts if path not in entity.keys), key=lambda path: path.count("."))
    if (is_numbered and number(find.name) is None) or (texts and " " in find.name.strip()):
        line = fact(entity.source, "entities", entity.name, "name", "FIELD")
        message = f"The map knows no name of {entity.name}. Test a field in `where`. {map_advice(f'Or state: {line}')}"
        wrappers = _wrappers(entity)
        own = [path for path in texts if path.rpartition(".")[0] in wrappers]
        raise FixableError(message, find, texts, by_description(session, find, own))


def _wrappers(entity: Entity) -> set[str]:
    """Returns the row itself and the objects in it that are no other thing, since they have no key."""
    holders = {path.rpartition(".")[0] for path in entity.facts.fields}
    keys = [path for path in entity.facts.fields if leaf_of(path) == "id"]
    keys += [path for path, targets in entity.foreign_keys.items() if leaf_of(path) == targets[0].field]
    return {"", *(each for each in holders - {path.rpartition(".")[0] for path in keys} if "[]" not in each)}


def _given(find: Find, entity: Entity) -> dict[str, Source]:
    if find.id is not None:
        return {ANY_KEY: Constant(literal(find.id), evidence="the find's id")}
    if find.is_me and entity.me is None and entity.keys:
        advice = map_advice(f"If a tool says so, state: {fact(entity.source, 'me', 'TOOL')}")
        reason = f"Which {entity.name} is signed in? {advice}"
        return {ANY_KEY: UserInput(f"me in {entity.source}", reason)}
    return {}


def _above(entity: Entity) -> list[str]:
    """The entities that it refers to, or is listed under."""
    listed = (key.entity for each in entity.lists for keys in each.signature.keys.values() for key in keys)
    above = dict.fromkeys([*entity.parents, *listed, *(each.other for each in foreign_keys(entity))])
    return sorted(above, key=lambda key: key == entity.key)


def _relations(entity: Entity, other: BoundFind) -> list[Relation]:
    """Returns the entity's relations to another. For the signed-in user, they include that user's own lists."""
    found = relations(entity, other.entity)
    own = [each.name for each in entity.lists if each.returns.own] if other.is_me else []
    for name in dict.fromkeys("" if each == MINE else each for each in own):
        same = next((each for each in found if each.listed == name), None)
        plain = same or Relation(other.entity.key, name or MINE, listed=name)
        found = [replace(plain, is_own=True), *(each for each in found if each is not same)]
    return found


def _rarity(relation: Relation, entity: Entity) -> tuple[bool, bool, bool]:
    """Returns a sort key: first a relation named for the other entity, then one with an address of its own."""
    has_address = any(each.name == relation.listed and each.signature.required for each in entity.lists)
    return not relation.has_name(short(relation.other)), not has_address, not relation.forward
