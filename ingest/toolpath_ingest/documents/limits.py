"""The limits on a source. Each is well above what the largest public API documents need."""

from toolpath_cypher.errors import LimitError

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 128
MAX_VALUES = 5_000_000  # in one document, with YAML aliases expanded
MAX_FILES = 20_000  # in one folder, or reached by $ref
MAX_MCP_PAGES = 1_000
MAX_OPERATION_LENGTH = 1_000
FETCH_SECONDS = 120.0


def too_deep(where: str) -> LimitError:
    return LimitError(f"{where} is nested deeper than the limit of {MAX_DEPTH} levels.")
