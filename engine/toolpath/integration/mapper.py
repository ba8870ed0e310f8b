"""Computes mappings from the names in a catalog."""

from typing import Any

from toolpath.catalog import Catalog
from toolpath.repair.mappings import Mapping
from toolpath_ingest.inference.names import without_role
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.readers.sources import ReadOptions, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, canonical_model, load_embedder
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns


class Mapper:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._model = canonical_model(model)

    def compute_maps(self, catalog: Any, top_k: int = 1, threshold: float = 0.8) -> list[Mapping]:
        """Returns, for each parameter, the `top_k` outputs with another name whose cosine reaches `threshold`."""
        contracts = [tool.metadata.api_contract for tool in tools_of(catalog)]
        targets = sorted({each.name for own in contracts for each in own.consumes if each.role == "data"})
        sources = sorted({leaf_of(each.path) for own in contracts for each in own.produces} - {""})
        if not targets or not sources:
            return []
        offered, mappings = self._vectors(sources), []
        for target, vector in zip(targets, self._vectors(targets), strict=True):
            cosines = dict(zip(sources, (offered @ vector).tolist(), strict=True))
            close = [source for source, cosine in cosines.items() if cosine >= threshold and source != target]
            close = [source for source in close if not are_opposed(source, target)]  # `min_price` and `max_price`
            for source in sorted(close, key=cosines.__getitem__, reverse=True)[:top_k]:
                probability = round(min(1.0, max(0.0, cosines[source])), 4)
                mappings.append(Mapping(source_name=source, target_name=target, probability=probability))
        return mappings

    def _vectors(self, names: list[str]) -> Any:
        return load_embedder(self._model).embed([" ".join(without_role(nouns(name))) for name in names])


def tools_of(catalog: Any) -> list[ToolSchema]:
    if isinstance(catalog, Catalog):
        return catalog.tools()
    return [tool for source in read_sources(catalog, ReadOptions()) for tool in source.tools]
