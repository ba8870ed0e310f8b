"""A source's tools as the rows that the sync queries write. A field or an entity goes by `source/name`."""

import hashlib
import json
import zlib
from dataclasses import dataclass

from toolpath_cypher.database import Row
from toolpath_ingest.graph.binding import returns_evidence
from toolpath_ingest.graph.maps.facts import split
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import Merged
from toolpath_ingest.graph.maps.parameters import Named, input_at
from toolpath_ingest.graph.maps.resolving import has_field
from toolpath_ingest.graph.properties import properties_of_all, show_stated
from toolpath_ingest.inference.advisers import Advisers
from toolpath_ingest.inference.wording import name_the_server, search_summary
from toolpath_ingest.model import Input, NestedInput, Output, ToolSchema
from toolpath_ingest.model.map import ParameterFacts
from toolpath_ingest.readers.sources import Source
from toolpath_ingest.text.words import words

_PATHS_PER_FIELD = 3
_HALF_DIGEST = 16


@dataclass
class ToolRows:
    """An edge's row has its `type`, its `edge` properties, and the key that it leads `to`.

    The first half of `digest` is of the definition, properties and edges, and the second of the search terms.
    """

    name: str
    definition: bytes
    properties: Row
    to_fields: list[Row]
    to_entities: list[Row]
    to_tools: list[Row]
    digest: str = ""

    def __post_init__(self) -> None:
        rest = self.name, self.properties, self.to_fields, self.to_entities, self.to_tools
        self.digest = _digest(self.definition + repr(rest).encode())

    @property
    def edges(self) -> int:
        return len(self.to_fields) + len(self.to_entities) + len(self.to_tools)

    @property
    def summary(self) -> str | None:
        """The text that is embedded, or None if the stored terms stay."""
        return self.properties.get("summary")

    def set_terms(self, terms: Row) -> None:
        self.properties |= terms
        self.digest += _digest(repr(terms).encode())

    def keep_terms(self, stored_digest: str) -> None:
        self.digest += stored_digest[_HALF_DIGEST:]

    def node(self) -> Row:
        return self.properties | {"digest": self.digest, "definition": zlib.compress(self.definition, 3)}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_HALF_DIGEST]


def field_key(source: str, field: str) -> str:
    """A contract names a field with its source only where that is another."""
    return field if split(field)[0] else f"{source}/{field}"


def tool_rows(source: str, tools: Named, merged: Merged, passings: list[Passing]) -> list[ToolRows]:
    """Without their search terms."""
    names = {(tool.document, tool.operation): key for key, tool in tools.items()}
    is_joined = merged.map.callable is not False
    advisers = Advisers([*tools.values()] if is_joined else [])
    rows = []
    for key, tool in tools.items():
        about = tool.metadata.ai_metadata
        to_fields = _consumes(tool, source) + _produces(tool, source) + _tests(tool, source, merged)
        to_tools = _feeds(tool, tools, names) + _consults(tool, advisers, names) if is_joined else []
        to_tools += _passings(key, tools, passings) if is_joined else []
        resource = merged.renamed(about.resource)[:200]
        to_entities = _returns(tool, source, returns_evidence(merged, key, tool))
        to_entities += [_edge("ACTS_ON", f"{source}/{resource}", action=about.action)] if resource else []
        is_overridden = merged.evidence_of(("tools", key, "effect")) in ("stated", "probed")
        needs = {
            row["edge"]["place"] for row in to_fields if row["edge"].get("required") and row["edge"]["confidence"] == 1
        }
        properties = {
            "operation": tool.operation,
            "inferred_effect": tool.effect,
            "resource": resource,
            "keys": len(needs),
            "effect_override": tool.metadata.facts.effect if is_overridden else None,
        }
        definition = tool.model_dump_json(exclude_defaults=True).encode()
        rows.append(ToolRows(key, definition, properties, to_fields, to_entities, to_tools))
    return rows


def search_terms(source: Source, name: str, tools: Named) -> list[Row]:
    searched = [_as_searched(tool, name if source.kind == "mcp" else "") for tool in tools.values()]
    return properties_of_all(searched, f"{name} {source.title}")


def wording_of(tool: ToolSchema) -> object:
    """All that a map can change of what `search_terms` reads."""
    facts, contract = tool.metadata.facts, tool.metadata.api_contract
    values = [each.name for each in contract.consumes], [each.path for each in contract.produces]
    return facts.name, facts.description, facts.examples, values, tool.output_schema


def _as_searched(tool: ToolSchema, server: str) -> ToolSchema:
    """A tool is also found by the name, description and examples that people gave it."""
    facts = tool.metadata.facts
    if not (facts.name or facts.description or facts.examples):
        return tool
    shown = tool.model_copy(deep=True)
    show_stated(shown)
    if facts.name and facts.name != tool.name:
        shown.name = facts.name
        if tool.metadata.openapi:
            shown.summary = f"{' '.join(words(facts.name))}: {tool.summary}"
            shown.description = shown.description.removeprefix(tool.summary)
        else:
            shown.operation = facts.name
    if (shown.name, shown.description) != (tool.name, tool.description):
        shown.metadata.ai_metadata.search_summary = search_summary(shown)
        name_the_server(shown, server)
    return shown


def _edge(kind: str, to: str, **properties: object) -> Row:
    return {"type": kind, "to": to, "edge": properties}


def _consumes(tool: ToolSchema, source: str) -> list[Row]:
    """One edge for each key that an argument, or a place inside one, accepts."""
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
            )
            for rank, field in enumerate(each.fields)
        ]
    return rows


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


def _tests(tool: ToolSchema, source: str, merged: Merged) -> list[Row]:
    """The fields of its rows by which its parameters filter and sort."""
    entities = {rows.entity: merged.map.entities[rows.entity] for rows in tool.metadata.facts.returns or ()}
    rows = []
    for place, facts in tool.metadata.facts.parameters.items():
        tests: list[tuple[str, str, str | None]] = (
            [("FILTERS", facts.filters, facts.op or "eq")] if facts.filters else []
        )
        tests += [
            ("SORTS", field, None) for field in dict.fromkeys(each.removeprefix("-") for each in facts.sorts or ())
        ]
        for kind, field, op in tests:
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


def _feeds(tool: ToolSchema, tools: Named, names: dict[tuple[str, str], str]) -> list[Row]:
    """The flows that a document declares in `links`."""
    feeds = []
    for link in tool.metadata.api_contract.links:
        if consumer := names.get((tool.document, link.operation)):
            inputs = tools[consumer].metadata.api_contract.consumes
            name = next((each.name for each in inputs if each.wire_name == link.parameter), link.parameter)
            feeds.append(_edge("FEEDS", consumer, path=link.path, parameter=name, evidence="declared"))
    return feeds


def _passings(name: str, tools: Named, passings: list[Passing]) -> list[Row]:
    """The plain values that this read was seen to give. A plan would call their producer, so a write gives none."""
    return [
        _edge("FEEDS", each.consumer, path=each.path, parameter=each.parameter, evidence="probed")
        for each in passings
        if each.producer == name and tools[name].metadata.facts.effect == "read" and each.consumer in tools
        if (taken := input_at(tools[each.consumer], each.parameter)) and not taken.is_key
    ]


def _consults(tool: ToolSchema, advisers: Advisers, names: dict[tuple[str, str], str]) -> list[Row]:
    """The tools whose results, though they have no schema, tell this one its inputs."""
    return [
        _edge(
            "CONSULTS",
            names[each.adviser.document, each.adviser.operation],
            parameter=each.parameter,
            evidence=each.evidence,
        )
        for each in advisers.of(tool)
    ]
