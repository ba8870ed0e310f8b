"""Keys in queries and bodies, and foreign keys in results."""

import pytest

from apis import api, choice, text
from helpers import array, parameter, record

USER = record("User", id="string", email="string")
TASK = record("Task", id="string", name="string", assignee=USER, approved=USER)
THINGS = {
    "GET /users/{id}": {"returns": USER},
    "GET /services/{id}": {"returns": record("Service", id="string", name="string")},
    "GET /projects/{id}": {"returns": record("Project", id="string", name="string")},
    "GET /tasks/{id}": {"returns": TASK},
}


def taken(body, name="POST /tasks"):
    return api(THINGS | {name: {"body": body}}).takes(name)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (record(service=record(id="string", type="string")), {"service.id": "service.id"}),
        (record(task=record(services=array(record(id="string")))), {"task.services[].id": "service.id"}),
        (record(who=record(id="string", type=choice("user_reference"))), {"who.id": "user.id"}),
        (
            record(links=record(boss=record(data=record(id="string", type=choice("users"))))),
            {"links.boss.data.id": "user.id"},
        ),
        (record(assignee=record(id="string")), {"assignee.id": "user.id"}),
        (record(approved="string"), {"approved": "user.id"}),
        (record(parent=record(id="string")), {"parent.id": "task.id"}),
        (record(parent_id="string", owner_id="string"), {"parent_id": "task.id", "owner_id": "user.id"}),
        (record(data=record(projects=array(text("Gid of a project.")))), {"data.projects[]": "project.id"}),
        (record(on=text("The ID of a project or service.")), {"on": "project.id service.id"}),
        (record(item_id="string", item_type=choice("user", "service")), {"item_id": "user.id service.id"}),
    ],
)
def test_a_key_inside_a_body(body, expected):
    assert taken(body) == expected


@pytest.mark.parametrize(
    "body",
    [
        record(id="string", name="string"),
        record(task=record(id="string", name="string")),
        record(external_user_id="string", external=record(id="string")),
        record(merchant_task_id="string", reference=text("Your own unique ID for the task.")),
        record(project=record(name="string"), users="integer"),
        record(hybrid="string", pyramid="string"),
        record(description=text("Free text, which may hold the ID of a project.")),
        record(page=record(cursor="string", request_id="string")),
    ],
)
def test_what_refers_to_nothing(body):
    assert taken(body) == {}


def test_filters():
    ids = record(any_=array("string"), not_any_=array("string"), like_="string")
    listed = text("A JSON encoded map of filters.\n\n- `service=<service id>`\n- `label=key`")
    parameters = [parameter("project_id"), parameter("user_id__in"), parameter("filters", **listed)]
    found = api(THINGS | {"POST /tasks/filter": {"body": record(projects=record(id=ids)), "parameters": parameters}})
    assert found.takes("POST /tasks/filter") == {
        "project_id": "project.id",
        "user_id__in": "user.id",
        "filters.service[]": "service.id",
        "projects.id.any_[]": "project.id",
        "projects.id.not_any_[]": "project.id",
    }
    assert [each.place for each in found.contract("POST /tasks/filter").nested if each.excludes] == [
        "projects.id.not_any_[]"
    ]


def test_a_nested_key_is_required_only_if_all_around_it_is():
    service = record(id="string") | {"required": ["id"]}
    body = record(service=service, project=service) | {"required": ["service"]}
    nested = api(THINGS | {"POST /tasks": {"body": body}}).contract("POST /tasks").nested
    assert {each.place: each.required for each in nested} == {"service.id": True, "project.id": False}


def test_a_tool_gives_other_things_keys_and_not_the_one_it_was_given():
    task = record(
        "Task", id="string", parent_id="string", project_id="string", assignee=USER, watcher_ids=array("string")
    )
    found = api(THINGS | {"GET /tasks/{id}": {"returns": task}})
    assert found.gives("GET /tasks/{id}") == {
        "parent_id": "task.id",
        "project_id": "project.id",
        "assignee.id": "user.id",
        "watcher_ids[]": "user.id",
    }


def test_an_argument_picks_a_kind_from_a_search():
    hit = record(id="string", title="string")
    kind = parameter("type", enum=["project", "user"])
    found = api(THINGS | {"GET /search": {"returns": array(hit), "parameters": [kind]}})
    assert found.gives("GET /search") == {"[].id": "project.id user.id"}
    assert found.output("GET /search", "user.id").selector == {"type": "user"}


def test_a_member_picks_a_kind_from_a_search():
    found = api(THINGS | {"GET /search": {"returns": array(record(id="string", kind=choice("project", "user")))}})
    assert found.output("GET /search", "project.id").selector == {"kind": "project"}


def test_a_search_with_a_list_for_each_kind():
    result = record(users=record(items=array(USER)), tasks=record(items=array(record("Task", id="string"))))
    kinds = parameter("type", kind="array", required=True, items=choice("task", "user"))
    found = api(THINGS | {"GET /search": {"returns": result, "parameters": [kinds]}})
    user = found.output("GET /search", "user.id")
    assert (user.path, user.selector) == ("users.items[].id", {"type": ["user"]})


def test_a_filter_by_kind_does_not_change_what_is_listed():
    comments = {"returns": array(record(id="string")), "parameters": [parameter("type", enum=["project", "task"])]}
    found = api(THINGS | {"GET /activity/comments": comments, "DELETE /comments/{id}": {}})
    assert found.gives("GET /activity/comments") == {"[].id": "comment.id"}


def content(schema, example):
    return {"content": {"application/json": {"schema": schema, "example": example}}}


def test_a_result_that_is_only_an_example():
    responses = {"200": {"description": "ok", **content({}, {"projects": [{"id": "p1", "user_id": "u1"}]})}}
    found = api(THINGS | {"GET /projects": {"responses": responses}})
    assert found.gives("GET /projects") == {"projects[].id": "project.id", "projects[].user_id": "user.id"}


def test_an_open_object_is_read_from_its_example():
    shown = content(
        record(id="string", a="string", b="string", fields="object"), {"fields": {"project": {"id": "4711"}}}
    )
    found = api(THINGS | {"POST /tasks": {"requestBody": shown, "responses": {"200": {"description": "ok", **shown}}}})
    assert found.takes("POST /tasks") == {"fields.project.id": "project.id"}
    assert found.gives("POST /tasks")["fields.project.id"] == "project.id"
    tool = found.tools[-1]
    assert "properties" not in tool.parameters["properties"]["fields"]
    assert "4711" not in tool.model_dump_json()


def test_json_api():
    boss = record(data=record(id="string", type=choice("users")))
    team = record(id="string", type=choice("teams"), attributes=record(name="string"), relationships=record(boss=boss))
    listing = {"returns": record(data=array(team)), "parameters": [parameter("filter[project_id]")]}
    found = api(THINGS | {"GET /teams": listing, "DELETE /teams/{team_id}": {}})
    assert found.gives("GET /teams") == {"data[].id": "team.id", "data[].relationships.boss.data.id": "user.id"}
    assert found.takes("GET /teams") == {"filter[project_id]": "project.id"}


def test_an_order_that_is_placed_is_new():
    found = api({"POST /orders": {"summary": "Place an order", "body": record(id="string")}, "GET /orders/{id}": {}})
    assert found.takes("POST /orders") == {}


def test_a_bare_noun_stays_within_the_product_that_has_such_things():
    alert = record("Alert", id="string", account_id="string", billing_account_id="string")
    found = api(
        {
            "GET /billing/accounts/{id}": {"returns": record("Account", id="string", name="string")},
            "GET /billing/invoices": {"parameters": [parameter("account_id")]},
            "GET /alerts/{id}": {"returns": alert},
        }
    )
    assert found.takes("GET /billing/invoices") == {"account_id": "account.id"}
    assert found.gives("GET /alerts/{id}") == {"billing_account_id": "account.id"}


def test_an_id_inside_a_foreign_identity_is_no_key_of_this_api():
    task = record("Task", id="string", federatedIdentities=array(record(provider="string", userId="string")))
    assert api(THINGS | {"GET /tasks/{id}": {"returns": task}}).gives("GET /tasks/{id}") == {}
