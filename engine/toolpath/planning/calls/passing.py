"""Chooses which field of a find's rows goes into a parameter. The key of another entity never does."""

from collections.abc import Sequence
from dataclasses import replace

from toolpath.planning.binding.binder import Binder
from toolpath.planning.binding.bound import BoundFind, Projection, SemiJoin
from toolpath.planning.binding.suggestions import nearest_entities
from toolpath.planning.calls.arguments import Arguments
from toolpath.planning.errors import FixableError, to_settle, to_state
from toolpath.planning.parameters import schema_of
from toolpath.planning.routing.foreign_keys import restrict_to_kind
from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.fields import fields_named, leaves_below
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.relations import Relation, foreign_keys, relations
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Constant
from toolpath.query.finds import Find
from toolpath.query.items import is_several
from toolpath_ingest.model.paths import Place, path_of
from toolpath_ingest.model.schema import item_schema, main_type, properties_of, schema_at
from toolpath_ingest.text.words import canonical, words


def key_inside(arguments: Arguments, place: Place, find: Find) -> Place:
    """Returns where the key goes. For an object such as `service: {id, type}`, it also sets the constant members."""
    schema = schema_at(arguments.schema, place)
    inner = item_schema(schema) or schema
    members = properties_of(inner)
    if not members or find.get or ("anyOf" in inner and main_type(inner) != "object"):
        return place
    holder: Place = place if inner is schema else (*place, 0)
    keys = {name: arguments.keys_at((*holder, name)) for name in members}
    names = [name for name in members if keys[name]] or [name for name in members if name.lower() == "id"]
    if not names:
        raise FixableError(f"{path_of(place)} is an object. Put the find on one of: {', '.join(members)}.", find)
    constants = {name: each["enum"][0] for name, each in members.items() if len(each.get("enum", ())) == 1}
    arguments.sources[place] = Constant(constants if inner is schema else [constants], "default")
    kind, entities = canonical(find.kind), arguments.entities
    return (*holder, max(names, key=lambda name: any(kind in entities[key.entity].names for key in keys[name])))


def bind_argument(binder: Binder, find: Find, signature: Signature, path: str) -> Projection:
    """Returns the find bound for one parameter, with the field to pass."""
    source, accepted = signature.tool.source, list(signature.accepts.get(path, ()))
    accepted += [target for key in accepted for target in binder.entities[key.entity].foreign_keys.get(key.field, ())]
    expected = [key.entity for key in accepted]
    entity = binder.entity(find, source, expected)
    is_other_entity = bool(accepted) and not find.get and entity.key not in expected
    link = _only_foreign_key(binder, find, entity, accepted, signature, path) if is_other_entity else None
    bound = binder.bind(find, source, expected)
    if signature.effect != "read" and bound.search is not None and bound.take != "one":
        bound = replace(bound, needs_confirmation=True)
    if link:
        return _through_foreign_key(binder.entities, bound, link, accepted)
    if find.get:
        field = _field_to_get(binder, find, entity, accepted)
        if meant := next((key for key in entity.foreign_keys.get(field, ()) if key in accepted), None):
            bound = restrict_to_kind(bound, field, binder.entities[meant.entity])
    elif own := [key.field for key in accepted if key.entity == entity.key]:
        field = entity.keys[0] if bound.keys and {*own} & {*entity.keys[:1]} else own[0]
    else:
        field = _field_for_plain_parameter(find, entity, signature, path)
    if "[]" in field and item_schema(schema_of(signature, path)) is None:
        raise FixableError(f"{entity.name}.{field} is a list, and `{path}` takes one value.", find)
    return Projection(bound, field)


def _field_to_get(binder: Binder, find: Find, entity: Entity, accepted: Sequence[Key]) -> str:
    """Returns the field that `get` names. Raises if it is a key that the parameter does not take."""
    name = find.get or ""
    keys = [each for each in foreign_keys(entity) if each.has_name(name)]
    paths = [(path, Key(each.other, target)) for each in keys for path, target in each.forward]
    if fitting := [path for path, key in paths if key in accepted]:
        return fitting[0]
    path = binder.predicates(entity, find).field(name, lambda other: replace(find, get=other))
    if below := leaves_below(entity, path):
        if not paths:
            fixes = [replace(find, get=below[0])] * (len(below) == 1)
            raise FixableError(f"`{name}` is an object. Name one of its fields.", find, below, fixes)
        path = paths[0][0]
    meant = [*entity.foreign_keys.get(path, ()), *[Key(entity.key, path)] * (path in entity.keys)]
    if accepted and meant and not {*meant, Key(entity.key, path)} & {*accepted}:
        message = f"The parameter takes {accepted[0]}, and `{name}` is {meant[0]}."
        raise FixableError(message, find, fixes=[replace(find, get=None)] * (accepted[0].entity == entity.key))
    return path


def _field_for_plain_parameter(find: Find, entity: Entity, signature: Signature, path: str) -> str:
    """Returns the field for a parameter that takes no key: the one of the same name, or else the entity's key."""
    name = path.rpartition(".")[2]
    bare_name = "_".join(word for word in words(name) if canonical(word) not in {*map(canonical, words(entity.name))})
    fields = [*fields_named(entity, name), *(fields_named(entity, bare_name) if bare_name else ())]
    found = next((each for each in [*fields, *entity.keys] if not leaves_below(entity, each)), None)
    if found is None:
        raise FixableError(f"The map knows no key of {entity.name}. Say with `get` which field to pass.", find)
    source, fact = signature.tool.source, ["tools", signature.name, "parameters", path]
    doubt = next((each for each in entity.doubts if each["path"][:4] == fact), None)
    if found in entity.keys and (doubt or entity.source != source):
        advice = to_settle(doubt) if doubt else to_state("Or", source, *fact, "is", f"{entity.key}.{found}")
        message = f"The map does not say that `{path}` takes {entity.name}.{found}. Say so with `get`. {advice}"
        is_likely = bool(doubt or {*map(canonical, words(name))} & entity.names)
        raise FixableError(message, find, fixes=[replace(find, get=found)] * is_likely)
    return found


def _only_foreign_key(
    binder: Binder, find: Find, entity: Entity, accepted: Sequence[Key], signature: Signature, path: str
) -> Relation:
    """Returns the foreign key by which a membership may stand for its user. A task never stands for its project."""
    keys = [each for each in foreign_keys(entity) if each.other in {key.entity for key in accepted}]
    is_link = not entity.facts.name and find.name is None
    if len(keys) == 1 and not _leads_to_parent(binder.entities, entity, keys[0], signature, is_link=is_link):
        return keys[0]
    taken = binder.entities[accepted[0].entity]
    message = f"The parameter takes {accepted[0]}, and the find is for {entity.key}."
    if doubts := [each for each in (*entity.doubts, *taken.doubts) if each["path"][-2:] == [path, "is"]]:
        message += f" {to_settle(doubts[0])}"
    elif entity.keys:  # the map may have the parameter wrong
        fact = ("tools", signature.name, "parameters", path, "is", f"{entity.key}.{entity.keys[0]}")
        message += f" {to_state(f'If it takes the key of {entity.name},', signature.tool.source, *fact)}"
    expected = [key.entity for key in accepted]
    nearest, fixes = nearest_entities(binder.entities, find, taken.source, expected, is_bound=True)
    if keys or (relations(taken, entity) and taken.accesses):
        message += f" For its {taken.name}, put this find under `of` in one for {taken.name}."
        nearest = [taken.name]
    raise FixableError(message, find, nearest, fixes)


def _through_foreign_key(entities: EntityMap, bound: BoundFind, link: Relation, accepted: Sequence[Key]) -> Projection:
    """Returns the foreign key's own field if the parameter takes that, or else a find for the row that it refers to."""
    if direct := [path for path, target in link.forward if Key(link.other, target) in accepted and "[]" not in path]:
        return Projection(restrict_to_kind(bound, direct[0], entities[link.other]), direct[0])
    key, join = (
        next(key for key in accepted if key.entity == link.other),
        SemiJoin(link.reversed(bound.entity.key), bound),
    )
    return Projection(BoundFind(entities[key.entity], (join,), "all" if is_several(bound.take) else "one"), key.field)


def _leads_to_parent(entities: EntityMap, entity: Entity, key: Relation, call: Signature, *, is_link: bool) -> bool:
    """Returns whether a foreign key leads to the row's parent. For a write, a bare `project_id` does too."""
    other = entities[key.other]
    if any(path in entity.keys for path, _ in key.forward):  # it is the row's own key too
        return False
    is_listed_under = any(each.is_parent and each.forward == key.forward for each in relations(entity, other))
    if other.key in entity.parents or is_listed_under:
        return True
    # A row with no name only links two things, and a call that takes a second thing does not act on the first.
    second = {each.entity for each in call.needs} - {other.key, entity.key, *entities.ancestors(other.key)}
    return call.effect != "read" and canonical(key.name) in other.names and not (is_link and second)
