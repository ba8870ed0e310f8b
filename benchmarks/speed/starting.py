"""The first request after each thing that leaves Neo4j without its plans. Its floor is the median of the next ones."""

import contextlib
import os
import statistics
import time
from unittest.mock import patch

from filelock import FileLock

from benchmarks.common import milliseconds
from benchmarks.processes import Wire, toolpath
from benchmarks.speed import depot
from benchmarks.speed.asking import depot_cases
from benchmarks.speed.building import first_ingest
from benchmarks.speed.calling import crates_of
from benchmarks.speed.interfaces import gateway, upstream
from benchmarks.speed.table import Floor, show
from toolpath import Catalog
from toolpath_cypher.local.server import LocalServer

CASES = list(depot_cases())[:11]


def main(data):
    github = data / "specs" / "github.json"
    with Catalog("speed starting") as catalog:
        with patch.dict(os.environ, TOOLPATH_WARM_UP="0"):
            catalog.drop()
            restart()
            took, floor = first_ingest(catalog, github)
            show("First ingest", "github, on a Neo4j just started", {"Python": [took]}, floor)
            catalog.ingest(depot.document(), "depot")
            first_requests(catalog, "after a large ingest, with no warm-up")
            catalog.drop()
            catalog.ingest(depot.document(), "depot")
        with warming("after a large ingest"):
            catalog.ingest(github)
        first_requests(catalog, "after a large ingest")
        with warming("after `db start`"):
            restart()
        first_requests(catalog, "after `db start`")
        first_of_servers(catalog)
        catalog.drop()


def restart():
    toolpath("db", "stop")
    toolpath("db", "start")


@contextlib.contextmanager
def warming(event):
    """Waits for the warm-up that the block starts."""
    yield
    start = time.perf_counter()
    time.sleep(2)  # by when it holds its lock
    with FileLock(LocalServer().home / "warming.lock"):
        show("The warm-up, in the background", event, {"Python": [1000 * (time.perf_counter() - start)]})


def first_requests(catalog, event):
    catalog.sources()  # connects
    first("search", event, "Python", lambda case: catalog.search(case[0]))
    first("resolve", event, "Python", lambda case: catalog.resolve(case[1]))


def first_of_servers(catalog):
    with upstream() as api:
        with patch.dict(os.environ, TOOLPATH_WARM_UP="0"):
            restart()
        flags, call = ("--base-url", f"depot={api.url}/0"), crates_of("depot", 0)
        with gateway(catalog, "mcp", "--http", *flags) as server:
            wire, event = Wire(server.url), "once a server is ready, on a Neo4j just started"
            first("search", event, "MCP", lambda case: wire.tool("search_tools", query=case[0]))
            first("call with a find", event, "MCP", lambda _: wire.tool("call_tool", **call))
        with gateway(catalog, "serve", *flags) as server:
            wire, event = Wire(server.url), "once a server is ready"
            first("search", event, "HTTP", lambda case: wire.post("/search", prompt=case[0]))
            first("call with a find", event, "HTTP", lambda _: wire.post("/run", calls=[call]))


def first(work, event, interface, way):
    took, *later = (milliseconds(way, case) for case in CASES[::2])
    show(f"First {work}", event, {interface: [took]}, Floor("a later one", statistics.median(later)))
