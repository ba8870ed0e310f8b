"""Which entity a value refers to. Inputs and the foreign keys of results go by the same rules, the surest first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from toolpath_ingest.inference.entity import Entities, Entity, meant_at
from toolpath_ingest.inference.keys import learn_id_name
from toolpath_ingest.inference.old_names import (
    GENERIC,
    NATURAL_KEYS,
    VAGUE,
    Noun,
    document_of,
    is_foreign,
    is_person,
    is_relation,
    kind_noun,
    name_words,
    split_key,
    without_relation,
)
from toolpath_ingest.inference.old_prose import Mention, described_keys, is_deprecated, mentions, pointed_at
from toolpath_ingest.inference.old_slots import Slot, holder_of
from toolpath_ingest.inference.things import Things
from toolpath_ingest.text.words import nouns

# How sure each kind of evidence makes a reference.
_CONFIDENCE = {"name": 0.9, "type": 0.9, "schema": 0.85, "description": 0.8, "role": 0.75, "ending": 0.75}
_TYPE_MEMBERS = ("type", "kind", "object", "resource_type", "__typename")
# A value whose name ends so is no key, whatever ids its description speaks of.
_NO_KEY_ENDINGS = frozenset(
    """q query search filter sort order field expand expansion include text description message body content url uri
    link href date time at type kind status state count limit size format prefix pattern expression cursor after
    before since until secret password value reason title email version""".split()
)
_TOO_COMMON = frozenset(
    "key type item value source status state code token link resource request field index configuration".split()
)
_KINDS_OF_ID = (("node",), ("global",), ("global", "node"), ("database",), ("object",))  # "the node ID of the issue"
_CURSORS = [(word,) for word in "first last next since until min max before after start end".split()]
_FEW = 6  # inputs. More of them are the members of some thing


@dataclass(frozen=True)
class Reference:
    entities: list[Entity]  # several where a value may be of any of these kinds
    evidence: str

    @property
    def confidence(self) -> float:
        return _CONFIDENCE[self.evidence]


class References:
    def __init__(self, entities: Entities, things: Things) -> None:
        self._entities = entities
        self._things = things
        self._id_names: dict[Noun, list[Entity]] = {}
        self._natural_keys: dict[Noun, Entity] = {}
        self._user_roles: dict[Noun, Entity] = {}  # this API's own, such as a teacher
        self._bare_keys: set[Noun] = set()  # the nouns that this API uses for keys, as in `/customers/{customer}`
        self._choices: Counter[Noun] = Counter()  # how much more often a noun, such as `role`, is a choice than an id

    def study(self, slots: list[tuple[Slot, str]], path_names: set[Noun]) -> None:
        """Learn the API's own words from all of its inputs, since one description may explain a name for all."""
        self._bare_keys = {name for name in path_names if split_key("_".join(name))[1] is None}
        for slot, place in slots:
            if "enum" in slot.schema:
                self._choices[name_words(slot.name)] += 1
                continue
            named, attribute = split_key(slot.name)
            found = mentions(slot.description)
            self._learn_special_name(slot, place)
            if attribute is None and found:
                self._bare_keys.add(named)
                self._choices[named] -= 1
            elif attribute == "id" and named and found and not self._entities.named(named, ""):
                self._learn_id_name(slot.name, found[0], place)
        for entity in self._entities.by_name.values():
            for words in entity.id_names:
                self._id_names.setdefault(words, []).append(entity)

    def is_natural_key(self, name: Noun) -> bool:
        return name in self._natural_keys

    def of(self, slot: Slot, place: str, subject: Entity | None) -> Reference | None:
        """`subject` is the entity that the tool, or the object with this value, is about."""
        found = None if _is_credential(slot) else self._by_any_rule(slot, place, subject)
        if found is None:
            return None
        known = [entity for entity in found.entities if _is_in_reach(entity, slot, place, found.evidence)]
        return Reference(known, found.evidence) if known else None

    def _by_any_rule(self, slot: Slot, place: str, subject: Entity | None) -> Reference | None:
        named, attribute = split_key(slot.name)
        if attribute is None and named in self._natural_keys:
            return Reference([self._natural_keys[named]], "name")
        if found := self._by_id_name(name_words(slot.name), place):
            return found
        if attribute is None or (attribute != "id" and named and self._entities.namesakes(name_words(slot.name))):
            noun = name_words(slot.name)
            return self._by_bare_noun(slot, noun, place, subject) or self._by_number(slot, noun, place)
        if not named:
            return self._by_holder(slot, place, subject)
        if (exact := self._entities.named(named, place)) and not is_foreign(named[-1:]):
            return None if self._is_gainsaid(slot, exact, place) else Reference([exact], "name")
        if is_foreign(named) or named in _CURSORS:
            return None
        if attribute == "id" and named in self._user_roles:
            return Reference([self._user_roles[named]], "role")
        found = self._by_name(named, place, attribute)
        if found or attribute != "id":
            return found or self._by_ending(named, place)
        if typed := self._by_type_beside(slot, [f"{'_'.join(named)}_{word}" for word in ("type", "kind")], place):
            return typed
        if described := self._by_description(slot.description, place):
            return None if _is_own_alias(slot, described, subject) else described
        if len(named) > 1 and not is_person(named):
            self._things.listed(named[-1:], place, slot.kind)  # so that an `attending_vet_id` ends in an entity
        return self._by_ending(named, place) or self._by_role(named, place, subject)

    def _is_gainsaid(self, slot: Slot, named: Entity, place: str) -> bool:
        """A `user_id` that is described as "Participant ID"."""
        described = self._by_description(slot.description, place)
        if described is None or named in described.entities:
            return False
        return split_key(slot.name)[0][-1] not in "".join(nouns(slot.description))

    def _learn_special_name(self, slot: Slot, place: str) -> None:
        """A key that is no id, such as `sku`, or this API's own role for a user."""
        named, attribute = split_key(slot.name)
        is_natural_key = attribute is None and not NATURAL_KEYS.isdisjoint(named[-1:])
        if is_natural_key and (keyed := self._things.keyed_by(named, place)):
            self._natural_keys[named] = keyed
        is_a_user = attribute == "id" and _is_called_a_user(named, slot.description)
        if is_a_user and (user := self._things.entity(("user",), place)):
            self._user_roles[named] = user

    def _learn_id_name(self, name: str, mention: Mention, place: str) -> None:
        """ "The account ID of the user", where users have an `accountId` and no `id`."""
        for kind in mention.kinds[:1]:
            entity = self._things.entity(kind, place, name_words(name))
            if entity and not any(sample.has_id for sample in entity.samples):
                learn_id_name(entity, name)

    def _by_id_name(self, words: Noun, place: str) -> Reference | None:
        """`mbid`, `artistMbid` and `leadAccountId`, where an entity calls its id so. Also `photoid`."""
        for start in range(len(words)):
            entity = meant_at(self._id_names[words[start:]], place) if words[start:] in self._id_names else None
            if entity and not self._entities.namesakes(words[start:-1]):
                return Reference([self._entities.named(words[:start], place) or entity], "name")
        is_glued = len(words) == 1 and words[0].endswith("id")
        glued = self._entities.named(nouns(words[0][:-2]), place) if is_glued else None
        return Reference([glued], "name") if glued else None

    def _by_name(self, noun: Noun, place: str, key: str = "id") -> Reference | None:
        """`movie_id`, `parent_movie_id`."""
        core = without_relation(noun)
        entity = self._entities.named(noun, place) or self._entities.named(core, place)
        if entity is None and not is_relation(core) and not is_person(core):
            entity = self._things.entity(core, place) or self._things.entity(core, place, (key,))
        return Reference([entity], "name") if entity else None

    def _by_ending(self, noun: Noun, place: str) -> Reference | None:
        """`afk_channel_id` is a channel's. But an `access_key_id` need not be the id of any `key`."""
        entity = self._entities.ending(noun, place)
        if entity is None or "_".join(entity.noun) in _TOO_COMMON:
            return None
        return Reference([entity], "ending")

    def _by_role(self, role: Noun, place: str, subject: Entity | None) -> Reference | None:
        """An `assignee` is what results show under that key, or else a user. A `parent` is of its child's kind."""
        if not is_relation(role) and (entity := self._things.in_role(role, place)):
            return Reference([entity], "role")
        if role == ("parent",):
            return Reference([subject], "role") if subject else None
        user = self._entities.of_people(place) if is_person(role) else None
        return Reference([user], "role") if user and (user.samples or user.collections) else None

    def _by_bare_noun(self, slot: Slot, noun: Noun, place: str, subject: Entity | None) -> Reference | None:
        """`customer`, `projects[]`, `assignee`. Such a name may as well hold content, so it needs a second sign."""
        if not noun or slot.kind == "number" or is_foreign(noun) or is_deprecated(slot.description):
            return None
        titles = slot.schema.get("title", "").split(" | ")  # an id that the caller may expand into such an object
        if expanded := [entity for title in titles if (entity := self._entities.titled(title, place))]:
            return Reference(list(dict.fromkeys(expanded)), "schema")
        named = self._entities.named(noun, place) or self._entities.named(without_relation(noun), place)
        if named and document_of(place) is not None and not named.stands_alone and not _has_id_format(slot):
            return None  # some nested object is called `reference` too, but nothing lists or addresses one
        described = self._by_description(slot.description, place)
        if named and described and named.noun in [each.noun for each in described.entities]:
            return Reference([named], "name")
        if noun[-1] in _NO_KEY_ENDINGS and noun != ("body",):
            return Reference([named], "name") if named and _has_id_format(slot) else None
        if described:
            is_alias = noun[-1].endswith("id") and _is_own_alias(slot, described, subject)
            return None if is_alias or _is_attribute(noun, described.entities[0]) else described
        if named:
            return Reference([named], "name") if self._holds_key(slot, noun, named, place, subject) else None
        if _is_of_no_person(noun, slot.description):
            return None
        is_identified = mentions(slot.description) or (slot.kind == "string" and self._things.in_role(noun, place))
        return self._by_role(noun, place, subject) if is_identified and "format" not in slot.schema else None

    def _by_number(self, slot: Slot, noun: Noun, place: str) -> Reference | None:
        """Django REST Framework gives a relation as a bare number: `queue: 3`, `tags: [1, 2]`, `author: 7`."""
        is_count = slot.name.endswith("s") != slot.is_list
        if slot.kind != "integer" or is_count or not noun or noun[-1] in _NO_KEY_ENDINGS | {"page"}:
            return None
        entity = self._things.listed(("user",) if is_person(noun) else noun, place, slot.kind)
        return Reference([entity], "role" if is_person(noun) else "name") if entity else None

    def _holds_key(self, slot: Slot, noun: Noun, entity: Entity, place: str, subject: Entity | None) -> bool:
        """Whether a value that is named after an entity holds its key."""
        if mentions(slot.description) or _has_id_format(slot):
            return True
        if subject and subject.parent is entity and not slot.is_list:  # a pod's `namespace`
            return True
        if entity.collections and not entity.samples:
            return False  # a `{locale}` or a `{protocol}` in a path is a plain value elsewhere
        if entity.has_beside_id((*entity.noun, "id")) and not slot.description:
            return False  # nothing says which of its two ids
        if slot.is_list and slot.within and not slot.description and not slot.name.endswith("s"):
            return False  # `composites.realm[]` lists what is in the realm
        if slot.is_list and slot.kind == "integer" and entity.keys.get("id") == "integer":
            return True  # `labels: [1, 2]`
        is_count = slot.kind == "integer" and (slot.name.endswith("s") and not slot.is_list)
        is_ambiguous = "_".join(entity.noun) in GENERIC | _TOO_COMMON or self._choices[noun] > 0
        if is_count or is_ambiguous or not (entity.collections or noun in self._bare_keys):
            return False
        if entity.usually_has(noun) and "_".join(noun) not in entity.keys and entity.has("id"):
            return False  # a mapper's `protocolMapper` is one more attribute
        if entity.keys and None not in entity.keys.values() and slot.kind not in entity.keys.values():
            return False
        is_called_so = not self._bare_keys.isdisjoint([noun, without_relation(noun)])
        is_keyed_by_name = bool(entity.keys) and "id" not in entity.keys
        is_described = any(map(entity.has, described_keys(slot.description)))
        is_listed_so = slot.is_list and self._things.in_role(noun, place) is entity
        return is_called_so or is_keyed_by_name or is_described or is_listed_so

    def _by_holder(self, slot: Slot, place: str, subject: Entity | None) -> Reference | None:
        """A bare `id`: in `service: {id, type}`, in `relationships.owner.data`, or at the top of the arguments."""
        holder = holder_of(slot)
        typed = self._by_type_beside(slot, _TYPE_MEMBERS, place, is_own=holder is None)
        if typed and (slot.within or len(typed.entities) == 1):
            return typed
        noun = nouns(holder.name) if holder else ()
        if is_foreign(noun):
            return None
        found = self._by_name(noun, place) if noun else None
        found = found or self._by_description(slot.description, place)
        if found is None and noun:
            found = self._by_role(noun, place, subject) or self._by_ending(noun, place)
        shape = frozenset(map(name_words, slot.beside))
        if not (found and found.entities[0].has_shape(shape)) and (shaped := self._entities.shaped(shape, 0.8)):
            return Reference([shaped], "schema")  # a body that is a whole `Role`, wherever it is sent
        if found or holder or subject is None:
            return found
        is_other_body = document_of(place) is not None and len(shape) > _FEW and not subject.has_shape(shape)
        return None if is_other_body and subject.samples and not slot.required else Reference([subject], "name")

    def _by_type_beside(
        self, slot: Slot, names: Iterable[str], place: str, *, is_own: bool = False
    ) -> Reference | None:
        """`{id, type: "service_reference"}`, and `entity_id` beside an `entity_type` of a few kinds."""
        wanted = {nouns(name) for name in names}
        for name, schema in slot.beside.items():
            choices = [kind_noun(choice) for choice in schema.get("enum", ()) if choice]
            if nouns(name) in wanted and choices and not (is_own and len(choices) > 1):
                kinds = [self._entities.named(choice, place) for choice in choices]
                if 2 * len(found := list(filter(None, kinds))) > len(kinds):
                    return Reference(list(dict.fromkeys(found)), "type")
        return None

    def _by_description(self, description: str, place: str) -> Reference | None:
        """ "Gid of a task", "an array of project IDs", "the ID of a project, portfolio or goal"."""
        for mention in mentions(description):
            if is_foreign(mention.qualifier):
                return None
            is_qualified = mention.qualifier and not (mention.kinds and mention.qualifier in _KINDS_OF_ID)
            phrases = [mention.qualifier] if is_qualified else mention.kinds
            kinds = [self._kind(phrase, place) for phrase in phrases]
            if kinds and kinds[0]:
                return Reference(list(dict.fromkeys(filter(None, kinds))), "description")
        return None

    def _kind(self, phrase: Noun, place: str) -> Entity | None:
        while len(phrase) > 1 and (phrase[-1] in VAGUE or phrase[-1].endswith(("ed", "ing"))):
            if entity := self._entities.named(phrase, place):
                return entity
            phrase = phrase[:-1]
        if "_".join(phrase) in VAGUE or is_foreign(phrase[:-1]):
            return self._entities.named(phrase, place) if len(phrase) > 1 else None
        spelled = self._by_id_name((*phrase, "id"), place)
        if found := spelled or self._by_name(phrase, place):
            return found.entities[0]
        wider = self._by_ending(phrase, place)
        return wider.entities[0] if wider and wider.entities[0].samples else None


def _is_in_reach(entity: Entity, slot: Slot, place: str, evidence: str) -> bool:
    """The weaker the evidence, the nearer must the entity be: in the same product, document and parent."""
    if evidence != "schema" and not (entity.is_known_in(place) or _names_its_area(slot, entity)):
        return False
    if evidence == "name":
        return True
    is_stated = evidence in ("schema", "type")
    return entity.is_in_document_of(place) and (is_stated or entity.is_near(place) or _names_its_parent(slot, entity))


def _is_called_a_user(role: Noun, description: str) -> bool:
    """A `teacher_id` that is "this user" is. A `tenant_id` that is "the tenant of this user" is not."""
    return bool(role) and role[-1] not in nouns(description) and pointed_at(description) == ("user",)


def _is_own_alias(slot: Slot, described: Reference, subject: Entity | None) -> bool:
    """An employee's `payroll_id`, "the ID of the employee", is what some other system calls the same one."""
    named = split_key(slot.name)[0]
    is_another = (
        slot.is_list or is_person(named) or (named != ("source",) and any(is_relation((each,)) for each in named))
    )
    is_namesake = subject is not None and "".join(named).endswith(subject.noun[-1])
    return described.entities == [subject] and not (slot.required or is_another or is_namesake)


def _is_attribute(noun: Noun, entity: Entity) -> bool:
    """A participant's `identity`, "a unique identifier for the participant", is not its id."""
    is_role = is_person(noun) or any(is_relation((word,)) for word in noun)
    return not is_role and noun != entity.noun and entity.has("_".join(noun)) and entity.has("id")


def _is_of_no_person(role: Noun, description: str) -> bool:
    """A `manager` that is "an identifier of the workflow"."""
    kinds = [kind for each in mentions(description)[:1] for kind in each.kinds]
    return is_person(role) and bool(kinds) and not any(word in (*role, "user", "person") for word in kinds[0])


def _is_credential(slot: Slot) -> bool:
    """A `client_id` beside a `client_secret` signs in to some other system."""
    named, attribute = split_key(slot.name)
    return (
        named == ("client",)
        and attribute == "id"
        and any(name_words(name) == (*named, "secret") for name in slot.beside)
    )


def _names_its_area(slot: Slot, entity: Entity) -> bool:
    """As `rum_application_id` does."""
    return not (entity.areas - {*entity.noun}).isdisjoint(nouns(f"{slot.place} {slot.description}"))


def _names_its_parent(slot: Slot, entity: Entity) -> bool:
    """As `target_channel_message_id` does. A name of several words needs no more."""
    words = nouns(f"{slot.place} {slot.description}")
    return len(entity.noun) > 1 or entity.parent is None or entity.parent.noun[-1] in words


def _has_id_format(slot: Slot) -> bool:
    return slot.schema.get("format") in ("uuid", "snowflake", "objectid")
