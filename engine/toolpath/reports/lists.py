"""What one tool's rows are good for in a find, and the fact that would make them serve."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolpath.reports.snapshot import Take, Tool
from toolpath_ingest.graph.maps.facts import entity_of, short
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FactPath, ParameterFacts, Returns
from toolpath_ingest.model.paths import join
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical


@dataclass(frozen=True)
class Lack:
    """The fact that an entity lacks, with a guess at its value. Of several, the lowest `rank` is nearest to a route."""

    entity: str
    rank: int
    message: str
    path: FactPath
    guess: Any


def is_plain(tool: Tool, rows: Returns) -> bool:
    return tool.effect == "read" and rows.covers != "some" and not rows.as_


def takes_own_key(key: str, tool: Tool, rows: Returns) -> bool:
    return rows.covers == "one" and any(entity_of(field) == key for take in tool.keys for field in take.fields)


def may_list(tool: Tool, key: str) -> bool:
    if any(entity_of(field) == key for take in tool.keys for field in take.fields):
        return False
    about = tool.schema.metadata.ai_metadata
    return canonical(about.resource) == canonical(short(key)) and says_nothing(tool.schema.output_schema)


def nearest_first(tool: Tool) -> list[Take]:
    """Its required keys, from the end of its path, where the rows' own parent stands."""
    inputs = tool.schema.metadata.api_contract.consumes
    in_path = re.findall(r"\{([^{}]+)\}", tool.schema.operation)
    ordered = sorted(
        inputs, key=lambda each: in_path.index(each.wire_name) if each.wire_name in in_path else len(in_path)
    )
    positions = {each.name: at for at, each in enumerate(ordered)}
    return sorted(tool.keys, key=lambda take: -positions.get(take.place, len(positions)))


def unsound(key: str, tool: Tool, rows: Returns) -> Lack | None:
    if rows.covers == "some":
        return Lack(key, 5, f"{tool.name} covers only some. If it has them all:", *restated(tool, rows))
    if rows.as_:
        message = f'{tool.name} serves only `"as": "{rows.as_}"`. If it has them all:'
        return Lack(key, 6, message, *restated(tool, rows))
    if tool.effect != "read":
        return Lack(key, 1, f"{tool.name} may write. If it only reads:", ("tools", tool.name, "effect"), "read")
    return None


def uncallable(key: str, tool: Tool, rows: Returns, names: list[str]) -> Lack | None:
    """What keeps a find from calling a sound list. `names` are the fields that its name matches, if it has one."""
    parameters = tool.schema.metadata.facts.parameters
    searches = [place for place, facts in parameters.items() if names and {*names} <= {*(facts.searches or ())}]
    if rows.covers == "matches" and not searches:
        if not names:
            return Lack(key, 6, f"{tool.name} only searches. If it also lists them all:", *restated(tool, rows))
        place = next((place for place, facts in parameters.items() if facts.searches), "PARAMETER")
        message = f"{tool.name} serves a `search`, but no `name`. If it looks in {', '.join(names)}:"
        return Lack(key, 2, message, ("tools", tool.name, "parameters", place, "searches"), names)
    filters = [place for place, facts in parameters.items() if [facts.filters] == names and facts.op != "ne"]
    given = {*searches, *filters, *(rows.given or ()), *(take.place for take in tool.keys)}
    for place in _unfilled(tool):
        if place not in given and not any(each.startswith((f"{place}.", f"{place}[")) for each in given):
            message = f"{tool.name} requires `{place}`, so a find must give it in `where`. Or state its value:"
            return Lack(key, 1, message, ("tools", tool.name, "parameters", place, "value"), "VALUE")
    return None


def restated(tool: Tool, rows: Returns, **changes: Any) -> tuple[FactPath, list[Json]]:
    """A tool's `returns` with these rows changed, by default to cover all. A stated list replaces the whole list."""
    changed = rows.model_copy(update=changes or {"covers": "all", "as_": None})
    others = [
        each for each in tool.schema.metadata.facts.returns or () if (each.entity, each.at) != (rows.entity, rows.at)
    ]
    return ("tools", tool.name, "returns"), [each.model_dump(exclude_none=True) for each in (changed, *others)]


def _unfilled(tool: Tool) -> Iterator[str]:
    """The required parameters that neither the map, the schema nor paging gives a value."""
    facts = tool.schema.metadata.facts
    paged = (facts.paging.parameter, facts.paging.size) if facts.paging else ()
    stated = (place for place, each in facts.parameters.items() if each.required)
    for place in (*_without_default(tool.schema.parameters, ""), *stated):
        own = facts.parameters.get(place, ParameterFacts())
        if place not in paged and own.value is None and own.widest is None:
            yield place


def _without_default(schema: Json, outer: str) -> Iterator[str]:
    for name in schema.get("required", ()):
        inner = schema.get("properties", {}).get(name, {})
        if main_type(inner) == "object":
            yield from _without_default(inner, join(outer, name))
        elif inner.get("default") is None and len(inner.get("enum", ())) != 1:
            yield join(outer, name)
