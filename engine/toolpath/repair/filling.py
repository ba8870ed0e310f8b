"""Fills missing arguments: from earlier results, memory or the prompt, else by a lookup, else by asking the user."""

from contextlib import suppress

from toolpath.planning.calls.missing import Hint, Hinted
from toolpath.planning.cards import key_entities
from toolpath.planning.known import KnownValues
from toolpath.planning.plan import Step
from toolpath.planning.resolver import Planner, PlanRequest
from toolpath.query.call import Call
from toolpath.query.finds import Find
from toolpath.query.references import literal, references_in
from toolpath.repair.checks import is_question
from toolpath.repair.prompt import clause_for, stated_value, unused_name, unused_values
from toolpath.repair.sources import Sources, Value, is_generic
from toolpath.repair.state import GraphRepair
from toolpath.repair.units import units_in
from toolpath.weights import repair as weights
from toolpath_cypher.errors import BindingError
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.text.words import output_term, terms

_MOST_OPTIONS_READ = 30  # of an added call's optional inputs, which the prompt may give
_MOST_FIELDS = 20  # that a producer is searched by
_MOST_CLAUSES = 20  # of the prompt, that a producer is compared with
_MOST_ADDED_LEVELS = 3  # of calls that are added for each other's inputs


def fill(repair: GraphRepair, call: Call, names: list[str], depth: int = 0) -> None:
    """Gives each parameter a value or a question. The planner gets them together, since one row may hold several."""
    for name in names:
        call.arguments |= _from_context(repair, call, name, depth) or _from_mapping(repair, call, name, depth)
    if repair.task.may_insert and (lacking := [name for name in names if name not in call.arguments]):
        call.arguments |= _from_planner(repair, call, lacking)
    for name in [name for name in names if name not in call.arguments]:
        choices = repair.tools[call.name].parameters["properties"].get(name, {}).get("enum", ())
        if len(choices) == 1:
            repair.log("fill", call, f"Set {name} to its only allowed value.")
        call.arguments[name] = literal(choices[0]) if len(choices) == 1 else repair.ask(call, name)


def add_producer(
    repair: GraphRepair, call: Call, name: str, paths: list[str], label: str | None = None, depth: int = 0
) -> Call | None:
    """Adds and returns a call before `call` whose result has all these paths, if some tool's has."""
    consumer = repair.tools.get(call.name)
    has_route = consumer and consumer.metadata.openapi and all(map(is_generic, paths))  # the map knows an API's keys
    if has_route or not (paths and repair.task.may_insert) or depth >= _MOST_ADDED_LEVELS:
        return None
    if not (tools := _producers(repair, call, name, paths)):
        return None
    added = repair.insert(tools[0], call, label)
    if tools[1:]:
        repair.doubt(call, f"{name} could come from {tools[0].name} or {tools[1].name}. Call {added.name}?")
    _fill_added(repair, added, call, depth + 1)
    return added


def _producers(repair: GraphRepair, call: Call, name: str, paths: list[str]) -> list[ToolSchema]:
    """Returns the tools whose results have all the paths.

    They are ordered by a tuple: linked to the parameter, not called yet, able to search by name, closest to the prompt.
    """
    session, goal, clauses = repair.session, repair.task.query, repair.task.clauses
    rows = queries.producers_by_field(
        session.reader,
        consumer=repair.tool_name(call),
        parameter=name,
        paths=paths,
        lucene=" ".join(f"+output_terms:{output_term(leaf_of(path))}" for path in paths[:_MOST_FIELDS]),
        vectors=session.vectors(clauses[:_MOST_CLAUSES] if clauses[1:] else [goal] * bool(goal)),
        only=session.only,
    )
    is_specific = not all(map(is_generic, paths)) or repair.mappings_to(name)  # `geoId` points to a tool, `id` does not
    called, ranks = {*map(repair.tool_name, repair.calls)}, []
    for row in rows:
        tool, is_asked = session.tools.parse(row["tool"]), bool(goal) and row["cosine"] > weights.ASKED_FOR_COSINE
        has_evidence = is_specific or row["is_linked"] or (is_asked and row["is_same_source"])
        is_harmless = tool.effect != "write" or (is_asked and tool.metadata.ai_metadata.action != "delete")
        if has_evidence and is_harmless and all(at_path(tool.output_schema or {}, path) for path in paths):
            can_search = any(each.is_query for each in tool.metadata.api_contract.consumes)
            ranks.append(((row["is_linked"], tool.name not in called, can_search, row["cosine"]), tool))
    return [tool for _, tool in sorted(ranks, key=lambda pair: pair[0], reverse=True)]


def top_hit_doubts(find: Find) -> list[str]:
    """Returns a question for each search that Toolpath, and not the caller, put in place of an exact name."""
    searches = [each.search for each in find.all_finds() if each.search]
    return [f"No lookup matches “{text}” exactly. Take the first result of a search for it?" for text in searches]


def _fill_added(repair: GraphRepair, added: Call, consumer: Call, depth: int) -> None:
    """Fills a new call's required inputs, or else its search text, and the options that the prompt states.

    It shares its consumer's keys, such as the repository.
    """
    tool, given, inputs = repair.tools[added.name], _valid_arguments(repair, consumer), repair.inputs(added)
    needed = list(tool.parameters.get("required", ())) or [each.name for each in inputs if each.is_query][:1]
    keys = {each.field: given[each.name] for each in repair.inputs(consumer) if each.is_key and each.name in given}
    added.arguments = {each.name: keys[each.field] for each in inputs if each.name in needed and each.field in keys}
    fill(repair, added, [name for name in needed if name not in added.arguments], depth)

    clause, prompt_terms, omitted = clause_for(repair, added), set(terms(repair.task.query)), []
    clause_terms = tuple(term for term in terms(clause) if len(term) > 2 and term not in terms(tool.name))
    for option in [each for each in inputs if each.name not in added.arguments][:_MOST_OPTIONS_READ]:
        own = terms(option.name)
        if not option.is_query and (value := stated_value(repair, added, option, clause)) is not None:
            added.arguments[option.name] = literal(value)
        elif any(term.startswith(clause_terms) for term in own) or prompt_terms.issuperset(own):
            omitted.append(option.name)
    if omitted:
        repair.doubt(added, f"The prompt may give {', '.join(omitted)}. Call {added.name} without that?")


def _from_context(repair: GraphRepair, call: Call, name: str, depth: int) -> Json:
    """Tries memory and linked keys, then the prompt's literals, other linked values, and results that it mentions."""
    sources, clause = Sources(repair, call, name), clause_for(repair, call)
    if (wanted := sources.input) is None:
        return {}
    linked = sources.linked()
    outranks_prompt = bool(linked) and (linked[0].call is None or wanted.is_key)
    if not outranks_prompt and (value := stated_value(repair, call, wanted, clause)) is not None:
        repair.log("fill", call, f"Take {name} from the user's prompt: {value}")
        return {name: literal(value)}
    prompt_may_give = not outranks_prompt and bool(unused_values(repair, call, wanted, clause))
    mentioned = [] if linked else sources.mentioned(clause)
    named = [each for each in mentioned if sources.overlap(each, clause) == 1 and sources.is_unused(each)]
    if linked:
        best, is_sure = linked[0], not (prompt_may_give or sources.is_tied(linked) or sources.is_contested(linked[0]))
    elif mentioned and (named or not prompt_may_give):
        best, is_sure = mentioned[0], named == mentioned[:1] and mentioned[0].is_scalar and not depth
    else:
        return {}
    reference = sources.reference(best)
    repair.log("rebind", call, f"Take {name} from {reference}.", best.call)
    if not is_sure or (best.call and not repair.only_reads(call) and "[?" not in reference.path):
        repair.doubt(call, f"{call.name} lacks {name}, and its source is not sure. Use {reference}?")
    elif units_in(best.name) and units_in(name):
        repair.doubt_unit(call, best.name, name)
    return {name: str(reference)}


def _from_mapping(repair: GraphRepair, call: Call, name: str, depth: int) -> Json:
    """Adds the producer of a field that the caller maps to the parameter. The graph has no edge for such a mapping."""
    for mapping in repair.mappings_to(name):
        if added := add_producer(repair, call, name, [mapping.source_name], depth=depth):
            reference = Sources(repair, call, name).reference(Value(added.label, mapping.source_name, added))
            repair.log("rebind", call, f"Take {name} from {reference}.", added)
            return {name: str(reference)}
    return {}


def _from_planner(repair: GraphRepair, call: Call, names: list[str]) -> Json:
    """Returns the arguments that the planner can look up, and adds their lookups before the call."""
    tool, written = repair.tools[call.name], _valid_arguments(repair, call)
    known = KnownValues(memory=dict.fromkeys(repair.taken_names()) | dict(repair.memory))  # no label is reused
    planner = Planner(repair.session, PlanRequest([], known, repair.task.query, chains_values=True))
    for lookup in [*_lookups_by_name(repair, tool, names[-1]), None]:
        finds = {names[-1]: lookup} if isinstance(lookup, Find) else {}
        hints = {names[-1]: lookup} if isinstance(lookup, Hint) else {}
        with suppress(BindingError):
            *steps, target = planner.plan([Hinted(name=tool.name, arguments=written | finds, hints=hints)]).steps
            break
    else:
        return {}
    bindings = [each for each in target.bindings if each.parameter in names and each.origin == "step"]
    arguments = {each.parameter: target.arguments[each.parameter] for each in bindings}
    for step in _dependencies(steps, arguments):
        # A repair is shown to a model, so it refers to values in memory and does not spell them out.
        held = {e.parameter: f"${e.evidence.partition(' ')[2]}$" for e in step.bindings if e.origin == "memory"}
        repair.insert(repair.session.tool(step.name), call, step.label).arguments = step.arguments | held
    for question in top_hit_doubts(lookup) if isinstance(lookup, Find) and tool.effect == "read" else ():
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


def _lookups_by_name(repair: GraphRepair, tool: ToolSchema, parameter: str) -> list[Find | Hint]:
    """Returns the ways to get the parameter's value from the prompt's one unused name, best first."""
    entities = {place: key.partition("/")[2] for place, key in key_entities(tool).items()}
    kind = entities.get(parameter, "")
    name = unused_name(repair, tool, {term for each in entities.values() if each != kind for term in terms(each)})
    if name and kind:
        return [Find(kind, name=name), Find(kind, search=name, take=1), Hint(name=name)]
    is_number = main_type(tool.parameters["properties"].get(parameter, {})) in ("integer", "number")
    return [Hint(name=name)] if name and is_number else []  # for a text, the name may be the value itself


def _valid_arguments(repair: GraphRepair, call: Call) -> Json:
    """Returns the arguments that have a value and refer to no missing step."""
    labels = {*repair.memory, *(each.label for each in repair.earlier(call))}
    return {
        name: value
        for name, value in call.arguments.items()
        if value is not None and all(each.label in labels or is_question(each) for each in references_in(value))
    }


def _dependencies(steps: list[Step], arguments: Json) -> list[Step]:
    """Returns the steps that the arguments depend on, in their order."""
    labels, needed = {each.label for each in references_in(arguments)}, []
    for step in reversed(steps):
        if step.label in labels:
            labels |= {each.label for each in references_in(step.arguments)}
            needed.append(step)
    return needed[::-1]
