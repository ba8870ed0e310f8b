"""A source with its merged map, and the rows derived from them. A sync writes a draft, and a dry run reports it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urljoin

from toolpath_cypher.database import Row
from toolpath_cypher.queries import tools as tool_queries
from toolpath_cypher.queries.sync import StoredTool
from toolpath_cypher.store import Graph
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.graph.maps.completing import complete, reopen_fields
from toolpath_ingest.graph.maps.facts import WORDING, Flat, key_of
from toolpath_ingest.graph.maps.layers import Inferred, with_renamed_tools
from toolpath_ingest.graph.maps.merging import merge
from toolpath_ingest.graph.maps.resolving import Entities, NameResolver, faults_of
from toolpath_ingest.graph.maps.tools import Tools, unbind
from toolpath_ingest.graph.naming import Identity, identity_of, stored_names
from toolpath_ingest.graph.rows.binding import ContractBinder
from toolpath_ingest.graph.rows.entities import EntityRows, entity_rows
from toolpath_ingest.graph.rows.scope import WriteScope, scope_of
from toolpath_ingest.graph.rows.terms import documented_terms, stated_terms
from toolpath_ingest.graph.rows.tools import ToolRows, tool_rows
from toolpath_ingest.graph.stored import StoredSource, definitions_of
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.inference.wording import name_the_server
from toolpath_ingest.jsonschema.learned import completed
from toolpath_ingest.model import Finding, Json, Observed, ToolSchema
from toolpath_ingest.model.map import FactPath, ToolFacts
from toolpath_ingest.readers.contract import outputs_of
from toolpath_ingest.readers.protocol import Source

_BOUND = {"field", "confidence", "other_fields", "excludes", "evidence"}
_DERIVED: dict[str, Any] = {
    "output_schema": True,
    "effect_basis": True,
    "metadata": dict.fromkeys(("ai_metadata", "observed", "facts", "entities"), True)
    | {"api_contract": {"produces": True, "nested": True, "consumes": {"__all__": _BOUND}}},
}


@dataclass(frozen=True)
class DraftContext:
    """What a draft needs from the graph. `names` are the stored names that its tools have or will get."""

    stored: StoredSource
    names: dict[Identity, str]
    others: Entities

    @classmethod
    def of(cls, graph: Graph, source: Source, stored: StoredSource) -> "DraftContext":
        return cls(stored, stored_names(graph, stored.name, source.tools, stored.tools), stored.others(graph))

    def gives_same_draft(self, other: "DraftContext") -> bool:
        """Whether a draft for one holds for the other."""
        mine, theirs = ((each.stored.name, each.stored.layers, each.names, each.others) for each in (self, other))
        return mine == theirs


class Draft:
    """A source with its map. It modifies the source's tools. Without `infers`, it reuses the stored inference."""

    def __init__(self, source: Source, context: DraftContext, *, infers: bool, tools: Tools | None = None) -> None:
        self.source, self.context, self.stored, self.others = source, context, context.stored, context.others
        self.origins = context.stored.origins_with(source)
        self._infers = infers
        self._written: Draft | None = None  # the draft that the graph holds, if this one is an edit of it
        self.tools = self._prepare(context.names) if tools is None else tools
        self.merged = merge(self.stored.layers, self.tools, self.stored.name)
        complete(self.merged, self.tools, self.stored.layers.observed.passings)

    @classmethod
    def of(cls, graph: Graph, stored: StoredSource, source: Source | None = None, *, infers: bool = False) -> "Draft":
        """Returns the draft of `source`, or else of the stored tools."""
        read = source or stored.as_read(graph)
        return cls(read, DraftContext.of(graph, read, stored), infers=infers)

    @classmethod
    def load(cls, graph: Graph, name: str) -> "Draft":
        """Returns the draft of a stored source, with all of its tools."""
        return cls.of(graph, StoredSource.named(graph, name))

    @classmethod
    def lazy(cls, graph: Graph, name: str) -> "Draft":
        """Returns a stored source's draft that fetches its tools on demand. It must not outlive its transaction."""
        stored = StoredSource.named(graph, name)
        if not stored.is_current:
            return cls.of(graph, stored)
        tools = Tools(stored.headers(), lambda names: tool_queries.definitions(graph, names=names))
        return cls(stored.as_read(None), DraftContext(stored, {}, stored.others(graph)), infers=False, tools=tools)

    def with_stated(self, graph: Graph, stated: Flat) -> "Draft":
        """Returns a draft with other stated facts. It derives only the rows that the change affects."""
        stored = self.stored.with_layers(stated=stated)
        draft = Draft(self.source, DraftContext(stored, {}, stored.others(graph)), infers=False, tools=self.tools)
        draft._written = self._written or self
        return draft

    def with_edits(self, graph: Graph, facts: Flat) -> "Draft":
        """Returns a draft with these facts added to the stated ones. A value of None removes a fact."""
        stated = self.stored.layers.stated | facts
        return self.with_stated(graph, {path: value for path, value in stated.items() if value is not None})

    @cached_property
    def names(self) -> NameResolver:
        return NameResolver(self.stored.name, self.merged.map.entities, self.others)

    @cached_property
    def faults(self) -> dict[FactPath, str]:
        return faults_of(self.merged, self.names, self.tools)

    @cached_property
    def scope(self) -> WriteScope:
        """The tools and entities to derive. For functions it is all of them, since they join by their values' names."""
        written, is_http = self._written, all(head.kind == "http" for head in self.tools.headers.values())
        if written and is_http and self.stored.is_current and not self.stored.drawn:
            before, after = (ContractBinder(each.merged, each.names) for each in (written, self))
            if before.is_callable == after.is_callable:
                return scope_of(before, after, self.tools, self.stored.layers.observed.passings)
        return WriteScope([*self.tools])

    @cached_property
    def binder(self) -> ContractBinder:
        """The binder, once it has bound the tools in scope."""
        self.tools.prefetch(self.scope.tools)
        binder = ContractBinder(self.merged, self.names)
        binder.bind({name: self.tools[name] for name in self.scope.tools}, self.stored.layers.observed.passings)
        return binder

    @cached_property
    def tool_rows(self) -> list[ToolRows]:
        self.tools.prefetch(self.scope.tools)
        terms = self._search_terms()  # before the tools are bound
        return tool_rows(self.binder, self.tools, terms, self.stored.layers.observed.passings)

    @cached_property
    def entity_rows(self) -> EntityRows:
        tools = self.tool_rows
        return entity_rows(self.binder, self.tools, tools, self.scope.entities)

    def stale_facts(self) -> list[Finding]:
        """Returns a warning for each stated fact that does not fit the source."""
        return [
            Finding(
                code="stale_correction",
                where=" > ".join((self.stored.name, *path)),
                message=f"This stated fact does not fit its source, and is kept. {fault}",
            )
            for path, fault in self.faults.items()
            if path in self.stored.layers.stated
        ]

    def _prepare(self, names: dict[Identity, str]) -> Tools:
        named = {names[identity_of(tool)]: tool for tool in self.source.tools}
        self.stored = _without_outdated_effects(self.stored, named)
        for name, tool in named.items():
            _reset(tool, self.stored.layers.observed.shapes.get(name))
            _resolve_servers(tool, self.origins)
        if self._infers:
            self.stored = self.stored.with_layers(inferred=_infer(named))
            for tool in self.source.tools if self.source.kind == "mcp" else ():
                name_the_server(tool, self.stored.name)
        return Tools.of(named)

    def _search_terms(self) -> dict[str, Row]:
        """Returns the terms to write for each tool in scope. The document's change only with a new inference."""
        stored, stated, title = self.stored, self.stored.layers.stated, f"{self.stored.name} {self.source.title}"
        if self._infers or not stored.is_current:
            terms = dict(zip(self.tools, documented_terms([*self.tools.values()], title), strict=True))
            restated = [*stated]
        else:
            rows = {row["name"]: row for row in stored.tools}
            terms = {name: {key: rows[name][key] for key in ("variant", "terms_digest")} for name in self.scope.tools}
            restated = [path for path in stated | stored.written if stated.get(path) != stored.written.get(path)]
        server = stored.name if self.source.kind == "mcp" else ""
        for name in terms.keys() & {path[1] for path in restated if path[0] == "tools" and key_of(path) in WORDING}:
            facts = self.merged.map.tools.get(name, ToolFacts())
            terms[name] |= stated_terms(self.tools[name], facts, title, server, terms[name]["variant"])
        return terms


def share_entities(drafts: list[Draft]) -> None:
    """Lets sources that are written together refer to each other's new entities."""
    entities = {draft.stored.name: draft.merged.map.entities for draft in drafts}
    for draft in drafts:
        draft.others = {**draft.others, **entities}


def _reset(tool: ToolSchema, shape: Json | None) -> None:
    """Resets a tool to what its document says, plus the observed shape of its results."""
    metadata, declared = tool.metadata, tool.declared_output
    if shape or metadata.observed or any(each.field for each in metadata.api_contract.produces):
        metadata.observed = Observed(declared=declared) if shape else None
        tool.output_schema = completed(declared, shape) if shape else declared
        metadata.api_contract.produces = outputs_of(tool.output_schema)
    unbind(tool, len(metadata.api_contract.produces))


def _resolve_servers(tool: ToolSchema, origins: list[str]) -> None:
    """Resolves relative server URLs, as FastAPI writes them, against the URL that the document last came from."""
    if url := next(filter(is_url, origins), None):
        for server in tool.metadata.openapi.servers if tool.metadata.openapi else ():
            if not server.url.startswith("{"):
                server.url = urljoin(url, server.url)
        if tool.metadata.graphql is not None and not tool.metadata.graphql.get("endpoint"):
            tool.metadata.graphql["endpoint"] = url


def _infer(named: dict[str, ToolSchema]) -> Inferred:
    tools, stored_names = [*named.values()], dict[str, str]()
    own_names = [tool.name for tool in tools]
    for name, tool in named.items():
        while tool.name in stored_names:  # inference tells tools apart by name, and two documents may share one
            tool.name += "_"
        stored_names[tool.name] = name
    knowledge = infer(tools)
    for tool, name in zip(tools, own_names, strict=True):
        tool.name = name
    knowledge = with_renamed_tools(knowledge, stored_names)
    reopen_fields(knowledge.map, named)
    return Inferred.of(knowledge)


def _without_outdated_effects(stored: StoredSource, tools: dict[str, ToolSchema]) -> StoredSource:
    """Drops the probed effect, or the stated `read`, of each tool whose HTTP method has changed."""
    moved = {
        ("tools", row["name"], "effect")
        for row in stored.tools
        if row["name"] in tools and row["operation"].split(" ")[0] != tools[row["name"]].operation.split(" ")[0]
    }
    stated = {path: value for path, value in stored.layers.stated.items() if path not in moved or value != "read"}
    return stored.with_layers(stated=stated, probed=[fact for fact in stored.layers.probed if fact.path not in moved])


@dataclass
class SourceDiff:
    """The difference between a draft's tools and the stored ones."""

    draft: Draft
    stored: StoredSource

    @cached_property
    def matched(self) -> dict[str, StoredTool]:
        return {row["name"]: row for row in self.stored.tools if row["name"] in self.draft.tools}

    @cached_property
    def outdated(self) -> list[ToolRows]:
        """The tools to write: new ones, changed ones, and those whose edges someone deleted."""
        return [
            tool
            for tool in self.draft.tool_rows
            if self.is_new(tool) or self.has_other_edges(tool) or self.matched[tool.name]["digest"] != tool.digest
        ]

    @cached_property
    def removed(self) -> list[str]:
        return [row["name"] for row in self.stored.tools if row["name"] not in self.matched and not row["retired"]]

    @cached_property
    def new_summaries(self) -> dict[str, str]:
        """The texts whose vectors the nodes lack, by tool."""
        stored = {name: row["summary"] for name, row in self.matched.items()}
        return {each.name: each.summary for each in self.outdated if each.summary not in (None, stored.get(each.name))}

    def is_new(self, tool: ToolRows) -> bool:
        return tool.name not in self.matched or self.matched[tool.name]["retired"]

    def has_other_edges(self, tool: ToolRows) -> bool:
        return self.matched[tool.name]["edges"] != tool.edges

    def previous_versions(self, graph: Graph) -> dict[str, ToolSchema]:
        """Returns the stored versions of the outdated and removed tools, with today's server URLs."""
        previous = definitions_of(graph, [tool.name for tool in self.outdated if not self.is_new(tool)] + self.removed)
        for tool in previous.values():
            _resolve_servers(tool, self.draft.origins)
        return previous


def has_same_definition(*tools: ToolSchema) -> bool:
    """Returns whether two tools are equal, apart from what was inferred or observed."""
    first, second = ((tool.model_dump(exclude=_DERIVED), tool.declared_output) for tool in tools)
    return first == second
