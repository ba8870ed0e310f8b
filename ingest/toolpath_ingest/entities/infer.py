"""Collects a source's entities, then binds its inputs and outputs."""

from dataclasses import dataclass

from toolpath_ingest.entities.entity import Entities
from toolpath_ingest.entities.inputs import InputBinder, Placement
from toolpath_ingest.entities.names import title_noun
from toolpath_ingest.entities.outputs import OutputBinder
from toolpath_ingest.entities.paths import PathEntities, place_of
from toolpath_ingest.entities.results import objects_in
from toolpath_ingest.entities.semantics import annotate
from toolpath_ingest.entities.values import bind_values
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class Inference:
    """What the graph needs beyond the tools' own contracts."""

    parents: dict[str, str]
    own_entities: set[str]  # the source describes these itself, so no other source supplies their keys
    placements: dict[int, Placement]

    def placement(self, each: Input) -> Placement:
        return self.placements.get(id(each), Placement())


def infer(tools: list[ToolSchema]) -> Inference:
    """Fill in each tool's effect and `ai_metadata`, and the `field` of its inputs and outputs."""
    for tool in tools:
        annotate(tool)
    results = [(tool, objects_in(tool.output_schema, nouns(tool.metadata.ai_metadata.resource))) for tool in tools]
    entities = Entities()
    paths = PathEntities(results, entities)
    things = {
        noun
        for _, objects in results
        for holder in objects
        if holder.depth == 0 and ("id",) in holder.members
        for noun in (title_noun(holder.title), holder.key)
    }
    inputs = InputBinder(entities, paths, tools, things)
    for tool in tools:
        inputs.bind_path(tool)
    for tool in tools:
        inputs.bind_rest(tool)
    outputs = OutputBinder(entities, paths)
    for tool, objects in results:
        outputs.bind(tool, objects)
        picks, about = paths.picks[id(tool)], tool.metadata.ai_metadata
        if picks and place_of(tool).endswith("}") and picks[-1][0].entity and picks[-1][0].is_home:
            about.resource = picks[-1][0].entity.name
    bind_values(tools)
    parents = {entity.name: entity.parent.name for entity in entities.by_name.values() if entity.parent}
    own = {entity.name for entity in entities.by_name.values() if entity.samples}
    return Inference(parents, own, inputs.placements)
