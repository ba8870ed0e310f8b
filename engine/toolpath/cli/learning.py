"""Commands that complete a map: from the running API, from a language model, and from real results."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from toolpath.cli.command import Result, command
from toolpath.cli.options import CatalogWithReader, OneSource, OpenCatalog, ReaderName, SourceExecutors
from toolpath.cli.output import warn
from toolpath.cli.reports import fact_path
from toolpath.learning.probing.probe import MAX_PROBE_REQUESTS, PROBE_RATE
from toolpath.learning.probing.report import ProbeReport
from toolpath.learning.studying.study import StudyReport
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.parsing import decode, parse, read_input
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.graph.observing import Observation
from toolpath_ingest.readers.calls import read_call_log

app = typer.Typer()

_NOT_LEARNED = {"known": "nothing new", "unstructured": "its result holds no JSON", "error": "its result is an error"}


@command(app)
def probe(
    catalog: OpenCatalog,
    executor: SourceExecutors,
    source: OneSource = None,
    max_requests: Annotated[int, typer.Option(help="Stop after this many requests.")] = MAX_PROBE_REQUESTS,
    rate: Annotated[float, typer.Option(help="The most requests in a second.")] = PROBE_RATE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Name the reads that it may call, and call none.")] = False,
) -> Result:
    """Check and complete the map against the running API, with reads only.

    Exits with 1 if a fact has drifted since the last probe, a stated fact is false, or no read answered.
    """
    report = catalog.probe(executor, source, max_requests=max_requests, rate=rate, dry_run=dry_run)
    return Result(report, _probe_lines(report, dry_run), not report.ok)


def _probe_lines(report: ProbeReport, dry_run: bool) -> Iterator[str]:
    yield from (f"skipped    {name}: {reason}" for name, reason in report.skipped.items())
    if dry_run:
        yield from [*(f"read       {name}" for name in report.reads), "Nothing was sent."]
        return
    for each in sorted(report.findings, key=lambda each: each.outcome, reverse=True):
        if each.outcome != "confirmed":
            value = "" if each.after is None else f" = {flow(each.after)}"
            yield f"{each.outcome:<10} {fact_path(each.source, *each.path)}{value}. {each.reason}"
    if report.stopped:
        warn(f"The probe ended early, and kept what it had found. {report.stopped}")
    counts = [f"{count} {outcome}" for outcome, count in Counter(each.outcome for each in report.findings).items()]
    sent = f"{report.requests} requests to {len(report.reads)} tools"
    yield f"{sent}. Shapes learned: {len(report.shapes)}. Facts: {', '.join(counts) or 'none'}."


@command(app)
def study(
    catalog: CatalogWithReader,
    source: OneSource = None,
    out: Annotated[Path, typer.Option(help="The map file to write, or to go on with.")] = Path("toolpath.map.yaml"),
    reader: ReaderName = None,
    brief: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write briefs for a coding agent here, and read its answers.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before tokens are spent.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the tokens.")] = False,
) -> Result:
    """Have a language model settle doubts and write examples, into a map file to review.

    Exits with 1 if an answer has faults.
    """
    if dry_run or (reader and not brief):
        estimate = catalog.study(out, source, dry_run=True)
        warn(f"{estimate.tools} tools to study, for about {estimate.tokens:,} tokens.")
        if dry_run:
            return Result(estimate, [], bool(estimate.faults))
        if estimate.tools and not yes and sys.stdin.isatty():
            typer.confirm("Go on?", abort=True, err=True)
    report = catalog.study(out, source, brief=brief)
    return Result(report, _study_lines(report, brief), bool(report.faults))


def _study_lines(report: StudyReport, folder: Path | None) -> Iterator[str]:
    for name, faults in report.faults.items():
        warn("\n  ".join([f"{name}:", *faults]))
    for tool in report.offered_reads:
        yield f"The model says that {tool} only reads. If so, state `effect: read` for it in {report.file}."
    if report.waiting and folder:
        yield f"Briefs that wait for an answer in {folder}: {', '.join(report.waiting)}. Then run this again."
    if report.answered:
        yield f"Briefs answered: {len(report.answered)}."
        yield f"Wrote {report.file}. Review it, then run: toolpath apply {report.file}"
    elif not report.waiting:
        yield "No tool is new or changed."


@command(app)
def observe(
    catalog: OpenCatalog,
    tool: Annotated[str | None, typer.Argument()] = None,
    result: Annotated[str | None, typer.Argument(help="A file with its result, or - for standard input.")] = None,
    arguments: Annotated[str, typer.Option(metavar="JSON", help="What it was called with.")] = "{}",
    file: Annotated[Path | None, typer.Option(help="Instead, a log of calls: tool, arguments and result.")] = None,
) -> Result:
    """Learn what a tool returns from a real result. Only names and types are stored."""
    if tool and result and not file:
        observation = catalog.observe(
            tool, parse(arguments.encode(), "--arguments"), decode(read_input(result), result)
        )
        return Result(observation, _learned(observation))
    if tool or not file:
        raise InputError("Give a tool and a file with its result, or --file.")
    calls = read_call_log(file)
    for name in {call.tool for call in calls}:  # refuses an unknown tool before anything is learned
        catalog.tool(name)
    observations = [catalog.observe(call.tool, call.arguments, call.result) for call in calls]
    return Result(observations, dict.fromkeys(map(_learned, observations)) or "The log holds no call.")


def _learned(observation: Observation) -> str:
    if observation.outcome != "learned":
        return f"{observation.tool}: {_NOT_LEARNED[observation.outcome]}."
    news = [f"returns {', '.join(observation.paths)}"] if observation.paths else []
    news += [f"takes {each.parameter} from {each.producer}" for each in observation.passings]
    return f"{observation.tool}: {'; '.join(news) or 'its shape is wider'}."


@command(app)
def forget(
    catalog: OpenCatalog,
    tool: Annotated[str | None, typer.Argument()] = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget it of every tool.")] = False,
) -> Result:
    """Undo what was observed of a tool."""
    if bool(tool) == everything:
        raise InputError("Name a tool, or give --all.")
    names = catalog.forget(tool)
    message = f"Forgot what was observed of {', '.join(names)}." if names else "Nothing was observed."
    return Result({"forgotten": names}, message)
