"""Grows a catalog to 100,000 tools from varied copies of real APIs, and watches its size and search time."""

import os
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import VENDOR_PROMPTS, row, timed
from benchmarks.speed import floor, warm_up
from toolpath import Catalog
from toolpath.lab.cases import read_cases
from toolpath_ingest.readers.sources import ReadOptions, read_sources
from toolpath_ingest.text.embedding import DEFAULT_MODEL, Embedder, load_embedder

SPECS = ("slack.json", "zoom.json", "docker.yaml", "keycloak.json")
SIZES = (25_000, 50_000, 100_000)
EDGES = "MATCH (t:ToolSchema)-[e]->() WHERE t.toolpath_key STARTS WITH $catalog RETURN count(e) AS edges"


def main(data):
    prompts = [case.query for case in read_cases(VENDOR_PROMPTS)]
    tools = [tool for name in SPECS for tool in read_sources(data / "specs" / name, ReadOptions())[0].tools]
    noisy = noisy_embedder()
    with Catalog("scale") as catalog:
        catalog.drop()
        empty, count = store_megabytes(), 0
        row("tools", "edges", "store MB", "floor ms", "search p50 ms", "p95 ms")
        for size in SIZES:
            with patch("toolpath.catalog.load_embedder", return_value=noisy):
                while count < size:
                    copy = [tool.model_copy(update={"name": f"{tool.name}_{count}"}) for tool in tools]
                    count += catalog.ingest(copy, name=f"copy{count}").tools
            warm_up(catalog.search, prompts[:40])
            edges = catalog.sessions.store.database.read(EDGES, catalog.sessions.store.scope, 300)[0]["edges"]
            row(
                count,
                edges,
                store_megabytes() - empty,
                timed(floor(catalog), prompts)[0],
                *timed(catalog.search, prompts),
            )


def noisy_embedder():
    """Each text's real vector, moved anew for each copy to a cosine of about 0.9."""
    real, known, rng = load_embedder(DEFAULT_MODEL), {}, np.random.default_rng(0)

    def encode(texts):
        if missing := [text for text in texts if text not in known]:
            known.update(zip(missing, real.embed(missing), strict=True))
        return np.stack([known[text] for text in texts]) + rng.normal(0, 0.025, (len(texts), real.dimensions))

    embedder = Embedder(encode)
    embedder.baseline = real.baseline
    return embedder


def store_megabytes():
    folder = Path(os.environ["TOOLPATH_HOME"], "neo4j", "data", "databases", "neo4j")
    return sum(entry.stat().st_size for entry in folder.rglob("*") if entry.is_file()) >> 20
