"""How well a ranking or a plan matches the right tools."""

import math


def ranking_scores(ranked: list[str], right: set[str], k: int) -> dict[str, float]:
    ranks = [rank for rank, name in enumerate(ranked[:k], 1) if name in right]
    best = range(1, min(len(right), k) + 1)
    return {
        "recall": len(ranks) / len(right),
        "ndcg": sum(1 / math.log2(rank + 1) for rank in ranks) / sum(1 / math.log2(rank + 1) for rank in best),
        "map": sum(found / rank for found, rank in enumerate(ranks, 1)) / len(best),
        "complete": float(len(ranks) == len(right)),
    }


def f1(planned: set[str], right: set[str]) -> float:
    return 2 * len(planned & right) / (len(planned) + len(right))
