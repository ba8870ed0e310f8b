"""The features that need only the catalog."""

import contextlib
import json
import random

from benchmarks.common import milliseconds, options
from benchmarks.processes import python, toolpath
from benchmarks.speed.interfaces import interfaces, large_catalog, size_of, small_catalog
from benchmarks.speed.table import Floor, floor_of, measured, show
from toolpath import FindError, ToolpathError
from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder

LIBRARIES = "import neo4j, numpy, onnxruntime, pydantic.main, tokenizers, typer"
SAMPLE = 40
WARMING = 600  # searches, until Java has compiled the query


def main(data):
    with small_catalog() as small, large_catalog(data) as large:
        for number in range(20 if options.quick else WARMING):
            (small, large)[number % 2].search(f"list the open orders of customer {number}")
        for catalog, cases in ((small, depot_cases()), (large, vendor_cases(data))):
            with interfaces(catalog) as ways:
                if catalog is small:
                    doing_nothing(ways)
                features(ways, size_of(catalog), cases)


def depot_cases():
    """Each is a prompt with its calls."""
    for number in range(1, SAMPLE // 2 + 1):
        warehouse = {"find": "warehouse", "name": f"warehouse {number}"}
        crate = {"find": "crate", "name": f"crate {number}00", "of": warehouse}
        yield f'list the crates of the warehouse "warehouse {number}"', _call("listCrates", warehouse_id=warehouse)
        yield (
            f'seal the crate "crate {number}00" in the warehouse "warehouse {number}"',
            _call("sealCrate", crate_id=crate),
        )


def _call(name, **arguments):
    return [{"name": name, "arguments": arguments}]


def vendor_cases(data):
    requests, finds = (
        [*map(json.loads, (data / folder / "requests.jsonl").read_text(encoding="utf-8").splitlines())]
        for folder in ("requests", "finds")
    )
    prompts = {each["id"]: each["query"] for each in requests}
    cases = [
        (prompts[each["id"]], each["calls"]) for each in finds if "gap" not in each and '"find"' in json.dumps(each)
    ]
    return random.Random(0).sample(cases, len(cases))


def doing_nothing(ways):
    """What each interface costs by itself."""
    nothing = {
        "HTTP": lambda _: ways.http.get("/health"),
        "MCP": lambda _: ways.mcp.rpc("server/discover"),
        "CLI": lambda _: python("-c", LIBRARIES),
    }
    show("Nothing (the CLI only imports its libraries)", "", measured(nothing, range(SAMPLE)))
    typer = floor_of("importing Typer", lambda _: python("-c", "import typer"), range(5))
    show("--help", "", measured({"CLI": lambda _: toolpath("--help")}, range(5)), typer)


def features(ways, size, cases):
    catalog, resolved, refused = ways.catalog, [], []
    for prompt, calls in cases:
        with contextlib.suppress(ToolpathError):
            try:
                resolved.append((prompt, calls, catalog.resolve(calls)))
            except FindError:
                refused.append(calls)
    sample = resolved[: 8 if options.quick else SAMPLE]
    prompts = [prompt for prompt, _, _ in sample]
    search = Floor("a search", searching(ways, size, prompts))
    if others := [prompt for prompt, _, _ in resolved[len(sample) : 2 * len(sample)]]:
        searching_once(ways, size, others, search)
    selecting(ways, size, prompts, search)
    resolving(ways, size, [(calls, plan.steps[-1].name) for _, calls, plan in resolved[: 4 * len(sample)]], search)
    if refused:
        times = [milliseconds(_refusal, catalog, calls) for calls in refused]
        show("Resolve, refused with a suggestion", size, {"Python": times}, search)
    planning(ways, size, [(prompt, plan.steps[-1].name) for prompt, _, plan in sample], search)
    repairing(ways, size, [(prompt, plan) for prompt, _, plan in sample if len(plan.steps) > 1], search)


def _refusal(catalog, calls):
    with contextlib.suppress(FindError):
        catalog.resolve(calls)


def searching(ways, size, prompts):
    catalog, embedder = ways.catalog, load_embedder(DEFAULT_MODEL)
    best = {prompt: catalog.search(prompt)[0].tool.name for prompt in prompts}
    search = {
        "Python": catalog.search,
        "async": lambda prompt: ways.wait(catalog.aio.search(prompt)),
        "HTTP": lambda prompt: ways.http.post("/search", prompt=prompt),
        "MCP": lambda prompt: ways.mcp.tool("search_tools", query=prompt),
        "CLI": lambda prompt: ways.cli("search", prompt),
    }

    def floor(prompt):
        embedder.embed([prompt])
        catalog.sessions.store.database.read("RETURN 1", {})

    times = measured(search, prompts, best.get, rounds=4)
    return show("Search", size, times, floor_of("embedding and an empty query", floor, prompts, rounds=8))


def searching_once(ways, size, prompts, floor):
    """The MCP server keeps how it showed each hit, so a new prompt costs it more than a repeated one."""
    search = {"Python": ways.catalog.search, "MCP": lambda prompt: ways.mcp.tool("search_tools", query=prompt)}
    times = {name: [milliseconds(way, prompt) for prompt in prompts] for name, way in search.items()}
    show("Search, with prompts not seen before", size, times, floor)


def selecting(ways, size, prompts, floor):
    catalog = ways.catalog
    chosen = {prompt: tool.name for prompt in prompts if (tool := catalog.select(prompt).tool)}
    select = {
        "Python": catalog.select,
        "async": lambda prompt: ways.wait(catalog.aio.select(prompt)),
        "HTTP": lambda prompt: ways.http.post("/select", prompt=prompt),
        "CLI": lambda prompt: ways.cli("select", prompt),
    }
    show("Select", size, measured(select, [*chosen], chosen.get), floor)


def resolving(ways, size, cases, floor):
    resolve = {
        "Python": lambda case: ways.catalog.resolve(case[0]),
        "async": lambda case: ways.wait(ways.catalog.aio.resolve(case[0])),
        "HTTP": lambda case: ways.http.post("/resolve", calls=case[0]),
        "CLI": lambda case: ways.cli("resolve", case[0]),
    }
    show("Resolve", size, measured(resolve, cases, lambda case: case[1], rounds=1), floor)


def planning(ways, size, cases, floor):
    plan = {
        "Python": lambda case: ways.catalog.plan(*case),
        "async": lambda case: ways.wait(ways.catalog.aio.plan(*case)),
        "HTTP": lambda case: ways.http.post("/plan", prompt=case[0], target=case[1]),
        "MCP": lambda case: ways.mcp.tool("plan", goal=case[0], target=case[1]),
        "CLI": lambda case: ways.cli("plan", case[0], "--target", case[1]),
    }
    cases = [case for case in cases if ways.catalog.plan(*case).steps]
    show("Plan from a prompt, for a target", size, measured(plan, cases, lambda _: "steps", rounds=1), floor)


def repairing(ways, size, plans, floor):
    refract = {
        "Python": lambda case: ways.catalog.refract(case[1], query=case[0]),
        "async": lambda case: ways.wait(ways.catalog.aio.refract(case[1], query=case[0])),
        "HTTP": lambda case: ways.http.post("/refract", calls=case[1], query=case[0]),
        "MCP": lambda case: ways.mcp.tool("refract", calls=case[1], query=case[0]),
        "CLI": lambda case: ways.cli("refract", case[1], "--query", case[0]),
    }
    for work, start in (("Check of valid calls", 0), ("Repair of a lost first step", 1)):
        cases = [
            (prompt, [step.model_dump(include={"name", "arguments", "label"}) for step in plan.steps[start:]])
            for prompt, plan in plans
        ]
        cases = [case for case in cases if refract["Python"](case).report.determination != bool(start)]
        show(work, size, measured(refract, cases, rounds=1), floor)
