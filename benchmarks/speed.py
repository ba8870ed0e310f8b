"""Ingest, search, plans and repairs, beside their floors and beside graph-tool-call. Run it alone on the machine."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import VENDOR_PROMPTS, in_turns, row, suite, timed
from benchmarks.releases import ROOT, options, releases
from benchmarks.wordings import read
from toolpath import Catalog, ToolpathError
from toolpath.lab.cases import read_cases

PEER = "graph-tool-call[embedding]==0.47.*"


def main(data):
    spec = data / "specs" / "github.json"
    cases = read_cases(VENDOR_PROMPTS)
    first_ingests(spec)
    row("search", "floor ms", "p50 ms", "p95 ms", "times the floor")
    for release in releases():
        search_row(f"874 tools, {release.name}", release, f"github {release.name}")
    if options.quick:
        with Catalog("github after") as github:
            plans_and_repairs(github, [case for case in cases if case.tools[0].startswith("github/")])
        return
    everything, _ = suite(data, "all")
    search_row("all vendors", releases()[-1], everything.name)
    plans_and_repairs(everything, cases)
    finds(everything, data)
    row("graph-tool-call", peer(spec, [case.query for case in cases[:22]]))


def first_ingests(spec):
    row("first ingest", "whole process s", "ingest s", "embedding alone s", "times the embedding", "MB")
    for release in releases():
        name = f"github {release.name}"
        release.toolpath("ingest", ROOT / "examples" / "shop.yaml", "--catalog", name)  # warms Java and the bytecode
        release.toolpath("drop", "--yes", "--catalog", name)
        took = release.probe("ingest", name, spec)
        ratio = took["ingest"] / took["embedding"]
        row(release.name, took["process"], took["ingest"], took["embedding"], ratio, took["MB"])


def search_row(title, release, catalog_name):
    times = release.probe("search", catalog_name, 5 if options.quick else 12)
    row(title, times["floor"], times["p50"], times["p95"], times["p50"] / times["floor"])


def plans_and_repairs(catalog, cases):
    def search(plan):
        return catalog.search(plan.goal)

    def plan_again(plan):
        return catalog.plan(plan.goal, plan.steps[-1].name)

    def repair(plan):
        return catalog.refract(plan.steps[1:], query=plan.goal)

    plans = [plan for case in cases if (plan := catalog.plan(case.query, case.tools[0])).steps]
    chains = [plan for plan in plans if len(plan.steps) > 1]
    row("measure", "p50 ms", "p95 ms", "a search of the same prompts, p50 ms")
    for name, work, inputs in (("plan for a target", plan_again, plans), ("repair of a lost step", repair, chains)):
        timed(work, inputs * 6)  # warms Java
        own, beside = in_turns([work, search], inputs * 3)
        row(name, *own, beside[0])
    row("valid call", *timed(catalog.refract, plans * 3))


def finds(catalog, data):
    """Each request's calls are resolved, and its prompt is searched."""

    def resolve(each):
        with contextlib.suppress(ToolpathError):
            catalog.resolve(each["calls"])

    prompts = {case["id"]: case["query"] for case in read(data / "requests" / "requests.jsonl")}
    rows = [
        each for each in read(data / "finds" / "requests.jsonl") if "gap" not in each and '"find"' in json.dumps(each)
    ]
    timed(resolve, rows * 3)  # warms Java
    own, beside = in_turns([resolve, lambda each: catalog.search(prompts[each["id"]])], rows)
    row("resolve", *own, beside[0])


def peer(spec, prompts):
    environment = Path(os.environ["TOOLPATH_HOME"]).parent / "peer"
    python = environment / "bin" / "python"
    if not python.exists():
        uv = [sys.executable, "-m", "uv"]
        subprocess.run([*uv, "venv", "--quiet", environment], check=True)
        packages = [PEER, "sentence-transformers"]
        subprocess.run([*uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", python, *packages], check=True)
    command = [python, "-P", Path(__file__).with_name("peer.py"), spec, *prompts]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
