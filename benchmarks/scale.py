"""Grows GitHub's catalog to 100,000 tools with varied copies of four other APIs, and watches its size and speed.

The catalog is kept, so a second run only measures.
"""

import os
from pathlib import Path

from benchmarks.common import in_turns, row
from benchmarks.releases import options, releases
from benchmarks.speed import search_row
from toolpath import Catalog

SIZES = (25_000, 50_000, 100_000)
EDGES = "MATCH (t:ToolSchema)-[e]->() WHERE t.toolpath_key STARTS WITH $catalog RETURN count(e) AS edges"
TEAM = {"find": "team", "name": "Designers", "of": {"find": "organization", "name": "acme"}}
TWO_LEVELS = [{"name": "github/GET /orgs/{org}/teams/{team_slug}/members", "arguments": {"team_slug": TEAM}}]


def main(data):
    today = releases()[-1]
    with Catalog("github after") as small, Catalog("scale") as large:
        for catalog in (small, large):
            catalog.ingest(data / "specs" / "github.json", name="github")
        row("search", "floor ms", "p50 ms", "p95 ms", "times the floor")
        for size in SIZES[:1] if options.quick else SIZES:
            if tool_count(large) < size:
                today.probe("grow", large.name, data / "specs", size)
            if tool_count(large) < 2 * size or size == SIZES[-1] or options.quick:
                search_row(described(large), today, large.name)
        resolving(small, large)


def tool_count(catalog):
    return sum(source.tools for source in catalog.sources())


def described(catalog):
    store = catalog.sessions.store
    edges = store.database.read(EDGES, store.scope, 300)[0]["edges"]
    folder = Path(os.environ["TOOLPATH_HOME"], "neo4j", "data", "databases", "neo4j")
    megabytes = sum(entry.stat().st_size for entry in folder.rglob("*") if entry.is_file()) >> 20
    return f"{tool_count(catalog)} tools, {edges} edges, the whole store {megabytes} MB"


def resolving(small, large):
    steps = [[step.operation for step in catalog.resolve(TWO_LEVELS).steps] for catalog in (small, large)]
    assert steps[0] == steps[1] and len(steps[0]) >= 2, steps
    in_turns([small.resolve, large.resolve], [TWO_LEVELS] * 100)  # warms Java
    few, many = in_turns([small.resolve, large.resolve], [TWO_LEVELS] * 100)
    row("resolve of a two-level find, p50 ms", "874 tools", f"{tool_count(large)} tools", "ratio")
    row(" > ".join(steps[0]), few[0], many[0], many[0] / few[0])
