"""Commands that correct a catalog's edges and effects, and that teach it from real results."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.cli.options import DEFAULT_CATALOG, AsJson, CatalogName, opened, pairs
from toolpath.cli.output import say, say_done, say_json, say_listing, warn
from toolpath_cypher.errors import InputError
from toolpath_ingest.documents.limits import MAX_BYTES
from toolpath_ingest.documents.parsing import decode, parse, read_file, within_size
from toolpath_ingest.graph.corrections import Correction
from toolpath_ingest.graph.mapping import shown_maps
from toolpath_ingest.graph.maps.printing import flow
from toolpath_ingest.graph.observing import Observation
from toolpath_ingest.model import Effect
from toolpath_ingest.readers.calls import read_calls

app = typer.Typer()

ResultPath = Annotated[str | None, typer.Option("--path", help="Where the value is in the producer's result.")]
Parameter = Annotated[str | None, typer.Option("--parameter", help="The consumer's parameter that takes it.")]
OneSource = Annotated[str | None, typer.Option("--source", help="The source, where several could be meant.")]
FieldName = Annotated[
    str | None, typer.Argument(help="Such as order.id, or none if it identifies nothing. Leave it out to undo.")
]


@app.command("map")
def show_map(
    source: Annotated[str | None, typer.Argument(help="Leave it out for every source.")] = None,
    stated: Annotated[bool, typer.Option("--stated", help="Only the facts that people stated.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Print what is known of each API as a map file, with evidence and doubts as comments."""
    with opened(catalog) as opened_catalog:
        shown = opened_catalog.sessions.read(lambda session: shown_maps(session.reader, source, stated_only=stated))
    if as_json:
        return say_json({name: each.document() for name, each in shown.items()})
    return say("\n\n".join("\n".join(each.yaml()) for each in shown.values()))


@app.command()
def apply(
    file: Annotated[Path, typer.Argument(help="A map file, in YAML or JSON.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Make the stated facts of each source in a map file equal to it."""
    with opened(catalog) as opened_catalog:
        report = opened_catalog.apply_map(file, dry_run=dry_run)
    if as_json:
        return say_json(report)
    for finding in report.warnings:
        warn(f"{finding.where}: {finding.message}")
    for change in report.changes if dry_run else ():
        for sign, value in (("-", change.before), ("+", change.after)):
            if value is not None:
                say(f"{sign} {' > '.join([change.source, *change.path])}: {flow(value)}")
    count = f"{len(report.changes)} fact{'s' * (len(report.changes) != 1)}"
    return say(
        f"{count} would change." if dry_run else f"Applied {file} to {', '.join(report.sources)}. {count} changed."
    )


@app.command()
def link(
    producer: Annotated[str | None, typer.Argument()] = None,
    consumer: Annotated[str | None, typer.Argument()] = None,
    path: ResultPath = None,
    parameter: Parameter = None,
    file: Annotated[Path | None, typer.Option(help="Apply a links file instead.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Say that one tool feeds another, or with no path and parameter, that it comes first."""
    with opened(catalog) as opened_catalog:
        if file and not producer:
            count = opened_catalog.load_links(file)
        elif producer and consumer and not file:
            opened_catalog.link(producer, consumer, path, parameter)
            count = 1
        else:
            raise InputError("Give a producer and a consumer, or --file.")
    say_done(as_json, f"Applied {count} link{'s' * (count != 1)}.", links=count)


@app.command()
def unlink(
    producer: str,
    consumer: str,
    path: ResultPath = None,
    parameter: Parameter = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Forbid a link, inferred or not."""
    with opened(catalog) as opened_catalog:
        opened_catalog.unlink(producer, consumer, path, parameter)
    say_done(as_json, f"{producer} no longer feeds {consumer}.", unlinked=[producer, consumer])


@app.command()
def effect(
    tool: str,
    effect: Annotated[Effect | None, typer.Argument(help="Leave it out to end the override.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Override whether a tool reads or writes."""
    with opened(catalog) as opened_catalog:
        opened_catalog.set_effect(tool, effect)
        now = opened_catalog.tool(tool).effect
    say_done(as_json, f"The effect of {tool} is {now}.", effect=now)


@app.command()
def effects(
    settings: Annotated[list[str] | None, typer.Argument(metavar="[TOOL=EFFECT]...", help="Effects to set.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Confirm every other guess of read or write.")] = False,
    source: Annotated[str | None, typer.Option(help="Only this source's guesses.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """List the tools whose effect is only a guess, or settle them in one step."""
    with opened(catalog) as opened_catalog:
        guesses = opened_catalog.guessed_effects(source)
        if not settings and not accept:
            rows = [{"tool": name, "guess": guess} for name, guess in guesses.items()]
            return say_listing(rows, as_json, "No effect is a guess.")
        settled: dict[str, Any] = {name: guess for name, guess in guesses.items() if accept and guess != "unknown"}
        settled |= pairs(settings)
        opened_catalog.set_effects(settled)
        left = [*opened_catalog.guessed_effects(source)]
    return say_done(
        as_json, f"Effects settled: {len(settled)}. Still guessed: {len(left)}.", settled=settled, left=left
    )


@app.command()
def set_field(
    parameter: Annotated[str, typer.Argument(help="Its name, or a place in a body such as data.owner.id.")],
    field: FieldName = None,
    within: Annotated[str | None, typer.Option(help="Only in this tool, or below this URL path.")] = None,
    source: OneSource = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Say which entity's key a parameter is, wherever it appears."""
    with opened(catalog) as opened_catalog:
        _say_correction(opened_catalog.set_field(parameter, field, within=within, source=source), field, as_json)


@app.command()
def set_output(
    tool: str,
    path: Annotated[str, typer.Argument(help="Where the value is in the result, such as items[].ref.")],
    field: FieldName = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Say which entity's key a value in a tool's result is."""
    with opened(catalog) as opened_catalog:
        _say_correction(opened_catalog.set_output(tool, path, field), field, as_json)


@app.command()
def merge_entities(
    entity: str,
    into: Annotated[str | None, typer.Argument(help="The name that stays. Leave it out to undo.")] = None,
    source: OneSource = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Say that two entities of a source are one."""
    with opened(catalog) as opened_catalog:
        _say_correction(opened_catalog.merge_entities(entity, into, source=source), into, as_json)


@app.command()
def corrections(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List what set-field, set-output and merge-entities hold."""
    with opened(catalog) as opened_catalog:
        found = opened_catalog.corrections()
    if as_json:
        return say_json(found)
    rows = []
    for each in found:
        said = [(f"parameter {rule.parameter} in {rule.within or 'every tool'}", rule.field) for rule in each.inputs]
        said += [(f"{rule.path} of {rule.tool}", rule.field) for rule in each.outputs]
        said += [(f"entity {entity}", into) for entity, into in each.merges.items()]
        rows += [{"source": each.source, "what": what, "is": meaning} for what, meaning in said]
    return say_listing(rows, False, "Nothing is corrected.")


@app.command()
def observe(
    tool: Annotated[str | None, typer.Argument()] = None,
    result: Annotated[Path | None, typer.Argument(help="A file with its result, or - for standard input.")] = None,
    arguments: Annotated[str, typer.Option(metavar="JSON", help="What it was called with.")] = "{}",
    file: Annotated[Path | None, typer.Option(help="Instead, a log of calls: tool, arguments and result.")] = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Learn what a tool returns from a real result. Only names and types are stored."""
    with opened(catalog) as opened_catalog:
        if file and not tool:
            calls = read_calls(file)
            for name in {call.tool for call in calls}:  # before anything is learned
                opened_catalog.tool(name)
            observations = [opened_catalog.observe(call.tool, call.arguments, call.result) for call in calls]
        elif tool and result and not file:
            observations = [opened_catalog.observe(tool, parse(arguments.encode(), "--arguments"), _text_of(result))]
        else:
            raise InputError("Give a tool and a file with its result, or --file.")
    if as_json:
        return say_json(observations if file else observations[0])
    return say("\n".join(dict.fromkeys(map(_taught, observations))) or "The log holds no call.")


@app.command()
def forget(
    tool: Annotated[str | None, typer.Argument()] = None,
    everything: Annotated[bool, typer.Option("--all", help="Forget it of every tool.")] = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Undo what was observed of a tool."""
    if bool(tool) == everything:
        raise InputError("Name a tool, or give --all.")
    with opened(catalog) as opened_catalog:
        names = opened_catalog.forget(tool)
    message = f"Forgot what was observed of {', '.join(names)}." if names else "Nothing was observed."
    say_done(as_json, message, forgotten=names)


def _text_of(file: Path) -> str:
    data = within_size(sys.stdin.buffer.read(MAX_BYTES + 1), "Standard input") if str(file) == "-" else read_file(file)
    return decode(data, str(file))


def _taught(observation: Observation) -> str:
    if observation.outcome != "learned":
        reasons = {
            "known": "nothing new",
            "unstructured": "its result holds no JSON",
            "error": "its result is an error",
        }
        return f"{observation.tool}: {reasons[observation.outcome]}."
    news = [f"returns {', '.join(observation.paths)}"] if observation.paths else []
    news += [f"takes {each.parameter} from {each.producer}" for each in observation.passings]
    return f"{observation.tool}: {'; '.join(news) or 'its shape is wider'}."


def _say_correction(correction: Correction, subject: str | None, as_json: bool) -> None:
    if as_json:
        say_json(correction)
    elif subject in (None, "none"):
        say(f"Corrected {correction.source}." if subject else f"Undid the correction in {correction.source}.")
    else:
        takers, givers = len(correction.consumers), len(correction.producers)
        say(f"Corrected {correction.source}. Tools that take {subject}: {takers}. Tools that return it: {givers}.")
