"""What a call says besides one of its finds: parents in its other arguments, and settings for its lookups."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from toolpath.planning.binding.bound import BoundFind, SemiJoin, with_semi_joins
from toolpath.planning.binding.suggestions import FixableError
from toolpath.planning.known import KnownValues
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.relations import parent_relation
from toolpath.planning.schema.signatures import Key, Signature
from toolpath.planning.sources import Source
from toolpath_ingest.model import Input
from toolpath_ingest.model.paths import join


@dataclass(frozen=True)
class CallScope:
    known: KnownValues = field(default_factory=KnownValues)
    parents: Mapping[str, BoundFind] = field(default_factory=dict)  # by entity
    call: Signature | None = None
    arguments: Mapping[str, Source] = field(default_factory=dict)  # of the call, by their names
    favoured: Mapping[str, float] = field(default_factory=dict)  # tools that a link or a lesson prefers
    may_ask: bool = True  # the user may be asked for a parent that nothing lists
    adds: bool = False  # the found row is added to what the call is about, and so need not be there yet
    is_banned: Callable[[str, str], bool] = lambda _tool, _path: False

    @property
    def removes(self) -> bool:
        return self.call is not None and self.call.removes

    def allows(self, access: AccessPath, fields: list[str]) -> bool:
        paths = [join(access.returns.at, each) for each in fields] or [access.returns.at]
        return not any(self.is_banned(access.signature.name, path) for path in paths)

    def settings(self, entity: Entity, access: AccessPath, required: list[str]) -> dict[str, Source]:
        """The call's values that a lookup takes too, so that it reads the tenant or region that the call is made in."""
        call, lookup = self.call, access.signature
        if call is None or call.tool.source != lookup.tool.source:
            return {}
        is_list = any(each.covers in ("all", "matches") for each in call.tool.metadata.facts.returns or ())
        found = {}
        for each in lookup.tool.metadata.api_contract.consumes:
            name = call.namesake(each) or ""
            if not (source := self.arguments.get(name)):
                continue
            if each.location == "header":
                is_scope = each.name in required and each.name not in lookup.keys
            else:  # two lists may share a filter that the map does not know, but a single read takes no filter
                is_read_with = any(one.signature.namesake(each) for one in entity.reads)
                is_alike = not is_list or each.name in required or is_read_with
                is_scope = is_alike and _is_shared(entity, access, each, call)
            if each.is_setting or is_scope:
                found[each.name] = source
        return found


def restrict_to_parents(
    entities: EntityMap, bound: BoundFind, parents: Mapping[str, BoundFind], *, is_binding: bool = False
) -> BoundFind:
    """The find, tied to those of `parents` that it lies within.

    A find that names a parent of its own keeps that alone, unless `is_binding`: then both must hold.
    """
    within = entities.enclosing(bound.entity.key)
    above = within
    if is_binding and not bound.given:
        above = [*dict.fromkeys([*entities.ancestors(bound.entity.key), *parents])]
    added: list[SemiJoin] = []
    for key in (each for each in above if each in parents and not bound.is_me):
        parent, own = parents[key], _joins_to({key}, bound)
        if any(key in entities.enclosing(each.other.entity.key) for each in added):
            continue  # the nearer parent lies within it
        if same := [each for each in own if each.other.find is not None and each.other.find == parent.find]:
            bound = replace(bound, where=tuple(each for each in bound.where if each not in same))
        elif own and not is_binding:
            break
        if relation := parent_relation(entities, bound.entity, parent.entity):
            added.append(SemiJoin(relation, parent))
    return with_semi_joins(bound, added)


def shared_scopes(entity: Entity, call: Signature) -> list[str]:
    """Returns the call's parameters that also pick the place where the entity's lists look."""
    return [
        name
        for access in entity.plain_lists
        for each in access.signature.tool.metadata.api_contract.consumes
        if (name := call.namesake(each)) and each.location != "path" and _is_shared(entity, access, each, call)
    ]


def _is_shared(entity: Entity, access: AccessPath, parameter: Input, call: Signature) -> bool:
    """Whether it is a scope of both. A write that needs a group, where the list of users does not, adds to it."""
    is_needed = call.namesake(parameter) in call.tool.parameters.get("required", ())
    return entity.is_scope(access, parameter.name) and not (call.adds and is_needed and not parameter.required)


def restrict_to_parent_kind(entities: EntityMap, bound: BoundFind, taken: Iterable[Key]) -> BoundFind:
    """Returns the find under the kind of parent that the call takes, where its entity has several kinds."""
    within, given = bound.entity.within, {key.entity for key in taken}
    kinds = [each for each in within if each in given and len(within) > 1]
    kinds = [each for each in kinds if not any(each in entities.ancestors(other) for other in kinds)]
    if len(kinds) != 1:
        return bound
    (kind,) = kinds
    for semi_join in _joins_to(set(within) - {kind, *entities.ancestors(kind)}, bound):
        message = f"The call takes a {bound.entity.name} within a `{entities[kind].name}`"
        raise FixableError(f"{message}, and the find is for one within a `{semi_join.other.entity.name}`.", bound.find)
    return replace(bound, under=kind)


def with_shared_parents(entities: EntityMap, bound: BoundFind) -> BoundFind:
    """Returns the find with a parent shared between related finds, as an issue and its milestone share one."""
    within = set(entities.enclosing(bound.entity.key))
    for semi_join in (each for each in bound.semi_joins if within and not each.relation.is_parent):
        ends = ((semi_join.other.entity, semi_join.relation.forward), (bound.entity, semi_join.relation.backward))
        if any(entity.is_full_name(target) for entity, join in ends for _, target in join):
            continue
        shared = within & set(entities.enclosing(semi_join.other.entity.key))
        own, theirs = _joins_to(shared, bound), _joins_to(shared, semi_join.other)
        if own and not theirs:
            narrowed = SemiJoin(
                semi_join.relation,
                with_semi_joins(semi_join.other, joins_to_same_parents(entities, semi_join.other.entity, own)),
            )
            bound = replace(bound, where=tuple(narrowed if each is semi_join else each for each in bound.where))
        elif not own:
            bound = with_semi_joins(bound, joins_to_same_parents(entities, bound.entity, theirs))
    return bound


def joins_to_same_parents(entities: EntityMap, entity: Entity, semi_joins: list[SemiJoin]) -> list[SemiJoin]:
    """Another entity's ties to the same ancestors."""
    return [
        SemiJoin(found, each.other)
        for each in semi_joins
        if (found := parent_relation(entities, entity, each.other.entity))
    ]


def _joins_to(parents: set[str], bound: BoundFind) -> list[SemiJoin]:
    return [each for each in bound.semi_joins if each.relation.other in parents and each.relation.is_parent]
