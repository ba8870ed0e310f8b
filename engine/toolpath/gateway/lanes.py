"""Separate threads for separate kinds of work, so that slow upstream calls never keep a search waiting."""

import asyncio
import contextvars
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from toolpath_cypher.errors import ToolpathError

T = TypeVar("T")


class Overloaded(ToolpathError):
    """The work was not started, so it is safe to send again."""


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

    def _leave(self, caller: str) -> None:
        with self._lock:
            self._taken -= Counter([caller])

    def _refusal(self, limit: str) -> Overloaded:
        return Overloaded(f"Overloaded: {limit} {self._work} under way. Nothing was done. Try again in a moment.")
