"""A model's files, from a folder or the hub, and its ONNX export as an open session."""

import hashlib
import json
import logging
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from toolpath_cypher.folders import cache_folder
from toolpath_cypher.progress import Progress
from toolpath_ingest.text.delta import tuned_onnx

log = logging.getLogger(__name__)

ONNX_FILE = "onnx/model.onnx"
_CPU = ["CPUExecutionProvider"]


@dataclass(frozen=True)
class ModelFiles:
    """`places` is a folder, or repositories of the hub in order of preference."""

    places: list[str]
    progress: Progress

    def path(self, name: str) -> Path | None:
        """The hub's cache comes before the hub, so that a warm start needs no network."""
        if Path(self.places[0]).is_dir():
            path = Path(self.places[0], name)
            return path if path.is_file() else None
        return self._cached(name) or self._downloaded(name)

    def settings(self, name: str) -> Any:
        path = self.path(name)
        return json.loads(path.read_bytes()) if path else None

    def session(self, delta: Path | None, threads: int) -> Any:
        """Returns an ONNX Runtime session, or None. A large export keeps its weights in a second file."""
        if not (export := self.path(ONNX_FILE)):
            return None
        session = _opened(export, delta, threads)
        if session is None and (self.path(f"{ONNX_FILE}_data") or self.path(f"{ONNX_FILE}.data")):
            return _opened(export, delta, threads)
        return session

    def _cached(self, name: str) -> Path | None:
        from huggingface_hub import constants  # the rest of it is slow to import

        for repository in self.places:
            folder = Path(constants.HF_HUB_CACHE, "models--" + repository.replace("/", "--"))
            head = folder / "refs" / "main"
            if head.is_file() and (path := folder / "snapshots" / head.read_text().strip() / name).is_file():
                return path
        return None

    def _downloaded(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        for repository in self.places:
            self.progress(f"Downloading {self.places[0]}", 0, 0)
            try:
                return Path(hf_hub_download(repository, name))
            except (errors.EntryNotFoundError, errors.HfHubHTTPError):
                continue
        return None


def _opened(export: Path, delta: Path | None, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle threads would starve Neo4j
    options.intra_op_num_threads = threads
    try:
        if copy := prepared(export, delta):
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(copy or tuned_onnx(export, delta), options, providers=_CPU)
    except Exception as error:  # noqa: BLE001  ONNX Runtime's errors share no base class
        log.info("ONNX Runtime cannot open %s: %s", export, error)
        return None


def prepared(export: Path, delta: Path | None = None) -> Path | None:
    """Returns a copy in the user's cache that opens quickly, or None where the cache cannot be written.

    It is optimised already, and its weights are in a file of their own, which is mapped and not read.
    """
    import onnxruntime

    status = export.stat()
    identity = f"{export.resolve()} {status.st_size} {status.st_mtime_ns} {onnxruntime.__version__}"
    identity += f" {zlib.crc32(delta.read_bytes())}" if delta else ""
    copy = cache_folder() / "models" / hashlib.sha256(identity.encode()).hexdigest()[:16] / "model.onnx"
    if copy.is_file():
        return copy
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # fits any CPU
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights.bin")
    try:
        copy.parents[1].mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parents[1]) as work:
            (draft := Path(work, "draft")).mkdir()
            options.optimized_model_filepath = str(draft / copy.name)
            onnxruntime.InferenceSession(tuned_onnx(export, delta), options, providers=_CPU)
            draft.rename(copy.parent)  # last, so that a killed process leaves no half of a model
    except OSError as error:  # the cache is read-only, or another process was first
        log.debug("No copy of %s was kept: %s", export, error)
    return copy if copy.is_file() else None
