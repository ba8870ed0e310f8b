"""What a sync reads of a stored source, and the writes that bring it in line. Rows are made in `graph/rows.py`."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer


class IntactSource(TypedDict):
    name: str
    tools: int


class StoredSource(TypedDict):
    kind: str
    title: str
    origin: str
    digest: str | None  # the RULES_VERSION and the hash of the document, with a colon between
    origins: list[str]  # the last file and the last URL that it was read from
    order: list[str] | None  # its tools' names, in the document's order
    inferred: bytes | None
    observed: str | None
    probed: str | None
    stated: str | None


class StoredTool(TypedDict):
    name: str
    first_name: str  # the one that it has unless it is renamed
    document: str
    operation: str
    digest: str
    summary: str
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


def intact_source(graph: Graph, *, origin: str, digest: str, name: str | None) -> IntactSource | None:
    rows = graph.rows("sync/intact_source", origin=origin, digest=digest, name=name)
    return cast(IntactSource, rows[0]) if rows else None


def stored_source(graph: Graph, *, source: str) -> StoredSource | None:
    rows = graph.rows("sync/stored_source", source=source)
    return cast(StoredSource, rows[0]["source"]) if rows else None


def stored_tools(graph: Graph, *, source: str) -> list[StoredTool]:
    return cast(list[StoredTool], graph.rows("sync/stored_tools", source=source))


def stored_fields(graph: Graph, *, source: str) -> list[Row]:
    return graph.rows("sync/stored_fields", source=source)


def stored_resources(graph: Graph, *, source: str) -> list[Row]:
    return graph.rows("sync/stored_resources", source=source)


def entities(graph: Graph, *, sources: list[str]) -> dict[str, list[list[str]]]:
    """For each of these sources that exists, the name and the facts of each entity."""
    return {row["name"]: row["entities"] for row in graph.rows("sync/entities", sources=sources)} if sources else {}


def drawn_edges(graph: Graph, *, source: str) -> list[DrawnEdge]:
    return cast(list[DrawnEdge], graph.rows("sync/drawn_edges", source=source))


def entity_edges(graph: Graph, *, source: str) -> list[Row]:
    return graph.rows("sync/entity_edges", source=source)


def joins(graph: Graph) -> dict[str, str]:
    return {row["name"]: row["joins"] for row in graph.rows("sync/joins")}


def suggested_joins(graph: Graph, *, names: list[str]) -> list[Row]:
    """Each is an entity's `key` and `own_doubts`, with its `joins`."""
    return graph.rows("sync/suggested_joins", names=names)


def former_names(graph: Graph, *, source: str) -> dict[str, str]:
    return {row["former"]: row["name"] for row in graph.rows("sync/former_names", source=source)}


def taken_names(graph: Graph, *, names: list[str]) -> list[str]:
    return [row["name"] for row in graph.rows("sync/taken_names", names=names)]


def source(writer: Writer, *, source: str, properties: Row) -> None:
    writer.rows("sync/source", source=source, properties=properties)


def remove_source(writer: Writer, *, source: str) -> None:
    writer.rows("sync/remove_source", source=source)


def remove_edges(writer: Writer, *, ids: list[str]) -> None:
    if ids:
        writer.rows("sync/remove_edges", ids=ids)


def remove_fields(writer: Writer, *, keys: list[str]) -> None:
    if keys:
        writer.rows("sync/remove_fields", keys=keys)


def remove_resources(writer: Writer, *, source: str, kept: list[str]) -> None:
    writer.rows("sync/remove_resources", source=source, kept=kept)


def remove_tools(writer: Writer, *, names: list[str], remembered: list[str]) -> None:
    if names:
        writer.rows("sync/remove_tools", names=names, remembered=remembered)


def revive_tools(writer: Writer, *, names: list[str]) -> None:
    if names:
        writer.rows("sync/revive_tools", names=names)


def resources(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/resources", rows, source=source)


def fields(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/fields", rows, source=source)


def tools(writer: Writer, *, source: str, rows: list[Row]) -> None:
    writer.batches("sync/tools", rows, source=source)


def edges(writer: Writer, *, start: str, end: str, rows: list[Row]) -> None:
    """`start` and `end` are labels."""
    writer.batches(f"sync/edges_{start}_{end}".lower(), rows)


def doubts(writer: Writer, *, rows: list[Row]) -> None:
    writer.batches("sync/doubts", rows)


def join_sources(writer: Writer, *, names: list[str]) -> None:
    writer.rows("sync/join_sources", names=names)


def sum_up(writer: Writer) -> None:
    writer.rows("sync/sum_up")
