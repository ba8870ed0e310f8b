"""The first pass: binds each name in a find to the map, or raises Misfit with the nearest real names."""

from collections.abc import Sequence
from dataclasses import replace

from toolpath.planning.bound import ANY_KEY, Bound, Tie
from toolpath.planning.conditions import Conditions
from toolpath.planning.entities import Entities, Entity, short
from toolpath.planning.relations import MINE, Relation, default_relation, foreign_keys, relations
from toolpath.planning.sources import Constant
from toolpath.planning.suggestions import Misfit, as_entity, likely, nearest, qualified
from toolpath.query.finds import Find
from toolpath.query.references import literal
from toolpath_ingest.text.words import canonical


class Binder:
    def __init__(self, entities: Entities) -> None:
        self.entities = entities

    def bind(self, find: Find, source: str, expected: Sequence[str] = ()) -> Bound:
        """`source` is looked in first, or with "" every source. The `expected` entities win a shared name."""
        entity = self.entities.me(source) if find.is_me else self._entity(find, source, expected)
        conditions = Conditions(self.entities, entity, find, self.bind)
        ties, listed = self._ties(find, entity)
        return Bound(
            entity,
            where=(*ties, *conditions.bound()),
            take=find.take,
            given={} if find.id is None else {ANY_KEY: Constant(literal(find.id), evidence="the find's id")},
            name=find.name,
            search=find.search,
            listed=listed,
            sort=conditions.sort(),
            skip=find.skip,
            is_me=find.is_me,
            find=find,
        )

    def _entity(self, find: Find, source: str, expected: Sequence[str]) -> Entity:
        stated, _, name = find.kind.rpartition("/")
        self.entities.load(expected, [name], [stated or source])
        fitting = [each for each in map(self.entities.__getitem__, expected) if canonical(name) in each.names]
        found = [each for each in fitting if stated in ("", each.source)] or self.entities.named(name, stated or source)
        if not found and not stated:
            found = self.entities.named(name, "")
        found = [each for each in found if canonical(each.name) == canonical(name)] or found
        if len(found) > 1 and not fitting:
            keys = [each.key for each in found]
            message = f"`{find.kind}` could be any of several entities."
            raise Misfit(message, find, keys, [replace(find, kind=key) for key in keys])
        if not found:
            raise self.unknown_entity(find, stated or source, expected)
        return found[0]

    def unknown_entity(self, find: Find, source: str, expected: Sequence[str], message: str = "") -> Misfit:
        keys = dict.fromkeys([*expected, *(self.entities.all_keys(source) or self.entities.all_keys(""))])
        names = {short(key) if key.startswith(f"{source}/") else key: key for key in keys}
        scores = nearest(self.entities.session, find.kind, names)
        for name, key in names.items():  # where an order is due, a word that is like no entity's may well mean one
            scores[name] += 0.2 * (key in expected)
        scores = dict(sorted(scores.items(), key=lambda pair: -pair[1]))
        options = dict.fromkeys([*likely(scores)[:3], *(name for name, key in names.items() if key in expected)])
        fixes = []
        for name in options:
            made = as_entity(find, self.entities[names[name]], name)
            fixes += [each for each in made if name in likely(scores) or each != replace(find, kind=name)]
        return Misfit(message or f"The map has no entity `{find.kind}`.", find, list(scores), fixes)

    def _ties(self, find: Find, entity: Entity) -> tuple[list[Tie], str]:
        """Returns a tie for each `of`, and the named list, if `as` is one and no relation."""
        related = [*(each.other for each in foreign_keys(entity)), *entity.parents]
        related += [key.entity for each in entity.lists for keys in each.signature.keys.values() for key in keys]
        wanted = {canonical(each.kind.rpartition("/")[2]) for each in find.of}
        expected = [key for key in dict.fromkeys(related) if self._may_be_called(key, wanted)]
        ties, role = [], find.relation
        for each in find.of:
            try:
                other = self.bind(each, entity.source, expected)
            except Misfit as misfit:
                if misfit.find == each and not self.entities.named(each.kind.rpartition("/")[2], ""):
                    raise self.unknown_entity(each, entity.source, [*dict.fromkeys(related)]) from None
                raise
            found = self._relations(entity, other)
            named = next((one for one in found if role and one.is_called(role)), None)
            role = None if named else role
            if role and not self._list_called(entity, role) and each is find.of[-1]:
                raise self._unknown_relation(find, entity, role, found)
            ties.append(Tie(named or self._default(find, entity, other, found), other))
        if role and not self._list_called(entity, role):
            raise self._unknown_relation(find, entity, role, [])
        return ties, self._list_called(entity, role) if role else ""

    def _may_be_called(self, key: str, names: set[str]) -> bool:
        """Spares fetching every related entity. One that only `also` names is found by name instead."""
        return canonical(short(key)) in names or any(canonical(short(key)).endswith(name) for name in names)

    def _relations(self, entity: Entity, other: Bound) -> list[Relation]:
        found = relations(entity, other.entity)
        own = [each.name for each in entity.lists if each.returns.own] if other.is_me else []
        for name in dict.fromkeys("" if each == MINE else each for each in own):
            same = next((each for each in found if each.listed == name), None)
            plain = same or Relation(other.entity.key, name or MINE, listed=name)
            found = [replace(plain, is_own=True), *(each for each in found if each is not same)]
        return found

    def _default(self, find: Find, entity: Entity, other: Bound, found: list[Relation]) -> Relation:
        if relation := default_relation(entity, other.entity, found):
            return relation
        if not any(each.forward or each.backward for each in found) and (via := self.ancestry(entity, other.entity)):
            return via
        pair = f"{entity.name} and {other.entity.name}"
        if names := list(dict.fromkeys(each.listed or each.inverse or each.name for each in _likeliest(found))):
            fixes = [replace(find, relation=name) for name in names if find.relation is None]
            raise Misfit(f"Say with `as` which relation of {pair} is meant.", find, names, fixes)
        raise Misfit(f"The map knows no relation between {pair}.", find, fixes=self._through(find, entity, other))

    def ancestry(self, entity: Entity, ancestor: Entity, depth: int = 3) -> Relation | None:
        """The relation to a grandparent, through the parent that belongs to it."""
        plain = [each.signature for each in entity.lists if not each.name]
        above = [*entity.parents, *(each.keys[place][0].entity for each in plain for place in each.required)]
        for key in dict.fromkeys(above) if depth and entity is not ancestor else ():
            if key not in (entity.key, ancestor.key) and self.belonging(self.entities[key], ancestor, depth - 1):
                return Relation(ancestor.key, ancestor.name, via=key)
        return None

    def belonging(self, entity: Entity, parent: Entity, depth: int = 3) -> Relation | None:
        """The relation by which an entity belongs to a parent or a grandparent."""
        found = [each for each in relations(entity, parent) if entity is not parent]
        namesakes = (each for each in found if each.forward and canonical(each.name) in parent.names)
        direct = next((each for each in found if each.is_belonging), None) or next(namesakes, None)
        return direct or self.ancestry(entity, parent, depth)

    def _through(self, find: Find, entity: Entity, other: Bound) -> list[Find]:
        """The find by way of an entity that both are related to."""
        between = {each.other for each in foreign_keys(entity)} & {
            key for key, _ in self.entities.children(other.entity)
        }
        between |= {key for key, _ in self.entities.children(entity)} & {
            *(each.other for each in foreign_keys(other.entity)),
            *(key for key, _ in self.entities.children(other.entity)),
        }
        assert other.find is not None
        steps = [Find(key, of=(other.find,), take="all") for key in between - {entity.key, other.entity.key}]
        rest = [each for each in find.of if each != other.find]
        return [replace(find, of=(*rest, step)) for step in steps] if len(steps) == 1 else []

    def _list_called(self, entity: Entity, name: str) -> str:
        return next((each.name for each in entity.lists if each.name and canonical(each.name) == canonical(name)), "")

    def _unknown_relation(self, find: Find, entity: Entity, role: str, found: list[Relation]) -> Misfit:
        names = [*(each.listed or each.inverse or each.name for each in found), *(each.name for each in entity.lists)]
        scores = nearest(self.entities.session, role, filter(None, names))
        fixes = qualified(replace(find, relation=None), entity, role)
        fixes += [replace(find, relation=name) for name in likely(scores)]
        return Misfit(f"{entity.name} has no relation or list `{role}`.", find, list(scores), fixes)


def _likeliest(found: list[Relation]) -> list[Relation]:
    return sorted(found, key=lambda each: (each.listed is None, not each.forward))
