"""python -m benchmarks trial serve|report FOLDER: a model plays goals through a gateway, and sees nothing else.

`serve` writes the goals with their answers into FOLDER, where the transcripts go too. It writes a command for each
gateway and batch into --seats. A fresh model gets one such command, which prints the rules if it is run bare.
"""

import argparse
import json
import os
import signal
import socket
import sys
import threading
from contextlib import ExitStack, suppress
from dataclasses import asdict
from itertools import product
from pathlib import Path

from benchmarks.trial.gateways import Peer, executor_for, open_toolpath
from benchmarks.trial.playing import Seat
from benchmarks.trial.report import report
from benchmarks.trial.sites import Company, Gitea, Site
from toolpath import Catalog

PLAY = """#!/usr/bin/env python3
import json, os, socket, sys
folder, seat = os.path.split(os.path.abspath(__file__))
words = [sys.stdin.read() if word == "-" else word for word in sys.argv[1:]]
with socket.socket(socket.AF_UNIX) as line:
    if line.connect_ex(os.path.join(folder, "socket")):
        sys.exit("The trial is not running.")
    line.sendall(json.dumps([seat, *words]).encode() + b"\\n")
    print(line.makefile(encoding="utf-8").read())
"""


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks trial", description=__doc__)
    add = parser.add_argument
    add("action", choices=["serve", "report"])
    add("folder", type=Path)
    add("--seats", type=Path, default=Path(".tools/seats"), help="for the players' commands, away from the answers")
    add("--seed", type=int, default=8000, help="of the first company. Take new ones after any tuning")
    add("--companies", type=int, default=12, help="of three services each. The later half have vague documents")
    add("--batches", type=int, default=5, help="each has one goal in each company, and one on Gitea")
    add("--fastmcp", type=Path, help="the Python of an environment with fastmcp[code-mode] (default: one is made)")
    add("--home", type=Path, default=Path(".tools/benchmarks"), help="for the benchmarks' own Neo4j")
    options = parser.parse_args(argv)
    if options.action == "report":
        report(options.folder)
        return 0
    os.environ.pop("NEO4J_URI", None)
    os.environ["TOOLPATH_HOME"] = str(options.home.resolve())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        _listen(_seats(options, stack), options.seats, stack)
    return 0


def goals_of(sites: list[Site], batches: int) -> list[dict]:
    goals = []
    for batch, site in product(range(batches), sites):
        if drawn := site.goal(batch):
            about = {"id": f"{site.name}:{batch}", "site": site.name, "group": site.group, "batch": batch}
            goals.append(about | {"kind": drawn[0]} | asdict(drawn[1]))
    return goals


def _seats(options: argparse.Namespace, stack: ExitStack) -> dict[str, Seat]:
    count = options.companies
    companies = [Company(options.seed + at, "true" if 2 * at < count else "vague", at) for at in range(count)]
    sites = {site.name: site for site in (*companies, Gitea(stack))}
    goals, file = goals_of([*sites.values()], options.batches), options.folder / "goals.json"
    written = json.dumps({"goals": goals}, indent=1)
    if file.exists() and file.read_text(encoding="utf-8") != written:
        sys.exit(f"{options.folder} holds another trial.")
    options.folder.mkdir(parents=True, exist_ok=True)
    file.write_text(written, encoding="utf-8")
    catalogs = {name: stack.enter_context(Catalog(f"trial {name}")) for name in sites}
    costs = {name: _set_up(catalogs[name], site) for name, site in sites.items()}
    (options.folder / "set-up.json").write_text(json.dumps(costs, indent=1), encoding="utf-8")
    peer = Peer(options.fastmcp or _fastmcp(), options.folder / "fastmcp.log", stack)
    gateways = {
        "toolpath": lambda _, site, server, stack: open_toolpath(catalogs[site.name], server.urls, stack),
        "search": lambda seat, site, server, _: peer.open("search", seat, server.urls, site.documents),
        "code": lambda seat, site, server, _: peer.open("code", seat, server.urls, site.documents),
    }
    seats = [
        Seat(f"{name}-{batch}", [each for each in goals if each["batch"] == batch], sites, open, options.folder)
        for name, open in gateways.items()
        for batch in range(options.batches)
    ]
    for seat in seats:
        stack.callback(seat.close)
    return {seat.name: seat for seat in seats}


def _set_up(catalog: Catalog, site: Site) -> dict[str, int]:
    """Ingests a site's documents and probes it. Returns what that cost."""
    catalog.drop()  # an earlier trial's may have a map
    for name, document in site.documents.items():
        catalog.ingest(document, name=name)
        if reads := site.reads_by_post.get(name):
            catalog.apply_map({name: {"tools": {each: {"effect": "read"} for each in reads}}})
    with ExitStack() as stack:
        server = site.serve(stack)
        catalog.probe(executor_for(server.urls, stack), rate=1000)
        cost = {"requests": len(server.requests), "writes": len(server.writes)}
    print(f"{site.name} is ingested and probed", flush=True)
    return cost | {"stated facts": sum(map(len, site.reads_by_post.values()))}


def _fastmcp() -> Path:
    from benchmarks.tokens import PEER, python_with

    return python_with("fastmcp-code", PEER.replace("==", "[code-mode]=="))


def _listen(seats: dict[str, Seat], folder: Path, stack: ExitStack) -> None:
    """Answers each seat's commands in turn, until it is interrupted."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in seats:
        (folder / name).write_text(PLAY, encoding="utf-8")
        (folder / name).chmod(0o755)
    listener = stack.enter_context(socket.create_server(str(folder / "socket"), family=socket.AF_UNIX))
    stack.callback((folder / "socket").unlink)
    print(f"ready: {len(seats)} seats are in {folder}. To end the trial: kill {os.getpid()}", flush=True)
    while True:
        threading.Thread(target=_answer, args=(listener.accept()[0], seats), daemon=True).start()


def _answer(line: socket.socket, seats: dict[str, Seat]) -> None:
    with line, suppress(OSError):
        try:
            seat, *words = json.loads(line.makefile(encoding="utf-8").readline())
            with seats[seat].lock:
                text = seats[seat].play(words)
        except Exception as error:  # noqa: BLE001 - one player's bad JSON must not end the trial
            text = f"ERROR: {type(error).__name__}: {error}"
        line.sendall(text.encode(errors="replace"))
