"""Search beside 200 slow upstream calls, and the refusal of one call too many, on both servers."""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.common import row
from toolpath import Catalog

IN_FLIGHT = 200
LIMIT = 256  # the default of `limits.calls`
ROUNDS = 3  # idle and loaded take turns, so that the machine's drift hits both alike
SEARCHES = 60
VERBS, THINGS = ("list", "create", "delete", "edit"), ("issue", "label", "release", "team", "webhook")
PROMPTS = [f"{verb} a {thing}" for verb in VERBS for thing in THINGS]


class Upstream:
    """Holds every request until it is told to answer."""

    def __init__(self):
        self.waiting, self.gate = 0, asyncio.Event()

    async def serve(self, reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        self.waiting += 1
        await self.gate.wait()
        self.waiting -= 1
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 16\r\nConnection: close\r\n\r\n" + b'{"version":"v1"}')
        writer.close()

    async def holds(self, count):
        async with asyncio.timeout(20):
            while self.waiting < count:
                await asyncio.sleep(0.05)


class Http:
    command = ("serve",)

    def __init__(self, tool):
        self.call = "/run", {"calls": [{"name": tool}]}

    def search(self, prompt):
        return "/search", {"prompt": prompt}


class Mcp:
    command = ("mcp", "--http")

    def __init__(self, tool):
        self.call = self._request("call_tool", name=tool)

    def search(self, prompt):
        return self._request("search_tools", query=prompt)

    def _request(self, tool, /, **arguments):
        params = {"name": tool, "arguments": arguments}
        return "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


def main(data):
    with Catalog("gateway-load") as catalog:
        catalog.ingest(data / "specs" / "gitea.json", "gitea")
        measure(catalog.name, "getVersion")


def measure(catalog, tool, rounds=ROUNDS, searches=SEARCHES):
    row("Server", "Search, idle (p50, p95 ms)", f"Beside {IN_FLIGHT} calls", "Ratio", "/ready (ms)", "Refusal (ms)")
    ratios = [asyncio.run(one_server(kind(tool), catalog, rounds, searches)) for kind in (Http, Mcp)]
    assert max(ratios) <= 2, "Search took more than twice its idle time."


async def one_server(kind, catalog, rounds, searches):
    upstream = Upstream()
    listener = await asyncio.start_server(upstream.serve, "127.0.0.1", 0, backlog=2 * LIMIT)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        base_url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        with Catalog(catalog) as opened:
            source = {"base_url": base_url, "credentials": {"token": "${UPSTREAM_TOKEN}"}}
            config = {"catalog": catalog, "sources": {opened.sources()[0].name: source}, "audit": "audit.jsonl"}
        (path := Path(folder, "toolpath.json")).write_text(json.dumps(config))
        command = [sys.executable, "-m", "toolpath", *kind.command, "--config", str(path), "--port", str(port)]
        with subprocess.Popen(
            command, env=os.environ | {"UPSTREAM_TOKEN": "token"}, stderr=subprocess.DEVNULL
        ) as server:
            try:
                return await compare(kind, f"http://127.0.0.1:{port}", upstream, rounds, searches)
            finally:
                upstream.gate.set()
                server.terminate()
                await asyncio.to_thread(server.wait)
                listener.close()


async def compare(kind, url, upstream, rounds, searches):
    options = {"base_url": url, "timeout": 120, "headers": {"Accept": "application/json, text/event-stream"}}
    async with (
        httpx.AsyncClient(**options) as asker,
        httpx.AsyncClient(**options, limits=httpx.Limits(max_connections=None, max_keepalive_connections=0)) as callers,
    ):

        async def search_times():
            return [await timed(asker, *kind.search(PROMPTS[n % len(PROMPTS)]), "effect") for n in range(searches)]

        def start_calls(count):
            return [asyncio.create_task(timed(callers, *kind.call, "v1")) for _ in range(count)]

        await started(asker)
        await search_times()
        idle, loaded, ready, refusals = [], [], [], []
        for _ in range(rounds):
            idle += await search_times()
            upstream.gate.clear()
            calls = start_calls(IN_FLIGHT)
            await upstream.holds(IN_FLIGHT)
            loaded += await search_times()
            ready.append(await timed(asker, "/ready", None, "ready"))
            calls += start_calls(LIMIT - IN_FLIGHT)
            await upstream.holds(LIMIT)
            refusals.append(await timed(asker, *kind.call, "Overloaded"))
            upstream.gate.set()
            await asyncio.gather(*calls)
    ratio = statistics.median(loaded) / statistics.median(idle)
    row(" ".join(kind.command), spread(idle), spread(loaded), f"{ratio:.2f}", round(max(ready)), round(max(refusals)))
    return ratio


async def started(client):
    async with asyncio.timeout(180):
        while True:
            try:
                return (await client.get("/ready")).raise_for_status()
            except httpx.HTTPError:
                await asyncio.sleep(0.5)


async def timed(client, route, body, expected):
    start = time.perf_counter()
    response = await client.request("GET" if body is None else "POST", route, json=body)
    assert expected in response.text, response.text[:300]
    return 1000 * (time.perf_counter() - start)


def spread(times):
    return f"{statistics.median(times):.1f}, {sorted(times)[int(0.95 * len(times))]:.1f}"
