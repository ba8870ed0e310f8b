"""What a repair hands to the planner: the finds in a sequence, and the arguments that nothing at hand gives."""

from toolpath.planning.cards import key_entities
from toolpath.planning.known import Known
from toolpath.planning.missing import Hint, Hinted
from toolpath.planning.plan import Step
from toolpath.planning.resolver import Request, first_fitting, resolve
from toolpath.query.call import Call
from toolpath.query.finds import Find
from toolpath.query.references import references_in
from toolpath.repair.checks import is_question
from toolpath.repair.draft import Context, Draft
from toolpath.repair.insertion import add_call
from toolpath.repair.prompt import spare_name
from toolpath.repair.result import Issue
from toolpath.session import Session
from toolpath_cypher.errors import BindingError
from toolpath_ingest.model import Json, ToolSchema
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import terms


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


def looked_up(draft: Draft, context: Context, call: Call, names: list[str]) -> Json:
    """Those of the arguments that lookups can give. The lookups are added before the call."""
    session, tool = context.session, draft.tools[call.name]
    known = Known(memory=dict.fromkeys(draft.taken_names()) | dict(draft.memory))  # so that no label is used again
    given = Hinted(name=tool.name, arguments=_sound_arguments(draft, call))
    try:
        versions = _with_name(draft, context, given, tool, names[-1])
        named = first_fitting(session, Request([], known, context.query, chains_values=True), versions)
        steps = resolve(session, Request([named or given], known, context.query, chains_values=True)).steps
    except BindingError:
        return {}
    *lookups, target = steps
    bindings = [each for each in target.bindings if each.parameter in names and each.origin == "step"]
    arguments = {each.parameter: target.arguments[each.parameter] for each in bindings}
    for step in _needed(lookups, arguments):
        add_call(draft, context, call, session.tool(step.name), step.label).arguments = _by_reference(draft, step)
    for each in bindings:
        if rivals := [other.tool for other in each.alternatives if not key_entities(tool).get(each.parameter)]:
            draft.doubt(call, f"{each.parameter} could also come from {rivals[0]}. Take it from {each.producer}?")
        elif not draft.only_reads(call) and "[?" not in str(arguments[each.parameter]):
            draft.doubt(call, f"{call.name} may write, and lacks {each.parameter}. Take it from {each.producer}?")
    return arguments


def shared_keys(draft: Draft, consumer: Call, tool: ToolSchema) -> Json:
    """The keys that an added call shares with its consumer, such as their repository."""
    own = draft.tools[consumer.name].metadata.api_contract.consumes if consumer.name in draft.tools else []
    sound = _sound_arguments(draft, consumer)
    by_field = {each.field: sound[each.name] for each in own if each.is_key and each.name in sound}
    consumes = tool.metadata.api_contract.consumes
    return {each.name: by_field[each.field] for each in consumes if each.is_key and each.field in by_field}


def _sound_arguments(draft: Draft, call: Call) -> Json:
    labels = {*draft.memory, *(each.label for each in draft.earlier(call))}
    return {
        name: value
        for name, value in call.arguments.items()
        if value is not None and all(each.label in labels or is_question(each) for each in references_in(value))
    }


def _with_name(draft: Draft, context: Context, call: Hinted, tool: ToolSchema, parameter: str) -> list[Call]:
    """The ways in which the prompt's one unused name may lead to the parameter's value."""
    entities = {place: key.partition("/")[2] for place, key in key_entities(tool).items()}
    others = {term for place, name in entities.items() if name != entities.get(parameter) for term in terms(name)}
    name = spare_name(draft, context, tool, others)
    kind = entities.get(parameter, "")
    is_number = main_type(tool.parameters["properties"].get(parameter, {})) in ("integer", "number")
    if name is None or not (kind or is_number):  # for any other text, the name may be the value itself
        return []
    finds = [Find(kind, name=name), Find(kind, search=name, take=1)] if kind else []
    versions: list[Call] = [call.model_copy(update={"arguments": call.arguments | {parameter: each}}) for each in finds]
    return [*versions, call.model_copy(update={"hints": {parameter: Hint(name=name)}})]


def _needed(steps: list[Step], arguments: Json) -> list[Step]:
    """The steps that the arguments depend on, in their order."""
    labels, needed = {each.label for each in references_in(arguments)}, []
    for step in reversed(steps):
        if step.label in labels:
            labels |= {each.label for each in references_in(step.arguments)}
            needed.append(step)
    return needed[::-1]


def _by_reference(draft: Draft, step: Step) -> Json:
    """A repair is shown to a model, so it names what memory holds and does not spell it out."""
    keys = {each.parameter: each.evidence.partition(" ")[2] for each in step.bindings if each.origin == "memory"}
    return step.arguments | {name: f"${key}$" for name, key in keys.items()}
