"""Finds the tools and entities that a change of stated facts affects, so that only their rows are written again.

Every fact that the other modules of this package read must be compared here. A property test checks that the result
equals a full rewrite.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from toolpath_ingest.graph.maps.facts import member_of
from toolpath_ingest.graph.maps.layers import Passing
from toolpath_ingest.graph.maps.merging import MergedMap
from toolpath_ingest.graph.maps.tools import Tools
from toolpath_ingest.graph.rows.binding import ContractBinder
from toolpath_ingest.graph.rows.entities import doubts_by_entity
from toolpath_ingest.model.map import EntityFacts, FactPath, Facts, ToolFacts


@dataclass(frozen=True)
class WriteScope:
    """Tools in the document's order, and entities. None means every entity, including deleted ones."""

    tools: list[str]
    entities: list[str] | None = None


def changed_members(old: MergedMap, new: MergedMap) -> list[FactPath]:
    """Returns the source itself, and each tool and entity whose facts or evidence differ."""
    restated = {member_of(path) for path, _ in old.evidence.items() ^ new.evidence.items()}
    members: list[FactPath] = [()]
    for section in ("entities", "tools"):
        was, now = getattr(old.map, section), getattr(new.map, section)
        names = (name for name in was | now if (section, name) in restated or _differ(was.get(name), now.get(name)))
        members += [(section, name) for name in names]
    return members


def scope_of(before: ContractBinder, after: ContractBinder, tools: Tools, passings: list[Passing]) -> WriteScope:
    """Returns what differs between two maps of a source. It needs HTTP operations, which bind independently."""
    old, new = before.merged, after.merged
    has_moved = cache(lambda reference: before.names.qualified(reference) != after.names.qualified(reference))
    members = set(changed_members(old, new))

    entities = {member[1] for member in members if member[:1] == ("entities",)}
    rebound = {name for name in entities if _differ(old.map.entities.get(name), new.map.entities.get(name), "also")}
    rebound |= {name for name, facts in new.map.entities.items() if any(map(has_moved, _named_by_entity(facts)))}
    entities |= rebound
    rebound |= {name for name in before.taken | after.taken if before.taken.get(name) != after.taken.get(name)}
    was, now = doubts_by_entity(old), doubts_by_entity(new)
    entities |= {name for name in was | now if was.get(name) != now.get(name)}

    names = {member[1] for member in members if member[:1] == ("tools",)}
    for name, facts in new.map.tools.items():
        if any(rows.entity in rebound for rows in facts.returns or ()) or any(map(has_moved, _named_by_tool(facts))):
            names.add(name)
    if old.merges != new.merges:
        names |= {
            name for name, head in tools.headers.items() if old.renamed(head.resource) != new.renamed(head.resource)
        }
    passers = {name for each in passings for name in (each.producer, each.consumer)}
    if names & passers:  # a passed value binds both of its tools
        names |= passers
    return WriteScope([name for name in tools if name in names], sorted(entities))


def _differ(old: Facts | None, new: Facts | None, *ignored: str) -> bool:
    """Returns whether the facts differ as they are stored, where order counts and `1` is not `true`."""
    if old is None or new is None or old is new:
        return old is not new
    return old.model_dump_json(exclude={*ignored}) != new.model_dump_json(exclude={*ignored})


def _named_by_entity(facts: EntityFacts) -> Iterator[str]:
    yield from (*(facts.within or ()), *(facts.belongs_to or ()))
    yield from (key for field in facts.fields.values() if field.is_ for key in field.is_)


def _named_by_tool(facts: ToolFacts) -> Iterator[str]:
    yield from facts.outputs.values()
    yield from (key for parameter in facts.parameters.values() for key in parameter.is_ or ())
