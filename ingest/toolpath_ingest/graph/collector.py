"""Holds Python's cycle collector back while a source is read and stored.

An ingest makes millions of objects that live to its end. Scanning them again and again takes a fifth of its own time.
"""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_PER_SCAN = 200_000
_holder = threading.Lock()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The threshold is the whole process's, so of several ingests at once only the first sets and restores it."""
    if not _holder.acquire(blocking=False):
        yield
        return
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _ALLOCATIONS_PER_SCAN))
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        _holder.release()
