"""What a gateway needs to know of a whole catalog."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer


class RosterRow(TypedDict):
    name: str
    source: str
    operation: str
    effect: str
    admitted: str | None  # the fingerprint that was admitted
    changed: Row | None  # the `stored` fragment's map


class Admission(TypedDict):
    name: str
    fingerprint: str


class Holding(TypedDict):
    source: str
    title: str
    tools: int
    guessed_reads: list[str]
    resources: list[str]


def roster(graph: Graph) -> list[RosterRow]:
    return cast(list[RosterRow], graph.rows("gateway/roster"))


def admit(writer: Writer, *, rows: list[Admission]) -> None:
    writer.rows("gateway/admit", rows=rows)


def holdings(graph: Graph, *, only: dict[str, dict[str, bool]], resources: int) -> list[Holding]:
    return cast(list[Holding], graph.rows("gateway/holdings", only=only, resources=resources))
