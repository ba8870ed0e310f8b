"""Foreign keys that one field does not settle: a part of a compound key, and a key of any of several entities."""

from dataclasses import replace

from toolpath.planning.binding.bound import BoundFind, Comparison
from toolpath.planning.routing.route import NoRoute
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.relations import JoinKeys
from toolpath.planning.schema.signatures import Key
from toolpath_cypher.errors import map_advice
from toolpath_ingest.text.words import canonical


def compound_join(holder: Entity, path: str, other: Entity, target: str) -> JoinKeys:
    """Returns the path with its target. If that is one part of a compound key, the other parts' paths follow."""
    keys = other.facts.key or ()
    parts = next((each for each in keys if isinstance(each, list) and target in each and target not in keys), [])
    join = [(path, target)]
    for part in (each for each in parts if each != target):
        paths = [each for each, targets in holder.foreign_keys.items() if Key(other.key, part) in targets]
        paths = [each for each in paths if each.rpartition(".")[0] == path.rpartition(".")[0]] or paths
        if len(paths) != 1:
            raise NoRoute(f"{holder.name}.{path} is only a part of the key of a {other.name}.")
        join.append((paths[0], part))
    return tuple(join)


def kind_predicate(holder: BoundFind, path: str, other: Entity) -> Comparison | None:
    """Returns the predicate that a polymorphic key refers to `other`, or None if the key is not polymorphic."""
    entity = holder.entity
    if len({key.entity for key in entity.foreign_keys.get(path, ())}) < 2:
        return None
    kind = entity.field(path).type_in
    if kind is None:
        advice = map_advice("State `type_in` for it.")
        raise NoRoute(f"{entity.name}.{path} may refer to several entities. {advice}", holder.find)
    values = entity.field(kind).values or [other.name]
    if not (names := tuple(each for each in values if canonical(str(each)) in other.names)):
        raise NoRoute(f"No value of {entity.name}.{kind} names {other.name}.", holder.find)
    return Comparison((kind,), "in", names)


def restrict_to_kind(holder: BoundFind, path: str, other: Entity) -> BoundFind:
    """Returns the find, narrowed to the rows whose polymorphic key at this path means that entity."""
    if (predicate := kind_predicate(holder, path, other)) is None:
        return holder
    if holder.skip or isinstance(holder.take, int):  # the predicate would change which rows are the first
        message = f"{holder.entity.name}.{path} may refer to several entities. Put {predicate.fields[0]} in `where`."
        if not any(isinstance(each, Comparison) and each.fields == predicate.fields for each in holder.where):
            raise NoRoute(message, holder.find)
    return replace(holder, where=(*holder.where, predicate))
