"""The words of a find's kind that narrow it. "closed issue" is a condition, and must not become every issue."""

from toolpath.planning.conditions import bind_condition
from toolpath.planning.draft import Draft
from toolpath.planning.matching import is_person, kind_fit
from toolpath.planning.parts import lies_in_role, own_words
from toolpath.planning.shape import Member
from toolpath.query.finds import Where
from toolpath.reading.roles import SORT_FIELDS, SUBGROUPS, is_a_state_of
from toolpath.reading.synonyms import are_interchangeable
from toolpath.reading.vocabulary import GENERAL_FIELDS, PLAIN_WORDS, ROLES, Stems, stems
from toolpath.weights.planning import RELATED_KIND, SAME_MEANING
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.text.words import first_sentence, nouns, words


def bind_qualifiers(draft: Draft, *, may_write: bool) -> None:
    """Such a word only describes the thing where a name or an id picks it, or where a read wants the only one."""
    find = draft.find
    if find.name is not None or find.id is not None or find.is_me:
        return
    if _is_role(draft):
        _check_role(draft)
    elif is_person(find.kind) and len(words(find.kind)) == 1 and not _picks_one(draft):
        _bind_flag(draft, find.kind)  # not each contact is a customer
    accounted = _accounted_for(draft)
    is_harmless = find.take in ("one", "ask") and not may_write
    kind = draft.shape.entity.replace("_", " ")
    for word in _narrowing_words(draft):
        is_bound = _bind_flag(draft, word) or stems(word) <= accounted or _bind_status(draft, word)
        if is_bound or is_harmless or (word == find.kind and _bind_status(draft, word, by_meaning=True)):
            continue
        if not _is_another_name(draft, word) or (may_write and not _picks_one(draft) and _could_be_a_subgroup(draft)):
            raise draft.failure(f"Nothing says which {kind} is {word!r}. Say it in `where`.")
        draft.notes.append(f"{find.kind!r} is taken to mean any {kind}.")


def _is_another_name(draft: Draft, word: str) -> bool:
    """The parameter says what is due, so an "agent" is its worker, and a "leave request" its time-off request."""
    kind, entity = draft.find.kind, draft.shape.entity
    if stems(word) <= SUBGROUPS or not draft.wish.need.is_key or draft.wish.must_say:
        return False
    if len(words(kind)) == 1:
        return True
    unsaid = " ".join(each for each in words(entity) if not stems(each) <= stems(kind))
    if not unsaid or draft.matcher.likeness(word, [unsaid])[0] < RELATED_KIND:
        return False
    with_it, without_it = draft.matcher.likeness(entity, [kind, words(kind)[-1]])
    return with_it > without_it


def _could_be_a_subgroup(draft: Draft) -> bool:
    """If the word is all that narrows a write, or the things come in sorts that their schema does not list."""
    find = draft.find
    sorts = [each for each in draft.shape.members if len(each.names) == 1 and _says_its_sort(each.names[0])]
    has_open_sorts = any("enum" not in each.schema and main_type(each.schema) != "integer" for each in sorts)
    return has_open_sorts or (find.take == "all" and not (find.where or find.relation))


def _says_its_sort(name: str) -> bool:
    return stems(name) <= SORT_FIELDS or nouns(name)[-1:] == ("type",)


def _picks_one(draft: Draft) -> bool:
    return draft.find.take in ("one", "ask") or bool(draft.wish.trail)


def _is_role(draft: Draft) -> bool:
    said = stems(draft.find.kind)
    return said <= ROLES and bool(said - stems(draft.shape.entity)) and not _picks_one(draft)


def _check_role(draft: Draft) -> None:
    """Only the lookup can say who the collaborators are. That the called tool speaks of them narrows nothing."""
    role = draft.find.kind
    is_listed = stems(role) <= own_words(draft) | stems(f"{draft.tool.summary} {draft.find.relation or ''}")
    if not (is_listed or lies_in_role(draft, role) or _bind_flag(draft, role)):
        raise draft.failure(f"Nothing says which {draft.shape.entity} is {role!r}. Say of what, with `of`.")


def _narrowing_words(draft: Draft) -> list[str]:
    """Those before the noun, or a lone noun that is no other word for the thing, as "admin" is none for a user."""
    kind, entity = draft.find.kind, draft.shape.entity
    spelled = words(kind)
    if len(spelled) != 1:
        return [word for word in spelled[:-1] if not stems(word) <= stems(entity)]
    is_abbreviation = len(kind) <= 2 or kind.isupper()
    if is_abbreviation or kind_fit(kind, entity) or are_interchangeable(kind, entity) or _picks_one(draft):
        return []
    return spelled if draft.matcher.likeness(kind, [entity])[0] < SAME_MEANING else []


def _accounted_for(draft: Draft) -> Stems:
    """What the lookup, the called tool and the rest of the find say already."""
    find, consumer = draft.find, draft.wish.consumer.tool
    parameter = consumer.parameters["properties"].get(draft.wish.need.parameter, {})
    said = [
        draft.shape.entity,
        draft.shape.title,
        draft.tool.source,
        draft.tool.summary,
        find.kind if " ".join(nouns(find.kind)) in " ".join(nouns(first_sentence(draft.tool.description))) else "",
        draft.wish.need.place,
        parameter.get("description", "")[:200],
        find.relation or "",
        *(need.entity for need in draft.lookup.contract.needs if need.required),
        *(parent.kind for parent in find.of),
        *(f"{where.field} {where.value}" for where in find.where),
    ]
    return stems(" ".join(said)) | own_words(draft) | PLAIN_WORDS


def _bind_flag(draft: Draft, word: str) -> bool:
    for member in _own_fields(draft):
        if main_type(member.schema) == "boolean" and stems(member.key) == stems(word):
            bind_condition(draft, Where(member.key, "eq", True))
            return True
    return False


def _bind_status(draft: Draft, word: str, *, by_meaning: bool = False) -> bool:
    for member in _own_fields(draft):
        choices = member.schema.get("enum", ()) if stems(member.key) & (GENERAL_FIELDS | SORT_FIELDS) else ()
        if word == draft.find.kind:  # a "run" need not be running
            choices = [each for each in choices if not is_a_state_of(word, str(each))]
        if value := draft.matcher.choice(word, choices, by_meaning=by_meaning):
            bind_condition(draft, Where(" ".join(member.names), "eq", value))
            return True
    return False


def _own_fields(draft: Draft) -> list[Member]:
    return [each for each in draft.shape.members if not each.inside] + draft.open_places
