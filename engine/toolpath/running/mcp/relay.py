"""How a proxy hears what an MCP server says beside a call's value."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from toolpath_ingest.model import Json

OnProgress = Callable[[float, float | None, str | None], object]  # progress, total, message


@dataclass
class Relay:
    """`content` has the blocks of the latest reply, result or error, that its value or message does not hold."""

    on_progress: OnProgress | None = None
    content: list[Json] = field(default_factory=list)


RELAY: ContextVar[Relay | None] = ContextVar("mcp_relay", default=None)


@contextmanager
def relaying(on_progress: OnProgress | None = None) -> Iterator[Relay]:
    """Hear the MCP calls made in this block. `on_progress` runs in the caller's thread; if it raises, the call ends."""
    relay = Relay(on_progress)
    token = RELAY.set(relay)
    try:
        yield relay
    finally:
        RELAY.reset(token)
