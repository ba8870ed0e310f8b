"""Replacing all of a catalog's vectors with another model's."""

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer, batched


def texts(graph: Graph) -> list[Row]:
    """Returns the `id` and the `text` of each node with a vector."""
    return graph.rows("reembed/texts")


def model(writer: Writer, *, model: str, dimensions: int, baseline: float) -> None:
    writer.rows("catalog/update", settings={"model": model, "dimensions": dimensions, "baseline": baseline})


vectors = batched("reembed/vectors")
