"""An API's entities, and how one is found by a noun, a schema's name or a shape."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from toolpath_ingest.inference.old_names import (
    HANDLE_WORDS,
    KEY_WORDS,
    SPELLINGS,
    Noun,
    area_of,
    document_of,
    is_generic,
    is_integration,
    name_words,
    path_nouns,
    title_nouns,
)
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.jsonschema.keywords import main_type

PEOPLE: tuple[Noun, ...] = (("user",), ("employee",), ("person",))
_FITTING_SHAPE = 0.5  # of the smaller object's members
_LEAST_WEIGHT = 1.0  # one attribute that no other entity has
_CLEAR_LEAD = 1.4
# What an object with no `id` may call its own.
_STAND_IN_IDS: tuple[Noun, ...] = (("resource", "id"), ("object", "id"), ("unique", "id"), ("pk",))


@dataclass(eq=False)
class Entity:
    """A kind of thing with keys of its own. Two collections whose items share their ids are one entity."""

    name: str
    noun: Noun
    collections: list[str] = field(default_factory=list)
    samples: list[ResultObject] = field(default_factory=list)
    keys: dict[str, str | None] = field(default_factory=dict)  # the attributes that inputs take, with types
    id_names: list[Noun] = field(default_factory=list)  # what else its id is called, such as `mbid`
    parent: "Entity | None" = None
    is_global: bool = True  # whether a key means something outside its parent
    is_type: bool = False  # of a GraphQL schema
    areas: set[str] = field(default_factory=set)  # where its homes are filed under a prefix, and "" for one that is not
    documents: set[str | None] = field(default_factory=set)  # those that address or describe it
    bare_key: str | None = None  # what its own address takes, where that is `{name}` or `{id}`

    def is_known_in(self, place: str) -> bool:
        """Outside `/rum/`, a bare `application` need not be one of `/rum/applications`. Nor is `/ci/applications`."""
        if self.areas and is_integration(place):
            return area_of(place) in self.areas
        if len(self.noun) > 1 or not self.areas or not self.areas.isdisjoint(["", area_of(place)]):
            return True
        path = place.partition("/")[2]
        found, prefix = path_nouns(path), path_nouns(path.partition("{")[0])
        is_of_another = self.noun in prefix[1:] and not any(noun[0] in self.areas for noun in found)
        return self.noun in found and not is_of_another

    @property
    def stands_alone(self) -> bool:
        """Whether a path addresses it or a tool is about it."""
        return bool(self.collections) or any(sample.is_primary for sample in self.samples)

    def is_in_document_of(self, place: str) -> bool:
        document = document_of(place)
        return document is None or document in self.documents or None in self.documents

    def is_near(self, place: str) -> bool:
        """A child is spoken of in its parent's part of the API."""
        if self.is_global or (self.parent and self.parent.noun in path_nouns(place)):
            return True
        return any(area_of(each) == area_of(place) for each in self.collections)

    def locate(self, attribute: str, holder: ResultObject) -> tuple[str, str | None] | None:
        """The path and type of this entity's attribute in one of its objects."""
        for spelling in self._spellings(attribute, holder):
            if spelling in holder.members:
                path, schema = holder.members[spelling]
                inner = schema.get("properties", {})
                if handle := next((word for word in HANDLE_WORDS if word in inner), None):
                    return f"{path}.{handle}", "string"  # a repository's `owner` is its owner's login
                if main_type(schema) not in ("object", "array", "boolean"):
                    return path, main_type(schema)
        return None

    def take(self, keys: list[str], kind: str | None) -> list[str]:
        """Note that an input takes these keys, and name their fields."""
        for key in keys:
            # Inputs that disagree on a key's type accept either, and so does one that takes several keys.
            self.keys[key] = kind if self.keys.get(key, kind) == kind and len(keys) == 1 else None
        return [f"{self.name}.{key}" for key in keys]

    def has(self, attribute: str) -> bool:
        return any(self.locate(attribute, sample) for sample in self.samples)

    def fits(self, holder: ResultObject) -> bool:
        """Whether an object has enough in common with those that are known to be of this entity."""
        if not self.samples:
            return True
        is_stranger = len(holder.traits) > 1 and not any(map(self.has_member, holder.traits))
        return not is_stranger and self.has_shape(holder.shape)

    def has_shape(self, shape: frozenset[Noun]) -> bool:
        known = (sample.shape for sample in self.samples)
        return any(len(each & shape) >= _FITTING_SHAPE * min(len(each), len(shape)) for each in known)

    def has_member(self, member: Noun) -> bool:
        return any(member in sample.members for sample in self.samples)

    def usually_has(self, member: Noun) -> bool:
        return 2 * sum(member in sample.members for sample in self.samples) >= len(self.samples) > 0

    def has_beside_id(self, member: Noun) -> bool:
        """Whether its objects have both `id` and this member, which is then another key: a `uuid`, a `client_id`."""
        identified = [sample for sample in self.samples if ("id",) in sample.members]
        return 2 * sum(member in sample.members for sample in identified) > len(identified)

    def _spellings(self, attribute: str, holder: ResultObject) -> list[Noun]:
        """Best first. A `flow_run` may call its id `flow_run_id` or `run_id`, and never `flow_id`."""
        if attribute not in SPELLINGS:
            words = name_words(attribute)
            return [words, (*self.noun, *words), (*words, "address")]
        own = [word for word in SPELLINGS[attribute] if word == attribute or word not in self.keys]
        if attribute == "id":  # where things have both, a `uuid` is no `id`
            own = [
                word for word in own if word == "id" or not ((word,) in holder.members and self.has_beside_id((word,)))
            ]
        if attribute != "id" and any(self.has_member((word,)) for word in own if KEY_WORDS[word] == attribute):
            # A name stands in only for a slug that none has.
            own = [word for word in own if KEY_WORDS[word] == attribute]
        bare: list[Noun] = [(word,) for word in own]
        if attribute == "name" and holder.has_name_for_id:
            bare.append(("id",))
        whole = [(*self.noun, word) for word in own] + [("".join(self.noun) + attribute,)]
        tails = [(*self.noun[start:], word) for start in range(1, len(self.noun)) for word in own]
        if attribute != "id":
            return [whole[0], *bare, *whole, *tails]
        is_addressed_by_id = self.bare_key == "id" and ("id",) in holder.members  # so a `lead_id` is another key
        if whole[0] in holder.members and (is_addressed_by_id or self.has_beside_id(whole[0])):
            return bare
        return [*self.id_names, whole[0], *bare, *whole, *tails, *_STAND_IN_IDS]


class Entities:
    def __init__(self) -> None:
        self.by_name: dict[str, Entity] = {}
        self._by_noun: dict[str, list[Entity]] = {}
        self._by_alias: dict[str, list[Entity]] = {}
        self._by_title: dict[str, list[Entity]] = {}
        self._by_member: dict[Noun, list[Entity]] = {}
        self._shapes: dict[object, Entity | None] = {}

    def add(self, noun: Noun, qualifiers: Iterable[Noun] = (), place: str = "") -> Entity:
        """A new entity. A second of one noun is named by a qualifier, as in `pull_comment`."""
        namesakes = self._by_noun.setdefault("".join(noun), [])
        names = ["_".join(noun), *("_".join(qualifier + noun) for qualifier in qualifiers)]
        name = next((name for name in names if name not in self.by_name), None)
        entity = Entity(name or f"{names[0]}_{len(namesakes) + 1}", noun)
        entity.documents.add(document_of(place))
        self.by_name[entity.name] = entity
        namesakes.append(entity)
        self.alias(entity, tuple(entity.name.split("_")))
        return entity

    def qualify(self, entity: Entity, qualifier: Noun) -> None:
        """Give up the bare noun for a name such as `organization_label`."""
        if entity.name == "_".join(entity.noun) and (name := "_".join(qualifier + entity.noun)) not in self.by_name:
            self.by_name[name] = self.by_name.pop(entity.name)
            entity.name = name
            self.alias(entity, qualifier + entity.noun)

    def alias(self, entity: Entity, noun: Noun) -> None:
        """Another word for an entity. It counts where no entity has that noun for its own."""
        if entity not in (known := self._by_alias.setdefault("".join(noun), [])):
            known.append(entity)

    def learn(self, entity: Entity, sample: ResultObject) -> None:
        if any(known.shape == sample.shape and known.title == sample.title for known in entity.samples):
            return
        entity.samples.append(sample)
        self._shapes.clear()
        indexes = [self._by_title.setdefault(title, []) for title in sample.titles]
        indexes += [self._by_member.setdefault(member, []) for member in sample.shape]
        for known in indexes:
            if entity not in known:
                known.append(entity)

    def namesakes(self, noun: Noun) -> list[Entity]:
        return self._by_noun.get("".join(noun), [])

    def named(self, noun: Noun, place: str) -> Entity | None:
        word = "".join(noun)
        if word not in self._by_noun and word not in self._by_alias:  # as most names are not
            return None
        return meant_at(self._by_noun.get(word, []), place) or meant_at(self._by_alias.get(word, []), place)

    def of_people(self, place: str) -> Entity | None:
        """What an `owner` or a `manager` is: a user, or else what this API has in place of users."""
        return next(filter(None, (self.named(noun, place) for noun in PEOPLE)), None)

    def ending(self, noun: Noun, place: str) -> Entity | None:
        """The entity that a noun ends in: `production_company` is a company."""
        found = self.named(noun, place)
        for start in range(1, len(noun)):
            if found is None and (word := "".join(noun[start:])) in self._by_noun:
                found = meant_at(self._by_noun[word], place)
        return found

    def titled(self, title: str, place: str) -> Entity | None:
        """The entity whose objects have this schema. A schema that serves many, such as `Created`, tells none."""
        if title not in self._by_title:
            return None
        users = [entity for entity in self._by_title[title] if entity.is_in_document_of(place)]
        meant = [entity for entity in users if entity.noun in title_nouns(title)]
        return meant_at(meant or users, place) if meant or len({entity.noun for entity in users}) == 1 else None

    def called(self, title: str, place: str) -> Entity | None:
        """The entity that a schema is named after."""
        return next(filter(None, (self.named(noun, place) for noun in title_nouns(title))), None)

    def shaped(
        self, shape: frozenset[Noun], least_share: float, excluded: frozenset[Noun] = frozenset()
    ) -> Entity | None:
        """The one entity whose attributes these are. Rare attributes count for more, and generic ones not at all."""
        if (shape, least_share, excluded) not in self._shapes:
            self._shapes[shape, least_share, excluded] = self._best_shaped(shape, least_share, excluded)
        return self._shapes[shape, least_share, excluded]

    def _best_shaped(self, shape: frozenset[Noun], least_share: float, excluded: frozenset[Noun]) -> Entity | None:
        weights: dict[Entity, float] = {}
        counts: Counter[Entity] = Counter()
        for member in sorted(shape):
            for entity in (holders := self._by_member.get(member, [])):
                if entity.noun not in excluded:
                    weights[entity] = weights.get(entity, 0) + (0 if is_generic(member) else 1 / len(holders))
                    counts[entity] += 1
        first, second = [*sorted(weights.values(), reverse=True), 0, 0][:2]
        if first < _LEAST_WEIGHT or first < _CLEAR_LEAD * second:
            return None
        best = max(weights, key=weights.__getitem__)
        telling = [member for member in shape if not is_generic(member) and best in self._by_member.get(member, [])]
        is_telling = len(telling) > 1 or counts[best] == len(shape) > 2 or least_share < _FITTING_SHAPE
        return best if is_telling and counts[best] >= least_share * len(shape) else None


def meant_at(entities: list[Entity], place: str) -> Entity | None:
    """A document means its own `employee`. It means another's only if no third one has such things too."""
    if not entities:
        return None
    if document_of(place) is None:
        return nearest(entities, place)
    own = [each for each in entities if each.is_in_document_of(place)]
    if not own:
        addressed = [each for each in entities if each.collections]
        public = (
            addressed if len(addressed) == 1 else [each for each in addressed if each.is_global and "" in each.areas]
        )
        return public[0] if len(public) == 1 else None
    if len(own) == 1 or any(each.is_global for each in own):
        return nearest(own, place)
    # Away from invoices and from receipts, an attachment may be either's.
    ranks = [(_closeness(each, place), -min(path.count("{}") for path in each.collections)) for each in own]
    return own[ranks.index(max(ranks))] if ranks.count(max(ranks)) == 1 else None


def nearest(entities: list[Entity], place: str) -> Entity | None:
    """Of several entities with one name, the one whose paths share most with this place."""
    if len(entities) < 2:
        return entities[0] if entities else None
    return max(entities, key=lambda entity: _closeness(entity, place))


def _closeness(entity: Entity, place: str) -> int:
    return max((_shared_segments(place, other) for other in entity.collections), default=0)


@lru_cache(maxsize=65536)
def _shared_segments(first: str, second: str) -> int:
    pairs = zip(first.split("/"), second.split("/"), strict=False)
    return len([*takewhile(lambda pair: pair[0] == pair[1], pairs)])
