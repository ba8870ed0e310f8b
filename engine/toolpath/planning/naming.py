"""Which name in the goal is that of the thing that an input identifies."""

from dataclasses import dataclass

from toolpath.planning.goal import Goal
from toolpath.planning.inputs import direction_of, entity_of, entity_stems, inputs_of, is_query
from toolpath.planning.nodes import State
from toolpath.planning.stated import vocabulary
from toolpath.planning.worth import WORTH
from toolpath.reading.hints import PEOPLE
from toolpath.reading.mentions import Mention
from toolpath.reading.phrases import focus
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms


@dataclass(frozen=True)
class Name:
    mention: Mention
    is_typed: bool  # the goal says what it is, as in "the movie Titanic"

    @property
    def worth(self) -> float:
        return WORTH["typed_name" if self.is_typed else "name"]


def name_for(each: Input, consumer: ToolSchema, goal: Goal, state: State) -> Name | None:
    if not each.is_key:
        return None
    stems = entity_stems(each)
    beside = goal.naming(stems, vocabulary(consumer))
    if typed := [m for m in beside if (m.is_name or m.kind == "email") and m not in state.used]:
        return Name(typed[0], is_typed=True)
    others = {stem for other in inputs_of(consumer) if other.is_key for stem in entity_stems(other)} - stems
    free = [
        mention
        for mention in goal.mentions
        if (mention.is_name or mention.kind == "email") and mention.naming != "text" and "/" not in mention.text
        if mention not in state.used and not mention.is_beside(others)
    ]
    directed = [mention for mention in free if mention.preposition == direction_of(each) != ""]
    if not free or _is_anothers((directed or free)[0], stems, others, consumer, goal, state):
        return None
    mention = (directed or free)[0]
    is_personal = (mention.is_owner or mention.link == "by") and entity_of(each.field) in PEOPLE
    return Name(mention, is_typed=is_personal)  # what owns or makes things is a person


def has_unused_name(goal: Goal, state: State) -> bool:
    return any((m.is_name or m.kind == "email") and m not in state.used for m in goal.own_mentions)


def query_for(tool: ToolSchema, name: Mention) -> Input | None:
    """Where a lookup takes a name: its search text, or for an address, its email."""
    emails = [each for each in inputs_of(tool) if name.kind == "email" and nouns(each.name)[-1:] == ("email",)]
    queries = sorted((each for each in inputs_of(tool) if is_query(each, tool)), key=lambda each: not each.required)
    return next(iter(emails + queries), None)


def _is_anothers(
    name: Mention, stems: frozenset[str], others: set[str], consumer: ToolSchema, goal: Goal, state: State
) -> bool:
    """In "Nolan's latest movie" the name is not the movie's, nor the person's in "the age of the director of X"."""
    if stems & set(goal.clause.terms) and (name.is_owner or name.link in ("by", "from", "of") or name.kind == "email"):
        return True
    values = terms(" ".join(mention.text for mention in goal.mentions))
    role = set(terms(name.governor)) - others - state.terms - {*values, *terms(focus(goal.clause))}
    return name.link == "of" and bool(role) and consumer is goal.target and goal.clause.action in ("get", None)
