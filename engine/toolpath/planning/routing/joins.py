"""Ties and counts that no parameter serves, as conditions on the rows."""

from dataclasses import replace

from toolpath.planning.binding.bound import (
    BoundFind,
    ChildCount,
    Comparison,
    Leaf,
    ListArgument,
    Projection,
    SemiJoin,
    Test,
)
from toolpath.planning.routing import pushdown
from toolpath.planning.routing.foreign_keys import compound_join, kind_predicate, restrict_to_kind
from toolpath.planning.routing.pushdown import condition
from toolpath.planning.routing.route import Cost, Route, RouteFinder
from toolpath.planning.schema.relations import JoinKeys, parent_relation
from toolpath.planning.schema.signatures import Key
from toolpath.planning.sources import Column
from toolpath.query.columns import compound, usual_key
from toolpath.query.predicates import Condition, Group, mapped


class MissingColumn(Exception):
    """These rows lack what a test needs."""


class JoinPlanner:
    """`left` says what the rows at hand show. `cost` gathers that of the other routes."""

    def __init__(self, router: RouteFinder, bound: BoundFind, left: Route) -> None:
        self.cost = Cost()
        self._router = router
        self._entities = router.entities
        self._bound = bound
        self._left = left

    def lowered(self, test: Test) -> pushdown.Test:
        """The test with no other find left in it. Raises Untestable."""
        lowered: pushdown.Test = mapped([test], self._leaf)[0]
        return lowered

    def _leaf(self, test: Leaf) -> pushdown.Test:
        if isinstance(test, SemiJoin):
            return self._lower_join(test)
        if isinstance(test, ChildCount):
            return self._tally(test)
        if isinstance(test, ListArgument) or not isinstance(test.value, Projection):
            return test
        key = Key(test.value.bound.entity.key, test.value.field)
        return replace(test, value=self._route(test.value.bound, {key}).source(key))

    def _lower_join(self, semi_join: SemiJoin) -> pushdown.Test:
        relation, own = semi_join.relation, self._bound.entity.key
        parents = [(key, column) for key, column in self._left.columns.items() if key.entity == relation.other]
        # A task that was read under one project may be in others too, unless the map says that it has only one.
        has_one = relation.forward or relation.via or relation.other in self._entities.ancestors(own)
        if relation.is_parent and parents and has_one:
            is_compound = len({column for _, column in parents}) > 1 and all(c.startswith("^") for _, c in parents)
            return self._semi_join(
                parents if is_compound else self._in_hand_first(parents, semi_join)[:1], semi_join.other, relation.other
            )
        shown = [(Key(relation.other, target), self._column(path), path) for path, target in relation.forward]
        if pairs := self._in_hand_first([(key, column) for key, column, _ in shown if column], semi_join):
            path = next(path for key, _, path in shown if key == pairs[0][0])
            join = compound_join(self._bound.entity, path, semi_join.other.entity, pairs[0][0].field)
            pairs = [(Key(relation.other, target), self._shown(Key(own, each))) for each, target in join]
            test, kind = (
                self._semi_join(pairs, semi_join.other, relation.other),
                kind_predicate(self._bound, path, semi_join.other.entity),
            )
            return Group("all", (test, kind)) if kind else test
        if relation.backward and relation.listed is None:
            return self._backward(relation.backward, semi_join)
        if relation.via:
            return self._through(semi_join, relation.via)
        if relation.listed is not None and not relation.forward:
            pairs = self._own_key()
            if (members := self._router.listed(self._bound.entity, semi_join, {key for key, _ in pairs})) is None:
                raise MissingColumn
            self.cost = self.cost.after(members.cost)
            return self._matched(pairs, members, own)
        if relation.inverse is not None and not relation.forward:
            return self._inverse(semi_join)
        raise MissingColumn

    def _backward(self, join: JoinKeys, semi_join: SemiJoin) -> pushdown.Test:
        entity, other = self._bound.entity, semi_join.other.entity
        path, target = next((each for each in join if self._column(each[1])), join[0])
        whole = compound_join(other, path, entity, target)
        if (
            semi_join.relation.inverse == "" and entity.key in other.within
        ):  # its lists know the key, even if its rows do not
            keys = [Key(entity.key, own) for _, own in whole]
            return self._semi_join(
                [(key.as_parent_of(other.key), self._shown(key)) for key in keys], semi_join.other, entity.key
            )
        pairs = [(Key(other.key, each), self._shown(Key(entity.key, own))) for each, own in whole]
        return self._semi_join(pairs, restrict_to_kind(semi_join.other, path, entity), entity.key)

    def _through(self, semi_join: SemiJoin, parent: str) -> pushdown.Test:
        between = self._entities[parent]
        lower = parent_relation(self._entities, self._bound.entity, between)
        upper = parent_relation(self._entities, between, semi_join.other.entity)
        if lower is None or upper is None:
            raise MissingColumn
        return self._lower_join(SemiJoin(lower, BoundFind(between, (SemiJoin(upper, semi_join.other),), "any")))

    def _inverse(self, semi_join: SemiJoin) -> pushdown.Test:
        """The rows under which the other is listed, as the teams that have a member."""
        pairs, other = self._own_key(), semi_join.other.entity
        back = SemiJoin(semi_join.relation.reversed(self._bound.entity.key), self._candidates())
        if len(key := usual_key(other.facts)) == 1 and not other.within:
            children = BoundFind(other, (back, Comparison((key[0],), "eq", Projection(semi_join.other, key[0]))), "any")
        else:
            children = replace(semi_join.other, where=(back, *semi_join.other.where))
        return self._semi_join(
            [(key.as_parent_of(other.key), at) for key, at in pairs], children, self._bound.entity.key
        )

    def _tally(self, tally: ChildCount) -> Condition:
        entity, relation, bound = self._bound.entity, tally.relation, BoundFind(tally.child, take="any")
        join = (
            compound_join(tally.child, relation.forward[0][0], entity, relation.forward[0][1])
            if relation.forward
            else ()
        )
        if relation.listed is None:
            keys = {Key(entity.key, target): Key(tally.child.key, path) for path, target in join}
            bound = restrict_to_kind(bound, join[0][0], entity)
        else:
            own = [Key(entity.key, target) for _, target in join] or [key for key, _ in self._own_key()]
            keys, bound = (
                {key: key.as_parent_of(tally.child.key) for key in own},
                replace(bound, where=(SemiJoin(relation, self._candidates()),)),
            )
        # A user's comments are counted everywhere, whichever issue the call is about.
        children = self._router.within(self._entities.ancestors(entity.key)).to(bound, {*keys.values()})
        self.cost = self.cost.after(children.cost)
        keys |= {each: each for each in self._shared_parents(children, entity.key)}
        pairs = [(self._left.column(left), children.column(right)) for left, right in keys.items()]
        if children.rows is None or any(None in pair for pair in pairs):
            raise MissingColumn
        left, right = (compound([str(each) for each in side]) for side in zip(*pairs, strict=True))
        return Condition(left, tally.operator, tally.value, tally=Column(children.rows, right))

    def _candidates(self) -> BoundFind:
        """The rows that pass the find's plain conditions. Only their children are read."""
        plain = (each for each in self._bound.where if isinstance(each, Comparison | ListArgument) or _is_parent(each))
        return replace(self._bound, where=tuple(plain), take="any", sort=None, skip=0, paired=frozenset(), find=None)

    def _semi_join(self, pairs: list[tuple[Key, str]], other: BoundFind, referred: str) -> pushdown.Test:
        return self._matched(pairs, self._route(other, {key for key, _ in pairs}), referred)

    def _matched(self, pairs: list[tuple[Key, str]], right: Route, referred: str) -> pushdown.Test:
        """Returns the test that columns match another route's keys, and its parents' where keys repeat under those."""
        entity = self._entities[referred]
        if not any(entity.is_full_name(each) for key, column in pairs for each in (key.field, column)):
            pairs = pairs + [(key, self._shown(key)) for key in self._shared_parents(right, referred)]
        tests: list[pushdown.Test] = []
        varying = []
        for key, column in pairs:
            source = right.source(key)
            if source is None:
                raise MissingColumn
            if isinstance(source, Column) and source.rows is right.rows:
                varying.append((column, source.column))
            elif source.is_several and len(pairs) > 1:
                raise MissingColumn
            elif source != self._left.held.get(key) or key == pairs[0][0]:
                tests.append(condition(column, "eq", source))
        if varying and right.rows:
            left, theirs = (compound(side) for side in zip(*varying, strict=True))
            tests.append(condition(left, "in", Column(right.rows, theirs)))
        return tests[0] if len(tests) == 1 else Group("all", tuple(tests))

    def _shared_parents(self, right: Route, referred: str) -> list[Key]:
        shared: list[Key] = []
        for parent in self._entities.enclosing(referred):
            theirs = [key for key in right.keys if key.entity == parent]
            both = [key for key in theirs if self._left.column(key)]
            if theirs and not both and not shared:
                raise MissingColumn
            shared += both
        return shared

    def _in_hand_first(self, pairs: list[tuple[Key, str]], semi_join: SemiJoin) -> list[tuple[Key, str]]:
        keys = semi_join.other.entity.keys
        return sorted(
            pairs, key=lambda pair: (pair[0].field not in semi_join.other.given, pair[0].field not in keys[:1])
        )

    def _route(self, bound: BoundFind, wanted: set[Key]) -> Route:
        route = self._router.to(bound, wanted)
        self.cost = self.cost.after(route.cost)
        return route

    def _own_key(self) -> list[tuple[Key, str]]:
        """Each part of the rows' usual key, with its column."""
        keys = [Key(self._bound.entity.key, path) for path in usual_key(self._bound.entity.facts)]
        if not keys:
            raise MissingColumn
        return [(key, self._shown(key)) for key in keys]

    def _column(self, path: str) -> str | None:
        return self._left.column(Key(self._bound.entity.key, path))

    def _shown(self, key: Key) -> str:
        if (column := self._left.column(key)) is None:
            raise MissingColumn
        return column


def _is_parent(test: Test) -> bool:
    return isinstance(test, SemiJoin) and (
        test.relation.listed is not None or test.relation.via is not None or bool(test.relation.forward)
    )
