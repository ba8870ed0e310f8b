"""Brings one stored source in line with a new reading of it, in one transaction."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from toolpath_cypher.database import Row
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import Progress
from toolpath_cypher.store import Reader, Store, Writer
from toolpath_ingest.graph.field_maps import similar_fields
from toolpath_ingest.graph.naming import Identity, candidate_names, first_free, match_stored, source_name
from toolpath_ingest.graph.rows import ToolRows, rows_of
from toolpath_ingest.model import Finding
from toolpath_ingest.readers.sources import Document, Source
from toolpath_ingest.text.embedding import Embedder, Vectors


class IngestReport(BaseModel):
    """What an ingest did. Tools are listed by name."""

    sources: list[str] = []
    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    unchanged: int = 0
    embedded: int = 0
    warnings: list[Finding] = []

    @property
    def tools(self) -> int:
        return len(self.added) + len(self.changed) + self.unchanged

    def __add__(self, other: "IngestReport") -> "IngestReport":
        return IngestReport(**{name: value + getattr(other, name) for name, value in self})


def already_stored(store: Store, document: Document, name: str | None) -> IngestReport | None:
    """The report for a file that is stored as it is, with all of its edges. This spares parsing it."""

    def look(reader: Reader) -> list[Row]:
        return reader.rows("sync/intact_source", origin=document.origin, digest=_digest(document.digest), name=name)

    rows = store.read(look)
    return IngestReport(sources=[rows[0]["name"]], unchanged=rows[0]["tools"]) if rows else None


@dataclass
class _Difference:
    source: str
    stored: list[Row]
    matched: dict[Identity, Row]
    outdated: list[ToolRows]
    field_texts: dict[str, str | None]


class Sync:
    def __init__(
        self, store: Store, source: Source, name: str | None, embedder: Callable[[], Embedder], progress: Progress
    ) -> None:
        progress(f"Linking {name or source.name}", 0, 0)
        self._store = store
        self._source = source
        self._name = name
        self._embedder = embedder
        self._progress = progress
        self._rows = rows_of(source, name)
        self._vectors: dict[str, Vectors] = {}
        self._embedded = 0

    def run(self) -> IngestReport:
        self._embed(self._store.read(self._compare))  # the slow part comes before the lock
        return self._store.write(self._apply)

    def _compare(self, graph: Reader | Writer) -> _Difference:
        def operations_of(source: str) -> set[str]:
            return {row["operation"] for row in graph.rows("sync/stored_tools", source=source) if not row["retired"]}

        source = self._name or source_name(self._source, graph.rows("tools/sources"), operations_of)
        stored = graph.rows("sync/stored_tools", source=source)
        matched = match_stored([tool.identity for tool in self._rows.tools], stored)
        outdated = [
            tool
            for tool in self._rows.tools
            if (row := matched.get(tool.identity)) is None
            or (row["digest"], row["edges"], row["retired"]) != (tool.properties["digest"], tool.edges, False)
        ]
        fields = graph.rows("sync/stored_fields", source=source)
        self._vectors |= {row["text"]: np.array(row["embedding"], np.float32) for row in fields if row["text"]}
        return _Difference(source, stored, matched, outdated, {row["name"]: row["text"] for row in fields})

    def _embed(self, difference: _Difference) -> None:
        tools = [tool.properties["summary"] for tool in difference.outdated if _needs_vector(tool, difference)]
        fields = [row["text"] for row in self._rows.fields.values() if row["text"]]
        if texts := [text for text in dict.fromkeys(tools + fields) if text not in self._vectors]:
            self._vectors |= zip(texts, self._embedder().embed(texts, self._progress), strict=True)
        self._embedded = len(tools)

    def _apply(self, writer: Writer) -> IngestReport:
        difference = self._compare(writer)
        self._embed(difference)  # nothing is left, unless another ingest came between
        source, matched = difference.source, difference.matched
        self._progress(f"Writing {source}", 0, 0)
        names = self._names(writer, difference)
        kept = set(names.values())
        removed = [row["name"] for row in difference.stored if row["name"] not in kept and not row["retired"]]
        writer.rows("sync/source", source=source, properties=self._source_properties(source))
        writer.rows("sync/remove_tools", names=removed, remembered=[])
        writer.rows("sync/revive_tools", names=[row["name"] for row in matched.values() if row["retired"]])
        self._write_fields(writer, difference)
        self._write_tools(writer, difference, names)
        tidy(writer, source, [*difference.field_texts, *self._rows.fields])
        is_new = {
            tool.identity: matched.get(tool.identity, {"retired": True})["retired"] for tool in difference.outdated
        }
        return IngestReport(
            sources=[source],
            added=[names[identity] for identity, new in is_new.items() if new],
            changed=[names[identity] for identity, new in is_new.items() if not new],
            removed=removed,
            unchanged=len(names) - len(is_new),
            embedded=self._embedded,
            warnings=self._source.warnings,
        )

    def _names(self, writer: Writer, difference: _Difference) -> dict[Identity, str]:
        new = [tool for tool in self._rows.tools if tool.identity not in difference.matched]
        candidates = [candidate_names(tool.wanted_name, difference.source, tool.identity) for tool in new]
        taken = writer.rows("sync/taken_names", names=[name for names in candidates for name in names])
        chosen = first_free(candidates, [row["name"] for row in taken])
        names = {identity: row["name"] for identity, row in difference.matched.items()}
        return names | {tool.identity: name for tool, name in zip(new, chosen, strict=True)}

    def _source_properties(self, name: str) -> Row:
        source = self._source
        return {
            "word": next(iter(re.findall(r"[^\W_]+", name.lower())), ""),  # by which a prompt may call it
            "rules": RULES_VERSION,
            "kind": source.kind,
            "title": source.title,
            "origin": source.origin,
            "digest": source.digest and _digest(source.digest),
            "tools": len(self._rows.tools),
            "edges": sum(tool.edges for tool in self._rows.tools),
        }

    def _write_fields(self, writer: Writer, difference: _Difference) -> None:
        source, fields = difference.source, list(self._rows.fields.values())
        resources = [{"name": name, "parent": parent} for name, parent in self._rows.resources.items()]
        writer.batches("sync/resources", resources, source=source)
        writer.batches("sync/within", resources, source=source)
        rows = [
            row | {"embedding": self._vectors[row["text"]]}
            if row["text"] and row["text"] != difference.field_texts.get(row["name"])
            else row
            for row in fields
        ]
        writer.batches("sync/fields", rows, source=source)
        baseline = writer.rows("catalog/state")[0]["state"]["baseline"]
        writer.batches("sync/similar_fields", similar_fields(fields, self._vectors, baseline), source=source)

    def _write_tools(self, writer: Writer, difference: _Difference, names: dict[Identity, str]) -> None:
        rows, feeds, consults = [], [], []
        for tool in difference.outdated:
            name = names[tool.identity]
            vector = self._vectors[tool.properties["summary"]] if _needs_vector(tool, difference) else None
            edges = {"consumes": tool.consumes, "produces": tool.produces}
            rows.append({"name": name, "properties": tool.properties, "embedding": vector, **edges})
            feeds += [feed | {"producer": name, "consumer": names[feed["consumer"]]} for feed in tool.feeds]
            consults += [each | {"consumer": name, "adviser": names[each["adviser"]]} for each in tool.consults]
        writer.batches("sync/tools", rows, source=difference.source)
        writer.batches("sync/feeds", feeds)
        writer.batches("sync/consults", consults)


def remove_source(writer: Writer, source: str) -> None:
    fields = [row["name"] for row in writer.rows("sync/stored_fields", source=source)]
    writer.rows("sync/remove_source", source=source)
    tidy(writer, source, fields)


def tidy(writer: Writer, source: str, fields: list[str]) -> None:
    writer.rows("sync/tidy", source=source)
    writer.rows("sync/join_sources", names=sorted(set(fields)))


def _needs_vector(tool: ToolRows, difference: _Difference) -> bool:
    stored = difference.matched.get(tool.identity)
    return stored is None or stored["summary"] != tool.properties["summary"]


def _digest(content: str) -> str:
    return f"{RULES_VERSION}:{content}"
