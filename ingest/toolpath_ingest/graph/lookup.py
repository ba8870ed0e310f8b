"""Looks up stored tools by name, operation or `source/operation`, and parses their nodes."""

import zlib
from collections.abc import Iterable
from functools import lru_cache

from toolpath_cypher.database import Row
from toolpath_cypher.errors import InputError, NotFoundError
from toolpath_cypher.queries import tools as queries
from toolpath_cypher.store import Graph
from toolpath_ingest.model import ToolSchema

_CACHED_TOOLS = 1024
_MAX_KEY = 1200
_READ = ("name", "first_name", "source", "effect", "effect_override", "definition")  # by `tool_from`


def tool_from(row: Row) -> ToolSchema:
    """Returns the tool of a node. Its name, source and effect are properties, since users may change them."""
    tool = ToolSchema.model_validate_json(zlib.decompress(row["definition"]))
    if row.get("effect_override") or row["effect"] != tool.effect:
        tool.effect_basis = "manual" if row.get("effect_override") else "guessed"
    tool.name, tool.source, tool.effect = row["name"], row["source"], row["effect"]
    tool.first_name = row.get("first_name")
    show_stated(tool)
    return tool


def show_stated(tool: ToolSchema) -> None:
    """Replaces the document's description and examples with the stated ones."""
    facts = tool.metadata.facts
    tool.description, tool.examples = facts.description or tool.description, facts.examples or tool.examples


class ToolCache:
    """Parses rows into ToolSchemas. Only parsing is cached: every name is looked up in the graph."""

    def __init__(self) -> None:
        self._parsed = lru_cache(_CACHED_TOOLS)(lambda *values: tool_from(dict(zip(_READ, values, strict=True))))

    def parse(self, row: Row) -> ToolSchema:
        return self._parsed(*map(row.get, _READ))

    def candidates(self, graph: Graph, keys: Iterable[str]) -> dict[str, list[ToolSchema]]:
        """Returns the tools that each key may mean: the one of that name, else those of that operation."""
        wanted = {key: key_parts(key) for key in keys}
        found = queries.by_key(graph, keys=[*wanted.values()]) if wanted else {}
        return {key: [self.parse(tool) for tool in found[parts["text"]]] for key, parts in wanted.items()}

    def one(self, graph: Graph, key: str) -> ToolSchema:
        return the_one(key, self.candidates(graph, [key])[key])


def key_parts(key: str) -> queries.ToolKey:
    if not isinstance(key, str):
        raise InputError(f"A tool is named by a string, not by {type(key).__name__}.")
    text = key[:_MAX_KEY].encode(errors="replace").decode()
    source, _, operation = text.partition("/")
    return {"text": text, "source": source, "operation": operation}


def the_one(key: str, candidates: list[ToolSchema]) -> ToolSchema:
    if not candidates:
        raise NotFoundError(f"The catalog has no tool {key[:200]!r}.")
    if len(candidates) > 1:
        names = ", ".join(f"{tool.name} (in {tool.source})" for tool in candidates[:8])
        raise InputError(f"{key!r} could be any of {names}. Use the tool's name.")
    return candidates[0]
