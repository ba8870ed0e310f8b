"""What a refused find is offered in its place, for loose words as a model writes them."""

import pytest

from apis import choice, text
from goals import call, find
from helpers import array, operation, parameter, record, spec
from toolpath import FindError

TIME = {"type": "string", "format": "date-time"}
USER = record("User", id="string", name="string", email="string", team="string")
SERVER = record(
    "Server",
    id="string",
    name="string",
    phase=choice("running", "stopped", "unpublished"),
    bytes=text("The size of its disk", "integer"),
    is_locked="boolean",
    user_count="integer",
    user=record(id="string", name="string"),
    created_at=TIME,
    expiry_date=TIME,
    ports=array(record(public_port="integer", protocol="string")),
    health=record(error="string", status=choice("healthy", "failing")),
    selector={"type": "object", "additionalProperties": {"type": "string"}},
)
RECORD = record("Record", id="string", name="string", ttl="integer")
INVITE = record("Invite", id="string", email="string", status=choice("expired", "pending"))
ROWS = {
    "users": USER,
    "servers": SERVER,
    "records": RECORD,
    "invites": INVITE,
    "leave_applications": record(id="string", title="string", kind=text("The leave type")),
}


@pytest.fixture(scope="module")
def cloud(new_catalog):
    paths = {}
    for name, row in ROWS.items():
        summary = "List DNS records" if name == "records" else f"List {name}"
        key = [parameter("id", "path")]
        paths[f"/{name}"] = {"get": operation(f"list_{name}", summary, array(row))}
        paths[f"/{name}/{{id}}"] = {"delete": operation(f"delete_{name}", "Delete it", parameters=key)}
    return new_catalog(spec(paths))


def suggested(cloud, things, written):
    with pytest.raises(FindError) as refusal:
        cloud.resolve([call(f"delete_{things}", id=written)])
    return refusal.value.suggestion and refusal.value.suggestion[0]["arguments"]["id"]


@pytest.mark.parametrize(
    ("loose", "exact"),
    [
        ({"size": {"gt": 5}}, {"bytes": {"gt": 5}}),  # its description opens with the word
        ({"member count": 0}, {"user_count": 0}),
        ({"status": "stopped"}, {"phase": "stopped"}),  # only this enum has the value
        ({"health": "failing"}, {"health.status": "failing"}),
        ({"port": 80}, {"ports[].public_port": 80}),
        ({"ports": 2}, {"ports": {"count": 2}}),
        ({"author": "Ada"}, {"user": "Ada"}),
        ({"expiry": {"lt": "2030-01-01"}}, {"expiry_date": {"lt": "2030-01-01"}}),
        ({"restart count": 3}, None),  # an open map takes any key, and is no sign that it has this one
        ({"user.team": "ops"}, {"user": find("user", where={"team": "ops"}, take="all")}),
        ({"role": "admin"}, None),
        ({"size": "huge"}, None),
        ({"phase": "published"}, None),
        ({"unlocked": True}, None),
    ],
    ids=str,
)
def test_a_field_is_offered_only_if_it_has_each_word_and_can_hold_the_value(cloud, loose, exact):
    assert suggested(cloud, "servers", find("server", where=loose)) == (exact and find("server", where=exact))


@pytest.mark.parametrize(
    ("things", "loose", "exact"),
    [
        ("servers", find("droplet", "web"), find("server", "web")),
        ("servers", find("box", sort="-created", take=1), find("server", sort="-created", take=1)),
        ("records", find("DNS record", "www"), find("record", "www")),
        ("invites", find("expired invitation"), find("invite", where={"status": "expired"})),
        ("records", find("medical record", "www"), None),
        ("leave_applications", find("leave type", "Annual"), None),
        ("users", find("nuisance", take="all"), None),
        ("users", find("invite", "Ada"), None),  # a real entity is no loose word for another
    ],
    ids=str,
)
def test_an_entity_is_offered_only_if_no_word_is_lost(cloud, things, loose, exact):
    assert suggested(cloud, things, loose) == exact
