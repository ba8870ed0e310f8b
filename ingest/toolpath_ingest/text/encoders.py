"""The two ways to run a sentence-transformers model. They give the same vectors."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from toolpath_cypher.progress import Progress, silent
from toolpath_ingest.text.delta import BASE_MODEL, DELTAS, Vectors, tuned
from toolpath_ingest.text.model_files import ONNX_FILE, ModelFiles

MAX_TOKENS = 64

_BULK = 200  # texts, from which a session of their own pays for its opening
_MOST_THREADS = 16
_BASE_EXPORT = "Xenova/all-MiniLM-L6-v2"  # for mirrors that lack the model's own
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_OLD_POOLING_KEYS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


class Encoder(NamedTuple):
    encode: Callable[[list[list[str]]], Iterator[Vectors]]  # batch by batch
    count_tokens: Callable[[str], int]


def torch_encoder(model: str, progress: Progress = silent) -> Encoder:
    progress(f"Loading {model}", 0, 0)
    from sentence_transformers import SentenceTransformer

    loaded = SentenceTransformer(BASE_MODEL if model in DELTAS else model, model_kwargs={"dtype": "float32"})
    if model in DELTAS:
        matrices = (each.data for each in loaded.parameters() if each.dim() == 2)
        for weights, matrix in tuned(((each, each.cpu().numpy().T) for each in matrices), DELTAS[model]):
            weights.copy_(weights.new_tensor(matrix.T))
    if type(loaded[0]).__name__ == "Transformer":  # a static model reads any length
        loaded.max_seq_length = MAX_TOKENS
    lock = threading.Lock()  # its tokenizer is not thread-safe
    tokenize = getattr(getattr(loaded, "tokenizer", None), "encode", None)

    def encode(texts: list[str]) -> Vectors:
        with lock:
            return np.asarray(loaded.encode(texts, show_progress_bar=False), np.float32)

    def count_tokens(text: str) -> int:
        with lock:
            return len(tokenize(text, add_special_tokens=False) if tokenize else text.split())

    return Encoder(partial(map, encode), count_tokens)


def onnx_encoder(model: str, progress: Progress = silent) -> Encoder | None:
    """Returns None unless the model has an ONNX export and is a plain transformer with mean or CLS pooling."""
    base, delta = BASE_MODEL if model in DELTAS else model, DELTAS.get(model)
    files = ModelFiles([base], progress)
    exports = ModelFiles([base, _BASE_EXPORT], progress) if base == BASE_MODEL else files
    wanted = os.environ.get("OMP_NUM_THREADS", "")  # torch obeys it, and ONNX Runtime does not
    threads = int(wanted) if wanted.isdecimal() else 0
    if not (
        exports.path(ONNX_FILE)
        and (recipe := _recipe(files))
        and (tokenizer_file := files.path("tokenizer.json"))
        and (shared := exports.session(delta, threads))
    ):
        return None

    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.enable_padding()
    (pooling, prompt), taken = recipe, [each.name for each in shared.get_inputs()]

    def encode(session: Any, texts: list[str]) -> Vectors:
        encoded = tokenizer.encode_batch([prompt + text for text in texts])
        ids = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {name: inputs[name] for name in taken})[0]
        return np.asarray(tokens[:, 0] if pooling == "cls" else (tokens * mask[:, :, None]).sum(axis=1), np.float32)

    def encode_all(batches: list[list[str]]) -> Iterator[Vectors]:
        if sum(map(len, batches)) < _BULK:
            yield from map(partial(encode, shared), batches)
            return
        # A batch for each thread takes a third less CPU than all threads on each batch, which wait for each other.
        with ThreadPoolExecutor(threads or min(os.cpu_count() or 1, _MOST_THREADS), "toolpath-embed") as pool:
            yield from pool.map(partial(encode, exports.session(delta, 1) or shared), batches)

    return Encoder(encode_all, lambda text: len(tokenizer.encode(text, add_special_tokens=False)))


def _recipe(files: ModelFiles) -> tuple[str, str] | None:
    """Returns a plain transformer's pooling mode and default prompt, or None for other models."""
    modules, pooling = files.settings("modules.json"), files.settings("1_Pooling/config.json")
    if not modules or not pooling or not {module["type"].rpartition(".")[2] for module in modules} <= _PLAIN_MODULES:
        return None
    is_default = files.places == [BASE_MODEL]  # it has no prompt, and a cache that lacks this file needs no network
    settings = {} if is_default else files.settings("config_sentence_transformers.json") or {}
    prompt = settings.get("prompts", {}).get(settings.get("default_prompt_name"), "")
    old_modes = [_OLD_POOLING_KEYS.get(key) for key, value in pooling.items() if value is True and "mode" in key]
    modes: list[Any] = [pooling["pooling_mode"]] if "pooling_mode" in pooling else old_modes
    if modes not in (["mean"], ["cls"]) or (prompt and not pooling.get("include_prompt", True)):
        return None
    return modes[0], prompt
