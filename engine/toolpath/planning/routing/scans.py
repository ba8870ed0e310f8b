"""One scan of a route: a lookup's arguments, and the selection that is made from its rows."""

from dataclasses import dataclass, field, replace
from typing import Any

from toolpath.planning.binding.bound import BoundFind, SemiJoin, Test, described
from toolpath.planning.parameters import default_value, formatted, lookup_default, required_places
from toolpath.planning.routing.joins import JoinPlanner, MissingColumn
from toolpath.planning.routing.missing_facts import only_searches, unfilled
from toolpath.planning.routing.pushdown import ScanTarget, as_batch, push_down
from toolpath.planning.routing.route import Cost, NoRoute, Route, RouteFinder
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.relations import foreign_keys
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Column, Constant, Invocation, SelectedRows, Source
from toolpath.query.columns import OUTER, compound, usual_key
from toolpath.query.finds import Find
from toolpath.query.items import Item
from toolpath.weights.planning import USUAL_PAGE
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model.map import Returns
from toolpath_ingest.model.schema import place_of
from toolpath_ingest.text.words import canonical


@dataclass
class PlannedScan:
    """Rows at a path in a tool's result, or inside other rows, with the keys that lead to them."""

    origin: AccessPath | SelectedRows
    returns: Returns
    tests: list[Test]  # those of the find that the keys do not answer
    arguments: dict[str, Source] = field(default_factory=dict)
    held: dict[Key, Source] = field(default_factory=dict)
    places: dict[Key, str] = field(default_factory=dict)  # the argument that holds each key of `held`
    sent: list[SemiJoin] = field(default_factory=list)  # the ties that a parameter stands for
    walk: Item = field(default_factory=Item)  # how a tree is walked from its root
    cost: Cost = field(default_factory=Cost)  # of what comes before

    @property
    def signature(self) -> Signature | None:
        return self.origin.signature if isinstance(self.origin, AccessPath) else None

    def give(self, place: str, key: Key, source: Source, *, is_of_each_row: bool = True) -> None:
        """Fill a parameter. Several values repeat the call, so that each row knows its own.

        Rows show their own keys, so those may go in batches.
        """
        assert self.signature is not None
        facts, is_own = self.signature.facts(place), short(key.entity) == self.returns.entity
        keys = as_batch(source, self.signature, place) if is_own and self.returns.at.endswith("[]") else None
        if "[]" in (facts.filters or "") and (each := as_batch(source, self.signature, place, 1)):
            keys, is_of_each_row = each, False  # several labels at once may mean the rows that have them all
        self.arguments[place] = keys or (formatted(source, self.signature, place) if facts.form else source)
        if is_of_each_row:
            self.held[key] = source
            self.places |= {} if facts.form or keys else {key: place}


@dataclass(frozen=True)
class PushedScan:
    """`rest` is what the rows cannot answer, and `unanswered` says it in words."""

    route: Route
    rest: BoundFind | None
    unanswered: list[str]


def plan_scan(router: RouteFinder, bound: BoundFind, scan: PlannedScan, wanted: set[Key]) -> PushedScan:
    """Pushes a find down to a scan."""
    columns = _outer_columns(router.entities, bound.entity, scan) | _parent_columns(bound.entity, scan)
    shape = Route(bound.entity, None, scan.returns, scan.held, columns)
    joins, lowered, late = JoinPlanner(router, bound, shape), [], []
    for test in scan.tests:
        try:
            lowered.append((test, joins.lowered(test)))
        except MissingColumn:
            late.append(test)
    fields = sorted(key.field for key in wanted if key.entity == bound.entity.key)
    target = ScanTarget(scan.returns, scan.signature, scan.arguments, _with_parts(bound.entity, scan))
    pushed = push_down(bound, [each for _, each in lowered], target, fields)
    late += [test for test, each in lowered if each in pushed.late]
    unanswered = [*map(described, late), *["the name"] * pushed.is_name_late, *["the sort"] * pushed.is_sort_late]

    item, rest = pushed.item, None
    is_top = isinstance(bound.take, int) and not (unanswered or item.conditions or item.key or bound.sort)
    most = max(bound.skip + int(bound.take), USUAL_PAGE) if is_top else None
    origin: AccessPath | Invocation | SelectedRows = scan.origin
    if isinstance(origin, AccessPath):
        origin = _lookup(router, bound, origin, pushed.arguments, most)
    if item.also or item.parts or item.walk or _may_repeat(scan.returns.at, origin):
        item = replace(item, distinct=_identity(router, shape, wanted | bound.paired))
    if unanswered:
        is_by_column = item.sort not in (None, "-#")
        sort = bound.sort if pushed.is_sort_late or is_by_column else None
        rest = replace(
            bound, where=tuple(late), name=bound.name if pushed.is_name_late else None, search=None, sort=sort
        )
        item = replace(item, sort=None if is_by_column else item.sort, is_presorted=False, take="any")
    else:
        item = replace(item, skip=bound.skip, take=bound.take, is_confirmed=bound.is_confirmed)
    rows = SelectedRows(origin, scan.returns.at, _simplest(item, scan.returns.at, origin), scan.origin.evidence)
    is_batch_read = any(isinstance(each, Column) and _is_batch(each.rows) for each in scan.arguments.values())
    cost = scan.cost.after(joins.cost).after(Cost(fan_outs=-is_batch_read, unpushed=-pushed.count))
    return PushedScan(replace(shape, rows=rows, cost=cost), rest, unanswered)


def _with_parts(entity: Entity, scan: PlannedScan) -> Item:
    """A tool's lists of one entity add up, be they at several paths of a reply or behind several values of `given`."""
    rows, name = scan.returns, scan.signature and scan.signature.name
    parts, also = list[str](), list[tuple[str, Any]]()
    for other in (each.returns for each in entity.lists if each.signature.name == name):
        if other.model_copy(update={"at": rows.at}) == rows != other and is_flat(rows.at) and is_flat(other.at):
            parts.append(other.at.removesuffix("[]"))
        elif other.model_copy(update={"given": rows.given}) == rows != other and len(rows.given or ()) == 1:
            also += [pair for pair in (other.given or {}).items() if pair[0] in (rows.given or ())]
    return replace(scan.walk, parts=tuple(parts), also=tuple(also))


def _may_repeat(at: str, origin: Invocation | SelectedRows) -> bool:
    """Whether a row may be met twice: in several lists, or wrapped in several items, as a playlist's track is."""
    is_wrapped = "[]" in at and not at.endswith("[]")
    return is_wrapped or (origin.is_several and ("[]" in at or isinstance(origin, SelectedRows)))


def is_flat(at: str) -> bool:
    """Whether a path leads to the items of a list that lies in no other."""
    return at.endswith("[]") and at.count("[]") == 1


def _is_batch(rows: SelectedRows) -> bool:
    return bool(rows.item and rows.item.batch > 1)


def _simplest(item: Item, at: str, origin: Invocation | SelectedRows) -> Item | None:
    """The shortest way to write a selection."""
    is_bare = replace(item, take=None) == Item() and not origin.is_several
    if not at.endswith("[]"):
        return None if is_bare and isinstance(origin, Invocation) else replace(item, is_itself=True)
    if is_bare and item.take in (1, "ask"):
        return Item(0) if item.take == 1 else Item()
    is_narrowed = item.key is not None or bool(item.conditions)
    return replace(item, take=None) if item.take == "one" and is_narrowed and not (item.sort or item.skip) else item


def _identity(router: RouteFinder, shape: Route, wanted: set[Key]) -> str | None:
    """A row's key with its parents' keys. A row that the call takes with a parent counts once under each."""
    entity, within = shape.entity, router.entities.enclosing(shape.entity.key)
    own = [shape.column(Key(entity.key, path)) for path in usual_key(entity.facts)]
    paired = {key.entity for key in shape.columns if key in wanted}
    paired |= {key for each in paired for key in router.entities.enclosing(each)}
    parents = [column for key, column in shape.columns.items() if key.entity in (*within, *paired)]
    if not own or None in own or (within and not parents):
        return None
    if not parents and any(key.entity in entity.parents and at[0] == "^" for key, at in shape.columns.items()):
        # Keys may be numbered within each parent though the map does not say so. Two names are then two things.
        marks = (each for each in (entity.facts.created, *(entity.facts.name or ())) if each and "{" not in each)
        own += [column for each in marks if (column := shape.column(Key(entity.key, each)))][:2]
    return compound([*dict.fromkeys(map(str, (*parents, *own)))])


def _parent_columns(entity: Entity, scan: PlannedScan) -> dict[Key, str]:
    """Returns where each row has its parents' keys. A key in the path wins, since no server ignores that."""
    keys = [each for each in foreign_keys(entity) if each.other != entity.key]
    shown: dict[Key, str] = {}
    for each in keys:
        is_alone = each.other in entity.parents and sum(other.other == each.other for other in keys) == 1
        if is_alone or canonical(each.name) == canonical(short(each.other)):
            columns = ((target, entity.column(path, scan.returns)) for path, target in each.forward if "[]" not in path)
            shown |= {Key(each.other, target): column for target, column in columns if column}
    for key, place in scan.places.items():
        if key not in shown or scan.signature is None or scan.signature.location(place) == "path":
            shown[key] = f"^{place}"
    return shown


def _outer_columns(entities: EntityMap, entity: Entity, scan: PlannedScan) -> dict[Key, str]:
    """The keys of the parents whose rows hold these, as in `orders[].lines[]`."""
    at, columns = scan.returns.at, dict[Key, str]()
    for outer in (scan.signature and scan.signature.tool.metadata.facts.returns) or ():
        key = f"{entity.source}/{outer.entity}"
        if outer.at.endswith("[]") and at.startswith(f"{outer.at}.") and key in entities.ancestors(entity.key):
            parent, levels = entities[key], at.removeprefix(outer.at).removesuffix("[]").count("[]") + 1
            shown = ((path, parent.column(path, outer)) for path in parent.keys)
            columns |= {Key(key, path): OUTER * levels + column for path, column in shown if column}
    return columns


def _lookup(
    router: RouteFinder, bound: BoundFind, access: AccessPath, given: dict[str, Source], most: int | None
) -> Invocation:
    """The call with all else that it requires. `most` is how many of its first rows will do."""
    signature, tool, required = access.signature, access.signature.tool, required_places(access.signature)
    if not any(signature.facts(place).searches for place in given):
        if bound.search is not None:
            raise NoRoute(f"{tool.name} has no search.", bound.find, fixes=_other_way(bound))
        if access.returns.covers == "matches":
            missing = only_searches(bound.entity, access, by_name=bound.name is not None)
            raise NoRoute.without(missing, bound, _other_way(bound))
    arguments = router.scope.settings(bound.entity, access, required) | given
    if (paging := tool.metadata.facts.paging) and access.returns.at.endswith("[]"):
        if paging.size and (paging.max or paging.size in required):
            size = default_value(signature, paging.size) or Constant(USUAL_PAGE, "default", "a usual page")
            if paging.max:
                is_less = most is not None and most < paging.max
                size = Constant(most if is_less else paging.max, "default", "enough" if is_less else "the largest page")
            arguments.setdefault(paging.size, size)
        first = 0 if paging.first is None and paging.by == "offset" else paging.first
        if paging.parameter and paging.parameter in required and first is not None:
            arguments.setdefault(paging.parameter, Constant(first, "default", "the first page"))
    stated = [place for place, facts in tool.metadata.facts.parameters.items() if facts.value is not None]
    for place in dict.fromkeys([*required, *stated]):
        if any(each == place or each.startswith(f"{place}.") for each in arguments):
            continue
        known = router.scope.known.value_for(tool, place, None)
        if source := known or router.field_of_me(signature, place) or lookup_default(signature, place):
            arguments[place] = source
        elif place in required:
            raise NoRoute.without(unfilled(bound.entity, access, place), bound)
    return Invocation(signature, {place_of(place, tool.parameters): each for place, each in arguments.items()})


def _other_way(bound: BoundFind) -> list[Find]:
    """The find with its search as a name, or its name as a search too."""
    if bound.find is None or (bound.name is None) == (bound.search is None):
        return []
    return [replace(bound.find, name=bound.search or bound.name, search=bound.name)]
