"""Which entities a find by name reaches, and the missing and doubted facts, by the tools that they block."""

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

    kind: Literal["missing", "doubtful"]
    subject: str
    blocks: list[str]
    message: str
    yaml: str


class Survey:
    """Of one source. `blocked` has each tool and place whose required key has no route, with the reason."""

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
        """Returns a verdict for each entity, the most taken first, by the key that most of its tools take."""
        takers: dict[str, list[tuple[str, Key]]] = defaultdict(list)
        for tool in self._tools:
            for take in tool.takes:
                for key in take.keys[:1]:
                    takers[key.entity].append((tool.name, key))
        verdicts = [self._verdict(*each) for each in takers.items()]
        return sorted(verdicts, key=lambda each: (-len(each.tools), each.entity))

    def gaps(self) -> list[Gap]:
        """Returns the missing and doubted facts. A doubt that would settle a missing fact stands in its place."""
        lacks = {(lack.entity, lack.path): lack for _, _, lack in self.blocked}
        blocks: dict[str, set[str]] = defaultdict(set)
        for tool, _, lack in self.blocked:
            blocks[lack.entity].add(tool)
        gaps: dict[str, Gap] = {}
        doubted: set[tuple[str, ...]] = set()
        for key, doubt in self._doubts(blocks):
            path = tuple(doubt["path"])
            if path[0] == "tools" and path[-1] == "is":
                tools = {path[1]}
            else:
                tools = blocks.get(key, set()) if path[-1] not in ("is", "paging") else set()
            gap = Gap(kind="doubtful", subject=self._name(key), blocks=[], message=doubt["reason"], yaml=doubt["yaml"])
            gap = gaps.setdefault(gap.yaml, gap)
            gap.blocks = sorted({*gap.blocks, *tools})
            doubted.add((key, *path[:2]))
        for (key, path), lack in lacks.items():
            if (key, *path[:2]) not in doubted:
                yaml = self._yaml(lack)
                tools = {tool for tool, _, each in self.blocked if (each.entity, each.path) == (key, path)}
                gaps[yaml] = Gap(
                    kind="missing", subject=self._name(key), blocks=sorted(tools), message=_message(lack), yaml=yaml
                )
        return sorted(gaps.values(), key=lambda gap: (-len(gap.blocks), gap.kind, gap.subject))

    def _verdict(self, key: str, takers: list[tuple[str, Key]]) -> EntityReadiness:
        ((field, _),) = Counter(field for _, field in takers).most_common(1)
        found, tools = self._reach.by_name(field), sorted({tool for tool, _ in takers})
        verdict = EntityReadiness(
            entity=self._name(key), key=field.field, tools=tools, ready=isinstance(found, Reached)
        )
        if isinstance(found, Reached):
            verdict.find, verdict.lookups = found.find.written(), found.lookups
        else:
            cause = f"It is listed under {self._name(found.entity)}, which is not ready. " * (found.entity != key)
            verdict.missing = f"{cause}{_message(found)}\n{self._yaml(found)}"
        return verdict

    def _doubts(self, blocking: dict[str, set[str]]) -> Iterator[tuple[str, Json]]:
        """Those that this source's map would settle, and those of other sources' entities that block its tools."""
        for key, entity in ((each.key, each) for each in self._snapshot.entities):
            for doubt in entity.doubts if key.startswith(f"{self._source}/") or key in blocking else ():
                tool = self._snapshot.tools.get(doubt["path"][1]) if doubt["path"][0] == "tools" else None
                if doubt["path"][-1] != "is" or (tool.source if tool else key.partition("/")[0]) == self._source:
                    yield key, doubt

    def _name(self, entity: str) -> str:
        return entity.removeprefix(f"{self._source}/")

    def _yaml(self, lack: MissingFact) -> str:
        return self._writer(lack.entity.partition("/")[0]).yaml(
            DoubtedFact(path=lack.path, guess=lack.guess, reason="")
        )


def _message(missing: MissingFact) -> str:
    return f"{missing.problem} {missing.condition}:"
