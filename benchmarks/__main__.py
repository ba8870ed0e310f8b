"""python -m benchmarks PART... DATA, where DATA is the folder with `specs/` and `suites/`.

Those in COMMANDS need no DATA, and have options of their own: python -m benchmarks judge --help
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.releases import options

PARTS = (
    "ingest",
    "sources",
    "inference",
    "paging",
    "retrieval",
    "wordings",
    "fit",
    "models",
    "planning",
    "prompts",
    "reader",
    "finds",
    "repair",
    "forms",
    "effects",
    "observed",
    "gateway_load",
    "tokens",
    "install",
    "startup",
    "speed",
    "memory",
    "scale",
    "faults",
    "soak",
)

COMMANDS = {
    "judge": "judge.command",
    "lies": "judge.probing",
    "real": "real.command",
    "company": "company",
    "trial": "trial.command",
}
if sys.argv[1:] and sys.argv[1] in COMMANDS:
    sys.exit(import_module(f"benchmarks.{COMMANDS[sys.argv[1]]}").main(sys.argv[2:]))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="+", choices=[*PARTS, "all"])
parser.add_argument("data", type=Path)
parser.add_argument("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
parser.add_argument("--before", type=Path, help="a checkout of an earlier release, to time beside this one")
parser.add_argument("--quick", action="store_true", help="shorter timings, without the peer and the largest catalogs")
arguments = parser.parse_args()
options.before, options.quick = arguments.before, arguments.quick

os.environ.pop("NEO4J_URI", None)
os.environ["TOOLPATH_HOME"] = str(arguments.home.resolve())
for part in PARTS if "all" in arguments.parts else arguments.parts:
    print(f"\n## {part}\n", flush=True)
    import_module(f"benchmarks.{part}").main(arguments.data.resolve())
