"""What a generated API is made of. The server, the document, the true map and the oracle all read these."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from benchmarks.judge.lies import Lie
    from benchmarks.judge.paging import Paging
    from benchmarks.judge.style import Style

HONESTY = ("true", "vague", "lying")
PREVIEW = 2  # how many children a parent's shortened list shows


@dataclass(eq=False)
class Field:
    role: str  # what it is for, whatever the API calls it: key, name, state, created, parent, owner...
    path: str
    type: str  # as in a map
    values: tuple[str, ...] = ()  # an enum's
    target: Entity | None = None  # a foreign key's
    embedded: bool = False  # a foreign key inside an object that also shows the target's name
    nullable: bool = False
    listed: bool = True  # false where only the single read shows it

    @property
    def label(self) -> str:
        """Its name in a find."""
        return self.path.split(".")[0] if self.embedded else self.path


@dataclass(eq=False)
class Row:
    entity: Entity = field(repr=False)
    parent: Row | None = field(repr=False)
    values: dict[str, Any]  # by role; a time is seconds since 1970

    @property
    def identity(self) -> str:
        own = f"{self.entity.name}:{self.values['key']}"
        return f"{self.parent.identity}/{own}" if self.parent else own

    def above(self, entity: Entity) -> Row:
        """Itself or its ancestor of that entity."""
        return self if self.entity is entity else self.parent.above(entity)


@dataclass(eq=False)
class Entity:
    source: str
    noun: str
    kind: Literal["person", "root", "child", "leaf", "twin"]
    parent: Entity | None = None
    # nested: every path is under the parent. shallow: only the list is. query: the list requires the parent's key.
    # flat: the parent is a plain foreign key.
    placement: Literal["top", "nested", "shallow", "query", "flat"] = "top"
    fields: dict[str, Field] = field(default_factory=dict, repr=False)
    rows: list[Row] = field(default_factory=list, repr=False)
    key_style: str = "integer"
    keys_repeat: bool = False
    preview: tuple[str, Entity] | None = field(default=None, repr=False)  # a shortened list of children in each row
    listable: bool = True  # false where no route reaches every row
    traits: set[str] = field(default_factory=set, repr=False)

    @property
    def name(self) -> str:
        return self.noun.replace(" ", "_")

    @property
    def lineage(self) -> list[Entity]:
        """Its ancestors from the top, and itself."""
        return [*(self.parent.lineage if self.parent else []), self]

    @property
    def address(self) -> list[Entity]:
        """The entities whose keys are in the path of one row."""
        return [*(self.parent.address if self.placement == "nested" else []), self]

    def row_with(self, key: Any) -> Row | None:
        return next((row for row in self.rows if str(row.values["key"]) == str(key)), None)


@dataclass(eq=False)
class Parameter:
    name: str  # dotted, inside a body
    place: Literal["path", "query", "body"]
    role: Literal["key", "keys", "value", "filter", "include", "search", "sort", "position", "size"]
    entity: Entity | None = None  # whose key it takes
    field: Field | None = None
    op: str = "eq"
    default: Any = None
    widest: Any = None
    sorts: dict[str, tuple[Field, bool]] | None = None  # each value's field, and whether it descends
    ignores_case: bool = False
    ignored: bool = False  # the server takes no notice of it
    required: bool = False
    claimed: Field | None = None  # the field that a lying document says it takes


@dataclass(eq=False)
class Operation:
    method: str
    path: str
    kind: Literal["list", "read", "report", "me", "write"]
    entity: Entity = field(repr=False)
    summary: str
    parameters: list[Parameter] = field(default_factory=list)
    caveat: str = ""  # what a true document must say, because it changes answers
    paging: Paging | None = None
    rows_at: str = ""  # the envelope's path to the list or the row
    only: list[Row] | None = field(default=None, repr=False)  # the rows of a partial list
    named: str = ""  # the name of a partial list that a find may ask for
    newest_first: bool = False
    # What a lying document says instead of the truth, by the kind of lie.
    claims: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    def having(self, *roles: str) -> list[Parameter]:
        return [each for each in self.parameters if each.role in roles]


@dataclass(eq=False)
class Service:
    name: str
    style: Style
    entities: list[Entity]
    operations: list[Operation] = field(default_factory=list)
    lies: list[Lie] = field(default_factory=list)

    @property
    def me(self) -> Row:
        return self.entities[0].rows[0]

    def main_list(self, entity: Entity) -> Operation:
        return next(each for each in self.operations if each.entity is entity and each.kind == "list")


@dataclass(eq=False)
class World:
    """One service, or a company of several whose keys cross."""

    seed: int
    honesty: str
    services: list[Service]

    @property
    def entities(self) -> list[Entity]:
        return [entity for service in self.services for entity in service.entities]

    @property
    def lies(self) -> list[Lie]:
        return [lie for service in self.services for lie in service.lies]

    def service(self, name: str) -> Service:
        return next(service for service in self.services if service.name == name)


def put(target: dict, path: str, value: Any) -> dict:
    """Sets a dotted path, and returns the target."""
    *above, last = path.split(".")
    inner = target
    for name in above:
        inner = inner.setdefault(name, {})
    inner[last] = value
    return target


def at(value: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for name in filter(None, path.split(".")):
        value = value.get(name) if isinstance(value, dict) else None
    return value
