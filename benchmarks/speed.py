"""Toolpath beside its floor and beside graph-tool-call. Run it alone on the machine."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from benchmarks.common import in_turns, row, suite, timed
from toolpath import Catalog
from toolpath_cypher.local.server import LocalServer
from toolpath_ingest.text.embedding import DEFAULT_MODEL, load_embedder

PEER = "graph-tool-call[embedding]==0.47.*"
TOOLPATH = [sys.executable, "-m", "toolpath"]


def main(data):
    spec = data / "specs" / "github.json"
    everything, cases = suite(data, "all")
    prompts = [case.query for case in cases]
    with_bytecode()
    github = Catalog("github")
    github.drop()
    ingest = [*TOOLPATH, "ingest", spec, "-c", "github"]
    row(
        "first ingest: s, MB",
        *whole_process(ingest),
        "server MB",
        psutil.Process(LocalServer().start().pid).memory_info().rss >> 20,
    )
    row("same file again: s, MB", *sorted(whole_process(ingest) for _ in range(3))[1])
    row("toolpath search: s", min(whole_process([*TOOLPATH, "search", p, "-c", "github"])[0] for p in prompts[:3]))
    row(
        "import sentence_transformers: s",
        min(whole_process([sys.executable, "-c", "import sentence_transformers"])[0] for _ in "ab"),
    )

    row("measure", "p50 ms", "p95 ms")
    for name, catalog in (("github", github), ("all", everything)):
        warm_up(catalog.search, prompts)
        floor_times, search_times = in_turns([floor(catalog), catalog.search], prompts * 3)
        row("floor", *floor_times)
        row(f"search, {name}", *search_times)
        row("floor, in a loop of its own", *timed(floor(catalog), prompts * 3))
    plans = [everything.plan(case.query, case.tools[0]) for case in cases]
    chains = [plan for plan in plans if len(plan.steps) > 1]
    works = {
        "plan for a target": (plans, lambda plan: everything.plan(plan.goal, plan.selection.tool.name)),
        "repair without the first step": (chains, lambda plan: everything.refract(plan.steps[1:], query=plan.goal)),
    }
    for name, (inputs, work) in works.items():
        timed(work, inputs * 6)  # warms the JVM
        own, search = in_turns([work, lambda plan: everything.search(plan.goal)], inputs * 3)
        row(name, *own, "search of the same prompts", search[0])
    row("valid call", *timed(everything.refract, plans))
    row("graph-tool-call", peer(spec, prompts[:22]))


def with_bytecode():
    """Timed processes get compiled modules, as after `pip install`. Some machines turn that cache off."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path(os.environ["TOOLPATH_HOME"]).parent / "bytecode")
    whole_process([*TOOLPATH, "search", "warm", "-c", "all"])


def warm_up(work, prompts):
    """Other prompts than the measured ones, until the JVM has compiled the queries."""
    for ending in (" now", " today", " please", " again") * 3:
        for prompt in prompts:
            work(prompt + ending)


def floor(catalog):
    embedder = load_embedder(DEFAULT_MODEL)
    return lambda prompt: (embedder.embed([prompt]), catalog.sessions.store.database.read("RETURN 1", {}))


def whole_process(command):
    """Its seconds and peak megabytes. The peak is sampled, since a child's own figure starts at its parent's."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak >> 20


def peer(spec, prompts):
    environment = Path(os.environ["TOOLPATH_HOME"]).parent / "peer"
    python = environment / "bin" / "python"
    if not python.exists():
        uv = [sys.executable, "-m", "uv"]
        subprocess.run([*uv, "venv", "--quiet", environment], check=True)
        subprocess.run(
            [*uv, "pip", "install", "--quiet", "--python", python, PEER, "sentence-transformers"], check=True
        )
    whole_process([python, "-c", "import graph_tool_call, sentence_transformers"])  # compiles them
    command = [python, "-P", Path(__file__).with_name("peer.py"), spec, *prompts]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()[-1]
