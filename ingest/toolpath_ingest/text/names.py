"""Name matching: when two names are the same, when one is a typo for another, and which to suggest.

`words.canonical` is the exact match by which names bind. Nothing looser than `typo_distance` may change a call.
"""

import re
from collections.abc import Iterable

from rapidfuzz import fuzz, process, utils
from rapidfuzz.distance import OSA, Hamming

from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns, words

_SEPARATOR = re.compile(r"[\s_./\\:\[\]{}-]")
_MARK = re.compile(r"^-|\d+(?:\.\d+)*|[^\w\s./\\:\[\]{}-]")  # `-created`, `v2` and `DateSent<`
_MOST_SLIPS = 3  # in a whole name, and one to a word; two in one word make `min` of `max`
_SHORTEST_MISTYPED_WORD = 5  # in a shorter word, another letter makes another word
_LONGEST_COMPARED = 200
_LEAST_ALIKE = 40  # percent, for a name to be suggested


def squashed(name: str) -> str:
    """A name in lower case, without separators."""
    return _SEPARATOR.sub("", name.lower())


def is_same_spelling(written: str, meant: str) -> bool:
    """Whether two names differ only in case and separators."""
    return squashed(written) == squashed(meant) and _has_same_marks(written, meant)


def is_same_name(written: str, meant: str) -> bool:
    """Whether two names differ only in case, separators or number."""
    is_alike = nouns(written) == nouns(meant) or squashed(written) == squashed(meant)
    return is_alike and _has_same_marks(written, meant)


def typo_distance(written: str, meant: str) -> int | None:
    """The slips between two names, of which a word may have one. None if they are different names."""
    if is_same_name(written, meant):
        return 0
    edits = OSA.distance(squashed(written), squashed(meant), score_cutoff=_MOST_SLIPS)
    if edits > _MOST_SLIPS or not _has_same_marks(written, meant) or are_opposed(written, meant):
        return None
    if edits == 1:
        return 1 if _is_slip(squashed(written), words(meant)) else None
    if len(words(written)) != len(words(meant)):
        return None
    pairs = zip(words(written), words(meant), strict=True)
    return edits if all(word == right or _is_slip(word, [right]) for word, right in pairs) else None


def nearest_spelling(written: str, options: Iterable[str]) -> str | None:
    """The one option that `written` is a slip for."""
    slips = {option: typo_distance(written, option) for option in options}
    close = sorted(((n, OSA.distance(written, option)), option) for option, n in slips.items() if n is not None)
    is_clear = len(close) == 1 or (len(close) > 1 and close[0][0] < close[1][0])
    return close[0][1] if is_clear else None


def nearest_values(written: str, known: Iterable[str], limit: int) -> list[str]:
    """The values most like `written`, best first, however far. A part counts, as `Ada` of `Ada Lovelace`."""
    close = process.extract(written, [*known], scorer=fuzz.WRatio, processor=utils.default_process, limit=limit)
    return [value for value, _, _ in close]


def misspelling_of(written: str, known: Iterable[str], least: float = 0.85) -> str | None:
    """The known name that `written` is probably a mistake for. Input is refused on this, so every character counts."""
    close = process.extractOne(written[:_LONGEST_COMPARED], sorted(known), scorer=fuzz.ratio, score_cutoff=100 * least)
    return close[0] if close else None


def did_you_mean(written: str, known: Iterable[str]) -> str:
    """A sentence for an error message, with a space before it, that offers the nearest names. Empty if none is near."""
    wanted, names = written[:_LONGEST_COMPARED], sorted(set(known))
    found = process.extract(wanted, names, scorer=fuzz.ratio, processor=squashed, limit=3, score_cutoff=_LEAST_ALIKE)
    close = [name for name, _, _ in found]
    close = close[:1] if misspelling_of(squashed(written), map(squashed, close)) else close
    return f" Did you mean {' or '.join(map(repr, close))}?" if close else ""


def _has_same_marks(written: str, meant: str) -> bool:
    return _MARK.findall(written) == _MARK.findall(meant)


def _is_slip(written: str, meant_words: list[str]) -> bool:
    """One letter swapped, added, lost or mistyped, in a way that seldom makes another word."""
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
