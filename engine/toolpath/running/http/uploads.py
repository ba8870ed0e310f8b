"""Files to upload. An argument is a file's content and never a path, so a model cannot send a file of this machine."""

import base64
import binascii
import mimetypes
import re
from dataclasses import dataclass
from typing import Any

from toolpath.running.http.styles import as_text
from toolpath.running.media import is_media
from toolpath_cypher.errors import RunError

_UNKNOWN = "application/octet-stream"
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)?(?:;[\w-]+=[^;,]*)*;base64,(.*)", re.DOTALL)


@dataclass(frozen=True)
class Upload:
    content: bytes
    media_type: str | None = None
    is_text: bool = False

    def as_part(self, name: str | None, declared: str | None) -> tuple[str, bytes, str]:
        """Its name, content and type. Servers judge a file by its extension, so it always has one."""
        offered = [each.strip() for each in (declared or "").split(",") if each.strip() and "*" not in each]
        known = self.media_type or mimetypes.guess_type(name or "")[0]
        media_type = known if known and (known in offered or not offered) else next(iter(offered), _UNKNOWN)
        extension = ".txt" if self.is_text and media_type == _UNKNOWN else mimetypes.guess_extension(media_type)
        return name or f"upload{extension or '.bin'}", self.content, media_type


def upload_of(value: Any) -> Upload:
    """From bytes, text, a base64 `data:` URL, or the content block that an earlier step returned."""
    if isinstance(value, bytes):
        return Upload(value)
    if isinstance(value, str) and (url := _DATA_URL.fullmatch(value)):
        return Upload(_decoded(url[2]), url[1])
    if is_media(value) and value["type"] != "resource_link":
        holder = value.get("resource", value)
        if "text" in holder:
            return Upload(holder["text"].encode(), holder.get("mimeType"), is_text=True)
        return Upload(_decoded(holder.get("data") or holder.get("blob", "")), holder.get("mimeType"))
    return Upload(as_text(value).encode(errors="replace"), is_text=True)


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except (binascii.Error, ValueError):
        raise RunError("request", "invalid_argument", "A file's content is not valid base64.") from None
