import json
import sys

import httpx
import pytest

from helpers import FIXTURES, Loopback, array, operation, parameter, record, spec
from toolpath import AuthProfile, HttpExecutor, McpExecutor, McpServer, NotFoundError, PythonExecutor, RunState


def types(run):
    return [event.type for event in run]


def failure(end):
    assert end.type == "plan_failed", end
    return f"{end.stage}/{end.code}"


def test_an_exact_name_beats_the_first_result(shop, shop_url):
    run = shop.run(shop.plan("Show the orders of the customer Ada"), HttpExecutor(shop_url))
    assert types(run) == ["plan_started", *["step_started", "step_completed"] * 2, "plan_completed"]
    assert [order["id"] for order in run.last.result] == [12, 11]


def test_a_run_pauses_for_a_choice_and_approval_and_repeats_nothing(shop, shop_url):
    run = shop.run(shop.plan("refund Ada's broken order"), HttpExecutor(shop_url))
    assert (run.finish().reason, [order["id"] for order in run.last.options]) == ("choice", [12, 11])
    pause = run.resume(1).finish()
    assert (pause.reason, pause.options[0]["arguments"]) == ("approval", {"order_id": 11})
    saved = RunState.model_validate_json(pause.state.model_dump_json())
    resumed = shop.run(saved, HttpExecutor(shop_url), answers={pause.question: True})
    assert types(resumed).count("step_started") == 1
    assert [httpx.get(f"{shop_url}/orders/{key}").json()["status"] for key in (11, 12)] == ["refunded", "paid"]
    assert failure(run.resume(False).finish()) == "request/not_approved"


def test_a_slot(shop, shop_url):
    run = shop.run(shop.plan("Place an order of product 3 for customer 2"), HttpExecutor(shop_url), approve=True)
    assert (run.finish().question, run.last.options) == ("shipping", ["standard", "express"])
    assert run.resume("express").finish().result["total"] == 15


def test_a_filter_follows_pages_and_each_takes_them_all(shop, shop_url):
    def finish(goal):
        return shop.run(shop.plan(goal), HttpExecutor(shop_url), approve=True).finish()

    assert finish("Delete the product Strainer").type == "plan_completed"
    assert failure(finish("Delete the product Strainer")) == "binding/no_match"
    assert len(finish("Delete all products").result) == 4
    assert failure(finish("Delete all products")) == "binding/empty_list"


def test_a_missing_field(shop, shop_url):
    end = shop.run(["a = getCurrentCustomer()", 'getOrder(order_id="$a.nope$")'], HttpExecutor(shop_url)).finish()
    assert (failure(end), end.step, end.results["a"]["id"]) == ("binding/missing_field", 1, 2)


def test_a_dry_run_sends_nothing(shop, api):
    events = list(shop.run(shop.plan("Show the orders of the customer Ada"), HttpExecutor(api.url), dry_run=True))
    assert (events[1].request["url"], events[-1].dry_run, api.received) == (f"{api.url}/customers?query=Ada", True, [])


def test_a_restriction_holds_for_runs(shop, api):
    with pytest.raises(NotFoundError):
        shop.restrict(read_only=True).run("deleteProduct(product_id=1)", HttpExecutor(api.url), approve=True)


@pytest.fixture(scope="module")
def vault(new_catalog):
    schemes = {
        "key": {"type": "apiKey", "in": "header", "name": "X-Key"},
        "queryKey": {"type": "apiKey", "in": "query", "name": "key"},
        "basic": {"type": "http", "scheme": "basic"},
        "bearer": {"type": "http", "scheme": "bearer"},
        "session": {"type": "apiKey", "in": "cookie", "name": "sid"},
        "oauth": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {}}}},
    }
    paths = {f"/{name}": {"get": operation(name, security=[{name: []}])} for name in schemes}
    paths["/files/{name}"] = {
        "get": operation("read", parameters=[parameter("name", "path")]),
        "put": operation("write", parameters=[parameter("name", "path")]),
    }
    paths["/list"] = {"get": operation("list", returns=array(record(name="string")), parameters=[parameter("marker")])}
    catalog = new_catalog()
    catalog.ingest(spec(paths, components={"securitySchemes": schemes}), name="vault")
    return catalog


@pytest.fixture
def call(vault, api):
    return lambda text, auth=None, **options: vault.run(
        text, HttpExecutor(api.url, auth, **options), approve=True
    ).finish()


@pytest.mark.parametrize(
    ("tool", "profile", "header", "value"),
    [
        ("key", AuthProfile(api_key="k"), "x-key", "k"),
        ("key", AuthProfile(headers=lambda: {"X-Key": "live"}), "x-key", "live"),
        ("basic", AuthProfile(username="a", password="b"), "authorization", "Basic YTpi"),
        ("bearer", AuthProfile(token="t"), "authorization", "Bearer t"),
        ("session", AuthProfile(cookies={"sid": "s"}), "cookie", "sid=s"),
        ("oauth", AuthProfile(client_id="a", client_secret="b"), "authorization", "Bearer granted"),
    ],
)
def test_auth(call, api, tool, profile, header, value):
    api.replies["/token"] = {"access_token": "granted"}
    assert call(f"{tool}()", profile).type == "plan_completed"
    assert api.received[-1].headers[header] == value


def test_the_preflight_names_what_is_missing(call, api, monkeypatch):
    end = call(['read(name="a")', "bearer()"])
    assert (failure(end), "TOOLPATH_VAULT_TOKEN" in end.message, api.received) == ("auth/missing_credentials", True, [])
    monkeypatch.setenv("TOOLPATH_VAULT_TOKEN", "t")
    assert call("bearer()").type == "plan_completed"


def test_credentials_stay_with_their_host_and_out_of_messages(call, api):
    with Loopback() as elsewhere:
        api.replies["/key"] = (302, "", {"Location": f"{elsewhere.url}/x"})
        call("key()", AuthProfile(api_key="hunter2", cookies={"a": "hunter2"}))
        assert len(elsewhere.received) == 1
        assert "hunter2" not in repr(elsewhere.received)
    api.replies["/queryKey"] = lambda request: (401, f"bad {request.target}", {})
    end = call("queryKey()", AuthProfile(api_key="hunter2"))
    assert (failure(end), "hunter2" in end.model_dump_json()) == ("auth/unauthorized", False)


@pytest.mark.parametrize("name", ["..", "../admin", "a/../../b", ".", ""])
def test_an_argument_cannot_climb_the_path(call, api, name):
    assert (failure(call(f"read(name={json.dumps(name)})")), api.received) == ("request/unsafe_argument", [])


def test_path_escaping(call, api):
    call('read(name="//a@b?c#d")')
    assert api.received[0].target == "/files/%2F%2Fa%40b%3Fc%23d"


@pytest.mark.parametrize(
    ("tool", "reply", "requests", "outcome"),
    [
        ("read", (503, "", {"Retry-After": "0"}), 3, "api/server_error"),
        ("read", (429, "", {"Retry-After": "9999"}), 1, "api/rate_limited"),
        ("read", (400, "", {}), 1, "request/rejected"),
        ("read", "x" * 2000, 1, "api/response_too_large"),
        ("write", (503, "", {"Retry-After": "0"}), 1, "api/server_error"),
        ("write", (429, "", {"Retry-After": "0"}), 3, "api/rate_limited"),
        ("write", (302, "", {"Location": "/login"}), 1, "api/redirected"),
        ("write", None, 1, "request/connection"),
    ],
)
def test_failures_and_retries(call, api, tool, reply, requests, outcome):
    api.replies["/files/a"] = reply
    assert (failure(call(f'{tool}(name="a")', max_bytes=1000)), len(api.received)) == (outcome, requests)


def test_a_second_match_on_a_later_page_stops_a_write(call, api):
    def page(request):
        return (
            [{"name": "a", "n": 2}]
            if "marker" in request.target
            else (200, [{"name": "a", "n": 1}], {"Link": '</list?marker=m>; rel="next"'})
        )

    api.replies["/list"] = page
    assert len(call(["l = list()", """write(name='$l[?name=="a"].n$')"""]).options) == 2


def test_one_base_url_is_refused_for_two_sources(catalog, api):
    for name in "ab":
        catalog.ingest(spec({f"/{name}": {"get": operation(name)}}), name=name)
    assert failure(catalog.run(["a()", "b()"], HttpExecutor(api.url)).finish()) == "request/several_sources"
    catalog.run(["a()", "b()"], HttpExecutor({"a": f"{api.url}/1", "b": f"{api.url}/2"})).finish()
    assert [request.target for request in api.received] == ["/1/a", "/2/b"]


async def get_balance(customer_id: str) -> dict:
    """Get a customer's account balance."""
    return {"customer": customer_id, "balance": 7}


def test_a_plan_runs_across_an_mcp_server_and_a_python_tool(catalog):
    server = McpServer(sys.executable, [str(FIXTURES / "crm_server.py")])
    catalog.ingest([get_balance], name="billing")
    catalog.ingest(server)
    with McpExecutor(server) as crm:
        executors = {"crm": crm, "billing": PythonExecutor(get_balance)}
        assert catalog.run(catalog.plan("What is the balance of the customer Ada?"), executors).finish().result == {
            "customer": "c-ada",
            "balance": 7,
        }
        assert failure(catalog.run('find_customer(name="Nobody")', executors).finish()) == "api/tool_error"
