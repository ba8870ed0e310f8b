"""The share of calls with finds that become the whole labelled chain: on eight vendors, TMDB and further APIs."""

import json
from statistics import mean

from benchmarks.common import CASES, row, suite
from benchmarks.wordings import eight_vendors, has, read
from toolpath import Catalog, FindError, ToolpathError

MAPS = CASES / "maps"
FURTHER = {
    "slack": "specs/slack.json",
    "github": "specs/github.json",
    "openai": "specs/openai.yaml",
    "digitalocean": "specs/digitalocean/DigitalOcean-public.v2.yaml",
    "twilio": "specs/twilio/twilio_api_v2010.json",
    "xero": "specs/xero/xero_accounting.yaml",
    "apideck": "specs/apideck/crm.yml",
    "kubernetes": "specs/kubernetes.json",
    "datadog": "specs/datadog.yaml",
    "pocketsmith": "workflows/pocketsmith-com/openapi.json",
    "svix": "workflows/svix-com/openapi.json",
    "gitea": "specs/gitea.json",
    "twilio-taskrouter": "specs/twilio/twilio_taskrouter_v1.json",
    "apideck-hris": "specs/apideck/hris.yml",
    "apideck-files": "specs/apideck/file-storage.yml",
    "xero-payroll-uk": "specs/xero/xero-payroll-uk.yaml",
    "callfire": "workflows/callfire-com/openapi.json",
    "appveyor": "workflows/appveyor-com/openapi.json",
    "clever": "workflows/clever-com/openapi.json",
    "contribly": "workflows/contribly-com/openapi.json",
    "shipengine": "workflows/shipengine-com/openapi.json",
    "agco-ats": "workflows/agco-ats-com/openapi.json",
    "apache": "workflows/apache-org/openapi.json",
    "prss": "workflows/prss-org/openapi.json",
    "instagram": "workflows/instagram-com/openapi.json",
    "yodlee": "workflows/yodlee-com/openapi.json",
    "twilio-conversations": "specs/twilio/twilio_conversations_v1.json",
    "apideck-issues": "specs/apideck/issue-tracking.yml",
    "apideck-pos": "specs/apideck/pos.yml",
    "twilio-serverless": "specs/twilio/twilio_serverless_v1.json",
    "xero-projects": "specs/xero/xero-projects.yaml",
    "mailchimp": "workflows/mailchimp-com/openapi.json",
    "googleapis": "workflows/googleapis-com/openapi.json",
    "microcks": "workflows/microcks-local/openapi.json",
    "postmarkapp": "workflows/postmarkapp-com/openapi.json",
    "spinitron": "workflows/spinitron-com/openapi.json",
    "twilio-verify": "specs/twilio/twilio_verify_v2.json",
    "twilio-messaging": "specs/twilio/twilio_messaging_v1.json",
    "twilio-sync": "specs/twilio/twilio_sync_v1.json",
    "twilio-video": "specs/twilio/twilio_video_v1.json",
    "twilio-supersim": "specs/twilio/twilio_supersim_v1.json",
    "twilio-proxy": "specs/twilio/twilio_proxy_v1.json",
    "xero-payroll-nz": "specs/xero/xero-payroll-nz.yaml",
    "xero-files": "specs/xero/xero_files.yaml",
    "apideck-accounting": "specs/apideck/accounting.yml",
    "apideck-ats": "specs/apideck/ats.yml",
    "apideck-ecommerce": "specs/apideck/ecommerce.yml",
    "redhat": "workflows/redhat-com/openapi.json",
    "zeno": "workflows/zeno-fm/openapi.json",
    "brandlovers": "workflows/brandlovers-com/openapi.json",
    "climate": "workflows/climate-com/openapi.json",
    "twilio-chat": "specs/twilio/twilio_chat_v2.json",
    "twilio-studio": "specs/twilio/twilio_studio_v2.json",
    "twilio-events": "specs/twilio/twilio_events_v1.json",
    "apideck-vault": "specs/apideck/vault.yml",
    "apideck-ecosystem": "specs/apideck/ecosystem.yml",
    "xero-assets": "specs/xero/xero_assets.yaml",
    "cloud-elements": "workflows/cloud-elements-com/openapi.json",
    "setlist": "workflows/setlist-fm/openapi.json",
    "vectara": "workflows/vectara-io/openapi.json",
    "flickr": "workflows/flickr-com/openapi.json",
    "github-graphql": "specs/github.graphql",
    "twilio-trusthub": "specs/twilio/twilio_trusthub_v1.json",
    "twilio-voice": "specs/twilio/twilio_voice_v1.json",
    "twilio-intelligence": "specs/twilio/twilio_intelligence_v2.json",
    "apideck-connector": "specs/apideck/connector.yml",
    "apideck-webhook": "specs/apideck/webhook.yml",
    "xero-payroll-au": "specs/xero/xero-payroll-au.yaml",
    "gettyimages": "workflows/gettyimages-com/openapi.json",
    "spoonacular": "workflows/spoonacular-com/openapi.json",
    "schooldigger": "workflows/schooldigger-com/openapi.json",
    "interactivebrokers": "workflows/interactivebrokers-com/openapi.json",
    "etsi": "workflows/etsi-local/openapi.json",
}


def main(data):
    row("finds", "requests", "whole chain")
    cases = read(data / "requests" / "requests.jsonl")
    eight = outcomes(eight_vendors(data), cases, data / "finds" / "requests.jsonl")
    for vendor in sorted({vendor_of(case) for case, _ in eight}):
        report(vendor, [outcome for outcome in eight if vendor_of(outcome[0]) == vendor])
    report("all eight", eight)
    catalog, _ = suite(data, "restbench-tmdb")
    cases = read(data / "suites" / "restbench-tmdb" / "cases.jsonl")
    report("RestBench TMDB", outcomes(catalog, cases, data / "finds" / "restbench-tmdb.jsonl"))
    further = {vendor: further_outcomes(data, vendor) for vendor in FURTHER}
    for vendor, own in further.items():
        report(vendor, own)
    every = [outcome for own in further.values() for outcome in own]
    for number in sorted({case["round"] for case, _ in every}):
        report(f"round {number}", [outcome for outcome in every if outcome[0]["round"] == number])
    report("all further vendors", every)
    report_routes(every)
    studied = sorted(file.stem for file in MAPS.iterdir())
    report("those with a map, before", [outcome for vendor in studied for outcome in further[vendor]])
    report("and with it", [outcome for vendor in studied for outcome in further_outcomes(data, vendor, has_map=True)])


def further_outcomes(data, vendor, has_map=False):
    """The same for a vendor that the planner was not built on. Its finds, labels and map are a model's."""
    catalog = Catalog(f"{'studied' if has_map else 'unmet'}-{vendor}")
    catalog.ingest(data / FURTHER[vendor])
    if has_map:
        catalog.apply_map(MAPS / f"{vendor}.yaml")
    cases = [case for case in read(CASES / "unmet-finds.jsonl") if case["vendor"] == vendor]
    return [(case, planned(catalog, case["calls"])) for case in cases]


def report(name, outcomes):
    row(name, len(outcomes), mean(float(is_whole(case, tools)) for case, tools in outcomes))


def report_routes(outcomes):
    """The share of planned chains with a lookup that can miss rows, as a model labelled it from its document.

    A lookup is `suspected` where only what the model knows of the real API speaks against it.
    """
    labels = {each["lookup"]: each["misses"] for each in read(CASES / "lookup-labels.jsonl")}
    chains = [
        [f"{case['vendor']}: {tool.operation}" for tool in tools[: -len(case["calls"])]]
        for case, tools in outcomes
        if tools
    ]
    for name, verdicts in (("can miss rows", {"yes"}), ("or are suspected to", {"yes", "suspected"})):
        row(name, len(chains), mean(float(any(labels.get(each) in verdicts for each in chain)) for chain in chains))
    for lookup in sorted({each for chain in chains for each in chain} - labels.keys()):
        print("unlabelled:", lookup)


def vendor_of(case):
    return case["tools"][-1].partition("/")[0]


def outcomes(catalog, cases, path):
    """Each case whose calls hold a find, and the tools of its plan."""
    by_id = {case["id"]: case for case in cases}
    written = [each for each in read(path) if "gap" not in each and '"find"' in json.dumps(each["calls"])]
    return [(by_id[each["id"]], planned(catalog, each["calls"])) for each in written]


def planned(catalog, calls):
    """The plan's tools. A suggestion is taken, as an agent would take it."""
    try:
        return [catalog.tool(step.name) for step in catalog.resolve(calls).steps]
    except FindError as error:
        return planned(catalog, error.suggestion) if error.suggestion else []
    except ToolpathError:
        return []


def is_whole(case, tools):
    """Every labelled tool, at most one step more, and no write that the labels lack."""
    writes = [tool for tool in tools if tool.effect == "write"]
    return (
        all(has(case, gold, tools) for gold in case["tools"])
        and len(tools) <= len(case["tools"]) + 1
        and all(any(has(case, gold, [tool]) for gold in case["tools"]) for tool in writes)
    )
