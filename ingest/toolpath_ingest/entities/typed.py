"""GraphQL names the type of every object, so its entities need no guessing."""

from toolpath_ingest.entities.entity import Entities
from toolpath_ingest.entities.results import ResultObject
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import nouns


def add_types(results: list[tuple[ToolSchema, list[ResultObject]]], entities: Entities) -> None:
    """Each type with an id is an entity."""
    for tool, objects in results:
        for holder in objects if tool.metadata.graphql else ():
            for title in holder.titles if holder.has_id else ():
                entity = next(iter(entities.namesakes(nouns(title))), None) or entities.add(nouns(title))
                if len(holder.titles) == 1:
                    entities.learn(entity, holder)
