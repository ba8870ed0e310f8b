"""Where an argument's value comes from, before the steps have labels."""

from dataclasses import dataclass, field
from typing import Any, Literal

from toolpath.planning.plan import Alternative, Origin
from toolpath.planning.schema.signatures import Signature
from toolpath.query.items import Item
from toolpath.query.references import outer_references
from toolpath_ingest.model.paths import Place

Limit = Literal["", "no_producer"]


@dataclass(frozen=True)
class Constant:
    """A value as an argument is written, so it may hold references."""

    value: Any
    origin: Origin = "prompt"
    evidence: str = "as written"

    @property
    def is_several(self) -> bool:
        return any(each.is_several for each in outer_references(self.value))

    def __str__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class UserInput:
    """A slot for the user. Those with one topic are asked once."""

    topic: str
    reason: str
    limit: Limit = ""
    is_several = False

    def __str__(self) -> str:
        return "from the user"


@dataclass(frozen=True, eq=False)
class Invocation:
    """A call that is not yet a step: a tool, with a source for each argument."""

    signature: Signature
    arguments: dict[Place, "Source"]
    label: str | None = None

    @property
    def is_several(self) -> bool:
        """Whether it runs once for each of several values."""
        return any(each.is_several for each in self.arguments.values())


@dataclass(frozen=True, eq=False)
class SelectedRows:
    """What `item` selects at a path in a result, or in other rows. With no item, it is the one object there."""

    origin: "Invocation | SelectedRows"
    at: str
    item: Item | None
    evidence: str = ""
    alternatives: tuple[Alternative, ...] = ()

    @property
    def is_several(self) -> bool:
        return self.origin.is_several if self.item is None else self.item.is_several

    @property
    def invocation(self) -> Invocation:
        return self.origin.invocation if isinstance(self.origin, SelectedRows) else self.origin


@dataclass(frozen=True)
class Column:
    """One value of each of some rows. `form` is a template around it."""

    rows: SelectedRows
    column: str
    field: str | None = field(default=None, compare=False)
    form: str = "{}"
    joins: bool = False  # the values become one text

    @property
    def is_several(self) -> bool:
        return self.rows.is_several and not self.joins

    def __str__(self) -> str:
        return f"{self.column} of {self.rows.invocation.signature.name}"


Source = Constant | UserInput | Column
