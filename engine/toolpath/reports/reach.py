"""Asks the planner whether a find by name reaches a key, and if not, which fact is missing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from toolpath.planning.binding.bound import BoundFind, SemiJoin
from toolpath.planning.explaining import scans_of
from toolpath.planning.routing.missing_facts import MissingFact, Shortfall, unlisted
from toolpath.planning.routing.route import NoRoute
from toolpath.planning.routing.router import Router
from toolpath.planning.routing.scope import CallScope
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.relations import parent_relation
from toolpath.planning.schema.signatures import Key
from toolpath.query.finds import Find
from toolpath.reports.snapshot import FieldInput, Snapshot, ToolSnapshot
from toolpath_ingest.jsonschema.learned import says_nothing


class Reached(NamedTuple):
    """A find that can be planned, its lookups in order, and the tools that could stand in for the last."""

    bound: BoundFind
    find: Find
    lookups: list[str]
    alternatives: list[str]


class Supply(NamedTuple):
    """The tools that surely give a parameter its value, all that may, and what a key that has no route lacks."""

    lookups: set[str]
    mentions: set[str]
    has_route: bool  # also with no lookup, where its name is its key
    missing: MissingFact | None


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._entities = snapshot.entities
        self._found: dict[Key, Reached | MissingFact] = {}

    def by_name(self, key: Key) -> Reached | MissingFact:
        """Returns a find by name that gives the key, alone or under a named parent, or else the missing fact."""
        if key not in self._found:
            entity = self._entities[key.entity]
            self._found[key] = self._unlisted(entity)  # this stands meanwhile, for an entity among its own parents
            plain = BoundFind(entity, name="NAME", find=Find(entity.key, name="NAME"))
            outcomes = [self._planned(plain, key)]
            if isinstance(outcomes[0], MissingFact):
                outcomes += self._under_parents(plain, key)
            missing = [each for each in outcomes if isinstance(each, MissingFact)]
            reached = (each for each in outcomes if isinstance(each, Reached))
            self._found[key] = next(reached, None) or min(missing, key=lambda each: each.shortfall)
        return self._found[key]

    def supply(self, tool: ToolSnapshot, take: FieldInput) -> Supply:
        """Returns the tools that supply a parameter. Links and unlinks count, and one that needs the value does not."""
        snapshot = self._snapshot

        def is_allowed(producer: str, path: str | None) -> bool:
            return producer != tool.name and not any(
                other.name == producer
                and ban["parameter"] in (None, take.parameter)
                and ban["path"] in (None, path or ban["path"])
                for other, ban in snapshot.edges_to("UNLINKED", tool.name)
            )

        links = snapshot.edges_to("FEEDS", tool.name)
        ways = [(each, edge, True) for each, edge in links if edge["parameter"] == take.parameter]
        for field in take.fields:
            for offered in (field, *snapshot.mapped.get(field, ())):
                ways += [
                    (each, edge, (edge["confidence"] or 1) > 0.5 and not (take.is_key and offered == field))
                    for each, edge in snapshot.edges_to("PRODUCES", offered)
                    if not any(own.is_required and offered in own.fields for own in each.inputs)
                ]
        ways = [(each, edge, is_sure) for each, edge, is_sure in ways if is_allowed(each.name, edge["path"])]
        lookups = {each.name for each, _, is_sure in ways if is_sure and each.effect != "write"}
        outcomes = [self.by_name(key) for key in take.keys]
        reached = [each for each in outcomes if isinstance(each, Reached)]
        lookups |= {
            name for each in reached for name in each.lookups[-1:] + each.alternatives if is_allowed(name, None)
        }
        has_route = bool(lookups) or any(not each.lookups for each in reached)
        missing = next((each for each in outcomes if isinstance(each, MissingFact) and not has_route), None)
        return Supply(lookups, {each.name for each, _, _ in ways} | lookups, has_route, missing)

    def _planned(self, bound: BoundFind, key: Key) -> Reached | MissingFact:
        try:
            rows = Router(self._entities, CallScope(may_ask=False)).to(bound, {key}).rows
        except NoRoute as failure:
            return failure.missing or self._unlisted(bound.entity)
        lookups = dict.fromkeys(each.invocation.signature.name for each in scans_of(rows)) if rows else ()
        assert bound.find is not None
        return Reached(bound, bound.find, [*lookups], [each.tool for each in rows.alternatives] if rows else [])

    def _under_parents(self, plain: BoundFind, key: Key) -> Iterator[Reached | MissingFact]:
        entity = plain.entity
        for nearest in filter(None, (each.signature.parent for each in entity.plain_lists)):
            if relation := parent_relation(self._entities, entity, self._entities[nearest.entity]):
                parent = self.by_name(nearest)
                if isinstance(parent, MissingFact):
                    yield replace(parent, shortfall=Shortfall.PARENT_UNLISTED)
                else:
                    find = Find(entity.key, name=plain.name, of=(parent.find,))
                    yield self._planned(replace(plain, where=(SemiJoin(relation, parent.bound),), find=find), key)

    def _unlisted(self, entity: Entity) -> MissingFact:
        undescribed = (
            each.name
            for each in self._snapshot.reads_about(entity)
            if says_nothing(each.schema.output_schema)
            and all(key.entity != entity.key for take in each.keys for key in take.keys)
        )
        return unlisted(entity.key, next(undescribed, None))
