"""Text as unit vectors, by a sentence-transformers model.

Importing torch takes many seconds, so on a CPU a model with an ONNX export runs through ONNX Runtime
and gives the same vectors.
"""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolpath_cypher.errors import ModelError
from toolpath_cypher.progress import Progress, silent

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 64

_ONNX_FILE = "onnx/model.onnx"
_OTHER_EXPORTS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}  # for mirrors that lack the model's own
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_BATCH = 32
_MOST_PADDING = 80  # characters; more take longer than another run of the model
_UNRELATED = (
    "list the open invoices of a customer",
    "what will the weather be tomorrow",
    "restart a virtual machine",
    "play some jazz music",
    "translate this poem",
    "solve a quadratic equation",
)
_lock = threading.Lock()
_loaded: dict[str, "Embedder"] = {}


class Embedder:
    def __init__(self, encode: Callable[[list[str]], Vectors]) -> None:
        self._encode = encode

    def embed(self, texts: Sequence[str], progress: Progress = silent) -> Vectors:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        batches, done = [], 0
        for batch in _batches([texts[index] for index in order]):
            batches.append(self._encode(batch))
            progress("Embedding", done := done + len(batch), len(order))
        if not batches:
            return np.zeros((0, self.dimensions), np.float32)
        vectors = np.concatenate(batches)[np.argsort(order)]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    @cached_property
    def dimensions(self) -> int:
        return int(self.embed(["tool"]).shape[1])

    @cached_property
    def baseline(self) -> float:
        """The cosine of unrelated texts. It differs widely between models, so scores start from it."""
        vectors = self.embed(_UNRELATED)
        return round(float(np.mean((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)])), 3)


def _batches(texts: list[str]) -> Iterator[list[str]]:
    """Runs of texts, which come shortest first. A batch pads each text to its longest, so a far longer one waits."""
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
            try:
                encode = None if _has_gpu() else onnx_encoder(model, progress)
                _loaded[model] = Embedder(encode or torch_encoder(model, progress))
            except Exception as error:  # the hub, ONNX Runtime and torch share no base class
                cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
                raise ModelError(f"Cannot load the embedding model {model!r}: {cause}") from error
        return _loaded[model]


def torch_encoder(model: str, progress: Progress = silent) -> Callable[[list[str]], Vectors]:
    progress(f"Loading {model}", 0, 0)
    from sentence_transformers import SentenceTransformer

    loaded = SentenceTransformer(model, model_kwargs={"dtype": "float32"})
    loaded.max_seq_length = MAX_TOKENS
    lock = threading.Lock()  # its tokenizer is not thread-safe

    def encode(texts: list[str]) -> Vectors:
        with lock:
            return np.asarray(loaded.encode(texts, show_progress_bar=False), np.float32)

    return encode


def onnx_encoder(model: str, progress: Progress = silent) -> Callable[[list[str]], Vectors] | None:
    """None unless the model has an ONNX export and is a plain transformer with mean or first-token pooling."""
    exports = [model, *filter(None, [_OTHER_EXPORTS.get(model)])]
    weights = _model_file(exports, _ONNX_FILE, progress)
    files = [
        weights and _model_file([model], name, progress)
        for name in ("modules.json", "1_Pooling/config.json", "tokenizer.json")
    ]
    modules_file, pooling_file, tokenizer_file = files
    if not (modules_file and pooling_file and tokenizer_file):
        return None
    modules = {module["type"].rpartition(".")[2] for module in json.loads(modules_file.read_bytes())}
    pooling = [key for key, value in json.loads(pooling_file.read_bytes()).items() if value is True and "mode" in key]
    if not modules <= _PLAIN_MODULES or pooling not in (["pooling_mode_mean_tokens"], ["pooling_mode_cls_token"]):
        return None

    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would starve Neo4j
    session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]

    def encode(texts: list[str]) -> Vectors:
        encoded = tokenizer.encode_batch(texts)
        ids, mask = (
            np.array([e.ids for e in encoded], np.int64),
            np.array([e.attention_mask for e in encoded], np.int64),
        )
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {name: inputs[name] for name in wanted})[0]
        return np.asarray(tokens[:, 0] if "cls" in pooling[0] else (tokens * mask[:, :, None]).sum(axis=1), np.float32)

    return encode


def _model_file(repositories: list[str], name: str, progress: Progress) -> Path | None:
    """A file from a folder, the hub's cache or the hub, in that order, so that a warm start needs no network."""
    if Path(repositories[0]).is_dir():
        return path if (path := Path(repositories[0], name)).is_file() else None
    from huggingface_hub import constants

    for repository in repositories:
        cached = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
        if (head := cached / "refs" / "main").is_file():
            path = cached / "snapshots" / head.read_text().strip() / name
            if path.is_file():
                return path
    from huggingface_hub import errors, hf_hub_download

    for repository in repositories:
        progress(f"Downloading {repositories[0]}", 0, 0)
        try:
            return Path(hf_hub_download(repository, name))
        except (errors.EntryNotFoundError, errors.HfHubHTTPError):
            continue
    return None


def _has_gpu() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") != "" and shutil.which("nvidia-smi") is not None
