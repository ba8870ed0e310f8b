"""What stays on the server between calls: large results, pauses and the records of runs, each under a handle."""

import json
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from toolpath.gateway.text import as_json
from toolpath_cypher.errors import NotFoundError

Kind = Literal["result", "pause", "run"]

RESULT_HANDLE = r"result_[0-9a-f]{12}"
MEGABYTE = 1024 * 1024
_ENTRY_BYTES = 512  # what an entry costs besides its data, so that many tiny ones are bounded too


@dataclass
class _KeptResult:
    data: bytes
    expires: float
    was_picked_from: bool = False

    @property
    def size(self) -> int:
        return len(self.data) + _ENTRY_BYTES


class Keeper:
    """Holds JSON as bytes, so its limits are limits on memory. The least recently used goes first."""

    def __init__(
        self,
        max_bytes: int = 256 * MEGABYTE,
        max_bytes_each: int = 64 * MEGABYTE,
        seconds: float = 1800,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._max_bytes = max_bytes
        self._max_bytes_each = min(max_bytes_each, max_bytes)
        self._seconds = seconds
        self._clock = clock
        self._entries: dict[str, OrderedDict[str, _KeptResult]] = {}
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()

    def put(self, owner: str, handle: str, value: Any) -> bool:
        """False if the value alone is past an owner's limit."""
        entry = _KeptResult(as_json(value).encode(), self._clock() + self._seconds)
        with self._lock:
            self._remove(owner, handle)
            if entry.size > self._max_bytes_each:
                return False
            self._make_room(owner, entry.size)
            self._entries.setdefault(owner, OrderedDict())[handle] = entry
            self._sizes[owner] = self._sizes.get(owner, 0) + entry.size
        return True

    def entry(self, owner: str, handle: str, *, remove: bool = False) -> _KeptResult | None:
        """Another owner's handle gets the same answer as one that never was."""
        with self._lock:
            entry = self._entries.get(owner, OrderedDict()).get(handle)
            if entry is None or entry.expires <= self._clock():
                return None
            self._entries[owner].move_to_end(handle)
            if remove:
                self._remove(owner, handle)
            return entry

    def entries(self, owner: str, prefix: str) -> list[_KeptResult]:
        with self._lock:
            own, now = self._entries.get(owner, OrderedDict()).items(), self._clock()
            return [entry for handle, entry in own if handle.startswith(prefix) and entry.expires > now]

    def _make_room(self, owner: str, size: int) -> None:
        for each in list(self._entries):  # only from the old end, since a busy server keeps many thousands
            while each in self._entries and next(iter(self._entries[each].values())).expires <= self._clock():
                self._remove(each)
        while self._sizes.get(owner, 0) + size > self._max_bytes_each:
            self._remove(owner)
        while sum(self._sizes.values()) + size > self._max_bytes:
            self._remove(max(self._sizes, key=self._sizes.__getitem__))  # so that a heavy user pushes out its own

    def _remove(self, owner: str, handle: str | None = None) -> None:
        """By default the owner's least recently used."""
        own = self._entries.get(owner, OrderedDict())
        if entry := own.pop(handle or next(iter(own)), None):
            self._sizes[owner] -= entry.size
            if not own:
                del self._entries[owner], self._sizes[owner]


@dataclass(frozen=True)
class Shelf:
    """One caller's part of a Keeper."""

    keeper: Keeper
    owner: str

    def keep(self, kind: Kind, value: Any, handle: str | None = None) -> str | None:
        """The value's handle, or None if it is too large to keep."""
        handle = handle or new_handle(kind)
        return handle if self.keeper.put(self.owner, handle, value) else None

    def get(self, kind: Kind, handle: str, *, remove: bool = False) -> Any:
        if not handle.startswith(f"{kind}_"):
            raise NotFoundError(f"{handle[:60]!r} is not the handle of a {kind}.")
        if (entry := self.keeper.entry(self.owner, handle, remove=remove)) is None:
            raise NotFoundError(f"Nothing is kept as {handle[:60]!r}. It may have expired, or been used up.")
        return json.loads(entry.data)

    def set_picked_from(self, handle: str, was_picked_from: bool) -> None:
        if entry := self.keeper.entry(self.owner, handle):
            entry.was_picked_from = was_picked_from

    def was_picked_from(self, handle: str) -> bool:
        """Whether its owner was shown some of its rows under this handle, and so may take the handle for those."""
        entry = self.keeper.entry(self.owner, handle)
        return entry is not None and entry.was_picked_from

    def newest(self, kind: Kind, count: int) -> list[Any]:
        entries = sorted(self.keeper.entries(self.owner, f"{kind}_"), key=lambda entry: -entry.expires)
        return [json.loads(entry.data) for entry in entries[:count]]


def new_handle(kind: Kind) -> str:
    """Random, so that a handle from before a restart, or from another replica, never means other data."""
    return f"{kind}_{secrets.token_hex(6)}"
