"""Text as unit vectors, by a sentence-transformers model.

Importing torch takes many seconds, so on a CPU a model with an ONNX export runs through ONNX Runtime
and gives the same vectors.
"""

import os
import shutil
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from toolpath_cypher.errors import ModelError
from toolpath_cypher.progress import Progress, silent
from toolpath_ingest.text.delta import DEFAULT_MODEL as DEFAULT_MODEL
from toolpath_ingest.text.delta import Vectors as Vectors
from toolpath_ingest.text.encoders import Encoder, onnx_encoder, torch_encoder

_BATCH = 32
_MOST_PADDING = 80  # characters; more take longer than another run of the model
_CACHED_PHRASES = 16384  # 25 MB with the default model
_UNRELATED = (
    "list the open invoices of a customer",
    "what will the weather be tomorrow",
    "restart a virtual machine",
    "play some jazz music",
    "translate this poem",
    "solve a quadratic equation",
)
_ONE_SENTENCE = ("the dog is sleeping", "der Hund schläft", "el perro está durmiendo")
_lock = threading.Lock()
_loaded: dict[str, "Embedder"] = {}


class Embedder:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._phrases: LRUCache[str, Vectors] = LRUCache(_CACHED_PHRASES)
        self._phrases_lock = threading.Lock()

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Vectors:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        batches, done = [], 0
        for batch in self._encoder.encode([*_batches([texts[index] for index in order])]):
            batches.append(batch)
            progress("Embedding", done := done + len(batch), len(order))
        if not batches:
            return np.zeros((0, self.dimensions), np.float32)
        vectors = np.concatenate(batches)[np.argsort(order)]
        vectors[~vectors.any(axis=1), 0] = 1  # a static model's vector for no known word, which Neo4j would refuse
        return unit(vectors)

    def embed_phrases(self, phrases: Sequence[str]) -> Vectors:
        """Returns the vectors of one or more names or words. They recur between requests, so they are cached."""
        with self._phrases_lock:
            vectors = {phrase: self._phrases[phrase] for phrase in phrases if phrase in self._phrases}
        if missing := sorted({*phrases} - vectors.keys()):
            vectors.update(new := dict(zip(missing, self.embed(missing), strict=True)))
            with self._phrases_lock:
                self._phrases.update(new)
        return np.stack([vectors[phrase] for phrase in phrases])

    def embed_summaries(self, summaries: Sequence[str], progress: Progress = silent) -> Vectors:
        """A summary's further lines are examples. Together they weigh up to twice as much as its first line."""
        split = [summary.split("\n") for summary in summaries]
        lines = list(dict.fromkeys(line for own in split for line in own))
        by_line = dict(zip(lines, self.embed(lines, progress), strict=True))
        vectors = np.zeros((len(split), self.dimensions), np.float32)
        for vector, (first, *examples) in zip(vectors, split, strict=True):
            vector += by_line[first] + sum(by_line[each] for each in examples) * 2 / max(2, len(examples))
        return unit(vectors)

    def knows(self, word: str) -> bool:
        """Returns whether the tokenizer has the word whole, as it has the common words of the model's languages."""
        return self._encoder.count_tokens(f"a {word}") <= 2  # some tokenizers mark a word by the space before it

    @cached_property
    def dimensions(self) -> int:
        return int(self.embed(["tool"]).shape[1])

    @cached_property
    def is_multilingual(self) -> bool:
        english, *others = self.embed(_ONE_SENTENCE)
        return bool(min(english @ other for other in others) > (1 + self.baseline) / 2)

    @cached_property
    def baseline(self) -> float:
        """The cosine of unrelated texts. It differs widely between models, so scores start from it."""
        vectors = self.embed(_UNRELATED)
        return round(float(np.mean((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)])), 3)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


def _batches(texts: list[str]) -> Iterator[list[str]]:
    """Yields batches of texts that are sorted by length. A far longer text starts a new one, to limit padding."""
    batch: list[str] = []
    for text in texts:
        if batch and (len(batch) == _BATCH or (len(text) - len(batch[-1])) * len(batch) > _MOST_PADDING):
            yield batch
            batch = []
        batch.append(text)
    if batch:
        yield batch


def canonical_model(model: str) -> str:
    if Path(model).expanduser().is_dir():
        return str(Path(model).expanduser().resolve())
    return model if "/" in model else f"sentence-transformers/{model}"


def load_embedder(model: str, progress: Progress = silent) -> Embedder:
    with _lock:
        if model not in _loaded:
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # read when the hub is first imported
            has_gpu = os.environ.get("CUDA_VISIBLE_DEVICES") != "" and shutil.which("nvidia-smi")
            try:
                encoder = None if has_gpu else onnx_encoder(model, progress)
                _loaded[model] = Embedder(encoder or torch_encoder(model, progress))
            except Exception as error:  # the hub, ONNX Runtime and torch share no base class
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
                raise ModelError(f"Cannot load the embedding model {model!r}: {cause}") from error
        return _loaded[model]
