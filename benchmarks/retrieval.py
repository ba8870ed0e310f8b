"""Recall with each signal taken away in turn, the selector, and the vector index's own recall."""

from unittest.mock import patch

import numpy as np

from benchmarks.common import CASES, row, suite
from toolpath import evaluate
from toolpath.lab.cases import read_cases
from toolpath.weights.finding import LIMITS as WEIGHTS
from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder

SUITES = "restbench-tmdb nestful-executable nestful-glaive livemcpbench socbench-d seal-tools toollinkos all".split()
ABLATIONS = {
    "all signals": {},
    "no graph": {"seeds": 0, "centrality": 0.0},
    "no keywords": {"keywords": 0.0, "subject": 0.0, "resource": 0.0, "centrality": 0.0},
    "no vectors": {"vector": 0.0, "producer_fit": 0.0, "companion_fit": 0.0},
}


def main(data):
    row("suite", "metric", *ABLATIONS)
    suites = {name: suite(data, name) for name in SUITES}
    suites["held out"] = suites["all"][0], read_cases(CASES / "held-out-prompts.jsonl")
    for name, (catalog, cases) in suites.items():
        metric, scores = "map" if name == "toollinkos" else "recall", []
        for weights in ABLATIONS.values():
            with patch.dict(WEIGHTS, weights):
                scores.append(evaluate(catalog, cases, stages=["search"]).metrics[metric])
        row(name, f"{metric}@10", *scores)
    for name in ("restbench-tmdb", "all", "held out"):
        row(name, evaluate(*suites[name], stages=["select"]).metrics)
    row("vector index recall@10", index_recall(*suites["all"]))


def index_recall(catalog, cases):
    """The share of the ten highest cosines that the index finds. Tools with one text tie, so scores are compared."""
    database, scope = catalog.sessions.store.database, catalog.sessions.store.scope
    stored = database.read(
        "MATCH (t:ToolSchema) WHERE t.toolpath_key STARTS WITH $catalog RETURN t.embedding AS v", scope
    )
    vectors, found = np.array([each["v"] for each in stored]), 0
    query = "CALL db.index.vector.queryNodes($vectorIndex, $k, $v) YIELD score RETURN 2 * score - 1 AS cosine LIMIT 10"
    for vector in load_embedder(DEFAULT_MODEL).embed([case.query for case in cases]):
        tenth = np.sort(vectors @ vector)[-10]
        hits = database.read(query, scope | {"k": WEIGHTS["neighbours"], "v": vector.tolist()})
        found += sum(hit["cosine"] >= tenth - 1e-5 for hit in hits)
    return float(found / (10 * len(cases)))
