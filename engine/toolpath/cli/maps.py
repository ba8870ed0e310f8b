"""Commands that complete, print and correct the map."""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from toolpath import Correction, MapReport, Observation, ProbeReport, StudyReport
from toolpath.cli.command import Result, command
from toolpath.cli.options import CatalogWithReader, OneSource, OpenCatalog, ReaderName, SourceExecutors, Texts, pairs
from toolpath.cli.output import listing, warn
from toolpath.cli.reports import fact_path
from toolpath.weights.learning import MAX_PROBE_REQUESTS, PROBE_RATE
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.parsing import decode, parse, read_input
from toolpath_ingest.graph.curation.showing import shown_maps
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.model import Effect
from toolpath_ingest.readers.results import read_call_log

app = typer.Typer()

_NOT_LEARNED = {"known": "nothing new", "unstructured": "its result holds no JSON", "error": "its result is an error"}

ResultPath = Annotated[str | None, Option("--path", help="Where the value is in the producer's result.")]
Parameter = Annotated[str | None, Option("--parameter", help="The consumer's parameter that takes it.")]
WhichSource = Annotated[str | None, Option("--source", help="The source, if the name is ambiguous.")]
FieldName = Annotated[str | None, Argument(help="The key, such as order.id, or `none`. Omit it to undo.")]
ToolName = Annotated[str, Argument(help="The tool's name or operation.")]
OptionalTool = Annotated[str | None, Argument(help="The tool's name or operation.")]
_PRODUCER = Argument(help="The tool that returns the value, or runs first.")
_CONSUMER = Argument(help="The tool that needs it.")


@command(app)
def probe(
    catalog: OpenCatalog,
    executor: SourceExecutors,
    source: OneSource = None,
    max_requests: Annotated[int, Option(help="Stop after this many requests.")] = MAX_PROBE_REQUESTS,
    rate: Annotated[float, Option(help="The maximum requests per second.")] = PROBE_RATE,
    dry_run: Annotated[bool, Option("--dry-run", help="List the reads that it may call, and call none.")] = False,
) -> Result:
    """Check and complete the map against the running API, with reads only.

    Exits with 1 if a fact has drifted since the last probe, a stated fact is false, or no read succeeded.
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
    out: Annotated[Path, Option(help="The map file to write or extend.")] = Path("toolpath.map.yaml"),
    reader: ReaderName = None,
    brief: Annotated[Path | None, Option(metavar="DIR", help="A folder for a coding agent's briefs.")] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask before spending tokens.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the tokens.")] = False,
) -> Result:
    """Have a language model resolve the map's doubts and write examples, for you to review.

    Exits with 1 if an answer is invalid.
    """
    if dry_run or (reader and not brief):
        estimate = catalog.study(out, source, dry_run=True)
        warn(f"{estimate.tools} tools to study, for about {estimate.tokens:,} tokens.")
        if dry_run:
            return Result(estimate, [], bool(estimate.faults))
        if estimate.tools and not yes and sys.stdin.isatty():
            typer.confirm("Continue?", abort=True, err=True)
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
    tool: OptionalTool = None,
    result: Annotated[str | None, Argument(help="A file with its result, or - for standard input.")] = None,
    arguments: Annotated[str, Option(metavar="JSON", help="The arguments of the call.")] = "{}",
    file: Annotated[Path | None, Option(help="A log of calls, each with tool, arguments and result.")] = None,
) -> Result:
    """Learn what a tool returns from a real result. Only names and types are stored."""
    if tool and result and not file:
        given = parse(arguments.encode(), "--arguments")
        observation = catalog.observe(tool, given, decode(read_input(result), result))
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
    return f"{observation.tool}: {'; '.join(news) or 'its result schema was extended'}."


@command(app)
def forget(
    catalog: OpenCatalog,
    tool: OptionalTool = None,
    every: Annotated[bool, Option("--all", help="Forget it for every tool.")] = False,
) -> Result:
    """Delete what observing and probing learned about a tool."""
    if bool(tool) == every:
        raise InputError("Name a tool, or give --all.")
    names = catalog.forget(tool)
    message = f"Forgot what was observed about {', '.join(names)}." if names else "Nothing was observed."
    return Result({"forgotten": names}, message)


@command(app, "map")
def show_map(
    catalog: OpenCatalog,
    source: OneSource = None,
    stated: Annotated[bool, Option("--stated", help="Print only the stated facts.")] = False,
) -> Result:
    """Print each API's map as YAML, with the evidence and doubts as comments."""
    shown = catalog.sessions.read(lambda session: shown_maps(session.reader, source, stated_only=stated))
    text = "\n\n".join("\n".join(each.yaml()) for each in shown.values())
    return Result({name: each.document() for name, each in shown.items()}, text)


@command(app)
def apply(
    catalog: OpenCatalog,
    file: Annotated[Path, Argument(help="A map file, in YAML or JSON.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")] = False,
) -> Result:
    """Apply a map file. It replaces all stated facts of the sources that it names."""
    report = catalog.apply_map(file, dry_run=dry_run)
    return Result(report, _applied_lines(report, file, dry_run))


def _applied_lines(report: MapReport, file: Path, dry_run: bool) -> Iterator[str]:
    for finding in report.warnings:
        warn(f"{finding.where}: {finding.message}")
    removed = [change for change in report.changes if change.after is None and change.was_stated]
    for change in report.changes if dry_run else removed:
        for sign, value in (("-", change.before), ("+", change.after)):
            if value is not None:
                yield f"{sign} {fact_path(change.source, *change.path)}: {flow(value)}"
    if removed and not dry_run:
        yield "Those facts no longer hold, since the file lacks them. A file replaces all of a source's stated facts."
    count = f"{len(report.changes)} fact{'s' * (len(report.changes) != 1)}"
    yield f"{count} would change." if dry_run else f"Applied {file} to {', '.join(report.sources)}. {count} changed."


@command(app)
def link(
    catalog: OpenCatalog,
    producer: Annotated[str | None, _PRODUCER] = None,
    consumer: Annotated[str | None, _CONSUMER] = None,
    path: ResultPath = None,
    parameter: Parameter = None,
    file: Annotated[Path | None, Option(help="Apply a links file instead.")] = None,
) -> Result:
    """State that one tool's result feeds another. With no --path, that it must run first."""
    if file and not producer:
        count = catalog.load_links(file)
    elif producer and consumer and not file:
        catalog.link(producer, consumer, path, parameter)
        count = 1
    else:
        raise InputError("Give a producer and a consumer, or --file.")
    return Result({"links": count}, f"Applied {count} link{'s' * (count != 1)}.")


@command(app)
def unlink(
    catalog: OpenCatalog,
    producer: Annotated[str, _PRODUCER],
    consumer: Annotated[str, _CONSUMER],
    path: ResultPath = None,
    parameter: Parameter = None,
) -> Result:
    """Forbid a link between two tools, even an inferred one."""
    catalog.unlink(producer, consumer, path, parameter)
    return Result({"unlinked": [producer, consumer]}, f"{producer} no longer feeds {consumer}.")


@command(app)
def effect(
    catalog: OpenCatalog,
    tool: ToolName,
    effect: Annotated[Effect | None, Argument(help="Omit it to remove the override.")] = None,
) -> Result:
    """Override whether a tool reads or writes."""
    catalog.set_effect(tool, effect)
    now = catalog.tool(tool).effect
    return Result({"effect": now}, f"The effect of {tool} is {now}.")


@command(app)
def effects(
    catalog: OpenCatalog,
    settings: Annotated[Texts, Argument(metavar="[TOOL=EFFECT]...", help="Effects to set.")] = None,
    accept: Annotated[bool, Option("--accept", help="Confirm every remaining guess of read or write.")] = False,
    source: Annotated[str | None, Option(help="Cover only this source.")] = None,
) -> Result:
    """List the tools whose effect is only a guess, or confirm them all at once."""
    guesses = catalog.guessed_effects(source)
    if not settings and not accept:
        rows = [{"tool": name, "guess": guess} for name, guess in guesses.items()]
        return Result(rows, listing(rows, "No effect is a guess."))
    settled: dict[str, Any] = {name: guess for name, guess in guesses.items() if accept and guess != "unknown"}
    settled |= pairs(settings)
    catalog.set_effects(settled)
    left = [*catalog.guessed_effects(source)]
    return Result({"settled": settled, "left": left}, f"Effects settled: {len(settled)}. Still guessed: {len(left)}.")


@command(app)
def set_field(
    catalog: OpenCatalog,
    parameter: Annotated[str, Argument(help="Its name, or its path in a body, such as data.owner.id.")],
    field: FieldName = None,
    within: Annotated[str | None, Option(help="Only in this tool, or below this URL path.")] = None,
    source: WhichSource = None,
) -> Result:
    """State which entity's key a parameter takes, in every tool that has it."""
    return _corrected(catalog.set_field(parameter, field, within=within, source=source), field)


@command(app)
def set_output(
    catalog: OpenCatalog,
    tool: ToolName,
    path: Annotated[str, Argument(help="Where the value is in the result, such as items[].ref.")],
    field: FieldName = None,
) -> Result:
    """State which entity's key a value in a tool's result is."""
    return _corrected(catalog.set_output(tool, path, field), field)


@command(app)
def merge_entities(
    catalog: OpenCatalog,
    entity: Annotated[str, Argument(help="The entity to merge.")],
    into: Annotated[str | None, Argument(help="The entity to keep. Omit it to undo.")] = None,
    source: WhichSource = None,
) -> Result:
    """Merge two entities of a source that are the same thing."""
    return _corrected(catalog.merge_entities(entity, into, source=source), into)


def _corrected(correction: Correction, subject: str | None) -> Result:
    if subject is None:
        return Result(correction, f"Undid the correction in {correction.source}.")
    consumers, producers = len(correction.consumers), len(correction.producers)
    uses = f" Tools that take {subject}: {consumers}. Tools that return it: {producers}."
    return Result(correction, f"Corrected {correction.source}.{'' if subject == 'none' else uses}")


@command(app)
def corrections(catalog: OpenCatalog) -> Result:
    """List the corrections made with set-field, set-output and merge-entities."""
    found, rows = catalog.corrections(), []
    for each in found:
        rules = [(f"parameter {rule.parameter} in {rule.within or 'every tool'}", rule.field) for rule in each.inputs]
        rules += [(f"{rule.path} of {rule.tool}", rule.field) for rule in each.outputs]
        rules += [(f"entity {entity}", into) for entity, into in each.merges.items()]
        rows += [{"source": each.source, "what": what, "is": meaning} for what, meaning in rules]
    return Result(found, listing(rows, "Nothing is corrected."))
