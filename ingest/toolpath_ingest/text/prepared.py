"""A copy of an ONNX model that opens quickly.

ONNX Runtime parses and optimises a model at each start. The copy is optimised already, and its weights are in a
file of their own, which is mapped and not read. It gives the same vectors.
"""

import hashlib
import logging
import tempfile
import zlib
from pathlib import Path

import onnxruntime

from toolpath_cypher.folders import cache_folder
from toolpath_ingest.text.delta import tuned_onnx

log = logging.getLogger(__name__)

_MODEL_FILE = "model.onnx"


def prepared(model: Path, delta: Path | None = None) -> Path | None:
    """The copy in the user's cache, made on first use, or None where the cache cannot be written."""
    status = model.stat()
    identity = f"{model.resolve()} {status.st_size} {status.st_mtime_ns} {onnxruntime.__version__}"
    if delta:
        identity += f" {zlib.crc32(delta.read_bytes())}"
    folder = cache_folder() / "models" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    if not folder.is_dir():
        try:
            _prepare(model, folder, delta)
        except OSError as error:  # the cache is read-only, or another process was first
            log.debug("No copy of %s was kept: %s", model, error)
    copy = folder / _MODEL_FILE
    return copy if copy.is_file() else None


def _prepare(model: Path, folder: Path, delta: Path | None) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        draft = Path(work, "draft")
        draft.mkdir()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # fits any CPU
        options.optimized_model_filepath = str(draft / _MODEL_FILE)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights.bin")
        onnxruntime.InferenceSession(
            tuned_onnx(model, delta) if delta else model, options, providers=["CPUExecutionProvider"]
        )
        draft.rename(folder)  # last, so that a killed process leaves no half of a model
