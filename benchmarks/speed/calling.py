"""The features that call an API, and the gateway beside FastMCP and under load."""

import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.common import milliseconds, options
from benchmarks.processes import Wire, fastmcp_python, serving
from benchmarks.speed import depot
from benchmarks.speed.interfaces import DELAYS, gateway, interfaces, large_catalog, upstream
from benchmarks.speed.table import Floor, floor_of, measured, show
from toolpath import Catalog, HttpExecutor
from toolpath_cypher.local.server import LocalServer

CLIENTS = 30
SLOW_CALLS = 200


def main(data):
    with large_catalog(data) as catalog, upstream() as api, httpx.Client(base_url=api.url, trust_env=False) as client:
        urls = {source: f"{api.url}/{delay}" for source, delay in DELAYS.items()}
        flags = [part for source, url in urls.items() for part in ("--base-url", f"{source}={url}")]
        with interfaces(catalog, *flags) as ways, HttpExecutor(urls) as executor:
            running(ways, executor, flags, client)
            querying(ways, executor, flags, client)
            beside_fastmcp(
                "an HTTP API",
                "from_openapi",
                ways.mcp,
                urls["depot"],
                "getCrate",
                lambda key: client.get(f"/0/crates/{key}"),
            )
            many_clients(ways.mcp)
            beside_slow_calls(ways)
    with Catalog("speed proxy") as catalog, upstream("mcp") as server:
        catalog.ingest(url := f"{server.url}/mcp", "scales")
        with gateway(catalog, "mcp", "--http", "--mcp", f"scales={url}") as proxy:
            direct = partial(_weighed, Wire(server.url))
            for way in ("proxy", "proxy with one kept session"):
                beside_fastmcp("an MCP server", way, Wire(proxy.url), url, "weigh_crate", direct)


def _weighed(wire, key):
    return wire.tool("weigh_crate", crate_id=key)


def crates_of(source, number):
    warehouse = {"find": "warehouse", "name": f"warehouse {number % depot.WAREHOUSES + 1}"}
    return {"name": f"{source}/GET /warehouses/{{warehouse_id}}/crates", "arguments": {"warehouse_id": warehouse}}


def running(ways, executor, flags, client):
    async def run_async(calls):
        return [event async for event in ways.catalog.aio.run(calls, executor)]

    def run_command(calls):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "calls.json")).write_text(json.dumps(calls))
            return ways.cli("run", "--plan", str(path), *flags)

    def run_tool(calls):
        return ways.mcp.tool("run_plan", steps=calls) if len(calls) > 1 else ways.mcp.tool("call_tool", **calls[0])

    def by_hand(number):
        (found,) = client.get("/0/warehouses", params={"name": f"warehouse {number + 1}"}).json()
        return client.get(f"/0/warehouses/{found['id']}/crates").json()

    run = {
        "Python": lambda calls: ways.catalog.run(calls, executor).finish(),
        "async": lambda calls: ways.wait(run_async(calls)),
        "HTTP": lambda calls: ways.http.post("/run", calls=calls),
        "MCP": run_tool,
        "CLI": run_command,
    }
    keys = range(depot.WAREHOUSES)
    plain = [{"name": "getCrate", "arguments": {"crate_id": key}} for key in keys]
    floor = floor_of("the request", lambda key: client.get(f"/0/crates/{key}").json(), keys)
    show("Run", "a plain call", measured(run, [[call] for call in plain], lambda _: "crate ", rounds=4), floor)
    times = measured(run, [[crates_of("depot", key)] for key in keys], lambda _: "crate ")
    show("Run", "a call with a find", times, floor_of("the two requests", by_hand, keys))
    floor = Floor("the requests in turn", len(plain) * floor.milliseconds)
    show("Run", f"{len(plain)} plain calls", measured(run, [plain] * 5, lambda _: f"crate {keys[-1]}"), floor)
    page = [{"name": "depot/GET /scans", "arguments": {"per_page": depot.PAGE}}]
    floor = floor_of("the request", lambda _: client.get("/0/scans", params=page[0]["arguments"]).json(), keys)
    show("Run", f"a reply of {depot.PAGE:,} rows", measured(run, [page] * 10, lambda _: "scan 1"), floor)


def querying(ways, executor, flags, client):
    def ways_for(sql):
        return {
            "Python": lambda find: ways.catalog.query(find, executor, sql=sql),
            "async": lambda find: ways.wait(ways.catalog.aio.query(find, executor, sql=sql)),
            "HTTP": lambda find: ways.http.post("/query", find=find, sql=sql),
            "MCP": lambda find: ways.mcp.tool("query", find=find, sql=sql),
            "CLI": lambda find: ways.cli("query", find, *(["--sql", sql] if sql else []), *flags),
        }

    def crates(_):
        return [
            client.get(f"/50/warehouses/{each['id']}/crates").json() for each in client.get("/50/warehouses").json()
        ]

    def scans(_):
        pages = range(1, depot.SCANS // depot.PAGE + 2)
        return [client.get("/0/scans", params={"page": page, "per_page": depot.PAGE}).json() for page in pages]

    questions = (
        ("40 rows", "depot/warehouse", depot.WAREHOUSES, 20, lambda _: client.get("/0/warehouses").json()),
        ("40 parents, on an API of 50 ms", "far/crate", depot.WAREHOUSES * depot.CRATES_EACH, 1, crates),
        (f"{depot.SCANS:,} rows", "depot/scan", depot.SCANS, 1, scans),
    )
    times = measured(ways_for(None), [{"find": "depot/warehouse"}] * 20, lambda _: "warehouse 1")
    show("Query", "40 rows", times, floor_of("fetching and parsing", questions[0][-1], range(20)))
    times = measured(ways_for(None), [{"find": "depot/scan"}], lambda _: "scan 1", rounds=1)
    show("Query", questions[-1][0], times, floor_of("fetching and parsing in turn", scans, range(1)))
    for size, entity, count, repeats, by_hand in questions:
        sql = f"SELECT count(*), sum(weight) FROM {entity.partition('/')[2]}"
        times = measured(ways_for(sql), [{"find": entity}] * repeats, lambda _, count=count: str(count))
        show("Query with SQL", size, times, floor_of("fetching and parsing in turn", by_hand, range(repeats)))


def beside_fastmcp(kind, way, ours, url, tool, direct):
    """A call's overhead is its time less that of the same call straight to the upstream."""
    command = [fastmcp_python(), "-P", Path(__file__).with_name("peer.py"), way, url, json.dumps(depot.document())]
    with serving(command) as peer:
        theirs = Wire(peer.url)
        calls = {
            "direct": lambda key: getattr(reply := direct(key), "text", reply),
            "MCP": lambda key: ours.tool("call_tool", name=tool, arguments={"crate_id": key}),
            "peer": lambda key: theirs.tool(tool, crate_id=key),
        }
        times = measured(calls, range(100), lambda key: f"crate {key}", rounds=5)
    least = statistics.median(times["direct"])
    peer = Floor(f"FastMCP's {way}", statistics.median(times["peer"]) - least)
    show("Overhead of a plain call", kind, {"MCP": [each - least for each in times["MCP"]]}, peer)


def many_clients(wire):
    """The time between two answers, and then whose CPU time each answer took."""
    seconds = 2 if options.quick else 8

    def client(number, end):
        own, count = Wire(wire.url), 0
        while time.monotonic() < end:
            assert "crate " in own.tool("call_tool", **crates_of("far", number + count))
            count += 1
        return count

    def answers(clients):
        start = time.monotonic()
        with ThreadPoolExecutor(clients) as pool:
            count = sum(pool.map(client, range(clients), [start + seconds] * clients))
        return count, 1000 * (time.monotonic() - start) / count

    _, alone = answers(1)
    (server,) = [each for each in psutil.Process().children() if wire.url.rpartition(":")[2] in each.cmdline()]
    processes = {"the gateway": server, "Neo4j": psutil.Process(LocalServer().start().pid)}
    before = {name: sum(each.cpu_times()[:2]) for name, each in processes.items()}
    count, together = answers(CLIENTS)
    size = f"{CLIENTS} clients with finds, on an API of 50 ms"
    show("Between two answers", size, {"MCP": [together]}, Floor("one client", alone))
    for name, each in processes.items():
        show(f"CPU time of {name} for each", "", {"MCP": [1000 * (sum(each.cpu_times()[:2]) - before[name]) / count]})


def beside_slow_calls(ways):
    slow = {"name": "slow/GET /crates/{crate_id}", "arguments": {"crate_id": 1}}
    prompts = [f"{verb} a {thing}" for verb in ("list", "create", "edit") for thing in ("issue", "label", "team")] * 3
    servers = {
        "HTTP": (
            lambda prompt: ways.http.post("/search", prompt=prompt),
            lambda: Wire(ways.http.url).post("/run", calls=[slow]),
        ),
        "MCP": (
            lambda prompt: ways.mcp.tool("search_tools", query=prompt),
            lambda: Wire(ways.mcp.url).tool("call_tool", **slow),
        ),
    }
    for name, (search, call) in servers.items():
        idle = floor_of("an idle server's", search, prompts)
        with ThreadPoolExecutor(SLOW_CALLS) as pool:
            calls = [pool.submit(call) for _ in range(SLOW_CALLS)]
            time.sleep(DELAYS["slow"] / 2000)  # by when the upstream holds them all
            times = [milliseconds(search, prompt) for prompt in prompts]
            assert all("crate 1" in each.result() for each in calls)
        show("Search", f"beside {SLOW_CALLS} slow calls", {name: times}, idle)
