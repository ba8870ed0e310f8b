"""Grows GitHub's catalog to 100,000 tools with varied copies of four other APIs, and watches its size and speed.

The catalog is kept, so a second run only measures.
"""

import os
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.common import VENDOR_PROMPTS, in_turns, options, row
from toolpath import Catalog
from toolpath.lab.cases import read_cases
from toolpath_ingest.text.embedding import Embedder

COPIED = ("slack.json", "zoom.json", "docker.yaml", "keycloak.json")
EDGES = "MATCH (t:ToolSchema)-[e]->() WHERE t.toolpath_key STARTS WITH $catalog RETURN count(e) AS edges"
TEAM = {"find": "team", "name": "Designers", "of": {"find": "organization", "name": "acme"}}
TWO_LEVELS = [{"name": "github/GET /orgs/{org}/teams/{team_slug}/members", "arguments": {"team_slug": TEAM}}]


def main(data):
    with Catalog("scale small") as small, Catalog("scale") as large:
        for catalog in (small, large):
            catalog.ingest(data / "specs" / "github.json", name="github")
        grow(large, data, 10_000 if options.quick else 100_000)
        steps = [[step.operation for step in catalog.resolve(TWO_LEVELS).steps] for catalog in (small, large)]
        assert steps[0] == steps[1] and len(steps[0]) >= 2, steps
        row("p50 and p95 ms", f"{tool_count(small)} tools", "", described(large), "", "ratio at p50")
        for work, inputs in (("search", prompts()), ("resolve", [TWO_LEVELS] * 100)):
            ways = [getattr(catalog, work) for catalog in (small, large)]
            in_turns(ways, inputs * 3)  # warms Java
            few, many = in_turns(ways, inputs * 2)
            row(work, *few, *many, many[0] / few[0])


def prompts():
    return [case.query for case in read_cases(VENDOR_PROMPTS)]


@patch.dict(os.environ, TOOLPATH_WARM_UP="0")
def grow(catalog, data, size):
    """Adds copies of four real APIs until the catalog has `size` tools. It goes on where an earlier run stopped."""
    known, rng, embed = {}, np.random.default_rng(0), Embedder.embed

    def moved(embedder, texts, *_):
        """Each text's real vector, moved anew for each copy to a cosine of about 0.9."""
        if len(texts) < 10:  # no tools, but Toolpath's own questions to the model
            return embed(embedder, texts)
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(missing, embed(embedder, missing), strict=True))
        vectors = np.stack([known[text] for text in texts])
        vectors += rng.normal(0, 0.025, vectors.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with patch.object(Embedder, "embed", moved):
        for name in COPIED:
            catalog.ingest(data / "specs" / name, name=Path(name).stem)
        tools = [tool for name in COPIED for tool in catalog.tools(Path(name).stem)]
        while (count := tool_count(catalog)) < size:
            catalog.ingest(
                [tool.model_copy(update={"name": f"{tool.name[:56]}_{count}"}) for tool in tools], f"copy{count}"
            )


def tool_count(catalog):
    return sum(source.tools for source in catalog.sources())


def described(catalog):
    store = catalog.sessions.store
    edges = store.database.read(EDGES, store.scope, 300)[0]["edges"]
    folder = Path(os.environ["TOOLPATH_HOME"], "neo4j", "data", "databases", "neo4j")
    megabytes = sum(entry.stat().st_size for entry in folder.rglob("*") if entry.is_file()) >> 20
    return f"{tool_count(catalog)} tools, {edges} edges, the whole store {megabytes} MB"
