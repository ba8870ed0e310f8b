"""The part of `Catalog` that stores sources, and reads and edits the map.

Each method imports its own stage, so that a process which only searches or runs loads no reader and no inference.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from toolpath.finder import Finder
from toolpath_cypher.errors import EmptyCatalogError
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.queries import tools as tool_queries
from toolpath_ingest.graph.collector import seldom_collecting
from toolpath_ingest.model import Effect, ToolSchema
from toolpath_ingest.text.embedding import DEFAULT_MODEL, canonical_model

if TYPE_CHECKING:
    from toolpath.repair.mappings import Mapping as FieldMapping
    from toolpath.reports.impact import Impact
    from toolpath.reports.readiness import Readiness
    from toolpath_cypher.store import Writer
    from toolpath_ingest.graph.curation.applying import MapReport
    from toolpath_ingest.graph.curation.corrections import Correction, Corrections, Corrector
    from toolpath_ingest.graph.sync import IngestReport
    from toolpath_ingest.readers.protocol import ReadOptions

T = TypeVar("T")


class SourceInfo(BaseModel):
    name: str
    kind: str
    title: str
    origin: str
    tools: int
    outdated: bool = False  # an earlier Toolpath read it, and an ingest would find more


class Curator(Finder):
    @seldom_collecting()
    def ingest(
        self,
        source: Any,
        name: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        allow_outside_refs: bool = False,
        mcp_config: bool = False,
        environment: Any = None,
    ) -> IngestReport:
        """Add or sync a file, folder, URL, dict, MCP server, module or functions. A `.py` file is run.

        `environment` sets a Postman collection's variables: an exported environment, its path, or a mapping.
        """
        from toolpath.warming import outdates_plans, warm_up_later
        from toolpath_ingest.graph.sync import already_stored, store_sources
        from toolpath_ingest.readers.sources import Document, open_source, read_sources

        sessions, store = self.sessions, self.sessions.store
        options = _read_options(name, headers, allow_outside_refs, mcp_config, environment)
        sessions.progress("Reading", 0, 0)
        source = open_source(source, options)
        if isinstance(source, Document) and not mcp_config:
            sessions.model_name()  # refuses another model than the catalog's
            if report := already_stored(store, source, name):
                return report
        sources = read_sources(source, options)
        if store.state() is None:
            embedder = sessions.embedder(model := sessions.model_name())
            store.create(model, embedder.dimensions, embedder.baseline)
        model = sessions.model_name()  # again, since another first ingest may have won
        report = store_sources(store, sources, name, model, sessions.embedder, sessions.progress)
        if outdates_plans(store, len(report.added)):
            warm_up_later(store)
        return report

    @seldom_collecting()
    def impact(
        self,
        source: Any,
        name: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        allow_outside_refs: bool = False,
        mcp_config: bool = False,
        environment: Any = None,
    ) -> Impact:
        """What `ingest` would change with the same arguments, and what that would break. This writes nothing."""
        from toolpath.reports.impact import impact_of
        from toolpath_ingest.readers.sources import read_sources

        options = _read_options(name, headers, allow_outside_refs, mcp_config, environment)
        return impact_of(self.sessions, read_sources(source, options), name)

    def remove(self, source: str) -> None:
        """Delete a source, and all that is known of it. Foreign keys that others state to it wait for its return."""
        from toolpath_ingest.graph.writing import remove_source

        self._edit(lambda writer: remove_source(writer, self.sessions.embedder, source))

    def drop(self) -> None:
        """Delete the whole catalog. This is harmless if there is none."""
        self.sessions.store.drop()

    def dump(self, path: str | os.PathLike[str]) -> None:
        """Save the catalog, with its vectors and all that was curated and learned, as one file."""
        from toolpath_ingest.graph.archive import dump

        dump(self.sessions.store, Path(path))

    def load(self, path: str | os.PathLike[str], *, replace: bool = False) -> None:
        """Fill this catalog from a dump. One that has tools is only overwritten with `replace`."""
        from toolpath_ingest.graph.archive import load

        load(self.sessions.store, Path(path), replace=replace)

    def reembed(self, model: str | os.PathLike[str] | None = None) -> int:
        """Replace every vector with another model's, and return how many. It is by default the `model` that the
        catalog was opened with, else Toolpath's default. Links, overrides and lessons stay.
        """
        from toolpath_ingest.graph.sync import reembed_catalog

        sessions = self.sessions
        if sessions.store.state() is None:
            raise EmptyCatalogError(f"There is no catalog {self.name!r} to embed again.")
        name = canonical_model(os.fspath(model or sessions.model or DEFAULT_MODEL))
        count = reembed_catalog(sessions.store, name, sessions.progress)
        self.sessions = dataclasses.replace(sessions, model=sessions.model and name)
        return count

    def sources(self) -> list[SourceInfo]:
        """Each source, with its kind, origin and number of tools."""
        rows = self.sessions.store.read(tool_queries.sources)
        return [SourceInfo.model_validate({**row, "outdated": row["rules"] < RULES_VERSION}) for row in rows]

    def tools(self, source: str | None = None) -> list[ToolSchema]:
        """Every tool, or those of one source."""
        try:
            return self.sessions.read(lambda session: session.all_tools(source))
        except EmptyCatalogError:
            return []

    def tool(self, name: str) -> ToolSchema:
        """A tool by its name, or by its operation or `source/operation` if only one has it."""
        return self.sessions.read(lambda session: session.tool(name)).model_copy(deep=True)

    def readiness(self, source: str | None = None) -> list[Readiness]:
        """A report on each source, or on one, as the graph has it: with all that was curated and observed."""
        from toolpath.reports.surveys import survey_catalog

        options = [] if self.name == "default" else ["--catalog", self.name]
        return self.sessions.read(lambda session: survey_catalog(session, source, options))

    def guessed_effects(self, source: str | None = None) -> dict[str, Effect]:
        """The tools whose effect neither their source nor a person states. `set_effects` settles them."""
        from toolpath_cypher.queries.reports import guessed_effects
        from toolpath_ingest.graph.stored import source_names

        self.sessions.store.read(lambda reader: source_names(reader, source))  # refuses an unknown one
        return self.sessions.read(lambda session: guessed_effects(session.reader, source=source))

    @seldom_collecting()
    def map(self, source: str | None = None, *, stated: bool = False) -> dict[str, Any]:
        """The facts of each source, or of one, in the map file's format, with no guesses. `stated` gives only yours."""
        from toolpath_ingest.graph.curation.showing import shown_maps

        shown = self.sessions.store.read(partial(shown_maps, source=source, stated_only=stated))
        return {name: each.document() for name, each in shown.items()}

    @seldom_collecting()
    def apply_map(
        self, facts: str | os.PathLike[str] | Mapping[str, Any], *, dry_run: bool = False, keep_writes: bool = False
    ) -> MapReport:
        """Make the stated facts of each source in a map file, or in its data, equal to it: all or nothing.

        With `keep_writes`, a tool that was stated to write, or that it may, stays so unless the file gives its effect.
        """
        from toolpath_ingest.graph.curation.applying import MapUpdate
        from toolpath_ingest.graph.maps.file import MapFile

        application = partial(MapUpdate, tools=self.sessions.tools, file=MapFile(facts), keep_writes=keep_writes)
        if dry_run:
            return self.sessions.store.read(lambda reader: application(reader).report())
        return self._edit(lambda writer: application(writer).write(writer, self.sessions.embedder))

    def link(self, producer: str, consumer: str, path: str | None = None, parameter: str | None = None) -> None:
        """Say that `path` in one tool's result feeds another's `parameter`, or with neither, that it comes first."""
        self._link({"producer": producer, "consumer": consumer, "path": path, "parameter": parameter})

    def unlink(self, producer: str, consumer: str, path: str | None = None, parameter: str | None = None) -> None:
        """Forbid a link, inferred or not, until it is linked again."""
        self._link({"producer": producer, "consumer": consumer, "path": path, "parameter": parameter, "unlink": True})

    def load_links(self, path: str | os.PathLike[str]) -> int:
        """Apply a links file, all or nothing, and return how many links it holds."""
        from toolpath_ingest.graph.curation.links import read_links

        return self._link(*read_links(Path(path)))

    def set_effect(self, tool: str, effect: Effect | None) -> None:
        """Override whether a tool reads or writes. None ends the override."""
        self.set_effects({tool: effect})

    def set_effects(self, effects: Mapping[str, Effect | None]) -> None:
        """The same for many tools, all or nothing."""
        self._correct(lambda corrector: corrector.set_effects(effects))

    def set_field(
        self, parameter: str, field: str | None, *, within: str | None = None, source: str | None = None
    ) -> Correction:
        """Say that a parameter is `field`, such as `flow_run.id`, wherever it appears in a source.

        `within` narrows that to one tool, or to the operations below a URL path. The field `"none"` says that it
        identifies nothing, and None ends the correction.
        """
        return self._correct(lambda corrector: corrector.set_field(parameter, field, within, source))

    def set_output(self, tool: str, path: str, field: str | None) -> Correction:
        """Say that the value at `path` in a tool's result is `field`. `"none"` and None are as in `set_field`."""
        return self._correct(lambda corrector: corrector.set_output(tool, path, field))

    def merge_entities(self, entity: str, into: str | None, *, source: str | None = None) -> Correction:
        """Say that two entities of a source are one, which is then called `into`. None parts them again."""
        return self._correct(lambda corrector: corrector.merge_entities(entity, into, source))

    def corrections(self) -> list[Corrections]:
        """What `set_field`, `set_output` and `merge_entities` hold, for each source that has any."""
        from toolpath_ingest.graph.curation.corrections import corrections_in

        return self.sessions.store.read(corrections_in)

    def add_mappings(self, mappings: Iterable[FieldMapping]) -> None:
        """Store mappings as edges between fields, for every later plan and repair."""
        from toolpath.repair.mappings import store as store_mappings

        listed = list(mappings)
        self.sessions.write(lambda writer: store_mappings(writer, listed))

    def _link(self, *given: Any) -> int:
        from toolpath_ingest.graph.curation.links import ManualLink, apply_links

        links = [ManualLink.model_validate(each) for each in given]
        self._edit(lambda writer: apply_links(writer, self.sessions.tools, self.sessions.embedder, links))
        return len(links)

    def _correct(self, work: Callable[[Corrector], T]) -> T:
        from toolpath_ingest.graph.curation.corrections import Corrector

        return self._edit(lambda writer: work(Corrector(writer, self.sessions.tools, self.sessions.embedder)))

    @seldom_collecting()
    def _edit(self, work: Callable[[Writer], T]) -> T:
        """Make one change, and then bring the saved plans in line with their tools."""
        from toolpath_ingest.graph.saved_plans import review_plans

        result = self.sessions.write(work)
        review_plans(self.sessions.store, self.sessions.embedder)
        return result


def _read_options(
    name: str | None, headers: Mapping[str, str] | None, allow_outside_refs: bool, mcp_config: bool, environment: Any
) -> ReadOptions:
    """How to read a source that is to be stored under `name`, which is checked first."""
    from toolpath_ingest.graph.naming import check_source_name
    from toolpath_ingest.readers.protocol import ReadOptions

    if name is not None:
        check_source_name(name)
    options = {"allow_outside_refs": allow_outside_refs, "mcp_config": mcp_config, "environment": environment}
    return ReadOptions(headers or {}, as_one=name is not None, **options)
