"""A find once each of its names is bound to the map."""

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

ANY_KEY = ""  # in `Bound.given`: whichever of the entity's keys is asked for


@dataclass(frozen=True)
class Comparison:
    """One of `fields` passes. The value is a literal, a Source, or a field of another find."""

    fields: tuple[str, ...]
    operator: Operator
    value: Any
    counts: bool = False  # the size of the list at that field is tested

    def __str__(self) -> str:
        return f"{'count of ' * self.counts}{' or '.join(self.fields)} {self.operator} {self.value!r}"


@dataclass(frozen=True)
class SemiJoin:
    """A semi-join: the row is related to one of another find's rows."""

    relation: Relation
    other: "BoundFind"

    def __str__(self) -> str:
        return f"{self.relation.name}: ({self.other})"


@dataclass(frozen=True)
class ChildCount:
    """A test of how many children a row has. `relation` is the children's to it."""

    child: Entity
    relation: Relation
    operator: Operator
    value: Any

    def __str__(self) -> str:
        return f"count of {self.child.name} {self.operator} {self.value!r}"


@dataclass(frozen=True)
class ListArgument:
    """A value for a parameter that a list requires and that tests no field."""

    place: str
    value: Any

    def __str__(self) -> str:
        return f"{self.place} = {self.value!r}"


Leaf = Comparison | SemiJoin | ChildCount | ListArgument
Test = Leaf | Group[Leaf]


class Sort(NamedTuple):
    field: str
    is_descending: bool
    counts: bool = False

    def __str__(self) -> str:
        return "-" * self.is_descending + self.field


@dataclass(frozen=True, eq=False)
class BoundFind:
    entity: Entity
    where: tuple[Test, ...] = ()
    take: Take = "one"
    given: dict[str, Source] = field(default_factory=dict)  # the keys in hand, by their fields
    name: str | None = None
    is_name_or_key: bool = False
    search: str | None = None
    listed: str = ""  # the named list that it is on
    sort: Sort | None = None
    skip: int = 0
    is_me: bool = False
    is_implicit: bool = False  # nobody named it, so the user is asked for its parents too
    selects_all_fields: bool = False  # its rows are the answer, and not only their keys
    is_confirmed: bool = False  # a search picks it for a write
    under: str = ""  # of the entity's several possible parents, the kind whose rows are meant
    paired: frozenset[Key] = frozenset()  # keys that the call takes beside it: a row counts once with each
    find: Find | None = None  # as it was written, if it was

    @property
    def semi_joins(self) -> list[SemiJoin]:
        return [each for each in self.where if isinstance(each, SemiJoin)]

    def __str__(self) -> str:
        parts = [
            "me" if self.is_me else self.entity.key,
            *(f"{path or 'key'} {each}" for path, each in self.given.items()),
        ]
        labelled = {"name": self.name, "search": self.search, "list": self.listed, "sort": self.sort, "skip": self.skip}
        parts += [*map(described, self.where), *(f"{word} {each}" for word, each in labelled.items() if each)]
        return ", ".join([*parts, f"take {self.take}"])


class Projection(NamedTuple):
    """One field of a find's rows."""

    bound: BoundFind
    field: str

    @property
    def rows(self) -> Find | None:
        """Its find, whichever field that passes on."""
        return self.bound.find and replace(self.bound.find, get=None)

    def __repr__(self) -> str:
        return f"{self.field} of ({self.bound})"


def described(test: Test) -> str:
    return f"{test.kind}({'; '.join(map(described, test.parts))})" if isinstance(test, Group) else str(test)


def allow_no_match(test: Leaf) -> Leaf:
    """The test, where each find within it that takes all rows may also match none."""

    def relaxed(bound: BoundFind) -> BoundFind:
        return replace(
            bound, where=mapped(bound.where, allow_no_match), take="any" if bound.take == "all" else bound.take
        )

    if isinstance(test, Comparison) and isinstance(test.value, Projection):
        return replace(test, value=test.value._replace(bound=relaxed(test.value.bound)))
    return replace(test, other=relaxed(test.other)) if isinstance(test, SemiJoin) else test


def with_semi_joins(bound: BoundFind, semi_joins: list[SemiJoin]) -> BoundFind:
    new = [semi_join for semi_join in semi_joins if not any(each.other is semi_join.other for each in bound.semi_joins)]
    return replace(bound, where=(*new, *bound.where)) if new else bound
