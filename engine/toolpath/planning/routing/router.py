"""The second pass: chooses the cheapest sound route to a bound find's rows.

The route query has judged and ordered each entity's access paths. `Router._tiers` says which of them may serve a find,
`strategies.py` builds a route through each, and `Router._best` picks one.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from toolpath.planning.binding.bound import ANY_KEY, BoundFind, Comparison, Projection, SemiJoin
from toolpath.planning.parameters import is_field_reference
from toolpath.planning.plan import Alternative
from toolpath.planning.routing.parents import keyed_scan, names_parent
from toolpath.planning.routing.refusals import no_route
from toolpath.planning.routing.route import NoRoute, Route
from toolpath.planning.routing.scope import CallScope, restrict_to_parents, with_shared_parents
from toolpath.planning.routing.strategies import by_foreign_key, by_key, by_list, by_scan
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source
from toolpath.query.references import literal
from toolpath.weights.planning import LONGEST_CHAIN
from toolpath_ingest.model.map import MINE

Tier = list[Callable[[], Route]]


class Router:
    """Routes the finds of one argument, each once."""

    def __init__(self, entities: EntityMap, scope: CallScope) -> None:
        self.entities = entities
        self.scope = scope
        self._outcomes: dict[tuple[BoundFind, frozenset[Key], bool], Route | NoRoute] = {}
        self._stack: list[BoundFind] = []  # the finds that are being routed, the outermost first
        self._for_parent: dict[str, Router] = {}

    def to(self, bound: BoundFind, wanted: set[Key], *, needs_row: bool = False) -> Route:
        """Returns a route that gives the `wanted` keys of every row. With `needs_row`, it reads the rows too."""
        if own := next((key for key, each in self.scope.parents.items() if bound.find and each.find is bound.find), ""):
            return self._without(own).to(bound, wanted, needs_row=needs_row)
        implicit = [each.entity for each in self._stack if each.find is None]
        if bound.find is None and (implicit.count(bound.entity) > 1 or len(implicit) > LONGEST_CHAIN):
            raise NoRoute(f"The lookups for {bound.entity.name} would form a cycle, or be too many.")
        task = bound, frozenset(wanted), needs_row
        if task not in self._outcomes:
            # This holds until the route is known, so a route that needs itself fails.
            self._outcomes[task] = NoRoute(f"The lookups for {bound.entity.name} would form a cycle.", bound.find)
            self._stack.append(bound)
            try:
                self._outcomes[task] = self._best(self._normalised(bound, wanted), wanted, needs_row)
            except NoRoute as failure:
                self._outcomes[task] = failure
            finally:
                self._stack.pop()
        if isinstance(outcome := self._outcomes[task], NoRoute):
            raise outcome
        return outcome

    def by_relation_list(self, entity: Entity, join: SemiJoin, wanted: set[Key]) -> Route | None:
        """Returns the route through a relation's own list, such as a team's members, if there is one."""
        bound, names = BoundFind(entity, (join,), "any"), {join.relation.list_name, *[MINE] * join.relation.is_own}
        for access in (each for each in entity.lists if each.name in names):
            try:
                if join not in (scan := keyed_scan(self, bound, access)).predicates:
                    return by_scan(self, bound, wanted, access, scan)
            except NoRoute:
                continue
        return None

    def within(self, parents: Collection[str]) -> "Router":
        """Returns a router that keeps only these of the call's parents, and those that no list could enumerate."""
        entities, given = self.entities, self.scope.parents
        kept = {key: each for key, each in given.items() if key in parents or not entities[key].is_listed}
        return self if len(kept) == len(given) else Router(entities, replace(self.scope, parents=kept))

    def field_of_me(self, signature: Signature, place: str) -> Source | None:
        """Returns a parameter's value, if the map fills it with a field of the signed-in user."""
        value = signature.facts(place).value
        if not is_field_reference(value) or not value.startswith("$me."):
            return None
        me = self.entities.me(signature.tool.source)
        key = Key(me.key, value.removeprefix("$me."))
        return self.to(BoundFind(me, is_me=True), {key}).source(key)

    def _without(self, parent: str) -> "Router":
        """Returns the router for a parent's own find, whose inner finds do not lie under that parent."""
        if parent not in self._for_parent:
            others = {key: each for key, each in self.scope.parents.items() if key != parent}
            self._for_parent[parent] = Router(self.entities, replace(self.scope, parents=others))
        return self._for_parent[parent]

    def _normalised(self, bound: BoundFind, wanted: set[Key]) -> BoundFind:
        bound = with_shared_parents(self.entities, restrict_to_parents(self.entities, bound, self.scope.parents))
        return replace(bound, keys={_id_field(bound, wanted): bound.keys[ANY_KEY]}) if ANY_KEY in bound.keys else bound

    def _best(self, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Route:
        """Returns the cheapest route of the first tier that has any."""
        failures: list[NoRoute] = []
        for tier in self._tiers(bound, wanted, needs_row):
            routes = []
            for build in tier:
                try:
                    routes.append(build())
                except NoRoute as failure:
                    failures.append(failure)
            if routes:
                return _with_alternatives(sorted(routes, key=lambda route: route.cost))
        raise no_route(bound, failures)

    def _tiers(self, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Iterator[Tier]:
        """Yields the routes to try, in tiers. A later tier takes more requests, or rests on less."""
        entity = bound.entity
        fields = [key.field for key in wanted if key.entity == entity.key]

        def with_keys(keys: dict[str, Source]) -> Tier:
            return [partial(by_key, self, replace(bound, name=None, keys=keys), wanted, needs_row)] if keys else []

        def scans(find: BoundFind, accesses: list[AccessPath]) -> Tier:
            return [partial(by_list, self, find, wanted, each) for each in accesses if self.scope.allows(each, fields)]

        # The key is known.
        if bound.keys:
            yield [partial(by_key, self, bound, wanted, needs_row)]
            tests = (Comparison((path,), "eq", source) for path, source in bound.keys.items())
            bound = replace(bound, keys={}, where=(*tests, *bound.where), is_me=False)
        if bound.is_me:
            yield scans(bound, [each for each in entity.accesses if _shows_me(each, entity)])
            return
        yield with_keys(_compound_key_in_name(bound))

        # The find names the parent of a list, or a row that refers to the wanted one.
        lists = [each for each in entity.lists if _may_serve(each, bound)]
        direct = [each for each in lists if names_parent(bound, each)]
        references = [(join, *pair) for join in bound.joins for pair in join.relation.backward if not bound.list_name]
        yield [
            *(partial(by_foreign_key, self, bound, wanted, needs_row, *each) for each in references),
            *scans(bound, direct),
        ]

        # The predicates spell out a key. That beats asking the user for a parent, but not a scan, which ignores case.
        by_predicates: Tier = [partial(by_key, self, each, wanted, needs_row) for each in _keyed_by_predicates(bound)]
        if not entity.is_listed:
            yield by_predicates

        # A list is read under every parent.
        others = [each for each in lists if each not in direct]
        self.entities.load(key.entity for each in others for key in each.signature.needs)
        yield scans(bound, others)

        # A named list shows too little for the predicates, so it is joined with the plain list.
        needs_list_order = not bound.sort and (isinstance(bound.take, int) or bound.skip)
        is_tested = bound.sort or bound.name or len(bound.where) > len(bound.joins)
        if bound.list_name and len(entity.keys) == 1 and not entity.within and is_tested and not needs_list_order:
            yield scans(_joined_with_plain_list(bound), entity.plain_lists)

        # Nothing lists the rows, but the predicates or the name spell out a key.
        if entity.is_listed:
            yield by_predicates
        name_keys = [path for path in entity.facts.name or () if path in (*fields, *entity.keys)]
        if bound.name is not None and name_keys:
            yield with_keys({name_keys[0]: Constant(literal(bound.name), evidence="the name, which is a key")})


def _may_serve(access: AccessPath, bound: BoundFind) -> bool:
    """Returns whether a list may serve a find. The find must name a named list, and a single row is a last resort."""
    entity, relations = bound.entity, [each.relation for each in bound.joins]
    is_mine = any(each.is_own for each in relations)
    if bound.parent_kind and not access.places_of(bound.parent_kind) and any(map(access.places_of, entity.within)):
        return False
    names = {bound.list_name} if bound.list_name else {"", *(each.list_name for each in relations), *[MINE] * is_mine}
    if access.name not in names or access.name or access.returns.covers != "one":
        return access.name in names
    if access.returns.own:
        return is_mine
    others = [*(each for each in entity.lists if each.returns.covers != "one"), *entity.reads]
    parents = [each.other for each in relations if access.places_of(each.other)]
    return not any(each.places_of(parent) for each in others for parent in parents) if parents else not others


def _joined_with_plain_list(bound: BoundFind) -> BoundFind:
    named = BoundFind(bound.entity, tuple(bound.joins), "any", list_name=bound.list_name, find=bound.find)
    is_on_it = Comparison((bound.entity.keys[0],), "eq", Projection(named, bound.entity.keys[0]))
    return replace(bound, list_name="", where=(is_on_it, *(each for each in bound.where if each not in bound.joins)))


def _compound_key_in_name(bound: BoundFind) -> dict[str, Source]:
    """Returns the parts of a compound key that a name such as `acme/site` spells out."""
    parts, facts = (bound.name or "").split("/"), bound.entity.facts
    for key in facts.key or ():
        if isinstance(key, list) and key[-1] in (facts.name or ()) and len(key) == len(parts) > 1 and all(parts):
            values = (Constant(literal(part), evidence="a part of the name") for part in parts)
            return dict(zip(key, values, strict=True))
    return {}


def _keyed_by_predicates(bound: BoundFind) -> Iterator[BoundFind]:
    """Yields the find for each key that its equalities give in full, with its name as a part if need be."""
    equalities = [each for each in bound.where if isinstance(each, Comparison) and each.operator == "eq"]
    equalities = [each for each in equalities if type(each.value) in (str, int) and not each.counts]
    by_field = {path: each for each in equalities for path in each.fields}
    for key in bound.entity.facts.key or ():
        parts = [key] if isinstance(key, str) else key
        values = {path: by_field[path].value for path in parts if path in by_field}
        named = [path for path in parts if path not in values and path in bound.entity.name_fields and bound.name][:1]
        if values and len(values) + len(named) == len(parts):
            values |= dict.fromkeys(named, bound.name)
            keys = {path: Constant(literal(each), evidence="the condition") for path, each in values.items()}
            answered = [by_field[path] for path in parts if path in by_field and len(by_field[path].fields) == 1]
            where = tuple(each for each in bound.where if each not in answered)
            yield replace(bound, keys={**keys}, where=where, name=None if named else bound.name)


def _shows_me(access: AccessPath, entity: Entity) -> bool:
    return access.signature.name == entity.me and access.signature.effect == "read" and "[]" not in access.returns.at


def _id_field(bound: BoundFind, wanted: set[Key]) -> str:
    """Returns the key that a find's `id` means: the usual one, or else the first that can hold its value."""
    entity, source = bound.entity, bound.keys[ANY_KEY]
    asked = [key.field for key in sorted(wanted) if key.entity == entity.key]
    if not isinstance(source, Constant) and asked:  # the user will be asked for just that key
        return asked[0]
    value = source.value if isinstance(source, Constant) else 0

    def mismatch(path: str) -> tuple[bool, bool]:
        is_numbered = entity.is_numeric(path)
        return is_numbered and not str(value).isdecimal(), isinstance(value, int) and not is_numbered

    if not (options := entity.id_fields or asked):
        raise NoRoute(f"The map knows no key of {entity.name}.", bound.find)
    return min(options, key=mismatch)


def _with_alternatives(routes: list[Route]) -> Route:
    best, *others = routes
    if best.rows is None:
        return best
    rivals = [each.rows for each in others if each.rows and each.rows.invocation is not best.rows.invocation]
    ranked = (
        Alternative(tool=each.invocation.signature.name, path=each.at, score=-rank)
        for rank, each in enumerate(rivals[:3], 1)
    )
    return replace(best, rows=replace(best.rows, alternatives=tuple(ranked)))
