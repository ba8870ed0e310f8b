"""The entities found so far, indexed by name, by schema title and by attributes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import (
    Noun,
    ends_alike,
    is_entity_name,
    kind_noun,
    split_key,
    title_nouns,
    without_subset,
)
from toolpath_ingest.inference.routes import Collection
from toolpath_ingest.inference.rows import RowSet, is_scalar, members_in
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import main_type

_MANY_COLLECTIONS = 120
_ALIKE = 0.7  # the fraction of some rows' traits that an entity must have to be recognized without a name


@dataclass(eq=False)
class EntityDraft:
    noun: Noun
    home: Collection | None = None  # the collection that it was first seen in
    name: str = ""
    words: dict[str, Noun] = field(default_factory=dict)  # all its names, by their canonical form
    collections: list[Collection] = field(default_factory=list)
    samples: list[RowSet] = field(default_factory=list)
    shape: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    keys: Counter[tuple[str, ...]] = field(default_factory=Counter)  # with how many parameters take each
    declared: dict[str, Json] = field(default_factory=dict)  # key fields that no row shows
    scopes: list["EntityDraft"] = field(default_factory=list)  # parents whose keys share a path step with its own
    derived: dict[str, str] = field(default_factory=dict)  # fields that are the last segment of another

    @cached_property
    def members(self) -> dict[str, tuple[str, Json]]:
        """The attributes of all its samples. It is cached, so read it only after discovery."""
        return {name: member for rows in reversed(self.samples) for name, member in rows.members.items()}

    @property
    def document(self) -> str:
        return self.home.document if self.home else ""

    @property
    def is_listed(self) -> bool:
        return any(route.lists for each in self.collections for route in each.routes)

    @property
    def own_id(self) -> str | None:
        """The path of its id field."""
        return next(filter(None, (rows.id_path(*self.words.values()) for rows in self.samples)), None)

    @cached_property
    def nested_id(self) -> str | None:
        """The path of a nested id, such as a span's `context.span_id`, if `id` is described as distinct from it."""
        if not re.search(r"\b(distinct|differ\w*) from", self.members.get("id", ("", {}))[1].get("description", "")):
            return None
        name = "".join(self.noun) + "id"
        holders = ((path, members_in(schema)) for path, schema in self.members.values())
        return next((f"{path}.{inner[name][0]}" for path, inner in holders if name in inner), None)

    @property
    def usual_key(self) -> str | None:
        """The single field by which most tools address it."""
        return next((key[0] for key, _ in self.keys.most_common() if len(key) == 1), None)

    @property
    def self_link(self) -> str | None:
        """The field that holds a row's own URL."""
        is_hal = "_links" in self.members.get("link", ("",))[0]
        return "_links.self.href" if is_hal else self.plain_member("url", "self", "href", "uri", "selflink")

    @cached_property
    def has_resource_name(self) -> bool:
        """Whether its `name` is a path such as `projects/p/topics/t`."""
        described = self.members.get("name", ("", {}))[1].get("description", "")
        described = re.sub(r"\b(GET|POST|PUT|PATCH|DELETE) \S+", "", described)  # the operations that return it
        return "/{" in described or "/*" in described or "resource name" in described.lower()

    @property
    def is_creatable(self) -> bool:
        return any(each.creates for each in self.collections)

    def plain_member(self, *names: str) -> str | None:
        """Returns the path of the first of these canonical names that holds a plain value."""
        found = (self.members[name] for name in names if name in self.members)
        return next((path for path, schema in found if is_scalar(schema)), None)

    def key_field(self, kind: str) -> str | None:
        """Returns the field that holds a kind of key, such as `number`."""
        if kind == "id":
            return self.own_id or ("id" if "id" in self.derived else None)
        spellings = lexicon.SPELLINGS.get(kind, (kind,))
        return self.plain_member(*(stem + each for each in spellings for stem in ("", *self.words)))

    def accepts(self, path: str, kind: str | None) -> bool:
        """Returns whether a field and a value of this type are both strings or both not. Unknown types pass."""
        schemas = (schema for at, schema in self.members.values() if at == path)
        own = main_type(self.declared.get(path) or next(schemas, {}))
        return own is None or kind is None or (own == "string") == (kind == "string")

    def has_name(self, noun: Noun) -> bool:
        return "".join(noun) in self.words

    def is_compatible(self, rows: RowSet) -> bool:
        """Returns whether these rows overlap its attributes enough that they could be its own."""
        if not self.shape:
            return True
        if min(len(rows.traits), len(self.traits)) >= 4 - bool(rows.title) and not self.shares(rows, 0.4):
            return False
        return 2 * len(rows.shape & self.shape) >= min(len(rows.shape), len(self.shape))

    def shares(self, rows: RowSet, part: float) -> bool:
        """Returns whether it and these rows share this fraction of the smaller one's traits."""
        return len(rows.traits & self.traits) >= part * min(len(rows.traits), len(self.traits))

    def similarity(self, rows: RowSet) -> float:
        """Returns a score that is above 0 if attributes alone identify these rows as its own."""
        shared = len(rows.traits & self.traits)
        if shared < 2 or shared < _ALIKE * len(rows.traits):
            return 0
        if shared < 4 and not any(rows.shape == each.shape for each in self.samples):
            return 0
        return shared / len(rows.traits | self.traits)

    def is_in_scope(self, noun: Noun, near: Collection | None) -> bool:
        """Returns whether a noun can refer to it near a collection. Outside `/sms`, a template is no SMS template."""
        is_qualified = self.home is not None and noun == self.home.noun != self.noun
        return not is_qualified or (near is not None and self.noun[0] in (*near.prefix, near.area))


class EntityIndex:
    def __init__(self) -> None:
        self.all: list[EntityDraft] = []
        self.of_collection: dict[Collection, EntityDraft] = {}
        self.of_rows: dict[RowSet, EntityDraft] = {}
        self.me: EntityDraft | None = None  # what `/me` returns
        self._by_word: dict[str, list[EntityDraft]] = {}
        self._by_title: dict[str, list[EntityDraft]] = {}
        self._by_trait: dict[str, list[EntityDraft]] = {}

    def by_name(self, noun: Noun, near: Collection | None = None) -> list[EntityDraft]:
        """Returns the entities with this name. Of several, it keeps those nearest to a collection."""
        found = self._by_word.get("".join(noun), [])
        if len(found) < 2:
            return found
        return self._nearest([each for each in found if each.is_in_scope(noun, near)] or found, near, noun)

    def by_title(self, rows: RowSet) -> list[EntityDraft]:
        """Returns the entities that have a sample with the same schema title."""
        return self._by_title.get(rows.title, [])

    def person(self, near: Collection | None = None) -> EntityDraft | None:
        """Returns the entity of the API's people, such as its users."""
        if len(users := self.by_name(("user",), near)) == 1:
            return users[0]
        named = (self.by_name((word,), near) for word in lexicon.PEOPLE)
        roots = (found[0] for found in named if len(found) == 1 and not self.parents(found[0]))
        return self.me or next(roots, None)

    def owners(self, collection: Collection | None) -> list[EntityDraft]:
        """Returns the entities of a collection and of its parents, nearest first."""
        if collection is None:
            return []
        return [*filter(None, [self.of_collection.get(collection)]), *self.owners(collection.parent)]

    def parents(self, entity: EntityDraft) -> list[EntityDraft]:
        """Returns the entities above an entity's home collection, nearest first."""
        return self.owners(entity.home.parent) if entity.home else []

    def top_level(self, entity: EntityDraft) -> EntityDraft:
        """Returns the top-level entity that a nested namesake only links to a parent, such as user for a group's user.

        Such a link has no create tool, or has a key that is named after the other entity, such as `leave_type_id`.
        """
        names = [split_key(key[0])[0] for key in entity.keys] if entity.is_creatable else [entity.noun]
        names = [noun for noun in names if ends_alike(noun, entity.noun)]
        roots = [each for noun in names for each in self._by_word.get("".join(noun), ()) if self.parents(entity)]
        roots = [each for each in roots if each.keys and each.home and each.home.picks and not self.parents(each)]
        roots = [each for each in roots if each.document == entity.document]
        return roots[0] if len(roots) == 1 else entity

    @property
    def is_large(self) -> bool:
        """Whether the API is so large that one noun may mean several things, which makes a name weaker evidence."""
        return len(self.of_collection) > _MANY_COLLECTIONS

    def recognize(self, rows: RowSet, noun: Noun, near: Collection | None) -> EntityDraft | None:
        """Returns the known entity of these rows, by their schema's title, their noun, or their attributes."""
        for candidates in self._candidates(rows, noun, near):
            if found := self._nearest(candidates, near, noun):
                return found[0] if len(found) == 1 else _most_similar(found, rows)
        sharing = Counter(each for trait in rows.traits for each in self._by_trait.get(trait, ()))
        alike = _most_similar([each for each, shared in sharing.items() if shared >= _ALIKE * len(rows.traits)], rows)
        owners = {*self.owners(near)}
        if alike and near and (alike.document != near.document or not owners.issuperset(self.parents(alike)[:1])):
            return None
        if alike and rows.title and not any(ends_alike(title, alike.noun) for title in rows.titles):
            return alike if any(rows.shape == each.shape for each in alike.samples) else None
        return alike

    def add(self, noun: Noun, home: Collection | None = None) -> EntityDraft:
        self.all.append(entity := EntityDraft(noun, home))
        self.add_name(entity, noun)
        return entity

    def add_name(self, entity: EntityDraft, noun: Noun) -> None:
        """Adds a name to an entity. Of `issuetype` and `issue_type`, the one with more words is kept."""
        word = "".join(noun)
        if word and word not in entity.words:
            self._by_word.setdefault(word, []).append(entity)
        if word and len(noun) > len(entity.words.get(word, ())):
            entity.words[word] = noun

    def add_collection(self, entity: EntityDraft, collection: Collection) -> None:
        if self.of_collection.setdefault(collection, entity) is entity and collection not in entity.collections:
            entity.collections.append(collection)

    def add_sample(self, entity: EntityDraft, rows: RowSet, *, is_home: bool = False) -> None:
        """Records these rows as a sample of an entity. Rows from its home collection may add names to it."""
        self.of_rows[rows] = entity
        if rows.title and entity not in self.by_title(rows):
            self._by_title.setdefault(rows.title, []).append(entity)
        for noun in filter(is_entity_name, [*rows.titles, rows.label if rows.many else ()] if is_home else ()):
            is_longer = ends_alike(noun, entity.noun) and len(noun) >= len(entity.noun)
            is_synonym = not ends_alike(noun, entity.noun) and not self.by_name(noun) and noun[-1] != "list"
            if is_longer or (is_synonym and rows.id_path(entity.noun, noun) and "".join(noun) not in lexicon.STATES):
                self.add_name(entity, noun)
        if any(rows.shape == each.shape for each in entity.samples):
            return
        entity.samples.append(rows)
        if is_home or not entity.shape or len(rows.shape & entity.shape) > 0.8 * len(rows.shape):
            entity.shape |= rows.shape
            for trait in rows.traits - entity.traits:
                self._by_trait.setdefault(trait, []).append(entity)
            entity.traits |= rows.traits

    def _candidates(self, rows: RowSet, noun: Noun, near: Collection | None) -> Iterator[list[EntityDraft]]:
        """Yields groups of entities that these rows may belong to, by the strongest evidence first."""
        titled = self.by_title(rows)
        yield [each for each in titled if each.has_name(noun)]
        if len(titled) == 1 and (rows.traits or any(map(titled[0].has_name, rows.titles))):
            yield titled
        names = [*(title_nouns(rows.title) if len(rows.titles) == 1 else ())]
        if len(kinds := rows.kinds[1]) == 1:  # a constant such as `"type": "users"`
            names.append(kind_noun(kinds[0]))
        for name in (*names, noun, without_subset(noun)):
            named = self._by_word.get("".join(name), ())
            yield [
                each for each in named if each.is_compatible(rows) and (each.samples or each.is_in_scope(name, near))
            ]

    def _nearest(self, found: list[EntityDraft], near: Collection | None, noun: Noun) -> list[EntityDraft]:
        if len(found) < 2:
            return found
        owners = self.owners(near)
        prefixes = {each.home.prefix[:1] for each in owners if each.home} | {near.prefix[:1] if near else ()}

        def rank(entity: EntityDraft) -> tuple[int, ...]:
            is_child = bool(entity.home and entity.home.parent)
            parents = [self.of_collection.get(each.parent) for each in entity.collections if each.parent and is_child]
            prefix = entity.home.prefix[:1] if entity.home else ()
            return (
                near is None or entity.document == near.document,
                entity in owners,
                max((len(owners) - owners.index(each) for each in parents if each in owners), default=0),
                bool(prefix) and prefix in prefixes,
                "".join(entity.noun) == "".join(noun),
                not is_child and not prefix,
            )

        if near and all(entity.document != near.document for entity in found):
            return found
        ranks = [rank(entity) for entity in found]
        return [entity for entity, each in zip(found, ranks, strict=True) if each == max(ranks)]


def _most_similar(candidates: list[EntityDraft], rows: RowSet) -> EntityDraft | None:
    scored = sorted(((each.similarity(rows), each) for each in candidates), key=lambda pair: -pair[0])
    is_clear = bool(scored) and scored[0][0] > 0 and (len(scored) == 1 or scored[0][0] > scored[1][0])
    return scored[0][1] if is_clear else None
