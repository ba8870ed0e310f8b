"""Replacing all of a catalog's vectors with another model's."""

from typing import Any, TypedDict, cast

from toolpath_cypher.store import Graph, Writer


class Text(TypedDict):
    id: str
    text: str


def texts(graph: Graph) -> list[Text]:
    return cast(list[Text], graph.rows("reembed/texts"))


def vectors(writer: Writer, *, by_id: dict[str, Any]) -> None:
    writer.batches("reembed/vectors", [{"id": node, "embedding": vector} for node, vector in by_id.items()])


def model(writer: Writer, *, model: str, dimensions: int, baseline: float) -> None:
    writer.rows("reembed/model", model=model, dimensions=dimensions, baseline=baseline)
