"""Saves and loads paused runs. One that needs an approval is saved in the catalog, and any other in memory."""

from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from toolpath.gateway.access import Access
from toolpath.gateway.results.cache import new_handle
from toolpath.gateway.results.selection import Select
from toolpath.gateway.runs import RunTag
from toolpath.gateway.waiting import WaitingWrite
from toolpath.running.events import Paused, RunState
from toolpath_cypher.errors import NotFoundError

_TRUSTED_CLIENT_MINUTES = 30  # a client whose user says no often sends no answer at all


class ReplyOptions(BaseModel):
    """What a run's reply holds: a selection from the last result, and the results of the steps labelled in `also`."""

    select: Annotated[Select, BeforeValidator(lambda stored: stored or {})] = Select()
    also: list[str] = []


class SavedPause(ReplyOptions):
    question: str
    state: RunState
    terms: str = ""  # see `approval_terms`


def save_pause(access: Access, pause: Paused, wanted: ReplyOptions | None = None) -> str | None:
    """Returns the pause's handle, or None if the pause is too large for memory."""
    caller, reply = access.caller, (wanted or ReplyOptions()).model_dump(include={"select", "also"})
    saved = pause.model_dump(include={"question", "state"}) | reply
    if pause.reason != "approval" or caller.writes not in ("confirm", "trust_client"):
        return caller.cache.store("pause", saved)
    *earlier, name = (call.name for call in pause.state.calls[: len(pause.state.results) + 1])
    queue = access.waiting
    write = WaitingWrite(
        caller=caller.name,
        view=caller.view,
        run=RunTag.of(pause.state).run,
        tool=name,
        question=pause.message,
        earlier=earlier,
        for_approvers=bool(caller.approvers),
    )
    if caller.writes == "trust_client":  # the client resumes it like any other pause
        write.id, queue = new_handle("pause"), replace(queue, minutes=min(queue.minutes, _TRUSTED_CLIENT_MINUTES))
    queue.add(write, saved | {"terms": approval_terms(access, name)})
    return write.id


def load_pause(access: Access, handle: str, *, remove: bool = False) -> SavedPause:
    """Returns one of the caller's pauses. Of several requests that `remove` it, all but one raise."""
    try:
        pause = access.caller.cache.get("pause", handle, remove=remove)
    except NotFoundError:
        if not (access.caller.writes == "trust_client" and handle.startswith("pause_")):
            raise
        write, pause = access.own_write(handle)
        if write.status != "waiting":
            raise
        if remove:
            access.waiting.update(write, {}, status="answered")
    return SavedPause.model_validate(pause)


def approval_terms(access: Access, name: str) -> str:
    """Returns what determines a call's request besides its arguments. An approval is void once that changes."""
    tool = access.view.look_up([name]).tool(name)
    return repr((tool.source, tool.operation, access.policy.pins(tool)))
