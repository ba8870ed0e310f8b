"""An entity of the map, and the access paths to its rows."""

import json
from dataclasses import dataclass, field
from functools import cached_property

from toolpath.planning.schema.signatures import Key, Signature
from toolpath.query.columns import column_of, fields_in
from toolpath.query.ordering import Scale
from toolpath_cypher.queries import plan as queries
from toolpath_ingest.graph.maps.facts import key_fields, short
from toolpath_ingest.model import Json
from toolpath_ingest.model.map import EntityFacts, FieldFacts, Returns
from toolpath_ingest.text.words import canonical

_NO_FIELD_FACTS = FieldFacts()


@dataclass(frozen=True, eq=False)
class AccessPath:
    """One tool's rows of one entity. `use` is the route query's verdict: a list, a read by key, or no route."""

    signature: Signature
    returns: Returns
    evidence: str
    use: queries.Use

    @property
    def name(self) -> str:
        """The list's name, such as `trash`. It is "" for a plain list."""
        return self.returns.as_ or ""

    def is_address(self, place: str) -> bool:
        """Returns whether a key parameter selects whose list this is, as a path parameter does, and is no filter."""
        return place in self.signature.required or self.signature.facts(place).widest is not None

    def is_restricted_by(self, place: str) -> bool:
        """Returns whether a key parameter picks a parent's rows. An optional one must be alone in taking that key."""
        facts, entity = self.signature.facts(place), self.signature.keys[place][0].entity
        unexplained = [each for each in self.places_of(entity) if not self.signature.facts(each).filters]
        return self.is_address(place) or (unexplained == [place] and facts.op in (None, "eq", "in"))

    def places_of(self, entity: str) -> list[str]:
        """Returns the parameters that take an entity's key."""
        return [place for place, keys in self.signature.keys.items() if any(key.entity == entity for key in keys)]


@dataclass(frozen=True, eq=False)
class Entity:
    key: str  # `source/name`
    facts: EntityFacts = field(default_factory=EntityFacts)
    foreign_keys: dict[str, tuple[Key, ...]] = field(default_factory=dict)  # by path
    accesses: tuple[AccessPath, ...] = ()  # the best first
    is_listed: bool = False  # plain lists reach its rows without any known key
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
        """The fields that a find's `id` may mean: the single-field keys, or else the last part of a compound key."""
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

    @cached_property
    def doubts(self) -> list[Json]:
        """The doubts that concern it, each with its `path` in the map, its `reason` and the `yaml` that settles it."""
        return list(json.loads(self.stored_doubts or "[]"))

    @cached_property
    def lists(self) -> list[AccessPath]:
        """The access paths that need none of its own keys, and return every row of their list."""
        return [each for each in self.accesses if each.use == "list" and each.signature.name != self.me]

    @property
    def plain_lists(self) -> list[AccessPath]:
        return [each for each in self.lists if not each.name]

    @cached_property
    def reads(self) -> list[AccessPath]:
        """The access paths that return one row for its key."""
        return [each for each in self.accesses if each.use == "read"]

    def field(self, path: str) -> FieldFacts:
        return self.facts.fields.get(path) or _NO_FIELD_FACTS

    def has_list_under(self, parent: str) -> bool:
        """Returns whether a plain list has the parent's key in its address."""
        return any(each.is_address(place) for each in self.plain_lists for place in each.places_of(parent))

    def is_scope(self, access: AccessPath, place: str) -> bool:
        """Returns whether a parameter selects where the rows are, as a region does: the map gives it no other use."""
        signature, facts = access.signature, access.signature.facts(place)
        paging, keys = signature.tool.metadata.facts.paging, signature.keys.get(place, ())
        has_catch_all = facts.widest is not None and not isinstance(facts.widest, list)
        if facts.searches or facts.sorts or facts.selects or facts.speaks or has_catch_all:
            return False
        if place in (*(access.returns.given or ()), *((paging.parameter, paging.size) if paging else ())):
            return False
        shown = (path for path in self.facts.fields if self.column(path, access.returns))
        is_field = any(path == facts.filters or canonical(path.partition(".")[0]) == canonical(place) for path in shown)
        is_filter = facts.filters is not None and not (facts.required or place in signature.tool.required)
        is_address = signature.location(place) == "path" and not keys
        return is_address or not (is_field or is_filter or any(key.entity == self.key for key in keys))

    def is_full_name(self, path: str) -> bool:
        """Returns whether a field is a resource name or URL, which includes its parents' keys."""
        return any(self.field(key).last_segment_of == path for key in self.keys)

    def is_numeric(self, path: str) -> bool:
        return self.field(path).type in ("integer", "number")

    def scale(self, path: str) -> Scale:
        """Returns how a field's values are ordered, or None if the map does not say."""
        facts = self.field(path)
        if facts.order:
            return tuple(facts.order)
        if facts.type == "time" and facts.unit in ("s", "ms"):
            return facts.unit
        if facts.type in ("time", "version", "number"):
            return facts.type
        return "text" if path in (self.facts.name or ()) else None

    def column(self, path: str, returns: Returns) -> str | None:
        """Returns where a tool's rows hold a field, or None if they lack it."""
        lacks, spelled = returns.lacks or (), returns.fields or {}
        if "" in spelled.values():  # each row is a bare value
            return "@" if spelled.get(path) == "" else None
        for each in fields_in(path) if "{" in path else [path]:
            if any(each == gone or each.startswith((f"{gone}.", f"{gone}[")) for gone in lacks):
                return None
        return column_of(path, self.facts, returns)
