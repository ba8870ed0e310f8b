"""Adds the calls that a sequence lacks."""

from toolpath.calls.call import Call
from toolpath.calls.references import Reference, fresh_label, references_in, rewrite
from toolpath.planning.chains import Chains
from toolpath.planning.goal import Goal, Known
from toolpath.planning.inputs import inputs_of, is_query
from toolpath.planning.nodes import Flow, State
from toolpath.planning.offers import Offers
from toolpath.planning.planner import Steps
from toolpath.reading.clauses import Clause, split_clauses
from toolpath.repair.checks import is_question, tool_has
from toolpath.repair.draft import Draft
from toolpath_ingest.entities.names import GENERIC
from toolpath_ingest.entities.wording import output_term
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import Input, ToolSchema
from toolpath_ingest.text.words import nouns, terms


def insert_labelled(draft: Draft, call: Call, parameter: str, dangling: Reference) -> Call | None:
    """Add the call that a reference's label once stood for: one that returns every field used under it."""
    mapped = [mapping.source_name for mapping in draft.mappings if mapping.target_name == parameter]
    wanted = [
        r
        for each in draft.calls[draft.position(call) :]
        for r in references_in(each.arguments)
        if r.label == dangling.label and r.path
    ]
    tool = best_producer(draft, call, parameter, wanted, is_sure=bool(mapped))
    if tool is None:
        return None
    is_free = all(each.label != dangling.label for each in draft.calls) and dangling.label not in draft.memory
    added = add_call(draft, call, tool, dangling.label if is_free else None)
    call.arguments = rewrite(
        call.arguments, lambda r: Reference(added.label or "", r.path) if r.label == dangling.label else r
    )
    return added


def best_producer(
    draft: Draft, call: Call, parameter: str, wanted: list[Reference], *, is_sure: bool
) -> ToolSchema | None:
    session, consumer = draft.session, draft.tools.get(call.name)
    leaves = sorted({reference.contract_path.replace("[]", "").rpartition(".")[2] for reference in wanted})
    # An HTTP API's ids have entities, so there the graph alone says who may produce one.
    inputs = inputs_of(consumer) if consumer and consumer.metadata.openapi and not is_sure else ()
    if not leaves or any(each.name == parameter and each.is_key for each in inputs):
        return None
    is_qualified = any("_".join(nouns(leaf)) not in GENERIC for leaf in leaves)
    texts = [clause.text for clause in split_clauses(draft.query)] or [
        consumer.metadata.ai_metadata.search_summary if consumer else parameter
    ]
    rows = session.reader.rows(
        "repair/producers_of_path",
        lucene=" ".join(f"+output_terms:{output_term(leaf)}" for leaf in leaves[:20]),
        consumer=consumer.name if consumer else "",
        parameter=parameter,
        qualified=is_qualified,
        vectors=session.vectors(texts),
    )
    present = {draft.tools[each.name].name for each in draft.calls if each.name in draft.tools}
    options = []
    for row in rows:
        tool = session.tools.parse(row["tool"])
        declares = all(
            tool_has(tool, reference) and at_path(tool.output_schema or {}, reference.contract_path)
            for reference in wanted
        )
        is_asked = row["cosine"] > 0.35 and bool(draft.query)
        is_wanted = (row["linked"] or is_qualified or is_asked or is_sure) and (tool.effect != "write" or is_asked)
        if (
            session.permits(tool)
            and declares
            and is_wanted
            and not (tool.metadata.openapi and not is_sure)
            and tool.metadata.ai_metadata.action != "delete"
        ):
            keys = sum(each.required and each.is_key for each in tool.metadata.api_contract.consumes)
            can_look_up = any(is_query(each, tool) for each in tool.metadata.api_contract.consumes)
            cost = 0.3 * keys + 0.25 * (tool.name in present) + 0.05 * (tool.effect != "read") - 0.15 * can_look_up
            options.append((row["cosine"] + 0.3 * row["linked"] - cost, tool))
    return max(options, key=lambda option: option[0])[1] if options else None


def add_call(draft: Draft, before: Call, tool: ToolSchema, label: str | None) -> Call:
    """The new call has no arguments yet. The repair fills them as it does any that are missing."""
    added = Call(name=draft.spelling_of(tool), label=label or fresh_label(draft.taken_names()))
    _place(draft, added, before)
    return added


def inputs_to_fill(tool: ToolSchema) -> list[str]:
    """What a new call needs: its required inputs, or failing any, its search text."""
    consumes = tool.metadata.api_contract.consumes
    return list(tool.parameters.get("required", ())) or [each.name for each in consumes if is_query(each, tool)][:1]


def insert_chain(draft: Draft, call: Call, each: Input) -> object | None:
    """Add the planner's best chain for an input, and return the argument that takes its value."""
    tool = draft.tools[call.name]
    clause = Clause(draft.query or tool.metadata.ai_metadata.search_summary.lower())
    labels = {*draft.memory, *(other.label for other in draft.earlier(call))}
    # The chain shares the call's other keys, such as its repository, unless they are broken too.
    given = {
        other.field: value
        for other in inputs_of(tool)
        if other.field and other.field != each.field and other.is_key and (value := call.arguments.get(other.name))
        if all(reference.label in labels or is_question(reference) for reference in references_in(value))
    }
    memory = {key: f"${key}$" for key in draft.memory if key.isidentifier()}
    goal = Goal(clause, clause.text, Known(memory=memory, context=given), tool)
    spent = {term for other in draft.calls for value in other.arguments.values() for term in terms(str(value))}
    state = State(used=frozenset(m for m in goal.mentions if spent.issuperset(terms(m.text))))
    source = Chains(goal, Offers(draft.session, clause, [])).cover_input(each, tool, state)
    if not isinstance(source, Flow):
        return None
    steps = Steps(draft.taken_names(), keeps_references=True)
    argument: object = steps.argument(source, tool, each.name, call.label or "")
    for step in steps.steps:
        _place(
            draft,
            Call(name=draft.spelling_of(steps.tools[step.name]), arguments=step.arguments, label=step.label),
            call,
        )
    for slot in steps.slots:
        draft.note("ask", call, f"Ask the user for {slot.name}.")
    return argument


def _place(draft: Draft, added: Call, before: Call) -> None:
    tool = draft.tools[added.name]
    draft.calls.insert(draft.position(before), added)
    needs = f" It takes {', '.join(inputs)}." if (inputs := inputs_to_fill(tool)) else ""
    draft.note("insert", before, f"Call {added.name} before {before.name}.{needs}", added)
    if tool.effect != "read" and added.label:
        draft.confirmations.append(added.label)
