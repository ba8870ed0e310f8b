"""Binds one condition of a find. It goes to the server where a parameter means exactly that, and is checked on the
results wherever they show the field. One that cannot be bound is an error."""

import re
from dataclasses import replace
from typing import Any

from toolpath.calls.finds import Find, Operator, Where
from toolpath.calls.references import whole_reference
from toolpath.planning.draft import Draft
from toolpath.planning.lookups import attribute_of, entity_of
from toolpath.planning.matching import PART, SYNONYM, can_hold, children_of, core_of, headline_of
from toolpath.planning.shape import Member
from toolpath.planning.sources import Unbound
from toolpath.reading import labels, vocabulary
from toolpath.reading.vocabulary import FILTER_WRAPPERS, GENERAL_FIELDS, Stems, stems
from toolpath.weights.planning import UNDECLARED_MEMBER
from toolpath_ingest.entities.names import HANDLE_WORDS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import join
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns, words

# A server may be asked for more than is wanted, if the results can be checked.
_WIDER: dict[Operator, Operator] = {"gt": "gte", "lt": "lte"}
_UUID = re.compile(r"[0-9a-f-]{32,36}", re.IGNORECASE)


def bind_condition(draft: Draft, where: Where) -> None:
    members = members_for(draft, where, by_meaning=False)
    if members and "enum" not in members[0].schema:
        members = _by_value(draft, where) or members
    if where.operator == "contains" and members and _is_in_a_list_of_things(members[0], where.field):
        where = replace(where, operator="eq")  # the label "debug" is not the label "bug"
    is_sent = _send(draft, where, members)
    if not members and not is_sent:
        if _bind_as_flag(draft, where):
            return
        members = (
            _by_value(draft, where) or _plain_time(draft, where.field) or members_for(draft, where, by_meaning=True)
        )
        is_sent = bool(members) and _send(draft, where, members)
    if members:
        value = _in_own_words(draft, where, members[0], is_lenient=is_sent)
        if value is not None or where.value is None:
            draft.test(",".join(each.key for each in members), where.operator, value, is_on_server=is_sent)
    elif not is_sent:
        draft.test(undeclared_key(draft, where.field), where.operator, where.value, is_undeclared=True)


def _is_in_a_list_of_things(member: Member, field: str) -> bool:
    """Whether the field is the list itself, as `labels` is and `labels.name` is not."""
    return "[]." in member.path and not stems(member.names[-1]) <= stems(field)


def with_named_thing(draft: Draft, where: Where) -> Where:
    """`{"customer": "Ada"}` is about the customer of that name, where the item shows only a customer's id."""
    if where.operator not in ("eq", "ne") or not isinstance(where.value, str) or whole_reference(where.value):
        return where
    match = draft.matcher.member(where.field, draft.shape.members, draft.shape.entity, by_meaning=False)
    if match is None or match.fit < SYNONYM or len(match.members) > 1:
        return where
    (member,) = match.members
    if not member.field or member.key == draft.shape.key:
        return where
    same_key = [member, *(each for each in draft.places if draft.need_at(each).field == member.field)]
    if all(_could_hold_id(each.schema, where.value) for each in same_key):
        return where
    return replace(where, value=Find(entity_of(member.field).replace("_", " "), name=where.value))


def _could_hold_id(schema: Json, text: str) -> bool:
    if schema.get("format", "").startswith("uuid"):
        return bool(_UUID.fullmatch(text))
    return main_type(schema) != "integer" or text.isdecimal()


def members_for(draft: Draft, where: Where, *, by_meaning: bool) -> list[Member]:
    """The members that a condition is about. With more than one, any of them may meet it."""
    every = draft.shape.members
    if entry := _entry_of_map(draft, where.field):
        return [entry]
    sample = _sample(where)
    fitting = [each for each in every if can_hold(each.schema, where.operator, sample)]
    match = draft.matcher.member(where.field, fitting, draft.shape.entity, by_meaning=by_meaning)
    if match is None:
        return []
    if match.is_in_doubt and (draft.find.is_several or where.operator not in ("eq", "contains")):
        raise Unbound(f"`{where.field}` could be {' or '.join(each.key for each in match.members)}. Say which.")
    draft.pay_for(match.fit)
    if where.value is None:
        return match.members
    members = []
    for member in match.members:
        members += _inside_object(draft, member, sample) if member.is_object else [member]
    return members


def only_time(draft: Draft, field: str) -> list[Member]:
    """A thing that shows one date, whatever its name, is that old."""
    if not vocabulary.is_about_age(field):
        return []
    own = [each for each in draft.shape.members if len(each.names) == 1]
    times = [each for each in own if "date" in each.schema.get("format", "") or stems(each.key) & vocabulary.TIME_WORDS]
    times = [each for each in times if not vocabulary.are_opposed(stems(each.key), stems(field))]
    if len(times) > 1:  # `timestamp`, beside `edited_timestamp`
        times = [each for each in times if stems(each.key) <= vocabulary.TIME_WORDS]
    if len(times) != 1:
        return []
    draft.pay_for(PART)
    return times


def _plain_time(draft: Draft, field: str) -> list[Member]:
    """A `timestamp` says when a thing was made. A `due_date` may put things in order, but cannot answer that."""
    return [each for each in only_time(draft, field) if stems(each.names[0]) <= vocabulary.TIME_WORDS]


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


def place_words(draft: Draft, place: Member) -> tuple[Stems, Operator]:
    """What a parameter tests, and how: `{"orders": {"total": {"gte": ...}}}` tests the total with `gte`."""
    entity = draft.shape.entity
    outer = [name for name in place.names[:-1] if not _only_wraps(name, entity)]
    said, operator = vocabulary.split_operator(" ".join([*outer, place.names[-1]]))
    return core_of(said - FILTER_WRAPPERS or said, entity), operator


def _only_wraps(name: str, entity: str) -> bool:
    """In a filter for flow runs, `flow_runs` says nothing, and `flows` is about another thing."""
    said = stems(name) - FILTER_WRAPPERS
    return not said or core_of(said | stems("id"), entity) == stems("id")


def _send(draft: Draft, where: Where, members: list[Member]) -> bool:
    if where.value is None or (len(members) > 1 and not members[0].inside):
        return False
    spellings = [where.field, *(" ".join(each.names) for each in members)]
    names = [core_of(stems(each), draft.shape.entity) for each in spellings]
    is_for_others = draft.shape.is_inside_another and not members  # a run's branch is not its pull request's
    for place in [each for each in draft.open_places if draft.is_required(each) or not is_for_others]:
        tested, operator = place_words(draft, place)
        if not tested and any(words(each.key) == words(place.key) for each in members):
            tested, operator = stems(place.key), "eq"  # a message's `to` is no end of a range
        is_meant = tested in names or (not members and vocabulary.are_same_field(tested, names[0]))
        is_range = not tested and operator != "eq" and draft.is_required(place)  # a report's `from` and `to`
        if (is_meant or is_range) and _suits(where, place, operator, is_checked=bool(members)):
            if members and not draft.is_required(place) and _takes_an_id(draft, place) and not members[0].field:
                continue
            speller = members[0] if members and "enum" not in place.schema else place
            value = _in_own_words(draft, where, speller, is_lenient=bool(members))
            value = where.value if value is None and speller is not place else value
            if value is not None:
                draft.send(place, value, f"the condition on {where.field}")
                return True
    return False


def _suits(where: Where, place: Member, operator: Operator, *, is_checked: bool) -> bool:
    sample = _sample(where)
    if not can_hold(place.schema, where.operator, sample) or vocabulary.is_query_language(place.schema):
        return False
    if main_type(place.schema) == "boolean" and not isinstance(sample, bool):
        return False
    if isinstance(sample, str) and not whole_reference(sample) and not _could_hold_id(place.schema, sample):
        return False
    if main_type(place.schema) in ("integer", "number") and isinstance(sample, str) and not sample.isdecimal():
        return bool(whole_reference(sample))  # a date is no timestamp
    if operator == "ne":
        return False
    if where.operator == "in":
        return operator == "in" and place.path.endswith("[]")
    if where.operator == "eq":
        return operator in ("eq", "in")
    return operator == where.operator or (is_checked and operator == _WIDER.get(where.operator))


def _takes_an_id(draft: Draft, place: Member) -> bool:
    need = draft.need_at(place)
    return need.is_key and attribute_of(need.field) not in HANDLE_WORDS


def _in_own_words(draft: Draft, where: Where, member: Member, *, is_lenient: bool) -> Any:
    """The value as the member's enum has it. If it has none such: None where `is_lenient`, else an error."""
    choices = [each for each in member.schema.get("enum", ()) if each is not None]
    if not choices or where.operator not in ("eq", "ne", "in") or where.value is None or whole_reference(where.value):
        return where.value
    wanted = where.value if isinstance(where.value, list) else [where.value]
    chosen = [draft.matcher.choice(each, choices) for each in wanted]
    if None not in chosen:
        return chosen if isinstance(where.value, list) else chosen[0]
    if is_lenient:
        return None
    unknown = wanted[chosen.index(None)]
    raise Unbound(f"`{where.field}` is never {unknown!r}. {member.key} is one of {', '.join(map(str, choices[:40]))}.")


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


def _sample(where: Where) -> Any:
    return where.value[0] if isinstance(where.value, list) and where.value else where.value
