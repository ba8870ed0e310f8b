"""A route: the lookups that reach a find's rows, and the keys that are then known of each row."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from toolpath.planning.binding.bound import BoundFind, SemiJoin
from toolpath.planning.errors import FixableError
from toolpath.planning.routing.missing_facts import MissingFact
from toolpath.planning.routing.scope import CallScope
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Column, SelectedRows, Source
from toolpath.query.finds import Find
from toolpath_ingest.model.map import Returns


class Cost(NamedTuple):
    """Orders the sound routes of one find, the lowest first. Equal routes keep the order of the route query."""

    unlinked: int = 0  # no link or lesson favours its tool
    borrowed: int = 0  # the list of the signed-in user, or of a thing that is no parent, stands in for all rows
    evidence: int = 0
    fan_outs: int = 0  # steps that run once for each row of another
    lookups: int = 0
    searches: int = 0  # a search, whose index may lag, stands in for one parent's own list
    unpushed: int = 0  # the number of pushed-down predicates, negated

    def after(self, earlier: "Cost") -> "Cost":
        """Returns this cost with the requests of an earlier route added."""
        return self._replace(
            borrowed=max(self.borrowed, earlier.borrowed),
            fan_outs=self.fan_outs + earlier.fan_outs,
            lookups=self.lookups + earlier.lookups,
            unpushed=self.unpushed + earlier.unpushed,
        )


@dataclass(frozen=True, eq=False)
class Route:
    """Without `rows`, the keys are already known and no lookup is made."""

    entity: Entity
    rows: SelectedRows | None = None
    returns: Returns | None = None
    known: dict[Key, Source] = field(default_factory=dict)  # keys that are known before the rows are read
    parent_columns: dict[Key, str] = field(default_factory=dict)  # where each row has its parents' keys
    cost: Cost = field(default_factory=Cost)

    @property
    def is_several(self) -> bool:
        return self.rows.is_several if self.rows else any(each.is_several for each in self.known.values())

    @property
    def keys(self) -> list[Key]:
        """The keys of the row and of its parents that the route gives."""
        keys = [*(Key(self.entity.key, path) for path in self.entity.keys), *self.parent_columns, *self.known]
        return [key for key in dict.fromkeys(keys) if key in self.known or self.column(key)]

    def column(self, key: Key) -> str | None:
        shown = self.entity.column(key.field, self.returns) if self.returns and key.entity == self.entity.key else None
        return shown or self.parent_columns.get(key)

    def source(self, key: Key) -> Source | None:
        """Returns where a key's value comes from. If it differs from row to row, each row gives its own."""
        known, column = self.known.get(key), self.column(key)
        if self.rows and column and (known is None or known.is_several):
            return Column(self.rows, column, str(key))
        return known

    def __getitem__(self, key: Key) -> Source:
        """Returns the source of a key that the route was asked for."""
        source = self.source(key)
        assert source is not None
        return source

    def sources(self, also: Iterable[Key] = ()) -> dict[Key, Source]:
        return {key: source for key in (*self.keys, *also) if (source := self.source(key))}

    def keys_from_row(self) -> "Route":
        """Returns the route with its own keys read from the row, so that a row which fails a predicate gives none."""
        known = {key: each for key, each in self.known.items() if key.entity != self.entity.key or each.is_several}
        return replace(self, known=known)

    def distinct_by(self, key: Key) -> "Route":
        """Returns the route with one row for each value of a field."""
        if not (self.rows and self.rows.item and (column := self.column(key))) or "[]" in key.field:
            return self
        return replace(self, rows=replace(self.rows, item=replace(self.rows.item, distinct=column)))


class NoRoute(FixableError):
    """No sound route reaches a find's rows. `missing` is the fact that would make one.

    One with no message only rules out a shortcut, which the user need not hear of.
    """

    def __init__(
        self,
        message: str = "",
        find: Find | None = None,
        fixes: Iterable[Find] = (),
        missing: MissingFact | None = None,
    ) -> None:
        super().__init__(message, find, fixes=fixes)
        self.missing = missing


class RouteFinder(Protocol):
    """The router, as its parts see it: a parent or a join needs a route of its own."""

    entities: EntityMap
    scope: CallScope

    def to(self, bound: BoundFind, wanted: set[Key], *, needs_row: bool = False) -> Route: ...

    def by_relation_list(self, entity: Entity, join: SemiJoin, wanted: set[Key]) -> Route | None: ...

    def within(self, parents: Collection[str]) -> "RouteFinder": ...

    def field_of_me(self, signature: Signature, place: str) -> Source | None: ...
