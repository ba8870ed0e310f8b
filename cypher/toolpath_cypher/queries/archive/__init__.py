"""A catalog's nodes and edges, page by page, for a dump and a load. An `id` is Neo4j's element id."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Reader, Writer


class Node(TypedDict):
    id: str
    labels: list[str]
    properties: Row


class DumpedEdge(TypedDict):
    start: str
    end: str
    type: str
    properties: Row


class NewNode(TypedDict):
    number: int
    properties: Row
    embedding: list[float] | None


def members(reader: Reader) -> list[str]:
    return [row["id"] for row in reader.rows("archive/members")]


def nodes(reader: Reader, *, ids: list[str]) -> list[Node]:
    return cast(list[Node], reader.rows("archive/nodes", ids=ids))


def edges(reader: Reader, *, ids: list[str]) -> list[DumpedEdge]:
    return cast(list[DumpedEdge], reader.rows("archive/edges", ids=ids))


def clear(writer: Writer, *, settings: Row) -> str:
    """Returns the Catalog node's id."""
    return str(writer.rows("archive/clear", settings=settings)[0]["id"])


def create_nodes(writer: Writer, *, label: str, rows: list[NewNode]) -> dict[int, str]:
    """Returns each node's id by its number in the dump."""
    return {row["number"]: row["id"] for row in writer.rows("archive/create_nodes", label=label, rows=rows)}


def create_edges(writer: Writer, *, rows: list[DumpedEdge]) -> None:
    writer.rows("archive/create_edges", rows=rows)
