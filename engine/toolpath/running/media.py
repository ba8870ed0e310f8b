"""Images, audio and files in a result. They are MCP content blocks, so a result stays JSON whatever its source."""

import base64
from typing import Any

from toolpath_ingest.model import Json

_PAYLOADS = {"image": {"data", "mimeType"}, "audio": {"data", "mimeType"}, "resource_link": {"uri", "name"}}


def media_block(content: bytes, media_type: str, uri: str) -> Json:
    data = base64.b64encode(content).decode()
    kind = media_type.partition("/")[0]
    if kind in ("image", "audio"):
        return {"type": kind, "data": data, "mimeType": media_type}
    return {"type": "resource", "resource": {"uri": uri, "mimeType": media_type, "blob": data}}


def is_media(value: Any) -> bool:
    kind = value.get("type") if isinstance(value, dict) else None
    if kind == "resource":
        resource = value.get("resource")
        return isinstance(resource, dict) and "uri" in resource and ("blob" in resource or "text" in resource)
    return isinstance(kind, str) and kind in _PAYLOADS and _PAYLOADS[kind] <= value.keys()


def split_media(result: Any) -> tuple[Any, list[Json]]:
    """Returns a result without its content blocks (None if it has nothing else), and those blocks."""
    if is_media(result):
        return None, [result]
    blocks = [member for member in result if is_media(member)] if isinstance(result, list) else []
    if not blocks:
        return result, []
    rest = [member for member in result if not is_media(member)]
    return (rest[0] if len(rest) == 1 else rest or None), blocks
