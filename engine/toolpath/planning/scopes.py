"""Keeps a child with its parents: an issue's number and its repository come from the same place."""

from dataclasses import replace

from toolpath.planning.draft import Draft, unescaped
from toolpath.planning.lookups import Need, attribute_of, entity_of
from toolpath.planning.sources import Ask, Flow, Scope, Source, Unbound, Value, Wish
from toolpath.query.comparing import folded
from toolpath.query.items import Condition, Item
from toolpath.weights.planning import OUT_OF_SCOPE
from toolpath_ingest.inference.names import ID_WORDS


def from_scope(need: Need, scope: Scope) -> Source | None:
    """A key that is settled, or another key of a thing that is."""
    if need.key in scope:
        return scope[need.key]
    same_thing = (each for key, each in scope.items() if key.startswith(f"{need.source}/{need.entity}."))
    return next(filter(None, (sibling(each, need.field) for each in same_thing)), None)


def sibling(source: Source, field: str) -> Flow | None:
    """Another key in the same item, or in the one item that holds it."""
    if not isinstance(source, Flow):
        return None
    item = source.path.rpartition("[]")[0]
    paths = [each.path for each in source.node.contract.outputs if each.field == field]
    beside = [path for path in paths if path.rpartition("[]")[0] == item and path.count("[]") == len(source.items)]
    if not beside:
        outer = replace(source, path=item, items=source.items[:-1])
        return sibling(outer, field) if outer.items and not outer.is_several else None
    shallowest = min(beside, key=lambda path: path.count("."))
    return replace(source, path=shallowest, field_name=field, alternatives=())


def agreed(source: Source, need: Need, wish: Wish) -> Source:
    """A parent that the call names too must be the same one, or one repository's issue would be changed in another."""
    given = wish.scope.get(need.key) if need.field in wish.need.scope else None
    if given is None or given == source or isinstance(given, Ask):
        return source
    if isinstance(given, Value) and isinstance(source, Value) and folded(given.value) == folded(source.value):
        return given
    if not isinstance(source, Flow):
        raise Unbound(f"The call and its find name different {need.entity.replace('_', ' ')}s. Say it one way in both.")
    item = source.last_item or Item()
    if isinstance(given, Value) and item.key is not None and folded(given.value) == folded(item.value):
        return given
    key = source.path.rpartition("[]")[2].removeprefix(".") or "@"
    same = Condition(key, "eq", unescaped(given.value) if isinstance(given, Value) else given)
    return source.with_last_item(replace(item, conditions=(*item.conditions, same)))


def keep_in_scope(draft: Draft) -> None:
    """A lookup takes the child's parents, or shows them. Only an id means the same thing under any parent."""
    wanted, contract = draft.wish.need, draft.lookup.contract
    for field in wanted.scope:
        taken = {need.place for need in contract.needs if need.field == field}
        places = [each for each in draft.places if taken & {each.path, each.path.removesuffix("[]")}]
        if any(draft.is_required(each) or each.place in draft.arguments for each in places):
            continue
        given = from_scope(replace(wanted, field=field), draft.scope)
        shown = [path for path, output in draft.shape.outputs.items() if output.field == field]
        if given is None and shown:
            continue  # the call takes it from the item
        if given is not None and shown:
            draft.test(min(shown, key=len), "eq", given)
        if given is not None and places:
            draft.send(places[0], given, "the call's own scope")
        elif not shown:
            if attribute_of(wanted.field) not in ID_WORDS and entity_of(field) != wanted.entity:
                raise Unbound(f"{draft.tool.name} does not say which {entity_of(field)} a {wanted.entity} is in.")
            draft.cost += OUT_OF_SCOPE
