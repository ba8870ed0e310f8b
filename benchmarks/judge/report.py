"""Prints the judge's rates, and one run in full."""

import json
import re
from collections import Counter, defaultdict

from benchmarks.common import row
from benchmarks.judge.server import Server
from benchmarks.judge.verdicts import VERDICTS, Scored


def summary(runs: list[Scored], listed: int) -> None:
    by_trait = defaultdict(list)
    for run in runs:
        for trait in run.case.traits:
            by_trait[trait].append(run)
    row("Trait", "Runs", "Right", "Refused", "Wrong", "Requests a run")
    row("---", *["---:"] * 5)
    for trait, own in [*sorted(by_trait.items()), ("**All**", runs)]:
        counts = Counter(run.verdict.name for run in own)
        requests = sum(run.requests for run in own) / len(own)
        row(trait, len(own), *(counts[name] / len(own) for name in VERDICTS), f"{requests:.1f}")
    for name in ("refused", "wrong"):
        groups = defaultdict(list)
        for run in runs:
            if run.verdict.name == name:
                groups[_pattern(run.verdict.reason)].append(run)
        print(f"\n{name.title()}: {sum(map(len, groups.values()))} of {len(runs)}")
        for own in sorted(groups.values(), key=len, reverse=True):
            cases = " ".join(run.case.id for run in own[:listed]) + " ..." * (len(own) > listed)
            print(f"{len(own):6}  {' '.join(own[0].verdict.reason.split())[:200]}\n        {cases}")


def _pattern(message: str) -> str:
    """The start of a message without its names and numbers, so that those of a kind fall together."""
    plain = re.sub(r"'[^']*'|\"[^\"]*\"|`[^`]*`|\S*[\d_/$]\S*|\S*\w[.A-Z]\w\S*(?<!:)(?!\S)", "", message)
    return " ".join(plain.split()[:6])


def replay(run: Scored, plan: list[str], server: Server) -> None:
    case, outcome, verdict, _ = run
    asked = {"name": case.operation.name, "arguments": case.arguments} if case.operation else case.find
    sections = {
        f"Case {case.id}": [json.dumps(asked, ensure_ascii=False), "; ".join(sorted(case.traits))],
        "Lies": server.world.lies,
        "Plan": plan,
        "Requests": server.requests,
        "Expected": [
            case.truth + ", or a refusal" * case.may_refuse,
            *(case.touches or [r.identity for r in case.rows]),
        ],
        "Actual": [f"{outcome.end} {outcome.message}", *server.writes, *server.reports, outcome.result],
        "Verdict": [f"{verdict.name} {verdict.reason}"],
    }
    for title, lines in sections.items():
        if lines:
            print(title, *(f"    {line}" for line in lines if line is not None), sep="\n")
