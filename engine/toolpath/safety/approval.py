"""Whether a call that may write has the approval that it needs."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from toolpath.query.call import Call
from toolpath_cypher.errors import ReturnableError
from toolpath_ingest.model import KEY_CONFIDENCE, ToolSchema

Approval = bool | Callable[[Call], bool]

_NAMES_SHOWN = 20
_LONGEST_KEY = 120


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


def approval_request(tool: ToolSchema, calls: Sequence[Call], touched: Sequence[str]) -> str:
    """What a person is asked: the things that the calls touch by name and count, or else the keys that they hold."""
    deed = f"{tool.operation} {'writes' if tool.effect == 'write' else 'may write'}"
    if len(calls) > 1:
        deed += f", in {len(calls)} calls"
    if touched:
        items = "1 item" if len(touched) == 1 else f"{len(touched)} items"
        deed += f". It touches {items}: {_listed(touched)}"
    elif keys := list(dict.fromkeys(key for call in calls for key in _keys_in(tool, call))):
        deed += f", with {_listed(keys)}"
    return f"{deed}. Run it?"


def _keys_in(tool: ToolSchema, call: Call) -> Iterator[str]:
    """The arguments that say which things are meant. They are quoted, so that none can pass for the question."""
    inputs = [each for each in tool.metadata.api_contract.consumes if each.role != "auth"]
    keys = {each.name for each in inputs if each.location == "path" or each.confidence >= KEY_CONFIDENCE}
    for name, value in call.arguments.items():
        if name in keys:
            text = json.dumps(value, default=str, ensure_ascii=False)
            yield f"{name}={text[:_LONGEST_KEY]}{'...' * (len(text) > _LONGEST_KEY)}"


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + rest
