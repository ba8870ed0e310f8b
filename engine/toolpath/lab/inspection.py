"""Readiness reports, which need no database."""

from collections.abc import Mapping
from typing import Any

from toolpath_ingest.readers import arazzo
from toolpath_ingest.readers.sources import ReadOptions, read_sources
from toolpath_ingest.readiness.report import Readiness, assess


def inspect(
    source: Any,
    *,
    headers: Mapping[str, str] | None = None,
    allow_outside_refs: bool = False,
    validate: bool = True,
    environment: Any = None,
) -> list[Readiness]:
    """A report for each source that `Catalog.ingest` would make. `validate` adds openapi-spec-validator's findings."""
    sources = read_sources(source, ReadOptions(headers or {}, allow_outside_refs, environment=environment))
    sources = [arazzo.bound_to_documents(each, sources) if each.unbound else each for each in sources]
    return [assess(each, validate=validate) for each in sources]
