"""What the readiness and impact reports read of a stored catalog."""

from typing import Literal, TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.queries.learn import LessonRow
from toolpath_cypher.store import Graph


class ToolRow(TypedDict):
    tool: Row
    edges: list[Row]


class JoinRow(TypedDict):
    source: str
    subject: str
    other_source: str
    other: str
    evidence: str


def tools(graph: Graph, *, source: str) -> list[ToolRow]:
    return cast(list[ToolRow], graph.rows("reports/tools", source=source))


def joins(graph: Graph) -> list[JoinRow]:
    return cast(list[JoinRow], graph.rows("reports/joins"))


def guessed_effects(graph: Graph, *, source: str | None) -> dict[str, Literal["read", "write", "unknown"]]:
    return {row["name"]: row["effect"] for row in graph.rows("reports/guessed_effects", source=source)}


def lessons(graph: Graph, *, names: list[str]) -> list[LessonRow]:
    return [row["lesson"] for row in graph.rows("reports/lessons", names=names)]
