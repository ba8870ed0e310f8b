"""The local server's resident memory at 10,000 tools. Each release starts its own, fills it and searches it."""

import dataclasses
import json
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import row
from benchmarks.releases import options, releases, seconds_of

TOOLS = 10_000
REST_SECONDS = 35


def main(data):
    """One server rests while the next one works."""
    with tempfile.TemporaryDirectory() as folder:
        own = [dataclasses.replace(release, home=Path(folder, release.name)) for release in reversed(releases())]
        try:
            row("server", "ingests s", "MB after them", "search p50 ms", "p95 ms", "MB after the searches")
            ends = [work(release, data) for release in own]
            for release, end in zip(own, ends, strict=True):
                time.sleep(max(0, end + REST_SECONDS - time.monotonic()))
                row(f"{release.name}: MB at rest", megabytes(release))
        finally:
            for release in own:
                release.toolpath("db", "stop")


def work(release, data):
    release.toolpath("db", "start")
    seconds = seconds_of(release.probe, "grow", "memory", data / "specs", TOOLS)
    filled = megabytes(release)
    times = release.probe("search", "memory", 2 if options.quick else 12)
    row(release.name, seconds, filled, times["p50"], times["p95"], megabytes(release))
    return time.monotonic()


def megabytes(release):
    server = json.loads(release.toolpath("db", "status", "--json"))
    return psutil.Process(server["pid"]).memory_info().rss >> 20
