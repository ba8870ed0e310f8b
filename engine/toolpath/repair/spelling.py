"""How alike two names are."""

from collections.abc import Iterable

from rapidfuzz.distance import OSA

from toolpath_ingest.text.words import nouns


def squashed(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def is_same_name(written: str, meant: str) -> bool:
    """Whether two names differ only in case, separators or number."""
    return nouns(written) == nouns(meant) or squashed(written) == squashed(meant)


def typo_distance(written: str, meant: str) -> int | None:
    """The edits between two names, or None if they are too many for a slip. Case and separators are free."""
    if is_same_name(written, meant):
        return 0
    edits = min(OSA.distance(squashed(written), squashed(meant)), OSA.distance(written, meant))
    return edits if edits <= 1 + (len(meant) >= 7) + (len(meant) >= 24) else None


def nearest_spelling(written: str, options: Iterable[str]) -> str | None:
    """The one option that `written` is a slip for."""
    close = sorted(
        (edits, OSA.distance(written, option), option)
        for option in options
        if (edits := typo_distance(written, option)) is not None
    )
    return close[0][2] if close and (len(close) == 1 or close[0][:2] < close[1][:2]) else None


def path_likeness(written: str, actual: str) -> float:
    """From 0 to 1. A model writes `ID`, `geo_id` or `data.geoId` for `geoId`."""
    *written_parents, written_leaf = written.replace("[]", "").split(".")
    *actual_parents, actual_leaf = actual.replace("[]", "").split(".")
    first, second = nouns(written_leaf), nouns(actual_leaf)
    if typo_distance(written_leaf, actual_leaf) == 0:
        leaf = 1.0
    elif first and second and (second[-len(first) :] == first or first[-len(second) :] == second):
        leaf = 0.7
    elif len(actual_leaf) > 3 and typo_distance(written_leaf, actual_leaf) is not None:
        leaf = 0.8
    else:
        leaf = (
            0.6
            if second and first[: len(second)] == second
            else 0.5 * len({*first} & {*second}) / max(1, len({*first, *second}))
        )
    return leaf * (1.0 if written_parents == actual_parents else max(0.7, 0.92 - 0.04 * len(actual_parents)))
