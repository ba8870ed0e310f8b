"""Keeps a child with its parents: an issue's number and its repository come from the same place."""

from dataclasses import replace

from toolpath.calls.references import Item
from toolpath.planning.inputs import direction_of, entity_of, inputs_of
from toolpath.planning.nodes import Ask, Flow, Node, Source, State
from toolpath.planning.offers import Offer
from toolpath_ingest.model import Input


def shared_source(each: Input, node: Node, state: State) -> Source | None:
    """A field has one source in a plan, and an entity's other keys come from the same item."""
    direction = direction_of(each)
    twins = [other for other in inputs_of(node.tool) if (other.field, direction_of(other)) == (each.field, direction)]
    if each.field is None or any(twin.name in node.sources for twin in twins):  # such as a base and a head branch
        return None
    if (each.field, direction) in state.bound:
        return state.bound[each.field, direction]
    flows = [
        source
        for (field, bound_direction), source in state.bound.items()
        if isinstance(source, Flow)
        and bound_direction == direction
        and (direction or entity_of(field) == entity_of(each.field))
    ]
    return next(filter(None, (sibling(flow, each.field) for flow in flows)), None)


def is_in_scope(offer: Offer, state: State) -> bool:
    """A producer either takes the child's parents, or returns them while nothing has said which they are."""
    taken = {each.field for each in inputs_of(offer.tool) if each.required}
    item = Flow(Node(offer.tool), offer.path, Item(), "")
    return all(
        _is_unsaid(state.bound.get((field, ""))) and sibling(item, field) for field in offer.scope if field not in taken
    )


def rescoped(flow: Flow, scope: tuple[str, ...], consumer: Node, state: State) -> State:
    """Take a child's parents from its own item, where its producer was not given them."""
    taken = {each.field for each in inputs_of(flow.node.tool) if each.name in flow.node.sources}
    for each in inputs_of(consumer.tool):
        if each.field and each.field in scope and each.field not in taken and (parent := sibling(flow, each.field)):
            consumer.sources[each.name] = parent
            state = replace(state, bound=state.bound | {(each.field, ""): parent})
    return state


def sibling(flow: Flow, field: str) -> Flow | None:
    """Another field of the item that a flow takes."""
    item, holder = flow.path.rpartition("[]")[0], flow.path.rpartition(".")[0]
    outputs = [
        o
        for o in flow.node.tool.metadata.api_contract.produces
        if o.field == field and o.path.rpartition("[]")[0] == item
    ]
    best = max(outputs, key=lambda output: (output.path.startswith(holder), output.confidence), default=None)
    return Flow(flow.node, best.path, flow.item, "same item", field, best.confidence) if best else None


def _is_unsaid(source: Source | None) -> bool:
    is_open_choice = isinstance(source, Flow) and source.item == Item() and "[]" in source.path
    return source is None or isinstance(source, Ask) or is_open_choice
