"""A reading of a source as rows, set against what is stored. A sync writes it, and a dry run only reports it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from toolpath_cypher.queries.sync import StoredTool
from toolpath_cypher.store import Graph
from toolpath_ingest.graph.binding import ContractBinder, unbind
from toolpath_ingest.graph.entity_rows import EntityRows, entity_rows
from toolpath_ingest.graph.locating import locate, origins_of, url_among
from toolpath_ingest.graph.maps.completing import complete
from toolpath_ingest.graph.maps.facts import Flat
from toolpath_ingest.graph.maps.layers import packed, rename_tools
from toolpath_ingest.graph.maps.merging import merge
from toolpath_ingest.graph.maps.parameters import Named
from toolpath_ingest.graph.maps.resolving import Entities, Names, faults_of
from toolpath_ingest.graph.naming import Identity, identity_of, stored_names
from toolpath_ingest.graph.rows import ToolRows, search_terms, tool_rows, wording_of
from toolpath_ingest.graph.stored import Stored, definitions_of
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.inference.wording import name_the_server
from toolpath_ingest.jsonschema.learned import completed
from toolpath_ingest.model import Finding, Json, Observed, ToolSchema
from toolpath_ingest.model.map import FactPath, Knowledge
from toolpath_ingest.readers.contract import outputs_of
from toolpath_ingest.readers.sources import Source

_INFERRED: dict[str, Any] = {
    "output_schema": True,
    "effect_basis": True,
    "metadata": {
        "ai_metadata": True,
        "observed": True,
        "facts": True,
        "entities": True,
        "api_contract": {
            "produces": True,
            "nested": True,
            "consumes": {"__all__": {"field", "confidence", "other_fields", "excludes", "evidence"}},
        },
    },
}


@dataclass(frozen=True)
class DraftContext:
    """All that a draft needs of the graph. `names` are those that its tools have or will get."""

    stored: Stored
    names: dict[Identity, str]
    others: Entities

    @classmethod
    def of(cls, graph: Graph, source: Source, stored: Stored) -> "DraftContext":
        return cls(stored, stored_names(graph, stored.name, source.tools, stored.tools), stored.others(graph))

    def is_like(self, other: "DraftContext") -> bool:
        """Whether a draft for one holds for the other."""
        mine, theirs = ((each.stored.name, each.stored.layers, each.names, each.others) for each in (self, other))
        return mine == theirs


class Draft:
    """A source with its map. This writes into the source's tools. Without `infers`, the stored inference holds."""

    def __init__(self, source: Source, setting: DraftContext, *, infers: bool) -> None:
        self.source = source
        self.setting = setting
        self.others = setting.others
        self.stored_wording: list[object] | None = None  # of its tools, if they came from the graph and stay as read
        self.named: Named = {setting.names[identity_of(tool)]: tool for tool in source.tools}
        self.stored = _without_outdated_effects(setting.stored, self.named)
        self.origins = origins_of(source, self.stored.node)
        url, observed = url_among(self.origins), self.stored.layers.observed
        for name, tool in self.named.items():
            unbind(tool)
            if url:
                locate(tool, url)
            if shape := observed.shapes.get(name):
                tool.metadata.observed = Observed(declared=tool.output_schema)
                tool.output_schema = completed(tool.output_schema, shape)
                tool.metadata.api_contract.produces = outputs_of(tool.output_schema)
        knowledge = self._infer() if infers else self.stored.layers.knowledge()
        knowledge.doubts += [each for each in observed.doubts if each.entity in knowledge.map.entities]
        self.merged = merge(knowledge, self.stored.layers, self.named, self.stored.name)
        complete(self.merged, self.named, observed.passings)

    @classmethod
    def of(cls, graph: Graph, stored: Stored, source: Source | None = None, *, infers: bool = False) -> "Draft":
        """By default of the tools that are stored."""
        read = source or stored.as_read(graph)
        wording = None if source or infers else [*map(wording_of, read.tools)]
        draft = cls(read, DraftContext.of(graph, read, stored), infers=infers)
        draft.stored_wording = wording
        return draft

    def restated(self, graph: Graph, stated: Flat) -> "Draft":
        """With other stated facts. It takes over this one's tools."""
        draft = Draft.of(graph, self.stored.with_layers(stated=stated), self.source)
        draft.stored_wording = self.stored_wording
        return draft

    @cached_property
    def names(self) -> Names:
        return Names(self.stored.name, self.merged.map.entities, self.others)

    @cached_property
    def faults(self) -> dict[FactPath, str]:
        return faults_of(self.merged, self.names, self.named)

    @cached_property
    def binder(self) -> ContractBinder:
        binder = ContractBinder(self.merged, self.names)
        binder.bind(self.named, self.stored.layers.observed.passings)
        return binder

    @cached_property
    def tools(self) -> list[ToolRows]:
        self.binder  # noqa: B018
        rows = tool_rows(self.stored.name, self.named, self.merged, self.stored.layers.observed.passings)
        if self.stored_wording == [*map(wording_of, self.source.tools)]:  # most of the work, and few facts bear on it
            digests = {row["name"]: row["digest"] for row in self.stored.tools}
            for row in rows:
                row.keep_terms(digests[row.name])
        else:
            for row, terms in zip(rows, search_terms(self.source, self.stored.name, self.named), strict=True):
                row.set_terms(terms)
        return rows

    @cached_property
    def entities(self) -> EntityRows:
        return entity_rows(self.named, self.tools, self.binder.entities, self.merged, self.names)

    def joins(self) -> str | None:
        """What each reference to another source means now. If that changes, this source is written again."""
        found = {each: self.names.qualified(each) for each in self.stored.foreign_references()}
        return json.dumps(found) if found else None

    def stale_facts(self) -> list[Finding]:
        return [
            Finding(
                code="stale_correction",
                where=" > ".join((self.stored.name, *path)),
                message=f"This stated fact does not fit its source, and is kept. {fault}",
            )
            for path, fault in self.faults.items()
            if path in self.stored.layers.stated
        ]

    def _infer(self) -> Knowledge:
        own_names, stored_names = [tool.name for tool in self.source.tools], {}
        for name, tool in self.named.items():
            while tool.name in stored_names:  # inference tells tools apart by name, and two documents may share one
                tool.name += "_"
            stored_names[tool.name] = name
        knowledge = rename_tools(infer(self.source.tools), stored_names)
        for tool, name in zip(self.source.tools, own_names, strict=True):
            tool.name = name
            if self.source.kind == "mcp":
                name_the_server(tool, self.stored.name)
        self.stored = self.stored.with_layers(inferred=packed(knowledge))
        return knowledge


def share_entities(drafts: list[Draft]) -> None:
    """Let sources that are written together refer to each other as they will be."""
    entities = {draft.stored.name: draft.merged.map.entities for draft in drafts}
    for draft in drafts:
        draft.others = {**draft.others, **entities}


def _without_outdated_effects(stored: Stored, tools: Named) -> Stored:
    """Whoever said that a tool only reads did not say so of another HTTP method."""
    moved = {
        ("tools", row["name"], "effect")
        for row in stored.tools
        if row["name"] in tools and row["operation"].split(" ")[0] != tools[row["name"]].operation.split(" ")[0]
    }
    stated = {path: value for path, value in stored.layers.stated.items() if path not in moved or value != "read"}
    return stored.with_layers(stated=stated, probed=[fact for fact in stored.layers.probed if fact.path not in moved])


@dataclass
class Difference:
    draft: Draft
    stored: Stored

    @cached_property
    def matched(self) -> dict[str, StoredTool]:
        return {row["name"]: row for row in self.stored.tools if row["name"] in self.draft.named}

    @cached_property
    def outdated(self) -> list[ToolRows]:
        """The tools to write: new ones, changed ones, and those whose edges someone deleted."""
        return [tool for tool in self.draft.tools if self.is_new(tool) or self._differs(tool)]

    @cached_property
    def removed(self) -> list[str]:
        return [row["name"] for row in self.stored.tools if row["name"] not in self.matched and not row["retired"]]

    @cached_property
    def new_summaries(self) -> dict[str, str]:
        """By tool, the texts whose vectors their nodes lack."""
        stored = {name: row["summary"] for name, row in self.matched.items()}
        changed = (tool for tool in self.outdated if tool.summary != stored.get(tool.name))
        return {tool.name: tool.summary for tool in changed if tool.summary is not None}

    def is_new(self, tool: ToolRows) -> bool:
        return tool.name not in self.matched or self.matched[tool.name]["retired"]

    def has_other_edges(self, tool: ToolRows) -> bool:
        return self.matched[tool.name]["edges"] != tool.edges

    def formers(self, graph: Graph) -> dict[str, ToolSchema]:
        """The stored selves of the tools that are outdated or removed, at the address that is now known."""
        names = [tool.name for tool in self.outdated if not self.is_new(tool)]
        formers = definitions_of(graph, self.stored.name, names + self.removed)
        if url := url_among(self.draft.origins):
            for tool in formers.values():
                locate(tool, url)
        return formers

    def _differs(self, tool: ToolRows) -> bool:
        return self.matched[tool.name]["digest"] != tool.digest or self.has_other_edges(tool)


def reads_the_same(first: ToolSchema, second: ToolSchema) -> bool:
    """Whether their sources say the same of two tools, whatever was inferred or observed."""
    return _as_read(first) == _as_read(second)


def _as_read(tool: ToolSchema) -> Json:
    return tool.model_dump(exclude=_INFERRED) | {"output_schema": tool.declared_output}
