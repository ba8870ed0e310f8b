"""Fills the keys that a list takes: from the find's joins, from the call, or with every parent in turn."""

from toolpath.planning.binding.bound import BoundFind, Comparison, ListArgument, SemiJoin
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import default_value
from toolpath.planning.routing.missing_facts import of_one_parent
from toolpath.planning.routing.pushdown import kind_filters
from toolpath.planning.routing.refusals import under_parents
from toolpath.planning.routing.route import Cost, NoRoute, RouteFinder
from toolpath.planning.routing.scans import PlannedScan, is_flat
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.fields import fields_named
from toolpath.planning.schema.relations import foreign_keys, parent_relation
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source, UserInput
from toolpath.query.items import Item, Take
from toolpath.query.references import literal
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import MINE, ROOTS


def names_parent(bound: BoundFind, access: AccessPath) -> bool:
    """Returns whether the find says under which parent the list is read, so that no parents are enumerated."""
    places = access.signature.in_order(access.signature.required)
    return not places or _join_for(bound, bound.joins, access, places[-1]) is not None


def keyed_scan(router: RouteFinder, bound: BoundFind, access: AccessPath) -> PlannedScan:
    """Returns a scan of a list with its key parameters filled, and without the joins that those answer."""
    signature, scan = access.signature, PlannedScan(access, access.returns, list(bound.where))
    if access.returns.own:
        name = "" if access.name == MINE else access.name
        own = [each for each in bound.joins if each.relation.is_own and each.relation.list_name == name]
        scan.predicates = [each for each in scan.predicates if each not in own]
    required = signature.in_order(signature.required)
    optional = signature.in_order(place for place in signature.keys if place not in required)
    # A child's key brings its parents' keys along, so it is filled before them.
    joins = {place: _join_for(bound, bound.joins, access, place) for place in optional}
    children = [place for place, join in joins.items() if join and join.other.entity.within]
    for place in dict.fromkeys([*reversed(children), *reversed(required), *optional]):
        if place in scan.arguments:
            continue
        join = _join_for(bound, [each for each in scan.joins if each not in scan.pushed_joins], access, place)
        if join is None and _starts_at_root(router, bound, signature, place):
            _walk_from_root(router, bound, access, scan, place)
        elif join or place in required:
            _fill(router, bound, access, scan, place, join)
    answered = [each.relation for each in bound.joins if each not in scan.predicates]
    is_asked_for = any(each.is_own or each.list_name == access.name for each in answered)
    if access.name not in ("", bound.list_name) and not is_asked_for:
        raise NoRoute(f"{signature.name} lists only `{access.name}`.", bound.find)
    return scan


def implicit_find(entity: Entity, known: KnownValues, take: Take) -> BoundFind:
    """Returns the find for a row that the caller did not name. Known values of its fields narrow it."""
    tests = [
        Comparison((found[0],), "eq", value)
        for name, value in known.entities.items()
        if isinstance(value, str | int | float) and len(found := fields_named(entity, name)) == 1
    ]
    return BoundFind(entity, tuple(tests), "one" if tests else take, is_implicit=take != "any")


def _fill(
    router: RouteFinder, bound: BoundFind, access: AccessPath, scan: PlannedScan, place: str, join: SemiJoin | None
) -> None:
    """Routes to the row whose key a parameter takes, and fills that parameter and those of the row's ancestors."""
    signature, joins = access.signature, scan.joins
    is_parent = join is None or join.relation.is_parent
    parent = join.other if join else _implicit_parent(router, bound, access, place)
    lifted = _joins_above(router, signature, parent.entity, [each for each in joins if each is not join and is_parent])
    parent = parent.with_joins(list(lifted.values()))
    named = {each.relation.other for each in joins if each not in lifted}
    keys = _keys_of_parent(router, signature, scan, place, parent, named)
    route = router.to(parent, set(keys.values()))

    is_shown = join is not None and _shows(bound.entity, access, join)
    if route.is_several and is_shown and place not in signature.required:
        return  # one scan and a join take fewer requests than a scan for each row
    if is_parent:
        for other in signature.required:  # the parent's route may have met further keys on its way
            met = [key for key in signature.keys[other] if key in route.known or key in route.parent_columns]
            if met and other not in scan.arguments and not _join_for(bound, joins, access, other):
                keys.setdefault(other, met[0])
        scan.known = {key: each for key, each in route.sources().items() if key.entity != bound.entity.key} | scan.known
    for each, key in keys.items():
        is_role = join is not None and join.relation.list_name is None and key.entity == parent.entity.key
        scan.set_key(each, key.as_parent_of(bound.entity.key), route[key], is_of_each_row=not is_role)

    # A server may ignore a query parameter but never a path, so only the former is tested on the rows too.
    is_in_path = signature.location(place) == "path"
    answered = [*lifted, *([] if is_shown and not is_in_path and not access.name else [join])]
    scan.predicates = [each for each in scan.predicates if each not in answered]
    scan.pushed_joins += [join] if join else []
    is_from_call = join is None and parent.entity.key in router.scope.parents
    is_borrowed = is_from_call and router.scope.adds and parent.entity.key not in bound.entity.parents
    pushed = (1 + is_in_path) if join or is_from_call else 0
    scan.cost = scan.cost.after(route.cost).after(Cost(borrowed=is_borrowed, unpushed=-pushed))


def _starts_at_root(router: RouteFinder, bound: BoundFind, signature: Signature, place: str) -> bool:
    """Returns whether the map's value for a parameter is the root of a tree, and nothing names a node below it."""
    kind = signature.keys[place][0].entity
    if signature.facts(place).value is None or _key_in_where(bound, signature, place):
        return False
    is_tree = any(each.places_of(kind) for each in router.entities[kind].plain_lists)
    return is_tree and (kind == bound.entity.key or kind not in router.scope.parents)


def _walk_from_root(router: RouteFinder, bound: BoundFind, access: AccessPath, scan: PlannedScan, place: str) -> None:
    """Makes the scan start at the root, and repeat itself under each node that it returns."""
    signature = access.signature
    key, root = signature.keys[place][0], default_value(signature, place)
    node = router.entities[key.entity]
    same_tool = (each.returns for each in node.plain_lists if each.signature.name == signature.name)
    branches = next((each for each in same_tool if each.at == scan.returns.at), None)
    column = branches and node.column(key.field, branches)
    if not (root and branches and column and is_flat(branches.at)):
        raise NoRoute(of_one_parent(bound.entity, access, node.key).problem, bound.find)
    scan.arguments[place], scan.key_places[key.as_parent_of(bound.entity.key)] = root, place
    scan.walk = Item(walk=(place, column), into=kind_filters(branches))


def _joins_above(
    router: RouteFinder, lookup: Signature, parent: Entity, joins: list[SemiJoin]
) -> dict[SemiJoin, SemiJoin]:
    """Returns the find's joins to its parent's ancestors, each with the same join for that parent.

    A repository that lists users is no ancestor of theirs, so a user's issues need not be in it.
    """
    ancestors = {*router.entities.ancestors(parent.key), *(key.entity for key in lookup.needs)}
    parents = (each for each in joins if each.relation.is_parent and each.other.entity is not parent)
    above = [each for each in parents if each.relation.via or each.relation.other in ancestors]
    relations = {each: parent_relation(router.entities, parent, each.other.entity) for each in above}
    return {each: SemiJoin(relation, each.other) for each, relation in relations.items() if relation}


def _keys_of_parent(
    router: RouteFinder, signature: Signature, scan: PlannedScan, place: str, parent: BoundFind, named: set[str]
) -> dict[str, Key]:
    """Returns the parent's key for `place`, and the keys of it or its unnamed ancestors for other required places."""
    own = {parent.entity.key}
    lineage = own | ({*router.entities.ancestors(parent.entity.key)} - named)
    keys: dict[str, Key] = {}
    for each in dict.fromkeys([place, *signature.required]):
        options = [key for key in signature.keys[each] if key.entity in (own if each == place else lineage)]
        options.sort(key=lambda key: key.field not in parent.keys)
        if options and each not in scan.arguments and options[0] not in keys.values():
            keys[each] = options[0]
    return keys


def _join_for(bound: BoundFind, joins: list[SemiJoin], access: AccessPath, place: str) -> SemiJoin | None:
    """Returns the join that can be pushed down to a key parameter, if any."""
    facts, taken = access.signature.facts(place), {key.entity for key in access.signature.keys[place]}

    def is_served(join: SemiJoin) -> bool:
        relation, is_address = join.relation, access.is_address(place)
        if any(path == facts.filters for path, _ in relation.forward):
            return True
        if access.name and relation.list_name == access.name and (facts.filters is None or not relation.forward):
            return True
        if not relation.is_parent or facts.filters is not None:
            return False
        if access.name or is_address:
            return is_address
        # An optional parameter might only rank the rows, so a foreign key or the parent's own list is surer.
        has_surer_way = _shows(bound.entity, access, join) or bound.entity.has_list_under(relation.other)
        return access.is_restricted_by(place) and not has_surer_way

    usable = (each for each in joins if each.relation.other in taken and facts.op in (None, "eq", "in"))
    return next(filter(is_served, usable), None)


def _shows(entity: Entity, access: AccessPath, join: SemiJoin) -> bool:
    """Returns whether a list's rows show the foreign key of a join."""
    return any(entity.column(path, access.returns) for path, _ in join.relation.forward)


def _implicit_parent(router: RouteFinder, bound: BoundFind, access: AccessPath, place: str) -> BoundFind:
    """Returns the parent for a required key that no `of` names.

    It comes from `where`, the call, the map or the caller's known values. Otherwise it is every parent if their lists
    add up to all rows, or a question to the user if nothing lists the parents.
    """
    entity, signature, scope = bound.entity, access.signature, router.scope
    key = signature.keys[place][0]
    parent = router.entities[key.entity]
    if stated := _key_in_where(bound, signature, place):
        return BoundFind(parent, keys={key.field: stated})
    for each in signature.keys[place]:
        is_given = each.entity in scope.parents and each.entity != entity.key
        if is_given and (each.entity in entity.parents or not _is_destination(router, entity, access)):
            return scope.parents[each.entity]
    has_value = signature.facts(place).value is not None
    from_map = (router.field_of_me(signature, place) or default_value(signature, place)) if has_value else None
    if known := from_map or scope.known.value_for(signature.tool, place, str(key)):
        return BoundFind(parent, keys={key.field: known})
    has_me = any(each.signature.name == parent.me for each in parent.accesses)
    if scope.may_ask and not parent.lists and not has_me and parent is not entity:
        return BoundFind(parent, keys={key.field: UserInput(str(key), f"Nothing lists every {parent.name}.")})
    if bound.take == "ask" or bound.is_implicit:
        return implicit_find(parent, scope.known, "one")
    if (parent.key == bound.parent_kind or _adds_up(entity, access, place)) and parent.plain_lists:
        return implicit_find(parent, scope.known, "any")
    missing = of_one_parent(entity, access, parent.key)
    would_help = bool(parent.lists) and parent.key not in (*entity.parents, entity.key)
    fixes = under_parents(entity, bound.find, parent, is_me=has_me)
    raise NoRoute(missing.problem, bound.find, fixes, missing if would_help else None)


def _is_destination(router: RouteFinder, entity: Entity, access: AccessPath) -> bool:
    """Returns whether a list is what the call adds the row to, so that the row need not be on it yet."""
    call = router.scope.call
    if access.name or (call and call.removes):
        return False
    if any(each.name == ROOTS for each in entity.lists):  # a user's groups are not all the groups of the tree
        return True
    if call is None or not router.scope.adds:
        return False
    # `POST /playlists/{id}/tracks` takes a track from elsewhere, while one that returns a track makes a sibling.
    creates = any(each.entity == entity.name for each in call.tool.metadata.facts.returns or ())
    own, other = call.tool.metadata.openapi, access.signature.tool.metadata.openapi
    return bool(own and other and own.path == other.path and not creates)


def _key_in_where(bound: BoundFind, signature: Signature, place: str) -> Source | None:
    """Returns a parameter's key, if one of the find's predicates gives it as a literal."""
    field = signature.facts(place).filters
    for each in bound.where:
        if isinstance(each, Comparison | ListArgument) and isinstance(each.value, str | int):
            is_filter = isinstance(each, Comparison) and (each.fields, each.operator) == ((field,), "eq")
            if is_filter or (isinstance(each, ListArgument) and each.place == place):
                return Constant(literal(each.value), evidence="the condition")
    return None


def _adds_up(entity: Entity, access: AccessPath, place: str) -> bool:
    """Returns whether this list, read under every parent, has every row: each row must have such a parent."""
    parent = access.signature.keys[place][0].entity
    if parent == entity.key or (parent in entity.within and len(entity.within) > 1):
        return False
    if access.name or parent in entity.parents:
        return True
    if entity.parents or {key.entity for each in entity.plain_lists if (key := each.signature.parent)} != {parent}:
        return False
    keys = [each for each in foreign_keys(entity) if each.other == parent]
    is_stated = access.evidence == "stated"
    namesakes = [each for each in keys if (is_stated and len(keys) == 1) or each.has_name(short(parent))]
    filters = access.signature.facts(place).filters
    paths = [filters] if filters else [path for each in namesakes for path, _ in each.forward]
    if not paths:
        return is_stated and not keys  # the user stated the only list that there is
    return not any("[]" in path or entity.field(path).nullable for path in paths)
