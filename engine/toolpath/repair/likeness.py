"""How like a name that a model wrote is to one that a tool has."""

from toolpath.weights import repair as weights
from toolpath_ingest.inference.lexicon import GENERIC
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import is_same_name, typo_distance
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns

_PLAIN_WORDS = frozenset("id name value text string str number code param parameter arg the".split())


def path_likeness(written: str, actual: str) -> float:
    """From 0 to 1. A model writes `ID`, `geo_id` or `data.geoId` for `geoId`."""
    parents, actual_parents = (path.replace("[]", "").split(".")[:-1] for path in (written, actual))
    share = weights.OTHER_PARENTS_SHARE - weights.PER_PARENT_LOSS * min(len(actual_parents), weights.MOST_PARENTS)
    return _name_likeness(leaf_of(written), leaf_of(actual)) * (1.0 if parents == actual_parents else share)


def is_generic(path: str) -> bool:
    """Whether it ends in a name such as `id`, which says nothing of whose it is."""
    return "_".join(nouns(leaf_of(path))) in GENERIC


def telling_words(name: str, beside: str) -> set[str]:
    """The words of a name that say something which `beside` does not. `city_name` has none beside `city`."""
    return set(nouns(name)) - set(nouns(beside)) - _PLAIN_WORDS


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
    return weights.SAME_START_LIKENESS * (first[: len(second)] == second)
