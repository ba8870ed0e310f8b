"""What a value in an argument or a row refers to. A guess that names and types do not bear out is a doubt."""

from dataclasses import dataclass

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.identifiers import (
    PathKeys,
    Target,
    key_field,
    plain_member,
    self_link,
    type_of,
    types_agree,
    usual_key,
)
from toolpath_ingest.inference.names import Noun, is_person, name_words, split_key, title_noun, without_relation
from toolpath_ingest.inference.prose import described_keys, mentions, offered_keys
from toolpath_ingest.inference.routes import Collection
from toolpath_ingest.inference.rows import Rows
from toolpath_ingest.inference.slots import Slot, holder_of
from toolpath_ingest.text.words import canonical, nouns


@dataclass(frozen=True)
class Reference:
    targets: list[Target]
    doubt: str | None = None
    type_in: str | None = None  # the member beside it that says which of the targets it is


class References:
    def __init__(self, entities: Entities, paths: PathKeys) -> None:
        self._entities = entities
        self._in_paths: dict[str, dict[Target, None]] = {}  # what the paths take under each name
        for taken in paths.values():
            for name, targets in taken.items():
                if split_key(name)[0] and targets:
                    self._in_paths.setdefault(canonical(name), {})[targets[-1 if _is_shared(targets) else 0]] = None

    def of(self, slot: Slot, subject: Entity | None, near: Collection | None) -> Reference | None:
        """What a value refers to. `subject` is the entity whose row or tool it is in."""
        named, kind = split_key(slot.name)
        if not slot.may_be_key or (not lexicon.FOREIGN.isdisjoint(named) and not self._entities.called(named)):
            return None
        holder = holder_of(slot)
        if not named and kind != "username":
            return self._of_object(slot, holder, subject, near) if holder and kind else self._described(slot, near)
        if typed := self._typed(slot, named, near):
            return typed
        found = self._named(named, subject, near)
        said = self._described(slot, near)
        if said and kind in ("id", None) and not {each for each, _ in said.targets} & {*found}:  # noqa: SIM102
            if not found or is_person(named):
                return said if kind or named[-1] not in lexicon.GENERIC | lexicon.NATURAL_KEYS else None
        if not found and is_person(named) and (person := self._entities.person(near)):
            return self._of_role(slot, person)
        if not found and len(in_paths := self._in_paths.get(canonical(slot.name), {})) == 1 and kind:
            return Reference([*in_paths])
        if not found:
            return self._guess(slot, named, kind, near)
        targets = [(entity, path) for entity in found for path in self._fields(entity, slot)]
        if len(found) > 1 and targets:
            return Reference(targets[:1], f"{len(found)} entities are called {' '.join(named)}")
        if targets and kind is None and not said and not self._is_evident(slot, targets[0]):
            return Reference(targets, f"`{slot.name}` may hold a name or other text, and not a key")
        return Reference(targets) if targets else None

    def embedded(self, holder: Slot, subject: Entity | None, near: Collection | None) -> Entity | None:
        """The entity that an object inside a row or an argument stands for."""
        rows, noun = Rows("", holder.schema), name_words(holder.name)
        if not lexicon.FOREIGN.isdisjoint(noun):
            return None
        if entity := self._entities.recognize(rows, without_relation(noun), near):
            return entity
        found = self._named(noun, subject, near)
        if not found and is_person(noun):
            found = [*filter(None, [self._entities.person(near)])]
        is_stub = len(rows.traits) < 2
        return found[0] if len(found) == 1 and (is_stub or found[0].fits(rows)) else None

    def _of_object(self, slot: Slot, holder: Slot, subject: Entity | None, near: Collection | None) -> Reference | None:
        """`assignee.id`."""
        if typed := self._typed(slot, (), near):
            return typed
        stand_in = Slot(holder.place, holder.name, slot.within.schema if slot.within else {})
        entity = self.embedded(stand_in, subject, near)
        if entity is None:
            return self._described(slot, near) if split_key(slot.name)[1] == "id" else None
        return Reference([(entity, path) for path in paths]) if (paths := self._fields(entity, slot)) else None

    def _named(self, named: Noun, subject: Entity | None, near: Collection | None) -> list[Entity]:
        """`parent_folder` is a folder, and `parent` is one of the subject's own kind. A bank account is no account."""
        if named in (("parent",), ("child",)) and not self._entities.called(named):
            return [subject] if subject else []
        owners = self._entities.owners(near)
        for noun in (named, without_relation(named)):
            longer = [(*owner.noun, *noun) for owner in owners[:2]]
            for each in (noun, *longer):
                if found := [one for one in self._entities.called(each, near) if one.keys or one.declared]:
                    return found
        return []

    def _fields(self, entity: Entity, slot: Slot) -> list[str]:
        """The fields of an entity that a value may hold."""
        said, kind = name_words(slot.name), split_key(slot.name)[1]
        keys = [key[0] for key, _ in entity.keys.most_common() if len(key) == 1]
        if slot.schema.get("format") in ("uri", "url", "uri-reference") and kind in (None, "uri"):
            return [link] if (link := self_link(entity)) else []
        offered = [path for each in offered_keys(slot.description) if (path := key_field(entity, each))]
        if kind is None:
            in_paths = [path for each, path in self._in_paths.get(canonical(slot.name), ()) if each is entity]
            described = [path for each in described_keys(slot.description) if (path := key_field(entity, each))]
            fitting = [path for path in keys if types_agree(slot.kind, type_of(entity, path))]
            return offered or in_paths[:1] or described[:1] or fitting[:1]
        in_paths = [path for each, path in self._in_paths.get(canonical(slot.name), ()) if each is entity]
        exact = plain_member(entity, canonical(slot.name)) if entity.is_called(said[:-1]) else None
        path = next(iter(in_paths), None) or exact or plain_member(entity, said[-1]) or key_field(entity, kind)
        if path is None and (kind in ("id", "ref") or not entity.samples):
            path = kind if kind in entity.declared else usual_key(entity) if kind in ("id", "ref") else None
        is_known = any(path in key for key in entity.keys) or kind == "id"
        if path is None or not (is_known or (kind not in ("name", "token", "uri") and len(said) > 1) or slot.required):
            return []
        return list(dict.fromkeys([path, *offered]))

    def _is_evident(self, slot: Slot, target: Target) -> bool:
        """Whether a value with an entity's bare name, such as `customer`, holds its key."""
        entity, path = target
        titles = str(slot.schema.get("title", "")).split(" | ")
        if target in self._in_paths.get(canonical(slot.name), ()) or any(
            entity.is_called(title_noun(t)) for t in titles
        ):
            return True
        if slot.kind in ("integer", "number"):
            return slot.is_list or not slot.name.endswith("s")  # `comments` is a count
        if slot.schema.get("format") in ("uuid", "uri") or described_keys(slot.description):
            return True
        return name_words(slot.name)[-1] not in lexicon.GENERIC and (split_key(path)[1] != "name" or slot.required)

    def _of_role(self, slot: Slot, person: Entity) -> Reference | None:
        """`assignee_id`, `created_by`."""
        if not (paths := self._fields(person, slot)) or (
            slot.kind == "integer" and slot.name.endswith("s") and not slot.is_list
        ):
            return None
        targets = [(person, path) for path in paths]
        is_key = split_key(slot.name)[1] or slot.kind == "integer" or described_keys(slot.description)
        if (is_key and types_agree(slot.kind, type_of(person, paths[0]))) or slot.schema.get("format") in (
            "uuid",
            "uri",
        ):
            return Reference(targets)
        return Reference(targets, f"`{slot.name}` names a person, but nothing says by which key")

    def _typed(self, slot: Slot, named: Noun, near: Collection | None) -> Reference | None:
        """An `item_id` beside an `item_type` whose values are entities."""
        if split_key(slot.name)[1] != "id":
            return None
        stem = "".join(named)
        name = next((each for each in slot.beside if canonical(each) in (stem + "type", stem + "kind")), "")
        values = [str(each) for each in slot.beside.get(name, {}).get("enum", ()) if each is not None]
        found = [self._entities.called(nouns(value.removesuffix("_reference")), near) for value in values]
        if not found or any(len(each) != 1 for each in found):
            return None
        targets = [(entity, path) for entity, *_ in found if (path := key_field(entity, "id") or usual_key(entity))]
        return Reference([*dict.fromkeys(targets)], None, name if len(targets) > 1 else None) if targets else None

    def _described(self, slot: Slot, near: Collection | None) -> Reference | None:
        """ "The ID of a project or portfolio"."""
        titles = [title_noun(each) for each in str(slot.schema.get("title", "")).split(" | ") if each]
        titles = [noun[:-1] if noun[-1:] == ("id",) else noun for noun in titles if noun[:1] != ("deleted",)]
        said = [each.kinds or (each.qualifier,) for each in mentions(slot.description)[:1]]
        if slot.name and not split_key(slot.name)[0]:
            return None  # a bare `id` is described as its own row's
        for kinds in (titles, *said):
            found = [self._entities.called(without_relation(kind), near) for kind in kinds]
            if found and all(len(each) == 1 for each in found):
                offered = offered_keys(slot.description) or ("id",)
                targets = [
                    (one, path)
                    for one, *_ in found
                    for key in offered
                    if (path := key_field(one, key) or usual_key(one))
                ]
                if targets:
                    return Reference([*dict.fromkeys(targets)])
        return None

    def _guess(self, slot: Slot, named: Noun, kind: str | None, near: Collection | None) -> Reference | None:
        """A `billing_account_id` may be an account's."""
        for start in range(1, len(named) if kind == "id" else 0):
            if len(found := self._entities.called(named[start:], near)) == 1 and (path := usual_key(found[0])):
                return Reference([(found[0], path)], f"a {' '.join(named)} may be no {' '.join(named[start:])}")
        return None


def _is_shared(targets: list[Target]) -> bool:
    """A member's key is also its user's, and the name `user_id` means the user."""
    return targets[0][0] is not targets[-1][0]
