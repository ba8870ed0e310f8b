"""The parts of a clause: what it asks for, the things that lead there, and what it lists with "and"."""

import re

from toolpath.reading.clauses import Clause
from toolpath.reading.mentions import ORDINALS, mentions_in
from toolpath_ingest.text.verbs import ACTION_OF, READ_ACTIONS
from toolpath_ingest.text.words import singular, terms, words

_BOUNDARY = re.compile(
    r"\b(?:of|for|in|on|from|by|with|about|to|into|at|that|which|the|a|an|my|our|this|and|named|called|titled)\b|['’]s\b|\0|,",
    re.IGNORECASE,
)
_LIGHT = frozenset(
    terms(
        "details information number list one name many much need want know like just kind currently out total using "
        + " ".join(ORDINALS)
    )
) | frozenset(terms(" ".join(verb for verb, action in ACTION_OF.items() if action in READ_ACTIONS[:3])))
_LATE_VERB = re.compile(r"\W*(?:when|where)\b.*\b(\w+ed|born|made|built|held|sent|due)\W*$", re.IGNORECASE)
_PARTICLES = {"up", "down", "out", "off", "rid"}
_MAX_PHRASES = 4


def phrases(clause: Clause) -> list[str]:
    """ "Who directed", "top rated movie". Names are left out, since no tool is about them."""
    pieces = [piece.strip(" ?.!\"'") for piece in _BOUNDARY.split(_masked(clause.text))]
    return list(dict.fromkeys(piece for piece in pieces if not _LIGHT.issuperset(terms(piece))))[:_MAX_PHRASES]


def focus(clause: Clause) -> str:
    """The words that say what is wanted."""
    found = phrases(clause)
    if late := _LATE_VERB.match(clause.text):  # "When was the lead actor of X born?"
        return f"{words(clause.text)[0]} {late[1]}"
    if not found:
        return clause.text
    is_bare_verb = clause.asks_to_write and len(set(terms(" ".join(Clause(found[0]).opening))) - _PARTICLES) == 1
    return " ".join(found[: 1 + is_bare_verb])


def plural_noun(phrase: str) -> str:
    """The stem of a phrase's first plural, or nothing."""
    plurals = (word for word in words(phrase) if word.endswith("s") and singular(word) != word and terms(word))
    return next((term for word in plurals for term in terms(word) if term not in _LIGHT), "")


def conjuncts(clause: Clause) -> list[Clause]:
    """What follows each "and": the offers, in "details and offers for this phone"."""
    parts = re.split(r"\band\b|\bas well as\b|,", _masked(clause.text))[1:]
    return [Clause(part.replace("\0", " ").strip()) for part in parts if phrases(Clause(part))][:3]


def _masked(text: str) -> str:
    for mention in mentions_in(text):
        is_acronym = mention.kind != "quoted" and mention.text.partition("-")[0].isupper()
        if mention.kind != "ordinal" and not is_acronym:
            text = text.replace(mention.text, "\0", 1)
    return text
