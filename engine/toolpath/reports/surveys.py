"""Builds the readiness reports of several sources, either just read or stored in a catalog."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from toolpath.reports.duplicates import duplicates_among
from toolpath.reports.gaps import GapAnalysis
from toolpath.reports.reach import Reach
from toolpath.reports.readiness import Join, Readiness, assess, validator_issues
from toolpath.reports.snapshot import Snapshot, joined_sources
from toolpath.session import Session
from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.queries import reports as queries
from toolpath_cypher.queries.tools import vectors as stored_vectors
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.draft import Draft, DraftContext
from toolpath_ingest.graph.maps.printing import DoubtWriter
from toolpath_ingest.graph.naming import candidate_names, free_name, identity_of
from toolpath_ingest.graph.stored import StoredSource
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.sources import Source
from toolpath_ingest.text.embedding import Embedder, Vectors

_VECTORS_PER_QUERY = 2000


def survey_reading(sources: list[Source], embedder: Callable[[], Embedder], *, validate: bool) -> list[Readiness]:
    """Returns the reports of sources that are not stored. Only several sources need the embedder."""
    reports: list[Readiness] = []
    taken: set[str] = set()
    for source in sources:
        source.name = free_name(source, [report.source for report in reports])
        names = {}
        for tool in source.tools:  # named as a new catalog would name them
            options = candidate_names(tool.name, source.name, identity_of(tool))
            names[identity_of(tool)] = next((name for name in options if name not in taken), options[-1])
            taken.add(names[identity_of(tool)])
        snapshot = Snapshot.drafted(Draft(source, DraftContext(StoredSource(source.name), names, {}), infers=True))
        for tool in source.tools:
            tool.name, tool.source = names[identity_of(tool)], source.name
        analysis = GapAnalysis(snapshot, Reach(snapshot), source.name, _writers(source.tools))
        findings = list(source.warnings)
        for document in source.openapi_documents if validate else ():
            findings += validator_issues(document)
        operations = [tool for tool in source.tools if not tool.metadata.workflow]
        guessed = {tool.name: tool.effect for tool in operations if tool.effect_basis == "guessed"}
        reports.append(assess(source.name, source.tools, analysis, guessed, findings))
    if len(sources) > 1:
        tools = [tool for source in sources for tool in source.tools]
        _add_duplicates(reports, tools, embedder().embed([*map(search_summary, tools)]), embedder().baseline)
    return reports


def survey_catalog(session: Session, source: str | None, options: Sequence[str]) -> list[Readiness]:
    """Returns the report of each stored source, or of one. `options` name the catalog in a command."""
    graph, tools = session.reader, session.all_tools()
    by_source: dict[str, list[ToolSchema]] = {}
    for tool in tools:
        by_source.setdefault(tool.source, []).append(tool)
    if source is not None and source not in by_source:
        raise NotFoundError(f"The catalog has no source {source!r}.")
    guessed, joins, reports = queries.guessed_effects(graph, source=source), queries.joins(graph), []
    wanted = [source] if source else [*by_source]
    snapshot = Snapshot.of(session, joined_sources(joins, wanted))
    reach, writers = Reach(snapshot), _writers(tools)
    for name in wanted:
        effects = {tool.name: guessed[tool.name] for tool in by_source[name] if tool.name in guessed}
        report = assess(name, by_source[name], GapAnalysis(snapshot, reach, name, writers), effects, [], options)
        report.joins = [Join.model_validate(row) for row in joins if row["source"] == name]
        reports.append(report)
    if len(by_source) > 1:
        _add_duplicates(reports, tools, _matrix_of(graph, tools), session.state.baseline)
    return reports


def _writers(tools: list[ToolSchema]) -> Callable[[str], DoubtWriter]:
    return cache(lambda source: DoubtWriter(source, {tool.name: tool for tool in tools if tool.source == source}))


def _matrix_of(graph: Graph, tools: list[ToolSchema]) -> Vectors:
    pages = []
    for start in range(0, len(tools), _VECTORS_PER_QUERY):
        names = [tool.name for tool in tools[start : start + _VECTORS_PER_QUERY]]
        found = stored_vectors(graph, names=names)
        pages.append(np.array([found[name] for name in names], np.float32))
    return np.concatenate(pages)


def _add_duplicates(reports: list[Readiness], tools: list[ToolSchema], vectors: Vectors, baseline: float) -> None:
    duplicates = duplicates_among(tools, vectors, baseline)
    for report in reports:
        report.duplicates = duplicates.get(report.source, [])
