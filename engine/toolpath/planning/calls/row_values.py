"""The other parameters that a found row fills, so that it is written where it was read.

Each function returns places in the call's arguments, with the row's key or field for each.
"""

from collections import Counter
from collections.abc import Collection, Mapping

from toolpath.planning.binding.bound import BoundFind, Projection
from toolpath.planning.calls.arguments import Arguments
from toolpath.planning.calls.subjects import other_key_parts
from toolpath.planning.parameters import is_field_reference
from toolpath.planning.routing.route import Route
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.signatures import Key
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import place_of
from toolpath_ingest.text.words import canonical

Filled = dict[Place, Key]


def required_of_row(
    arguments: Arguments, place: Place, projection: Projection, subjects: Filled, parents: Mapping[str, BoundFind]
) -> Filled:
    """Returns what each row must give itself: its parents, the rest of its key, and fields that the map names."""
    bound, enclosing = projection.bound, arguments.entities.enclosing
    within = enclosing(bound.entity.key)
    key_parts = other_key_parts(arguments, subjects, projection.key) if place in subjects else {}
    from_call = {each.relation.other for each in bound.joins if each.other is parents.get(each.relation.other)}
    owners = [each.relation.other for each in bound.joins if each.relation.list_name]
    owners += [each for key in owners for each in enclosing(key)]

    def is_required(other: Place, key: Key) -> bool:
        is_joined = key.entity in from_call or other in key_parts
        if source := arguments.values.get(other):
            return is_joined and source.is_several
        if other in arguments.finds:
            return is_joined or (key.entity in within and not arguments.has_find_for(other, key.entity))
        # A member is removed from the team whose list the find names.
        return is_joined or key.entity in within or (key.entity in owners and arguments.is_in_path(other))

    filled = {other: key for other, key in subjects.items() if other != place and is_required(other, key)}
    return filled | (mapped_fields(arguments, bound.entity) if _is_main(arguments, place) else {})


def mapped_fields(arguments: Arguments, entity: Entity) -> Filled:
    """Returns the parameters whose value in the map is a field of this entity, such as `$invoice.version`."""
    found = {}
    for path, facts in arguments.signature.parameters.items():
        name, _, field = str(facts.value)[1:].partition(".")
        if is_field_reference(facts.value) and canonical(name) in entity.names:
            found[place_of(path, arguments.schema)] = Key(entity.key, field)
    return {place: key for place, key in found.items() if not arguments.is_present(place)}


def optional_parents(arguments: Arguments, route: Route, scope_keys: dict[str, Key]) -> Filled:
    """Returns the optional parameters that take the row's parent or scope, unless they name a destination."""
    signature, within = arguments.signature, arguments.entities.enclosing(route.entity.key)
    taken = Counter(keys[0].entity for keys in signature.keys.values())
    sole = {each for each in within if taken[each] == 1}  # two parameters for one parent would be a source and a target
    parents = {name: key for name, (key, *_) in signature.keys.items() if key.entity in sole}
    return {
        (name,): key
        for name, key in (parents | scope_keys).items()
        if signature.location(name) and (name,) not in arguments.sources and route.source(key)
        if signature.tool.metadata.api_contract.side_of(name) != "to"
    }


def met_on_route(
    arguments: Arguments, place: Place, bound: BoundFind, route: Route, others: Filled, parents: Collection[str]
) -> Filled:
    """Returns the subjects that the route gives anyway: omitted parts of the path, and finds that it read under."""
    ancestors = arguments.entities.ancestors
    named = {each for join in bound.joins for each in (join.relation.other, *ancestors(join.relation.other))}

    def is_met(other: Place, key: Key) -> bool:
        is_omitted = arguments.is_in_path(other) and arguments.is_in_path(place) and not arguments.is_present(other)
        is_read_under = arguments.is_pending(other) and key in route.known and key.entity in {*parents} - named
        return bool(is_omitted and route.source(key)) or is_read_under

    return {other: key for other, key in others.items() if key.entity != bound.entity.key and is_met(other, key)}


def shared_parents(arguments: Arguments, place: Place, bound: BoundFind, subjects: Filled) -> Filled:
    """Returns the omitted parents of a row that passes on a foreign key. A pod's secret is in the pod's namespace."""
    enclosing = arguments.entities.enclosing
    within = {*enclosing(bound.entity.key)}
    shared = within & {each for key in arguments.keys_at(place) for each in enclosing(key.entity)}
    # In `/orgs/{org}/members/{user}`, a membership that stands for its user gives its organisation too.
    stands_in = bool(arguments.keys_at(place)) and arguments.is_in_path(place) and not (bound.find and bound.find.get)
    omitted = {at: key for at, key in subjects.items() if key.entity in within and not arguments.is_present(at)}
    return {at: key for at, key in omitted.items() if key.entity in shared or (stands_in and arguments.is_in_path(at))}


def unchanged_keys(arguments: Arguments, place: Place, route: Route) -> Filled:
    """Returns the foreign keys that an update requires and was not given. It is not meant to move the row."""
    if arguments.signature.tool.metadata.ai_metadata.action != "update" or not arguments.is_in_path(place):
        return {}
    foreign, lacking = route.entity.foreign_keys, arguments.lacking()
    names = [name for name in lacking if {*foreign.get(name, ())} & {*arguments.keys_at((name,))}]
    return {(name,): key for name in names if route.source(key := Key(route.entity.key, name))}


def _is_main(arguments: Arguments, place: Place) -> bool:
    """Returns whether `$card.version` means this place's card, in a call that may take another card too."""
    others = (each for each in (*arguments.values, *arguments.finds) if path_of(each) != path_of(place))
    rivals = [each for each in others if arguments.keys_at(each)[:1] == arguments.keys_at(place)[:1]]
    return all(arguments.is_in_path(place) and not arguments.is_in_path(each) for each in rivals)
