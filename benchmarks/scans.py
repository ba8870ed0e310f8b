"""python -m benchmarks scans: finds side by side against one after another, and a large query against its floor.

The API runs in a process of its own, and has its replies ready. Each way is timed several times, in turns.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx

from benchmarks.common import in_turns, row
from benchmarks.judge.server import Loopback
from toolpath import Catalog, HttpExecutor
from toolpath_ingest.graph.collector import seldom_collecting

PARENTS, PAGE, LATENCY = 40, 1000, 0.05
SUMS = "SELECT state, count(*) AS n, sum(amount) AS total FROM payment GROUP BY 1"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks scans", description=__doc__)
    add = parser.add_argument
    add("--rows", type=int, default=100_000)
    add("--times", type=int, default=5)
    add("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    with Catalog("scans") as catalog:
        catalog.ingest(document(), name="bank")
        side_by_side(catalog, options.times)
        large_query(catalog, options.rows, options.times)
        memory(catalog, options.rows)
    return 0


def side_by_side(catalog: Catalog, times: int) -> None:
    row("On an API that takes 50 ms", "one after another, ms", "side by side, ms", "times faster")
    tables = {"a": {"find": "account"}, "b": {"find": "payment", "take": 10}}
    finds = {
        f"a find across {PARENTS} parents": ({"find": "card"}, None, PARENTS * 10),
        f"{PARENTS} pages": ({"find": "payment"}, None, PARENTS * 10),
        "two tables of one request each": (tables, "SELECT id FROM a UNION ALL SELECT id FROM b", PARENTS + 10),
    }
    with (
        serving(PARENTS * 10, LATENCY, 10) as url,
        HttpExecutor(url, concurrency=1) as one,
        HttpExecutor(url) as usual,
    ):
        for title, (find, sql, count) in finds.items():
            ask = partial(catalog.query, find, sql=sql)
            assert len(ask(one)) == len(ask(usual)) == count
            (slow, _), (fast, _) = in_turns([lambda _, at=at, ask=ask: ask(at) for at in (one, usual)], range(times))
            row(title, round(slow), round(fast), f"{slow / fast:.1f}")


def large_query(catalog: Catalog, rows: int, times: int) -> None:
    row(f"{rows:,} rows", "latency, ms", "fetch and parse, ms", "query, ms", "ratio")
    every, some = {"find": "payment"}, {"find": "payment", "where": {"state": "paid", "amount": {"gt": 500}}}
    for latency in (LATENCY, 0):
        with serving(rows, latency, PAGE) as url, HttpExecutor(url) as executor, httpx.Client(base_url=url) as client:
            ask, width = partial(catalog.query, executor=executor), executor.concurrency(catalog.tool("listPayments"))
            payments, cards = partial(fetched, client, rows, width), partial(fetched_cards, client, width)
            assert ask(every) == payments()
            assert ask(some) == [each for each in payments() if each["state"] == "paid" and each["amount"] > 500]
            assert sum(each["n"] for each in ask(every, sql=SUMS)) == len(ask({"find": "card"})) == len(cards()) == rows
            for title, *ways in (
                (f"every row, in pages of {PAGE:,}", payments, partial(ask, every)),
                ("two conditions", payments, partial(ask, some)),
                ("sums by SQL", payments, partial(ask, every, sql=SUMS)),
                (f"rows of two fields under {PARENTS} parents", cards, partial(ask, {"find": "card"})),
            ):
                (least, _), (taken, _) = in_turns([lambda _, way=way: way() for way in ways], range(times))
                row(title, round(latency * 1000), round(least), round(taken), f"{taken / least:.1f}")


@seldom_collecting()  # as a query does, or the floor would be too easy
def fetched(client: httpx.Client, rows: int, width: int) -> list[dict]:
    """The floor: the first page, and then the others, as many at once as Toolpath reads."""

    def page(offset: int) -> list[dict]:
        return client.get("/payments", params={"offset": offset}).json()["items"]

    first = page(0)
    with ThreadPoolExecutor(width) as pool:
        return first + [each for later in pool.map(page, range(PAGE, rows, PAGE)) for each in later]


@seldom_collecting()
def fetched_cards(client: httpx.Client, width: int) -> list[dict]:
    paths = [f"/accounts/{each['id']}/cards" for each in client.get("/accounts").json()]
    with ThreadPoolExecutor(width) as pool:
        return [each for cards in pool.map(lambda path: client.get(path).json(), paths) for each in cards]


def memory(catalog: Catalog, rows: int) -> None:
    row("Rows", "peak bytes a row: fetch and parse", "query", "with SQL, but for SQLite's process")
    for count in (rows // 10, rows):
        with serving(count, 0, PAGE) as url, HttpExecutor(url) as executor, httpx.Client(base_url=url) as client:
            ask, peaks = partial(catalog.query, {"find": "payment"}, executor), []
            for work in (partial(fetched, client, count, 1), ask, partial(ask, sql=SUMS)):
                tracemalloc.start()
                work()
                peaks.append(tracemalloc.get_traced_memory()[1] // count)
                tracemalloc.stop()
            row(f"{count:,}", *peaks)


class Bank(Loopback):
    def __init__(self, rows: int, latency: float, size: int) -> None:
        super().__init__()
        self._latency, self._reply = latency, cache(partial(_reply, rows, size))

    def answer(self, method: str, target: str, body: str) -> tuple[int, bytes, dict]:
        time.sleep(self._latency)
        url = urlsplit(target)
        return 200, self._reply(url.path, int(dict(parse_qsl(url.query)).get("offset", 0))), {}


def _reply(rows: int, size: int, path: str, offset: int) -> bytes:
    if path == "/payments":
        items = [
            {
                "id": number,
                "name": f"Payment {number}",
                "state": ("open", "paid", "void")[number % 3],
                "amount": number * 7 % 1000,
                "created_at": f"2025-03-{number % 28 + 1:02}T10:{number % 60:02}:00Z",
                "note": "Paid by transfer, as agreed",
                "tags": ["web", "eu"],
            }
            for number in range(offset, min(rows, offset + size))
        ]
        return json.dumps({"items": items, "total": rows}).encode()
    each = rows // PARENTS
    numbers = range(PARENTS) if path == "/accounts" else range(rows)[each * int(path.split("/")[2]) :][:each]
    return json.dumps([{"id": number, "name": f"Number {number}"} for number in numbers]).encode()


@contextlib.contextmanager
def serving(rows: int, latency: float, size: int):
    """Yields the address of a Bank in another process."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, rows, latency, size))
    process.start()
    try:
        yield ours.recv()
    finally:
        process.terminate()


def _serve(line, *settings) -> None:
    with Bank(*settings) as bank:
        line.send(bank.origin)
        line.recv()


def document() -> dict:
    def record(**fields):
        kinds = {name: each if isinstance(each, dict) else {"type": each} for name, each in fields.items()}
        return {"type": "object", "properties": kinds}

    def array(items):
        return {"type": "array", "items": items}

    def get(name, result, *parameters):
        reply = {"description": "OK", "content": {"application/json": {"schema": result}}}
        return {"get": {"operationId": name, "parameters": [*parameters], "responses": {"200": reply}}}

    named, whole = record(id="integer", name="string"), {"schema": {"type": "integer"}}
    time_ = {"type": "string", "format": "date-time"}
    payment = record(id="integer", name="string", state="string", amount="integer", created_at=time_, note="string")
    payment["properties"]["tags"] = array({"type": "string"})
    account = {"name": "account_id", "in": "path", "required": True} | whole
    paths = {
        "/accounts": get("listAccounts", array(named)),
        "/accounts/{account_id}/cards": get("listCards", array(named), account),
        "/payments": get(
            "listPayments", record(items=array(payment), total="integer"), {"name": "offset", "in": "query"} | whole
        ),
    }
    return {"openapi": "3.0.3", "info": {"title": "Bank", "version": "1"}, "paths": paths}
