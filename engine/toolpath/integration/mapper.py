"""Computes mappings from the names in a catalog."""

from typing import Any

import numpy as np

from toolpath.catalog import Catalog
from toolpath.repair.mappings import Mapping
from toolpath_ingest.entities.names import without_role
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.readers.sources import ReadOptions, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, canonical_model, load_embedder
from toolpath_ingest.text.words import nouns


class Mapper:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._model = canonical_model(model)

    def compute_maps(self, catalog: Any, top_k: int = 1, threshold: float = 0.8) -> list[Mapping]:
        """For each parameter, the `top_k` outputs of another name whose cosine with it reaches `threshold`."""
        contracts = [tool.metadata.api_contract for tool in tools_of(catalog)]
        targets = sorted({each.name for contract in contracts for each in contract.consumes if each.role == "data"})
        sources = sorted(
            {each.path.replace("[]", "").rpartition(".")[2] for c in contracts for each in c.produces} - {""}
        )
        if not targets or not sources:
            return []
        embedder = load_embedder(self._model)
        wanted, offered = (
            embedder.embed([" ".join(without_role(nouns(name))) for name in names]) for names in (targets, sources)
        )
        mappings = []
        for target, vector in zip(targets, wanted, strict=True):
            scores = offered @ vector
            close = [
                at
                for at in sorted(np.flatnonzero(scores >= threshold), key=lambda at: -scores[at])
                if sources[at] != target
            ]
            mappings += [
                Mapping(
                    source_name=sources[at], target_name=target, probability=round(float(np.clip(scores[at], 0, 1)), 4)
                )
                for at in close[:top_k]
            ]
        return mappings


def tools_of(catalog: Any) -> list[ToolSchema]:
    if isinstance(catalog, Catalog):
        return catalog.tools()
    return [tool for source in read_sources(catalog, ReadOptions()) for tool in source.tools]
