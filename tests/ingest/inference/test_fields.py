"""An entity's fields: their types, and those that name and date a row."""

import pytest

from apis import api, choice, text
from helpers import array, record


def entity(name="thing", /, **members):
    return api({f"GET /{name}s": {"returns": array(record(id="string", **members))}}).entities[name]


@pytest.mark.parametrize(
    ("name", "schema", "facts"),
    [
        ("due", {"type": "string", "format": "date"}, {"type": "time"}),
        ("closedAt", "string", {"type": "time"}),
        ("seen", text("Unix time in milliseconds.", "integer"), {"type": "time", "unit": "ms"}),
        ("created_by", "string", {"type": "string"}),
        ("app_version", "string", {"type": "version"}),
        ("note", {"type": "string", "nullable": True}, {"type": "string", "nullable": True}),
        ("labels", {"type": "object", "additionalProperties": True}, {"open": True}),
        ("state", choice("open", "done"), {"type": "string", "values": ["open", "done"]}),
        ("risk", choice("HIGH", "LOW"), {"type": "string", "values": ["HIGH", "LOW"], "order": ["LOW", "HIGH"]}),
    ],
)
def test_a_fields_type(name, schema, facts):
    assert entity(**{name: schema}).fields[name].model_dump(exclude_none=True) == facts


@pytest.mark.parametrize(
    ("kind", "members", "names"),
    [
        ("ticket", "subject email description", ["subject"]),
        ("user", "first_name last_name title email", ["email", "{first_name} {last_name}"]),
        ("meeting", "topic user_name", ["topic"]),
        ("dealer", "dealer_name city", ["dealer_name"]),
        ("dog", "callName breed", ["callName"]),
        ("category", "category", ["category"]),
        ("connection", "host login password", None),
        ("datasource", "name username password", ["name"]),
        ("user", "username password", ["username"]),
        ("lease", "owner_name", None),
        ("payment", "description", None),
    ],
)
def test_what_a_row_is_called(kind, members, names):
    assert entity(kind, **dict.fromkeys(members.split(), "string")).name == names


@pytest.mark.parametrize(
    ("created", "updated"),
    [("created_at", "updated_at"), ("dateCreated", "lastModified"), ("createTime", "updateTime")],
)
def test_when_a_row_was_made_and_changed(created, updated):
    found = entity(trial_created_at="string", **{created: "string", updated: "string"})
    assert (found.created, found.updated) == (created, updated)


def test_a_wide_row_keeps_its_shallowest_fields():
    wide = record(**{f"f{number}": "string" for number in range(200)})
    fields = entity(settings=wide, name="string").fields
    assert len(fields) == 150
    assert {"id", "name"} <= fields.keys()


def test_a_name_in_parts():
    assert entity("user", name=record(first="string", last="string")).name == ["{name.first} {name.last}"]


def test_a_sole_timestamp_says_when_a_row_was_made():
    assert entity(timestamp="string").created == "timestamp"
    assert entity(timestamp="string", sent_at="string").created is None


def test_a_row_with_no_name_is_called_by_its_number_or_its_key():
    assert entity(number="string").name == ["number", "id"]


def test_operations_in_a_description_make_no_resource_name():
    assert entity(name={"type": "string", "description": "Its name. See GET banks/{id}"}).name == ["name"]


def test_a_row_omits_its_schemas_defaults_and_a_protobuf_message_its_zeros():
    state = {"type": "string", "enum": ["STATE_UNSPECIFIED", "DONE"]}
    job = record("Job", id="integer", state=state, retries="integer", paused="boolean")
    item = record("Item", id="integer", priority={"type": "integer", "default": 3}, size="integer")
    found = api({"GET /jobs": {"returns": array(job)}, "GET /items": {"returns": array(item)}}).entities
    assert [each.default for each in found["job"].fields.values()] == [None, "STATE_UNSPECIFIED", 0, False]
    assert [each.default for each in found["item"].fields.values()] == [None, 3, None]
