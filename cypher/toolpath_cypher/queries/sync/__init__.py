"""What a sync reads of a stored source, and the writes that bring it in line. Rows are made in `graph/rows/`."""

from typing import Literal, NotRequired, TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer, batched


class SourceNode(TypedDict):
    """It also has its layers, which `graph/maps/layers.py` reads."""

    kind: str
    title: str
    origin: str
    origins: list[str]  # the last file and the last URL that it was read from
    digest: NotRequired[str]  # the RULES_VERSION and the hash of the document, with a colon between
    derived: NotRequired[int]  # the RULES_VERSION that last derived all of its nodes
    order: NotRequired[list[str]]  # its tools' names, in the document's order


class StoredTool(TypedDict):
    name: str
    first_name: str  # the one that it has unless it is renamed
    document: str
    operation: str
    kind: Literal["http", "plan", "function"]
    inferred_resource: str
    outputs: int
    digest: str
    terms_digest: str
    summary: str
    variant: str | None
    retired: bool
    edges: int


class DrawnEdge(TypedDict):
    id: str
    type: str
    owner: str  # the name of the tool, field or entity that it is a fact of
    properties: Row
    target: str
    is_plain: bool
    beside: list[str]
    returns: list[Row]  # all of a tool's RETURNS edges


class SuggestedJoin(TypedDict):
    source: str
    tool: str
    place: str
    offered: str


def intact_source(graph: Graph, *, origin: str, digest: str, name: str | None) -> Row | None:
    """Its `name`, and the number of its `tools`."""
    return next(iter(graph.rows("sync/intact_source", origin=origin, digest=digest, name=name)), None)


def stored_source(graph: Graph, *, source: str) -> SourceNode | None:
    return next((row["source"] for row in graph.rows("sync/stored_source", source=source)), None)


def stored_tools(graph: Graph, *, source: str, recount: bool) -> list[StoredTool]:
    return list(graph.rows("sync/stored_tools", source=source, recount=recount)[0]["tools"])


def stored_fields(graph: Graph, *, source: str, entities: list[str] | None, tools: list[str]) -> dict[str, Row]:
    return dict(graph.rows("sync/stored_fields", source=source, entities=entities, tools=tools)[0]["fields"])


def vectors(graph: Graph, *, source: str, texts: list[str]) -> dict[str, list[float]]:
    return {row["text"]: row["embedding"] for row in graph.rows("sync/vectors", source=source, texts=texts)}


def entities(graph: Graph, *, sources: list[str]) -> dict[str, list[list[str]]]:
    """For each of these sources that exists, the name and the facts of each entity."""
    return {row["name"]: row["entities"] for row in graph.rows("sync/entities", sources=sources)} if sources else {}


def drawn_edges(graph: Graph, *, source: str) -> list[DrawnEdge]:
    return cast(list[DrawnEdge], graph.rows("sync/drawn_edges", source=source))


def entity_edges(graph: Graph, *, source: str, entities: list[str] | None) -> list[Row]:
    return graph.rows("sync/entity_edges", source=source, entities=entities)


def suggested_joins(graph: Graph, *, names: list[str]) -> list[Row]:
    """Each is an entity's `key` and `own_doubts`, with its `joins`."""
    return graph.rows("sync/suggested_joins", names=names)


def former_names(graph: Graph, *, source: str) -> dict[str, str]:
    return {row["former"]: row["name"] for row in graph.rows("sync/former_names", source=source)}


def taken_names(graph: Graph, *, names: list[str]) -> list[str]:
    return [row["name"] for row in graph.rows("sync/taken_names", names=names)]


def source(writer: Writer, *, source: str, properties: Row, entities: list[str]) -> None:
    writer.rows("sync/source", source=source, properties=properties, entities=entities)


def remove_source(writer: Writer, *, source: str) -> None:
    writer.rows("sync/remove_source", source=source)


def sweep(writer: Writer, *, keys: list[str], sources: list[str]) -> None:
    writer.rows("sync/sweep", keys=keys, sources=sources)


def join_sources(writer: Writer, *, names: list[str]) -> None:
    writer.rows("sync/join_sources", names=names)


def sum_up(writer: Writer) -> None:
    writer.rows("sync/sum_up")


resources = batched("sync/resources")
fields = batched("sync/fields")
tools = batched("sync/tools")
tool_vectors = batched("sync/tool_vectors")
tool_edges = batched("sync/tool_edges")
create_entity_edges = batched("sync/create_entity_edges")
doubts = batched("sync/doubts")
remove_edges = batched("sync/remove_edges")
remove_tools = batched("sync/remove_tools")
revive_tools = batched("sync/revive_tools")
