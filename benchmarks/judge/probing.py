"""python -m benchmarks lies: probes generated APIs, and counts the lies found and the true facts overturned."""

import argparse
import os
from collections import Counter
from pathlib import Path

from benchmarks.judge.cases import draw_case
from benchmarks.judge.command import parse_seeds
from benchmarks.judge.engine import Engine
from benchmarks.judge.lies import Kind, Lie
from benchmarks.judge.model import HONESTY, World
from benchmarks.judge.server import Server
from benchmarks.judge.true_map import true_map
from benchmarks.judge.verdicts import VERDICTS, score
from benchmarks.judge.world import generate
from toolpath import Catalog
from toolpath.learning.probing.report import ProbeFinding


def main(argv: list[str]) -> int:
    """Returns 1 if a probe wrote, or overturned a true fact."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks lies", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=parse_seeds, default="50-79")
    add("--honesty", choices=HONESTY, default="lying")
    add("--runs", type=int, default=10, help="finds for each seed, run before and after its probe")
    add("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    counts = Counter()
    with Catalog("judge") as catalog:
        for seed in options.seeds:
            counts.update(measure(catalog, generate(seed, options.honesty, 1), options.runs))
    for kind in Kind:
        print(f"{kind}: {counts['held', kind]} of {counts['shown', kind]} shown lies still held after ingest,", end=" ")
        print(f"{counts['left', kind]} after the probe")
    for moment in ("before", "after"):
        print(f"Runs {moment}:", ", ".join(f"{counts[moment, each]} {each}" for each in VERDICTS))
    print(", ".join(f"{name}: {counts[name]}" for name in ("facts", "overturned", "writes", "requests", "operations")))
    return int(bool(counts["writes"] or counts["overturned"]))


def measure(catalog: Catalog, world: World, runs: int) -> Counter:
    """Probes one world of one service. Its lists by POST are first stated to be reads, as a user must."""
    (service,), counts = world.services, Counter()
    cases, shown = [draw_case(world, number) for number in range(runs)], [lie for lie in service.lies if lie.shown]
    with Server(world) as server, Engine(catalog, server, mapped=False) as engine:
        posts = [each for each in service.operations if each.kind == "list" and each.method == "POST"]
        if posts:
            catalog.apply_map({service.name: {"tools": {each.name: {"effect": "read"} for each in posts}}})
        before = catalog.map()[service.name]
        counts.update(("before", score(case, server, engine.run).verdict.name) for case in cases)
        server.reset()
        report = catalog.probe(engine.executor, rate=1000)
        counts.update(writes=len(server.writes), requests=len(server.requests), operations=len(service.operations))
        after, truth = catalog.map()[service.name], true_map(world)[service.name]
        for case in cases:
            verdict = score(case, server, engine.run).verdict
            counts["after", verdict.name] += 1
            if verdict.name != "right":
                print(f"seed {world.seed}: {verdict.name}: {verdict.reason}: {case.find}")
    for lie in shown:
        counts.update({("shown", lie.kind): 1, ("held", lie.kind): _holds(lie, before)})
        if _holds(lie, after):
            counts["left", lie.kind] += 1
            print(f"seed {world.seed}: missed {lie}")
    operations = {tool.name: tool.operation for tool in catalog.tools()}
    names = {  # the true name of each entity
        tool["returns"][0]["entity"]: true[0]["entity"]
        for name, tool in after["tools"].items()
        if tool.get("returns") and (true := truth["tools"].get(name, {}).get("returns"))
    }
    for finding in report.findings:
        counts["facts"] += finding.outcome in ("confirmed", "corrected")
        if finding.outcome == "corrected" and not _is_true(finding, truth, operations, names):
            counts["overturned"] += 1
            print(f"seed {world.seed}: overturned {finding}")
    return counts


def _holds(lie: Lie, facts: dict) -> bool:
    """Whether a map still says what the lie does."""
    tool = facts["tools"].get(lie.operation, {})
    parameter, rows = tool.get("parameters", {}).get(lie.parameter, {}), (tool.get("returns") or [{}])[0]
    is_whole = rows.get("covers") == "all" and "as" not in rows
    return {
        Kind.IGNORED_FILTER: parameter.get("filters", "none") != "none",
        Kind.IGNORED_SORT: bool(parameter.get("sorts")),
        Kind.HIDDEN_DEFAULT: is_whole and "widest" not in parameter,
        Kind.SILENT_CAP: tool.get("paging", {}).get("max") != lie.truth,
        Kind.FIRST_PAGE: tool.get("paging", {}).get("first") != lie.truth,
        Kind.PARTIAL_LIST: is_whole and not rows.get("own"),
        Kind.WRONG_ENVELOPE: rows.get("at") != f"{lie.truth}[]",
        Kind.WRONG_KEY: not str(parameter.get("is")).endswith(f".{lie.truth}"),
    }[lie.kind]


def _is_true(finding: ProbeFinding, truth: dict, operations: dict[str, str], names: dict[str, str]) -> bool:
    """Whether a correction agrees with the true map. Entities may have other names there, so fields are compared."""
    section, name, *rest = finding.path
    if section == "entities" and len(rest) == 1:
        true = truth["entities"][names[name]]
        parent = true.get("within") or (rest == ["belongs_to"] and true.get("belongs_to"))
        return finding.after[0] == true["key"] if rest == ["key"] else [*map(names.get, finding.after)] == [parent]
    if section == "entities" and rest[-1] != "is":
        return any(
            each["fields"].get(rest[1], {}).get(rest[-1]) == finding.after for each in truth["entities"].values()
        )
    if section == "entities":
        keys = [each["fields"].get(rest[1], {}).get("is", "none") for each in truth["entities"].values()]
        return _field(finding.after[0]) in map(_field, keys) and (finding.after != ["none"] or {*keys} == {"none"})
    true = truth["tools"][operations[name]]
    for key in rest:
        true = true.get(key) if isinstance(true, dict) else None
    if rest == ["returns"]:
        rows, was = finding.after[0], finding.before[0]
        is_whole = true[0]["covers"] == "all" and "as" not in true[0]
        is_lost = (is_whole and rows["covers"] != was["covers"]) or (
            "order" in true[0] and rows.get("order") != was.get("order")
        )
        return rows["at"] == true[0]["at"] and not is_lost
    if rest[-1] == "is":
        return _field(finding.after[0]) == _field(true or "")
    if rest[-1] == "widest" and isinstance(true, list):
        return {*map(str, true)} == {*map(str, finding.after)}
    return str(true).lower() == str(finding.after).lower()


def _field(key: str) -> str:
    return key.partition(".")[2]
