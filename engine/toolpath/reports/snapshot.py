"""An in-memory copy of some sources' tools, edges and entities, so that reports also work on unstored sources."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import Entities, EntityMap
from toolpath.planning.schema.signatures import Key
from toolpath.reports.drafts import drafted_entities
from toolpath.session import Session
from toolpath_cypher.database import Row
from toolpath_cypher.queries import reports as queries
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.lookup import tool_from
from toolpath_ingest.model import KEY_CONFIDENCE, ToolSchema
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import canonical


class FieldInput(NamedTuple):
    """A parameter that takes a field. `fields` are `source/entity.field` or `source/value`, the best first."""

    place: str
    parameter: str
    fields: list[str]
    is_key: bool
    is_required: bool

    @property
    def keys(self) -> list[Key]:
        return [Key.of(*each.split("/", 1)) for each in self.fields if self.is_key]


@dataclass
class ToolSnapshot:
    """A tool with its outgoing `edges`. Each has a `type`, its `edge` properties, and the key that it leads `to`."""

    name: str
    source: str
    effect: str
    edges: list[Row]
    definition: ToolSchema | Row

    @cached_property
    def schema(self) -> ToolSchema:
        return self.definition if isinstance(self.definition, ToolSchema) else tool_from(self.definition)

    @cached_property
    def inputs(self) -> list[FieldInput]:
        takes: dict[str, FieldInput] = {}
        for row in sorted(self.edges, key=lambda row: row["edge"].get("rank") or 0):
            if row["type"] == "CONSUMES":
                edge = row["edge"]
                is_key = (edge["confidence"] or 1) >= KEY_CONFIDENCE and "." in row["to"].partition("/")[2]
                take = FieldInput(
                    edge["place"] or edge["parameter"], edge["parameter"], [], is_key, bool(edge["required"])
                )
                takes.setdefault(take.place, take).fields.append(row["to"])
        return [*takes.values()]

    @cached_property
    def keys(self) -> list[FieldInput]:
        """Its required inputs that take a key."""
        return [each for each in self.inputs if each.is_key and each.is_required]


@dataclass
class Snapshot:
    """`entities` are the planner's own view of the map. `mapped` has each field's substitutes."""

    entities: EntityMap
    tools: dict[str, ToolSnapshot] = field(default_factory=dict)
    mapped: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, session: Session, sources: Iterable[str]) -> "Snapshot":
        snapshot = cls(entities := Entities(session))
        for source in sources:
            entities.load(entities.all_keys(source, sys.maxsize))
            for row in queries.tools(session.reader, source=source):
                node = row["tool"]
                snapshot.tools[node["name"]] = ToolSnapshot(node["name"], source, node["effect"], row["edges"], node)
                snapshot.mapped |= {edge["to"]: edge["mapped"] for edge in row["edges"] if edge["mapped"]}
        return snapshot

    @classmethod
    def drafted(cls, draft: Draft, stored: "Snapshot | None" = None) -> "Snapshot":
        """Returns the snapshot with this version of a source. Manual links and unlinks are kept."""
        source, current = draft.stored.name, stored.tools if stored else {}
        tools = {name: tool for name, tool in current.items() if tool.source != source}
        for rows in draft.tool_rows:
            schema, old = draft.tools[rows.name], current.get(rows.name)
            kept = [row for row in (old.edges if old else ()) if _survives_ingest(row, schema)]
            effect = schema.metadata.facts.effect or schema.effect
            tools[rows.name] = ToolSnapshot(rows.name, source, effect, rows.to_fields + rows.to_tools + kept, schema)
        others = [each for each in stored.entities if each.source != source] if stored else []
        return cls(EntityMap([*others, *drafted_entities(draft)]), tools, stored.mapped if stored else {})

    def reads_about(self, entity: Entity) -> list[ToolSnapshot]:
        """Returns the reads whose resource has the entity's name."""
        return self._reads.get((entity.source, canonical(entity.name)), [])

    @cached_property
    def _reads(self) -> dict[tuple[str, str], list[ToolSnapshot]]:
        found = defaultdict(list)
        for tool in (each for each in self.tools.values() if each.effect == "read"):
            found[tool.source, canonical(tool.schema.metadata.ai_metadata.resource)].append(tool)
        return found

    def edges_to(self, kind: str, key: str) -> list[tuple[ToolSnapshot, Row]]:
        """Returns each tool that has such an edge to a field or a tool, with the edge's properties."""
        return self._incoming.get((kind, key), [])

    @cached_property
    def _incoming(self) -> dict[tuple[str, str], list[tuple[ToolSnapshot, Row]]]:
        found = defaultdict(list)
        for tool in self.tools.values():
            for row in tool.edges:
                found[row["type"], row["to"]].append((tool, row["edge"]))
        return found


def joined_sources(joins: list[queries.JoinRow], sources: Iterable[str]) -> list[str]:
    """Returns these sources and all that are connected to them by joins, in either direction."""
    pairs = {(row["source"], row["other_source"]) for row in joins}
    found = [*sources]
    for source in found:  # breadth first: the list grows during the loop
        found += sorted({each for pair in pairs if source in pair for each in pair} - {*found})
    return found


def _survives_ingest(row: Row, tool: ToolSchema) -> bool:
    path = row["edge"]["path"]
    is_returned = not path or at_path(tool.output_schema, path) is not None
    return row["type"] == "UNLINKED" or (row["type"] == "FEEDS" and not row["edge"]["inferred"] and is_returned)
