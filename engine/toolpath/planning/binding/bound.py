"""A find whose names are all bound to the map. It is the binder's output and the router's input."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.relations import Relation
from toolpath.planning.schema.signatures import Key
from toolpath.planning.sources import Source
from toolpath.query.finds import Find
from toolpath.query.items import Take
from toolpath.query.predicates import Group, mapped
from toolpath_ingest.model.map import Operator

ANY_KEY = ""  # in `BoundFind.keys`: a find's `id`, before the router has chosen which key it is


@dataclass(frozen=True)
class Comparison:
    """Holds if any of `fields` passes. The value is a literal, a Source, or a Projection of another find."""

    fields: tuple[str, ...]
    operator: Operator
    value: Any
    counts: bool = False  # it compares the length of the list at that field

    def __str__(self) -> str:
        return f"{'count of ' * self.counts}{' or '.join(self.fields)} {self.operator} {self.value!r}"


@dataclass(frozen=True)
class SemiJoin:
    """Holds if the row is related to one of another find's rows."""

    relation: Relation
    other: "BoundFind"

    def __str__(self) -> str:
        return f"{self.relation.name}: ({self.other})"


@dataclass(frozen=True)
class ChildCount:
    """Compares the number of a row's children. `relation` leads from the child to the row."""

    child: Entity
    relation: Relation
    operator: Operator
    value: Any

    def __str__(self) -> str:
        return f"count of {self.child.name} {self.operator} {self.value!r}"


@dataclass(frozen=True)
class ListArgument:
    """A value for a parameter that a list requires and that filters no field."""

    place: str
    value: Any

    def __str__(self) -> str:
        return f"{self.place} = {self.value!r}"


Leaf = Comparison | SemiJoin | ChildCount | ListArgument
BoundPredicate = Leaf | Group[Leaf]


class Sort(NamedTuple):
    field: str
    is_descending: bool
    counts: bool = False

    def __str__(self) -> str:
        return "-" * self.is_descending + self.field


@dataclass(frozen=True, eq=False)
class BoundFind:
    entity: Entity
    where: tuple[BoundPredicate, ...] = ()
    take: Take = "one"
    keys: dict[str, Source] = field(default_factory=dict)  # the row's keys that are already known, by field
    name: str | None = None
    name_may_be_key: bool = False
    search: str | None = None
    list_name: str = ""  # the named list that the rows must be on
    sort: Sort | None = None
    skip: int = 0
    is_me: bool = False
    is_implicit: bool = False  # the caller did not name it, so the user is asked for its parents too
    selects_all_fields: bool = False  # the rows are the answer, and not only their keys
    needs_confirmation: bool = False  # a search picks it for a write
    parent_kind: str = ""  # where the entity has several kinds of parent, the one that is meant
    distinct_with: frozenset[Key] = frozenset()  # other keys that the call takes: a row counts once with each
    find: Find | None = None  # as the caller wrote it; None if the planner made it

    @property
    def joins(self) -> list[SemiJoin]:
        return [each for each in self.where if isinstance(each, SemiJoin)]

    def with_joins(self, joins: list[SemiJoin]) -> "BoundFind":
        """Returns the find with each of these joins that it does not have yet."""
        new = [join for join in joins if not any(each.other is join.other for each in self.joins)]
        return replace(self, where=(*new, *self.where)) if new else self

    def __str__(self) -> str:
        keys = (f"{path or 'key'} {each}" for path, each in self.keys.items())
        options = {"name": self.name, "search": self.search, "as": self.list_name, "sort": self.sort, "skip": self.skip}
        parts = [*keys, *map(describe, self.where), *(f"{word} {each}" for word, each in options.items() if each)]
        return ", ".join(["me" if self.is_me else self.entity.key, *parts, f"take {self.take}"])


class Projection(NamedTuple):
    """One field of a find's rows."""

    bound: BoundFind
    field: str

    @property
    def key(self) -> Key:
        return Key(self.bound.entity.key, self.field)

    @property
    def rows(self) -> Find | None:
        """The written find without its `get`, which is equal for two projections of the same rows."""
        return self.bound.find and replace(self.bound.find, get=None)

    def __repr__(self) -> str:
        return f"{self.field} of ({self.bound})"


def describe(predicate: BoundPredicate) -> str:
    if isinstance(predicate, Group):
        return f"{predicate.kind}({'; '.join(map(describe, predicate.parts))})"
    return str(predicate)


def allow_no_match(leaf: Leaf) -> Leaf:
    """Returns the predicate with each inner find that takes all rows allowed to match none."""

    def relaxed(bound: BoundFind) -> BoundFind:
        take = "any" if bound.take == "all" else bound.take
        return replace(bound, where=mapped(bound.where, allow_no_match), take=take)

    if isinstance(leaf, Comparison) and isinstance(leaf.value, Projection):
        return replace(leaf, value=leaf.value._replace(bound=relaxed(leaf.value.bound)))
    return replace(leaf, other=relaxed(leaf.other)) if isinstance(leaf, SemiJoin) else leaf
