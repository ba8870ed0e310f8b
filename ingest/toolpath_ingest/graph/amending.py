"""Lays an overlay over a source's tools: learned shapes before inference, and everything else after it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from toolpath_ingest.graph.overlay import NO_FIELD, InputRule, Overlay, Passing
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.old_infer import Inference
from toolpath_ingest.inference.results import primary_of
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.learned import completed
from toolpath_ingest.jsonschema.schemas import join, leaves
from toolpath_ingest.model import Input, Json, NestedInput, Observed, Output, ToolSchema
from toolpath_ingest.readers.contract import outputs_of
from toolpath_ingest.text.words import nouns

Named = Mapping[str, ToolSchema]  # by stored name. A tool that is new to the catalog has none yet

_PASSED = 0.9  # seen to work, though perhaps only once
_PASSED_VALUE = 0.7  # as for a name: it can be looked up, and people may as well state it
_BY_NAME = 0.8  # an output that is called what a corrected field is called


def add_shapes(overlay: Overlay, named: Named) -> None:
    for name, shape in overlay.shapes.items():
        if tool := named.get(name):
            tool.metadata.observed = Observed(declared=tool.declared_output)
            _set_schema(tool, completed(tool.declared_output, shape))


def lift(tool: ToolSchema) -> None:
    """Take what was observed off a tool. All else that an overlay changed, the next inference replaces."""
    _set_schema(tool, tool.declared_output)
    tool.metadata.observed = None


def amend(overlay: Overlay, named: Named, tools: list[ToolSchema], inference: Inference) -> None:
    """Weaker evidence comes first, so that what people said has the last word."""
    for name in overlay.shapes.keys() & named.keys():
        _mark_observed(named[name])
    for passing in overlay.passings:
        if passing.producer in named and passing.consumer in named:
            _join(passing, named[passing.producer], named[passing.consumer], tools)
    name_of = {id(tool): name for name, tool in named.items()}
    for rule in sorted(overlay.inputs, key=lambda rule: (rule.within in named, len(rule.within or ""))):
        for tool in tools:
            if rule.covers(name_of.get(id(tool), ""), tool):
                _correct_input(rule, tool, inference)
    for output in overlay.outputs:
        if output.tool in named:
            _correct_output(named[output.tool], output.path, output.field)
    if overlay.merges:
        _merge_entities(overlay, tools, inference)
    for field in sorted({overlay.field(rule.field) for rule in overlay.inputs} - {NO_FIELD}):
        if not _is_produced(field, tools):
            _find_producers(field, tools)


def inputs_called(parameter: str, tool: ToolSchema) -> Iterator[Input]:
    return (each for each in tool.metadata.api_contract.consumes if parameter in (each.name, each.wire_name))


def places_called(parameter: str, tool: ToolSchema) -> Iterator[tuple[str, Json]]:
    """The values inside a tool's arguments that have this name, or stand at this place, with their schemas."""
    for place, schema in leaves(tool.parameters):
        if "." in place and parameter in (place, place.removesuffix("[]"), _last_name(place)):
            yield place, schema


def names_a_key(path: str) -> bool:
    return split_key(_last_name(path))[1] not in (None, "name")


def _set_schema(tool: ToolSchema, schema: Json | None) -> None:
    tool.output_schema = schema
    tool.metadata.api_contract.produces = outputs_of(schema)


def _take(each: Input, field: str | None, confidence: float, evidence: str | None) -> None:
    each.field, each.confidence, each.evidence, each.other_fields = field, confidence, evidence, []


def _mark_observed(tool: ToolSchema) -> None:
    declared_paths = {path for path, _ in leaves(tool.declared_output or {})}
    for output in tool.metadata.api_contract.produces:
        if output.field and output.path not in declared_paths:
            output.evidence = "observed"


def _join(passing: Passing, producer: ToolSchema, consumer: ToolSchema, tools: list[ToolSchema]) -> None:
    """Make the two ends one field, which joins the other tools of that field as well."""
    outputs = [each for each in producer.metadata.api_contract.produces if each.path == passing.path]
    taken = next(inputs_called(passing.parameter, consumer), None)
    if not outputs or taken is None:
        return
    given = max(outputs, key=lambda each: each.confidence)
    if taken.field is None or not (taken.is_key or _is_produced(taken.field, tools)):
        is_key = names_a_key(given.path)
        field = given.field or taken.field or "_".join(nouns(f"{consumer.name} {taken.name}"))
        _take(taken, field, _PASSED if is_key or taken.is_key else _PASSED_VALUE, "observed")
    assert taken.field is not None
    _bind(producer, given.path, taken.field, _PASSED, "observed")


def _correct_input(rule: InputRule, tool: ToolSchema, inference: Inference) -> None:
    _correct_nested(rule, tool)
    for each in inputs_called(rule.parameter, tool):
        former = each.field
        if rule.field == NO_FIELD:
            _take(each, None, 0.0, "manual")
        elif rule.field == former:
            each.confidence, each.evidence = 1.0, "manual"
        else:
            _take(each, rule.field, 1.0, "manual")
        # A child in the same URL now lies within the corrected field.
        for other in tool.metadata.api_contract.consumes:
            placement = inference.placement(other)
            scope = [each.field if name == former else name for name in placement.scope]
            inference.placements[id(other)] = replace(placement, scope=tuple(filter(None, scope)))


def _correct_nested(rule: InputRule, tool: ToolSchema) -> None:
    contract = tool.metadata.api_contract
    for place, schema in places_called(rule.parameter, tool):
        former = next((each for each in contract.nested if each.place == place), None)
        contract.nested = [each for each in contract.nested if each.place != place]
        if rule.field != NO_FIELD:
            contract.nested.append(
                NestedInput(
                    parameter=re.split(r"[.\[]", place)[0],
                    place=place,
                    required=former.required if former else False,
                    type=main_type(schema),
                    field=rule.field,
                    confidence=1.0,
                    evidence="manual",
                )
            )


def _correct_output(tool: ToolSchema, path: str, field: str) -> None:
    for output in tool.metadata.api_contract.produces:
        if output.path == path:
            output.field, output.confidence, output.evidence = None, 0.0, None
    if field != NO_FIELD:
        _bind(tool, path, field, 1.0, "manual")


def _bind(tool: ToolSchema, path: str, field: str, confidence: float, evidence: str) -> None:
    """Let a value be this field, beside any other that it is."""
    produces = tool.metadata.api_contract.produces
    there = [each for each in produces if each.path == path]
    if not there:
        return
    output = next((each for wanted in (field, None) for each in there if each.field == wanted), None)
    if output is None:
        produces.append(output := Output(path=path, type=there[0].type))
    output.field, output.confidence, output.evidence = field, max(confidence, output.confidence), evidence


def _merge_entities(overlay: Overlay, tools: list[ToolSchema], inference: Inference) -> None:
    for tool in tools:
        contract, about = tool.metadata.api_contract, tool.metadata.ai_metadata
        about.resource = overlay.entity(about.resource)
        inputs: list[Input | NestedInput] = [*contract.consumes, *contract.nested]
        for each in inputs:
            if each.field:
                each.field = overlay.field(each.field)
            others = dict.fromkeys(map(overlay.field, each.other_fields))
            each.other_fields = [name for name in others if name != each.field]
        for output in contract.produces:
            output.field = output.field and overlay.field(output.field)
    for key, placement in inference.placements.items():
        inference.placements[key] = replace(placement, scope=tuple(map(overlay.field, placement.scope)))
    parents = {child: overlay.entity(parent) for child, parent in inference.parents.items()}
    inference.parents.clear()
    for child, parent in parents.items():
        if child not in overlay.merges and child != parent:
            inference.parents[child] = parent


def _find_producers(field: str, tools: list[ToolSchema]) -> None:
    """Inference looked for no key that it did not know of. `hive.slug` is a hive's `slug`, or any `hive_slug`."""
    entity, _, key = field.partition(".")
    for tool in tools:
        contract = tool.metadata.api_contract
        if any(each.field == field and each.required for each in contract.consumes):
            continue
        holders = set(_objects_of(entity, tool))
        for path in [each.path for each in contract.produces]:
            name = nouns(_last_name(path))
            if name == nouns(f"{entity} {key}") or (name == nouns(key) and path.rpartition(".")[0] in holders):
                _bind(tool, path, field, _BY_NAME, "manual")


def _objects_of(entity: str, tool: ToolSchema) -> Iterator[str]:
    """The paths in a result at which things of this kind stand."""
    resource = tool.metadata.ai_metadata.resource
    if resource == entity and (primary := primary_of(tool.output_schema, nouns(resource))) is not None:
        yield primary
    for output in tool.metadata.api_contract.produces:
        kind, _, key = (output.field or "").partition(".")
        holder = output.path.rpartition(".")[0]
        if kind == entity and output.path == join(holder, key):  # its own key, not another thing's `hive_id`
            yield holder


def _is_produced(field: str, tools: list[ToolSchema]) -> bool:
    return any(each.field == field for tool in tools for each in tool.metadata.api_contract.produces)


def _last_name(path: str) -> str:
    return path.replace("[]", "").rpartition(".")[2]
