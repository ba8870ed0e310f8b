"""Reports which entities a find by name reaches, and which missing or doubted facts block tools."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel

from toolpath.planning.routing.missing_facts import MissingFact
from toolpath.planning.schema.signatures import Key
from toolpath.reports.reach import Reach, Reached
from toolpath.reports.snapshot import Snapshot
from toolpath_ingest.graph.maps.printing import DoubtWriter
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import DoubtedFact

GapKind = Literal["missing", "doubtful"]


class EntityReadiness(BaseModel):
    """An entity whose `key` the `tools` take. If it is `ready`, its `find` works, through the `lookups`."""

    entity: str
    key: str
    tools: list[str]
    ready: bool
    find: Json | None = None
    lookups: list[str] = []
    missing: str | None = None


class Gap(BaseModel):
    """A fact about the entity `subject`, without which the tools in `blocks` cannot be called by name.

    The `yaml` settles it if the `message`'s guess is right. Its words in capitals are for you to fill in.
    """

    kind: GapKind
    subject: str
    blocks: list[str]
    message: str
    yaml: str


class GapAnalysis:
    """One source's entities and gaps. `blocked` has each required key with no route: tool, place and reason."""

    def __init__(self, snapshot: Snapshot, reach: Reach, source: str, writer: Callable[[str], DoubtWriter]) -> None:
        self._snapshot = snapshot
        self._reach = reach
        self._source = source
        self._writer = writer
        own = (tool for tool in snapshot.tools.values() if tool.source == source)
        self._tools = [tool for tool in own if not tool.schema.metadata.workflow]  # a plan's caller gives its inputs
        supplies = ((tool.name, take.place, reach.supply(tool, take)) for tool in self._tools for take in tool.keys)
        self.blocked = [(tool, place, supply.missing) for tool, place, supply in supplies if supply.missing]

    def entities(self) -> list[EntityReadiness]:
        """Returns each entity's readiness, the most used first, judged by the key that most of its tools take."""
        consumers: dict[str, list[tuple[str, Key]]] = defaultdict(list)
        for tool in self._tools:
            for take in tool.inputs:
                for key in take.keys[:1]:
                    consumers[key.entity].append((tool.name, key))
        entities = [self._readiness(*each) for each in consumers.items()]
        return sorted(entities, key=lambda each: (-len(each.tools), each.entity))

    def gaps(self) -> list[Gap]:
        """Returns the missing and doubted facts. A doubted fact replaces the missing one that it would settle."""
        blocks: dict[str, set[str]] = defaultdict(set)
        for tool, _, fact in self.blocked:
            blocks[fact.entity].add(tool)
        gaps: dict[str, Gap] = {}
        doubted: set[tuple[str, ...]] = set()

        def add(kind: GapKind, key: str, message: str, yaml: str, tools: set[str]) -> None:
            gap = gaps.setdefault(yaml, Gap(kind=kind, subject=self._name(key), blocks=[], message=message, yaml=yaml))
            gap.blocks = sorted({*gap.blocks, *tools})

        for key, doubt in self._doubts(blocks):
            path = tuple(doubt["path"])
            if path[0] == "tools" and path[-1] == "is":
                tools = {path[1]}
            else:
                tools = blocks.get(key, set()) if path[-1] not in ("is", "paging") else set()
            add("doubtful", key, doubt["reason"], doubt["yaml"], tools)
            doubted.add((key, *path[:2]))
        for tool, _, fact in self.blocked:
            if (fact.entity, *fact.path[:2]) not in doubted:
                add("missing", fact.entity, _message(fact), self._yaml(fact), {tool})
        return sorted(gaps.values(), key=lambda gap: (-len(gap.blocks), gap.kind, gap.subject))

    def _readiness(self, key: str, consumers: list[tuple[str, Key]]) -> EntityReadiness:
        ((field, _),) = Counter(field for _, field in consumers).most_common(1)
        found, tools = self._reach.by_name(field), sorted({tool for tool, _ in consumers})
        readiness = EntityReadiness(
            entity=self._name(key), key=field.field, tools=tools, ready=isinstance(found, Reached)
        )
        if isinstance(found, Reached):
            readiness.find, readiness.lookups = found.find.written(), found.lookups
        else:
            cause = f"It is listed under {self._name(found.entity)}, which is not ready. " * (found.entity != key)
            readiness.missing = f"{cause}{_message(found)}\n{self._yaml(found)}"
        return readiness

    def _doubts(self, blocking: dict[str, set[str]]) -> Iterator[tuple[str, Json]]:
        """Yields the doubts that this source's map can settle, and other sources' doubts that block its tools."""
        for entity in self._snapshot.entities:
            key = entity.key
            for doubt in entity.doubts if key.startswith(f"{self._source}/") or key in blocking else ():
                tool = self._snapshot.tools.get(doubt["path"][1]) if doubt["path"][0] == "tools" else None
                if doubt["path"][-1] != "is" or (tool.source if tool else key.partition("/")[0]) == self._source:
                    yield key, doubt

    def _name(self, entity: str) -> str:
        return entity.removeprefix(f"{self._source}/")

    def _yaml(self, fact: MissingFact) -> str:
        writer = self._writer(fact.entity.partition("/")[0])
        return writer.yaml(DoubtedFact(path=fact.path, guess=fact.guess, reason=""))


def _message(missing: MissingFact) -> str:
    return f"{missing.problem} {missing.condition}:"
