"""The edges that routes are made of, held in memory, since a report also judges sources that are not stored."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from toolpath_cypher.database import Row
from toolpath_cypher.queries import reports as queries
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.properties import tool_from
from toolpath_ingest.model import KEY_CONFIDENCE, Json, ToolSchema
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.model.schema import at_path


class Take(NamedTuple):
    """A parameter that takes a field. `fields` are `source/entity.field` or `source/value`, the best first."""

    place: str
    parameter: str
    fields: list[str]
    is_key: bool
    is_required: bool


@dataclass
class Tool:
    """`edges` start at it. Each has its `type`, its `edge` properties, and the key that it leads `to`."""

    name: str
    source: str
    effect: str
    edges: list[Row]
    definition: ToolSchema | Row

    @cached_property
    def schema(self) -> ToolSchema:
        return self.definition if isinstance(self.definition, ToolSchema) else tool_from(self.definition)

    @cached_property
    def takes(self) -> list[Take]:
        takes: dict[str, Take] = {}
        for row in sorted(self.edges, key=lambda row: row["edge"].get("rank") or 0):
            if row["type"] == "CONSUMES":
                edge = row["edge"]
                is_key = (edge["confidence"] or 1) >= KEY_CONFIDENCE and "." in row["to"].partition("/")[2]
                take = Take(edge["place"] or edge["parameter"], edge["parameter"], [], is_key, bool(edge["required"]))
                takes.setdefault(take.place, take).fields.append(row["to"])
        return [*takes.values()]

    @cached_property
    def keys(self) -> list[Take]:
        """The keys that it cannot do without."""
        return [each for each in self.takes if each.is_key and each.is_required]


@dataclass
class Entity:
    facts: EntityFacts = field(default_factory=EntityFacts)
    doubts: list[Json] = field(default_factory=list)
    accesses: list[tuple[Tool, Returns]] = field(default_factory=list)


@dataclass
class Snapshot:
    """Entities go by `source/name`. `mapped` has the fields that may stand in for each field."""

    tools: dict[str, Tool] = field(default_factory=dict)
    entities: dict[str, Entity] = field(default_factory=dict)
    mapped: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph, sources: Iterable[str]) -> "Snapshot":
        snapshot, sources = cls(), [*sources]
        for source in sources:
            for row in queries.tools(graph, source=source):
                node = row["tool"]
                snapshot.tools[node["name"]] = Tool(node["name"], source, node["effect"], row["edges"], node)
                snapshot.mapped |= {edge["to"]: edge["mapped"] for edge in row["edges"] if edge["mapped"]}
        for source in sources:
            for each in queries.entities(graph, source=source):
                entity = snapshot.entities[each["key"]] = _entity(each["facts"], each["doubts"])
                known = (edge for edge in each["accesses"] if edge["tool"] in snapshot.tools)
                entity.accesses = [(snapshot.tools[edge["tool"]], _returns(each["key"], edge)) for edge in known]
        return snapshot

    def with_draft(self, draft: Draft) -> "Snapshot":
        """As it would be with this version of a source. The links and unlinks that people made stay."""
        source = draft.stored.name
        tools = {name: tool for name, tool in self.tools.items() if tool.source != source}
        entities = {key: each for key, each in self.entities.items() if not key.startswith(f"{source}/")}
        for key, row in draft.entities.resources.items():
            if row["facts"]:
                entities[key] = _entity(row["facts"], row["own_doubts"])
        for rows in draft.tools:
            schema, former = draft.named[rows.name], self.tools.get(rows.name)
            edges = (
                rows.to_fields
                + rows.to_tools
                + [row for row in (former.edges if former else ()) if _stays(row, schema)]
            )
            tool = tools[rows.name] = Tool(
                rows.name, source, schema.metadata.facts.effect or schema.effect, edges, schema
            )
            for returns in schema.metadata.facts.returns or ():
                if tool.effect != "write":
                    entities[f"{source}/{returns.entity}"].accesses.append((tool, returns))
        return replace(self, tools=tools, entities=entities)

    def edges_to(self, kind: str, key: str) -> list[tuple[Tool, Row]]:
        """Each tool that has such an edge to a field or a tool, with the edge's properties."""
        return self._incoming.get((kind, key), [])

    @cached_property
    def _incoming(self) -> dict[tuple[str, str], list[tuple[Tool, Row]]]:
        found = defaultdict(list)
        for tool in self.tools.values():
            for row in tool.edges:
                found[row["type"], row["to"]].append((tool, row["edge"]))
        return found


def joined_sources(joins: list[queries.JoinRow], sources: Iterable[str]) -> list[str]:
    """These sources, and all that joins lead to from them, in either direction."""
    pairs = {(row["source"], row["other_source"]) for row in joins}
    found = [*sources]
    for source in found:  # which grows meanwhile
        found += sorted({each for pair in pairs if source in pair for each in pair} - {*found})
    return found


def _entity(facts: str, doubts: str | None) -> Entity:
    return Entity(EntityFacts.model_validate_json(facts), json.loads(doubts or "[]"))


def _returns(entity: str, edge: Row) -> Returns:
    """The edge's own properties win over its `facts`, since they can be edited in Neo4j Browser."""
    edited = {"at": edge["at"] or "", "covers": edge["covers"] or "some", "as": edge["as"]}
    return Returns.model_validate(json.loads(edge["facts"] or "{}") | edited | {"entity": entity.partition("/")[2]})


def _stays(row: Row, tool: ToolSchema) -> bool:
    path = row["edge"]["path"]
    is_returned = not path or at_path(tool.output_schema or {}, path) is not None
    return row["type"] == "UNLINKED" or (row["type"] == "FEEDS" and not row["edge"]["inferred"] and is_returned)
