"""Adds the calls that a sequence lacks."""

import re

from toolpath.planning.roles import is_query
from toolpath.query.call import Call
from toolpath.query.references import Reference, fresh_label, references_in, rewrite
from toolpath.repair.checks import is_generated
from toolpath.repair.draft import Context, Draft, spelling_of
from toolpath.search.clauses import clauses_of
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.inference.names import GENERIC
from toolpath_ingest.inference.wording import output_term
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.paths import leaf_of
from toolpath_ingest.model.schema import at_path
from toolpath_ingest.text.words import nouns

_MOST_FIELDS_SOUGHT = 20


def insert_labelled(draft: Draft, context: Context, call: Call, parameter: str, dangling: Reference) -> Call | None:
    """Add the call that a reference's label once stood for: one that returns every field used under it."""
    later = references_in([each.arguments for each in draft.calls[draft.position(call) :]])
    wanted = [reference for reference in later if reference.label == dangling.label and reference.path]
    is_mapped = any(mapping.target_name == parameter for mapping in context.mappings)
    tools = producers(draft, context, call, parameter, wanted, is_mapped=is_mapped)
    if not tools:
        return None
    is_free = all(each.label != dangling.label for each in draft.calls) and dangling.label not in draft.memory
    added = add_call(draft, context, call, tools[0], dangling.label if is_free else None)
    if len(tools) > 1:
        draft.doubt(call, f"{dangling} could come from {tools[0].name} or {tools[1].name}. Call {added.name}?")

    def relabelled(reference: Reference) -> Reference:
        return Reference(added.label or "", reference.path) if reference.label == dangling.label else reference

    call.arguments = rewrite(call.arguments, relabelled)
    return added


def producers(
    draft: Draft, context: Context, call: Call, parameter: str, wanted: list[Reference], *, is_mapped: bool
) -> list[ToolSchema]:
    """The tool whose result has all the `wanted` fields, by their names, and those that fit nearly as well."""
    paths = sorted({reference.contract_path for reference in wanted})
    if not paths:
        return []
    is_qualified = any("_".join(nouns(leaf_of(path))) not in GENERIC for path in paths)
    present = {draft.tools[each.name].name for each in draft.calls if each.name in draft.tools}
    options = []
    for row in _candidates(context, draft.tools.get(call.name), parameter, paths, is_qualified):
        tool = context.session.tools.parse(row["tool"])
        is_asked = bool(context.query) and row["cosine"] > weights.ASKED_FOR_COSINE
        has_grounds = row["is_linked"] or is_qualified or is_asked or is_mapped
        # An HTTP API's outputs have entities, so there the edges say who produces what, and names do not.
        is_by_name = is_mapped or not tool.metadata.openapi
        returns_all = all(at_path(tool.output_schema or {}, path) for path in paths)
        is_harmless = tool.effect != "write" or (is_asked and tool.metadata.ai_metadata.action != "delete")
        if has_grounds and is_by_name and returns_all and is_harmless:
            options.append((_worth(row, tool, is_present=tool.name in present), tool))
    options.sort(key=lambda option: -option[0])
    return [tool for worth, tool in options if worth > options[0][0] - weights.CLEAR_PRODUCER_LEAD]


def is_skipped(draft: Draft, label: str) -> bool:
    """Whether the numbered labels pass over this one, as `var1` and `var3` do `var2`. Then its step was lost."""
    numbers = [int(re.sub(r"\D", "", each.label)) for each in draft.calls if each.label and is_generated(each.label)]
    return is_generated(label) and int(re.sub(r"\D", "", label)) < max(numbers, default=0)


def add_call(draft: Draft, context: Context, before: Call, tool: ToolSchema, label: str | None = None) -> Call:
    """The new call has no arguments yet. The repair fills them as it does any that are missing."""
    label = label or fresh_label(draft.taken_names())
    added = Call(name=spelling_of(tool, by_operation=context.by_operation), label=label)
    draft.tools[added.name] = tool
    draft.calls.insert(draft.position(before), added)
    needs = f" It takes {', '.join(inputs)}." if (inputs := inputs_to_fill(tool)) else ""
    draft.note("insert", before, f"Call {added.name} before {before.name}.{needs}", added)
    if tool.effect != "read":
        draft.added_writes.append(label)
    return added


def inputs_to_fill(tool: ToolSchema) -> list[str]:
    """What a new call needs: its required inputs, or failing any, its search text."""
    consumes = tool.metadata.api_contract.consumes
    return list(tool.parameters.get("required", ())) or [each.name for each in consumes if is_query(each, tool)][:1]


def _candidates(
    context: Context, consumer: ToolSchema | None, parameter: str, paths: list[str], is_qualified: bool
) -> list[queries.PathProducer]:
    session = context.session
    texts = clauses_of(context.query)
    fallback = consumer.metadata.ai_metadata.search_summary if consumer else parameter
    return queries.producers_of_path(
        session.reader,
        consumer=consumer.name if consumer else "",
        parameter=parameter,
        paths=paths,
        lucene=" ".join(f"+output_terms:{output_term(leaf_of(path))}" for path in paths[:_MOST_FIELDS_SOUGHT]),
        is_qualified=is_qualified,
        vectors=session.vectors(texts or [fallback]),
        linked_gain=weights.LINKED_PRODUCER_GAIN,
        only=session.only,
    )


def _worth(row: queries.PathProducer, tool: ToolSchema, *, is_present: bool) -> float:
    consumes = tool.metadata.api_contract.consumes
    return (
        row["cosine"]
        + weights.LINKED_PRODUCER_GAIN * row["is_linked"]
        + weights.CAN_LOOK_UP_GAIN * any(is_query(each, tool) for each in consumes)
        - weights.PER_KEY_COST * sum(each.required and each.is_key for each in consumes)
        - weights.PRESENT_TOOL_COST * is_present
        - weights.MAY_WRITE_COST * (tool.effect != "read")
    )
