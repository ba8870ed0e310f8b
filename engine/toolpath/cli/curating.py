"""Commands that print and correct the map."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.cli.command import Result, command
from toolpath.cli.options import OneSource, OpenCatalog, pairs
from toolpath.cli.output import listing, warn
from toolpath.cli.reports import fact_path
from toolpath_cypher.errors import InputError
from toolpath_ingest.graph.applying import MapReport
from toolpath_ingest.graph.corrections import Correction
from toolpath_ingest.graph.mapping import shown_maps
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.model import Effect

app = typer.Typer()

ResultPath = Annotated[str | None, typer.Option("--path", help="Where the value is in the producer's result.")]
Parameter = Annotated[str | None, typer.Option("--parameter", help="The consumer's parameter that takes it.")]
WhichSource = Annotated[str | None, typer.Option("--source", help="The source, where several could be meant.")]
FieldName = Annotated[
    str | None, typer.Argument(help="Such as order.id, or none if it identifies nothing. Leave it out to undo.")
]


@command(app, "map")
def show_map(
    catalog: OpenCatalog,
    source: OneSource = None,
    stated: Annotated[bool, typer.Option("--stated", help="Only the facts that people stated.")] = False,
) -> Result:
    """Print what is known of each API as a map file, with evidence and doubts as comments."""
    shown = catalog.sessions.read(lambda session: shown_maps(session.reader, source, stated_only=stated))
    text = "\n\n".join("\n".join(each.yaml()) for each in shown.values())
    return Result({name: each.document() for name, each in shown.items()}, text)


@command(app)
def apply(
    catalog: OpenCatalog,
    file: Annotated[Path, typer.Argument(help="A map file, in YAML or JSON.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
) -> Result:
    """Make the stated facts of each source in a map file equal to it."""
    report = catalog.apply_map(file, dry_run=dry_run)
    return Result(report, _applied_lines(report, file, dry_run))


def _applied_lines(report: MapReport, file: Path, dry_run: bool) -> Iterator[str]:
    for finding in report.warnings:
        warn(f"{finding.where}: {finding.message}")
    removed = [change for change in report.changes if change.after is None]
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
    producer: Annotated[str | None, typer.Argument()] = None,
    consumer: Annotated[str | None, typer.Argument()] = None,
    path: ResultPath = None,
    parameter: Parameter = None,
    file: Annotated[Path | None, typer.Option(help="Apply a links file instead.")] = None,
) -> Result:
    """Say that one tool feeds another, or with no path and parameter, that it comes first."""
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
    catalog: OpenCatalog, producer: str, consumer: str, path: ResultPath = None, parameter: Parameter = None
) -> Result:
    """Forbid a link, inferred or not."""
    catalog.unlink(producer, consumer, path, parameter)
    return Result({"unlinked": [producer, consumer]}, f"{producer} no longer feeds {consumer}.")


@command(app)
def effect(
    catalog: OpenCatalog,
    tool: str,
    effect: Annotated[Effect | None, typer.Argument(help="Leave it out to end the override.")] = None,
) -> Result:
    """Override whether a tool reads or writes."""
    catalog.set_effect(tool, effect)
    now = catalog.tool(tool).effect
    return Result({"effect": now}, f"The effect of {tool} is {now}.")


@command(app)
def effects(
    catalog: OpenCatalog,
    settings: Annotated[list[str] | None, typer.Argument(metavar="[TOOL=EFFECT]...", help="Effects to set.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Confirm every other guess of read or write.")] = False,
    source: Annotated[str | None, typer.Option(help="Only this source's guesses.")] = None,
) -> Result:
    """List the tools whose effect is only a guess, or settle them in one step."""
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
    parameter: Annotated[str, typer.Argument(help="Its name, or a place in a body such as data.owner.id.")],
    field: FieldName = None,
    within: Annotated[str | None, typer.Option(help="Only in this tool, or below this URL path.")] = None,
    source: WhichSource = None,
) -> Result:
    """Say which entity's key a parameter is, wherever it appears."""
    return _corrected(catalog.set_field(parameter, field, within=within, source=source), field)


@command(app)
def set_output(
    catalog: OpenCatalog,
    tool: str,
    path: Annotated[str, typer.Argument(help="Where the value is in the result, such as items[].ref.")],
    field: FieldName = None,
) -> Result:
    """Say which entity's key a value in a tool's result is."""
    return _corrected(catalog.set_output(tool, path, field), field)


@command(app)
def merge_entities(
    catalog: OpenCatalog,
    entity: str,
    into: Annotated[str | None, typer.Argument(help="The name that stays. Leave it out to undo.")] = None,
    source: WhichSource = None,
) -> Result:
    """Say that two entities of a source are one."""
    return _corrected(catalog.merge_entities(entity, into, source=source), into)


def _corrected(correction: Correction, subject: str | None) -> Result:
    if subject is None:
        return Result(correction, f"Undid the correction in {correction.source}.")
    uses = (
        f" Tools that take {subject}: {len(correction.consumers)}. Tools that return it: {len(correction.producers)}."
    )
    return Result(correction, f"Corrected {correction.source}.{'' if subject == 'none' else uses}")


@command(app)
def corrections(catalog: OpenCatalog) -> Result:
    """List what set-field, set-output and merge-entities hold."""
    found, rows = catalog.corrections(), []
    for each in found:
        said = [(f"parameter {rule.parameter} in {rule.within or 'every tool'}", rule.field) for rule in each.inputs]
        said += [(f"{rule.path} of {rule.tool}", rule.field) for rule in each.outputs]
        said += [(f"entity {entity}", into) for entity, into in each.merges.items()]
        rows += [{"source": each.source, "what": what, "is": meaning} for what, meaning in said]
    return Result(found, listing(rows, "Nothing is corrected."))
