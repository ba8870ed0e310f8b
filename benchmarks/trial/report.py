"""Every figure of a trial, recomputed from its goals and transcripts."""

import json
import re
import zipfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

from benchmarks.common import row
from benchmarks.trial.goals import DONE, REFUSED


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
    from benchmarks.tokens import Talk, count

    folder = zipfile.Path(path) if path.suffix == ".zip" else path
    trial = json.loads((folder / "goals.json").read_text(encoding="utf-8"))
    goals, played = {goal["id"]: goal for goal in trial["goals"]}, {}
    for file in sorted((each for each in folder.iterdir() if each.suffix == ".jsonl"), key=str):
        for attempt in map(json.loads, file.read_text(encoding="utf-8").splitlines()):
            played.setdefault(attempt["gateway"], {})[attempt["goal"]] = attempt
    shared = [id for id in goals if played and all(id in each for each in played.values())]
    print(f"{len(shared)} of {len(goals)} goals were played through each of: {', '.join(played)}.")
    print(f"Toolpath was given: {trial['given']}.\n")
    questions = [id for id in shared if goals[id]["answer"] not in ([DONE], [REFUSED])]
    ends = ("reached", "gave up", "wrong answer", "wrong write")
    costs = "tokens", "of them, tool list", "read over all trips", "trips", "median for a question", "upstream requests"
    row("gateway", *ends, *costs)
    for gateway, attempts in played.items() if shared else ():
        verdicts = Counter(verdict(goals[id], attempts[id]) for id in shared)
        calls = [attempts[id]["calls"] for id in shared]
        trips = [[count(each["tool"], each["arguments"], each["reply"]) for each in made] for made in calls]
        talks = [Talk(count(attempts[id]["tools"]), each) for id, each in zip(shared, trips, strict=True)]
        tokens = [round(mean(getattr(each, part) for each in talks)) for part in ("tokens", "tool_list", "tokens_read")]
        asked = median([len(attempts[id]["calls"]) for id in questions] or [0])
        requests = mean(sum(len(each["requests"]) for each in made) for made in calls)
        row(
            gateway, *(verdicts[end] for end in ends), *tokens, f"{mean(map(len, calls)):.1f}", asked, f"{requests:.1f}"
        )
    print()
    for gateway, attempts in played.items():
        for id, attempt in attempts.items():
            if (end := verdict(goals[id], attempt)) != "reached":
                print(f"{gateway} {id}, {end}: {attempt['answer']!r} for {goals[id]['answer']}. {goals[id]['text']}")
