"""A source's tools as the rows that the sync queries write."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field

from toolpath_cypher.database import Row
from toolpath_ingest.graph.field_rows import field_rows
from toolpath_ingest.graph.properties import properties_of_all
from toolpath_ingest.inference.advisers import Advisers
from toolpath_ingest.inference.old_infer import Inference, infer
from toolpath_ingest.inference.paths import place_of
from toolpath_ingest.inference.wording import name_the_server
from toolpath_ingest.model import Input, NestedInput, Output, ToolSchema
from toolpath_ingest.readers.sources import Source

_PATHS_PER_FIELD = 3


@dataclass
class ToolRows:
    wanted_name: str
    identity: tuple[str, str]
    properties: Row
    consumes: list[Row]
    produces: list[Row]
    feeds: list[Row]
    consults: list[Row]

    @property
    def edges(self) -> int:
        to_resource = bool(self.properties["resource"])
        return sum(map(len, (self.consumes, self.produces, self.feeds, self.consults))) + to_resource


@dataclass
class SourceRows:
    tools: list[ToolRows] = field(default_factory=list)
    fields: dict[str, Row] = field(default_factory=dict)
    resources: dict[str, str | None] = field(default_factory=dict)


def rows_of(source: Source, name: str | None, amend: Callable[[Inference], None] | None = None) -> SourceRows:
    """`amend` may correct the tools' fields and the inference before any row is made."""
    inference = infer(source.tools)
    if amend:
        amend(inference)
    rows = SourceRows(fields=field_rows(source.tools, inference))
    by_identity = {(tool.document, tool.operation): tool for tool in source.tools}
    advisers = Advisers(source.tools)
    if source.kind == "mcp":
        for tool in source.tools:
            name_the_server(tool, name or source.name)
    all_properties = properties_of_all(source.tools, f"{name or source.name} {source.title}")
    for tool, properties in zip(source.tools, all_properties, strict=True):
        edges = _consumes(tool, inference), _produces(tool), _feeds(tool, by_identity), _consults(tool, advisers)
        properties["digest"] = hashlib.sha256(repr((properties, edges)).encode()).hexdigest()[:32]
        rows.tools.append(ToolRows(tool.name, (tool.document, tool.operation), properties, *edges))
    named = [tool.metadata.ai_metadata.resource[:200] for tool in source.tools]
    named += [each["resource"] for each in rows.fields.values()] + list(inference.parents.values())
    rows.resources = {name: inference.parents.get(name) for name in named if name}
    return rows


def _consumes(tool: ToolSchema, inference: Inference) -> list[Row]:
    """One edge for each key that an argument, or a place inside one, accepts."""
    contract = tool.metadata.api_contract
    inputs = {each.name: each for each in contract.consumes}
    places: list[tuple[Input | NestedInput, str, str]] = [
        (each, each.name, each.name + "[]" * (each.type == "array")) for each in contract.consumes
    ]
    places += [(each, each.parameter, each.place) for each in contract.nested]
    rows = []
    for each, parameter, place in places:
        placement = inference.placement(each)
        for rank, name in enumerate(each.fields):
            edge = {
                "parameter": parameter,
                "place": place,
                "nested": isinstance(each, NestedInput),
                "required": each.required,
                "location": inputs[parameter].location,
                "excludes": each.excludes,
                "confidence": each.confidence,
                "evidence": each.evidence,
                "rank": rank,
                "collection": placement.collection,
                "scope": list(placement.scope),
            }
            rows.append({"field": name, "edge": edge})
    return rows


def _produces(tool: ToolSchema) -> list[Row]:
    contract = tool.metadata.api_contract
    bound = sorted((each for each in contract.produces if each.field), key=lambda each: -each.confidence)
    by_field: dict[str | None, list[Output]] = {}
    for output in bound:
        by_field.setdefault(output.field, []).append(output)
    given = {name for each in contract.consumes for name in each.fields}
    rows = []
    for name, outputs in by_field.items():
        for output in outputs[:_PATHS_PER_FIELD]:
            edge = {
                "path": output.path,
                "many": output.many,
                "confidence": output.confidence,
                "evidence": output.evidence,
                "selector": json.dumps(output.selector) if output.selector else None,
                "collection": place_of(tool) if output.evidence == "structure" else None,
                "scope": sorted(given | _beside(output, bound)),
            }
            rows.append({"field": name, "edge": edge})
    return rows


def _beside(output: Output, bound: list[Output]) -> set[str]:
    """The keys that the same item gives, such as an issue's repository."""
    item = output.path.rpartition("[]")[0]
    is_key = output.evidence != "name"
    return {o.field for o in bound if is_key and o.field and o is not output and o.path.rpartition("[]")[0] == item}


def _feeds(tool: ToolSchema, by_identity: dict[tuple[str, str], ToolSchema]) -> list[Row]:
    feeds = []
    for link in tool.metadata.api_contract.links:
        if consumer := by_identity.get((tool.document, link.operation)):
            inputs = consumer.metadata.api_contract.consumes
            name = next((each.name for each in inputs if each.wire_name == link.parameter), link.parameter)
            feeds.append({"consumer": (tool.document, link.operation), "path": link.path, "parameter": name})
    return feeds


def _consults(tool: ToolSchema, advisers: Advisers) -> list[Row]:
    return [
        {
            "adviser": (each.adviser.document, each.adviser.operation),
            "parameter": each.parameter,
            "evidence": each.evidence,
        }
        for each in advisers.of(tool)
    ]
