"""Which of an entity's keys a value is: its id, its uuid, its name, or any of several."""

from toolpath_ingest.inference.entity import Entity
from toolpath_ingest.inference.old_names import (
    ID_WORDS,
    KEY_WORDS,
    SPELLINGS,
    Noun,
    alternatives,
    ends_alike,
    is_person,
    is_relation,
    name_words,
    split_key,
    without_relation,
)
from toolpath_ingest.inference.old_prose import described_keys, offered_keys

_HANDLES = ("login", "username", "slug", "handle")


def keys_of(entity: Entity, name: str, kind: str | None, description: str) -> list[str]:
    """The attributes that a value of this name accepts, those that results show first."""
    first = _stated_key(entity, name) or _implied_key(entity, name, kind, description)
    offered = offered_keys(description)
    others = [*alternatives(name), *(offered if first in offered else ())]
    keys = list(dict.fromkeys([first, *filter(entity.has, others)]))
    return sorted(keys, key=lambda key: not entity.has(key)) if len(keys) > 1 else keys


def learn_id_name(entity: Entity, name: str) -> None:
    """`/artists/{mbid}` and `/users/{uniqueUserId}` say what objects with no `id` call theirs."""
    words = name_words(name)
    is_id = words[-1:] != () and words[-1].endswith("id") and words[0] not in ID_WORDS
    if is_id and entity.has_member(words) and not entity.has_beside_id(words) and words not in entity.id_names:
        entity.id_names.append(words)


def _stated_key(entity: Entity, name: str) -> str | None:
    words = without_relation(name_words(name))
    attribute = split_key(name)[1]
    if not words:
        return None
    if words in entity.id_names or words[len(entity.noun) :] in entity.id_names:
        return "id"
    if len(words) <= len(entity.noun) and ends_alike(words, entity.noun) and attribute != "id":
        return None  # a `promotion_code` is the thing, and not the code of a promotion
    if attribute not in (None, "id") and len(words) > 1 and entity.usually_has(words) and not entity.has(attribute):
        return "_".join(words)  # a service point is picked by its `country_code`
    if attribute == "id":
        return _which_id(entity, words)
    glued = "".join(words).removeprefix("".join(entity.noun))  # `secretname`
    return attribute or KEY_WORDS.get(glued)


def _which_id(entity: Entity, words: Noun) -> str:
    """An object with both `id` and `uuid`, or both `id` and `client_id`, has two keys."""
    if words in (("external", "id"), ("custom", "id")) and entity.has("id") and entity.noun != words[:1]:
        return "_".join(words)
    if entity.usually_has(("sha",)) and not entity.usually_has(("id",)):
        return "sha"  # a `commit_id`
    qualifier, second = words[:-1], (*entity.noun, "id")
    if words[-len(second) :] == second and not is_relation(words[:1]) and entity.has_beside_id(second):
        return "_".join(second)
    refers_to_another = is_relation(qualifier) or is_person(qualifier) or qualifier[-1:] == entity.noun[-1:]
    if (qualifier == entity.noun or not refers_to_another) and entity.has_beside_id(words):
        return "_".join(words)
    return words[-1] if words[-1] in ID_WORDS and entity.has_beside_id(words[-1:]) else "id"


def _implied_key(entity: Entity, name: str, kind: str | None, description: str) -> str:
    """For a name that is no key's, such as `{repo}`, `{flowAlias}` or `customer`."""
    described = described_keys(description)
    if "id" in described and (entity.has("id") or not entity.samples):
        return "id"
    words = name_words(name)
    if words == entity.noun and entity.bare_key and entity.bare_key != "id":
        return entity.bare_key  # the `{namespace}` of other paths is the `{name}` of `/namespaces/{name}`
    unqualified = words[len(entity.noun) :] if words[: len(entity.noun)] == entity.noun else ()
    last = () if entity.has("id") else words[-1:]  # a `{reserved_ip}` is its `ip`
    for member in (words, unqualified, last if words == entity.noun else (*words, "name")):
        if words and member and _is_own_attribute(entity, member):
            return "_".join(member)
    handles = [KEY_WORDS[word] for word in _HANDLES if entity.has_member((word,))]
    for key in described:
        if key == "name" and handles:  # where there is a login, the name is only for display
            return handles[0]
        if entity.has(key) and (key != "username" or handles):
            return key
    usual = [key for key in entity.keys if key in SPELLINGS]
    for key in [*usual, "id", *handles, "name", "key", "sha"]:
        found = next(filter(None, (entity.locate(key, sample) for sample in entity.samples)), None)
        if found and (found[1] == "string") == (kind in ("string", None)):
            return key
    return next((key for key in described if key in ("slug", "name")), next(iter(usual), "id"))


def _is_own_attribute(entity: Entity, member: Noun) -> bool:
    return entity.usually_has(member) and entity.has("_".join(member)) and not _is_role(entity, member)


def _is_role(entity: Entity, member: Noun) -> bool:
    """A task's `parent` is another task's id, and no key of this one."""
    return member != entity.noun and without_relation(member) in (entity.noun, ("parent",))
