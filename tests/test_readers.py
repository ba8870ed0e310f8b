import dataclasses
import functools
import json
import subprocess
import sys
from typing import Annotated, Literal, TypedDict

import jsonschema
import pytest
from pydantic import BaseModel, Field

import toolpath
from helpers import FIXTURES, SHOP, array, free_port, is_listening, operation, parameter, record, spec, wait_for
from toolpath import InputError, McpServer, SourceError
from toolpath_ingest.entities.infer import infer
from toolpath_ingest.sources import ReadOptions, read_sources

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


@pytest.mark.parametrize(
    ("method", "path", "summary", "effect"),
    [
        ("post", "/search", "Search issues", "read"),
        ("post", "/queries", "Create a query", "write"),
        ("post", "/users/find", "Find or create a user", "write"),
        ("get", "/auth.revoke", "Revokes a token", "write"),
        ("get", "/pulls/{n}/merge", "Check if a pull request is merged", "read"),
        ("purge", "/cache", "The cache", "unknown"),
    ],
)
def test_effects(method, path, summary, effect):
    item = {"additionalOperations": {method: operation("_".join(summary.lower().split()), summary)}}
    assert tools(spec({path: item}))[0].effect == effect


def test_entities():
    album = record(
        "SimplifiedAlbumObject", id="string", name="string", artists=array(record("Artist", id="string", name="string"))
    )
    paging = [parameter("cursor"), parameter("request_id"), parameter("X-Api-Key", "header")]
    paths = {
        "/albums/{id}": {"get": operation("album", returns=album, parameters=[parameter("id", "path")])},
        "/artists/{artistID}": {"get": operation("artist", parameters=[parameter("artistID", "path")])},
        "/new": {"get": operation("new", returns=record(data=record(items=array(album))), parameters=paging)},
        "/counts": {"get": operation("counts", returns=array(record("Album", id="boolean")))},
    }
    contracts = {tool.name: tool.metadata.api_contract for tool in tools(spec(paths))}

    def fields(values):
        return {getattr(each, "path", None) or each.name: each.field for each in values if each.field}

    assert fields(contracts["album"].consumes) == {"id": "album.id"}
    assert fields(contracts["album"].produces) == {"artists[].id": "artist.id"}
    assert fields(contracts["new"].produces) == {
        "data.items[].id": "album.id",
        "data.items[].artists[].id": "artist.id",
    }
    assert [(each.role, each.field) for each in contracts["new"].consumes] == [
        ("context", None),
        ("context", None),
        ("auth", None),
    ]
    assert fields(contracts["counts"].produces) == {}


def test_a_key_named_for_its_role():
    folder = record(id="string", parent_id="string", owner_id="string")
    paths = {
        "/folders/{id}": {"get": operation("folder", returns=array(folder), parameters=[parameter("id", "path")])},
        "/users/{id}": {"get": operation("user", parameters=[parameter("id", "path")])},
    }
    assert tools(spec(paths))[0].metadata.api_contract.produces[2].field == "user.id"


def test_exports_rename_arguments_and_take_them_back():
    body = record(tags={"type": "object"}, **{"e-mail": "string"}) | {"required": ["e-mail"]}
    (tool,) = tools(
        spec({"/a": {"post": operation("a", parameters=[parameter("page[size]", kind="integer")], body=body)}})
    )
    strict = tool.export("openai-responses", strict=True)
    assert strict["parameters"]["required"] == ["page_size", "tags", "e_mail"]
    written = {"page_size": None, "tags": '{"a": 1}', "e_mail": "x"}
    jsonschema.validate(written, strict["parameters"])
    assert tool.restore_arguments(written) == {"tags": {"a": 1}, "e-mail": "x"}
    with pytest.raises(InputError, match="Unknown provider"):
        tool.export("acme")


def test_readiness_tells_a_good_spec_from_a_poor_one():
    (good,) = toolpath.inspect(SHOP)
    (poor,) = toolpath.inspect(spec({"/things/{thing_id}": {"get": {"responses": "none"}}}))
    assert (good.score, good.issues) == (100, [])
    assert poor.score < 30
    assert {"no_description", "no_producer", "no_output_schema", "invalid_openapi"} <= {
        issue.code for issue in poor.issues
    }
    assert all(issue.advice and issue.where for issue in poor.issues)
