"""Kills, races and oversized input. Each check raises if a catalog or a saved plan is ever anything but whole."""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import dropwhile, islice
from pathlib import Path

import psutil

from benchmarks.common import own_server, row
from benchmarks.releases import options
from toolpath import Catalog
from toolpath_cypher.local.server import LocalServer

TOOLS = 152
TOOLPATH = [sys.executable, "-m", "toolpath"]
OTHER = {"old": "new", "new": "old"}
FIRST_KILN = ["kilns = listKilns()", 'getKiln(id="$kilns[0].id$")']


def main(_data):
    with tempfile.TemporaryDirectory() as temporary, own_server(), Catalog("faults") as catalog:
        folder = Path(temporary)
        versions = {name: write_version(folder, name) for name in OTHER}
        limits(folder)
        catalog.ingest(versions["old"], name="api")
        catalog.save_plan(FIRST_KILN, "first_kiln")
        races(catalog, versions, rounds=2 if options.quick else 6)
        kills(catalog, versions, "ingest", 6 if options.quick else 20)
        kills(catalog, versions, "Neo4j", 2 if options.quick else 20)


def write_version(folder, version):
    """The versions share only the two tools of the saved plan."""
    schema = {"type": "array", "items": {"properties": {"id": {"type": "string"}}}}
    listing = {"responses": {"200": {"content": {"application/json": {"schema": schema}}}}}
    paths = {
        "/kilns": {"get": listing | {"operationId": "listKilns"}},
        "/kilns/{id}": {"get": {"operationId": "getKiln"}},
    }
    for number in range(TOOLS // 2 - 1):
        paths[f"/{version}/widget{number}s"] = {"get": listing}
        paths[f"/{version}/widget{number}s/{{id}}"] = {"get": {}}
    (folder / f"{version}.json").write_text(json.dumps({"openapi": "3.0.0", "paths": paths}))
    return folder / f"{version}.json"


def ingest(path, name="api", log=subprocess.DEVNULL):
    command = [*TOOLPATH, "ingest", path, "--name", name, "-c", "faults", "--verbose"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log, text=True)


def log_from_the_lock(process):
    """A line for each query of an ingest, from the start of its write on."""
    return dropwhile(lambda line: "catalog/lock" not in line, process.stderr)


def versions_of(tools):
    return {tool.operation.split("/")[1] for tool in tools} - {"kilns"}


def whole_version(catalog):
    tools = catalog.tools("api")
    (version,) = versions_of(tools)
    hits = catalog.search(f"get {version} widget7", 20, sources=["api"])
    assert len(tools) == TOOLS and len(versions_of(hit.tool for hit in hits)) == 1
    check_saved_plan(catalog, "first_kiln")
    return version


def check_saved_plan(catalog, name):
    end = catalog.run(f"{name}()", lambda tool, arguments: arguments or [{"id": "k1"}]).finish()
    assert end.result == {"id": "k1"}, end


def kills(catalog, versions, victim, count):
    rng, outcomes = random.Random(0), Counter()
    with ingest(versions[OTHER[whole_version(catalog)]], log=subprocess.PIPE) as process:
        queries = len(list(log_from_the_lock(process)))
    for _ in range(count):
        before = whole_version(catalog)
        server = psutil.Process(LocalServer().start().pid)
        process = ingest(versions[OTHER[before]], log=subprocess.PIPE)
        list(islice(log_from_the_lock(process), rng.randint(1, queries)))
        time.sleep(rng.uniform(0, 0.05))  # into the next query, or the commit
        (process if victim == "ingest" else server).kill()
        process.communicate()
        after = whole_version(catalog)
        assert len(catalog.plan("", f"api/GET /{after}/widget7s/{{id}}").steps) == 2
        outcomes["old" if after == before else "new"] += 1
    row(f"kill {victim}", dict(outcomes))


def races(catalog, versions, rounds):
    """Two ingests run, of one source or of two, while three callers save plans and another reads."""

    def save(name):
        with Catalog(catalog.name) as own:
            own.save_plan(FIRST_KILN, name)
        return name

    reads, saved = 0, []
    for number in range(rounds):
        processes = [ingest(versions["new"]), ingest(versions["old"], "other" if number % 2 else "api")]
        with ThreadPoolExecutor(3) as pool:
            saving = pool.map(save, [f"kiln_{number}_{caller}" for caller in range(3)])
            while any(process.poll() is None for process in processes):
                reads += bool(whole_version(catalog))
            saved += saving
        assert [process.returncode for process in processes] == [0, 0]
    for name in saved:
        check_saved_plan(catalog, name)
    assert len({tool.name for tool in catalog.tools()}) == 2 * TOOLS + len(saved) + 1
    row(f"two ingests and three saves at once, {rounds} times", f"{reads} whole reads", f"{len(saved)} whole plans")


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
        command = [*TOOLPATH, "inspect", folder / name]
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap_memory)
        assert "limit of" in done.stderr, done.stderr
        row(f"past the limit on {name}, under a 1 GB cap: s", time.perf_counter() - start)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
