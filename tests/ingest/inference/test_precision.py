"""Values that look like a key and are none, or are another thing's."""

import json

import pytest

from apis import Api, api, choice, text
from helpers import array, operation, parameter, record, spec
from toolpath_ingest.inference.old_infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources

USER = record("User", id="string", email="string", phone="string")
TASK = record("Task", id="string", name="string", due="string", priority="string", estimate="string")
THINGS = {"GET /users/{id}": {"returns": USER}, "GET /tasks/{id}": {"returns": TASK}}


def given(result, name="GET /report", **others):
    found = api(THINGS | others | {name: {"returns": result}}).gives(name)
    return {path: field for path, field in found.items() if field in ("user.id", "task.id")}


def taken(body, name="POST /report", **others):
    return api(THINGS | others | {name: {"body": body}}).takes(name)


def collection(path, item, key="id", *, creates=False):
    made = {f"POST {path}": {"returns": item}} if creates else {}
    return {f"GET {path}": {"returns": array(item)}, f"GET {path}/{{{key}}}": {"returns": item}} | made


def test_a_plain_foreign_key_is_given_and_taken():
    assert given(record(user_id="string")) == taken(record(user_id="string")) == {"user_id": "user.id"}


@pytest.mark.parametrize(
    "result",
    [
        record(id="string", a=record(b=record(user_id="string"))),
        record(id="string", deleted_tasks=array(TASK)),
        record(id="string", warnings=array(record(user_id="string"))),
        record(id="string", user_id=text("The ID of the task.")),
        record(id="string", principal_id=text("The ID of the user or robot.")),
        record(id="string", manager=text("An identifier of the workflow.")),
        record(id="string", cms_user_id=text("The user ID.")),
        record("Attempt", id="string", due="string", priority="string", estimate="string", tries="integer"),
    ],
)
def test_results_that_give_no_key(result):
    assert given(result) == {}


def test_a_delete_gives_no_key_of_what_it_removed():
    assert given(array(record(task_id="string")), "DELETE /report") == {}


@pytest.mark.parametrize(
    "body",
    [
        record(task_id=text("The ID of the task (read-only).")),
        record(user=text("Deprecated. The ID of the user.")),
        record(phone=text("A unique identifier for the user.")),
        record(task_name="string"),
    ],
)
def test_inputs_that_take_no_key(body):
    assert taken(body) == {}


def test_a_client_id_beside_its_secret_is_a_credential():
    clients = collection("/clients", record("Client", id="string"))
    assert taken(record(client_id="string"), **clients) == {"client_id": "client.id"}
    assert taken(record(client_id="string", client_secret="string"), **clients) == {}


def test_a_value_that_filters_in_a_path_is_no_thing():
    filtered = {"GET /tasks/priority/{priority}": {"returns": array(TASK)}}
    assert taken(record(priority="string"), **filtered) == {}


def test_a_uuid_beside_ids_is_no_id():
    call = record("Call", id="integer", uuid="string", topic="string")
    found = api(collection("/calls", call) | {"GET /history": {"returns": record(calls=array(record(uuid="string")))}})
    assert "call.id" not in found.gives("GET /history").values()


def test_an_id_may_be_described_as_the_name():
    found = api(collection("/metrics", record(id=text("The metric name."), unit="string"), "metric_name"))
    assert found.gives("GET /metrics") == {"[].id": "metric.name"}


def test_a_parent_is_picked_by_the_key_of_its_own_address():
    thing = {"metadata": record(name="string", namespace="string")}
    found = api(
        collection("/namespaces", record("Namespace", **thing), "name")
        | collection("/namespaces/{namespace}/pods", record("Pod", **thing), "name")
        | {"GET /pods": {"returns": array(record("Pod", **thing))}}
    )
    assert found.takes("GET /namespaces/{namespace}/pods") == {"namespace": "namespace.name"}
    assert found.gives("GET /namespaces") == {"[].metadata.name": "namespace.name"}
    assert found.gives("GET /pods")["[].metadata.namespace"] == "namespace.name"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/groups", "/im/groups"),
        ("/users/{user_id}/hooks", "/tasks/{task_id}/hooks"),
    ],
)
def test_two_places_that_make_their_own_things(first, second):
    item = record("Thing", id="string", name="string")
    found = api(THINGS | collection(first, item, creates=True) | collection(second, item, creates=True))
    assert found.gives(f"GET {first}")["[].id"] != found.gives(f"GET {second}")["[].id"]


def test_a_kind_may_follow_its_noun_in_a_path():
    found = api(collection("/templates/sms", record(id="string"), "templateId"))
    assert found.takes("GET /templates/sms/{templateId}") == {"templateId": "sms_template.id"}


def test_a_nested_child_is_its_holders():
    file = record("Attachment", id="string", size="integer")
    task = record("Task", id="string", attachments=array(file), user=record("User", id="string", files=array(file)))
    found = api(
        THINGS
        | collection("/tasks", task)
        | collection("/tasks/{task_id}/attachments", file)
        | collection("/users/{user_id}/attachments", file)
    )
    gives = found.gives("GET /tasks")
    assert gives["[].attachments[].id"] == found.takes("GET /tasks/{task_id}/attachments/{id}")["id"]
    assert gives["[].user.files[].id"] == found.takes("GET /users/{user_id}/attachments/{id}")["id"]


def test_a_list_of_numbers_takes_the_nearest_of_two_namesakes():
    label = record("Label", id="integer", name="string")
    by_id = {"parameters": [parameter("id", "path", "integer")], "returns": label}
    operations = {"POST /tasks/{task_id}/notes": {"body": record(labels=array("integer"))}}
    for path in ("/users/{user_id}/labels", "/tasks/{task_id}/labels"):
        operations |= {f"GET {path}": {"returns": array(label)}, f"GET {path}/{{id}}": by_id}
    found = api(THINGS | operations)
    assert found.takes("POST /tasks/{task_id}/notes")["labels"] == found.gives("GET /tasks/{task_id}/labels")["[].id"]


def test_the_id_of_a_part_stays_within_its_resource():
    lines = array(record("Line", id="string", amount="number"))
    operations = {}
    for name in ("invoices", "receipts"):
        operations |= collection(f"/{name}", record(name.title(), id="string", lines=lines))
        operations[f"PUT /{name}/{{id}}"] = {"body": record(lines=lines)}
    found = api(operations)
    assert found.gives("GET /invoices")["[].lines[].id"] == "invoice_line.id"
    assert found.takes("PUT /invoices/{id}")["lines[].id"] == "invoice_line.id"
    assert found.takes("PUT /receipts/{id}")["lines[].id"] == "receipt_line.id"


def test_an_integration_speaks_of_the_other_systems_users():
    assert taken(record(user_id="string"), "POST /integrations/chat/handles") == {}


def test_a_type_names_nothing_of_another_product():
    item = record(id="string", type=choice("deployment"))
    found = api(collection("/metrics/deployments", item) | {"GET /apps": {"returns": record(id="string", last=item)}})
    assert "last.id" not in found.gives("GET /apps")


def test_a_document_means_anothers_things_only_if_they_are_the_only_ones(tmp_path):
    def write(name, paths):
        (tmp_path / f"{name}.json").write_text(json.dumps(spec(paths)))

    def rates():
        rate = record("Rate", id="string")
        one = operation("get", "Get", rate, [parameter("id", "path")])
        return {"/rates": {"get": operation("list", "List", array(rate))}, "/rates/{id}": {"get": one}}

    def takes():
        tools = [tool for source in read_sources(tmp_path, ReadOptions(as_one=True)) for tool in source.tools]
        infer(tools)
        return Api(tools).takes("POST /pay")

    write("au", {"/pay": {"post": operation("pay", "Pay", body=record(rate_id="string"))}})
    write("nz", rates())
    assert takes() == {"rate_id": "rate.id"}
    write("uk", rates())
    assert takes() == {}
