"""The map as the planner sees it: entities, their foreign keys, and the tools that read them."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from toolpath.query.columns import column_of, fields_in
from toolpath.session import Session
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.graph.maps.facts import key_fields, short
from toolpath_ingest.model import Input, Json, ToolSchema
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
        """Returns this key as a parent's, which keeps a folder's own id apart from that of the folder above it."""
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

    @property
    def needs(self) -> list[Key]:
        """The key that each required place takes."""
        return [self.keys[place][0] for place in self.required]

    @property
    def parent(self) -> Key | None:
        """The innermost of the keys that it needs."""
        return self.keys[self.in_order(self.required)[-1]][0] if self.required else None

    @property
    def removes(self) -> bool:
        return self.tool.metadata.ai_metadata.action == "delete"

    @property
    def parameters(self) -> dict[str, ParameterFacts]:
        return self.tool.metadata.facts.parameters

    def facts(self, place: str) -> ParameterFacts:
        return self.parameters.get(place) or _NO_PARAMETER_FACTS

    def location(self, place: str) -> str | None:
        return next((each.location for each in self.tool.metadata.api_contract.consumes if each.name == place), None)

    def namesake(self, other: Input) -> str | None:
        """Its parameter that has the name of another tool's. Only a header is the namesake of a header."""
        name = canonical(other.wire_name)
        inputs = (each for each in self.tool.metadata.api_contract.consumes if canonical(each.wire_name) == name)
        return next((each.name for each in inputs if (each.location == "header") == (other.location == "header")), None)

    def in_order(self, places: Iterable[str]) -> list[str]:
        """Returns the places in the path's order, which puts parents first, and then in the tool's order."""
        wires = {each.name: each.wire_name for each in self.tool.metadata.api_contract.consumes}
        positions = {name: at for at, name in enumerate(wires)}

        def position(place: str) -> tuple[bool, int]:
            in_path = self.tool.operation.find(f"{{{wires.get(place)}}}")
            return in_path < 0, in_path if in_path >= 0 else positions.get(place, len(positions))

        return sorted(places, key=position)


@dataclass(frozen=True, eq=False)
class AccessPath:
    """One tool's rows of one entity, with the `use` that the route query found for them."""

    signature: Signature
    returns: Returns
    evidence: str
    use: queries.Use

    @property
    def name(self) -> str:
        return self.returns.as_ or ""

    def is_address(self, place: str) -> bool:
        """Whether a key parameter says whose list this is, as one in its path does."""
        return place in self.signature.required or self.signature.facts(place).widest is not None

    def scopes(self, place: str) -> bool:
        """Whether a key parameter narrows the list. An optional one does only if no other takes the same key."""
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
    accesses: tuple[AccessPath, ...] = ()  # the best first
    is_listed: bool = False  # plain lists lead to its rows with no key in hand
    me: str | None = None  # its source's tool for the signed-in user
    stored_doubts: str = ""

    @property
    def name(self) -> str:
        return short(self.key)

    @property
    def source(self) -> str:
        return self.key.partition("/")[0]

    @property
    def is_known(self) -> bool:
        return bool(self.facts.model_fields_set)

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
        return [each for each in self.accesses if each.use == "list" and each.signature.name != self.me]

    @property
    def plain_lists(self) -> list[AccessPath]:
        return [each for each in self.lists if not each.name]

    @cached_property
    def reads(self) -> list[AccessPath]:
        """The access paths that show one row for its key."""
        return [each for each in self.accesses if each.use == "read"]

    def field(self, path: str) -> FieldFacts:
        return self.facts.fields.get(path) or _NO_FIELD_FACTS

    def is_scope(self, access: AccessPath, place: str) -> bool:
        """Whether a parameter can only say where its rows are: it tests no field of theirs, and has no other use."""
        signature, facts = access.signature, access.signature.facts(place)
        paging, keys = signature.tool.metadata.facts.paging, signature.keys.get(place, ())
        if facts.searches or facts.sorts or facts.selects or facts.speaks or facts.widest is not None:
            return False
        if place in (*(access.returns.given or ()), *((paging.parameter, paging.size) if paging else ())):
            return False
        shown = (path for path in self.facts.fields if self.column(path, access.returns))
        is_field = any(path == facts.filters or canonical(path.partition(".")[0]) == canonical(place) for path in shown)
        is_filter = facts.filters is not None and place not in signature.tool.parameters.get("required", ())
        is_address = signature.location(place) == "path" and not keys
        return is_address or not (is_field or is_filter or any(key.entity == self.key for key in keys))

    def is_full_name(self, path: str) -> bool:
        """Whether a field is a resource name or URL, which says its parents too."""
        return any(self.field(key).last_segment_of == path for key in self.keys)

    def is_numeric(self, path: str) -> bool:
        return self.field(path).type in ("integer", "number")

    def column(self, path: str, returns: Returns) -> str | None:
        """Where some rows hold a field, or None if they do not show it."""
        lacks, spelled = returns.lacks or (), returns.fields or {}
        if "" in spelled.values():  # each row is a bare value
            return "@" if spelled.get(path) == "" else None
        for each in fields_in(path) if "{" in path else [path]:
            if any(each == gone or each.startswith((f"{gone}.", f"{gone}[")) for gone in lacks):
                return None
        return column_of(path, self.facts, returns)


class EntityMap:
    """Entities by key. It is all that routing needs, so a source that is not stored can be routed too."""

    def __init__(self, entities: Iterable[Entity] = ()) -> None:
        self._by_key = {each.key: each for each in entities}

    def __iter__(self) -> Iterator[Entity]:
        return iter([*self._by_key.values()])

    def __getitem__(self, key: str) -> Entity:
        """Returns the entity. It has no facts if it is unknown, or hidden from the caller."""
        if key not in self._by_key:
            self.load([key])
        return self._by_key[key]

    def load(self, keys: Iterable[str], names: Iterable[str] = (), sources: Iterable[str] = ()) -> None:
        """Makes entities available by key, and by name within sources ("" is any)."""
        self._by_key |= {key: Entity(key) for key in keys if key not in self._by_key}

    def named(self, name: str, source: str) -> list[Entity]:
        """The entities that have this name, or else this word in `also`."""
        self.load([], [name], [source])
        found = [each for each in self if source in ("", each.source) and each.is_known]
        found = [each for each in found if canonical(name) in each.names]
        return sorted(found, key=lambda each: canonical(each.name) != canonical(name))

    def me(self, source: str) -> Entity:
        """The entity of a source's signed-in user. Where no tool says who that is, it is the one called `user`."""
        self.load([], [_ME], [source])
        shown = {
            (access.returns.covers != "one", len(access.returns.at), entity.key): entity
            for entity in self
            for access in entity.accesses
            if entity.source == source and access.signature.name == entity.me
        }
        return shown[min(shown)] if shown else next(iter(self.named("user", source)), Entity(f"{source}/me"))

    def ancestors(self, key: str) -> list[str]:
        """An entity's parents and theirs, the nearest first."""
        return _closure(key, lambda each: self[each].parents)

    def enclosing(self, key: str) -> list[str]:
        """The ancestors whose keys are part of its identity."""
        return _closure(key, lambda each: self[each].within)


class Entities(EntityMap):
    """Reads entities from the graph, each once for a request. Routes near `goal`, or else near `called`, win ties."""

    def __init__(self, session: Session, goal: str = "") -> None:
        super().__init__()
        self.session = session
        self.called = ""
        self._goal = goal
        self._children: dict[str, list[tuple[str, str | None]]] = {}
        self._asked: set[tuple[str, str]] = set()  # each source with a name

    @property
    def vector(self) -> list[float] | None:
        return self.session.vectors([self._goal])[0] if self._goal else None

    def load(self, keys: Iterable[str], names: Iterable[str] = (), sources: Iterable[str] = ()) -> None:
        """One query fetches them, with all the entities on their routes."""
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
        rows = queries.routes(session.reader, goals, called=self.called, only=session.only, vector=self.vector)
        self._by_key |= {each.key: each for each in (entity_from(row, session.tools) for row in rows)}
        super().load(missing)

    def all_keys(self, source: str, limit: int = _MOST_NAMES) -> list[str]:
        """Returns the keys of a source's entities ("" is every source), the most used first."""
        return queries.names(self.session.reader, prefix=source and f"{source}/", limit=limit, only=self.session.only)

    def children(self, entity: Entity) -> list[tuple[str, str | None]]:
        """Each entity that refers to this one or is listed under it, with the list's name."""
        if entity.key not in self._children:
            self._children[entity.key] = queries.children(self.session.reader, key=entity.key, only=self.session.only)
        return self._children[entity.key]


def _closure(start: str, parents_of: Callable[[str], list[str]]) -> list[str]:
    found = [start]
    for key in found:  # which grows meanwhile
        found += [each for each in parents_of(key) if each not in found]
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
    key, facts = f"{node['source']}/{node['name']}", _entity_facts(node["facts"])
    if {*row["within"]} != {*(facts.within or ())}:  # an edge was drawn or deleted in Neo4j Browser
        kept = [each for each in facts.within or () if each in row["within"] or not each.startswith(node["source"])]
        facts = facts.model_copy(update={"within": [*dict.fromkeys([*kept, *row["within"]])]})
    return Entity(key, facts, foreign_keys, accesses, row["is_listed"], row["me"], node["doubts"] or "")


def _access(row: queries.AccessRow, entity: str, tools: ToolCache) -> AccessPath:
    """Returns an access path. The edge's own properties win over its `facts`, since Neo4j Browser edits those."""
    edge = row["rows"]
    returns = _returns(edge["facts"]) if edge["facts"] else Returns(entity=entity)
    edited = {"at": edge["at"] or "", "covers": edge["covers"] or "some", "as_": edge["as"]}
    if any(getattr(returns, name) != value for name, value in edited.items()):
        returns = returns.model_copy(update=edited)
    return AccessPath(Signature(row["signature"], tools), returns, edge["evidence"] or "stated", row["use"])
