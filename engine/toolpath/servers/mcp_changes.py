"""Sends `tools/list_changed` when the config is reloaded, or when any process changes the catalog."""

import asyncio
import contextlib
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ServerEvent, ToolsListChanged

from toolpath.weights.gateway import WATCH_SECONDS
from toolpath_cypher.errors import ToolpathError

_SESSIONS = 2000  # the SDK does not say when one ends, so the oldest are dropped
_SEND_SECONDS = 5.0


class ChangeNotifier(InMemorySubscriptionBus):
    """Clients of the 2026 protocol subscribe to this bus. Older ones are notified in their sessions."""

    def __init__(self, state: Callable[[], object]) -> None:
        super().__init__()
        self._read_state = state
        self._sessions: deque[ServerSession] = deque(maxlen=_SESSIONS)
        self._subscribers = 0
        self._watching: asyncio.Task[None] | None = None

    def subscribe(self, listener: Callable[[ServerEvent], None]) -> Callable[[], None]:
        stop = super().subscribe(listener)
        self._subscribers += 1
        self._watch()

        def unsubscribe() -> None:
            stop()
            self._subscribers -= 1

        return unsubscribe

    async def middleware(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        can_be_notified = ctx.request is None or ctx.session.can_send_request
        if ctx.method == "initialize" and can_be_notified and isinstance(result, dict):
            result["capabilities"]["tools"] = {"listChanged": True}
            self._sessions.append(ctx.session)
            self._watch()
        return result

    @contextlib.asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if self._watching:
                self._watching.cancel()

    def _watch(self) -> None:
        if self._watching is None or self._watching.done():
            self._watching = asyncio.create_task(self._poll())

    async def _poll(self) -> None:
        known = await self._state(None)
        while self._subscribers or self._sessions:
            await asyncio.sleep(WATCH_SECONDS)
            if (state := await self._state(known)) != known:
                known = state
                await self.publish(ToolsListChanged())
                sends = (asyncio.wait_for(each.send_tool_list_changed(), _SEND_SECONDS) for each in self._sessions)
                await asyncio.gather(*sends, return_exceptions=True)

    async def _state(self, known: object) -> object:
        try:
            return await asyncio.to_thread(self._read_state)
        except ToolpathError:
            return known
