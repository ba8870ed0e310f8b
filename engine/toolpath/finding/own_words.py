"""Puts the catalog's own words for a prompt's typos, and beside the words of another language."""

from dataclasses import dataclass, field

import numpy as np

from toolpath.reading.deeds import deed_of
from toolpath.reading.spelling import corrected, foreign_words, suspects_in
from toolpath.session import Session
from toolpath.weights.finding import LEAST_TRANSLATION
from toolpath_cypher.queries import find
from toolpath_ingest.text.embedding import Vectors
from toolpath_ingest.text.verbs import ACTION_OF

_CACHED_VOCABULARIES = 8


@dataclass
class _Vocabulary:
    nouns: frozenset[str]
    words: list[str] = field(default_factory=list)  # the nouns and the verbs, once they are embedded
    vectors: Vectors | None = None


_vocabularies: dict[int, _Vocabulary] = {}


def without_typos(session: Session, prompt: str) -> str:
    """The model's tokenizer serves as the dictionary, so that "flight" never becomes the catalog's "fight"."""
    suspects = suspects_in(prompt, session.embedder().knows)
    return corrected(prompt, suspects, _vocabulary(session).nouns) if suspects else prompt


def translations(session: Session, prompt: str) -> list[str]:
    """The catalog's nearest word for each foreign one, so that keywords count in any language that the model knows."""
    if deed_of(prompt).action is not None or not session.embedder().is_multilingual:
        return []
    vocabulary = _vocabulary(session)
    if not (foreign := foreign_words(prompt, vocabulary.nouns)):
        return []
    if vocabulary.vectors is None:
        vocabulary.words = sorted(word for word in {*vocabulary.nouns, *ACTION_OF} if len(word) > 2)
        vocabulary.vectors = session.embedder().embed(vocabulary.words)
    centre = vocabulary.vectors.mean(axis=0)  # single words are all alike to a model that is made for sentences
    likeness = _unit(np.array(session.vectors(foreign)) - centre) @ _unit(vocabulary.vectors - centre).T
    return list(dict.fromkeys(vocabulary.words[row.argmax()] for row in likeness if row.max() >= LEAST_TRANSLATION))


def _unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def _vocabulary(session: Session) -> _Vocabulary:
    """The words of the entities' names. A revision starts from the clock, so it tells catalogs apart as well."""
    revision = session.state.revision
    if (known := _vocabularies.get(revision)) is None:
        known = _Vocabulary(frozenset(word for name in find.entities(session.reader) for word in name.split("_")))
        if len(_vocabularies) >= _CACHED_VOCABULARIES:
            _vocabularies.clear()
        _vocabularies[revision] = known
    return known
