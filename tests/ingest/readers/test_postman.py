import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import FIXTURES
from toolpath import SourceError
from toolpath_ingest.readers.sources import ReadOptions, read_sources

APIARY = FIXTURES / "apiary" / "apiary.postman_collection.json"
TOKEN = "xk9Qw3Zr7Lm2Vb8Tn4"


def read(source, **options):
    (found,) = read_sources(source, ReadOptions(**options))
    return found


def collection(*requests, **rest):
    items = [{"name": f"Request {at}", "request": request} for at, request in enumerate(requests)]
    return {"info": {"name": "Test"}, "item": items, **rest}


def only_tool(request, environment=None, **rest):
    (tool,) = read(collection(request, **rest), environment=environment).tools
    return tool


def schemes(tool):
    return [(each.kind, each.parameter) for needed in tool.metadata.api_contract.auth for each in needed]


def pairs(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


@pytest.fixture(scope="module")
def apiary():
    return {tool.name: tool for tool in read(APIARY).tools}


def test_requests_become_operations_with_their_folders_and_auth(apiary):
    assert {name: (tool.operation, tool.tags, schemes(tool)) for name, tool in apiary.items()} == {
        "list_hives": ("GET /v1/hives", ["Hives"], [("bearer", None)]),
        "inspect_a_hive": ("POST /v1/hives/{id}/inspections", ["Hives"], [("bearer", None)]),
        "hives_delete": ("DELETE /v1/hives/{hiveId}", ["Hives"], [("bearer", None)]),
        "harvests_delete": ("DELETE /v1/harvests/{harvest_id}", ["Harvests"], [("api_key", "X-Yard")]),
        "prices": ("GET /v1/prices", ["Harvests"], []),
    }
    assert apiary["prices"].metadata.openapi.servers[0].url == "https://apiary.example/api"


def test_schemas_come_from_bodies_and_saved_successes(apiary):
    types = {name: each.get("type") for name, each in apiary["inspect_a_hive"].parameters["properties"].items()}
    assert types == {"id": "string", "frames": "integer", "keeper": None, "note": "string"}
    outputs = {each.path: each.type for each in apiary["list_hives"].metadata.api_contract.produces}
    assert outputs == {
        "hives[].id": "integer",
        "hives[].name": "string",
        "hives[].queen": None,
        "hives[].door_code": "string",
    }


def test_only_a_header_or_a_format_is_sent_unasked(apiary):
    presets = {each.name: each.preset for each in apiary["list_hives"].metadata.api_contract.consumes}
    assert presets == {"status": None, "format": "json", "page": None, "X-Api-Version": "2031-04-01"}


def test_a_setting_is_sent_only_if_a_variable_holds_it():
    tool = only_tool({"url": "a.example/x?tenant={{t}}&region=north&q={{t}}"}, environment={"t": "acme"})
    presets = {each.name: each.preset for each in tool.metadata.api_contract.consumes}
    assert presets == {"tenant": "acme", "region": None, "q": None}


def test_no_saved_token_is_kept():
    kept = "".join(tool.model_dump_json() for tool in read(APIARY).tools)
    assert "LEAK" not in kept
    assert "quietmeadow" not in kept


@pytest.mark.parametrize(
    "saved",
    [
        {"url": f"https://ada:{TOKEN}@a.example/x"},
        {"url": f"https://a.example/x?key={TOKEN}&other={TOKEN}&{TOKEN}"},
        {"url": f"https://a.example/hooks/{TOKEN}/send"},
        {"url": "{{hook}}/send"},
        {"url": "https://a.example/bot{{x}}/send"},
        {"url": "https://a.example/x", "header": pairs(Anything=TOKEN, Other="{{x}}", Cookie=f"a={TOKEN}")},
        {"url": "https://a.example/x", "header": f"Authorization: Bearer {TOKEN}"},
        {"url": "https://a.example/x", "description": f'Send {{"api_key": "{TOKEN}"}} or Bearer {TOKEN}'},
        {"url": "a.example", "method": "POST", "body": {"mode": "urlencoded", "urlencoded": pairs(action=TOKEN)}},
        {
            "url": "a.example",
            "method": "POST",
            "body": {"mode": "graphql", "graphql": {"query": f'{{a(k:"{TOKEN}")}}'}},
        },
        {"url": "a.example", "auth": {"type": "oauth2", "oauth2": {"accessToken": TOKEN}}, "description": TOKEN},
    ],
)
def test_a_token_is_not_kept_wherever_it_stands(saved):
    source = read(collection(saved, variable=pairs(x=TOKEN, hook=f"https://a.example/{TOKEN}?k={TOKEN}")))
    assert len(source.tools) == 1
    assert TOKEN not in source.tools[0].model_dump_json() + repr(source.warnings)


@pytest.mark.parametrize(
    ("url", "server", "path"),
    [
        ("api.a.example/users/:id.json", "https://api.a.example", "/users/{id}.json"),
        ("localhost:3000/api/2/users/12/posts/", "http://localhost:3000", "/api/2/users/{user_id}/posts/"),
        ("{{url}}users/{{user}}", "https://a.example/v1", "/users/{user}"),
        ("{{url}}", "https://a.example", "/v1"),
        ("https://{{user}}.a.example/{{user}}/jobs:cancel", "https://ada.a.example", "/ada/jobs:cancel"),
        ("{{unset}}/things/{thing}?a=1#top", "{unset}", "/things/{thing}"),
        ("{{loop}}/x", "{loop}", "/x"),
        (
            {"protocol": "http", "host": ["a", "example"], "port": "81", "path": "/x/:y"},
            "http://a.example:81",
            "/x/{y}",
        ),
    ],
)
def test_urls(url, server, path):
    api = only_tool(
        {"url": url}, variable=pairs(url="https://a.example/v1/", user="ada", loop="{{loop}}")
    ).metadata.openapi
    assert (api.servers[0].url, api.path) == (server, path)


def test_version_2_0_and_the_wrapper_of_postmans_api():
    auth = {"type": "apikey", "apikey": {"key": "k", "value": TOKEN, "in": "query"}}
    (tool,) = read({"collection": collection("https://a.example/x?k=1&q=2", auth=auth)}).tools
    assert (tool.operation, schemes(tool), list(tool.parameters["properties"])) == ("GET /x", [("api_key", "k")], ["q"])


def test_a_written_out_credential_is_no_parameter():
    headers = pairs(**{"Authorization": "Bearer {{t}}", "X-Shop-Secret": "{{s}}", "Idempotency-Key": "{{$guid}}"})
    tool = only_tool({"url": "https://a.example/x?key=color", "header": headers})
    assert schemes(tool) == [("bearer", None), ("api_key", "X-Shop-Secret")]
    assert list(tool.parameters["properties"]) == ["key", "Idempotency-Key"]


def test_an_environment_wins_in_each_of_its_forms(tmp_path):
    exported = {
        "name": "test",
        "values": [*pairs(baseUrl="http://b.example"), {**pairs(version="v9")[0], "enabled": False}],
    }
    (tmp_path / "test.json").write_text(json.dumps(exported))
    shutil.copy(APIARY, tmp_path)
    forms = [exported, tmp_path / "test.json", {"baseUrl": "http://b.example"}]
    for source in [*(read(APIARY, environment=form) for form in forms), read(tmp_path)]:
        api = source.tools[0].metadata.openapi
        assert (api.servers[0].url, api.path) == ("http://b.example", "/v1/hives")
    (tmp_path / "live.json").write_text(json.dumps(exported))
    assert [each.where for each in read(tmp_path).warnings] == ["live.json, test.json"]
    with pytest.raises(SourceError, match="Postman environment"):
        read(tmp_path / "test.json")


def test_what_cannot_be_used_is_named():
    source = read(collection({"method": "GET"}, {"url": "{{host}}/x", "auth": {"type": "awsv4"}}))
    assert [(each.code, each.where) for each in source.warnings] == [
        ("broken_operation", "Request 0"),
        ("unsupported", "auth awsv4"),
        ("no_server", "{{host}}"),
    ]
    with pytest.raises(SourceError, match="version 1"):
        read({"id": "1", "order": [], "requests": []})


KEYS = "url raw host path query variable key value header body mode urlencoded graphql auth type bearer method".split()
WORDS = st.sampled_from([*KEYS, "{{url}}/:a/{{b}}?c={", "apikey", "formdata", "POST", '{"a": {{b}', "[", "http://["])
ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=5),
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(["url", "header", "body", "auth"]), ANY), ANY)
def test_a_misshapen_request_is_a_tool_or_a_warning(saved, variables):
    source = read(collection({"url": "{{url}}/x", "method": "POST"} | saved, variable=variables))
    assert len(source.tools) + sum(each.code == "broken_operation" for each in source.warnings) == 1


def test_a_folder_is_not_synced_as_one_source_without_a_damaged_collection(tmp_path):
    shutil.copy(APIARY, tmp_path)
    (tmp_path / "other.json").write_text(json.dumps({"info": {"_postman_id": "1"}}))
    assert [each.code for each in read(tmp_path).warnings] == ["unreadable_file"]
    with pytest.raises(SourceError, match="without `item`"):
        read(tmp_path, as_one=True)
