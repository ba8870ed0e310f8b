"""Ranking tools for a request, and what the best of them need."""

from typing import NotRequired, TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Graph


class Probe(TypedDict):
    """One request, as `fragments/candidates.cypher` and `fragments/signals.cypher` read it."""

    position: int
    share: float  # of its probabilities that its hits score
    vector: list[float]
    lucene: str
    scale: float  # the BM25 score that counts as 1
    terms: dict[str, bool]
    given: list[str]  # what the name of a field has, as `_project.`, if it is of a thing that the request gives
    plurals: list[str]
    words: list[str]
    places: list[str]
    action: str | None
    verbs: list[str]
    wrongEffect: str | None
    unaskedVariants: list[str]  # the last terms of headlines that mark a variant which the request does not ask for
    boosts: dict[str, float]  # by tool name; a boost of 0 only makes its tool a candidate


class SearchScope(TypedDict):
    """What the caller may see. `tagged` is a full-text query for a tag filter's tools."""

    only: dict[str, dict[str, bool]]
    tagged: str | None


class Tuning(SearchScope):
    """The numbers of `weights/finding.py`."""

    baseline: float
    shadow: list[str]  # lessons that count as promoted
    signals: list[str]
    weights: list[tuple[float, float]]  # of each signal, among HTTP operations and among functions
    fitWeights: dict[str, float]
    fitBias: float
    limits: dict[str, float]
    shares: dict[str, float]
    textOptions: dict[str, int]


class Match(TypedDict):
    signals: dict[str, float]
    boost: float


class Ranked(Match):
    operation: str
    lookup: str | None
    tool: Row
    probability: float


class ProbeMatch(Match):
    probe: int


class Edge(TypedDict):
    edge: str
    tool: str
    field: NotRequired[str | None]


class Found(TypedDict):
    tool: Row
    score: float
    match: ProbeMatch | None
    vias: list[Edge]
    tokens: int
    terms: str


class Need(TypedDict):
    tool: Row
    tokens: int
    via: Edge


class OutlineRow(TypedDict):
    name: str
    title: str
    tools: int
    entities: list[str]


def rank(graph: Graph, tuning: Tuning, probe: Probe, *, rows: int) -> list[Ranked]:
    return list(graph.rows("find/rank", probe=probe, rows=rows, **tuning)[0]["ranking"])


def search(
    graph: Graph, tuning: Tuning, probes: list[Probe], rows: int, *, named: bool, indirect: bool
) -> tuple[list[Found], list[tuple[str, str]]]:
    """The hits, and each related tool's name with its hit's.

    `named` says that the prompt has a name to search for, and `indirect` that it may be another thing's.
    """
    (answer,) = graph.rows("find/search", probes=probes, rows=rows, named=named, indirect=indirect, **tuning)
    return answer["hits"], answer["related"]


def needs(graph: Graph, tuning: Tuning, probe: Probe, names: list[str], *, named: bool) -> list[Need]:
    return cast(list[Need], graph.rows("find/needs", names=names, probe=probe, named=named, **tuning))


def siblings(graph: Graph, *, name: str) -> dict[str, int]:
    """By name, how many nouns of their paths differ."""
    return {row["name"]: row["distance"] for row in graph.rows("find/siblings", name=name)}


def entities(graph: Graph) -> list[str]:
    return list(graph.rows("find/entities")[0]["names"])


def overview(graph: Graph, scope: SearchScope, *, entities: int) -> list[OutlineRow]:
    return cast(list[OutlineRow], graph.rows("find/overview", entities=entities, **scope))
