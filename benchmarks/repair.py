"""Refraction on corrupted gold sequences, with one, two and three faults."""

import json
import random
from collections import Counter, defaultdict

from benchmarks import corrupt, score
from benchmarks.common import row
from toolpath import Refractor

# These destroy no literal, so gold stays the one right answer however many are combined.
COMBINED = ["wrong_label", "wrong_field", "misspelt_parameter", "made_up_parameter", "swapped_order", "misspelt_tool"]
COLUMNS = ("flagged", "repaired", "with a doubt", "wrong, no question", "no verdict")


def main(data):
    tallies = defaultdict(Counter)
    for name in ("nestful-executable", "nestful-glaive"):
        folder = data / "suites" / name
        refractor = Refractor(json.loads((folder / "catalog.json").read_text()))
        refractor.refract("warm_up()")
        for case in cases(folder):
            result = refractor.refract(case["calls"], query=case["query"], timeout=10)
            is_single = case["kind"] in corrupt.KINDS and case["kind"] != "clean"
            for group in [case["kind"], "one fault", name] if is_single else [case["kind"]]:
                tallies[group].update(outcome(case, result))
            if case["kind"] == "clean" and not result.report.determination:
                print("rejected:", case["id"], [issue.message for issue in result.issues if issue.severity == "error"])
    row("kind", "cases", *COLUMNS)
    for group, tally in tallies.items():
        row(group, tally["cases"], *(tally[column] / tally["cases"] for column in COLUMNS))


def outcome(case, result):
    answer = {"calls": [call.model_dump() for call in result.calls] or None, "asks": result.asks}
    is_right = score.equals_gold(case, answer, typed=False)
    return {
        "cases": 1,
        "flagged": int(result.report.determination is False),
        "repaired": int(is_right),
        "with a doubt": int(bool(result.doubts)),
        "wrong, no question": int(result.is_sure and not result.asks and not is_right),
        "no verdict": int(result.report.determination is None),
    }


def cases(folder):
    catalog = corrupt.load_catalog(folder / "catalog.json")
    rows = [
        each | {"calls": [call for call in each["calls"] if call["name"] != "var_result"]}
        for each in corrupt.read_jsonl(folder / "cases.jsonl")
    ]
    rows = [each for each in rows if not any(corrupt.problems(each["calls"], catalog))]
    for kind in corrupt.KINDS:
        yield from corrupt.make_cases(rows, catalog, kind, 0)
    for faults in (2, 3):
        for each in rows:
            rng, calls = random.Random(f"{faults}:{each['id']}"), each["calls"]
            # In this order, each fault still finds the labels and names that it looks for.
            kinds = sorted(rng.sample(COMBINED, faults), key=["wrong_field", "swapped_order", *COMBINED].index)
            try:
                for kind in kinds:
                    corruptor = corrupt.Corruptor(calls, catalog, rng)
                    if corrupt.KINDS[kind](corruptor) is None:
                        raise LookupError(kind)
                    calls = corruptor.calls
            except LookupError:
                continue
            yield {
                "kind": f"{faults} faults",
                "calls": calls,
                "gold": each["calls"],
                "query": each["query"],
                "fault": {},
            }
