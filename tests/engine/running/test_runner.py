import sys

import httpx
import pytest

from helpers import FIXTURES
from toolpath import HttpExecutor, McpExecutor, McpServer, NotFoundError, PythonExecutor, RunState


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
    assert failure(finish("Delete all products")) == "binding/no_match"


def test_a_missing_field(shop, shop_url):
    end = shop.run(["a = getCurrentCustomer()", 'getOrder(order_id="$a.nope$")'], HttpExecutor(shop_url)).finish()
    assert (failure(end), end.step, end.results["a"]["id"]) == ("binding/missing_field", 1, 2)


def test_a_dry_run_sends_nothing(shop, api):
    events = list(shop.run(shop.plan("Show the orders of the customer Ada"), HttpExecutor(api.url), dry_run=True))
    assert (events[1].request["url"], events[-1].dry_run, api.received) == (f"{api.url}/customers?query=Ada", True, [])


def test_a_restriction_holds_for_runs(shop, api):
    with pytest.raises(NotFoundError):
        shop.restrict(read_only=True).run("deleteProduct(product_id=1)", HttpExecutor(api.url), approve=True)


async def get_balance(customer_id: str) -> dict:
    """Get a customer's account balance."""
    return {"customer": customer_id, "balance": 7}


def test_a_plan_runs_across_an_mcp_server_and_a_python_tool(catalog):
    server = McpServer(sys.executable, [str(FIXTURES / "crm_server.py")])
    catalog.ingest([get_balance], name="billing")
    catalog.ingest(server)
    catalog.apply_map({"billing": {"parameters": {"customer_id": {"is": "crm/customer.id"}}}})
    with McpExecutor(server) as crm:
        executors = {"crm": crm, "billing": PythonExecutor(get_balance)}
        assert catalog.run(catalog.plan("What is the balance of the customer Ada?"), executors).finish().result == {
            "customer": "c-ada",
            "balance": 7,
        }
        assert failure(catalog.run('find_customer(name="Nobody")', executors).finish()) == "api/tool_error"
