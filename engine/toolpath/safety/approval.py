"""Whether a call that may write has the approval that it needs."""

from collections.abc import Callable, Iterable, Sequence

from toolpath.calls.call import Call
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import ToolSchema

Approval = bool | Callable[[Call], bool]

_NAMES_SHOWN = 20


def may_write(tool: ToolSchema) -> bool:
    """A tool of unknown effect counts as one that writes."""
    return tool.effect != "read"


def decision(tool: ToolSchema, calls: Sequence[Call], approve: Approval) -> bool | None:
    """Whether these calls of one tool go ahead. None means that a person has yet to say."""
    if not may_write(tool) or approve is True:
        return True
    return all(map(approve, calls)) if callable(approve) else None


def refuse_writes(tools: Iterable[ToolSchema]) -> None:
    """For a way in where nobody can be asked, and writes are off."""
    for tool in tools:
        if may_write(tool):
            raise ReturnableError("WritesOff", f"{tool.name} may change data, and writes are not allowed here.")


def approval_request(tool: ToolSchema, calls: int, touched: Sequence[str]) -> str:
    """What a person is asked, with the things that the calls touch by name and count."""
    deed = f"{tool.operation} {'writes' if tool.effect == 'write' else 'may write'}"
    if calls > 1:
        deed += f", in {calls} calls"
    if touched:
        rest = f" and {len(touched) - _NAMES_SHOWN} more" if len(touched) > _NAMES_SHOWN else ""
        items = "1 item" if len(touched) == 1 else f"{len(touched)} items"
        deed += f". It touches {items}: {', '.join(touched[:_NAMES_SHOWN])}{rest}"
    return f"{deed}. Run it?"
