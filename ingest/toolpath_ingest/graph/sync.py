"""Ingests sources: compares each with its stored version, and writes the difference in one transaction."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from pydantic import BaseModel

from toolpath_cypher.progress import Progress
from toolpath_cypher.queries import reembed, sync
from toolpath_cypher.store import Graph, Store, Writer
from toolpath_ingest.graph.dependents import ChangedTools, lessons_broken_by, links_broken_by
from toolpath_ingest.graph.draft import Draft, DraftContext, SourceDiff, has_same_definition
from toolpath_ingest.graph.saved_plans import review_plans
from toolpath_ingest.graph.stored import StoredSource, ruled_digest
from toolpath_ingest.graph.workflows import bound, missing_apis
from toolpath_ingest.graph.writing import EmbedderOf, TextVectors, write
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan
from toolpath_ingest.readers.protocol import Document, Source
from toolpath_ingest.text.embedding import load_embedder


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
    """Returns the report for an unchanged file whose edges are intact, which then needs no parsing."""
    digest = ruled_digest(document.digest)
    find = partial(sync.intact_source, origin=document.origin, digest=digest, name=name)
    found = store.read(lambda reader: reader.state and find(reader))
    return IngestReport(sources=[found["name"]], unchanged=found["tools"]) if found else None


def store_sources(
    store: Store, sources: list[Source], name: str | None, model: str, embedder: EmbedderOf, progress: Progress
) -> IngestReport:
    """Stores the sources. It empties the list as it goes, so that each can be freed once it is stored."""
    report = IngestReport()
    for source, own_name in named(sources, name):
        vectors = TextVectors(embedder, model, progress)
        if source.unbound:
            for api in store.read(partial(missing_apis, source=source)):
                report += _sync(store, api, None, vectors)
            source = store.read(partial(bound, source=source))
        report += _sync(store, source, own_name, vectors)
    report.broken_plans = review_plans(store, embedder)
    return report


def named(sources: list[Source], name: str | None) -> Iterator[tuple[Source, str | None]]:
    """Yields each source with its name. A folder under one name is one source, except for its Arazzo documents."""
    is_alone, taken = len(sources) == 1, {name}
    while sources:
        source, own = sources.pop(0), name
        if name and source.unbound and not is_alone:
            wanted = f"{name}-{source.name}"
            own = next(each for number in count(1) if (each := wanted + f"-{number}" * (number > 1)) not in taken)
            taken.add(own)
        yield source, own


def _sync(store: Store, source: Source, name: str | None, vectors: TextVectors) -> IngestReport:
    """Stores one source. Inference and most of the embedding run side by side, before the lock is taken."""

    def read_context(graph: Graph) -> DraftContext:
        return DraftContext.of(graph, source, StoredSource.continued_by(graph, source, name))

    def apply(writer: Writer) -> IngestReport:
        now = context if seen and writer.state.revision == seen.revision + 1 else read_context(writer)
        if not now.gives_same_draft(drafts[-1].context):  # someone curated the source, or took a name, meanwhile
            drafts.append(Draft(source, now, infers=True))
        draft = drafts[-1]
        vectors.progress(f"Writing {now.stored.name}", 0, 0)
        difference = SourceDiff(draft, now.stored)
        previous = difference.previous_versions(writer)
        stale = draft.stale_facts() + _stale_links_and_lessons(writer, ChangedTools(previous, draft.tools))
        stale += write(writer, vectors, [difference], is_read=True)
        report = report_of(difference, previous)
        report.warnings = stale + report.warnings
        return report

    vectors.progress(f"Linking {name or source.name}", 0, 0)
    context, seen = store.read(lambda reader: (read_context(reader), reader.state))
    known = {row["summary"] for row in context.stored.tools}
    texts = map(search_summary, [] if source.kind == "mcp" else source.tools)  # an MCP tool's will name its server
    with vectors.embedding([text for text in texts if text not in known]) as nearly_done:
        drafts = [Draft(source, context, infers=True)]  # the last one holds, also if the transaction is repeated
        vectors.embed(store.read(partial(vectors.recall, change=SourceDiff(drafts[0], context.stored))))
        nearly_done.wait()
        return store.write(apply)


def reembed_catalog(store: Store, model: str, progress: Progress) -> int:
    """Returns how many vectors were replaced. They change in one transaction, and their index is built after it."""
    embedder = load_embedder(model, progress)
    vectors = TextVectors(lambda _: embedder, model, progress)

    def replace(writer: Writer) -> int:
        rows = reembed.texts(writer)
        vectors.embed(row["text"] for row in rows)  # nothing is left, unless an ingest came between
        reembed.vectors(writer, rows=[{"id": row["id"], "embedding": vectors.listed(row["text"])} for row in rows])
        reembed.model(writer, model=model, dimensions=embedder.dimensions, baseline=embedder.baseline)
        return len(rows)

    vectors.embed(row["text"] for row in store.read(reembed.texts))  # the slow part comes before the lock
    replaced = store.write(replace)
    store.fit_vector_index(embedder.dimensions)
    return replaced


def _stale_links_and_lessons(graph: Graph, touched: ChangedTools) -> list[Finding]:
    if not touched.before:
        return []
    broken = {"link": links_broken_by(graph, touched), "lesson": lessons_broken_by(graph, touched)}
    return [
        Finding(
            code=f"stale_{kind}", where=each.name, message=f"This {kind} no longer holds. {' '.join(each.problems)}"
        )
        for kind, things in broken.items()
        for each in things
    ]


def report_of(difference: SourceDiff, previous: dict[str, ToolSchema]) -> IngestReport:
    draft = difference.draft
    report = IngestReport(sources=[difference.stored.name], removed=difference.removed, warnings=draft.source.warnings)
    summaries = {row["summary"] for row in difference.stored.tools}
    for tool in difference.outdated:
        if difference.is_new(tool):
            report.added.append(tool.name)
        elif previous[tool.name] != draft.tools[tool.name] or difference.has_other_edges(tool):
            report.changed.append(tool.name)
            if has_same_definition(previous[tool.name], draft.tools[tool.name]):
                report.relinked.append(tool.name)
        report.embedded += tool.summary not in summaries
    report.unchanged = len(draft.tools) - len(report.added) - len(report.changed)
    return report
