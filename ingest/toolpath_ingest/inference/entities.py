"""A source's entities: which collections and which rows are about the same things, and what those are called."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import Noun, ends_alike, is_person, split_key, without_subset
from toolpath_ingest.inference.routes import Collection, Route
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns


@dataclass(eq=False)
class Entity:
    noun: Noun
    home: Collection | None = None  # the collection that it was first seen in
    name: str = ""
    words: dict[str, Noun] = field(default_factory=dict)  # all that the API calls it, by canonical name
    collections: list[Collection] = field(default_factory=list)
    samples: list[Rows] = field(default_factory=list)
    shape: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)
    keys: Counter[tuple[str, ...]] = field(default_factory=Counter)  # by how many parameters take each
    declared: dict[str, Json] = field(default_factory=dict)  # key fields that no row shows
    derived: dict[str, str] = field(default_factory=dict)  # fields that are the last segment of another

    @cached_property
    def members(self) -> dict[str, tuple[str, Json]]:
        """The attributes of all its rows, as the first to have each spells it. Read it once all rows are in."""
        return {name: member for rows in reversed(self.samples) for name, member in rows.members.items()}

    @property
    def document(self) -> str:
        return self.home.document if self.home else ""

    def is_called(self, noun: Noun) -> bool:
        return "".join(noun) in self.words

    def fits(self, rows: Rows) -> bool:
        """Whether nothing in these rows speaks against their being its own."""
        if not self.shape:
            return True
        if min(len(rows.traits), len(self.traits)) >= 3 and len(rows.traits & self.traits) < 2:
            return False
        return 2 * len(rows.shape & self.shape) >= min(len(rows.shape), len(self.shape))

    def likeness(self, rows: Rows) -> float:
        """Above 0 if these rows are its own by their attributes alone."""
        shared = len(rows.traits & self.traits)
        if shared < 2 or shared < 0.7 * len(rows.traits):
            return 0
        if shared < 4 and not any(rows.shape == each.shape for each in self.samples):
            return 0
        return shared / len(rows.traits | self.traits)


class Entities:
    def __init__(self, routes: list[Route]) -> None:
        self.all: list[Entity] = []
        self.of_collection: dict[Collection, Entity] = {}
        self.of_rows: dict[Rows, Entity] = {}
        self._by_word: dict[str, list[Entity]] = {}
        self._by_title: dict[str, list[Entity]] = {}
        picked = dict.fromkeys(pick.collection for route in routes for pick in route.picks)
        for collection in sorted(picked, key=_primacy):
            self._place_picked(collection)
        for route in sorted(routes, key=lambda route: (not route.reads, _primacy(route.collection))):
            for rows in route.rows:
                if rows not in self.of_rows and (entity := self._entity_of(rows, route)):
                    self._learn(entity, rows)
        for route in routes:
            self._place_embedded(route)

    def called(self, noun: Noun, near: Collection | None = None) -> list[Entity]:
        """The entities of this name. Of several, those nearest to a collection."""
        return self._nearest(self._by_word.get("".join(noun), []), near, noun)

    def person(self, near: Collection | None = None) -> Entity | None:
        """The entity of the API's own people, such as its users."""
        found = next(filter(None, (self.called((word,), near) for word in lexicon.PEOPLE)), [])
        return found[0] if len(found) == 1 else None

    def owners(self, collection: Collection | None) -> list[Entity]:
        """A collection's entity and those of its parents, the nearest first."""
        if collection is None:
            return []
        return [*filter(None, [self.of_collection.get(collection)]), *self.owners(collection.parent)]

    def add(self, noun: Noun, home: Collection | None = None) -> Entity:
        self.all.append(entity := Entity(noun, home))
        self._call(entity, noun)
        return entity

    def recognize(self, rows: Rows, noun: Noun, near: Collection | None) -> Entity | None:
        """The known entity that these rows are of: by their schema's name, their own name, or their attributes."""
        titled = self._by_title.get(rows.title, [])
        for candidates in (
            [each for each in titled if each.is_called(noun)],
            titled if len(titled) == 1 and (rows.traits or titled[0].is_called((rows.titles or [()])[0])) else [],
            [each for title in rows.titles[:1] for each in self._by_word.get("".join(title), []) if each.fits(rows)],
            [each for kind in rows.kinds[1] if len(rows.kinds[1]) == 1 for each in self._typed(kind, rows, near)],
            [each for each in self._by_word.get("".join(noun), []) if each.fits(rows)],
            [each for each in self._by_word.get("".join(without_subset(noun)), []) if each.fits(rows)],
        ):
            if len(found := self._nearest(candidates, near, noun)) == 1:
                return found[0]
            if found:
                return _likest(found, rows)
        if rows.title and rows.titles and not any(ends_alike(rows.titles[0], each.noun) for each in self.all):
            return _likest([each for each in self.all if any(rows.shape == one.shape for one in each.samples)], rows)
        return _likest(self.all, rows)

    def _typed(self, kind: str, rows: Rows, near: Collection | None) -> list[Entity]:
        """The entities that a constant such as `"type": "users"` names."""
        noun = nouns(kind)
        return [
            each for each in self.called(noun[:-1] if noun[-1:] == ("reference",) else noun, near) if each.fits(rows)
        ]

    def _nearest(self, found: list[Entity], near: Collection | None, noun: Noun) -> list[Entity]:
        if len(found) < 2:
            return found
        owners = self.owners(near)
        prefixes = {each.home.prefix[:1] for each in owners if each.home} | {near.prefix[:1] if near else ()}

        def rank(entity: Entity) -> tuple[int, ...]:
            parents = [self.of_collection.get(each.parent) for each in entity.collections if each.parent]
            is_root = not entity.home or not entity.home.parent
            prefix = entity.home.prefix[:1] if entity.home else ()
            return (
                near is None or entity.document == near.document,
                entity in owners,
                max(
                    (len(owners) - owners.index(each) for each in parents if each in owners and not is_root), default=0
                ),
                bool(prefix) and prefix in prefixes,
                "".join(entity.noun) == "".join(noun),
                is_root and not prefix,
            )

        ranks = [rank(entity) for entity in found]
        return [entity for entity, each in zip(found, ranks, strict=True) if each == max(ranks)]

    def _place_picked(self, collection: Collection) -> None:
        entity = self._same_as(collection) or self.add(_noun_of(collection), collection)
        self._settle(entity, collection)
        if entity.home is collection:
            self._call(entity, collection.noun)
            named = _named(collection)
            if named and not self._by_word.get("".join(named)) and not ends_alike(named, collection.noun):
                self._call(entity, named if len(named[0]) > 3 and not is_person(named) else ())
        for rows in sorted(collection.rows, key=lambda rows: rows.many):
            other = self._by_title.get(rows.title, [entity])
            if entity.fits(rows) or entity in other:
                self._learn(entity, rows, is_home=entity.home is collection)

    def _same_as(self, collection: Collection) -> Entity | None:
        """The known entity that a collection picks from, unless it has things of its own."""
        samples, named = collection.rows, _named(collection)
        for rows in samples:
            entity = self.recognize(rows, collection.noun, collection)
            if entity and not self._is_apart(entity, collection, rows):
                return entity
        if collection.creates and not collection.parent:
            return None
        if named and not ends_alike(named, collection.noun):  # `/members/{user_id}`
            found = self.called(named, collection)
            if len(found) == 1 and all(found[0].fits(rows) and rows.id_path() for rows in samples[:1]):
                return None if collection.creates and samples else found[0]
        found = self.called(collection.noun, collection) or self.called(without_subset(collection.noun), collection)
        found = found or self.called(named, collection) if len(named) > len(collection.noun) else found
        if len(found) != 1 or _noun_of(collection) not in (collection.noun, without_subset(collection.noun), named):
            return None
        if collection.creates and any(each.creates for each in found[0].collections):
            return None
        home = found[0].home
        if (
            home
            and home.parent
            and collection.parent
            and self.owners(home.parent)[0] not in self.owners(collection.parent)
        ):
            return None  # the comments of a photo are not those of a post
        # What is returned at `/report/users/{userId}` may be about a user without being one.
        is_report = bool(named) and not any(rows.many or rows.id_path() for rows in samples)
        return found[0] if not samples or is_report else None

    def _is_apart(self, entity: Entity, collection: Collection, rows: Rows) -> bool:
        """Whether a collection has its own things, though its rows look like a known entity's."""
        home, is_titled = entity.home, bool(rows.title) and entity in self._by_title.get(rows.title, ())
        if home is None:
            return False
        if not entity.is_called(collection.noun) and not entity.is_called(without_subset(collection.noun)):
            is_named = entity.is_called(_named(collection)) and not ends_alike(entity.noun, collection.noun)
            return not is_named and (
                collection.creates or not is_titled or (not collection.parent and bool(_named(collection)))
            )
        parent = self.of_collection.get(collection.parent) if collection.parent else None
        if parent and home.parent and self.owners(home.parent)[0] not in self.owners(collection.parent):
            return not is_titled
        if collection.creates and any(each.creates for each in entity.collections):
            if parent and not home.parent:  # a second way in, if each row says whose it is
                return not any(word + end in rows.shape for word in parent.words for end in ("", "id"))
            return not (is_titled and parent)
        if not entity.samples or is_titled:
            return False
        if rows.title and not parent and collection.document != home.document:
            return True
        return _noun_of(collection) != collection.noun and not entity.likeness(rows)

    def _entity_of(self, rows: Rows, route: Route) -> Entity | None:
        """The entity of rows that no item's address accounts for. It may be a new one."""
        collection, tool = route.collection, route.tool
        is_items = rows is route.items and not route.at_item
        noun = self._without_owner(collection.noun, route) if is_items else rows.label
        if tool.metadata.graphql:
            return self._type_of(rows, collection)
        if is_items and (settled := self.of_collection.get(collection)) and not collection.picks and settled.fits(rows):
            return settled
        entity = self.recognize(rows, noun, collection) or self._by_context(rows, route)
        if entity and is_items and route.creates and noun and not ends_alike(noun, entity.noun):
            entity = entity if entity in self._by_title.get(rows.title, ()) else None
        if entity is None and (route.reads or (is_items and (route.creates or not tool.metadata.openapi))):
            entity = self._new(rows, noun, route)
        if entity and is_items and (entity.home is collection or entity.is_called(noun)):
            self._settle(entity, collection)
        return entity

    def _by_context(self, rows: Rows, route: Route) -> Entity | None:
        """`/movies/popular` lists movies, `/teams/{id}/members` users, and `/orders/{id}/cancel` returns the order."""
        collection = route.collection
        if len(found := self.called(rows.label, collection)) == 1 and found[0].fits(rows):
            return found[0]
        if is_person(rows.label or collection.noun) and (person := self.person(collection)):
            is_alike = not rows.traits or len(rows.traits & person.traits) > 1
            if person.samples and is_alike and rows.id_path() and person.fits(rows):
                return person
        candidates = self.called(collection.prefix, collection) if rows.many else []
        if not route.reads and not route.creates:
            candidates = self.owners(collection)[:1] or self.called(collection.prefix, collection)
        candidates = candidates or self.called(collection.noun[1:] if not route.reads else (), collection)
        if len(candidates) != 1 or not rows.is_main or not rows.id_path(candidates[0].noun):
            return None
        is_like = 2 * len(rows.traits & candidates[0].traits) >= len(rows.traits) or not candidates[0].samples
        is_other = any(not candidates[0].is_called(title) and rows.many for title in rows.titles[:1])
        return candidates[0] if is_like and not is_other and candidates[0].fits(rows) else None

    def _new(self, rows: Rows, noun: Noun, route: Route) -> Entity | None:
        title = rows.titles[0] if len(rows.titles) == 1 else ()
        plain = without_subset(noun)
        if title and (not plain or (rows.id_path(title) and not ends_alike(title, plain) and _is_name(title))):  # noqa: SIM102
            if rows.many or not plain or route.collection.own or plain != noun:
                plain = title  # `/teams/{id}/members` may be the only list of users
        plain = plain or rows.label or without_subset(route.collection.prefix)
        if not plain or (len(rows.kinds[1]) > 1 and all(self.called(nouns(kind)) for kind in rows.kinds[1])):
            return None
        if not rows.many and not rows.id_path(plain) and route.tool.metadata.openapi and not route.picks:
            return None  # a status or a setting
        entity = self.add(plain, route.collection)
        self._learn(entity, rows, is_home=True)
        return entity

    def _type_of(self, rows: Rows, collection: Collection) -> Entity | None:
        """GraphQL names the type of each object, so nothing is guessed."""
        if not rows.title or " | " in rows.title or not (rows.id_path(nouns(rows.title)) or rows.many):
            return None
        if rows.title not in self._by_title:
            self._by_title[rows.title] = [self.add(nouns(rows.title), collection)]
        return self._by_title[rows.title][0]

    def _place_embedded(self, route: Route) -> None:
        """The lists inside a single read, and what rows show of entities that no tool returns."""
        for holder in [rows for rows in route.rows if rows in self.of_rows and route.reads]:
            for rows in holder.embedded():
                entity, is_list = None, rows.many and not holder.many
                if route.tool.metadata.graphql:
                    entity = self._type_of(rows, route.collection)
                elif is_list and rows.id_path(rows.label):
                    entity = self.recognize(rows, rows.label, route.collection)
                elif is_list and len(found := self.called(rows.label, route.collection)) == 1:
                    entity = found[0] if found[0].fits(rows) else None
                if entity and (not entity.samples or route.tool.metadata.graphql):
                    self._learn(entity, rows)
                if entity and is_list:
                    self.of_rows[rows] = entity
                    route.rows.append(rows)

    def _without_owner(self, noun: Noun, route: Route) -> Noun:
        """`list_project_tasks(project_id)` lists tasks."""
        if not route.picks:
            for name in route.tool.parameters.get("required", ()):
                owner, key = split_key(name)
                if key and owner and len(noun) > len(owner) and noun[: len(owner)] == owner and not self.called(noun):
                    return noun[len(owner) :]
        return noun

    def _settle(self, entity: Entity, collection: Collection) -> None:
        if self.of_collection.setdefault(collection, entity) is entity and collection not in entity.collections:
            entity.collections.append(collection)

    def _learn(self, entity: Entity, rows: Rows, *, is_home: bool = False) -> None:
        if self.of_rows.get(rows) is entity:
            return
        self.of_rows[rows] = entity
        if not any(rows.shape == each.shape for each in entity.samples):
            entity.samples.append(rows)
        if is_home or not entity.shape or len(rows.shape & entity.shape) > 0.8 * len(rows.shape):
            entity.shape |= rows.shape
            entity.traits |= rows.traits
        if rows.title and entity not in self._by_title.setdefault(rows.title, []):
            self._by_title[rows.title].append(entity)
        if is_home and (rows.many or rows.id_path(entity.noun, *rows.titles) or rows is entity.samples[0]):
            for noun in [*rows.titles, rows.label if rows.many else ()]:
                if _is_name(noun) and (ends_alike(noun, entity.noun) or "".join(noun) not in self._by_word):
                    self._call(
                        entity, noun if len(noun) >= len(entity.noun) or not ends_alike(noun, entity.noun) else ()
                    )

    def _call(self, entity: Entity, noun: Noun) -> None:
        word = "".join(noun)
        if word and word not in entity.words:
            self._by_word.setdefault(word, []).append(entity)
        if word and len(noun) > len(entity.words.get(word, ())):
            entity.words[word] = noun

    def name_all(self) -> None:
        """Give each entity without one a name of its own. Namesakes are told apart by their schema or their path."""
        taken = {entity.name.replace("_", "") for entity in self.all}
        groups: dict[str, list[Entity]] = {}
        for entity in self.all:
            if not entity.name:
                groups.setdefault("".join(entity.noun), []).append(entity)
        plain: list[Entity] = []
        for word, group in groups.items():
            addressed = [each for each in group if each.home and each.home.picks] or group
            roots = [each for each in addressed if not each.home or not (each.home.parent or each.home.prefix)]
            if word not in taken and (len(addressed) == 1 or roots):
                plain.append((roots or addressed)[0])
        for entity in sorted((each for group in groups.values() for each in group), key=lambda each: each not in plain):
            noun = entity.words["".join(entity.noun)]
            options = [noun] if entity in plain else self._qualified(entity, noun)
            chosen = next(option for option in options if "".join(option) not in taken)
            taken.add("".join(chosen))
            entity.name = "_".join(chosen)
            self._call(entity, chosen)

    def _qualified(self, entity: Entity, noun: Noun) -> Iterable[Noun]:
        yield from (each for each in list(entity.words.values()) if len(each) > len(noun) and ends_alike(each, noun))
        if home := entity.home:
            owners = [owner.noun for owner in self.owners(home.parent)]
            document = nouns(home.document.rpartition("/")[2].partition(".")[0])[-2:]
            for qualifier in (
                home.prefix[-1:],
                *owners[:1],
                home.prefix,
                sum(owners[::-1], ()) + home.prefix,
                document,
            ):
                if qualifier:
                    yield (*qualifier, *noun)
        yield from ((*noun, str(number)) for number in range(2, len(self.all) + 2))


def _primacy(collection: Collection) -> tuple[int, ...]:
    """The collection that is most likely an entity's home comes first."""
    is_subset = without_subset(collection.noun) != collection.noun or collection.own
    return collection.depth, is_subset, len(collection.prefix), len(collection.noun), not collection.creates


def _named(collection: Collection) -> Noun:
    """What a collection's parameters call its items."""
    names = Counter(split_key(pick.parameters[-1])[0] for pick in collection.picks if pick.parameters)
    return next((name for name, _ in names.most_common() if name), ())


def _noun_of(collection: Collection) -> Noun:
    """`/sms/templates` holds SMS templates if its summaries say so, while `/admin/users` holds users."""
    noun, named = collection.noun, _named(collection)
    if not noun:
        return named or ("item",)
    if named and collection.prefix[-len(named) :] == named and not ends_alike(named, noun):
        return (*noun, *named)  # `/templates/sms/{template_id}`
    qualifier = collection.prefix[-1:]
    if qualifier and qualifier[0] not in lexicon.NEUTRAL | lexicon.SUBSETS and qualifier != noun[:1]:
        phrase = " ".join((*qualifier, *noun))
        if any(phrase in " ".join(nouns(route.tool.summary)) for route in collection.routes):
            return (*qualifier, *noun)
    return without_subset(noun) if not collection.creates and named == without_subset(noun) else noun


def _is_name(noun: Noun) -> bool:
    """A schema's name such as `InlineResponse200` or `Thing` is no entity's."""
    is_vague = all(word in lexicon.ENVELOPES | lexicon.DECORATION or word == "thing" for word in noun)
    return 0 < len(noun) <= 4 and not is_vague and noun[0] not in ("inline", "list")


def _likest(candidates: list[Entity], rows: Rows) -> Entity | None:
    if len(rows.traits) < 2:
        return None
    scored = sorted(((each.likeness(rows), each) for each in candidates), key=lambda pair: -pair[0])
    is_clear = bool(scored) and scored[0][0] > 0 and (len(scored) == 1 or scored[0][0] > scored[1][0])
    return scored[0][1] if is_clear else None
