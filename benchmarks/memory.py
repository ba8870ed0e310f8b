"""The resident memory of a new local server that is filled with 10,000 tools, searched, and left to rest."""

import time

import psutil

from benchmarks.common import own_server, row, timed
from benchmarks.scale import grow, prompts
from toolpath import Catalog

TOOLS = 10_000
REST_SECONDS = 35


def main(data):
    with own_server() as server, Catalog("memory") as catalog:
        process = psutil.Process(server.start().pid)
        grow(catalog, data, TOOLS)
        row("MB after the ingests", process.memory_info().rss >> 20)
        timed(catalog.search, prompts() * 5)
        row("MB after the searches", process.memory_info().rss >> 20)
        time.sleep(REST_SECONDS)
        row("MB at rest", process.memory_info().rss >> 20)
