"""The three ways to a find's rows: by a known key, by a list, and by a foreign key in other rows.

Each returns a route that gives the `wanted` keys, or raises NoRoute. Where a scan cannot answer a predicate or lacks a
wanted key, a read of each row completes it.
"""

from dataclasses import replace
from typing import get_args

from toolpath.planning.binding.bound import BoundFind, SemiJoin
from toolpath.planning.routing.missing_facts import lacks_field
from toolpath.planning.routing.parents import keyed_scan
from toolpath.planning.routing.route import Cost, NoRoute, Route, RouteFinder
from toolpath.planning.routing.scans import PlannedScan, plan_scan
from toolpath.planning.routing.scope import joins_to_same_parents
from toolpath.planning.schema.entities import AccessPath
from toolpath.planning.schema.signatures import Key
from toolpath.query.columns import OUTER, usual_key
from toolpath.query.items import Take
from toolpath_ingest.model.map import Evidence, Returns


def by_key(router: RouteFinder, bound: BoundFind, wanted: set[Key], needs_row: bool) -> Route:
    """Returns the route for a find whose key is known. It reads the row only to test it, or for another field."""
    entity, within = bound.entity, router.entities.enclosing(bound.entity.key)
    known = {Key(entity.key, path): source for path, source in bound.keys.items()}
    above = [each for each in bound.joins if each.relation.other in within and each.relation.is_parent]
    above.sort(key=lambda each: within.index(each.relation.other))
    if bound.list_name or bound.search or bound.skip or len({each.relation.other for each in above}) < len(above):
        raise NoRoute
    residual = tuple(each for each in bound.where if each not in above)
    is_read = bool(residual or bound.name or needs_row) or any(key.entity == entity.key for key in wanted - {*known})
    base = Route(entity, known=known)
    if above:
        parent = above[0].other.with_joins(joins_to_same_parents(router.entities, above[0].other.entity, above[1:]))
        lineage = (parent.entity.key, *router.entities.ancestors(parent.entity.key))
        for_read = [key for each in entity.reads[:1] if is_read for key in each.signature.needs]
        needed = {key for key in (*wanted, *for_read) if key.entity in lineage}
        if parent.find is not None and all(key.entity != parent.entity.key for key in needed):
            raise NoRoute  # no request would carry that parent, so a list has to test it
        usual = [path for path in parent.keys if path] or usual_key(parent.entity.facts)
        route = router.to(parent, needed or {Key(parent.entity.key, path) for path in usual})
        if route.is_several:
            raise NoRoute
        base = Route(entity, known=route.sources(needed) | known, cost=route.cost)
    if not is_read and wanted <= {*base.known}:
        return base
    return _read_each(router, base, replace(bound, where=residual, keys={}, sort=None), wanted)


def by_list(router: RouteFinder, bound: BoundFind, wanted: set[Key], access: AccessPath) -> Route:
    """Returns the route that scans a list, under the parents that the find or the call gives, or else under all."""
    return by_scan(router, bound, wanted, access, keyed_scan(router, bound, access))


def by_scan(router: RouteFinder, bound: BoundFind, wanted: set[Key], access: AccessPath, scan: PlannedScan) -> Route:
    """Returns the route of `by_list`, for a scan whose keys are filled already."""
    is_mine = any(each.relation.is_own for each in bound.joins)
    scan.cost = _cost(router, access, scan, is_mine=is_mine)
    return _complete(router, bound, scan, wanted)


def by_foreign_key(
    router: RouteFinder, bound: BoundFind, wanted: set[Key], needs_row: bool, join: SemiJoin, path: str, target: str
) -> Route:
    """Returns the route through rows whose `path` holds this entity's `target`, as an issue holds its labels."""
    entity, other, within = bound.entity, join.other.entity, router.entities.enclosing(bound.entity.key)
    is_object = path.endswith(f".{target}") and not other.field(path).last_segment_of
    holder = path.removesuffix(f".{target}") if is_object else path
    is_partial = any(each.returns.covers == "some" and each.returns.at.endswith(holder) for each in entity.accesses)
    is_polymorphic = len({key.entity for key in other.foreign_keys[path]}) > 1
    if bound.search or is_polymorphic or ("[]" in path and (is_partial or join.relation.list_name is not None)):
        raise NoRoute(f"The {holder} of a {other.name} may not be all of them.", bound.find)
    if within and entity.is_full_name(target):  # its parents need not be the other's
        raise NoRoute
    above = {key for key in wanted if key.entity in within}
    outer = router.to(join.other, {Key(other.key, path), *above}, needs_row=True)
    assert outer.rows is not None

    embedded = [each for each in entity.facts.fields if is_object and f"{holder}.{each}" in other.facts.fields]
    shown = {each: each for each in embedded if outer.column(Key(other.key, f"{holder}.{each}"))} or {target: "@"}
    as_parent = outer.parent_columns.get(Key(entity.key, target)) if join.relation.inverse_list == "" else None
    at = holder if is_object or "[]" in path else as_parent or str(outer.column(Key(other.key, path)))
    returns = Returns(entity=entity.name, at=at, fields=shown, lacks=sorted(entity.facts.fields.keys() - shown))
    scan = PlannedScan(outer.rows, returns, [each for each in bound.where if each is not join], cost=outer.cost)
    scan.known = {key: source for key, source in outer.sources(above).items() if key.entity in within}
    for key, column in outer.parent_columns.items():
        if key.entity in within and column[0] == "^" and not column.startswith(OUTER):  # the outer lookup's argument
            scan.key_places[key] = column[1:]
    if outer.is_several and within and not scan.key_places:
        raise NoRoute(f"The {holder} of several {other.name} rows cannot be told apart.", bound.find)
    # Bare keys stand for rows only if no tool shows the rows.
    reads_each = needs_row and bool(entity.reads or (entity.lists and not is_object))
    return _complete(router, bound, scan, wanted, reads_each=reads_each)


def _complete(
    router: RouteFinder, bound: BoundFind, scan: PlannedScan, wanted: set[Key], *, reads_each: bool = False
) -> Route:
    """Returns the route of a scan, followed by a read of each row if the scan leaves anything unanswered."""
    entity, (route, residual, unanswered) = bound.entity, plan_scan(router, bound, scan, wanted)
    lacking = [key for key in sorted(wanted) if route.source(key) is None]
    if not (residual or lacking or reads_each):
        return route
    take: Take = "any" if bound.take == "any" else "all" if route.is_several else "one"
    try:
        return _read_each(router, route, residual or BoundFind(entity, take=take, find=bound.find), wanted)
    except NoRoute:
        where = scan.signature.name if scan.signature else scan.returns.at
        message = f"{where} cannot answer for {', '.join([*unanswered, *map(str, lacking)])}."
        names = entity.name_fields if residual and residual.name is not None else []
        lacking += [Key(entity.key, path) for path in names if not entity.column(path, scan.returns)]
        if lacking and isinstance(scan.origin, AccessPath):
            raise NoRoute(message, bound.find, missing=lacks_field(entity, scan.origin, lacking[0])) from None
        raise NoRoute(message, bound.find) from None


def _read_each(router: RouteFinder, base: Route, bound: BoundFind, wanted: set[Key]) -> Route:
    """Returns the cheapest route that reads each of `base`'s rows by its key, and answers all of the find."""
    routes = []
    for access in base.entity.reads:
        scan = PlannedScan(access, access.returns, list(bound.where), known=base.sources(wanted), cost=base.cost)
        for place in access.signature.required:
            if key := next((key for key in access.signature.keys[place] if base.source(key)), None):
                scan.set_key(place, key, base[key])
        if len(scan.arguments) < len(access.signature.required):
            continue
        own = _cost(router, access, scan, is_mine=False)
        # A list's rank is not changed by the read that completes it.
        scan.cost = own if base.rows is None else base.cost._replace(fan_outs=own.fan_outs, lookups=own.lookups)
        try:
            route, residual, _ = plan_scan(router, bound, scan, wanted)
        except NoRoute:
            continue
        route = route.keys_from_row() if bound.where or bound.name else route
        if residual is None and all(map(route.source, wanted)):
            routes.append(route)
    if not routes:
        raise NoRoute
    return min(routes, key=lambda route: route.cost)


def _cost(router: RouteFinder, access: AccessPath, scan: PlannedScan, *, is_mine: bool) -> Cost:
    """Returns the cost of a scan and of the lookups before it. With `is_mine`, the user's own rows are meant."""
    return Cost(
        unlinked=access.signature.name not in router.scope.favoured,
        borrowed=bool(access.returns.own) and not is_mine,
        evidence=get_args(Evidence).index(access.evidence),
        fan_outs=any(each.is_several for each in scan.arguments.values()),
        lookups=1,
        searches=access.returns.covers == "matches" and bool(access.signature.required),
    ).after(scan.cost)
