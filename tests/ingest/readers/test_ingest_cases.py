"""The cases in fixtures/ingest, each written after a public bug report against a converter."""

import json
import re
from urllib.parse import unquote

import jsonschema
import pytest

from helpers import FIXTURES
from toolpath import HttpExecutor, PlanCompleted, SourceError

CASES = FIXTURES / "ingest"
EXPECTED = json.loads((CASES / "expected.json").read_text())
GOOD = [name for name, case in EXPECTED.items() if not case["error"]]


@pytest.fixture(scope="module")
def cases(new_catalog):
    catalog = new_catalog()
    for name in GOOD:
        catalog.ingest(CASES / name, name=name)
    return catalog


@pytest.fixture
def sent(cases, api):
    def send(tool, **arguments):
        end = cases.run({"name": tool, "arguments": arguments}, HttpExecutor(api.url), approve=True).finish()
        assert isinstance(end, PlanCompleted), end
        return api.received[-1]

    return send


@pytest.mark.parametrize("name", GOOD)
def test_inputs_and_outputs(cases, name):
    case = EXPECTED[name]
    assert len(cases.tools(name)) == case["tools"]
    for key, inputs in case["inputs"].items():
        parameters = cases.tool(f"{name}/{key}").parameters
        required = set(parameters.get("required", ()))
        assert set(inputs["required"]) <= required
        assert set(inputs["optional"]) <= parameters["properties"].keys() - required
    for key, paths in case["outputs"].items():
        assert set(paths) <= {each.path for each in cases.tool(f"{name}/{key}").metadata.api_contract.produces}


def test_a_client_configuration_is_refused(catalog):
    with pytest.raises(SourceError, match="OpenAPI"):
        catalog.ingest(CASES / "not-a-spec.json")
    assert catalog.sources() == []


def test_every_export_is_valid(cases):
    tools = cases.tools()
    assert len({tool.name for tool in tools}) == len(tools)
    for tool in tools:
        assert re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", tool.name)
        jsonschema.Draft202012Validator.check_schema(tool.export("anthropic")["input_schema"])
        jsonschema.Draft7Validator.check_schema(tool.export("mistral")["function"]["parameters"])
        assert "$ref" not in json.dumps(tool.export("gemini"))


def test_details_of_the_schemas(cases):
    def properties(key):
        return cases.tool(key).export("anthropic")["input_schema"]["properties"]

    assert "2031-04-01" in json.dumps(properties("GET /sailings"))
    assert "10:30" in json.dumps(properties("GET /sailings"))
    assert "NO" in properties("POST /lamps")["country"]["enum"]
    lockers = properties("POST /lockers")
    assert ("null" in lockers["holder"]["type"], "integer" in lockers["floor"]["type"]) == (True, True)
    assert lockers["sizes"]["items"]["type"] == "integer"
    assert not {"id", "owner"} & properties("POST /stations").keys()
    assert "pin" not in cases.tool("POST /stations").output_schema["properties"]
    assert "depotCode" in properties("send_parcel")["to"]["properties"]
    assert properties("send_parcel")["speed"]["enum"]
    assert (properties("book_court")["court"]["type"], properties("book_court")["players"]["type"]) == (
        "integer",
        "array",
    )
    assert "code" in properties("POST /assemblies")["parts"]["items"]["properties"]


def test_a_name_in_both_path_and_body(sent):
    request = sent("PUT /labels/{name}", name="old one", body_name="new", colour="red")
    assert (request.target, json.loads(request.body)) == ("/labels/old%20one", {"name": "new", "colour": "red"})


def test_an_array_is_the_whole_body(cases, sent):
    tool = cases.tool("POST /meters/{meterId}/readings")
    assert tool.parameters["required"] == ["meterId", "body"]
    fields = tool.parameters["properties"]["body"]["items"]["properties"]
    readings = [{name: 1 if schema["type"] != "string" else "x" for name, schema in fields.items()}]
    assert json.loads(sent(tool.name, meterId="1", body=readings).body) == readings


def test_forms(cases, sent):
    form = sent("POST /quotes", paper="matte", copies=2)
    assert (form.headers["content-type"], form.body) == ("application/x-www-form-urlencoded", b"paper=matte&copies=2")
    upload = sent("POST /artwork", file="/etc/hostname", caption="hi")
    assert upload.headers["content-type"].startswith("multipart/form-data; boundary=")
    assert b'name="file"; filename="upload.txt"' in upload.body
    assert b"\r\n\r\n/etc/hostname\r\n" in upload.body


def test_query_styles(sent):
    target = sent("GET /trails", length={"min": 2}, regions=["a", "b"], grades=[1, 2], dogs=True).target
    assert unquote(target) == "/trails?length[min]=2&regions=a,b&grades=1|2&dogs=true"


def test_new_methods(sent):
    assert sent("PURGE /tiles", layer="a").method == "PURGE"


def test_server_variables(cases):
    def url(key):
        return HttpExecutor().describe(cases.tool(key), {})["url"]

    assert url("GET /winds") == "https://example.com/north/r4/winds"
    assert url("GET /archive") == "https://example.com/cold/archive"
