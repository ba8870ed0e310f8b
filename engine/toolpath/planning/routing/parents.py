"""Fills the keys that a list takes: from the find's ties, from the call, or with every parent in turn."""

from toolpath.planning.binding.bound import BoundFind, Comparison, ListArgument, SemiJoin, with_semi_joins
from toolpath.planning.binding.suggestions import under_parents
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import default_value
from toolpath.planning.routing.missing_facts import of_one_parent
from toolpath.planning.routing.pushdown import kind_filters
from toolpath.planning.routing.route import Cost, NoRoute, RouteFinder
from toolpath.planning.routing.scans import PlannedScan, is_flat
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.fields import fields_named
from toolpath.planning.schema.relations import Relation, foreign_keys, parent_relation
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source, UserInput
from toolpath.query.items import Item, Take
from toolpath.query.references import literal
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import MINE, ROOTS


def names_parent(bound: BoundFind, access: AccessPath) -> bool:
    """Whether the find says under which parent the list is read, so that none is enumerated."""
    places = access.signature.in_order(access.signature.required)
    return not places or _join_for(bound, bound.semi_joins, access, places[-1]) is not None


def keyed_scan(router: RouteFinder, bound: BoundFind, access: AccessPath) -> PlannedScan:
    """A scan of a list, with its keys. The ties that those keys answer are no longer among its tests."""
    signature, scan = access.signature, PlannedScan(access, access.returns, list(bound.where))
    if access.returns.own:
        name = "" if access.name == MINE else access.name
        scan.tests = [each for each in scan.tests if not _is_own(each, name)]
    required = signature.in_order(signature.required)
    optional = signature.in_order(place for place in signature.keys if place not in required)
    # A child's key brings its parents' along, so it comes before them.
    semi_joins = {place: _join_for(bound, bound.semi_joins, access, place) for place in optional}
    children = [place for place, semi_join in semi_joins.items() if semi_join and semi_join.other.entity.within]
    for place in dict.fromkeys([*reversed(children), *reversed(required), *optional]):
        if place not in scan.arguments:
            _fill(router, bound, scan, place)
    answered = [each.relation for each in bound.semi_joins if each not in scan.tests]
    if access.name not in ("", bound.listed) and not any(
        each.is_own or each.listed == access.name for each in answered
    ):
        raise NoRoute(f"{signature.name} lists only `{access.name}`.", bound.find)
    return scan


def implicit_find(entity: Entity, known: KnownValues, take: Take) -> BoundFind:
    """The find for a thing that nobody named. The caller's `entities` narrow it where they name its fields."""
    tests = [
        Comparison((found[0],), "eq", value)
        for name, value in known.entities.items()
        if isinstance(value, str | int | float) and len(found := fields_named(entity, name)) == 1
    ]
    return BoundFind(entity, tuple(tests), "one" if tests else take, is_implicit=take != "any")


def _fill(router: RouteFinder, bound: BoundFind, scan: PlannedScan, place: str) -> None:
    access = scan.origin
    assert isinstance(access, AccessPath)
    signature, semi_joins = access.signature, [each for each in scan.tests if isinstance(each, SemiJoin)]
    semi_join = _join_for(bound, [each for each in semi_joins if each not in scan.sent], access, place)
    if semi_join is None and _is_root(router, bound, signature, place):
        _walk_from_root(router, bound, scan, place)
        return
    if semi_join is None and place not in signature.required:
        return
    is_parent = semi_join is None or semi_join.relation.is_parent
    parent = semi_join.other if semi_join else _unnamed(router, bound, access, place)
    upward = _joins_above(router, parent.entity, [each for each in semi_joins if each is not semi_join and is_parent])
    parent = with_semi_joins(parent, list(upward.values()))
    keys = _keys(router, scan, place, parent, {each.relation.other for each in semi_joins if each not in upward})
    route = router.to(parent, set(keys.values()))

    is_shown = semi_join is not None and any(
        bound.entity.column(path, access.returns) for path, _ in semi_join.relation.forward
    )
    if route.is_several and is_shown and place not in signature.required:
        return  # one scan and a join take fewer requests than a scan for each
    for other in signature.required if is_parent else ():  # the parent's route may have met further keys
        met = [key for key in signature.keys[other] if key in route.held or key in route.columns]
        if met and other not in scan.arguments and not _join_for(bound, semi_joins, access, other):
            keys.setdefault(other, met[0])
    if is_parent:
        scan.held = {key: each for key, each in route.sources().items() if key.entity != bound.entity.key} | scan.held
    for each, key in keys.items():
        is_role = semi_join is not None and semi_join.relation.listed is None and key.entity == parent.entity.key
        scan.give(each, key.as_parent_of(bound.entity.key), route.given(key), is_of_each_row=not is_role)
    scan.sent += [semi_join] if semi_join else []
    is_tested_too = is_shown and signature.location(place) != "path" and not access.name
    scan.tests = [each for each in scan.tests if each not in upward and (each is not semi_join or is_tested_too)]
    is_the_calls = semi_join is None and parent.entity.key in router.scope.parents
    is_borrowed = is_the_calls and router.scope.adds and parent.entity.key not in bound.entity.parents
    pushed = (semi_join is not None or is_the_calls) * (
        1 + (signature.location(place) == "path")
    )  # a path is never ignored
    scan.cost = scan.cost.after(route.cost).after(Cost(borrowed=is_borrowed, unpushed=-pushed))


def _is_root(router: RouteFinder, bound: BoundFind, signature: Signature, place: str) -> bool:
    """Whether the map's value for a parameter is the top of a tree, and nothing names a node further down."""
    kind = signature.keys[place][0].entity
    if signature.facts(place).value is None or _in_condition(bound, signature, place):
        return False
    is_tree = any(each.places_of(kind) for each in router.entities[kind].plain_lists)
    return is_tree and (kind == bound.entity.key or kind not in router.scope.parents)


def _walk_from_root(router: RouteFinder, bound: BoundFind, scan: PlannedScan, place: str) -> None:
    signature = scan.signature
    assert signature is not None
    key, root = signature.keys[place][0], default_value(signature, place)
    node = router.entities[key.entity]
    beside = (each.returns for each in node.plain_lists if each.signature.name == signature.name)
    branches = next((each for each in beside if each.at == scan.returns.at), None)
    column = branches and node.column(key.field, branches)
    if not (root and branches and column and is_flat(branches.at)):
        raise NoRoute(f"{signature.name} lists those of one {node.name}. Name it under `of`.", bound.find)
    scan.arguments[place], scan.places[key.as_parent_of(bound.entity.key)] = root, place
    scan.walk = Item(walk=(place, column), into=kind_filters(branches))


def _joins_above(router: RouteFinder, parent: Entity, semi_joins: list[SemiJoin]) -> dict[SemiJoin, SemiJoin]:
    """The find's ties to its parent's own ancestors, each with the same tie of that parent."""
    above = [each for each in semi_joins if each.relation.is_parent and each.other.entity is not parent]
    relations = {each: parent_relation(router.entities, parent, each.other.entity) for each in above}
    return {each: SemiJoin(relation, each.other) for each, relation in relations.items() if relation}


def _keys(router: RouteFinder, scan: PlannedScan, place: str, parent: BoundFind, tied: set[str]) -> dict[str, Key]:
    """The key for this place, and for each other required one that the same row or its ancestors settle."""
    signature, own = scan.signature, {parent.entity.key}
    assert signature is not None
    kin = own | (set(router.entities.ancestors(parent.entity.key)) - tied)
    keys: dict[str, Key] = {}
    for each in dict.fromkeys([place, *signature.required]):
        options = [key for key in signature.keys[each] if key.entity in (own if each == place else kin)]
        options.sort(key=lambda key: key.field not in parent.given)
        if options and each not in scan.arguments and options[0] not in keys.values():
            keys[each] = options[0]
    return keys


def _join_for(bound: BoundFind, semi_joins: list[SemiJoin], access: AccessPath, place: str) -> SemiJoin | None:
    """The tie that a parameter stands for."""
    facts, taken = access.signature.facts(place), {key.entity for key in access.signature.keys[place]}
    for semi_join in (each for each in semi_joins if each.relation.other in taken and facts.op in (None, "eq", "in")):
        relation = semi_join.relation
        if any(path == facts.filters for path, _ in relation.forward):
            return semi_join
        if access.name:
            is_its_list = relation.listed == access.name and (facts.filters is None or not relation.forward)
            is_its_list |= relation.is_parent and access.is_address(place) and facts.filters is None
        else:
            is_its_list = relation.is_parent and facts.filters is None and access.scopes(place)
            is_its_list &= access.is_address(place) or not _has_surer_way(bound.entity, relation, access)
        if is_its_list:
            return semi_join
    return None


def _has_surer_way(entity: Entity, relation: Relation, access: AccessPath) -> bool:
    """Whether a foreign key or a parent's own list serves a relation. An optional parameter may only rank rows."""
    is_shown = any(entity.column(path, access.returns) for path, _ in relation.forward)
    return is_shown or any(
        each.is_address(place) for each in entity.plain_lists for place in each.places_of(relation.other)
    )


def _is_own(test: object, name: str) -> bool:
    return isinstance(test, SemiJoin) and test.relation.is_own and test.relation.listed == name


def _unnamed(router: RouteFinder, bound: BoundFind, access: AccessPath, place: str) -> BoundFind:
    """The parent that the find or the call gives otherwise, and else every one. With no list of them, it is asked."""
    signature, scope = access.signature, router.scope
    key = signature.keys[place][0]
    parent = router.entities[key.entity]
    if stated := _in_condition(bound, signature, place):
        return BoundFind(parent, given={key.field: stated})
    # A user's groups are no place to look for the group that the user is to join.
    is_tree = any(each.name == ROOTS for each in bound.entity.lists) and not access.name and not scope.removes
    for each in signature.keys[place]:
        is_parent = each.entity in bound.entity.parents or not is_tree
        if each.entity in scope.parents and each.entity != bound.entity.key and is_parent:
            return scope.parents[each.entity]
    has_value = signature.facts(place).value is not None
    mapped = (router.field_of_me(signature, place) or default_value(signature, place)) if has_value else None
    if known := mapped or scope.known.value_for(signature.tool, place, str(key)):
        return BoundFind(parent, given={key.field: known})
    has_me = any(each.signature.name == parent.me for each in parent.accesses)
    if scope.may_ask and not parent.lists and not has_me and parent is not bound.entity:
        return BoundFind(parent, given={key.field: UserInput(str(key), f"Nothing lists every {parent.name}.")})
    if bound.take == "ask" or bound.is_implicit:
        return implicit_find(parent, scope.known, "one")
    if (parent.key == bound.under or _adds_up(bound.entity, access, place)) and parent.plain_lists:
        return implicit_find(parent, scope.known, "any")
    missing = of_one_parent(bound.entity, access, parent.key)
    is_of_use = bool(parent.lists) and parent.key not in (*bound.entity.parents, bound.entity.key)
    fixes = under_parents(bound.entity, bound.find, parent, is_me=has_me)
    raise NoRoute(missing.problem, bound.find, fixes, missing if is_of_use else None)


def _in_condition(bound: BoundFind, signature: Signature, place: str) -> Source | None:
    """A key that the find gives as a condition."""
    field = signature.facts(place).filters
    for test in bound.where:
        if not isinstance(test, Comparison | ListArgument) or not isinstance(test.value, str | int):
            continue
        is_on_it = isinstance(test, Comparison) and (test.fields, test.operator) == ((field,), "eq")
        is_for_it = isinstance(test, ListArgument) and test.place == place
        if is_on_it or is_for_it:
            return Constant(literal(test.value), evidence="the condition")
    return None


def _adds_up(entity: Entity, access: AccessPath, place: str) -> bool:
    """Whether this list, read under every parent, has every row."""
    parent = access.signature.keys[place][0].entity
    if parent == entity.key or (parent in entity.within and len(entity.within) > 1):
        return False
    if access.name or parent in entity.parents:
        return True
    parents = {key.entity for each in entity.plain_lists if (key := each.signature.parent)}
    keys = [each for each in foreign_keys(entity) if each.other == parent]
    is_stated = access.evidence == "stated"  # then the only list that there is adds up, unless a field says otherwise
    namesakes = [each for each in keys if (is_stated and len(keys) == 1) or each.has_name(short(parent))]
    filters = access.signature.facts(place).filters
    links = [filters] if filters else [path for each in namesakes for path, _ in each.forward]
    may_lack_one = not (links or (is_stated and not keys)) or any(
        "[]" in path or entity.field(path).nullable for path in links
    )
    return parents == {parent} and not entity.parents and not may_lack_one
