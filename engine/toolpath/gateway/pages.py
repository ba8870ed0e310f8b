"""A selection from a list that comes in pages."""

import copy
import re
from typing import Any

from toolpath.gateway.passage import Exchange, Passage
from toolpath.gateway.selecting import rows_in
from toolpath.gateway.selection import Select
from toolpath.gateway.text import as_json
from toolpath.query.paths import resolve
from toolpath.query.references import Reference
from toolpath.reading.pages import CURSORS
from toolpath.running.approval import may_write
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.lists import MAX_PAGES, Lookup, read_list
from toolpath.running.paging import LastPage
from toolpath_ingest.text.words import words

_HIDDEN_END = "This is one page: the selection leaves out the cursor, such as pageInfo { hasNextPage endCursor }."


def with_later_pages(result: Any, select: Select, passage: Passage) -> tuple[Any, str]:
    """The result with as many rows as the selection needs, and a note if the list goes on beyond them."""
    reads = {id(_value(each)): each for each in passage.exchanges if not may_write(each.tool)}
    if passage.exchanges and reads.get(id(result)) is passage.exchanges[-1]:
        return _paged(passage.exchanges[-1], select, passage)
    if isinstance(result, list) and result and select.is_narrowing and not select.path.startswith("["):
        repeated = [reads[id(member)] for member in result if id(member) in reads]
        if len(repeated) == len(result) and all(_is_a_list(each, select) for each in repeated):
            return _joined(repeated, select, passage)
    return result, ""


def _is_a_list(exchange: Exchange, select: Select) -> bool:
    value = _value(exchange)
    has_rows = isinstance(value, list) or exchange.tool.metadata.ai_metadata.result_shape == "list"
    return has_rows and rows_in(value, select) is not None


def _joined(repeated: list[Exchange], select: Select, passage: Passage) -> tuple[Any, str]:
    """A list that was read for each of several things is one list, or a count would be of the calls."""
    rows: list[Any] = []
    notes = []
    for exchange in repeated:
        whole, note = _paged(exchange, select, passage)
        path = rows_in(_value(exchange), select)
        assert path is not None
        rows += resolve(path, whole)
        notes.append(note)
    joined: Any = rows
    for key in reversed(select.path.split(".")) if select.path else ():
        joined = {key: joined}
    return joined, " ".join(filter(None, dict.fromkeys(notes)))


def _paged(last: Exchange, select: Select, passage: Passage) -> tuple[Any, str]:
    result = _value(last)
    following = last.result.next_arguments if isinstance(last.result, Page) else None
    path = rows_in(result, select) if select.is_narrowing else None
    if path is None:
        return result, f"This is one page. For the next, add {as_json(following)}." if following else ""
    page = LastPage(last.tool, last.arguments, result, resolve(path, result))
    if not (following or page.next_arguments() or page.promises_more):
        return result, _HIDDEN_END if _may_hide_its_end(last) else ""
    if not select.is_about_rows:  # picking fields leaves out the cursor, which alone showed that there is more
        return result, 'This is one page. "take": "all" reads them all.'

    wanted = None if select.needs_every_row or select.limit is None else select.skip + select.limit
    seen = 0

    def is_enough(members: list[Any]) -> bool:
        nonlocal seen
        seen += len(members)
        return wanted is not None and seen >= wanted

    state = RunState(calls=[], next_pages={} if following is None else {"0.0": following})
    rows, ending = read_list(state, Lookup(0, 0, last.tool, last.arguments, result, path), passage.execute, is_enough)
    notes = {
        "whole": "",
        "enough": "The list may go on. `count` is of the rows that were read.",
        "limit": f"Only the first {MAX_PAGES} pages were read. Narrow the call, or ask for larger pages.",
        "stuck": "The list goes on, and the tool does not say how to get the rest.",
    }
    return _with_rows(result, path, rows), notes[ending]


def _may_hide_its_end(exchange: Exchange) -> bool:
    """A GraphQL result has a cursor only if the caller's own selection asks for it."""
    selection = exchange.arguments.get((exchange.tool.metadata.graphql or {}).get("selection_parameter", ""))
    takes_cursor = any(" ".join(words(name)) in CURSORS for name in exchange.tool.parameters["properties"])
    return bool(selection) and takes_cursor and not re.search("pageInfo|cursor|next", str(selection), re.IGNORECASE)


def _value(exchange: Exchange) -> Any:
    return exchange.result.value if isinstance(exchange.result, Page) else exchange.result


def _with_rows(result: Any, path: Reference, rows: list[Any]) -> Any:
    whole = copy.deepcopy(result)
    resolve(path, whole)[:] = rows
    return whole
