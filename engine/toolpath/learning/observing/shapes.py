"""Turns real results into schemas that hold only field names and types."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from toolpath.learning.observing.recent import values_in
from toolpath_cypher.errors import LimitError
from toolpath_ingest.graph.maps.layers import Observations
from toolpath_ingest.jsonschema.data_keys import People, without_data_keys
from toolpath_ingest.jsonschema.learned import beyond, completed, says_nothing, widened
from toolpath_ingest.jsonschema.shapes import schema_of_value
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import leaves
from toolpath_ingest.text.words import nouns

MAX_SHAPE_CHARACTERS = 100_000

_SELECTORS = frozenset(
    "field column property attribute select include expand metric sort order type kind object".split()
)


def shape_of(data: Any, arguments: Json, known: Collection[str] = (), people: People = lambda _: set()) -> Json | None:
    """Returns a result's schema without its data keys, or None if it is empty. `known` are the API's own words."""
    sent = {part.strip() for text in _strings_in(arguments) for part in (text, *re.split(r"[,|;]", text))}
    values = sent.union(_strings_in(data))
    return schema_of_value(without_data_keys(data, sent, values, known, people)) if data else None


def _strings_in(value: Any) -> Iterator[str]:
    """Yields each string that is data. Those in `fields=["id"]` or `{"type": "card", "card": {}}` name real fields."""
    for path, each in values_in(value):
        if isinstance(each, str) and each != leaf_of(path) and _SELECTORS.isdisjoint(nouns(leaf_of(path))):
            yield each


def vocabulary_of(tools: Iterable[ToolSchema]) -> set[str]:
    """Returns the words of the tools' names, parameters and declared results, which the catalog holds already."""
    names = set()
    for tool in tools:
        contract = tool.metadata.api_contract
        names |= {tool.name, *(path for path, _ in leaves(tool.parameters))}
        names.update(leaf_of(each.path) for each in contract.produces if not tool.metadata.observed)
    return {word for name in names for word in nouns(name)}


def described_words(tool: ToolSchema) -> set[str]:
    """Returns the words of a tool's prose and declared result. Other tools' prose is left out: examples name people."""
    declared = [path for path, _ in leaves(tool.declared_output or {})]
    return {*nouns(" ".join([tool.summary, tool.description, *declared]))}


def add_shape(observed: Observations, tool: ToolSchema, shape: Json) -> list[str]:
    """Widens a tool's observed shape by that of one result, and returns the paths that are new."""
    declared = tool.declared_output
    new = shape if declared is None or says_nothing(declared) else beyond(shape, declared)
    if new is None:
        return []
    known = observed.shapes.get(tool.name)
    wider = widened(known, new) if known else new
    if len(json.dumps(wider)) > MAX_SHAPE_CHARACTERS:
        raise LimitError(
            f"The shape of {tool.name}'s results is past the limit of {MAX_SHAPE_CHARACTERS:,} characters."
        )
    observed.shapes[tool.name] = wider
    # A path through what has proved to be a map holds one of its keys.
    left = dict(leaves(completed(declared, observed.shapes[tool.name])))
    observed.passings = [each for each in observed.passings if each.producer != tool.name or each.path in left]
    paths = {each.path for each in tool.metadata.api_contract.produces}
    return [path for path in left if path not in paths]
