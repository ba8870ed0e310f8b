"""The values that the caller knows before any call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolpath.planning.plan import Origin
from toolpath.planning.sources import Constant
from toolpath.query.references import literal
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class KnownValues:
    entities: Mapping[str, Any] = field(default_factory=dict)
    memory: Mapping[str, Any] = field(default_factory=dict)
    context: Mapping[str, Any] = field(default_factory=dict)

    def value_for(self, tool: ToolSchema, parameter: str, field: str | None) -> Constant | None:
        """Returns the value known by the parameter's name in any spelling, or by its field's, such as `movie.id`."""
        own = nouns(parameter)
        spellings = (own, nouns(field or ""), nouns(f"{tool.metadata.ai_metadata.resource} {parameter}"))
        is_bare = any(each.is_generic for each in tool.metadata.api_contract.consumes if each.name == parameter)
        for origin, key, value in self._values:
            is_member = "." in key and not is_bare and nouns(key.rpartition(".")[2]) == own
            if key == parameter or (nouns(key) and nouns(key) in spellings) or is_member:
                return Constant(literal(value), origin, f"{origin} {key}")
        return None

    @cached_property
    def _values(self) -> list[tuple[Origin, str, Any]]:
        sources: dict[Origin, Mapping[str, Any]] = {
            "entity": self.entities,
            "memory": self.memory,
            "context": self.context,
        }
        return [(origin, *pair) for origin, values in sources.items() for pair in _flattened(values)]


def _flattened(values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((key, value) for key, value in values.items() if value is not None)
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", member) for inner, member in value.items() if member is not None)
