"""Makes a document wrong, and records how, so that a probe can be scored on what it finds."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import Any

from benchmarks.judge.model import Entity, Operation, Row, Service


class Kind(StrEnum):
    IGNORED_FILTER = "ignored filter"
    IGNORED_SORT = "ignored sort"
    HIDDEN_DEFAULT = "hidden default"
    SILENT_CAP = "silent cap"
    FIRST_PAGE = "wrong first page"
    PARTIAL_LIST = "partial list called whole"
    WRONG_ENVELOPE = "wrong envelope"
    WRONG_KEY = "wrong key"


@dataclass(frozen=True)
class Lie:
    kind: Kind
    source: str
    operation: str
    parameter: str | None
    claimed: Any
    truth: Any
    shown: bool  # reads of this service's rows can prove it false


def tell_lies(rng: Random, service: Service) -> None:
    """Adds up to four lies, no two of a kind."""
    chances = {}
    for operation in rng.sample(service.operations, len(service.operations)):
        for kind, *rest in _chances(service, operation):
            chances.setdefault(kind, (operation, *rest))
    kinds = rng.sample(sorted(chances), min(len(chances), rng.randint(2, 4)))
    for kind in sorted(kinds, key=lambda kind: kind is not Kind.WRONG_KEY):  # first, since it renames operations
        operation, parameter, claimed, truth, shown = chances[kind]
        if kind in (Kind.IGNORED_FILTER, Kind.IGNORED_SORT):
            parameter.ignored = True
        elif kind is Kind.WRONG_KEY:
            _misname_key(service, operation.entity)
        else:
            operation.claims[kind] = parameter if kind is Kind.HIDDEN_DEFAULT else claimed
        operation.entity.traits.add(f"lie: {kind}")
        service.lies.append(
            Lie(kind, service.name, operation.name, parameter and parameter.name, claimed, truth, shown)
        )


def _misname_key(service: Service, entity: Entity) -> None:
    """Calls each parameter that takes the entity's number its id, which is another field."""
    for operation in service.operations:
        for each in operation.having("key"):
            if each.entity is entity:
                name = each.name.replace("number", "id").replace("Number", "Id")
                operation.path = operation.path.replace(f"{{{each.name}}}", f"{{{name}}}")
                each.name, each.claimed = name, entity.fields["serial"]


def _most_in_one_call(operation: Operation, rows: list[Row]) -> int:
    """A default filter that no single value lifts splits the rows between calls, as parents do."""
    splits = [each.field.role for each in operation.parameters if isinstance(each.widest, list)]
    calls = Counter((row.parent if operation.having("key") else None, *map(row.values.get, splits)) for row in rows)
    return max(calls.values(), default=0)


def _chances(service: Service, operation: Operation):
    """Each lie that fits an operation: its kind, its parameter, the claim, the truth, and whether the data shows it."""
    entity, paging = operation.entity, operation.paging
    if operation.kind == "read" and "serial" in entity.fields:
        differs = any(row.values["serial"] != row.values["key"] for row in entity.rows)
        yield Kind.WRONG_KEY, operation.parameters[-1], entity.fields["serial"].path, entity.fields["key"].path, differs
    if operation.kind != "list":
        return
    if operation is not service.main_list(entity):
        if not operation.named:
            yield Kind.PARTIAL_LIST, None, "all", "some", len(operation.only) < len(entity.rows)
        return
    rows = entity.rows if operation.only is None else operation.only
    longest = max(Counter(row.parent if operation.having("key") else None for row in rows).values(), default=0)
    if operation.rows_at:
        yield Kind.WRONG_ENVELOPE, None, service.style.spell("entries"), operation.rows_at, True
    for each in operation.parameters:
        if each.default is not None:
            hides = any(row.values[each.field.role] != each.default for row in rows)
            yield Kind.HIDDEN_DEFAULT, each, None, each.default, hides
        elif each.role == "filter":
            varies = len({row.values[each.field.role] for row in rows}) > 1
            yield Kind.IGNORED_FILTER, each, each.field.path, None, varies
        elif each.role == "sort":
            yield Kind.IGNORED_SORT, each, list(each.sorts), None, longest > 1
        elif each.role == "size" and paging.by != "none" and paging.max < 100:
            yield Kind.SILENT_CAP, each, 100, paging.max, _most_in_one_call(operation, rows) > paging.max
        elif each.role == "position" and paging.by == "page":
            yield Kind.FIRST_PAGE, each, 1 - paging.first, paging.first, longest > 1
