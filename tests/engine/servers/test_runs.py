"""Runs over HTTP: pauses, clients that leave, and load."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from gateways import audit_lines, run_events
from helpers import serving, wait_for
from toolpath import Catalog, HttpExecutor
from toolpath.servers import create_app

REFUND = [
    {"name": "getOrder", "arguments": {"order_id": 12}, "label": "order"},
    {"name": "refundOrder", "arguments": {"order_id": "$order.id$"}},
]


class Upstream:
    """Answers once `gate` is open."""

    def __init__(self, padding=0):
        self.called, self.gate, self._padding = [], threading.Event(), padding
        self.gate.set()

    def __call__(self, tool, arguments):
        self.called.append(tool.name)
        assert self.gate.wait(120)
        return {"id": arguments.get("order_id"), "notes": "n" * self._padding}


@pytest.mark.parametrize("way", ["state", "resume"])
def test_a_large_pause_resumes_and_only_once(shop, way):
    upstream = Upstream(padding=1_500_000)
    with serving(create_app(shop, executor=upstream, allow_writes=True)) as url:
        pause = run_events(url, calls=REFUND)[-1]
        answers = {pause["question"]: True}
        assert run_events(url, answers=answers, **{way: pause[way]})[-1]["type"] == "plan_completed"
        assert run_events(url, answers=answers, state=pause["state"])[-1]["code"] == "already_resumed"
    assert upstream.called == ["getOrder", "refundOrder"]


def test_finds_are_resolved_checked_and_run(shop, shop_url):
    def refund(**more):
        order = {"find": "order", "of": {"find": "customer", "name": "Ada"}, "sort": "-total", "take": 1, **more}
        return {"calls": [{"name": "refundOrder", "arguments": {"order_id": order}}]}

    with serving(create_app(shop, executor=HttpExecutor(shop_url), allow_writes=True)) as url:
        plan = httpx.post(f"{url}/resolve", json=refund(), timeout=60).json()
        assert [step["name"] for step in plan["steps"]] == ["searchCustomers", "listOrders", "refundOrder"]
        assert httpx.post(f"{url}/refract", json=refund(), timeout=60).json()["report"]["determination"] is True
        for route in ("resolve", "run"):
            unbound = httpx.post(f"{url}/{route}", json=refund(where={"colour": "red"}), timeout=60)
            assert (unbound.status_code, "status" in unbound.json()["message"]) == (400, True)
        pause = run_events(url, **refund())[-1]
        done = run_events(url, resume=pause["resume"], answers={pause["question"]: True})[-1]
    assert (done["result"]["id"], done["result"]["status"]) == (12, "refunded")


def test_no_answer_approves_a_write_where_writes_are_off(shop):
    upstream = Upstream()
    with serving(create_app(shop, executor=upstream)) as url, audit_lines() as lines:
        assert run_events(url, calls=REFUND, answers={"approve:1": True})[-1]["code"] == "not_approved"
    assert upstream.called == ["getOrder"]
    assert [line["outcome"] for line in lines] == ["ok", "request/not_approved"]


def test_a_client_that_leaves_stops_the_run_and_leaves_a_record(shop, caplog):
    upstream, closed = Upstream(), threading.Event()
    upstream.gate.clear()
    app = create_app(shop, executor=upstream, allow_writes=True)

    async def watched(scope, receive, send):
        await app(scope, receive, send)
        if scope.get("path") == "/run":
            closed.set()

    calls = [{"name": "refundOrder", "arguments": {"order_id": number}} for number in (11, 12)]
    body = {"calls": calls, "answers": {"approve:0": True, "approve:1": True}}
    with serving(watched) as url, audit_lines() as lines:
        with httpx.stream("POST", f"{url}/run", json=body, timeout=60) as response:
            run = response.headers["Toolpath-Run"]
            wait_for(lambda: upstream.called)
        assert closed.wait(60)
        upstream.gate.set()
        wait_for(lambda: "disconnected. Status: stopped" in caplog.text)
        record = httpx.get(f"{url}/runs/{run}").json()
        assert httpx.get(f"{url}/runs").json() == [record]
    assert (record["status"], record["client_left"], upstream.called) == ("stopped", True, ["refundOrder"])
    assert [(call["arguments"]["order_id"], call["is_done"]) for call in record["calls"]] == [(11, True), (12, False)]
    assert [(line["run"], line["outcome"]) for line in lines] == [(run, "ok"), (run, "request/abandoned")]


def test_slow_calls_keep_no_question_waiting(shop):
    upstream = Upstream()
    upstream.gate.clear()
    with (
        serving(create_app(shop, executor=upstream)) as url,
        httpx.Client(base_url=url, timeout=120) as client,
        ThreadPoolExecutor(45) as pool,
    ):
        runs = [pool.submit(client.post, "/run", json={"calls": REFUND[:1]}) for _ in range(45)]
        try:
            wait_for(lambda: len(upstream.called) == 45)
            assert client.get("/ready").status_code == 200
            assert client.post("/search", json={"prompt": "refund an order"}).json()[0]["tool"]["name"] == "refundOrder"
        finally:
            upstream.gate.set()
        assert all("plan_completed" in run.result().text for run in runs)


def test_ready_does_not_wait_for_a_database_that_hangs():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        catalog = Catalog("away", uri=f"bolt://127.0.0.1:{silent.getsockname()[1]}")
        with serving(create_app(catalog)) as url:
            reply = httpx.get(f"{url}/ready", timeout=60)
    assert (reply.status_code, "TimeoutError" in reply.text) == (503, True)
