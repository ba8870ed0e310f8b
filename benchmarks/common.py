"""Catalogs, cases and timing that the parts share."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from toolpath import Catalog
from toolpath.lab.cases import read_cases
from toolpath_cypher.local.server import LocalServer

ROOT = Path(__file__).parent.parent
CASES = Path(__file__).parent / "cases"
VENDOR_PROMPTS = CASES / "vendor-prompts.jsonl"
NOT_OPENAPI = ("arazzo-examples", "github.graphql", "postman")

options = SimpleNamespace(quick=False, only=None)  # from the command line
sys.path.append(str(ROOT / "tests" / "support"))  # some parts use the tests' servers and fixtures


def labelled(path):
    """A file's rows of cells, which `|` parts, by the `#` heading above them."""
    sections = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            rows = sections.setdefault(line[2:], [])
        else:
            rows.append(line.split("|"))
    return sections


def suite(data, name, model=None):
    """A suite's catalog and cases. `all` is every vendor's OpenAPI document, with the model-labelled prompts.

    `plain` has tools with one line of description and no parameters.
    """
    catalog = Catalog(name if model is None else f"{name} by {model}", model=model)
    if name == "all":
        return vendors(catalog, data), read_cases(VENDOR_PROMPTS)
    if name == "plain":
        (rows,) = labelled(CASES / "plain-tools.txt").values()
        catalog.ingest([{"name": tool, "description": text, "inputSchema": {}} for tool, text, *_ in rows], "tools")
        return catalog, read_cases([{"query": query, "tools": [row[0]]} for row in rows for query in row[2:]])
    folder = data / "suites" / name
    catalog.ingest(next(folder.glob("catalog*")))
    if (folder / "edges.json").exists():
        catalog.load_links(folder / "edges.json")
    return catalog, read_cases(folder / "cases.jsonl")[: 300 if name == "seal-tools" else None]


@patch.dict(os.environ, TOOLPATH_WARM_UP="0")
def vendors(catalog, data):
    """The catalog, with every vendor's OpenAPI document in it."""
    stored = {source.name for source in catalog.sources()}
    for path in sorted((data / "specs").iterdir()):
        if path.stem not in stored and path.name not in NOT_OPENAPI:
            catalog.ingest(path, name=path.stem)
    return catalog


@contextlib.contextmanager
def own_server():
    """An empty local server for a part that kills it, so that recovery does not replay the others' catalogs."""
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, TOOLPATH_HOME=home, TOOLPATH_WARM_UP="0"):
        server = LocalServer()
        try:
            yield server
        finally:
            server.stop()


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def timed(work, inputs):
    """The median and 95th percentile, in milliseconds."""
    return in_turns([work], inputs)[0]


def in_turns(works, inputs):
    """The same for several pieces of work. They take turns on each input, so the machine's drift hits all alike."""
    times = [[] for _ in works]
    for each in inputs:
        for work, own in zip(works, times, strict=True):
            own.append(milliseconds(work, each))
    return [(statistics.median(own), sorted(own)[int(0.95 * len(own))]) for own in times]


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
