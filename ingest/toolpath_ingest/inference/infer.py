"""Builds a source's map from its tools, in passes: routes, entities, keys, coverage, parents, paging and filters."""

from toolpath_ingest.inference.arguments import (
    Arguments,
    Keys,
    NeededKeys,
    add_namesakes,
    argument_keys,
    own_keys,
    slots_in,
)
from toolpath_ingest.inference.coverage import signed_in_user, with_coverage
from toolpath_ingest.inference.discovery import entities_of_paths, name_entities, place_rows
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.fields import entity_facts, foreign_keys, key_link_table, mark_unjoined_keys
from toolpath_ingest.inference.foreign_keys import KeyReference, References, is_wrapper, relation_of
from toolpath_ingest.inference.identifiers import PathKeys, Target, path_keys
from toolpath_ingest.inference.listings import Listing, add_spellings, keep_listed_names, listings_in
from toolpath_ingest.inference.names import split_key
from toolpath_ingest.inference.paging import add_paging
from toolpath_ingest.inference.parameters import add_parameters
from toolpath_ingest.inference.parents import add_other_owners, parents_of, tenant_parameters
from toolpath_ingest.inference.places import ValueSlot
from toolpath_ingest.inference.routes import Endpoint, routes_of
from toolpath_ingest.inference.semantics import annotate
from toolpath_ingest.model import ToolSchema
from toolpath_ingest.model.map import DoubtedFact, EntityFacts, FactPath, Knowledge, ParameterFacts, ToolFacts
from toolpath_ingest.model.paths import join, leaf_of


def infer(tools: list[ToolSchema]) -> Knowledge:
    """Returns the map that the tools' definitions imply. Also sets each tool's effect and `ai_metadata`."""
    for tool in tools:
        annotate(tool)
    routes = routes_of([tool for tool in tools if not tool.metadata.workflow])
    entities = entities_of_paths(routes)
    place_rows(routes, entities)
    paths = path_keys(routes, entities)
    slots = {route: slots_in(route) for route in routes}
    own = own_keys(slots, entities)
    picked = [each for taken in paths.values() for each in taken.items()]
    picked += [(slot.name, each.targets) for taken in own.values() for slot, each in taken.items()]
    references = References(entities, picked)
    arguments = argument_keys(slots, own, entities, references)
    name_entities(entities)
    keys = {entity: foreign_keys(entity, references) for entity in entities.all}
    add_namesakes(arguments, slots, entities, keys)
    needed = {route: _required_entities(route, entities, arguments) for route in routes}
    add_other_owners(paths, entities, needed)
    listings = with_coverage([each for route in routes for each in listings_in(route, entities)], needed, own)

    knowledge = Knowledge()
    knowledge.map.tools = {tool.name: ToolFacts() for tool in tools}
    _add_entities(knowledge, entities, keys, paths, arguments, listings)
    for entity, (within, belongs_to) in parents_of(entities, listings, needed, arguments, keys).items():
        if facts := knowledge.map.entities.get(entity.name):
            facts.within, facts.belongs_to = _known_names(within, knowledge), _known_names(belongs_to, knowledge)
    for name, facts in knowledge.map.entities.items():
        key_link_table(name, facts)
    for route in routes:
        _add_keys(knowledge, route, paths[route], arguments[route])
        _set_resource(route, entities)
    for listing, slot, tenant in tenant_parameters(entities, listings, needed, arguments, keys):
        knowledge.map.tools[listing.route.tool.name].parameters[slot.place].required = True
        _add_tenant(knowledge.map.entities[listing.entity.name], listing.entity, tenant, needed, arguments)
    _add_returns(knowledge, listings)
    keep_listed_names(listings, knowledge.map.entities)
    _doubt_undescribed_lists(knowledge, routes, entities)
    _add_links(knowledge, tools)
    if caller := signed_in_user(listings, entities):
        knowledge.map.me = caller[0].name
        for name, alias in caller[1].items():
            knowledge.map.tools[caller[0].name].parameters.setdefault(name, ParameterFacts()).value = alias
    add_paging(tools, knowledge)
    add_parameters(tools, knowledge)
    return knowledge


def _required_entities(route: Endpoint, entities: EntityIndex, arguments: Arguments) -> list[EntityDraft]:
    """Returns the entities whose keys a tool requires, with those in its path last."""
    picked = [entities.of_collection[pick.collection] for pick in route.picks]
    given = [each.entity for slot, each in arguments[route].items() if slot.required and not each.doubt]
    return list(dict.fromkeys([each for each in given if each not in picked] + picked))


def _add_entities(
    knowledge: Knowledge,
    entities: EntityIndex,
    keys: Keys,
    paths: PathKeys,
    arguments: Arguments,
    listings: list[Listing],
) -> None:
    wanted = {entity: {*keys[entity], *(path for key in entity.keys for path in key)} for entity in entities.all}
    targets = [target for taken in paths.values() for each in taken.values() for target in each]
    targets += [target for found in arguments.values() for each in found.values() for target in each.targets]
    targets += [target for found in keys.values() for each in found.values() for target in each.targets]
    for entity, path in targets:
        wanted[entity].add(path)
        noun, kind = split_key(leaf_of(path))
        if kind == "id" and entity.has_name(noun):  # a second id by which others refer to it
            entity.keys[path,] += 0
    used = {entity for entity, _ in targets} | {each.entity for each in listings}
    names = {entity.name.replace("_", "") for entity in used}
    for entity in filter(used.__contains__, entities.all):
        facts = knowledge.map.entities[entity.name] = entity_facts(entity, wanted[entity])
        ranked = sorted(entity.keys, key=lambda key: (len(key), -entity.keys[key], key != (entity.own_id,)))
        facts.key = [key[0] if len(key) == 1 else list(key) for key in ranked] or None
        facts.also = ["_".join(noun) for word, noun in entity.words.items() if word not in names] or None
        for path, reference in keys[entity].items():
            if _claim(knowledge, ("entities", entity.name, "fields", path, "is"), reference):
                facts.fields[path].is_ = reference.names
                if any(map(is_wrapper, path.replace("[]", "").split("."))):
                    facts.fields[path].as_ = "_".join(relation_of(path)) or None
                facts.fields[path].type_in = reference.type_in and join(path.rpartition(".")[0], reference.type_in)
        mark_unjoined_keys(facts)


def _add_tenant(
    facts: EntityFacts, entity: EntityDraft, tenant: EntityDraft, needed: NeededKeys, arguments: Arguments
) -> None:
    """Makes a tenant the entity's parent. The key is unique only within it if every tool takes both keys."""
    addressing = [route for route in needed if entity in needed[route]]
    if addressing and all(any(key.entity is tenant for key in arguments[route].values()) for route in addressing):
        facts.within = facts.within or [tenant.name]
    else:
        facts.belongs_to = list(dict.fromkeys([*(facts.belongs_to or ()), tenant.name]))
    if entity.own_id and entity.own_id in (facts.key or ()):
        facts.key = [entity.own_id]  # a name may repeat in another tenant


def _add_keys(
    knowledge: Knowledge, route: Endpoint, picked: dict[str, list[Target]], given: dict[ValueSlot, KeyReference]
) -> None:
    tool = route.tool
    parameters = knowledge.map.tools[tool.name].parameters
    for name, targets in picked.items():
        if targets:
            parameters[name] = ParameterFacts(is_=KeyReference(targets).names)
    for pick in route.picks:
        if pick.whole_name:
            parameters.setdefault(pick.parameters[-1], ParameterFacts()).slashes = True
    for slot, reference in given.items():
        place = slot.place.removesuffix("[]")
        if _claim(knowledge, ("tools", tool.name, "parameters", place, "is"), reference):
            parameters[place] = ParameterFacts(is_=reference.names, joins=slot.separator, form=reference.form)
            if place.replace("[]", "") in (tool.metadata.graphql or {}).get("kinds", ()):
                knowledge.evidence.append((("tools", tool.name, "parameters", place, "is"), "declared"))


def _set_resource(route: Endpoint, entities: EntityIndex) -> None:
    """Sets a tool's resource to its entity: `/pulls/comments/{id}` acts on a pull's comment."""
    entity = entities.of_collection.get(route.collection)
    if entity and route.tool.metadata.openapi and route.collection.picks and entity.has_name(route.collection.noun):
        route.tool.metadata.ai_metadata.resource = entity.name


def _add_returns(knowledge: Knowledge, listings: list[Listing]) -> None:
    for each in listings:
        add_spellings(each, knowledge.map.entities[each.entity.name])
        facts = knowledge.map.tools[each.route.tool.name]
        facts.returns = [*(facts.returns or ()), each.returns]
    for each in listings:
        if each.doubt:
            name = each.route.tool.name
            whole = each.returns.model_copy(update={"covers": "all", "as_": None})
            guess = [whole if other is each.returns else other for other in knowledge.map.tools[name].returns or ()]
            dumped = [one.model_dump(exclude_none=True) for one in guess]
            reason = f"{name} may not list every {each.entity.name}: {each.doubt}"
            path = ("tools", name, "returns")
            knowledge.doubts.append(DoubtedFact(path=path, guess=dumped, reason=reason, entity=each.entity.name))


def _doubt_undescribed_lists(knowledge: Knowledge, routes: list[Endpoint], entities: EntityIndex) -> None:
    """Adds a doubt for each tool that seems to list an entity, but has no result schema."""
    for route in routes:
        tool = route.tool
        is_listing = route.reads and not route.at_item and tool.metadata.ai_metadata.result_shape != "single"
        if is_listing and not route.rows and (found := entities.by_name(route.collection.noun, route.collection)):
            name, path = found[0].name, ("tools", tool.name, "returns")
            if name in knowledge.map.entities and ("".join(route.tokens).endswith("s") or "list" in route.tokens):
                reason = f"{tool.name} may list every {name}, but its result has no schema"
                guess = [{"entity": name, "at": "[]", "covers": "all"}]
                knowledge.doubts.append(DoubtedFact(path=path, guess=guess, reason=reason, entity=name))


def _add_links(knowledge: Knowledge, tools: list[ToolSchema]) -> None:
    """Adds the keys that OpenAPI links declare, each from a field of a result to a parameter."""
    by_operation = {(tool.document, tool.operation): tool for tool in tools}
    for tool in tools:
        for link in tool.metadata.api_contract.links:
            target = by_operation.get((tool.document, link.operation))
            inputs = target.metadata.api_contract.consumes if target else []
            name = next((each.name for each in inputs if each.wire_name == link.parameter), None)
            for returns in knowledge.map.tools[tool.name].returns or ():
                path = link.path.removeprefix(returns.at).removeprefix(".")
                path = next((own for own, spelled in (returns.fields or {}).items() if spelled == path), path)
                field = knowledge.map.entities[returns.entity].fields.get(path)
                if target and name and field and link.path.startswith(returns.at):
                    facts = knowledge.map.tools[target.name].parameters.setdefault(name, ParameterFacts())
                    linked = field.is_ or [f"{returns.entity}.{path}"]
                    is_known = not {*linked, f"{returns.entity}.{path}"}.isdisjoint(facts.is_ or ())
                    facts.is_ = facts.is_ if is_known else linked
                    fact = ("tools", target.name, "parameters", name, "is")
                    knowledge.evidence.append((fact, "declared"))
                    knowledge.doubts = [doubt for doubt in knowledge.doubts if doubt.path != fact]


def _claim(knowledge: Knowledge, path: FactPath, reference: KeyReference) -> bool:
    """Returns whether a reference is certain. If not, stores it as a doubt, unless it is deeply nested."""
    if reference.doubt and path[-2].count(".") < 2:
        guess, entity = reference.names, reference.entity.name
        knowledge.doubts.append(DoubtedFact(path=path, guess=guess, reason=reference.doubt, entity=entity))
    return not reference.doubt


def _known_names(entities: list[EntityDraft], knowledge: Knowledge) -> list[str] | None:
    return [entity.name for entity in entities if entity.name in knowledge.map.entities] or None
