"""Whether inference joins the tools that labelled requests and workflows chain, and whether its joins are right.

It reads the rows that an ingest would write, so it needs no database. Joins by embedding are not counted.
"""

import hashlib
import json
import re
from collections import defaultdict
from functools import cache
from statistics import mean
from types import SimpleNamespace

from benchmarks.common import CASES, row
from toolpath_ingest.graph.draft import Draft
from toolpath_ingest.readers.sources import ReadOptions, read_sources

STUDIED = ("asana", "discord", "docker", "jira", "keycloak", "okta", "stripe", "zoom")
OTHERS = ("github", "twilio", "xero", "datadog")  # no request or workflow is labelled on these
UNSEEN = ("digitalocean", "gitea", "openai", "slack")  # the rules for precision were written without their pairs
PAIRS = (
    dict.fromkeys(STUDIED, 7) | dict.fromkeys(OTHERS, 8) | {"apideck": 6, "kubernetes": 6} | dict.fromkeys(UNSEEN, 25)
)
LABELS = CASES / "join-labels.jsonl"
DRAW = 3  # raise it for a fresh sample, once rules were written with the last one in view
SURE = 0.5  # the confidence from which a producer counts
KEY_NAME = re.compile(r"(_id|Id|ID|Sid|_uuid)s?$")


def main(data):
    chains = defaultdict(list)
    for case in lines(data / "requests" / "requests.jsonl"):
        if len(case["tools"]) > 1:
            chains[case["id"].partition("-")[0]].append(is_chained(case, data))
    row("chains joined", mean(each for own in chains.values() for each in own))
    for vendor, own in sorted(chains.items()):
        row(vendor, sum(own), "of", len(own))
    passed = [each for each in lines(data / "workflows" / "edges.jsonl") if passes_a_new_key(each)]
    row("workflow keys joined", mean(is_joined(each, data) for each in passed), "of", len(passed))
    for vendor in OTHERS:
        tools = spec(data, vendor)
        edges = mean(len(rows.consumes) + len(rows.produces) for _, rows in tools)
        row(vendor, "required keys with a producer", coverage(tools), "edges a tool", edges)
    precision(data)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@cache
def linked(path):
    """Each tool of a source with its rows."""
    (source,) = read_sources(path, ReadOptions(as_one=True))
    return list(zip(source.tools, map(edges_of, Draft.alone(source).tools), strict=True))


def edges_of(rows):
    edges = [each | {"field": each["to"].partition("/")[2]} for each in rows.to_fields]
    return SimpleNamespace(
        **{kind: [each for each in edges if each["type"] == kind.upper()] for kind in ("consumes", "produces")}
    )


def spec(data, vendor):
    paths = (data / "specs" / f"{vendor}{suffix}" for suffix in (".json", ".yaml", ""))
    return linked(next(path for path in paths if path.exists()))


def rows_for(tools, operation):
    return next(rows for tool, rows in tools if tool.operation == operation)


def fields(edges, **wanted):
    return {each["field"] for each in edges if wanted.items() <= each["edge"].items()}


def is_chained(case, data):
    """Each lookup, or an accepted stand-in, gives a field that a later tool takes."""

    def rows(key):
        vendor, operation = key.split("/", 1)
        return rows_for(spec(data, vendor), operation)

    for position, lookup in enumerate(case["tools"][:-1]):
        given = {name for key in (lookup, *case["also"].get(lookup, [])) for name in fields(rows(key).produces)}
        if not any(given & fields(rows(key).consumes) for key in case["tools"][position + 1 :]):
            return False
    return True


def passes_a_new_key(edge):
    """Workflows also copy plain values, and read back an id that they have just sent. Neither needs an edge."""

    def plain(name):
        return re.sub(r"[^a-z0-9]", "", name.lower())

    leaf, sent = plain(edge["path"].rsplit(".", 1)[-1]), map(plain, re.findall(r"{(.+?)}", edge["producer"]))
    is_echo = "[]" not in edge["path"] and (leaf in sent or (leaf == "id" and edge["producer"].endswith("}")))
    in_path = "{" + edge["parameter"] + "}" in edge["consumer"]
    return not is_echo and (in_path or plain(edge["parameter"]).endswith(("id", "ids", "key", "number")))


def is_joined(edge, data):
    tools = linked(data / "workflows" / edge["vendor"] / "openapi.json")
    given = fields(rows_for(tools, edge["producer"]).produces, path=edge["path"])
    return bool(given & fields(rows_for(tools, edge["consumer"]).consumes, parameter=edge["parameter"]))


def coverage(tools):
    """The share of required keys that some read gives without needing them. Keys are told by name and place alone."""
    produced = set()
    for tool, rows in tools:
        if tool.effect == "read":
            sure = [each for each in rows.produces if each["edge"]["confidence"] >= SURE]
            produced |= fields(sure) - fields(rows.consumes, required=True)
    return mean(
        bool(produced & fields(rows.consumes, parameter=each.name))
        for tool, rows in tools
        for each in tool.metadata.api_contract.consumes
        if each.required and each.role == "data" and "enum" not in tool.parameters["properties"][each.name]
        if each.location == "path" or KEY_NAME.search(each.wire_name)
    )


def precision(data):
    """Labels are kept by pair, so a change in the rules shows as pairs that still need one."""
    labels = {json.dumps({key: each[key] for key in each if key != "right"}): each["right"] for each in lines(LABELS)}
    for name, vendors in (("studied", [vendor for vendor in PAIRS if vendor not in UNSEEN]), ("unseen", UNSEEN)):
        pairs = [json.dumps(pair) for vendor in vendors for pair in sample(vendor, spec(data, vendor))]
        known = [labels[pair] for pair in pairs if pair in labels]
        row(f"right pairs, {name} vendors", sum(known), "of", len(known), "labelled")
        for pair in pairs:
            if pair not in labels:
                print("unlabelled:", pair)


def sample(vendor, tools):
    """Inputs at random, each with any one of its producers, however weak. Other changes leave a pair in place."""
    producers = defaultdict(list)
    for tool, rows in tools:
        for each in rows.produces:
            producers[each["field"]].append({"producer": named(tool), "path": each["edge"]["path"]})
    inputs = [
        ({"source": vendor, "consumer": named(tool), "place": each["edge"]["place"]}, each["field"])
        for tool, rows in tools
        for each in rows.consumes
        if each["field"] in producers
    ]
    drawn = sorted(inputs, key=lot)[: PAIRS[vendor]]
    return [min((taken | given for given in producers[field]), key=lot) for taken, field in drawn]


def named(tool):
    """A vendor's documents may have operations of the same name."""
    return f"{tool.document} {tool.operation}".strip()


def lot(value):
    return hashlib.sha256(json.dumps([DRAW, value]).encode()).digest()
