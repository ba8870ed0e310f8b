"""Links and renames, which outlive a re-ingest."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph, Writer, batched


class Pair(TypedDict):
    producer: str
    parameter: str | None
    kind: str  # the edge's type


def links(graph: Graph, *, names: list[str]) -> list[Row]:
    """Returns the `producer`, `consumer`, `path` and `parameter` of each."""
    return graph.rows("curate/links", names=names)


def observations(graph: Graph, *, source: str) -> str | None:
    return next((row["observed"] for row in graph.rows("curate/observations", source=source)), None)


def stated_links(graph: Graph, *, source: str) -> list[Row]:
    return graph.rows("curate/stated_links", source=source)


def name_holders(graph: Graph, *, names: list[str]) -> list[Row]:
    return graph.rows("curate/name_holders", names=names)


def rename(writer: Writer, *, names: dict[str, str]) -> None:
    writer.rows("curate/rename", names=names)


def meeting_at(graph: Graph, *, source: str, key: str) -> dict[str, list[str]]:
    return graph.rows("curate/meeting_at", source=source, key=key)[0]


def settled_pairs(graph: Graph, *, consumer: str) -> list[Pair]:
    return cast(list[Pair], graph.rows("curate/settled_pairs", consumer=consumer))


def observed_link(writer: Writer, *, producer: str, consumer: str, parameter: str) -> None:
    writer.rows("curate/observed_link", producer=producer, consumer=consumer, parameter=parameter)


def forget_links(writer: Writer, *, name: str | None) -> list[str]:
    return [row["name"] for row in writer.rows("curate/forget_links", name=name)]


add_links = batched("curate/add_links")
