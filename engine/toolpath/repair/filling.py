"""Gives a call what it lacks: from the sequence, memory or the prompt, else from the planner, else from the user."""

from contextlib import suppress

from toolpath.planning.calls.missing import Hint, Hinted
from toolpath.planning.calls.producers import producers_by_field
from toolpath.planning.cards import key_entities
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Step
from toolpath.planning.resolver import Planner, PlanRequest
from toolpath.query.call import Call
from toolpath.query.finds import Find
from toolpath.query.references import literal, references_in
from toolpath.repair.checks import is_question
from toolpath.repair.names import is_generic
from toolpath.repair.prompt import clause_for, leftovers, spare_name, stated
from toolpath.repair.sources import Sources, Value
from toolpath.repair.state import GraphRepair
from toolpath.repair.units import units_in
from toolpath.weights import repair as weights
from toolpath_cypher.errors import BindingError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import terms

_MOST_OPTIONS_READ = 30  # of an added call's optional inputs, which the prompt may give


def fill(repair: GraphRepair, call: Call, names: list[str], depth: int = 0) -> None:
    """What is not at hand goes to the planner in one piece, since one row may give several keys."""
    for name in names:
        call.arguments |= _at_hand(repair, call, name, depth) or _by_mapping(repair, call, name, depth)
    if repair.task.may_insert and (lacking := [name for name in names if name not in call.arguments]):
        call.arguments |= _looked_up(repair, call, lacking)
    for name in [name for name in names if name not in call.arguments]:
        choices = repair.tools[call.name].parameters["properties"].get(name, {}).get("enum", ())
        if len(choices) == 1:
            repair.note("fill", call, f"Set {name} to its only allowed value.")
        call.arguments[name] = literal(choices[0]) if len(choices) == 1 else repair.question(call, name)


def add_producer(
    repair: GraphRepair, call: Call, name: str, paths: list[str], label: str | None = None, depth: int = 0
) -> Call | None:
    """Returns the call that is added before `call`, if the planner knows a tool whose result has these paths."""
    consumer, is_mapped = repair.tools.get(call.name), any(e.target_name == name for e in repair.task.mappings)
    is_qualified = not all(map(is_generic, paths))
    has_route = consumer and consumer.metadata.openapi and not is_qualified  # an API's bare `id` is a key in its map
    if has_route or not (paths and repair.task.may_insert) or depth >= weights.MOST_ADDED_LEVELS:
        return None
    tools = producers_by_field(
        repair.session,
        paths,
        repair.tool_name(call),
        name,
        goal=repair.task.query,
        is_qualified=is_qualified or is_mapped,
        called=[*map(repair.tool_name, repair.calls)],
    )
    if not tools:
        return None
    added = repair.insert(tools[0], call, label)
    if tools[1:]:
        repair.doubt(call, f"{name} could come from {tools[0].name} or {tools[1].name}. Call {added.name}?")
    _fill_added(repair, added, call, depth + 1)
    return added


def top_hit_doubts(find: Find) -> list[str]:
    """The questions for a find in which Toolpath, and not the caller, put a search in place of an exact name."""
    searches = [each.search for each in find.all_finds() if each.search]
    return [f"No lookup matches “{text}” exactly. Take the first result of a search for it?" for text in searches]


def _fill_added(repair: GraphRepair, added: Call, consumer: Call, depth: int) -> None:
    """A new call needs its required inputs, or else its search text. It shares its consumer's keys, as a repository."""
    tool, given = repair.tools[added.name], _sound_arguments(repair, consumer)
    inputs = repair.inputs(added)
    needed = list(tool.parameters.get("required", ())) or [each.name for each in inputs if each.is_query][:1]
    keys = {each.field: given[each.name] for each in repair.inputs(consumer) if each.is_key and each.name in given}
    added.arguments = {each.name: keys[each.field] for each in inputs if each.name in needed and each.field in keys}
    fill(repair, added, [name for name in needed if name not in added.arguments], depth)

    clause, anywhere, left = clause_for(repair, added), set(terms(repair.task.query)), []
    said = {word for word in terms(clause) if len(word) > 2} - set(terms(tool.name))
    for option in [each for each in inputs if each.name not in added.arguments][:_MOST_OPTIONS_READ]:
        if not option.is_query and (value := stated(repair, added, option, clause)) is not None:
            added.arguments[option.name] = literal(value)
        elif any(word.startswith(tuple(said)) for word in terms(option.name)) or anywhere.issuperset(
            terms(option.name)
        ):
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


def _by_mapping(repair: GraphRepair, call: Call, name: str, depth: int) -> Json:
    """The mappings of one repair are no edges, so the planner is asked for their fields."""
    mappings = [each for each in repair.task.mappings if each.target_name == name]
    for mapping in sorted(mappings, key=lambda each: -each.probability):
        if added := add_producer(repair, call, name, [mapping.source_name], depth=depth):
            reference = Sources(repair, call, name).reference(Value(added.label, mapping.source_name, added))
            repair.note("rebind", call, f"Take {name} from {reference}.", added)
            return {name: str(reference)}
    return {}


def _looked_up(repair: GraphRepair, call: Call, names: list[str]) -> Json:
    """Those of the arguments that the planner can give. Their lookups are added before the call."""
    tool, written = repair.tools[call.name], _sound_arguments(repair, call)
    known = KnownValues(
        memory=dict.fromkeys(repair.taken_names()) | dict(repair.memory)
    )  # so that no label is used again
    planner = Planner(repair.session, PlanRequest([], known, repair.task.query, chains_values=True))
    for way in [*_ways_from_a_name(repair, tool, names[-1]), None]:
        finds = {names[-1]: way} if isinstance(way, Find) else {}
        hints = {names[-1]: way} if isinstance(way, Hint) else {}
        with suppress(BindingError):
            *lookups, target = planner.plan([Hinted(name=tool.name, arguments=written | finds, hints=hints)]).steps
            break
    else:
        return {}
    bindings = [each for each in target.bindings if each.parameter in names and each.origin == "step"]
    arguments = {each.parameter: target.arguments[each.parameter] for each in bindings}
    for step in _needed(lookups, arguments):
        # A repair is shown to a model, so it names what memory holds and does not spell it out.
        held = {e.parameter: f"${e.evidence.partition(' ')[2]}$" for e in step.bindings if e.origin == "memory"}
        repair.insert(repair.session.tool(step.name), call, step.label).arguments = step.arguments | held
    for question in top_hit_doubts(way) if isinstance(way, Find) and tool.effect == "read" else ():
        repair.doubt(call, question)
    for each in bindings:
        if each.alternatives and each.parameter not in key_entities(tool):
            rival = each.alternatives[0].tool
            repair.doubt(call, f"{each.parameter} could also come from {rival}. Take it from {each.producer}?")
        elif "[0]" in (source := str(arguments[each.parameter])):
            repair.doubt(call, f"{call.name} lacks {each.parameter}. Take the first result of {each.producer}?")
        elif tool.effect != "read" and "[?" not in source:
            repair.doubt(call, f"{call.name} may write, and lacks {each.parameter}. Take it from {each.producer}?")
    return arguments


def _ways_from_a_name(repair: GraphRepair, tool: ToolSchema, parameter: str) -> list[Find | Hint]:
    """How the prompt's one unused name may lead to the parameter's value."""
    entities = {place: key.partition("/")[2] for place, key in key_entities(tool).items()}
    kind = entities.get(parameter, "")
    name = spare_name(repair, tool, {term for each in entities.values() if each != kind for term in terms(each)})
    if name and kind:
        return [Find(kind, name=name), Find(kind, search=name, take=1), Hint(name=name)]
    is_number = main_type(tool.parameters["properties"].get(parameter, {})) in ("integer", "number")
    return [Hint(name=name)] if name and is_number else []  # for a text, the name may be the value itself


def _sound_arguments(repair: GraphRepair, call: Call) -> Json:
    """Those that have a value, and no reference to a missing step."""
    labels = {*repair.memory, *(each.label for each in repair.earlier(call))}
    return {
        name: value
        for name, value in call.arguments.items()
        if value is not None and all(each.label in labels or is_question(each) for each in references_in(value))
    }


def _needed(steps: list[Step], arguments: Json) -> list[Step]:
    """The steps that the arguments depend on, in their order."""
    labels, needed = {each.label for each in references_in(arguments)}, []
    for step in reversed(steps):
        if step.label in labels:
            labels |= {each.label for each in references_in(step.arguments)}
            needed.append(step)
    return needed[::-1]
