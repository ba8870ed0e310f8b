"""Which of a thing's words name it, and whether that name could be a key's."""

from dataclasses import replace

from toolpath.reading.rules.blanks import Blank
from toolpath.reading.rules.things import Thing
from toolpath.reading.rules.tokens import Token
from toolpath.reading.synonyms import noun_meanings
from toolpath.reading.vocabulary import PEOPLE, stems
from toolpath_ingest.text.verbs import ACTION_OF, NOUN_LIKE
from toolpath_ingest.text.words import STOP_WORDS

_NO_NAMES = STOP_WORDS | frozenset(
    """same current latest last first next new old other main default open closed all now again too out off up down
    back away today""".split()
)
_SHORTEST_BARE_ID = 7  # digits; a shorter number with no noun beside it is as likely a count or a year


def noun_for(thing: Thing, blank: Blank) -> Token | None:
    """The word beside its value, or its last word, if that is what the key's thing is called."""
    if not thing.values or thing.has("request"):  # an API may call a pull request a pull
        beside = thing.before[::-1]
    elif thing.values[0].kind == "number":  # "3 products" are not product 3
        beside = thing.before[-1:]
    else:
        beside = thing.before[-1:] + thing.after[:2]
    return next((each for each in beside if blank.is_called(each.word)), None)


def plain_name(thing: Thing, noun: Token, own_words: frozenset[str]) -> list[Token]:
    """An ordinary word as a name: "the repository website", "the web-frontend service", "in the staging namespace"."""
    at = thing.words.index(noun)
    before, after = thing.words[:at], thing.words[at + 1 :]
    if noun.is_plural or len(after or before) != 1 or thing.has("a", "an", "every", "each"):
        return []
    (word,) = after or before
    if word.word in _NO_NAMES or word.stem in own_words or word.kind != "plain":
        return []
    if "-" in word.word:
        return [word]
    if after:
        is_verb = word.word in ACTION_OF and word.word not in NOUN_LIKE
        return [] if is_verb or word.is_plural or word.word.endswith(("ly", "ed", "ing")) else [word]
    describes = word.word.endswith(("ing", "ed", "est")) and word.word != "staging"
    return [word] if thing.link in ("in", "on") and not describes else []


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
    value = thing.values[0]
    if value.kind == "email" or thing.is_owner or thing.link in ("for", "by"):
        return True
    return not thing.link and not thing.has("a", "an", "the") and value.kind != "quoted"


def is_a_role(word: Token) -> bool:
    """As "author" and "director" are."""
    meanings = [meaning for each in noun_meanings([word.word]) for meaning in each]
    return bool(stems(" ".join([word.word, *meanings])) & PEOPLE)


def apart(values: list[Token], thing: Thing) -> list[Token]:
    """After a plural, "101,102" is two numbers."""
    if not (thing.before and thing.before[-1].is_plural):
        return values
    pieces = []
    for value in values:
        is_several = value.kind == "number" and "," in value.text
        pieces += [replace(value, text=piece) for piece in value.text.split(",")] if is_several else [value]
    return pieces
