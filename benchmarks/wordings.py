"""Search and selection on requests in ordinary wording, over eight vendors in one catalog."""

import json
from statistics import mean

from benchmarks.common import row
from toolpath import Catalog

VENDORS = "asana discord docker jira keycloak okta stripe zoom".split()


def main(data):
    for name, figure in figures(eight_vendors(data), data / "requests").items():
        row(name, figure)


def eight_vendors(data, model=None):
    catalog = Catalog("eight" if model is None else f"eight by {model}", model=model)
    for vendor in VENDORS:
        catalog.ingest(next((data / "specs").glob(f"{vendor}.*")), name=vendor)
    return catalog


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def accepted(case, gold):
    """A labelled tool's key, and those of its stand-ins."""
    return {gold, *case.get("also", {}).get(gold, [])}


def has(case, gold, tools):
    return any(accepted(case, gold) & {tool.operation, f"{tool.source}/{tool.operation}"} for tool in tools)


def ranking(catalog, cases, text):
    found = [(case, [hit.tool for hit in catalog.search(case[text], top_k=10)]) for case in cases]
    return {
        "target first": mean(has(case, case["tools"][-1], tools[:1]) for case, tools in found),
        "target in ten": mean(has(case, case["tools"][-1], tools) for case, tools in found),
        "recall@10": mean(mean(has(case, gold, tools) for gold in case["tools"]) for case, tools in found),
    }


def figures(catalog, folder):
    cases = read(folder / "requests.jsonl")
    sets = {
        "prompt": (cases, "query"),
        "phrase": (cases, "search"),
        "translated": (read(folder / "translated.jsonl"), "query"),
    }
    scores = {f"{name}: {key}": value for name, work in sets.items() for key, value in ranking(catalog, *work).items()}
    for kind in ("far", "near"):
        strangers = [case["query"] for case in read(folder / "no-tool.jsonl") if case["kind"] == kind]
        scores[f"{kind}: select declines"] = mean(catalog.select(query).tool is None for query in strangers)
        scores[f"{kind}: search is empty"] = mean(not catalog.search(query) for query in strangers)
    chosen = [(case, tool) for case in cases if (tool := catalog.select(case["query"]).tool)]
    right = sum(has(case, case["tools"][-1], [tool]) for case, tool in chosen)
    return scores | {"select: right": right / len(cases), "select: wrong": (len(chosen) - right) / len(cases)}
