"""How a proxy hears what an MCP server says beside a call's value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from toolpath_ingest.model import Json

OnProgress = Callable[[float, float | None, str | None], object]  # progress, total, message
OnQuestion = Callable[[Json], Json | None]  # an elicitation's params to its result, or to None if nobody can be asked


@dataclass
class Relay:
    """`content` has the blocks of the latest reply, result or error, that its value or message does not hold."""

    on_progress: OnProgress | None = None
    on_question: OnQuestion | None = None
    caller: str | None = None
    content: list[Json] = field(default_factory=list)


RELAY: ContextVar[Relay | None] = ContextVar("mcp_relay", default=None)


@contextmanager
def relaying(
    on_progress: OnProgress | None = None, on_question: OnQuestion | None = None, caller: str | None = None
) -> Iterator[Relay]:
    """Hear the MCP calls made in this block. Each function runs in the caller's thread; if it raises, the call ends.

    Blocks with the same `caller` may get each other's questions, where a server does not say which call asks.
    """
    relay = Relay(on_progress, on_question, caller)
    token = RELAY.set(relay)
    try:
        yield relay
    finally:
        RELAY.reset(token)
