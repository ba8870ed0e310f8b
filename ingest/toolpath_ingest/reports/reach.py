"""Whether a find by name reaches an entity, by the planner's rules, and if not, which fact is missing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from toolpath_ingest.graph.maps.completing import is_lacking, key_fields, name_fields
from toolpath_ingest.graph.maps.facts import split
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.learned import says_nothing
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import FactPath, ParameterFacts, Returns
from toolpath_ingest.model.paths import join
from toolpath_ingest.reports.snapshot import Entity, Snapshot, Take, Tool
from toolpath_ingest.text.words import canonical

_LONGEST_CHAIN = 4


@dataclass(frozen=True)
class Route:
    """`tools` are the lookups in order. `settles` are the entities whose keys are known at the end."""

    tools: tuple[str, ...]
    settles: frozenset[str]
    find: Json


@dataclass(frozen=True)
class Lack:
    """The fact that an entity lacks, with a guess at its value. Of several, the lowest `rank` is nearest to a route."""

    entity: str
    rank: int
    message: str
    path: FactPath
    guess: Any


class Supply(NamedTuple):
    """The tools that surely give a parameter its value, all that may, and what a key that has no route lacks."""

    lookups: set[str]
    mentions: set[str]
    lack: Lack | None


def entity_of(field: str) -> tuple[str, str]:
    """The entity, as `source/name`, and the path of `source/name.path`."""
    source, entity, path = split(field)
    return f"{source}/{entity}", path


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[tuple[str, bool, int], list[Route] | Lack] = {}

    def routes(self, field: str, *, by_name: bool = True, depth: int = 0) -> list[Route] | Lack:
        """The routes to a key, the best first: for the row of some name, or else for every row."""
        task = field, by_name, depth
        if task not in self._found:
            key, path = entity_of(field)
            outcomes = [*self._outcomes(key, path, by_name, depth)]
            routes = sorted((each for each in outcomes if isinstance(each, Route)), key=_cost)
            lacks = (each for each in outcomes if isinstance(each, Lack))
            self._found[task] = routes or min(lacks, key=lambda lack: lack.rank)
        return self._found[task]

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
        lack = outcomes[0] if outcomes and not (routes or lookups) else None
        return Supply(lookups, {each.name for each, _, _ in ways} | lookups, lack if isinstance(lack, Lack) else None)

    def _entity(self, key: str) -> Entity:
        return self._snapshot.entities.get(key) or Entity()

    def _outcomes(self, key: str, path: str, by_name: bool, depth: int) -> Iterator[Route | Lack]:
        entity, name = self._entity(key), key.partition("/")[2]
        lists = [(tool, rows) for tool, rows in entity.accesses if not _takes_own_key(key, tool, rows)]
        has_list = any(_is_plain(tool, rows) and rows.covers != "one" for tool, rows in lists)
        for tool, rows in lists if depth <= _LONGEST_CHAIN else ():
            if rows.covers != "one" or (tool.keys and not (has_list or rows.as_)):  # a parent's only one
                lack = _unsound(key, tool, rows) or self._unanswered(key, path, tool, rows, by_name)
                yield lack or self._under_parents(key, tool, rows, by_name, depth)
        if by_name and path in (entity.facts.name or ()):
            yield Route((), frozenset([key]), {"find": key, "name": "NAME"})
        yield self._unlisted(key, name)

    def _unlisted(self, key: str, name: str) -> Lack:
        rows = [{"entity": name, "at": "PATH[]", "covers": "all"}]
        for tool in self._snapshot.tools.values():
            if tool.effect == "read" and key.startswith(f"{tool.source}/") and _may_list(tool, key):
                message = f"{tool.name} may list them, but its result is not described. Observe it, or state:"
                return Lack(key, 7, message, ("tools", tool.name, "returns"), rows)
        message = "No read lists them. If one does, or if it is another entity's word (`also`), say so:"
        return Lack(key, 8, message, ("tools", "TOOL", "returns"), rows)

    def _unanswered(self, key: str, path: str, tool: Tool, rows: Returns, by_name: bool) -> Lack | None:
        """What keeps a sound list from answering: a search that is not by name, a parameter, or a field."""
        entity, parameters = self._entity(key), tool.schema.metadata.facts.parameters
        names = (entity.facts.name or key_fields(entity.facts)[:1]) if by_name else []
        searches = [place for place, facts in parameters.items() if names and {*names} <= {*(facts.searches or ())}]
        if rows.covers == "matches" and not searches:
            place = next((place for place, facts in parameters.items() if facts.searches), "PARAMETER")
            if not by_name:
                return Lack(key, 6, f"{tool.name} only searches. If it also lists them all:", *_restated(tool, rows))
            message = f"{tool.name} serves a `search`, but no `name`. If it looks in {', '.join(names)}:"
            return Lack(key, 2, message, ("tools", tool.name, "parameters", place, "searches"), names)
        filters = [place for place, facts in parameters.items() if [facts.filters] == names and facts.op != "ne"]
        given = {*searches, *filters, *(rows.given or ()), *(take.place for take in tool.keys)}
        for place in _unfilled(tool):
            if place not in given and not any(each.startswith((f"{place}.", f"{place}[")) for each in given):
                message = f"{tool.name} requires `{place}`, so a find must give it in `where`. Or state its value:"
                return Lack(key, 1, message, ("tools", tool.name, "parameters", place, "value"), "VALUE")
        reads = [
            own
            for each, own in entity.accesses
            if own.covers == "one" and each.effect == "read" and _takes_own_key(key, each, own)
        ]
        for field in [path, *((name_fields(entity.facts) or names) if by_name else ())]:
            if all(is_lacking(each.lacks, field) for each in (rows, *reads)):
                message = f"The rows of {tool.name} lack `{field}`. If they spell it otherwise:"
                lacks = [each for each in rows.lacks or () if each != field] or None
                return Lack(key, 1, message, *_restated(tool, rows, fields={field: "PATH"}, lacks=lacks))
        return None

    def _under_parents(self, key: str, tool: Tool, rows: Returns, by_name: bool, depth: int) -> Route | Lack:
        """Every parent is scanned where that adds up to all rows. Otherwise the find names the nearest under `of`."""
        tools: tuple[str, ...] = ()
        settles: set[str] = set()
        find: Json = {"find": key, "name": "NAME"}
        for take in _nearest_first(tool):
            if settles.intersection(entity_of(field)[0] for field in take.fields):
                continue
            parent = entity_of(take.fields[0])[0]
            belongs = f"{tool.name} lists those of one {_short(parent)}. If each has one:"
            found: list[Route] | Lack = Lack(key, 3, belongs, ("entities", _short(key), "belongs_to"), [parent])
            if self._adds_up(key, tool, take, parent):
                found = self.routes(take.fields[0], by_name=False, depth=depth + 1)
            if isinstance(found, Lack) and by_name and not settles and parent != key:
                found = self.routes(take.fields[0], depth=depth + 1)
                find |= {"of": found[0].find} if isinstance(found, list) else {}
            if isinstance(found, Lack):
                return found if found.entity == key else Lack(found.entity, 0, found.message, found.path, found.guess)
            tools, settles = (*found[0].tools, *tools), settles | found[0].settles
        facts = self._entity(key).facts
        return Route(
            (*tools, tool.name), frozenset([key, *settles, *(facts.within or ()), *(facts.belongs_to or ())]), find
        )

    def _adds_up(self, key: str, tool: Tool, take: Take, parent: str) -> bool:
        """Whether a list, read under every parent, has every row."""
        entity = self._entity(key)
        within, belongs_to = entity.facts.within or [], entity.facts.belongs_to or []
        if parent == key or within or belongs_to:
            return parent != key and (within == [parent] or (parent in belongs_to and parent not in within))
        lists = [
            each for each, rows in entity.accesses if _is_plain(each, rows) and not _takes_own_key(key, each, rows)
        ]
        parents = {entity_of(_nearest_first(each)[0].fields[0])[0] for each in lists if each.keys}
        filters = tool.schema.metadata.facts.parameters.get(take.place, ParameterFacts()).filters
        may_have_none = any(
            ("[]" in path or facts.nullable) and (path == filters if filters else _short(parent) in path.lower())
            for path, facts in entity.facts.fields.items()
            if any(entity_of(target)[0] == parent for target in facts.is_ or ())
        )
        return parents == {parent} and not may_have_none


def _short(entity: str) -> str:
    return entity.partition("/")[2]


def _cost(route: Route) -> tuple[bool, bool, int]:
    return not route.tools, "of" in route.find, len(route.tools)


def _is_plain(tool: Tool, rows: Returns) -> bool:
    return tool.effect == "read" and rows.covers != "some" and not rows.as_


def _takes_own_key(key: str, tool: Tool, rows: Returns) -> bool:
    return rows.covers == "one" and any(entity_of(field)[0] == key for take in tool.keys for field in take.fields)


def _may_list(tool: Tool, key: str) -> bool:
    if any(entity_of(field)[0] == key for take in tool.keys for field in take.fields):
        return False
    about = tool.schema.metadata.ai_metadata
    return canonical(about.resource) == canonical(_short(key)) and says_nothing(tool.schema.output_schema)


def _nearest_first(tool: Tool) -> list[Take]:
    """Its required keys, from the end of its path, where the rows' own parent stands."""
    inputs = tool.schema.metadata.api_contract.consumes
    in_path = re.findall(r"\{([^{}]+)\}", tool.schema.operation)
    ordered = sorted(
        inputs, key=lambda each: in_path.index(each.wire_name) if each.wire_name in in_path else len(in_path)
    )
    positions = {each.name: at for at, each in enumerate(ordered)}
    return sorted(tool.keys, key=lambda take: -positions.get(take.place, len(positions)))


def _unsound(key: str, tool: Tool, rows: Returns) -> Lack | None:
    if rows.covers == "some":
        return Lack(key, 5, f"{tool.name} covers only some. If it has them all:", *_restated(tool, rows))
    if rows.as_:
        message = f'{tool.name} serves only `"as": "{rows.as_}"`. If it has them all:'
        return Lack(key, 6, message, *_restated(tool, rows))
    if tool.effect != "read":
        return Lack(key, 1, f"{tool.name} may write. If it only reads:", ("tools", tool.name, "effect"), "read")
    return None


def _restated(tool: Tool, rows: Returns, **changes: Any) -> tuple[FactPath, list[Json]]:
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
