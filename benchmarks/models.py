"""Other embedding models, and a cross-encoder on top of the default, on the requests in ordinary wording."""

from statistics import mean

from benchmarks.common import row
from benchmarks.wordings import eight_vendors, has, ranking, read

MODELS = (
    None,
    "sentence-transformers/all-MiniLM-L6-v2",
    "ibm-granite/granite-embedding-97m-multilingual-r2",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def main(data):
    cases, translated = (read(data / "requests" / f"{name}.jsonl") for name in ("requests", "translated"))
    row("model", "prompt first", "prompt in ten", "phrase first", "phrase in ten", "translated first", "in ten")
    for model in MODELS:
        catalog = eight_vendors(data, model)
        scores = [ranking(catalog, *work) for work in ((cases, "query"), (cases, "search"), (translated, "query"))]
        row(model or "default", *(each[key] for each in scores for key in ("target first", "target in ten")))
    row(CROSS_ENCODER, *reranked(eight_vendors(data), cases))


def reranked(catalog, cases):
    """The cross-encoder's order of the best 30 hits is fused with the search's own by reciprocal rank."""
    from sentence_transformers import CrossEncoder

    encoder = CrossEncoder(CROSS_ENCODER, max_length=160)

    def tools_for(text):
        tools = [hit.tool for hit in catalog.search(text, 30)]
        ranked = encoder.rank(text, [tool.metadata.ai_metadata.search_summary for tool in tools]) if tools else []
        fused = {each["corpus_id"]: 1 / (10 + rank) + 1 / (10 + each["corpus_id"]) for rank, each in enumerate(ranked)}
        return [tools[at] for at in sorted(fused, key=fused.get, reverse=True)]

    for text in ("query", "search"):
        found = [(case, tools_for(case[text])) for case in cases]
        for count in (1, 10):
            yield mean(has(case, case["tools"][-1], tools[:count]) for case, tools in found)
