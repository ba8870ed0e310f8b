"""Collects a source's entities, then binds its inputs and outputs."""

from dataclasses import dataclass

from toolpath_ingest.inference.addresses import Addresses, Placement
from toolpath_ingest.inference.entity import Entities
from toolpath_ingest.inference.grouping import group
from toolpath_ingest.inference.inputs import InputBinder
from toolpath_ingest.inference.old_names import document_of
from toolpath_ingest.inference.outputs import OutputBinder
from toolpath_ingest.inference.parts import confine_parts
from toolpath_ingest.inference.paths import Collections, is_view, place_of
from toolpath_ingest.inference.references import References
from toolpath_ingest.inference.results import objects_in
from toolpath_ingest.inference.semantics import annotate
from toolpath_ingest.inference.things import Things
from toolpath_ingest.inference.typed import add_types
from toolpath_ingest.inference.values import bind_values
from toolpath_ingest.model import Input, NestedInput, Output, ToolSchema
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class Inference:
    """What the graph needs beyond the tools' own contracts."""

    parents: dict[str, str]
    own_entities: set[str]  # the source describes these itself, so no other source supplies their keys
    placements: dict[int, Placement]

    def placement(self, each: Input | NestedInput) -> Placement:
        return self.placements.get(id(each), Placement())


def infer(tools: list[ToolSchema]) -> Inference:
    """Fill in each tool's effect and `ai_metadata`, and the `field` of its inputs and outputs.

    What an earlier inference found is replaced, so stored tools may go through it again.
    """
    for tool in tools:
        _unbind(tool)
        annotate(tool)
    results = [(tool, objects_in(tool.output_schema, nouns(tool.metadata.ai_metadata.resource))) for tool in tools]
    entities = Entities()
    collections = Collections(results)
    group(collections.all, entities)
    add_types(results, entities)
    things = Things(results, entities)
    references = References(entities, things)
    addresses = Addresses(entities, collections)
    for tool in tools:
        addresses.bind(tool)
    for place in {document_of(place_of(tool)): place_of(tool) for tool in tools}.values():
        things.admit_the_mentioned(place)
    InputBinder(entities, collections, addresses, things, references).bind(tools)
    things.close()
    outputs = OutputBinder(entities, collections, references)
    for tool, objects in results:
        outputs.bind(tool, objects)
        _name_resource(tool, collections)
    confine_parts(tools, entities)
    bind_values(tools)
    parents = {entity.name: entity.parent.name for entity in entities.by_name.values() if entity.parent}
    own = {entity.name for entity in entities.by_name.values() if entity.samples}
    return Inference(parents, own, addresses.placements)


def _unbind(tool: ToolSchema) -> None:
    contract = tool.metadata.api_contract
    for each in contract.consumes:
        each.field, each.confidence, each.other_fields, each.evidence = None, 0.0, [], None
        each.excludes = False
    contract.nested = []
    if any(each.field for each in contract.produces):
        types = {each.path: each.type for each in contract.produces}
        contract.produces = [Output(path=path, type=kind) for path, kind in types.items()]


def _name_resource(tool: ToolSchema, collections: Collections) -> None:
    """`/pulls/comments/{id}` acts on a pull's comment, and `/images/json` on images."""
    last = place_of(tool).rpartition("/")[2]
    if last.endswith("}"):
        served = [collection for collection, _ in collections.picked_by(tool)[-1:]]
    else:
        served = collections.served_by(tool) if is_view(last) else []
    for collection in served:
        if collection.entity and collection.is_home:
            tool.metadata.ai_metadata.resource = collection.entity.name
