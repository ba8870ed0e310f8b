"""A tool's reply as a value, or as an error's message."""

import json
from typing import TYPE_CHECKING, Any

from toolpath_ingest.model import Json

if TYPE_CHECKING:
    from mcp.types import CallToolResult


def value_of(result: "CallToolResult") -> tuple[Any, list[Json]]:
    """The structured content, or else every block in order; and the blocks that this value does not hold."""
    blocks = _blocks(result)
    if (structured := result.structured_content) is not None:
        return structured, [block for block in blocks if not _repeats(block, structured)]
    values = [_decoded(block["text"]) if block["type"] == "text" else block for block in blocks]
    return values[0] if len(values) == 1 else values, []


def complaint_in(result: "CallToolResult") -> tuple[str, list[Json]]:
    """All that a failed call says in words or data, and its other blocks."""
    blocks = _blocks(result)
    texts = [block["text"] for block in blocks if block["type"] == "text"]
    texts += [block["resource"]["text"] for block in blocks if "text" in block.get("resource", ())]
    structured = result.structured_content
    if structured is not None and structured not in map(_decoded, texts):
        texts.append(json.dumps(structured, ensure_ascii=False))
    others = [block for block in blocks if block["type"] != "text" and "text" not in block.get("resource", ())]
    return "\n".join(texts) or "It gave no reason.", others


def _blocks(result: "CallToolResult") -> list[Json]:
    return [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]


def _repeats(block: Json, structured: Any) -> bool:
    """Servers send their data as text too. Python's wrap what is no object in `result`, with a block for each item."""
    if block["type"] != "text":
        return False
    copies = [structured]
    if isinstance(structured, dict) and len(structured) == 1:
        (inner,) = structured.values()
        copies += [inner, *inner] if isinstance(inner, list) else [inner]
    try:
        return block["text"] in copies or json.loads(block["text"]) in copies
    except (ValueError, RecursionError):
        return False


def _decoded(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip()[:1] in ("{", "[") else text
    except (ValueError, RecursionError):
        return text
