"""Replacing all of a catalog's vectors with another model's."""

from typing import TypedDict, cast

from toolpath_cypher.store import Graph, Writer, batched


class Text(TypedDict):
    id: str
    text: str


def texts(graph: Graph) -> list[Text]:
    return cast(list[Text], graph.rows("reembed/texts"))


def model(writer: Writer, *, model: str, dimensions: int, baseline: float) -> None:
    writer.rows("reembed/model", model=model, dimensions=dimensions, baseline=baseline)


vectors = batched("reembed/vectors")
