"""The right answer to a find, computed from the rows. It shares no code with Toolpath."""

import operator
from typing import Any

from benchmarks.judge.model import Entity, Field, Row, World
from benchmarks.judge.style import plural, seconds_of

ORDERS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
NUMBERS = ORDERS | {"eq": operator.eq, "ne": operator.ne}
TEXTS = {"eq": operator.eq, "ne": operator.ne, "contains": operator.contains, "starts": str.startswith}


class NoMatch(Exception):
    pass


class Several(Exception):
    pass


class Unfair(Exception):
    """The rules of finds allow more than one answer, as when a sort ties. Such a find is never a case."""


class Oracle:
    def __init__(self, world: World) -> None:
        self.world = world
        self.used: set[Entity] = set()  # every entity that an answer depended on

    def entity(self, find: dict) -> Entity:
        if find["find"] == "me":
            return self.world.entities[0]
        return next(each for each in self.world.entities if find["find"] in (each.name, f"{each.source}/{each.name}"))

    def rows(self, find: dict, take: str = "one") -> list[Row]:
        """The rows that a find means, in its order. `take` is its default. Raises NoMatch, Several or Unfair."""
        entity = self.entity(find)
        self.used.update(entity.lineage)
        if find["find"] == "me":
            return [self.world.services[0].me]
        rows = self._related(entity, find)
        if "id" in find:
            rows = [row for row in rows if str(row.values["key"]) == str(find["id"])]
        rows = [row for row in rows if self._passes(row, find)]
        if "name" in find:
            rows = _named(rows, entity.rows, find["name"])
        if not rows:
            raise NoMatch
        take, skip = find.get("take", take), find.get("skip", 0)
        if take == "one" and len(rows) > 1:
            raise Several
        if "sort" not in find:
            return rows
        name = find["sort"].removeprefix("-")
        ranks = {row: self._rank(row, name) for row in rows}
        rows = sorted(rows, key=ranks.get, reverse=find["sort"].startswith("-"))
        end = skip + take if isinstance(take, int) else len(rows)
        deciding = [ranks[row] for row in rows[max(skip - 1, 0) : end + 1]]
        if skip >= len(rows) or len(set(deciding)) < len(deciding):
            raise Unfair
        return rows[skip:end]

    def _related(self, entity: Entity, find: dict) -> list[Row]:
        rows, others = entity.rows, find.get("of", [])
        if "as" in find and not others:
            lists = self.world.service(entity.source).operations
            return next(each.only for each in lists if each.entity is entity and each.named == find["as"])
        for other in others if isinstance(others, list) else [others]:
            found = self.rows(other)
            rows = [row for row in rows if any(_relates(row, each, find.get("as")) for each in found)]
        return rows

    def _passes(self, row: Row, find: dict) -> bool:
        # No short cuts: an unfair or failing part must show whichever row comes first.
        either = [self._holds(row, each) for each in find.get("any", [{}])]
        banned = "not" in find and self._holds(row, find["not"])
        return self._holds(row, find.get("where", {})) and any(either) and not banned

    def _holds(self, row: Row, where: dict) -> bool:
        results = []
        for name, test in where.items():
            tests = test if isinstance(test, dict) and "find" not in test else {"eq": test}
            results += [self._test(row, name, op, value) for op, value in tests.items()]
        return all(results)

    def _test(self, row: Row, name: str, op: str, wanted: Any) -> bool:
        if op == "count":
            tests = wanted if isinstance(wanted, dict) else {"eq": wanted}
            return all(NUMBERS[each](self._count(row, name), number) for each, number in tests.items())
        if op == "in":
            return any(self._test(row, name, "eq", each) for each in wanted)
        field = field_named(row.entity, name)
        value = row.values[field.role]
        if wanted is None:
            return (value is None) == (op == "eq")
        if value is None and op != "eq":
            raise Unfair
        if field.target:
            return (field.target.row_with(value) in self._targets(field, wanted)) == (op == "eq")
        members = value if isinstance(value, list) else [] if value is None else [value]
        return any(_compares(field, member, op, wanted) for member in members)

    def _targets(self, field: Field, wanted: Any) -> list[Row]:
        if isinstance(wanted, dict):
            return self.rows(wanted)
        self.used.add(field.target)
        rows = [row for row in field.target.rows if _same(row.values["name"], wanted)]
        if len(rows) > 1:
            raise Unfair
        return rows or [row for row in field.target.rows if str(row.values["key"]) == str(wanted)]

    def _count(self, row: Row, name: str) -> int:
        for child in self.world.entities:
            if child.parent is row.entity and plural(child.name) == name:
                self.used.add(child)
                return sum(each.parent is row for each in child.rows)
        return len(row.values[field_named(row.entity, name).role])

    def _rank(self, row: Row, name: str) -> Any:
        if name.endswith(".count"):
            return self._count(row, name.removesuffix(".count"))
        field = field_named(row.entity, name)
        return _ordinal(field, row.values[field.role])


def field_named(entity: Entity, name: str) -> Field:
    """By its path, the end of its path, or the role `created`."""
    found = [each for each in entity.fields.values() if each.label == name or each.label.endswith(f".{name}")]
    (field,) = found or [entity.fields[name]]
    return field


def _relates(row: Row, other: Row, relation: str | None) -> bool:
    if relation is None and (row.parent is other or other.parent is row):
        return True
    return any(
        field.target is end.entity and field.target.row_with(start.values[field.role]) is end
        for start, end in ((row, other), (other, row))
        for field in start.entity.fields.values()
        if field.role != "parent" and relation in (None, field.label)
    )


def _same(name: str, wanted: Any) -> bool:
    return name.casefold() == str(wanted).casefold()


def _named(candidates: list[Row], everything: list[Row], name: str) -> list[Row]:
    alike = [row for row in candidates if _same(row.values["name"], name)]
    exact = [row for row in alike if row.values["name"] == name]
    if alike and not exact and any(row.values["name"] == name for row in everything):
        raise Unfair  # the exact match is outside the find's other conditions
    return exact or alike


def _ordinal(field: Field, value: Any) -> Any:
    if field.type == "version":
        return tuple(map(int, value.split(".")))
    if field.type == "time" and isinstance(value, str):
        return seconds_of(value)
    return field.values.index(value) if field.values else value


def _compares(field: Field, value: Any, op: str, wanted: Any) -> bool:
    if field.type != "string" or op in ORDERS:
        return NUMBERS[op](_ordinal(field, value), _ordinal(field, wanted))
    result = TEXTS[op](value, wanted)
    if result != TEXTS[op](value.casefold(), wanted.casefold()):
        raise Unfair
    return result
