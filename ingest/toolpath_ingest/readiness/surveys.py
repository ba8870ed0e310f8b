"""The reports of several sources together: as they were just read, or as a catalog holds them."""

from collections.abc import Callable, Sequence

import numpy as np

from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.queries import readiness as queries
from toolpath_cypher.queries.tools import vectors as stored_vectors
from toolpath_cypher.store import CatalogState, Graph
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.graph.naming import candidate_names, free_name, identity_of
from toolpath_ingest.inference.wording import search_summary
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.sources import Source
from toolpath_ingest.readiness.duplicates import duplicates_among
from toolpath_ingest.readiness.gaps import Commands
from toolpath_ingest.readiness.needs import needs_in_graph, needs_in_reading
from toolpath_ingest.readiness.report import Readiness, assess, validator_issues
from toolpath_ingest.text.embedding import Embedder, Vectors

_VECTORS_PER_QUERY = 2000


def survey_reading(sources: list[Source], embedder: Callable[[], Embedder], *, validate: bool) -> list[Readiness]:
    """The embedder is loaded only if there are several sources to compare."""
    reports: list[Readiness] = []
    taken: set[str] = set()
    for source in sources:
        source.name = free_name(source, [report.source for report in reports])
        Draft.alone(source)
        for tool in source.tools:  # named as a new catalog would name them, so that the commands hold
            names = candidate_names(tool.name, source.name, identity_of(tool))
            tool.name, tool.source = next((name for name in names if name not in taken), names[-1]), source.name
            taken.add(tool.name)
        findings = list(source.warnings)
        for document in source.openapi_documents if validate else ():
            findings += validator_issues(document)
        operations = [tool for tool in source.tools if not tool.metadata.workflow]
        guessed = {tool.name: tool.effect for tool in operations if tool.effect_basis == "guessed"}
        reports.append(assess(source.tools, needs_in_reading(source.tools), guessed, findings, Commands(source.name)))
    if len(sources) > 1:
        tools = [tool for source in sources for tool in source.tools]
        _add_duplicates(reports, tools, embedder().embed([*map(search_summary, tools)]), embedder().baseline)
    return reports


def survey_catalog(
    graph: Graph, state: CatalogState, tools: list[ToolSchema], source: str | None, options: Sequence[str]
) -> list[Readiness]:
    """Of each source that these tools are of, or of one. `options` name the catalog in a command."""
    by_source: dict[str, list[ToolSchema]] = {}
    for tool in tools:
        by_source.setdefault(tool.source, []).append(tool)
    if source is not None and source not in by_source:
        raise NotFoundError(f"The catalog has no source {source!r}.")
    guessed, reports = queries.guessed_effects(graph, source=source), []
    for name, own in by_source.items():
        if source in (None, name):
            effects = {tool.name: guessed[tool.name] for tool in own if tool.name in guessed}
            reports.append(assess(own, needs_in_graph(graph, own), effects, [], Commands(name, options)))
    if len(by_source) > 1:
        _add_duplicates(reports, tools, _matrix_of(graph, tools), state.baseline)
    return reports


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
