"""Ingest, readiness and impact reports as lines of text."""

from collections import Counter
from collections.abc import Iterator
from textwrap import indent
from typing import Any

import toolpath
from toolpath.cli.output import first_names, warn
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.model import Finding, Json

_ISSUES_SHOWN = 3
_SHOWN = 10
_NAMES_SHOWN = 20


def ingest_lines(report: "toolpath.IngestReport") -> Iterator[str]:
    _warn_of(report.warnings)
    for plan in report.broken_plans:
        warn(f"This broke the saved plan {plan.name}. {' '.join(plan.problems)}")
    counts = ", ".join(f"{len(getattr(report, kind))} {kind}" for kind in ("added", "changed", "removed"))
    relinked = f" {len(report.relinked)} changed only in their links." if report.relinked else ""
    yield f"{report.tools} tools in {', '.join(report.sources)}: {counts}, {report.unchanged} unchanged.{relinked}"


def readiness_lines(report: "toolpath.Readiness") -> Iterator[str]:
    yield f"{report.source}: {report.tools} tools, score {report.score} of 100, {len(report.issues)} issues."
    for code, count in Counter(issue.code for issue in report.issues).most_common():
        issues = [issue for issue in report.issues if issue.code == code]
        lines = [f"{issue.where}: {issue.message}" for issue in issues]
        yield from _section(f"{code} ({count}): {issues[0].advice}", lines, _ISSUES_SHOWN)
    routes = [
        f"{each.entity}: {' -> '.join(each.lookups) or 'its name is its key'}{_parents(each.find or {})}"
        for each in report.entities
        if each.ready
    ]
    title = f"A find by name works for {len(routes)} of the {len(report.entities)} entities whose keys its tools take:"
    yield from _section(title, routes, _SHOWN)
    lacks = [f"{each.entity}: {each.missing.partition('. ')[0]}." for each in report.entities if each.missing]
    yield from _section(f"It cannot work for {len(lacks)}:", lacks, _SHOWN)
    gaps = [
        f"{gap.subject}: a {gap.kind} fact blocks {first_names(gap.blocks, _ISSUES_SHOWN) or 'no tool'}\n"
        + indent(f"{gap.message}\n{gap.yaml}", "    ")
        for gap in report.gaps
    ]
    yield from _section(f"Gaps in the map ({len(gaps)}), by the tools that they block:", gaps, _SHOWN)
    joins = [f"{each.subject} -> {each.other_source}/{each.other} ({each.evidence})" for each in report.joins]
    yield from _section(f"Joins to other sources ({len(joins)}):", joins)
    twins = [f"{two.tool} and {two.other} of {two.other_source} ({two.similarity:.2f})" for two in report.duplicates]
    yield from _section(f"Near-duplicates in other sources ({len(twins)}):", twins, _SHOWN)
    guesses = []
    for effect in ("read", "write", "unknown"):
        if names := [name for name, guess in report.guessed_effects.items() if guess == effect]:
            guesses.append(f"{effect}: {first_names(names, _NAMES_SHOWN)}")
    if guesses:
        guesses.append(f"To confirm them, with TOOL=EFFECT added for any that is wrong:\n    {report.effects_command}")
    yield from _section(f"Guessed effects ({len(report.guessed_effects)}):", guesses)
    yield ""


def impact_lines(impact: "toolpath.Impact") -> Iterator[str]:
    """Yields the report. Breaking changes are never cut short, since a failed CI job prints this."""
    _warn_of(impact.warnings)
    kinds = {"added": impact.added, "changed": impact.changed, "removed": impact.removed}
    kinds |= {"with other edges": impact.relinked} if impact.relinked else {}
    counts = ", ".join(f"{len(names)} {kind}" for kind, names in kinds.items())
    yield f"Dry run of {', '.join(impact.sources)}: {counts}, {impact.unchanged} unchanged."
    for kind, names in kinds.items():
        if names:
            yield f"  {kind}: {first_names(names, _NAMES_SHOWN)}"
    facts = [f"{fact_path(*each.path)}: {flow(each.before)} -> {flow(each.after)}" for each in impact.facts]
    yield from _section(f"Facts that change ({len(facts)}):", facts, _NAMES_SHOWN)
    compatible = [f"{each.tool}: {each.message}" for each in impact.compatible]
    yield from _section("Compatible changes:", compatible, _NAMES_SHOWN)
    yield from _section("Changes that break callers:", [f"{each.tool}: {each.message}" for each in impact.breaking])
    stranded = []
    for each in impact.stranded:
        others = first_names(each.remaining, _ISSUES_SHOWN)
        rest = f" Its other producers write, or may miss it: {others}." if others else ""
        stranded.append(f"{each.tool}: {each.parameter} came from {first_names(each.producers, _ISSUES_SHOWN)}.{rest}")
    yield from _section("Tools that lose their route:", stranded)
    yield from _broken("Saved plans", impact.broken_plans)
    yield from _broken("Links", impact.broken_links)
    yield from _broken("Lessons", impact.broken_lessons)
    yield f"\n{'This version breaks what is listed above' if impact.breaks else 'Nothing breaks'}. Nothing was written."


def fact_path(*keys: str) -> str:
    return " > ".join(keys)


def _warn_of(warnings: list[Finding]) -> None:
    for warning in warnings[:_SHOWN]:
        warn(f"Warning: {warning.where}: {warning.message}")
    if len(warnings) > _SHOWN:
        warn(f"{len(warnings) - _SHOWN} more warnings: see `toolpath inspect`.")


def _broken(kind: str, things: list[Any]) -> Iterator[str]:
    return _section(f"{kind} that break:", [f"{each.name}: {' '.join(each.problems)}" for each in things])


def _parents(find: Json) -> str:
    return f", with `of` {find['of']['find'].partition('/')[2]}{_parents(find['of'])}" if "of" in find else ""


def _section(title: str, lines: list[str], most: int | None = None) -> Iterator[str]:
    if lines:
        yield "\n  ".join([f"\n{title}", *lines[:most]])
    if most and len(lines) > most:
        yield "  ... (--json lists all)"
