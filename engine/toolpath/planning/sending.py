"""Sends a condition to the server, where a parameter means exactly that."""

import re
from typing import Any

from toolpath.planning.draft import Draft
from toolpath.planning.lookups import attribute_of
from toolpath.planning.matching import can_hold, core_of, is_a_time
from toolpath.planning.shape import Member
from toolpath.planning.sources import Unbound
from toolpath.query.finds import Operator, Where
from toolpath.query.references import whole_reference
from toolpath.reading import vocabulary
from toolpath.reading.vocabulary import FILTER_WRAPPERS, Stems, stems
from toolpath_ingest.inference.names import HANDLE_WORDS
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import words

# A server may be asked for more than is wanted, if the results can be checked.
_WIDER: dict[Operator, Operator] = {"gt": "gte", "lt": "lte"}
_UUID = re.compile(r"[0-9a-f-]{32,36}", re.IGNORECASE)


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


def send_condition(draft: Draft, where: Where, members: list[Member]) -> Any:
    """Returns the value in the server's words, or None if no parameter stands for the condition."""
    if where.value is None or (len(members) > 1 and not members[0].inside):
        return None
    spellings = [where.field, *(" ".join(each.names) for each in members)]
    names = [core_of(stems(each), draft.shape.entity) for each in spellings]
    is_for_others = draft.shape.is_inside_another and not members  # a run's branch is not its pull request's
    for place in [each for each in draft.open_places if draft.is_required(each) or not is_for_others]:
        if words(place.key)[-1:] == ["by"] and not any(words(each)[-1:] == ["by"] for each in spellings):
            continue  # `starred_by` is no number of stars
        tested, operator = place_words(draft, place)
        if not tested and any(words(each.key) == words(place.key) for each in members):
            tested, operator = stems(place.key), "eq"  # a message's `to` is no end of a range
        is_meant = tested in names or (not members and vocabulary.are_same_field(tested, names[0]))
        is_range = not tested and operator != "eq" and draft.is_required(place)  # a report's `from` and `to`
        if (is_meant or is_range) and _suits(where, place, operator, is_checked=bool(members)):
            if members and not draft.is_required(place) and _takes_an_id(draft, place) and not members[0].field:
                continue
            speller = members[0] if members and "enum" not in place.schema else place
            value = in_own_words(draft, where, speller, is_lenient=bool(members))
            value = where.value if value is None and speller is not place else value
            if value is not None:
                draft.send(place, value, f"the condition on {where.field}")
                return value
    return None


def _suits(where: Where, place: Member, operator: Operator, *, is_checked: bool) -> bool:
    sample = sample_of(where)
    if not can_hold(place.schema, where.operator, sample) or vocabulary.is_query_language(place.schema):
        return False
    if main_type(place.schema) == "boolean" and not isinstance(sample, bool):
        return False
    if isinstance(sample, bool) and is_a_time(place):
        return False
    if isinstance(sample, str) and not whole_reference(sample) and not could_hold_id(place.schema, sample):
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


def in_own_words(draft: Draft, where: Where, member: Member, *, is_lenient: bool) -> Any:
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


def could_hold_id(schema: Json, text: str) -> bool:
    if schema.get("format", "").startswith("uuid"):
        return bool(_UUID.fullmatch(text))
    return main_type(schema) != "integer" or text.isdecimal()


def sample_of(where: Where) -> Any:
    return where.value[0] if isinstance(where.value, list) and where.value else where.value
