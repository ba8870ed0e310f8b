"""Whether the facts that inference claims are right, and whether they are enough. It needs no database.

Labels are kept by claim, so a change in the rules shows as claims that still need one.
"""

import hashlib
import json
import re
from functools import cache
from statistics import mean

from benchmarks.common import CASES, row
from toolpath_ingest.inference.infer import infer
from toolpath_ingest.model.paths import join
from toolpath_ingest.readers.sources import ReadOptions, read_sources

TUNED = ("asana", "discord", "docker", "jira", "keycloak", "okta", "stripe", "zoom", "github", "gitea", "slack")
ASIDE = ("digitalocean", "openai", "xero", "twilio", "apideck", "datadog")  # and every second API of the workflows
LABELS = CASES / "inference-labels.jsonl"
DRAW = 3  # raise it for a fresh sample, once rules were written with the last one in view
SAMPLE = 15  # claims of each kind from each spec that was kept aside, and 1 from each such API of the workflows


def main(data):
    vendors = sorted(path.name for path in (data / "workflows").iterdir() if path.is_dir())
    requests = [case for case in lines(data / "requests" / "requests.jsonl") if len(case["tools"]) > 1]
    row("chains joined", mean(is_chained(case, data) for case in requests), "of", len(requests))
    for name, specs, apis in (("tuned", TUNED, vendors[::2]), ("kept aside", ASIDE, vendors[1::2])):
        edges = [each for each in lines(data / "workflows" / "edges.jsonl") if each["vendor"] in apis]
        joined = [is_joined(each, data) for each in edges if passes_a_new_key(each)]
        row(f"workflow keys joined, {name}", mean(joined), "of", len(joined))
        for group, sources in (("specs", specs), ("workflows", apis)):
            listed = [each for vendor in sources for each in has_list(inferred(data, vendor)[1])]
            row(f"entities taken that have a list, {name} {group}", mean(listed), "of", len(listed))
    labels = {each["claim"]: each["right"] for each in lines(LABELS)}
    sizes = dict.fromkeys(ASIDE, SAMPLE) | dict.fromkeys(vendors[1::2], 1)
    for name, claims in (("keys", key_claims), ("covers: all", list_claims)):
        drawn = [
            f"{vendor}: {claim}"
            for vendor, size in sizes.items()
            for claim in sorted(claims(*inferred(data, vendor)), key=lot)[:size]
        ]
        known = [labels[claim] for claim in drawn if claim in labels]
        row(f"right claims, {name}", sum(known), "of", len(known), "labelled")
        for claim in drawn:
            if claim not in labels:
                print("unlabelled:", claim)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@cache
def inferred(data, vendor):
    """A source's tools by name, and its map."""
    specs = data / "specs"
    paths = [
        specs / vendor / "DigitalOcean-public.v2.yaml",
        *(specs / f"{vendor}{end}" for end in (".json", ".yaml", "")),
    ]
    path = next((each for each in paths if each.exists()), data / "workflows" / vendor / "openapi.json")
    (source,) = read_sources(path, ReadOptions(as_one=True))
    for number, tool in enumerate(source.tools):
        tool.name = f"{tool.name} {number}"  # two documents may share a name
    return {tool.name: tool for tool in source.tools}, infer(source.tools).map


def key_claims(tools, facts):
    """Each foreign key and key parameter. A parameter that many tools take alike counts once."""
    claims = {}
    for name, entity in facts.entities.items():
        claims |= {
            (name, path): f"{name}.{path} is {' or '.join(each.is_)}"
            for path, each in entity.fields.items()
            if each.is_
        }
    for name, tool in facts.tools.items():
        for place, each in tool.parameters.items():
            if each.is_:
                claims.setdefault((place, *each.is_), f"{tools[name].operation} {place} is {' or '.join(each.is_)}")
    return claims.values()


def list_claims(tools, facts):
    for name, tool in facts.tools.items():
        for each in tool.returns or ():
            if each.covers == "all":
                named = f" as {each.as_}" * bool(each.as_) + " own" * bool(each.own)
                yield f"{tools[name].operation} {each.at} is all {each.entity}{named}"


def has_list(facts):
    """For each entity whose key some tool takes, whether a list serves a plain find of it."""
    taken = {
        each.is_[0].partition(".")[0] for tool in facts.tools.values() for each in tool.parameters.values() if each.is_
    }
    lists = [each for tool in facts.tools.values() for each in tool.returns or () if each.covers in ("all", "matches")]
    listed = {each.entity for each in lists if each.as_ is None}
    return [entity in listed for entity in sorted(taken)]


def facts_of(data, vendor, operation):
    tools, facts = inferred(data, vendor)
    return facts, next(facts.tools[name] for name, tool in tools.items() if tool.operation == operation)


def given(facts, tool):
    """Each path in a tool's result with an entity that it has a field of."""
    for rows in tool.returns or ():
        for path, field in facts.entities[rows.entity].fields.items():
            at = join(rows.at, (rows.fields or {}).get(path, path))
            yield from ((at, each) for each in (f"{rows.entity}.{path}", *(field.is_ or ())))


def is_chained(case, data):
    """Each lookup, or an accepted stand-in, gives a field that a later tool takes."""
    for position, lookup in enumerate(case["tools"][:-1]):
        keys = (lookup, *case["also"].get(lookup, []))
        fields = {field for key in keys for _, field in given(*facts_of(data, *key.split("/", 1)))}
        later = [facts_of(data, *key.split("/", 1))[1] for key in case["tools"][position + 1 :]]
        if not any(fields.intersection(each.is_ or ()) for tool in later for each in tool.parameters.values()):
            return False
    return True


def passes_a_new_key(edge):
    """Workflows also copy plain values, and read back an id that they have just sent. Neither needs a fact."""

    def plain(name):
        return re.sub(r"[^a-z0-9]", "", name.lower())

    leaf, sent = plain(edge["path"].rsplit(".", 1)[-1]), map(plain, re.findall(r"{(.+?)}", edge["producer"]))
    is_echo = "[]" not in edge["path"] and (leaf in sent or (leaf == "id" and edge["producer"].endswith("}")))
    in_path = "{" + edge["parameter"] + "}" in edge["consumer"]
    return not is_echo and (in_path or plain(edge["parameter"]).endswith(("id", "ids", "key", "number")))


def is_joined(edge, data):
    fields = {field for at, field in given(*facts_of(data, edge["vendor"], edge["producer"])) if at == edge["path"]}
    taken = facts_of(data, edge["vendor"], edge["consumer"])[1].parameters.get(edge["parameter"])
    return taken is not None and not fields.isdisjoint(taken.is_ or ())


def lot(claim):
    return hashlib.sha256(f"{DRAW} {claim}".encode()).digest()
