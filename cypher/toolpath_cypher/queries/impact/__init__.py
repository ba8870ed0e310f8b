"""What depends on the tools that a new version of a source would change."""

from typing import TypedDict, cast

from toolpath_cypher.queries.learn import LessonRow
from toolpath_cypher.store import Graph


class Offer(TypedDict):
    producer: str
    path: str
    is_lookup: bool


class Feed(Offer):
    parameter: str


class Version(TypedDict):
    """A source as it would be. `stranded.cypher` says what each member holds."""

    lost: dict[str, list[str]]
    removed: list[str]
    needs: dict[str, dict[str, list[str]]]
    offers: dict[str, list[Offer]]
    feeds: dict[str, list[Feed]]


class StrandedRow(TypedDict):
    tool: str
    parameter: str
    producers: list[str]
    remaining: list[str]


def stranded(graph: Graph, *, source: str, version: Version, sure: float) -> list[StrandedRow]:
    return cast(list[StrandedRow], graph.rows("impact/stranded", source=source, sure=sure, **version))


def lessons(graph: Graph, *, names: list[str]) -> list[LessonRow]:
    return [row["lesson"] for row in graph.rows("impact/lessons", names=names)]
