"""Outputs that may feed an input of another name, judged by embedding."""

from collections.abc import Iterator

import numpy as np

from toolpath_cypher.database import Row
from toolpath_ingest.graph.entity_rows import Edge
from toolpath_ingest.text.embedding import Vectors

_LEAST_SIMILARITY = 0.7
_MAPS_PER_FIELD = 2
_BLOCK = 512


def similar_fields(fields: list[Row], vectors: dict[str, Vectors], baseline: float) -> Iterator[Edge]:
    """For each plain input that nothing produces by name, the most alike outputs."""
    offered = [each for each in fields if each["text"] and each.get("produced")]
    wanted = [each for each in fields if each["text"] and each.get("consumed") and not each.get("produced")]
    if not offered:
        return
    matrix = np.stack([vectors[each["text"]] for each in offered])
    for start in range(0, len(wanted), _BLOCK):
        block = wanted[start : start + _BLOCK]
        scores = (np.stack([vectors[each["text"]] for each in block]) @ matrix.T - baseline) / (1 - baseline)
        for target, row in zip(block, scores, strict=True):
            close = sorted(np.flatnonzero(row >= _LEAST_SIMILARITY), key=lambda index: -row[index])
            fitting = [index for index in close if _types_agree(offered[index]["type"], target["type"])]
            for index in fitting[:_MAPS_PER_FIELD]:
                yield "MAPS_TO", offered[index]["key"], target["key"], "embedding", round(float(row[index]), 3)


def _types_agree(first: str | None, second: str | None) -> bool:
    return None in (first, second) or first == second or {first, second} == {"integer", "number"}
