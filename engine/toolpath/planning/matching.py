"""Matches a find's own words with the API's: by name first, and by embedding only where no name fits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from toolpath.planning.shape import Member
from toolpath.query.comparing import folded
from toolpath.query.finds import Operator
from toolpath.query.references import whole_reference
from toolpath.reading import roles, vocabulary
from toolpath.reading.synonyms import member_names, rewordings
from toolpath.reading.vocabulary import PEOPLE, TIME_WORDS, Stems, stems
from toolpath.session import Session
from toolpath.weights.planning import MEANING_MARGIN, SAME_MEANING
from toolpath_ingest.inference.names import is_generic
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import nouns, words

# How well two names fit. Only the order matters, and the distance from 1, which a route pays for.
SAME, NESTED, SYNONYM, PART, BURIED, MEANT = 1.0, 0.9, 0.8, 0.65, 0.6, 0.55

_EMBEDDED_MEMBERS = 60
_ABOUT_TIMES = stems("zone format unit type off")


@dataclass(frozen=True)
class Match:
    """More than one member means that they fit equally."""

    members: list[Member]
    fit: float

    @property
    def is_in_doubt(self) -> bool:
        """`assignee` and `assignees` are one field, said twice."""
        return len({nouns(each.key) for each in self.members}) > 1


class Matcher:
    def __init__(self, session: Session) -> None:
        self._session = session

    def member(self, said: str, members: Sequence[Member], entity: str, *, by_meaning: bool) -> Match | None:
        if stems(said) & TIME_WORDS:  # "pay date" is no `net_pay`
            members = [each for each in members if _may_be_a_time(each, said)]
        match = _by_name(said, members, entity)
        if match is None or match.fit < SYNONYM:
            near = filter(None, (match, _reworded(said, members, entity)))
            match = _by_role(said, members) or max(near, key=lambda each: each.fit, default=None)
            match = match or _within_role(said, members)
        if match or not by_meaning:
            return match
        if match := _of_another_thing(said, members):
            return match
        own = [each for each in members if len(each.names) == 1 and not each.inside][:_EMBEDDED_MEMBERS]
        at = self.closest(said, [each.names[0] for each in own])
        return None if at is None else Match([own[at]], MEANT)

    def choice(self, said: Any, choices: Sequence[Any], *, by_meaning: bool = True) -> Any:
        """The enum's value that this one means, or None."""
        texts = [each for each in choices if isinstance(each, str)] if isinstance(said, str) else []
        for fitting in (
            [each for each in choices if each is not None and folded(each) == folded(said)],
            [each for each in texts if words(each) and stems(each) == stems(said)],
            [each for each in texts if words(each) and "".join(words(each)) == "".join(words(said))],
            [each for each in texts if words(each) and vocabulary.are_same_value(stems(each), stems(said))],
        ):
            if fitting:
                return fitting[0] if len(fitting) == 1 else next((each for each in fitting if each == said), None)
        at = self.closest(said, texts) if texts and by_meaning else None
        return None if at is None else texts[at]

    def closest(self, said: str, names: Sequence[str]) -> int | None:
        """Which name means the same, if one clearly does."""
        if not names or not words(said):
            return None
        likeness = self.likeness(said, names)
        best, *others = sorted(range(len(names)), key=lambda at: -likeness[at])
        is_clear = not others or likeness[best] - likeness[others[0]] >= MEANING_MARGIN
        is_same = likeness[best] >= SAME_MEANING and not vocabulary.are_opposed(stems(said), stems(names[best]))
        return best if is_same and is_clear else None

    def likeness(self, said: str, names: Sequence[str]) -> list[float]:
        first, *others = np.array(self._session.vectors([" ".join(words(each)) for each in (said, *names)]))
        baseline = self._session.state.baseline
        return [(float(first @ other) - baseline) / (1 - baseline) for other in others]


def _by_name(said: str, members: Sequence[Member], entity: str) -> Match | None:
    comparable = [each for each in members if not vocabulary.is_who_against_when(said, each.names[-1])]
    fits = [(name_fit(stems(said), member, entity), member) for member in comparable]
    best = max((fit for fit, _ in fits), default=0.0)
    if not best:
        return None
    fitting = [member for fit, member in fits if fit == best]
    for spelling in (stems, nouns):  # `archived` is closer to "archived" than `archived_at` is
        fitting = [member for member in fitting if spelling(member.names[-1]) == spelling(said)] or fitting
    fitting = [member for member in fitting if stems(said) <= stems(member.key)] or fitting  # sooner than a synonym
    if words(said)[-1:] != ["by"]:  # "created" is when, and not by whom
        fitting = [member for member in fitting if words(member.names[-1])[-1:] != ["by"]] or fitting
    if not stems(said) & TIME_WORDS:  # "balance" is no `balance_date`
        fitting = [member for member in fitting if not stems(member.names[-1]) & TIME_WORDS] or fitting
    fitting = [member for member in fitting if nouns(member.names[-1]) == (*nouns(said), "name")] or fitting
    # A thing happens when it starts.
    fitting = [member for member in fitting if not roles.is_an_end(member.names[-1])] or fitting
    if nouns(said) == ("url",):  # beside a `config.url`, a webhook's `url` is the API's link to it
        fitting = [member for member in fitting if "." in member.key] or fitting
    shallowest = min(member.key.count(".") for member in fitting)
    return Match([member for member in fitting if member.key.count(".") == shallowest], best)


def _may_be_a_time(member: Member, said: str) -> bool:
    is_named_so = is_a_time(member) or stems(member.names[-1]) <= stems(said)
    return is_named_so or main_type(member.schema) not in ("number", "boolean", "object")


def is_a_time(member: Member) -> bool:
    """A `time_zone` and a `date_format` are none."""
    name = member.names[-1]
    is_named_so = words(name)[-1:] in (["at"], ["on"]) or stems(name) & TIME_WORDS
    is_possible = (
        main_type(member.schema) != "boolean" and "enum" not in member.schema and not stems(name) & _ABOUT_TIMES
    )
    return "date" in member.schema.get("format", "") or bool(is_named_so and is_possible)


def _by_role(role: str, members: Sequence[Member]) -> Match | None:
    """A comment's author is its `user`, sooner than its `original_author`."""
    for name in member_names(role)[1:]:
        for member in members:
            if words(member.key) == words(name):
                return Match([member], SYNONYM)
    return None


def _reworded(said: str, members: Sequence[Member], entity: str) -> Match | None:
    match = next(filter(None, (_by_name(each, members, entity) for each in rewordings(said))), None)
    return match and replace(match, fit=min(match.fit, SYNONYM))


def _within_role(said: str, members: Sequence[Member]) -> Match | None:
    """The "author's email" is `user.email`, and the "destination city" is `ship_to.city`."""
    role, *rest = words(said) or [""]
    holder = _by_role(role, members) if rest else None
    children = children_of(holder.members[0], members) if holder else []
    match = _by_name(" ".join(rest), [replace(each, names=each.names[-1:], inside="") for each in children], "")
    keys = [each.key for each in match.members] if match else []
    return Match([each for each in children if each.key in keys], PART) if keys else None


def _of_another_thing(said: str, members: Sequence[Member]) -> Match | None:
    """An order's "email" can only be its customer's. But it has a "status" and a date of its own, shown or not."""
    if is_generic(nouns(said)) or vocabulary.is_about_age(said) or words(said)[-1:] == ["id"]:
        return None
    namesakes = [each for each in members if each.inside and words(each.names[-1]) == words(said)]
    is_a_fact = len(namesakes) == 1 and not is_a_time(namesakes[0])
    return Match(namesakes, MEANT) if is_a_fact and main_type(namesakes[0].schema) != "boolean" else None


def name_fit(said: Stems, member: Member, entity: str) -> float:
    """An order's `order_status` is its status, but its `customer.status` is not."""
    if member.inside and not stems(member.inside) & said:
        return 0.0
    said = core_of(said, entity)
    leaf = core_of(stems(member.names[-1]), entity)
    outer = frozenset().union(*map(stems, member.names[:-1]))
    whole = core_of(outer | stems(member.names[-1]), entity)
    if said == whole or (said == stems("name") and whole == stems(f"{entity}name")):
        return SAME
    is_within = bool(leaf - stems("current") <= said <= whole and said - stems("current"))
    unsaid = [name for name in member.names[:-1] if not stems(name) & (said | roles.FACETS)]
    if is_within and not unsaid:
        return NESTED
    if vocabulary.are_same_field(said, whole) or (member.field and said == whole - stems("id")):
        return SYNONYM
    if vocabulary.are_same_field(said, stems(member.key) - TIME_WORDS):  # a submission's `submission_date`
        return SYNONYM
    is_part = len(leaf) == len(said) + 1 and not vocabulary.are_opposed(said, leaf)
    if not unsaid:
        is_a_synonyms_part = is_part and any(vocabulary.are_same_field(said, leaf - {word}) for word in leaf)
        return PART if is_part and said < leaf else BURIED if is_a_synonyms_part else 0.0
    # An invoice's "amount" is its `amount_due` sooner than its `payments.amount`. Anything may have a `value`.
    if len(unsaid) > 1 and is_generic(nouns(member.names[-1])):
        return 0.0
    return BURIED if is_within else MEANT if is_part and said < leaf else 0.0


def children_of(member: Member, members: Sequence[Member]) -> list[Member]:
    """The plain values right inside an object."""
    return [each for each in members if each.path.rpartition(".")[0] == member.path and not each.is_object]


def headline_of(member: Member, members: Sequence[Member]) -> list[Member]:
    """What people mean when they compare an object with a text, as in `{"milestone": "Beta"}`."""
    inner = children_of(member, members)
    headlines = [each for each in inner if vocabulary.is_headline(each.names[-1])]
    ids = [each for each in headlines if stems(each.names[-1]) == stems("id")]
    if plain := [each for each in headlines if vocabulary.is_plain_headline(each.names[-1], member.names[-1])]:
        return [each for each in headlines if each in ids + plain]
    if headlines != ids:
        return headlines

    def speaks_for_it(name: str) -> bool:
        return bool(stems(name) & stems(member.names[-1])) or vocabulary.is_status(name)

    namesakes = [each for each in inner if speaks_for_it(each.names[-1])]
    if ids:  # a phone number has an `id`, but is known by its `number`
        return ids + [each for each in namesakes if stems(each.names[-1]) <= stems(member.names[-1])]
    if namesakes:
        return namesakes
    return inner if len(inner) == 1 else []


def kind_fit(kind: str, entity: str) -> float:
    said, own = nouns(kind), nouns(entity)
    if not said or not own:
        return 0.0
    if "".join(said) == "".join(own):
        return SAME
    if said[-1] == own[-1] and (set(said) <= set(own) or set(own) <= set(said)):
        return NESTED
    if (is_person(kind) and is_person(entity)) or vocabulary.are_same_kind(stems(kind), stems(entity)):
        return SYNONYM
    if len(said) == len(own) == 1 and len(own[0]) > 4 and said[0].endswith(own[0]) and len(said[0]) > len(own[0]) + 4:
        return SYNONYM  # a policyholder is a holder
    if own in map(nouns, rewordings(kind)):
        return SYNONYM
    return PART if set(own) <= set(said) else 0.0


def is_person(kind: str) -> bool:
    return kind.lower() == "me" or bool(stems(" ".join(words(kind)[-1:])) & PEOPLE)


def can_hold(schema: Json, operator: Operator, value: Any) -> bool:
    """Whether a member's type lets it be compared with a value."""
    kind = main_type(schema)
    if isinstance(value, bool):
        return kind in ("boolean", "string", "integer", None)
    if kind == "boolean":
        return operator in ("eq", "ne") and folded(value) in ("true", "false", "none", "0", "1")
    is_made_of_digits = kind in ("integer", "number") or schema.get("format") in ("date", "date-time")
    is_wordy = isinstance(value, str) and not any(map(str.isdigit, value)) and not whole_reference(value)
    return not (is_made_of_digits and is_wordy)


def core_of(said: Stems, entity: str) -> Stems:
    """Less what goes without saying. A flow run's `flow_run_name` is its name, and its `flow_name` is not."""
    *_, head = ("", *filter(str.isalpha, nouns(entity)))
    if stems(head) <= said:
        said = said - stems(entity) or said
    return said - TIME_WORDS or said
