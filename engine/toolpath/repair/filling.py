"""Gives a call the arguments that it lacks: from what is at hand, else from the planner, else from the user."""

from toolpath.query.call import Call
from toolpath.query.references import literal
from toolpath.repair.lookups import looked_up, producers, sound_arguments
from toolpath.repair.prompt import clause_for, leftovers, stated
from toolpath.repair.sources import Sources, Value
from toolpath.repair.state import GraphRepair
from toolpath.repair.units import units_in
from toolpath.weights import repair as weights
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import terms

_MOST_OPTIONS_READ = 30  # of an added call's optional inputs, which the prompt may give


def fill(repair: GraphRepair, call: Call, names: list[str], depth: int = 0) -> None:
    """What is not at hand goes to the planner in one piece, since one row may give several keys."""
    for name in names:
        call.arguments |= _at_hand(repair, call, name, depth) or _from_mapped_producer(repair, call, name, depth)
    if repair.may_insert and (lacking := [name for name in names if name not in call.arguments]):
        call.arguments |= looked_up(repair, call, lacking)
    for name in [name for name in names if name not in call.arguments]:
        choices = repair.tools[call.name].parameters["properties"].get(name, {}).get("enum", ())
        if len(choices) == 1:
            repair.note("fill", call, f"Set {name} to its only allowed value.")
        call.arguments[name] = literal(choices[0]) if len(choices) == 1 else repair.question(call, name)


def fill_added(repair: GraphRepair, added: Call, consumer: Call, depth: int = 1) -> None:
    """A new call needs its required inputs, or else its search text. It shares its consumer's keys, as a repository."""
    tool, given = repair.tools[added.name], sound_arguments(repair, consumer)
    inputs = tool.metadata.api_contract.consumes
    needed = list(tool.parameters.get("required", ())) or [each.name for each in inputs if each.is_query][:1]
    beside = repair.tools[consumer.name].metadata.api_contract.consumes if consumer.name in repair.tools else []
    keys = {each.field: given[each.name] for each in beside if each.is_key and each.name in given}
    added.arguments = {each.name: keys[each.field] for each in inputs if each.name in needed and each.field in keys}
    fill(repair, added, [name for name in needed if name not in added.arguments], depth)

    clause, anywhere, left = clause_for(repair, added), set(terms(repair.query)), []
    said = set(terms(clause)) - set(terms(tool.name))
    for option in [each for each in inputs if each.name not in added.arguments][:_MOST_OPTIONS_READ]:
        if not option.is_query and (value := stated(repair, added, option, clause)) is not None:
            added.arguments[option.name] = literal(value)
        elif said.intersection(terms(option.name)) or anywhere.issuperset(terms(option.name)):
            left.append(option.name)
    if left:
        repair.doubt(added, f"The prompt may give {', '.join(left)}. Call {added.name} without that?")


def _at_hand(repair: GraphRepair, call: Call, name: str, depth: int) -> Json:
    """Memory and linked keys come first, then the prompt's literals, linked plain values, and what its words imply."""
    sources, clause = Sources(repair, call, name), clause_for(repair, call)
    if (wanted := sources.input) is None:
        return {}
    linked = sources.linked()
    is_firm = bool(linked) and (linked[0].call is None or wanted.is_key)
    if not is_firm and (value := stated(repair, call, wanted, clause)) is not None:
        repair.note("fill", call, f"Take {name} from the user's prompt: {value}")
        return {name: literal(value)}
    has_leftovers = not is_firm and bool(leftovers(repair, call, wanted, clause))
    implied = [] if linked else sources.implied(clause)
    named = [each for each in implied if sources.said(each, clause) == 1 and sources.is_unused(each)]
    if linked:
        best, is_sure = linked[0], not (has_leftovers or sources.is_tied(linked) or sources.is_contested(linked[0]))
    elif implied and (named or not has_leftovers):
        best, is_sure = implied[0], named == implied[:1] and implied[0].is_single and not depth
    else:
        return {}
    reference = sources.reference(best)
    repair.note("rebind", call, f"Take {name} from {reference}.", best.call)
    if not is_sure or (best.call and not repair.only_reads(call) and "[?" not in reference.path):
        repair.doubt(call, f"{call.name} lacks {name}, and its source is not sure. Use {reference}?")
    elif units_in(best.name) and units_in(name):
        repair.doubt_unit(call, best.name, name)
    return {name: str(reference)}


def _from_mapped_producer(repair: GraphRepair, call: Call, name: str, depth: int) -> Json:
    """The mappings of one repair are no edges, so the planner cannot follow them."""
    mappings = [each for each in repair.mappings if each.target_name == name]
    for mapping in sorted(mappings, key=lambda each: -each.probability):
        if depth < weights.MOST_ADDED_LEVELS and (tools := producers(repair, call, name, [mapping.source_name])):
            fill_added(repair, added := repair.insert(tools[0], call), call, depth + 1)
            reference = Sources(repair, call, name).reference(Value(added.label, mapping.source_name, added))
            repair.note("rebind", call, f"Take {name} from {reference}.", added)
            return {name: str(reference)}
    return {}
