"""A plan while it is searched for: calls as nodes, and a source for each of their inputs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from toolpath.calls.references import Item
from toolpath.planning.offers import Profile
from toolpath.planning.plan import Alternative, Origin
from toolpath.reading.mentions import Mention
from toolpath_ingest.model import ToolSchema


@dataclass(eq=False)
class Node:
    tool: ToolSchema
    sources: dict[str, "Source"] = field(default_factory=dict)
    name: Mention | None = None  # what it looks up
    direction: str = ""

    def asks(self) -> list["Ask"]:
        """What it and its producers would ask the user."""
        own = [source for source in self.sources.values() if isinstance(source, Ask)]
        return own + [ask for source in self.sources.values() if isinstance(source, Flow) for ask in source.node.asks()]


@dataclass(frozen=True)
class Value:
    value: Any
    origin: Origin
    evidence: str


@dataclass(frozen=True)
class Flow:
    node: Node
    path: str
    item: Item
    evidence: str
    field: str | None = None
    confidence: float = 1.0
    alternatives: tuple[Alternative, ...] = ()


@dataclass(frozen=True)
class Ask:
    code: Literal["", "no_producer", "cycle", "depth_limit"]  # empty where asking is the natural thing
    reason: str


Source = Value | Flow | Ask


@dataclass(frozen=True)
class State:
    """What the plan has settled so far. `bound` maps a field and its direction to a source."""

    bound: dict[tuple[str, str], Source] = field(default_factory=dict)
    nodes: tuple[Node, ...] = ()
    used: frozenset[Mention] = frozenset()
    phrases: tuple[float, ...] = ()
    terms: frozenset[str] = frozenset()
    worth: float = 0.0

    def gaining(self, worth: float, mention: Mention | None = None) -> "State":
        return replace(self, worth=self.worth + worth, used=self.used | {mention} if mention else self.used)

    def covering(self, profile: Profile) -> "State":
        phrases = tuple(map(max, self.phrases, profile.phrases)) if self.phrases else profile.phrases
        return replace(self, phrases=phrases, terms=self.terms.union(profile.subject))
