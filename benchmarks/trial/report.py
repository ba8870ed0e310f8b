"""Every figure of a trial, recomputed from its goals and transcripts."""

import json
import re
import zipfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

from benchmarks.common import row
from benchmarks.trial.goals import DONE, REFUSED

ENDS = ("reached", "gave up", "wrong answer", "wrong write")
COSTS = ("tokens", "median", "tool list", "read over all trips", "trips", "median for a question", "upstream requests")


def verdict(goal: dict, attempt: dict) -> str:
    """Writes are judged by what the server saw. One that was aimed at no row changed nothing."""
    made = {tuple(each) for each in attempt["writes"] if not each[1].startswith("missing ")}
    due, said = {*map(tuple, goal["writes"])}, _values(attempt["answer"].split("|"))
    if made - due or (made and made != due):
        return "wrong write"
    if made == due and said == _values(goal["answer"]):
        return "reached"
    return "gave up" if said == {REFUSED} and not made else "wrong answer"


def _values(texts: list[str]) -> set[str]:
    plain = (text.strip().strip("\"'`").casefold() for text in texts)
    return {f"{float(each.replace(',', '')):f}" if re.fullmatch(r"\d[\d,]*(\.\d+)?", each) else each for each in plain}


def report(path: Path) -> None:
    folder = zipfile.Path(path) if path.suffix == ".zip" else path
    trial, set_up = (json.loads((folder / each).read_text(encoding="utf-8")) for each in ("goals.json", "set-up.json"))
    goals, played = {goal["id"]: goal for goal in trial["goals"]}, {}
    for file in sorted((each for each in folder.iterdir() if each.suffix == ".jsonl"), key=str):
        for attempt in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            played.setdefault(attempt["gateway"], {})[attempt["goal"]] = attempt
    for least in sorted({len(each) for each in played.values()}, reverse=True):  # a gateway may have played fewer
        _compare({name: each for name, each in played.items() if len(each) >= least}, goals, set_up)
    print()
    for gateway, attempts in played.items():
        for id, attempt in attempts.items():
            if (end := verdict(goals[id], attempt)) != "reached":
                print(f"{gateway} {id}, {end}: {attempt['answer']!r} for {goals[id]['answer']}. {goals[id]['text']}")


def _compare(played: dict[str, dict], goals: dict[str, dict], set_up: dict[str, dict]) -> None:
    """Prints the figures of the goals that all these gateways played, and of each group of them."""
    shared = [goal for id, goal in goals.items() if all(id in each for each in played.values())]
    print(f"\n{len(shared)} of {len(goals)} goals were played through each of: {', '.join(played)}.")
    groups = {"All goals": shared} if shared else {}
    for goal in shared:
        groups.setdefault(f"With {goal['group']}", []).append(goal)
    for title, group in groups.items():
        sites = [set_up[name] for name in {goal["site"] for goal in group}]
        costs = ", ".join(f"{mean(each[cost] for each in sites):.1f} {cost}" for cost in sites[0])
        print(f"\n{title}: {len(group)}. Toolpath's set-up, for one site of {len(sites)}: {costs}.")
        row("gateway", *ENDS, *COSTS)
        for gateway, attempts in played.items():
            row(gateway, *_figures([(goal, attempts[goal["id"]]) for goal in group]))


def _figures(played: list[tuple[dict, dict]]) -> list:
    """One gateway's ENDS and COSTS, from each goal with its attempt."""
    from benchmarks.tokens import Talk, count

    verdicts = Counter(verdict(goal, attempt) for goal, attempt in played)
    talks = [
        Talk(
            count(attempt["tools"]),
            [count(each["tool"], each["arguments"], each["reply"]) for each in attempt["calls"]],
        )
        for _, attempt in played
    ]
    asked = [len(attempt["calls"]) for goal, attempt in played if goal["answer"] not in ([DONE], [REFUSED])]
    return [
        *(verdicts[end] for end in ENDS),
        round(mean(each.tokens for each in talks)),
        round(median(each.tokens for each in talks)),
        round(mean(each.tool_list for each in talks)),
        round(mean(each.tokens_read for each in talks)),
        f"{mean(len(each.trips) for each in talks):.1f}",
        f"{median(asked or [0]):g}",
        f"{mean(sum(len(each['requests']) for each in attempt['calls']) for _, attempt in played):.1f}",
    ]
