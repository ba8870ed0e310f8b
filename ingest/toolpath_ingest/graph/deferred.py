"""A stored tool whose result schema and metadata are parsed on first use.

They are nine tenths of a definition, and most users of a search hit need only its name, description and parameters. The
search row of `python -m benchmarks speed` needs this: on GitHub's API, a search's 8 hits are built in 0.1 ms and not in
1.7, of about 12 ms for the whole search.
"""

import threading
import zlib
from functools import lru_cache
from typing import Any

from toolpath_cypher.database import Row
from toolpath_ingest.graph.lookup import show_stated, tool_from
from toolpath_ingest.model import ToolSchema

_DEFERRED = {"output_schema", "metadata", "effect_basis"}
# Whatever copies, compares, prints or dumps a pydantic model starts at one of these.
_WHOLE = {"__dict__", "__pydantic_fields_set__", "__pydantic_private__", "__reduce_ex__"}
_ROW = "the stored row"  # a key that no field can have
_CACHED_HEADS = 1024
_completing = threading.Lock()


def deferred_tool_from(row: Row) -> ToolSchema:
    """Returns the caller's own copy of a tool, which behaves exactly like the one from `tool_from`."""
    tool = ToolSchema.model_validate_json(_head(row["definition"]))
    vars(tool).update({key: row.get(key) for key in ("name", "first_name", "source", "effect")} | {_ROW: row})
    object.__setattr__(tool, "__class__", _Deferred)
    return tool


@lru_cache(maxsize=_CACHED_HEADS)
def _head(definition: bytes) -> str:
    tool = ToolSchema.model_validate_json(zlib.decompress(definition))
    show_stated(tool)
    return tool.model_dump_json(exclude=_DEFERRED, exclude_defaults=True)


class _Deferred(ToolSchema):
    """Becomes a plain ToolSchema as soon as a deferred field is read."""

    def __getattribute__(self, name: str) -> Any:
        if name in _DEFERRED or name in _WHOLE:
            _complete(self)
        return ToolSchema if name == "__class__" else object.__getattribute__(self, name)


def _complete(tool: ToolSchema) -> None:
    fields = object.__getattribute__(tool, "__dict__")
    with _completing:
        if row := fields.get(_ROW):
            whole = tool_from(row)
            fields.update({name: getattr(whole, name) for name in _DEFERRED})
            object.__getattribute__(tool, "__pydantic_fields_set__").update(whole.model_fields_set)
            del fields[_ROW]
        object.__setattr__(tool, "__class__", ToolSchema)
