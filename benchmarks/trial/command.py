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
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from benchmarks.judge.document import document
from benchmarks.judge.model import HONESTY, World
from benchmarks.judge.world import generate
from benchmarks.trial.gateways import Peer, open_toolpath
from benchmarks.trial.goals import KINDS, draw_goal
from benchmarks.trial.playing import Seat
from benchmarks.trial.report import report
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
    add("--seed", type=int, default=7000, help="of the first company. Take new ones after any tuning")
    add("--companies", type=int, default=8, help="of three services each. A batch has one goal in each")
    add("--batches", type=int, default=8)
    add("--honesty", choices=HONESTY, default="true", help="of the documents")
    add("--maps", type=Path, help="apply MAPS/SEED/map.json, as `judge --export` lays them out")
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


def goals_of(worlds: list[World], batches: int) -> list[dict]:
    """The kinds take turns, so that each batch and each company has all of them."""
    goals = []
    for batch in range(batches):
        for at, world in enumerate(worlds):
            kind = KINDS[(batch + at) % len(KINDS)]
            about = {"id": f"{world.seed}:{batch}", "seed": world.seed, "batch": batch, "kind": kind}
            goals.append(about | asdict(draw_goal(world, kind, batch // len(KINDS))))
    return goals


def _seats(options: argparse.Namespace, stack: ExitStack) -> dict[str, Seat]:
    seeds = range(options.seed, options.seed + options.companies)
    worlds = {seed: generate(seed, options.honesty, services=3) for seed in seeds}
    goals, file = goals_of([*worlds.values()], options.batches), options.folder / "goals.json"
    given = f"{options.honesty} documents" + (" and a map of each company" if options.maps else " alone")
    written = json.dumps({"given": given, "goals": goals}, indent=1)
    if file.exists() and file.read_text(encoding="utf-8") != written:
        sys.exit(f"{options.folder} holds another trial.")
    options.folder.mkdir(parents=True, exist_ok=True)
    file.write_text(written, encoding="utf-8")
    catalogs = {seed: stack.enter_context(_catalog(world, options)) for seed, world in worlds.items()}
    peer = Peer(options.fastmcp or _fastmcp(), options.folder / "fastmcp.log", stack)
    gateways = {
        "toolpath": lambda _, server, stack: open_toolpath(catalogs[server.world.seed], server, stack),
        "search": lambda seat, server, _: peer.open("search", seat, server),
        "code": lambda seat, server, _: peer.open("code", seat, server),
    }
    seats = [
        Seat(f"{name}-{batch}", [each for each in goals if each["batch"] == batch], worlds, open, options.folder)
        for name, open in gateways.items()
        for batch in range(options.batches)
    ]
    for seat in seats:
        stack.callback(seat.close)
    return {seat.name: seat for seat in seats}


def _catalog(world: World, options: argparse.Namespace) -> Catalog:
    catalog = Catalog(f"trial {world.seed}")
    catalog.drop()  # an earlier trial's may have a map
    for service in world.services:
        catalog.ingest(document(service), name=service.name)
    if options.maps:
        catalog.apply_map(options.maps / str(world.seed) / "map.json")
    print(f"company {world.seed} is ingested", flush=True)
    return catalog


def _fastmcp() -> Path:
    from benchmarks.tokens import PEER, python_with

    return python_with("fastmcp-code", PEER.replace("==", "[code-mode]=="))


def _listen(seats: dict[str, Seat], folder: Path, stack: ExitStack) -> None:
    """Answers one command at a time, until it is interrupted."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in seats:
        (folder / name).write_text(PLAY, encoding="utf-8")
        (folder / name).chmod(0o755)
    listener = stack.enter_context(socket.create_server(str(folder / "socket"), family=socket.AF_UNIX))
    stack.callback((folder / "socket").unlink)
    print(f"ready: {len(seats)} seats are in {folder}. To end the trial: kill {os.getpid()}", flush=True)
    while True:
        with listener.accept()[0] as line:
            try:
                seat, *words = json.loads(line.makefile(encoding="utf-8").readline())
                text = seats[seat].play(words)
            except Exception as error:  # noqa: BLE001 - one player's bad JSON must not end the trial
                text = f"ERROR: {type(error).__name__}: {error}"
            with suppress(OSError):
                line.sendall(text.encode(errors="replace"))
