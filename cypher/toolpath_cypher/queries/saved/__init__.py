"""Saved plans: the tools that they call, and the flows that they declare."""

from typing import NamedTuple

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer


class PlanEdge(NamedTuple):
    """A CALLS edge from a plan, or a FEEDS edge that it declares, which alone has a path and a parameter."""

    plan: str
    start: str
    end: str
    path: str | None
    parameter: str | None


def callers(graph: Graph, *, names: list[str]) -> list[Row]:
    """Each is the `stored` fragment's map."""
    return [row["plan"] for row in graph.rows("saved/callers", names=names)]


def edges(graph: Graph) -> list[PlanEdge]:
    return [PlanEdge(**row) for row in graph.rows("saved/edges")]


def replace_edges(writer: Writer, *, edges: list[PlanEdge]) -> None:
    writer.rows("saved/delete_edges")
    writer.rows("saved/create_edges", rows=[edge._asdict() for edge in edges])
