"""The first pass: binds each name in a find to the map, or raises FixableError with the nearest real names."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from toolpath.planning.binding import suggestions
from toolpath.planning.binding.bound import ANY_KEY, BoundFind, SemiJoin
from toolpath.planning.binding.predicates import PredicateBinder
from toolpath.planning.binding.values import check_name
from toolpath.planning.errors import FixableError, to_settle, to_state
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities
from toolpath.planning.schema.relations import Relation, ancestor_relation, default_relation, foreign_keys, relations
from toolpath.planning.sources import Constant, Source, UserInput
from toolpath.query.finds import Find
from toolpath.query.references import literal, references_in
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import MINE
from toolpath_ingest.text.words import canonical


class Binder:
    """Binds finds. An entity's name is sought in `source` first ("" is every source), preferring the `expected`."""

    def __init__(self, entities: Entities) -> None:
        self.entities = entities
        self.labels: set[str] = set()  # of the earlier calls. Any other text that looks like a reference is text

    def bind(self, find: Find, source: str, expected: Sequence[str] = (), outer: str = "") -> BoundFind:
        entity = self.entity(find, source, expected, outer)
        check_name(self.entities, entity, find)
        predicates = self.predicates(entity, find)
        if self._is_reference([find.name, find.search]):
            raise FixableError("A find's `name` or `search` cannot refer to an earlier call. Use `where`.", find)
        joins, list_name = self._joins(find, entity)
        return BoundFind(
            entity,
            where=(*joins, *predicates.where()),
            take=find.take,
            keys={ANY_KEY: Constant(find.id)} if self._is_reference(find.id) else _known_keys(find, entity),
            name=find.name,
            search=find.search,
            list_name=list_name,
            sort=predicates.sort(),
            skip=find.skip,
            is_me=find.is_me,
            find=find,
        )

    def predicates(self, entity: Entity, find: Find) -> PredicateBinder:
        return PredicateBinder(self.entities, entity, find, self.bind, self._is_reference)

    def entity(self, find: Find, source: str, expected: Sequence[str] = (), outer: str = "") -> Entity:
        """Returns the entity that a find means. If several sources have the name, one that refers to `outer` wins."""
        stated, _, name = find.kind.rpartition("/")
        if find.is_me:
            return self.entities.me(stated or source, expected)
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
            found = [each for each in found if outer in _referred_to(each)] or found
        if len(found) == 1 or fitting:
            return found[0]
        nearest, fixes = suggestions.nearest_entities(self.entities, find, sources[0], expected)
        if keys := [each.key for each in found]:
            own = [] if expected else [replace(find, kind=key) for key in keys]
            raise FixableError(f"`{find.kind}` could be any of several entities.", find, keys, own or fixes)
        raise FixableError(f"The map has no entity `{find.kind}`.", find, nearest, fixes)

    def _is_reference(self, value: Any) -> bool:
        return any(each.label in self.labels for each in references_in(value))

    def _joins(self, find: Find, entity: Entity) -> tuple[list[SemiJoin], str]:
        """Returns a semi-join for each `of`, and the list that `as` names if it names no relation."""
        role = find.relation
        list_name = next((each.name for each in entity.lists if role and canonical(each.name) == canonical(role)), "")
        joins = []
        for each in find.of:
            other = self.bind(each, entity.source, _referred_to(entity), entity.key)
            found = _relations(entity, other)
            named = next((one for one in found if role and one.has_name(role)), None)
            role = None if named else role
            if role and not list_name and each is find.of[-1]:
                raise suggestions.unknown_relation(self.entities, find, entity, found)
            joins.append(SemiJoin(named or self._default_relation(find, entity, other, found), other))
        if role and not list_name:
            raise suggestions.unknown_relation(self.entities, find, entity, [])
        return joins, list_name if role else ""

    def _default_relation(self, find: Find, entity: Entity, other: BoundFind, found: list[Relation]) -> Relation:
        """Returns the relation that `of` means without `as`. Raises if there are several, or none."""
        relation, advice = default_relation(entity, other.entity, found), ""
        if relation is None and not any(each.is_foreign_key for each in found):
            relation = ancestor_relation(self.entities, entity, other.entity)
        if relation and not (advice := _doubted_rival(entity, other.entity, relation)):
            return relation
        pair = f"{entity.name} and {other.entity.name}"
        if found:
            names = list(dict.fromkeys(each.label for each in sorted(found, key=lambda each: _rank(each, entity))))
            fixes = [replace(find, relation=name) for name in names if find.relation is None]
            raise FixableError(f"Say with `as` which relation of {pair} is meant. {advice}", find, names, fixes)
        assert other.find is not None
        nearest, namesakes = suggestions.nearest_entities(
            self.entities, other.find, entity.source, _referred_to(entity), is_bound=True
        )
        options = [*namesakes, *self._link_entity(entity, other)]
        fixes = [replace(find, of=tuple(new if each == other.find else each for each in find.of)) for new in options]
        nearest = [each for each in nearest if each not in (entity.name, other.entity.name)]
        fact = ("SOURCE", "entities", "ENTITY", "fields", "FIELD", "is", "SOURCE/OTHER.KEY")
        doubts = [*_doubted_keys(entity, other.entity), *_doubted_keys(other.entity, entity)]
        advice = to_settle(doubts[0]) if doubts else to_state("If a field of one holds the other's key,", *fact)
        raise FixableError(f"The map knows no relation between {pair}. {advice}", find, nearest, fixes)

    def _link_entity(self, entity: Entity, other: BoundFind) -> list[Find]:
        """Returns a find for the entity that both are related to, if there is exactly one."""

        def related(one: Entity) -> set[str]:
            return {*_referred_to(one), *(key for key, _ in self.entities.children(one))}

        shared = related(entity) & related(other.entity) - {entity.key, other.entity.key}
        return [Find(key, of=(other.find,), take="all") for key in shared if len(shared) == 1 and other.find]


def _known_keys(find: Find, entity: Entity) -> dict[str, Source]:
    if find.id is not None:
        return {ANY_KEY: Constant(literal(find.id), evidence="the find's id")}
    if find.is_me and entity.me is None and entity.keys:
        advice = to_state("If a tool says so,", entity.source, "me", "TOOL")
        return {ANY_KEY: UserInput(f"me in {entity.source}", f"Which {entity.name} is signed in? {advice}")}
    return {}


def _referred_to(entity: Entity) -> list[str]:
    """Returns the entities that this one has a foreign key to or is listed under, itself last."""
    listed = (key.entity for each in entity.lists for keys in each.signature.keys.values() for key in keys)
    above = dict.fromkeys([*entity.parents, *listed, *(each.other for each in foreign_keys(entity))])
    return sorted(above, key=lambda key: key == entity.key)


def _relations(entity: Entity, other: BoundFind) -> list[Relation]:
    """Returns the entity's relations to another. For the signed-in user, they include that user's own lists."""
    found = relations(entity, other.entity)
    own = [each.name for each in entity.lists if each.returns.own] if other.is_me else []
    for name in dict.fromkeys("" if each == MINE else each for each in own):
        same = next((each for each in found if each.list_name == name), None)
        plain = same or Relation(other.entity.key, name or MINE, list_name=name)
        found = [replace(plain, is_own=True), *(each for each in found if each is not same)]
    return found


def _doubted_rival(entity: Entity, other: Entity, relation: Relation) -> str:
    """Returns advice if a role such as `creator` is the only relation just because another field is in doubt."""
    is_role = relation.forward and not relation.is_parent and not relation.has_name(other.name)
    return next(map(to_settle, _doubted_keys(entity, other)), "") if is_role else ""


def _doubted_keys(entity: Entity, other: Entity) -> list[Json]:
    """Returns the doubts that a field of the entity is a foreign key to the other. Both entities list such a doubt."""
    own = (each for each in entity.doubts if each["path"][:3] == ["entities", entity.name, "fields"])
    return [each for each in own if each in other.doubts and entity is not other]


def _rank(relation: Relation, entity: Entity) -> tuple[bool, bool, bool]:
    """Returns a sort key: first a relation named for the other entity, then one with an address of its own."""
    has_address = any(each.name == relation.list_name and each.signature.required for each in entity.lists)
    return not relation.has_name(short(relation.other)), not has_address, not relation.forward
