"""An evaluation's results, saved and compared."""

import os
from pathlib import Path
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.saving import load_model, save_model

REPORT_FORMAT = 1


class CaseResult(BaseModel):
    """`failed_at` is the first stage that went wrong."""

    id: str
    query: str
    scores: dict[str, float] = {}
    failed_at: Literal["search", "select", "plan", "run"] | None = None
    detail: str = ""


class BaselineComparison(BaseModel):
    """`changes` is each metric's gain on the cases that both runs have. The lists hold case ids."""

    changes: dict[str, float]
    improved: list[str]
    regressed: list[str]


class LabReport(BaseModel):
    """Every metric is a mean from 0 to 1, and higher is better."""

    format: int = REPORT_FORMAT
    top_k: int
    metrics: dict[str, float]
    cases: list[CaseResult]

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self, Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "LabReport":
        return load_model(cls, Path(path), REPORT_FORMAT, "saved evaluation")

    def compare(self, baseline: "LabReport") -> BaselineComparison:
        if baseline.top_k != self.top_k:
            raise InputError(f"The saved run has top_k {baseline.top_k}, and this one {self.top_k}.")
        before = {case.id: case.scores for case in baseline.cases}
        gains = {case.id: _gains(case.scores, before[case.id]) for case in self.cases if case.id in before}
        if not any(gains.values()):
            raise InputError("The saved run has no case or metric in common with this one.")
        # A small drop in rank shows in the metrics, but does not make a case a regression.
        outcomes = {
            case: [gain for name, gain in each.items() if name not in ("ndcg", "map")] for case, each in gains.items()
        }
        return BaselineComparison(
            changes=means(list(gains.values())),
            improved=[case for case, each in outcomes.items() if max(each, default=0) > 0 <= min(each)],
            regressed=[case for case, each in outcomes.items() if min(each, default=0) < 0],
        )


def _gains(now: dict[str, float], before: dict[str, float]) -> dict[str, float]:
    return {name: score - before[name] for name, score in now.items() if name in before}


def means(scores: list[dict[str, float]]) -> dict[str, float]:
    """Returns each metric's mean over the cases that have it."""
    names = dict.fromkeys(name for case in scores for name in case)
    return {name: round(fmean(case[name] for case in scores if name in case), 4) for name in names}
