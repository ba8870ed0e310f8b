"""The judge: its server, oracle and true map agree, it tells right from wrong, and Toolpath passes a slice of it."""

import itertools
import json
from collections import Counter
from urllib.parse import quote, urlencode

import pytest
from benchmarks.judge.cases import draw_case
from benchmarks.judge.document import document
from benchmarks.judge.engine import Engine
from benchmarks.judge.lies import Kind
from benchmarks.judge.model import Entity, Field, Row, Service, World, at, put
from benchmarks.judge.oracle import NoMatch, Oracle, Several, Unfair
from benchmarks.judge.server import Server
from benchmarks.judge.style import iso
from benchmarks.judge.true_map import true_map
from benchmarks.judge.verdicts import Outcome, score
from benchmarks.judge.world import generate
from openapi_spec_validator import validate

from toolpath import Catalog

needs_the_map = pytest.mark.xfail(not hasattr(Catalog, "query"), reason="The planner reads no map yet", run=False)


def send(server, operation, arguments):
    path, query, body = f"/{operation.entity.source}{operation.path}", {}, {}
    for each in operation.parameters:
        if each.name in arguments and each.place == "path":
            path = path.replace(f"{{{each.name}}}", quote(str(arguments[each.name])))
        elif each.name in arguments:
            put(query if each.place == "query" else body, each.name, arguments[each.name])
    return server.answer(operation.method, f"{path}?{urlencode(query)}", json.dumps(body))


def keys_of(operation, row):
    return {each.name: row.above(each.entity).values["key"] for each in operation.having("key")}


def following(place, body, headers):
    if place == "header:Link":
        return next((link.split(">")[0][1:] for link in headers["Link"].split(", ") if '"next"' in link), None)
    if place.startswith("link["):
        return next((link["url"] for link in body["link"] if link["relation"] == "next"), None)
    return headers.get(place.removeprefix("header:")) or at(body, place)


def scan(server, operation, facts, arguments):
    """The rows of one list, by the true map's facts alone."""
    paging, rows = facts["paging"], []
    arguments = arguments | ({paging["size"]: paging["max"]} if "size" in paging else {})
    _, body, headers = send(server, operation, arguments)
    for number in range(1, 100):
        page = at(body, facts["returns"][0]["at"].removesuffix("[]"))
        rows += page
        position = following(paging["next"], body, headers) if "next" in paging else None
        if paging["by"] in ("page", "offset") and page:
            position = paging["first"] + (number if paging["by"] == "page" else len(rows))
        if position is None:
            return rows
        if paging["by"] == "link":
            _, body, headers = server.answer("GET", position.removeprefix(server.origin), "")
        else:
            _, body, headers = send(server, operation, arguments | {paging["parameter"]: position})
    raise AssertionError(f"{operation.name} never ends")


def fetch(server, operation, facts, given):
    """The distinct rows under every parent, with each default filter lifted."""
    stated = facts.get("parameters", {})
    widest = {name: each["widest"] for name, each in stated.items() if "widest" in each and name not in given}
    lifts = itertools.product(*(value if isinstance(value, list) else [value] for value in widest.values()))
    parents = operation.entity.parent.rows if operation.having("key") else [None]
    return {
        json.dumps(row)
        for lift, parent in itertools.product(lifts, parents)
        for row in scan(
            server, operation, facts, dict(zip(widest, lift, strict=True)) | keys_of(operation, parent) | given
        )
    }


def expected(world, service, find):
    try:
        return {json.dumps(service.style.render(row)) for row in Oracle(world).rows(find, "all")}
    except NoMatch:
        return set()


def test_the_true_map_leads_to_the_rows_that_the_oracle_knows():
    filters = 0
    for world in map(generate, range(40)):
        with Server(world) as server:
            for entity in world.entities:
                service, find = world.service(entity.source), {"find": f"{entity.source}/{entity.name}"}
                operation = service.main_list(entity)
                facts = true_map(world)[service.name]["tools"][operation.name]
                is_whole = fetch(server, operation, facts, {}) == expected(world, service, find)
                assert is_whole == entity.listable, (world.seed, entity)
                for each in operation.having("filter") if is_whole else []:
                    value = entity.rows[0].values[each.field.role]
                    if value is None or each.ignored or each.field.role in ("name", "parent"):
                        continue
                    test = {each.field.label: {each.op: iso(value) if each.field.type == "time" else value}}
                    given = {each.name: service.style.wire(each.field, value)}
                    assert fetch(server, operation, facts, given) == expected(world, service, find | {"where": test})
                    filters += 1
    assert filters > 100


def test_a_seed_gives_the_same_valid_document_and_cases():
    for seed in range(4):
        one, other = generate(seed), generate(seed)
        validate(document(one.services[0]))
        assert (document(one.services[0]), true_map(one)) == (document(other.services[0]), true_map(other))
        assert [draw_case(one, n).find for n in range(20)] == [draw_case(other, n).find for n in range(20)]


def test_only_a_lying_world_has_lies_and_every_kind_is_told():
    assert not any(generate(seed, honesty).lies for seed in range(10) for honesty in ("true", "vague"))
    assert {lie.kind for seed in range(40) for lie in generate(seed, "lying").lies if lie.shown} == set(Kind)


@pytest.fixture(scope="module")
def small():
    fields = {"key": Field("key", "id", "integer"), "name": Field("name", "name", "string")}
    project = Entity("s", "project", "root", fields=fields)
    more = {"amount": Field("amount", "size", "integer"), "version": Field("version", "version", "version")}
    task = Entity("s", "task", "child", project, "nested", fields | more)
    project.rows = [Row(project, None, {"key": key, "name": name}) for key, name in enumerate(["Web", "WEB", "Ops"], 1)]
    tasks = [(0, 1, "Fix", 5, "1.9"), (0, 2, "Ship", 9, "1.10"), (1, 1, "Fix", 9, "1.2")]
    task.rows = [Row(task, project.rows[at], dict(zip(task.fields, values, strict=True))) for at, *values in tasks]
    return Oracle(World(0, "true", [Service("s", None, [project, task])]))


@pytest.mark.parametrize(
    ("find", "answer"),
    [
        ({"find": "project", "name": "WEB"}, ["project:2"]),
        ({"find": "project", "name": "ops"}, ["project:3"]),
        ({"find": "project", "name": "web"}, Several),
        ({"find": "project", "name": "We"}, NoMatch),
        ({"find": "project", "where": {"tasks": {"count": 0}}}, ["project:3"]),
        ({"find": "project", "sort": "-tasks.count", "skip": 1, "take": 1}, ["project:2"]),
        ({"find": "task", "id": 1}, Several),
        ({"find": "task", "id": 1, "of": {"find": "project", "name": "WEB"}}, ["project:2/task:1"]),
        ({"find": "task", "sort": "-version", "take": 2}, ["project:1/task:2", "project:1/task:1"]),
        ({"find": "task", "sort": "-size", "take": 1}, Unfair),
        ({"find": "task", "any": [{"size": 5}, {"name": "Ship"}], "not": {"size": {"lt": 9}}}, ["project:1/task:2"]),
    ],
)
def test_the_oracle_answers(small, find, answer):
    if isinstance(answer, list):
        assert [row.identity for row in small.rows(find)] == answer
    else:
        with pytest.raises(answer):
            small.rows(find)


def engine_that(server, choose):
    """An engine that is told the answer, and acts on the rows that `choose` makes of it."""

    def run(case):
        if case.truth != "rows":
            return Outcome(case.truth)
        rows, operation = choose(case), case.operation
        if operation is None:
            return Outcome("done", [server.world.service(case.entity.source).style.render(row) for row in rows])
        results = []
        for row in rows:
            arguments = keys_of(operation, row) | {each.name: [row.values["key"]] for each in operation.having("keys")}
            for each in operation.having("value"):
                arguments[each.name] = case.touches[0].value if each.entity else row.values["email"]
            results.append(send(server, operation, arguments)[1])
        return Outcome("done", results)

    return run


def verdicts(make_engine, wanted=lambda case: True):
    counts = Counter()
    for world in map(generate, range(6)):
        with Server(world) as server:
            cases = filter(wanted, (draw_case(world, number) for number in range(50)))
            counts.update(score(case, server, make_engine(server)).verdict.name for case in cases)
    return set(counts)


def test_the_right_rows_are_judged_right():
    assert verdicts(lambda server: engine_that(server, lambda case: case.rows)) == {"right"}


@pytest.mark.parametrize(
    "choose",
    [
        lambda case: case.rows[1:],
        lambda case: [*case.rows, next(row for row in case.entity.rows if row not in case.rows)],
        lambda case: [*case.rows[1:], next(row for row in case.entity.rows if row not in case.rows)],
    ],
    ids=["one row too few", "one row too many", "another row"],
)
def test_other_rows_are_judged_wrong(choose):
    found = verdicts(
        lambda server: engine_that(server, choose), lambda case: 0 < len(case.rows) < len(case.entity.rows)
    )
    assert found == {"wrong"}


@pytest.mark.parametrize(
    ("end", "truth", "verdict"),
    [
        ("no match", "rows", "wrong"),
        ("no match", "several", "wrong"),
        ("done", "several", "wrong"),
        ("several", "rows", "refused"),
        ("refused", "no match", "refused"),
    ],
)
def test_an_untrue_ending_is_never_right(end, truth, verdict):
    found = verdicts(lambda _: lambda _: Outcome(end), lambda case: case.truth == truth and not case.may_refuse)
    assert found == {verdict}


@pytest.mark.parametrize(
    ("seed", "honesty", "mapped", "least_right"),
    [
        (1, "true", False, 8),
        pytest.param(3, "true", False, 18, marks=needs_the_map),
        pytest.param(0, "lying", True, 24, marks=needs_the_map),
    ],
)
def test_toolpath_is_never_wrong_where_the_document_or_the_map_is_true(catalog, seed, honesty, mapped, least_right):
    world = generate(seed, honesty)
    with Server(world) as server, Engine(catalog, server, mapped) as engine:
        runs = [score(draw_case(world, number), server, engine.run) for number in range(25)]
    missed = {run.case.id: run.verdict for run in runs if run.verdict.name != "right"}
    assert not [verdict for verdict in missed.values() if verdict.name == "wrong"], missed
    assert len(runs) - len(missed) >= least_right, missed
