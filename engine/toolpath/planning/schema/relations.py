"""The relations between two entities: foreign keys in either direction, and lists under the other's key."""

from dataclasses import dataclass, replace

from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key
from toolpath_ingest.text.words import canonical, words

JoinKeys = tuple[tuple[str, str], ...]  # a foreign key's paths, each with the field that it refers to


@dataclass(frozen=True)
class Relation:
    """How an entity's rows relate to those of `other`. The map may know one relation in several of these forms."""

    other: str
    name: str
    forward: JoinKeys = ()  # the entity's rows hold the other's key
    backward: JoinKeys = ()  # the other's rows hold the entity's key
    list_name: str | None = None  # the entity's list under the other's key; "" is the plain list
    inverse_list: str | None = None  # the other's list under the entity's key
    is_own: bool = False  # the other is the signed-in user, whose own list needs no key
    via: str | None = None  # the other is a grandparent, reached through this parent

    @property
    def is_parent(self) -> bool:
        return self.list_name == "" or self.via is not None

    @property
    def is_foreign_key(self) -> bool:
        return bool(self.forward or self.backward)

    @property
    def label(self) -> str:
        """The name to write in a find's `as`."""
        return self.list_name or self.inverse_list or self.name

    def has_name(self, name: str) -> bool:
        names = (self.name, *(path for path, _ in (*self.forward, *self.backward)), self.list_name, self.inverse_list)
        return canonical(name) in {canonical(each) for each in names if each}

    def reversed(self, entity: str) -> "Relation":
        """Returns the same relation, seen from `other`."""
        return Relation(entity, self.name, self.backward, self.forward, self.inverse_list, self.list_name)


def relations(entity: Entity, other: Entity) -> list[Relation]:
    """Returns every direct relation. Between an entity and itself, the direction that `as` means comes first."""
    own = _outgoing(entity, other)
    theirs = [each.reversed(other.key) for each in _outgoing(other, entity)]
    if entity is other:  # a folder's `children` are those listed under it, and a user's `manager` is the one it names
        return sorted([*_unmirrored(own, theirs), *own], key=lambda each: not (each.list_name and not each.forward))
    for at, each in enumerate(own):
        name = each.list_name or entity.name
        twin = next((twin for twin in theirs if twin.backward and canonical(twin.name) == canonical(name)), None)
        if twin and each.list_name is not None and not each.forward and twin.inverse_list is None:
            if not _holds_all(twin, entity, each):
                continue  # a user's default `server` is only one of the servers under that user
            own[at] = replace(each, backward=twin.backward)  # an issue's `labels`, and the list of its labels
            theirs.remove(twin)
        elif twin and each.forward and each.has_name(other.name) and "[]" in twin.backward[0][0] and entity.lists:
            theirs.remove(twin)  # a warehouse's `shipments` may be shortened, and each shipment names its warehouse
    return [*own, *_unmirrored(own, theirs)]


def default_relation(entity: Entity, other: Entity, found: list[Relation]) -> Relation | None:
    """Returns what `of` means without `as`: the parent, or else the only relation, unless that is a named list."""
    keys = [each for each in found if each.is_foreign_key]
    if parent := next((each for each in found if each.is_parent), None):
        # An optional `user_id` filter could test any of the foreign keys to a user, or none of them.
        is_sure = parent.is_own or parent in keys or other.key in entity.parents or entity.has_list_under(other.key)
        return parent if is_sure or not any(each.forward for each in keys) else None
    if entity is other and len(own := [each for each in found if each.forward]) == 1:
        return own[0]  # the categories of a category are those that refer to it
    unnamed = [each for each in found if each.is_foreign_key or each.inverse_list == ""]
    namesakes = [each for each in unnamed if canonical(each.name) in (other.names if each.forward else entity.names)]
    options = unnamed if len(found) == 1 else namesakes if {*keys} <= {*namesakes} else []
    options = [each for each in options if each.forward] or options  # an order's `customer`, and its `orders`
    return options[0] if len(options) == 1 else None


def parent_relation(entities: EntityMap, entity: Entity, parent: Entity, depth: int = 3) -> Relation | None:
    """Returns the relation by which an entity belongs to a parent or a grandparent, if it does."""
    found = [] if entity is parent else relations(entity, parent)
    namesakes = (each for each in found if each.forward and canonical(each.name) in parent.names)
    direct = next((each for each in found if each.is_parent), None) or next(namesakes, None)
    return direct or ancestor_relation(entities, entity, parent, depth)


def ancestor_relation(entities: EntityMap, entity: Entity, ancestor: Entity, depth: int = 3) -> Relation | None:
    """Returns the relation to a grandparent, through the parent that belongs to it."""
    above = [*entity.parents, *(key.entity for each in entity.plain_lists for key in each.signature.needs)]
    for key in dict.fromkeys(above) if depth and entity is not ancestor else ():
        if key not in (entity.key, ancestor.key) and parent_relation(entities, entities[key], ancestor, depth - 1):
            return Relation(ancestor.key, ancestor.name, via=key)
    return None


def foreign_keys(entity: Entity) -> list[Relation]:
    """Returns the entity's foreign keys, grouped by relation: `author_id` and `author.login` are both `author`."""
    found: dict[tuple[str, str], Relation] = {}
    for path, targets in entity.foreign_keys.items():
        for target in targets:
            name = _relation_name(path, target)
            known = found.get((target.entity, canonical(name)), Relation(target.entity, name))
            forward = (*known.forward, (path, target.field))
            found[target.entity, canonical(name)] = Relation(known.other, entity.field(path).as_ or known.name, forward)
    return list(found.values())


def _holds_all(key: Relation, entity: Entity, listed: Relation) -> bool:
    """Returns whether the other's foreign key can hold a whole list: it is a list too, or that list is one row."""
    lists = (each for each in entity.lists if each.name == listed.list_name and each.places_of(listed.other))
    return "[]" in key.backward[0][0] or {each.returns.covers for each in lists} == {"one"}


def _unmirrored(own: list[Relation], theirs: list[Relation]) -> list[Relation]:
    """Returns `theirs` without a plain list that mirrors one of `own`, as a group's users mirror a user's groups."""
    is_mirrored = any(each.is_parent or each.forward for each in own)
    return [each for each in theirs if not is_mirrored or each.backward or each.inverse_list != ""]


def _outgoing(entity: Entity, other: Entity) -> list[Relation]:
    """Returns the entity's foreign keys to the other, and its lists under the other's key."""
    found = [each for each in foreign_keys(entity) if each.other == other.key]
    lists = [(access, place) for access in entity.lists for place in access.places_of(other.key)]
    filters = {  # a filter by the rows' own keys makes no parent
        access.signature.facts(place).filters
        for access, place in lists
        if not access.name and access.is_restricted_by(place) and (entity is not other or access.is_address(place))
    }
    if filters or other.key in entity.parents:
        found = _with_parent(found, entity, other, filters)
    for name in dict.fromkeys(access.name for access, _ in lists if access.name):
        at = next((at for at, each in enumerate(found) if each.has_name(name) and each.list_name is None), None)
        if at is None:
            found.append(Relation(other.key, name, list_name=name))
        else:
            found[at] = replace(found[at], list_name=name)
    return found


def _with_parent(keys: list[Relation], entity: Entity, other: Entity, filters: set[str | None]) -> list[Relation]:
    """Returns the foreign keys with the parent relation marked, or added if it is not clearly one of them.

    `filters` has the field that each plain list's parent parameter tests, or None where the map names none.
    """
    filtered = [each for each in keys if any(path in filters for path, _ in each.forward)]
    namesakes = [each for each in keys if canonical(each.name) in other.names]
    same = namesakes or (keys if len(keys) == 1 and (filtered or other.key in entity.parents) else [])
    if not same and other.key in entity.within:
        same = filtered
    if len(same) == 1 and (not filtered or same[0] in filtered):
        return [replace(each, list_name="") if each is same[0] else each for each in keys]
    only_filters_keys = None not in filters and other.key not in entity.within and bool(keys)
    return keys if only_filters_keys else [Relation(other.key, other.name, list_name=""), *keys]


def _relation_name(path: str, target: Key) -> str:
    """Returns `assignee` for `assignee.id` and for `assignee_id`."""
    plain = path.replace("[]", "")
    holder, _, last = plain.rpartition(".")
    own, key = words(last), words(target.field.rpartition(".")[2])
    for ending in (key[-1:], ["id"]):
        if own and canonical(own[-1]) == canonical("".join(ending)):
            if holder and canonical(last) in (canonical(target.field), "id"):
                return holder
            return "_".join(own[:-1]) or holder or plain
    return plain
