"""Why one reply of a list may not be the whole list: it is a page, or a default filter hides rows."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.scans import outlook
from toolpath.running.scans.replies import with_headers
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import members_of, values_at
from toolpath_ingest.model.schema import at_path


def default_filters(tool: ToolSchema, arguments: Json) -> Iterator[tuple[str, list[Any]]]:
    """Yields each filter that a call leaves at a default which hides rows, with the values that lift it."""
    for place, facts in tool.metadata.facts.parameters.items():
        if facts.widest is not None and not values_at(arguments, place) and at_path(tool.parameters, place) is not None:
            yield place, facts.widest if isinstance(facts.widest, list) else [facts.widest]


def caveats_of(state: RunState, step: int, tool: ToolSchema) -> Iterator[str]:
    """Yields a sentence for each way in which a finished step's replies may lack rows. Nothing is sent."""
    values = state.results[step] if step in state.repeated else [state.results[step]]
    for arguments, value in zip(state.sent[step], values, strict=False):
        reply = with_headers(state, step, arguments, value)
        if (tool.metadata.facts.paging or isinstance(reply, Page)) and (at := _rows_path(tool, value)):
            with suppress(RunError):  # the call succeeded, whatever a scan would make of its reply
                ahead = outlook(tool, arguments, at, reply)
                if ahead.has_more is not False:
                    how = f" For the next, add {json.dumps(ahead.change)}." if ahead.change else ""
                    yield f"This {'is' if ahead.has_more else 'may be'} one page of {tool.name}.{how}"
        for place, widest in default_filters(tool, arguments):
            yield f"Some rows are hidden unless `{place}` is {' and '.join(map(json.dumps, widest))}."


def _rows_path(tool: ToolSchema, value: Any) -> str | None:
    """Returns the path of a reply's rows: as the map says, or else that of its first list."""
    if isinstance(value, list):
        return "[]"
    stated = [each.at for each in tool.metadata.facts.returns or () if each.at.endswith("[]")]
    found = [f"{name}[]" for name, member in members_of(value).items() if isinstance(member, list)]
    return min(stated, key=len) if stated else next(iter(found), None)
