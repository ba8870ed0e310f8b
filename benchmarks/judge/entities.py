"""Draws a service's entities and fills them with rows, look-alikes among them."""

from random import Random
from typing import Any
from uuid import UUID

from benchmarks.judge import vocabulary as words
from benchmarks.judge.model import Entity, Field, Row
from benchmarks.judge.style import Style, plural

EPOCH = 1_740_000_000


def draw_entities(rng: Random, domain: words.Domain, style: Style, foreign: Entity | None) -> list[Entity]:
    """The person comes first. `foreign` is another service's entity, which the root refers to."""
    person = Entity(domain.source, domain.person, "person")
    root = Entity(domain.source, domain.root, "root")
    placement = rng.choice(["nested", "nested", "nested", "shallow", "query", "flat"])
    child = Entity(domain.source, domain.child, "child", root, placement)
    entities = [person, root, child]
    if rng.random() < 0.65:
        entities.append(Entity(domain.source, domain.leaf, "leaf", child, rng.choice(["nested", "nested", "shallow"])))
    if rng.random() < 0.6:
        entities.append(Entity(domain.source, domain.twin, "twin"))
    usual_key = rng.choice(["integer", "integer", "digits", "uuid", "prefixed"])
    for entity in entities:
        _add_key(rng, entity, style, usual_key)
        _add_fields(rng, entity, domain, style)
    for role, relation in zip(("owner", "second"), domain.relations[: rng.choice([1, 2])], strict=False):
        child.fields[role] = _reference(role, relation, person, style, nullable=rng.random() < 0.4)
    if foreign:
        kind = "string" if rng.random() < 0.5 else foreign.fields["key"].type
        path = style.spell(rng.choice([f"{foreign.noun} id", f"{foreign.source} ref"]))
        root.fields["foreign"] = Field("foreign", path, kind, target=foreign)
    if rng.random() < 0.3:
        root.preview = (style.spell(rng.choice(["{}", "sample {}"]).format(plural(child.noun))), child)
        child.traits.add("shortened child list")
    for entity in entities:
        _fill(rng, entity, root)
    return entities


def _add_key(rng: Random, entity: Entity, style: Style, usual: str) -> None:
    name, entity.key_style = style.key_name.format(noun=entity.noun), usual
    if entity.placement == "nested" and rng.random() < 0.6:
        entity.keys_repeat, entity.key_style = True, "integer"
        entity.traits.add("keys repeat under parents")
        if rng.random() < 0.4:
            name = "number"
            entity.fields["serial"] = Field("serial", style.spell("id"), "integer")
            entity.traits.add("an id that is not the path's key")
    elif entity.kind == "root" and rng.random() < 0.2:
        name = entity.key_style = "slug"
    entity.fields["key"] = Field("key", style.spell(name), "integer" if entity.key_style == "integer" else "string")
    entity.traits |= {f"key: {entity.key_style}", f"placement: {entity.placement}"}


def _add_fields(rng: Random, entity: Entity, domain: words.Domain, style: Style) -> None:
    def add(role: str, names: list[str], kind: str, chance: float = 1, **more: Any) -> None:
        if rng.random() < chance:
            entity.fields[role] = Field(role, style.spell(rng.choice(names)), kind, **more)

    is_person, is_child = entity.kind == "person", entity.kind == "child"
    add("name", ["name", "display name", "full name" if is_person else "title"], "string")
    add("created", ["created at", "created", "created on", "creation time"], "time")
    add("flag", ["verified"] if is_person else ["archived", "locked"], "boolean", 0.8)
    add("city", ["city", "address.city", "location.city"], "string", 0.5)
    if is_person:
        add("email", ["email"], "string")
        return
    add("state", ["status", "state"], "string", values=domain.states if is_child else ("active", "paused", "ended"))
    add("amount", [domain.amount] if is_child else ["capacity", "size", "metrics.views"], "integer")
    add("rating", ["rating", "score"], "number", 0.4)
    add("tags", ["tags", "labels"], "string", 0.5)
    add("note", ["note", "remark"], "string", 0.4, nullable=True)
    add("priority", ["priority", "severity"], "string", 0.3, values=words.PRIORITIES)
    add("version", ["version"], "version", 0.2)
    add("tier", ["tier", "plan"], "string", 0.3, values=words.TIERS, listed=False)
    if entity.parent and (entity.placement == "flat" or rng.random() < 0.5):
        key = entity.parent.fields["key"]
        ending = "number" if "serial" in entity.parent.fields else "slug" if entity.parent.key_style == "slug" else "id"
        entity.fields["parent"] = Field(
            "parent", style.spell(f"{entity.parent.noun} {ending}"), key.type, target=entity.parent
        )


def _reference(role: str, relation: str, target: Entity, style: Style, nullable: bool) -> Field:
    key, embedded = target.fields["key"], style.reference == "object"
    path = f"{style.spell(relation)}.{key.path}" if embedded else style.spell(f"{relation} {style.reference}")
    return Field(role, path, key.type, target=target, embedded=embedded, nullable=nullable)


def _fill(rng: Random, entity: Entity, root: Entity) -> None:
    if entity.parent:
        sizes = [0, 1, 2, 3, 4, 5, 9] if entity.kind == "child" else [0, 0, 1, 2, 3]
        counts = [7, *(rng.choice(sizes) for _ in entity.parent.rows[1:])]
        places = [(parent, n) for parent, count in zip(entity.parent.rows, counts, strict=True) for n in range(count)]
    else:
        places = [(None, n) for n in range(rng.randint(5, 8) if entity is root else rng.randint(7, 14))]
    # Small integer keys collide between entities, so that a key of the wrong one still hits a row.
    numbers = rng.sample(range(1, 2 * len(places)), len(places))
    minutes = rng.sample(range(600 * len(places)), len(places))
    amounts = rng.sample(range(1, 1500), len(places))
    names = [row.values["name"] for row in root.rows[:4]] if entity.kind == "twin" else []
    for index, (parent, position) in enumerate(places):
        name = names[index] if index < len(names) else _name(rng, entity)
        values = {role: _value(rng, field, parent) for role, field in entity.fields.items()}
        values |= {
            "key": position + 1 if entity.keys_repeat else _key(rng, entity, numbers[index]),
            "serial": numbers[index],
            "name": name,
            "email": f"{name.split()[0].lower().replace('ö', 'o')}{numbers[index]}@example.com",
            "created": EPOCH + 60 * minutes[index],
            "amount": amounts[index],
        }
        entity.rows.append(Row(entity, parent, {role: values[role] for role in entity.fields}))
    rng.shuffle(entity.rows)


def _key(rng: Random, entity: Entity, number: int) -> Any:
    return {
        "integer": number,
        "digits": f"{number:03}",
        "uuid": str(UUID(int=rng.getrandbits(128), version=4)),
        "prefixed": f"{entity.noun[:3]}_{rng.getrandbits(32):08x}",
        "slug": f"{rng.choice(words.WORDS).lower()}-{number}",
    }[entity.key_style]


def _name(rng: Random, entity: Entity) -> str:
    if entity.rows and rng.random() < 0.25:
        other = rng.choice(entity.rows).values["name"]
        return rng.choice([other, other, other.upper(), f"{other} 2", f"{other} (old)"])
    if entity.kind == "person":
        return f"{rng.choice(words.FIRST_NAMES)} {rng.choice(words.LAST_NAMES)}"
    return f"{rng.choice(words.WORDS)} {rng.choice(words.ENDINGS)}"


def _value(rng: Random, field: Field, parent: Row | None) -> Any:
    if field.nullable and rng.random() < 0.35:
        return None
    if field.target:
        key = (parent if field.role == "parent" else rng.choice(field.target.rows)).values["key"]
        return str(key) if field.type == "string" else key
    if field.values:
        return rng.choice(field.values)
    return {
        "flag": rng.random() < 0.35,
        "city": rng.choice(words.CITIES),
        "rating": rng.randint(0, 1200) / 100,
        "tags": rng.sample(words.TAGS, rng.randint(0, 3)),
        "note": rng.choice(["call back", "checked", "checked twice"]),
        "version": f"{rng.randint(1, 2)}.{rng.choice([2, 9, 10, 11])}.{rng.randint(0, 12)}",
    }.get(field.role)
