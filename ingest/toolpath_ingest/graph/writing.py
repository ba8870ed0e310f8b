"""Writes drafts to the graph: only the rows that differ, and then the other sources whose joins that changes."""

import json
import logging
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from toolpath_cypher.database import Row
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.queries import sync
from toolpath_cypher.queries import tools as tool_queries
from toolpath_cypher.store import Graph, Writer
from toolpath_ingest.graph.draft import Draft, SourceDiff
from toolpath_ingest.graph.maps.printing import yaml_lines
from toolpath_ingest.graph.maps.resolving import NameResolver
from toolpath_ingest.graph.rows.entities import field_row, similar_fields
from toolpath_ingest.graph.stored import StoredSource, entities_of, ruled_digest, source_names
from toolpath_ingest.model import Finding, Json
from toolpath_ingest.text.embedding import Embedder, Vectors

EmbedderOf = Callable[[str], Embedder]  # by the model's name

_LAST_TEXTS = 400  # so many may be embedded while a write holds the lock

_log = logging.getLogger(__name__)


@dataclass
class TextVectors:
    """The vectors of one write. It embeds no text twice, and none whose vector is stored."""

    embedder: EmbedderOf | None
    model: str
    progress: Progress = silent
    by_text: dict[str, Vectors] = field(default_factory=dict)
    _pending: dict[str, Future[None]] = field(default_factory=dict)

    def embed(self, texts: Iterable[str]) -> None:
        """Returns once all texts have a vector, unless there is no embedder."""
        texts = [*dict.fromkeys(texts)]
        for work in {self._pending[text] for text in texts if text in self._pending}:
            work.result()
        self._add([text for text in texts if text not in self.by_text], self.progress)

    @contextmanager
    def embedding(self, texts: list[str]) -> Iterator[threading.Event]:
        """Embeds in another thread until the block ends. The event is set once only a few texts are left."""
        nearly_done, has_ended = threading.Event(), False

        def progress(task: str, done: int, total: int) -> None:
            if has_ended:
                raise CancelledError
            if total - done <= _LAST_TEXTS:
                nearly_done.set()
            self.progress(task, done, total)

        with ThreadPoolExecutor(1, "toolpath-ingest") as pool:
            work = pool.submit(self._add, [*dict.fromkeys(texts)], progress)
            work.add_done_callback(lambda _: nearly_done.set())
            self._pending = dict.fromkeys(texts, work)
            try:
                yield nearly_done
            finally:
                has_ended = True

    def listed(self, text: str | None) -> list[float] | None:
        """Returns a text's vector as a list for the driver, or None."""
        return list(self.by_text[text].tolist()) if text in self.by_text else None

    def _add(self, texts: list[str], progress: Progress) -> None:
        if self.embedder and texts:
            self.by_text |= zip(texts, self.embedder(self.model).embed_summaries(texts, progress), strict=True)

    def recall(self, graph: Graph, change: SourceDiff) -> list[str]:
        """Fetches the stored vectors that a write can reuse, and returns the texts that may still need embedding.

        A tool that moved, say from `/v1` to `/v2`, is a new node with an old text.
        """
        texts = [*change.new_summaries.values(), *(row["text"] for row in change.draft.entity_rows.fields.values())]
        missing = [text for text in texts if not (text is None or text in self.by_text or text in self._pending)]
        if missing and change.stored.node:
            found = sync.vectors(graph, source=change.stored.name, texts=missing)
            self.by_text |= {text: np.array(vector, np.float32) for text, vector in found.items()}
        return missing


def rewrite(writer: Writer, embedder: EmbedderOf | None, *drafts: Draft) -> list[Finding]:
    """Writes drafts of stored sources, as `write` does. With no embedder, a new field gets no text or vector."""
    return write(writer, TextVectors(embedder, writer.state.model), [SourceDiff(each, each.stored) for each in drafts])


def write(writer: Writer, vectors: TextVectors, changes: list[SourceDiff], *, is_read: bool = False) -> list[Finding]:
    """Returns the stated facts of other sources that became stale. `is_read` says that the documents were read anew."""
    touched = []  # the keys of fields
    for change in changes:  # nodes first, since edges cross between sources
        vectors.embed(vectors.recall(writer, change))
        _write_source(writer, change, is_read=is_read)
        touched += _write_entities(writer, change.draft, vectors)
    for change in changes:
        _write_tools(writer, change)
        touched += _write_entity_edges(writer, change.draft, vectors)
    if len(changes) > 1 or any(writer.state.tools > len(each.stored.present) for each in changes):  # other sources
        _suggest_joins(writer, touched)
    if rewritten := {change.stored.name for change in changes if change.stored.node}:
        sync.sweep(writer, keys=touched, sources=sorted(rewritten | {key.partition("/")[0] for key in touched}))
    for change in changes:  # last, since the embedding may still be running
        texts = change.new_summaries
        vectors.embed(texts.values())
        sync.tool_vectors(writer, rows=[{"name": name, "embedding": vectors.listed(texts[name])} for name in texts])
    return _update_dependent_sources(writer, vectors.embedder)


def remove_source(writer: Writer, embedder: EmbedderOf | None, source: str) -> None:
    """Deletes a source with all its facts. Only facts that other sources state about it are kept."""
    source_names(writer, source)  # refuses an unknown one
    fields = sync.stored_fields(writer, source=source, entities=None, tools=[])
    sync.remove_source(writer, source=source)
    for other in tool_queries.sources(writer):
        stored = StoredSource.named(writer, other["name"])
        if (layers := stored.layers.without_source(source)) != stored.layers:
            rewrite(writer, embedder, Draft.of(writer, replace(stored, layers=layers)))
    _update_dependent_sources(writer, embedder)
    _suggest_joins(writer, fields)


def doubt_of(join: sync.SuggestedJoin) -> Json:
    """Returns the doubt for a join between sources that only a shared name suggests."""
    source, offered, place = join["source"], join["offered"], join["place"]
    return {
        "reason": f"No tool of {source} returns what its {place} takes. By its name it may be {offered}.",
        "yaml": "\n".join(yaml_lines(source, {"parameters": {place: {"is": offered}}})),
        "path": ["tools", join["tool"], "parameters", place, "is"],
    }


def _suggest_joins(writer: Writer, field_keys: Iterable[str]) -> None:
    """Matches these fields with their namesakes in other sources, and stores a doubt for each likely join."""
    names = sorted({key.partition("/")[2] for key in field_keys})
    sync.join_sources(writer, names=names)
    rows = [
        {"key": row["key"], "doubts": json.dumps([*json.loads(row["own_doubts"]), *map(doubt_of, row["joins"])])}
        for row in sync.suggested_joins(writer, names=names)
    ]
    sync.doubts(writer, rows=rows)


def _update_dependent_sources(writer: Writer, embedder: EmbedderOf | None) -> list[Finding]:
    """Rewrites each source that refers to another's entity, if that was added, removed or changed."""
    for row in tool_queries.sources(writer):
        source, joins = row["name"], json.loads(row["joins"] or "{}")
        names = NameResolver(source, {}, entities_of(writer, joins))
        if any(names.qualified(reference) != meaning for reference, meaning in joins.items()):
            draft = Draft.load(writer, source)
            return [*draft.stale_facts(), *rewrite(writer, embedder, draft)]  # which goes on with the rest
    sync.sum_up(writer)
    return []


def _write_source(writer: Writer, change: SourceDiff, *, is_read: bool) -> None:
    draft, stored = change.draft, change.stored
    layers, known = draft.stored.layers, draft.merged.map
    joins = {each: draft.names.qualified(each) for each in draft.stored.foreign_references()}
    edges = {row["name"]: row["edges"] for row in stored.present if row["name"] in draft.tools}
    edges |= {tool.name: tool.edges for tool in draft.tool_rows}
    properties = layers.properties() | {
        "tools": len(draft.tools),
        "edges": sum(edges.values()),
        "order": [*draft.tools],
        "me": known.me if known.me in draft.tools else None,
        "callable": known.callable is not False,
        "joins": json.dumps(joins) if joins else None,
        "derived": RULES_VERSION,
    }
    if is_read or not stored.node:
        properties |= _origin_properties(draft)
    changed = {key: value for key, value in properties.items() if not stored.node or stored.node.get(key) != value}
    entities = [*known.entities] if properties["callable"] else []
    sync.source(writer, source=stored.name, properties=changed, entities=entities)
    sync.remove_edges(writer, rows=stored.drawn)  # they are stated facts now
    sync.remove_tools(writer, rows=change.removed, remembered=layers.tool_names())
    sync.revive_tools(writer, rows=[name for name, row in change.matched.items() if row["retired"]])


def _origin_properties(draft: Draft) -> Row:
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
    stored = {}
    if draft.stored.node:
        stored = sync.stored_fields(writer, source=source, entities=scope.entities, tools=scope.tools)
    # A field that the draft lacks is swept away later, unless another tool or source still leads to it.
    fields = {
        key: field_row(key, draft.names, draft.binder.entities) for key in stored.keys() - draft.entity_rows.fields
    }
    fields |= draft.entity_rows.fields
    vectors.embed(row["text"] for row in fields.values() if row["text"])
    rows = []
    for key, row in fields.items():
        row["text"] = row["text"] if row["text"] in vectors.by_text else None
        if key not in stored or any(value != row[name] for name, value in stored[key].items()):
            rows.append(row | {"embedding": vectors.listed(row["text"])})
    sync.resources(writer, source=source, rows=[*draft.entity_rows.resources.values()])
    sync.fields(writer, source=source, rows=rows)
    return [*fields]


def _write_tools(writer: Writer, change: SourceDiff) -> None:
    source, tools = change.stored.name, change.outdated
    rows = [
        {"name": tool.name, "properties": tool.node(), "to_fields": tool.to_fields, "to_entities": tool.to_entities}
        for tool in tools
    ]
    sync.tools(writer, source=source, rows=rows)
    sync.tool_edges(writer, rows=[edge | {"from": tool.name} for tool in tools for edge in tool.to_tools])
    _log.info("Synced %s: %d tools written, %d removed", source, len(tools), len(change.removed))


def _write_entity_edges(writer: Writer, draft: Draft, vectors: TextVectors) -> list[str]:
    """Returns the keys at the ends of the edges that it deleted."""
    similar = similar_fields([*draft.entity_rows.fields.values()], vectors.by_text, writer.state.baseline)
    wanted, source = draft.entity_rows.edges.union(similar), draft.stored
    stored = sync.entity_edges(writer, source=source.name, entities=draft.scope.entities) if source.node else []
    gone = [row for row in stored if tuple(row["edge"]) not in wanted]
    sync.remove_edges(writer, rows=[row["id"] for row in gone])
    rows = [
        {"type": kind, "from": start, "to": end, "edge": {"evidence": evidence, "score": score}}
        for kind, start, end, evidence, score in sorted(wanted - {tuple(row["edge"]) for row in stored}, key=str)
    ]
    sync.create_entity_edges(writer, rows=rows)
    return [key for row in gone for key in row["edge"][1:3]]
