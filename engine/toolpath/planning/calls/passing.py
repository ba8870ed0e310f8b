"""Which field of a find's rows goes into a parameter. Another entity's key never does."""

from collections.abc import Sequence
from dataclasses import replace

from toolpath.planning.binding.binder import Binder
from toolpath.planning.binding.bound import BoundFind, Projection, SemiJoin
from toolpath.planning.binding.suggestions import FixableError, fact, nearest_entities
from toolpath.planning.parameters import schema_of
from toolpath.planning.routing.foreign_keys import restrict_to_kind
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.fields import fields_named, leaves_below
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.relations import Relation, foreign_keys, relations
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.query.finds import Find
from toolpath.query.items import is_several
from toolpath_cypher.errors import map_advice
from toolpath_ingest.model.schema import item_schema
from toolpath_ingest.text.words import canonical, words


def bind_argument(binder: Binder, find: Find, signature: Signature, path: str) -> Projection:
    """The find bound for one parameter, with the field to pass."""
    source, accepted = signature.tool.source, list(signature.accepts.get(path, ()))
    accepted += [target for key in accepted for target in binder.entities[key.entity].foreign_keys.get(key.field, ())]
    expected = [key.entity for key in accepted]
    entity, is_write = binder.entity(find, source, expected), signature.effect != "read"
    link = (
        _link(binder, find, entity, accepted, signature, path)
        if accepted and not find.get and entity.key not in expected
        else None
    )
    bound = binder.bind(find, source, expected)
    bound = replace(bound, is_confirmed=is_write and bound.search is not None and bound.take != "one")
    if link:
        return _by_foreign_key(binder, bound, link, accepted)
    own = [key.field for key in accepted if key.entity == entity.key]
    if find.get:
        field = _asked_for(binder, find, entity, accepted)
        if meant := next((key for key in entity.foreign_keys.get(field, ()) if key in accepted), None):
            bound = restrict_to_kind(bound, field, binder.entities[meant.entity])
    elif own:
        field = entity.keys[0] if bound.given and set(own) & set(entity.keys[:1]) else own[0]
    else:
        field = _for_plain(find, entity, signature, path)
    if "[]" in field and item_schema(schema_of(signature, path)) is None:
        raise FixableError(f"{entity.name}.{field} is a list, and `{path}` takes one value.", find)
    return Projection(bound, field)


def _asked_for(binder: Binder, find: Find, entity: Entity, accepted: Sequence[Key]) -> str:
    name = find.get or ""
    keyed = [each for each in foreign_keys(entity) if each.has_name(name)]
    paths = [(path, Key(each.other, target)) for each in keyed for path, target in each.forward]
    if fitting := [path for path, key in paths if key in accepted]:
        return fitting[0]
    path = binder.conditions(entity, find).field(name, lambda other: replace(find, get=other))
    if below := leaves_below(entity, path):
        if not paths:
            fixes = [replace(find, get=below[0])] * (len(below) == 1)
            raise FixableError(f"`{name}` is an object. Name one of its fields.", find, below, fixes)
        path = paths[0][0]
    meant = [*entity.foreign_keys.get(path, ()), *[Key(entity.key, path)] * (path in entity.keys)]
    if accepted and meant and not set(meant) & set(accepted) and Key(entity.key, path) not in accepted:
        message = f"The parameter takes {accepted[0]}, and `{name}` is {meant[0]}."
        raise FixableError(message, find, fixes=[replace(find, get=None)] * (accepted[0].entity == entity.key))
    return path


def _for_plain(find: Find, entity: Entity, signature: Signature, path: str) -> str:
    """Returns the field for a parameter that is no key: the one of its own name, or else the entity's key."""
    name = path.rpartition(".")[2]
    short_name = "_".join(word for word in words(name) if canonical(word) not in {*map(canonical, words(entity.name))})
    fields = [*fields_named(entity, name), *(fields_named(entity, short_name) if short_name else ())]
    found = next((each for each in [*fields, *entity.keys] if not leaves_below(entity, each)), None)
    if found is None:
        raise FixableError(f"The map knows no key of {entity.name}. Say with `get` which field to pass.", find)
    doubt = next((each for each in entity.doubts if each["path"][1:4] == [signature.name, "parameters", path]), None)
    if found in entity.keys and (doubt or entity.source != signature.tool.source):
        line = fact(signature.tool.source, "tools", signature.name, "parameters", path, "is", f"{entity.key}.{found}")
        message = f"The map does not say that `{path}` takes {entity.name}.{found}. Say so with `get`."
        is_likely = bool(doubt or {*map(canonical, words(name))} & entity.names)
        fixes = [replace(find, get=found)] * is_likely
        advice = map_advice(f"Or state:\n{doubt['yaml'] if doubt else line}\n")
        raise FixableError(f"{message} {advice}", find, fixes=fixes)
    return found


def _link(
    binder: Binder, find: Find, entity: Entity, accepted: Sequence[Key], signature: Signature, path: str
) -> Relation:
    """Returns the foreign key by which a membership may stand for its user. A task never stands for its project."""
    keyed = [each for each in foreign_keys(entity) if each.other in {key.entity for key in accepted}]
    is_link = not entity.facts.name and find.name is None
    if len(keyed) == 1 and not _is_parent(binder.entities, entity, keyed[0], signature, is_link=is_link):
        return keyed[0]
    due = binder.entities[accepted[0].entity]
    message = f"The parameter takes {accepted[0]}, and the find is for {entity.key}."
    if doubts := [each for each in (*entity.doubts, *due.doubts) if each["path"][-2:] == [path, "is"]]:
        message += " " + map_advice(f"In doubt: {doubts[0]['reason']} If so, state:\n{doubts[0]['yaml']}\n")
    nearest, fixes = nearest_entities(
        binder.entities, find, due.source, [key.entity for key in accepted], is_bound=True
    )
    if keyed or relations(due, entity):
        message, nearest = f"{message} For its {due.name}, put this find under `of` in one for {due.name}.", [due.name]
    raise FixableError(message, find, nearest, fixes)


def _by_foreign_key(binder: Binder, bound: BoundFind, link: Relation, accepted: Sequence[Key]) -> Projection:
    direct = [path for path, target in link.forward if Key(link.other, target) in accepted and "[]" not in path]
    if direct:
        return Projection(restrict_to_kind(bound, direct[0], binder.entities[link.other]), direct[0])
    key, semi_join = (
        next(key for key in accepted if key.entity == link.other),
        SemiJoin(link.reversed(bound.entity.key), bound),
    )
    return Projection(
        BoundFind(binder.entities[key.entity], (semi_join,), "all" if is_several(bound.take) else "one"), key.field
    )


def _is_parent(entities: EntityMap, entity: Entity, key: Relation, call: Signature, *, is_link: bool) -> bool:
    """Whether a foreign key leads to the row's parent. For a write, a `project_id` does even if the map is silent."""
    other = entities[key.other]
    if any(path in entity.keys for path, _ in key.forward):  # it is the row's own key too
        return False
    if other.key in entity.parents or any(
        each.is_parent and each.forward == key.forward for each in relations(entity, other)
    ):
        return True
    # A row with no name only links two things, and a call that takes a second thing does not act on the first.
    second = {each.entity for each in call.needs} - {other.key, entity.key, *entities.ancestors(other.key)}
    return call.effect != "read" and canonical(key.name) in other.names and not (is_link and second)
