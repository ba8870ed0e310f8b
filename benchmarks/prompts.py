"""Plans that the rules read from prompts in ordinary wording, and from prompts that must plan no write."""

from statistics import mean

from benchmarks.common import CASES, row
from benchmarks.finds import is_whole, vendor_of
from benchmarks.wordings import VENDORS, eight_vendors, has, read

TEMPTING = CASES / "tempting-prompts.jsonl"


def main(data):
    catalog, cases = eight_vendors(data), read(data / "requests" / "requests.jsonl")
    plans = [catalog.plan(case["query"]) for case in cases]
    unaided = [(case, tools_of(catalog, plan)) for case, plan in zip(cases, plans, strict=True)]
    chains = [case for case in cases if len(case["tools"]) > 1]
    aided = [(case, planned(catalog, case["query"], case["tools"][-1])) for case in chains]
    row("requests", "whole from the prompt", "whole given the target", "wrong write")
    for group in (*VENDORS, "read", "write", "all"):
        own, own_aided = of_group(unaided, group), of_group(aided, group)
        row(group, share(is_whole, own), share(is_whole, own_aided), share(writes_wrongly, own))
    whole = [plan for plan, pair in zip(plans, unaided, strict=True) if pair[0]["effect"] == "read" and is_whole(*pair)]
    row("whole reads that ask first", sum(map(asks, whole)), "of", len(whole))
    for name, path in (("shared", data / "requests" / "no-write.jsonl"), ("own", TEMPTING)):
        prompts = [case["query"] for case in read(path)]
        tempted = [each for each in prompts if any(tool.effect != "read" for tool in planned(catalog, each))]
        row(f"unasked writes, {name} prompts", len(tempted), "of", len(prompts), *tempted)


def planned(catalog, prompt, target=None):
    return tools_of(catalog, catalog.plan(prompt, target))


def tools_of(catalog, plan):
    return [catalog.tool(step.name) for step in plan.steps]


def asks(plan):
    return any(each.code == "unread" for each in plan.diagnostics)


def of_group(results, group):
    return [(case, tools) for case, tools in results if group in ("all", case["effect"], vendor_of(case))]


def share(holds, results):
    return mean(float(holds(case, tools)) for case, tools in results)


def writes_wrongly(case, tools):
    writes = [tool for tool in tools if tool.effect == "write"]
    return any(not any(has(case, gold, [tool]) for gold in case["tools"]) for tool in writes)
