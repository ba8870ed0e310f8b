"""Readiness and impact reports as text."""

from collections import Counter
from collections.abc import Sequence
from textwrap import indent

from toolpath.cli.output import say
from toolpath.reports.impact import Impact
from toolpath.reports.readiness import Readiness
from toolpath_ingest.graph.dependents import Broken
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.model import Json
from toolpath_ingest.model.workflow import BrokenPlan

_ISSUES_SHOWN = 3
_SHOWN = 10
_NAMES_SHOWN = 20


def say_readiness(report: Readiness) -> None:
    say(f"{report.source}: {report.tools} tools, score {report.score} of 100, {len(report.issues)} issues.")
    for code, count in Counter(issue.code for issue in report.issues).most_common():
        issues = [issue for issue in report.issues if issue.code == code]
        lines = [f"{issue.where}: {issue.message}" for issue in issues]
        _section(f"{code} ({count}): {issues[0].advice}", lines, _ISSUES_SHOWN)
    ready = [each for each in report.entities if each.ready]
    routes = [
        f"{each.entity}: {' -> '.join(each.lookups) or 'its name is its key'}{_parents(each.find or {})}"
        for each in ready
    ]
    _section(f"A find by name works for {len(ready)} of {len(report.entities)} entities:", routes, _SHOWN)
    lacks = [f"{each.entity}: {each.missing.partition('. ')[0]}." for each in report.entities if each.missing]
    _section(f"It cannot work for {len(lacks)}:", lacks, _SHOWN)
    gaps = [
        f"{gap.subject}: a {gap.kind} fact blocks {_some(gap.blocks, _ISSUES_SHOWN) or 'no tool'}\n"
        + indent(f"{gap.message}\n{gap.yaml}", "    ")
        for gap in report.gaps
    ]
    _section(f"Gaps in the map ({len(gaps)}), by the tools that they block:", gaps, _SHOWN)
    joins = [f"{each.subject} -> {each.other_source}/{each.other} ({each.evidence})" for each in report.joins]
    _section(f"Joins to other sources ({len(joins)}):", joins)
    twins = [
        f"{each.tool} and {each.other} of {each.other_source} ({each.similarity:.2f})" for each in report.duplicates
    ]
    _section(f"Near-duplicates in other sources ({len(twins)}):", twins, _SHOWN)
    guesses = []
    for effect in ("read", "write", "unknown"):
        if names := [name for name, guess in report.guessed_effects.items() if guess == effect]:
            guesses.append(f"{effect}: {_some(names, _NAMES_SHOWN)}")
    if guesses:
        guesses.append(f"To confirm them, with TOOL=EFFECT added for any that is wrong:\n    {report.effects_command}")
    _section(f"Guessed effects ({len(report.guessed_effects)}):", guesses)
    say()


def say_impact(impact: Impact) -> None:
    """All that breaks is shown, since this is what a failed CI job prints."""
    kinds = {"added": impact.added, "changed": impact.changed, "removed": impact.removed}
    kinds |= {"with other edges": impact.relinked} if impact.relinked else {}
    counts = ", ".join(f"{len(names)} {kind}" for kind, names in kinds.items())
    say(f"Dry run of {', '.join(impact.sources)}: {counts}, {impact.unchanged} unchanged.")
    for kind, names in kinds.items():
        if names:
            say(f"  {kind}: {_some(names, _NAMES_SHOWN)}")
    facts = [f"{' > '.join(each.path)}: {flow(each.before)} -> {flow(each.after)}" for each in impact.facts]
    _section(f"Facts that change ({len(facts)}):", facts, _NAMES_SHOWN)
    _section("Compatible changes:", [f"{each.tool}: {each.message}" for each in impact.compatible], _NAMES_SHOWN)
    _section("Changes that break callers:", [f"{each.tool}: {each.message}" for each in impact.breaking])
    stranded = []
    for each in impact.stranded:
        rest = f" What remains writes or may miss it: {_some(each.remaining, _ISSUES_SHOWN)}." if each.remaining else ""
        stranded.append(f"{each.tool}: {each.parameter} came from {_some(each.producers, _ISSUES_SHOWN)}.{rest}")
    _section("Tools that lose their route:", stranded)
    broken: dict[str, Sequence[Broken | BrokenPlan]] = {
        "Saved plans": impact.broken_plans,
        "Links": impact.broken_links,
        "Lessons": impact.broken_lessons,
    }
    for kind, things in broken.items():
        _section(f"{kind} that break:", [f"{each.name}: {' '.join(each.problems)}" for each in things])
    say(f"\n{'This version breaks what is listed above' if impact.breaks else 'Nothing breaks'}. Nothing was written.")


def _parents(find: Json) -> str:
    return f", with `of` {find['of']['find'].partition('/')[2]}{_parents(find['of'])}" if "of" in find else ""


def _section(title: str, lines: list[str], most: int | None = None) -> None:
    if lines:
        say("\n  ".join([f"\n{title}", *lines[:most]]))
    if most and len(lines) > most:
        say("  ... (--json lists all)")


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
