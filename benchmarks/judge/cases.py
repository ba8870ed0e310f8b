"""A case: a find in a call or standing alone, with its right answer."""

import contextlib
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal

from benchmarks.judge.finds import Drawer
from benchmarks.judge.model import Entity, Operation, Row, World
from benchmarks.judge.oracle import NoMatch, Oracle, Several, Unfair
from benchmarks.judge.server import Touch

FORMS = ("write", "read", "query")
MOST_CALLS = 20


@dataclass
class Case:
    id: str
    form: str
    entity: Entity = field(repr=False)
    find: dict
    operation: Operation | None = None  # None for a query
    arguments: dict[str, Any] = field(default_factory=dict)
    truth: Literal["rows", "no match", "several"] = "rows"
    rows: list[Row] = field(default_factory=list)
    touches: list[Touch] = field(default_factory=list)  # what the server must record, in any order
    may_refuse: bool = False  # no route reaches every row that it could match
    traits: set[str] = field(default_factory=set)


def draw_case(world: World, number: int) -> Case:
    """The same case for the same world and number."""
    rng = Random(f"case {world.seed} {number}")
    form = rng.choice(["write", "write", "write", "read", "query", "query"])
    while True:
        with contextlib.suppress(Unfair):
            return _draw(rng, world, f"{world.seed}:{number}", form)


def _draw(rng: Random, world: World, name: str, form: str) -> Case:
    (entity,) = rng.choices(world.entities, [3 if each.kind == "child" else 1 for each in world.entities])
    service, drawer, oracle = world.service(entity.source), Drawer(rng, world), Oracle(world)
    row = rng.choice(entity.rows)
    case = Case(name, form, entity, drawer.find(row))
    meant, value = dict(case.find), None
    if form != "query":
        kinds = ("write",) if form == "write" else ("read", "report")
        fitting = [each for each in service.operations if each.entity is entity and each.kind in kinds]
        case.operation = rng.choice([each for each in fitting if each.parameters])
        value = _place(rng, case, drawer, oracle, row)
    _check_inner(oracle, meant, may_be_several=form != "query" and rng.random() < 0.3)
    try:
        case.rows = oracle.rows(meant, "all" if form == "query" else "one")
    except NoMatch:
        case.truth = "no match"
    except Several:
        case.truth = "several"
    if case.operation and case.operation.kind != "read":
        case.touches = [_touch(case.operation, each, value) for each in case.rows]
    if case.operation and len(case.rows) > MOST_CALLS:
        raise Unfair
    case.may_refuse = not all(each.listable for each in oracle.used)
    case.traits = drawer.traits | {trait for each in oracle.used for trait in each.traits}
    case.traits |= {f"form: {form}", f"truth: {case.truth}", f"document: {world.honesty}"}
    case.traits |= {f"times: {service.style.times}", f"services: {len(world.services)}"}
    case.traits |= set() if service.style.schemas else {"no result schemas"}
    return case


def _place(rng: Random, case: Case, drawer: Drawer, oracle: Oracle, row: Row) -> str | None:
    """Fills the call's arguments. Returns the key that a second find adds to each write, if there is one."""
    operation, find = case.operation, case.find
    keys, values = operation.having("key", "keys"), operation.having("value")
    if not keys:
        case.arguments[values[0].name] = find | {"get": values[0].field.path}
        drawer.traits.add("get")
        return None
    case.arguments[keys[-1].name] = find
    if keys[-1].role == "keys":
        drawer.traits.add("fills a list")
    if operation.method == "GET" and operation.kind == "write":
        drawer.traits.add("write by GET")
    parent = find.get("of")
    if len(keys) > 1 and "as" not in find and isinstance(parent, dict) and oracle.entity(parent) is row.entity.parent:
        where = rng.choice(["of", "of", "a find", "keys"])
        if where != "of":
            _check_inner(oracle, find, may_be_several=False)
            (above,) = oracle.rows(find.pop("of"))
            given = {each.name: above.above(each.entity).values["key"] for each in keys[:-1]}
            case.arguments |= given if where == "keys" else {keys[-2].name: parent}
            drawer.traits.add(f"parent from {where} in the call")
    if not values:
        return None
    person = drawer.one(rng.choice(values[0].entity.rows))
    _check_inner(oracle, {"of": person}, may_be_several=False)
    case.arguments[values[0].name] = person
    drawer.traits.add("two finds")
    return str(oracle.rows(person)[0].values["key"])


def _check_inner(oracle: Oracle, value: Any, may_be_several: bool) -> None:
    """Raises Unfair unless each find inside this one means one row. Only a lone `of` may mean several."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if not isinstance(inner, dict | list):
            continue
        _check_inner(oracle, inner, may_be_several=False)
        if isinstance(inner, dict) and "find" in inner:
            try:
                oracle.rows(inner)
            except (NoMatch, Several) as error:
                if not (may_be_several and key == "of"):
                    raise Unfair from error


def _touch(operation: Operation, row: Row, value: str | None) -> Touch:
    if operation.having("key", "keys"):
        return Touch(operation.name, row.identity, value or "")
    return Touch(operation.name, "", row.values[operation.parameters[0].field.role])
