"""One session with an MCP server, which any number of threads share."""

import contextlib
import queue
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from anyio.from_thread import start_blocking_portal
from anyio.lowlevel import checkpoint

from toolpath.running.mcp.relay import OnProgress
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.model import Json
from toolpath_ingest.readers.mcp import McpServer, connect, explained, transport_to
from toolpath_ingest.readers.mcp_transports import STATUSES

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult

_SETTLING_TURNS = 20  # of the event loop: the end of a pipe takes several to reach the session


@dataclass
class ToolCall:
    """`timeout` starts again with each report of progress, up to `max_timeout`. `statuses` fills as HTTP answers."""

    name: str
    arguments: Json
    timeout: float
    max_timeout: float
    on_progress: OnProgress | None
    statuses: list[int] = field(default_factory=list)


class Connection:
    """The session lives on an event loop in a thread of its own. Opening it may raise HandshakeError."""

    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._transport = transport_to(server)
        self._has_ended = False
        with contextlib.ExitStack() as stack:
            self._portal = stack.enter_context(start_blocking_portal())
            self._client = stack.enter_context(self._portal.wrap_async_context_manager(self._session()))
            self._stack = stack.pop_all()

    @property
    def is_lost(self) -> bool:
        return self._has_ended or self._transport.is_lost

    def settle(self) -> None:
        """Let the session take in what has already arrived, such as the end of a server that died a moment ago."""

        async def turn() -> None:
            for _ in range(_SETTLING_TURNS):
                await checkpoint()

        with contextlib.suppress(RuntimeError):  # its loop has ended
            self._portal.call(turn)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # a server that died cannot be closed cleanly
            self._stack.close()

    def why_lost(self, error: Exception) -> str:
        return explained(error, self._server, self._transport)

    def call(self, call: ToolCall) -> "CallToolResult":
        """Wait for the result. Whatever ends the wait early, a TimeoutError too, cancels this call and no other."""
        reports: queue.SimpleQueue[tuple[float, float | None, str | None] | None] = queue.SimpleQueue()

        async def report(progress: float, total: float | None, message: str | None) -> None:
            reports.put((progress, total, message))

        async def send() -> "CallToolResult":
            STATUSES.set(call.statuses)
            with private_urls():
                return await self._client.call_tool(call.name, call.arguments, progress_callback=report)

        deadline = time.monotonic() + call.max_timeout
        pending = self._portal.start_task_soon(send)
        pending.add_done_callback(lambda _: reports.put(None))
        try:
            while (left := deadline - time.monotonic()) > 0:
                try:
                    progress = reports.get(timeout=min(call.timeout, left))
                except queue.Empty:
                    break
                if progress is None:
                    return pending.result()
                if call.on_progress:
                    call.on_progress(*progress)
            raise TimeoutError(f"no answer within {call.timeout if left > call.timeout else call.max_timeout:g} s")
        finally:
            pending.cancel()

    @contextlib.asynccontextmanager
    async def _session(self) -> AsyncIterator["Client"]:
        try:
            async with connect(self._server, self._transport) as client:
                yield client
        finally:
            self._has_ended = True
