"""Keeps a find consistent with the other arguments of its call."""

import re
from dataclasses import replace

from toolpath.planning.binding.bound import Comparison, Projection
from toolpath.planning.calls.arguments import Arguments
from toolpath.planning.calls.subjects import other_key_parts, subjects
from toolpath.planning.errors import FixableError
from toolpath.planning.schema.entities import Entity
from toolpath.planning.sources import Constant
from toolpath.query.items import is_several
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, schema_at
from toolpath_ingest.text.words import canonical


def check_finds(arguments: Arguments) -> None:
    """Raises for a find that a sibling argument contradicts, or whose writes would overwrite each other."""
    signature = arguments.signature
    addressed = [each.rows for place, each in arguments.finds.items() if arguments.is_in_path(place)]
    is_update = signature.tool.metadata.ai_metadata.action == "update" and "{" in signature.tool.operation
    for place, projection in arguments.finds.items():
        for other, value in arguments.values.items():
            if other[:-1] == place[:-1] and isinstance(value, Constant) and isinstance(value.value, str):
                _check_kind(arguments, place, other, re.split(r"[\\:./]", value.value)[-1])  # as `App::Post`
        path, bound = path_of(place), projection.bound
        is_single = item_schema(schema_at(arguments.schema, place)) is None and not signature.facts(path).joins
        is_new_value = is_single and arguments.location(place[:1]) == "body" and int not in map(type, place)
        if is_update and is_new_value and is_several(bound.take) and projection.rows not in addressed:
            raise FixableError(f"`{path}` holds one value, so each row would overwrite the last. Take one.", bound.find)


def with_call_predicates(arguments: Arguments, place: Place) -> Projection:
    """Returns a find with what the call says about its row: the rest of a compound key, and what a delete requires."""
    projection, keys = arguments.finds[place], subjects(arguments, beside=place)
    bound, finds = projection.bound, arguments.finds
    if place not in keys or keys[place].entity != bound.entity.key:
        return projection
    predicates = [
        Comparison((key.field,), "eq", arguments.values.get(other) or finds[other])
        for other, key in other_key_parts(arguments, keys, keys[place]).items()
        if arguments.is_present(other) and (other not in finds or finds[other].rows != projection.rows)
    ]
    if arguments.signature.removes and not bound.keys and len(finds) == 1 and not arguments.is_in_path(place):
        predicates += _required_by_delete(arguments, bound.entity)
    return projection._replace(bound=replace(bound, where=(*predicates, *bound.where)))


def _required_by_delete(arguments: Arguments, entity: Entity) -> list[Comparison]:
    """Returns a predicate for each field that a delete requires. It sets nothing, so its `owner` describes the row."""
    predicates = []
    for name in arguments.schema.get("required", ()):
        paths = [path for path in entity.facts.fields if canonical(path.partition(".")[0]) == canonical(name)]
        if paths and not arguments.keys_at((name,)) and isinstance(value := arguments.values.get((name,)), Constant):
            predicates.append(Comparison(tuple(paths), "eq", value))
    return predicates


def _check_kind(arguments: Arguments, place: Place, other: Place, kind: str) -> None:
    """Raises if a sibling argument names another entity, as `{type: people, id: FIND}` does with a team's find."""
    entities, (bound, field) = arguments.entities, arguments.finds[place]
    entity, choices = bound.entity, schema_at(arguments.schema, other).get("enum", ())
    taken = {key.entity for key in arguments.signature.accepts.get(path_of(place), ())}
    kinds = {*(canonical(str(each)) for each in choices), *(name for key in taken for name in entities[key].names)}
    is_another = canonical(kind) in kinds - entity.names and not kinds.isdisjoint(entity.names)
    if is_another and len(taken) != 1 and field in entity.keys and entities.named(kind, entity.source):
        raise FixableError(f"{path_of(other)} is {kind!r}, and the find is for {entity.name}.", bound.find)
