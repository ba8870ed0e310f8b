"""GraphQL names the type of every object, so its entities need no guessing."""

from toolpath_ingest.inference.entity import Entities
from toolpath_ingest.inference.references import Reference
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import nouns


def add_types(results: list[tuple[ToolSchema, list[ResultObject]]], entities: Entities) -> None:
    """Each type with an id is an entity."""
    for tool, objects in results:
        for holder in objects if tool.metadata.graphql else ():
            for title in holder.titles if holder.has_id else ():
                entity = next(iter(entities.namesakes(nouns(title))), None) or entities.add(nouns(title))
                entity.is_type = True
                if len(holder.titles) == 1:
                    entities.learn(entity, holder)


def stated_kinds(tool: ToolSchema, place: str, entities: Entities) -> Reference | None:
    """Where the schema says whose ids an argument takes. Of these, only types that some result has are entities."""
    names = (tool.metadata.graphql or {}).get("kinds", {}).get(place.replace("[]", ""), ())
    found = [entity for name in names for entity in entities.namesakes(nouns(name))[:1]]
    return Reference(found, "schema") if found else None
