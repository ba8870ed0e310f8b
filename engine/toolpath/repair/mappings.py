"""Mappings from an output's name to a parameter's, which help a repair where the graph has no edge."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from toolpath.query.call import RESULT_CALL
from toolpath.query.parsing.formats import read_calls
from toolpath.query.references import references_in
from toolpath_cypher.queries import repair as queries
from toolpath_cypher.store import Writer


class Mapping(BaseModel):
    source_name: str
    target_name: str
    probability: float = Field(default=1.0, ge=0, le=1)


def cache_maps(sequences: Any) -> list[Mapping]:
    """A mapping for each reference in valid sequences whose field is not named as its parameter."""
    held = getattr(sequences, "data", sequences)  # a NESTFUL dataset
    calls = [call for each in (held if isinstance(held, list | tuple) else [held]) for call in read_calls(each)]
    return [
        Mapping(source_name=reference.contract_path, target_name=parameter)
        for call in calls
        for parameter, value in call.arguments.items()
        for reference in references_in(value)
        if call.name != RESULT_CALL and reference.contract_path not in ("", parameter)
    ]


def store(writer: Writer, mappings: list[Mapping]) -> None:
    """Stores them as edges between fields, for every later plan and repair."""
    by_target: dict[str, list[queries.StoredMapping]] = {}
    for mapping in mappings:
        stored = queries.StoredMapping(source_name=mapping.source_name, probability=mapping.probability)
        by_target.setdefault(mapping.target_name, []).append(stored)
    queries.store_mappings(writer, by_target=by_target)


def merge_maps(mappings: Iterable[Mapping]) -> list[Mapping]:
    """One mapping for each pair of names, with its highest probability."""
    merged: dict[tuple[str, str], Mapping] = {}
    for mapping in mappings:
        pair = mapping.source_name, mapping.target_name
        merged[pair] = max(merged.get(pair, mapping), mapping, key=lambda each: each.probability)
    return list(merged.values())
