import dataclasses
import functools
import json
import subprocess
import sys
from typing import Annotated, Literal, TypedDict

import pytest
from pydantic import BaseModel, Field

from helpers import FIXTURES, free_port, is_listening, operation, parameter, spec, wait_for
from toolpath import McpServer, SourceError
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.readers.sources import ReadOptions, read_sources

CRM = McpServer(sys.executable, [str(FIXTURES / "crm_server.py")])

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def tools(source, **options):
    found = [tool for each in read_sources(source, ReadOptions(**options)) for tool in each.tools]
    infer(found)
    return found


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}],
        [{"type": "function", "name": "weather", "parameters": SCHEMA}],
        {"tools": [{"name": "weather", "input_schema": SCHEMA}]},
        [{"functionDeclarations": [{"name": "weather", "parametersJsonSchema": SCHEMA}]}],
        [{"name": "weather", "query_parameters": {"city": {"type": "String", "required": True}}}],
    ],
    ids=["openai-chat", "openai-responses", "anthropic", "gemini", "nestful"],
)
def test_definitions(definitions):
    assert [(tool.name, tool.parameters) for tool in tools(definitions)] == [("weather", SCHEMA)]


def test_a_langchain_tool():
    from langchain_core.tools import tool

    @tool
    def weather(city: str) -> str:
        """Get the weather."""

    assert tools([weather])[0].parameters == SCHEMA


class Address(TypedDict):
    street: str


@dataclasses.dataclass
class Parcel:
    to: Address
    grams: int = 100


class Receipt(BaseModel):
    id: str
    parcels: list[int]


def send_parcel(
    parcel: Parcel,
    speed: Literal["slow", "fast"] = "slow",
    copies: Annotated[int, Field(ge=1)] = 1,
    api_key: str = "sk-1",
) -> Receipt:
    """Send a parcel.

    Args:
        speed: How fast it goes.
    """


def test_a_function():
    (tool,) = tools(send_parcel)
    properties = tool.parameters["properties"]
    assert (tool.description, tool.effect, tool.parameters["required"]) == ("Send a parcel.", "write", ["parcel"])
    assert properties["parcel"]["properties"]["to"]["required"] == ["street"]
    assert properties["speed"] == {
        "type": "string",
        "enum": ["slow", "fast"],
        "description": "How fast it goes.",
        "default": "slow",
    }
    assert properties["copies"]["minimum"] == 1
    assert [each.path for each in tool.metadata.api_contract.produces] == ["id", "parcels[]"]
    assert "sk-1" not in tool.model_dump_json()
    assert "speed" not in tools(functools.partial(send_parcel, speed="fast"))[0].parameters["properties"]


def test_a_stdio_server_with_pages():
    find, forget = tools(CRM)
    assert (find.effect, forget.effect) == ("read", "write")
    assert find.export("mcp")["outputSchema"]["required"] == ["id", "name"]


def test_an_http_server_is_recognised_by_its_url():
    port = free_port()
    with subprocess.Popen([CRM.command, *CRM.args, str(port)]) as server:
        try:
            wait_for(lambda: is_listening(port))
            assert [tool.name for tool in tools(f"http://127.0.0.1:{port}/mcp")] == ["find_customer", "forget"]
        finally:
            server.kill()


def test_a_config_starts_servers_only_when_asked(tmp_path):
    (tmp_path / "c.json").write_text(json.dumps({"mcpServers": {"crm": {"command": CRM.command, "args": CRM.args}}}))
    with pytest.raises(SourceError, match="--mcp-config"):
        tools(tmp_path / "c.json")
    assert len(tools(tmp_path / "c.json", mcp_config=True)) == 2
    with pytest.raises(SourceError, match="Cannot list the tools"):
        tools(McpServer("no-such-program"))


def test_a_parameter_s_place_may_be_in_another_case():
    document = spec({"/hives": {"get": operation("listHives", parameters=[parameter("site", "Query")])}})
    (source,) = read_sources(document, ReadOptions())
    assert [(each.name, each.location) for each in source.tools[0].metadata.api_contract.consumes] == [
        ("site", "query")
    ]


def test_a_function_keeps_its_constraints_and_an_optional_record():
    def ship(to: Annotated[Address, "Where."] | None = None, copies: int = Field(1, le=9, description="How many.")): ...

    properties = tools(ship)[0].inputs
    assert properties["copies"] == {"type": "integer", "maximum": 9, "description": "How many.", "default": 1}
    assert (properties["to"]["type"], properties["to"]["description"]) == (["object", "null"], "Where.")


def test_a_pattern_that_pydantic_cannot_compile_loses_only_itself():
    def sign_up(code: str = Field(pattern=r"(?=.*\d)"), name: Annotated[str, Field(pattern="(?!_)")] = "a"): ...

    assert tools(sign_up)[0].inputs == {"code": {"type": "string"}, "name": {"type": "string", "default": "a"}}


@pytest.mark.parametrize(
    "wanted", ["application/json", "application/json; charset=utf-8", "application/merge-patch+json"]
)
def test_an_object_is_not_sent_as_a_json_patch(wanted):
    content = {name: {"schema": SCHEMA} for name in ("application/json-patch+json", "application/jsonl", wanted)}
    (tool,) = tools(spec({"/weather": {"patch": operation("setWeather", requestBody={"content": content})}}))
    assert tool.metadata.openapi.body_media_type == wanted


def test_a_swagger_host_may_hold_its_scheme():
    paths = {"/weather": {"get": {}}}
    (tool,) = tools({"swagger": "2.0", "host": "http://a.example/", "basePath": "/v1", "paths": paths})
    assert tool.metadata.openapi.servers[0].url == "http://a.example/v1"
