"""Whether a find by name reaches an entity, by the planner's rules, and if not, which fact is missing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from toolpath.reports.lists import (
    Lack,
    is_plain,
    may_list,
    nearest_first,
    restated,
    takes_own_key,
    uncallable,
    unsound,
)
from toolpath.reports.snapshot import Entity, Snapshot, Take, Tool
from toolpath_ingest.graph.maps.completing import is_lacking, key_fields, name_fields
from toolpath_ingest.graph.maps.facts import entity_of, short, split
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import ParameterFacts, Returns

_LONGEST_CHAIN = 4


@dataclass(frozen=True)
class Route:
    """`tools` are the lookups in order. `known` are the fields that each row then has, its parents' too."""

    tools: tuple[str, ...]
    known: frozenset[str]
    find: Json


class Supply(NamedTuple):
    """The tools that surely give a parameter its value, all that may, and what a key that has no route lacks."""

    lookups: set[str]
    mentions: set[str]
    has_route: bool  # also with no lookup, where its name is its key
    lack: Lack | None


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[tuple[str, bool, int], list[Route | Lack]] = {}

    def routes(self, *fields: str, by_name: bool = True, depth: int = 0) -> list[Route] | Lack:
        """The routes that give these keys, the best first: for one row of their entity by name, or for all."""
        key = entity_of(fields[0])
        if (task := (key, by_name, depth)) not in self._found:
            self._found[task] = [*self._outcomes(*task)]
        routes = sorted((each for each in self._found[task] if isinstance(each, Route)), key=_cost)
        lacks = [each for each in self._found[task] if isinstance(each, Lack)]
        if giving := [each for each in routes if each.known.issuperset(fields)]:
            return giving
        if routes and routes[0].tools:
            lacks.append(
                self._unshown(key, routes[0].tools[-1], next(each for each in fields if each not in routes[0].known))
            )
        return min(lacks, key=lambda lack: lack.rank)

    def supply(self, tool: Tool, take: Take) -> Supply:
        """Links and unlinks count, and a tool that needs a value does not supply it."""
        snapshot = self._snapshot

        def is_allowed(producer: str, path: str | None) -> bool:
            return producer != tool.name and not any(
                other.name == producer
                and ban["parameter"] in (None, take.parameter)
                and ban["path"] in (None, path or ban["path"])
                for other, ban in snapshot.edges_to("UNLINKED", tool.name)
            )

        ways = [
            (each, edge, True)
            for each, edge in snapshot.edges_to("FEEDS", tool.name)
            if edge["parameter"] == take.parameter
        ]
        for field in take.fields:
            for offered in (field, *snapshot.mapped.get(field, ())):
                ways += [
                    (each, edge, (edge["confidence"] or 1) > 0.5 and not (take.is_key and offered == field))
                    for each, edge in snapshot.edges_to("PRODUCES", offered)
                    if not any(own.is_required and offered in own.fields for own in each.takes)
                ]
        ways = [(each, edge, is_sure) for each, edge, is_sure in ways if is_allowed(each.name, edge["path"])]
        lookups = {each.name for each, _, is_sure in ways if is_sure and each.effect != "write"}
        outcomes = [self.routes(field) for field in take.fields] if take.is_key else []
        routes = [route for each in outcomes if isinstance(each, list) for route in each]
        lookups |= {name for route in routes for name in route.tools[-1:] if is_allowed(name, None)}
        has_route = bool(lookups) or any(not route.tools for route in routes)
        lack = next((each for each in outcomes if isinstance(each, Lack) and not has_route), None)
        return Supply(lookups, {each.name for each, _, _ in ways} | lookups, has_route, lack)

    def _entity(self, key: str) -> Entity:
        return self._snapshot.entities.get(key) or Entity()

    def _outcomes(self, key: str, by_name: bool, depth: int) -> Iterator[Route | Lack]:
        entity = self._entity(key)
        names = (entity.facts.name or key_fields(entity.facts)[:1]) if by_name else []
        shown = [f"{key}.{path}" for path in (name_fields(entity.facts) or names)] if by_name else []
        lists = [(tool, rows) for tool, rows in entity.accesses if not takes_own_key(key, tool, rows)]
        has_more = any(is_plain(*each) and (each[1].covers != "one" or each not in lists) for each in entity.accesses)
        for tool, rows in lists if depth <= _LONGEST_CHAIN else ():
            if rows.covers != "one" or (tool.keys and not (has_more or rows.as_ or rows.own)):  # a parent's only one
                lack = unsound(key, tool, rows) or uncallable(key, tool, rows, names)
                found = lack or self._under_parents(key, tool, rows, by_name, depth)
                unshown = [each for each in shown if each not in found.known] if isinstance(found, Route) else []
                yield self._unshown(key, tool.name, unshown[0]) if unshown else found
        for path in (entity.facts.name or ()) if by_name else ():  # a name that is a key needs no lookup
            yield Route((), self._with_reads(key, {f"{key}.{path}"}), {"find": key, "name": "NAME"})
        yield self._unlisted(key)

    def _shown(self, key: str, rows: Returns) -> set[str]:
        """The fields that these rows show, and those of their parents that their foreign keys hold."""
        facts = self._entity(key).facts
        paths = [path for path in (*facts.fields, *key_fields(facts)) if not is_lacking(rows.lacks, path)]
        parents = (*(facts.within or ()), *(facts.belongs_to or ()))
        targets = (each for path in paths if path in facts.fields for each in facts.fields[path].is_ or ())
        return {*(f"{key}.{path}" for path in paths), *(each for each in targets if entity_of(each) in parents)}

    def _with_reads(self, key: str, known: set[str]) -> frozenset[str]:
        """With what a read of each row would add."""
        reads = [
            self._shown(key, rows)
            for tool, rows in self._entity(key).accesses
            if is_plain(tool, rows) and takes_own_key(key, tool, rows)
            if all(known.intersection(take.fields) for take in tool.keys)
        ]
        return frozenset(known.union(*reads))

    def _unshown(self, key: str, name: str, field: str) -> Lack:
        tool, owner, path = self._snapshot.tools[name], entity_of(field), split(field)[2]
        if owner != key:
            message = f"The rows of {name} do not say their {short(field)}. If a field holds it:"
            return Lack(key, 2, message, ("entities", short(key), "fields", "PATH", "is"), [field])
        rows = next(rows for each, rows in self._entity(key).accesses if each is tool)
        lacks = [each for each in rows.lacks or () if each != path] or None
        message = f"The rows of {name} lack `{path}`. If they spell it otherwise:"
        return Lack(key, 2, message, *restated(tool, rows, fields={path: "PATH"}, lacks=lacks))

    def _unlisted(self, key: str) -> Lack:
        rows = [{"entity": short(key), "at": "PATH[]", "covers": "all"}]
        for tool in self._snapshot.tools.values():
            if tool.effect == "read" and key.startswith(f"{tool.source}/") and may_list(tool, key):
                message = f"{tool.name} may list them, but its result is not described. Observe it, or state:"
                return Lack(key, 7, message, ("tools", tool.name, "returns"), rows)
        join = "`parameters: {NAME: {is: SOURCE/ENTITY.KEY}}`"
        message = f"No read lists them. If the key is another entity's, state {join}. If a tool does list them:"
        return Lack(key, 8, message, ("tools", "TOOL", "returns"), rows)

    def _under_parents(self, key: str, tool: Tool, rows: Returns, by_name: bool, depth: int) -> Route | Lack:
        """Every parent is scanned where that adds up to all rows. Otherwise the find names the nearest under `of`."""
        route = Route((tool.name,), frozenset(), {"find": key, "name": "NAME"})
        takes = nearest_first(tool)
        for take in takes:
            if route.known.intersection(take.fields):
                continue
            parent = entity_of(take.fields[0])
            kin = self._kin(parent)
            wanted = [take.fields[0], *(each.fields[0] for each in takes if entity_of(each.fields[0]) in kin)]
            belongs = f"{tool.name} lists those of one {short(parent)}. If each has one:"
            lack = Lack(key, 3, belongs, ("entities", short(key), "belongs_to"), [parent])
            found: list[Route] | Lack = lack
            if self._adds_up(key, tool, take, parent):
                found = self.routes(*wanted, by_name=False, depth=depth + 1)
            is_named = isinstance(found, Lack) and by_name and take is takes[0] and parent != key
            found = self.routes(*wanted, depth=depth + 1) if is_named else found
            if isinstance(found, Lack):
                return replace(found, rank=4) if found.entity != key else lack
            above = next((each for each in found if tool.name not in each.tools), None)
            if above is None:
                return lack
            of = {"of": above.find} if is_named else {}
            kept = {each for each in above.known if entity_of(each) != key}
            route = Route((*above.tools, *route.tools), route.known | kept, route.find | of)
        return replace(route, known=self._with_reads(key, self._shown(key, rows) | route.known))

    def _kin(self, key: str) -> list[str]:
        """An entity, its parents and theirs."""
        found = [key]
        for each in found:  # which grows meanwhile
            facts = self._entity(each).facts
            found += [parent for parent in (*(facts.within or ()), *(facts.belongs_to or ())) if parent not in found]
        return found

    def _adds_up(self, key: str, tool: Tool, take: Take, parent: str) -> bool:
        """Whether a list, read under every parent, has every row."""
        entity = self._entity(key)
        within, belongs_to = entity.facts.within or [], entity.facts.belongs_to or []
        if parent == key or within or belongs_to:
            return parent != key and (within == [parent] or (parent in belongs_to and parent not in within))
        lists = [each for each, rows in entity.accesses if is_plain(each, rows) and not takes_own_key(key, each, rows)]
        parents = {entity_of(nearest_first(each)[0].fields[0]) for each in lists if each.keys}
        filters = tool.schema.metadata.facts.parameters.get(take.place, ParameterFacts()).filters
        always_there = [
            "[]" not in path and not facts.nullable
            for path, facts in entity.facts.fields.items()
            if any(entity_of(target) == parent for target in facts.is_ or ())
            if (path == filters if filters else short(parent) in path.lower())
        ]
        return parents == {parent} and bool(always_there or filters) and all(always_there)


def _cost(route: Route) -> tuple[bool, bool, int]:
    return not route.tools, "of" in route.find, len(route.tools)
