"""Finds on an API whose keys are bare numbers, SKUs and roles, run to the write."""

import pytest

from apis import choice
from goals import call, find
from helpers import array, operation, parameter, record, spec

NUMBER, TEXT = {"type": "integer"}, {"type": "string"}
ROWS = {
    "users": [
        {"id": 1, "name": {"givenName": "Ada", "familyName": "Lund", "fullName": "Ada Lund"}},
        {"id": 2, "name": {"givenName": "Lund", "familyName": "Berg", "fullName": "Lund Berg"}},
    ],
    "sites": [{"id": 1, "name": "North"}, {"id": 2, "name": "South"}],
    "queues": [{"id": 1, "name": "Billing", "site_id": 2}, {"id": 2, "name": "Repairs", "site_id": 1}],
    "tickets": [
        {"id": 1, "subject": "Late fee", "queue": 1, "assignee": 2, "state": "running", "on_call_vet_id": "v2"},
        {"id": 2, "subject": "Bent fork", "queue": 2, "assignee": None, "state": "done", "on_call_vet_id": "v1"},
    ],
    "vets": [{"id": "v1", "callName": "Oz", "tags": ["Wu"]}, {"id": "v2", "callName": "Wu", "tags": []}],
    "products": [
        {"sku": "A-1", "name": "Fork", "supplier_id": "s2"},
        {"sku": "B-2", "name": "Cup", "supplier_id": "s1"},
    ],
    "suppliers": [{"id": "s1", "name": "Pots", "email": "p@x.io"}, {"id": "s2", "name": "Tines", "email": "t@x.io"}],
}
SCHEMAS = {
    "users": record(id=NUMBER, name=record(givenName=TEXT, familyName=TEXT, fullName=TEXT)),
    "sites": record(id=NUMBER, name=TEXT),
    "queues": record(id=NUMBER, name=TEXT, site_id=NUMBER),
    "tickets": record(
        id=NUMBER, subject=TEXT, queue=NUMBER, assignee=NUMBER, state=choice("running", "done"), on_call_vet_id=TEXT
    ),
    "vets": record(id=TEXT, callName=TEXT, tags=array(TEXT)),
    "products": record(sku=TEXT, name=TEXT, supplier_id=TEXT),
    "suppliers": record(id=TEXT, name=TEXT, email=TEXT),
}
ORDER = record(
    queue=NUMBER,
    assignee=NUMBER,
    on_call_vet_id=TEXT,
    skus=array(TEXT),
    supplier_id=TEXT,
    site_id=NUMBER,
    to=TEXT,
    coach_id=NUMBER | {"description": "Let this user watch."},
)


@pytest.fixture(scope="module")
def desk(new_catalog):
    paths = {f"/{name}": {"get": operation(name, f"List {name}", returns=array(SCHEMAS[name]))} for name in ROWS}
    paths["/orders"] = {"post": operation("order", "Create an order", body=ORDER)}
    ticket = [parameter("ticket_id", "path", "integer")]
    paths["/tickets/{ticket_id}"] = {"delete": operation("close", "Delete a ticket", parameters=ticket)}
    return new_catalog(spec(paths))


def written(desk, tool, arguments):
    writes = []
    end = desk.run(
        [call(tool, **arguments)], lambda tool, given: ROWS.get(tool.name) or writes.append(given), approve=True
    )
    return end.finish(), writes


@pytest.mark.parametrize(
    ("place", "wanted", "value"),
    [
        ("queue", find("queue", "Repairs"), 2),
        ("assignee", find("user", where={"last name": "Lund"}), 1),
        ("assignee", find("user", of=find("ticket", id=1), as_="assigned to"), 2),
        ("coach_id", find("user", "Lund Berg"), 2),
        ("on_call_vet_id", find("vet", "Wu"), "v2"),
        ("skus", find("item", take="all"), ["A-1", "B-2"]),
        ("to", find("supplier", of=find("product", "Fork"), get="email"), "t@x.io"),
        ("ticket_id", find("ticket", of=find("queue", "Repairs")), 2),
        ("ticket_id", find("ticket", of=find("site", "South")), 1),
        ("ticket_id", find("ticket", of=find("vet", "Oz")), 2),
        ("ticket_id", find("ticket", where={"title": {"contains": "fee"}}), 1),
        ("ticket_id", find("run", sort="-id", take=1), 2),
    ],
)
def test_the_right_value_is_written(desk, place, wanted, value):
    end, writes = written(desk, "close" if place == "ticket_id" else "order", {place: wanted})
    assert writes == [{place: value}], end


def test_a_relation_that_is_empty_is_not_written_as_null(desk):
    nobody = find("user", of=find("ticket", "Bent fork"), as_="assignee")
    end, writes = written(desk, "order", {"assignee": nobody})
    assert (end.code, writes) == ("missing_field", [])


@pytest.fixture(scope="module")
def studio(new_catalog):
    show, person = [parameter("show_id", "path", "integer")], [parameter("username", "path")]
    shows = array(record(id=NUMBER, title=TEXT, network_id=NUMBER, casting_manager_id=NUMBER))
    paths = {
        "/shows": {"get": operation("shows", "List shows", returns=shows)},
        "/networks": {"get": operation("networks", "List networks", returns=array(record(id=NUMBER, name=TEXT)))},
        "/shows/{show_id}/episodes": {
            "get": operation("episodes", "List episodes", array(record(id=NUMBER, heading=TEXT)), show)
        },
        "/people": {"get": operation("people", "List people", returns=array(record(id=NUMBER, username=TEXT)))},
        "/people/{username}": {"delete": operation("dismiss", "Delete a person", parameters=person)},
        "/plans": {
            "post": operation("book", "Create a plan", body=record(episode_id=NUMBER, person_id=NUMBER, show_id=NUMBER))
        },
    }
    return new_catalog(spec(paths, "Podcasts"))


@pytest.mark.parametrize(
    ("place", "wanted", "value"),
    [
        ("episode_id", find("episode", "Coral", of=find("podcast", "Dive")), 8),
        ("person_id", find("person", "kit"), 4),
        ("show_id", find("show", of=find("network", "Blue")), 2),
        ("show_id", find("show", where={"manager": find("person", "kit")}), 1),
    ],
)
def test_things_that_no_path_or_input_names_are_reached(studio, place, wanted, value):
    rows = {
        "shows": [
            {"id": 1, "title": "Chat", "network_id": 5, "casting_manager_id": 4},
            {"id": 2, "title": "Dive", "network_id": 6, "casting_manager_id": 3},
        ],
        "networks": [{"id": 5, "name": "Red"}, {"id": 6, "name": "Blue"}],
        "episodes": [{"id": 7, "heading": "Kelp"}, {"id": 8, "heading": "Coral"}],
        "people": [{"id": 3, "username": "al"}, {"id": 4, "username": "kit"}],
    }
    run = studio.run([call("book", **{place: wanted})], lambda tool, given: rows.get(tool.name, given), approve=True)
    assert run.finish().result == {place: value}
