"""Mappings from an output's name to a parameter's, which help a repair where the graph has no edge."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from toolpath.calls.formats import read_calls
from toolpath.calls.references import references_in


class Mapping(BaseModel):
    source_name: str
    target_name: str
    probability: float = Field(default=1.0, ge=0, le=1)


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
