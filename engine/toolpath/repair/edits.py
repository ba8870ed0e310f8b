"""The smallest edits that make a sequence right. Each fault tries the cheapest remedy first."""

from toolpath.planning.roles import telling_words
from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import Item, Reference, references_in, replaced, whole_reference
from toolpath.repair.checks import closed_reference, is_question, labelled, memory_has, tool_has
from toolpath.repair.draft import Context, Draft
from toolpath.repair.filling import Filler
from toolpath.repair.forms import conform
from toolpath.repair.insertion import insert_labelled, is_skipped
from toolpath.repair.parameter_names import rename_parameters
from toolpath.repair.sources import Found, Sources
from toolpath.repair.values import ask_for_values, rewrite_values
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import typo_distance


def repair(draft: Draft, context: Context) -> None:
    for call in draft.calls:
        _close_references(draft, call)
        if tool := draft.tools.get(call.name):
            rename_parameters(draft, context, call, tool)
            conform(draft, call, tool)
    _reorder(draft)
    for call in list(draft.calls):
        for name in list(call.arguments):
            _mend_references(draft, context, call, name)
        if tool := draft.tools.get(call.name):
            Filler(draft, context).fill_required(call)
            rewrite_values(draft, call, tool, reports=False)
            ask_for_values(draft, call, tool)


def _close_references(draft: Draft, call: Call) -> None:
    labels = {*draft.memory, *(each.label for each in draft.calls)}
    for name, value in call.arguments.items():
        if closed := closed_reference(value, labels):
            call.arguments[name] = closed
            draft.note("rebind", call, f"Close the reference {closed}.")


def _reorder(draft: Draft) -> None:
    """Move a producer to just before its first consumer, and nothing else."""
    given, ordered, visited = draft.calls, list[Call](), set[int]()

    def producer_of(label: str, consumer: int) -> int | None:
        holders = [at for at, call in enumerate(given) if call.label == label and at != consumer]
        if before := [at for at in holders if at < consumer]:
            return before[-1]
        return holders[0] if holders and label not in draft.memory else None

    def place(at: int) -> None:
        visited.add(at)
        call = given[at]
        for reference in references_in(call.arguments):
            producer = producer_of(reference.label, at)
            if producer is not None and producer not in visited:
                place(producer)
                draft.note("reorder", call, f"Call {given[producer].name} before {call.name}.", given[producer])
        ordered.append(call)

    for at in range(len(given)):
        if at not in visited:
            place(at)
    draft.calls = ordered


def _mend_references(draft: Draft, context: Context, call: Call, parameter: str) -> None:
    for position in range(len(list(references_in(call.arguments[parameter])))):
        current = list(references_in(call.arguments[parameter]))
        if position < len(current) and not _is_sound(draft, call, current[position]):
            _mend_reference(draft, context, call, parameter, current[position])


def _is_sound(draft: Draft, call: Call, reference: Reference) -> bool:
    if producer := labelled(draft.earlier(call), reference.label):
        return tool_has(draft.tools.get(producer.name), reference)
    if reference.label in draft.memory:
        return memory_has(draft.memory, reference)
    return is_question(reference) and labelled(draft.calls, reference.label) is None


def _mend_reference(draft: Draft, context: Context, call: Call, parameter: str, broken: Reference) -> None:
    sources, filler = Sources(draft, context, call, parameter), Filler(draft, context)
    is_dangling = labelled(draft.earlier(call), broken.label) is None and broken.label not in draft.memory
    found = sources.like(broken)
    is_lost = is_dangling and (found is None or is_skipped(draft, broken.label))
    if is_lost and context.may_insert and (added := insert_labelled(draft, context, call, parameter, broken)):
        filler.fill_added(added, call, 1)
        if found:
            draft.doubt(call, f"{broken} could also be {sources.reference(found, broken)}. Call {added.name} for it?")
    elif found:
        mended = sources.reference(found, broken)
        call.arguments[parameter] = replaced(call.arguments[parameter], broken, mended)
        draft.note("rebind", call, f"Use {mended} in place of {broken}.", found.call)
        if is_lost or not _says_the_same(draft, call, sources, broken, found, mended):
            draft.doubt(call, f"Does {broken} mean {mended} in {call.name}?")
        else:
            draft.doubt_unit(
                call, leaf_of(broken.contract_path) or broken.label, leaf_of(found.path) or found.label or ""
            )
    elif call.arguments[parameter] == str(broken) and sources.input:
        order = list(call.arguments)
        del call.arguments[parameter]
        filler.fill(call, [parameter], 0)
        call.arguments = {name: call.arguments[name] for name in order}
        value = call.arguments[parameter]
        is_asked = (asked := whole_reference(value)) and asked.label not in draft.memory and is_question(asked)
        if not is_asked and (not is_dangling or _selections(broken) or not draft.only_reads(call)):
            draft.doubt(call, f"{broken} leads nowhere. Give {call.name} {value} in its place?")
    else:
        asked = whole_reference(draft.question(call, parameter)) or broken
        call.arguments[parameter] = replaced(call.arguments[parameter], broken, asked)


def _says_the_same(
    draft: Draft, call: Call, sources: Sources, broken: Reference, found: Found, mended: Reference
) -> bool:
    """Not so if a choice of items or a telling word is lost, or if a write now takes some other call's value."""
    if any(item not in mended.parts for item in _selections(broken)):
        return False
    written = leaf_of(broken.contract_path)
    producer = found.call.name if found.call else found.label
    if typo_distance(written, leaf_of(found.path)) is None and telling_words(written, f"{found.path} {producer}"):
        return False
    is_trusted = draft.only_reads(call) or call.name == RESULT_CALL
    return is_trusted or mended.label == broken.label or sources.is_only_source(found, broken)


def _selections(reference: Reference) -> list[Item]:
    """`[0]` on what is no list only says that there is one result."""
    return [part for part in reference.parts if isinstance(part, Item) and part.index != 0]
