"""The default model: a base model of the hub, plus a low-rank delta that `training/` fits to requests for tools.

The delta is keyed by the content of each weight matrix, since exports of one model name their matrices differently.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# By model name. Catalogs store that name, so a delta is never changed or removed: a new one is added.
DELTAS = {f"{BASE_MODEL}+{name}": Path(__file__).with_name(f"{name}.npz") for name in ("tools-v1", "tools-v2")}
DEFAULT_MODEL = list(DELTAS)[-1]

Vectors = NDArray[np.float32]
Holder = TypeVar("Holder")


def fingerprint(matrix: Vectors) -> str:
    """Returns a hash of the first row of a matrix that has a row for each input."""
    return hashlib.sha256(matrix[:1].tobytes()).hexdigest()[:12]


def tuned_onnx(base: Path, delta: Path | None) -> bytes | Path:
    """Returns the ONNX export with the delta added, if there is one."""
    if delta is None:
        return base
    import onnx
    from onnx.numpy_helper import from_array, to_array

    model = onnx.load(base)
    matrices = ((each, to_array(each)) for each in model.graph.initializer if len(each.dims) == 2)
    for tensor, matrix in tuned(matrices, delta):
        tensor.CopyFrom(from_array(matrix, tensor.name))
    return bytes(model.SerializeToString())


def tuned(matrices: Iterable[tuple[Holder, Vectors]], delta_file: Path) -> Iterator[tuple[Holder, Vectors]]:
    """Yields the matrices that the delta changes, each with its new value."""
    with np.load(delta_file) as delta:
        left = {name.partition(".")[0] for name in delta}
        for holder, matrix in matrices:
            if (key := fingerprint(matrix)) in left:
                left.remove(key)
                yield holder, matrix + delta[f"{key}.down"].astype(np.float32) @ delta[f"{key}.up"].astype(np.float32)
    if left:
        raise ValueError(f"the weights of {BASE_MODEL} are not those that it was trained from")
