"""Refraction against a Catalog or plain tool specs."""

from collections.abc import Collection, Iterable
from collections.abc import Mapping as MappingOf
from functools import cached_property
from typing import Any

from toolpath.catalog import Catalog
from toolpath.integration.mapper import Mapper, tools_of
from toolpath.integration.scratch import content_key, scratch_catalog
from toolpath.repair.mappings import Mapping, merge_maps
from toolpath.repair.pipeline import Task, refract_alone, refract_in, within
from toolpath.repair.result import Refraction
from toolpath_ingest.graph.naming import candidate_names
from toolpath_ingest.inference.semantics import annotate
from toolpath_ingest.model import ToolSchema


class Refractor:
    """Holds a catalog and its mappings for many refractions. `catalog` is a Catalog, or any source for one."""

    def __init__(self, catalog: Any, mappings: Iterable[Mapping] | None = None) -> None:
        self.catalog = catalog
        self.mappings = list(mappings or ())
        self._annotated: dict[str, ToolSchema] = {}

    def initialize_maps(self, top_k: int = 1, threshold: float = 0.8) -> list[Mapping]:
        """Compute mappings for later repairs. A Catalog stores them as edges."""
        computed = Mapper().compute_maps(self.catalog, top_k, threshold)
        if isinstance(self.catalog, Catalog):
            self.catalog.add_mappings(computed)
        else:
            self.mappings = merge_maps([*self.mappings, *computed])
        return computed

    def refract(
        self,
        sequence: Any,
        memory: MappingOf[str, Any] | None = None,
        query: str | None = None,
        *,
        mappings: Iterable[Mapping] | None = None,
        use_given_operators_only: bool = False,
        timeout: float | None = None,
        memory_objects: MappingOf[str, Any] | None = None,
    ) -> Refraction:
        """Check calls, and repair them if they are wrong. `memory_objects` is another name for `memory`."""
        task = Task.of(
            sequence, memory or memory_objects, query, [*self.mappings, *(mappings or ())], use_given_operators_only
        )
        if isinstance(self.catalog, Catalog):
            sessions = self.catalog.sessions
            return within(timeout, lambda: sessions.read(lambda session: refract_in(session, task), timeout))
        verdict, is_whole = refract_alone(task, self._known)
        if is_whole:
            return verdict

        def repair() -> Refraction:
            scratch = scratch_catalog(self._key, self._specs)
            return scratch.sessions.read(lambda session: refract_in(session, task, by_operation=True), timeout)

        return within(timeout, repair, verdict)

    def tool(self, name: str) -> ToolSchema | None:
        """Returns the tool with this name or operation, or None."""
        if isinstance(self.catalog, Catalog):
            found = self.catalog.sessions.read(lambda session: session.candidates([name])[name])
            return found[0] if len(found) == 1 else None
        return self._known([name]).get(name)

    def _known(self, names: Collection[str]) -> dict[str, ToolSchema]:
        for name in names:
            if name in self._by_name and name not in self._annotated:
                tool = self._by_name[name].model_copy(deep=True)
                annotate(tool)  # a repair treats a write with more care
                self._annotated[name] = tool
        return {name: self._annotated[name] for name in names if name in self._annotated}

    @cached_property
    def _specs(self) -> list[ToolSchema]:
        return tools_of(self.catalog)

    @cached_property
    def _key(self) -> str:
        return content_key(self._specs)

    @cached_property
    def _by_name(self) -> dict[str, ToolSchema]:
        safe = {candidate_names(tool.name, "specs", (tool.document, tool.operation))[0]: tool for tool in self._specs}
        return safe | {tool.operation: tool for tool in self._specs}


def refract(
    sequence: Any,
    catalog: Any,
    memory: MappingOf[str, Any] | None = None,
    query: str | None = None,
    *,
    mappings: Iterable[Mapping] | None = None,
    use_given_operators_only: bool = False,
    timeout: float | None = None,
    memory_objects: MappingOf[str, Any] | None = None,
) -> Refraction:
    """Check one call or a sequence against a Catalog or plain tool specs, and repair it if it is wrong."""
    return Refractor(catalog).refract(
        sequence,
        memory or memory_objects,
        query,
        mappings=mappings,
        use_given_operators_only=use_given_operators_only,
        timeout=timeout,
    )
