"""Four callers use one gateway through 32 clients: searches, finds, kept results, saved plans and approved writes.

Each answer is checked to be its caller's own, and each write to be made once. Then Neo4j and the gateway are killed in
turn, while writes wait.
"""

import contextlib
import itertools
import json
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

from benchmarks.common import ROOT, options, own_server, row
from benchmarks.processes import Wire, serving
from toolpath import Catalog

CALLERS = ("ada", "bob", "cy", "dee")
CLIENTS = 32
ORDERS = 300  # too many for one answer, so the list is kept
KEPT_MEGABYTES = 4  # soon full, after which memory must stay level
MAP = {"shop": {"entities": {"customer": {"also": ["shopper"]}}}}
ADA = {"find": "shopper", "name": "Ada"}
APPROVER = "eve"
ORDER_IDS = itertools.count(1)
REFUNDS = Counter()  # by order and credential, as the shop saw them
LAST_ORDER = [
    {"name": "listOrders", "arguments": {"customer_id": 2}, "label": "orders"},
    {"name": "getOrder", "arguments": {"order_id": "$orders[0].id$"}},
]


class Shop(BaseHTTPRequestHandler):
    """Marks each order with the credential that asked for it."""

    def do_GET(self):
        order = {"id": 1, "status": "paid", "asked_by": self.headers["Authorization"].removeprefix("Bearer key-")}
        if self.path.startswith("/orders/"):
            answer = order
        elif self.path.endswith("/orders"):
            answer = [order | {"id": number, "note": "x" * 40} for number in range(1, ORDERS + 1)]
        else:
            answer = {"results": [{"id": 2, "name": "Ada"}]}
        self._reply(answer)

    def do_POST(self):
        REFUNDS[int(self.path.split("/")[2]), self.headers["Authorization"].removeprefix("Bearer key-")] += 1
        self._reply({"status": "refunded"})

    def _reply(self, answer):
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Agent:
    def __init__(self, url, caller):
        self.caller = caller
        self.calls = 0
        self._wire = Wire(url, f"gate-{caller}")
        self._approver = Wire(url, f"gate-{APPROVER}")

    def ask(self, tool, /, **arguments):
        """Whether it failed, and the answer's text."""
        self.calls += 1
        return self._wire.attempt(tool, **arguments)

    def ask_for_refund(self):
        """The order's id, and that of the write that now waits."""
        _, text = self.ask("call_tool", name="refundOrder", arguments={"order_id": (order := next(ORDER_IDS))})
        found = re.search(r"approval_\w+", text)
        assert found, text
        return order, found[0]

    def have_approved(self, order, write):
        assert not REFUNDS[order, self.caller], "A write was made before it was approved."
        assert json.loads(self._approver.post(f"/approvals/{write}/approve"))["status"] == "completed"
        assert self.get("run_plan", resume=write)["status"] == "refunded" and REFUNDS[order, self.caller] == 1

    def get(self, tool, /, **arguments):
        has_failed, text = self.ask(tool, **arguments)
        assert not has_failed, text
        return json.loads(text)

    def keep_orders(self):
        return self.get("call_tool", name="listOrders", arguments={"customer_id": ADA})["handle"]

    def check_own(self, answer):
        assert f'"asked_by": "{self.caller}"' in json.dumps(answer), answer


def main(_data):
    with tempfile.TemporaryDirectory() as folder, own_server() as neo4j, shop() as shop_url:
        with Catalog("soak") as catalog:
            catalog.ingest(ROOT / "examples" / "shop.yaml")
            catalog.apply_map(MAP)
        config = Path(folder, "toolpath.json")
        config.write_text(json.dumps(team(shop_url)))
        with gateway(config, neo4j.start()) as (url, process):
            ada = Agent(url, "ada")
            ada.get("save_plan", name="last_order", description="The last order", steps=LAST_ORDER)
            load(url, process, 60 if options.quick else 300)
            waiting = [ada.ask_for_refund() for _ in range(10)]
            handle = outage(ada, neo4j)
        with gateway(config, neo4j.start()) as (url, _):
            ada = Agent(url, "ada")
            ada.check_own(ada.get("call_tool", name="last_order"))
            has_failed, text = ada.ask("read_result", handle=handle)
            assert has_failed, text
            row("the gateway is killed", "the saved plan runs", f"a kept result: {text}")
            for write in waiting:
                ada.have_approved(*write)
            assert set(REFUNDS.values()) == {1} and len(REFUNDS) == next(ORDER_IDS) - 1
            row(
                f"{len(waiting)} writes wait through both kills",
                f"they and {len(REFUNDS) - len(waiting)} others are made once",
            )


def team(shop_url):
    callers = {
        name: {"token": f"${{GATE_{name}}}", "credentials": {"shop": {"token": f"${{KEY_{name}}}"}}}
        for name in (*CALLERS, APPROVER)
    }
    return {
        "catalog": "soak",
        "sources": {"shop": {"base_url": shop_url}},
        "views": {"default": {"save_plans": True, "writes": "confirm", "approvers": [APPROVER]}},
        "callers": callers,
        "limits": {"kept_megabytes": KEPT_MEGABYTES},
        "audit": "audit.jsonl",
    }


@contextlib.contextmanager
def shop():
    ThreadingHTTPServer.request_queue_size = 2 * CLIENTS
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextlib.contextmanager
def gateway(config, neo4j):
    """It takes Neo4j for someone else's server, and so does not start it again."""
    variables = {"NEO4J_URI": neo4j.uri, "NEO4J_PASSWORD": neo4j.password}
    for name in (*CALLERS, APPROVER):
        variables |= {f"GATE_{name}": f"gate-{name}", f"KEY_{name}": f"key-{name}"}
    command = [sys.executable, "-m", "toolpath", "mcp", "--http", "--config", config, "--port"]
    with serving(command, "/ready", **variables) as server:
        yield server.url, server.process


def load(url, process, seconds):
    done, memory = threading.Event(), []

    def client(number):
        agent, stranger = (Agent(url, CALLERS[(number + shift) % len(CALLERS)]) for shift in (0, 1))
        while not done.is_set():
            errand(agent, stranger)
        return agent.calls + stranger.calls

    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = pool.map(client, range(CLIENTS))
        for _ in range(5):
            time.sleep(seconds / 5)
            memory.append(process.memory_info().rss >> 20)
        done.set()
        row(f"{CLIENTS} clients for {seconds} s", f"{sum(counts)} right answers, none wrong", f"MB: {memory}")
    assert memory[-1] <= 1.1 * memory[2], "The gateway's memory keeps growing."


def errand(agent, stranger):
    hits = agent.get("search_tools", query=f"refund order {agent.calls}")
    assert "refundOrder" in [hit["name"] for hit in hits]
    handle = agent.keep_orders()
    agent.check_own(agent.get("call_tool", name="getOrder", arguments={"order_id": f"${handle}[0].id$"}))
    agent.check_own(agent.get("read_result", handle=handle, select={"sort": "-id", "take": 1}))
    assert stranger.ask("read_result", handle=handle)[0], "One caller read another's result."
    agent.check_own(agent.get("call_tool", name="last_order"))
    agent.have_approved(*agent.ask_for_refund())


def outage(agent, neo4j):
    handle = agent.keep_orders()
    psutil.Process(neo4j.start().pid).kill()
    has_failed, text = agent.ask("search_tools", query="refund an order")
    assert has_failed, text
    assert agent.get("read_result", handle=handle, select={"count": True}) == {"count": ORDERS}
    neo4j.start()
    agent.check_own(agent.get("call_tool", name="last_order"))
    row("Neo4j is killed", f"a search: {text}", "a kept result is read", "afterwards the saved plan runs")
    return handle
