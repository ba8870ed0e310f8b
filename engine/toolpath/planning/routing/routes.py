"""The second pass: the best of the sound routes to a bound find's rows. The route query offers the access paths."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import get_args

from toolpath.planning.binding.bound import ANY_KEY, BoundFind, Comparison, Projection, SemiJoin, with_semi_joins
from toolpath.planning.parameters import is_field_reference
from toolpath.planning.plan import Alternative
from toolpath.planning.routing.missing_facts import unshown
from toolpath.planning.routing.parents import keyed_scan, names_parent
from toolpath.planning.routing.refusals import no_route
from toolpath.planning.routing.route import Cost, NoRoute, Route
from toolpath.planning.routing.scans import PlannedScan, plan_scan
from toolpath.planning.routing.scope import CallScope, joins_to_same_parents, restrict_to_parents, with_shared_parents
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source
from toolpath.query.columns import OUTER, usual_key
from toolpath.query.items import Take
from toolpath.query.references import literal
from toolpath.weights.planning import LONGEST_CHAIN
from toolpath_ingest.model.map import MINE, Evidence, Returns

Attempt = Callable[[], Route]


class Router:
    """Routes the finds of one argument, each once."""

    def __init__(self, entities: EntityMap, scope: CallScope) -> None:
        self.entities = entities
        self.scope = scope
        self._found: dict[tuple[BoundFind, frozenset[Key], bool], Route | NoRoute] = {}
        self._trail: list[BoundFind] = []
        self._apart: dict[str, Router] = {}

    def to(self, bound: BoundFind, wanted: set[Key], *, needs_row: bool = False) -> Route:
        """A route that gives each of `wanted` for every row. With `needs_row`, keys alone will not do."""
        if own := next((key for key, each in self.scope.parents.items() if bound.find and each.find is bound.find), ""):
            return self._without(own).to(bound, wanted, needs_row=needs_row)
        unasked = [each.entity for each in self._trail if each.find is None]
        if bound.find is None and (unasked.count(bound.entity) > 1 or len(unasked) > LONGEST_CHAIN):
            raise NoRoute(f"The lookups for {bound.entity.name} would go round in a circle, or be too many.", None)
        task = bound, frozenset(wanted), needs_row
        if task not in self._found:
            # This stands until the route is known, so a route that needs itself fails.
            self._found[task] = NoRoute(f"The lookups for {bound.entity.name} would go round in a circle.", bound.find)
            self._trail.append(bound)
            try:
                self._found[task] = self._best(self._normalised(bound, wanted), wanted, needs_row)
            except NoRoute as failure:
                self._found[task] = failure
            finally:
                self._trail.pop()
        if isinstance(outcome := self._found[task], NoRoute):
            raise outcome
        return outcome

    def listed(self, entity: Entity, semi_join: SemiJoin, wanted: set[Key]) -> Route | None:
        """The route that reads a relation's own list, if there is one."""
        bound, names = (
            BoundFind(entity, (semi_join,), "any"),
            {semi_join.relation.listed, *[MINE] * semi_join.relation.is_own},
        )
        for access in (each for each in entity.lists if each.name in names):
            try:
                if semi_join not in (scan := keyed_scan(self, bound, access)).tests:
                    return self._through(bound, self._priced(scan), wanted)
            except NoRoute:
                continue
        return None

    def within(self, parents: Collection[str]) -> "Router":
        """Routes that keep to only these of the call's parents, and to those that no list could stand in for."""
        entities, given = self.entities, self.scope.parents
        kept = {key: each for key, each in given.items() if key in parents or not entities[key].is_listed}
        return self if len(kept) == len(given) else Router(entities, replace(self.scope, parents=kept))

    def field_of_me(self, signature: Signature, place: str) -> Source | None:
        """The value of a parameter that the map fills with a field of the signed-in user."""
        value = signature.facts(place).value
        if not is_field_reference(value) or not value.startswith("$me."):
            return None
        me = self.entities.me(signature.tool.source)
        key = Key(me.key, value.removeprefix("$me."))
        return self.to(BoundFind(me, is_me=True), {key}).source(key)

    def _without(self, parent: str) -> "Router":
        """The routes for a parent's own find, whose inner finds do not lie under that parent."""
        if parent not in self._apart:
            others = {key: each for key, each in self.scope.parents.items() if key != parent}
            self._apart[parent] = Router(self.entities, replace(self.scope, parents=others))
        return self._apart[parent]

    def _normalised(self, bound: BoundFind, wanted: set[Key]) -> BoundFind:
        bound = with_shared_parents(self.entities, restrict_to_parents(self.entities, bound, self.scope.parents))
        if ANY_KEY not in bound.given:
            return bound
        return replace(bound, given={_id_field(bound, wanted): bound.given[ANY_KEY]})

    def _best(self, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Route:
        failures: list[NoRoute] = []
        for attempts in self._tiers(bound, wanted, needs_row):
            routes = []
            for attempt in attempts:
                try:
                    routes.append(attempt())
                except NoRoute as failure:
                    failures.append(failure)
            if routes:
                return _with_alternatives(sorted(routes, key=lambda route: route.cost))
        raise no_route(bound, failures)

    def _tiers(self, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Iterator[Iterable[Attempt]]:
        """Yields the routes to try, in tiers. Each takes more requests, and is tried only if the last has none."""
        entity = bound.entity
        if bound.given:
            yield [partial(self._in_hand, bound, wanted, needs_row)]
            tests = (Comparison((path,), "eq", source) for path, source in bound.given.items())
            bound = replace(bound, given={}, where=(*tests, *bound.where), is_me=False)
        fields = [key.field for key in wanted if key.entity == entity.key]
        if bound.is_me:
            shown = (each for each in entity.accesses if _shows_me(each, entity) and self.scope.allows(each, fields))
            yield (partial(self._list, bound, wanted, each) for each in shown)
            return
        if parts := _key_in_name(bound):
            yield [partial(self._in_hand, replace(bound, name=None, given=parts), wanted, needs_row)]
        lists = [each for each in entity.lists if _may_serve(each, bound) and self.scope.allows(each, fields)]
        named = [each for each in lists if names_parent(bound, each)]
        mentions = [
            (semi_join, *pair)
            for semi_join in bound.semi_joins
            for pair in semi_join.relation.backward
            if not bound.listed
        ]
        yield [
            *(partial(self._mention, bound, wanted, needs_row, *each) for each in mentions),
            *(partial(self._list, bound, wanted, each) for each in named),
        ]
        others = [each for each in lists if each not in named]
        self.entities.load(key.entity for each in others for key in each.signature.needs)
        yield [partial(self._list, bound, wanted, each) for each in others]
        needs_its_order = not bound.sort and (isinstance(bound.take, int) or bound.skip)
        is_tested = bound.sort or bound.name or len(bound.where) > len(bound.semi_joins)
        if bound.listed and len(entity.keys) == 1 and not entity.within and is_tested and not needs_its_order:
            yield (partial(self._list, _as_join(bound), wanted, each) for each in entity.plain_lists)
        spelled = [path for path in entity.facts.name or () if path in (*fields, *entity.keys)]
        if bound.name is not None and spelled:
            given: dict[str, Source] = {spelled[0]: Constant(literal(bound.name), evidence="the name, which is a key")}
            yield [partial(self._in_hand, replace(bound, name=None, given=given), wanted, needs_row)]

    def _in_hand(self, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Route:
        """Returns the route for a find whose key is given. It reads the row itself at most."""
        entity = bound.entity
        held = {Key(entity.key, path): source for path, source in bound.given.items()}
        within = self.entities.enclosing(entity.key)
        above = [each for each in bound.semi_joins if each.relation.other in within and each.relation.is_parent]
        above.sort(key=lambda each: within.index(each.relation.other))
        if bound.listed or bound.search or bound.skip or len({each.relation.other for each in above}) < len(above):
            raise NoRoute("", None)
        rest = tuple(each for each in bound.where if each not in above)
        is_read = bool(rest or bound.name or needs_row) or any(key.entity == entity.key for key in wanted - set(held))
        base = Route(entity, held=held)
        if above:
            parent = with_semi_joins(
                above[0].other, joins_to_same_parents(self.entities, above[0].other.entity, above[1:])
            )
            kin = (parent.entity.key, *self.entities.ancestors(parent.entity.key))
            read = [key for each in entity.reads[:1] if is_read for key in each.signature.needs]
            needed = {key for key in (*wanted, *read) if key.entity in kin}
            if parent.find is not None and all(key.entity != parent.entity.key for key in needed):
                raise NoRoute("", None)  # no request would carry that parent, so a list has to test it
            usual = [path for path in parent.given if path] or usual_key(parent.entity.facts)
            route = self.to(parent, needed or {Key(parent.entity.key, path) for path in usual})
            if route.is_several:
                raise NoRoute("", None)
            base = Route(entity, held=route.sources(needed) | held, cost=route.cost)
        if not is_read and wanted <= set(base.held):
            return base
        return self._read(base, replace(bound, where=rest, given={}, sort=None), wanted)

    def _mention(
        self, bound: BoundFind, wanted: set[Key], needs_row: bool, semi_join: SemiJoin, path: str, target: str
    ) -> Route:
        """Returns the route through another entity's rows that hold this one, as an issue holds its labels."""
        entity, other = bound.entity, semi_join.other.entity
        is_object = path.endswith(f".{target}") and not other.field(path).last_segment_of
        holder = path.removesuffix(f".{target}") if is_object else path
        is_partial = any(each.returns.covers == "some" and each.returns.at.endswith(holder) for each in entity.accesses)
        is_polymorphic = len({key.entity for key in other.foreign_keys[path]}) > 1
        if bound.search or is_polymorphic or ("[]" in path and (is_partial or semi_join.relation.listed is not None)):
            raise NoRoute(f"The {holder} of a {other.name} may not be all of them.", bound.find)
        within = self.entities.enclosing(entity.key)
        if within and entity.is_full_name(target):  # its parents need not be the other's
            raise NoRoute("", None)
        above = {key for key in wanted if key.entity in within}
        outer = self.to(semi_join.other, {Key(other.key, path), *above}, needs_row=True)
        assert outer.rows is not None
        inside = [each for each in entity.facts.fields if is_object and f"{holder}.{each}" in other.facts.fields]
        shown = {each: each for each in inside if outer.column(Key(other.key, f"{holder}.{each}"))} or {target: "@"}
        sent_as = outer.columns.get(Key(entity.key, target)) if semi_join.relation.inverse == "" else None
        at = holder if is_object or "[]" in path else sent_as or str(outer.column(Key(other.key, path)))
        returns = Returns(entity=entity.name, at=at, fields=shown, lacks=sorted(entity.facts.fields.keys() - shown))
        scan = PlannedScan(
            outer.rows, returns, [each for each in bound.where if each is not semi_join], cost=outer.cost
        )
        scan.held = {key: source for key, source in outer.sources(above).items() if key.entity in within}
        sent = {key: at for key, at in outer.columns.items() if at[0] == "^" and not at.startswith(OUTER)}
        scan.places = {key: at[1:] for key, at in sent.items() if key.entity in within}
        if outer.is_several and within and not scan.places:
            raise NoRoute(f"The {holder} of several {other.name} rows cannot be told apart.", bound.find)
        # Bare keys stand for rows only where nothing else shows the rows.
        reads_each = needs_row and bool(entity.reads or (entity.lists and not is_object))
        return self._through(bound, scan, wanted, reads_each=reads_each)

    def _list(self, bound: BoundFind, wanted: set[Key], access: AccessPath) -> Route:
        return self._through(bound, self._priced(keyed_scan(self, bound, access), bound), wanted)

    def _through(self, bound: BoundFind, scan: PlannedScan, wanted: set[Key], *, reads_each: bool = False) -> Route:
        """A scan, and then a read of each of its rows for whatever they cannot answer."""
        found = plan_scan(self, bound, scan, wanted)
        lacking = [key for key in sorted(wanted) if found.route.source(key) is None]
        if not (found.rest or lacking or reads_each):
            return found.route
        take: Take = "any" if bound.take == "any" else "all" if found.route.is_several else "one"
        try:
            return self._read(found.route, found.rest or BoundFind(bound.entity, take=take, find=bound.find), wanted)
        except NoRoute:
            where = scan.signature.name if scan.signature else scan.returns.at
            message = f"{where} cannot answer for {', '.join([*found.unanswered, *map(str, lacking)])}."
            names = bound.entity.name_fields if found.rest and found.rest.name is not None else []
            lacking += [Key(bound.entity.key, path) for path in names if not bound.entity.column(path, scan.returns)]
            missing = (
                unshown(bound.entity, scan.origin, lacking[0])
                if lacking and isinstance(scan.origin, AccessPath)
                else None
            )
            raise NoRoute(message, bound.find, missing=missing) from None

    def _read(self, base: Route, bound: BoundFind, wanted: set[Key]) -> Route:
        """One read for each of `base`'s rows."""
        routes = []
        for access in base.entity.reads:
            scan = PlannedScan(access, access.returns, list(bound.where), held=base.sources(wanted), cost=base.cost)
            for place in access.signature.required:
                if key := next((key for key in access.signature.keys[place] if base.source(key)), None):
                    scan.give(place, key, base.given(key))
            if len(scan.arguments) == len(access.signature.required):
                own = self._priced(scan).cost
                # A list's standing is not changed by the read that completes it.
                scan.cost = own if base.rows is None else base.cost._replace(fan_outs=own.fan_outs, lookups=own.lookups)
                try:
                    found = plan_scan(self, bound, scan, wanted)
                except NoRoute:
                    continue
                route = found.route.keys_from_row() if bound.where or bound.name else found.route
                routes += [route] * (found.rest is None and all(map(route.source, wanted)))
        if not routes:
            raise NoRoute("", None)
        return min(routes, key=lambda route: route.cost)

    def _priced(self, scan: PlannedScan, bound: BoundFind | None = None) -> PlannedScan:
        access = scan.origin
        assert isinstance(access, AccessPath)
        own = Cost(
            unlinked=access.signature.name not in self.scope.favoured,
            borrowed=bool(access.returns.own)
            and not (bound and any(each.relation.is_own for each in bound.semi_joins)),
            evidence=get_args(Evidence).index(access.evidence),
            fan_outs=any(each.is_several for each in scan.arguments.values()),
            lookups=1,
            searches=access.returns.covers == "matches" and bool(access.signature.required),
        )
        return replace(scan, cost=own.after(scan.cost))


def _may_serve(access: AccessPath, bound: BoundFind) -> bool:
    """Whether a list may serve a find. A named one must be named, and a single row must be the only list."""
    entity, relations = bound.entity, [each.relation for each in bound.semi_joins]
    is_mine = any(each.is_own for each in relations)
    if bound.under and not access.places_of(bound.under) and any(map(access.places_of, entity.within)):
        return False
    names = {bound.listed} if bound.listed else {"", *(each.listed for each in relations), *[MINE] * is_mine}
    if access.name not in names or access.name or access.returns.covers != "one":
        return access.name in names
    if access.returns.own:
        return is_mine
    others = [each for each in (*entity.lists, *entity.reads) if each.returns.covers != "one" or each in entity.reads]
    parents = [each.other for each in relations if access.places_of(each.other)]
    return not any(each.places_of(parent) for each in others for parent in parents) if parents else not others


def _as_join(bound: BoundFind) -> BoundFind:
    """The find for the plain list's rows that are on its named list, which may show too little to be tested."""
    named = BoundFind(bound.entity, tuple(bound.semi_joins), "any", listed=bound.listed, find=bound.find)
    is_on_it = Comparison((bound.entity.keys[0],), "eq", Projection(named, bound.entity.keys[0]))
    return replace(bound, listed="", where=(is_on_it, *(each for each in bound.where if each not in bound.semi_joins)))


def _key_in_name(bound: BoundFind) -> dict[str, Source]:
    """Returns the parts of a compound key that a name such as `acme/site` spells out."""
    parts, facts = (bound.name or "").split("/"), bound.entity.facts
    keys = (each for each in facts.key or () if isinstance(each, list) and each[-1] in (facts.name or ()))
    key = next((each for each in keys if len(each) == len(parts) > 1 and all(parts)), [])
    return {
        path: Constant(literal(part), evidence="a part of the name") for path, part in zip(key, parts, strict=False)
    }


def _shows_me(access: AccessPath, entity: Entity) -> bool:
    return access.signature.name == entity.me and access.signature.effect == "read" and "[]" not in access.returns.at


def _id_field(bound: BoundFind, wanted: set[Key]) -> str:
    """Returns the key that an `id` means: the usual one, or else the first that can hold its value."""
    entity, source = bound.entity, bound.given[ANY_KEY]
    asked = [key.field for key in sorted(wanted) if key.entity == entity.key]
    if not isinstance(source, Constant) and asked:  # the user will be asked for just that
        return asked[0]
    value = source.value if isinstance(source, Constant) else 0

    def misfit(path: str) -> tuple[bool, bool]:
        is_numbered = entity.is_numeric(path)
        return is_numbered and not str(value).isdecimal(), isinstance(value, int) and not is_numbered

    if not (options := entity.id_fields or asked):
        raise NoRoute(f"The map knows no key of {entity.name}.", bound.find)
    return min(options, key=misfit)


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
