"""The ways in which the map ties one entity's rows to another's."""

from dataclasses import dataclass, replace

from toolpath.planning.schema.entities import Entity
from toolpath.planning.schema.loading import EntityMap
from toolpath.planning.schema.signatures import Key
from toolpath_ingest.text.words import canonical, words

JoinKeys = tuple[tuple[str, str], ...]  # a foreign key's paths, each with the field that it refers to


@dataclass(frozen=True)
class Relation:
    """How an entity's rows are tied to those of `other`. One relation may be known in several of these ways."""

    other: str
    name: str
    forward: JoinKeys = ()  # the rows hold the other's key
    backward: JoinKeys = ()  # the other's rows hold theirs
    listed: str | None = None  # the name of their lists under the other's key, which is "" for the plain one
    inverse: str | None = None  # the same for the other's lists under their key
    is_own: bool = False  # the other is the signed-in user, whose own list needs no key
    via: str | None = None  # the parent through which they belong to the other

    @property
    def is_parent(self) -> bool:
        return self.listed == "" or self.via is not None

    @property
    def label(self) -> str:
        """What `as` calls it."""
        return self.listed or self.inverse or self.name

    def has_name(self, name: str) -> bool:
        paths = (path for path, _ in (*self.forward, *self.backward))
        return canonical(name) in {canonical(each) for each in (self.name, *paths, self.listed, self.inverse) if each}

    def reversed(self, entity: str) -> "Relation":
        """The same relation as `other` sees it."""
        return Relation(entity, self.name, self.backward, self.forward, self.inverse, self.listed)


def relations(entity: Entity, other: Entity) -> list[Relation]:
    """Every direct relation. Of an entity's relations to itself, the direction that `as` means comes first."""
    own = _one_way(entity, other)
    theirs = [each.reversed(other.key) for each in _one_way(other, entity)]
    for at, each in enumerate(own if entity is not other else ()):
        name = each.listed or entity.name
        twins = [twin for twin in theirs if twin.backward and canonical(twin.name) == canonical(name)]
        if each.listed is not None and not each.forward and twins and twins[0].inverse is None:
            own[at] = replace(each, backward=twins[0].backward)  # an issue's `labels`, and the list of its labels
            theirs.remove(twins[0])
        elif each.forward and each.has_name(other.name) and twins and "[]" in twins[0].backward[0][0] and entity.lists:
            theirs.remove(twins[0])  # a warehouse's `shipments` may be shortened, and each shipment names its warehouse
    if any(each.is_parent or each.forward for each in own):  # a group's users, and a user's groups, are one relation
        theirs = [each for each in theirs if each.backward or each.inverse != ""]
    if entity is other:  # a folder's `children` are those listed under it, and a user's `manager` is the one it names
        return sorted([*theirs, *own], key=lambda each: not (each.listed and not each.forward))
    return [*own, *theirs]


def default_relation(entity: Entity, other: Entity, found: list[Relation]) -> Relation | None:
    """What `of` means without `as`: belonging, or else the only relation, unless that is a named list."""
    if parent_relation := next((each for each in found if each.is_parent), None):
        return parent_relation
    if entity is other and len(own := [each for each in found if each.forward]) == 1:
        return own[0]  # the categories of a category are those that refer to it
    plain = [each for each in found if each.forward or each.backward or each.inverse == ""]
    namesakes = [each for each in plain if canonical(each.name) in (other.names if each.forward else entity.names)]
    only = plain if len(found) == 1 else namesakes if not any(map(_is_role, set(found) - set(namesakes))) else []
    only = [each for each in only if each.forward] or only  # an order's `customer`, and that customer's `orders`
    return only[0] if len(only) == 1 else None


def parent_relation(entities: EntityMap, entity: Entity, parent: Entity, depth: int = 3) -> Relation | None:
    """The relation by which an entity belongs to a parent or a grandparent."""
    found = [] if entity is parent else relations(entity, parent)
    namesakes = (each for each in found if each.forward and canonical(each.name) in parent.names)
    direct = next((each for each in found if each.is_parent), None) or next(namesakes, None)
    return direct or ancestor_relation(entities, entity, parent, depth)


def ancestor_relation(entities: EntityMap, entity: Entity, ancestor: Entity, depth: int = 3) -> Relation | None:
    """The relation to a grandparent, through the parent that belongs to it."""
    above = [*entity.parents, *(key.entity for each in entity.plain_lists for key in each.signature.needs)]
    for key in dict.fromkeys(above) if depth and entity is not ancestor else ():
        if key not in (entity.key, ancestor.key) and parent_relation(entities, entities[key], ancestor, depth - 1):
            return Relation(ancestor.key, ancestor.name, via=key)
    return None


def foreign_keys(entity: Entity) -> list[Relation]:
    """Its foreign keys by relation: `author_id` and `author.login` are both `author`."""
    found: dict[tuple[str, str], Relation] = {}
    for path, targets in entity.foreign_keys.items():
        for target in targets:
            name = _relation_name(path, target)
            known = found.get((target.entity, canonical(name)), Relation(target.entity, name))
            forward = (*known.forward, (path, target.field))
            found[target.entity, canonical(name)] = Relation(
                target.entity, entity.field(path).as_ or known.name, forward
            )
    return list(found.values())


def _is_role(relation: Relation) -> bool:
    return bool(relation.forward or relation.backward)


def _one_way(entity: Entity, other: Entity) -> list[Relation]:
    """The entity's foreign keys to the other, and its lists under the other's key."""
    found = [each for each in foreign_keys(entity) if each.other == other.key]
    lists = [(access, place) for access in entity.lists for place in access.places_of(other.key)]
    # A filter by the rows' own keys makes no parent.
    plain = [
        (each, place)
        for each, place in lists
        if not each.name and each.scopes(place) and (entity is not other or each.is_address(place))
    ]
    if plain or other.key in entity.parents:
        found = _with_belonging(found, entity, other, {each.signature.facts(place).filters for each, place in plain})
    for name in dict.fromkeys(access.name for access, _ in lists if access.name):
        at = next((at for at, each in enumerate(found) if each.has_name(name) and each.listed is None), None)
        if at is None:
            found.append(Relation(other.key, name, listed=name))
        else:
            found[at] = replace(found[at], listed=name)
    return found


def _with_belonging(keys: list[Relation], entity: Entity, other: Entity, filters: set[str | None]) -> list[Relation]:
    """Returns the relations with the one to a parent marked. It is a foreign key if nothing else can be meant."""
    stated = [each for each in keys if any(path in filters for path, _ in each.forward)]
    namesakes = [each for each in keys if canonical(each.name) in other.names]
    same = namesakes or (keys if len(keys) == 1 and (stated or other.key in entity.parents) else [])
    if not same and other.key in entity.within:
        same = stated
    if len(same) == 1 and (not stated or same[0] in stated):
        return [replace(each, listed="") if each is same[0] else each for each in keys]
    is_a_role = None not in filters and other.key not in entity.within and bool(keys)
    return keys if is_a_role else [Relation(other.key, other.name, listed=""), *keys]


def _relation_name(path: str, target: Key) -> str:
    """`assignee.id` and `assignee_id` give `assignee`."""
    plain = path.replace("[]", "")
    holder, _, last = plain.rpartition(".")
    own, key = words(last), words(target.field.rpartition(".")[2])
    for ending in (key[-1:], ["id"]):
        if own and canonical(own[-1]) == canonical("".join(ending)):
            if holder and canonical(last) in (canonical(target.field), "id"):
                return holder
            return "_".join(own[:-1]) or holder or plain
    return plain
