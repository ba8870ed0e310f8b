"""Images, audio and resources leave a result, so that they reach a model as content blocks and never as base64."""

from typing import Any

from toolpath.running.media import is_media, split_media
from toolpath_ingest.model import Json


def with_blocks_apart(result: Any, beside: list[Json]) -> tuple[Any, list[Json]]:
    """The rest of a result, and its blocks, each once. `beside` has those that a server sent next to its value."""
    value, blocks = split_media(result)
    blocks += beside
    return _lifted(value, blocks), blocks


def _lifted(value: Any, blocks: list[Json]) -> Any:
    """Servers repeat a block inside their structured content."""
    if isinstance(value, list):
        return [_lifted(member, blocks) for member in value]
    if not isinstance(value, dict):
        return value
    if not is_media(value) or (payload := _payload(value)) is None:
        return {key: _lifted(member, blocks) for key, member in value.items()}
    if payload not in map(_payload, blocks):
        blocks.append(value)
    return f"… the {value['type']} is in a content block"


def _payload(block: Json) -> str | None:
    payload = block["resource"].get("blob") if block["type"] == "resource" else block.get("data")
    return payload if isinstance(payload, str) else None
