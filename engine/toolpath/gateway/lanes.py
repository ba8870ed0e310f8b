"""Separate threads for separate kinds of work, so that slow upstream calls never keep a search waiting."""

import asyncio
import contextvars
import math
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from toolpath.gateway.metrics import UNDER_WAY
from toolpath_cypher.errors import ToolpathError

T = TypeVar("T")


class Overloaded(ToolpathError):
    """The work was not started, so it is safe to send again."""

    retry_after = 1  # seconds


class OverQuota(Overloaded):
    pass


class Quota:
    """Each caller's runs in the last minute."""

    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def count(self, caller: str, per_minute: int) -> None:
        rate = RateLimitItemPerMinute(per_minute)
        if not self._limiter.hit(rate, caller):
            wait = max(1, math.ceil(self._limiter.get_window_stats(rate, caller).reset_time - time.time()))
            refusal = OverQuota(f"OverQuota: this caller may make {per_minute} calls a minute. Try again in {wait} s.")
            refusal.retry_after = wait
            raise refusal


class Lane:
    """Takes up to `places` jobs at once, `places_each` from one caller, and refuses the next without a wait."""

    def __init__(self, work: str, threads: int, places: int, places_each: int) -> None:
        self._work = work
        self._places = places
        self._places_each = places_each
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=f"toolpath-{work}")
        self._taken: Counter[str] = Counter()
        self._lock = threading.Lock()

    def submit(self, caller: str, job: Callable[[], T]) -> "asyncio.Future[T]":
        self._enter(caller)
        running = self._pool.submit(contextvars.copy_context().run, job)
        running.add_done_callback(lambda _: self._leave(caller))  # not before: a thread outlives a client that left
        return asyncio.wrap_future(running)

    def _enter(self, caller: str) -> None:
        with self._lock:
            if self._taken.total() >= self._places:
                raise self._refusal(f"The server has its limit of {self._places}")
            if self._taken[caller] >= self._places_each:
                raise self._refusal(f"This caller has its limit of {self._places_each}")
            self._taken[caller] += 1
        UNDER_WAY.labels(self._work).inc()

    def _leave(self, caller: str) -> None:
        with self._lock:
            self._taken -= Counter([caller])
        UNDER_WAY.labels(self._work).dec()

    def _refusal(self, limit: str) -> Overloaded:
        return Overloaded(f"Overloaded: {limit} {self._work} under way. Nothing was done. Try again in a moment.")
