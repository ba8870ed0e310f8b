"""A source's entities: which collections and which rows are about the same things, and what those are called."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.names import (
    Noun,
    ends_alike,
    is_person,
    split_key,
    title_nouns,
    without_relation,
    without_subset,
)
from toolpath_ingest.inference.routes import Collection, Route
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns

_RECEIPT_SIZE = 8  # members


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

    @property
    def is_listed(self) -> bool:
        return any(
            route.reads and route.items and route.items.many for each in self.collections for route in each.routes
        )

    def is_called(self, noun: Noun) -> bool:
        return "".join(noun) in self.words

    def fits(self, rows: Rows) -> bool:
        """Whether nothing in these rows speaks against their being its own."""
        if not self.shape:
            return True
        if min(len(rows.traits), len(self.traits)) >= 3 and not self.shares(rows, 0.4):
            return False
        return 2 * len(rows.shape & self.shape) >= min(len(rows.shape), len(self.shape))

    def shares(self, rows: Rows, part: float) -> bool:
        """Whether it has this part of these rows' traits, or they of its own."""
        return len(rows.traits & self.traits) >= part * min(len(rows.traits), len(self.traits))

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
        self._me: Entity | None = None
        picked = dict.fromkeys(pick.collection for route in routes for pick in route.picks)
        for collection in sorted(picked, key=_primacy):
            self._place_picked(collection)
        for route in sorted(routes, key=lambda route: (not route.reads, _primacy(route.collection))):
            for rows in route.rows:
                if rows not in self.of_rows and (entity := self._entity_of(rows, route)):
                    self.of_rows[rows] = entity
                    if not entity.samples or (route.reads and len(rows.titles) < 2):
                        self._learn(entity, rows)
                    if route.reads and route.collection.own and not rows.many and not route.picks:
                        self._me = self._me or (
                            entity if len(route.said) <= 3 and route.said[-1] in lexicon.SELF else None
                        )
        for route in routes:
            self._place_embedded(route)

    def called(self, noun: Noun, near: Collection | None = None) -> list[Entity]:
        """The entities of this name. Of several, those nearest to a collection."""
        return self._nearest(self._by_word.get("".join(noun), []), near, noun)

    def person(self, near: Collection | None = None) -> Entity | None:
        """The entity of the API's own people, such as its users."""
        for word in lexicon.PEOPLE:
            if found := [
                each for each in self.called((word,), near) if word == "user" or not (each.home and each.home.parent)
            ]:
                return (
                    found[0]
                    if len(found) == 1 and word == "user"
                    else self._me or (found[0] if len(found) == 1 else None)
                )
        return self._me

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
        for candidates in self._candidates(rows, noun, near):
            if len(found := self._nearest(candidates, near, noun)) == 1:
                return found[0]
            if found:
                return _likest(found, rows)
        alike = _likest(self.all, rows)
        is_other = rows.title and alike and not any(ends_alike(title, alike.noun) for title in rows.titles)
        return None if alike and is_other and rows.shape not in (each.shape for each in alike.samples) else alike

    def _candidates(self, rows: Rows, noun: Noun, near: Collection | None) -> Iterator[list[Entity]]:
        titled = self._by_title.get(rows.title, [])
        yield [each for each in titled if each.is_called(noun)]
        if len(titled) == 1 and (rows.traits or any(map(titled[0].is_called, rows.titles))):
            yield titled
        names = [*(title_nouns(rows.title) if len(rows.titles) == 1 else ())]
        if len(kinds := rows.kinds[1]) == 1:  # a constant such as `"type": "users"`
            names.append(nouns(kinds[0].removesuffix("_reference")))
        for name in (*names, noun, without_subset(noun)):
            named = self._by_word.get("".join(name), ())
            yield [each for each in named if each.fits(rows) and (each.samples or may_mean(each, name, near))]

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
        owners = self.owners(collection.parent)
        # A write below an item often returns that item.
        samples = [
            rows for rows in collection.rows if rows.many or not {*owners} & {*self._by_title.get(rows.title, ())}
        ]
        entity = self._same_as(collection, samples) or self.add(_noun_of(collection), collection)
        self._settle(entity, collection)
        if entity.home is collection:
            self._call(entity, collection.noun)
        for rows in samples:
            is_own = entity.home is collection
            if (
                entity.fits(rows)
                or entity in self._by_title.get(rows.title, ())
                or (is_own and rows.many and rows.id_path(entity.noun))
            ):
                self._learn(entity, rows, is_home=is_own)

    def _same_as(self, collection: Collection, samples: list[Rows]) -> Entity | None:
        """The known entity that a collection picks from, unless it has things of its own."""
        named = _named(collection)
        for rows in samples:
            entity = self.recognize(rows, collection.noun, collection)
            if entity and not self._is_apart(entity, collection, rows):
                return entity
        if collection.creates and not collection.parent:
            return None
        if len(found := self._viewed(collection, samples)) == 1:
            return found[0]
        if named and not ends_alike(named, collection.noun):  # `/members/{user_id}`
            found = self.called(without_relation(named), collection) or [
                *filter(None, [self.person()] * is_person(named))
            ]
            if len(found) == 1 and all(found[0].fits(rows) and rows.id_path() for rows in samples[:1]):
                return None if collection.creates and samples and not found[0].likeness(samples[0]) else found[0]
        found = self.called(collection.noun, collection) or self.called(without_subset(collection.noun), collection)
        if len(named) > len(collection.noun):
            found = self.called(named, collection) or found
        if len(found) != 1 or _noun_of(collection) not in (collection.noun, without_subset(collection.noun), named):
            return None
        if collection.creates and any(each.creates for each in found[0].collections):
            return None
        if self._has_other_parent(found[0], collection) or not may_mean(found[0], collection.noun, collection):
            return None
        # What is returned at `/report/users/{userId}` may be about a user without being one.
        is_report = (named or not collection.creates) and not any(rows.many or rows.id_path() for rows in samples)
        return found[0] if not samples or is_report else None

    def _viewed(self, collection: Collection, samples: list[Rows]) -> list[Entity]:
        """The entity that `/reports/users/{user_id}` or `/attachments/thumbnail/{id}` shows a side of."""
        prefix, named = collection.prefix, _named(collection)
        if any(not route.reads for route in collection.routes):
            return []
        if not lexicon.VIEWS.isdisjoint(prefix) and named in ((), collection.noun):
            return self.called(collection.noun, collection)
        is_listed = any(not route.at_item for route in collection.routes)
        return (
            self.called(prefix, collection)
            if named in ((), prefix) and not samples and not is_listed and collection.routes
            else []
        )

    def _has_other_parent(self, entity: Entity, collection: Collection) -> bool:
        """The comments of a photo are not those of a post."""
        parents = self.owners(entity.home.parent) if entity.home else []
        return bool(parents and collection.parent) and parents[0] not in self.owners(collection.parent)

    def _is_apart(self, entity: Entity, collection: Collection, rows: Rows) -> bool:
        """Whether a collection has its own things, though its rows look like a known entity's."""
        home, is_titled = entity.home, entity in self._by_title.get(rows.title, ())
        if home is None:
            return False
        if collection.document != home.document and entity.samples and not collection.parent:
            return True
        if not entity.is_called(collection.noun) and not entity.is_called(without_subset(collection.noun)):
            if entity.is_called(_named(collection)) and not ends_alike(entity.noun, collection.noun):
                return False
            return collection.creates or not is_titled or (not collection.parent and bool(_named(collection)))
        if self._has_other_parent(entity, collection):
            return not is_titled
        parent = self.of_collection.get(collection.parent) if collection.parent else None
        if collection.creates and any(each.creates for each in entity.collections):
            if parent and not home.parent:  # a second way in, if each row says whose it is
                return not any(word + end in rows.shape for word in parent.words for end in ("", "id"))
            return not (is_titled and parent)
        is_below = home.parent is not None and collection.depth > home.depth  # an app's endpoints, for one message
        if not entity.samples or is_titled or is_below:
            return False
        if rows.title and entity.samples[0].title and not any(map(entity.is_called, rows.titles)):
            return not entity.shares(rows, 0.9) or ends_alike(rows.titles[0], entity.noun)
        return _noun_of(collection) != collection.noun and not entity.likeness(rows)

    def _entity_of(self, rows: Rows, route: Route) -> Entity | None:
        """The entity of rows that no item's address accounts for. It may be a new one."""
        collection, tool = route.collection, route.tool
        if tool.metadata.graphql:
            return self._type_of(rows, collection, is_listed=rows.many and rows.is_main)
        is_items = rows is route.items and not route.at_item
        noun = self._without_owner(collection.noun, route) if is_items else rows.label
        if rows.label and rows.label == collection.prefix[-len(rows.label) :] != noun:
            noun = rows.label  # `/genres/movies` lists genres
        settled = self.of_collection.get(collection)
        if settled and is_items and route.creates and rows.id_path(settled.noun) and rows.title not in self._by_title:
            return settled
        if settled and rows is route.items and settled.fits(rows) and settled.shares(rows, 0.7):
            known = self._by_title.get(rows.title, [settled])
            if settled in known or not rows.traits:
                return settled
        entity = self.recognize(rows, noun, collection) or self._by_context(rows, route)
        if entity and is_items and route.creates and noun and not ends_alike(noun, entity.noun):
            entity = entity if entity in self._by_title.get(rows.title, ()) else None
        entity = entity or (None if route.reads else self._made(rows, route))
        is_made = is_items and route.creates and not settled and rows.id_path(noun) is not None
        if entity is None and (route.reads or is_made or not tool.metadata.openapi):
            entity = self._new(rows, noun, route)
        if entity and is_items and (entity.home is collection or entity.is_called(noun)):
            self._settle(entity, collection)
        return entity

    def _by_context(self, rows: Rows, route: Route) -> Entity | None:
        """`/movies/popular` lists movies, `/teams/{id}/members` users, and `/orders/{id}/cancel` returns the order."""
        collection = route.collection
        if len(found := self.called(rows.label, collection)) == 1 and found[0].fits(rows):
            return found[0]
        if rows.id_path() and (is_person(rows.label) or is_person(collection.noun)):
            hinted = [self.person(collection), *(each for word in collection.noun for each in self.called((word,)))]
            best = max(filter(None, hinted), key=lambda each: len(rows.traits & each.traits), default=None)
            is_stub = best is not None and not rows.traits and "name" in rows.shape and best.fits(rows)
            if (
                best
                and best.samples
                and (is_stub or (len(rows.traits & best.traits) > 1 and "userid" not in rows.shape))
            ):
                return best
        if route.reads or route.creates:
            candidates = self.called(collection.prefix, collection) if rows.many or collection.own else []
        else:  # a verb that is not known stays in the noun
            named = (
                self.called(noun, collection) for noun in (collection.prefix, collection.noun[1:], collection.noun[:-1])
            )
            candidates = self.owners(collection)[:1] or next(filter(None, named), [])
        if len(candidates) != 1 or not rows.is_main or not rows.id_path(candidates[0].noun):
            return None
        is_like = 2 * len(rows.traits & candidates[0].traits) >= len(rows.traits) or not candidates[0].samples
        is_other = any(not candidates[0].is_called(title) and rows.many for title in rows.titles[:1])
        return candidates[0] if is_like and not is_other and candidates[0].fits(rows) else None

    def _made(self, rows: Rows, route: Route) -> Entity | None:
        """The entity of which a write's reply gives little more than the id, as in `{"job_id": 7}`."""
        collection = route.collection
        if rows.id_path():
            found = self.called(rows.label, collection) or (
                self.called(collection.prefix, collection) if not rows.traits else []
            )
        else:
            taken = {split_key(name) for name in route.tool.parameters["properties"]}
            named = [
                key[0] for path, _ in rows.members.values() if (key := split_key(path))[1] == "id" and key not in taken
            ]
            found = [
                each
                for noun in named
                for each in self.called(noun, collection)
                if each not in self.owners(collection.parent)
            ]
            found = found if len(rows.shape) <= _RECEIPT_SIZE else []
        return found[0] if len(found) == 1 else None

    def _new(self, rows: Rows, noun: Noun, route: Route) -> Entity | None:
        collection, plain = route.collection, without_subset(noun)
        title = rows.titles[0] if len(rows.titles) == 1 and _is_name(rows.titles[0]) else ()
        is_role = (rows.many or collection.own or plain != noun) and not ends_alike(title, plain)
        if title and (not plain or (is_role and rows.id_path(title))):
            plain = title  # `/teams/{id}/members` may be the only list of users
        plain = plain or rows.label or without_subset(collection.prefix) or (("user",) if collection.own else ())
        if not plain or (len(rows.kinds[1]) > 1 and all(self.called(nouns(kind)) for kind in rows.kinds[1])):
            return None
        is_status = (
            not rows.many and not route.picks and not route.tool.parameters.get("required") and not collection.own
        )
        if route.tool.metadata.openapi and not rows.id_path(plain) and (is_status or not rows.is_main):
            return None
        entity = self.add(plain, collection)
        self._learn(entity, rows, is_home=True)
        return entity

    def _type_of(self, rows: Rows, collection: Collection, *, is_listed: bool = False) -> Entity | None:
        """GraphQL names the type of each object, so nothing is guessed."""
        if len(rows.titles) != 1 or not (is_listed or rows.id_path(nouns(rows.title)) or rows.title in self._by_title):
            return None
        if rows.title not in self._by_title:
            self._by_title[rows.title] = [self.add(nouns(rows.title), collection)]
        return self._by_title[rows.title][0]

    def _place_embedded(self, route: Route) -> None:
        """The lists inside a single read, and what rows show of entities that no tool returns."""
        is_typed = route.tool.metadata.graphql is not None
        for holder in [rows for rows in route.rows if rows in self.of_rows and route.reads]:
            for rows in holder.embedded():
                entity, is_list = None, rows.at.count("[]") == 1 and not holder.many and holder.is_main
                if is_typed:
                    entity = self._type_of(rows, route.collection)
                elif is_list and (rows.id_path(rows.label) or self.called(rows.label)):
                    entity = self.recognize(rows, rows.label, route.collection)
                if entity and (is_typed or not entity.samples):
                    self._learn(entity, rows)
                if entity and is_list and (is_typed or entity is not self.of_rows[holder]):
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
        self.of_rows[rows] = entity
        if rows.title and entity not in self._by_title.setdefault(rows.title, []):
            self._by_title[rows.title].append(entity)
        if is_home:
            for noun in [*rows.titles, rows.label if rows.many else ()]:
                is_longer = ends_alike(noun, entity.noun) and len(noun) >= len(entity.noun)
                is_synonym = not ends_alike(noun, entity.noun) and "".join(noun) not in self._by_word
                if _is_name(noun) and (is_longer or (is_synonym and rows.id_path(entity.noun, noun))):
                    self._call(entity, noun)
        if any(rows.shape == each.shape for each in entity.samples):
            return
        entity.samples.append(rows)
        if is_home or not entity.shape or len(rows.shape & entity.shape) > 0.8 * len(rows.shape):
            entity.shape |= rows.shape
            entity.traits |= rows.traits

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
            addressed = [each for each in addressed if each.is_listed] or addressed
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
    is_subset = is_subset or not (lexicon.SUBSETS | lexicon.VIEWS).isdisjoint(collection.prefix)
    is_unseen = not any(route.items for route in collection.routes)
    return collection.depth, is_subset, is_unseen, len(collection.prefix), len(collection.noun), -len(collection.picks)


def may_mean(entity: Entity, noun: Noun, near: Collection | None) -> bool:
    """Outside `/sms`, a template is no SMS template."""
    home = entity.home
    is_qualified = home is not None and noun == home.noun != entity.noun
    return not is_qualified or (near is not None and entity.noun[0] in near.prefix)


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
        if any(phrase in " ".join(nouns(route.tool.summary)[1:]) for route in collection.routes):
            return (*qualifier, *noun)
    return named if named and not collection.creates and named == without_subset(noun) else noun


def _is_name(noun: Noun) -> bool:
    """A schema's name such as `InlineResponse200` or `Thing` is no entity's."""
    is_vague = all(word in lexicon.ENVELOPES | lexicon.DECORATION or word == "thing" for word in noun)
    return 0 < len(noun) <= 4 and not is_vague and noun[0] not in ("inline", "list", "deleted") and noun[-1] != "id"


def _likest(candidates: list[Entity], rows: Rows) -> Entity | None:
    if len(rows.traits) < 2:
        return None
    scored = sorted(((each.likeness(rows), each) for each in candidates), key=lambda pair: -pair[0])
    is_clear = bool(scored) and scored[0][0] > 0 and (len(scored) == 1 or scored[0][0] > scored[1][0])
    return scored[0][1] if is_clear else None
