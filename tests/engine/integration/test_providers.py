import json
from types import SimpleNamespace

import jsonschema
import pytest

from toolpath import Call, LimitError, ToolSchema
from toolpath.integration import providers
from toolpath.integration.teaching import admitting_finds
from toolpath.query.finds import KEYS
from toolpath_ingest.model.map import ParameterFacts

LAST_ORDER = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "sort": "-created", "take": 1}


def many(count):
    return [ToolSchema(name=f"t{number}", operation=f"t{number}") for number in range(count)]


def test_gemini_gets_its_declarations_in_one_tool():
    (tool,) = providers.tools_for(many(2), "gemini")
    assert [each["name"] for each in tool["function_declarations"]] == ["t0", "t1"]
    assert providers.tools_for([], "gemini") == []
    with pytest.raises(LimitError, match="512"):
        providers.tools_for(many(513), "gemini")


@pytest.mark.parametrize(
    "response",
    [
        {"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}}]},
        {"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]},
        {"candidates": [{"finishReason": "SAFETY", "index": 0}]},
        {"promptFeedback": {"blockReason": "SAFETY"}},
        SimpleNamespace(candidates=[SimpleNamespace(content=None, finish_reason="SAFETY")], prompt_feedback=None),
    ],
)
def test_a_gemini_response_without_calls(shop, response):
    assert providers.calls_from(response, shop) == []


def test_a_gemini_call_beside_an_empty_text(shop):
    parts = [{"text": ""}, {"functionCall": {"name": "getOrder", "args": {"order_id": 12}}}]
    response = {"candidates": [{"content": {"role": "model", "parts": parts}}]}
    assert providers.calls_from(response, shop) == [Call(name="getOrder", arguments={"order_id": 12})]


def test_anthropic_gets_no_more_tools_than_it_takes(shop):
    assert len(providers.anthropic_tools(SimpleNamespace(tools=lambda: many(9_999)))) == 10_000
    with pytest.raises(LimitError, match="10,000"):
        providers.anthropic_tools(SimpleNamespace(tools=lambda: many(10_000)))
    found = providers.anthropic_tools(shop, found=["getOrder", "getOrder"])
    assert [tool["name"] for tool in found] == ["search_tools", "getOrder"]


def test_an_export_admits_a_find_on_request(shop):
    def schema(**options):
        return providers.tools_for([shop.tool("getOrder")], "anthropic", **options)[0]["input_schema"]

    for value in (12, LAST_ORDER):
        jsonschema.validate({"order_id": value}, schema(finds=True))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"order_id": LAST_ORDER}, schema())


def test_a_find_survives_strict_mode(shop):
    (exported,) = providers.tools_for([shop.tool("getOrder")], "openai-responses", strict=True, finds=True)
    unused = dict.fromkeys(KEYS)
    written = {"order_id": unused | LAST_ORDER | {"of": json.dumps(LAST_ORDER["of"])}}
    jsonschema.validate(written, exported["parameters"])
    (call,) = providers.calls_from([{"name": "getOrder", "arguments": json.dumps(written)}], shop)
    assert call.arguments == {"order_id": LAST_ORDER}


def test_a_find_is_admitted_in_a_nested_list():
    data = {"type": "object", "properties": {"projects": {"type": "array", "items": {"type": "string"}}}}
    tool = ToolSchema(name="a", operation="a", parameters={"type": "object", "properties": {"data": data}})
    tool.metadata.facts.parameters = {"data.projects": ParameterFacts(is_=["asana/project.gid"])}
    for projects in ({"find": "project", "take": "all"}, ["1", {"find": "project", "name": "Roof"}]):
        jsonschema.validate({"data": {"projects": projects}}, admitting_finds(tool).parameters)
    assert "anyOf" not in json.dumps(tool.parameters)
