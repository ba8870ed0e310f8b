"""A source's entities and fields, and the edges between them, as the rows that the sync queries write."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from toolpath_cypher.database import Row
from toolpath_ingest.graph.maps.completing import key_fields, name_fields
from toolpath_ingest.graph.maps.facts import references, split
from toolpath_ingest.graph.maps.merging import Merged, guessed_facts
from toolpath_ingest.graph.maps.parameters import Named
from toolpath_ingest.graph.maps.printing import DoubtWriter
from toolpath_ingest.graph.maps.resolving import Names
from toolpath_ingest.graph.rows import ToolRows, field_key
from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import DoubtedFact, EntityFacts, FieldFacts
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import canonical, first_sentence, nouns, words

_DESCRIBED = 90  # characters of a description that go into a field's text

Edge = tuple[str, str, str, str, float | None]  # its type, the keys of its ends, its evidence and its score


@dataclass
class EntityRows:
    """By key. `fields` also has those of other sources that this one refers to. One with a `text` is embedded."""

    resources: dict[str, Row] = field(default_factory=dict)
    fields: dict[str, Row] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)


def entity_rows(
    tools: Named, rows_of_tools: list[ToolRows], entities: Mapping[str, EntityFacts], merged: Merged, names: Names
) -> EntityRows:
    source, rows = names.source, EntityRows()
    doubts = _doubts_by_entity(merged, DoubtWriter(source, tools))
    for name, entity in entities.items():
        rows.resources[f"{source}/{name}"] = _resource(source, name) | {
            "names": list(dict.fromkeys(map(canonical, [name, *(entity.also or ())]))),
            "facts": entity.model_dump_json(exclude_defaults=True),
        }
        named = {*key_fields(entity), *name_fields(entity)}
        for path in dict.fromkeys([*entity.fields, *key_fields(entity)]):
            facts, key = entity.fields.get(path) or FieldFacts(), f"{source}/{name}.{path}"
            if "." not in path or facts.is_ or path in named:  # a node for every deep attribute costs too much
                rows.fields[key] = _field(key, names)
            for target in facts.is_ or ():
                rows.edges.add(
                    ("REFERS_TO", key, target, merged.evidence_of(("entities", name, "fields", path, "is")), None)
                )
        evidence = merged.evidence_of(("entities", name, "within"))
        rows.edges |= {("WITHIN", f"{source}/{name}", parent, evidence, None) for parent in entity.within or ()}
    used = [edge["to"] for tool in rows_of_tools for edge in tool.to_fields]
    for key in used + [end for kind, _, end, _, _ in rows.edges if kind == "REFERS_TO"]:
        if key not in rows.fields:
            rows.fields[key] = _field(key, names)
    _describe_values(tools, source, rows.fields)
    _add_mappings(merged, names, rows)
    acted_on = [edge["to"] for tool in rows_of_tools for edge in tool.to_entities]
    for key in acted_on + [row["resource"] for row in rows.fields.values() if row["source"] == source]:
        if key and key not in rows.resources:
            rows.resources[key] = _resource(source, key.partition("/")[2])
    for row in rows.resources.values():
        row["own_doubts"] = json.dumps(doubts.get(row["name"], []))
    return rows


def _resource(source: str, name: str) -> Row:
    return {"key": f"{source}/{name}", "name": name, "caption": " ".join(words(name)), "names": None, "facts": None}


def _field(key: str, names: Names) -> Row:
    """A plain value, which is no entity's attribute, has no `path`."""
    source, _, name = key.partition("/")
    entity, dot, path = name.partition(".")
    facts = names.field_facts(source, entity, path)
    return {
        "key": key,
        "name": name,
        "source": source,
        "caption": " ".join(words(name)),
        "resource": f"{source}/{entity}" if dot else None,
        "path": path if facts else None,
        "type": facts and facts.type,
        "text": None,
        "joinable": None,
    }


def _describe_values(tools: Named, source: str, fields: dict[str, Row]) -> None:
    """Functions have only their names to meet by, so their values are embedded."""
    functions = [tool for tool in tools.values() if not (tool.metadata.openapi or tool.metadata.graphql)]
    is_embedded = any(tool.output_schema for tool in functions)
    for tool in tools.values():
        for each in tool.metadata.api_contract.consumes:
            if each.field:
                is_qualified = bool(split_key(each.wire_name)[0]) and "_".join(nouns(each.wire_name)) not in GENERIC
                row = fields[field_key(source, each.field)]
                row["joinable"] = row["joinable"] or is_qualified
    for tool in functions:
        for name, kind, schema, use in _values_of(tool):
            row = fields[field_key(source, name)]
            if row["source"] == source:
                row[use], row["type"] = True, row["type"] or kind
                if is_embedded and not row["text"]:
                    described = first_sentence(schema.get("description", ""), _DESCRIBED)
                    row["text"] = f"{' '.join(words(name))}: {described}".strip(": ")


def _values_of(tool: ToolSchema) -> Iterator[tuple[str, str | None, Json, str]]:
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        if each.field and not each.is_key:
            yield each.field, each.type, tool.parameters["properties"][each.name], "consumed"
    for output in contract.produces:
        if output.field:
            yield output.field, output.type, at_path(tool.output_schema or {}, output.path) or {}, "produced"


def _add_mappings(merged: Merged, names: Names, rows: EntityRows) -> None:
    for wanted, scores in merged.map.mappings.items() if merged.map.callable is not False else ():
        for offered, score in scores.items():
            start, end = (names.qualified(each) or field_key(names.source, each) for each in (offered, wanted))
            rows.fields |= {
                key: _field(key, names) for key in (start, end) if key not in rows.fields and names.qualified(key)
            }
            if start != end:
                rows.edges.add(("MAPS_TO", start, end, "mapping", score))


def _doubts_by_entity(merged: Merged, writer: DoubtWriter) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {}
    for doubt in merged.doubts if merged.map.callable is not False else ():
        if entities := _bears_on(doubt, merged):
            told = {"reason": doubt.reason, "yaml": writer.yaml(doubt), "path": doubt.path}
            for entity in entities:
                found.setdefault(entity, []).append(told)
    return found


def _bears_on(doubt: DoubtedFact, merged: Merged) -> set[str]:
    entities = {merged.renamed(split(each)[1]) for each in references(guessed_facts(doubt))}
    if doubt.path[0] == "entities":
        entities.add(doubt.path[1])
    elif doubt.path[0] == "tools" and doubt.path[-1] != "is" and doubt.path[1] in merged.map.tools:
        entities |= {rows.entity for rows in merged.map.tools[doubt.path[1]].returns or ()}
    return entities | {doubt.entity} if doubt.entity else entities
