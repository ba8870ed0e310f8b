"""Elicitation: asks an MCP client's user to approve a write, and relays an upstream server's questions and progress.

A client of the 2026 protocol gets a question as its call's result, and calls again with the answer. An older one is
asked in its session.
"""

import asyncio
import contextlib
import queue
import secrets
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from mcp.types import CallToolResult, ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolpath.gateway.waiting import APPROVAL_PREFIX, PersonNeeded
from toolpath.running.approval import yes_or_no
from toolpath_cypher.errors import InputError, RunError
from toolpath_ingest.model import Json

Context = ServerRequestContext[Any, Any]
Result = CallToolResult | InputRequiredResult

_UPSTREAM = "upstream:"  # the state prefix of a call that waits for the answer to its upstream server's question
_ANSWER_SECONDS = 600  # as long as the SDK accepts a request's state
_MAX_ATTEMPTS = 3
# Some clients accept an empty form without asking, so the form has a field that the user must set.
_APPROVAL_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Make this write"}},
    "required": ["approve"],
}


def can_ask(context: Context | None, mode: str = "form") -> bool:
    """Returns whether the client supports elicitation in this mode, and can be reached."""
    capabilities = context.session.client_capabilities if context else None
    if context is None or capabilities is None or (modes := capabilities.elicitation) is None:
        return False
    has_mode = modes.url is not None if mode == "url" else modes.form is not None or modes.url is None
    return has_mode and (context.session.can_send_request or _is_modern(context))


def _is_modern(context: Context) -> bool:
    return context.session.protocol_version in MODERN_PROTOCOL_VERSIONS


def _state_and_answer(context: Context | None, key: str) -> tuple[str, Json | None]:
    """Returns the state and the answer in a repeated call. The SDK has already verified the state."""
    params = (context.params if context else None) or {}
    return params.get("requestState") or "", (params.get("inputResponses") or {}).get(key)


async def _ask_in_session(question: ElicitRequest, context: Context) -> Json | None:
    related = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        return (await context.session.send_request(question, ElicitResult, metadata=related)).model_dump()
    except MCPError:
        return None


async def with_approvals(
    context: Context | None,
    call: Callable[[], Awaitable[Result]],
    decide: Callable[[str, bool | None], Awaitable[Result]],
) -> Result:
    """Returns the call's result. An approval comes only by elicitation, never by a tool call, and to any replica."""
    state, answer = _state_and_answer(context, "approval")
    write, _, count = state.partition(" ")
    asked = int(count) if write.startswith(APPROVAL_PREFIX) else 0
    while True:
        try:
            return await (decide(write, _verdict(answer, asked)) if asked else call())
        except PersonNeeded as needed:
            asked, write = asked + 1 if needed.write.id == write else 1, needed.write.id
            form = ElicitRequestFormParams(message=needed.write.question, requested_schema=_APPROVAL_FORM)
        assert context is not None
        question = ElicitRequest(params=form)
        if _is_modern(context):
            return InputRequiredResult(input_requests={"approval": question}, request_state=f"{write} {asked}")
        answer = await _ask_in_session(question, context)


def _verdict(answer: Json | None, asked: int) -> bool | None:
    """Returns whether the person approved, or None if they are to be asked again."""
    if answer is not None and answer.get("action") != "accept":
        return False
    verdict = yes_or_no(((answer or {}).get("content") or {}).get("approve"))
    return bool(verdict) if asked >= _MAX_ATTEMPTS else verdict


class ClientCall:
    """Connects one client call to the worker thread that makes it, which uses `report` and `ask`."""

    def __init__(self, context: Context | None, caller: str, waiting: dict[str, "ClientCall"]) -> None:
        """`waiting` has the server's calls that wait for a client's answer, by their state."""
        self.context, self.caller, self.abandoned = context, caller, threading.Event()
        self._waiting = waiting
        self._questions: asyncio.Queue[ElicitRequest | None] = asyncio.Queue()  # None: the work has ended
        self._answers: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
        self._turn = threading.Lock()
        self._loop = asyncio.get_running_loop()
        self._before = self._last = 0.0

    async def run(self, start: Callable[[], "asyncio.Future[CallToolResult]"], may_answer: bool) -> Result:
        """Starts the work, or resumes the work that this request answers. Returns its result or next question."""
        state, answer = _state_and_answer(self.context, "question")
        if not (may_answer and state.startswith(_UPSTREAM)):
            self._work = start()
            self._work.add_done_callback(lambda _: self._questions.put_nowait(None))
            return await self._follow()
        if state not in self._waiting or self._waiting[state].caller != self.caller:
            raise InputError("The call that asked this question has ended. It was not made again.")
        return await self._waiting.pop(state).resume(self.context, answer or {"action": "cancel"})

    async def resume(self, context: Context | None, answer: Json) -> Result:
        self.context = context
        self._answers.put(answer)
        return await self._follow()

    async def _follow(self) -> Result:
        state = None
        try:
            while (question := await self._questions.get()) and not self._work.done():
                assert self.context is not None
                if _is_modern(self.context):
                    self._waiting[state := _UPSTREAM + secrets.token_urlsafe()] = self
                    self._loop.call_later(_ANSWER_SECONDS, self._waiting.pop, state, None)
                    return InputRequiredResult(input_requests={"question": question}, request_state=state)
                self._answers.put(await _ask_in_session(question, self.context))
            return self._work.result()
        finally:
            if state is None:
                self.abandoned.set()
                self._answers.put(None)
                self._work.cancel()

    @property
    def on_question(self) -> Callable[[Json], Json | None] | None:
        """Over HTTP there is always a handler, since a later client of the same upstream session may need one."""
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
        """Returns the person's answer, or None if this client cannot be asked."""
        if not can_ask(self.context, params["mode"]):
            return None
        if params["mode"] == "url":
            params = {"elicitationId": secrets.token_hex(8)} | params  # which only clients before 2026 need
        question = ElicitRequest.model_validate({"params": params})
        with self._turn, contextlib.suppress(queue.Empty):  # a run's threads ask one at a time
            self._check_client()
            self._loop.call_soon_threadsafe(self._questions.put_nowait, question)
            answer = self._answers.get(timeout=_ANSWER_SECONDS)
            self._check_client()
            return answer
        self.abandoned.set()
        raise RunError("request", "abandoned", "Nobody answered the tool's question, so the call was cancelled.")

    def _check_client(self) -> None:
        if self.abandoned.is_set():
            raise RunError("request", "abandoned", "The client disconnected, so the call was cancelled.")
