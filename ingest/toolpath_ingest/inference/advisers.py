"""Finds the tools that supply another's inputs where results have no schema, as on most MCP servers.

A plan cannot bind a path in such a result, but a model can read the value from it, so search returns the adviser too.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, words

Evidence = Literal["named", "finder", "described"]

_MOST_ADVISERS = 2
_MOST_CANDIDATES = 4  # with more, the evidence singles none out
_WRAPPERS = {"", "result", "result[]"}  # the schema that an SDK gives to a result of any type
_IDENTIFIER = re.compile(r"[\w-]+", re.ASCII)
_RETURNS = re.compile(r"\bReturns?:(.{0,300})", re.DOTALL)


@dataclass(frozen=True)
class Advice:
    adviser: ToolSchema
    parameter: str
    evidence: Evidence


class Advisers:
    """An index of one source's tools that describe no result."""

    def __init__(self, tools: list[ToolSchema]) -> None:
        self._produced = {each.field for tool in tools for each in tool.metadata.api_contract.produces if each.field}
        self._by_name: dict[str, ToolSchema] = {}
        self._finders: dict[str, list[ToolSchema]] = defaultdict(list)
        self._returning: dict[str, list[ToolSchema]] = defaultdict(list)
        for tool in tools:
            is_undescribed = all(each.path in _WRAPPERS for each in tool.metadata.api_contract.produces)
            if is_undescribed and not tool.metadata.openapi:
                self._add(tool)

    def of(self, tool: ToolSchema) -> Iterator[Advice]:
        if not (self._by_name or self._finders or self._returning):
            return
        for each in tool.metadata.api_contract.consumes:
            for evidence, candidates in self._candidates(tool, each):
                others = [other for other in candidates[: _MOST_CANDIDATES + 2] if other is not tool]
                if 0 < len(others) <= _MOST_CANDIDATES:
                    yield from (Advice(other, each.name, evidence) for other in others[:_MOST_ADVISERS])
                    break

    def _add(self, tool: ToolSchema) -> None:
        inputs = tool.metadata.api_contract.consumes
        if len(words(tool.operation)) > 1:  # a single word, such as `search`, is in any prose
            self._by_name[tool.operation] = tool
        if tool.metadata.ai_metadata.action in ("search", "list") and not any(map(_is_needed_key, inputs)):
            for noun in set(nouns(tool.operation)):
                self._finders[noun].append(tool)
        if tool.effect != "write" and (returns := _RETURNS.search(tool.description)):
            taken = {noun for each in inputs for noun in nouns(each.name)}
            for noun in set(nouns(returns[1])) - taken - GENERIC:
                self._returning[noun].append(tool)

    def _candidates(self, tool: ToolSchema, each: Input) -> Iterator[tuple[Evidence, list[ToolSchema]]]:
        """Yields the possible advisers for an input, by the strongest evidence first."""
        description = tool.inputs.get(each.name, {}).get("description", "")
        names = dict.fromkeys(_IDENTIFIER.findall(description))
        yield "named", [self._by_name[name] for name in names if name in self._by_name]
        if each.required and each.field and each.field not in self._produced:
            if _is_needed_key(each):
                yield "finder", self._finders.get(re.split("[._]", each.field)[0], [])
            for noun in nouns(each.name)[-1:]:
                yield "described", self._returning.get(noun, [])


def _is_needed_key(each: Input) -> bool:
    return each.required and each.is_key
