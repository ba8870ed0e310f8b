"""Feeds real calls to the catalog, which learns what each tool returns."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from toolpath.learning.observing import storing
from toolpath.learning.observing.recent import RecentResults
from toolpath.learning.observing.shapes import described_words, shape_of, vocabulary_of
from toolpath.learning.observing.storing import News, Observation, news_in
from toolpath.session import Session, Sessions
from toolpath_cypher.errors import InputError, ToolpathError
from toolpath_cypher.store import Writer
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.jsonschema.maps import as_entries
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.results import as_described, data_in, is_error, prose_in
from toolpath_ingest.text.people import people_among

_log = logging.getLogger(__name__)


class Observer:
    """Observes the calls of one Catalog."""

    def __init__(self) -> None:
        self._recent = RecentResults()
        self._vocabularies: dict[str, tuple[int, set[str]]] = {}  # by source, each with the revision that it is of

    def observe(self, sessions: Sessions, tool: str, arguments: Mapping[str, Any] | None, result: Any) -> Observation:
        if not isinstance(arguments, Mapping | None):
            raise InputError(f"A call's arguments are a mapping, not {type(arguments).__name__}.")
        called = sessions.read(lambda session: session.tool(tool))
        return self._learn(sessions, called, dict(arguments or {}), result, with_shape=True)

    def overhear(self, sessions: Sessions, tool: ToolSchema, arguments: Json, result: Any) -> None:
        """Observes a step of a run, and never raises. A tool with a declared result schema learns no shape this way."""
        with_shape = says_nothing(tool.output_schema) or tool.metadata.observed is not None
        try:
            self._learn(sessions, tool, arguments, result, with_shape=with_shape)
        except Exception as error:  # noqa: BLE001 (a result can be any object, and the call has been made)
            cause = error if isinstance(error, ToolpathError) else type(error).__name__  # others may quote the result
            _log.warning("Nothing was learned from %s: %s", tool.name, cause)

    def forget(self, sessions: Sessions, tool: str | None) -> list[str]:
        found = None if tool is None else sessions.read(lambda session: session.tool(tool))
        self._recent.forget(found.name if found else None)
        return sessions.write(lambda writer: storing.forget(writer, sessions.embedder, found))

    def _shape(self, tool: ToolSchema, arguments: Json, data: Any, session: Session) -> Json | None:
        known = self._vocabularies.get(tool.source)
        if known is None or known[0] != session.state.revision:
            known = self._vocabularies[tool.source] = (
                session.state.revision,
                vocabulary_of(session.all_tools(tool.source)),
            )
        return shape_of(data, arguments, known[1] | described_words(tool), partial(people_among, session.embedder))

    def _learn(
        self, sessions: Sessions, tool: ToolSchema, arguments: Json, result: Any, *, with_shape: bool
    ) -> Observation:
        if is_error(result):
            return Observation(tool=tool.name, outcome="error")
        data = data_in(as_described(result, tool.output_schema), partial=True)
        shape = sessions.read(partial(self._shape, tool, arguments, data)) if with_shape and data else None
        matches = self._recent.matches(tool, arguments)
        self._recent.remember(
            tool.name, arguments, as_entries(data, shape or {}), prose_in(result) if data is None else ""
        )

        def write(writer: Writer) -> News:
            current = sessions.tools.one(writer, tool.name)  # another caller may have taught it meanwhile
            news = news_in(writer, sessions.tools, current, shape, matches)
            storing.learn(writer, sessions.embedder, tool.source, news)
            return news

        # Most calls teach nothing, and those must not take the lock.
        if (shape or matches) and sessions.store.read(
            lambda reader: news_in(reader, sessions.tools, tool, shape, matches)
        ):
            news = sessions.write(write)
            passed = news.through_fields + news.direct
            _log.info("Learned %d paths and %d passings from %s", len(news.paths), len(passed), tool.name)
            return Observation(tool=tool.name, outcome="learned", paths=news.paths, passings=passed)
        return Observation(tool=tool.name, outcome="unstructured" if data is None else "known")
