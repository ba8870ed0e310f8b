"""A request's words that the catalog lacks: typos, and those of another language."""

import re
from collections.abc import Callable, Collection

from toolpath_ingest.text.verbs import ACTION_OF
from toolpath_ingest.text.words import singular, terms

# Shorter words have too many neighbours. A word beside a capital, digit or sign is part of a value.
_PLAIN_WORD = re.compile(r"(?<![\w@#/.'\"-])[a-z]{5,30}(?![\w@/-]|\.\w)")
_MAX_SUSPECTS = 10
_FOREIGN_WORD = re.compile(r"(?P<han>[\u4e00-\u9fff]+)|[\u30a0-\u30ff]+|[\uac00-\ud7af]+|[^\W\d_\u3040-\ud7af]{4,}")
_MAX_FOREIGN_WORDS = 60


def suspects_in(text: str, is_word: Callable[[str], bool]) -> list[str]:
    """The plain words that no dictionary knows."""
    plain = dict.fromkeys(_PLAIN_WORD.findall(text))
    unknown = [word for word in plain if word not in ACTION_OF and not is_word(word) and not is_word(singular(word))]
    return unknown[:_MAX_SUSPECTS]


def corrected(text: str, suspects: list[str], vocabulary: Collection[str]) -> str:
    """The text with each suspect replaced by the catalog's word, or the verb, that is one slip away from it."""
    corrections = {word: _nearest(word, vocabulary) for word in suspects if singular(word) not in vocabulary}
    return _PLAIN_WORD.sub(lambda match: corrections.get(match[0], match[0]), text)


def foreign_words(text: str, vocabulary: Collection[str]) -> list[str]:
    """The words that are worth translating. Han has no spaces, and most of its words have two characters."""
    found = []
    for match in _FOREIGN_WORD.finditer(text):
        found += terms(match[0]) if match["han"] else [match[0].lower()]
    return [word for word in dict.fromkeys(found) if singular(word) not in vocabulary][:_MAX_FOREIGN_WORDS]


def _nearest(word: str, vocabulary: Collection[str]) -> str:
    for variant in _one_slip_from(word):
        is_plural = variant.endswith("s") and variant[:-1] in vocabulary
        if variant in vocabulary or variant in ACTION_OF or is_plural:
            return variant
    return word


def _one_slip_from(word: str) -> list[str]:
    """Likeliest first: two letters swapped, one left out, one too many, one wrong. The first is seldom mistyped."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    splits = [(word[:at], word[at:]) for at in range(1, len(word))]
    return [
        *(head + tail[1] + tail[0] + tail[2:] for head, tail in splits[:-1]),
        *(head + letter + tail for head, tail in [*splits, (word, "")] for letter in letters),
        *(head + tail[1:] for head, tail in splits[:-1]),
        *(head + letter + tail[1:] for head, tail in splits for letter in letters),
    ]
