"""Hands an upstream server's progress and questions on to the client whose call it serves."""

import asyncio
import contextlib
import queue
import secrets
import threading
from collections.abc import Callable
from typing import Any

from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp.types import CallToolResult, ElicitRequest, ElicitResult, InputRequiredResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json

Context = ServerRequestContext[Any, Any]

_STATE = "upstream:"
_ANSWER_SECONDS = 600  # as long as the SDK accepts a request's state


def can_ask(context: Context | None, mode: str = "form") -> bool:
    """Whether the client has elicitation in this mode, and there is a way to reach it."""
    capabilities = context.session.client_capabilities if context else None
    if context is None or capabilities is None or (modes := capabilities.elicitation) is None:
        return False
    has_mode = modes.url is not None if mode == "url" else modes.form is not None or modes.url is None
    return has_mode and (context.session.can_send_request or is_modern(context))


class Conversation:
    """One call of a client. `report` and `ask` are for the thread that makes it. `left` is set when nobody waits."""

    def __init__(self, context: Context | None, caller: str) -> None:
        self.context = context
        self.caller = caller
        self.left = threading.Event()
        self.questions: asyncio.Queue[ElicitRequest] = asyncio.Queue()
        self.answers: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self._loop = asyncio.get_running_loop()
        self._before = self._last = 0.0

    @property
    def on_question(self) -> Callable[[Json], Json | None] | None:
        """Over HTTP, the next client of the same upstream session may have elicitation though this one has none."""
        return self.ask if can_ask(self.context) or (self.context and self.context.request) else None

    def report(self, progress: float, total: float | None, message: str | None) -> None:
        self._check_client()
        if self._before + progress < self._last:  # a later step counts from the start, and progress must rise
            self._before = self._last
        self._last = self._before + progress
        if self.context:
            sending = self.context.session.report_progress(self._last, total and self._before + total, message)
            asyncio.run_coroutine_threadsafe(sending, self._loop).result()

    def ask(self, params: Json) -> Json | None:
        """The person's answer, or None if this client cannot be asked."""
        if not can_ask(self.context, params["mode"]):
            return None
        if params["mode"] == "url":
            params = {"elicitationId": secrets.token_hex(8)} | params  # which only clients before 2026 need
        with self._turn, contextlib.suppress(queue.Empty):  # a run's threads ask one at a time
            self._check_client()
            self._loop.call_soon_threadsafe(self.questions.put_nowait, ElicitRequest.model_validate({"params": params}))
            answer = self.answers.get(timeout=_ANSWER_SECONDS)
            self._check_client()
            return answer
        self.left.set()
        raise RunError("request", "abandoned", "Nobody answered the tool's question, so the call was cancelled.")

    def leave(self) -> None:
        self.left.set()
        self.answers.put(None)

    def _check_client(self) -> None:
        if self.left.is_set():
            raise RunError("request", "abandoned", "The client left, so the call was cancelled.")


class Conversations:
    """A client of 2026 gets a question as its call's result, and calls again with the answer. The work waits here."""

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[Conversation, asyncio.Future[CallToolResult]]] = {}

    async def resumed(self, context: Context | None, caller: str) -> CallToolResult | InputRequiredResult | None:
        """What follows the answer that this request brings. None if it is a new call."""
        params = (context.params if context else None) or {}
        if not (state := params.get("requestState") or "").startswith(_STATE):
            return None
        if state not in self._waiting or self._waiting[state][0].caller != caller:
            raise InputError("The call that asked this question has ended. It was not made again.")
        talk, work = self._waiting.pop(state)
        talk.context = context
        talk.answers.put_nowait((params.get("inputResponses") or {}).get("question") or {"action": "cancel"})
        return await self.follow(talk, work)

    async def follow(
        self, talk: Conversation, work: "asyncio.Future[CallToolResult]"
    ) -> CallToolResult | InputRequiredResult:
        """The work's result, or the question that it waits on."""
        state = _STATE + secrets.token_urlsafe()
        try:
            while question := await _next_question(talk, work):
                assert talk.context is not None
                if is_modern(talk.context):
                    self._waiting[state] = talk, work
                    asyncio.get_running_loop().call_later(_ANSWER_SECONDS, self._waiting.pop, state, None)
                    return InputRequiredResult(input_requests={"question": question}, request_state=state)
                talk.answers.put_nowait(await answer_to(question, talk.context))
            return work.result()
        finally:
            if state not in self._waiting:
                talk.leave()
                work.cancel()


async def _next_question(talk: Conversation, work: "asyncio.Future[Any]") -> ElicitRequest | None:
    question = asyncio.ensure_future(talk.questions.get())
    try:
        await asyncio.wait([work, question], return_when=asyncio.FIRST_COMPLETED)
        return None if work.done() else question.result()
    finally:
        question.cancel()


async def answer_to(question: ElicitRequest, context: Context) -> Json | None:
    related = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        return (await context.session.send_request(question, ElicitResult, metadata=related)).model_dump()
    except MCPError:
        return None


def is_modern(context: Context) -> bool:
    return context.session.protocol_version in MODERN_PROTOCOL_VERSIONS
