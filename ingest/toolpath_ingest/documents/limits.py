"""The limits on a source. Each is well above what the largest public API documents need."""

from typing import Any

from toolpath_cypher.errors import LimitError

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 128
MAX_VALUES = 5_000_000  # in one document, with YAML aliases expanded
MAX_FILES = 20_000  # in one folder, or reached by $ref
MAX_MCP_PAGES = 1_000
MAX_OPERATION_LENGTH = 1_000
FETCH_SECONDS = 120.0

_COLLECTIONS = (dict, list)


def too_deep(where: str) -> LimitError:
    return LimitError(f"{where} is nested deeper than the limit of {MAX_DEPTH} levels.")


def within_size(data: bytes, where: str) -> bytes:
    """Returns the data, or raises LimitError if it is too large."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"{where} is larger than the limit of {MAX_BYTES >> 20} MB.")
    return data


def check_extent(value: Any, where: str) -> None:
    """Raises LimitError if the value is nested too deep or has too many members."""
    level, count = [value], 0
    for _ in range(MAX_DEPTH + 1):
        collections = [each for each in level if isinstance(each, _COLLECTIONS)]
        if not collections:
            return
        if (count := count + sum(map(len, collections))) > MAX_VALUES:
            raise LimitError(f"{where} holds more than the limit of {MAX_VALUES:,} values.")
        level = [child for each in collections for child in (each.values() if isinstance(each, dict) else each)]
    raise too_deep(where)
