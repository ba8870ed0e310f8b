"""Derives the nodes of a source's entities and fields, and the edges between them."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from toolpath_cypher.database import Row
from toolpath_ingest.graph.maps.facts import key_fields, name_fields, references, split
from toolpath_ingest.graph.maps.merging import MergedMap, guessed_facts
from toolpath_ingest.graph.maps.parameters import titles_of
from toolpath_ingest.graph.maps.printing import DoubtWriter
from toolpath_ingest.graph.maps.resolving import NameResolver
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.graph.rows.binding import ContractBinder
from toolpath_ingest.graph.rows.tools import ToolRows, field_key
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import DoubtedFact, EntityFacts
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.embedding import Vectors
from toolpath_ingest.text.words import canonical, first_sentence, words

_DESCRIBED = 90  # characters of a description that go into a field's text
_LEAST_SIMILARITY = 0.7
_MAPS_PER_FIELD = 2
_BLOCK = 512

Edge = tuple[str, str, str, str, float | None]  # its type, the keys of its ends, its evidence and its score


@dataclass
class EntityRows:
    """Rows by key. `fields` includes those of other sources that this one refers to. A `text` is embedded."""

    resources: dict[str, Row] = field(default_factory=dict)
    fields: dict[str, Row] = field(default_factory=dict)
    edges: set[Edge] = field(default_factory=set)


def entity_rows(binder: ContractBinder, tools: Tools, bound: list[ToolRows], scope: list[str] | None) -> EntityRows:
    """Returns the rows of the entities in `scope`, or of all, and of what they and the `bound` tools lead to."""
    source, merged, entities, rows = binder.names.source, binder.merged, binder.entities, EntityRows()
    described, keys = [name for name in (entities if scope is None else scope) if name in entities], []
    for name in described:
        entity, key = entities[name], f"{source}/{name}"
        keys += [f"{key}.{path}" for path in (*entity.fields, *key_fields(entity)) if _is_listed(entity, path)]
        for path, facts in entity.fields.items():
            for target in facts.is_ or ():
                evidence = merged.evidence_of(("entities", name, "fields", path, "is"))
                rows.edges.add(("REFERS_TO", f"{key}.{path}", target, evidence, None))
                keys.append(target)
        evidence = merged.evidence_of(("entities", name, "within"))
        rows.edges |= {("WITHIN", key, parent, evidence, None) for parent in entity.within or ()}
    mappings = [*_mappings(merged, binder.names)] if binder.is_callable else []
    rows.edges.update(edge for edge in mappings if edge[1] != edge[2])
    keys += [edge["to"] for tool in bound for edge in tool.to_fields]
    keys += [key for edge in mappings for key in edge[1:3] if binder.names.qualified(key)]
    rows.fields = {key: field_row(key, binder.names, entities) for key in dict.fromkeys(keys)}
    _describe_values([tools[each.name] for each in bound], source, rows.fields)

    others = [edge["to"] for tool in bound for edge in tool.to_entities]  # things that are only acted on, or only named
    others += [row["resource"] for row in rows.fields.values() if row["resource"] and row["source"] == source]
    bare = [name for name in (*(key.partition("/")[2] for key in others), *(scope or ())) if name not in entities]
    doubts, writer = doubts_by_entity(merged), DoubtWriter(source, tools, titles_of(tools.headers))
    tools.prefetch(doubt.path[1] for name in described for doubt in doubts.get(name, ()) if doubt.path[0] == "tools")
    for name in dict.fromkeys(described + bare):
        own = [{"reason": each.reason, "yaml": writer.yaml(each), "path": each.path} for each in doubts.get(name, ())]
        rows.resources[f"{source}/{name}"] = _resource_row(name, entities.get(name)) | {"own_doubts": json.dumps(own)}
    return rows


def _resource_row(name: str, entity: EntityFacts | None) -> Row:
    return {
        "name": name,
        "caption": " ".join(words(name)),
        "names": entity and list(dict.fromkeys(map(canonical, [name, *(entity.also or ())]))),
        "facts": entity and entity.model_dump_json(exclude_defaults=True),
    }


def field_row(key: str, names: NameResolver, entities: Mapping[str, EntityFacts]) -> Row:
    """Returns a field's node. A plain value has no `path`. A node that is not `listed` is kept only while in use."""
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
        "listed": bool(facts) and source == names.source and entity in entities and _is_listed(entities[entity], path),
        "text": None,
    }


def _is_listed(entity: EntityFacts, path: str) -> bool:
    """Returns whether a field always has a node. Of the nested fields, only keys and names are worth one."""
    facts = entity.fields.get(path)
    is_shown = facts is not None and ("." not in path or bool(facts.is_) or path in name_fields(entity))
    return is_shown or path in key_fields(entity)


def _describe_values(tools: list[ToolSchema], source: str, fields: dict[str, Row]) -> None:
    """Gives the plain values of functions a text to embed, since only their names can join them."""
    functions = [tool for tool in tools if not (tool.metadata.openapi or tool.metadata.graphql)]
    is_embedded = any(tool.output_schema for tool in functions)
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


def _mappings(merged: MergedMap, names: NameResolver) -> Iterator[Edge]:
    for wanted, scores in merged.map.mappings.items():
        for offered, score in scores.items():
            start, end = (names.qualified(each) or field_key(names.source, each) for each in (offered, wanted))
            yield "MAPS_TO", start, end, "mapping", score


def doubts_by_entity(merged: MergedMap) -> dict[str, list[DoubtedFact]]:
    """Returns the doubts that affect the finds of each entity."""
    found: dict[str, list[DoubtedFact]] = {}
    for doubt in merged.doubts if merged.map.callable is not False else ():
        for entity in _entities_affected(doubt, merged):
            found.setdefault(entity, []).append(doubt)
    return found


def _entities_affected(doubt: DoubtedFact, merged: MergedMap) -> set[str]:
    if doubt.entity and doubt.path[-1] == "returns":  # the tool's other lists are not in doubt
        return {merged.renamed(doubt.entity)}
    entities = {merged.renamed(split(each)[1]) for each in references(guessed_facts(doubt))}
    if doubt.path[0] == "entities":
        entities.add(doubt.path[1])
    elif doubt.path[0] == "tools" and doubt.path[-1] != "is" and doubt.path[1] in merged.map.tools:
        entities |= {rows.entity for rows in merged.map.tools[doubt.path[1]].returns or ()}
    return entities | {doubt.entity} if doubt.entity else entities


def similar_fields(fields: list[Row], vectors: dict[str, Vectors], baseline: float) -> Iterator[Edge]:
    """Yields a mapping from the most alike outputs to each plain input that nothing produces by name."""
    offered = [each for each in fields if each["text"] and each.get("produced")]
    wanted = [each for each in fields if each["text"] and each.get("consumed") and not each.get("produced")]
    if not offered:
        return
    matrix = np.stack([vectors[each["text"]] for each in offered])
    for start in range(0, len(wanted), _BLOCK):
        block = wanted[start : start + _BLOCK]
        scores = (np.stack([vectors[each["text"]] for each in block]) @ matrix.T - baseline) / (1 - baseline)
        for target, row in zip(block, scores, strict=True):
            close = sorted(np.flatnonzero(row >= _LEAST_SIMILARITY), key=lambda index: -row[index])
            fitting = [index for index in close if _types_agree(offered[index]["type"], target["type"])]
            for index in fitting[:_MAPS_PER_FIELD]:
                yield "MAPS_TO", offered[index]["key"], target["key"], "embedding", round(float(row[index]), 3)


def _types_agree(first: str | None, second: str | None) -> bool:
    return None in (first, second) or first == second or {first, second} == {"integer", "number"}
