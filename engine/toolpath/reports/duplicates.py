"""Finds near-identical tools in different sources, which search and models cannot tell apart."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel

from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.embedding import Vectors
from toolpath_ingest.text.words import terms

_MIN_COSINE = 0.3  # of the descriptions. It suffices only for tools with the same name and inputs
_MIN_SIMILARITY = 0.68  # below it, most pairs of public MCP tools only share a topic
_NAME_WEIGHT = 0.2
_INPUT_WEIGHT = 0.15
_CANDIDATES = 8
_MAX_PER_TOOL = 3
_BLOCK = 256
_READS = ("get", "list", "search")


class Duplicate(BaseModel):
    """`similarity` runs up to 1, and weighs the descriptions, the names and the inputs."""

    tool: str
    other: str
    other_source: str
    similarity: float


def duplicates_among(tools: list[ToolSchema], vectors: Vectors, baseline: float) -> dict[str, list[Duplicate]]:
    """Returns each source's duplicates, the most alike first. `vectors` are the tools' own, in their order."""
    found: dict[str, list[Duplicate]] = {}
    sources = np.unique([tool.source for tool in tools], return_inverse=True)[1]
    for start in range(0, len(tools), _BLOCK):
        block = slice(start, start + _BLOCK)
        cosines = (vectors[block] @ vectors.T - baseline) / (1 - baseline)
        cosines[sources[block, None] == sources] = 0
        for tool, row in zip(tools[block], cosines, strict=True):
            duplicates = sorted(_duplicates_of(tool, tools, row), key=lambda each: -each.similarity)
            found.setdefault(tool.source, []).extend(duplicates[:_MAX_PER_TOOL])
    return {source: sorted(duplicates, key=lambda each: -each.similarity) for source, duplicates in found.items()}


def _duplicates_of(tool: ToolSchema, tools: list[ToolSchema], cosines: Vectors) -> Iterator[Duplicate]:
    close = np.flatnonzero(cosines >= _MIN_COSINE)
    for index in close[np.argsort(-cosines[close])[:_CANDIDATES]]:
        other = tools[index]
        names = _dice(_name_terms(tool), _name_terms(other))
        inputs = _dice(_input_terms(tool), _input_terms(other))
        similarity = (1 - _NAME_WEIGHT - _INPUT_WEIGHT) * float(cosines[index])
        similarity += _NAME_WEIGHT * names + _INPUT_WEIGHT * inputs
        has_same_signature = names == inputs == 1 and len(_name_terms(tool)) > 1  # every server has its own `search`
        if (similarity >= _MIN_SIMILARITY or has_same_signature) and _may_do_the_same(tool, other):
            yield Duplicate(
                tool=tool.name, other=other.name, other_source=other.source, similarity=round(similarity, 2)
            )


def _may_do_the_same(tool: ToolSchema, other: ToolSchema) -> bool:
    """Returns whether their actions agree, since `create_user` and `delete_user` are described much alike."""
    actions = {tool.metadata.ai_metadata.action, other.metadata.ai_metadata.action}
    if {tool.effect, other.effect} == {"read", "write"}:
        return False
    return len(actions) == 1 or actions <= set(_READS) or not actions.isdisjoint(("other", "execute"))


def _name_terms(tool: ToolSchema) -> set[str]:
    """Returns a name's terms, without the source prefix that a name clash adds."""
    return set(terms(tool.name)) - set(terms(tool.source))


def _input_terms(tool: ToolSchema) -> set[str]:
    inputs = [each for each in tool.metadata.api_contract.consumes if each.role == "data"]
    required = [each for each in inputs if each.required]
    return {term for each in required or inputs for term in terms(each.name)}


def _dice(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0
