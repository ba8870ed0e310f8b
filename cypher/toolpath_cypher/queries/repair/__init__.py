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
    rows = reader.rows(
        "repair/similar_tools",
        vector=vector,
        lucene=lucene,
        pairs=pairs,
        spelling_weight=spelling_weight,
        baseline=baseline,
        only=only,
    )
    return cast(list[SimilarTool], rows)


def earlier_outputs(
    reader: Reader, consumer: str, parameter: str, paths: Mapping[str, list[str]], curated_link: float
) -> list[EarlierOutput]:
    """`paths` has the earlier tools, each with the paths of its result. Of two rows for one path, the later counts."""
    rows = reader.rows(
        "repair/earlier_outputs", consumer=consumer, parameter=parameter, paths=paths, curated_link=curated_link
    )
    return cast(list[EarlierOutput], rows)


def store_mappings(writer: Writer, *, by_target: Mapping[str, list[StoredMapping]]) -> None:
    writer.rows("repair/store_mappings", by_target=by_target)
