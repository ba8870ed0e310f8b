"""How like a path that a model wrote is to one that a result has."""

from toolpath.weights import repair as weights
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import is_same_name, typo_distance
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import nouns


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
