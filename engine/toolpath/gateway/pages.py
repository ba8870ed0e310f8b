"""Reads the further pages that a call's `select` needs, and says when a result may lack rows."""

import copy
from typing import Any

from toolpath.gateway.results.binding import RowType
from toolpath.gateway.results.cache import ResultOrigin
from toolpath.gateway.results.selection import Select, rows_path, value_at
from toolpath.gateway.runs import Exchange, GuardedRun
from toolpath.gateway.text import as_json
from toolpath.query.columns import present
from toolpath.query.items import Item
from toolpath.running.approval import may_write
from toolpath.running.caveats import default_filters
from toolpath.running.events import RunState
from toolpath.running.lookups import enough_for
from toolpath.running.naming import RowNames
from toolpath.running.scans import UNSENT, Pages, first_reply, outlook, read_rows
from toolpath_ingest.model import Json
from toolpath_ingest.model.paths import values_at, with_value
from toolpath_ingest.text.words import nouns


def with_needed_pages(result: Any, select: Select, run: GuardedRun) -> tuple[Any, ResultOrigin]:
    """Returns the result with as many rows as the selection needs, and what is known of those rows."""
    reads = {id(each.value): each for each in run.exchanges if not may_write(each.tool)}
    if (read := reads.get(id(result))) is not None:
        caveat = run.caveat()
        if select.selects_rows and (path := rows_path(result, select)) is not None:
            rows, caveat = _scan(read, path, select, run)
            result = copy.deepcopy(result)
            value_at(result, path)[:] = rows
        return result, ResultOrigin(caveat, _row_type(read, run))
    if isinstance(result, list) and result and select.is_narrowing and all(id(each) in reads for each in result):
        repeated = [reads[id(each)] for each in result]
        if all(_is_list(each) and rows_path(each.value, select) is not None for each in repeated):
            return _concatenated(repeated, select, run)
    return result, ResultOrigin(run.caveat())


def _row_type(read: Exchange, run: GuardedRun) -> RowType | None:
    """Returns the type of a tool's outermost list, unless that mixes several entities."""
    lists = [each for each in read.tool.metadata.facts.returns or () if each.at.count("[") == 1 and each.at[-1] == "]"]
    return RowType(run.view, f"{read.tool.source}/{lists[0].entity}", lists[0]) if len(lists) == 1 else None


def _is_list(read: Exchange) -> bool:
    return isinstance(read.value, list) or read.tool.metadata.ai_metadata.result_shape == "list"


def _concatenated(repeated: list[Exchange], select: Select, run: GuardedRun) -> tuple[Any, ResultOrigin]:
    """Returns the lists of a repeated call as one list. Otherwise `count` would count the calls."""
    joined: Any = []
    caveats = [] if select.selects_rows else [run.caveat()]
    for read in repeated:
        path = rows_path(read.value, select) or ""
        rows, caveat = _scan(read, path, select, run) if select.selects_rows else (value_at(read.value, path), "")
        joined += rows
        caveats.append(caveat)
    for key in reversed(select.path.split(".")) if select.path else ():
        joined = {key: joined}
    row_type = _row_type(repeated[0], run)
    is_typed = row_type is not None and row_type.returns.at == f"{path}[]"
    return joined, ResultOrigin(" ".join(filter(None, dict.fromkeys(caveats))), row_type if is_typed else None)


def _scan(first: Exchange, path: str, select: Select, run: GuardedRun) -> tuple[list[Any], str]:
    """Returns the rows that the selection needs from the list at `path`, and a caveat if they are not all."""
    tool, at, state = first.tool, f"{path}[]", RunState(calls=[])
    calls, caveats = _with_filters_lifted(first, select)
    wanted = None if select.needs_every_row or select.limit is None else select.skip + select.limit
    is_enough, identities = enough_for(Item(take=wanted), {}, tool.name), RowNames(tool, at, "").identities
    reply = first_reply(state, 0, first.arguments, first.result)
    lists = []
    for arguments in calls:
        made = reply if arguments == first.arguments else UNSENT
        lists.append(read_rows(Pages(state, 0, tool, arguments, at, run.execute, made, identities), is_enough))
    rows = lists[0] if len(lists) == 1 else list({as_json(row): row for each in lists for row in each}.values())
    if wanted and len(rows) >= wanted:
        last = run.exchanges[-1] if len(rows) > len(value_at(first.value, path)) else first
        if outlook(tool, last.arguments, at, last.result).has_more is not False:
            caveats.append("The list may go on. `count` covers only the rows that were read.")
    return rows, " ".join(caveats)


def _is_later_page(read: Exchange) -> bool:
    paging = read.tool.metadata.facts.paging
    if not (paging and paging.parameter):
        return False
    start = int(paging.by == "page") if paging.first is None else paging.first
    return any(str(each) != str(start) for each in present(values_at(read.arguments, paging.parameter)))


def _with_filters_lifted(first: Exchange, select: Select) -> tuple[list[Json], list[str]]:
    """Returns the calls that fetch the selection's rows, and a sentence on each default filter.

    A default filter is lifted only if the selection tests or groups by its field. Any other is part of the call, and
    so is every filter of a call for a later page, whose position counts the filtered rows.
    """
    tool, calls, notes = first.tool, [first.arguments], []
    tested = set(nouns(f"{as_json([*select.predicates.values()])} {select.group_by}"))
    for place, values in default_filters(tool, first.arguments):
        written = " and ".join(map(as_json, values))
        if _is_later_page(first) or tested.isdisjoint(nouns(tool.metadata.facts.parameters[place].filters or place)):
            notes.append(f"Some rows are hidden unless `{place}` is {written}.")
        else:
            calls = [with_value(each, place, value, tool.parameters) for each in calls for value in values]
            notes.append(f"The list was read with `{place}` as {written}, since its default hides rows.")
    return calls, notes
