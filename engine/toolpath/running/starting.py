"""The state from which a run starts: new from a plan or calls, or that of a paused run."""

import hashlib
import uuid
from collections.abc import Mapping
from typing import Any

from toolpath.query.parsing.formats import prompt_of, read_calls
from toolpath.repair.result import doubts_of
from toolpath.running.events import RUN_FORMAT, RunState
from toolpath.running.scans.replies import page_key
from toolpath.search.prompts import check_prompt
from toolpath_cypher.errors import InputError
from toolpath_cypher.migrations import check_format
from toolpath_ingest.model.paths import members_of


def starting_state(
    plan: Any, goal: str | None, memory: Mapping[str, Any] | None, answers: Mapping[str, Any] | None
) -> RunState:
    state = _resumed(plan) if isinstance(plan, RunState) else _new(plan, goal)
    state.memory |= memory or {}
    state.answers |= answers or {}
    return state


def _new(plan: Any, goal: str | None) -> RunState:
    given = members_of(plan)
    if given.get("steps") == [] or given.get("calls") == []:
        reasons = [members_of(each).get("message", "") for each in given.get("diagnostics", ())]
        raise InputError(" ".join(["There is nothing to run: the plan or repair has no calls.", *reasons]))
    if unresolved := [members_of(each).get("message", "") for each in given.get("unresolved") or ()]:
        raise InputError(" ".join(["The repair is not ready to run.", *unresolved]))
    prompt = check_prompt(goal or prompt_of(plan) or "")
    return RunState(id=uuid.uuid4().hex, goal=prompt, calls=read_calls(plan), doubts=doubts_of(plan))


def _resumed(paused: RunState) -> RunState:
    check_format(paused.format, RUN_FORMAT, "The paused run")
    if paused.format == 1 and paused.pages:  # no release wrote these, and they have other keys
        raise InputError("An unreleased version paused this run, and its pages cannot be read. Start a new run.")
    if damage := _damage(paused):
        raise InputError(f"The run is not paused, or its state is damaged: {damage}.")
    state = paused.model_copy(deep=True)
    state.has_paused = True
    if not state.id:  # release 1 wrote no id, and had read each list in `later_pages` as far as it would
        text = state.model_dump_json(exclude={"ahead", "answers", "cookies"})
        state.id = hashlib.sha256(text.encode()).hexdigest()[:32]
        state.whole_lists = [f"{step}.0" for step in state.later_pages]
    _convert_pages(state)
    state.format = RUN_FORMAT
    return state


def _convert_pages(state: RunState) -> None:
    """Moves the pages of a run that an earlier release paused into `pages`."""
    for step, calls in enumerate(state.sent):
        for number, arguments in enumerate(calls):
            if f"{step}.{number}" in state.whole_lists:
                later = [page["result"] for page in state.later_pages.get(step, ()) if page.get("call", 0) == number]
                state.pages[page_key(step, arguments)] = {"later": later}
            elif f"{step}.{number}" in state.next_pages:  # its headers were not kept, so the list starts again
                state.pages[page_key(step, arguments)] = {"is_stale": True}
    state.later_pages, state.next_pages, state.whole_lists = {}, {}, []


def _damage(state: RunState) -> str | None:
    if len(state.results) >= len(state.calls):
        return "it has no step left"
    has_arguments = (sent or at in state.repeated for at, sent in enumerate(state.sent))
    if len(state.sent) != len(state.results) or not all(has_arguments):
        return "a result has no arguments"
    for pages in state.later_pages.values():
        if not all("result" in page and isinstance(page.get("arguments"), dict) for page in pages):
            return "a page lacks its result or its arguments"
    for step in state.repeated:
        results = state.results[step] if 0 <= step < len(state.results) else None
        if not isinstance(results, list) or len(results) != len(state.sent[step]):
            return "a repeated step lacks results"
    return None
