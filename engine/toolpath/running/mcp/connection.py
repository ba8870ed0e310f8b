"""One session with an MCP server, which any number of threads share."""

import asyncio
import contextlib
import queue
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, InvalidStateError
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from http.cookiejar import CookieJar
from typing import TYPE_CHECKING, Any

from anyio.from_thread import start_blocking_portal
from anyio.lowlevel import checkpoint

from toolpath.running.mcp.relay import Relay
from toolpath_ingest.documents.logs import private_urls
from toolpath_ingest.model import Json
from toolpath_ingest.readers.mcp.client import connect, explained, transport_to
from toolpath_ingest.readers.mcp.config import McpServer
from toolpath_ingest.readers.mcp.transports import CALL_COOKIES, STATUSES

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import CallToolResult, ElicitRequestParams, ElicitResult, ErrorData

_SETTLING_TURNS = 20  # of the event loop: the end of a pipe takes several to reach the session
_LINGER_SECONDS = 300  # for which a server may go on with a call that was cancelled


@dataclass(eq=False)
class ToolCall:
    """`timeout` starts again with each report of progress, up to `max_timeout`. `statuses` fills as HTTP answers."""

    source: str
    name: str
    arguments: Json
    timeout: float
    max_timeout: float
    relay: Relay
    cookies: CookieJar
    as_task: bool
    statuses: list[int] = field(default_factory=list)
    is_awaited: bool = True
    has_begun: bool = False  # the server has made a task of it, or asked a question, so it must not be sent again
    # What the waiting thread is to do next. None says that the call has ended.
    inbox: queue.SimpleQueue[Callable[[], object] | None] = field(default_factory=queue.SimpleQueue)


_CALL: ContextVar[ToolCall | None] = ContextVar("mcp_call", default=None)


class Connection:
    """The session lives on an event loop in a thread of its own. Opening it may raise HandshakeError."""

    def __init__(self, server: McpServer, *, takes_questions: bool) -> None:
        self._server = server
        self._takes_questions = takes_questions
        self._calls: set[ToolCall] = set()  # those that the server may be working on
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
        """Lets the session process what has already arrived, such as the exit of a server that just died."""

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
        """Returns the result. Anything that ends the wait early, such as a timeout, cancels only this call."""

        async def report(progress: float, total: float | None, message: str | None) -> None:
            call.inbox.put(lambda: call.relay.on_progress and call.relay.on_progress(progress, total, message))

        async def send() -> "CallToolResult":
            STATUSES.set(call.statuses)
            CALL_COOKIES.set(call.cookies)
            _CALL.set(call)
            self._calls.add(call)
            try:
                with private_urls():
                    return await self._client.call_tool(call.name, call.arguments, progress_callback=report)
            finally:
                if call.is_awaited:
                    self._calls.discard(call)
                else:
                    asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._calls.discard, call)

        deadline = time.monotonic() + call.max_timeout
        pending = self._portal.start_task_soon(send)
        pending.add_done_callback(lambda _: call.inbox.put(None))
        try:
            while (left := deadline - time.monotonic()) > 0:
                try:
                    job = call.inbox.get(timeout=min(call.timeout, left))
                except queue.Empty:
                    break
                if job is None:
                    return pending.result()
                job()
            raise TimeoutError(f"no answer within {call.timeout if left > call.timeout else call.max_timeout:g} s")
        finally:
            call.is_awaited = False
            pending.cancel()

    async def _ask(self, _: object, params: "ElicitRequestParams") -> "ElicitResult | ErrorData":
        """Returns the caller's answer to an elicitation. Over stdio, servers before 2026 do not say which call asks."""
        from mcp.types import INVALID_REQUEST, ElicitResult, ErrorData

        calls = [own] if (own := _CALL.get()) else list(self._calls)
        if len({call.relay.caller or id(call.relay) for call in calls}) != 1:
            return ErrorData(code=INVALID_REQUEST, message="Nobody was asked: the question may be another caller's.")
        for call in calls:
            call.has_begun = True
        call, answer = max(calls, key=lambda call: call.is_awaited), Future[Json | None]()
        question = params.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"meta", "task"})
        question["message"] = f"{call.source} asks: {params.message}"  # so that it cannot pose as the gateway

        def ask() -> None:
            result = None
            try:
                result = call.relay.on_question(question) if call.relay.on_question else None
            finally:
                with contextlib.suppress(InvalidStateError):  # the server has stopped waiting
                    answer.set_result(result)

        call.inbox.put(ask)
        if call.is_awaited and (result := await asyncio.wrap_future(answer)):
            return ElicitResult.model_validate(result)
        return ErrorData(code=INVALID_REQUEST, message=f"The caller's client cannot be asked: {params.message}")

    @contextlib.asynccontextmanager
    async def _session(self) -> AsyncIterator["Client"]:
        try:
            ask = self._ask if self._takes_questions else None
            async with connect(self._server, self._transport, elicitation_callback=ask, middleware=[_tasks]) as client:
                yield client
        finally:
            self._has_ended = True


async def _tasks(message: Any, call_next: Any) -> Any:
    from toolpath.running.mcp.tasks import call_as_task

    call = _CALL.get()
    if message.method != "tools/call" or call is None or not call.as_task:
        return await call_next(message)
    return await call_as_task(message, call_next, partial(setattr, call, "has_begun", True))
