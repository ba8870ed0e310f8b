"""Reads one source from the graph: its node, its tools' headers and the layers of its map."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_args

from toolpath_cypher.database import Row
from toolpath_cypher.errors import NotFoundError
from toolpath_cypher.migrations import RULES_VERSION
from toolpath_cypher.queries import sync, tools
from toolpath_cypher.queries.sync import DrawnEdge, SourceNode, StoredTool
from toolpath_cypher.store import Graph
from toolpath_ingest.documents.fetch import is_url
from toolpath_ingest.graph.maps.facts import Flat, references, split
from toolpath_ingest.graph.maps.layers import Layers
from toolpath_ingest.graph.maps.resolving import Entities
from toolpath_ingest.graph.maps.tools import ToolHeader
from toolpath_ingest.graph.naming import source_name
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import Coverage, EntityFacts, FactPath
from toolpath_ingest.readers.protocol import Source
from toolpath_ingest.text.names import did_you_mean


@dataclass(frozen=True)
class StoredSource:
    """`node` is None for a new source. Edges that were `drawn` in Neo4j Browser are included as stated facts."""

    name: str
    node: SourceNode | None = None
    tools: list[StoredTool] = field(default_factory=list)
    layers: Layers = field(default_factory=Layers)
    drawn: list[str] = field(default_factory=list)
    written: Flat = field(default_factory=dict)  # the stated facts that its nodes were derived from

    @classmethod
    def named(cls, graph: Graph, name: str, *, recount: bool = False) -> "StoredSource":
        node = sync.stored_source(graph, source=name)
        if node is None:
            return cls(name)
        layers, drawn = Layers.of(node), sync.drawn_edges(graph, source=name)
        written = dict(layers.stated)
        for edge in drawn:
            layers.stated.update(_stated_by(edge, name, layers.stated))
        rows = sync.stored_tools(graph, source=name, recount=recount)
        return cls(name, node, rows, layers, [edge["id"] for edge in drawn], written)

    @classmethod
    def continued_by(cls, graph: Graph, source: Source, name: str | None) -> "StoredSource":
        """Returns the stored source that an ingest of `source` updates, or an empty one with a free name."""

        def operations_of(other: str) -> set[str]:
            rows = sync.stored_tools(graph, source=other, recount=False)
            return {row["operation"] for row in rows if not row["retired"]}

        return cls.named(graph, name or source_name(source, tools.sources(graph), operations_of), recount=True)

    @cached_property
    def is_current(self) -> bool:
        """Whether the current rules derived all of its nodes. An upgrade or a rename clears the tools' digests."""
        is_derived = self.node is not None and self.node.get("derived") == RULES_VERSION
        return is_derived and all(row["digest"] for row in self.present)

    @cached_property
    def present(self) -> list[StoredTool]:
        """The tools that are not retired, in the document's order, which inference depends on."""
        position = {name: at for at, name in enumerate((self.node and self.node.get("order")) or ())}
        return sorted((row for row in self.tools if not row["retired"]), key=lambda row: position.get(row["name"], 0))

    def headers(self) -> dict[str, ToolHeader]:
        return {
            row["name"]: ToolHeader(
                row["document"], row["operation"], row["inferred_resource"], row["kind"], row["outputs"]
            )
            for row in self.present
        }

    def origins_with(self, source: Source) -> list[str]:
        """Returns the source's origin, and the last one of the other kind: a file and its URL have the same tools."""
        former = self.node["origins"] if self.node and self.node["title"] == source.title else []
        return [source.origin, *(each for each in former if is_url(each) != is_url(source.origin))]

    def was_read_from(self, source: Source) -> bool:
        """Returns whether it was ingested from the same bytes, under any version of the rules."""
        digest = self.node and self.node.get("digest")
        return bool(digest) and str(digest).partition(":")[2] == source.digest

    def with_layers(self, **layers: Any) -> "StoredSource":
        return replace(self, layers=replace(self.layers, **layers))

    def as_read(self, graph: Graph | None) -> Source:
        """Returns the source as its reader gave it, without stated facts. With no graph, it has no tools."""
        assert self.node is not None
        listed = [*definitions_of(graph, [row["name"] for row in self.present]).values()] if graph else []
        return Source(self.name, self.node["kind"], listed, self.node["title"], self.node["origin"])

    def foreign_references(self) -> list[str]:
        named = references(self.layers.probed_facts() | self.layers.stated)
        return sorted({each for each in named if split(each)[0] not in (None, self.name)})

    def others(self, graph: Graph) -> Entities:
        """Returns the entities of the other sources that its facts refer to."""
        return entities_of(graph, self.foreign_references())


def source_names(graph: Graph, source: str | None) -> list[str]:
    """Returns every source's name, or this one if it exists."""
    names = [row["name"] for row in tools.sources(graph)]
    if source is not None and source not in names:
        raise NotFoundError(f"The catalog has no source {source!r}.{did_you_mean(source, names)}")
    return names if source is None else [source]


def entities_of(graph: Graph, foreign_references: Iterable[str]) -> Entities:
    sources = sorted({each.partition("/")[0] for each in foreign_references})
    return {
        source: {name: EntityFacts.model_validate_json(facts) for name, facts in entities}
        for source, entities in sync.entities(graph, sources=sources).items()
    }


def definitions_of(graph: Graph, names: list[str]) -> dict[str, ToolSchema]:
    """Returns tools by their stored names, each with the name and effect that its source gave it."""
    packed = tools.definitions(graph, names=names)
    return {name: ToolSchema.model_validate_json(zlib.decompress(packed[name])) for name in names if name in packed}


def ruled_digest(content: str) -> str:
    """Returns the digest that a Source node stores: the rules' version and the document's hash."""
    return f"{RULES_VERSION}:{content}"


def _returns_of(edge: Row) -> Row:
    """Returns an edge as a `returns` entry. Its properties override its `facts`, and it covers `some` by default."""
    covers = edge["covers"] if edge["covers"] in get_args(Coverage) else "some"
    own = {"entity": edge["entity"], "at": str(edge["at"] or ""), "covers": covers}
    return {**json.loads(edge["facts"] or "{}"), **own, **({"as": str(edge["as"])} if edge["as"] else {})}


def _stated_by(edge: DrawnEdge, source: str, stated: Flat) -> Iterator[tuple[FactPath, Any]]:
    """Yields the fact that a drawn edge states, together with the parallel edges that were there before."""
    owner, own = edge["owner"], edge["properties"]
    targets = list(dict.fromkeys(each.removeprefix(f"{source}/") for each in [edge["target"], *edge["beside"]]))
    entity, _, path = owner.partition(".")
    if edge["type"] == "CONSUMES":
        at = ("tools", owner, "parameters", str(own.get("place", own.get("parameter"))).removesuffix("[]"))
        yield ((*at, "plain"), targets[0]) if edge["is_plain"] else ((*at, "is"), targets)
    elif edge["type"] == "PRODUCES":
        yield ("tools", owner, "outputs", str(own["path"])), targets[0]
    elif edge["type"] == "RETURNS":
        yield ("tools", owner, "returns"), sorted(map(_returns_of, edge["returns"]), key=str)
    elif edge["type"] == "REFERS_TO":
        yield ("entities", entity, "fields", path, "is"), targets
    elif edge["type"] == "WITHIN":
        yield ("entities", owner, "within"), targets
    else:
        yield ("mappings", owner), stated.get(("mappings", owner), {}) | {targets[0]: own.get("score", 1.0)}
