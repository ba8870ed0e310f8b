"""Which field of an entity a key parameter takes, and so which fields are its keys."""

from toolpath_ingest.inference import lexicon
from toolpath_ingest.inference.entities import Entities, Entity
from toolpath_ingest.inference.names import alternatives, name_words, split_key
from toolpath_ingest.inference.prose import described_keys, offered_keys
from toolpath_ingest.inference.routes import Pick, Route
from toolpath_ingest.inference.rows import Rows, is_plain
from toolpath_ingest.jsonschema.keywords import main_type
from toolpath_ingest.model import Json
from toolpath_ingest.text.words import canonical

Target = tuple[Entity, str]  # an entity and the path of one of its fields
PathKeys = dict[Route, dict[str, list[Target]]]

_SELF_LINKS = ("url", "self", "href", "uri", "selflink")


def path_keys(routes: list[Route], entities: Entities) -> PathKeys:
    """What each parameter of each path takes. Each entity's `keys` are counted on the way."""
    found: PathKeys = {}
    for route in routes:
        found[route] = {}
        for pick in route.picks:
            found[route] |= _keys_of(pick, entities)
    for entity in entities.all:
        if own := own_id(entity):
            entity.keys[own,] += 0
    return found


def own_id(entity: Entity) -> str | None:
    names = list(entity.words.values())
    return next(filter(None, (rows.id_path(*names) for rows in entity.samples)), None)


def usual_key(entity: Entity) -> str | None:
    """The single field by which most tools take it."""
    return next((key[0] for key, _ in entity.keys.most_common() if len(key) == 1), None)


def self_link(entity: Entity) -> str | None:
    """The field that holds a row's own address."""
    if "_links" in entity.members.get("link", ("",))[0]:
        return "_links.self.href"
    return plain_member(entity, *_SELF_LINKS)


def type_of(entity: Entity, path: str) -> str | None:
    schemas = (schema for at, schema in entity.members.values() if at == path)
    return main_type(entity.declared.get(path) or next(schemas, {}))


def key_field(entity: Entity, kind: str) -> str | None:
    """The field in which an entity keeps a kind of key, such as its number."""
    if kind == "id":
        return own_id(entity) or ("id" if "id" in entity.derived else None)
    spellings = lexicon.SPELLINGS.get(kind, (kind,))
    return plain_member(entity, *(stem + each for each in spellings for stem in ("", *entity.words)))


def fields_taken(entity: Entity, name: str, schema: Json) -> list[str]:
    """The fields that a path's parameter takes, the best first. None if the rows show none that fits."""
    description, said, kind = schema.get("description", ""), name_words(name), split_key(name)[1]
    offered = [key_field(entity, each) for each in (*alternatives(name), *offered_keys(description))]
    exact = plain_member(entity, canonical(name)) if kind or not entity.is_called(said) else None
    exact = exact or (
        plain_member(entity, said[-1]) if len(said) > 1 and (kind or entity.is_called(said[:-1])) else None
    )
    if has_resource_name(entity) and not own_id(entity):
        exact = exact if kind != "name" else None
    elif kind is None and not exact:
        kinds = [*described_keys(description), "id", "number", "slug", "username", "key", "code", "name", "sha"]
        fields = [path for each in kinds if (path := key_field(entity, each))]
        exact = next((path for path in fields if types_agree(main_type(schema), type_of(entity, path))), None)
        exact = exact or next(iter(fields), None)
    best = exact or (key_field(entity, kind) if kind and (kind != "name" or not has_resource_name(entity)) else None)
    if best is None and kind and (described := described_keys(description)):
        best = key_field(entity, described[0])
    if best is None and len(said) == 1 and said[0].endswith("id"):  # `{cid}`
        best = own_id(entity)
    return list(dict.fromkeys(filter(None, [best, *offered])))


def _keys_of(pick: Pick, entities: Entities) -> dict[str, list[Target]]:
    entity, properties = entities.of_collection[pick.collection], pick.tool.parameters["properties"]
    if pick.whole_name:
        path = plain_member(entity, "name")
        entity.keys.update([(path,)] if path else [])
        return {pick.parameters[-1]: [(entity, path)]} if path else {}
    found: dict[str, list[Target]] = {}
    is_compound = len(pick.parameters) > 1
    for name in pick.parameters:
        named, kind = split_key(name)
        schema = properties.get(name, {})
        is_own = not named or entity.is_called(named) or (name == pick.parameters[-1] and is_compound)
        others = [] if is_own else [each for each in entities.called(named, pick.collection) if each is not entity]
        inner = None if is_own else _inside(entity, named, kind, schema)
        if is_compound and not is_own:
            paths = [path] if (path := plain_member(entity, canonical(name)) or inner) else []
        else:
            paths = (
                [inner] if inner and not plain_member(entity, canonical(name)) else fields_taken(entity, name, schema)
            )
        if not paths and not (is_compound and others):
            paths = [_unseen_key(entity, name, schema, is_own or not is_compound, entities)]
        found[name] = [(entity, path) for path in paths]
        if len(others) == 1 and (not paths or not is_compound) and paths[:1] != [own_id(entity)]:
            found[name] += [(others[0], path) for path in fields_taken(others[0], name, schema)[:1]]
    own = [[path for owner, path in targets if owner is entity] for targets in found.values()]
    if is_compound:
        entity.keys.update([key] if (key := tuple(paths[0] for paths in own if paths)) else [])
    else:
        entity.keys.update((path,) for paths in own for path in paths)
    return found


def _inside(entity: Entity, named: tuple[str, ...], kind: str | None, schema: Json) -> str | None:
    """`{owner}` of a repository is its `owner.login`, and `{user_id}` of a member is its `user.id`."""
    path, holder = entity.members.get("".join(named), ("", {}))
    if "properties" not in holder:
        return None
    members = Rows("", holder).members
    order = (*lexicon.HANDLE_WORDS, *lexicon.ID_WORDS)
    spellings = lexicon.SPELLINGS[kind] if kind else order[::-1] if main_type(schema) == "integer" else order
    return next((f"{path}.{members[each][0]}" for each in spellings if each in members), None)


def _unseen_key(entity: Entity, name: str, schema: Json, is_own: bool, entities: Entities) -> str:
    """A key that the rows do not show under its name: it ends their address, or is their one other id, or is new."""
    named, kind = split_key(name)
    if is_own and kind in (None, "id", "name"):
        link = plain_member(entity, "name") if has_resource_name(entity) else self_link(entity)
        ids = [
            path
            for path, each in entity.members.values()
            if is_plain(each) and split_key(path)[1] == "id" and not entities.called(split_key(path)[0])
        ]
        if len(ids) == 1 and kind != "name" and not has_resource_name(entity):
            return ids[0]
        if link and (kind != "name" or has_resource_name(entity)):
            entity.derived["id"] = link
            return "id"
    if is_own and not entity.samples and kind is None and entity.declared:
        return next(iter(entity.declared))
    path = (kind or "id") if is_own and (kind or named) else "_".join(name_words(name)) or name
    entity.declared.setdefault(path, {"type": main_type(schema)})
    return path


def has_resource_name(entity: Entity) -> bool:
    """Whether its `name` is a path such as `projects/p/topics/t`."""
    described = entity.members.get("name", ("", {}))[1].get("description", "")
    return "/{" in described or "/*" in described or "resource name" in described.lower()


def plain_member(entity: Entity, *names: str) -> str | None:
    found = (entity.members.get(name) for name in names)
    return next((each[0] for each in found if each and is_plain(each[1])), None)


def types_agree(first: str | None, second: str | None) -> bool:
    return first is None or second is None or (first == "string") == (second == "string")
