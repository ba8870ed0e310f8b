"""Writes drafts to the graph: only what differs, and then the sources whose joins that changes."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from toolpath_cypher.database import Row
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import silent
from toolpath_cypher.queries import sync
from toolpath_cypher.queries import tools as tool_queries
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.draft import Difference, Draft
from toolpath_ingest.graph.field_maps import similar_fields
from toolpath_ingest.graph.joins import suggest_joins
from toolpath_ingest.graph.maps.resolving import Names
from toolpath_ingest.graph.stored import Stored, entities_of
from toolpath_ingest.graph.vectors import SourceVectors
from toolpath_ingest.model import Finding
from toolpath_ingest.text.embedding import Embedder

EmbedderOf = Callable[[str], Embedder]  # by the model's name
Job = tuple[Difference, SourceVectors, Row]  # with the properties that a new reading gives its Source node

_log = logging.getLogger(__name__)


def rewrite(writer: Writer, embedder: EmbedderOf | None, *drafts: Draft) -> list[Finding]:
    """Write drafts that come from no new reading of a document. Returns what `write` does.

    Without an embedder, a field whose text has no vector yet goes without both.
    """
    jobs: list[Job] = []
    for draft in drafts:
        vectors = SourceVectors(embedder and partial(embedder, writer.state.model), silent)
        vectors.recall(writer, draft.stored)
        jobs.append((Difference(draft, draft.stored), vectors, {} if draft.stored.node else reading_of(draft)))
    return write(writer, embedder, jobs)


def reading_of(draft: Draft) -> Row:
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


def ruled_digest(content: str) -> str:
    return f"{RULES_VERSION}:{content}"


def write(writer: Writer, embedder: EmbedderOf | None, jobs: list[Job]) -> list[Finding]:
    """Returns the stated facts of other sources that no longer fit these."""
    for difference, vectors, properties in jobs:  # nodes first, since edges cross between sources
        vectors.complete(difference)
        _write_source(writer, difference, properties)
        _write_entities(writer, difference.draft, vectors)
    for difference, vectors, _ in jobs:
        _write_tools(writer, difference, vectors)
        _write_entity_edges(writer, difference.draft, vectors)
    stale = _rejoin(writer, embedder)
    for difference, vectors, _ in jobs:
        rows, stored = difference.draft.entities, difference.stored
        sync.remove_fields(writer, keys=[key for key in vectors.stored_fields if key not in rows.fields])
        if stored.node:
            sync.remove_resources(writer, source=stored.name, kept=[*rows.resources])
        if writer.state.tools > sum(not row["retired"] for row in stored.tools):  # there are other sources to join
            suggest_joins(writer, [*vectors.stored_fields, *rows.fields])
    sync.sum_up(writer)
    return stale


def remove_source(writer: Writer, embedder: EmbedderOf | None, source: str) -> None:
    """All that is known of it goes. Only what people stated in other sources waits for its return."""
    fields = sync.stored_fields(writer, source=source)
    sync.remove_source(writer, source=source)
    for other in tool_queries.sources(writer):
        stored = Stored.named(writer, other["name"])
        if (layers := stored.layers.without_source(source)) != stored.layers:
            rewrite(writer, embedder, Draft.of(writer, replace(stored, layers=layers)))
    _rejoin(writer, embedder)
    suggest_joins(writer, [row["key"] for row in fields])
    sync.sum_up(writer)


def _rejoin(writer: Writer, embedder: EmbedderOf | None) -> list[Finding]:
    """Write again each source that names an entity of another, if that has come, gone or changed."""
    for source, text in sync.joins(writer).items():
        joins = json.loads(text)
        names = Names(source, {}, entities_of(writer, [*joins]))
        if any(names.qualified(reference) != meaning for reference, meaning in joins.items()):
            draft = Draft.of(writer, Stored.named(writer, source))
            return [*draft.stale_facts(), *rewrite(writer, embedder, draft)]  # which goes on with the rest
    return []


def _write_source(writer: Writer, difference: Difference, properties: Row) -> None:
    draft, source = difference.draft, difference.stored.name
    layers, known = draft.stored.layers, draft.merged.map
    summary = {
        "tools": len(draft.tools),
        "edges": sum(tool.edges for tool in draft.tools),
        "order": [*draft.named],
        "me": known.me if known.me in draft.named else None,
        "callable": known.callable is not False,
        "joins": draft.joins(),
    }
    sync.source(writer, source=source, properties=properties | summary | layers.properties())
    sync.remove_edges(writer, ids=difference.stored.drawn)  # they are stated facts now
    sync.remove_tools(writer, names=difference.removed, remembered=layers.tool_names())
    sync.revive_tools(writer, names=[name for name, row in difference.matched.items() if row["retired"]])


def _write_entities(writer: Writer, draft: Draft, vectors: SourceVectors) -> None:
    source, rows = draft.stored.name, draft.entities
    stored = {row["key"]: row for row in sync.stored_resources(writer, source=source)} if draft.stored.node else {}
    sync.resources(
        writer, source=source, rows=[row for key, row in rows.resources.items() if _differs(row, stored.get(key))]
    )
    if stored.keys() - rows.resources.keys():
        sync.remove_resources(writer, source=source, kept=[*rows.resources])  # so that other sources see them gone
    changed = [row for key, row in rows.fields.items() if _differs(row, vectors.stored_fields.get(key))]
    sync.fields(writer, source=source, rows=[row | {"embedding": vectors.new_for_field(row)} for row in changed])


def _differs(row: Row, stored: Row | None) -> bool:
    return stored is None or any(stored[key] != row[key] for key in row.keys() & stored.keys())


def _write_tools(writer: Writer, difference: Difference, vectors: SourceVectors) -> None:
    source, tools = difference.stored.name, difference.outdated
    embeddings = {name: vectors.by_text[text].tolist() for name, text in difference.new_summaries.items()}
    rows = [{"name": tool.name, "properties": tool.node(), "embedding": embeddings.get(tool.name)} for tool in tools]
    sync.tools(writer, source=source, rows=rows)
    for end, part in (("Field", "to_fields"), ("Resource", "to_entities"), ("ToolSchema", "to_tools")):
        edges = [edge | {"from": tool.name} for tool in tools for edge in getattr(tool, part)]
        sync.edges(writer, start="ToolSchema", end=end, rows=edges)
    _log.info("Synced %s: %d tools written, %d removed", source, len(tools), len(difference.removed))


def _write_entity_edges(writer: Writer, draft: Draft, vectors: SourceVectors) -> None:
    similar = similar_fields([*draft.entities.fields.values()], vectors.by_text, writer.state.baseline)
    wanted = draft.entities.edges.union(similar)
    stored = sync.entity_edges(writer, source=draft.stored.name) if draft.stored.node else []
    sync.remove_edges(writer, ids=[row["id"] for row in stored if tuple(row["edge"]) not in wanted])
    rows = [
        {"type": kind, "from": start, "to": end, "edge": {"evidence": evidence, "score": score}}
        for kind, start, end, evidence, score in sorted(wanted - {tuple(row["edge"]) for row in stored}, key=str)
    ]
    sync.edges(writer, start="Field", end="Field", rows=[row for row in rows if row["type"] != "WITHIN"])
    sync.edges(writer, start="Resource", end="Resource", rows=[row for row in rows if row["type"] == "WITHIN"])
