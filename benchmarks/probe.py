"""probe.py ingest|search|grow CATALOG ...: one measurement as JSON, under whichever release is on the path."""

import json
import resource
import statistics
import sys
import time
from pathlib import Path
from unittest.mock import patch

START = time.perf_counter()  # importing Toolpath is part of an ingest's time

import neo4j  # noqa: E402
import numpy as np  # noqa: E402

from toolpath import Catalog  # noqa: E402
from toolpath_cypher.local.server import LocalServer  # noqa: E402

try:
    from toolpath_ingest.text import embedding
except ImportError:  # release 1
    from toolpath_ingest import embedding

PROMPTS = Path(__file__).parent / "cases" / "vendor-prompts.jsonl"
COPIED = ("slack.json", "zoom.json", "docker.yaml", "keycloak.json")
ENDINGS = (" now", " today", " please", " again")
EMBED = embedding.Embedder.embed


def ingest(catalog, spec):
    """Then the texts that it embedded are embedded again, with nothing beside them."""
    calls = []

    def recorded(embedder, texts, *rest, **named):
        calls.append((embedder, list(texts)))
        return EMBED(embedder, texts, *rest, **named)

    with patch.object(embedding.Embedder, "embed", recorded):
        start = time.perf_counter()
        catalog.ingest(spec, name="github")
        end = time.perf_counter()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    for embedder, texts in calls:
        embedder.embed(texts)
    return {"process": end - START, "ingest": end - start, "embedding": time.perf_counter() - end, "MB": megabytes}


def search(catalog, warm_rounds):
    """The floor is timed in loops of its own, before and after the searches."""
    prompts = [json.loads(line)["query"] for line in PROMPTS.read_text(encoding="utf-8").splitlines()]
    embedder = embedding.load_embedder(embedding.DEFAULT_MODEL)
    server = LocalServer().start()
    with neo4j.GraphDatabase.driver(server.uri, auth=("neo4j", server.password)) as driver:

        def floor(prompt):
            embedder.embed([prompt])
            with driver.session(database="neo4j") as session:
                session.run("RETURN 1").single()

        for number in range(int(warm_rounds)):  # on other prompts, until Java has compiled the queries
            for work in (floor, catalog.search):
                milliseconds(work, [prompt + ENDINGS[number % len(ENDINGS)] for prompt in prompts])
        floors = milliseconds(floor, prompts)
        searches = milliseconds(catalog.search, prompts * 2)
        floors += milliseconds(floor, prompts)
    assert sum(bool(catalog.search(prompt)) for prompt in prompts[:20]) >= 10, "The searches find nothing."
    p95 = statistics.quantiles(searches, n=20)[-1]
    return {"floor": statistics.median(floors), "p50": statistics.median(searches), "p95": p95}


def milliseconds(work, inputs):
    times = []
    for each in inputs:
        start = time.perf_counter()
        work(each)
        times.append((time.perf_counter() - start) * 1000)
    return times


def grow(catalog, specs, size):
    """Adds copies of four real APIs until the catalog has `size` tools. It goes on where an earlier run stopped."""
    known, rng = {}, np.random.default_rng(0)

    def moved(embedder, texts, *_, **__):
        """Each text's real vector, moved anew for each copy to a cosine of about 0.9."""
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(missing, EMBED(embedder, missing), strict=True))
        if len(texts) < 10:  # no tools, but Toolpath's own questions to the model
            return EMBED(embedder, texts)
        vectors = np.stack([known[text] for text in texts])
        vectors += rng.normal(0, 0.025, vectors.shape)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with patch.object(embedding.Embedder, "embed", moved):
        for name in COPIED:
            catalog.ingest(Path(specs, name), name=Path(name).stem)
        tools = [tool for name in COPIED for tool in catalog.tools(Path(name).stem)]
        count = sum(source.tools for source in catalog.sources())
        while count < int(size):
            copies = [tool.model_copy(update={"name": f"{tool.name[:56]}_{count}"}) for tool in tools]
            count += catalog.ingest(copies, name=f"copy{count}").tools
    return count


if __name__ == "__main__":
    command, name, *arguments = sys.argv[1:]
    with Catalog(name) as opened:
        print(json.dumps({"ingest": ingest, "search": search, "grow": grow}[command](opened, *arguments)))
