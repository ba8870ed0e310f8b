"""Ties and counts that no parameter serves, as conditions on the rows."""

from dataclasses import replace

from toolpath.planning import pushdown
from toolpath.planning.bound import Argument, Bound, Comparison, Leaf, Picked, Tally, Test, Tie
from toolpath.planning.entities import Key
from toolpath.planning.pushdown import condition
from toolpath.planning.relations import Join, belonging
from toolpath.planning.route import Cost, NoRoute, Route, Router
from toolpath.planning.sources import Column
from toolpath.query.columns import compound
from toolpath.query.predicates import Condition, Group, mapped
from toolpath_ingest.text.words import canonical


class Untestable(Exception):
    """These rows lack what a test needs."""


class Joins:
    """`left` says what the rows at hand show. `cost` gathers that of the other routes."""

    def __init__(self, router: Router, bound: Bound, left: Route) -> None:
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
        if isinstance(test, Tie):
            return self._tie(test)
        if isinstance(test, Tally):
            return self._tally(test)
        if isinstance(test, Argument) or not isinstance(test.value, Picked):
            return test
        key = Key(test.value.bound.entity.key, test.value.field)
        return replace(test, value=self._route(test.value.bound, {key}).source(key))

    def _tie(self, tie: Tie) -> pushdown.Test:
        relation, own = tie.relation, self._bound.entity.key
        parents = [(key, column) for key, column in self._left.columns.items() if key.entity == relation.other]
        if relation.is_belonging and parents:
            is_compound = len({column for _, column in parents}) > 1 and all(c.startswith("^") for _, c in parents)
            return self._semi_join(
                parents if is_compound else self._in_hand_first(parents, tie)[:1], tie.other, relation.other
            )
        shown = [(Key(relation.other, target), self._column(path), path) for path, target in relation.forward]
        if pairs := self._in_hand_first([(key, column) for key, column, _ in shown if column], tie):
            test = self._semi_join(pairs[:1], tie.other, relation.other)
            return self._with_kind(test, next(path for key, _, path in shown if key == pairs[0][0]), tie)
        if relation.backward and relation.listed is None:
            return self._backward(relation.backward, tie)
        if relation.via:
            return self._through(tie, relation.via)
        if relation.listed is not None and not relation.forward:
            key = self._own_key()
            if (members := self._router.listed(self._bound.entity, tie, {key})) is None:
                raise Untestable
            self.cost = self.cost.after(members.cost)
            return self._matched([(key, self._shown(key))], members, own)
        if relation.inverse is not None and not relation.forward:
            return self._inverse(tie)
        raise Untestable

    def _backward(self, join: Join, tie: Tie) -> pushdown.Test:
        pairs = [(Key(tie.relation.other, path), column) for path, target in join if (column := self._column(target))]
        if not pairs:
            raise Untestable
        return self._semi_join(pairs[:1], tie.other, self._bound.entity.key)

    def _through(self, tie: Tie, parent: str) -> pushdown.Test:
        between = self._entities[parent]
        lower = belonging(self._entities, self._bound.entity, between)
        upper = belonging(self._entities, between, tie.other.entity)
        if lower is None or upper is None:
            raise Untestable
        return self._tie(Tie(lower, Bound(between, (Tie(upper, tie.other),), "any")))

    def _inverse(self, tie: Tie) -> pushdown.Test:
        """The rows under which the other is listed, as the teams that have a member."""
        key, other = self._own_key(), tie.other.entity
        back = Tie(tie.relation.turned(self._bound.entity.key), self._candidates())
        same = Comparison((other.keys[0],), "eq", Picked(tie.other, other.keys[0])) if other.keys else None
        if same is None or other.within:
            children = replace(tie.other, where=(back, *tie.other.where))
        else:
            children = Bound(other, (back, same), "any")
        return self._matched([(key, self._shown(key))], self._route(children, {key}), self._bound.entity.key)

    def _tally(self, tally: Tally) -> Condition:
        own = self._bound.entity.key
        key = next((Key(own, target) for _, target in tally.relation.forward), None) or self._own_key()
        wanted = Key(tally.child.key, tally.relation.forward[0][0]) if tally.relation.listed is None else key
        ties = (Tie(tally.relation, self._candidates()),) if tally.relation.listed is not None else ()
        children = self._route(Bound(tally.child, ties, "any"), {wanted})
        pairs = [(self._left.column(key), children.column(wanted))]
        pairs += [(self._left.column(each), children.column(each)) for each in self._shared_parents(children, own)]
        if children.rows is None or any(None in pair for pair in pairs):
            raise Untestable
        left, right = (compound([str(each) for each in side]) for side in zip(*pairs, strict=True))
        return Condition(left, tally.operator, tally.value, tally=Column(children.rows, right))

    def _candidates(self) -> Bound:
        """The rows that pass the find's plain conditions. Only their children are read."""
        plain = (each for each in self._bound.where if isinstance(each, Comparison | Argument) or _is_parent(each))
        return replace(self._bound, where=tuple(plain), take="any", sort=None, skip=0, find=None)

    def _semi_join(self, pairs: list[tuple[Key, str]], other: Bound, referred: str) -> pushdown.Test:
        return self._matched(pairs, self._route(other, {key for key, _ in pairs}), referred)

    def _matched(self, pairs: list[tuple[Key, str]], right: Route, referred: str) -> pushdown.Test:
        """A key that is unique only within a parent is compared together with that parent's."""
        pairs = pairs + [(key, self._shown(key)) for key in self._shared_parents(right, referred)]
        tests: list[pushdown.Test] = []
        varying = []
        for key, column in pairs:
            source = right.source(key)
            if source is None:
                raise Untestable
            if isinstance(source, Column) and source.rows is right.rows:
                varying.append((column, source.column))
            elif source.is_several and len(pairs) > 1:
                raise Untestable
            elif source != self._left.held.get(key) or len(pairs) == 1:
                tests.append(condition(column, "eq", source))
        if varying and right.rows:
            left, theirs = (compound(side) for side in zip(*varying, strict=True))
            tests.append(condition(left, "in", Column(right.rows, theirs)))
        return tests[0] if len(tests) == 1 else Group("all", tuple(tests))

    def _shared_parents(self, right: Route, referred: str) -> list[Key]:
        shared: list[Key] = []
        for parent in self._entities.ancestors(self._entities[referred], only_within=True):
            theirs = [key for key in right.keys if key.entity == parent]
            both = [key for key in theirs if self._left.column(key)]
            if theirs and not both and not shared:
                raise Untestable
            shared += both
        return shared

    def _with_kind(self, test: pushdown.Test, path: str, tie: Tie) -> pushdown.Test:
        """A key that may be any of several entities' means the right one only beside that entity's name."""
        entity = self._bound.entity
        if len({key.entity for key in entity.foreign_keys[path]}) == 1:
            return test
        kind = entity.field(path).type_in
        if kind is None:
            raise NoRoute(
                f"{entity.name}.{path} may refer to several entities. State `type_in` for it.", self._bound.find
            )
        values = entity.field(kind).values or [tie.other.entity.name]
        names = tuple(each for each in values if canonical(str(each)) in tie.other.entity.names)
        if not names:
            raise NoRoute(f"No value of {entity.name}.{kind} names {tie.other.entity.name}.", self._bound.find)
        return Group("all", (test, Comparison((kind,), "in", names)))

    def _in_hand_first(self, pairs: list[tuple[Key, str]], tie: Tie) -> list[tuple[Key, str]]:
        keys = tie.other.entity.keys
        return sorted(pairs, key=lambda pair: (pair[0].field not in tie.other.given, pair[0].field not in keys[:1]))

    def _route(self, bound: Bound, wanted: set[Key]) -> Route:
        route = self._router.to(bound, wanted)
        self.cost = self.cost.after(route.cost)
        return route

    def _own_key(self) -> Key:
        """The one under which its children are listed, if that can be told."""
        if not self._bound.entity.keys:
            raise Untestable
        return Key(self._bound.entity.key, self._bound.entity.keys[0])

    def _column(self, path: str) -> str | None:
        return self._left.column(Key(self._bound.entity.key, path))

    def _shown(self, key: Key) -> str:
        if (column := self._left.column(key)) is None:
            raise Untestable
        return column


def _is_parent(test: Test) -> bool:
    return isinstance(test, Tie) and (
        test.relation.listed is not None or test.relation.via is not None or bool(test.relation.forward)
    )
