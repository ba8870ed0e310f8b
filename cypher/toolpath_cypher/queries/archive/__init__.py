"""A catalog's nodes and edges, page by page, for a dump and a load. An `id` is Neo4j's element id."""

from toolpath_cypher.database import Row
from toolpath_cypher.store import Reader, Writer, batched


def members(reader: Reader) -> list[str]:
    return list(reader.rows("archive/members")[0]["ids"])


def nodes(reader: Reader, *, ids: list[str]) -> list[Row]:
    """Returns the `id`, `labels` and `properties` of each."""
    return reader.rows("archive/nodes", ids=ids)


def edges(reader: Reader, *, ids: list[str]) -> list[Row]:
    """Returns the `start`, `end`, `type` and `properties` of each, as `create_edges` takes them."""
    return reader.rows("archive/edges", ids=ids)


def clear(writer: Writer, *, settings: Row) -> str:
    """Returns the Catalog node's id."""
    return str(writer.rows("archive/clear", settings=settings)[0]["id"])


def create_nodes(writer: Writer, *, label: str, rows: list[Row]) -> dict[int, str]:
    """Returns each node's id by its number in the dump."""
    return {row["number"]: row["id"] for row in writer.rows("archive/create_nodes", label=label, rows=rows)}


create_edges = batched("archive/create_edges")
