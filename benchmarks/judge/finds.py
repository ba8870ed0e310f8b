"""Draws finds. Each is built around one row, so that most of them match something."""

from random import Random
from typing import Any

from benchmarks.judge.model import Entity, Field, Row, World
from benchmarks.judge.oracle import Unfair
from benchmarks.judge.style import iso, plural


class Drawer:
    """`traits` collects what the drawn finds use."""

    def __init__(self, rng: Random, world: World) -> None:
        self.rng, self.world, self.traits = rng, world, set()

    def find(self, row: Row) -> dict:
        rng, entity = self.rng, row.entity
        shape = rng.choice(["name"] * 5 + ["id", "id", "absent"] + ["set"] * 6 + ["ranked"] * 4 + ["related"] * 3)
        find = self._start(entity)
        if shape == "related":
            find |= self._relation(row)
        elif entity.parent and rng.random() < 0.55:
            find["of"] = self.one(row.parent)
            self.traits.add("of: parent")
        if shape == "id" and "serial" not in entity.fields:
            find |= self._by_id(row)
        elif shape in ("name", "id"):
            find["name"] = rng.choice([str, str, str, str.lower])(row.values["name"])
            find |= self._conditions(row) if rng.random() < 0.2 else {}
        elif shape == "absent":
            find["name"] = rng.choice(
                [row.values["name"][:-1].strip(), f"{row.values['name']} 9", row.values["name"].split()[0]]
            )
        elif shape == "ranked":
            find |= (self._conditions(row) if rng.random() < 0.4 else {}) | self._ranking(entity)
        else:
            find |= self._conditions(row) if shape == "set" or rng.random() < 0.3 else {}
            find |= {"take": "all"} if rng.random() < 0.85 else {}
        self.traits |= {key for key in find if key not in ("find", "of", "where", "take")}
        return find

    def one(self, row: Row) -> dict:
        """A find that means this row, unless a look-alike gets in the way."""
        entity, chance = row.entity, self.rng.random()
        if row is self.world.services[0].me and len(self.world.services) == 1 and chance < 0.7:
            self.traits.add("me")
            return {"find": "me"}
        find = self._start(entity) | ({"of": self.one(row.parent)} if entity.parent else {})
        if chance < 0.2 and "serial" not in entity.fields:
            return find | self._by_id(row)
        return find | {"name": row.values["name"]}

    def _by_id(self, row: Row) -> dict:
        """A key, at times with a condition that its row may fail."""
        tested = self.rng.choice([None, None, row, self.rng.choice(row.entity.rows)])
        return {"id": row.values["key"]} | ({"where": self._condition(tested)} if tested else {})

    def _start(self, entity: Entity) -> dict:
        return {"find": entity.name if len(self.world.services) == 1 else f"{entity.source}/{entity.name}"}

    def _relation(self, row: Row) -> dict:
        """`of` along a foreign key in either direction, or a named list."""
        rng, entity = self.rng, row.entity
        lists = [each.named for each in self.world.service(entity.source).operations if each.entity is entity]
        if any(lists) and rng.random() < 0.5:
            self.traits.add("named list")
            return {"as": max(lists)}
        links = [(field, field.target.row_with(row.values[field.role])) for field in _references(entity)]
        links += [
            (field, other)
            for each in self.world.entities
            for field in _references(each)
            if field.target is entity
            for other in rng.sample(each.rows, 1)
        ]
        if not (links := [link for link in links if link[1]]):
            return {}
        field, other = rng.choice(links)
        is_forward = field in entity.fields.values()
        self.traits.add("of: another service" if field.role == "foreign" else "of: foreign key")
        self.traits |= set() if is_forward else {"of: the row that refers to it"}
        holder = entity if is_forward else other.entity
        if field.role != "foreign" and "second" not in holder.fields and rng.random() < 0.5:
            if is_forward and rng.random() < 0.5:
                self.traits.add("of: several")
                return {"of": [self.one(row.parent), self.one(other)]}
            return {"of": self.one(other)}
        return {"of": self.one(other), "as": field.label}

    def _ranking(self, entity: Entity) -> dict:
        rng = self.rng
        roles = [role for role in ("amount", "rating", "version", "priority") if role in entity.fields]
        names = {role: entity.fields[role].path for role in [*roles, "created"]} | {"the word created": "created"}
        if children := self._children(entity):
            names["count"] = f"{rng.choice(list(children))}.count"
        role = rng.choice(list(names))
        self.traits.add(f"sort: {role}")
        ranking = {"sort": rng.choice(["-", "-", ""]) + names[role], "take": rng.choice([1, 1, 1, 2, 3])}
        return ranking | ({"skip": rng.randint(1, 2)} if rng.random() < 0.2 else {})

    def _children(self, entity: Entity) -> dict[str, Entity]:
        return {plural(each.name): each for each in self.world.entities if each.parent is entity}

    def _conditions(self, row: Row) -> dict:
        rng, chance = self.rng, self.rng.random()
        other = rng.choice(row.entity.rows)
        if chance < 0.12:
            return {"any": [self._condition(row), self._condition(other)]}
        if chance < 0.24:
            negated = {"not": self._condition(other, nulls=False)}
            return negated | ({"where": self._condition(row)} if rng.random() < 0.5 else {})
        return {"where": self._condition(row) | (self._condition(row) if chance > 0.7 else {})}

    def _condition(self, row: Row, nulls: bool = True) -> dict:
        rng, entity = self.rng, row.entity
        if (children := self._children(entity)) and rng.random() < 0.12:
            name = rng.choice(list(children))
            count = sum(each.parent is row for each in children[name].rows)
            self.traits.add("count: children")
            return {name: {"count": rng.choice([count, count, {"gte": count}, {"lt": count + 1}])}}
        fields = [each for each in entity.fields.values() if each.role not in ("key", "serial", "parent")]
        field = rng.choice([each for each in fields if nulls or not each.nullable])
        op, value = self._test(field, row.values[field.role], entity)
        self.traits |= {f"op: {op}", f"where: {field.role if field.listed else 'a field of the single read'}"}
        name = "created" if field.role == "created" and rng.random() < 0.5 else field.label
        name = name.split(".")[-1] if rng.random() < 0.3 else name
        return {name: value if op == "eq" and rng.random() < 0.85 else {op: value}}

    def _test(self, field: Field, value: Any, entity: Entity) -> tuple[str, Any]:
        rng = self.rng
        other = rng.choice(entity.rows).values[field.role]
        if value is None or (field.nullable and rng.random() < 0.25):
            self.traits.add("null")
            return "eq" if value is None else "ne", None
        if field.target:
            target, way = field.target.row_with(value), rng.choice(["find", "find", "name", "key"])
            self.traits.add(f"foreign key by {way}")
            return "eq", self.one(target) if way == "find" else target.values[way]
        if field.role == "tags":
            if not value or rng.random() < 0.3:
                return "count", len(value)
            return rng.choice([("eq", value[0]), ("in", sorted({value[-1], *other[:1]}))])
        if field.type == "boolean" or field.nullable:
            return "eq", value
        if field.type == "time":
            return rng.choice(["lt", "lte", "gt", "gte"]), iso(value + rng.choice([0, 0, 1830, -1830]))
        if field.type != "string" or (field.role == "priority" and rng.random() < 0.5):
            return rng.choice(["lt", "lte", "gt", "gte", "gt", "eq", "ne"]), value
        tests = [("eq", value), ("eq", value), ("ne", other), ("in", sorted({value, other}))]
        op, wanted = rng.choice(tests if field.values else [*tests, ("contains", value[2:6]), ("starts", value[:4])])
        if isinstance(wanted, str) and wanted != wanted.strip():
            raise Unfair
        return op, wanted


def _references(entity: Entity) -> list[Field]:
    return [field for field in entity.fields.values() if field.target and field.role != "parent"]
