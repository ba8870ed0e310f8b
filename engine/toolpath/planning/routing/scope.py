"""The scope that a call gives one of its finds: parents in its other arguments, and settings for its lookups."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from toolpath.planning.binding.bound import BoundFind, SemiJoin
from toolpath.planning.errors import FixableError
from toolpath.planning.known import KnownValues
from toolpath.planning.parameters import required_places
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.relations import parent_relation
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Source
from toolpath_ingest.model import Input, paths


@dataclass(frozen=True)
class CallScope:
    known: KnownValues = field(default_factory=KnownValues)
    parents: Mapping[str, BoundFind] = field(default_factory=dict)  # the call's other keys, by entity
    call: Signature | None = None
    arguments: Mapping[str, Source] = field(default_factory=dict)  # the call's, by name
    favoured: Mapping[str, float] = field(default_factory=dict)  # tools that a link or a lesson prefers
    adds: bool = False  # the found row is added to the call's subject, so it need not be there yet
    is_banned: Callable[[str, str], bool] = lambda _tool, _path: False
    may_ask: bool = True  # the user may be asked for a parent that nothing lists

    def allows(self, access: AccessPath, fields: list[str]) -> bool:
        """Returns whether no `unlink` forbids taking these fields from an access path."""
        taken = [paths.join(access.returns.at, each) for each in fields] or [access.returns.at]
        return not any(self.is_banned(access.signature.name, path) for path in taken)

    def settings(self, entity: Entity, access: AccessPath) -> dict[str, Source]:
        """Returns the call's values that a lookup takes too, so that it reads the call's tenant or region."""
        call, lookup = self.call, access.signature
        if call is None or call.tool.source != lookup.tool.source:
            return {}
        is_list = any(each.covers in ("all", "matches") for each in call.tool.metadata.facts.returns or ())
        found, required = {}, required_places(lookup)
        for each in lookup.tool.metadata.api_contract.consumes:
            name, is_partition = call.namesake(each), isinstance(lookup.facts(each.name).widest, list)
            if name is None or not (name in self.arguments or is_partition):
                continue
            if each.location == "header":
                is_scope = each.name in required and each.name not in lookup.keys
            else:  # two lists may share a filter that the map does not know, but a read by key takes no filter
                is_on_read = any(one.signature.namesake(each) for one in entity.reads)
                is_no_filter = not is_list or each.name in required or is_on_read
                is_scope = is_no_filter and _is_shared_scope(entity, access, each, call)
            if (each.is_setting or is_scope) and name in self.arguments:
                found[each.name] = self.arguments[name]
            elif is_scope:  # a row from any partition would be written in the default one
                raise FixableError(f"Give `{name}`, which says where the {entity.name} is to be found.", None)
        return found


def shared_scopes(entity: Entity, call: Signature) -> list[str]:
    """Returns the call's parameters that also select where the entity's lists look, such as `region`."""
    return [
        name
        for access in entity.plain_lists
        for each in access.signature.tool.metadata.api_contract.consumes
        if (name := call.namesake(each)) and each.location != "path" and _is_shared_scope(entity, access, each, call)
    ]


def restrict_to_parents(
    entities: EntityMap, bound: BoundFind, parents: Mapping[str, BoundFind], *, is_strict: bool = False
) -> BoundFind:
    """Returns the find, joined to those of `parents` that it lies within.

    A parent that the find names itself replaces the call's. With `is_strict` both must hold, and any parent counts.
    """
    above = entities.enclosing(bound.entity.key)
    if is_strict and not bound.keys:
        above = [*dict.fromkeys([*entities.ancestors(bound.entity.key), *parents])]
    added: list[SemiJoin] = []
    for key in (each for each in above if each in parents and not bound.is_me):
        parent, own = parents[key], _parent_joins(bound, {key})
        if any(key in entities.enclosing(each.other.entity.key) for each in added):
            continue  # the nearer parent lies within it
        if same := [each for each in own if each.other.find is not None and each.other.find == parent.find]:
            bound = replace(bound, where=tuple(each for each in bound.where if each not in same))
        elif own and not is_strict:
            break
        if relation := parent_relation(entities, bound.entity, parent.entity):
            added.append(SemiJoin(relation, parent))
    return bound.with_joins(added)


def restrict_to_parent_kind(entities: EntityMap, bound: BoundFind, taken: Iterable[Key]) -> BoundFind:
    """Returns the find under the kind of parent that the call takes, if its entity has several kinds."""
    within, given = bound.entity.within, {key.entity for key in taken}
    kinds = [each for each in within if each in given and len(within) > 1]
    kinds = [each for each in kinds if not any(each in entities.ancestors(other) for other in kinds)]
    if len(kinds) != 1:
        return bound
    (kind,) = kinds
    for join in _parent_joins(bound, {*within} - {kind, *entities.ancestors(kind)}):
        message = f"The call takes a {bound.entity.name} within a `{entities[kind].name}`"
        raise FixableError(f"{message}, and the find is for one within a `{join.other.entity.name}`.", bound.find)
    return replace(bound, parent_kind=kind)


def with_shared_parents(entities: EntityMap, bound: BoundFind) -> BoundFind:
    """Returns the find with a parent copied between related finds, as an issue and its milestone share a project."""
    within = {*entities.enclosing(bound.entity.key)}
    for join in (each for each in bound.joins if within and not each.relation.is_parent):
        ends = ((join.other.entity, join.relation.forward), (bound.entity, join.relation.backward))
        if any(entity.is_full_name(target) for entity, keys in ends for _, target in keys):
            continue
        shared = within & {*entities.enclosing(join.other.entity.key)}
        own, theirs = _parent_joins(bound, shared), _parent_joins(join.other, shared)
        if own and not theirs:
            other = join.other.with_joins(joins_to_same_parents(entities, join.other.entity, own))
            where = (replace(join, other=other) if each is join else each for each in bound.where)
            bound = replace(bound, where=tuple(where))
        elif not own:
            bound = bound.with_joins(joins_to_same_parents(entities, bound.entity, theirs))
    return bound


def joins_to_same_parents(entities: EntityMap, entity: Entity, joins: list[SemiJoin]) -> list[SemiJoin]:
    """Returns this entity's joins to the rows that another entity's `joins` lead to."""
    found = ((parent_relation(entities, entity, each.other.entity), each.other) for each in joins)
    return [SemiJoin(relation, other) for relation, other in found if relation]


def _is_shared_scope(entity: Entity, access: AccessPath, parameter: Input, call: Signature) -> bool:
    """Returns whether it is a scope of both tools. If only a write needs it, as a group to add to, it is a target."""
    is_needed = call.namesake(parameter) in call.tool.parameters.get("required", ())
    return entity.is_scope(access, parameter.name) and not (call.adds and is_needed and not parameter.required)


def _parent_joins(bound: BoundFind, parents: set[str]) -> list[SemiJoin]:
    return [each for each in bound.joins if each.relation.other in parents and each.relation.is_parent]
