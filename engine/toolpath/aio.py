"""A catalog for async code. Each method runs in a thread, so the event loop never waits."""

import asyncio
import functools
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from toolpath.running.events import Event

if TYPE_CHECKING:
    from toolpath.catalog import Catalog

P = ParamSpec("P")
T = TypeVar("T")


def _threaded(method: Callable[P, T]) -> Callable[P, Awaitable[T]]:
    @functools.wraps(method)
    async def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, *args, **kwargs)

    return call


class AsyncCatalog:
    def __init__(self, catalog: "Catalog") -> None:
        self.ingest = _threaded(catalog.ingest)
        self.impact = _threaded(catalog.impact)
        self.probe = _threaded(catalog.probe)
        self.study = _threaded(catalog.study)
        self.observe = _threaded(catalog.observe)
        self.forget = _threaded(catalog.forget)
        self.map = _threaded(catalog.map)
        self.apply_map = _threaded(catalog.apply_map)
        self.sources = _threaded(catalog.sources)
        self.readiness = _threaded(catalog.readiness)
        self.tools = _threaded(catalog.tools)
        self.tool = _threaded(catalog.tool)
        self.search = _threaded(catalog.search)
        self.overview = _threaded(catalog.overview)
        self.select = _threaded(catalog.select)
        self.plan = _threaded(catalog.plan)
        self.resolve = _threaded(catalog.resolve)
        self.query = _threaded(catalog.query)
        self.refract = _threaded(catalog.refract)
        self.save_plan = _threaded(catalog.save_plan)
        self.remove_plan = _threaded(catalog.remove_plan)
        self._run = _threaded(catalog.run)

    async def run(self, *args: Any, **kwargs: Any) -> AsyncIterator[Event]:
        """The events of `Catalog.run`."""
        run = await self._run(*args, **kwargs)
        while event := await asyncio.to_thread(next, run, None):
            yield event
