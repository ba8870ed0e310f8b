"""Learns from half of an agent's real runs, and counts the other half's passed-on values that the graph explains."""

import json
import re
from collections import Counter

from benchmarks.common import row, suite
from toolpath.learning.observing.recent import values_in

JOINED = """
MATCH (producer:ToolSchema {toolpath_key: $catalog + $producer})
MATCH (consumer:ToolSchema {toolpath_key: $catalog + $consumer})
RETURN EXISTS { (producer)-[:PRODUCES]->()-[:MAPS_TO*0..1]->()<-[:CONSUMES {parameter: $parameter}]-(consumer) }
       OR EXISTS { (producer)-[:FEEDS {parameter: $parameter}]->(consumer) } AS by_path,
       EXISTS { (consumer)-[:CONSULTS {parameter: $parameter}]->(producer) } AS by_advice
"""


def main(data):
    catalog, _ = suite(data, "livemcpbench")
    runs = [json.loads(line)["calls"] for line in (data / "observed" / "livemcpbench.jsonl").read_text().splitlines()]
    report(catalog, runs)


def report(catalog, runs):
    even, odd = runs[::2], runs[1::2]
    row(
        "learned from",
        "scored on",
        "values",
        "producer was seen",
        "before: path",
        "or advice",
        "after: path",
        "or advice",
    )
    try:
        for title, learned, scored in (("even | odd", even, odd), ("odd | even", odd, even), ("all | all", runs, runs)):
            catalog.forget()
            passed = [value for run in scored for value in passed_on(catalog, run)]
            before = explained(catalog, passed)
            outcomes = learn(catalog, learned)
            called = {catalog.tool(call["tool"]).name for run in learned for call in run if not call.get("error")}
            seen = sum(not called.isdisjoint(producers) for producers, _, _ in passed)
            row(title, len(passed), seen, *before, *explained(catalog, passed))
        print("\nOutcomes of all calls, by whether the server marked an error:", dict(outcomes))
    finally:
        catalog.forget()


def learn(catalog, runs):
    """The server's error mark is withheld, as it is from a caller who has only the text."""
    outcomes = Counter()
    for run in runs:
        with type(catalog)(catalog.name) as own:  # no value passes from one run to the next
            for call in run:
                outcome = own.observe(call["tool"], call["arguments"], call["result"]).outcome
                outcomes[outcome, bool(call.get("error"))] += 1
    return outcomes


def passed_on(catalog, run):
    """Each argument of three characters or more that stands whole in an earlier result of another tool.

    One that the earlier call was itself given does not count, nor does one that the parameter's schema offers.
    """
    earlier = []
    for call in run:
        tool = catalog.tool(call["tool"])
        for parameter, value in call["arguments"].items():
            schema = tool.parameters["properties"].get(parameter)
            if schema is None or "enum" in schema or type(value) not in (str, int, float) or len(str(value)) < 3:
                continue
            whole = re.compile(rf"(?<![\w/-]){re.escape(str(value))}(?![\w/-])")
            producers = {name for name, given, text in earlier if str(value) not in given and whole.search(text)}
            if producers := producers - {tool.name}:
                yield producers, tool.name, parameter
        if not call.get("error"):
            earlier.append((tool.name, {str(value) for _, value in values_in(call["arguments"])}, call["result"]))


def explained(catalog, passed):
    """How many values a plan could bind, and how many of them at least a search would bring the producer of."""
    store, by_path, at_all = catalog.sessions.store, 0, 0
    for producers, consumer, parameter in passed:
        ends = store.scope | {"consumer": consumer, "parameter": parameter}
        ways = [store.database.read(JOINED, ends | {"producer": producer})[0] for producer in producers]
        by_path += any(way["by_path"] for way in ways)
        at_all += any(way["by_path"] or way["by_advice"] for way in ways)
    return by_path, at_all
