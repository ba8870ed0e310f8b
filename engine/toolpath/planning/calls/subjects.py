"""Which of a call's keys say what it is about, and so are the parents of a find in it."""

from collections import Counter
from collections.abc import Collection, Mapping

from toolpath.planning.binding.bound import BoundFind, Comparison, Projection
from toolpath.planning.binding.suggestions import FixableError
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant, Source
from toolpath.query.items import is_several
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, place_of, schema_at
from toolpath_ingest.text.words import canonical, words


def subjects(
    entities: EntityMap,
    signature: Signature,
    finds: Mapping[Place, Projection],
    present: Collection[Place],
    beside: Place,
) -> dict[Place, Key]:
    """The places that say what the call is about, as the find at `beside` sees it, each with its key.

    The path outranks the body. A transfer takes two accounts, and is about neither.
    """
    keys = {
        place: key
        for place, key in _single_keys(signature, finds, beside).items()
        if place in present or path_of(place) in signature.required or "[]" in path_of(place)
    }
    in_path = {place for place in keys if signature.location(path_of(place)) == "path"}
    if beside in finds and beside not in in_path and (taken := signature.keys.get(path_of(beside))):
        entity = keys.get(beside, taken[0]).entity
        dropped = _of_other_side(entities, keys, in_path, present, beside, entity, finds[beside].bound)
        keys = {place: key for place, key in keys.items() if place not in dropped}
    addressed = {keys[place].entity for place in in_path & keys.keys()}
    keys = {place: key for place, key in keys.items() if place in in_path or key.entity not in addressed}
    counts = Counter(keys.values())
    return {place: key for place, key in keys.items() if counts[key] == 1}


def check_finds(
    entities: EntityMap, signature: Signature, finds: Mapping[Place, Projection], values: Mapping[Place, Source]
) -> None:
    """Raises for a find that the call's other arguments contradict, or whose writes would undo each other."""
    addressed = [pick.rows for place, pick in finds.items() if signature.location(path_of(place)) == "path"]
    is_update = signature.tool.metadata.ai_metadata.action == "update" and "{" in signature.tool.operation
    for place, pick in finds.items():
        path = path_of(place)
        for other, value in values.items():
            if other[:-1] == place[:-1] and isinstance(value, Constant) and isinstance(value.value, str):
                _check_kind(entities, signature, place, pick, other, value.value)
        is_single = item_schema(schema_at(signature.tool.parameters, place)) is None and not signature.facts(path).joins
        is_setting = is_single and signature.location(str(place[0])) == "body" and int not in map(type, place)
        if is_update and is_setting and is_several(pick.bound.take) and pick.rows not in addressed:
            raise FixableError(
                f"`{path}` holds one value, so each row would overwrite the last. Take one.", pick.bound.find
            )


def identifying(signature: Signature, entity: Entity, values: Mapping[Place, Source]) -> list[Comparison]:
    """Returns a test for each field that a delete requires. It sets no value, so its `owner` says whose row it is."""
    tests = []
    for name in signature.tool.parameters.get("required", ()) if signature.removes else ():
        paths = [path for path in entity.facts.fields if canonical(path.partition(".")[0]) == canonical(name)]
        if paths and name not in signature.keys and isinstance(value := values.get((name,)), Constant):
            tests.append(Comparison(tuple(paths), "eq", value))
    return tests


def _check_kind(entities: EntityMap, call: Signature, place: Place, pick: Projection, other: Place, kind: str) -> None:
    """Raises if a sibling argument names another entity, as in `{type: people, id: FIND}` with a team's find."""
    entity, choices = pick.bound.entity, schema_at(call.tool.parameters, other).get("enum", ())
    taken = {key.entity for key in call.accepts.get(path_of(place), ())}
    kinds = {*(canonical(str(each)) for each in choices), *(name for key in taken for name in entities[key].names)}
    is_another = canonical(kind) in kinds - entity.names and not kinds.isdisjoint(entity.names)
    if is_another and len(taken) != 1 and pick.field in entity.keys and entities.named(kind, entity.source):
        raise FixableError(f"{path_of(other)} is {kind!r}, and the find is for {entity.name}.", pick.bound.find)


def _single_keys(signature: Signature, finds: Mapping[Place, Projection], beside: Place) -> dict[Place, Key]:
    """The places that take one key, outside any list or in the list's element that holds `beside`."""
    parameters, keys = signature.tool.parameters, dict[Place, Key]()
    element = beside[: max((at + 1 for at, part in enumerate(beside[:-1]) if isinstance(part, int)), default=0)]
    for holder in dict.fromkeys([(), element]):
        prefix = f"{path_of(holder)}[]." if holder else ""
        for path, taken in signature.keys.items():
            if path.startswith(prefix) and "[]" not in (rest := path.removeprefix(prefix)):
                place = (*holder, *place_of(rest, schema_at(parameters, holder)))
                found = (key for key in taken if place in finds and key.entity == finds[place].bound.entity.key)
                keys[place] = next(found, taken[0])
    return {place: key for place, key in keys.items() if item_schema(schema_at(parameters, place)) is None}


def _of_other_side(
    entities: EntityMap,
    keys: dict[Place, Key],
    in_path: set[Place],
    present: Collection[Place],
    beside: Place,
    entity: str,
    bound: BoundFind,
) -> set[Place]:
    """Returns the places that are not on the find's side of a call. `target_issue` goes with `target_project`."""
    said = words(path_of(beside))
    dropped: set[Place] = set()
    for each in (entity, *entities.ancestors(entity)):
        places = {place for place, key in keys.items() if key.entity == each}
        rivals = places - in_path
        if any(place in present or words(path_of(place))[0] == said[0] for place in rivals):
            dropped |= places & in_path
        for key in {keys[place] for place in rivals}:
            apart = {place: len({*said} ^ {*words(path_of(place))}) for place in rivals if keys[place] == key}
            nearest = [place for place in apart if apart[place] == min(apart.values())]
            if len(nearest) == 1:
                dropped |= apart.keys() - nearest
            elif each in entities.enclosing(entity) and not bound.semi_joins:
                names = " and ".join(sorted(map(path_of, nearest)))
                message = f"{names} could each be the parent of {path_of(beside)}. Name the parent under `of`."
                raise FixableError(message, bound.find)
    return dropped
