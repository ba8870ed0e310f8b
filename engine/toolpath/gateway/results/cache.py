"""The in-memory store for large results, pauses and run records. Each entry has a random handle and one owner."""

import contextlib
import json
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from cachetools import TTLCache

from toolpath.gateway.results.binding import RowType
from toolpath.gateway.text import as_json
from toolpath_cypher.errors import NotFoundError

Kind = Literal["result", "pause", "run"]

RESULT_HANDLE = r"result_[0-9a-f]{12}"
MEGABYTE = 1024 * 1024
_ENTRY_BYTES = 512  # an entry's overhead, so that the limit also bounds many tiny entries


@dataclass(frozen=True)
class ResultOrigin:
    """What is known of a result besides its data."""

    caveat: str = ""  # why it may lack rows
    row_type: RowType | None = None


UNKNOWN_ORIGIN = ResultOrigin()


@dataclass
class CacheEntry:
    data: bytes
    origin: ResultOrigin = UNKNOWN_ORIGIN
    showed_subset: bool = False  # a reply showed selected rows, so the model may take the handle to mean those

    def size(self) -> int:
        return len(self.data) + _ENTRY_BYTES


class ResultCache:
    """Holds JSON as bytes, so its limits bound memory. It evicts an owner's least recently used entry first."""

    def __init__(
        self,
        max_bytes: float = 256 * MEGABYTE,
        max_bytes_each: float = 64 * MEGABYTE,
        seconds: float = 1800,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.lock = threading.Lock()
        self.by_owner: dict[str, TTLCache[str, CacheEntry]] = defaultdict(
            lambda: TTLCache(min(max_bytes, max_bytes_each), seconds, clock, CacheEntry.size)
        )
        self._max_bytes = max_bytes

    def put(self, owner: str, handle: str, entry: CacheEntry) -> bool:
        """Returns False if the entry alone exceeds an owner's limit."""
        with self.lock:
            own = self.by_owner[owner]
            own.pop(handle, None)
            if entry.size() > own.maxsize:
                return False
            own[handle] = entry
            for idle in [name for name, entries in self.by_owner.items() if not entries]:
                del self.by_owner[idle]
            while sum(each.currsize for each in self.by_owner.values()) > self._max_bytes:
                older = (each for each in self.by_owner.values() if each is not own or len(own) > 1)
                with contextlib.suppress(KeyError):  # its last entry has just expired
                    max(older, key=lambda each: each.currsize).popitem()  # a heavy user evicts its own
        return True


@dataclass(frozen=True)
class CallerCache:
    """One caller's part of a ResultCache. Another caller's handle gets the same error as an unknown one."""

    results: ResultCache
    owner: str

    def store(self, kind: Kind, value: Any, origin: ResultOrigin = UNKNOWN_ORIGIN, handle: str = "") -> str | None:
        """Returns the value's handle, or None if it is too large to store."""
        handle = handle or new_handle(kind)
        return handle if self.results.put(self.owner, handle, CacheEntry(as_json(value).encode(), origin)) else None

    def entry(self, handle: str, *, remove: bool = False) -> CacheEntry | None:
        with self.results.lock:
            own = self.results.by_owner[self.owner]
            return own.pop(handle, None) if remove else own.get(handle)

    def get(self, kind: Kind, handle: str, *, remove: bool = False) -> Any:
        if not handle.startswith(f"{kind}_"):
            raise NotFoundError(f"{handle[:60]!r} is not the handle of a {kind}.")
        if (entry := self.entry(handle, remove=remove)) is None:
            raise NotFoundError(f"Nothing is kept as {handle[:60]!r}. It may have expired, or been used up.")
        return json.loads(entry.data)

    def origin(self, handle: str) -> ResultOrigin:
        return entry.origin if (entry := self.entry(handle)) else UNKNOWN_ORIGIN

    def newest(self, kind: Kind, count: int) -> list[Any]:
        with self.results.lock:
            handles = [each for each in self.results.by_owner[self.owner] if each.startswith(f"{kind}_")]
        return [json.loads(entry.data) for entry in map(self.entry, handles[-count:]) if entry][::-1]


def new_handle(kind: Kind) -> str:
    """Returns a random handle, so that one from before a restart or from another replica never matches other data."""
    return f"{kind}_{secrets.token_hex(6)}"
