"""How like a loosely written name is to each real one, word by word, in spelling and in meaning."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence

from toolpath.session import Session
from toolpath.weights.planning import (
    DESCRIBED,
    EXTRA_WORD_SHARE,
    LEAST_SUGGESTED,
    NESTED_SHARE,
    PHRASES_COMPARED,
    SAME_MEANING,
    SAME_SPELLING,
)
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.embedding import Embedder, Vectors
from toolpath_ingest.text.names import typo_distance
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, stem

_MOST_WORDS = 8  # of a written name
_OPENING = 3  # words, within which a description says what its value is
_SHORTEST_PART = 3
_CACHED_PHRASES = 8192

_cache: OrderedDict[tuple[Embedder, str], Vectors] = OrderedDict()
_lock = threading.Lock()


def nearest(
    session: Session, written: str, names: Iterable[str], about: Mapping[str, str] | None = None
) -> dict[str, float]:
    """Returns the names with their likeness to a written one, from 0 to 1, the best first.

    Each written word must be like a word of the name, or of the text `about` it. So no likely name drops a word.
    """
    said = nouns(written)[:_MOST_WORDS] or (written,)
    own = {name: nouns(name) or (name,) for name in names}
    vocabulary = list(dict.fromkeys(word for each in own.values() for word in each))
    alike = [
        {other: max(_spelling(word, other), meaning) for other, meaning in zip(vocabulary, meanings, strict=True)}
        for word, meanings in zip(said, _meanings(session, said, vocabulary), strict=True)
    ]
    scores = {name: _aligned(said, name, alike, (about or {}).get(name, "")) for name in own}
    # Words may also mean together what they do not alone, as in "leave request" and `time_off_request`.
    phrases = [name for name in ranked(scores) if len(said) > 1 and "." not in name][:PHRASES_COMPARED]
    (meanings,) = _meanings(session, [" ".join(said)], [" ".join(own[name]) for name in phrases])
    for name, meaning in zip(phrases, meanings, strict=True):
        if meaning >= SAME_MEANING and not {*own[name]} < {*said}:
            scores[name] = max(scores[name], meaning)
    return ranked({name: 0 if are_opposed(written, leaf_of(name)) else score for name, score in scores.items()})


def ranked(scores: Mapping[str, float]) -> dict[str, float]:
    """Returns the scores from the highest down. Equal ones keep their order."""
    return dict(sorted(scores.items(), key=lambda pair: -round(pair[1], 2)))


def likely(scores: Mapping[str, float]) -> list[str]:
    """Returns the names that are near enough to be filled into a suggestion."""
    return [name for name, score in scores.items() if score >= LEAST_SUGGESTED]


def is_spelled_in(word: str, others: Iterable[str]) -> bool:
    """Whether one of the other words is this one, in another form or as a part."""
    return any(_spelling(word, other) for other in others)


def _aligned(said: Sequence[str], name: str, alike: list[dict[str, float]], about: str) -> float:
    """The likeness of the written words to a path's. Further words in it, and objects around it, count against it."""
    last, whole = nouns(leaf_of(name)) or (name,), nouns(name) or (name,)
    if _spelling("".join(said), "".join(last)) >= SAME_SPELLING or said == ("".join(each[:1] for each in last),):
        found, met = [SAME_SPELLING + (1 - SAME_SPELLING) * ("".join(said) == "".join(last))], {*last}
    else:
        opening = [stem(word) for word in nouns(first_sentence(about)) if word not in STOP_WORDS][:_OPENING]
        found, met = [], set()
        for word, row in zip(said, alike, strict=True):
            best = max(whole, key=lambda other: (row.get(other, 0), other in last))
            is_taken = row.get(best, 0) < SAME_SPELLING and best in (*said, *met)  # each word stands for one
            found.append(max(0 if is_taken else row.get(best, 0), DESCRIBED * (stem(word) in opening)))
            met.add(best)
    score = (2 * min(found) + max(found)) / 3
    score *= 1 if min(found) >= LEAST_SUGGESTED or len(found) == 1 else LEAST_SUGGESTED  # it drops a word
    unmet = sum(met.isdisjoint(nouns(holder)) for holder in name.split(".")[:-1])
    is_spelled = max(found) >= SAME_SPELLING
    nesting = (1 + NESTED_SHARE) / 2 if is_spelled else NESTED_SHARE
    extra = len({*last} - met) + (last[-1] not in met) / 2
    return float(score * EXTRA_WORD_SHARE**extra * nesting ** (unmet + met.isdisjoint(last)))


def _spelling(written: str, word: str) -> float:
    """1 for the same stem. Less for a slip, a part as `zip` is of `zipcode`, or a short form such as `qty`."""
    if stem(written) == stem(word):
        return 1
    if len(written) < _SHORTEST_PART or not word:
        return 0
    letters = iter(word)
    is_short_form = (
        written[0] == word[0] and {*"aeiou"}.isdisjoint(written) and all(each in letters for each in written)
    )
    is_part = len(word) - len(written) >= _SHORTEST_PART and written in (word[: len(written)], word[-len(written) :])
    is_slip = abs(len(word) - len(written)) < 2 and word[:-1] != written and typo_distance(written, word) is not None
    return SAME_SPELLING if is_short_form or is_part or is_slip else 0


def _meanings(session: Session, written: Sequence[str], phrases: Sequence[str]) -> list[list[float]]:
    """Returns each written phrase's likeness in meaning to each of the others, capped below that of a spelling."""
    if not phrases:
        return [[] for _ in written]
    import numpy as np

    embedder, baseline = session.embedder(), session.state.baseline
    with _lock:
        known = {each: _cache.pop((embedder, each)) for each in {*written, *phrases} if (embedder, each) in _cache}
    missing = sorted({*written, *phrases} - known.keys())
    known.update(zip(missing, embedder.embed(missing), strict=True) if missing else ())
    with _lock:
        _cache.update({(embedder, each): vector for each, vector in known.items()})
        while len(_cache) > _CACHED_PHRASES:
            _cache.popitem(last=False)
    cosines = np.stack([known[each] for each in written]) @ np.stack([known[each] for each in phrases]).T
    return list(np.clip((cosines - baseline) / (1 - baseline), 0, SAME_SPELLING - 0.01).tolist())
