"""A source's tools as the rows that the sync queries write."""

import hashlib
import json
import zlib
from collections import Counter
from dataclasses import dataclass, field

from toolpath_cypher.database import Row
from toolpath_ingest.entities.advisers import Advisers
from toolpath_ingest.entities.infer import Inference, infer
from toolpath_ingest.entities.names import GENERIC, split_key
from toolpath_ingest.entities.paths import place_of
from toolpath_ingest.models import KEY_CONFIDENCE, Input, Json, Output, ToolSchema
from toolpath_ingest.schemas import leaves
from toolpath_ingest.semantics import body_terms, headline_terms, name_the_server, output_terms, subject_terms
from toolpath_ingest.sources import Source
from toolpath_ingest.words import first_sentence, nouns, terms, words

_PATHS_PER_FIELD = 3
_CHARACTERS_PER_TOKEN = 3.5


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
        return sum(map(len, (self.consumes, self.produces, self.feeds, self.consults))) + bool(
            self.properties["resource"]
        )


@dataclass
class SourceRows:
    tools: list[ToolRows] = field(default_factory=list)
    fields: dict[str, Row] = field(default_factory=dict)
    resources: dict[str, str | None] = field(default_factory=dict)


def rows_of(source: Source, name: str | None) -> SourceRows:
    inference = infer(source.tools)
    rows = SourceRows()
    by_identity = {(tool.document, tool.operation): tool for tool in source.tools}
    # Fields get vectors only where outputs of one name may feed inputs of another.
    embeds_fields = any(tool.output_schema and not tool.metadata.openapi for tool in source.tools)
    inputs = [each for tool in source.tools for each in tool.metadata.api_contract.consumes]
    users = Counter(each.field.partition(".")[0] for each in inputs if each.field and each.confidence >= KEY_CONFIDENCE)
    advisers = Advisers(source.tools)
    for tool in source.tools:
        edges = _consumes(tool, inference), _produces(tool), _feeds(tool, by_identity), _consults(tool, advisers)
        if source.kind == "mcp":
            name_the_server(tool, name or source.name)
        properties = _properties(tool, f"{name or source.name} {source.title}")
        # In steps, so that one more tool seldom changes the others.
        properties["centrality"] = min(6, users[tool.metadata.ai_metadata.resource].bit_length()) / 6
        properties["digest"] = hashlib.sha256(repr((properties, edges)).encode()).hexdigest()[:32]
        rows.tools.append(ToolRows(tool.name, (tool.document, tool.operation), properties, *edges))
        _collect_fields(tool, inference, rows.fields, embeds_fields)
    named = [tool.metadata.ai_metadata.resource[:200] for tool in source.tools]
    named += [each["resource"] for each in rows.fields.values()] + list(inference.parents.values())
    rows.resources = {name: inference.parents.get(name) for name in named if name}
    return rows


def tool_from(row: Row) -> ToolSchema:
    """A stored tool. Its name, source and effect live on the node, where people may change them."""
    tool = ToolSchema.model_validate_json(zlib.decompress(row["definition"]))
    tool.name, tool.source, tool.effect = row["name"], row["source"], row["effect"]
    return tool


def estimate_tokens(definition: Json) -> int:
    return int(len(json.dumps(definition, separators=(",", ":"))) / _CHARACTERS_PER_TOKEN) + 1


def _properties(tool: ToolSchema, source_title: str) -> Row:
    about = tool.metadata.ai_metadata
    return {
        "operation": tool.operation,
        "document": tool.document,
        "summary": about.search_summary,
        "action": about.action,
        "resource": about.resource[:200],
        "inferred_effect": tool.effect,
        "tags": tool.tags,
        "deprecated": tool.deprecated,
        "keys": sum(
            each.required and each.confidence >= KEY_CONFIDENCE for each in tool.metadata.api_contract.consumes
        ),
        "takes_values": any(_takes_a_value(tool, each) for each in tool.metadata.api_contract.consumes),
        "headline_terms": headline_terms(tool),
        "body_terms": body_terms(tool, source_title),
        "output_terms": output_terms(tool),
        "subject_terms": subject_terms(tool),
        "resource_terms": terms(about.resource),
        "tokens": estimate_tokens({"name": tool.name, "description": tool.description, "schema": tool.parameters}),
        "definition": zlib.compress(tool.model_dump_json(exclude_defaults=True).encode(), 3),
    }


def _takes_a_value(tool: ToolSchema, each: Input) -> bool:
    schema = tool.parameters["properties"].get(each.name, {})
    return each.role == "data" and each.type != "boolean" and "enum" not in schema


def _consumes(tool: ToolSchema, inference: Inference) -> list[Row]:
    return [
        {
            "field": each.field,
            "edge": {
                "parameter": each.name,
                "required": each.required,
                "location": each.location,
                "confidence": each.confidence,
                "collection": inference.placement(each).collection,
                "scope": list(inference.placement(each).scope),
            },
        }
        for each in tool.metadata.api_contract.consumes
        if each.field
    ]


def _produces(tool: ToolSchema) -> list[Row]:
    contract = tool.metadata.api_contract
    bound = sorted((each for each in contract.produces if each.field), key=lambda each: -each.confidence)
    by_field: dict[str | None, list[Output]] = {}
    for output in bound:
        by_field.setdefault(output.field, []).append(output)
    given = {each.field for each in contract.consumes if each.field}
    return [
        {
            "field": output.field,
            "edge": {
                "path": output.path,
                "many": output.many,
                "confidence": output.confidence,
                "evidence": output.evidence,
                "collection": place_of(tool) if output.evidence == "structure" else None,
                "scope": sorted(given | _beside(output, bound)),
            },
        }
        for outputs in by_field.values()
        for output in outputs[:_PATHS_PER_FIELD]
    ]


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


def _collect_fields(tool: ToolSchema, inference: Inference, fields: dict[str, Row], with_text: bool) -> None:
    def entry(name: str, kind: str | None, schema: Json) -> Row:
        if name not in fields:
            text = f"{' '.join(words(name))}: {first_sentence(schema.get('description', ''), 90)}".strip(": ")
            resource = name.partition(".")[0] if "." in name else None
            fields[name] = {"name": name, "resource": resource, "type": kind, "text": text if with_text else None}
        return fields[name]

    contract = tool.metadata.api_contract
    for each in contract.consumes:
        if each.field:
            row = entry(each.field, each.type, tool.parameters["properties"][each.name])
            is_qualified = bool(split_key(each.wire_name)[0]) and "_".join(nouns(each.wire_name)) not in GENERIC
            row["joinable"] = row.get("joinable") or (is_qualified and row["resource"] not in inference.own_entities)
            row["consumed"] = True
    schemas = dict(leaves(tool.output_schema or {})) if with_text else {}
    for output in contract.produces:
        if output.field:
            entry(output.field, output.type, schemas.get(output.path, {}))["produced"] = True
