"""What the map says about a tool, and the arguments with which a probe calls it."""

import itertools
from functools import cached_property
from typing import Any

from toolpath_ingest.graph.maps.facts import entity_of
from toolpath_ingest.inference.places import Argument, arguments_of
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import Paging, ParameterFacts, Returns
from toolpath_ingest.model.paths import with_value
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.secrets import SECRET_WORDS
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import singular

Keys = dict[str, Any]  # values by `source/entity.field`
Places = dict[str, list[str]]  # the keys that each parameter accepts

MAX_CALLS = 6  # for the values that together lift a list's default filters

_DISPLAY_PREFIXES = ("include", "show", "with", "is", "has", "only")
_USUAL_SIZE = 100  # asked for where no largest size is known


class ProbedTool:
    """A bound tool. `returns` is the entry for its outermost rows. If it has none, its `entity` is empty."""

    def __init__(self, schema: ToolSchema) -> None:
        self.schema, self.name, self.facts = schema, schema.name, schema.metadata.facts
        self.paging = self.facts.paging or Paging()
        self.returns = min(self.facts.returns or [Returns(entity="")], key=lambda each: each.at.count("[]"))
        self.entity = self.returns.entity and f"{schema.source}/{self.returns.entity}"
        self.is_list = "[]" in self.returns.at
        # It claims to list every row under its keys.
        self.is_full_list = self.is_list and self.returns.covers == "all" and not (self.returns.as_ or self.returns.own)
        self.arguments = arguments_of(schema)
        required = {each.place for each in self.arguments if each.is_required}
        self.required_keys: Places = {
            place: facts.is_
            for place, facts in self.facts.parameters.items()
            if facts.is_ and (place in required or facts.required) and facts.widest is None and facts.value is None
        }
        self.parents = [entity_of(names[0]) for names in self.required_keys.values()]

    def parameter(self, place: str) -> ParameterFacts:
        return self.facts.parameters.get(place) or ParameterFacts()

    @cached_property
    def missing_values(self) -> list[str]:
        """The required parameters for which a probe has no value."""
        return [place for place, values in self._fixed_values().items() if values == [None]]

    def calls(self, keys: Keys, *, paged: bool = False) -> list[Json]:
        """Returns the arguments that together read every row under these keys. `paged` asks for large pages."""
        values = self._fixed_values()
        if paged and self.paging.size and (self.is_list or not self.entity):
            values[self.paging.size] = [self.paging.max or _USUAL_SIZE]
        for place, names in self.required_keys.items():
            key, form = next(keys[name] for name in names if name in keys), self.parameter(place).form
            is_text = form or self._type_at(place) == "string"
            values[place] = [(form or "{}").replace("{}", str(key)) if is_text else key]
        choices = itertools.islice(itertools.product(*values.values()), MAX_CALLS + 1)
        return [self.with_values({}, dict(zip(values, each, strict=True))) for each in choices]

    def with_values(self, arguments: Json, values: Json) -> Json:
        """Returns the arguments with these values set. A single value for a list parameter is wrapped in a list."""
        for place, value in values.items():
            takes_list = self._type_at(place) == "array" and not isinstance(value, list)
            arguments = with_value(arguments, place, [value] if takes_list else value, self.schema.parameters)
        return arguments

    def _type_at(self, place: str) -> Any:
        return (at_path(self.schema.parameters, place) or {}).get("type")

    def _fixed_values(self) -> dict[str, list[Any]]:
        """Returns the values to send for each parameter that is not a required key. None marks an unknown one."""
        paged = {self.paging.parameter: self.paging.first, self.paging.size: _USUAL_SIZE}
        objects = [name for name in self.schema.required if self.schema.inputs.get(name, {}).get("properties")]
        values: dict[str, list[Any]] = {name: [{}] for name in objects}
        for each in self.arguments:
            known = self.parameter(each.place)
            if known.widest is not None:
                values[each.place] = known.widest if isinstance(known.widest, list) else [known.widest]
            elif known.value is not None and not str(known.value).startswith("$"):
                values[each.place] = [known.value]
            elif (each.is_required or known.required) and each.place not in self.required_keys:
                offered = (paged.get(each.place), each.schema.get("default"), *each.choices[:1])
                values[each.place] = [next((value for value in offered if value is not None), None)]
        return values | {place: [value] for place, value in (self.returns.given or {}).items()}


def is_harmless(argument: Argument) -> bool:
    """Returns whether a probe may set a parameter. `mark_read` could write, and `show_secrets` could leak."""
    actions = {*map(ACTION_OF.get, argument.words)} - {None, *READ_ACTIONS}
    only_shows = not actions or argument.words[0] in _DISPLAY_PREFIXES
    return only_shows and SECRET_WORDS.isdisjoint(map(singular, argument.words))


def is_flag(argument: Argument) -> bool:
    return argument.type == "boolean" and is_harmless(argument)
