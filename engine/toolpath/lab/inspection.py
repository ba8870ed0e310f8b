"""Readiness reports, which need no database."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from toolpath.reports.readiness import Readiness
from toolpath.reports.surveys import survey_reading
from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.sources import ReadOptions, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder


def inspect(
    source: Any,
    *others: Any,
    headers: Mapping[str, str] | None = None,
    allow_outside_refs: bool = False,
    validate: bool = True,
    environment: Any = None,
) -> list[Readiness]:
    """A report for each source that `Catalog.ingest` would make. `validate` adds openapi-spec-validator's findings."""
    options = ReadOptions(headers or {}, allow_outside_refs, environment=environment)
    sources = [each for given in (source, *others) for each in read_sources(given, options)]
    sources = [arazzo.bound_to_documents(each, sources) if each.unbound else each for each in sources]
    return survey_reading(sources, partial(load_embedder, DEFAULT_MODEL), validate=validate)
