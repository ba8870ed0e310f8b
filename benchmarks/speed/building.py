"""The features that write to the catalog."""

import asyncio
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx

from benchmarks.common import milliseconds
from benchmarks.processes import toolpath
from benchmarks.speed import depot
from benchmarks.speed.interfaces import size_of, upstream
from benchmarks.speed.table import Floor, measured, show
from toolpath import Catalog, HttpExecutor
from toolpath_ingest.text.embedding import DEFAULT_MODEL, Embedder, load_embedder

NAME = "speed building"
RATE = 1_000_000  # requests a second, which is no limit


@patch.dict(os.environ, TOOLPATH_WARM_UP="0")  # or one row's warm-up would run beside the next
def main(data):
    load_embedder(DEFAULT_MODEL)
    with tempfile.TemporaryDirectory() as folder, Catalog(NAME) as catalog, upstream() as api:
        small, many = (Path(folder, name) for name in ("small.json", "many.json"))
        small.write_text(json.dumps(depot.document()))
        many.write_text(json.dumps(depot.document(depot.GOODS)))
        for path in (small, many):
            probing(catalog, path, f"{api.url}/0")
        for path, entity in (
            (small, "crate"),
            *((data / "specs" / name, "issue") for name in ("jira.json", "github.json")),
        ):
            size, floor = ingesting(catalog, path)
            applying(catalog, entity, Path(folder, "map.json"), size, floor)
        catalog.drop()


def first_ingest(catalog, path):
    """Its milliseconds, and those of embedding the same texts with nothing beside them."""
    catalog.drop()
    with patch.object(Embedder, "embed", autospec=True, side_effect=Embedder.embed) as embed:
        took = milliseconds(catalog.ingest, path, "api")
    calls = [call.args[:2] for call in embed.call_args_list]
    return took, Floor("the embedding alone", sum(milliseconds(Embedder.embed, *call) for call in calls))


def ingesting(catalog, path):
    ingest = {
        "Python": lambda _: catalog.ingest(path, "api"),
        "async": lambda _: asyncio.run(catalog.aio.ingest(path, "api")),
        "CLI": lambda _: toolpath("ingest", path, "--name", "api", "-c", NAME),
    }
    took, floor = first_ingest(catalog, path)
    times = {"Python": [took]}
    for name in ("async", "CLI"):
        catalog.drop()
        times[name] = [milliseconds(ingest[name], None)]
    size = f"{path.stem}, {size_of(catalog)}"
    show("First ingest", size, times, floor)
    floor = Floor("a first ingest", took)
    show("Ingest of an unchanged file", size, measured(ingest, range(2)), floor)
    return size, floor


def applying(catalog, entity, file, size, floor):
    """The changed line stands alone, and then in a map with a name, a default parameter and many examples."""
    words = (f"word{number}" for number in range(1000))
    examples = {tool.name: {"examples": [f"run {tool.name}"]} for tool in catalog.tools()[::10]}
    parameter = next(name for tool in catalog.tools() for name in tool.parameters["properties"])
    longer = {"tools": examples, "parameters": {parameter: {"slashes": False}}}

    def changed(rest):
        facts = {"also": [next(words)]} | ({"name": "id"} if rest else {})
        file.write_text(json.dumps({"api": {"entities": {entity: facts}, **rest}}))
        return file

    for title, rest in (("", {}), (f" of {len(examples) + 3}", longer)):
        apply = {
            "Python": lambda _, rest=rest: catalog.apply_map(changed(rest)),
            "async": lambda _, rest=rest: asyncio.run(catalog.aio.apply_map(changed(rest))),
            "CLI": lambda _, rest=rest: toolpath("apply", changed(rest), "--json", "-c", NAME),
        }
        show(f"Apply, with one changed line{title}", size, measured(apply, range(2), lambda _: "word", rounds=1), floor)


def probing(catalog, path, url):
    catalog.drop()
    catalog.ingest(path, "api")
    with HttpExecutor(url) as executor, httpx.Client(trust_env=False) as client:
        probe = partial(catalog.probe, executor, rate=RATE)
        requests, times = probe().requests, {}
        ways = {
            "Python": probe,
            "async": lambda: asyncio.run(catalog.aio.probe(executor, rate=RATE)),
            "CLI": lambda: toolpath("probe", "--base-url", url, "--rate", RATE, "-c", NAME),
        }
        for name, way in ways.items():
            catalog.forget()
            times[name] = [milliseconds(way)]
        floor = milliseconds(lambda: [client.get(f"{url}/warehouses").json() for _ in range(requests)])
    show("Probe", size_of(catalog), times, Floor(f"{requests} requests", floor))
