"""The graded likeness of a loosely written name to a real name or path, from 0 to 1.

Names are compared word by word, in spelling and optionally in meaning. The measure is not symmetric: a name scores 0.5
or more only if it matches every written word, while its own further words cost little. Callers set the thresholds.
"""

from collections.abc import Callable, Iterable, Mapping

from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.embedding import Embedder
from toolpath_ingest.text.names import extra_words, typo_distance
from toolpath_ingest.text.opposites import are_opposed
from toolpath_ingest.text.words import STOP_WORDS, first_sentence, nouns, stem

SAME_SPELLING = 0.85  # a typo, part or abbreviation of a word. No likeness in meaning reaches it
SAME_MEANING = 0.7  # from here on, two phrases match as wholes, even if their words do not
NESTED_SHARE = 0.7  # left of a path's score for each parent object that no written word matches
_DESCRIBED = 0.58  # a word that opens the name's description, which is weaker than a close synonym
_WORD_MATCH = 0.5  # below this, a written word has no match
_EXTRA_WORD_SHARE = 0.93  # left of a name's score for each of its words that no written word matches

_MOST_WORDS = 8  # of a written name
_PHRASES_COMPARED = 6  # the best names, which are also embedded whole
_OPENING_WORDS = 3  # of a description
_SHORTEST_PART = 3  # in a shorter word, such as `id` or `ip`, every letter counts

# An embedding finds any two of a person's roles alike, so these are compared by their group and not by meaning.
_ROLES = (
    "author creator created_by reporter submitter requester",
    "assignee assigned_to",
    "reviewer",
    "approver",
    "watcher follower subscriber",
    "recipient receiver",
)

_WordLikeness = Callable[[str, str], float]


def spelling_likeness(written: str, path: str) -> float:
    """Returns the likeness in spelling alone, which needs no model. `ID` is like `geoId`, and `qty` like `quantity`."""
    is_typo = len(path) > _SHORTEST_PART and typo_distance(written, path) is not None
    return max(_likeness(written, path, _word_spelling, ""), SAME_SPELLING * is_typo)


def nearest_names(
    embedder: Embedder, written: str, names: Iterable[str], descriptions: Mapping[str, str] | None = None
) -> dict[str, float]:
    """Returns each name's likeness in spelling or meaning, best first. A description's first words count too."""
    wanted, words_of = _words(written)[:_MOST_WORDS], {name: _words(name) for name in names}
    meanings = _meanings(embedder, wanted, (word for own in words_of.values() for word in own))
    alike = {pair: max(_word_spelling(*pair), meaning) for pair, meaning in meanings.items()}
    scores = {
        name: _likeness(written, name, lambda *pair: alike[pair], (descriptions or {}).get(name, ""))
        for name in words_of
    }
    # Phrases can match where their words do not, as "leave request" and `time_off_request` do.
    best = [name for name in ranked(scores) if len(wanted) > 1 and "." not in name][:_PHRASES_COMPARED]
    phrase = " ".join(wanted)
    meanings = _meanings(embedder, [phrase], (" ".join(words_of[name]) for name in best))
    for name in best:
        meaning, drops_a_word = meanings[phrase, " ".join(words_of[name])], {*words_of[name]} < {*wanted}
        if meaning >= SAME_MEANING and not drops_a_word and not are_opposed(written, name):
            scores[name] = max(scores[name], meaning)
    for name in scores if (role := _role_in(written)) else ():
        if (other := _role_in(name)) not in ("", role):
            scores[name] = 0
        elif other and not extra_words(f"{written} {name}", role):
            scores[name] = max(scores[name], SAME_MEANING)
    return ranked(scores)


def ranked(scores: Mapping[str, float]) -> dict[str, float]:
    """Returns the scores from the highest down. Nearly equal ones keep their order."""
    return dict(sorted(scores.items(), key=lambda pair: -round(pair[1], 2)))


def is_spelled_in(word: str, others: Iterable[str]) -> bool:
    """Returns whether the word is a form, typo, part or abbreviation of one of the others."""
    return any(_word_spelling(word, other) for other in others)


def _words(name: str) -> tuple[str, ...]:
    return nouns(name) or (name,)


def _role_in(name: str) -> str:
    """Returns the group of the role that the name has, or ""."""
    return next((group for group in _ROLES if any({*nouns(each)} <= {*nouns(name)} for each in group.split())), "")


def _likeness(written: str, path: str, word_likeness: _WordLikeness, description: str) -> float:
    """Returns the score of the written words, mostly the weakest one's, less what else the path has."""
    if are_opposed(written, leaf_of(path)):
        return 0
    leaf = nouns(leaf_of(path)) or (path,)
    scores, matched = _align(_words(written)[:_MOST_WORDS], path, word_likeness, description)
    score = (2 * min(scores) + max(scores)) / 3
    if len(scores) > 1 and min(scores) < _WORD_MATCH:
        score *= _WORD_MATCH
    extra_words = len({*leaf} - matched) + (leaf[-1] not in matched) / 2  # the head noun counts for more
    extra_levels = sum(matched.isdisjoint(nouns(parent)) for parent in path.split(".")[:-1]) + matched.isdisjoint(leaf)
    level_share = (1 + NESTED_SHARE) / 2 if max(scores) >= SAME_SPELLING else NESTED_SHARE
    return float(score * _EXTRA_WORD_SHARE**extra_words * level_share**extra_levels)


def _align(
    written: tuple[str, ...], path: str, word_likeness: _WordLikeness, description: str
) -> tuple[list[float], set[str]]:
    """Returns the score of each written word, and the words of the path that they match."""
    leaf = nouns(leaf_of(path)) or (path,)
    joined, joined_leaf, initials = "".join(written), "".join(leaf), "".join(word[:1] for word in leaf)
    is_acronym = written == (initials,) and initials != "id"  # `PR`, but `id` is no `issue_date`
    if is_acronym or _word_spelling(joined, joined_leaf):  # `zipcode` for `zip_code`
        return [1 if joined == joined_leaf else SAME_SPELLING], {*leaf}
    opening = [stem(word) for word in nouns(first_sentence(description)) if word not in STOP_WORDS][:_OPENING_WORDS]
    scores, matched = [], set[str]()
    for word in written:
        best = max(_words(path), key=lambda other: (word_likeness(word, other), other in leaf))
        score = word_likeness(word, best)
        if score < SAME_SPELLING and best in (*written, *matched):  # one word cannot match two by meaning
            score = 0
        scores.append(max(score, _DESCRIBED * (stem(word) in opening)))
        matched.add(best)
    return scores, matched


def _word_spelling(written: str, word: str) -> float:
    """Returns 1 for the same stem, SAME_SPELLING for a typo, a part (`zip`) or an abbreviation (`qty`), or else 0."""
    if stem(written) == stem(word):
        return 1
    if min(len(written), len(word)) < _SHORTEST_PART:
        return 0
    letters, missing = iter(word), len(word) - len(written)
    is_abbreviation = (
        written[0] == word[0] and {*"aeiou"}.isdisjoint(written) and all(each in letters for each in written)
    )
    is_part = missing >= _SHORTEST_PART and (word.startswith(written) or word.endswith(written))
    is_typo = abs(missing) < 2 and word[:-1] != written and typo_distance(written, word) is not None
    return SAME_SPELLING if is_abbreviation or is_part or is_typo else 0


def _meanings(embedder: Embedder, written: Iterable[str], phrases: Iterable[str]) -> dict[tuple[str, str], float]:
    """Returns the likeness in meaning of each written phrase to each other one, capped below SAME_SPELLING."""
    rows, columns = [*written], [*dict.fromkeys(phrases)]
    if not columns:
        return {}
    vectors = embedder.embed_phrases(rows + columns)
    cosines = vectors[: len(rows)] @ vectors[len(rows) :].T
    scores = ((cosines - embedder.baseline) / (1 - embedder.baseline)).clip(0, SAME_SPELLING - 0.01).tolist()
    return {(row, column): scores[i][j] for i, row in enumerate(rows) for j, column in enumerate(columns)}
