"""Turns the finds in a sequence into lookups, or says why one cannot be bound."""

from toolpath.planning.known import Known
from toolpath.planning.resolver import Request, resolve
from toolpath.query.call import Call
from toolpath.repair.draft import Draft
from toolpath.repair.result import Issue
from toolpath.session import Session
from toolpath_cypher.errors import BindingError


def bind_finds(draft: Draft, session: Session) -> Issue | None:
    """A find that cannot be bound stays as it was written, and the issue lists what is on offer."""
    first = next(filter(draft.has_finds, draft.calls))
    try:
        plan = resolve(session, Request(draft.calls, Known(memory=draft.memory)))
    except BindingError as error:
        return Issue(code="unbound_find", message=str(error), step=draft.position(first), tool=first.name)
    found = session.candidates({step.name for step in plan.steps} - draft.tools.keys())
    draft.tools |= {name: tools[0] for name, tools in found.items() if tools}
    draft.calls = [Call(name=step.name, arguments=step.arguments, label=step.label) for step in plan.steps]
    target = draft.calls[-1]
    draft.note("rebind", target, "Take the value of each find from its lookup.")
    for step, call in zip(plan.steps, draft.calls, strict=True):
        if step.role != "target":
            draft.note("insert", target, f"Call {call.name} before {target.name}.", call)
            if call.label and not draft.only_reads(call):
                draft.added_writes.append(call.label)
    for slot in plan.slots:
        if not slot.parameter:
            draft.doubt(target, slot.reason)
    return None
