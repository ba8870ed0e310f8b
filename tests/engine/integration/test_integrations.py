import asyncio
import json

import jsonschema
import pytest
from anthropic.types import ToolParam, ToolResultBlockParam, ToolUseBlock
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from openai.types.chat import ChatCompletion, ChatCompletionFunctionToolParam
from openai.types.responses import ResponseToolSearchCall, ResponseToolSearchOutputItemParamParam, ToolSearchToolParam
from pydantic import TypeAdapter
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from helpers import SHOP, mcp_tool, operation, record, spec
from toolpath import Call, HttpExecutor
from toolpath.integration import providers
from toolpath.integration.langchain import ToolpathMiddleware, langchain_tools
from toolpath.integration.pydantic_ai import ToolpathToolset

PROMPT = "What is the status of order 12?"


def test_openai(shop):
    TypeAdapter(ToolSearchToolParam).validate_python(providers.openai_search_tool())
    TypeAdapter(list[ChatCompletionFunctionToolParam]).validate_python(
        providers.tools_for(shop.search(PROMPT), "openai", strict=True)
    )
    call = ResponseToolSearchCall(
        id="1",
        call_id="c",
        arguments={"query": PROMPT},
        execution="client",
        status="completed",
        type="tool_search_call",
    )
    adapter = TypeAdapter(ResponseToolSearchOutputItemParamParam)
    output = adapter.validate_python(providers.openai_search_output(call, shop))
    assert (output["call_id"], "getOrder" in [tool["name"] for tool in output["tools"]]) == ("c", True)


def test_calls_come_back_from_a_response(shop):
    def response(**message):
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
        return ChatCompletion(id="1", created=0, model="m", object="chat.completion", choices=[choice])

    function = {"name": "searchCustomers", "arguments": '{"query": "$a$", "email": null}'}
    calls = providers.calls_from(response(tool_calls=[{"id": "1", "type": "function", "function": function}]), shop)
    assert calls == [Call(name="searchCustomers", arguments={"query": "\\$a\\$"})]
    assert providers.calls_from(response(content="Hello."), shop) == []


def test_anthropic(shop):
    tools = TypeAdapter(list[ToolParam]).validate_python(providers.anthropic_tools(shop))
    assert [tool.get("defer_loading", False) for tool in tools] == [False] + [True] * 12
    use = ToolUseBlock(id="u", name=tools[0]["name"], input={"query": PROMPT}, type="tool_use")
    adapter = TypeAdapter(ToolResultBlockParam)
    result = adapter.validate_python(providers.anthropic_search_result(use, shop))
    assert {"type": "tool_reference", "tool_name": "getOrder"} in list(result["content"])


@pytest.fixture(scope="module")
def crowd(new_catalog):
    """The shop among 874 tools."""
    nouns = "ticket invoice server branch playlist sensor patient flight lesson recipe badge tunnel".split()
    paths = {
        f"/{nouns[n % 12]}{n}": {"get": operation(f"get_{nouns[n % 12]}_{n}", f"Get the status of {nouns[n % 12]} {n}")}
        for n in range(862)
    }
    return new_catalog(SHOP, spec(paths))


@pytest.mark.parametrize("is_async", [False, True])
def test_a_langchain_agent(crowd, shop_url, is_async):
    offered = []

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            offered.append([tool.name for tool in tools])
            return self

    script = [AIMessage("", tool_calls=[{"name": "getOrder", "args": {"order_id": 12}, "id": "1"}]), AIMessage("Done.")]
    tools = [tool for tool in langchain_tools(crowd, HttpExecutor(shop_url)) if tool.name != "listOrders"]
    agent = create_agent(Scripted(messages=iter(script)), tools, middleware=[ToolpathMiddleware(crowd)])
    question = {"messages": [("user", PROMPT)]}
    answer = asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question)
    assert json.loads(answer["messages"][2].content)["total"] == 42
    assert (len(tools), len(offered[0]), "getOrder" in offered[0], "listOrders" in offered[0]) == (873, 8, True, False)


def test_a_pydantic_ai_agent(crowd, shop_url):
    def scripted(messages, info):
        offered = [tool.name for tool in info.function_tools]
        assert ("getOrder" in offered, "listOrders" in offered, len(offered) <= 8) == (True, False, True)
        if len(messages) < 5:  # a wrong call, then the one that the retry prompt suggests
            return ModelResponse([ToolCallPart("getOrder", {"orderId" if len(messages) == 1 else "order_id": 12})])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    toolset = ToolpathToolset(crowd, HttpExecutor(shop_url)).filtered(lambda _, tool: tool.name != "listOrders")
    assert json.loads(Agent(FunctionModel(scripted), toolsets=[toolset]).run_sync(PROMPT).output)["total"] == 42


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain_passes_on_arguments_that_it_has_names_for(catalog, is_async):
    names = ["config", "self", "run_manager", "callbacks", "func", "args", "kwargs", "state", "runtime"]
    catalog.ingest([mcp_tool("echo", "Echo the settings.", **dict.fromkeys(names, "A setting."))])
    arguments = {name: name.upper() for name in names}
    tools = langchain_tools(catalog, lambda _, given: given, allow_writes=True)
    assert [*convert_to_openai_tool(tools[0])["function"]["parameters"]["properties"]] == names
    agent = create_agent(calling("echo", arguments), tools)
    question = {"messages": [("user", "Echo them.")]}
    answer = asyncio.run(agent.ainvoke(question)) if is_async else agent.invoke(question)
    assert json.loads(answer["messages"][2].content) == arguments


def calling(name, arguments, heard=None):
    """A LangChain model that makes one call. `heard` gets the messages of each request."""

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def invoke(self, messages, *rest, **options):
            if heard is not None:
                heard.append(messages)
            return super().invoke(messages, *rest, **options)

    call = AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "1"}])
    return Scripted(messages=iter([call, AIMessage("Done.")]))


ADA = {"customer_id": {"find": "customer", "name": "Ada"}}


def test_a_langchain_agent_passes_a_find(shop, shop_url):
    tools, heard = langchain_tools(shop, HttpExecutor(shop_url)), []
    jsonschema.validate(ADA, next(tool.args_schema for tool in tools if tool.name == "listOrders"))
    model = calling("listOrders", ADA, heard)
    agent = create_agent(model, tools, system_prompt="Be brief.", middleware=[ToolpathMiddleware(shop)])
    answer = agent.invoke({"messages": [("user", "List the orders of the customer Ada")]})
    assert [order["id"] for order in json.loads(answer["messages"][2].content)] == [12, 11]
    assert [messages[0].content for messages in heard] == [f"Be brief.\n\n{providers.FINDS_GUIDE}"] * 2


def test_a_pydantic_ai_agent_passes_a_find(shop, shop_url):
    def scripted(messages, info):
        schemas = {tool.name: tool.parameters_json_schema for tool in info.function_tools}
        jsonschema.validate(ADA, schemas["listOrders"])
        assert providers.FINDS_GUIDE in info.instructions
        if len(messages) == 1:
            return ModelResponse([ToolCallPart("listOrders", ADA)])
        return ModelResponse([TextPart(messages[-1].parts[0].content)])

    agent = Agent(FunctionModel(scripted), toolsets=[ToolpathToolset(shop, HttpExecutor(shop_url))])
    orders = json.loads(agent.run_sync("List the orders of the customer Ada").output)
    assert [order["id"] for order in orders] == [12, 11]


def test_an_agent_clears_a_field(catalog, api):
    body = record(due={"type": "string", "nullable": True}, title="string")
    catalog.ingest(spec({"/task": {"patch": operation("updateTask", body=body)}}))
    (tool,) = langchain_tools(catalog, HttpExecutor(api.url), allow_writes=True)
    tool.invoke({"due": None})
    assert json.loads(api.received[0].body) == {"due": None}


def by_langchain(catalog, executor, **options):
    (tool,) = langchain_tools(catalog, executor, **options)
    return tool.invoke({})


def by_pydantic_ai(catalog, executor, **options):
    def scripted(messages, _):
        return ModelResponse(
            [TextPart(messages[-1].parts[0].content) if messages[1:] else ToolCallPart("get_inbox", {})]
        )

    agent = Agent(FunctionModel(scripted), toolsets=[ToolpathToolset(catalog, executor, **options)])
    return agent.run_sync("Get the inbox").output


@pytest.mark.parametrize("call", [by_langchain, by_pydantic_ai])
def test_a_guessed_read_waits_for_its_confirmation_where_writes_are_off(catalog, call):
    def executor(*_):
        return "3 mails"

    catalog.ingest([mcp_tool("get_inbox", "Get the inbox.")])
    assert "only guessed to read" in call(catalog, executor)
    assert "only guessed to read" in call(catalog.restrict(read_only=True), executor, allow_writes=True)
    assert "3 mails" in call(catalog, executor, allow_writes=True)
    catalog.set_effect("get_inbox", "read")
    assert "3 mails" in call(catalog, executor)
