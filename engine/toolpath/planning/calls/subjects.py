"""A call's subjects: the keys that say what it is about, and so are the parents of a find in it."""

from collections import Counter
from collections.abc import Mapping

from toolpath.planning.binding.bound import BoundFind
from toolpath.planning.calls.arguments import Arguments
from toolpath.planning.errors import FixableError
from toolpath.planning.routing.scope import shared_scopes
from toolpath.planning.schema.relations import foreign_keys
from toolpath.planning.schema.signatures import Key
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, place_of, schema_at
from toolpath_ingest.text.words import canonical, words


def subjects(arguments: Arguments, beside: Place = ()) -> dict[Place, Key]:
    """Returns each subject's place with its key, as the find at `beside` sees them.

    A key in the path outranks the same entity's key in the body. A transfer takes two accounts, and is about neither.
    """
    keys = {
        place: key
        for place, key in _single_keys(arguments, beside).items()
        if arguments.is_present(place) or path_of(place) in arguments.signature.required or "[]" in path_of(place)
    }
    keys = {place: key for place, key in keys.items() if not _is_repeat(arguments, keys, place)}
    if beside in arguments.finds and not arguments.is_in_path(beside) and (taken := arguments.keys_at(beside)):
        dropped = _on_other_side(arguments, keys, beside, keys.get(beside, taken[0]).entity)
        keys = {place: key for place, key in keys.items() if place not in dropped}
    addressed = {key.entity for place, key in keys.items() if arguments.is_in_path(place)}
    keys = {place: key for place, key in keys.items() if arguments.is_in_path(place) or key.entity not in addressed}
    counts = Counter(keys.values())
    return {place: key for place, key in keys.items() if counts[key] == 1}


def other_key_parts(arguments: Arguments, keys: Mapping[Place, Key], part: Key) -> dict[Place, Key]:
    """Returns the subjects that take the rest of a compound key, such as a repository's owner beside its name."""
    required = {place: key for place, key in keys.items() if path_of(place) in arguments.signature.required}
    return {place: key for place, key in required.items() if key.entity == part.entity and key != part}


def is_destination(arguments: Arguments, other: Place, key: Key, place: Place) -> bool:
    """Returns whether the key at `other` says where the row found at `place` is moved to, and not where it is now."""
    signature, entities = arguments.signature, arguments.entities
    side_of = signature.tool.metadata.api_contract.side_of
    is_new_value = arguments.is_in_path(place) and arguments.location(other) not in ("path", "header")
    is_target = side_of(path_of(other)) == "to" and side_of(path_of(place)) != "to"
    if not (is_new_value or is_target) or (path_of(other) in signature.required and signature.effect == "read"):
        return False
    return not any(
        key.entity in entities.enclosing(each.entity)
        or path_of(other) in shared_scopes(entities[each.entity], signature)
        for each in arguments.keys_at(place)
    )


def binding_parents(arguments: Arguments, place: Place, bound: BoundFind, keys: Mapping[Place, Key]) -> list[str]:
    """Returns the ancestors that a found row must share with the call. A find in the body may name another parent."""
    above = arguments.entities.ancestors(bound.entity.key)
    if arguments.is_in_path(place):
        referred = {each.other for each in foreign_keys(bound.entity)}
        holders = (key.entity for other, key in keys.items() if _is_collection_of(arguments, other, place))
        return [*above, *(each for each in holders if each in referred)]
    names_parent = any(each.relation.is_parent for each in bound.joins)
    addressed = {key.entity for other, key in keys.items() if arguments.is_in_path(other) and not names_parent}
    return [each for each in above if each in addressed or each in arguments.entities.enclosing(bound.entity.key)]


def _is_collection_of(arguments: Arguments, other: Place, place: Place) -> bool:
    """Returns whether the path has the row in the other's collection, as in `/teams/{team}/items/{item}`.

    A PUT or POST to that very address may be what adds it there.
    """
    api, inputs = arguments.signature.tool.metadata.openapi, arguments.signature.tool.metadata.api_contract.consumes
    wires: dict[Place, str] = {(each.name,): f"{{{each.wire_name}}}" for each in inputs if each.location == "path"}
    segments = api.path.strip("/").split("/") if api else []
    if not api or wires.get(place) not in segments[2:]:
        return False
    at, entity = segments.index(wires[place]), arguments.entities[arguments.keys_at(place)[0].entity]
    may_add = at == len(segments) - 1 and api.method.upper() in ("PUT", "POST")
    return segments[at - 2] == wires.get(other) and canonical(segments[at - 1]) in entity.names and not may_add


def _single_keys(arguments: Arguments, beside: Place) -> dict[Place, Key]:
    """Returns the places that take one key, outside any list or in the list's element that holds `beside`."""
    keys: dict[Place, Key] = {}
    element = beside[: max((at + 1 for at, part in enumerate(beside[:-1]) if isinstance(part, int)), default=0)]
    for holder in dict.fromkeys([(), element]):
        prefix = f"{path_of(holder)}[]." if holder else ""
        for path, taken in arguments.signature.keys.items():
            if path.startswith(prefix) and "[]" not in (rest := path.removeprefix(prefix)):
                place = (*holder, *place_of(rest, schema_at(arguments.schema, holder)))
                keys[place] = next((key for key in taken if arguments.has_find_for(place, key.entity)), taken[0])
    return {place: key for place, key in keys.items() if item_schema(schema_at(arguments.schema, place)) is None}


def _is_repeat(arguments: Arguments, keys: dict[Place, Key], place: Place) -> bool:
    """Returns whether another place gives the same key already, and this one is equal, or optional and omitted."""
    given = [each for each in keys if keys[each] == keys[place] and arguments.is_present(each)]
    given.sort(key=lambda each: not arguments.is_in_path(each))
    if not given or given[0] == place:
        return False
    if not arguments.is_present(place):
        return path_of(place) not in arguments.signature.required and not arguments.is_in_path(given[0])
    return place in arguments.values and arguments.values[place] == arguments.values.get(given[0])


def _on_other_side(arguments: Arguments, keys: dict[Place, Key], beside: Place, entity: str) -> set[Place]:
    """Returns the keys that belong to the call's other side. By its name, `target_issue` goes with `target_project`."""
    own_words, bound = words(path_of(beside)), arguments.finds[beside].bound
    dropped: set[Place] = set()
    for each in (entity, *arguments.entities.ancestors(entity)):
        places = {place for place, key in keys.items() if key.entity == each}
        rivals = {place for place in places if not arguments.is_in_path(place)}
        if any(arguments.is_present(place) or words(path_of(place))[0] == own_words[0] for place in rivals):
            dropped |= places - rivals
        for key in {keys[place] for place in rivals}:
            distance = {place: len({*own_words} ^ {*words(path_of(place))}) for place in rivals if keys[place] == key}
            nearest = [place for place in distance if distance[place] == min(distance.values())]
            if len(nearest) == 1:
                dropped |= distance.keys() - nearest
            elif each in arguments.entities.enclosing(entity) and not bound.joins:
                names = " and ".join(sorted(map(path_of, nearest)))
                message = f"{names} could each be the parent of {path_of(beside)}. Name the parent under `of`."
                raise FixableError(message, bound.find)
    return dropped
