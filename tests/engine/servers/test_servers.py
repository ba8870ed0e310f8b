import asyncio
import json
import os
import subprocess
import sys

import httpx
import pytest
from mcp import Client

from helpers import TOOLPATH, free_port, is_listening, serving, toolpath, wait_for
from toolpath import Catalog, HttpExecutor, McpServer, inspect
from toolpath.servers import create_app, create_mcp_server
from toolpath_ingest.readers.mcp.client import connect


def ask(server, *calls):
    """The tools that a server lists, and (is_error, text) for each call."""

    async def talk():
        async with connect(server) if isinstance(server, McpServer) else Client(server) as client:
            results = [await client.call_tool(name, arguments) for name, arguments in calls]
            return [tool.name for tool in (await client.list_tools()).tools], [
                (r.is_error, r.content[0].text) for r in results
            ]

    return asyncio.run(talk())


def test_mcp_over_stdio(shop):
    server = McpServer(TOOLPATH[0], [*TOOLPATH[1:], "mcp", "--catalog", shop.name], env=dict(os.environ))
    listed, answers = ask(
        server,
        ("search_tools", {"query": "refund an order"}),
        ("describe_tool", {"name": "createOrder"}),
        ("plan", {"goal": "List my orders"}),
        ("refract", {"calls": [{"name": "getOrdr", "arguments": {"order_id": 1}}]}),
    )
    search, described, plan, repair = (json.loads(text) for _, text in answers)
    assert listed == ["search_tools", "describe_tool", "plan", "refract"]
    assert (search[0]["name"], search[0]["inputs"]) == ("refundOrder", "order_id: integer (order)")
    assert "shipping" in described["parameters"]["properties"]
    assert ([step["name"] for step in plan["steps"]], repair["calls"][0]["name"]) == (
        ["getCurrentCustomer", "listOrders"],
        "getOrder",
    )


def test_mcp_over_http_with_a_token(shop):
    port = free_port()
    command = [*TOOLPATH, "mcp", "--http", "--port", str(port), "--catalog", shop.name]
    with subprocess.Popen(command, env=os.environ | {"TOOLPATH_TOKEN": "t"}, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port))
            url = f"http://127.0.0.1:{port}/mcp"
            assert httpx.post(url).status_code == 401
            _, [(_, text)] = ask(
                McpServer(url=url, headers={"Authorization": "Bearer t"}), ("search_tools", {"query": "refund"})
            )
            assert "refundOrder" in text
        finally:
            process.kill()


def test_the_gateway(shop, shop_url):
    steps = [step.model_dump(include={"name", "arguments", "label"}) for step in shop.plan("List my orders").steps]
    refund = ("call_tool", {"name": "refundOrder", "arguments": {"order_id": 12}})
    _, answers = ask(
        create_mcp_server(shop, executor=HttpExecutor(shop_url)),
        ("run_plan", {"steps": steps}),
        ("call_tool", {"name": "getOrder", "arguments": {"orderId": 12}}),
        ("call_tool", {"name": "getOrder", "arguments": {"order_id": 99}}),
        refund,
    )
    assert [is_error for is_error, _ in answers] == [False, True, True, True]
    for (_, text), part in zip(
        answers, ['"total":42.0', "Try instead: getOrder(order_id=12)", "api/not_found", "WritesOff"], strict=True
    ):
        assert part in text
    assert (
        "refunded" in ask(create_mcp_server(shop, executor=HttpExecutor(shop_url), allow_writes=True), refund)[1][0][1]
    )


def test_an_allow_list_and_a_budget_hold_through_every_tool(shop, api):
    server = create_mcp_server(shop.restrict(allow=["listOrders"]), executor=HttpExecutor(api.url), max_tokens=150)
    _, answers = ask(
        server,
        ("search_tools", {"query": "orders of the customer Ada"}),
        ("plan", {"goal": "orders of the customer Ada"}),
        ("refract", {"calls": [{"name": "listOrders"}], "query": "orders of the customer Ada"}),
        ("refract", {"calls": [{"name": "searchCustomer"}]}),
        ("describe_tool", {"name": "GET /me"}),
        ("call_tool", {"name": "GET /me"}),
        ("run_plan", {"steps": [{"name": "GET /me"}]}),
    )
    assert not any(name in text for _, text in answers for name in ("searchCustomers", "getCurrentCustomer"))
    assert (max(len(text) for _, text in answers) <= 500, api.received) == (True, [])


@pytest.fixture(scope="module")
def service(shop):
    with serving(create_app(shop)) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


def test_the_routes(service):
    prompt = {"prompt": "refund Ada's last order"}
    assert service.get("/health").status_code == service.get("/ready").status_code == 200
    assert service.post("/search", json=prompt).json()[0]["tool"]["name"] == "refundOrder"
    assert service.post("/select", json=prompt | {"proposed": "getOrder"}).json()["overridden"] is True
    assert len(service.post("/plan", json=prompt).json()["steps"]) == 3
    assert service.post("/refract", json={"calls": [{"name": "getOrder"}]}).json()["report"]["determination"] is False
    assert service.get("/tools/GET /me").json()["name"] == "getCurrentCustomer"
    assert service.get("/tools/nope").status_code == 404
    assert service.post("/run", json={"calls": [{"name": "listProducts"}]}).status_code == 400


def test_guards(service, shop):
    assert service.get("/tools", headers={"Host": "rebound.example"}).status_code == 421
    assert service.get("/tools", headers={"Origin": "https://page.example"}).status_code == 403
    assert service.post("/search", json={"prompt": "x" * 2_000_000}).status_code == 413
    with serving(create_app(shop, token="t")) as url:
        logins = ("Bearer x", "Bearer T", "Bearer t", "bearer t")
        statuses = [httpx.get(f"{url}/tools", headers={"Authorization": each}).status_code for each in logins]
        assert statuses == [401, 401, 200, 200]
    refused = toolpath("serve", "--host", "0.0.0.0")
    assert (refused.returncode, "needs a token" in refused.stderr) == (1, True)


def test_an_outage_is_a_503():
    with serving(create_app(Catalog(uri=f"bolt://127.0.0.1:{free_port()}"))) as url:
        assert [httpx.get(f"{url}/{route}").status_code for route in ("health", "ready", "tools")] == [200, 503, 503]


def test_runner_events_stream_and_resume_on_any_replica(shop, shop_url):
    def events(body):
        with serving(create_app(shop, executor=HttpExecutor(shop_url), allow_writes=True)) as url:
            text = httpx.post(f"{url}/run", json=body).text
        return [json.loads(line.removeprefix("data: ")) for line in text.splitlines() if line.startswith("data: ")]

    pause = events({"calls": shop.plan("refund Ada's last order").model_dump()["steps"]})[-1]
    assert events({"state": pause["state"], "answers": {pause["question"]: True}})[-1]["result"]["status"] == "refunded"


def test_its_own_document_is_ready(service, catalog):
    url = str(service.base_url.join("/openapi.json"))
    (report,) = inspect(url)
    # No tool that takes SQL is guessed to read, and a sign-in has no key but its source.
    assert {each.where.split("/")[1] for each in report.issues} <= {"query", "sign-ins"}
    assert catalog.ingest(url).tools == 21


def test_schemathesis_finds_no_server_error(service, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", str(service.base_url.join("/openapi.json"))]
    options = ["--checks", "not_a_server_error", "--max-examples", "25", "--seed", "1", "--phases", "coverage,fuzzing"]
    options += ["--request-timeout", "60"]  # Neo4j plans a query anew for other types of parameter, which takes seconds
    done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Tested: 21" in done.stdout) == (0, True), done.stdout
