"""Which paths are about the same things."""

import pytest

from apis import api
from helpers import array, parameter, record

USER = record("User", id="string", email="string", full_name="string", locale="string")


def test_a_compound_name_is_whole():
    run = record("FlowRun", id="string", flow_id="string", name="string")
    found = api(
        {
            "GET /flows/{id}": {"returns": record("Flow", id="string", name="string")},
            "POST /flow_runs/filter": {"returns": array(run), "summary": "Read flow runs"},
            "DELETE /flow_runs/{id}": {},
        }
    )
    assert found.takes("DELETE /flow_runs/{id}") == {"id": "flow_run.id"}
    assert found.gives("POST /flow_runs/filter") == {"[].id": "flow_run.id", "[].flow_id": "flow.id"}
    own, foreign = (found.output("POST /flow_runs/filter", field) for field in ("flow_run.id", "flow.id"))
    assert own.confidence > foreign.confidence


@pytest.mark.parametrize("path", ["/guilds/json", "/guilds/list", "/users/@me/guilds", "/me/guilds", "/search/guilds"])
def test_a_filler_or_the_caller_in_a_path(path):
    found = api(
        {
            f"GET {path}": {"returns": array(record("Membership", id="string", icon="string", banner="string"))},
            "GET /guilds/{guild_id}": {"returns": record("Guild", id="string", icon="string", banner="string")},
            "DELETE /users/@me/guilds/{guild_id}": {},
        }
    )
    assert found.gives(f"GET {path}") == {"[].id": "guild.id"}
    assert found.takes("DELETE /users/@me/guilds/{guild_id}") == {"guild_id": "guild.id"}


@pytest.mark.parametrize(
    "joining",
    [{"PUT /apps/{appId}/users/{userId}": {}}, {"POST /apps/{appId}/users": {"body": record(user_id="string")}}],
)
def test_an_apps_user_is_a_user(joining):
    found = api(
        {
            "POST /users": {"returns": USER},
            "GET /users/{userId}": {"returns": USER},
            "GET /apps/{appId}/users": {"returns": array(record("Assignment", id="string", scope="string"))},
            "DELETE /apps/{appId}/users/{userId}": {},
            **joining,
        }
    )
    assert found.takes("DELETE /apps/{appId}/users/{userId}")["userId"] == "user.id"


def test_namesakes_that_are_made_apart_stay_apart():
    found = api(
        {
            "POST /recipes/{recipe}/steps": {"returns": record("Instruction", id="string", minutes="integer")},
            "GET /recipes/{recipe}/steps/{step_id}": {},
            "POST /pipelines/{pipeline}/steps": {"returns": record("Job", id="string", image="string")},
            "GET /pipelines/{pipeline}/steps/{step_id}": {},
        }
    )
    fields = [found.takes(f"GET /{each}s/{{{each}}}/steps/{{step_id}}")["step_id"] for each in ("recipe", "pipeline")]
    assert fields[0] != fields[1]
    assert found.gives("POST /recipes/{recipe}/steps") == {"id": fields[0]}


def test_a_report_on_a_thing_takes_its_id():
    meeting = record(id="integer", topic="string", duration="integer", agenda="string", join_url="string")
    report = record(id="integer", topic="string", duration="integer", minutes="integer", guests="integer")
    found = api(
        {"GET /meetings/{meetingId}": {"returns": meeting}, "GET /report/meetings/{meetingId}": {"returns": report}}
    )
    assert found.takes("GET /report/meetings/{meetingId}") == {"meetingId": "meeting.id"}


def test_a_collection_holds_what_its_schema_says():
    found = api(
        {
            "GET /users/{id}": {"returns": USER},
            "GET /blocked": {"returns": array(USER)},
            "DELETE /blocked/{id}": {},
        }
    )
    assert found.takes("DELETE /blocked/{id}") == {"id": "user.id"}


def test_subtypes_and_synonyms():
    channel = record("TextChannel", id="string", name="string", topic="string")
    thread = record("Thread", id="string", name="string", archived="boolean")
    found = api(
        {
            "GET /channels/{id}": {"returns": {"oneOf": [channel, thread]}},
            "GET /guilds/{id}": {"returns": record("Server", id="string", name="string", region="string")},
            "GET /audit": {"parameters": [parameter("thread_id"), parameter("server_id")]},
        }
    )
    assert found.takes("GET /audit") == {"thread_id": "channel.id", "server_id": "guild.id"}


def test_what_an_address_lists_is_not_what_it_picks():
    role = record("Role", id="string", name="string")
    found = api(
        {
            "GET /clients/{id}": {"returns": record("Client", id="string", origin="string")},
            "GET /roles/{id}": {"returns": role},
            "GET /mappings/clients/{client}": {"returns": array(role)},
        }
    )
    assert found.takes("GET /mappings/clients/{client}") == {"client": "client.id"}
    assert found.gives("GET /mappings/clients/{client}") == {"[].id": "role.id"}


def test_dates_and_formats_in_a_path_are_no_keys():
    name = "GET /documents/{guid}/{format}/{date}"
    assert api({name: {}}).takes(name) == {"guid": "document.id"}


@pytest.mark.parametrize(("listing", "item"), [("/Users", "/Users({id})"), ("/users.{format}", "/users/{id}.{format}")])
def test_other_ways_to_write_a_path(listing, item):
    found = api({f"GET {listing}": {"returns": record(value=array(record(id="string")))}, f"DELETE {item}": {}})
    assert found.gives(f"GET {listing}") == {"value[].id": "user.id"}
    assert found.takes(f"DELETE {item}") == {"id": "user.id"}


def test_a_grandchild_that_is_only_listed_is_its_grandparents_child():
    endpoint = {"id": "string", "url": "string", "rate_limit": "integer", "disabled": "boolean"}
    own, global_ = record("Endpoint", **endpoint), record("OperationalEndpoint", **endpoint)
    found = api(
        {
            "POST /operational/endpoints": {"returns": global_},
            "GET /operational/endpoints/{endpoint_id}": {"returns": global_},
            "POST /apps/{app_id}/endpoints": {"returns": own},
            "GET /apps/{app_id}/endpoints/{endpoint_id}": {"returns": own},
            "GET /apps/{app_id}/messages/{message_id}/endpoints": {"returns": array(record("Tried", **endpoint))},
            "POST /apps/{app_id}/messages/{message_id}/endpoints/{endpoint_id}/resend": {},
        }
    )
    resent = found.takes("POST /apps/{app_id}/messages/{message_id}/endpoints/{endpoint_id}/resend")
    assert resent["endpoint_id"] == found.takes("GET /apps/{app_id}/endpoints/{endpoint_id}")["endpoint_id"]
