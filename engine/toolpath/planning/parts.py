"""Binds a find's `id`, `as`, `sort` and `get` to one lookup."""

from dataclasses import replace

from toolpath.planning.conditions import members_for, only_time, undeclared_key
from toolpath.planning.draft import Draft
from toolpath.planning.lookups import attribute_of, entity_of
from toolpath.planning.matching import MEANT, NESTED, PART, SAME, SYNONYM, children_of, headline_of, kind_fit
from toolpath.planning.shape import Member
from toolpath.planning.sources import Unbound
from toolpath.query.finds import Where
from toolpath.reading import vocabulary
from toolpath.reading.synonyms import member_names
from toolpath.reading.vocabulary import PLAIN_WORDS, ROLE_FIELDS, Stems, stems
from toolpath.weights import planning as weights
from toolpath_ingest.inference.names import HANDLE_WORDS, ID_WORDS, Noun, is_person, is_relation, name_words
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path, join
from toolpath_ingest.text.words import nouns


def bind_id(draft: Draft, key: str | int) -> None:
    """What people call an id may be any of the thing's keys, such as an issue's number."""
    shape, wanted = draft.shape, draft.wish.need.field
    own = [each for each in shape.members if len(each.names) == 1 and not each.inside]
    ids = [each.key for each in own if nouns(each.names[0]) in [(word,) for word in (*ID_WORDS, "key")]]
    if attribute_of(wanted) not in HANDLE_WORDS or not ids:
        ids = [shape.key or "@"]
    for place in draft.open_places:
        need = draft.need_at(place)
        takes_id = need.is_key and need.entity == shape.entity and attribute_of(need.field) in ID_WORDS
        if takes_id and draft.is_required(place) and not draft.find.of:
            draft.send(place, key, "the id")
            return
    draft.cost += weights.NAME_NOT_SENT
    draft.test(",".join(ids), "eq", key)


def bind_relation(draft: Draft, relation: str) -> bool:
    """Whether the lookup, one of its parameters or one of its members stands for the relation."""
    kinds = " ".join([draft.find.kind, draft.shape.entity, *(parent.kind for parent in draft.find.of)])
    said = stems(relation) - stems(kinds) - PLAIN_WORDS
    own = own_words(draft)
    if said <= own or "".join(sorted(said)) in own or stems(relation.replace(" ", "")) <= own:
        draft.explained |= stems(relation) | stems(relation.replace(" ", ""))
        return True
    for place in draft.open_places:
        value = draft.matcher.choice(relation, place.schema.get("enum", ()), by_meaning=False)
        if value and vocabulary.sorting_role(place.key) is None:
            draft.send(place, value, "the relation")
            return True
    if said <= stems(draft.tool.summary) and not draft.shape.words - stems(kinds):
        draft.explained |= own
        draft.pay_for(SYNONYM)
        return True
    return False


def lies_in_role(draft: Draft, relation: str) -> bool:
    """Whether the thing lies in a member that is another word for the relation, as `user` is for "author"."""
    member = (draft.shape.key if draft.shape.holder is None else draft.shape.holder).removesuffix("[]")
    return any(stems(name) == stems(member) for name in member_names(relation))


def bind_loose_relation(draft: Draft, relation: str) -> bool:
    """The same by a member's value, as in `job: Director`, or by meaning, as "actor" is of `cast`."""
    members = [each for each in draft.shape.members if len(each.names) == 1]
    for member in members:
        if value := draft.matcher.choice(relation, member.schema.get("enum", ()), by_meaning=False):
            draft.test(member.key, "eq", value)
            draft.pay_for(SYNONYM)
            return True
    kinds = stems(" ".join([draft.find.kind, draft.shape.entity, *(parent.kind for parent in draft.find.of)]))
    phrases = [phrase for phrase in _phrases(draft) if not stems(phrase) <= kinds | PLAIN_WORDS]
    synonyms = [phrase for phrase in phrases if vocabulary.are_same_field(stems(phrase), stems(relation))]
    if synonyms or any(draft.matcher.closest(relation, [phrase]) == 0 for phrase in phrases):
        draft.explained |= own_words(draft)
        draft.pay_for(SYNONYM if synonyms else MEANT)
        return True
    roles = [each for name in ROLE_FIELDS for each in members if nouns(each.key) == (name,)]
    if draft.find.of and roles and "enum" not in roles[0].schema and main_type(roles[0].schema) == "string":
        draft.test(roles[0].key, "eq", relation)
        draft.explained |= draft.shape.words
        draft.pay_for(PART)
        return True
    return False


def own_words(draft: Draft) -> Stems:
    return frozenset(draft.lookup.contract.subject) | draft.shape.words


def _phrases(draft: Draft) -> list[str]:
    """The last word of the lookup's address, and of the way to the thing in its result."""
    address = [part for part in draft.tool.operation.split("/") if "{" not in part][-1]
    return [" ".join(nouns(address)), *draft.shape.list_path.replace("[]", "").split(".")[-1:]]


def bind_sort(draft: Draft, sort: str) -> None:
    field, is_descending = sort.lstrip("-+"), sort.startswith("-")
    where = Where(field, "gt", 0)
    members = [each for each in members_for(draft, where, by_meaning=False) if not each.is_object]
    if not members and (_sort_by_documented_order(draft, field, is_descending) or _sort_on_server(draft, sort)):
        return
    members = members or only_time(draft, field) or members_for(draft, where, by_meaning=True)
    key = "-" * is_descending + (members[0].key if members else undeclared_key(draft, field))
    takes_the_top = isinstance(draft.find.take, int) and not draft.shape.is_inside_another
    draft.item = replace(draft.item, sort=key, is_presorted=takes_the_top and _sort_on_server(draft, key))


def _sort_by_documented_order(draft: Draft, field: str, is_descending: bool) -> bool:
    order = vocabulary.documented_order(draft.tool)
    if order is None or not vocabulary.is_about_age(field):
        return False
    if is_descending != (order == "newest"):
        draft.item = replace(draft.item, sort="-#")
    return True


def _sort_on_server(draft: Draft, sort: str) -> bool:
    field, is_descending = sort.lstrip("-+"), sort.startswith("-")
    by_role = {vocabulary.sorting_role(each.key): each for each in draft.open_places if "enum" in each.schema}
    if "field" not in by_role:
        return False
    said = stems(field) - vocabulary.TIME_WORDS or stems(field)
    for value in map(str, filter(None, by_role["field"].schema["enum"])):
        if not vocabulary.are_same_field(vocabulary.without_direction(value) - vocabulary.TIME_WORDS, said):
            continue
        if vocabulary.direction_of(value) is None and "direction" in by_role:
            for direction in by_role["direction"].schema["enum"]:
                if vocabulary.direction_of(str(direction)) == is_descending:
                    draft.send(by_role["direction"], direction, "the order")
                    draft.send(by_role["field"], value, "the order")
                    return True
        elif vocabulary.direction_of(value) == is_descending:
            draft.send(by_role["field"], value, "the order")
            return True
    return False


def bind_get(draft: Draft, field: str, wanted: str) -> None:
    """`wanted` is the Field of the parameter that the value goes to, if it has one."""
    every = draft.shape.members
    match = draft.matcher.member(field, every, draft.shape.entity, by_meaning=True)
    if match is None:
        draft.path = join(draft.shape.list_path, undeclared_key(draft, field))
        return
    is_known_by_name = wanted == draft.lookup.field and attribute_of(wanted) not in ID_WORDS
    if match.fit < SAME and is_known_by_name and stems(field) == stems("name"):
        return  # its key is its name, and a `displayName` is not
    member, *others = match.members
    if others:
        raise Unbound(f"`{field}` could be {' or '.join(each.key for each in match.members)}. Say which.")
    if member.is_object:
        member = _key_inside(member, every, wanted)
    consumer, place = draft.wish.consumer, draft.wish.need.place
    if member.is_object and main_type(at_path(consumer.tool.parameters, place) or {}) in ("string", "integer"):
        inner = ", ".join(each.key for each in children_of(member, every))
        raise Unbound(f"`{field}` is an object. Get one of {inner}.")
    draft.pay_for(match.fit)
    draft.path = join(draft.shape.list_path, member.path)


def bind_namesake(draft: Draft) -> None:
    """Where a parameter is not the thing's key, its value of that name is meant: an `email` takes a user's email."""
    wish, entity = draft.wish, draft.shape.entity
    named, taken = name_words(wish.need.place.rpartition(".")[2]), wish.consumer.needs_at(wish.need.place)
    keys = [need for need in taken if need.is_key]
    if not keys and named[-1:] == ("id",) and attribute_of(draft.lookup.field) in HANDLE_WORDS:
        named = ("id",)  # a `person_id` takes no username
    elif any(need.entity == entity for need in keys) or _is_another_thing(named, entity, is_linked=bool(keys)):
        return
    plain = [each for each in draft.shape.members if not each.is_object and not each.inside]
    for member in (each for each in plain if len(each.names) == 1 and name_words(each.names[0]) == named):
        draft.path = join(draft.shape.list_path, member.path)


def _is_another_thing(parameter: Noun, entity: str, *, is_linked: bool) -> bool:
    """A `parent` takes a task, and not that task's parent. So may a `template_id`, unless it is known not to."""
    is_a_key = parameter[-1:] in [(word,) for word in ID_WORDS]
    role = parameter[:-1] if is_a_key else parameter
    return (
        is_relation(role)
        or is_person(role)
        or kind_fit(" ".join(parameter), entity) >= NESTED
        or (is_a_key and not is_linked)
    )


def _key_inside(thing: Member, members: list[Member], wanted: str) -> Member:
    """An object is passed on as the key that the parameter takes, or else as the likeliest one."""
    inner = headline_of(thing, members)
    if not inner:
        return thing
    keys = [(each, each.field) for each in inner if each.field]
    same = [each for each in members if each.field == wanted and each.path.startswith(f"{thing.path}.")]
    foreign = [(each, field) for each, field in keys if entity_of(field) != entity_of(wanted)]
    handles = [each for each, field in foreign if attribute_of(field) in HANDLE_WORDS]
    if found := same + handles + [each for each, _ in keys]:
        return found[0]
    return inner[0] if len(inner) == 1 else thing
