"""Which paths and rows are about the same things, and what those are called."""

import random
from pathlib import Path

import pytest

from apis import Api, api, choice, inferred
from helpers import SHOP, array, parameter, record

USER = record("User", id="string", email="string", full_name="string", locale="string")


def collection(path, item, key="id", *, creates=False):
    made = {f"POST {path}": {"returns": item}} if creates else {}
    return {f"GET {path}": {"returns": array(item)}, f"GET {path}/{{{key}}}": {"returns": item}} | made


@pytest.mark.parametrize(
    ("listing", "item"),
    [
        ("GET /flow_runs", "/flow_runs/{id}"),
        ("GET /FlowRuns", "/FlowRuns({id})"),
        ("GET /api/v2/flow-runs.{format}", "/api/v2/flow-runs/{id}.{format}"),
        ("GET /flow_runs/json", "/flow_runs/{id}"),
        ("POST /flow_runs/filter", "/flow_runs/{id}"),
        ("POST /flow_runs/list", "/flow_runs/{id}"),
    ],
)
def test_ways_to_write_a_collection(listing, item):
    rows = array(record(id="string", flow_id="string"))
    found = api({listing: {"returns": rows, "summary": "List flow runs"}, f"DELETE {item}": {}})
    assert found.returns(listing) == ["flow_run [] all"]
    assert found.takes(f"DELETE {item}") == {"id": "flow_run.id"}


@pytest.mark.parametrize(
    "names",
    [
        ("/tickets.list", "/tickets.get", "/tickets.update"),
        ("/tickets/list", "/tickets/get", "/tickets/escalate"),
        ("/listTickets", "/getTicket", "/escalateTicket"),
        (
            "/twirp/desk.TicketService/ListTickets",
            "/twirp/desk.TicketService/GetTicket",
            "/twirp/desk.TicketService/CloseTicket",
        ),
    ],
)
def test_post_for_everything(names):
    listing, reading, writing = (f"POST {name}" for name in names)
    ticket, key = record(id="string", subject="string"), record(id="string") | {"required": ["id"]}
    found = api(
        {
            listing: {"summary": "List tickets", "returns": record(tickets=array(ticket), next_cursor="string")},
            reading: {"summary": "Get a ticket", "body": key, "returns": record(ticket=ticket)},
            writing: {"summary": "Close a ticket", "body": key},
        }
    )
    assert (found.returns(listing), found.returns(reading)) == (["ticket tickets[] all"], ["ticket ticket one"])
    assert found.takes(reading) == found.takes(writing) == {"id": "ticket.id"}


def test_functions_go_by_their_names():
    def tool(name, output=None, **inputs):
        schema = record(**inputs) | {"required": [*inputs]}
        return {"name": name, "inputSchema": schema, **({"outputSchema": output} if output else {})}

    task = record(id="string", title="string", project_id="string")
    found = inferred(
        [
            tool("acme_list_projects", record(result=array(record(id="string", name="string")))),
            tool("list_project_tasks", record(tasks=array(task)), project_id="string"),
            tool("list_recent_tasks", record(tasks=array(task))),
            tool("get_task", task, id="string"),
            tool("snooze_task", task_id="string"),
        ]
    )
    assert found.returns("acme_list_projects") == ["project result[] all"]
    assert found.returns("list_project_tasks") == ["task tasks[] all"]
    assert found.returns("list_recent_tasks") == ["task tasks[] all recent"]
    assert (found.takes("get_task"), found.takes("snooze_task")) == ({"id": "task.id"}, {"task_id": "task.id"})
    assert found.refers("task") == {"project_id": "project.id"}


def test_graphql_goes_by_its_types():
    found = inferred(Path(__file__).parents[2] / "fixtures" / "apiary" / "apiary.graphql")
    assert found.returns("hives") == ["hive edges[].node all"]
    assert found.facts("hive").returns[1].given == {"connection": "frames"}
    assert [each.when for each in found.facts("search").returns] == [{"__typename": "Hive"}, {"__typename": "Keeper"}]
    assert found.refers("hive")["keeper.id"] == "keeper.id"
    assert (found.takes("inspectHive"), found.takes("renameHive")) == ({"input.hiveId": "hive.id"}, {"id": "hive.id"})


@pytest.mark.parametrize(
    ("listing", "deleting", "summary", "entity"),
    [
        ("/groups", "/security-groups/{group_id}", "Delete a security group", "security_group"),
        ("/templates", "/sms/templates/{template_id}", "Delete an SMS template", "sms_template"),
        ("/templates", "/templates/sms/{template_id}", "Delete", "sms_template"),
        ("/users", "/admin/users/{user_id}", "Delete a user", "user"),
        ("/guilds", "/users/@me/guilds/{guild_id}", "Leave a guild", "guild"),
    ],
)
def test_a_qualifier_makes_another_entity(listing, deleting, summary, entity):
    found = api({f"GET {listing}": {"returns": array(record(id="string"))}, f"DELETE {deleting}": {"summary": summary}})
    assert [*found.takes(f"DELETE {deleting}").values()] == [f"{entity}.id"]
    assert found.returns(f"GET {listing}") == [f"{listing[1:-1]} [] all"]


def test_two_places_that_make_their_own_things():
    item = record("Group", id="string", name="string")
    found = api(collection("/groups", item, creates=True) | collection("/chat/groups", item, creates=True))
    assert found.returns("GET /groups") + found.returns("GET /chat/groups") == ["group [] all", "chat_group [] all"]


def test_namesakes_under_two_parents_are_one_entity_only_if_their_schema_is():
    def steps(first, second):
        recipes = collection("/recipes/{recipe_id}/steps", record(first, id="string", minutes="integer"))
        return api(
            recipes | collection("/jobs/{job_id}/steps", record(second, id="string", minutes="integer"))
        ).entities

    assert steps("Step", "Step")["step"].within == ["recipe", "job"]
    apart = steps("RecipeStep", "JobStep")
    assert (apart["recipe_step"].within, apart["job_step"].also) == (["recipe"], ["step"])


def test_a_schema_gives_another_word_and_says_what_a_collection_holds():
    server = record("Server", id="string", region="string")
    found = api(collection("/guilds", server) | collection("/users", USER) | collection("/blocked", USER))
    assert found.entities["guild"].also == ["server"]
    assert found.takes("GET /blocked/{id}") == {"id": "user.id"}
    assert found.returns("GET /blocked") == ["user [] all blocked"]


def test_a_report_on_a_thing_takes_its_id():
    report = {"GET /reports/users/{user_id}": {"returns": record(logins="integer", minutes="integer")}}
    assert api(collection("/users", USER) | report).takes("GET /reports/users/{user_id}") == {"user_id": "user.id"}


def test_a_member_is_keyed_and_named_by_its_user():
    member = record("Member", user=USER, joined_at="string", muted="boolean")
    found = api(collection("/users", USER) | collection("/teams/{team_id}/members", member, "user_id"))
    assert found.takes("GET /teams/{team_id}/members/{user_id}")["user_id"] == "member.user.id user.id"
    assert (found.entities["member"].within, found.entities["member"].name[0]) == (["team"], "user.full_name")


def test_within_only_where_a_read_needs_the_parent():
    found = api(
        collection("/projects/{project_id}/issues", record("Issue", id="integer", number="integer"), "issue_number")
        | {
            "GET /projects/{project_id}/notes": {"returns": array(note := record("Note", id="integer"))},
            "POST /projects/{project_id}/notes": {"returns": note},
            "DELETE /notes/{id}": {},
        }
    )
    issue, note = found.entities["issue"], found.entities["note"]
    assert (issue.key, issue.within) == (["number", "id"], ["project"])
    assert (note.within, note.belongs_to) == (None, ["project"])


def test_a_namespaced_object_is_within_its_namespace():
    thing = {"metadata": record(name="string", namespace="string", uid="string")}
    found = api(
        collection("/namespaces", record("Namespace", **thing), "name")
        | collection("/namespaces/{namespace}/pods", record("Pod", **thing), "name")
        | {"GET /pods": {"returns": record(kind="string", items=array(record("Pod", **thing)))}}
    )
    assert found.takes("GET /namespaces/{namespace}/pods") == {"namespace": "namespace.metadata.name"}
    assert found.refers("pod") == {"metadata.namespace": "namespace.metadata.name"}
    assert (found.entities["pod"].within, found.returns("GET /pods")) == (["namespace"], ["pod items[] all"])


def test_dates_formats_and_filters_in_a_path_are_no_keys():
    tasks = array(record(id="string", priority="string"))
    found = api({"GET /documents/{guid}/{format}/{date}": {}, "GET /tasks/priority/{priority}": {"returns": tasks}})
    assert found.takes("GET /documents/{guid}/{format}/{date}") == {"guid": "document.id"}
    assert found.takes("GET /tasks/priority/{priority}") == {}


def test_inference_can_run_again_on_what_it_stored():
    found = inferred(SHOP)
    assert Api([tool.model_validate_json(tool.model_dump_json()) for tool in found.tools]).knowledge == found.knowledge


@pytest.mark.parametrize("seed", range(40))
def test_every_fact_names_something_that_exists(seed):
    """On APIs made of awkward words at random."""
    pick = random.Random(seed).choice
    segments = "users me recent list search {id} {user_id} {name} items data get by-id v2 filter {parent} _ 7".split()
    members = "id name user_id parent owner data items type reference metadata _links url _ 7 created node".split()

    def schema(depth):
        if depth == 0 or pick([True, False, False]):
            return {"type": pick(["string", "integer", "object"])}
        made = record(
            pick([None, "User", "Item", "Response", "_"]), **{pick(members): schema(depth - 1) for _ in range(4)}
        )
        return pick([made, array(made)])

    operations = {}
    for _ in range(25):
        path = "/".join(dict.fromkeys(pick(segments) for _ in range(pick([1, 2, 3, 4]))))
        inputs = [parameter(pick(members), required=pick([True, False]))]
        operations[f"{pick(['GET', 'GET', 'POST', 'DELETE'])} /{path}"] = {"returns": schema(3), "parameters": inputs}
    facts = api(operations).knowledge.map
    takers = [each for tool in facts.tools.values() for each in tool.parameters.values()]
    for each in takers + [field for entity in facts.entities.values() for field in entity.fields.values()]:
        for entity, _, path in (target.partition(".") for target in each.is_ or ()):
            assert path in facts.entities[entity].fields
    for name, entity in facts.entities.items():
        assert {*(entity.within or ()), *(entity.belongs_to or ())} <= facts.entities.keys() - {name}
        assert {path for key in entity.key or () for path in ([key] if isinstance(key, str) else key)} <= {
            *entity.fields
        }
    assert {each.entity for tool in facts.tools.values() for each in tool.returns or ()} <= facts.entities.keys()


def test_a_list_with_another_collections_schema_does_not_merge_the_two():
    show, station = record("Show", id="integer", title="string"), record("Station", id="integer", city="string")
    found = api(
        {
            "GET /stations": {"returns": array(show)},
            "GET /stations/{id}": {"returns": station},
            "GET /shows": {"returns": array(show)},
            "GET /shows/{id}": {"returns": show},
        }
    )
    assert found.returns("GET /shows") == ["show [] all"]
    assert "show [] all" not in found.returns("GET /stations")


def test_a_key_that_any_tool_takes_alone_is_within_nothing():
    team, room = (parameter(name, required=True) for name in ("team_id", "room_id"))
    found = api(
        {
            "GET /teams.list": {"returns": array(record("Team", id="string", name="string"))},
            "GET /teams.listRooms": {"returns": array(record("Room", id="string")), "parameters": [team]},
            "POST /teams.removeRoom": {"parameters": [team, room]},
            "POST /teams.addRoom": {"parameters": [team, room]},
            "POST /chat.post": {"parameters": [room]},
        }
    )
    assert found.takes("POST /chat.post") == {"room_id": "room.id"}
    assert not found.entities["room"].within
    assert not found.entities["room"].belongs_to


def test_a_reply_that_repeats_its_rows_id_is_an_envelope():
    chart = record(id="integer", slice_name="string", viz_type="string", owner_name="string")
    found = api({"GET /charts/{id}": {"returns": record(id="integer", show_title="string", result=chart)}})
    assert found.returns("GET /charts/{id}") == ["chart result one"]
    assert found.entities["chart"].name == ["slice_name"]


def test_an_envelope_around_undescribed_rows_is_no_row():
    page = record(count="integer", ids=array("integer"), result=array("object"))
    assert api({"GET /charts": {"returns": page}, "DELETE /charts/{id}": {}}).returns("GET /charts") == []


def test_the_name_that_the_list_shows_serves_before_one_that_only_a_read_has():
    listed = {"id": "integer", "table_name": "string", "rows": "integer", "kind": "string"}
    found = api(
        {
            "GET /datasets": {"returns": array(record(**listed))},
            "DELETE /tables/{id}": {},
            "GET /datasets/{id}": {"returns": record(**listed, name="string")},
        }
    )
    assert found.entities["dataset"].name == ["table_name"]


def test_an_entity_that_only_a_mixed_list_shows_has_its_fields():
    kinds = [record(name.title(), id="string", name="string", type=choice(name)) for name in ("file", "folder")]
    found = api({"GET /folders/{id}/items": {"returns": array({"oneOf": kinds})}, "DELETE /files/{id}": {}})
    assert found.entities["file"].name == ["name"]
