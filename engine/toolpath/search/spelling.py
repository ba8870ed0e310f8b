"""Corrects a prompt's typos to the catalog's words, and translates the words of other languages."""

import re
from functools import lru_cache
from threading import Lock

from cachetools import LRUCache, cached

from toolpath.search.intent import intent_of
from toolpath.session import Session
from toolpath.weights.finding import LEAST_TRANSLATION
from toolpath_cypher.queries import find
from toolpath_ingest.text.embedding import unit
from toolpath_ingest.text.verbs import ACTION_OF
from toolpath_ingest.text.words import singular, terms

# Shorter words have too many neighbours. A word beside a capital, digit or sign is part of a value.
_PLAIN_WORD = re.compile(r"(?<![\w@#/.'\"-])[a-z]{5,30}(?![\w@/-]|\.\w)")
_MAX_SUSPECTS = 10
_FOREIGN_WORD = r"(?P<han>[\u4e00-\u9fff]+)|[\u30a0-\u30ff]+|[\uac00-\ud7af]+|[^\W\d_\u3040-\ud7af]{4,}"
_MAX_FOREIGN_WORDS = 60
_CACHED_VOCABULARIES = 8
_CACHED_CORRECTIONS = 256


def without_typos(session: Session, prompt: str) -> str:
    """Returns the prompt with each unknown word replaced by the entity or verb that it is a typo for.

    The model's tokenizer serves as the dictionary, so that "flight" never becomes the catalog's "fight".
    """
    knows = session.embedder().knows
    plain = dict.fromkeys(_PLAIN_WORD.findall(prompt))
    unknown = [word for word in plain if not (word in ACTION_OF or knows(word) or knows(singular(word)))]
    corrections = {word: _corrected(word, _nouns(session)) for word in unknown[:_MAX_SUSPECTS]}
    return _PLAIN_WORD.sub(lambda match: corrections.get(match[0], match[0]), prompt)


@lru_cache(maxsize=_CACHED_CORRECTIONS)
def _corrected(word: str, nouns: frozenset[str]) -> str:
    if singular(word) in nouns:
        return word
    from toolpath_ingest.text.names import nearest_spelling  # slow to import, and most prompts have no typo

    known = {*nouns, *(f"{noun}s" for noun in nouns), *ACTION_OF}
    alike = [each for each in known if each[:1] == word[0] and abs(len(each) - len(word)) <= 1]
    return nearest_spelling(word, alike) or word


def translations(session: Session, prompt: str) -> list[str]:
    """Returns the catalog's nearest word for each foreign one, so that keywords match in other languages."""
    if intent_of(prompt).action is not None or not session.embedder().is_multilingual:
        return []
    nouns, found = _nouns(session), list[str]()
    for match in re.finditer(_FOREIGN_WORD, prompt):  # Han has no spaces, and most of its words have two characters
        found += terms(match[0]) if match["han"] else [match[0].lower()]
    if not (foreign := [word for word in dict.fromkeys(found) if singular(word) not in nouns][:_MAX_FOREIGN_WORDS]):
        return []
    known = sorted(word for word in {*nouns, *ACTION_OF} if len(word) > 2)
    vectors = session.embedder().embed_phrases(known)
    centre = vectors.mean(axis=0)  # single words are all alike to a model that is made for sentences
    likeness = unit(session.embedder().embed_phrases(foreign) - centre) @ unit(vectors - centre).T
    return list(dict.fromkeys(known[row.argmax()] for row in likeness if row.max() >= LEAST_TRANSLATION))


# Revisions start from the clock, so they tell catalogs apart as well.
@cached(LRUCache(_CACHED_VOCABULARIES), key=lambda session: session.state.revision, lock=Lock())
def _nouns(session: Session) -> frozenset[str]:
    """Returns the words of the entities' names."""
    return frozenset(word for name in find.entities(session.reader) for word in name.split("_"))
