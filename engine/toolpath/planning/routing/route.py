"""A route: how a bound find's rows are reached, and what is then known of each."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

from toolpath.planning.binding.bound import BoundFind, SemiJoin
from toolpath.planning.binding.suggestions import FixableError
from toolpath.planning.routing.missing_facts import MissingFact
from toolpath.planning.routing.scope import CallScope
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Column, SelectedRows, Source
from toolpath.query.finds import Find
from toolpath_ingest.model.map import Returns


class Cost(NamedTuple):
    """What a route costs for one find, the least first. Equal ones keep the order of the route query."""

    unlinked: int = 0  # nobody linked its tool to the call, and no lesson favours it
    borrowed: int = 0  # the list of the signed-in user, or of a thing that is no parent, stands for all
    evidence: int = 0
    fan_outs: int = 0  # steps that are made once for each row of another
    lookups: int = 0
    searches: int = 0  # a search stands in for one parent's own list, which is short and never lags
    unpushed: int = 0  # the number of conditions that servers test, negated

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
    """Without `rows`, the keys are in hand and no lookup is made."""

    entity: Entity
    rows: SelectedRows | None = None
    returns: Returns | None = None
    held: dict[Key, Source] = field(default_factory=dict)  # keys that are known before the rows are read
    columns: dict[Key, str] = field(default_factory=dict)  # the keys of parents, as each row has them
    cost: Cost = field(default_factory=Cost)

    @property
    def is_several(self) -> bool:
        return self.rows.is_several if self.rows else any(each.is_several for each in self.held.values())

    @property
    def keys(self) -> list[Key]:
        own = (Key(self.entity.key, path) for path in self.entity.keys)
        return [key for key in dict.fromkeys([*own, *self.columns, *self.held]) if key in self.held or self.column(key)]

    def column(self, key: Key) -> str | None:
        shown = self.entity.column(key.field, self.returns) if self.returns and key.entity == self.entity.key else None
        return shown or self.columns.get(key)

    def source(self, key: Key) -> Source | None:
        """Returns where a key's value comes from. Where it differs from row to row, each row gives its own."""
        held, column = self.held.get(key), self.column(key)
        if self.rows and column and (held is None or held.is_several):
            return Column(self.rows, column, str(key))
        return held

    def keys_from_row(self) -> "Route":
        """Returns the route with its own keys read from the row, so that a row which fails a test gives none."""
        held = {key: each for key, each in self.held.items() if key.entity != self.entity.key or each.is_several}
        return replace(self, held=held)

    def distinct_by(self, key: Key) -> "Route":
        """Returns the route with one row for each value of a field."""
        if not (self.rows and self.rows.item and (column := self.column(key))) or "[]" in key.field:
            return self
        return replace(self, rows=replace(self.rows, item=replace(self.rows.item, distinct=column)))

    def given(self, key: Key) -> Source:
        """A key that the route was asked for."""
        source = self.source(key)
        assert source is not None
        return source

    def sources(self, also: Iterable[Key] = ()) -> dict[Key, Source]:
        """Every key that is known of each row."""
        return {key: source for key in (*self.keys, *also) if (source := self.source(key))}


class NoRoute(FixableError):
    """No sound route reaches a find's rows. `missing` is the fact that would make one."""

    def __init__(
        self, message: str, find: Find | None, fixes: Iterable[Find] = (), missing: MissingFact | None = None
    ) -> None:
        super().__init__(message, find, fixes=fixes)
        self.missing = missing

    @classmethod
    def without(cls, missing: MissingFact, bound: BoundFind, fixes: Iterable[Find] = ()) -> "NoRoute":
        return cls(missing.problem, bound.find, fixes, missing)


class RouteFinder(Protocol):
    """What the parts of a route need of the whole, since a parent or a join has a route of its own."""

    entities: EntityMap
    scope: CallScope

    def to(self, bound: BoundFind, wanted: set[Key]) -> Route: ...

    def listed(self, entity: Entity, semi_join: SemiJoin, wanted: set[Key]) -> Route | None: ...

    def within(self, parents: Collection[str]) -> "RouteFinder": ...

    def field_of_me(self, signature: Signature, place: str) -> Source | None: ...
