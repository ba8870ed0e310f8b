"""Brings one stored source in line with a new reading of it, or with a new overlay, in one transaction."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pydantic import BaseModel

from toolpath_cypher.database import Row
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.progress import Progress, silent
from toolpath_cypher.queries import find, sync
from toolpath_cypher.store import Graph, Store, Writer
from toolpath_ingest.graph.amending import lift
from toolpath_ingest.graph.carrying import carry_over
from toolpath_ingest.graph.draft import Difference, Draft, Stored, definitions_of, reads_the_same
from toolpath_ingest.graph.field_maps import similar_fields
from toolpath_ingest.graph.impact.corrections import corrections_broken_by
from toolpath_ingest.graph.impact.dependents import Touched, lessons_broken_by, links_broken_by
from toolpath_ingest.graph.naming import Identity, identity_of, stored_names
from toolpath_ingest.graph.overlay import Overlay
from toolpath_ingest.graph.rows import ToolRows
from toolpath_ingest.graph.vectors import SourceVectors
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan
from toolpath_ingest.readers.sources import Document, Source
from toolpath_ingest.text.embedding import Embedder

EmbedderOf = Callable[[str], Embedder]  # by the model's name

_log = logging.getLogger(__name__)


class IngestReport(BaseModel):
    """What an ingest did. Tools are listed by name.

    Of the `changed`, the `relinked` differ only in their edges, as after an upgrade or a change of another tool.
    """

    sources: list[str] = []
    added: list[str] = []
    changed: list[str] = []
    removed: list[str] = []
    unchanged: int = 0
    relinked: list[str] = []
    embedded: int = 0
    warnings: list[Finding] = []
    broken_plans: list[BrokenPlan] = []  # saved plans that fitted their tools until this ingest

    @property
    def tools(self) -> int:
        return len(self.added) + len(self.changed) + self.unchanged

    def __add__(self, other: "IngestReport") -> "IngestReport":
        return IngestReport(**{name: value + getattr(other, name) for name, value in self})


def already_stored(store: Store, document: Document, name: str | None) -> IngestReport | None:
    """The report for a file that is stored as it is, with all of its edges. This spares parsing it."""
    found = store.read(partial(sync.intact_source, origin=document.origin, digest=_digest(document.digest), name=name))
    return IngestReport(sources=[found["name"]], unchanged=found["tools"]) if found else None


class Sync:
    """Stores a new reading of a source."""

    def __init__(
        self, store: Store, source: Source, name: str | None, embedder: Callable[[], Embedder], progress: Progress
    ) -> None:
        self._store = store
        self._source = source
        self._name = name
        self._progress = progress
        self._vectors = SourceVectors(embedder, progress)

    def run(self) -> IngestReport:
        # The slow parts, inference and embedding, come before the lock.
        self._progress(f"Linking {self._name or self._source.name}", 0, 0)
        stored = self._store.read(self._look)
        texts = self._new_summaries(stored)
        with ThreadPoolExecutor(1, "toolpath-infer") as pool:  # the model lets go of the GIL, so the two overlap
            drafting = pool.submit(Draft, self._source, stored, stored.overlay())
            self._vectors.embed(texts)
            self._draft = drafting.result()
        difference = Difference(self._draft, stored)
        if stored.tools:
            self._store.read(partial(self._vectors.reuse, difference=difference))
        self._vectors.complete(difference)
        return self._store.write(self._apply)

    def _new_summaries(self, stored: Stored) -> list[str]:
        """The texts that are known before inference. An MCP tool's names its server, and is not among them."""
        known = {row["summary"] for row in stored.tools}
        tools = [] if self._source.kind == "mcp" else self._source.tools
        return [text for text in map(search_summary, tools) if text not in known]

    def _look(self, graph: Graph) -> Stored:
        stored = Stored.continued_by(graph, self._source, self._name)
        self._vectors.recall(graph, stored.name)
        return stored

    def _apply(self, writer: Writer) -> IngestReport:
        stored = self._look(writer)
        self._draft = self._draft.renewed(stored)
        self._progress(f"Writing {stored.name}", 0, 0)
        difference = Difference(self._draft, stored)
        formers = difference.formers(writer)
        stale = _stale_curation(writer, difference, formers)
        names = _write(writer, difference, self._vectors, _reading(self._draft, stored.name))
        report = report_of(difference, names, formers)
        report.warnings = stale + report.warnings
        return report


def _stale_curation(graph: Graph, difference: Difference, formers: dict[str, ToolSchema]) -> list[Finding]:
    """A warning for each link, correction and lesson that the new reading leaves without effect."""
    if not formers:
        return []
    draft, source = difference.draft, difference.stored.name
    names = stored_names(graph, source, draft.rows.tools, difference.matched)
    touched = Touched(formers, {names[identity_of(tool)]: tool for tool in draft.source.tools})
    broken = {
        "link": links_broken_by(graph, touched),
        "correction": corrections_broken_by(graph, source, draft.overlay, dict(touched.after)),
        "lesson": lessons_broken_by(graph, touched),
    }
    return [
        Finding(
            code=f"stale_{kind}", where=each.name, message=f"This {kind} no longer holds. {' '.join(each.problems)}"
        )
        for kind, things in broken.items()
        for each in things
    ]


def revise(writer: Writer, embedder: EmbedderOf, stored: Stored, overlay: Overlay) -> Draft:
    """Give a source a new overlay: infer again from its stored definitions, and write what then differs."""
    draft = Draft(as_read(writer, stored), stored, overlay)
    rewrite(writer, embedder, draft, stored)
    return draft


def as_read(graph: Graph, stored: Stored) -> Source:
    """A stored source as its reader gave it."""
    node = stored.node
    assert node is not None
    named = definitions_of(graph, stored.name)
    position = {name: at for at, name in enumerate(node["order"] or ())}  # inference names entities in this order
    tools = [named[name] for name in sorted(named, key=lambda name: position.get(name, 0))]
    for tool in tools:
        lift(tool)
    return Source(stored.name, node["kind"], tools, node["title"], node["origin"])


def rewrite(writer: Writer, embedder: EmbedderOf, draft: Draft, stored: Stored) -> None:
    """Write a draft that comes from no new reading of a document."""
    vectors = SourceVectors(partial(embedder, writer.state.model), silent)
    vectors.recall(writer, stored.name)
    _write(writer, Difference(draft, stored), vectors, {} if stored.node else _reading(draft, stored.name))


def _reading(draft: Draft, name: str) -> Row:
    source = draft.source
    return {
        "word": next(iter(re.findall(r"[^\W_]+", name.lower())), ""),  # by which a prompt may call it
        "kind": source.kind,
        "title": source.title,
        "origin": source.origin,
        "origins": draft.origins,
        "digest": source.digest and _digest(source.digest),
        "rules": RULES_VERSION,
    }


def remove_source(writer: Writer, source: str) -> None:
    fields = [row["name"] for row in sync.stored_fields(writer, source=source)]
    sync.remove_source(writer, source=source)
    _tidy(writer, source, fields)


def _write(writer: Writer, difference: Difference, vectors: SourceVectors, properties: Row) -> dict[Identity, str]:
    """Returns each tool's stored name."""
    draft, source = difference.draft, difference.stored.name
    vectors.complete(difference)
    names = stored_names(writer, difference.stored.name, draft.rows.tools, difference.matched)
    curated = sync.curated_fields(writer, source=source)
    summary = {
        "tools": len(draft.rows.tools),
        "edges": sum(tool.edges for tool in draft.rows.tools),
        "order": [names[tool.identity] for tool in draft.rows.tools],
        "overlay": draft.overlay.text(),
    }
    sync.source(writer, source=source, properties=properties | summary)
    sync.remove_tools(writer, names=difference.removed, remembered=draft.overlay.tool_names())
    sync.revive_tools(writer, names=[row["name"] for row in difference.matched.values() if row["retired"]])
    _write_fields(writer, difference, vectors)
    _write_tools(writer, difference, vectors, names)
    if difference.outdated or difference.removed:
        find.centre_source(writer, source=source)
    carry_over(writer, source, curated, draft.named)
    _tidy(writer, source, [*vectors.stored_fields, *draft.rows.fields])
    _log.info("Synced %s: %d tools written, %d removed", source, len(difference.outdated), len(difference.removed))
    return names


def report_of(difference: Difference, names: dict[Identity, str], formers: dict[str, ToolSchema]) -> IngestReport:
    report = IngestReport(
        sources=[difference.stored.name], removed=difference.removed, warnings=difference.draft.source.warnings
    )
    summaries = {row["summary"] for row in difference.stored.tools}
    for tool in difference.outdated:
        name = names[tool.identity]
        if difference.is_new(tool):
            report.added.append(name)
        elif formers[name] != difference.draft.named[name] or difference.has_other_edges(tool):
            report.changed.append(name)
            if reads_the_same(formers[name], difference.draft.named[name]):
                report.relinked.append(name)
        report.embedded += tool.properties["summary"] not in summaries
    report.unchanged = len(names) - len(report.added) - len(report.changed)
    return report


def declared_feeds(tools: list[ToolRows], names: dict[Identity, str]) -> list[Row]:
    return [
        feed | {"producer": names[tool.identity], "consumer": names[feed["consumer"]]}
        for tool in tools
        for feed in tool.feeds
    ]


def _write_fields(writer: Writer, difference: Difference, vectors: SourceVectors) -> None:
    source, rows = difference.stored.name, difference.draft.rows
    resources = [{"name": name, "parent": parent} for name, parent in rows.resources.items()]
    sync.resources(writer, source=source, rows=resources)
    sync.within(writer, source=source, rows=resources)
    fields = list(rows.fields.values())
    sync.fields(writer, source=source, rows=[row | {"embedding": vectors.new_for_field(row)} for row in fields])
    sync.similar_fields(writer, source=source, rows=similar_fields(fields, vectors.by_text, writer.state.baseline))


def _write_tools(writer: Writer, difference: Difference, vectors: SourceVectors, names: dict[Identity, str]) -> None:
    rows, consults = [], []
    for tool in difference.outdated:
        name = names[tool.identity]
        vector = vectors.by_text[tool.properties["summary"]].tolist() if difference.needs_vector(tool) else None
        edges = {"consumes": tool.consumes, "produces": tool.produces}
        rows.append({"name": name, "properties": tool.properties, "embedding": vector, **edges})
        consults += [each | {"consumer": name, "adviser": names[each["adviser"]]} for each in tool.consults]
    sync.tools(writer, source=difference.stored.name, rows=rows)
    sync.feeds(writer, rows=declared_feeds(difference.outdated, names))
    sync.consults(writer, rows=consults)


def _tidy(writer: Writer, source: str, fields: list[str]) -> None:
    sync.tidy(writer, source=source)
    sync.join_sources(writer, names=sorted(set(fields)))


def _digest(content: str) -> str:
    return f"{RULES_VERSION}:{content}"
