"""The two ways to run a sentence-transformers model. They give the same vectors."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toolpath_cypher.progress import Progress, silent
from toolpath_ingest.text.delta import BASE_MODEL, DELTAS, tuned, tuned_onnx
from toolpath_ingest.text.model_files import ModelFiles

Vectors = NDArray[np.float32]

log = logging.getLogger(__name__)

MAX_TOKENS = 64

_BULK = 200  # texts, from which a session of their own pays for its opening
_MOST_THREADS = 16
_ONNX_FILE = "onnx/model.onnx"
_BASE_EXPORT = "Xenova/all-MiniLM-L6-v2"  # for mirrors that lack the model's own
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_OLD_POOLING_KEYS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


@dataclass(frozen=True)
class Encoder:
    encode: Callable[[list[str]], Vectors]
    count_tokens: Callable[[str], int] = lambda text: len(text.split())
    in_parallel: Callable[[list[list[str]]], Iterator[Vectors]] | None = None  # for many batches

    def encode_all(self, batches: list[list[str]]) -> Iterator[Vectors]:
        is_bulk = sum(map(len, batches)) >= _BULK
        return self.in_parallel(batches) if self.in_parallel and is_bulk else map(self.encode, batches)


@dataclass(frozen=True)
class _Recipe:
    """What sentence-transformers does around a plain transformer."""

    pooling: str
    prompt: str


def torch_encoder(model: str, progress: Progress = silent) -> Encoder:
    progress(f"Loading {model}", 0, 0)
    from sentence_transformers import SentenceTransformer

    loaded = SentenceTransformer(_base_of(model), model_kwargs={"dtype": "float32"})
    if model in DELTAS:
        matrices = (each.data for each in loaded.parameters() if each.dim() == 2)
        for weights, matrix in tuned(((each, each.cpu().numpy().T) for each in matrices), DELTAS[model]):
            weights.copy_(weights.new_tensor(matrix.T))
    if type(loaded[0]).__name__ == "Transformer":  # a static model reads any length
        loaded.max_seq_length = MAX_TOKENS
    lock = threading.Lock()  # its tokenizer is not thread-safe

    def encode(texts: list[str]) -> Vectors:
        with lock:
            return np.asarray(loaded.encode(texts, show_progress_bar=False), np.float32)

    def count_tokens(text: str) -> int:
        with lock:
            return len(loaded.tokenizer.encode(text, add_special_tokens=False))

    return Encoder(encode, count_tokens) if hasattr(getattr(loaded, "tokenizer", None), "encode") else Encoder(encode)


def onnx_encoder(model: str, progress: Progress = silent) -> Encoder | None:
    """None unless the model has an ONNX export and is a plain transformer with mean or first-token pooling."""
    base = _base_of(model)
    files = ModelFiles([base], progress)
    exports = ModelFiles([base, _BASE_EXPORT], progress) if base == BASE_MODEL else files
    if not (
        exports.path(_ONNX_FILE)
        and (recipe := _recipe(files))
        and (tokenizer_file := files.path("tokenizer.json"))
        and (session := _session(exports, DELTAS.get(model), threads=_threads()))
    ):
        return None

    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    wanted = [each.name for each in session.get_inputs()]

    def encode(texts: list[str], session: Any = session) -> Vectors:
        encoded = tokenizer.encode_batch([recipe.prompt + text for text in texts])
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {name: inputs[name] for name in wanted})[0]
        pooled = tokens[:, 0] if recipe.pooling == "cls" else (tokens * mask[:, :, None]).sum(axis=1)
        return np.asarray(pooled, np.float32)

    def in_parallel(batches: list[list[str]]) -> Iterator[Vectors]:
        """A batch for each thread takes a third less CPU than all threads on each batch, which wait for each other."""
        own = _session(exports, DELTAS.get(model), threads=1) or session
        with ThreadPoolExecutor(_threads() or min(os.cpu_count() or 1, _MOST_THREADS), "toolpath-embed") as pool:
            yield from pool.map(partial(encode, session=own), batches)

    return Encoder(encode, lambda text: len(tokenizer.encode(text, add_special_tokens=False)), in_parallel)


def _threads() -> int:
    """0 leaves it to the machine. torch obeys this variable, and ONNX Runtime does not."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return int(wanted) if wanted.isdecimal() else 0


def _base_of(model: str) -> str:
    return BASE_MODEL if model in DELTAS else model


def _recipe(files: ModelFiles) -> _Recipe | None:
    modules, pooling = files.settings("modules.json"), files.settings("1_Pooling/config.json")
    if not modules or not pooling or not {module["type"].rpartition(".")[2] for module in modules} <= _PLAIN_MODULES:
        return None
    is_default = files.places == [BASE_MODEL]  # it has no prompt, and a cache that lacks this file needs no network
    settings = {} if is_default else files.settings("config_sentence_transformers.json") or {}
    prompt = settings.get("prompts", {}).get(settings.get("default_prompt_name"), "")
    modes = _pooling_modes(pooling)
    if modes not in (["mean"], ["cls"]) or (prompt and not pooling.get("include_prompt", True)):
        return None
    return _Recipe(modes[0], prompt)


def _pooling_modes(pooling: dict[str, Any]) -> list[Any]:
    if "pooling_mode" in pooling:
        return [pooling["pooling_mode"]]
    return [_OLD_POOLING_KEYS.get(key) for key, value in pooling.items() if value is True and "mode" in key]


def _session(exports: ModelFiles, delta: Path | None, *, threads: int) -> Any:
    """None for an export that ONNX Runtime cannot open. A large one keeps its weights in a second file."""
    weights = exports.path(_ONNX_FILE)
    assert weights is not None
    session = _opened(weights, delta, threads)
    if session is None and (exports.path(f"{_ONNX_FILE}_data") or exports.path(f"{_ONNX_FILE}.data")):
        return _opened(weights, delta, threads)
    return session


def _opened(weights: Path, delta: Path | None, threads: int) -> Any:
    import onnxruntime

    from toolpath_ingest.text.prepared import prepared

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would starve Neo4j
    options.intra_op_num_threads = threads
    try:
        if copy := prepared(weights, delta):
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        model = copy or (tuned_onnx(weights, delta) if delta else weights)
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # noqa: BLE001  ONNX Runtime's errors share no base class
        log.info("ONNX Runtime cannot open %s: %s", weights, error)
        return None
