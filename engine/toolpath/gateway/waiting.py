"""Writes that wait for approval. They are stored encrypted in the catalog, so any replica can resume one."""

import contextlib
import json
import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from toolpath.gateway.policy import Refused
from toolpath.gateway.results.cache import MEGABYTE
from toolpath_cypher.errors import InputError, NotFoundError, ToolpathError
from toolpath_cypher.folders import home_folder
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.store import Store
from toolpath_ingest.model import Json

if TYPE_CHECKING:  # the SDK is slow to import
    from mcp.server.request_state import RequestStateCodec

KEY_VARIABLE = "TOOLPATH_SECRET_KEY"
APPROVAL_PREFIX = "approval_"

_SHORTEST_KEY = 32
_MAX_WAITING = 100  # of one caller
_MAX_BYTES = 32 * MEGABYTE
_KEPT_MINUTES = 7 * 24 * 60  # after its expiry, so that its caller can still read its status


class WaitingWrite(BaseModel):
    """`approved` means that it is being sent. If that status stays, the server died and the write may have happened."""

    id: str = Field(default_factory=lambda: APPROVAL_PREFIX + secrets.token_hex(8))
    status: Literal["waiting", "expired", "answered", "rejected", "approved", "completed", "failed"] = "waiting"
    caller: str
    view: str
    run: str
    tool: str
    question: str
    earlier: list[str] = []  # the tools that its run has called
    for_approvers: bool  # otherwise the user of the caller's client approves it
    expires: datetime | None = None
    decided_by: str | None = None
    reason: str = ""

    def not_waiting(self) -> Refused:
        return Refused("Decided", f"{self.id} is no longer waiting: it is {self.status}.")


@dataclass(eq=False)
class PersonNeeded(Exception):
    """The client's user must be asked for approval. It is no ToolpathError, so that it never reaches the model."""

    write: WaitingWrite


def unknown_write(id: str) -> NotFoundError:
    """Returns the error for an unknown id. Another caller's write gets the same one."""
    return NotFoundError(f"There is no write {id[:60]!r}.")


class Cipher:
    """Encrypts with `TOOLPATH_SECRET_KEY`, or else with a key in Toolpath's folder, which is created on first use."""

    def __init__(self) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if 0 < len(self._key) < _SHORTEST_KEY:
            raise InputError(f"{KEY_VARIABLE} needs {_SHORTEST_KEY} characters. Try `openssl rand -hex 32`.")

    def seal(self, payload: bytes) -> str:
        return self._codec.seal(payload)

    def unseal(self, token: str) -> bytes:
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
        raise InputError(f"Cannot store a key in {path}: {error.strerror}. Set {KEY_VARIABLE}.") from error


@dataclass(frozen=True)
class WriteQueue:
    """Each write is stored with its `work`: first the paused run, and later how that run ended."""

    store: Store
    cipher: Cipher
    minutes: float

    def add(self, write: WaitingWrite, work: Json) -> None:
        if len(sealed := self._encrypted(work)) > _MAX_BYTES:
            raise Refused("TooLarge", f"{write.tool} was not called: its run is too large to store for approval.")
        node = {"id": write.id, "caller": write.caller, "card": self._encrypted(write), "work": sealed}
        if not queries.hold_write(self.store, node, minutes=self.minutes, kept=_KEPT_MINUTES, limit=_MAX_WAITING):
            raise Refused("TooMany", f"{write.tool} was not called: you already have {_MAX_WAITING} writes waiting.")

    def get(self, id: str) -> tuple[WaitingWrite, Json]:
        if not (id.isascii() and (rows := queries.waiting_writes(self.store, id))):
            raise unknown_write(id)
        return self._write(rows[0]), self._decrypted(rows[0]["work"])

    def all(self) -> Iterator[WaitingWrite]:
        for row in queries.waiting_writes(self.store, None):
            try:
                yield self._write(row)
            except ToolpathError as error:
                logging.getLogger(__name__).warning("%s", error)

    def update(self, write: WaitingWrite, work: Json, **changes: Any) -> WaitingWrite:
        """Returns the write with its new status. Raises Refused if its status has changed since it was read."""
        updated = write.model_copy(update=changes)
        sealed = {"card": self._encrypted(updated), "work": self._encrypted(work)}
        if not queries.move_write(self.store, write.id, before=write.status, status=updated.status, **sealed):
            raise self.get(write.id)[0].not_waiting()
        return updated

    def _write(self, row: queries.WaitingRow) -> WaitingWrite:
        now = {"status": row["status"], "expires": datetime.fromtimestamp(row["expires"] // 1000, UTC)}
        return WaitingWrite.model_validate(self._decrypted(row["card"]) | now)

    def _encrypted(self, value: Any) -> str:
        return self.cipher.seal(json.dumps(to_jsonable_python(value, fallback=str)).encode())

    def _decrypted(self, sealed: str) -> Any:
        from mcp.server.request_state import InvalidRequestState

        try:
            return json.loads(self.cipher.unseal(sealed))
        except InvalidRequestState:
            raise ToolpathError(f"Cannot decrypt a waiting write. Give all replicas the same {KEY_VARIABLE}.") from None
