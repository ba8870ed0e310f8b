"""Joins between sources. A shared name only suggests one, and a stated one outlives the absence of either end."""

import json

from toolpath_cypher.queries import sync
from toolpath_cypher.queries.sync import SuggestedJoin
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.maps.facts import Flat, key_of, references, with_tool_names
from toolpath_ingest.graph.maps.printing import yaml_lines
from toolpath_ingest.graph.stored import Stored
from toolpath_ingest.model import Json


def suggest_joins(writer: Writer, names: list[str]) -> None:
    """Compare the fields of these names across sources, and give both entities of each likely join its doubts."""
    sync.join_sources(writer, names=names)
    rows = [
        {"key": row["key"], "doubts": json.dumps([*json.loads(row["own_doubts"]), *map(doubt_of, row["joins"])])}
        for row in sync.suggested_joins(writer, names=names)
    ]
    sync.doubts(writer, rows=rows)


def doubt_of(join: SuggestedJoin) -> Json:
    source, offered, place = join["source"], join["offered"], join["place"]
    return {
        "reason": f"No tool of {source} returns what its {place} takes. By its name it may be {offered}.",
        "yaml": "\n".join(yaml_lines(source, {"parameters": {place: {"is": offered}}})),
        "path": ["tools", join["tool"], "parameters", place, "is"],
    }


def kept_joins(stored: Stored) -> Flat:
    """The stated facts that name another source, with those of the entities that they are about."""
    foreign, stated = set(stored.foreign_references()), stored.layers.stated
    kept = {path for path, value in stated.items() if foreign.intersection(references({path: value}))}
    entities = {path[1] for path in kept if path[0] == "entities"}
    for path, value in stated.items():
        is_of_entity = path[0] == "entities" and path[1] in entities
        if is_of_entity or (key_of(path) == "returns" and any(rows["entity"] in entities for rows in value)):
            kept.add(path)
    first_names = {row["name"]: row["first_name"] for row in stored.tools}
    return with_tool_names({path: value for path, value in stated.items() if path in kept}, first_names)
