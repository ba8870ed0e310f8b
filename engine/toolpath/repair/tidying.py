"""From what a model wrote to plain calls of known tools. Only a name that must be guessed needs the graph."""

from collections.abc import Callable, Mapping
from typing import Any

from toolpath.query.written import Output, Written
from toolpath.repair.draft import Draft
from toolpath.repair.forms import mend_form, unescape, unnamed_fault
from toolpath.repair.repeats import settle_repeats
from toolpath.repair.result import Issue
from toolpath.repair.tool_names import Lookup, respell_names, unwrap_names
from toolpath.repair.values import rewrite_values


def tidied(
    output: Output,
    memory: Mapping[str, Any],
    lookup: Lookup,
    *,
    by_operation: bool,
    guess_names: Callable[[Draft], None] | None = None,
) -> Draft:
    written = [each.copy() for each in output.calls]
    draft = Draft([each.call for each in written], dict(lookup({each.call.name for each in written})), memory)
    for liberty in output.liberties:
        draft.report("wrong_form", draft.calls[0], f"The calls are in a wrong form. {liberty}")
        draft.note("reform", draft.calls[0], liberty)
    for each in written:
        unescape(draft, each)
    if by_operation:
        respell_names(draft)
    unwrap_names(draft, lookup, by_operation=by_operation)
    written = _without_prose(draft, written)
    if guess_names:
        guess_names(draft)
    for each in written:
        _tidy(draft, each)
    if not draft.unnamed:
        settle_repeats(draft)
    return draft


def _without_prose(draft: Draft, written: list[Written]) -> list[Written]:
    """Beside real calls, the `sqrt(16)` in a sentence is only part of it."""

    def is_prose(each: Written) -> bool:
        return each.is_in_prose and each.call.name not in draft.tools and (each.is_record or not each.call.arguments)

    if not draft.tools:
        return written
    draft.remove([each.call for each in written if is_prose(each)])
    return [each for each in written if not is_prose(each)]


def _tidy(draft: Draft, written: Written) -> None:
    call = written.call
    tool = draft.tools.get(call.name)
    if not mend_form(draft, written):
        issue = Issue(
            code="wrong_form", message=unnamed_fault(written, tool), step=draft.position(call), tool=call.name
        )
        draft.issues.append(issue)
        draft.unnamed.append(issue)
    elif tool:
        rewrite_values(draft, call, tool, reports=True)
        if written.unquoted:
            draft.doubt(call, f"In {call.name}, is {', '.join(written.unquoted)} the text itself, and no variable?")
        if written.is_in_prose and not written.is_record and tool.effect != "read":
            draft.doubt(call, f"{call.name} may write, and stands inside a sentence. Is it meant to be called?")
