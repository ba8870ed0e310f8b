"""Commands as whole processes, with the server running. They take turns, so the machine's drift hits all alike."""

import statistics
from functools import partial

from benchmarks.common import row
from benchmarks.releases import options, releases, seconds_of

PROMPT = "Which issues are still open in acme/website?"
LIBRARIES = "import neo4j, numpy, onnxruntime, pydantic.main, tokenizers, typer"


def main(data):
    today = releases()[-1]
    commands = {
        "an empty Python": partial(today.python, "-c", ""),
        "import typer": partial(today.python, "-c", "import typer"),
        "import the libraries that a search needs": partial(today.python, "-c", LIBRARIES),
    }
    for release in releases():
        catalog = ("--catalog", f"github {release.name}")
        ingest = partial(release.toolpath, "ingest", data / "specs" / "github.json", "--name", "github", *catalog)
        ingest()
        assert "issues" in release.toolpath("search", PROMPT, *catalog)
        commands[f"--help, {release.name}"] = partial(release.toolpath, "--help")
        commands[f"search, {release.name}"] = partial(release.toolpath, "search", PROMPT, *catalog)
        commands[f"ingest of an unchanged file, {release.name}"] = ingest
    rounds = [[seconds_of(command) for command in commands.values()] for _ in range(7 if options.quick else 15)]
    row("whole process", "median s")
    for name, times in zip(commands, zip(*rounds, strict=True), strict=True):
        row(name, statistics.median(times))
