"""Downloads the default embedding model, so that `make demo` can do it beside its other downloads."""

import os

from toolpath.cli.output import announcer
from toolpath_ingest.text.delta import DEFAULT_MODEL
from toolpath_ingest.text.encoders import onnx_encoder

os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
onnx_encoder(DEFAULT_MODEL, announcer())
