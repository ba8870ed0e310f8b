"""What a readiness report needs of a stored catalog, with all that was curated and observed."""

from typing import Literal, TypedDict

from toolpath_cypher.store import Graph

_PAGE = 200


class Wanted(TypedDict):
    """`place` is the parameter's name, or a place inside it."""

    tool: str
    parameter: str
    place: str


class Supply(TypedDict):
    producer: str
    path: str
    confidence: float
    writes: bool


def supplies(graph: Graph, *, inputs: list[Wanted], limit: int) -> dict[tuple[str, str], list[Supply]]:
    """By tool and place."""
    found = {}
    for start in range(0, len(inputs), _PAGE):
        for row in graph.rows("readiness/supplies", inputs=inputs[start : start + _PAGE], limit=limit):
            found[row["tool"], row["place"]] = row["supplies"]
    return found


def guessed_effects(graph: Graph, *, source: str | None) -> dict[str, Literal["read", "write", "unknown"]]:
    return {row["name"]: row["effect"] for row in graph.rows("readiness/guessed_effects", source=source)}
