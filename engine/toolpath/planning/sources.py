"""A plan while it is searched for: calls as nodes, and a source for each of their arguments."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from toolpath.planning.lookups import Contract, Need
from toolpath.planning.plan import Alternative, Origin
from toolpath.query.finds import Find, Place
from toolpath.query.items import Item
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path

Limit = Literal["", "no_producer", "cycle", "depth_limit"]


class Unbound(Exception):
    """Why one way to bind a find fails. Another may do."""

    def __init__(self, message: str, limit: Limit = "") -> None:
        super().__init__(message)
        self.limit = limit


@dataclass(frozen=True)
class Value:
    """It is written as an argument is, so it may be a reference to an earlier call."""

    value: Any
    origin: Origin = field(default="prompt", compare=False)
    evidence: str = field(default="given", compare=False)


@dataclass(frozen=True)
class Ask:
    """A slot. Those with the same `topic` are one question."""

    topic: str
    reason: str = field(compare=False)
    limit: Limit = field(default="", compare=False)  # empty where asking is the natural thing


@dataclass(frozen=True)
class Node:
    contract: Contract
    arguments: dict[Place, "Source"]
    label: str | None = None
    is_target: bool = False  # one of the caller's own calls

    @property
    def is_repeated(self) -> bool:
        return any(isinstance(each, Flow) and each.is_several for each in self.arguments.values())


@dataclass(frozen=True)
class Flow:
    """A value in a node's result. It has one item for each list in `path`, and `whole` selects among whole results.

    A condition's value may be a Source.
    """

    node: Node
    path: str
    items: tuple[Item, ...] = ()
    whole: Item | None = None
    field_name: str | None = field(default=None, compare=False)
    evidence: str = field(default="", compare=False)
    confidence: float = field(default=1.0, compare=False)
    alternatives: tuple[Alternative, ...] = field(default=(), compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)  # what was taken for granted

    @property
    def last_item(self) -> Item | None:
        return self.items[-1] if self.items else self.whole

    @property
    def is_several(self) -> bool:
        return self.last_item is not None and self.last_item.is_several

    @property
    def is_whole_list(self) -> bool:
        """Whether the value is itself a list, as a link to `tags` gives."""
        return main_type(at_path(self.node.contract.tool.output_schema or {}, self.path) or {}) == "array"

    def with_last_item(self, item: Item) -> "Flow":
        if self.items:
            return replace(self, items=(*self.items[:-1], item))
        return replace(self, whole=replace(item, is_itself=True))


Source = Value | Ask | Flow
Scope = dict[str, Source]  # by `source/field`


@dataclass(frozen=True)
class Route:
    """A source with what it costs. `scope` holds the keys that were settled on the way."""

    source: Source
    cost: float = 0.0
    scope: Scope = field(default_factory=dict)


@dataclass(frozen=True)
class Wish:
    """A find at its place. `trail` holds the keys that it is on the way to, if no caller wrote it."""

    find: Find
    consumer: Contract
    need: Need
    scope: Scope
    trail: tuple[str, ...] = ()
    must_say: bool = False  # the kind is another entity, so only a lookup that is about it will do
    is_for_detail: bool = False
    is_address: bool = False  # it only says where a lookup is to look


def asks_in(source: Source) -> list[Ask]:
    """What the user would be asked for it."""
    if isinstance(source, Flow):
        return [ask for each in source.node.arguments.values() for ask in asks_in(each)]
    return [source] if isinstance(source, Ask) else []
