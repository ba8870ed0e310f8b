"""Calls a tool that must run as a task (MCP 2025-11-25), for which the SDK has only the types."""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio
from mcp import MCPError, types
from pydantic import TypeAdapter

from toolpath_ingest.model import Json

_JSON: TypeAdapter[Json] = TypeAdapter(Json)
_CANCEL_SECONDS = 2


async def call_as_task(message: Any, call_next: Any, on_start: Callable[[], object]) -> Json:
    """Returns the task's result, as the reply to a `tools/call` that passes through the SDK's middleware."""
    reply: Json = await call_next(replace(message, params={**message.params, "task": {}}))
    if "task" not in reply:  # the server made the call at once
        return reply
    on_start()
    session, task = message.context, types.GetTaskRequestParams.model_validate(reply["task"]).task_id
    try:
        # The server answers when the task has ended, and sends its questions meanwhile.
        waiting = types.GetTaskPayloadRequest(params=types.GetTaskPayloadRequestParams(task_id=task))
        result: Json = await session.send_request(waiting, _JSON)
    except anyio.get_cancelled_exc_class():
        cancelling = types.CancelTaskRequest(params=types.CancelTaskRequestParams(task_id=task))
        with anyio.move_on_after(_CANCEL_SECONDS, shield=True), contextlib.suppress(MCPError):
            await session.send_request(cancelling, _JSON)
        raise
    return result
