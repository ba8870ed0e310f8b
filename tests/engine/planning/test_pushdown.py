"""A find has one answer, whichever of its predicates the server tests."""

import operator
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
import yaml

from goals import call, find
from helpers import array, operation, parameter, record, spec

TIME = {"type": "string", "format": "date-time"}
DAY = {"type": "string", "format": "date"}
STATES, TAGS, WORDS = ["new", "open", "done"], ["red", "blue", "green"], ["alpha", "alpine", "beta", "gamma"]
TICKET = record(
    id="integer",
    title="string",
    state={"type": "string", "enum": STATES},
    votes="integer",
    tags=array("string"),
    due=TIME,
    owner_id="integer",
    pinned={"type": "boolean", "default": False},
)
START = datetime(2026, 3, 1, tzinfo=UTC)

# Each parameter with its schema, its facts, and the test that the server makes of a row and the parameter's value.
FILTERS = {
    "state": ({"type": "string"}, "{filters: state}", lambda row, value: row["state"] == value),
    "states": (array("string"), "{filters: state, op: in}", lambda row, value: row["state"] in value),
    "ids": ({"type": "string"}, "{filters: id, op: in, joins: ','}", lambda row, v: str(row["id"]) in v.split(",")),
    "owners": (array("integer"), "{filters: owner_id, op: in}", lambda row, value: row["owner_id"] in value),
    "all_tags": (array("string"), "{filters: 'tags[]', op: in}", lambda row, value: {*value} <= {*row["tags"]}),
    "prefix": ({"type": "string"}, "{filters: title, op: starts}", lambda row, value: row["title"].startswith(value)),
    "part": ({"type": "string"}, "{filters: title, op: contains}", lambda row, value: value in row["title"]),
    "least": ({"type": "integer"}, "{filters: votes, op: gte}", lambda row, value: row["votes"] >= value),
    "under": ({"type": "integer"}, "{filters: votes, op: lt}", lambda row, value: row["votes"] < value),
    "after": (TIME, "{filters: due, op: gt}", lambda row, value: row["due"] > value),
    "until": (DAY, "{filters: due, op: lte}", lambda row, value: row["due"][:10] <= value),
    "pin": ({"type": "boolean"}, "{filters: pinned}", lambda row, value: row.get("pinned", False) == value),
}
RANGES = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge, "eq": operator.eq}
USERS = [{"id": at, "name": name} for at, name in enumerate(["Ada", "Bob", "Cy"], 1)]


def tickets(random):
    for at in range(1, 31):
        due = START + timedelta(hours=random.randrange(24 * 5))
        yield {
            "id": at,
            "title": f"{random.choice(WORDS)} {random.choice(WORDS)}",
            "state": random.choice(STATES),
            "votes": random.randrange(6),
            "tags": random.sample(TAGS, random.randrange(3)),
            "due": due.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "owner_id": random.randint(1, 3),
        } | random.choice([{}, {"pinned": True}, {"pinned": False}])


def predicates(random):
    """Returns a random predicate for each field, with the same test in Python."""
    states, tags, ids = random.sample(STATES, 2), random.sample(TAGS, 2), random.sample(range(1, 31), 9)
    word, votes, flag = random.choice(WORDS), random.randrange(6), random.random() < 0.5
    day, name = f"2026-03-0{random.randint(1, 5)}", random.choice([*RANGES])
    users = random.sample(USERS, 2)
    owners = find("user", where={"name": [each["name"] for each in users]}, take="all")
    options = {
        "id": [(ids, lambda row: row["id"] in ids)],
        "state": [
            (states[0], lambda row: row["state"] == states[0]),
            (states, lambda row: row["state"] in states),
            ({"ne": states[0]}, lambda row: row["state"] != states[0]),
        ],
        "tags": [(tags[0], lambda row: tags[0] in row["tags"]), (tags, lambda row: {*tags} & {*row["tags"]})],
        "title": [
            ({"starts": word[:3]}, lambda row: row["title"].startswith(word[:3])),
            ({"contains": word}, lambda row: word in row["title"]),
            (f"{word} beta", lambda row: row["title"] == f"{word} beta"),
        ],
        "votes": [({name: votes}, lambda row: RANGES[name](row["votes"], votes))],
        "due": [({name: day}, lambda row: RANGES[name](row["due"][:10], day))],
        "owner": [
            (owners, lambda row: row["owner_id"] in [each["id"] for each in users]),
            (users[0]["name"], lambda row: row["owner_id"] == users[0]["id"]),
        ],
        "pinned": [
            (flag, lambda row: row.get("pinned", False) == flag),
            ({"ne": flag}, lambda row: row.get("pinned", False) != flag),
        ],
    }
    return {field: random.choice(each) for field, each in options.items()}


@pytest.fixture(scope="module")
def desk(new_catalog):
    filters = [{"name": name, "in": "query", "schema": schema} for name, (schema, _, _) in FILTERS.items()]
    paths = {
        "/tickets": {"get": operation("listTickets", returns=array(TICKET), parameters=filters)},
        "/tickets/{id}": {"delete": operation("deleteTicket", parameters=[parameter("id", "path", "integer")])},
        "/users": {"get": operation("listUsers", returns=array(record(id="integer", name="string")))},
    }
    catalog = new_catalog(spec(paths, title="Desk"))
    facts = {name: yaml.safe_load(each) for name, (_, each, _) in FILTERS.items()}
    entities = {"ticket": {"fields": {"owner_id": {"is": "user.id"}}}}
    catalog.apply_map({"desk": {"entities": entities, "tools": {"listTickets": {"parameters": facts}}}})
    return catalog


@pytest.mark.parametrize("ignores_filters", [False, True])
def test_random_predicates_select_the_same_rows_as_plain_python(desk, ignores_filters):
    random, used = Random(7), set()
    rows = list(tickets(random))

    def server(tool, given):
        if tool.name == "listUsers":
            return USERS
        used.update(given)
        tests = [] if ignores_filters else given.items()
        return [row for row in rows if all(FILTERS[name][2](row, value) for name, value in tests)]

    for _ in range(80):
        chosen = dict(random.sample([*predicates(random).items()], random.randint(1, 3)))
        where = {field: written for field, (written, _) in chosen.items()}
        wanted = [row["id"] for row in rows if all(test(row) for _, test in chosen.values())]
        assert sorted(row["id"] for row in desk.query(find("ticket", where=where), server)) == wanted, where
    assert used == FILTERS.keys()


@pytest.mark.parametrize(
    ("where", "sent"),
    [
        ({"votes": {"gt": 2}}, {"least": 2}),
        ({"votes": {"lte": 2}}, {}),
        ({"title": "alpha beta"}, {"prefix": "alpha beta"}),
        ({"state": ["new", "done"]}, {"states": ["new", "done"]}),
        ({"id": [3, 4]}, {"ids": "3,4"}),
        ({"tags": ["red", "blue"]}, {}),
        ({"due": "2026-03-02"}, {"after": "2026-03-01T00:00:00Z", "until": "2026-03-04"}),
    ],
)
def test_a_filter_is_never_narrower_than_its_predicate(desk, where, sent):
    plan = desk.resolve([call("deleteTicket", id=find("ticket", where=where, take="all"))])
    assert plan.steps[0].arguments == sent
