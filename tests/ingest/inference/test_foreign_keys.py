"""What values in arguments and rows refer to, and what only looks as if it did."""

import json

import pytest

from apis import Api, api, choice, text
from helpers import array, operation, parameter, record, spec
from toolpath_ingest.readers.sources import ReadOptions, read_sources

USER = record("User", id="string", email="string", phone="string")
THINGS = {
    "GET /users/{id}": {"returns": USER},
    "GET /services/{id}": {"returns": record("Service", id="string", name="string")},
    "GET /projects/{id}": {"returns": record("Project", id="string", name="string")},
    "GET /clients/{id}": {"returns": record("Client", id="string")},
}


def tasks(**members):
    """An API whose tasks have these members, in their rows and in the body that makes one."""
    row = record("Task", id="string", title="string", **members)
    return api(THINGS | {"GET /tasks/{id}": {"returns": row}, "POST /tasks": {"body": record(**members)}})


@pytest.mark.parametrize(
    ("members", "path", "field"),
    [
        ({"project_id": "string"}, "project_id", "project.id"),
        ({"project": "string"}, "project", "project.id"),
        ({"idProject": "string"}, "idProject", "project.id"),
        ({"source_project_id": "string"}, "source_project_id", "project.id"),
        ({"on_call_service_id": "string"}, "on_call_service_id", "service.id"),
        ({"parent_id": "string"}, "parent_id", "task.id"),
        ({"owner_id": "string"}, "owner_id", "user.id"),
        ({"service": record(id="string", type="string")}, "service.id", "service.id"),
        ({"services": array(record(id="string"))}, "services[].id", "service.id"),
        ({"assignee": record(id="string")}, "assignee.id", "user.id"),
        ({"tutor": USER}, "tutor.id", "user.id"),
        ({"tutor": record(id="string") | {"description": "A user."}}, "tutor.id", "user.id"),
        ({"tutorRef": text("The userId of a user.")}, "tutorRef", "user.id"),
        ({"who": record(id="string", type=choice("user_reference"))}, "who.id", "user.id"),
        ({"item_id": "string", "item_type": choice("user", "service")}, "item_id", "user.id service.id"),
    ],
)
def test_a_foreign_key(members, path, field):
    found = tasks(**members)
    assert found.refers("task") == found.takes("POST /tasks") == {path: field}


@pytest.mark.parametrize(
    "members",
    [
        {"external_user_id": "string", "external": record(id="string")},
        {"reference": text("Your own unique ID for the task.")},
        {"project": record(name="string"), "users": "integer"},
        {"hybrid": "string", "pyramid": "string"},
        {"description": text("Free text, which may hold the ID of a project.")},
        {"phone": text("A unique identifier for the user.")},
        {"project_name": "string"},
        {"client_id": "string", "client_secret": "string"},
        {"user_id": text("The ID of a user in the payroll system.")},
        {"category": record(title="string", parent_id="string")},
        {"owner_id": "string", "owner_type": "string"},
        {"pid": text("The process ID of the service.", "integer")},
        {"identities": array(record(federated=record(user_id="string")))},
    ],
)
def test_what_refers_to_nothing(members):
    found = tasks(**members)
    assert found.refers("task") == found.takes("POST /tasks") == {}


@pytest.mark.parametrize(
    ("name", "schema", "guess"),
    [
        ("billing_project_id", "string", "project.id"),
        ("assignee", "string", "user.id"),
        ("original_author_id", "string", "user.id"),
        ("user_id", text("The ID of the project."), "user.id"),
        ("services", array("string"), "service.id"),
    ],
)
def test_a_guess_is_a_doubt(name, schema, guess):
    found = tasks(**{name: schema})
    assert found.refers("task") == found.takes("POST /tasks") == {}
    assert found.doubts()["POST /tasks", name] == [guess]


def test_a_new_row_takes_no_key_of_its_own():
    placing = {"summary": "Place an order", "body": record(id="string", order=record(id="string"))}
    assert api({"POST /orders": placing, "GET /orders/{id}": {}}).takes("POST /orders") == {}


def test_a_key_of_what_nothing_returns_has_an_entity_of_its_own():
    found = api({"POST /payouts": {"body": record(vendor_id="integer") | {"required": ["vendor_id"]}}})
    assert found.takes("POST /payouts") == {"vendor_id": "vendor.id"}
    assert found.entities["vendor"].fields["id"].type == "integer"


def test_filters():
    ids = record(any_=array("string"), like_="string")
    listed = text("A JSON encoded map of filters.\n\n- `service=<service id>`\n- `label=key`")
    commas = parameter("client_ids", description="A comma-separated list.")
    parameters = [parameter("filter[project_id]"), parameter("user_id__in"), parameter("filters", **listed), commas]
    found = api(THINGS | {"POST /tasks/filter": {"body": record(projects=record(id=ids)), "parameters": parameters}})
    assert found.takes("POST /tasks/filter") == {
        "filter[project_id]": "project.id",
        "user_id__in": "user.id",
        "filters.service": "service.id",
        "client_ids": "client.id",
        "projects.id.any_": "project.id",
    }
    assert found.facts("POST /tasks/filter").parameters["client_ids"].joins == ","


def test_a_filter_that_is_named_after_a_foreign_key():
    listing = {"returns": array(record(id="string", tutor=USER)), "parameters": [parameter("tutor_id")]}
    assert api(THINGS | {"GET /courses": listing}).takes("GET /courses") == {"tutor_id": "user.id"}


def test_json_api():
    boss = record(data=record(id="string", type=choice("users")))
    team = record(id="string", type=choice("teams"), attributes=record(name="string"), relationships=record(boss=boss))
    found = api(THINGS | {"GET /teams": {"returns": record(data=array(team), included=array(USER))}})
    key = found.entities["team"].fields["relationships.boss.data.id"]
    assert (key.is_, key.as_, found.entities["team"].name) == (["user.id"], "boss", ["attributes.name"])
    assert found.returns("GET /teams") == ["team data[] all"]


def test_a_fhir_reference():
    patient, link = record("Patient", resourceType="string", id="string"), record(reference="string")
    claims = record(total="integer", entry=array(record(fullUrl="string", resource=record(id="string", patient=link))))
    found = api(
        {
            "GET /Patient/{id}": {"returns": patient},
            "GET /Claim": {"returns": claims},
            "POST /Claim": {"body": record(patient=link)},
        }
    )
    key = found.entities["claim"].fields["patient.id"]
    assert (key.is_, key.last_segment_of) == (["patient.id"], "patient.reference")
    assert found.facts("POST /Claim").parameters["patient.reference"].form == "Patient/{}"


def test_a_hyperlink_refers_to_the_address_of_a_row():
    link = {"type": "string", "format": "uri"}
    found = api(
        {
            "GET /orchards/{id}/": {"returns": record(id="integer", url=link)},
            "GET /harvests/": {"returns": array(record(id="integer", orchard=link))},
        }
    )
    assert found.refers("harvest") == {"orchard": "orchard.url"}


def test_a_document_means_anothers_things_only_if_they_are_the_only_ones(tmp_path):
    def takes(name, paths):
        (tmp_path / f"{name}.json").write_text(json.dumps(spec(paths)))
        (source,) = read_sources(tmp_path, ReadOptions(as_one=True))
        return Api(source.tools).takes("POST /pay")

    def rates(name):
        return {"/rates/{id}": {"get": operation(name, "Get", record("Rate", id="string"), [parameter("id", "path")])}}

    assert takes("au", {"/pay": {"post": operation("pay", "Pay", body=record(rate_id="string"))}}) == {}
    assert takes("nz", rates("nz")) == {"rate_id": "rate.id"}
    assert takes("uk", rates("uk")) == {}


def test_a_child_of_another_parent_is_meant_only_by_its_id():
    indexes = {"GET /services/{id}/indexes/{index_name}": {"returns": record(name="string")}}
    found = api(THINGS | indexes | {"POST /projects/{id}/sinks": {"body": record(index_name="string")}})
    assert found.takes("POST /projects/{id}/sinks") == {"id": "project.id"}


def test_a_child_that_nothing_makes_is_the_top_level_entity():
    seats = {"GET /projects/{id}/users/{user_id}": {"returns": record("Seat", id="string", a="string", b="string")}}
    found = api(THINGS | seats | {"POST /projects/{id}/users": {"body": record(user_id="string")}})
    assert found.takes("POST /projects/{id}/users")["user_id"] == "user.id"


def test_a_nested_filter_tests_its_foreign_key_and_a_negated_one_scopes_nothing():
    body = record(projects=record(id=record(any_=array("string"), not_any_=array("string"))))
    listing = {"summary": "List runs", "body": body, "returns": array(record(id="string", project_id="string"))}
    parameters = api(THINGS | {"POST /runs/filter": listing}).facts("POST /runs/filter").parameters
    assert (parameters["projects.id.any_"].filters, parameters["projects.id.any_"].op) == ("project_id", "in")
    assert (parameters["projects.id.not_any_"].filters, parameters["projects.id.not_any_"].op) == (None, "ne")


def test_a_link_of_several_types_refers_to_each_by_its_type():
    link = record(data=record(type={"type": "string", "enum": ["people", "teams"]}, id="string"))
    rows = {
        "people": record("Person", id="string", name="string"),
        "teams": record("Team", id="string", name="string"),
        "articles": record("Article", id="string", relationships=record(owner=link)),
    }
    found = api({f"GET /{name}/{{id}}": {"returns": row} for name, row in rows.items()})
    owner = found.entities["article"].fields["relationships.owner.data.id"]
    assert (owner.is_, owner.type_in) == (["person.id", "team.id"], "relationships.owner.data.type")


def test_a_value_in_the_format_of_a_resource_name_refers_to_the_whole_name():
    name = {"type": "string", "description": "The resource name. Format: instances/{instance}"}
    backup = record("Backup", id="string", sourceInstance=name, size={"type": "string", "format": "int64"})
    found = api(
        {
            "GET /instances/{instance}": {"returns": record("Instance", name=name)},
            "GET /backups/{id}": {"returns": backup},
        }
    )
    assert found.refers("backup") == {"sourceInstance": "instance.name"}
    assert found.entities["backup"].fields["size"].type == "integer"


def test_a_header_takes_the_key_that_it_is_named_for():
    header = parameter("X-Workspace-Id", "header", required=True)
    workspace = record("Workspace", id="string", name="string")
    found = api({"GET /workspaces/{id}": {"returns": workspace}, "GET /forms": {"parameters": [header]}})
    assert [*found.takes("GET /forms").values()] == ["workspace.id"]


def test_a_bare_name_refers_to_an_entity_that_is_keyed_by_name_unless_it_holds_a_url():
    url = {"type": "string", "description": "The base URL of the user's server."}
    found = api(
        {
            "GET /groups/{name}": {"returns": record("Group", name="string")},
            "GET /servers/{name}": {"returns": record("Server", name="string")},
            "GET /users/{name}": {"returns": record("User", name="string", groups=array("string"), server=url)},
        }
    )
    assert found.refers("user") == {"groups[]": "group.name"}
