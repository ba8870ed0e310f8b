"""What a repair asks of the graph. `tool` in a row is the `stored` fragment's map."""

from collections.abc import Mapping
from typing import TypedDict, cast

from toolpath_cypher.database import Row
from toolpath_cypher.store import Reader, Writer

Vector = list[float]
Only = Mapping[str, Mapping[str, bool]]


class SimilarTool(TypedDict):
    tool: Row
    meaning: float


class EarlierOutput(TypedDict):
    name: str
    path: str
    link: float
    is_banned: bool


NO_EDGE = EarlierOutput(name="", path="", link=0.0, is_banned=False)


class PathProducer(TypedDict):
    tool: Row
    is_linked: bool
    cosine: float
    score: float


class StoredMapping(TypedDict):
    source_name: str
    probability: float


def similar_tools(
    reader: Reader,
    *,
    vector: Vector,
    lucene: str,
    pairs: list[str],
    spelling_weight: float,
    baseline: float,
    only: Only,
) -> list[SimilarTool]:
    ask = {"vector": vector, "lucene": lucene, "pairs": pairs, "spelling_weight": spelling_weight}
    return cast(list[SimilarTool], reader.rows("repair/similar_tools", ask=ask, baseline=baseline, only=only))


def earlier_outputs(
    reader: Reader, consumer: str, parameter: str, paths: Mapping[str, list[str]], curated_link: float
) -> list[EarlierOutput]:
    """`paths` has the earlier tools, each with the paths of its result. Of two rows for one path, the later counts."""
    ask = {"consumer": consumer, "parameter": parameter, "paths": paths, "curated_link": curated_link}
    return cast(list[EarlierOutput], reader.rows("repair/earlier_outputs", ask=ask))


def producers_of_path(
    reader: Reader,
    *,
    consumer: str,
    parameter: str,
    paths: list[str],
    lucene: str,
    is_qualified: bool,
    vectors: list[Vector],
    linked_gain: float,
    only: Only,
) -> list[PathProducer]:
    ask = {"consumer": consumer, "parameter": parameter, "paths": paths, "lucene": lucene, "vectors": vectors}
    rows = reader.rows(
        "repair/producers_of_path", ask=ask, is_qualified=is_qualified, linked_gain=linked_gain, only=only
    )
    return cast(list[PathProducer], rows)


def store_mappings(writer: Writer, *, by_target: Mapping[str, list[StoredMapping]]) -> None:
    writer.rows("repair/store_mappings", by_target=by_target)
