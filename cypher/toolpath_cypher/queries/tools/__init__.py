"""Stored tools and sources, by name."""

from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph


class ToolKey(TypedDict):
    """A way to name a tool, whole and as `source/operation`."""

    text: str
    source: str
    operation: str


class SourceRow(TypedDict):
    name: str
    kind: str
    title: str
    origin: str
    origins: list[str]  # the last file and the last URL that it was read from
    joins: str | None  # JSON: what each of its references to other sources meant when it was written
    tools: int
    rules: int  # the RULES_VERSION that read it


def all_tools(graph: Graph, *, source: str | None) -> list[Row]:
    """Each is the `stored` fragment's map."""
    return [row["tool"] for row in graph.rows("tools/all", source=source)]


def definitions(graph: Graph, *, names: list[str]) -> dict[str, bytes]:
    return dict(graph.rows("tools/definitions", names=names)[0]["definitions"]) if names else {}


def vectors(graph: Graph, *, names: list[str]) -> dict[str, list[float]]:
    return {row["name"]: row["embedding"] for row in graph.rows("tools/vectors", names=names)} if names else {}


def by_key(graph: Graph, *, keys: list[ToolKey]) -> dict[str, list[Row]]:
    return {row["text"]: row["tools"] for row in graph.rows("tools/by_key", keys=keys)}


def tool_names(graph: Graph, *, keys: list[ToolKey]) -> dict[str, str]:
    return {row["key"]: row["name"] for row in graph.rows("tools/names", keys=keys)}


def sources(graph: Graph) -> list[SourceRow]:
    return cast(list[SourceRow], graph.rows("tools/sources"))
