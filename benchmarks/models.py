"""Other embedding models, prompts in other languages, and a cross-encoder on top of the default."""

from statistics import mean

from benchmarks.common import CASES, row, suite
from toolpath import evaluate
from toolpath.lab.cases import read_cases
from toolpath.lab.metrics import ranking_scores

MODELS = (
    None,
    "ibm-granite/granite-embedding-small-english-r2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SUITES = "restbench-tmdb nestful-executable livemcpbench socbench-d all".split()


def main(data):
    translated = read_cases(CASES / "translated-prompts.jsonl")
    row("recall@10", *SUITES, "translated")
    for model in MODELS:
        pairs = [suite(data, name, model) for name in SUITES]
        pairs.append((pairs[-1][0], translated))
        row(model or "default", *(evaluate(*pair, stages=["search"]).metrics["recall"] for pair in pairs))
    row(CROSS_ENCODER, *reranked_recalls(data))


def reranked_recalls(data):
    """The cross-encoder's order of the best 30 hits is fused with the search's own by reciprocal rank."""
    from sentence_transformers import CrossEncoder

    encoder = CrossEncoder(CROSS_ENCODER, max_length=160)

    def recall(catalog, case):
        tools = [hit.tool for hit in catalog.search(case.query, 30)]
        ranked = encoder.rank(case.query, [tool.metadata.ai_metadata.search_summary for tool in tools]) if tools else []
        fused = {
            tools[each["corpus_id"]].name: 1 / (10 + rank) + 1 / (10 + each["corpus_id"])
            for rank, each in enumerate(ranked)
        }
        right = {catalog.tool(key).name for key in case.tools}
        return ranking_scores(sorted(fused, key=fused.get, reverse=True), right, 10)["recall"]

    return [mean(recall(catalog, case) for case in cases) for catalog, cases in (suite(data, name) for name in SUITES)]
