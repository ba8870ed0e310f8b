"""The calls that a sequence lacks. The planner writes them, unless a reference already names the fields it wants."""

from contextlib import suppress

from toolpath.planning.cards import key_entities
from toolpath.planning.known import Known
from toolpath.planning.missing import Hint, Hinted
from toolpath.planning.plan import Step
from toolpath.planning.resolver import Planner, PlanRequest, resolve
from toolpath.query.call import Call
from toolpath.query.finds import Find
from toolpath.query.references import references_in
from toolpath.repair.checks import is_question
from toolpath.repair.likeness import is_generic
from toolpath.repair.prompt import spare_name
from toolpath.repair.state import GraphRepair
from toolpath.search.clauses import clauses_of
from toolpath.weights import repair as weights
from toolpath_cypher.errors import BindingError
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.wording import output_term
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path, main_type
from toolpath_ingest.text.words import terms

_MOST_FIELDS_SOUGHT = 20


def bind_finds(repair: GraphRepair) -> None:
    """Raises BindingError, which lists the names on offer, and then leaves the calls as they were."""
    plan = resolve(repair.session, PlanRequest(repair.calls, Known(memory=repair.memory)))
    found = repair.session.candidates({step.name for step in plan.steps} - repair.tools.keys())
    repair.tools |= {name: tools[0] for name, tools in found.items() if tools}
    repair.calls = [Call(name=step.name, arguments=step.arguments, label=step.label) for step in plan.steps]
    target = repair.calls[-1]
    repair.note("rebind", target, "Take the value of each find from its lookup.")
    for step, call in zip(plan.steps, repair.calls, strict=True):
        if step.role != "target":
            repair.note("insert", target, f"Call {call.name} before {target.name}.", call)
            repair.added_writes += [call.label] if call.label and not repair.only_reads(call) else []
    for slot in plan.slots:
        if not slot.parameter:
            repair.doubt(target, slot.reason)


def looked_up(repair: GraphRepair, call: Call, names: list[str]) -> Json:
    """Those of the arguments that the planner can give. Their lookups are added before the call."""
    tool = repair.tools[call.name]
    known = Known(memory=dict.fromkeys(repair.taken_names()) | dict(repair.memory))  # so that no label is used again
    planner = Planner(repair.session, PlanRequest([], known, repair.query, chains_values=True))
    for version in _versions(repair, Hinted(name=tool.name, arguments=sound_arguments(repair, call)), tool, names[-1]):
        with suppress(BindingError):
            *lookups, target = planner.plan([version]).steps
            break
    else:
        return {}
    bindings = [each for each in target.bindings if each.parameter in names and each.origin == "step"]
    arguments = {each.parameter: target.arguments[each.parameter] for each in bindings}
    needed = _needed(lookups, arguments)
    tools = repair.session.tools_called(step.name for step in needed) if needed else {}
    for step in needed:  # a repair is shown to a model, so it names what memory holds and does not spell it out
        keys = {each.parameter: each.evidence.partition(" ")[2] for each in step.bindings if each.origin == "memory"}
        held = {name: f"${key}$" for name, key in keys.items()}
        repair.insert(tools[step.name], call, step.label).arguments = step.arguments | held
    for each in bindings:
        if each.alternatives and each.parameter not in key_entities(tool):
            rival = each.alternatives[0].tool
            repair.doubt(call, f"{each.parameter} could also come from {rival}. Take it from {each.producer}?")
        elif tool.effect != "read" and "[?" not in str(arguments[each.parameter]):
            repair.doubt(call, f"{call.name} may write, and lacks {each.parameter}. Take it from {each.producer}?")
    return arguments


def sound_arguments(repair: GraphRepair, call: Call) -> Json:
    """Those that have a value, and no reference to a missing step."""
    labels = {*repair.memory, *(each.label for each in repair.earlier(call))}
    return {
        name: value
        for name, value in call.arguments.items()
        if value is not None and all(each.label in labels or is_question(each) for each in references_in(value))
    }


def producers(repair: GraphRepair, call: Call, parameter: str, paths: list[str]) -> list[ToolSchema]:
    """The function or MCP tool whose result has all these paths, and then those that fit nearly as well."""
    session, consumer, clauses = repair.session, repair.tools.get(call.name), clauses_of(repair.query)
    is_qualified = not all(map(is_generic, paths))
    is_for_planner = consumer and consumer.metadata.openapi and not is_qualified  # a bare `id` never joins two sources
    if is_for_planner or not (paths and repair.may_insert):
        return []
    is_mapped = any(mapping.target_name == parameter for mapping in repair.mappings)
    about = repair.query or (consumer.metadata.ai_metadata.search_summary if consumer else parameter)
    rows = queries.producers_of_path(
        session.reader,
        consumer=repair.tool_name(call),
        parameter=parameter,
        paths=paths,
        lucene=" ".join(f"+output_terms:{output_term(leaf_of(path))}" for path in paths[:_MOST_FIELDS_SOUGHT]),
        is_qualified=is_qualified,
        vectors=session.vectors(clauses if clauses[1:] else [about]),
        linked_gain=weights.LINKED_PRODUCER_GAIN,
        only=session.only,
    )
    options = []
    for row in rows:
        tool = session.tools.parse(row["tool"])
        is_asked = bool(repair.query) and row["cosine"] > weights.ASKED_FOR_COSINE
        has_grounds = row["is_linked"] or is_qualified or is_asked or is_mapped
        is_harmless = tool.effect != "write" or (is_asked and tool.metadata.ai_metadata.action != "delete")
        if has_grounds and is_harmless and all(at_path(tool.output_schema or {}, path) for path in paths):
            options.append((row["score"] + _worth(repair, tool), tool))
    options.sort(key=lambda option: -option[0])
    return [tool for score, tool in options if score > options[0][0] - weights.CLEAR_PRODUCER_LEAD]


def _worth(repair: GraphRepair, tool: ToolSchema) -> float:
    inputs = tool.metadata.api_contract.consumes
    return (
        weights.CAN_LOOK_UP_GAIN * any(each.is_query for each in inputs)
        - weights.PER_KEY_COST * sum(each.required and each.is_key for each in inputs)
        - weights.PRESENT_TOOL_COST * (tool.name in map(repair.tool_name, repair.calls))
    )


def _versions(repair: GraphRepair, call: Hinted, tool: ToolSchema, parameter: str) -> list[Call]:
    """The call with each way from the prompt's one unused name to the parameter's value, and then without it."""
    entities = {place: key.partition("/")[2] for place, key in key_entities(tool).items()}
    kind = entities.get(parameter, "")
    name = spare_name(repair, tool, {term for each in entities.values() if each != kind for term in terms(each)})
    is_number = main_type(tool.parameters["properties"].get(parameter, {})) in ("integer", "number")
    if name is None or not (kind or is_number):  # for any other text, the name may be the value itself
        return [call]
    finds = [Find(kind, name=name), Find(kind, search=name, take=1)] if kind else []
    versions: list[Call] = [call.model_copy(update={"arguments": call.arguments | {parameter: each}}) for each in finds]
    return [*versions, call.model_copy(update={"hints": {parameter: Hint(name=name)}}), call]


def _needed(steps: list[Step], arguments: Json) -> list[Step]:
    """The steps that the arguments depend on, in their order."""
    labels, needed = {each.label for each in references_in(arguments)}, []
    for step in reversed(steps):
        if step.label in labels:
            labels |= {each.label for each in references_in(step.arguments)}
            needed.append(step)
    return needed[::-1]
