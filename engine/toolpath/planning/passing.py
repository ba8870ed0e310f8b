"""Which field of a find's rows goes into a parameter. Another entity's key never does."""

from collections.abc import Sequence
from dataclasses import replace

from toolpath.planning.binding import Binder
from toolpath.planning.bound import Bound, Picked, Tie
from toolpath.planning.conditions import Conditions
from toolpath.planning.entities import Entity, Key, Signature, short
from toolpath.planning.fields import fields_called, leaves_below
from toolpath.planning.relations import Relation, foreign_keys, relations
from toolpath.planning.suggestions import Misfit, fact
from toolpath.query.finds import Find
from toolpath_ingest.text.words import canonical, words


def picked(binder: Binder, find: Find, signature: Signature, path: str) -> Picked:
    """The find bound for one parameter, with the field to pass."""
    accepted = list(signature.keys.get(path, ()))
    binder.entities.load((key.entity for key in accepted), [find.kind], [signature.tool.source])
    accepted += [target for key in accepted for target in binder.entities[key.entity].foreign_keys.get(key.field, ())]
    bound = binder.bind(find, signature.tool.source, [key.entity for key in accepted])
    bound = replace(bound, is_confirmed=bound.search is not None and bound.take != "one" and signature.effect != "read")
    entity = bound.entity
    if find.get:
        return Picked(bound, _asked_for(binder, find, entity, accepted))
    if own := [key.field for key in accepted if key.entity == entity.key]:
        return Picked(bound, next((each for each in own if bound.given and each in entity.keys[:1]), own[0]))
    if not accepted:
        return Picked(bound, _for_plain(find, entity, signature, path))
    return _by_foreign_key(binder, bound, accepted, is_write=signature.effect != "read")


def _asked_for(binder: Binder, find: Find, entity: Entity, accepted: Sequence[Key]) -> str:
    name = find.get or ""
    keyed = [each for each in foreign_keys(entity) if each.is_called(name)]
    paths = [(path, Key(each.other, target)) for each in keyed for path, target in each.forward]
    if fitting := [path for path, key in paths if key in accepted]:
        return fitting[0]
    path = Conditions(binder.entities, entity, find, binder.bind).field(name, lambda other: replace(find, get=other))
    if leaves_below(entity, path):
        if not paths:
            raise Misfit(f"`{name}` is an object. Name one of its fields.", find, leaves_below(entity, path))
        path = paths[0][0]
    meant = [*entity.foreign_keys.get(path, ()), *[Key(entity.key, path)] * (path in entity.keys)]
    if accepted and meant and not set(meant) & set(accepted) and Key(entity.key, path) not in accepted:
        message = f"The parameter takes {accepted[0]}, and `{name}` is {meant[0]}."
        raise Misfit(message, find, fixes=[replace(find, get=None)] * (accepted[0].entity == entity.key))
    return path


def _for_plain(find: Find, entity: Entity, signature: Signature, path: str) -> str:
    """A parameter that is no key takes the field of its own name, or else the key."""
    name = path.rpartition(".")[2]
    short_name = "_".join(word for word in words(name) if canonical(word) not in {*map(canonical, words(entity.name))})
    fields = [*fields_called(entity, name), *(fields_called(entity, short_name) if short_name else ())]
    found = next((each for each in [*fields, *entity.keys] if not leaves_below(entity, each)), None)
    if found is None:
        raise Misfit(f"The map knows no key of {entity.name}. Say with `get` which field to pass.", find)
    doubt = next((each for each in entity.doubts if each["path"][1:4] == [signature.name, "parameters", path]), None)
    if found in entity.keys and (doubt or entity.source != signature.tool.source):
        line = fact(signature.tool.source, "tools", signature.name, "parameters", path, "is", f"{entity.key}.{found}")
        message = f"The map does not say that `{path}` takes {entity.name}.{found}. Say so with `get`, or state:"
        raise Misfit(f"{message}\n{doubt['yaml'] if doubt else line}", find, fixes=[replace(find, get=found)])
    return found


def _by_foreign_key(binder: Binder, bound: Bound, accepted: Sequence[Key], *, is_write: bool) -> Picked:
    """A membership may stand for its user. A task never stands for its project."""
    entity, find = bound.entity, bound.find
    assert find is not None
    keyed = [each for each in foreign_keys(entity) if each.other in {key.entity for key in accepted}]
    due = short(accepted[0].entity)
    if len(keyed) == 1 and not _is_parent(entity, keyed[0], binder.entities[keyed[0].other], is_write):
        if direct := [
            path for path, target in keyed[0].forward if Key(keyed[0].other, target) in accepted and "[]" not in path
        ]:
            return Picked(bound, direct[0])
        key = next(key for key in accepted if key.entity == keyed[0].other)
        tie = Tie(keyed[0].turned(entity.key), bound)
        return Picked(Bound(binder.entities[key.entity], (tie,), "all" if find.is_several else "one"), key.field)
    message = f"The parameter takes {accepted[0]}, and the find is for {entity.name}."
    if doubts := [each for each in entity.doubts if "parameters" in each["path"] and "is" in each["path"]]:
        message += f" In doubt: {doubts[0]['reason']} If so, state:\n{doubts[0]['yaml']}"
    if keyed or relations(binder.entities[accepted[0].entity], entity):
        raise Misfit(f"{message} For its {due}, put this find under `of` in a find for {due}.", find, [due])
    misfit = binder.unknown_entity(
        find, accepted[0].entity.partition("/")[0], [key.entity for key in accepted], message
    )
    is_namesake = set(words(entity.name)) & set(words(due)) or entity.names & binder.entities[accepted[0].entity].names
    misfit.fixes = [each for each in misfit.fixes if is_namesake or each.where != find.where]
    raise misfit


def _is_parent(entity: Entity, key: Relation, other: Entity, is_write: bool) -> bool:
    if any(path in entity.keys for path, _ in key.forward):  # it is the row's own key too
        return False
    is_belonging = any(each.is_belonging and each.forward == key.forward for each in relations(entity, other))
    return is_belonging or other.key in entity.parents or (is_write and canonical(key.name) in other.names)
