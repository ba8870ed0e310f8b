"""This checkout and an earlier release's, so that one run measures both in one environment."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


@dataclass
class Options:
    before: Path | None = None
    quick: bool = False


options = Options()


@dataclass(frozen=True)
class Release:
    name: str
    root: Path
    home: Path | None = None  # for a server of its own

    def python(self, *arguments):
        """What the process printed. Its bytecode is cached, as after `pip install`."""
        paths = os.pathsep.join(str(self.root / folder) for folder in ("engine", "ingest", "cypher"))
        environment = os.environ | {"PYTHONPATH": paths, "TOOLPATH_HOME": str(self.home or os.environ["TOOLPATH_HOME"])}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        done = subprocess.run([sys.executable, "-P", *map(str, arguments)], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def toolpath(self, *arguments):
        return self.python("-m", "toolpath", *arguments)

    def probe(self, *arguments):
        return json.loads(self.python(ROOT / "benchmarks" / "probe.py", *arguments))


def releases():
    earlier = [Release("before", options.before.resolve())] if options.before else []
    return [*earlier, Release("after", ROOT)]


def seconds_of(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start
