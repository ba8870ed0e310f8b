"""The smallest edits that make a sequence right: names, then order, then references, then missing values."""

import re

from toolpath.query.call import RESULT_CALL, Call
from toolpath.query.references import Item, Reference, references_in, replaced, rewrite, whole_reference
from toolpath.repair.checks import closed_reference, is_generated, is_question, labelled, reference_problem
from toolpath.repair.filling import add_producer, fill
from toolpath.repair.names import is_same_field, rename_parameters
from toolpath.repair.sources import Sources, Value, is_generic
from toolpath.repair.state import GraphRepair
from toolpath.repair.values import ask_for_values, conform, rewrite_values
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.text.names import extra_words, typo_distance


def edit(repair: GraphRepair) -> None:
    has_unknown, labels = set[int](), {*repair.memory, *(each.label for each in repair.calls)}
    for call in repair.calls:
        for name, value in call.arguments.items():
            if closed := closed_reference(value, labels):
                call.arguments[name] = closed
                repair.log("rebind", call, f"Close the reference {closed}.")
        if tool := repair.tools.get(call.name):
            if not rename_parameters(repair, call, tool):
                has_unknown.add(id(call))
            conform(repair, call, tool)
    _reorder(repair)
    for call in list(repair.calls):
        _fix_references(repair, call)
        if tool := repair.tools.get(call.name):
            missing = [name for name in tool.parameters.get("required", ()) if name not in call.arguments]
            if id(call) in has_unknown:  # the unknown argument may be the missing one
                call.arguments |= {name: repair.ask(call, name) for name in missing}
            elif not repair.has_finds(call):  # a find's lookups may give the others, such as an issue's repository
                fill(repair, call, missing)
            rewrite_values(repair, call, tool)
            ask_for_values(repair, call, tool)


def _reorder(repair: GraphRepair) -> None:
    """Moves each producer that comes too late to just before its first consumer."""
    given, ordered, visited = repair.calls, list[Call](), set[int]()

    def place(call: Call) -> None:
        visited.add(id(call))
        for reference in references_in(call.arguments):
            later = (each for each in given if each is not call and each.label == reference.label not in repair.memory)
            producer = labelled(repair.earlier(call), reference.label) or next(later, None)
            if producer and id(producer) not in visited:
                place(producer)
                repair.log("reorder", call, f"Call {producer.name} before {call.name}.", producer)
        ordered.append(call)

    for call in given:
        if id(call) not in visited:
            place(call)
    repair.calls = ordered


def _fix_references(repair: GraphRepair, call: Call) -> None:
    """Rebinds each broken reference. One that has no likely source is filled anew, as a missing argument is."""
    lost: dict[str, Reference] = {}
    parameters = repair.tools[call.name].parameters["properties"] if call.name in repair.tools else {}
    for name, value in call.arguments.items():
        for broken in dict.fromkeys(references_in(value)):
            problem = reference_problem(broken, repair.calls, repair.position(call), repair.tools, repair.memory)
            is_broken = problem and problem[0] != "open_question" and broken in references_in(call.arguments[name])
            if not is_broken or _rebind(repair, call, name, broken):
                continue
            if value == str(broken) and name in parameters:
                lost[name] = broken
            else:
                question = Reference(repair.ask(call, name).strip("$"))
                call.arguments[name] = replaced(call.arguments[name], broken, question)
    order, call.arguments = list(call.arguments), {k: v for k, v in call.arguments.items() if k not in lost}
    dangling = [name for name, broken in lost.items() if _is_dangling(repair, call, broken)]
    fill(repair, call, list(lost))
    call.arguments = {name: call.arguments[name] for name in order}
    for name, broken in lost.items():
        asked = whole_reference(value := call.arguments[name])
        is_asked = asked and asked.label not in repair.memory and is_question(asked)
        if not is_asked and (name not in dangling or _selections(broken) or not repair.only_reads(call)):
            repair.doubt(call, f"{broken} leads nowhere. Give {call.name} {value} in its place?")


def _rebind(repair: GraphRepair, call: Call, name: str, broken: Reference) -> bool:
    """Returns whether it pointed the reference at an earlier value, or added the call that it lacks."""
    sources = Sources(repair, call, name)
    values = sources.replacements(broken)
    lacks_step = _is_dangling(repair, call, broken) and (not values or _is_skipped(repair, broken.label))
    if lacks_step and (added := _insert_step(repair, call, name, broken.label)):
        if values:
            rival = sources.reference(values[0], broken)
            repair.doubt(call, f"{broken} could also be {rival}. Call {added.name} for it?")
        return True
    if not values:
        return False
    fixed = sources.reference(values[0], broken)
    call.arguments[name] = replaced(call.arguments[name], broken, fixed)
    repair.log("rebind", call, f"Use {fixed} in place of {broken}.", values[0].call)
    is_tied = fixed.label != broken.label and sources.is_tied([each for each in values if each.path == values[0].path])
    if lacks_step or is_tied or not _keeps_meaning(repair, call, broken, fixed, values):
        repair.doubt(call, f"Does {broken} mean {fixed} in {call.name}?")
    else:
        repair.doubt_unit(call, leaf_of(broken.contract_path) or broken.label, values[0].name)
    return True


def _insert_step(repair: GraphRepair, call: Call, name: str, label: str) -> Call | None:
    """Adds and returns a call for a dangling label, whose result has every field that is read under that label."""
    later = references_in([each.arguments for each in repair.calls[repair.position(call) :]])
    paths = sorted({each.contract_path for each in later if each.label == label and each.path})
    if added := add_producer(repair, call, name, paths, None if labelled(repair.calls, label) else label):
        call.arguments |= rewrite(
            call.arguments, lambda each: Reference(added.label or "", each.path) if each.label == label else each
        )
    return added


def _is_dangling(repair: GraphRepair, call: Call, reference: Reference) -> bool:
    return labelled(repair.earlier(call), reference.label) is None and reference.label not in repair.memory


def _is_skipped(repair: GraphRepair, label: str) -> bool:
    """Returns whether the numbered labels skip this one, as `var1` and `var3` skip `var2`. Then its step was lost."""
    numbers = [int(re.sub(r"\D", "", each.label)) for each in repair.calls if each.label and is_generated(each.label)]
    return is_generated(label) and int(re.sub(r"\D", "", label)) < max(numbers, default=0)


def _keeps_meaning(repair: GraphRepair, call: Call, broken: Reference, fixed: Reference, values: list[Value]) -> bool:
    """Returns whether the fix keeps every selection and word, and in a write has only one possible producer."""
    best, written = values[0], leaf_of(broken.contract_path)
    context = f"{best.path} {best.call.name if best.call else best.label}"
    is_same = not extra_words(written, context) if best.is_linked else is_same_field(written, best.name, context)
    if not is_same and typo_distance(written, leaf_of(best.path)) is None:
        return False
    if any(item not in fixed.items for item in _selections(broken)):
        return False
    if repair.only_reads(call) or call.name == RESULT_CALL or fixed.label == broken.label:
        return True
    return all(each.call is best.call for each in values) and (best.is_linked or not is_generic(best.path))


def _selections(reference: Reference) -> list[Item]:
    """Returns its brackets but for `[0]`, which models also put on a single result."""
    return [item for item in reference.items if item.index != 0]
