"""How alike two names are. A slip of the hand is forgiven, and another word is not."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA, Hamming

from toolpath.repair.opposites import are_opposed
from toolpath.weights import repair as weights
from toolpath_ingest.text.words import nouns, words

_SEPARATOR = re.compile(r"[\s_./\\:\[\]{}-]")
_MARK = re.compile(r"^-|\d+(?:\.\d+)*|[^\w\s./\\:\[\]{}-]")  # `-created`, `v2` and `DateSent<`


def squashed(name: str) -> str:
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
    edits = OSA.distance(squashed(written), squashed(meant), score_cutoff=weights.MOST_SLIPS)
    if edits > weights.MOST_SLIPS or not _has_same_marks(written, meant) or are_opposed(written, meant):
        return None
    if edits == 1:
        return 1 if _is_slip(squashed(written), words(meant)) else None
    if len(words(written)) != len(words(meant)):
        return None
    pairs = zip(words(written), words(meant), strict=True)
    return edits if all(word == right or _is_slip(word, [right]) for word, right in pairs) else None


def nearest_spelling(written: str, options: Iterable[str]) -> str | None:
    """The one option that `written` is a slip for."""
    close = []
    for option in options:
        if (slips := typo_distance(written, option)) is not None:
            close.append(((slips, OSA.distance(written, option)), option))
    close.sort()
    is_clear = len(close) == 1 or (len(close) > 1 and close[0][0] < close[1][0])
    return close[0][1] if is_clear else None


def leaf_of(path: str) -> str:
    """The last name of a path such as `items[].id`."""
    return path.replace("[]", "").rpartition(".")[2]


def path_likeness(written: str, actual: str) -> float:
    """From 0 to 1. A model writes `ID`, `geo_id` or `data.geoId` for `geoId`."""
    written_parents = written.replace("[]", "").split(".")[:-1]
    actual_parents = actual.replace("[]", "").split(".")[:-1]
    likeness = _name_likeness(leaf_of(written), leaf_of(actual))
    if written_parents == actual_parents:
        return likeness
    share = weights.OTHER_PARENTS_SHARE - weights.PER_PARENT_LOSS * len(actual_parents)
    return likeness * max(weights.LEAST_PARENTS_SHARE, share)


def _name_likeness(written: str, actual: str) -> float:
    first, second = nouns(written), nouns(actual)
    if is_same_name(written, actual):
        return 1.0
    if not first or not second or are_opposed(written, actual):
        return 0.0
    if second[-len(first) :] == first or first[-len(second) :] == second:
        return weights.SAME_ENDING_LIKENESS
    if len(actual) > weights.LONGEST_CODE_FIELD and typo_distance(written, actual) is not None:
        return weights.SLIP_LIKENESS
    if first[: len(second)] == second:
        return weights.SAME_START_LIKENESS
    return weights.SHARED_WORDS_LIKENESS * len({*first} & {*second}) / len({*first, *second})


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
            return 0 < at < len(word) - 1 and len(word) >= weights.SHORTEST_MISTYPED_WORD
        at -= len(word)
    return False
