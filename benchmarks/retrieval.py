"""Recall beside a flat retriever's, the selector, and the vector index's own recall."""

from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks.common import CASES, row, suite
from benchmarks.flat import BOTH, BY_VECTOR, flat_ranking
from toolpath import evaluate
from toolpath.lab.cases import read_cases
from toolpath.lab.scores import ranking_scores
from toolpath.weights.finding import LIMITS
from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder

SUITES = """restbench-tmdb nestful-executable nestful-glaive livemcpbench socbench-d seal-tools toollinkos azure-mcp
plain all"""


def main(data):
    row("suite", "metric", "Toolpath", "no helpers", "flat", "cosine")
    suites = {name: suite(data, name) for name in SUITES.split()}
    suites["held out"] = suites["all"][0], read_cases(CASES / "held-out-prompts.jsonl")
    for name, (catalog, cases) in suites.items():
        metric, top_k = "map" if name == "toollinkos" else "recall", 5 if name == "azure-mcp" else 10
        whole = evaluate(catalog, cases, stages=["search"], top_k=top_k).metrics[metric]
        with patch.dict(LIMITS, seeds=0):
            direct = evaluate(catalog, cases, stages=["search"], top_k=top_k).metrics[metric]
        baselines = (
            mean(flat_scores(catalog, case, top_k, indexes)[metric] for case in cases)
            for indexes in (BOTH, [BY_VECTOR])
        )
        row(name, f"{metric}@{top_k}", whole, direct, *baselines)
    for name in ("restbench-tmdb", "all", "held out"):
        row(name, evaluate(*suites[name], stages=["select"]).metrics)
    row("vector index recall@10", index_recall(*suites["all"]))


def flat_scores(catalog, case, top_k, indexes):
    right = [catalog.tool(key) for key in case.tools]
    ranked = flat_ranking(catalog, case.query, top_k, indexes)
    return ranking_scores(ranked, {(t.operation, t.source) for t in right}, top_k)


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
        hits = database.read(query, scope | {"k": LIMITS["neighbours"], "v": vector.tolist()})
        found += sum(hit["cosine"] >= tenth - 1e-5 for hit in hits)
    return float(found / (10 * len(cases)))
