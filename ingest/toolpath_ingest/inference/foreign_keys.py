"""Infers the entity that a value in an argument or a row refers to. A guess without enough evidence is a doubt."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.identifiers import Target
from toolpath_ingest.inference.names import (
    Noun,
    ends_alike,
    is_person,
    kind_noun,
    name_words,
    split_key,
    title_noun,
    without_relation,
)
from toolpath_ingest.inference.places import ValueSlot, holder_of
from toolpath_ingest.inference.prose import KeyMention, described_keys, key_mention, offered_keys, opening_noun
from toolpath_ingest.inference.routes import Collection, name_collections
from toolpath_ingest.inference.rows import RowSet
from toolpath_ingest.text.words import canonical, first_sentence, nouns

_ADDRESS = re.compile(r"\b(URL|URI|url|uri)\b")
_REFERENCE_SIZE = 6  # members of an object that only points at a row


@dataclass(frozen=True)
class KeyReference:
    targets: list[Target]
    doubt: str | None = None
    type_in: str | None = None  # the member beside it that says which of the targets it is
    form: str | None = None  # a template around the key

    @property
    def entity(self) -> EntityDraft:
        """The entity of its first target."""
        return self.targets[0][0]

    @property
    def names(self) -> list[str]:
        """Its targets in the map's syntax, such as `user.id`."""
        return [f"{entity.name}.{path}" for entity, path in self.targets]


class References:
    def __init__(self, entities: EntityIndex, picked: Iterable[tuple[str, list[Target]]]) -> None:
        """`picked` holds the name and targets of each parameter that picks its tool's own row."""
        self._entities = entities
        # Names are compared without their separators, so `apikey` may end any part of `api_key`.
        known = [noun for entity in entities.all for noun in entity.words.values()]
        self._last_words = {"".join(noun[at:]) for noun in known for at in range(len(noun))} | {"parent", "child"}
        self._path_targets: dict[str, dict[Target, None]] = {}
        for name, targets in picked:
            if split_key(name)[0] and targets:
                # A member's key is also its user's, and the name `user_id` means the user.
                target = targets[0] if targets[0][0] is targets[-1][0] else targets[-1]
                self._path_targets.setdefault(canonical(name), {})[target] = None

    def of(self, slot: ValueSlot, subject: EntityDraft | None, near: Collection | None) -> KeyReference | None:
        """Returns what a value refers to, or None. `subject` is the entity of the row or tool that it is in."""
        named, kind = split_key(slot.name)
        if kind is None and not self._may_refer(slot, named):
            return None
        if self._entities.by_name(name_words(slot.name)) and not self._entities.by_name(named) and kind != "id":
            named, kind = name_words(slot.name), None  # a promotion code
        is_foreign = not lexicon.FOREIGN.isdisjoint(named) and not self._entities.by_name(named)
        if not slot.may_be_key or is_foreign or _is_external(slot):
            return None
        if slot.name == "reference" and slot.parent and len(slot.siblings) <= _REFERENCE_SIZE:
            entity = self.embedded(slot.parent, subject, near)
            key = entity.key_field("id") if entity and "resourcetype" in entity.members else None
            form = "".join(map(str.title, entity.noun if entity else ())) + "/{}"  # FHIR's `Patient/7`
            return KeyReference([(entity, key)], form=form) if entity and key else None
        if not named and kind and (holder_of(slot) or "[]." in slot.place):
            return self._by_holder(slot, subject, near)
        if not named:  # `ids`, described as "a list of task IDs"
            described = self._by_description(slot, near) if kind == "id" and not slot.parent else None
            return None if described and subject and ends_alike(described.entity.noun, subject.noun) else described
        return self._by_type_member(slot, named, near) or self._by_own_name(slot, named, kind, subject, near)

    def _by_own_name(
        self, slot: ValueSlot, named: Noun, kind: str | None, subject: EntityDraft | None, near: Collection | None
    ) -> KeyReference | None:
        """Returns the target of a value whose name has a noun, weighing that noun against the description."""
        is_role = is_person(named) or named[-1] in lexicon.RELATIONS
        if is_role and any(canonical(name) == "".join(named) + "type" for name in slot.siblings):
            return None  # an `owner_id` beside an `owner_type`
        if named in (("parent",), ("child",)) and (holder := holder_of(slot)) and not is_wrapper(holder.name):
            subject = self.embedded(holder, None, near)  # the parent of a category that is only embedded here
        found, described = self._by_noun(named, subject, near), self._by_description(slot, near)
        if described and len(described.targets) == 1 and "title" not in slot.schema and self._entities.is_large:
            entity = described.entity
            if entity not in found and self._is_unrelated(entity, entity.noun[-1:], "id", near):
                described = None
        if described and described.entity is subject and not lexicon.RELATIONS.intersection(named):
            described = described if is_person(named) or subject in found else None  # "an identifier for this row"
        is_role = is_role or not found
        if described and is_role and (kind in ("id", "ref") or _may_hold_a_key(slot)):
            return described
        if not found:
            return self._by_alias(slot, subject, near)
        targets = [(entity, path) for entity in found for path in self._key_fields(entity, slot, kind)]
        if not targets:
            return None
        if len(found) > 1:
            return KeyReference(targets[:1], f"{len(found)} entities are called {' '.join(named)}")
        if not described and self._is_unrelated(found[0], named, kind, near):
            return KeyReference(targets, f"the only {' '.join(named)} is in another part of the API")
        if (mentioned := key_mention(slot.description)) and self._contradicts(mentioned, found[0], subject, near):
            return KeyReference(targets, f"its description names another entity: {' '.join(mentioned.kinds[0])}")
        is_described = described is not None and described.entity is found[0]
        if kind is None and not is_described and not self._is_surely_key(slot, targets[0], near):
            return KeyReference(targets, f"`{slot.name}` may hold a name or other text, and not a key")
        return KeyReference(targets)

    def embedded(self, holder: ValueSlot, subject: EntityDraft | None, near: Collection | None) -> EntityDraft | None:
        """Returns the entity that an object inside a row or an argument represents."""
        rows, noun = RowSet("", holder.schema), name_words(holder.name)
        mentioned = key_mention(holder.description)
        if not lexicon.FOREIGN.isdisjoint(noun) or (mentioned and mentioned.is_external):
            return None
        kinds = rows.kinds[1] if rows.shape <= {"id", "type"} else []
        if len(kinds) > 1 and any(self._entities.by_name(nouns(kind)) for kind in kinds):
            return None  # only its `type` says which entity it points at
        if entity := self._entities.recognize(rows, without_relation(noun), near):
            return entity
        found = self._entities.by_name(opening_noun(holder.description), near) or self._by_noun(noun, subject, near)
        if not found and is_person(noun):
            found = [*filter(None, [self._entities.person(near)])]
        if not found and len(rows.traits) > 1:  # a `production_company` with nothing that a company lacks
            found = [each for each in self._entities.by_name(noun[-1:], near) if rows.shape <= each.shape]
        return found[0] if len(found) == 1 and (len(rows.traits) < 2 or found[0].is_compatible(rows)) else None

    def _may_refer(self, slot: ValueSlot, named: Noun) -> bool:
        """Returns whether its name, title or description mentions any entity. This quick test rules out most values."""
        if named and not self._last_words.isdisjoint((named[-1], "".join(named))):
            return True
        return "title" in slot.schema or is_person(named) or key_mention(slot.description) is not None

    def _by_holder(self, slot: ValueSlot, subject: EntityDraft | None, near: Collection | None) -> KeyReference | None:
        """Returns the target of a key inside an object, such as `assignee.id`."""
        if slot.parent is None:
            return None
        holder = holder_of(slot) or slot.parent
        typed, namesakes = self._by_type_member(slot, (), near), self._entities.by_name(name_words(holder.name), near)
        if typed and (len(typed.targets) == 1 or not namesakes or any(each in namesakes for each, _ in typed.targets)):
            return typed
        entity = self.embedded(replace(holder, schema=slot.parent.schema), subject, near)
        paths = self._key_fields(entity, slot, split_key(slot.name)[1]) if entity else []
        return KeyReference([(entity, path) for path in paths]) if entity and paths else None

    def _by_noun(self, named: Noun, subject: EntityDraft | None, near: Collection | None) -> list[EntityDraft]:
        """Returns the entities that a name means: folder for `parent_folder`, the subject for `parent`."""
        called = self._entities.by_name
        if named in (("parent",), ("child",)) and not called(named):
            return [subject] if subject else []
        owners = self._entities.owners(near)[:2]
        named = named[1:] if named[:1] == ("x",) and named[1:] else named  # a header such as `X-Workspace-Id`
        for noun in dict.fromkeys((named, without_relation(named))):
            longer = [(*owner.noun, *noun) for owner in owners if not owner.has_name((*owner.noun, *noun))]
            for name in (noun, *longer):
                if found := [each for each in called(name, near) if each.keys and each.is_in_scope(name, near)]:
                    return [self._entities.top_level(each) for each in found]
        return []

    def _by_alias(self, slot: ValueSlot, subject: EntityDraft | None, near: Collection | None) -> KeyReference | None:
        """Returns the target of a name that is no entity's: a person's role, a path's parameter, or a longer name."""
        named, kind = split_key(slot.name)
        if kind is None and not is_person(named):
            return None
        person = self._entities.person(near)
        taken = self._path_targets.get("".join(without_relation(name_words(slot.name))), {}) if kind else {}
        nearby = [target for target in taken if target[0] is subject or target[0] in self._entities.owners(near)]
        if len(nearby) == 1 or (len(taken) == 1 and next(iter(taken))[0] is person):
            return KeyReference(nearby or [*taken])
        if person and is_person(named):
            role = self._by_role(slot, person)
            is_qualified = len(without_relation(named)) > 1 and named[-1] in lexicon.PERSON_ROLES  # `priority_owner_id`
            if role and is_qualified and _is_filter(slot, near):
                return replace(role, doubt=f"`{slot.name}` may rank the rows, and not filter them")
            return role
        if len(taken) == 1:
            entity, path = next(iter(taken))
            is_same = ends_alike(named, entity.noun) or named[-1].startswith(entity.noun[-1])
            return KeyReference([(entity, path)], None if is_same else f"only a path links it to {entity.noun[-1]}")
        for start in range(1, len(named) if kind == "id" else 0):
            if len(found := self._entities.by_name(named[start:], near)) == 1 and (key := found[0].usual_key):
                # An `sso_user_id` is another system's, while a `night_nurse_id` is a nurse's.
                is_role = named[0] in lexicon.PREPOSITIONS or (found[0] is person and named[-1] != "user")
                doubt = f"`{slot.name}` may refer to something other than {' '.join(named[start:])}"
                return KeyReference([(found[0], key)], None if is_role else doubt)
        return None

    def _key_fields(self, entity: EntityDraft, slot: ValueSlot, kind: str | None) -> list[str]:
        """Returns the fields of an entity that a value may hold, best first."""
        tokens = name_words(slot.name)
        if slot.schema.get("format") in ("uri", "url", "uri-reference") and kind in (None, "uri"):
            return [link] if (link := entity.self_link) else []
        if entity.has_resource_name and name_collections(slot.schema | {"description": slot.description}):
            return [entity.members["name"][0]]
        offered = [path for each in offered_keys(slot.description) if (path := entity.key_field(each))]
        usual = next((path for each, path in self._path_targets.get(canonical(slot.name), ()) if each is entity), None)
        if kind is None:
            keys = [key[0] for key, _ in entity.keys.most_common() if len(key) == 1]
            described = [path for each in described_keys(slot.description) if (path := entity.key_field(each)) in keys]
            fitting = [path for path in (usual, *described, *keys) if path and entity.accepts(path, slot.type)]
            is_uuid = slot.schema.get("format") == "uuid" and entity.own_id in keys
            return [str(entity.own_id)] if is_uuid else offered or fitting[:1]
        exact = entity.plain_member(canonical(slot.name)) if entity.has_name(tokens[:-1]) else None
        if exact is None or "." in exact:  # a `metadata.order_id` is no order's key
            exact = entity.nested_id if kind == "id" and len(tokens) > 1 else None
        path = usual or exact or entity.plain_member(tokens[-1]) or entity.key_field(kind)
        path = path or (kind if kind in entity.declared else entity.usual_key if kind in ("id", "ref") else None)
        if kind == "id" and path and split_key(path)[1] in ("name", "username") and not usual:
            return []
        is_demanded = slot.required and kind != "token" and not slot.parent
        is_key = kind == "id" or is_demanded or any(path in key for key in entity.keys)
        return list(dict.fromkeys([path, *offered])) if path and is_key else []

    def _is_unrelated(self, entity: EntityDraft, named: Noun, kind: str | None, near: Collection | None) -> bool:
        """Returns whether an entity is under a different parent or product than the value."""
        parents, owners = self._entities.parents(entity), self._entities.owners(near)
        if entity in owners or entity.home is None or near is None:
            return False
        if parents and parents[0] not in owners and (kind != "id" or (self._entities.is_large and len(named) == 1)):
            return not any(parents[0] in self._entities.parents(owner) for owner in owners)
        is_other_area = entity.home.area not in ("", near.area) and entity.home.area not in named
        return self._entities.is_large and is_other_area and len(named) == 1

    def _contradicts(
        self, mentioned: KeyMention, entity: EntityDraft, subject: EntityDraft | None, near: Collection | None
    ) -> bool:
        """Returns whether the description names another entity, such as a security group for a `group_id`."""
        if mentioned.qualifier or any(entity.has_name(without_relation(kind)) for kind in mentioned.kinds):
            return False
        others = [each for kind in mentioned.kinds for each in self._entities.by_name(kind, near)]
        return any(each is not subject for each in others)

    def _is_surely_key(self, slot: ValueSlot, target: Target, near: Collection | None) -> bool:
        """Returns whether a value with an entity's bare name, such as `customer`, certainly holds its key."""
        (entity, path), noun = target, name_words(slot.name)
        is_relation = lexicon.RELATIONS.issuperset(noun)  # a `parent` may be of another entity
        if slot.type in ("integer", "number"):
            return not _is_count(slot)
        is_formatted = slot.schema.get("format") in ("uuid", "uri") or name_collections(slot.schema)
        if is_formatted or "id" in described_keys(slot.description):
            return not is_relation
        if _ADDRESS.search(first_sentence(slot.description)):
            return False
        holder = holder_of(slot)
        is_usual = (
            target in self._path_targets.get("".join(without_relation(noun)), ()) and noun[-1] not in lexicon.GENERIC
        )
        if holder and not slot.required and (holder.parent or not is_wrapper(holder.name)):
            return is_usual and not holder.parent and entity.is_creatable
        is_vague = self._entities.is_large and (holder or not is_usual) and not _is_filter(slot, near)
        if is_vague or not entity.keys[path,]:
            return False
        is_single = not (slot.is_list or slot.name.endswith("s"))
        is_keyed_by_name = slot.is_list and [*entity.keys] == [(entity.plain_member("name"),)]  # a name is then a key
        is_plain = noun == entity.noun and noun[-1] not in lexicon.GENERIC and (is_single or is_keyed_by_name)
        return is_usual or is_plain or (entity.has_name(noun) and slot.required)

    def _by_role(self, slot: ValueSlot, person: EntityDraft) -> KeyReference | None:
        """Returns the person's key that a role such as `assignee_id` or `created_by` holds."""
        kind = split_key(slot.name)[1]
        if _is_count(slot) or not (paths := self._key_fields(person, slot, kind)):
            return None
        is_key = kind or slot.type == "integer" or "id" in described_keys(slot.description) or slot.schema.get("format")
        is_sure = is_key and person.accepts(paths[0], slot.type) and slot.schema.get("format") != "email"
        is_sure = is_sure or (person, paths[0]) in self._path_targets.get(canonical(slot.name), ())
        if name_words(slot.name)[0] == "original":
            return KeyReference([(person, paths[0])], f"`{slot.name}` may be a key of another system")
        mentioned = key_mention(slot.description)
        is_sure = is_sure and not (mentioned and ("user",) in mentioned.kinds and not person.has_name(("user",)))
        doubt = None if is_sure else f"`{slot.name}` names a person, but nothing says by which key"
        return KeyReference([(person, path) for path in paths], doubt)

    def _by_type_member(self, slot: ValueSlot, named: Noun, near: Collection | None) -> KeyReference | None:
        """Returns the targets of an `item_id` beside an `item_type` whose values are entities."""
        if split_key(slot.name)[1] != "id" or (not named and len(slot.siblings) > _REFERENCE_SIZE):
            return None
        stem = "".join(named)
        name = next((each for each in slot.siblings if canonical(each) in (stem + "type", stem + "kind")), "")
        values = [str(each) for each in slot.siblings.get(name, {}).get("enum", ()) if each is not None]
        found = [self._entities.by_name(kind_noun(value), near) for value in values]
        if not found or any(len(each) != 1 for each in found):
            return None
        targets = [(entity, path) for entity, *_ in found if (path := entity.key_field("id") or entity.usual_key)]
        return KeyReference([*dict.fromkeys(targets)], None, name if len(targets) > 1 else None) if targets else None

    def _by_description(self, slot: ValueSlot, near: Collection | None) -> KeyReference | None:
        """Returns the targets that its schema's name or its description gives: "the ID of a project or portfolio"."""
        titles = [title_noun(each) for each in str(slot.schema.get("title", "")).split(" | ") if each]
        titles = [noun[:-1] if noun[-1:] == ("id",) else noun for noun in titles if noun[:1] != ("deleted",)]
        mentioned = key_mention(slot.description)
        key = mentioned.key if mentioned else "id"
        for kinds in (titles, mentioned.kinds or (mentioned.qualifier,) if mentioned else ()):
            found = [self._entities.by_name(without_relation(kind), near) for kind in kinds]
            targets: list[Target] = []
            for entity, *_ in found if all(len(each) == 1 for each in found) else ():
                if mentioned and mentioned.kinds and mentioned.qualifier and kinds is not titles:
                    # "The process ID of the container" is not its id.
                    own = entity.key_field(key) if entity.has_name(mentioned.qualifier) else None
                    paths = [entity.plain_member("".join(mentioned.qualifier) + key) or own]
                else:
                    paths = [entity.key_field(each) for each in offered_keys(slot.description) or (key,)]
                    paths = paths if any(paths) or key != "id" else [entity.usual_key]
                targets += [(entity, path) for path in paths if path and any(path in each for each in entity.keys)]
            if targets:
                return KeyReference([*dict.fromkeys(targets)])
        return None


def _may_hold_a_key(slot: ValueSlot) -> bool:
    """Returns whether its name allows a key. A `phone` is no user's id, whatever its description says."""
    last = name_words(slot.name)[-1]
    is_plain = last in lexicon.GENERIC - {"target", "source", "item", "body"} or last in lexicon.NATURAL_KEYS
    return split_key(slot.name)[1] is None and not is_plain and last != "phone"


def _is_count(slot: ValueSlot) -> bool:
    return slot.type in ("integer", "number") and slot.name.endswith("s") and not slot.is_list


def _is_external(slot: ValueSlot) -> bool:
    """Returns whether its holder or description puts it in another system, or it is an OAuth `client_id`."""
    mentioned, holder = key_mention(slot.description), nouns(slot.parent.name) if slot.parent else ()
    is_credential = split_key(slot.name) == (("client",), "id") and "clientsecret" in map(canonical, slot.siblings)
    return is_credential or not lexicon.FOREIGN.isdisjoint(holder) or (mentioned is not None and mentioned.is_external)


def relation_of(path: str) -> Noun:
    """Returns a foreign key's relation name: owner, for `owner_id` and for `relationships.owner.data.id`."""
    steps = [step for step in path.replace("[]", "").split(".") if not is_wrapper(step)]
    return next((noun for step in reversed(steps) if (noun := split_key(step)[0])), ())


def is_wrapper(name: str) -> bool:
    return name.lower() in lexicon.WRAPPERS or canonical(name) in ("data", "node", "edge")


def _is_filter(slot: ValueSlot, near: Collection | None) -> bool:
    tools = [route.tool for route in near.routes if route.reads] if near else []
    return any(tool.inputs.get(slot.place) is slot.schema for tool in tools)
