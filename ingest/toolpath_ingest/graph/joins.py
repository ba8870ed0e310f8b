"""Joins between sources. A shared name only suggests one until it is stated."""

import json

from toolpath_cypher.queries import sync
from toolpath_cypher.queries.sync import SuggestedJoin
from toolpath_cypher.store import Writer
from toolpath_ingest.graph.maps.printing import yaml_lines
from toolpath_ingest.model import Json


def suggest_joins(writer: Writer, field_keys: list[str]) -> None:
    """Compare these fields with their namesakes, and give both entities of each likely join its doubts."""
    names = sorted({key.partition("/")[2] for key in field_keys})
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
