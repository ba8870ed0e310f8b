"""The catalogs, and the ways to reach them."""

import asyncio
import contextlib
import json
import sys
from dataclasses import dataclass

from benchmarks.common import vendors
from benchmarks.processes import Wire, serving, toolpath
from benchmarks.speed import depot
from toolpath import Catalog

DELAYS = {"depot": 0, "far": 50, "slow": 4000}  # the same API as three sources, and its milliseconds to answer


def small_catalog():
    catalog = Catalog("speed small")
    catalog.ingest(depot.document(), "depot")
    return catalog


def large_catalog(data):
    catalog = Catalog("speed large")
    for source in DELAYS:
        catalog.ingest(depot.document(), source)
    catalog.apply_map({"far": {"entities": {"crate": {"belongs_to": "warehouse"}}}})
    return vendors(catalog, data)


def size_of(catalog):
    return f"{sum(source.tools for source in catalog.sources()):,} tools"


def upstream(kind="http"):
    return serving([sys.executable, "-m", "benchmarks.speed.depot", kind])


def gateway(catalog, *command):
    return serving([sys.executable, "-m", "toolpath", *command, "--gateway", "-c", catalog.name, "--port"], "/ready")


@dataclass
class Interfaces:
    """`http` and `mcp` are gateways in processes of their own, and `wait` runs a coroutine."""

    catalog: Catalog
    http: Wire
    mcp: Wire
    wait: object

    def cli(self, *arguments):
        texts = [each if isinstance(each, str) else json.dumps(each) for each in arguments]
        return toolpath(*texts, "--json", "-c", self.catalog.name)


@contextlib.contextmanager
def interfaces(catalog, *flags):
    with (
        gateway(catalog, "serve", *flags) as http,
        gateway(catalog, "mcp", "--http", *flags) as mcp,
        asyncio.Runner() as runner,
    ):
        yield Interfaces(catalog, Wire(http.url), Wire(mcp.url), runner.run)
