"""Commands that complete a map: from the running API, and from a language model."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from toolpath.cli.options import (
    DEFAULT_CATALOG,
    AsJson,
    BaseUrls,
    CatalogName,
    McpServers,
    PythonFiles,
    Reader,
    executors,
    opened,
)
from toolpath.cli.output import say, say_json, warn
from toolpath.learning.probing.probe import MAX_PROBE_REQUESTS, PROBE_RATE
from toolpath.learning.probing.report import ProbeReport
from toolpath.learning.studying.study import StudyReport
from toolpath_ingest.graph.maps.printing import flow

app = typer.Typer()

Source = Annotated[str | None, typer.Argument(help="Leave it out for every source.")]


@app.command()
def probe(
    source: Source = None,
    base_url: BaseUrls = None,
    mcp: McpServers = None,
    python: PythonFiles = None,
    max_requests: Annotated[int, typer.Option(help="Stop after this many requests.")] = MAX_PROBE_REQUESTS,
    rate: Annotated[float, typer.Option(help="The most requests in a second.")] = PROBE_RATE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Name the reads that it may call, and call none.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Check and complete the map against the running API, with reads only.

    Exits with 1 if a fact has drifted since the last probe, a stated fact is false, or no read answered.
    """
    with opened(catalog) as opened_catalog:
        executor = executors(base_url, mcp, python)
        report = opened_catalog.probe(executor, source, max_requests=max_requests, rate=rate, dry_run=dry_run)
    if as_json:
        say_json(report)
    else:
        _say_probe(report, dry_run=dry_run)
    raise typer.Exit(not report.ok)


@app.command()
def study(
    source: Source = None,
    out: Annotated[Path, typer.Option(help="The map file to write, or to go on with.")] = Path("toolpath.map.yaml"),
    reader: Reader = None,
    brief: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write briefs for a coding agent here, and read its answers.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before tokens are spent.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the tokens.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Have a language model settle doubts and write examples, into a map file to review.

    Exits with 1 if an answer has faults.
    """
    with opened(catalog, reader=reader) as opened_catalog:
        if dry_run or (reader and not brief):
            report = opened_catalog.study(out, source, dry_run=True)
            warn(f"{report.tools} tools to study, for about {report.tokens:,} tokens.")
            if report.tools and not (dry_run or yes) and sys.stdin.isatty():
                typer.confirm("Go on?", abort=True, err=True)
        if not dry_run:
            report = opened_catalog.study(out, source, brief=brief)
    if as_json:
        say_json(report)
    elif not dry_run:
        _say_study(report, brief)
    raise typer.Exit(bool(report.faults))


def _say_probe(report: ProbeReport, *, dry_run: bool) -> None:
    for name, reason in report.skipped.items():
        say(f"skipped    {name}: {reason}")
    if dry_run:
        return say("\n".join([*(f"read       {name}" for name in report.reads), "Nothing was sent."]))
    for each in sorted(report.findings, key=lambda each: each.outcome, reverse=True):
        if each.outcome != "confirmed":
            value = "" if each.after is None else f" = {flow(each.after)}"
            say(f"{each.outcome:<10} {' > '.join([each.source, *each.path])}{value}. {each.reason}")
    if report.stopped:
        warn(f"The probe ended early, and kept what it had found. {report.stopped}")
    counts = [f"{count} {outcome}" for outcome, count in Counter(each.outcome for each in report.findings).items()]
    sent = f"{report.requests} requests to {len(report.reads)} tools"
    return say(f"{sent}. Shapes learned: {len(report.shapes)}. Facts: {', '.join(counts) or 'none'}.")


def _say_study(report: StudyReport, folder: Path | None) -> None:
    for name, faults in report.faults.items():
        warn("\n  ".join([f"{name}:", *faults]))
    for tool in report.offered_reads:
        say(f"The model says that {tool} only reads. If so, state `effect: read` for it in {report.file}.")
    if report.waiting and folder:
        say(f"Briefs that wait for an answer in {folder}: {', '.join(report.waiting)}. Then run this again.")
    if report.answered:
        say(f"Briefs answered: {len(report.answered)}.")
        say(f"Wrote {report.file}. Review it, then run: toolpath apply {report.file}")
    elif not report.waiting:
        say("No tool is new or changed.")
