"""Derives the node and the edges of each tool. A field or an entity is keyed by `source/name`."""

import json
import re
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from toolpath_cypher.database import Row
from toolpath_ingest.graph.maps.facts import split
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import MergedMap
from toolpath_ingest.graph.maps.parameters import ToolsByName, input_at
from toolpath_ingest.graph.maps.resolving import has_field
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.graph.naming import identity_of
from toolpath_ingest.graph.rows.binding import ContractBinder
from toolpath_ingest.graph.rows.terms import digest_of
from toolpath_ingest.inference.advisers import Advisers
from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.wording import output_terms
from toolpath_ingest.model import Input, NestedInput, Output, ToolSchema
from toolpath_ingest.model.map import ParameterFacts
from toolpath_ingest.text.words import nouns

_PATHS_PER_FIELD = 3


@dataclass
class ToolRows:
    """An edge's row has its `type`, its `edge` properties, and the key that it leads `to`.

    `terms` lacks the search terms that stay as they are stored.
    """

    name: str
    definition: bytes
    properties: Row
    terms: Row
    to_fields: list[Row]
    to_entities: list[Row]
    to_tools: list[Row]

    def __post_init__(self) -> None:
        rest = self.name, self.properties, self.terms["terms_digest"], self.to_fields, self.to_entities, self.to_tools
        self.digest = digest_of(self.definition + repr(rest).encode())

    @property
    def edges(self) -> int:
        return len(self.to_fields) + len(self.to_entities) + len(self.to_tools)

    @property
    def summary(self) -> Any:
        """The text to embed, or None if the stored one stays."""
        return self.terms.get("summary")

    def node(self) -> Row:
        packed = zlib.compress(self.definition, 3)
        return self.properties | self.terms | {"digest": self.digest, "edges": self.edges, "definition": packed}


def field_key(source: str, field: str) -> str:
    """Returns a field's key in the graph. A contract omits the source from its own source's fields."""
    return field if split(field)[0] else f"{source}/{field}"


def tool_rows(binder: ContractBinder, tools: Tools, terms: dict[str, Row], passings: list[Passing]) -> list[ToolRows]:
    """Returns the rows of the bound tools that have `terms`."""
    source, merged = binder.names.source, binder.merged
    names = {(head.document, head.operation): name for name, head in tools.headers.items()}
    advisers = Advisers([tools[name] for name in terms])
    rows = []
    for name in terms:
        tool = tools[name]
        about, resource = tool.metadata.ai_metadata, merged.renamed(tools.headers[name].resource)[:200]
        to_fields = _consumes(tool, source) + _produces(tool, source) + _filters_and_sorts(tool, source, merged)
        to_entities = _returns(tool, source, binder.returns_evidence(name, tool))
        to_entities += [_edge("ACTS_ON", f"{source}/{resource}", action=about.action)] if resource else []
        to_tools = []
        if binder.is_callable:
            to_tools = _feeds(tool, tools, names) + _consults(tool, advisers, names) + _passings(name, tools, passings)
        edges = [row["edge"] for row in to_fields]
        properties = {
            # Neo4j Browser wraps a caption only at spaces, and cuts what does not fit.
            "caption": re.sub(r"[_.-]|(?<=[a-z])(?=[A-Z])", " ", name).lower(),
            "document": tool.document,
            "operation": tool.operation,
            "kind": tools.headers[name].kind,
            "tags": tool.tags,
            "deprecated": tool.deprecated,
            "action": about.action,
            "resource": resource,
            "inferred_resource": about.resource,
            "outputs": tools.headers[name].outputs,
            "effect": tool.metadata.facts.effect,
            "inferred_effect": tool.effect,
            "inferred_basis": tool.effect_basis,
            "effect_override": tool.metadata.facts.effect if merged.is_overridden(("tools", name, "effect")) else None,
            "keys": len({edge["place"] for edge in edges if edge.get("required") and edge["confidence"] == 1}),
            "output_terms": output_terms(tool),
        }
        definition = tool.model_dump_json(exclude_defaults=True).encode()
        rows.append(ToolRows(name, definition, properties, terms[name], to_fields, to_entities, to_tools))
    return rows


def _edge(kind: str, to: str, **properties: object) -> Row:
    return {"type": kind, "to": to, "edge": properties}


def _consumes(tool: ToolSchema, source: str) -> list[Row]:
    """Returns an edge for each key that an argument, or a place inside one, accepts."""
    contract = tool.metadata.api_contract
    places: list[tuple[Input | NestedInput, str]] = [(each, each.name) for each in contract.consumes if each.field]
    places += [(each, each.place.removesuffix("[]")) for each in contract.nested]
    rows = []
    for each, place in places:
        argument, facts = input_at(tool, place), tool.metadata.facts.parameters.get(place) or ParameterFacts()
        assert argument is not None
        rows += [
            _edge(
                "CONSUMES",
                field_key(source, field),
                parameter=argument.name,
                place=place,
                nested=each is not argument,
                required=bool(each.required or facts.required) and facts.widest is None,
                location=argument.location,
                excludes=each.excludes,
                confidence=each.confidence,
                evidence=each.evidence,
                rank=rank,
                joinable=(each is argument and not rank and _is_qualified(argument.wire_name)) or None,
            )
            for rank, field in enumerate(each.fields)
        ]
    return rows


@lru_cache(maxsize=4096)
def _is_qualified(name: str) -> bool:
    """Returns whether a name includes its entity, as `customer_id` does and `id` does not."""
    return bool(split_key(name)[0]) and "_".join(nouns(name)) not in GENERIC


def _produces(tool: ToolSchema, source: str) -> list[Row]:
    by_field: dict[str, list[Output]] = {}
    for output in sorted(tool.metadata.api_contract.produces, key=lambda each: -each.confidence):
        if output.field:
            by_field.setdefault(output.field, []).append(output)
    return [
        _edge(
            "PRODUCES",
            field_key(source, field),
            path=output.path,
            many=output.many,
            confidence=output.confidence,
            evidence=output.evidence,
            selector=json.dumps(output.selector) if output.selector else None,
        )
        for field, outputs in by_field.items()
        for output in outputs[:_PATHS_PER_FIELD]
    ]


def _filters_and_sorts(tool: ToolSchema, source: str, merged: MergedMap) -> list[Row]:
    """Returns an edge to each field that a parameter filters or sorts by."""
    entities = {rows.entity: merged.map.entities[rows.entity] for rows in tool.metadata.facts.returns or ()}
    rows = []
    for place, facts in tool.metadata.facts.parameters.items():
        sorted_by = dict.fromkeys(each.removeprefix("-") for each in facts.sorts or ())
        tests = [("FILTERS", facts.filters, facts.op or "eq")] if facts.filters else []
        for kind, field, op in [*tests, *(("SORTS", field, None) for field in sorted_by)]:
            owners = [name for name, entity in entities.items() if has_field(entity, field)]
            rows += [_edge(kind, f"{source}/{name}.{field}", place=place, op=op) for name in owners]
    return rows


def _returns(tool: ToolSchema, source: str, evidence: str) -> list[Row]:
    return [
        _edge(
            "RETURNS",
            f"{source}/{rows.entity}",
            **rows.model_dump(include={"at", "covers", "as_", "own"}),
            evidence=evidence,
            facts=rows.model_dump_json(exclude_none=True),
        )
        for rows in tool.metadata.facts.returns or ()
    ]


def _feeds(tool: ToolSchema, tools: ToolsByName, names: dict[tuple[str, str], str]) -> list[Row]:
    """Returns the flows that the document declares in `links`."""
    feeds = []
    for link in tool.metadata.api_contract.links:
        if consumer := names.get((tool.document, link.operation)):
            inputs = tools[consumer].metadata.api_contract.consumes
            name = next((each.name for each in inputs if each.wire_name == link.parameter), link.parameter)
            feeds.append(_edge("FEEDS", consumer, path=link.path, parameter=name, evidence="declared"))
    return feeds


def _passings(name: str, tools: ToolsByName, passings: list[Passing]) -> list[Row]:
    """Returns the flows of plain values that were observed. A plan would call their producer, so a write has none."""
    return [
        _edge("FEEDS", each.consumer, path=each.path, parameter=each.parameter, evidence="probed")
        for each in passings
        if each.producer == name and tools[name].metadata.facts.effect == "read" and each.consumer in tools
        if (taken := input_at(tools[each.consumer], each.parameter)) and not taken.is_key
    ]


def _consults(tool: ToolSchema, advisers: Advisers, names: dict[tuple[str, str], str]) -> list[Row]:
    """Returns an edge to each tool whose result has no schema, but tells this one an input."""
    return [
        _edge("CONSULTS", names[identity_of(each.adviser)], parameter=each.parameter, evidence=each.evidence)
        for each in advisers.of(tool)
    ]
