"""Names that look alike and mean the reverse, such as `min_price` and `max_price`."""

from itertools import permutations, product

from toolpath_ingest.text.words import nouns

_NEGATIONS = frozenset("no not non never without except exclude excluded excluding skip ignore omit hide".split())
# Commas part the groups. Within a group, words on different sides of a slash are rivals.
_GROUPS = """
    min minimum least lower low lowest smallest / max maximum most upper high highest largest,
    gt / gte ge / lt / lte le / eq / ne neq / in / nin, above over greater more / below under less fewer,
    before until till / after since, start begin from / end stop finish to, to / cc / bcc,
    first / last, oldest earliest / newest latest, old / new, previous prev / next, past / future upcoming,
    asc ascending / desc descending, departure / arrival, pickup / dropoff, in / out, on / off, up / down,
    source origin src sender from / destination dest dst target recipient receiver to,
    left / right, top / bottom, lat latitude / lon lng long longitude, width / height, row / column,
    open opened / close closed, public / private, true / false, yes / no, read / write, get / set, sync / async,
    allow accept approve grant / deny reject block revoke, add / remove, push / pull, show / hide,
    buy buyer / sell seller, credit / debit, deposit / withdraw, parent / child, success pass / failure fail
"""
_RIVALS = frozenset(
    pair
    for group in _GROUPS.split(",")
    for one_side, other_side in permutations(group.split("/"), 2)
    for pair in product(one_side.split(), other_side.split())
)
_POLAR = _NEGATIONS | {word for word, _ in _RIVALS}
_PREFIXES = ("", "un", "de", "dis", "non", "in", "im", "ir", "il", "anti", "en", "ex", "re", "up", "down", "out")
_SHORTEST_STEM = 3


def are_opposed(first: str, second: str) -> bool:
    """Returns whether one name negates the other, or has a rival word in the same place."""
    only_first, only_second = _differences(first, second)
    if not (only_first and only_second):
        return not _NEGATIONS.isdisjoint(only_first | only_second)
    return any(_are_rivals(*pair) for pair in product(only_first, only_second))


def adds_polarity(name: str, other: str) -> bool:
    """Returns whether `name` has a direction, bound or negation that `other` lacks: `min_price`, not `price`."""
    return not _POLAR.isdisjoint(_differences(name, other)[0])


def _differences(first: str, second: str) -> tuple[set[str], set[str]]:
    first_words, second_words = set(nouns(first)), set(nouns(second))
    return first_words - second_words, second_words - first_words


def _are_rivals(first: str, second: str) -> bool:
    if (first, second) in _RIVALS:
        return True
    return not _stems(first).isdisjoint(_stems(second))  # `unpublished` and `published`, `include` and `exclude`


def _stems(word: str) -> set[str]:
    stems = {word.removeprefix(prefix) for prefix in _PREFIXES}
    return {stem for stem in stems if len(stem) >= _SHORTEST_STEM}
