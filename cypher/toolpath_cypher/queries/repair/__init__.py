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
    reader: Reader, *, vector: Vector, lucene: str, pairs: list[str], baseline: float, only: Only
) -> list[SimilarTool]:
    rows = reader.rows("repair/similar_tools", vector=vector, lucene=lucene, pairs=pairs, baseline=baseline, only=only)
    return cast(list[SimilarTool], rows)


def earlier_outputs(
    reader: Reader, consumer: str, parameter: str, paths: Mapping[str, list[str]]
) -> list[EarlierOutput]:
    """`paths` has the earlier tools, each with the paths of its result. Of two rows for one path, the later counts."""
    rows = reader.rows("repair/earlier_outputs", consumer=consumer, parameter=parameter, paths=paths)
    return cast(list[EarlierOutput], rows)


def producers_by_field(
    reader: Reader, *, consumer: str, parameter: str, paths: list[str], lucene: str, vectors: list[Vector], only: Only
) -> list[Row]:
    """Each row has the `tool`, its `cosine`, and whether it `is_linked` to the consumer and `is_same_source`."""
    wanted = {"consumer": consumer, "parameter": parameter, "paths": paths}
    return reader.rows("repair/producers_by_field", **wanted, lucene=lucene, vectors=vectors, only=only)


def store_mappings(writer: Writer, *, by_target: Mapping[str, list[StoredMapping]]) -> None:
    writer.rows("repair/store_mappings", by_target=by_target)
