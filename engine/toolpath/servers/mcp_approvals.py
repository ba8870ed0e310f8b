"""Asks the person at an MCP client to approve a write. The answer comes through elicitation, never a tool call."""

from collections.abc import Awaitable, Callable

from mcp.types import CallToolResult, ElicitRequest, ElicitRequestFormParams, InputRequiredResult

from toolpath.gateway.waiting import APPROVAL, PersonNeeded
from toolpath.running.approval import yes_or_no
from toolpath.servers.mcp_relaying import Context, answer_to, is_modern
from toolpath_ingest.model import Json

Result = CallToolResult | InputRequiredResult

_MOST_ASKED = 3
# Some clients accept a form with no fields unasked, so the person has to say yes in one.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Make this write"}},
    "required": ["approve"],
}


async def with_approvals(
    context: Context | None,
    call: Callable[[], Awaitable[Result]],
    decide: Callable[[str, bool | None], Awaitable[Result]],
) -> Result:
    """The call's result. A client of 2026 gets each question as a result, and may bring the answer to any replica."""
    params = (context.params if context else None) or {}
    write, _, count = (params.get("requestState") or "").partition(" ")  # the SDK has checked its seal
    asked, answer = 0, (params.get("inputResponses") or {}).get("approval")
    if write.startswith(APPROVAL):
        asked = int(count)
    while True:
        try:
            verdict = _verdict(answer)
            return await (
                decide(write, False if asked >= _MOST_ASKED and not verdict else verdict) if asked else call()
            )
        except PersonNeeded as needed:
            asked, write = asked + 1 if needed.write.id == write else 1, needed.write.id
            question = ElicitRequest(
                params=ElicitRequestFormParams(message=needed.write.question, requested_schema=_FORM)
            )
        assert context is not None
        if is_modern(context):
            return InputRequiredResult(input_requests={"approval": question}, request_state=f"{write} {asked}")
        answer = await answer_to(question, context)


def _verdict(answer: Json | None) -> bool | None:
    if answer is None or answer.get("action") != "accept":
        return None if answer is None else False
    return yes_or_no((answer.get("content") or {}).get("approve"))
