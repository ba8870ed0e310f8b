"""Tells a person's name from a field's, by a linear classifier over a model's vectors of single words."""

from collections.abc import Callable, Collection
from functools import cache

import numpy as np

from toolpath_ingest.text.embedding import Embedder, Vectors
from toolpath_ingest.text.verbs import NOUN_LIKE

_NAMES = """john mary james linda ahmed priya wei olga carlos yuki sofia david emma hans pierre fatima kwame ingrid luca
    rahul noah chloe mateo aisha smith garcia nguyen patel kowalski johnson schmidt rossi dubois tanaka okafor ivanov
    silva cohen brown kim""".split()
# Roles and abbreviations are the words that lie nearest to names.
_OTHERS = (
    """customer employee admin guest assignee creator reviewer manager sender recipient visitor subscriber teacher
    doctor driver king apple tiger river garden engine basket wheat etag mime cidr sku vlan addr ttl oauth checksum
    webhook slack docker enabled pending hidden always low minimum general""".split()
    + sorted(NOUN_LIKE)
)
_LIKELY = 0.5
_POSSIBLE = 0.3  # enough beside a likely name, since a table by person has several


def people_among(embedder: Callable[[], Embedder], words: Collection[str]) -> set[str]:
    """Returns the words that look like people's names. The model is loaded only if there are any words."""
    if not words:
        return set()
    weights, bias = _fitted(embedder())
    scores = embedder().embed_phrases([*words]) @ weights + bias
    return {word for word, score in zip(words, scores, strict=True) if score > _POSSIBLE and scores.max() > _LIKELY}


@cache
def _fitted(embedder: Embedder) -> tuple[Vectors, float]:
    """Returns the weights and bias of a ridge regression, in which a name is 1 and another word 0."""
    examples, labels = embedder.embed(_NAMES + _OTHERS), np.repeat([1, 0], [len(_NAMES), len(_OTHERS)])
    centred = examples - examples.mean(axis=0)
    weights = centred.T @ np.linalg.solve(centred @ centred.T + np.eye(len(labels)), labels - labels.mean())
    return weights, labels.mean() - examples.mean(axis=0) @ weights
