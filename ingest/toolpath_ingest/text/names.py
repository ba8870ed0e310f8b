"""Name matching by spelling: equal names, typos, and hints for error messages.

From strict to loose: `words.canonical` binds a name, `typo_distance` corrects one, and `likeness` grades the rest.
"""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import OSA, Hamming

from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns, words

_SEPARATOR = re.compile(r"[\s_./\\:\[\]{}-]")
_MARK = re.compile(r"^-|\d+(?:\.\d+)*|[^\w\s./\\:\[\]{}-]")  # `-created`, `v2` and `DateSent<`
_MOST_TYPOS = 3  # in a whole name, and one to a word; two in one word make `min` of `max`
_SHORTEST_MISTYPED_WORD = 5  # in a shorter word, another letter makes another word
_LONGEST_COMPARED = 200
_FILLER = frozenset("id name value text string str number code param parameter arg the".split())
_LEAST_ALIKE = 40  # percent, for a name to be suggested


def squashed(name: str) -> str:
    """Returns the name in lower case, without separators."""
    return _SEPARATOR.sub("", name.lower())


def is_same_spelling(written: str, meant: str) -> bool:
    """Returns whether two names differ only in case and separators."""
    return squashed(written) == squashed(meant) and _has_same_marks(written, meant)


def is_same_name(written: str, meant: str) -> bool:
    """Returns whether two names differ only in case, separators or number."""
    is_alike = nouns(written) == nouns(meant) or squashed(written) == squashed(meant)
    return is_alike and _has_same_marks(written, meant)


def typo_distance(written: str, meant: str) -> int | None:
    """Returns the number of typos between two names, at most one to a word, or None if they are different names."""
    if is_same_name(written, meant):
        return 0
    edits = OSA.distance(squashed(written), squashed(meant), score_cutoff=_MOST_TYPOS)
    if edits > _MOST_TYPOS or not _has_same_marks(written, meant) or are_opposed(written, meant):
        return None
    if edits == 1:
        return 1 if _is_typo(squashed(written), words(meant)) else None
    if len(words(written)) != len(words(meant)):
        return None
    pairs = zip(words(written), words(meant), strict=True)
    return edits if all(word == right or _is_typo(word, [right]) for word, right in pairs) else None


def extra_words(name: str, other: str) -> set[str]:
    """Returns the meaningful words of `name` that `other` lacks. `city_name` has none beside `city`."""
    return set(nouns(name)) - set(nouns(other)) - _FILLER


def nearest_spelling(written: str, options: Iterable[str]) -> str | None:
    """Returns the option that `written` is a typo for, if exactly one is nearest."""
    typos = {option: typo_distance(written, option) for option in options}
    close = sorted(((n, OSA.distance(written, option)), option) for option, n in typos.items() if n is not None)
    is_clear = len(close) == 1 or (len(close) > 1 and close[0][0] < close[1][0])
    return close[0][1] if is_clear else None


def nearest_values(written: str, known: Iterable[str], limit: int) -> list[str]:
    """Returns the values most like `written`, however far. A part counts, as `Ada` does for `Ada Lovelace`."""
    close = process.extract(written, [*known], scorer=fuzz.WRatio, processor=utils.default_process, limit=limit)
    return [value for value, _, _ in close]


def misspelling_of(written: str, known: Iterable[str], least: float = 0.85) -> str | None:
    """Returns the known name that `written` nearly is. Input is refused on this, so every character counts."""
    close = process.extractOne(written[:_LONGEST_COMPARED], sorted(known), scorer=fuzz.ratio, score_cutoff=100 * least)
    return close[0] if close else None


def did_you_mean(written: str, known: Iterable[str]) -> str:
    """Returns a sentence, with a leading space, that offers the nearest names. It is empty if none is near."""
    wanted, names = written[:_LONGEST_COMPARED], sorted(set(known))
    found = process.extract(wanted, names, scorer=fuzz.ratio, processor=squashed, limit=3, score_cutoff=_LEAST_ALIKE)
    close = [name for name, _, _ in found]
    close = close[:1] if misspelling_of(squashed(written), map(squashed, close)) else close
    return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def _has_same_marks(written: str, meant: str) -> bool:
    return _MARK.findall(written) == _MARK.findall(meant)


def _is_typo(written: str, meant_words: list[str]) -> bool:
    """Returns whether one letter is swapped, added, lost or mistyped, in a way that seldom makes another word."""
    meant = "".join(meant_words)
    if OSA.distance(written, meant) != 1:
        return False
    if len(written) != len(meant):
        return written[:1] == meant[:1]  # not `block` for `lock`
    if Hamming.distance(written, meant) > 1:  # two letters changed places
        return True
    at = next(at for at in range(len(meant)) if written[at] != meant[at])
    for word in meant_words:
        if at < len(word):  # not `hire` for `fire`, or `payee` for `payer`
            return 0 < at < len(word) - 1 and len(word) >= _SHORTEST_MISTYPED_WORD
        at -= len(word)
    return False
