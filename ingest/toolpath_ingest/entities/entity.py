"""An API's entities, and how one is found by a noun, a schema's name or a shape."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from toolpath_ingest.entities.names import HANDLE_WORDS, SPELLINGS, Noun
from toolpath_ingest.entities.results import ResultObject
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.text.words import nouns


@dataclass(eq=False)
class Entity:
    name: str
    noun: Noun
    collections: list[str] = field(default_factory=list)
    samples: list[ResultObject] = field(default_factory=list)
    keys: dict[str, str | None] = field(default_factory=dict)  # the attributes that inputs take, with types
    parent: "Entity | None" = None
    is_global: bool = True  # whether a key means something outside its parent

    def locate(self, attribute: str, holder: ResultObject) -> tuple[str, str | None] | None:
        """The path and type of this entity's attribute in one of its objects."""
        own = SPELLINGS.get(attribute, ())
        prefixes = [self.noun[start:] for start in range(len(self.noun))] + [self.noun[:1]]
        qualified = [(*prefix, word) for word in own for prefix in prefixes]
        bare: list[Noun] = [(word,) for word in own] or [nouns(attribute), (*self.noun, *nouns(attribute))]
        for spelling in qualified[: len(prefixes)] + bare + qualified:
            if spelling in holder.members:
                path, schema = holder.members[spelling]
                inner = schema.get("properties", {})
                if handle := next((word for word in HANDLE_WORDS if word in inner), None):
                    return f"{path}.{handle}", "string"  # a repository's `owner` is its owner's login
                if main_type(schema) not in ("object", "array", "boolean"):
                    return path, main_type(schema)
        return None

    def has(self, attribute: str) -> bool:
        return any(self.locate(attribute, sample) for sample in self.samples)


class Entities:
    def __init__(self) -> None:
        self.by_name: dict[str, Entity] = {}
        self._by_noun: dict[str, list[Entity]] = {}
        self._by_title: dict[str, list[Entity]] = {}
        self._by_member: dict[Noun, list[Entity]] = {}
        self._shapes: dict[object, Entity | None] = {}

    def add(self, noun: Noun, qualifiers: Iterable[Noun] = ()) -> Entity:
        """A new entity. A second of one noun is named by a qualifier, as in `pull_comment`."""
        names = ["_".join(noun), *("_".join(qualifier + noun) for qualifier in qualifiers)]
        name = next((name for name in names if name not in self.by_name), None)
        entity = Entity(name or f"{names[0]}_{len(self._by_noun.get(''.join(noun), ())) + 1}", noun)
        self.by_name[entity.name] = entity
        self.alias(entity, noun)
        return entity

    def alias(self, entity: Entity, noun: Noun) -> None:
        if entity not in (known := self._by_noun.setdefault("".join(noun), [])):
            known.append(entity)

    def learn(self, entity: Entity, sample: ResultObject) -> None:
        if any(known.shape == sample.shape and known.title == sample.title for known in entity.samples):
            return
        entity.samples.append(sample)
        for known in [self._by_title.setdefault(sample.title, [])] + [
            self._by_member.setdefault(member, []) for member in sample.shape
        ]:
            if entity not in known:
                known.append(entity)

    def named(self, noun: Noun, place: str) -> Entity | None:
        return nearest(self._by_noun.get("".join(noun), []), place)

    def ending(self, noun: Noun, place: str) -> Entity | None:
        """The entity that a noun ends in: `production_company` is a company."""
        return next(filter(None, (self.named(noun[start:], place) for start in range(len(noun)))), None)

    def titled(self, title: str, place: str) -> Entity | None:
        return nearest(self._by_title.get(title, []), place) if title else None

    def shaped(self, shape: frozenset[Noun], least_share: float, excluded: frozenset[Noun]) -> Entity | None:
        """The one entity whose attributes these are. Rare attributes count for more."""
        if (shape, least_share) not in self._shapes:
            weights: dict[Entity, float] = {}
            counts: Counter[Entity] = Counter()
            for member in sorted(shape):
                for entity in (holders := self._by_member.get(member, [])):
                    if entity.noun not in excluded:
                        weights[entity] = weights.get(entity, 0) + 1 / len(holders)
                        counts[entity] += 1
            first, second = [*sorted(weights.values(), reverse=True), 0, 0][:2]
            best = max(weights, key=weights.__getitem__, default=None)
            is_clear = best and first >= 1.2 and first >= 1.4 * second and counts[best] >= least_share * len(shape)
            self._shapes[shape, least_share] = best if is_clear else None
        return self._shapes[shape, least_share]


def nearest(entities: list[Entity], place: str) -> Entity | None:
    """Of several entities with one name, the one whose paths share most with this place."""

    def closeness(entity: Entity) -> int:
        pairs = (zip(place.split("/"), other.split("/"), strict=False) for other in entity.collections)
        return max((len([*takewhile(lambda pair: pair[0] == pair[1], each)]) for each in pairs), default=0)

    return entities[0] if len(entities) == 1 else max(entities, key=closeness, default=None)
