"""The call that can fetch a missing argument, by the graph's edges."""

import json
from dataclasses import dataclass

from toolpath.query.call import Call
from toolpath.query.references import Item, references_in
from toolpath.reading.labels import is_email, label_keys
from toolpath.reading.roles import entity_stems, takes_a_name
from toolpath.repair.checks import is_question
from toolpath.repair.draft import Context, Draft
from toolpath.repair.prompt import spare_name
from toolpath.search.lessons import preferred
from toolpath.weights import repair as weights
from toolpath_cypher.queries import repair as queries
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.jsonschema.schemas import at_path
from toolpath_ingest.model import Input, Json, ToolSchema
from toolpath_ingest.text.words import nouns


@dataclass(frozen=True)
class Lookup:
    """`arguments` are those that the prompt and the edge give. `item` picks from the list on `path`."""

    tool: ToolSchema
    arguments: Json
    path: str
    item: Item
    worth: float


def best_lookup(draft: Draft, context: Context, call: Call, wanted: Input) -> Lookup | None:
    session, consumer = context.session, draft.tools[call.name]
    goal = context.query or consumer.metadata.ai_metadata.search_summary.lower()
    boosts = preferred(session, goal, "producer")
    rows = queries.producers_of_input(
        session.reader,
        consumer=consumer.name,
        parameter=wanted.name,
        goal=session.vectors([goal])[0],
        preferred=list(boosts),
        least_confidence=weights.LEAST_SOURCE_LINK,
        limit=weights.SCORED_PRODUCERS,
        baseline=session.state.baseline,
        shadow=session.shadow,
        only=session.only,
    )
    keys = [each for each in consumer.metadata.api_contract.consumes if each.is_key]
    other_things = {stem for each in keys for stem in entity_stems(each)} - entity_stems(wanted)
    name = spare_name(draft, context, consumer, other_things)
    options = []
    for row in rows:
        tool = session.tools.parse(row["tool"])
        if lookup := _weighed(draft, call, wanted, row, tool, name, boosts.get(tool.name, 0.0)):
            options.append(lookup)
    return max(options, key=lambda lookup: lookup.worth, default=None)


def inherited(draft: Draft, consumer: Call, tool: ToolSchema) -> Json:
    """The keys that an added call shares with its consumer, such as their repository, unless they are broken."""
    own = draft.tools[consumer.name].metadata.api_contract.consumes if consumer.name in draft.tools else []
    labels = {*draft.memory, *(call.label for call in draft.earlier(consumer))}
    by_field = {}
    for each in own:
        value = consumer.arguments.get(each.name)
        is_sound = all(reference.label in labels or is_question(reference) for reference in references_in(value))
        if each.is_key and value is not None and is_sound:
            by_field[each.field] = value
    consumes = tool.metadata.api_contract.consumes
    return {each.name: by_field[each.field] for each in consumes if each.is_key and each.field in by_field}


def _weighed(
    draft: Draft,
    call: Call,
    wanted: Input,
    row: queries.InputProducer,
    tool: ToolSchema,
    name: str | None,
    boost: float,
) -> Lookup | None:
    asked = _asked_for(tool, name)
    arguments = json.loads(row["selector"] or "{}") | asked
    at_hand = {*arguments, *draft.memory, *inherited(draft, call, tool)}
    required = [
        each for each in tool.metadata.api_contract.consumes if each.name in tool.parameters.get("required", ())
    ]
    lacking = [each for each in required if each.name not in at_hand]
    if not row["stated_by"] and not _can_serve(draft, call, wanted, row, bool(required or asked), bool(lacking)):
        return None
    label = _label_key(tool, row["path"], name, wanted)
    worth = row["likeness"] + weights.EDGE_CONFIDENCE_GAIN * row["confidence"] + weights.LESSON_PRODUCER_GAIN * boost
    worth -= sum(weights.OPEN_KEY_COST if each.is_key else weights.OPEN_VALUE_COST for each in lacking)
    if asked or label:
        worth += weights.SEARCHES_NAME_GAIN if asked else weights.LISTS_NAME_GAIN
    if row["stated_by"]:
        worth += weights.CURATED_PRODUCER_GAIN if row["stated_by"] == "manual" else weights.STATED_PRODUCER_GAIN
    if tool.effect == "unknown":
        worth -= weights.UNKNOWN_EFFECT_COST
    item = Item(key=label, value=name) if label else Item()
    if not label and draft.only_reads(call) and (asked or (required and tool.metadata.ai_metadata.action == "search")):
        item = Item(0)  # only a search's order says which item is meant, and a write does not rely on it
    return Lookup(tool, arguments, row["path"], item, worth)


def _can_serve(
    draft: Draft, call: Call, wanted: Input, row: queries.InputProducer, is_directed: bool, lacks_inputs: bool
) -> bool:
    """A plain value is fetched only with what is at hand, and a write takes no stray single thing."""
    if wanted.is_key:
        return is_directed or "[]" in row["path"] or draft.only_reads(call)
    return not lacks_inputs and (is_directed or row["likeness"] > weights.LEAST_VALUE_PRODUCER_LIKENESS)


def _asked_for(tool: ToolSchema, name: str | None) -> Json:
    """The argument that asks a tool for a thing by its name or address."""
    if name is None:
        return {}
    inputs = [each for each in tool.metadata.api_contract.consumes if each.name in tool.parameters["properties"]]
    takers = [each for each in inputs if is_email(name) and nouns(each.name)[-1:] == ("email",)]
    takers += [each for each in inputs if takes_a_name(each, tool)]
    return {takers[0].name: name} if takers else {}


def _label_key(tool: ToolSchema, path: str, name: str | None, wanted: Input) -> str | None:
    """The member of the list's items that would hold the name."""
    items, is_list, rest = path.rpartition("[]")
    if name is None or not is_list or rest.count(".") > 1:  # then the value is not the item's own
        return None
    members = (at_path(tool.output_schema or {}, f"{items}[]") or {}).get("properties", {})
    texts = [key for key, schema in members.items() if main_type(schema) in ("string", None)]
    labels = label_keys(texts, name, frozenset(nouns(wanted.field or "")))
    return min(labels[:2], key=lambda key: len(nouns(key)), default=None)  # `title` before `original_title`
