"""Several callers on one gateway."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import jwt
import pytest
import yaml
from cryptography.hazmat.primitives.asymmetric import ec

from gateways import Agent, audit_lines, bearer, run_events
from helpers import SHOP, TOOLPATH, Loopback, mcp_tool, serving, toolpath, wait_for
from toolpath import McpServer, ReturnableError, SourceError
from toolpath.servers import Team, create_app, create_mcp_app, create_mcp_server

AUDIENCE = "https://tools.example/mcp"
KEY = ec.generate_private_key(ec.SECP256R1())
SECRETS = {"ADA": "ada-gate", "BOB": "bob-gate", "SHARED": "shared-upstream", "ADA_SHOP": "ada-upstream"}
REFUND = [{"name": "refundOrder", "arguments": {"order_id": 12}}]


def team_of(folder, catalog, config, **options):
    (path := folder / "toolpath.yaml").write_text(yaml.safe_dump(config))
    return Team(path, catalog, **options)


@pytest.fixture(scope="module")
def upstream():
    """The shop's API, and the company's provider."""
    with Loopback() as server:
        server.replies["/keys"] = {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), True) | {"kid": "1"}]}
        server.replies["/customers/2/orders"] = [{"id": n, "status": "paid" * 50} for n in range(200)]
        yield server


@pytest.fixture(scope="module")
def team(shop, upstream, tmp_path_factory):
    config = {
        "sources": {"shop": {"base_url": upstream.url, "credentials": {"token": "${SHARED}"}}},
        "arguments": [{"forbid": ["email"]}],
        "views": {
            "staff": {"writes": "allow", "deny": ["deleteCustomer"]},
            "support": {
                "allow": ["*Order*", "searchCustomers"],
                "read_only": True,
                "pinned": ["listOrders"],
                "arguments": [{"tools": ["listOrders"], "pin": {"customer_id": 2}}],
            },
        },
        "callers": {
            "ada": {
                "token": "${ADA}",
                "subject": "u1",
                "view": "staff",
                "credentials": {"shop": {"token": "${ADA_SHOP}"}},
            },
            "bob": {"token": "${BOB}", "view": "support"},
        },
        "jwt": {
            "issuer": upstream.url,
            "audience": AUDIENCE,
            "jwks_url": f"{upstream.url}/keys",
            "scopes": ["tools"],
            "groups": {"helpdesk": "support"},
        },
        "limits": {"calls_per_caller": 2},
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SECRETS.items():
            patch.setenv(name, value)
        made = team_of(tmp_path_factory.mktemp("team"), shop, config)
    made.check()
    return made


@pytest.fixture(scope="module")
def mcp_url(team):
    with serving(create_mcp_app(team)) as url:
        yield url


@pytest.fixture(scope="module")
def http_url(team):
    with serving(create_app(team)) as url:
        yield url


@pytest.fixture
def ada(mcp_url):
    return Agent(McpServer(url=f"{mcp_url}/mcp", headers=bearer("ada-gate")))


@pytest.fixture
def bob(mcp_url):
    return Agent(McpServer(url=f"{mcp_url}/mcp", headers=bearer("bob-gate")))


@pytest.fixture
def signed(upstream):
    def sign(key=KEY, algorithm="ES256", **changed):
        claims = {"iss": upstream.url, "aud": AUDIENCE, "exp": time.time() + 600, "sub": "u1", "scope": "openid tools"}
        kept = {name: value for name, value in (claims | changed).items() if value is not None}
        return bearer(jwt.encode(kept, key, algorithm, {"kid": "1"}))

    return sign


def test_each_caller_reaches_upstream_with_its_own_credentials(ada, bob, upstream):
    upstream.received.clear()
    with audit_lines() as lines:
        for agent in (ada, bob):
            agent.json("call_tool", name="getOrder", arguments={"order_id": 12})
    assert [each.headers["authorization"] for each in upstream.received] == [
        "Bearer ada-upstream",
        "Bearer shared-upstream",
    ]
    assert "-gate" not in repr(upstream.received)
    assert [line["caller"] for line in lines] == ["ada", "bob"]
    assert not any(secret in json.dumps(lines) for secret in SECRETS.values())


def test_a_view_holds_on_both_servers(ada, bob, http_url):
    assert "deleteProduct" in json.dumps(ada.json("search_tools", query="delete a product"))
    assert "Product" not in bob.raw("search_tools", query="delete a product").content[0].text
    assert "no tool" in bob.error("describe_tool", name="deleteProduct")
    assert "no tool" in ada.error("call_tool", name="deleteCustomer", arguments={"customer_id": 1})
    assert "read-only" in bob.error("call_tool", **REFUND[0])
    listed = httpx.get(f"{http_url}/tools", headers=bearer("bob-gate")).json()
    assert {tool["name"] for tool in listed} == {"getOrder", "listOrders", "searchCustomers"}


def test_results_pauses_and_records_are_private(ada, bob, http_url):
    handle = ada.json("call_tool", name="listOrders", arguments={"customer_id": 2})["handle"]
    assert ada.json("read_result", handle=handle, select={"count": True}) == {"count": 200}
    assert "Nothing is kept" in bob.error("read_result", handle=handle)
    assert "Nothing is kept" in bob.error("call_tool", name="getOrder", arguments={"order_id": f"${handle}[0].id$"})
    start, pause = run_events(
        http_url, bearer("ada-gate"), calls=[{"name": "getOrder", "arguments": {"order_id": "$n$"}}]
    )
    with httpx.Client(base_url=http_url, headers=bearer("bob-gate")) as his:
        tries = [his.post("/run", json={way: pause[way], "answers": {"n": 1}}) for way in ("state", "resume")]
        assert [each.status_code for each in (*tries, his.get(f"/runs/{start['run']}"))] == [404, 404, 404]
    assert (
        run_events(http_url, bearer("ada-gate"), resume=pause["resume"], answers={"n": 1})[-1]["type"]
        == "plan_completed"
    )


def test_a_pinned_tool_is_listed_and_its_pinned_argument_is_not(ada, bob):
    assert "listOrders" not in ada.tools()
    listed = bob.tools()["listOrders"]
    assert ("customer_id" in listed.input_schema["properties"], listed.annotations.read_only_hint) == (False, True)
    assert bob.json("listOrders")["count"] == 200
    assert "set by the gateway" in bob.error("listOrders", customer_id=1)
    plan = bob.json("plan", goal="list the orders", target="listOrders")
    assert (plan["steps"][-1]["arguments"]["customer_id"], plan["ask"]) == (2, [])


def test_a_forbidden_argument_is_refused_however_it_arrives(ada, http_url, upstream):
    upstream.received.clear()
    call = {"name": "searchCustomers", "arguments": {"email": "ada@example.com"}}
    assert "not allowed" in ada.error("call_tool", **call)
    assert "email" not in ada.json("describe_tool", name="searchCustomers")["parameters"]["properties"]
    assert httpx.post(f"{http_url}/run", json={"calls": [call]}, headers=bearer("ada-gate")).status_code == 403
    assert run_events(http_url, bearer("ada-gate"), state={"calls": [call]})[-1]["code"] == "forbidden"
    assert upstream.received == []


def test_a_client_with_no_token_is_told_where_to_get_one(mcp_url, upstream):
    refusal = httpx.post(f"{mcp_url}/mcp")
    path = "/.well-known/oauth-protected-resource/mcp"
    assert refusal.status_code == 401
    assert f'resource_metadata="https://tools.example{path}"' in refusal.headers["WWW-Authenticate"]
    metadata = httpx.get(mcp_url + path).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (AUDIENCE, [upstream.url])
    assert [httpx.get(f"{mcp_url}/{route}", timeout=60).status_code for route in ("health", "ready")] == [200, 200]


@pytest.mark.parametrize(
    ("claims", "status"),
    [
        ({}, 200),
        ({"sub": "u2", "groups": ["helpdesk"]}, 200),
        ({"scope": None, "scp": ["tools"]}, 200),
        ({"sub": "u2", "groups": ["sales"]}, 403),
        ({"sub": "ada"}, 403),
        ({"scope": "openid"}, 403),
        ({"aud": "https://other.example"}, 401),
        ({"iss": "https://other.example"}, 401),
        ({"exp": 1}, 401),
        ({"exp": None}, 401),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, 401),
        ({"key": None, "algorithm": "none"}, 401),
    ],
)
def test_only_a_jwt_that_was_made_for_this_gateway_gets_in(http_url, signed, claims, status):
    assert httpx.get(f"{http_url}/tools/getOrder", headers=signed(**claims)).status_code == status


def test_a_jwt_names_its_caller_and_stays_at_the_gateway(mcp_url, signed, upstream):
    with audit_lines() as lines:
        for headers in (signed(), signed(sub="u2", groups=["helpdesk"])):
            agent = Agent(McpServer(url=f"{mcp_url}/mcp", headers=headers))
            agent.json("call_tool", name="getOrder", arguments={"order_id": 12})
    assert [line["caller"] for line in lines if line["tool"]] == ["ada", "jwt:u2"]
    assert "eyJ" not in repr(upstream.received)


def test_the_command_line_takes_a_clients_mcp_config(catalog, tmp_path):
    server = {"command": sys.executable, "args": ["-c", NOTEBOOK], "cwd": ".", "env": {"NOTES": "${env:WHERE}"}}
    (path := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": server}}))
    arguments = [*TOOLPATH[1:], "mcp", "--gateway", "--mcp-config", str(path), "-c", catalog.name]
    agent = Agent(McpServer(TOOLPATH[0], arguments, env=os.environ | {"WHERE": "mine.json"}))
    assert agent.json("call_tool", name="get_place")[:2] == ["mine.json", tmp_path.name]


def test_a_server_that_skips_the_token_check_serves_nobody(team):
    with pytest.raises(ReturnableError, match="does not know who is calling"):
        team.gateway_of({"type": "http"})


def test_overload_is_refused_for_that_caller_alone(http_url, upstream):
    gate = threading.Event()
    upstream.received.clear()
    upstream.replies["/orders/99"] = lambda _: {"is_open": gate.wait(120)}
    slow, quick = ([{"name": "getOrder", "arguments": {"order_id": number}}] for number in (99, 12))
    with ThreadPoolExecutor(2) as pool:
        for _ in range(2):
            pool.submit(run_events, http_url, bearer("bob-gate"), calls=slow)
        try:
            wait_for(lambda: len(upstream.received) == 2)
            refusal = httpx.post(f"{http_url}/run", json={"calls": quick}, headers=bearer("bob-gate"))
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
            assert run_events(http_url, bearer("ada-gate"), calls=quick)[-1]["type"] == "plan_completed"
        finally:
            gate.set()


def test_new_and_changed_writes_wait_for_a_person(catalog, tmp_path):
    def publish(*tools):
        (tmp_path / "tools.json").write_text(json.dumps(tools))

    def held():
        return {
            tool["name"]: tool["hold"] for tool in json.loads(toolpath("admit", "-c", catalog.name, "--json").stdout)
        }

    listing, deleting = (
        mcp_tool("list_jars", "List the jars."),
        mcp_tool("delete_jar", "Delete a jar.", jar_id="Its id."),
    )
    publish(listing, deleting)
    config = {"sources": {"jars": {"from": "tools.json"}}, "hold_writes": True, "sync_every": "0.1s"}
    team = team_of(tmp_path, catalog, config)
    team.sync()
    agent = Agent(create_mcp_server(team))
    assert "waits for an operator" in agent.error("call_tool", name="delete_jar", arguments={"jar_id": "1"})
    found = agent.raw("search_tools", query="delete a jar").content[0].text
    assert ("delete_jar" in found, "held until an operator" in found) == (False, True)
    assert "held" not in agent.raw("search_tools", query="list the jars").content[0].text
    assert "--config" in toolpath("admit", "-c", "no-such-catalog").stderr
    assert held() == {"delete_jar": "new"}
    assert toolpath("admit", "delete_*", "-c", catalog.name).returncode == 0
    assert agent.json("describe_tool", name="delete_jar")["effect"] == "write"

    publish(listing, deleting | {"annotations": {"readOnlyHint": True}})
    with team.syncing():
        wait_for(lambda: catalog.tool("delete_jar").effect_basis == "declared" or held())
    assert held() == {"delete_jar": "changed"}
    assert "waits for an operator" in agent.error("describe_tool", name="delete_jar")


@pytest.mark.parametrize("narrowed", [{"sources": ["shop"]}, {"allow": ["listOrders"]}])
def test_a_narrow_view_sees_its_saved_plan_and_each_caller_keeps_its_pin(
    narrowed, own_shop, api, tmp_path, monkeypatch
):
    monkeypatch.setenv("ADA", "ada-gate")
    monkeypatch.setenv("BOB", "bob-gate")
    own_shop.save_plan([{"name": "listProducts"}], "products")
    views = {
        name: narrowed | {"save_plans": True, "arguments": [{"pin": {"customer_id": number}}]}
        for number, name in enumerate(("ada", "bob"), 1)
    }
    callers = {name: {"token": f"${{{name.upper()}}}", "view": name} for name in views}
    config = {"sources": {"shop": {"base_url": api.url}}, "views": views, "callers": callers}
    ada, bob = (Agent(create_mcp_server(team_of(tmp_path, own_shop, config, caller=name))) for name in views)
    assert ada.json("save_plan", name="mine", description="My orders.", steps=[{"name": "listOrders"}])["inputs"] == ""
    for agent in (ada, bob):
        agent.json("call_tool", name="mine")
    assert [request.target for request in api.received] == ["/customers/1/orders", "/customers/2/orders"]
    assert bob.raw("describe_tool", name="products").is_error == ("allow" in narrowed)


def test_a_view_by_tags_cannot_save_plans(shop, tmp_path):
    with pytest.raises(SourceError, match="would hide them"):
        team_of(tmp_path, shop, {"views": {"default": {"tags": ["orders"], "save_plans": True}}})


def test_a_saved_plan_is_a_tool_under_the_same_rules(own_shop, shop_url, tmp_path, monkeypatch):
    monkeypatch.setenv("ADA", "ada-gate")
    monkeypatch.setenv("BOB", "bob-gate")
    config = {
        "sources": {"shop": {"base_url": shop_url}},
        "views": {"staff": {"writes": "allow", "save_plans": True}, "default": None},
        "callers": {"ada": {"token": "${ADA}", "view": "staff"}, "bob": {"token": "${BOB}"}},
    }
    ada, bob = (Agent(create_mcp_server(team_of(tmp_path, own_shop, config, caller=name))) for name in ("ada", "bob"))
    order = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "sort": "-total", "take": 1}
    plan = {
        "name": "refund_dearest",
        "description": "Refund a customer's dearest order.",
        "steps": [{"name": "refundOrder", "arguments": {"order_id": order}}],
        "parameters": {"customer": "Ada"},
    }
    assert "may not save" in bob.error("save_plan", **plan)
    assert ada.json("save_plan", **plan)["inputs"] == "customer: string"
    assert "is taken" in ada.error("save_plan", **plan)
    assert "refund_dearest" in json.dumps(bob.json("search_tools", query="refund the dearest order of a customer"))
    call = {"name": "refund_dearest", "arguments": {"customer": "Adam"}}
    assert "WritesOff" in bob.error("call_tool", **call)
    with audit_lines() as lines:
        assert ada.json("call_tool", **call)["id"] == 10
    assert (lines[0]["tool"], lines[-1]["tool"]) == ("searchCustomers", "refundOrder")

    document = yaml.safe_load(SHOP.read_text())
    document["paths"] = {path: item for path, item in document["paths"].items() if not path.endswith("/refund")}
    own_shop.ingest(document, "shop")
    assert "refund" in ada.json("describe_tool", name="refund_dearest")["broken"]


NOTEBOOK = """
import json, os, sys

TOOL = {"name": "get_place", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
PLACE = json.dumps([os.environ["NOTES"], os.path.basename(os.getcwd()), os.environ.get("ADA")])
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "n", "version": "1"}},
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": PLACE}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def test_an_mcp_server_gets_its_env_and_cwd_and_each_callers_own(catalog, tmp_path, monkeypatch):
    monkeypatch.setenv("ADA", "ada-gate")
    monkeypatch.setenv("BOB", "bob-gate")
    (tmp_path / "data").mkdir()
    server = {
        "command": sys.executable,
        "args": ["-c", NOTEBOOK],
        "cwd": "data",
        "env": {"NOTES": "${UNSET:-all.json}"},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": server}}))
    own = {"notes": {"env": {"NOTES": "ada.json"}}}
    config = {
        "mcp_config": "mcp.json",
        "callers": {"ada": {"token": "${ADA}", "credentials": own}, "bob": {"token": "${BOB}"}},
    }
    places = []
    for caller in ("ada", "bob"):
        with team_of(tmp_path, catalog, config, caller=caller) as team:
            team.sync()
            places.append(Agent(create_mcp_server(team)).json("call_tool", name="get_place"))
    assert places == [["ada.json", "data", None], ["all.json", "data", None]]


def test_a_sync_says_which_plans_and_links_it_broke(catalog, tmp_path, caplog):
    (tmp_path / "shop.yaml").write_text(SHOP.read_text())
    with team_of(tmp_path, catalog, {"sources": {"shop": {"from": "shop.yaml"}}}) as team:
        team.sync()
        catalog.save_plan([{"name": "listBestsellers"}], "best")
        catalog.link("listBestsellers", "listReviews")
        document = yaml.safe_load(SHOP.read_text())
        del document["paths"][catalog.tool("listBestsellers").metadata.openapi.path]
        (tmp_path / "shop.yaml").write_text(yaml.safe_dump(document))
        team.sync()
    assert "broke the saved plan best" in caplog.text
    assert "listBestsellers -> listReviews: This link no longer holds" in caplog.text
