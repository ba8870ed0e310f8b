"""A selection from a list that comes in pages."""

import copy
from typing import Any

from toolpath.gateway.runs import Exchange, GuardedRun
from toolpath.gateway.selection import Select, rows_in
from toolpath.gateway.text import as_json
from toolpath.query.paths import resolve
from toolpath.running.approval import may_write
from toolpath.running.caveats import default_filters
from toolpath.running.events import RunState
from toolpath.running.executor import Page
from toolpath.running.scans import NextPage, Pages, first_reply, outlook, read_rows
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import with_value
from toolpath_ingest.text.words import nouns


def with_later_pages(result: Any, select: Select, run: GuardedRun) -> tuple[Any, str]:
    """Returns the result with as many rows as the selection needs, and a note if the list goes on beyond them."""
    reads = {id(_value(each)): each for each in run.exchanges if not may_write(each.tool)}
    if id(result) in reads:
        return _paged(reads[id(result)], select, run)
    if isinstance(result, list) and result and select.is_narrowing and not select.path.startswith("["):
        repeated = [reads[id(member)] for member in result if id(member) in reads]
        if len(repeated) == len(result) and all(_is_a_list(each, select) for each in repeated):
            return _joined(repeated, select, run)
    return result, ""


def _is_a_list(exchange: Exchange, select: Select) -> bool:
    value = _value(exchange)
    has_rows = isinstance(value, list) or exchange.tool.metadata.ai_metadata.result_shape == "list"
    return has_rows and rows_in(value, select) is not None


def _joined(repeated: list[Exchange], select: Select, run: GuardedRun) -> tuple[Any, str]:
    """A list that was read for each of several things is one list, or a count would be of the calls."""
    joined: Any = []
    notes = []
    for exchange in repeated:
        whole, note = _paged(exchange, select, run)
        path = rows_in(_value(exchange), select)
        assert path is not None
        joined += resolve(path, whole)
        notes.append(note)
    for key in reversed(select.path.split(".")) if select.path else ():
        joined = {key: joined}
    return joined, " ".join(filter(None, dict.fromkeys(notes)))


def _paged(last: Exchange, select: Select, run: GuardedRun) -> tuple[Any, str]:
    result = _value(last)
    if not (select.is_narrowing or isinstance(last.result, Page)):
        return result, ""  # a whole result shows its own cursor, unless that came in a header
    path = rows_in(result, select if select.is_narrowing else select.model_copy(update={"take": "all"}))
    if path is None:
        return result, ""
    at = f"{path.path.removeprefix('.')}[]"
    if not select.is_about_rows:
        return result, _label(outlook(last.tool, last.arguments, at, last.result))

    calls, note = _lifted(last, select) if select.needs_every_row else ([last.arguments], "")
    wanted = None if select.needs_every_row or select.limit is None else select.skip + select.limit
    seen = 0

    def is_enough(rows: list[Any]) -> bool:
        nonlocal seen
        seen += len(rows)
        return seen >= (wanted or 0)

    state, tool = RunState(calls=[]), last.tool
    first = first_reply(state, 0, last.arguments, last.result)
    lists = [
        read_rows(Pages(state, 0, tool, each, at, run.execute, first), is_enough if wanted else None)
        if each == last.arguments
        else read_rows(Pages(state, 0, tool, each, at, run.execute))
        for each in calls
    ]
    rows = lists[0] if len(lists) == 1 else list({as_json(row): row for each in lists for row in each}.values())
    if wanted and seen >= wanted:
        end = run.exchanges[-1] if len(rows) > len(resolve(path, result)) else last
        is_whole = outlook(tool, end.arguments, at, end.result).has_more is False
        note = "" if is_whole else "The list may go on. `count` is of the rows that were read."
    whole = copy.deepcopy(result)
    resolve(path, whole)[:] = rows
    return whole, note


def _label(ahead: NextPage) -> str:
    if ahead.has_more is False:
        return ""
    how = f"For the next, add {as_json(ahead.change)}. " if ahead.change else ""
    return f'This {"is" if ahead.has_more else "may be"} one page. {how}"take": "all" reads them all.'


def _lifted(last: Exchange, select: Select) -> tuple[list[Json], str]:
    """Returns the calls that hold the selection's rows, and a note on the default filters.

    A filter on what the selection asks about is lifted. Any other stays, as part of what the call means.
    """
    tool, calls, notes = last.tool, [last.arguments], []
    asked = set(nouns(f"{as_json([*select.tests.values()])} {select.grouping}"))
    for place, values in default_filters(tool, last.arguments):
        written = " and ".join(map(as_json, values))
        if asked.isdisjoint(nouns(tool.metadata.facts.parameters[place].filters or place)):
            notes.append(f"Some rows are hidden unless `{place}` is {written}.")
        else:
            calls = [with_value(each, place, value, tool.parameters) for each in calls for value in values]
            notes.append(f"The list was read with `{place}` as {written}, since its default hides rows.")
    return calls, " ".join(notes)


def _value(exchange: Exchange) -> Any:
    return exchange.result.value if isinstance(exchange.result, Page) else exchange.result
