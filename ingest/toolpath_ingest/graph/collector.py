"""Makes Python's cycle collector run less often during an ingest.

An ingest makes millions of objects that live to its end. Scanning them repeatedly takes a fifth of its time.
"""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_PER_SCAN = 200_000
_holder = threading.Lock()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Raises the collector's threshold. It is process-wide, so only the first of concurrent calls sets it."""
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
