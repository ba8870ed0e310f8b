"""Encryption for what leaves a gateway's memory and must come back unread and unchanged."""

import contextlib
import os
import secrets
import tempfile
from functools import cached_property
from typing import TYPE_CHECKING

from toolpath_cypher.errors import InputError
from toolpath_cypher.folders import home_folder

if TYPE_CHECKING:  # the SDK is slow to import
    from mcp.server.request_state import RequestStateCodec

KEY_VARIABLE = "TOOLPATH_SECRET_KEY"
_SHORTEST_KEY = 32


class Seal:
    """The key is `TOOLPATH_SECRET_KEY`, or else one in Toolpath's own folder, which is made when first needed."""

    def __init__(self) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if 0 < len(self._key) < _SHORTEST_KEY:
            raise InputError(f"{KEY_VARIABLE} needs {_SHORTEST_KEY} characters. Make one with `openssl rand -hex 32`.")

    def seal(self, payload: bytes) -> str:
        return self._codec.seal(payload)

    def unseal(self, token: str) -> bytes:
        """Raises the SDK's InvalidRequestState."""
        return self._codec.unseal(token)

    @cached_property
    def _codec(self) -> "RequestStateCodec":
        from mcp.server.request_state import AESGCMRequestStateCodec

        return AESGCMRequestStateCodec([self._key or _own_key()])


def _own_key() -> str:
    path = home_folder() / "secret.key"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, contextlib.suppress(FileExistsError):
                print(secrets.token_hex(32), file=draft, flush=True)
                os.link(draft.name, path)  # of two servers that start at once, one wins
        return path.read_text().strip()
    except OSError as error:
        raise InputError(f"Cannot keep a key in {path}: {error.strerror}. Set {KEY_VARIABLE}.") from error
