"""Reads a lookup's list to its end. Every page is kept in the run's state, so a resumed run sees the same items."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from toolpath.query.paths import resolve
from toolpath.query.references import Reference
from toolpath.query.selecting import fingerprint
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.paging import LastPage
from toolpath_cypher.errors import RunError
from toolpath_ingest.model import Json, ToolSchema

MAX_PAGES = 50
_PAGES_AGAIN = 10  # most such lists are read for a thing that does not exist

Send = Callable[[ToolSchema, Json], Any]
Ending = Literal["whole", "enough", "limit", "stuck"]  # stuck: the result says that there is more, but not how


@dataclass(frozen=True)
class Lookup:
    """One call of a finished step, and the path to the list in its result."""

    step: int
    call: int
    tool: ToolSchema
    arguments: Json
    result: Any
    path: Reference
    is_second_try: bool = False  # no step made this call, so its first page is kept with the later ones

    @property
    def tag(self) -> int | str:
        return f"{self.call} again" if self.is_second_try else self.call

    @property
    def key(self) -> str:
        return f"{self.step}.{self.tag}"


def read_list(
    state: RunState, lookup: Lookup, send: Send, is_enough: Callable[[list[Any]], bool], limit: int = MAX_PAGES
) -> tuple[list[Any], Ending]:
    """`is_enough` is given each page's new items in turn."""
    members = list(resolve(lookup.path, lookup.result))
    seen = set(map(fingerprint, members))
    last, enough = LastPage(lookup.tool, lookup.arguments, lookup.result, members[:]), is_enough(members)
    stored = _stored(state, lookup)[1:] if lookup.is_second_try else _stored(state, lookup)
    for number in range(limit + 1):
        if number < len(stored):
            page = stored[number]
        elif lookup.key in state.whole_lists:
            return members, "whole"
        elif enough:
            return members, "enough"
        elif (arguments := _following(state, lookup, last)) is None:
            if last.promises_more:
                return members, "stuck"
            break
        elif number + 1 >= limit:
            return members, "limit"
        else:
            page = _fetch(state, lookup, arguments, send)
        may_repeat = last.may_repeat
        last = LastPage(lookup.tool, page["arguments"], page["result"], _members(lookup.path, page["result"]))
        fresh = [member for member in last.members if fingerprint(member) not in seen]
        if not fresh and not may_repeat and (last.members or not last.promises_more):
            if last.promises_more:  # it ignores what was sent
                return members, "stuck"
            break
        seen.update(map(fingerprint, fresh))
        members += fresh
        enough = is_enough(fresh) or enough
    state.whole_lists.append(lookup.key)
    return members, "whole"


def read_again(state: RunState, lookup: Lookup, arguments: Json, send: Send) -> list[Any] | None:
    """The whole list under other arguments. None if it is too long, or the server will not give it."""
    again = replace(lookup, arguments=arguments, is_second_try=True)
    try:
        stored = _stored(state, again)
        first = stored[0] if stored else _fetch(state, again, arguments, send)
        if not _members(lookup.path, first["result"]):
            return None
        members, ending = read_list(state, replace(again, result=first["result"]), send, lambda _: False, _PAGES_AGAIN)
    except RunError:
        return None
    return members if ending == "whole" else None


def _stored(state: RunState, lookup: Lookup) -> list[Json]:
    return [page for page in state.later_pages.get(lookup.step, []) if page.get("call", 0) == lookup.tag]


def _following(state: RunState, lookup: Lookup, last: LastPage) -> Json | None:
    """Once a transport has named a next page, as HTTP does in `Link`, its silence ends the list."""
    change = state.next_pages[lookup.key] if lookup.key in state.next_pages else last.next_arguments()
    arguments = last.arguments | (change or {})
    return None if arguments == last.arguments else arguments


def _fetch(state: RunState, lookup: Lookup, arguments: Json, send: Send) -> Json:
    try:
        result = send(lookup.tool, arguments)
    except RunError as error:
        if error.status != 404 or lookup.key in state.next_pages:
            raise
        result = None  # some APIs have no page after the last
    if isinstance(result, Page):
        result, state.next_pages[lookup.key] = result.value, result.next_arguments
    elif lookup.key in state.next_pages:
        state.next_pages[lookup.key] = {}
    page = {"arguments": arguments, "result": result, "call": lookup.tag}
    state.later_pages.setdefault(lookup.step, []).append(page)
    return page


def _members(path: Reference, page: Any) -> list[Any]:
    try:
        members = resolve(path, page)
    except RunError:
        return []
    return members if isinstance(members, list) else []
