"""Brings one stored source in line with a new reading of it, in one transaction."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel

from toolpath_cypher.queries import sync
from toolpath_cypher.store import Graph, Store, Writer
from toolpath_ingest.graph.dependents import ChangedTools, lessons_broken_by, links_broken_by
from toolpath_ingest.graph.draft import Difference, Draft, DraftContext, reads_the_same
from toolpath_ingest.graph.stored import Stored, ruled_digest
from toolpath_ingest.graph.writing import TextVectors, write
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import Finding, ToolSchema
from toolpath_ingest.model.workflow import BrokenPlan
from toolpath_ingest.readers.protocol import Document, Source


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
    digest = ruled_digest(document.digest)
    found = store.read(partial(sync.intact_source, origin=document.origin, digest=digest, name=name))
    return IngestReport(sources=[found["name"]], unchanged=found["tools"]) if found else None


@dataclass
class Sync:
    """Stores a new reading of a source."""

    store: Store
    source: Source
    name: str | None
    vectors: TextVectors

    def run(self) -> IngestReport:
        # The slow parts, inference and embedding, come before the lock.
        self.vectors.progress(f"Linking {self.name or self.source.name}", 0, 0)
        setting, self._seen = self.store.read(lambda reader: (self._look(reader), reader.state))
        texts = self._new_summaries(setting.stored)
        with ThreadPoolExecutor(1, "toolpath-infer") as pool:  # the model lets go of the GIL, so the two overlap
            drafting = pool.submit(self._drafted, setting)
            self.vectors.embed(texts)
            self._draft = drafting.result()
        self.vectors.embed(
            self.store.read(partial(self.vectors.recall, difference=Difference(self._draft, setting.stored)))
        )
        return self.store.write(self._apply)

    def _drafted(self, setting: DraftContext) -> Draft:
        draft = Draft(self.source, setting, infers=True)
        draft.entities  # noqa: B018
        return draft

    def _new_summaries(self, stored: Stored) -> list[str]:
        """The texts that are known before inference. An MCP tool's names its server, and is not among them."""
        known = {row["summary"] for row in stored.tools}
        tools = [] if self.source.kind == "mcp" else self.source.tools
        return [text for text in map(search_summary, tools) if text not in known]

    def _look(self, graph: Graph) -> DraftContext:
        return DraftContext.of(graph, self.source, Stored.continued_by(graph, self.source, self.name))

    def _apply(self, writer: Writer) -> IngestReport:
        is_untouched = self._seen is not None and writer.state.revision == self._seen.revision + 1
        setting = self._draft.setting if is_untouched else self._look(writer)
        if not setting.is_like(self._draft.setting):  # someone curated the source, or took a name, meanwhile
            self._draft = self._drafted(setting)
        self.vectors.progress(f"Writing {setting.stored.name}", 0, 0)
        difference = Difference(self._draft, setting.stored)
        formers = difference.formers(writer)
        stale = self._draft.stale_facts() + _stale_links_and_lessons(writer, ChangedTools(formers, self._draft.named))
        stale += write(writer, self.vectors, [difference], is_read=True)
        report = report_of(difference, formers)
        report.warnings = stale + report.warnings
        return report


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


def report_of(difference: Difference, formers: dict[str, ToolSchema]) -> IngestReport:
    draft = difference.draft
    report = IngestReport(sources=[difference.stored.name], removed=difference.removed, warnings=draft.source.warnings)
    summaries = {row["summary"] for row in difference.stored.tools}
    for tool in difference.outdated:
        if difference.is_new(tool):
            report.added.append(tool.name)
        elif formers[tool.name] != draft.named[tool.name] or difference.has_other_edges(tool):
            report.changed.append(tool.name)
            if reads_the_same(formers[tool.name], draft.named[tool.name]):
                report.relinked.append(tool.name)
        report.embedded += tool.summary not in summaries
    report.unchanged = len(draft.named) - len(report.added) - len(report.changed)
    return report
