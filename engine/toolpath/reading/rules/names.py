"""Which of a thing's words name it, and whether that name could be a key's."""

import re

from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.descriptions import is_an_id
from toolpath.reading.rules.things import QUANTIFIERS, Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.rules.vocabulary import PEOPLE, meanings, stems
from toolpath_ingest.inference.lexicon import HANDLE_WORDS

LINKS = ("of", "in", "on", "from", "for", "by", "under", "inside", "within", "at")  # from a thing to its parent
_NO_NAMES = frozenset(
    """same current latest last first next new newest old oldest other main default open closed now again too out off
    up down back away today""".split()
)
_SHORTEST_BARE_ID = 7  # digits; a shorter number with no noun beside it is as likely a count or a year


def noun_for(thing: Thing, blank: Blank) -> Token | None:
    """The word beside its value, or its last word, if that is what the key's thing is called."""
    if not thing.values:
        beside = thing.before[::-1]
    elif thing.values[0].kind == "number":  # "3 products" are not product 3
        beside = thing.before[-1:]
    else:
        beside = thing.before[-1:] + thing.after[:2]
    return next((each for each in beside if blank.is_called(each.word)), None)


def plain_name(thing: Thing, noun: Token) -> list[Token]:
    """An ordinary word as a name: "the repository website", "in the staging namespace"."""
    if len(thing.words) != 2 or noun.is_plural or thing.has("a", "an", *QUANTIFIERS):
        return []
    first, last = thing.words
    if first is noun:
        is_name = not last.is_plural and not last.word.endswith(("ly", "ed", "ing"))
    else:
        is_name = thing.link in ("in", "on") or "-" in first.word
    word = last if first is noun else first
    return [word] if is_name and word.kind == "plain" and word.word not in _NO_NAMES else []


def can_name(thing: Thing, blank: Blank) -> bool:
    """Whether a value with no noun beside it has the form of this key's name or id."""
    if not thing.values or thing.has("saying"):
        return False
    value = thing.values[0]
    if value.kind == "number":
        return len(value.text) >= _SHORTEST_BARE_ID and value.text.isdecimal()
    if value.kind == "email":
        return blank.is_person or blank.is_required
    return value.kind not in ("date", "url")


def seems_a_person(thing: Thing) -> bool:
    kind = thing.values[0].kind
    is_bare = not thing.link and not thing.has("a", "an", "the") and kind != "quoted"
    return is_bare or kind == "email" or thing.is_owner or thing.link in ("for", "by")


def is_the_key_itself(value: Token, blank: Blank, blanks: list[Blank]) -> bool:
    """A login needs no lookup. A repository's name does, since its owner must come from somewhere."""
    has_role_beside = any(each.is_role and each.entity == blank.entity for each in blanks if each.field)
    takes_a_handle = blank.attribute in (*HANDLE_WORDS, *blank.entity.split()) and not has_role_beside
    return is_an_id(value) or (takes_a_handle and not re.search("[ @]", value.text))


def noun_and_name(thing: Thing) -> tuple[Token | None, Token | None]:
    """As in "the project Apollo", "the Apollo project" and "the organization acme". A bare number is no name."""
    if not thing.values and len(thing.before) == 2 and thing.has("the") and thing.link in LINKS:
        return thing.before[0], thing.before[1]
    if len(thing.values) != 1 or thing.values[0].kind in ("date", "url"):
        return None, None
    (name,) = thing.values
    if name.kind == "number":
        return (thing.before[-1], name) if thing.before else (None, None)
    before = thing.before[-1:] if thing.has("the") or thing.link in LINKS else []
    return next(iter(before + thing.after[:1]), None), name


def roles_of(thing: Thing, things: list[Thing]) -> list[str]:
    """The "author" of "the author of Low Tide"."""
    at = things.index(thing)
    while at > 0 and things[at].link == "of":
        at -= 1
        if roles := [each.word for each in reversed(things[at].words) if _is_a_role(each.word)]:
            return [] if things[at].values else roles
    return []


def _is_a_role(word: str) -> bool:
    return bool(stems(" ".join([word, *meanings([word])])) & PEOPLE)
