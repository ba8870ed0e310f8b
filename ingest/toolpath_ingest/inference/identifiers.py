"""Works out which field of an entity each path parameter takes. Those fields are the entity's keys."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import EntityDraft, EntityIndex
from toolpath_ingest.inference.names import alternatives, ends_alike, name_words, split_key, without_relation
from toolpath_ingest.inference.prose import described_keys, offered_keys
from toolpath_ingest.inference.routes import Endpoint, Pick
from toolpath_ingest.inference.rows import is_scalar, members_in
from toolpath_ingest.model import Json
from toolpath_ingest.model.schema import main_type
from toolpath_ingest.text.words import canonical, nouns

Target = tuple[EntityDraft, str]  # an entity and the path of one of its fields
PathKeys = dict[Endpoint, dict[str, list[Target]]]

_LIKELY_KEYS = ["id", "number", "slug", "username", "key", "code", "name", "sha"]


def path_keys(routes: list[Endpoint], entities: EntityIndex) -> PathKeys:
    """Returns the targets of each route's path parameters, and counts them in each entity's `keys`."""
    found: PathKeys = {route: {} for route in routes}
    picks = [(route, pick) for route in routes for pick in route.picks]
    # A parameter such as `{namespace}` names no kind of key, and takes the one that `{name}` does elsewhere.
    for route, pick in sorted(picks, key=lambda each: not any(split_key(name)[1] for name in each[1].parameters)):
        found[route] |= _keys_of(pick, entities)
    for entity in entities.all:
        own = entity.own_id
        for part in {part for key in entity.keys if len(key) > 1 for part in key} - {own}:
            del entity.keys[part,]  # a repository's name is no key without its owner
        if own := own or (None if entity.keys else entity.plain_member("slug", "sku")):
            entity.keys[own,] += 0
    return found


def fields_taken(entity: EntityDraft, name: str, schema: Json) -> list[str]:
    """Returns the fields that a row's key parameter accepts, best first. It is empty if no field fits."""
    description, tokens = schema.get("description", ""), alternatives(name)[0]
    kind = None if entity.has_name(tokens) else split_key(name)[1]
    if entity.has_resource_name and not entity.own_id and kind in (None, "id", "name"):
        return []
    if tokens == ("owner",) and not _is_own_key(name, entity) and entity.noun[-1] not in lexicon.PEOPLE:
        return [*filter(None, [entity.plain_member("owner")])]  # `/shares/{owner}` takes no share's id
    best = _field_by_name(entity, name, kind, schema) or _field_by_kind(entity, name, kind, schema)
    if kind == "id" and best and schema.get("format") == "uuid" and not entity.accepts(best, "string"):
        best = entity.plain_member("uuid", "guid") or best
    elif kind == "id" and "iid" in nouns(description):  # an id within the parent, beside the global one
        best = entity.plain_member("iid") or best
    others = [lexicon.KEY_WORDS.get(word, word) for word in map("_".join, alternatives(name)[1:])]
    offered = [entity.key_field(each) for each in (*others, *offered_keys(description))]
    paths = list(dict.fromkeys(filter(None, [best, *offered])))
    if kind == "name" and "id" in others:  # only the id is sure to be unique
        paths.sort(key=lambda path: path != entity.own_id)
    return paths


def _field_by_name(entity: EntityDraft, name: str, kind: str | None, schema: Json) -> str | None:
    """Returns the field with a parameter's name or its last word. For the entity's own name, it is the usual key."""
    tokens, best = alternatives(name)[0], entity.plain_member(canonical(name))
    is_entity, is_prefixed = entity.has_name(tokens), entity.has_name(tokens[:-1])
    if best and kind == "id" and is_prefixed and canonical(name) not in entity.samples[0].shape:
        best = entity.samples[0].id_path() or best  # other rows, such as a user's memberships, may spell it out
    if best and "." in best and (kind == "id" or is_entity):
        best = entity.own_id if kind else None
    if is_entity and not best and (usual := entity.usual_key):
        is_usual = entity.keys[usual,] and entity.accepts(usual, main_type(schema))
        best = usual if is_usual and not described_keys(schema.get("description", "")) else None
    if len(tokens) > 1 and (kind or is_prefixed or (is_entity and not entity.own_id)):
        best = best or entity.plain_member(tokens[-1])
    return best if best or kind or is_entity else entity.plain_member(canonical(name) + "name")


def _field_by_kind(entity: EntityDraft, name: str, kind: str | None, schema: Json) -> str | None:
    """Returns the field for the kind of key in a parameter's name or description, or else the likeliest of its type."""
    described = described_keys(schema.get("description", ""))
    if kind:
        return entity.key_field(kind) or entity.key_field(next(iter(described), kind))
    kinds = [each for key in described for each in (("login", "slug", key) if key == "name" else (key,))]
    kinds += _LIKELY_KEYS if _is_own_key(name, entity) else ["id"]
    fields = [path for each in kinds if (path := entity.key_field(each))]
    return min(fields, key=lambda path: not entity.accepts(path, main_type(schema)), default=None)


def _keys_of(pick: Pick, entities: EntityIndex) -> dict[str, list[Target]]:
    """Returns the targets of the parameters that together pick one row, and counts the entity's key."""
    entity, properties = entities.of_collection[pick.collection], pick.tool.inputs
    if not pick.parameters:
        return {}
    if pick.whole_name:
        path = entity.plain_member("name")
        entity.keys.update([(path,)] if path else [])
        return {pick.parameters[-1]: [(entity, path)]} if path else {}
    if pick.is_partial and split_key(pick.parameters[-1])[1] == "id":
        outer = {name: _other_part(entity, name, properties.get(name, {}), entities, pick) for name in pick.parameters}
        return {name: _scope(entity, name, properties.get(name, {}), each) for name, each in outer.items()}
    ids = [name for name in pick.parameters if split_key(name)[1] == "id" and _is_own_key(name, entity)]
    name = next(iter(ids or [each for each in pick.parameters[::-1] if _is_own_key(each, entity)]), pick.parameters[-1])
    found = {name: _row_targets(entity, name, pick, entities)}
    paths = [path for owner, path in found[name] if owner is entity]
    for other in pick.parameters:
        if other != name:
            found[other] = _other_part(entity, other, properties.get(other, {}), entities, pick)
            if entity.home is pick.collection and paths and not ids:
                found[other] = _scope(entity, other, properties.get(other, {}), found[other])
    parts = [found[each][0] for each in pick.parameters if found[each]]
    if ids or len(pick.parameters) == 1 or (entity.scopes and entity.home is pick.collection):
        is_usual = entity.home is pick.collection or _is_own_key(name, entity) or split_key(name)[1] == "id"
        entity.keys.update({(path,): int(at == 0) for at, path in enumerate(paths) if is_usual})
    elif len(parts) == len(pick.parameters) and all(owner is entity for owner, _ in parts):
        entity.keys[tuple(dict.fromkeys(path for _, path in parts))] += 1
    return found


def _row_targets(entity: EntityDraft, name: str, pick: Pick, entities: EntityIndex) -> list[Target]:
    """Returns the fields of its row that a path parameter takes, then the key of another entity that it names."""
    (named, kind), schema, is_own = split_key(name), pick.tool.inputs.get(name, {}), _is_own_key(name, entity)
    others = [] if is_own else entities.by_name(without_relation(named), pick.collection)
    if named == ("owner",) and not (others or is_own):
        others = [each for each in [entities.person()] if each and each is not entity]
    is_link = bool(named) and kind == "id" and not entity.own_id  # a pin is picked by its message's id
    inner = _embedded_key(entity, name, schema) if others or is_link else None
    others = others or [each for each in entities.by_name(named, pick.collection) if inner and each is not entity]
    paths = [inner] if inner else fields_taken(entity, name, schema)
    is_row = kind == "id" or pick.collection.is_plural or entity.is_listed or (named and is_own)
    if not paths and is_row and not (others and not entity.samples):  # `/tarball/{ref}` picks no tarball
        paths = [_undeclared_key(entity, name, schema, not others, entities)]
    # A row that is only linked to a parent, and never created there, has the key of the top-level entity.
    if entities.parents(entity) and not entity.is_creatable and not inner and kind in ("id", "username"):
        others = [each for each in entities.by_name(named) if each is not entity and each.home and not each.home.parent]
    elif paths[:1] == [entity.own_id]:
        others = []
    shared = fields_taken(others[0], name, schema)[:1] if len(others) == 1 else []
    return [(entity, path) for path in paths] + [(others[0], path) for path in shared]


def _is_own_key(name: str, entity: EntityDraft) -> bool:
    """Returns whether a parameter is unqualified, as `id` is, or is named after the entity."""
    named = split_key(name)[0]
    is_alike = any(ends_alike(named, each) for each in entity.words.values())
    return not named or is_alike or entity.has_name(name_words(name))


def _other_part(entity: EntityDraft, name: str, schema: Json, entities: EntityIndex, pick: Pick) -> list[Target]:
    """Returns what `owner` takes in `/repos/{owner}/{repo}`: a field of the same row, or another entity's key."""
    named = split_key(name)[0]
    if path := entity.plain_member(canonical(name)) or _embedded_key(entity, name, schema):
        return [(entity, path)]
    others = [each for each in entities.by_name(named, pick.collection) if each is not entity]
    return [(others[0], path) for path in fields_taken(others[0], name, schema)[:1]] if len(others) == 1 else []


def _scope(entity: EntityDraft, name: str, schema: Json, targets: list[Target]) -> list[Target]:
    """Returns the targets of another part of a row's address, and records it as a parent or a field of that row."""
    if not targets:
        entity.declared.setdefault(name, {"type": main_type(schema)})
        return [(entity, name)]
    if targets[0][0] not in (entity, *entity.scopes):
        entity.scopes.append(targets[0][0])
    return targets


def _embedded_key(entity: EntityDraft, name: str, schema: Json) -> str | None:
    """Returns the path of a key in an embedded object: `owner.login` for `{owner}`, `user.id` for `{user_id}`."""
    named, kind = split_key(name)
    path, holder = entity.members.get("".join(named)) or entity.members.get("".join(named[-1:]), ("", {}))
    if entity.plain_member(canonical(name)):
        return None
    if "properties" not in holder:  # `user` or `user_id` for `{user_pk}`
        names = ["".join(named) + word for word in (*lexicon.ID_WORDS, "")]
        return entity.plain_member(*names) if kind == "id" else None
    if "properties" in holder["properties"].get("data", ()):  # JSON:API
        path, holder = f"{path}.data", holder["properties"]["data"]
    members = members_in(holder)
    order = (*lexicon.HANDLE_WORDS, *lexicon.ID_WORDS)
    spellings = lexicon.SPELLINGS[kind] if kind else order[::-1] if main_type(schema) == "integer" else order
    return next((f"{path}.{members[each][0]}" for each in spellings if each in members), None)


def _undeclared_key(entity: EntityDraft, name: str, schema: Json, is_own: bool, entities: EntityIndex) -> str:
    """Returns a key that no field is named for: the rows' only other id, the end of their URL, or a new field."""
    named, kind = split_key(name)
    if is_own and kind in (None, "id", "name"):
        link = entity.plain_member("name") if entity.has_resource_name else entity.self_link
        ids = [path for path, each in entity.members.values() if is_scalar(each) and split_key(path)[1] == "id"]
        ids = [path for path in ids if not entities.by_name(without_relation(split_key(path)[0]))]
        ids = [
            path for path in ids if lexicon.NOT_ENTITIES.isdisjoint(tokens := split_key(path)[0]) and len(tokens) < 3
        ]
        if len(ids) == 1 and kind != "name" and not entity.has_resource_name:
            entities.add_name(entity, noun if (noun := split_key(ids[0])[0])[-1:] == entity.noun[-1:] else ())
            return ids[0]
        if link and (kind != "name" or entity.has_resource_name):
            entity.derived["id"] = link
            return "id"
    if is_own and kind in ("token", "ref", "key") and (own := entity.own_id):
        return own
    path = (kind or "id") if is_own and (kind or named) else "_".join(name_words(name)) or name
    entity.declared.setdefault(path, {"type": main_type(schema)})
    return path
