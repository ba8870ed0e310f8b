"""Binds one condition of a find. It goes to the server where a parameter means exactly that, and is checked on the
results wherever they show the field. One that cannot be bound is an error."""

import re
from dataclasses import replace
from typing import Any

from toolpath.planning.draft import Draft
from toolpath.planning.lookups import attribute_of, entity_of
from toolpath.planning.matching import PART, SYNONYM, can_hold, children_of, headline_of, is_a_time
from toolpath.planning.sending import could_hold_id, in_own_words, place_words, sample_of, send_condition
from toolpath.planning.shape import Member
from toolpath.planning.sources import Unbound
from toolpath.query.finds import Find, Operator, Where
from toolpath.query.references import whole_reference
from toolpath.reading import labels, roles, vocabulary
from toolpath.reading.vocabulary import GENERAL_FIELDS, stems
from toolpath.weights.planning import UNDECLARED_MEMBER
from toolpath_ingest.inference.names import ID_WORDS, name_words
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import join
from toolpath_ingest.text.words import nouns, words

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def bind_condition(draft: Draft, where: Where) -> None:
    members = members_for(draft, where, by_meaning=False)
    if members and "enum" not in members[0].schema:
        members = _by_value(draft, where) or members
    if where.operator == "contains" and members and _is_in_a_list_of_things(members[0], where.field):
        where = replace(where, operator="eq")  # the label "debug" is not the label "bug"
    sent = send_condition(draft, where, members)
    if not members and sent is None:
        if _bind_as_flag(draft, where):
            return
        members = (
            _by_value(draft, where) or _plain_time(draft, where.field) or members_for(draft, where, by_meaning=True)
        )
        sent = send_condition(draft, where, members) if members else None
    if members:
        _test(draft, where, members, sent)
    elif sent is None:
        draft.test(undeclared_key(draft, where.field), where.operator, where.value, is_undeclared=True)


def _test(draft: Draft, where: Where, members: list[Member], sent: Any) -> None:
    """`sent` is the value as the server was given it, if it was."""
    first, is_sent = members[0], sent is not None
    if isinstance(where.value, bool) and is_a_time(first):  # what is merged has a `merged_at`
        draft.test(first.key, "ne" if where.value == (where.operator == "eq") else "eq", None, is_on_server=is_sent)
        return
    if "enum" not in first.schema:
        where = replace(where, value=sent) if is_sent else where
        members = members + _outcomes(draft, first)
    value = in_own_words(draft, where, first, is_lenient=is_sent)
    if value is not None or where.value is None:
        draft.test(",".join(each.key for each in members), where.operator, value, is_on_server=is_sent)


def _outcomes(draft: Draft, member: Member) -> list[Member]:
    """A run that failed has the status "completed", and the failure in its `conclusion`."""
    own = [each for each in draft.shape.members if len(each.names) == 1 and main_type(each.schema) == "string"]
    return [each for each in own if vocabulary.is_status(member.key) and stems(each.key) <= roles.OUTCOMES]


def _is_in_a_list_of_things(member: Member, field: str) -> bool:
    """Whether the field is the list itself, as `labels` is and `labels.name` is not."""
    return "[]." in member.path and not stems(member.names[-1]) <= stems(field)


def with_named_thing(draft: Draft, where: Where) -> Where:
    """`{"customer": "Ada"}` is about the customer of that name, where the item shows only a customer's id."""
    if where.operator not in ("eq", "ne") or not isinstance(where.value, str) or whole_reference(where.value):
        return where
    members = _not_times(draft.shape.members, where.value)
    match = draft.matcher.member(where.field, members, draft.shape.entity, by_meaning=False)
    if match is None:
        return _with_thing_of_a_filter(draft, where)
    member = match.members[0]
    if match.fit < PART or len(match.members) > 1 or not member.field or member.key == draft.shape.key:
        return where
    same_key = [member, *(each for each in draft.places if draft.need_at(each).field == member.field)]
    could_be_an_id = all(could_hold_id(each.schema, where.value) for each in same_key)
    if _name_beside_key(draft, [member], where.field) or (could_be_an_id and not _is_a_name(where, member)):
        return where
    thing = Find(entity_of(member.field).replace("_", " "), name=where.value)
    return Where(where.field if match.fit >= SYNONYM else member.names[-1], where.operator, thing)


def _is_a_name(where: Where, key: Member) -> bool:
    """A word is no `carrier_id`. But a member that does not say "id", such as `image`, may hold "nginx"."""
    if attribute_of(key.field or "") not in ID_WORDS or name_words(where.field)[-1] in ID_WORDS:
        return False
    says_id = name_words(key.names[-1])[-1] in ID_WORDS
    return labels.is_spelled_as_a_name(where.value) or (says_id and where.value.isalpha())


def _with_thing_of_a_filter(draft: Draft, where: Where) -> Where:
    """The same where the results show nothing of it, and only a parameter takes its id."""
    for place in draft.open_places if labels.is_spelled_as_a_name(where.value) else ():
        need = draft.need_at(place)
        is_meant = place_words(draft, place)[0] - stems("id") == stems(where.field)
        if need.is_key and attribute_of(need.field) in ID_WORDS and is_meant:
            return replace(where, value=Find(need.entity.replace("_", " "), name=where.value))
    return where


def members_for(draft: Draft, where: Where, *, by_meaning: bool) -> list[Member]:
    """The members that a condition is about. With more than one, any of them may meet it."""
    every = draft.shape.members
    if entry := _entry_of_map(draft, where.field):
        return [entry]
    sample = sample_of(where)
    fitting = [each for each in _not_times(every, sample) if can_hold(each.schema, where.operator, sample)]
    match = draft.matcher.member(where.field, fitting, draft.shape.entity, by_meaning=by_meaning)
    if match is None:
        return []
    if isinstance(sample, str) and (named := _name_beside_key(draft, match.members, where.field)):
        return named
    match = replace(match, members=[each for each in match.members if _can_be(draft, each, sample)] or match.members)
    if match.is_in_doubt and (draft.find.is_several or where.operator not in ("eq", "contains")):
        raise Unbound(f"`{where.field}` could be {' or '.join(each.key for each in match.members)}. Say which.")
    draft.pay_for(match.fit)
    if where.value is None:
        return match.members
    members = []
    for member in match.members:
        members += _inside_object(draft, member, sample) if member.is_object else [member]
    return members


def _not_times(members: list[Member], value: Any) -> list[Member]:
    """The stage "Won" is no `date_stage_changed`."""
    is_a_word = isinstance(value, str) and value.replace(" ", "").isalpha()
    return [each for each in members if not (is_a_word and is_a_time(each))]


def _name_beside_key(draft: Draft, matched: list[Member], field: str) -> list[Member]:
    """`{"activity": "Lunch"}` may be about the `activity_name` or the `activity_id`."""

    def ending_in(endings: tuple[str, ...]) -> list[Member]:
        spellings = [(*nouns(field), ending) for ending in endings]
        return [each for each in draft.shape.members if len(each.names) == 1 and nouns(each.names[0]) in spellings]

    both = [*ending_in(("name",)), *ending_in(ID_WORDS)]
    return both if len(both) == 2 and all(each in both for each in matched) else []


def only_time(draft: Draft, field: str) -> list[Member]:
    """A thing that shows one date, whatever its name, is that old. Of several, its plain date is, or its creation."""
    if not vocabulary.is_about_age(field):
        return []
    own = [each for each in draft.shape.members if len(each.names) == 1 and not each.is_object]
    created = [each for each in own if roles.is_creation(each.names[0]) and can_hold(each.schema, "gt", 0)]
    times = [each for each in own if is_a_time(each) and not vocabulary.are_opposed(stems(each.key), stems(field))]
    plain = [each for each in times if stems(each.names[0]) <= vocabulary.TIME_WORDS]
    signed = [each for each in draft.shape.members if each.names == ("author", "date")]  # as a commit is
    if only := next((each for each in (plain, created, times, signed) if len(each) == 1), []):
        draft.pay_for(PART)
    return only


def _plain_time(draft: Draft, field: str) -> list[Member]:
    """A `timestamp` says when a thing was made. A `due_date` may put things in order, but cannot answer that."""
    return [each for each in only_time(draft, field) if vocabulary.is_about_age(each.names[-1])]


def _entry_of_map(draft: Draft, field: str) -> Member | None:
    """`labels.app` is one entry of the labels. Compared with the whole map, any label's value would pass."""
    maps = [each for each in draft.shape.members if each.is_open and not each.inside]
    for each in sorted(maps, key=lambda each: len(each.names)):
        for spelling in (each.key, each.names[-1], *nouns(each.names[-1])[-1:]):
            if field.startswith(f"{spelling}."):
                key = field.removeprefix(f"{spelling}.")
                return Member(f"{each.path}.{key}", {}, (*each.names, key))
    return None


def _inside_object(draft: Draft, member: Member, value: Any) -> list[Member]:
    """What a value is compared with where the field is an object: the enum that has it, an address, or a name."""
    inner = children_of(member, draft.shape.members)
    enums = [each for each in inner if _can_be(draft, each, value)]
    if len(enums) == 1:
        return enums
    amounts = [each for each in inner if stems(each.names[-1]) <= roles.AMOUNTS]
    if len(amounts) == 1 and isinstance(value, int | float):  # a `balance` is `{amount, currency}`
        return amounts
    if isinstance(value, str) and _DATE.match(value) and (times := [each for each in inner if is_a_time(each)]):
        return times if len(times) == 1 else []
    is_address = isinstance(value, str) and labels.is_email(value)
    addresses = [each for each in inner if is_address and "email" in words(each.names[-1])]
    headlines = headline_of(member, draft.shape.members)
    return addresses + ([each for each in headlines if can_hold(each.schema, "eq", value)] or headlines)


def _can_be(draft: Draft, member: Member, value: Any) -> bool:
    return draft.matcher.choice(value, member.schema.get("enum", ()), by_meaning=False) is not None


def undeclared_key(draft: Draft, field: str) -> str:
    """A field that only the results can confirm, where the schema leaves them open."""
    holder = draft.shape.open_object
    if holder is None:
        raise draft.failure(f"Nothing is known of `{field}`.")
    draft.cost += UNDECLARED_MEMBER
    return join(holder, field)


def _by_value(draft: Draft, where: Where) -> list[Member]:
    """`{"type": "sms"}` is about the one member that can be "sms"."""
    if not isinstance(where.value, str) or not stems(where.field) <= GENERAL_FIELDS:
        return []
    holders = [each for each in draft.shape.members if not each.inside and _can_be(draft, each, where.value)]
    if len(holders) != 1:
        return []
    draft.pay_for(PART)
    return holders


def _bind_as_flag(draft: Draft, where: Where) -> bool:
    """`{"status": "archived"}` may be `archived: true`, and `{"refunded": true}` may be `status: "refunded"`."""
    own = [each for each in draft.shape.members if len(each.names) == 1]
    if where.operator not in ("eq", "ne"):
        return False
    if isinstance(where.value, str) and stems(where.field) <= GENERAL_FIELDS and words(where.value):
        flags = [each for each in [*own, *draft.places] if main_type(each.schema) == "boolean"]
        for flag in (each for each in flags if stems(each.names[-1]) == stems(where.value)):
            draft.pay_for(SYNONYM)
            bind_condition(draft, Where(flag.key, "eq", where.operator == "eq"))
            return True
    for status in (each for each in own if isinstance(where.value, bool) and vocabulary.is_status(each.key)):
        if value := draft.matcher.choice(where.field, status.schema.get("enum", ()), by_meaning=False):
            draft.pay_for(SYNONYM)
            operator: Operator = "eq" if where.value == (where.operator == "eq") else "ne"
            bind_condition(draft, replace(where, field=status.key, operator=operator, value=value))
            return True
    return False
