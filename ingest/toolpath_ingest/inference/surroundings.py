"""Collects a tool's context terms: those deep in its schemas, and those of related tools.

They let "overdue" or "locked out" find a tool whose own description never uses the word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from toolpath_ingest.inference.wording import subject_terms
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence, terms

_DEPTH = 2  # levels of properties; deeper ones describe other things
_PIECES = 300  # names, choices and sentences of one schema
_CHOICES = 15  # enough for states, and not for currencies
_VARIANTS = 4
_SENTENCE = 120
_FAMILY_TERMS = 100  # 30 gain nothing, and all of them no more than this


def context_terms(tools: Sequence[ToolSchema], own_terms: Sequence[str]) -> list[str]:
    """Returns each tool's context, given its `body_terms`. A family is the tools under one tag or first noun."""
    families = [(tool.tags or subject_terms(tool) or [""])[0] for tool in tools]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for family, own in zip(families, own_terms, strict=True):
        counts[family].update(set(own.split()))
    shared = {family: _commonest(count) for family, count in counts.items()}
    return [" ".join([*shared[family], *_details(tool)]) for tool, family in zip(tools, families, strict=True)]


def _commonest(count: Counter[str]) -> list[str]:
    return sorted(sorted(count, key=lambda term: (-count[term], term))[:_FAMILY_TERMS])


def _details(tool: ToolSchema) -> list[str]:
    inputs = islice(_pieces(tool.parameters, _DEPTH, described=True), _PIECES)
    outputs = islice(_pieces(tool.output_schema or {}, _DEPTH, described=False), _PIECES)
    return sorted({term for piece in {*inputs, *outputs} for term in _terms(piece)})


def _pieces(schema: Json, depth: int, *, described: bool) -> Iterator[str]:
    """Yields property names and enum values, level by level. With `described`, also the descriptions."""
    yield from (choice for choice in schema.get("enum", ())[:_CHOICES] if isinstance(choice, str))
    properties = schema.get("properties", {})
    yield from properties
    if described:
        yield from (child["description"] for child in properties.values() if "description" in child)
    alike = [schema.get("items"), *schema.get("anyOf", ())[:_VARIANTS]]
    for other in filter(None, alike):
        yield from _pieces(other, depth, described=described)
    if depth:
        for child in properties.values():
            yield from _pieces(child, depth - 1, described=described)


@lru_cache(maxsize=16384)  # an API repeats its fields in tool after tool
def _terms(piece: str) -> list[str]:
    return terms(first_sentence(piece, _SENTENCE))
