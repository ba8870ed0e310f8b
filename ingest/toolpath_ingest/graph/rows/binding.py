"""Writes the map into each tool's contract: its facts, and the field that each input and output is."""

import re
from functools import cache, cached_property

from toolpath_ingest.graph.maps.facts import WORDING, is_lacking, key_fields, name_fields, split
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import MergedMap
from toolpath_ingest.graph.maps.parameters import ToolsByName, input_at
from toolpath_ingest.graph.maps.resolving import NameResolver
from toolpath_ingest.inference.values import bind_values
from toolpath_ingest.model import Input, Json, NestedInput, Output, ToolSchema
from toolpath_ingest.model.map import NO_KEY, EntityFacts, ToolFacts
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.text.words import nouns

_SAMPLED_KEY = 0.65
_FOREIGN_KEY = 0.5
_PLAIN_INPUT = 0.55  # below the confidence of a key
_PASSED = 0.9  # seen to work, though perhaps only once


class ContractBinder:
    """Binds the tools of one source. If that is not callable, it has no entities and nothing is bound."""

    def __init__(self, merged: MergedMap, names: NameResolver) -> None:
        self.merged = merged
        self.names = names
        self.is_callable = merged.map.callable is not False
        self._keys_in_rows = cache(self._keys_of)
        self._identity = cache(self._identity_of)

    @cached_property
    def entities(self) -> dict[str, EntityFacts]:
        """The source's entities, with qualified references."""
        known = self.merged.map.entities if self.is_callable else {}
        return {name: self.names.final_entity(facts) for name, facts in known.items()}

    @cached_property
    def taken(self) -> dict[str, set[str]]:
        """The fields of each entity that some parameter takes."""
        parameters = (each for facts in self.merged.map.tools.values() for each in facts.parameters.values())
        taken: dict[str, set[str]] = {}
        for key in self.names.all_qualified([*{key for each in parameters for key in each.is_ or ()}]) or ():
            source, entity, path = split(self._local(key))
            if source is None:
                taken.setdefault(entity, set()).add(path)
        return taken

    def bind(self, tools: ToolsByName, passings: list[Passing]) -> None:
        for name, tool in tools.items():
            facts = self.names.final_tool(self.merged.map.tools.get(name) or ToolFacts())
            if not self.is_callable:
                facts = ToolFacts.model_validate(facts.model_dump(include={*WORDING, "effect"}))
            facts.effect = (self.merged.is_overridden(("tools", name, "effect")) and facts.effect) or tool.effect
            tool.metadata.facts = facts
            tool.metadata.entities = {rows.entity: self._identity(rows.entity) for rows in facts.returns or ()}
            _add_undocumented_paging(tool)
            self._bind_inputs(name, tool)
            self._bind_outputs(name, tool)
        if not self.is_callable:
            return
        bind_values(list(tools.values()))
        for passing in passings:
            if passing.producer in tools and passing.consumer in tools:
                _join_ends(passing, tools[passing.producer], tools[passing.consumer])
        for tool in tools.values():
            self._bind_stated_values(tool)

    def returns_evidence(self, name: str, tool: ToolSchema) -> str:
        evidence = self.merged.evidence_of(("tools", name, "returns"))
        return "probed" if evidence == "inferred" and tool.metadata.observed else evidence

    def _local(self, qualified: str) -> str:
        return qualified.removeprefix(f"{self.names.source}/")

    def _identity_of(self, name: str) -> EntityFacts:
        """Returns the facts of an entity that a run needs to name its rows and tell them apart."""
        entity = self.entities[name]
        own, parents = {*key_fields(entity), *name_fields(entity)}, tuple(f"{each}." for each in entity.within or ())
        fields = {
            path: facts
            for path, facts in entity.fields.items()
            if (facts.last_segment_of and path in own)
            or (facts.is_ and any(key.startswith(parents) for key in facts.is_))
        }
        return EntityFacts(key=entity.key, name=entity.name, within=entity.within, fields=fields)

    def _bind_inputs(self, name: str, tool: ToolSchema) -> None:
        for place, facts in tool.metadata.facts.parameters.items():
            argument = input_at(tool, place) if facts.is_ else None
            if argument is None or not facts.is_:
                continue
            field, *others = map(self._local, facts.is_)
            evidence = self.merged.evidence_of(("tools", name, "parameters", place, "is"))
            if place == argument.name:
                argument.field, argument.other_fields, argument.confidence = field, others, 1.0
                argument.evidence, argument.excludes = evidence, facts.op == "ne"
                continue
            kind = main_type(at_path(tool.parameters, place) or {})
            nested = NestedInput(
                parameter=argument.name,
                place=place + "[]" * (kind == "array"),
                required=argument.required
                and _is_required(tool.parameters["properties"][argument.name], place[len(argument.name) :]),
                type=kind,
                field=field,
                confidence=1.0,
                other_fields=others,
                excludes=facts.op == "ne",
                evidence=evidence,
            )
            tool.metadata.api_contract.nested.append(nested)

    def _bind_outputs(self, name: str, tool: ToolSchema) -> None:
        outputs, evidence = _Outputs(tool), self.returns_evidence(name, tool)
        for rows in tool.metadata.facts.returns or ():
            for path, field, is_own in self._keys_in_rows(rows.entity):
                if not is_lacking(rows.lacks, path):
                    confidence = _FOREIGN_KEY if not is_own else _SAMPLED_KEY if rows.covers == "some" else 1.0
                    at = join(rows.at, (rows.fields or {}).get(path, path))
                    outputs.bind(at, field, confidence, evidence, rows.given)

    def _keys_of(self, name: str) -> list[tuple[str, str, bool]]:
        """Returns each key in an entity's rows: its path, its field, and whether it is the entity's own."""
        fields, own = self.entities[name].fields, [*key_fields(self.entities[name]), *sorted(self.taken.get(name, ()))]
        keys = [(path, f"{name}.{path}", True) for path in dict.fromkeys(own)]
        keys += [(path, self._local(key), False) for path, facts in fields.items() for key in facts.is_ or ()]
        return [key for key in keys if not (key[0] in fields and fields[key[0]].last_segment_of)]

    def _bind_stated_values(self, tool: ToolSchema) -> None:
        facts = tool.metadata.facts
        for each in tool.metadata.api_contract.consumes:
            if each.name in facts.parameters and (plain := facts.parameters[each.name].plain) and not each.is_key:
                each.field, each.confidence = (None, 0.0) if plain == NO_KEY else (plain, _PLAIN_INPUT)
                each.evidence = "stated"
        for path, reference in facts.outputs.items():
            for output in tool.metadata.api_contract.produces:
                if output.path == path and reference == NO_KEY:
                    output.field, output.confidence, output.evidence, output.selector = None, 0.0, None, None
            found = self.names.qualified(reference)
            if reference != NO_KEY and (found or split(reference)[0] is None):
                _Outputs(tool).bind(path, self._local(found or reference), 1.0, "stated", None)


def _add_undocumented_paging(tool: ToolSchema) -> None:
    paging = tool.metadata.facts.paging
    if not (paging and paging.in_):
        return
    for name, kind in ((paging.parameter, "string" if paging.by == "cursor" else "integer"), (paging.size, "integer")):
        if name and input_at(tool, name) is None:
            location = paging.in_ if tool.metadata.openapi else "argument"
            added = Input(name=name, wire_name=name, location=location, type=kind, is_undocumented=True)
            tool.metadata.api_contract.consumes.append(added)
            tool.parameters = tool.parameters | {"properties": tool.parameters["properties"] | {name: {"type": kind}}}


class _Outputs:
    def __init__(self, tool: ToolSchema) -> None:
        self._tool = tool
        self._at: dict[str, list[Output]] = {}
        for output in tool.metadata.api_contract.produces:
            self._at.setdefault(output.path, []).append(output)

    def bind(self, path: str, field: str, confidence: float, evidence: str, selector: Json | None) -> None:
        """Binds the output at a path to a field. One path may be bound to several."""
        there = self._at.setdefault(path, [])
        output = next((each for wanted in (field, None) for each in there if each.field == wanted), None)
        if output is None:
            if not there and evidence != "stated" and at_path(self._tool.output_schema, path) is None:
                return
            there.append(output := Output(path=path, type=there[0].type if there else None))
            self._tool.metadata.api_contract.produces.append(output)
        if confidence >= output.confidence:
            output.field, output.confidence, output.evidence, output.selector = field, confidence, evidence, selector


def _is_required(schema: Json, path: str) -> bool:
    """Returns whether a schema requires every step of a path."""
    for name in re.findall(r"\[\]|[^.\[]+", path):
        if name != "[]" and name not in schema.get("required", ()):
            return False
        schema = schema.get("items", {}) if name == "[]" else schema.get("properties", {}).get(name, {})
    return True


def _join_ends(passing: Passing, producer: ToolSchema, consumer: ToolSchema) -> None:
    """Binds both ends of a passed value to one field, which also joins the other tools of that field."""
    outputs = [each for each in producer.metadata.api_contract.produces if each.path == passing.path]
    taken = input_at(consumer, passing.parameter)
    if not outputs or taken is None:
        return
    if taken.field is None:
        given = next((each.field for each in outputs if each.evidence == "name"), None)
        taken.field = given or "_".join(nouns(f"{consumer.name} {taken.name}"))
        taken.confidence, taken.evidence = _PLAIN_INPUT, "probed"
    _Outputs(producer).bind(outputs[0].path, taken.field, _PASSED, "probed", None)
