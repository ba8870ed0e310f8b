"""A reading of a source as rows, set against what is stored. A sync writes it, and a dry run only reports it."""

import zlib
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from toolpath_cypher.queries import sync, tools
from toolpath_cypher.queries.sync import StoredSource, StoredTool
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.amending import add_shapes, amend, lift
from toolpath_ingest.graph.locating import locate, origins_of, url_among
from toolpath_ingest.graph.naming import Identity, identity_of, match_stored, source_name
from toolpath_ingest.graph.overlay import Overlay
from toolpath_ingest.graph.rows import ToolRows, rows_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.readers.sources import Source

_INFERRED: dict[str, Any] = {
    "output_schema": True,
    "effect_basis": True,
    "metadata": {
        "ai_metadata": True,
        "observed": True,
        "api_contract": {
            "produces": True,
            "nested": True,
            "consumes": {"__all__": {"field", "confidence", "other_fields", "excludes", "evidence"}},
        },
    },
}


@dataclass(frozen=True)
class Stored:
    """What the graph holds of one source. `node` is None if it is new."""

    name: str
    node: StoredSource | None
    tools: list[StoredTool]

    @classmethod
    def named(cls, graph: Graph, name: str) -> "Stored":
        return cls(name, sync.stored_source(graph, source=name), sync.stored_tools(graph, source=name))

    @classmethod
    def continued_by(cls, graph: Graph, source: Source, name: str | None) -> "Stored":
        def operations_of(other: str) -> set[str]:
            return {row["operation"] for row in sync.stored_tools(graph, source=other) if not row["retired"]}

        return cls.named(graph, name or source_name(source, tools.sources(graph), operations_of))

    def was_read_from(self, source: Source) -> bool:
        """Whether it came from the same bytes, by whichever rules."""
        digest = self.node and self.node["digest"]
        return bool(digest) and str(digest).partition(":")[2] == source.digest

    def overlay(self) -> Overlay:
        return Overlay.parse(self.node["overlay"] if self.node else None)


class Draft:
    """A source with its overlay applied and its fields inferred. This writes into the source's tools."""

    def __init__(self, source: Source, stored: Stored, overlay: Overlay) -> None:
        self.source = source
        self.overlay = overlay
        self.origins = origins_of(source, stored.node)
        self._made_for = stored
        matched = match_stored({identity_of(tool): tool.name for tool in source.tools}, stored.name, stored.tools)
        self.named = {matched[key]["name"]: tool for tool in source.tools if (key := identity_of(tool)) in matched}
        if url := url_among(self.origins):
            for tool in source.tools:
                locate(tool, url)
        add_shapes(overlay, self.named)
        self.rows = rows_of(source, stored.name, partial(amend, overlay, self.named, source.tools))

    def renewed(self, stored: Stored) -> "Draft":
        """This draft, or a new one if someone curated the source or took its name since it was made."""
        if (stored.name, stored.overlay()) == (self._made_for.name, self._made_for.overlay()):
            return self
        for tool in self.source.tools:
            lift(tool)
        return Draft(self.source, stored, stored.overlay())


@dataclass
class Difference:
    draft: Draft
    stored: Stored

    @cached_property
    def matched(self) -> dict[Identity, StoredTool]:
        wanted = {tool.identity: tool.wanted_name for tool in self.draft.rows.tools}
        return match_stored(wanted, self.stored.name, self.stored.tools)

    @cached_property
    def outdated(self) -> list[ToolRows]:
        """The tools to write: new ones, changed ones, and those whose edges someone deleted."""
        return [tool for tool in self.draft.rows.tools if self.is_new(tool) or self._differs(tool)]

    @cached_property
    def removed(self) -> list[str]:
        kept = {row["name"] for row in self.matched.values()}
        return [row["name"] for row in self.stored.tools if row["name"] not in kept and not row["retired"]]

    def is_new(self, tool: ToolRows) -> bool:
        return tool.identity not in self.matched or self.matched[tool.identity]["retired"]

    def needs_vector(self, tool: ToolRows) -> bool:
        stored = self.matched.get(tool.identity)
        return stored is None or stored["summary"] != tool.properties["summary"]

    def has_other_edges(self, tool: ToolRows) -> bool:
        return self.matched[tool.identity]["edges"] != tool.edges

    def formers(self, graph: Graph) -> dict[str, ToolSchema]:
        """The stored selves of the tools that are outdated or removed, at the address that is now known."""
        names = [self.matched[tool.identity]["name"] for tool in self.outdated if not self.is_new(tool)]
        formers = definitions_of(graph, self.stored.name, names + self.removed)
        if url := url_among(self.draft.origins):
            for tool in formers.values():
                locate(tool, url)
        return formers

    def _differs(self, tool: ToolRows) -> bool:
        return self.matched[tool.identity]["digest"] != tool.properties["digest"] or self.has_other_edges(tool)


def definitions_of(graph: Graph, source: str, names: list[str] | None = None) -> dict[str, ToolSchema]:
    """A source's tools by their stored names, each as its last sync left it: with its own name and effect."""
    rows = tools.all_tools(graph, source=source) if names is None else tools.named(graph, names=names)
    return {row["name"]: ToolSchema.model_validate_json(zlib.decompress(row["definition"])) for row in rows}


def reads_the_same(first: ToolSchema, second: ToolSchema) -> bool:
    """Whether their sources say the same of two tools, whatever was inferred or observed."""
    return _as_read(first) == _as_read(second)


def _as_read(tool: ToolSchema) -> Json:
    return tool.model_dump(exclude=_INFERRED) | {"output_schema": tool.declared_output}
