"""python -m benchmarks PART... DATA, where DATA is the folder with `specs/` and `suites/`.

Those in COMMANDS need no DATA, and have options of their own: python -m benchmarks judge --help
"""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.common import options

PARTS = (
    "exports",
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
    "tokens",
    "install",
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
    "scans": "scans",
}
if sys.argv[1:] and sys.argv[1] in COMMANDS:
    sys.exit(import_module(f"benchmarks.{COMMANDS[sys.argv[1]]}").main(sys.argv[2:]))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="+", choices=[*PARTS, "all"])
parser.add_argument("data", type=Path)
parser.add_argument("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
parser.add_argument("--only", action="append", help="a section of `speed`: asking, calling, building or starting")
parser.add_argument("--quick", action="store_true", help="fewer rounds, and smaller catalogs")
arguments = parser.parse_args()
options.only, options.quick = arguments.only, arguments.quick

os.environ.pop("NEO4J_URI", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # a command's bytecode is cached, as after `pip install`
os.environ["TOOLPATH_HOME"] = str(arguments.home.resolve())
for part in PARTS if "all" in arguments.parts else arguments.parts:
    print(f"\n## {part}\n", flush=True)
    import_module(f"benchmarks.{part}").main(arguments.data.resolve())
