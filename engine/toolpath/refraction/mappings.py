"""Mappings from an output's name to a parameter's, which help a repair where the graph has no edge."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from toolpath.references import references_in
from toolpath.refraction.formats import read_calls
from toolpath_ingest.embedding import DEFAULT_MODEL, canonical_model, load_embedder
from toolpath_ingest.entities.names import without_role
from toolpath_ingest.words import nouns


class Mapping(BaseModel):
    source_name: str
    target_name: str
    probability: float = Field(default=1.0, ge=0, le=1)


class Mapper:
    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._model = canonical_model(model)

    def compute_maps(self, catalog: Any, top_k: int = 1, threshold: float = 0.8) -> list[Mapping]:
        """For each parameter, the `top_k` outputs of another name whose cosine with it reaches `threshold`."""
        from toolpath.refraction.refractor import tools_of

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


def cache_maps(sequences: Any) -> list[Mapping]:
    """A mapping for each reference in valid sequences whose field is not named as its parameter."""
    held = getattr(sequences, "data", sequences)  # a NESTFUL dataset
    return [
        Mapping(source_name=path, target_name=parameter)
        for sequence in (held if isinstance(held, list | tuple) else [held])
        for call in read_calls(sequence)
        if call.name != "var_result"
        for parameter, value in call.arguments.items()
        for reference in references_in(value)
        if (path := reference.contract_path) and path != parameter
    ]


def merge_maps(mappings: Iterable[Mapping]) -> list[Mapping]:
    """One mapping for each pair of names, with its highest probability."""
    merged: dict[tuple[str, str], Mapping] = {}
    for mapping in mappings:
        pair = mapping.source_name, mapping.target_name
        merged[pair] = max(merged.get(pair, mapping), mapping, key=lambda each: each.probability)
    return list(merged.values())
