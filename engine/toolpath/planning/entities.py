"""The map as the planner sees it: entities, their foreign keys, and the tools that read them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from toolpath.query.columns import column_of, fields_in
from toolpath.session import Session
from toolpath.weights.planning import LONGEST_CHAIN
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.completing import key_fields
from toolpath_ingest.graph.maps.facts import short
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.map import EntityFacts, FieldFacts, ParameterFacts, Returns
from toolpath_ingest.text.words import canonical

_MOST_NAMES = 400
_ME = "me"


class Key(NamedTuple):
    """A field that identifies. `entity` is `source/name`."""

    entity: str
    field: str

    @classmethod
    def of(cls, source: str, name: str) -> "Key":
        entity, _, path = name.partition(".")
        return cls(f"{source}/{entity}", path)

    def as_parent_of(self, entity: "Entity") -> "Key":
        """As its children know it. Where folders are listed under a folder, that key is not their own."""
        return Key(f"^{self.entity}", self.field) if self.entity == entity.key else self

    def __str__(self) -> str:
        return f"{short(self.entity)}.{self.field}"


class Signature:
    """A tool, and the keys that each place in its arguments accepts, the best first."""

    def __init__(self, row: queries.SignatureRow, tools: ToolCache) -> None:
        self.name: str = row["tool"]["name"]
        self.effect: str = row["tool"]["effect"]
        self.keys: dict[str, tuple[Key, ...]] = {}
        self.values: dict[str, str] = {}  # the plain fields, such as a latitude
        self.required: list[str] = []  # the places of the keys that it cannot do without
        self.requires = row.get("requires", [])  # the tools that must come first
        self.origin = row.get("origin")  # of its OpenAPI document
        self._row, self._tools = row["tool"], tools
        for each in row.get("takes", ()):
            place = each["place"].removesuffix("[]")
            if not each["is_key"] or "." not in each["field"]:
                self.values.setdefault(place, each["field"])
                continue
            self.keys[place] = (*self.keys.get(place, ()), Key.of(each["source"], each["field"]))
            if each["required"] and place not in self.required:
                self.required.append(place)
        self.accepts = dict(self.keys)  # what a find may give
        for place, (first, *_) in self.accepts.items():
            # A repository's `owner` may be a user's login, but it picks the repository, and no list of the user's.
            if any(self.keys[each][0].entity == first.entity and self.keys[each][0] != first for each in self.required):
                self.keys[place] = tuple(key for key in self.keys[place] if key.entity == first.entity)

    @cached_property
    def tool(self) -> ToolSchema:
        return self._tools.parse(self._row)

    def facts(self, place: str) -> ParameterFacts:
        return self.tool.metadata.facts.parameters.get(place) or _NO_PARAMETER_FACTS

    def location(self, place: str) -> str | None:
        return next((each.location for each in self.tool.metadata.api_contract.consumes if each.name == place), None)

    def in_order(self, places: Iterable[str]) -> list[str]:
        """As the path has them, which puts parents before their children, and then as the tool lists them."""
        wires = {each.name: each.wire_name for each in self.tool.metadata.api_contract.consumes}
        positions = {name: at for at, name in enumerate(wires)}

        def position(place: str) -> tuple[bool, int]:
            in_path = self.tool.operation.find(f"{{{wires.get(place)}}}")
            return in_path < 0, in_path if in_path >= 0 else positions.get(place, len(positions))

        return sorted(places, key=position)


@dataclass(frozen=True, eq=False)
class AccessPath:
    """An access path: one tool's rows of one entity."""

    signature: Signature
    returns: Returns
    evidence: str
    closeness: float

    @property
    def name(self) -> str:
        return self.returns.as_ or ""

    def is_address(self, place: str) -> bool:
        """Whether a key parameter says whose list this is, as one in its path does."""
        return place in self.signature.required or self.signature.facts(place).widest is not None

    def scopes(self, place: str) -> bool:
        """An optional key that tests no field is taken to narrow the list only if it is the sole one of its kind."""
        facts, entity = self.signature.facts(place), self.signature.keys[place][0].entity
        bare = [each for each in self.places_of(entity) if not self.signature.facts(each).filters]
        return self.is_address(place) or (bare == [place] and facts.op in (None, "eq", "in"))

    def places_of(self, entity: str) -> list[str]:
        """The parameters that take an entity's key."""
        return [place for place, keys in self.signature.keys.items() if any(key.entity == entity for key in keys)]


@dataclass(frozen=True, eq=False)
class Entity:
    key: str
    facts: EntityFacts = field(default_factory=EntityFacts)
    foreign_keys: dict[str, tuple[Key, ...]] = field(default_factory=dict)
    accesses: tuple[AccessPath, ...] = ()
    me: str | None = None  # its source's tool for the signed-in user
    stored_doubts: str = ""

    @property
    def name(self) -> str:
        return short(self.key)

    @property
    def source(self) -> str:
        return self.key.partition("/")[0]

    @cached_property
    def names(self) -> set[str]:
        return {canonical(each) for each in (self.name, *(self.facts.also or ()))}

    @cached_property
    def keys(self) -> list[str]:
        """Every field that is a key or part of one, the usual one first."""
        return key_fields(self.facts)

    @cached_property
    def id_fields(self) -> list[str]:
        """The fields that an id may be: each key of one field, or else the last part of a compound key."""
        return [each for each in self.facts.key or () if isinstance(each, str)] or self.keys[-1:]

    @property
    def name_fields(self) -> list[str]:
        return self.facts.name or self.id_fields[:1]

    @property
    def within(self) -> list[str]:
        return self.facts.within or []

    @property
    def parents(self) -> list[str]:
        return [*self.within, *(self.facts.belongs_to or ())]

    @property
    def doubts(self) -> list[Json]:
        return list(json.loads(self.stored_doubts or "[]"))

    @cached_property
    def lists(self) -> list[AccessPath]:
        """The access paths that need no key of its own, and miss no row of what they are a list of."""
        return [each for each in self._sound if not self._reads_by_key(each) and each.signature.name != self.me]

    @cached_property
    def reads(self) -> list[AccessPath]:
        """The access paths that show one row for its key."""
        return [each for each in self._sound if self._reads_by_key(each) and not each.name]

    def field(self, path: str) -> FieldFacts:
        return self.facts.fields.get(path) or _NO_FIELD_FACTS

    def column(self, path: str, returns: Returns) -> str | None:
        """Where some rows hold a field, or None if they do not show it."""
        lacks = returns.lacks or ()
        for each in fields_in(path) if "{" in path else [path]:
            if any(each == gone or each.startswith((f"{gone}.", f"{gone}[")) for gone in lacks):
                return None
        return column_of(path, self.facts, returns)

    @property
    def _sound(self) -> list[AccessPath]:
        return [each for each in self.accesses if each.signature.effect == "read" and each.returns.covers != "some"]

    def _reads_by_key(self, access: AccessPath) -> bool:
        takes_own = any(place in access.signature.required for place in access.places_of(self.key))
        return access.returns.covers == "one" and takes_own and not access.name


class Entities:
    """Reads entities from the graph, each once for a request. Routes near `goal`, or else near `called`, win ties."""

    def __init__(self, session: Session, goal: str = "") -> None:
        self.session = session
        self.called = ""
        self._goal = goal
        self._by_key: dict[str, Entity] = {}
        self._children: dict[str, list[tuple[str, str | None]]] = {}
        self._asked: set[tuple[str, str]] = set()  # each source with a name

    @property
    def ranking(self) -> queries.Ranking:
        vector = self.session.vectors([self._goal])[0] if self._goal else None
        return queries.Ranking(vector=vector, baseline=self.session.state.baseline)

    def __iter__(self) -> Iterator[Entity]:
        """Those that were fetched so far."""
        return iter([*self._by_key.values()])

    def __getitem__(self, key: str) -> Entity:
        """One that the caller may not see has no facts."""
        if key not in self._by_key:
            self.load([key])
        return self._by_key[key]

    def load(self, keys: Iterable[str], names: Iterable[str] = (), sources: Iterable[str] = ()) -> None:
        """Fetch entities by key, and by name within sources ("" is any), with all on their routes, in one query."""
        missing = [key for key in dict.fromkeys(keys) if key not in self._by_key]
        pairs = {*product(sources, map(canonical, names))} - self._asked
        if not missing and not pairs:
            return
        self._asked |= pairs
        goals = queries.Goals(
            keys=missing,
            names=sorted({name for _, name in pairs}),
            prefixes=sorted({source and f"{source}/" for source, _ in pairs}),
            me=[source for source, name in pairs if name == _ME],
            fetched=[*self._by_key],
        )
        session = self.session
        for row in queries.routes(session.reader, goals, called=self.called, only=session.only, ranking=self.ranking):
            entity = entity_from(row, session.tools)
            self._by_key[entity.key] = entity
        for key in missing:
            self._by_key.setdefault(key, Entity(key))

    def named(self, name: str, source: str) -> list[Entity]:
        """The entities that have this name, or else this word in `also`."""
        self.load([], [name], [source])
        found = [
            each
            for each in self._by_key.values()
            if source in ("", each.source) and each.facts.model_fields_set and canonical(name) in each.names
        ]
        return sorted(found, key=lambda each: canonical(each.name) != canonical(name))

    def all_keys(self, source: str, limit: int = _MOST_NAMES) -> list[str]:
        """Of a source, or with "" of the catalog, the most used first."""
        return queries.names(self.session.reader, prefix=source and f"{source}/", limit=limit, only=self.session.only)

    def children(self, entity: Entity) -> list[tuple[str, str | None]]:
        """Each entity that refers to this one or is listed under it, with the list's name."""
        if entity.key not in self._children:
            self._children[entity.key] = queries.children(self.session.reader, key=entity.key, only=self.session.only)
        return self._children[entity.key]

    def me(self, source: str) -> Entity:
        """The entity of a source's signed-in user. Where no tool says who that is, it is the one called `user`."""
        self.load([], [_ME], [source])
        shown = {
            (access.returns.covers != "one", len(access.returns.at), entity.key): entity
            for entity in self._by_key.values()
            for access in entity.accesses
            if entity.source == source and access.signature.name == entity.me
        }
        return shown[min(shown)] if shown else next(iter(self.named("user", source)), Entity(f"{source}/me"))

    def is_listed(self, entity: Entity, depth: int = LONGEST_CHAIN) -> bool:
        """Whether plain lists lead to its rows with no key in hand."""
        return depth >= 0 and any(
            all(
                self.is_listed(self[each.signature.keys[place][0].entity], depth - 1)
                for place in each.signature.required
            )
            for each in entity.lists
            if not each.name
        )

    def ancestors(self, entity: Entity, *, only_within: bool = False) -> list[str]:
        """Its parents and theirs, the nearest first."""
        found = [entity.key]
        for key in found:
            above = entity if key == entity.key else self[key]
            found += [each for each in (above.within if only_within else above.parents) if each not in found]
        return found[1:]


_NO_PARAMETER_FACTS, _NO_FIELD_FACTS = ParameterFacts(), FieldFacts()
_entity_facts = lru_cache(maxsize=1024)(EntityFacts.model_validate_json)
_returns = lru_cache(maxsize=4096)(Returns.model_validate_json)


def entity_from(row: queries.EntityRow, tools: ToolCache) -> Entity:
    node = row["entity"]
    foreign_keys: dict[str, tuple[Key, ...]] = {}
    for each in sorted(row["foreign_keys"], key=lambda each: (each["path"], each["field"])):
        foreign_keys[each["path"]] = (*foreign_keys.get(each["path"], ()), Key.of(each["source"], each["field"]))
    accesses = tuple(_access(each, node["name"], tools) for each in row["accesses"])
    key = f"{node['source']}/{node['name']}"
    return Entity(key, _entity_facts(node["facts"]), foreign_keys, accesses, row["me"], node["doubts"] or "")


def _access(row: queries.AccessRow, entity: str, tools: ToolCache) -> AccessPath:
    """The edge's own properties win over its `facts`, since they can be edited in Neo4j Browser."""
    edge = row["rows"]
    returns = _returns(edge["facts"]) if edge["facts"] else Returns(entity=entity)
    edited = {"at": edge["at"] or "", "covers": edge["covers"] or "some", "as_": edge["as"]}
    if any(getattr(returns, name) != value for name, value in edited.items()):
        returns = returns.model_copy(update=edited)
    return AccessPath(Signature(row["signature"], tools), returns, edge["evidence"] or "stated", row["closeness"])
