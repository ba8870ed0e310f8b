"""Puts the catalog's own words for a prompt's typos, and beside the words of another language."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from toolpath.search.intent import intent_of
from toolpath.search.spelling import corrected, foreign_words, suspects_in
from toolpath.session import Session
from toolpath.weights.finding import LEAST_TRANSLATION
from toolpath_cypher.queries import find
from toolpath_cypher.store import Reader
from toolpath_ingest.text.embedding import Embedder, Vectors
from toolpath_ingest.text.verbs import ACTION_OF

_CACHED_VOCABULARIES = 8


@dataclass(frozen=True)
class _Revision:
    """A revision starts from the clock, so it tells catalogs apart as well."""

    number: int
    reader: Reader = field(compare=False)


class _Dictionary:
    """Single words are all alike to a model that is made for sentences, so their vectors start from their mean."""

    def __init__(self, words: list[str], embedder: Embedder) -> None:
        vectors = embedder.embed(words)
        self._words = words
        self._centre = vectors.mean(axis=0)
        self._directions = self._directions_of(vectors)

    def nearest(self, vectors: Vectors) -> list[str]:
        """For those vectors that are near any word."""
        likeness = self._directions_of(vectors) @ self._directions.T
        return [self._words[row.argmax()] for row in likeness if row.max() >= LEAST_TRANSLATION]

    def _directions_of(self, vectors: Vectors) -> Vectors:
        centred = vectors - self._centre
        return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def without_typos(session: Session, prompt: str) -> str:
    """The model's tokenizer serves as the dictionary, so that "flight" never becomes the catalog's "fight"."""
    suspects = suspects_in(prompt, session.embedder().knows)
    return corrected(prompt, suspects, _nouns(session)) if suspects else prompt


def translations(session: Session, prompt: str) -> list[str]:
    """The catalog's nearest word for each foreign one, so that keywords count in any language that the model knows."""
    if intent_of(prompt).action is not None or not session.embedder().is_multilingual:
        return []
    nouns = _nouns(session)
    if not (foreign := foreign_words(prompt, nouns)):
        return []
    nearest = _dictionary(nouns, session.embedder()).nearest(np.array(session.vectors(foreign)))
    return list(dict.fromkeys(nearest))


def _nouns(session: Session) -> frozenset[str]:
    """The words of the entities' names."""
    return _nouns_at(_Revision(session.state.revision, session.reader))


@lru_cache(maxsize=_CACHED_VOCABULARIES)
def _nouns_at(revision: _Revision) -> frozenset[str]:
    return frozenset(word for name in find.entities(revision.reader) for word in name.split("_"))


@lru_cache(maxsize=_CACHED_VOCABULARIES)
def _dictionary(nouns: frozenset[str], embedder: Embedder) -> _Dictionary:
    return _Dictionary(sorted(word for word in {*nouns, *ACTION_OF} if len(word) > 2), embedder)
