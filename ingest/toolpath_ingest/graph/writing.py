"""Writes drafts to the graph: only what differs, and then the sources whose joins that changes."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from toolpath_cypher.database import Row
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.queries import sync
from toolpath_cypher.queries import tools as tool_queries
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.draft import Difference, Draft
from toolpath_ingest.graph.entity_rows import field_row, similar_fields
from toolpath_ingest.graph.maps.printing import yaml_lines
from toolpath_ingest.graph.maps.resolving import Names
from toolpath_ingest.graph.stored import Stored, entities_of, ruled_digest
from toolpath_ingest.model import Finding, Json
from toolpath_ingest.text.embedding import Embedder, Vectors

EmbedderOf = Callable[[str], Embedder]  # by the model's name

_log = logging.getLogger(__name__)


@dataclass
class TextVectors:
    """The vectors of a write. No text is embedded twice, nor one whose vector is stored."""

    embedder: EmbedderOf | None
    model: str
    progress: Progress = silent
    by_text: dict[str, Vectors] = field(default_factory=dict)

    def embed(self, texts: Iterable[str]) -> None:
        if self.embedder and (missing := [text for text in dict.fromkeys(texts) if text not in self.by_text]):
            self.by_text |= zip(missing, self.embedder(self.model).embed_summaries(missing, self.progress), strict=True)

    def recall(self, graph: Graph, difference: Difference) -> list[str]:
        """Fetch the stored vectors that a write needs, and return the texts that are left to embed.

        A tool that moved, say from `/v1` to `/v2`, is a new one with an old text.
        """
        texts = [
            *difference.new_summaries.values(),
            *(row["text"] for row in difference.draft.entities.fields.values()),
        ]
        missing = [text for text in texts if text is not None and text not in self.by_text]
        if missing and difference.stored.node:
            found = sync.vectors(graph, source=difference.stored.name, texts=missing)
            self.by_text |= {text: np.array(vector, np.float32) for text, vector in found.items()}
        return missing


def rewrite(writer: Writer, embedder: EmbedderOf | None, *drafts: Draft) -> list[Finding]:
    """Write drafts that come from no new reading of a document. Returns what `write` does.

    Without an embedder, a field whose text has no vector yet goes without both.
    """
    return write(writer, TextVectors(embedder, writer.state.model), [Difference(each, each.stored) for each in drafts])


def write(writer: Writer, vectors: TextVectors, changes: list[Difference], *, is_read: bool = False) -> list[Finding]:
    """Returns the stated facts of other sources that no longer fit these. `is_read` means from their documents."""
    fields = []
    for change in changes:  # nodes first, since edges cross between sources
        vectors.embed(vectors.recall(writer, change))
        _write_source(writer, change, is_read=is_read)
        fields += _write_entities(writer, change.draft, vectors)
    for change in changes:
        _write_tools(writer, change, vectors)
        _write_entity_edges(writer, change.draft, vectors)
    if len(changes) > 1 or any(writer.state.tools > len(each.stored.present) for each in changes):  # other sources
        _suggest_joins(writer, fields)
    for change in changes:
        joined = [reference.partition("/")[0] for reference in change.stored.joins]
        sync.sweep(writer, sources=sorted({change.stored.name, *joined}))
    return _rejoin(writer, vectors.embedder)


def remove_source(writer: Writer, embedder: EmbedderOf | None, source: str) -> None:
    """All that is known of it goes. Only what people stated in other sources waits for its return."""
    fields = sync.stored_fields(writer, source=source, entities=None, tools=[])
    sync.remove_source(writer, source=source)
    for other in tool_queries.sources(writer):
        stored = Stored.named(writer, other["name"])
        if (layers := stored.layers.without_source(source)) != stored.layers:
            rewrite(writer, embedder, Draft.of(writer, replace(stored, layers=layers)))
    _rejoin(writer, embedder)
    _suggest_joins(writer, fields)


def doubt_of(join: sync.SuggestedJoin) -> Json:
    """A shared name only suggests a join between sources, until it is stated."""
    source, offered, place = join["source"], join["offered"], join["place"]
    return {
        "reason": f"No tool of {source} returns what its {place} takes. By its name it may be {offered}.",
        "yaml": "\n".join(yaml_lines(source, {"parameters": {place: {"is": offered}}})),
        "path": ["tools", join["tool"], "parameters", place, "is"],
    }


def _suggest_joins(writer: Writer, field_keys: Iterable[str]) -> None:
    """Compare these fields with their namesakes, and give both entities of each likely join its doubts."""
    names = sorted({key.partition("/")[2] for key in field_keys})
    sync.join_sources(writer, names=names)
    rows = [
        {"key": row["key"], "doubts": json.dumps([*json.loads(row["own_doubts"]), *map(doubt_of, row["joins"])])}
        for row in sync.suggested_joins(writer, names=names)
    ]
    sync.doubts(writer, rows=rows)


def _rejoin(writer: Writer, embedder: EmbedderOf | None) -> list[Finding]:
    """Write again each source that names an entity of another, if that has come, gone or changed."""
    for source, text in sync.joins(writer).items():
        joins = json.loads(text)
        names = Names(source, {}, entities_of(writer, joins))
        if any(names.qualified(reference) != meaning for reference, meaning in joins.items()):
            draft = Draft.of(writer, Stored.named(writer, source))
            return [*draft.stale_facts(), *rewrite(writer, embedder, draft)]  # which goes on with the rest
    sync.sum_up(writer)
    return []


def _write_source(writer: Writer, change: Difference, *, is_read: bool) -> None:
    draft, stored = change.draft, change.stored
    layers, known = draft.stored.layers, draft.merged.map
    joins = {each: draft.names.qualified(each) for each in draft.stored.foreign_references()}
    edges = sum(tool.edges for tool in draft.tools)
    if stored.node and draft.scope.entities is not None:  # an edge that someone deleted must still be missed
        edges += stored.node["edges"] - sum(change.matched[tool.name]["edges"] for tool in draft.tools)
    properties = layers.properties() | {
        "tools": len(draft.named),
        "edges": edges,
        "order": [*draft.named],
        "me": known.me if known.me in draft.named else None,
        "callable": known.callable is not False,
        "joins": json.dumps(joins) if joins else None,
        "derived": RULES_VERSION,
    }
    if is_read or not stored.node:
        properties |= _reading_of(draft)
    changed = {key: value for key, value in properties.items() if not stored.node or stored.node.get(key) != value}
    entities = [*known.entities] if properties["callable"] else []
    sync.source(writer, source=stored.name, properties=changed, entities=entities)
    sync.remove_edges(writer, rows=stored.drawn)  # they are stated facts now
    sync.remove_tools(writer, rows=change.removed, remembered=layers.tool_names())
    sync.revive_tools(writer, rows=[name for name, row in change.matched.items() if row["retired"]])


def _reading_of(draft: Draft) -> Row:
    source = draft.source
    return {
        "word": next(iter(re.findall(r"[^\W_]+", draft.stored.name.lower())), ""),  # by which a prompt may call it
        "kind": source.kind,
        "title": source.title,
        "origin": source.origin,
        "origins": draft.origins,
        "digest": source.digest and ruled_digest(source.digest),
        "rules": RULES_VERSION,
    }


def _write_entities(writer: Writer, draft: Draft, vectors: TextVectors) -> list[str]:
    """Returns the keys of the fields in scope, as they were and as they are."""
    source, scope = draft.stored.name, draft.scope
    stored = sync.stored_fields(writer, source=source, entities=scope.entities, tools=scope.tools)
    # A field that the draft lacks is swept away later, unless another tool or source still leads to it.
    fields = {key: field_row(key, draft.names, draft.binder.entities) for key in stored.keys() - draft.entities.fields}
    fields |= draft.entities.fields
    rows = []
    for key, row in fields.items():
        old, vector = stored.get(key), vectors.by_text.get(row["text"])
        row["text"] = None if vector is None else row["text"]
        if old is None or any(old[name] != row[name] for name in old):
            rows.append(row | {"embedding": None if vector is None else vector.tolist()})
    sync.resources(writer, source=source, rows=[*draft.entities.resources.values()])
    sync.fields(writer, source=source, rows=rows)
    return [*fields]


def _write_tools(writer: Writer, change: Difference, vectors: TextVectors) -> None:
    source, tools = change.stored.name, change.outdated
    embeddings = {name: vectors.by_text[text].tolist() for name, text in change.new_summaries.items()}
    rows = [
        {
            "name": tool.name,
            "properties": tool.node(),
            "embedding": embeddings.get(tool.name),
            "to_fields": tool.to_fields,
            "to_entities": tool.to_entities,
        }
        for tool in tools
    ]
    sync.tools(writer, source=source, rows=rows)
    sync.tool_edges(writer, rows=[edge | {"from": tool.name} for tool in tools for edge in tool.to_tools])
    _log.info("Synced %s: %d tools written, %d removed", source, len(tools), len(change.removed))


def _write_entity_edges(writer: Writer, draft: Draft, vectors: TextVectors) -> None:
    similar = similar_fields([*draft.entities.fields.values()], vectors.by_text, writer.state.baseline)
    wanted = draft.entities.edges.union(similar)
    stored = sync.entity_edges(writer, source=draft.stored.name, entities=draft.scope.entities)
    sync.remove_edges(writer, rows=[row["id"] for row in stored if tuple(row["edge"]) not in wanted])
    rows = [
        {"type": kind, "from": start, "to": end, "edge": {"evidence": evidence, "score": score}}
        for kind, start, end, evidence, score in sorted(wanted - {tuple(row["edge"]) for row in stored}, key=str)
    ]
    sync.create_entity_edges(writer, rows=rows)
