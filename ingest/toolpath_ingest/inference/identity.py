"""Which entity an object in a result is."""

from dataclasses import dataclass, replace

from toolpath_ingest.inference.entity import Entities, Entity
from toolpath_ingest.inference.old_names import (
    GENERIC,
    Noun,
    is_foreign,
    is_person,
    segments,
    title_noun,
    title_nouns,
    without_relation,
)
from toolpath_ingest.inference.paths import Collections, place_of, subject_nouns
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.inference.selectors import kind_by_constant, kinds_by_argument, kinds_by_member
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.text.words import first_sentence, nouns

# These lists hold things of the kind that they hang from: `/recipes/{id}/similar`, a folder's `children`.
_OWN_KIND = frozenset("similar related recommendation child parent ancestor descendant sibling duplicate".split())
_WHOLE_SHAPE = 0.9  # what it takes to overrule a schema's name: a `SetupAttempt` shares much with a `SetupIntent`


@dataclass(frozen=True)
class Match:
    entity: Entity
    confidence: float
    evidence: str
    selector: Json | None = None


class Identifier:
    def __init__(self, entities: Entities, collections: Collections) -> None:
        self._entities = entities
        self._collections = collections

    def identify(self, tool: ToolSchema, holder: ResultObject, owner: Entity | None) -> list[Match]:
        """Several matches mean that the object is of any of these kinds. `owner` is the thing that holds it."""
        matches = self._match(tool, holder, owner)
        if len(matches) == 1 and owner and matches[0].evidence != "structure":
            child = self._child_of(owner, matches[0].entity)
            matches = [replace(matches[0], entity=child)] if child else []
        if len(matches) == 1 and holder.path.count("[]") == 1 and not holder.is_in_a_thing:
            # `/search?type=album` may have a list for each kind: `albums.items[]`, `artists.items[]`.
            selector = kinds_by_argument(tool, self._entities).get(matches[0].entity)
            return [replace(matches[0], selector=selector)]
        return matches

    def _match(self, tool: ToolSchema, holder: ResultObject, owner: Entity | None) -> list[Match]:
        place = place_of(tool)
        if tool.metadata.graphql:
            return self._by_types(holder)
        if holder.is_envelope:
            return []
        served = self._collections.served_by(tool) if holder.is_primary else []
        # `/pulls` lists the things of `/pulls/{index}`, and not those of `/pulls/{base}/{head}`.
        for collection in sorted(served, key=lambda each: not each.is_home):
            if collection.entity and holder in collection.samples:
                return [
                    Match(collection.entity, 0.95, "structure"),
                    *self._listed_among(collection.entity, holder, place),
                ]
        matches = self._by_titles(holder, place)
        kinds = self._by_choice(tool, holder)
        if kinds and {each.entity for each in matches} <= {each.entity for each in kinds}:
            return kinds
        if matches:
            return matches
        if match := self._by_constant(holder, place):
            return [match]
        match = self._by_key(holder, place, owner) or self._by_context(tool, holder, owner)
        if match and not match.entity.is_known_in(place):
            return []
        match = match or self._new_entity(tool, holder)
        return [match] if match else []

    def _listed_among(self, entity: Entity, holder: ResultObject, place: str) -> list[Match]:
        """`/files` lists folders too, where each item's `type` is "file" or "folder"."""
        kinds = kinds_by_member(holder, self._entities, place) if "[]" in holder.path else {}
        others = [Match(kind, 0.85, "choice", selector) for kind, selector in kinds.items() if kind is not entity]
        says_what_it_is = entity in kinds and kinds[entity].keys() <= {"type", "kind", "object"}
        return others if says_what_it_is else []

    def _child_of(self, owner: Entity, entity: Entity) -> Entity | None:
        """Where several things have attachments, those of an invoice's contact are not the invoice's."""
        if entity.parent in (None, owner) or entity is owner:
            return entity
        cousins = [each for each in self._entities.namesakes(entity.noun) if each.documents & entity.documents]
        alike = [each for each in cousins if each.parent and _share_a_schema(each, entity)]
        if len(alike) < 2:
            return entity
        # An issue has no labels of its own, so it shows its repository's.
        return next((each for parent in (owner, owner.parent) for each in alike if each.parent is parent), None)

    def _by_types(self, holder: ResultObject) -> list[Match]:
        """A GraphQL object is of the type that it is declared to be, and `__typename` picks one from a union."""
        is_union = len(holder.titles) > 1
        return [
            Match(entity, 0.8 if is_union else 0.95, "schema", {"__typename": title} if is_union else None)
            for title in holder.titles
            for entity in self._entities.namesakes(nouns(title))
        ]

    def _by_titles(self, holder: ResultObject, place: str) -> list[Match]:
        found: dict[Entity, float] = {}
        for title in holder.titles:
            if entity := self._entities.titled(title, place):
                found[entity] = 0.88
            elif (entity := self._entities.called(title, place)) and entity.is_known_in(place):
                is_exact = self._entities.named(title_nouns(title)[0], place) is entity
                if is_exact or entity.fits(holder):  # a `ComponentType` is no component
                    found.setdefault(entity, 0.84)
        doubt = 0.9 if len(found) > 1 else 1.0
        return [Match(entity, confidence * doubt, "schema") for entity, confidence in found.items()]

    def _by_choice(self, tool: ToolSchema, holder: ResultObject) -> list[Match]:
        """A search of several kinds, where an argument or a member of each item says which."""
        if not holder.has_id or self._entities.named(holder.key, ""):
            return []
        kinds = kinds_by_argument(tool, self._entities) if holder.is_primary else {}
        kinds = kinds or kinds_by_member(holder, self._entities, place_of(tool))
        listed = self._entities.named(nouns(tool.metadata.ai_metadata.resource), place_of(tool))
        if holder.is_primary and listed and listed not in kinds:
            return []  # `/comments?type=issue` returns comments
        return [Match(entity, 0.75, "choice", selector) for entity, selector in kinds.items()]

    def _by_constant(self, holder: ResultObject, place: str) -> Match | None:
        """`{id, type: "users"}`, as JSON:API has it."""
        entity = kind_by_constant(holder, self._entities, place)
        return Match(entity, 0.86, "type") if entity and entity.is_known_in(place) and entity.fits(holder) else None

    def _by_key(self, holder: ResultObject, place: str, owner: Entity | None) -> Match | None:
        """`production_companies`, `parentOrder`, `assignee`, `children`."""
        key = holder.key
        if not key or (is_foreign(key) and not self._entities.named(key, place)):
            return None
        entity = self._entities.ending(key, place) or self._entities.named(without_relation(key), place)
        if entity is None and len(key) == 1 and key[0] in _OWN_KIND:
            entity = owner
        if entity is None and is_person(key) and not holder.is_primary:
            entity = self._entities.of_people(place)
        if entity is None:
            return None
        is_own_name = key == entity.noun and (not entity.collections or entity.has_shape(holder.shape))
        return Match(entity, 0.82, "key") if is_own_name or entity.fits(holder) else None

    def _by_context(self, tool: ToolSchema, holder: ResultObject, owner: Entity | None) -> Match | None:
        """What the tool is about, unless the object has another entity's shape and not that one's."""
        # An object with both `id` and `credit_id` is not the credit.
        others = frozenset(member[:-1] for member in holder.shape if member[-1:] == ("id",) and holder.has_id)
        shaped = self._entities.shaped(holder.shape, 0.7 if holder.title else 0.4, others)
        if holder.is_primary and not (holder.key and len(holder.shape) <= 2):
            for subject in _subjects(tool, holder):
                entity = self._entities.ending(subject, place_of(tool))
                if entity is None or entity.noun in others or shaped not in (None, entity):
                    continue
                if not tool.metadata.openapi or (entity.fits(holder) and _may_be(holder, entity)):
                    return Match(entity, 0.8, "path" if tool.metadata.openapi else "name_of_tool")
        if shaped and holder.title and not _is_titled_after(holder, shaped):
            shaped = self._entities.shaped(holder.shape, _WHOLE_SHAPE, others)
        if shaped and shaped is not owner:  # a product's `variants` look like it, and are no products
            return Match(shaped, 0.8, "shape")
        return self._by_description(tool) if holder.is_primary and not holder.title and not holder.key else None

    def _by_description(self, tool: ToolSchema) -> Match | None:
        if set(nouns(tool.metadata.ai_metadata.resource)) <= GENERIC:
            for word in nouns(first_sentence(tool.description, 100)):
                if (entity := self._entities.named((word,), place_of(tool))) and "id" in entity.keys:
                    return Match(entity, 0.6, "description")
        return None

    def _new_entity(self, tool: ToolSchema, holder: ResultObject) -> Match | None:
        """Nothing here takes this object's id, but another source may."""
        noun = title_noun(holder.title) or holder.key or nouns(tool.metadata.ai_metadata.resource)[-1:]
        if not holder.is_primary or ("id",) not in holder.members or not noun or noun[-1] in GENERIC:
            return None
        if tool.metadata.openapi and not holder.title and not holder.path:
            return None
        entity = self._entities.named(noun, place_of(tool)) or self._entities.add(noun, place=place_of(tool))
        return None if entity.collections else Match(entity, 0.75, "schema" if holder.title else "key")


def _share_a_schema(first: Entity, second: Entity) -> bool:
    return not {each.title for each in first.samples}.isdisjoint(each.title for each in second.samples)


def _is_titled_after(holder: ResultObject, entity: Entity) -> bool:
    return entity.noun[-1] in "".join(nouns(holder.title))


def _may_be(holder: ResultObject, entity: Entity) -> bool:
    """A named schema needs more than a path for evidence: the `AuditEvent` of `/audit/events` is no `Event`."""
    if not holder.title or not holder.traits:
        return True
    if not entity.samples:
        return _is_titled_after(holder, entity) or not holder.has_id
    shared = sum(map(entity.has_member, holder.traits))
    if _is_titled_after(holder, entity):
        return 3 * shared >= len(holder.traits)
    return shared > 2 and 2 * shared >= len(holder.traits)


def _subjects(tool: ToolSchema, holder: ResultObject) -> list[Noun]:
    """What a result may be about, the likeliest first."""
    subjects = [nouns(tool.metadata.ai_metadata.resource), title_noun(holder.title)]
    api = tool.metadata.openapi
    named = subject_nouns(segments(api.path)) if api else []
    if api and "{" not in api.path:  # `/movie/top_rated`, but not `/incidents/config/global/settings`
        subjects += reversed(named[-2:] if holder.title else named)
    if len(named) > 1 and named[-1][-1] in _OWN_KIND and not holder.title:
        subjects.append(named[-2])
    return subjects
