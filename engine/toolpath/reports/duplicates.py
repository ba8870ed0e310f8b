"""Tools of different sources that do nearly the same, between which a search and a model can only guess."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel

from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.embedding import Vectors
from toolpath_ingest.text.words import terms

_LEAST_LIKENESS = 0.3  # of the descriptions alone, which is enough only for two tools of one name and the same inputs
_LEAST_SIMILARITY = 0.68  # below it, most pairs of public MCP tools only share a topic
_NAME_SHARE = 0.2
_INPUT_SHARE = 0.15
_CANDIDATES = 8
_MOST_PER_TOOL = 3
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
        likeness = (vectors[block] @ vectors.T - baseline) / (1 - baseline)
        likeness[sources[block, None] == sources] = 0
        for tool, row in zip(tools[block], likeness, strict=True):
            twins = sorted(_twins(tool, tools, row), key=lambda twin: -twin.similarity)
            found.setdefault(tool.source, []).extend(twins[:_MOST_PER_TOOL])
    return {source: sorted(twins, key=lambda twin: -twin.similarity) for source, twins in found.items()}


def _twins(tool: ToolSchema, tools: list[ToolSchema], likeness: Vectors) -> Iterator[Duplicate]:
    close = np.flatnonzero(likeness >= _LEAST_LIKENESS)
    for index in close[np.argsort(-likeness[close])[:_CANDIDATES]]:
        other = tools[index]
        names, inputs = (
            _overlap(_name_terms(tool), _name_terms(other)),
            _overlap(_input_terms(tool), _input_terms(other)),
        )
        similarity = (1 - _NAME_SHARE - _INPUT_SHARE) * float(likeness[index])
        similarity += _NAME_SHARE * names + _INPUT_SHARE * inputs
        is_namesake = names == inputs == 1 and len(_name_terms(tool)) > 1  # every server has its own `search`
        if (similarity >= _LEAST_SIMILARITY or is_namesake) and _may_do_the_same(tool, other):
            yield Duplicate(
                tool=tool.name, other=other.name, other_source=other.source, similarity=round(similarity, 2)
            )


def _may_do_the_same(tool: ToolSchema, other: ToolSchema) -> bool:
    """Whether their actions agree, since `create_user` and `delete_user` are described much alike."""
    actions = {tool.metadata.ai_metadata.action, other.metadata.ai_metadata.action}
    if {tool.effect, other.effect} == {"read", "write"}:
        return False
    return len(actions) == 1 or actions <= set(_READS) or not actions.isdisjoint(("other", "execute"))


def _name_terms(tool: ToolSchema) -> set[str]:
    """Returns a name's terms, without the source's name that a catalog puts in front of a taken one."""
    return set(terms(tool.name)) - set(terms(tool.source))


def _input_terms(tool: ToolSchema) -> set[str]:
    inputs = [each for each in tool.metadata.api_contract.consumes if each.role == "data"]
    required = [each for each in inputs if each.required]
    return {term for each in required or inputs for term in terms(each.name)}


def _overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first or second else 1.0
