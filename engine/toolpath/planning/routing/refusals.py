"""The refusal for a find with no route: why each failed, the fact that would make one, and narrower finds."""

from dataclasses import replace

from toolpath.planning.binding.bound import BoundFind
from toolpath.planning.errors import to_settle, to_state
from toolpath.planning.routing.missing_facts import MissingFact, Shortfall, unlisted, unsound
from toolpath.planning.routing.route import NoRoute
from toolpath.planning.schema.entities import AccessPath, Entity
from toolpath.query.finds import Find
from toolpath_ingest.model.map import MINE, ROOTS
from toolpath_ingest.text.words import nouns

_REASONS_SHOWN = 3
_LISTS_SHOWN = 4
_BY_KEY = "A key, or a find with an `id`, needs no list."


def no_route(bound: BoundFind, failures: list[NoRoute]) -> NoRoute:
    """Returns one refusal from those of all the routes that were tried."""
    entity = bound.entity
    if bound.is_me and not failures:
        advice = to_state("If one does,", entity.source, "me", "TOOL")
        return NoRoute(f"The map knows no tool that returns the signed-in user. {advice}")
    unused = [unsound(entity, each) for each in entity.accesses if _is_passed_over(each, bound)]
    tried = [_as_seen_from(entity.key, each.missing) for each in failures if each.missing]
    missing = min([*tried, *unused], key=lambda each: each.shortfall, default=None)

    reasons = [f"No lookup is sure to find every {entity.name} that could match."]
    reasons += list(dict.fromkeys(filter(None, map(str, failures))))[:_REASONS_SHOWN]
    reasons += list(dict.fromkeys(each.problem for each in unused))[:_LISTS_SHOWN]
    if doubts := [each for each in entity.doubts if _is_about_lookups(each["path"], entity)]:
        reasons += map(to_settle, doubts[:_REASONS_SHOWN])
    elif not (failures or unused):
        absent = unlisted(entity.key, None)
        reasons += [absent.problem, to_state(f"{absent.condition},", entity.source, *absent.path, absent.guess)]
    elif missing and missing.entity == entity.key:
        reasons.append(to_state(f"{missing.condition},", entity.source, *missing.path, missing.guess))
    if bound.find and bound.find.id is None and not any(_BY_KEY in each for each in reasons):
        reasons.append(_BY_KEY)

    fixes = [fix for each in failures if each.find == bound.find for fix in each.fixes]
    inner = next((each for each in failures if each.fixes and each.find != bound.find), None)
    if inner and not fixes:
        return NoRoute(" ".join(reasons), inner.find, inner.fixes, missing)
    return NoRoute(" ".join(reasons), bound.find, fixes or _named_lists(entity, bound.find), missing)


def under_parents(entity: Entity, find: Find | None, parent: Entity, *, is_me: bool) -> list[Find]:
    """Returns the find under the signed-in user, or else under every parent if no other kind of parent lists it."""
    is_sole = all(each.places_of(parent.key) for each in entity.plain_lists) and parent is not entity
    # A chart's dashboards are not all dashboards, and a doubted list may be the right one.
    is_sole = is_sole and not any(each["path"][-1] == "returns" for each in entity.doubts)
    is_sole = is_sole and any(_is_own_list(entity, each) for each in entity.plain_lists)
    is_me = is_me or any(each.returns.own and each.name == MINE for each in entity.lists)
    if find is None or not (is_me or is_sole) or (is_me and find.of):  # a repository's issues are not only mine
        return []
    return [replace(find, of=(*find.of, Find("me") if is_me else Find(parent.name, take="all")))]


def _named_lists(entity: Entity, find: Find | None) -> list[Find]:
    """Returns the find in each named list of an entity that has no plain one. A ranked list is no stand-in for all."""
    names = {each.name for each in entity.lists if each.returns.order != "rank" and each.returns.covers != "one"}
    if find is None or find.relation or find.take == "all":
        return []
    if ROOTS in names or "" in names:
        return [replace(find, relation=ROOTS)] if ROOTS in names else []
    is_oldest = find.sort is not None and not find.sort.startswith("-")  # a list of the recent ones would lack it
    return [replace(find, relation=name) for name in names if len(names) == 1 and not is_oldest]


def _is_own_list(entity: Entity, access: AccessPath) -> bool:
    """Returns whether a list's path names the entity, and the list is not embedded in another entity's row."""
    tool = access.signature.tool
    is_inner = any(each.covers == "one" for each in tool.metadata.facts.returns or ())
    return not is_inner and nouns(entity.name)[-1] in nouns(tool.operation)


def _is_passed_over(access: AccessPath, bound: BoundFind) -> bool:
    is_unsound = access.returns.covers == "some" or access.signature.effect != "read"
    return "[]" in access.returns.at and (is_unsound or access.name not in ("", bound.list_name))


def _is_about_lookups(path: list[str], entity: Entity) -> bool:
    """Returns whether a doubt may hide a route, unlike one about a field, or about a key of a known entity."""
    is_other_tools = path[0] == "tools" and all(path[1] != each.signature.name for each in entity.accesses)
    return "fields" not in path and not (path[-1] == "is" and is_other_tools and entity.accesses)


def _as_seen_from(entity: str, missing: MissingFact) -> MissingFact:
    return missing if missing.entity == entity else replace(missing, shortfall=Shortfall.PARENT_UNLISTED)
