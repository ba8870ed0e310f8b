"""Kills, races and load. Each check raises if a catalog is ever anything but whole."""

import itertools
import json
import os
import random
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from benchmarks.common import row
from toolpath import Catalog
from toolpath_cypher.local.server import LocalServer

KILLS = 20
LOAD_SECONDS = 300
TOOLS = 150
TOOLPATH = [sys.executable, "-m", "toolpath"]


def main(_data):
    with tempfile.TemporaryDirectory() as temporary, Catalog("faults") as catalog:
        folder = Path(temporary)
        # A server of its own, so that recovery does not replay the other benchmarks' catalogs.
        os.environ["TOOLPATH_HOME"] = str(folder / "home")
        try:
            versions = {name: write_version(folder, name) for name in ("old", "new")}
            limits(folder)
            races(catalog, versions)
            kills(catalog, versions)
            service(catalog)
        finally:
            LocalServer().stop()


def write_version(folder, name):
    def item(number):
        schema = {"type": "array", "items": {"properties": {"id": {"type": "string"}}}}
        listing = {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}}
        return {f"/{name}/widget{number}s": {"get": listing}, f"/{name}/widget{number}s/{{id}}": {"get": {}}}

    paths = {path: each for number in range(TOOLS // 2) for path, each in item(number).items()}
    (folder / f"{name}.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))
    return folder / f"{name}.json"


def ingest(path, name="api"):
    command = [*TOOLPATH, "ingest", path, "--name", name, "-c", "faults"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def whole_version(catalog):
    tools = catalog.tools("api")
    (version,) = {tool.operation.split("/")[1] for tool in tools}
    hits = catalog.search(f"get {version} widget7", 20, sources=["api"])
    assert len(tools) == TOOLS and len({hit.tool.operation.split("/")[1] for hit in hits}) == 1
    return version


def kills(catalog, versions):
    rng, start = random.Random(0), time.perf_counter()
    ingest(versions["new" if whole_version(catalog) == "old" else "old"]).wait()
    duration = time.perf_counter() - start
    for victim in ("ingest", "Neo4j"):
        outcomes = Counter()
        for _ in range(KILLS):
            before, server = whole_version(catalog), psutil.Process(LocalServer().start().pid)
            process = ingest(versions["new" if before == "old" else "old"])
            time.sleep(rng.uniform(0.4, 1.1) * duration * (1 if victim == "ingest" else 1.5))  # past its start-up
            (process if victim == "ingest" else server).kill()
            process.wait()
            after = whole_version(catalog)
            assert len(catalog.plan("", f"api/GET /{after}/widget7s/{{id}}").steps) == 2
            outcomes["old" if after == before else "new"] += 1
        row(f"kill {victim}", dict(outcomes))


def races(catalog, versions):
    ingest(versions["old"]).wait()
    reads = 0
    for second in ("api", "other") * 3:
        processes = [ingest(versions["new"]), ingest(versions["old"], second)]
        while any(process.poll() is None for process in processes):
            reads += bool(whole_version(catalog))
        assert [process.returncode for process in processes] == [0, 0]
    assert len({tool.name for tool in catalog.tools()}) == 2 * TOOLS
    row("two ingests at once, six times", reads, "whole reads")


def service(catalog):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    state = LocalServer().start()
    environment = os.environ | {"NEO4J_URI": state.uri, "NEO4J_PASSWORD": state.password}
    command = [*TOOLPATH, "serve", "--port", str(port), "-c", catalog.name]
    with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            client = httpx.Client(
                base_url=f"http://127.0.0.1:{port}", timeout=60, transport=httpx.HTTPTransport(retries=8)
            )

            def search(number=0):
                return client.post("/search", json={"prompt": f"list widget{number % 75} number {number}"}).status_code

            statuses = [search()]
            LocalServer().stop()
            statuses.append(search())
            LocalServer().start()
            row("before, during and after a restart", *statuses, search())
            load(search, process)
        finally:
            process.kill()


def load(search, process):
    done, numbers, memory = threading.Event(), itertools.count(), []

    def client(_):
        return Counter(search(next(numbers)) for _ in iter(done.is_set, True))

    with ThreadPoolExecutor(32) as pool:
        counts = pool.map(client, range(32))
        for _ in range(5):
            time.sleep(LOAD_SECONDS / 5)
            memory.append(process.memory_info().rss >> 20)
        done.set()
        row(f"32 clients for {LOAD_SECONDS} s", dict(sum(counts, Counter())), "MB", memory)


def limits(folder):
    texts = {
        "size": " " * (65 << 20),
        "depth": "[" * 1_000_000,
        "values": "[" + "0," * 6_000_000 + "0]",
        "aliases": "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
        start = time.perf_counter()
        done = subprocess.run(
            [*TOOLPATH, "ingest", folder / name, "-c", "faults"]
            if name == "size"
            else [*TOOLPATH, "inspect", folder / name],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30)),
        )
        assert "limit of" in done.stderr, done.stderr
        row(f"past the limit on {name}, under a 1 GB cap: s", time.perf_counter() - start)
