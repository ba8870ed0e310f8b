"""Infers each entity's parents: `within`, where its key is unique, and `belongs_to`, whose lists hold all its rows."""

import re
from collections import Counter
from collections.abc import Iterator

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.arguments import Arguments, Keys, NeededKeys, subject_of
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.foreign_keys import relation_of
from toolpath_ingest.inference.identifiers import PathKeys, Target
from toolpath_ingest.inference.listings import Listing
from toolpath_ingest.inference.names import is_person, split_key
from toolpath_ingest.inference.places import ValueSlot
from toolpath_ingest.inference.routes import Endpoint
from toolpath_ingest.text.words import canonical

_DEFAULT_TENANT = re.compile(
    r"(?i)\b(defaults? to|uses?|otherwise,?)( \w+){0,3} (default|current|active|personal)\b"
    r"|\bdefault \w+ is (assumed|used)"
)
_PLAIN_FILTER = re.compile(r"(?i)\b(filter\w*|only|restrict\w*|limit\w*|all)\b")
_LEAST_TENANTED = 3  # entities that must be made under a parent before it is taken to partition the API


def parents_of(
    entities: EntityIndex, listings: list[Listing], needed: NeededKeys, arguments: Arguments, keys: Keys
) -> dict[EntityDraft, tuple[list[EntityDraft], list[EntityDraft]]]:
    """Returns the `within` and `belongs_to` parents of each entity that has either."""
    lists: dict[EntityDraft, list[list[EntityDraft]]] = {}  # the keys that each plain list of an entity requires
    for each in listings:
        if each.rows.many and each.returns.covers == "all" and not each.returns.as_:
            lists.setdefault(each.entity, []).append([one for one in needed[each.route] if one is not each.entity])
    tools: dict[EntityDraft, list[Endpoint]] = {}
    for route in needed:
        if subject := subject_of(route, entities):
            tools.setdefault(subject, []).append(route)
    found: dict[EntityDraft, tuple[list[EntityDraft], list[EntityDraft]]] = {}
    for entity in entities.all:
        own_lists, routes = lists.get(entity, []), tools.get(entity, [])
        sure = {path: each.entity for path, each in keys[entity].items() if not each.doubt}
        referred = {other for path, other in sure.items() if _is_always_there(path, entity)}
        within = _within(entity, entities, own_lists, needed)
        if [] in own_lists and entity.usual_key == entity.own_id:  # a list of them all must say whose each is
            within = [parent for parent in within if parent in referred]
        within = [parent for parent in within if not _is_below(parent, entity, found)]
        listers = list(dict.fromkeys(each[-1] for each in own_lists if each))
        makers = [needed[route] for route in routes if route.creates and not _attaches(route, entity)]
        belongs_to = [parent for parent in listers if makers and not within and all(parent in each for each in makers)]
        # Of a project and its milestones, it belongs to the project.
        if not within and not belongs_to and len(listers) > 1 and [] not in own_lists:
            named = {"".join(relation_of(path)) for path in keys[entity]}  # an `owner` need not be a user
            tops = [top for top in listers if top in referred and not named.isdisjoint(top.words)]
            belongs_to = [top for top in tops if all(_is_listed_under(each, top, lists, 3) for each in listers)][:1]
        is_seen_elsewhere = [] in own_lists or any(entity in each for each in needed.values())
        if not (within or belongs_to or is_seen_elsewhere) and len(listers) == 1:
            belongs_to = listers
        if within or belongs_to:
            found[entity] = within, belongs_to
    return found


def _within(
    entity: EntityDraft, entities: EntityIndex, lists: list[list[EntityDraft]], needed: NeededKeys
) -> list[EntityDraft]:
    """Returns the parents whose keys every tool requires together with the entity's own."""
    if entity.scopes:
        return entity.scopes
    if picked := [each for each in entity.collections if each.picks]:
        chains = {each: [one for one in entities.owners(each.parent) if one is not entity] for each in picked}
        if not all(chains.values()) or any(pick.whole_name for each in picked for pick in each.picks):
            return []
        homes = [chain for each, chain in chains.items() if each is entity.home or each.rows]
        # `/issues/{number}/labels/{id}` puts a repository's label on an issue.
        parents = [chain[0] for chain in homes]
        return list(dict.fromkeys(chain[0] for chain in homes if {*parents}.isdisjoint(chain[1:])))
    listers = list(dict.fromkeys(each[-1] for each in lists if each))
    if addressed := [each for each in needed.values() if entity in each]:
        return [parent for parent in listers if all(parent in each for each in addressed)][-1:]
    return listers if len(listers) == 1 and not entity.own_id and [] not in lists else []


def _attaches(route: Endpoint, entity: EntityDraft) -> bool:
    """Returns whether an "add" only links an existing row to a parent: it takes the row's key and returns no row."""
    required = map(split_key, route.tool.required)
    takes_keys = any(name.lower() in ("ids", "uris") for name in route.tool.inputs)
    shows_one = route.items is not None and route.items.id_path(entity.noun)
    return not shows_one and (takes_keys or any(kind == "id" and entity.has_name(named) for named, kind in required))


def _is_below(
    entity: EntityDraft, top: EntityDraft, found: dict[EntityDraft, tuple[list[EntityDraft], list[EntityDraft]]]
) -> bool:
    return entity is top or any(_is_below(parent, top, found) for parent in found.get(entity, ([], []))[0])


def _is_listed_under(
    entity: EntityDraft, top: EntityDraft, lists: dict[EntityDraft, list[list[EntityDraft]]], levels: int
) -> bool:
    """Returns whether an entity is listed below `top`, or has no list at all."""
    above = {parent for each in lists.get(entity, ()) for parent in each if parent in lists}
    is_below = levels > 0 and any(_is_listed_under(parent, top, lists, levels - 1) for parent in above)
    return entity is top or entity not in lists or is_below


def _is_always_there(path: str, entity: EntityDraft) -> bool:
    _, schema = entity.members.get(canonical(path.partition(".")[0]), ("", {}))
    return "[]" not in path and "null" not in schema.get("type", ())


def add_other_owners(paths: PathKeys, entities: EntityIndex, needed: NeededKeys) -> None:
    """Lets `owner` in `/repos/{owner}/{repo}` take an organization's name, if organizations create repositories."""
    owners: dict[EntityDraft, dict[Target, None]] = {}
    for route, required in needed.items():
        entity = entities.of_collection.get(route.collection)
        if entity and route.creates and len(required) == 1 and not entities.parents(required[0]):
            key = required[0].usual_key
            if key and split_key(key)[1] in ("name", "username", "slug"):
                owners.setdefault(entity, {})[required[0], key] = None
    for targets in (each for picked in paths.values() for each in picked.values() if len(each) == 1):
        entity, path = targets[0]
        if "." in path and is_person(relation_of(path)) and any(path in key for key in entity.keys if len(key) > 1):
            targets += owners.get(entity, ())


def tenant_parameters(
    entities: EntityIndex, listings: list[Listing], needed: NeededKeys, arguments: Arguments, keys: Keys
) -> Iterator[tuple[Listing, ValueSlot, EntityDraft]]:
    """Yields each list's optional tenant parameter, such as `project`, and the entity whose key it takes.

    Without it the server may list only a default tenant's rows. One scan for each tenant is complete either way.
    """
    lists = [each for each in listings if each.returns.covers == "all" and each.rows.is_main]
    offers = [(each, *offer) for each in lists for offer in _optional_tenants(each, needed, arguments).items()]
    listed = {each.entity for each in lists if not each.returns.as_}
    made = {(subject_of(route, entities), parent) for route in needed if route.creates for parent in needed[route]}
    tenanted = {(each.entity, tenant) for each, tenant, _ in offers if tenant in listed} & made
    children = Counter(tenant for _, tenant in tenanted)
    for each, tenant, slot in offers:
        has_one = any(key.entity is tenant and not key.doubt for key in keys[each.entity].values())
        is_likely = has_one and children[tenant] >= _LEAST_TENANTED and not _PLAIN_FILTER.search(slot.description)
        if is_likely or _names_a_default(slot) or _DEFAULT_TENANT.search(slot.description):
            yield each, slot, tenant


def _optional_tenants(listing: Listing, needed: NeededKeys, arguments: Arguments) -> dict[EntityDraft, ValueSlot]:
    """Returns, for each tenant that a list may be given, the parameter with the plainest name."""
    found: dict[EntityDraft, ValueSlot] = {}
    for slot, key in sorted(arguments[listing.route].items(), key=lambda pair: len(pair[0].place)):
        parent = key.entity
        is_defaulted = _names_a_default(slot) and parent.noun[-1] not in lexicon.PEOPLE
        is_tenant = is_defaulted or parent.noun[-1] in lexicon.TENANTS
        is_open = parent not in (listing.entity, *needed[listing.route]) and parent.has_name(split_key(slot.name)[0])
        if is_tenant and is_open and not (slot.is_list or slot.separator or key.doubt):
            found.setdefault(parent, slot)
    return found


def _names_a_default(slot: ValueSlot) -> bool:
    return str(slot.schema.get("default", "")).lower() not in ("", "none", "all", "any", "*")
