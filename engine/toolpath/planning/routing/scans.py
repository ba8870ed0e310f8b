"""One scan of a route: a lookup's arguments, and the selection that is made from its rows."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from toolpath.planning.binding.bound import BoundFind, BoundPredicate, SemiJoin, describe
from toolpath.planning.parameters import default_value, formatted, lookup_default, required_places
from toolpath.planning.routing.joins import JoinPlanner, MissingColumn
from toolpath.planning.routing.missing_facts import only_searches, requires_value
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
    """Rows in a tool's result, or inside other rows, with the keys that lead to them."""

    origin: AccessPath | SelectedRows
    returns: Returns
    predicates: list[BoundPredicate]  # those of the find that the keys do not answer
    arguments: dict[str, Source] = field(default_factory=dict)
    known: dict[Key, Source] = field(default_factory=dict)  # the keys that hold for each row
    key_places: dict[Key, str] = field(default_factory=dict)  # the argument that carries each of them
    pushed_joins: list[SemiJoin] = field(default_factory=list)
    walk: Item = field(default_factory=Item)  # how a tree is walked from its root
    cost: Cost = field(default_factory=Cost)

    @property
    def signature(self) -> Signature | None:
        return self.origin.signature if isinstance(self.origin, AccessPath) else None

    @property
    def joins(self) -> list[SemiJoin]:
        return [each for each in self.predicates if isinstance(each, SemiJoin)]

    def set_key(self, place: str, key: Key, source: Source, *, is_of_each_row: bool = True) -> None:
        """Fills a key parameter. Several values repeat the call, so that each row knows which it belongs to.

        The rows' own keys may go in batches, since each row shows its key.
        """
        assert self.signature is not None
        facts, is_own = self.signature.facts(place), short(key.entity) == self.returns.entity
        batch = as_batch(source, self.signature, place) if is_own and self.returns.at.endswith("[]") else None
        if "[]" in (facts.filters or "") and (single := as_batch(source, self.signature, place, 1)):
            batch, is_of_each_row = single, False  # several labels at once may mean the rows that have them all
        self.arguments[place] = batch or (formatted(source, self.signature, place) if facts.form else source)
        if is_of_each_row:
            self.known[key] = source
            self.key_places |= {} if facts.form or batch else {key: place}


class PushedScan(NamedTuple):
    """`residual` is the part of the find that the scan cannot answer, and `unanswered` lists it for a message."""

    route: Route
    residual: BoundFind | None
    unanswered: list[str]


def plan_scan(router: RouteFinder, bound: BoundFind, scan: PlannedScan, wanted: set[Key]) -> PushedScan:
    """Turns the find's joins into predicates on columns, pushes all down, and returns the scan as a route."""
    entity = bound.entity
    columns = _outer_columns(router.entities, entity, scan) | _parent_columns(entity, scan)
    shape = Route(entity, None, scan.returns, scan.known, columns)
    joins, lowered, left_over = JoinPlanner(router, bound, shape), [], []
    for predicate in scan.predicates:
        try:
            lowered.append((predicate, joins.lower(predicate)))
        except MissingColumn:
            left_over.append(predicate)
    fields = sorted(key.field for key in wanted if key.entity == entity.key)
    origin: AccessPath | Invocation | SelectedRows = scan.origin
    settings = router.scope.settings(entity, origin) if isinstance(origin, AccessPath) else {}
    target = ScanTarget(scan.returns, scan.signature, scan.arguments, _with_parts(entity, scan), settings)
    pushed = push_down(bound, [each for _, each in lowered], target, fields)
    left_over += [predicate for predicate, each in lowered if each in pushed.residual]
    unanswered = [*map(describe, left_over), *["the name"] * pushed.lacks_name, *["the sort"] * pushed.lacks_sort]

    item, residual = pushed.item, None
    takes_first_rows = isinstance(bound.take, int) and not (unanswered or item.conditions or item.key or bound.sort)
    limit = max(bound.skip + int(bound.take), USUAL_PAGE) if takes_first_rows else None
    if isinstance(origin, AccessPath):
        origin = _lookup(router, bound, origin, settings | pushed.arguments, limit)
    if item.also or item.parts or item.walk or _may_repeat(scan.returns.at, origin):
        item = replace(item, distinct=_identity(router, shape, wanted | bound.distinct_with))
    if unanswered:  # the sort and `take` must wait until the residual predicates are tested
        is_by_column = item.sort not in (None, "-#")
        name = bound.name if pushed.lacks_name else None
        sort = bound.sort if pushed.lacks_sort or is_by_column else None
        residual = replace(bound, where=tuple(left_over), name=name, search=None, sort=sort)
        item = replace(item, sort=None if is_by_column else item.sort, is_presorted=False, take="any")
    else:
        item = replace(item, skip=bound.skip, take=bound.take, is_confirmed=bound.needs_confirmation)
    rows = SelectedRows(origin, scan.returns.at, _simplified(item, scan.returns.at, origin), scan.origin.evidence)
    is_batch_read = any(map(_is_batch, scan.arguments.values()))
    cost = scan.cost.after(joins.cost).after(Cost(fan_outs=-is_batch_read, unpushed=-pushed.sent))
    return PushedScan(replace(shape, rows=rows, cost=cost), residual, unanswered)


def is_flat(at: str) -> bool:
    """Returns whether a path leads to the items of a list that lies in no other list."""
    return at.endswith("[]") and at.count("[]") == 1


def _with_parts(entity: Entity, scan: PlannedScan) -> Item:
    """Returns a selection that unites a tool's lists of one entity: at several paths, or for several `given` values."""
    rows, name = scan.returns, scan.signature and scan.signature.name
    parts, also = list[str](), list[tuple[str, Any]]()
    for other in (each.returns for each in entity.lists if each.signature.name == name and each.returns != rows):
        if other.model_copy(update={"at": rows.at}) == rows and is_flat(rows.at) and is_flat(other.at):
            parts.append(other.at.removesuffix("[]"))
        elif other.model_copy(update={"given": rows.given}) == rows and len(rows.given or ()) == 1:
            also += [pair for pair in (other.given or {}).items() if pair[0] in (rows.given or ())]
    return replace(scan.walk, parts=tuple(parts), also=tuple(also))


def _may_repeat(at: str, origin: Invocation | SelectedRows) -> bool:
    """Returns whether a row may be met twice: in several lists, or wrapped in several items, as a playlist's track."""
    is_wrapped = "[]" in at and not at.endswith("[]")
    return is_wrapped or (origin.is_several and ("[]" in at or isinstance(origin, SelectedRows)))


def _is_batch(source: Source) -> bool:
    return isinstance(source, Column) and source.rows.item is not None and source.rows.item.batch > 1


def _simplified(item: Item, at: str, origin: Invocation | SelectedRows) -> Item | None:
    """Returns the shortest way to write a selection, which is None for a result that is the row itself."""
    is_bare = replace(item, take=None) == Item() and not origin.is_several
    if not at.endswith("[]"):
        return None if is_bare and isinstance(origin, Invocation) else replace(item, is_itself=True)
    if is_bare and item.take in (1, "ask") and is_flat(at):  # in a nested list, `[0]` is the first of each
        return Item(0) if item.take == 1 else Item()
    is_narrowed = item.key is not None or bool(item.conditions)
    return replace(item, take=None) if item.take == "one" and is_narrowed and not (item.sort or item.skip) else item


def _identity(router: RouteFinder, shape: Route, wanted: set[Key]) -> str | None:
    """Returns the columns that tell rows apart: their key, their parents' keys, and keys that the call takes too."""
    entity, within, columns = shape.entity, router.entities.enclosing(shape.entity.key), shape.parent_columns
    own = [shape.column(Key(entity.key, path)) for path in usual_key(entity.facts)]
    paired = {key.entity for key in columns if key in wanted}
    paired |= {key for each in paired for key in router.entities.enclosing(each)}
    parents = [column for key, column in columns.items() if key.entity in (*within, *paired)]
    if not own or None in own or (within and not parents):
        return None
    if not parents and any(key.entity in entity.parents and at[0] == "^" for key, at in columns.items()):
        # Keys may be numbered within each parent though the map does not say so. Two names are then two rows.
        marks = (each for each in (entity.facts.created, *(entity.facts.name or ())) if each and "{" not in each)
        own += [column for each in marks if (column := shape.column(Key(entity.key, each)))][:2]
    return compound([*dict.fromkeys(map(str, (*parents, *own)))])


def _parent_columns(entity: Entity, scan: PlannedScan) -> dict[Key, str]:
    """Returns where each row has its parents' keys: in a foreign key, or in `^place`, the argument that was sent."""
    keys = [each for each in foreign_keys(entity) if each.other != entity.key]
    shown: dict[Key, str] = {}
    for each in keys:
        is_only_one = each.other in entity.parents and sum(other.other == each.other for other in keys) == 1
        if is_only_one or canonical(each.name) == canonical(short(each.other)):
            columns = ((target, entity.column(path, scan.returns)) for path, target in each.forward if "[]" not in path)
            shown |= {Key(each.other, target): column for target, column in columns if column}
    for key, place in scan.key_places.items():
        if key not in shown or scan.signature is None or scan.signature.location(place) == "path":  # never ignored
            shown[key] = f"^{place}"
    return shown


def _outer_columns(entities: EntityMap, entity: Entity, scan: PlannedScan) -> dict[Key, str]:
    """Returns the keys of the parents whose rows contain these rows, as in `orders[].lines[]`."""
    at, columns = scan.returns.at, dict[Key, str]()
    for outer in (scan.signature and scan.signature.tool.metadata.facts.returns) or ():
        key = f"{entity.source}/{outer.entity}"
        if outer.at.endswith("[]") and at.startswith(f"{outer.at}.") and key in entities.ancestors(entity.key):
            parent, levels = entities[key], at.removeprefix(outer.at).removesuffix("[]").count("[]") + 1
            shown = ((path, parent.column(path, outer)) for path in parent.keys)
            columns |= {Key(key, path): OUTER * levels + column for path, column in shown if column}
    return columns


def _lookup(
    router: RouteFinder, bound: BoundFind, access: AccessPath, pushed: dict[str, Source], limit: int | None
) -> Invocation:
    """Returns the call, with all else that it requires. `limit` is how many of its first rows are enough."""
    signature, tool, required = access.signature, access.signature.tool, required_places(access.signature)
    if not any(signature.facts(place).searches for place in pushed):
        if bound.search is not None:
            raise NoRoute(f"{tool.name} has no search.", bound.find, _swap_name_and_search(bound))
        if access.returns.covers == "matches":
            missing = only_searches(bound.entity, access, by_name=bound.name is not None)
            raise NoRoute(missing.problem, bound.find, _swap_name_and_search(bound), missing)
    arguments = _first_page(access, required, limit) | pushed
    stated = [place for place, facts in signature.parameters.items() if facts.value is not None]
    for place in dict.fromkeys([*required, *stated]):
        if any(each == place or each.startswith(f"{place}.") for each in arguments):
            continue
        known = router.scope.known.value_for(tool, place, None)
        if source := known or router.field_of_me(signature, place) or lookup_default(signature, place):
            arguments[place] = source
        elif place in required:
            missing = requires_value(bound.entity, access, place)
            raise NoRoute(missing.problem, bound.find, missing=missing)
    return Invocation(signature, {place_of(place, tool.parameters): each for place, each in arguments.items()})


def _first_page(access: AccessPath, required: list[str], limit: int | None) -> dict[str, Source]:
    """Returns the paging arguments of a list's first request."""
    paging, arguments = access.signature.tool.metadata.facts.paging, dict[str, Source]()
    if paging is None or not access.returns.at.endswith("[]"):
        return {}
    if paging.size and paging.max:
        size = min(limit or paging.max, paging.max)
        arguments[paging.size] = Constant(size, "default", "enough" if size < paging.max else "the largest page")
    elif paging.size in required:
        usual = Constant(USUAL_PAGE, "default", "a usual page")
        arguments[str(paging.size)] = default_value(access.signature, str(paging.size)) or usual
    first = 0 if paging.first is None and paging.by == "offset" else paging.first
    if paging.parameter and paging.parameter in required and first is not None:
        arguments[paging.parameter] = Constant(first, "default", "the first page")
    return arguments


def _swap_name_and_search(bound: BoundFind) -> list[Find]:
    """Returns the find with its search as a name, or with its name as a search too."""
    if bound.find is None or (bound.name is None) == (bound.search is None):
        return []
    return [replace(bound.find, name=bound.search or bound.name, search=bound.name)]
