"""Kills, races and oversized input. Each check raises if a catalog, its map or a saved plan is anything but whole."""

import contextlib
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

import psutil

from benchmarks.common import options, own_server, row
from stored_by_releases import SECOND, check_second, restore
from toolpath import Catalog
from toolpath_cypher.local.server import LocalServer

TOOLS = 152
TOOLPATH = [sys.executable, "-m", "toolpath"]
OTHER = {"old": "new", "new": "old"}
FIRST_KILN = ["kilns = listKilns()", 'getKiln(id="$kilns[0].id$")']
WORDS = {"old": "oven", "new": "furnace"}  # by which each version of the map calls a kiln


def main(_data):
    with tempfile.TemporaryDirectory() as temporary, own_server(), Catalog("faults") as catalog:
        folder = Path(temporary)
        versions = {name: write_version(folder, name) for name in OTHER}
        maps = {name: write_map(folder, name) for name in OTHER}
        limits(folder)
        catalog.ingest(versions["old"], name="api")
        catalog.apply_map(maps["old"])
        catalog.save_plan(FIRST_KILN, "first_kiln")
        races(catalog, versions, maps, rounds=2 if options.quick else 6)
        for victim, count in (("Toolpath", 12), ("Neo4j", 4)):
            count = 2 if options.quick else count
            kills("an ingest", victim, count, partial(ingesting, catalog, versions))
            kills("an apply", victim, count, partial(applying, catalog, maps))
            kills("an upgrade", victim, count // 2, upgrading)


def write_map(folder, version):
    """It changes an entity, a tool and a link, which are written by different queries."""
    tools = {"getKiln": {"description": f"Reads an {WORDS[version]}.", "after": ["listKilns"] * (version == "new")}}
    facts = {"api": {"entities": {"kiln": {"also": [WORDS[version]]}}, "tools": tools}}
    (folder / f"{version}.map.json").write_text(json.dumps(facts))
    return folder / f"{version}.map.json"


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


def started(*arguments, catalog="faults", log=subprocess.DEVNULL):
    command = [*TOOLPATH, *arguments, "-c", catalog, "--verbose"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log, text=True)


def log_from_the_lock(process):
    """A line for each query of a command, from the start of its write on."""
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


def whole_map(catalog):
    """Its version, once the stated facts, the tool, the link and the entity agree on it."""
    stated = catalog.map("api", stated=True)["api"]
    (version,) = [name for name, word in WORDS.items() if stated["entities"]["kiln"]["also"] == [word]]
    assert WORDS[version] in catalog.tool("getKiln").description
    assert any("after" in facts for facts in stated["tools"].values()) == (version == "new")
    plan = catalog.resolve([{"name": "getKiln", "arguments": {"id": {"find": WORDS[version], "take": 1}}}])
    assert plan.steps[0].name == "listKilns"
    return version


@contextlib.contextmanager
def ingesting(catalog, versions, outcomes):
    before, facts = whole_version(catalog), whole_map(catalog)
    yield started("ingest", versions[OTHER[before]], "--name", "api", log=subprocess.PIPE)
    after = whole_version(catalog)
    assert len(catalog.plan("", f"api/GET /{after}/widget7s/{{id}}").steps) == 2 and whole_map(catalog) == facts
    outcomes["old" if after == before else "new"] += 1


@contextlib.contextmanager
def applying(catalog, maps, outcomes):
    before = whole_map(catalog)
    yield started("apply", maps[OTHER[before]], log=subprocess.PIPE)
    outcomes["old" if whole_map(catalog) == before else "new"] += 1
    check_saved_plan(catalog, "first_kiln")


@contextlib.contextmanager
def upgrading(outcomes):
    """The graph of release 1.0.0 has a saved plan, an observation and a correction. Its first use upgrades it."""
    with Catalog("upgraded") as catalog:
        restore(catalog, SECOND)
        yield started("sources", catalog=catalog.name, log=subprocess.PIPE)
        outcomes["new" if catalog.sessions.store.is_current() else "old"] += 1
        check_second(catalog)


def kills(work, victim, count, doing):
    """`doing` starts the work, and checks what it left. A first run, which is not killed, counts its queries."""
    rng, outcomes = random.Random(0), Counter()
    with doing(Counter()) as process, process:
        queries = len(list(log_from_the_lock(process)))
    assert queries and process.returncode == 0
    for _ in range(count):
        server = psutil.Process(LocalServer().start().pid)
        with doing(outcomes) as process:
            list(islice(log_from_the_lock(process), rng.randint(1, queries)))
            time.sleep(rng.uniform(0, 0.05))  # into the next query, or the commit
            (server if victim == "Neo4j" else process).kill()
            process.communicate()
    row(f"{victim} is killed {count} times during {work}", dict(outcomes))


def races(catalog, versions, maps, rounds):
    """Two ingests, of one source or of two, and an apply run, while three callers save plans and another reads."""

    def save(name):
        with Catalog(catalog.name) as own:
            own.save_plan(FIRST_KILN, name)
        return name

    reads, saved = 0, []
    for number in range(rounds):
        facts = OTHER[whole_map(catalog)]
        processes = [
            started("ingest", versions["new"], "--name", "api"),
            started("ingest", versions["old"], "--name", "other" if number % 2 else "api"),
            started("apply", maps[facts]),
        ]
        with ThreadPoolExecutor(3) as pool:
            saving = pool.map(save, [f"kiln_{number}_{caller}" for caller in range(3)])
            while any(process.poll() is None for process in processes):
                reads += bool(whole_version(catalog))
            saved += saving
        assert [process.returncode for process in processes] == [0, 0, 0] and whole_map(catalog) == facts
    for name in saved:
        check_saved_plan(catalog, name)
    assert len({tool.name for tool in catalog.tools()}) == 2 * TOOLS + len(saved) + 1
    race = f"two ingests, an apply and three saves at once, {rounds} times"
    row(race, f"{reads} whole reads", f"{len(saved)} whole plans", "no stated fact lost")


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
