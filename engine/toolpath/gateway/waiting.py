"""Writes that wait for a person. They are kept in the catalog, encrypted, so any replica can take one up."""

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

from toolpath.gateway.kept import MEGABYTE
from toolpath.gateway.policy import Refused
from toolpath_cypher.errors import InputError, NotFoundError, ToolpathError
from toolpath_cypher.folders import home_folder
from toolpath_cypher.queries import gateway as queries
from toolpath_cypher.store import Store
from toolpath_ingest.model import Json

if TYPE_CHECKING:  # the SDK is slow to import
    from mcp.server.request_state import RequestStateCodec

KEY_VARIABLE = "TOOLPATH_SECRET_KEY"
APPROVAL = "approval_"  # how each id starts

_SHORTEST_KEY = 32
_MOST_WAITING = 100  # of one caller
_MOST_BYTES = 32 * MEGABYTE
_KEPT_MINUTES = 7 * 24 * 60  # after its expiry, so that its caller can still ask what became of it


class WaitingWrite(BaseModel):
    """One that is `approved` is under way. If it stays so, its server died and the write may have happened."""

    id: str = Field(default_factory=lambda: APPROVAL + secrets.token_hex(8))
    status: Literal["waiting", "expired", "answered", "rejected", "approved", "completed", "failed"] = "waiting"
    caller: str
    view: str
    run: str
    tool: str
    question: str
    earlier: list[str] = []  # the tools that its run has called
    for_approvers: bool  # or else for the person at the caller's client
    expires: datetime | None = None
    decided_by: str | None = None
    reason: str = ""


@dataclass(eq=False)
class PersonNeeded(Exception):
    """The person at the client must be asked. No model is to read this, so it is no ToolpathError."""

    write: WaitingWrite


def unknown_write(id: str) -> NotFoundError:
    """Somebody else's write gets the same error as one that never existed."""
    return NotFoundError(f"There is no write {id[:60]!r}.")


class Cipher:
    """Encrypts with `TOOLPATH_SECRET_KEY`, or else with a key in Toolpath's folder, which is made when first needed."""

    def __init__(self) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if 0 < len(self._key) < _SHORTEST_KEY:
            raise InputError(f"{KEY_VARIABLE} needs {_SHORTEST_KEY} characters. Make one with `openssl rand -hex 32`.")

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
        raise InputError(f"Cannot keep a key in {path}: {error.strerror}. Set {KEY_VARIABLE}.") from error


@dataclass(frozen=True)
class WriteQueue:
    """Beside each write is its `work`: the paused run while it waits, and how the run ended afterwards."""

    store: Store
    seal: Cipher
    minutes: float

    def hold(self, write: WaitingWrite, work: Json) -> None:
        if len(sealed := self._sealed(work)) > _MOST_BYTES:
            raise Refused("TooLarge", f"{write.tool} was not called: its run holds too much to wait for a person.")
        node = {"id": write.id, "caller": write.caller, "card": self._sealed(write), "work": sealed}
        if not queries.hold_write(self.store, node, minutes=self.minutes, kept=_KEPT_MINUTES, limit=_MOST_WAITING):
            raise Refused("TooMany", f"{write.tool} was not called: {_MOST_WAITING} of your writes wait already.")

    def get(self, id: str) -> tuple[WaitingWrite, Json]:
        if not (id.isascii() and (rows := queries.waiting_writes(self.store, id))):
            raise unknown_write(id)
        return self._write(rows[0]), self._opened(rows[0]["work"])

    def all(self) -> Iterator[WaitingWrite]:
        for row in queries.waiting_writes(self.store, None):
            try:
                yield self._write(row)
            except ToolpathError as error:
                logging.getLogger(__name__).warning("%s", error)

    def move(self, write: WaitingWrite, work: Json, **changes: Any) -> WaitingWrite:
        """Returns the write with its new status. Raises Refused if its status has changed since it was read."""
        moved = write.model_copy(update=changes)
        sealed = {"card": self._sealed(moved), "work": self._sealed(work)}
        if not queries.move_write(self.store, write.id, before=write.status, status=moved.status, **sealed):
            raise Refused("Decided", f"{write.id} waits no more: it is {self.get(write.id)[0].status}.")
        return moved

    def _write(self, row: queries.WaitingRow) -> WaitingWrite:
        now = {"status": row["status"], "expires": datetime.fromtimestamp(row["expires"] // 1000, UTC)}
        return WaitingWrite.model_validate(self._opened(row["card"]) | now)

    def _sealed(self, value: Any) -> str:
        return self.seal.seal(json.dumps(to_jsonable_python(value, fallback=str)).encode())

    def _opened(self, sealed: str) -> Any:
        from mcp.server.request_state import InvalidRequestState

        try:
            return json.loads(self.seal.unseal(sealed))
        except InvalidRequestState:
            raise ToolpathError(f"A waiting write has another key. Give all replicas one {KEY_VARIABLE}.") from None
