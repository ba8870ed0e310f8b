"""Plans against gold, recovered links, producer coverage and precision, and unasked writes."""

import json
import random
from collections import Counter

from benchmarks.common import CASES, row, suite
from toolpath import Catalog, evaluate
from toolpath_ingest.documents.parsing import parse

VENDORS = ("github", "gitea", "stripe", "asana", "jira", "kubernetes")
LABELS = CASES / "binding-labels.jsonl"


def main(data):
    for name in ("restbench-tmdb", "nestful-executable"):
        row(name, evaluate(*suite(data, name), stages=["plan"]).metrics)
    row("links recovered", *recovered_links(data / "specs" / "apideck" / "crm.yml"))
    catalog, _ = suite(data, "all")
    writes, wanted, bindings = 0, Counter(), []
    tools = catalog.tools()
    for tool in tools:
        plan = catalog.plan("", tool.name)  # with no goal, only the graph picks the producers
        writes += any(step.effect == "write" for step in plan.steps[:-1])
        if tool.source in VENDORS:
            ids = {each.name for each in tool.metadata.api_contract.consumes if each.location == "path"}
            ids = {name for name in ids if "enum" not in tool.parameters["properties"][name]}
            wanted[tool.source] += len(ids)
            bindings += produced(tool, plan, ids)
    row("plans with an unasked write", writes, "of", len(tools))
    for vendor, count in Counter(binding["source"] for binding in bindings).items():
        row(vendor, "path ids with a read-only producer", count / wanted[vendor])
    # A random order that stays put when other bindings change.
    precision(sorted(bindings, key=lambda each: random.Random(each["consumer"] + each["parameter"]).random())[:150])


def produced(tool, plan, ids):
    steps = {step.name: step for step in plan.steps}
    return [
        {
            "source": tool.source,
            "consumer": tool.operation,
            "parameter": each.parameter,
            "producer": steps[each.producer].operation,
            "path": plan.steps[-1].arguments[each.parameter].strip("$").lstrip("var0123456789"),
        }
        for each in plan.steps[-1].bindings
        if each.parameter in ids and each.producer and steps[each.producer].effect == "read"
    ]


def precision(sample):
    """Labels are kept by binding, so a change in the planner shows as bindings that still need one."""
    labelled = [json.loads(line) for line in LABELS.read_text().splitlines()] if LABELS.exists() else []
    labels = {json.dumps({key: each[key] for key in sample[0]}): each["right"] for each in labelled}
    known = [labels[key] for key in map(json.dumps, sample) if key in labels]
    row("right best producers", sum(known), "of", len(known), "labelled")
    for binding in sample:
        if json.dumps(binding) not in labels:
            print("unlabelled:", json.dumps(binding))


def recovered_links(path):
    """A link is recovered if inference joins its two ends at one field."""
    with Catalog("links") as catalog:
        catalog.ingest(path, name="crm")
        links = [(tool.operation, link) for tool in catalog.tools() for link in tool.metadata.api_contract.links]
        catalog.ingest(without_links(parse(path.read_bytes(), path.name)), name="crm")
        found = 0
        for operation, link in links:
            outputs = catalog.tool(operation).metadata.api_contract.produces
            inputs = catalog.tool(link.operation).metadata.api_contract.consumes
            fields = {each.field for each in outputs if each.path.replace("[]", "") == link.path.replace("[]", "")}
            found += any(each.field in fields for each in inputs if each.field and each.wire_name == link.parameter)
        catalog.drop()
    return found, "of", len(links)


def without_links(document):
    responses = [document.get("components", {}).get("responses", {})]
    responses += [
        each["responses"] for item in document["paths"].values() for each in item.values() if "responses" in each
    ]
    for group in responses:
        for response in group.values():
            response.pop("links", None)
    return document
