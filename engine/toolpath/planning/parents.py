"""Fills the keys that a list takes: from the find's ties, from the call, or with every parent in turn."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from toolpath.planning.binding import Binder
from toolpath.planning.bound import Bound, Comparison, Test, Tie
from toolpath.planning.entities import Access, Entity, Key, short
from toolpath.planning.fields import fields_called
from toolpath.planning.parameters import in_form
from toolpath.planning.relations import MINE, foreign_keys
from toolpath.planning.route import Cost, NoRoute, Route
from toolpath.planning.scope import Scope
from toolpath.planning.sources import Constant, Source
from toolpath.planning.suggestions import fact
from toolpath.query.finds import Find
from toolpath.query.references import literal


@dataclass
class Filled:
    """`rest` are the find's tests that the keys do not answer."""

    rest: list[Test]
    arguments: dict[str, Source] = field(default_factory=dict)
    held: dict[Key, Source] = field(default_factory=dict)
    columns: dict[Key, str] = field(default_factory=dict)
    cost: Cost = field(default_factory=Cost)
    is_own: bool = False


class Parents:
    def __init__(self, binder: Binder, scope: Scope, route: Callable[[Bound, set[Key]], Route]) -> None:
        self._binder = binder
        self._entities = binder.entities
        self._scope = scope
        self._route = route

    def are_named(self, bound: Bound, access: Access) -> bool:
        """Whether the find says which parent is meant, so that none is enumerated."""
        places = access.signature.in_order(access.signature.required)
        return not places or self._tie_for(bound.ties, access, places[-1]) is not None

    def fill(self, bound: Bound, access: Access) -> Filled:
        signature, filled = access.signature, Filled(list(bound.where))
        name = "" if access.name == MINE else access.name
        if access.returns.own and (
            tie := next((t for t in bound.ties if t.relation.is_own and t.relation.listed == name), None)
        ):
            filled.rest.remove(tie)
            filled.is_own = True
        required = signature.in_order(signature.required)
        optional = [place for place in signature.keys if place not in required]
        # A key that is unique only within a parent must bring that parent along, so it comes first.
        early = [place for place in optional if self._entities_of(access, place, bound)]
        for place in [
            *early,
            *reversed(required),
            *(each for each in reversed(signature.in_order(optional)) if each not in early),
        ]:
            if place not in filled.arguments:
                self._fill(bound, access, place, filled)
        is_consumed = filled.is_own or any(t.relation.listed == access.name for t in bound.ties if t not in filled.rest)
        if access.name and access.name != bound.listed and not is_consumed:
            raise NoRoute(f"{signature.name} lists only `{access.name}`.", bound.find)
        return filled

    def _entities_of(self, access: Access, place: str, bound: Bound) -> bool:
        tie = self._tie_for(bound.ties, access, place)
        return tie is not None and bool(tie.other.entity.within) and not tie.relation.is_belonging

    def _fill(self, bound: Bound, access: Access, place: str, filled: Filled) -> None:
        signature = access.signature
        ties = [each for each in filled.rest if isinstance(each, Tie)]
        tie, is_required = self._tie_for(ties, access, place), place in signature.required
        if tie is None and not is_required:
            return
        parent = tie.other if tie else self._from_condition(bound, access, place) or self._unnamed(bound, access, place)
        is_parent = tie is None or tie.relation.is_belonging
        # The find's ties to the parent's own ancestors narrow the parent.
        above = [each for each in ties if each is not tie and each.relation.is_belonging and is_parent]
        moved = [(each, self._binder.belonging(parent.entity, each.other.entity)) for each in above]
        upward = [
            Tie(relation, each.other) for each, relation in moved if relation and each.other.entity is not parent.entity
        ]
        parent = with_ties(parent, upward)
        keys = self._keys(
            access,
            place,
            parent,
            filled,
            tied={each.relation.other for each in ties} - {t.relation.other for t in upward},
        )
        route = self._route(parent, set(keys.values()))
        is_tested = tie is not None and bool(tie.relation.forward) and signature.location(place) != "path"
        is_shown = tie is not None and any(
            bound.entity.column(path, access.returns) for path, _ in tie.relation.forward
        )
        if not is_required and route.is_several and is_shown:
            return  # one scan and a join are cheaper than a scan for each
        for other in signature.required:  # a parent's route may have passed through further keys of the list
            key = next((key for key in signature.keys[other] if key in route.held or key in route.columns), None)
            is_free = other not in filled.arguments and not self._tie_for(ties, access, other)
            keys |= {other: key} if key and is_free and is_parent and other not in keys else {}
        for each, key in keys.items():
            source = route.source(key)
            assert source is not None
            filled.arguments[each] = (
                in_form(source, signature, each) if not source.is_several or signature.facts(each).form else source
            )
            if is_parent or key.entity != parent.entity.key or (tie and tie.relation.listed is not None):
                filled.held[key] = source
                filled.columns |= {} if signature.facts(each).form else {key: f"^{each}"}
        if is_parent:
            filled.held = {key: source for key in route.keys if (source := route.source(key))} | filled.held
        filled.cost = filled.cost.after(route.cost)
        done = [each for each, relation in moved if relation and each.other.entity is not parent.entity]
        done += [tie] if tie and not (is_tested and is_shown and not access.name) else []
        filled.rest = [each for each in filled.rest if each not in done]
        filled.cost = filled.cost._replace(unpushed=filled.cost.unpushed - (tie is not None))

    def _keys(self, access: Access, place: str, parent: Bound, filled: Filled, tied: set[str]) -> dict[str, Key]:
        """The key for this place, and for each other required one that the same row or its parents settle."""
        signature, own = access.signature, parent.entity.key
        kin = {own, *(key for key in self._entities.ancestors(parent.entity) if key not in tied)}
        keys: dict[str, Key] = {}
        for each in [place, *signature.required]:
            options = [key for key in signature.keys[each] if key.entity in ({own} if each == place else kin)]
            options.sort(key=lambda key: key.field not in parent.given)
            if options and each not in filled.arguments and (each == place or options[0] not in keys.values()):
                keys.setdefault(each, options[0])
        return keys

    def _tie_for(self, ties: list[Tie], access: Access, place: str) -> Tie | None:
        signature = access.signature
        filters, taken = signature.facts(place).filters, {key.entity for key in signature.keys[place]}
        is_address = place in signature.required or signature.facts(place).widest is not None
        for tie in ties:
            relation = tie.relation
            is_its_field = any(path == filters for path, _ in relation.forward)
            is_its_list = relation.listed == access.name or (relation.is_belonging and is_address)
            is_plain = filters is None or (not relation.forward and bool(access.name))
            if relation.other in taken and (is_its_field or (is_its_list and is_plain)):
                return tie
        return None

    def _from_condition(self, bound: Bound, access: Access, place: str) -> Bound | None:
        """A condition on the very field that a required key stands for."""
        key, filters = access.signature.keys[place][0], access.signature.facts(place).filters
        for test in bound.where:
            is_on_it = isinstance(test, Comparison) and test.fields == (filters,) and test.operator == "eq"
            if isinstance(test, Comparison) and is_on_it and isinstance(test.value, str | int):
                return Bound(self._entities[key.entity], given={key.field: Constant(literal(test.value))})
        return None

    def _unnamed(self, bound: Bound, access: Access, place: str) -> Bound:
        """The parent in the call's other arguments, else one that the caller knows, else every one."""
        signature, keys = access.signature, access.signature.keys[place]
        named = next((self._scope.parents[key.entity] for key in keys if key.entity in self._scope.parents), None)
        if named and named.entity is not bound.entity:
            return named
        parent = self._entities[keys[0].entity]
        if known := self._scope.known.value_for(signature.tool, place, str(keys[0])):
            return Bound(parent, given={keys[0].field: known})
        is_asking = bound.take == "ask" or bound.is_implied
        if not is_asking and not _adds_up(bound.entity, access, place):
            belongs = fact(bound.entity.source, "entities", bound.entity.name, "belongs_to", parent.name)
            message = f"{signature.name} lists those of one {parent.name}. Name it under `of`, or if each has one, "
            message += f"state: {belongs}"
            raise NoRoute(message, bound.find, fixes=self._of_me(bound, parent))
        return implied(parent, self._scope, "one" if is_asking else "any")

    def _of_me(self, bound: Bound, parent: Entity) -> list[Find]:
        is_me = any(each.signature.name == parent.me for each in parent.accesses)
        return [replace(bound.find, of=(*bound.find.of, Find("me")))] if bound.find and is_me else []


def implied(entity: Entity, scope: Scope, take: str) -> Bound:
    """The find for a thing that nobody named. The caller's `entities` narrow it where they name its fields."""
    tests = [
        Comparison((found[0],), "eq", value)
        for name, value in scope.known.entities.items()
        if isinstance(value, str | int | float) and len(found := fields_called(entity, name)) == 1
    ]
    chosen = "one" if tests or take == "one" else "any" if take == "any" else "ask"
    return Bound(entity, tuple(tests), chosen, is_implied=take != "any")  # type: ignore[arg-type]


def with_ties(bound: Bound, ties: list[Tie]) -> Bound:
    new = [tie for tie in ties if not any(each.other is tie.other for each in bound.ties)]
    return replace(bound, where=(*new, *bound.where)) if new else bound


def _adds_up(entity: Entity, access: Access, place: str) -> bool:
    """Whether this list, read under every parent, has every row."""
    parent = access.signature.keys[place][0].entity
    if parent == entity.key or (parent in entity.within and len(entity.within) > 1):
        return False
    if access.name or parent in entity.parents:
        return True
    lists = [each.signature for each in entity.lists if not each.name and each.signature.required]
    parents = {each.keys[each.in_order(each.required)[-1]][0].entity for each in lists}
    paths = [path for each in foreign_keys(entity) if each.other == parent for path, _ in each.forward]
    filters = access.signature.facts(place).filters
    links = [filters] if filters else [path for path in paths if short(parent) in path.lower()]
    return parents == {parent} and not entity.parents and not any("[]" in p or entity.field(p).nullable for p in links)
