"""python -m benchmarks real SERVER VENV: goals on a real server, after ingest, after a probe and after a study.

VENV has the server installed. It runs on loopback, and its own data judges the writes.
"""

import argparse
import json
import os
import signal
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.judge.engine import ENDS
from benchmarks.judge.verdicts import VERDICTS
from benchmarks.real.kinto import Kinto
from benchmarks.real.server import Server, serving
from benchmarks.real.superset import Superset
from benchmarks.real.zenml import Zenml
from toolpath import Catalog, HttpExecutor, ToolpathError

CASES = Path(__file__).parents[1] / "cases"
SERVERS: dict[str, type[Server]] = {"kinto": Kinto, "superset": Superset, "zenml": Zenml}


class Attempt(NamedTuple):
    end: str
    rows: list
    message: str = ""
    suggestion: Any = None  # what the refusal offers in place of the case's find, tables or call


def attempt(catalog: Catalog, executor: HttpExecutor, server: Server, case: dict, asked: Any) -> Attempt:
    try:
        if "sql" in case:
            return Attempt("done", [[*row.values()] for row in catalog.query(asked, executor, sql=case["sql"])])
        if "find" in case:
            return Attempt("done", [*map(server.label, catalog.query(asked, executor))])
        end = catalog.run(asked, executor, approve=True).finish()
    except ToolpathError as error:
        code, suggestion = (getattr(error, name, None) for name in ("code", "suggestion"))
        return Attempt(ENDS.get(code, "refused"), [], str(error), suggestion)
    if end.type != "plan_completed":
        return Attempt(ENDS.get(getattr(end, "code", None) or end.reason, "refused"), [], end.message)
    return Attempt("done", [server.label(end.result)] if "rows" in case else [])


def score(stage: str, catalog: Catalog, executor: HttpExecutor, server: Server, cases: list[dict]) -> int:
    """Prints a stage's counts, and returns the number of wrong first attempts."""
    counts, names = Counter(), {tool.operation: tool.name for tool in catalog.tools()}

    def judge(case: dict, asked: Any, turn: str) -> Any:
        """Returns the suggestion of a refusal."""
        before = server.contents()
        end, rows, message, suggestion = attempt(catalog, executor, server, case, asked)
        if changed := server.changes(before):
            server.reset()
        wanted = case.get("ends", "done"), sorted(case.get("rows", [])), case.get("changes", [])
        is_silent = bool(changed) or end in ("done", "no match")
        verdict = "right" if (end, sorted(rows), changed) == wanted else "wrong" if is_silent else "refused"
        counts[turn, verdict] += 1
        if verdict != "right":
            print(f"  {verdict} ({turn}): {case['goal']}: {' '.join((message or str((rows, changed))).split())[:300]}")
        return suggestion

    for case in cases:
        call = case.get("call")
        asked = [call | {"name": names.get(call["name"], call["name"])}] if call else case.get("find") or case["tables"]
        if suggestion := judge(case, asked, "first"):
            judge(case, suggestion, "suggested")
    first, second = (", ".join(f"{counts[turn, each]} {each}" for each in VERDICTS) for turn in ("first", "suggested"))
    print(f"After {stage}: {first}. The refusals' suggestions: {second}", flush=True)
    return counts["first", "wrong"]


def measure(catalog: Catalog, server: Server, name: str, studied: Path) -> int:
    """Returns the probe's writes and the wrong runs after it."""
    cases = [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text().splitlines()]
    executor = HttpExecutor(str(server.client.base_url).rstrip("/"), server.auth)
    for source in catalog.sources():
        catalog.remove(source.name)
    catalog.ingest(server.client.get(server.document).json(), name=name)
    score("ingest", catalog, executor, server, cases)
    before = server.contents()
    report = catalog.probe(executor, rate=100)
    writes = server.changes(before)
    print(f"The probe sent {report.requests} requests for {len(catalog.tools())} operations, and changed {writes}")
    for each in report.findings:
        if each.outcome == "corrected":
            print(f"  {' > '.join(each.path)} = {str(each.after)[:100]}: {each.reason}")
    faults = len(writes) + score("the probe", catalog, executor, server, cases)
    if studied.exists():
        catalog.apply_map(studied)
        faults += score("the study", catalog, executor, server, cases)
    return faults


def main(argv: list[str]) -> int:
    """Returns 1 if the probe wrote, or a run after it was wrong."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks real", description=__doc__)
    parser.add_argument("server", choices=SERVERS)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--map", type=Path, help="the file that a study wrote, if not that in benchmarks/cases")
    parser.add_argument("--serve", type=int, metavar="PORT", help="only seed the server, and keep it running")
    parser.add_argument("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    name = options.server
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server ends too
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(SERVERS[name], options.venv, Path(folder), options.serve or 0) as server,
    ):
        if options.serve is not None:
            print(f"Serving {server.client.base_url}, from {folder}", flush=True)
            signal.pause()
        with Catalog(name) as catalog:
            return int(bool(measure(catalog, server, name, options.map or CASES / f"{name}.map.yaml")))
