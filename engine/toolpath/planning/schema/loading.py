"""Entities by key and by name, as the route query returns them."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import product

from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.session import Session
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.lookup import ToolCache
from toolpath_ingest.model.map import EntityFacts, Returns
from toolpath_ingest.text.words import canonical

_MOST_NAMES = 400
_ME = "me"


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
        """Returns the entities with this name, and then those that have it in `also`."""
        self.load([], [name], [source])
        found = [each for each in self if source in ("", each.source) and each.is_known]
        found = [each for each in found if canonical(name) in each.names]
        return sorted(found, key=lambda each: canonical(each.name) != canonical(name))

    def me(self, source: str, expected: Collection[str] = ()) -> Entity:
        """Returns the entity of a source's signed-in user. If the map has no `me`, it is the one called `user`."""
        self.load([], [_ME], [source])
        shown = {
            (access.returns.covers != "one", len(access.returns.at), entity.key not in expected, entity.key): entity
            for entity in self
            for access in entity.accesses
            if entity.source == source and access.signature.name == entity.me
        }
        return shown[min(shown)] if shown else next(iter(self.named("user", source)), Entity(f"{source}/me"))

    def ancestors(self, key: str) -> list[str]:
        """Returns an entity's parents and theirs, the nearest first."""
        return _closure(key, lambda each: self[each].parents)

    def enclosing(self, key: str) -> list[str]:
        """Returns the ancestors whose keys are part of its identity."""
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
        """Fetches them in one query, with all the entities on their routes."""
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
        """Returns each entity that refers to this one or is listed under it, with the list's name."""
        if entity.key not in self._children:
            self._children[entity.key] = queries.children(self.session.reader, key=entity.key, only=self.session.only)
        return self._children[entity.key]


def _closure(start: str, parents_of: Callable[[str], list[str]]) -> list[str]:
    found = [start]
    for key in found:  # which grows meanwhile
        found += [each for each in parents_of(key) if each not in found]
    return found[1:]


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
        prefix = f"{node['source']}/"  # a parent in another source has no edge
        kept = [each for each in facts.within or () if each in row["within"] or not each.startswith(prefix)]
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
