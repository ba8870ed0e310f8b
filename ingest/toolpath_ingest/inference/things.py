"""What a source's results and descriptions tell about names, before any value is bound."""

from collections import Counter

from toolpath_ingest.inference.entity import PEOPLE, Entities, Entity
from toolpath_ingest.inference.old_names import (
    GENERIC,
    VAGUE,
    Noun,
    document_of,
    is_envelope,
    is_person,
    title_noun,
    title_nouns,
)
from toolpath_ingest.inference.paths import place_of
from toolpath_ingest.inference.results import ResultObject
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.text.words import nouns

_CLEAR_ROLE = 0.8  # of the objects under one key


class Things:
    """The objects in results that no path addresses. One becomes an entity when an input asks for it."""

    def __init__(self, results: list[tuple[ToolSchema, list[ResultObject]]], entities: Entities) -> None:
        self._entities = entities
        self._objects: dict[tuple[str | None, str], dict[object, ResultObject]] = {}
        self._titles: dict[Noun, Counter[str]] = {}
        self._members: set[Noun] = set()
        self._listed_without_id: list[tuple[Noun, ResultObject]] = []
        for tool, objects in results:
            for holder in objects:
                self._note(holder, nouns(tool.metadata.ai_metadata.resource), place_of(tool))

    def is_member(self, words: Noun) -> bool:
        """Whether some result has a value of this name."""
        return words in self._members

    def entity(self, noun: Noun, place: str, key: Noun = ("id",)) -> Entity | None:
        """The entity of the objects that are called so, if they have this key or one named after them."""
        if known := self._entities.named(noun, place):
            return known
        objects = self._objects.get((document_of(place), "".join(noun)), {}).values()
        samples = [each for each in objects if key in each.members or (*noun, *key) in each.members]
        if not samples:
            return None
        wider = self._entities.ending(noun, place)
        if wider and wider.samples and any(map(wider.fits, samples)):  # a `production_company` is a company
            return wider
        entity = self._entities.add(noun, place=place)
        for sample in samples:
            if not sample.title or any(title[-1] == noun[-1] for title in title_nouns(sample.title)):
                self._entities.learn(entity, sample)
        for other in _other_words(samples):
            if other != noun and not self._entities.named(other, place):
                self._entities.alias(entity, other)
        return entity

    def listed(self, noun: Noun, place: str, id_type: str | None) -> Entity | None:
        """The same, if some tool lists such things and their ids are of this type."""
        known = self._entities.named(noun, place)
        objects = known.samples if known else self._objects.get((document_of(place), "".join(noun)), {}).values()
        ids = [each.members[("id",)] for each in objects if _is_listed(each) and ("id",) in each.members]
        return self.entity(noun, place) if any(main_type(schema) == id_type for _, schema in ids) else None

    def keyed_by(self, key: Noun, place: str) -> Entity | None:
        """The one kind of thing that is listed with this member and no id, as products are with their `sku`."""
        known = [each for each in self._entities.by_name.values() if "_".join(key) in each.keys and not each.has("id")]
        if known:
            return known[0] if len(known) == 1 else None
        kinds = {noun for noun, holder in self._listed_without_id if key in holder.members}
        entity = self.entity(kinds.pop(), place, key) if len(kinds) == 1 else None
        return entity if entity and not entity.has("id") else None

    def admit_the_mentioned(self, place: str) -> None:
        """A policy's `holder_id` leads to the list of holders, even if no input takes a holder's id."""
        mentioned = {member[:-1] for member in self._members if member[1:] and member[-1] == "id"}
        for noun in sorted(mentioned) + list(PEOPLE) * any(map(is_person, mentioned)):
            is_new = self._entities.named(noun, place) is None and "_".join(noun) not in GENERIC | VAGUE
            for id_type in ("integer", "string") if is_new else ():
                if entity := self.listed(noun, place, id_type):
                    entity.take(["id"], id_type)
                    break

    def close(self) -> None:
        """Make no more entities. An id that nothing takes or mentions needs none."""
        self._objects.clear()

    def in_role(self, role: Noun, place: str) -> Entity | None:
        """Where results have a `User` under `assignee`, an input called `assignee` is a user's key."""
        if role not in self._titles:
            return None
        counts: Counter[Entity | None] = Counter()
        for title, count in self._titles[role].items():
            counts[self._entities.titled(title, place) or self._entities.called(title, place)] += count
        best, count = counts.most_common(1)[0]
        return best if count >= _CLEAR_ROLE * counts.total() else None

    def _note(self, holder: ResultObject, resource: Noun, place: str) -> None:
        self._members |= holder.shape
        user = self._entities.named(("user",), place) if resource == ("person",) else None
        if user and holder in user.samples:  # `/people/{username}` makes them users
            self._entities.alias(user, resource)
        if holder.is_envelope:
            return
        if holder.key and holder.title and holder.depth and not is_envelope(holder.key):
            self._titles.setdefault(holder.key, Counter())[holder.title] += 1
        if self._entities.titled(holder.title, place):
            return
        names = {title_noun(holder.title), *title_nouns(holder.title), holder.key}
        if holder.is_primary and not holder.title and not holder.key:
            names.add(resource)
        if _is_listed(holder) and not holder.has_id:
            self._listed_without_id.append((title_noun(holder.title) or holder.key or resource, holder))
        for noun in names:
            if noun and (holder.is_primary or "_".join(noun) not in GENERIC):
                known = self._objects.setdefault((document_of(place), "".join(noun)), {})
                known.setdefault((holder.title, holder.shape, holder.is_primary and holder.path), holder)


def _is_listed(holder: ResultObject) -> bool:
    return holder.is_primary and "[]" in holder.path


def _other_words(samples: list[ResultObject]) -> list[Noun]:
    """Where one tool returns a `Conversation` as its `channel`, and another as its `channels`, the two are one."""
    primary = [each for each in samples if each.is_primary and each.key and each.title]
    listed = {(each.key, title_noun(each.title)) for each in primary if "[]" in each.path}
    single = {(each.key, title_noun(each.title)) for each in primary if "[]" not in each.path}
    return sorted({noun for pair in listed & single for noun in pair if noun and "_".join(noun) not in GENERIC})
