"""Semi-joins and child counts that no parameter serves. Each becomes a predicate on the scanned rows' columns."""

from dataclasses import replace

from toolpath.planning.binding.bound import (
    BoundFind,
    BoundPredicate,
    ChildCount,
    Comparison,
    Leaf,
    ListArgument,
    Projection,
    SemiJoin,
)
from toolpath.planning.routing.foreign_keys import compound_join, kind_predicate, restrict_to_kind
from toolpath.planning.routing.pushdown import ScanPredicate, condition
from toolpath.planning.routing.route import Cost, Route, RouteFinder
from toolpath.planning.schema.relations import parent_relation
from toolpath.planning.schema.signatures import Key
from toolpath.planning.sources import Column
from toolpath.query.columns import compound, usual_key
from toolpath.query.predicates import Condition, Group, mapped

KeyColumns = list[tuple[Key, str]]  # keys of a join's right side, each with the left side's column that must equal it


class MissingColumn(Exception):
    """The scanned rows lack a column that a predicate needs."""


class JoinPlanner:
    """The scanned rows are the `left` side of each join. `cost` adds up the routes to the right sides."""

    def __init__(self, router: RouteFinder, bound: BoundFind, left: Route) -> None:
        self.cost = Cost()
        self._router = router
        self._entities = router.entities
        self._bound = bound
        self._entity = bound.entity
        self._left = left

    def lower(self, predicate: BoundPredicate) -> ScanPredicate:
        """Returns the predicate with each inner find replaced by a column of its route. Raises MissingColumn."""
        lowered: ScanPredicate = mapped([predicate], self._leaf)[0]
        return lowered

    def _leaf(self, leaf: Leaf) -> ScanPredicate:
        if isinstance(leaf, SemiJoin):
            return self._join(leaf)
        if isinstance(leaf, ChildCount):
            return self._child_count(leaf)
        if isinstance(leaf, ListArgument) or not isinstance(leaf.value, Projection):
            return leaf
        return replace(leaf, value=self._route(leaf.value.bound, {leaf.value.key}).source(leaf.value.key))

    def _join(self, join: SemiJoin) -> ScanPredicate:
        """Lowers a join by the first form of its relation that the rows allow."""
        relation = join.relation
        parents = [(key, column) for key, column in self._left.parent_columns.items() if key.entity == relation.other]
        # A task that was read under one project may be in others too, unless the map says that it has only one.
        has_one = relation.forward or relation.via or relation.other in self._entities.ancestors(self._entity.key)
        if relation.is_parent and parents and has_one:
            is_compound = len({column for _, column in parents}) > 1 and all(c.startswith("^") for _, c in parents)
            pairs = parents if is_compound else [min(parents, key=lambda pair: _key_rank(pair[0].field, join))]
            return self._semi_join(pairs, join.other, relation.other)
        if shown := [pair for pair in relation.forward if self._has_column(pair[0])]:
            return self._by_own_foreign_key(join, *min(shown, key=lambda pair: _key_rank(pair[1], join)))
        if relation.backward and relation.list_name is None:
            return self._by_their_foreign_key(join)
        if relation.via:
            return self._by_parent(join, relation.via)
        if relation.list_name is not None and not relation.forward:
            return self._by_relation_list(join)
        if relation.inverse_list is not None and not relation.forward:
            return self._by_inverse_list(join)
        raise MissingColumn

    def _by_own_foreign_key(self, join: SemiJoin, path: str, target: str) -> ScanPredicate:
        other = join.other.entity
        keys = compound_join(self._entity, path, other, target)
        pairs = [(Key(other.key, theirs), self._column(Key(self._entity.key, own))) for own, theirs in keys]
        predicate, kind = self._semi_join(pairs, join.other, other.key), kind_predicate(self._bound, path, other)
        return Group("all", (predicate, kind)) if kind else predicate

    def _by_their_foreign_key(self, join: SemiJoin) -> ScanPredicate:
        entity, other, backward = self._entity, join.other.entity, join.relation.backward
        path, target = next((each for each in backward if self._has_column(each[1])), backward[0])
        paths = compound_join(other, path, entity, target)
        keys = [(Key(other.key, theirs), Key(entity.key, own)) for theirs, own in paths]
        if join.relation.inverse_list == "" and entity.key in other.within:  # its list is read under that key
            pairs = [(own.as_parent_of(other.key), self._column(own)) for _, own in keys]
            return self._semi_join(pairs, join.other, entity.key)
        pairs = [(theirs, self._column(own)) for theirs, own in keys]
        return self._semi_join(pairs, restrict_to_kind(join.other, path, entity), entity.key)

    def _by_parent(self, join: SemiJoin, parent: str) -> ScanPredicate:
        """Lowers a join to a grandparent, as a join to those parents that belong to it."""
        between = self._entities[parent]
        lower = parent_relation(self._entities, self._entity, between)
        upper = parent_relation(self._entities, between, join.other.entity)
        if lower is None or upper is None:
            raise MissingColumn
        return self._join(SemiJoin(lower, BoundFind(between, (SemiJoin(upper, join.other),), "any")))

    def _by_relation_list(self, join: SemiJoin) -> ScanPredicate:
        """Lowers a join to a test that the row is on the other's list, such as a team's members."""
        pairs = self._own_key()
        if (members := self._router.by_relation_list(self._entity, join, {key for key, _ in pairs})) is None:
            raise MissingColumn
        self.cost = self.cost.after(members.cost)
        return self._equal_keys(pairs, members, self._entity.key)

    def _by_inverse_list(self, join: SemiJoin) -> ScanPredicate:
        """Lowers a join to a test that the other is on the row's list, which is read for each candidate row."""
        other = join.other.entity
        pairs = [(key.as_parent_of(other.key), column) for key, column in self._own_key()]
        back = SemiJoin(join.relation.reversed(self._entity.key), self._candidates())
        if len(key := usual_key(other.facts)) == 1 and not other.within:
            children = BoundFind(other, (back, Comparison((key[0],), "eq", Projection(join.other, key[0]))), "any")
        else:
            children = replace(join.other, where=(back, *join.other.where))
        return self._semi_join(pairs, children, self._entity.key)

    def _child_count(self, count: ChildCount) -> Condition:
        entity, child, relation = self._entity, count.child, count.relation
        foreign = relation.forward and compound_join(child, relation.forward[0][0], entity, relation.forward[0][1])
        if relation.list_name is None:  # all children are scanned, and grouped by their foreign key
            keys = {Key(entity.key, target): Key(child.key, path) for path, target in foreign}
            bound = restrict_to_kind(BoundFind(child, take="any"), foreign[0][0], entity)
        else:  # each candidate's list of children is read
            own = [Key(entity.key, target) for _, target in foreign] or [key for key, _ in self._own_key()]
            keys = {key: key.as_parent_of(child.key) for key in own}
            bound = BoundFind(child, (SemiJoin(relation, self._candidates()),), "any")
        # A user's comments are counted everywhere, whichever issue the call is about.
        children = self._router.within(self._entities.ancestors(entity.key)).to(bound, {*keys.values()})
        self.cost = self.cost.after(children.cost)
        keys |= {each: each for each in self._shared_parents(children, entity.key)}
        pairs = [(self._left.column(left), children.column(right)) for left, right in keys.items()]
        if children.rows is None or any(None in pair for pair in pairs):
            raise MissingColumn
        left, right = (compound([str(each) for each in side]) for side in zip(*pairs, strict=True))
        return Condition(left, count.operator, count.value, tally=Column(children.rows, right))

    def _candidates(self) -> BoundFind:
        """Returns the find with only its cheap predicates, so that children are read for as few rows as may be."""
        where = tuple(filter(_is_cheap, self._bound.where))
        return replace(self._bound, where=where, take="any", sort=None, skip=0, distinct_with=frozenset(), find=None)

    def _semi_join(self, pairs: KeyColumns, other: BoundFind, referred: str) -> ScanPredicate:
        return self._equal_keys(pairs, self._route(other, {key for key, _ in pairs}), referred)

    def _equal_keys(self, pairs: KeyColumns, right: Route, referred: str) -> ScanPredicate:
        """Returns the predicate that columns equal a route's keys of the `referred` entity, under the same parents."""
        entity = self._entities[referred]
        if not any(entity.is_full_name(each) for key, column in pairs for each in (key.field, column)):
            pairs = pairs + [(key, self._column(key)) for key in self._shared_parents(right, referred)]
        predicates: list[ScanPredicate] = []
        per_row = []
        for key, column in pairs:
            source = right.source(key)
            if isinstance(source, Column) and source.rows is right.rows:
                per_row.append((column, source.column))
            elif source is None or (source.is_several and len(pairs) > 1):
                raise MissingColumn
            elif source != self._left.known.get(key) or key == pairs[0][0]:
                predicates.append(condition(column, "eq", source))
        if per_row and right.rows:
            left, theirs = (compound(side) for side in zip(*per_row, strict=True))
            predicates.append(condition(left, "in", Column(right.rows, theirs)))
        return predicates[0] if len(predicates) == 1 else Group("all", tuple(predicates))

    def _shared_parents(self, right: Route, referred: str) -> list[Key]:
        """Returns the parents' keys that both sides must agree on, since the entity's key is unique only there."""
        shared: list[Key] = []
        for parent in self._entities.enclosing(referred):
            theirs = [key for key in right.keys if key.entity == parent]
            both = [key for key in theirs if self._left.column(key)]
            if theirs and not both and not shared:
                raise MissingColumn
            shared += both
        return shared

    def _route(self, bound: BoundFind, wanted: set[Key]) -> Route:
        route = self._router.to(bound, wanted)
        self.cost = self.cost.after(route.cost)
        return route

    def _own_key(self) -> KeyColumns:
        """Returns each part of the rows' usual key, with its column."""
        if not (keys := [Key(self._entity.key, path) for path in usual_key(self._entity.facts)]):
            raise MissingColumn
        return [(key, self._column(key)) for key in keys]

    def _has_column(self, path: str) -> bool:
        return bool(self._left.column(Key(self._entity.key, path)))

    def _column(self, key: Key) -> str:
        if (column := self._left.column(key)) is None:
            raise MissingColumn
        return column


def _key_rank(field: str, join: SemiJoin) -> tuple[bool, bool]:
    """Returns a sort key for the other's keys: first one that is known, which needs no lookup, then the usual one."""
    return field not in join.other.keys, field not in join.other.entity.keys[:1]


def _is_cheap(predicate: BoundPredicate) -> bool:
    """Returns whether a predicate is tested without reading each row's children."""
    if isinstance(predicate, SemiJoin):
        return bool(predicate.relation.list_name is not None or predicate.relation.via or predicate.relation.forward)
    return isinstance(predicate, Comparison | ListArgument)
