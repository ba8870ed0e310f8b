"""python -m benchmarks judge: runs finds against generated APIs, and counts the right, refused and wrong runs."""

import argparse
import json
import os
import sys
from pathlib import Path

from benchmarks.judge import report
from benchmarks.judge.cases import FORMS, draw_case
from benchmarks.judge.document import document
from benchmarks.judge.engine import Engine
from benchmarks.judge.model import HONESTY, World
from benchmarks.judge.server import Server
from benchmarks.judge.true_map import true_map
from benchmarks.judge.verdicts import Outcome, Scored, Verdict, score
from benchmarks.judge.world import generate
from toolpath import Catalog, ToolpathError


def parse_seeds(text: str) -> list[int]:
    spans = [part.split("-") for part in text.split(",")]
    return [seed for span in spans for seed in range(int(span[0]), int(span[-1]) + 1)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks judge", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=parse_seeds, default="0-99", help="one API for each, as in 0-9,42 (default: 0-99)")
    add("--runs", type=int, help="in all, shared among the seeds (default: 100 for each)")
    add("--mode", choices=["document", "map"], default="document", help="the document alone, or with the true map")
    add("--honesty", choices=HONESTY, help="of every document (default: drawn from the seed)")
    add("--services", type=int, choices=[1, 2, 3], help="in every world (default: drawn from the seed)")
    add("--forms", nargs="+", choices=FORMS, default=FORMS, help="leave the other cases out")
    add("--listed", type=int, default=8, help="how many cases to name for each kind of miss")
    add("--show", nargs="+", metavar="SEED:CASE", help="replay these runs; give the options that they had")
    add("--export", type=Path, metavar="FOLDER", help="write each seed's documents and true map, and run nothing")
    add("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    return parser


def main(argv: list[str]) -> int:
    """Returns 1 if a run was wrong although its document or map was true."""
    options = _parser().parse_args(argv)
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    share = -(-options.runs // len(options.seeds)) if options.runs else 100
    work = {} if options.show else {seed: range(share) for seed in options.seeds}
    for seed, number in (map(int, name.split(":")) for name in options.show or []):
        work.setdefault(seed, []).append(number)
    runs = []
    with Catalog("judge") as catalog:  # one name, since making a catalog's indexes is slow
        for seed, numbers in work.items():
            world = generate(seed, options.honesty, options.services)
            if options.export:
                _export(world, options.export / str(seed))
            else:
                runs += _score(catalog, world, numbers, options)
                print(f"seed {seed}: {len(runs)} runs so far", file=sys.stderr)
    if runs and not options.show:
        report.summary(runs, options.listed)
    promised = [run for run in runs if options.mode == "map" or "document: lying" not in run.case.traits]
    return int(any(run.verdict.name == "wrong" for run in promised))


def _score(catalog: Catalog, world: World, numbers: list[int], options: argparse.Namespace) -> list[Scored]:
    cases = [case for number in numbers if (case := draw_case(world, number)).form in options.forms]
    runs = []
    with Server(world) as server:
        try:
            engine = Engine(catalog, server, mapped=options.mode == "map")
        except ToolpathError as error:
            verdict = Verdict("refused", f"The API was not taken: {error}")
            print(verdict.reason, file=sys.stderr)
            return [Scored(case, Outcome("refused"), verdict, 0) for case in cases]
        with engine:
            for case in cases:
                runs.append(score(case, server, engine.run))
                if options.show:
                    report.replay(runs[-1], engine.plan(case), server)
    return runs


def _export(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = {service.name: document(service) for service in world.services} | {"map": true_map(world)}
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content, indent=2), encoding="utf-8")
