"""Commands that plan, resolve and refract."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from toolpath.cli.drawing import say_drawing
from toolpath.cli.options import (
    DEFAULT_CATALOG,
    Allow,
    AsJson,
    CatalogName,
    Entities,
    Explain,
    MemoryFile,
    Prompt,
    Reader,
    Sources,
    Target,
    memory_in,
    opened,
    values,
)
from toolpath.cli.output import say, say_json, warn
from toolpath.finder import Finder
from toolpath.planning.plan import Plan
from toolpath_ingest.documents.limits import MAX_BYTES
from toolpath_ingest.documents.parsing import decode, parse, read_file, read_records

app = typer.Typer()

PlanForm = Annotated[
    Literal["tree", "mermaid", "nestful", "arazzo"], typer.Option("--format", help="How to print the plan.")
]
PlanFile = Annotated[Path | None, typer.Option("--save", help="Save the plan, for `run --plan`.")]


@app.command()
def plan(
    prompt: Prompt,
    target: Target = None,
    entity: Entities = None,
    memory: MemoryFile = None,
    form: PlanForm = "tree",
    save: PlanFile = None,
    reader: Reader = None,
    source: Sources = None,
    allow: Allow = None,
    explain: Explain = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Plan the calls that reach a goal, producers first."""
    with opened(catalog, reader=reader) as opened_catalog:
        made = opened_catalog.restrict(allow=allow, sources=source).plan(
            prompt, target, values(entity), memory=memory_in(memory)
        )
    _show_plan(opened_catalog, made, form, save, as_json, explain)
    raise typer.Exit(not made.steps)


@app.command()
def resolve(
    calls: Annotated[list[str], typer.Argument(help="Calls with finds, a file of them, or - for standard input.")],
    entity: Entities = None,
    memory: MemoryFile = None,
    form: PlanForm = "tree",
    save: PlanFile = None,
    source: Sources = None,
    allow: Allow = None,
    explain: Explain = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Plan the lookups for calls that hold finds or lack inputs."""
    sequence = [read_sequence(text) for text in calls]
    with opened(catalog) as opened_catalog:
        made = opened_catalog.restrict(allow=allow, sources=source).resolve(
            sequence[0] if len(sequence) == 1 else sequence, values(entity), memory=memory_in(memory)
        )
    _show_plan(opened_catalog, made, form, save, as_json, explain)


def _show_plan(finder: Finder, made: Plan, form: str, save: Path | None, as_json: bool, explain: bool) -> None:
    if save:
        made.save(save)
    if form == "arazzo":
        say_json(made.to_arazzo())
    elif as_json or form == "nestful":
        say_json(made.to_nestful() if form == "nestful" else made)
    elif form == "mermaid":
        say(made.to_mermaid())
    else:
        for number, step in enumerate(made.steps, 1):
            say(f"{number}. {step.operation}")
        if made.steps:
            say(f"\n{made.to_tree()}")
        for slot in made.slots:
            if slot.parameter:
                say(f"Ask for {slot.name} ({' or '.join(map(str, slot.choices)) or slot.type or 'any'}). {slot.reason}")
        for diagnostic in made.diagnostics:
            say(f"{diagnostic.code}: {diagnostic.message}")
    is_data = as_json or form != "tree"
    if explain and made.passes:
        (warn if is_data else say)("\n".join(["", *made.passes]))
    say_drawing(finder, made, explain, is_data)


@app.command()
def refract(
    calls: Annotated[
        list[str],
        typer.Argument(
            help="Calls such as 'a = Tool(x=1)' or a model's output, a file of them, or - for standard input."
        ),
    ],
    query: Annotated[str | None, typer.Option(help="The user's prompt.")] = None,
    memory: MemoryFile = None,
    given_only: Annotated[bool, typer.Option("--use-given-operators-only", help="Add no call.")] = False,
    timeout: Annotated[float | None, typer.Option(help="Give up after so many seconds.")] = None,
    explain: Explain = False,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Check tool calls and repair them. Exits with 1 unless they are right as they are."""
    sequence = [read_sequence(text) for text in calls]
    with opened(catalog) as opened_catalog:
        result = opened_catalog.refract(
            sequence[0] if len(sequence) == 1 else sequence,
            memory_in(memory),
            query,
            use_given_operators_only=given_only,
            timeout=timeout,
        )
    if as_json:
        say_json(result)
    else:
        for issue in result.issues:
            say(f"{issue.severity} {issue.code}: {issue.message}")
        if result.changes or result.doubts:
            say("\n" + "\n".join(line.rstrip("\n") for line in result.diff))
        elif result.report.determination:
            say("The calls are right.")
        for doubt in result.doubts:
            say(f"confirm({doubt.label}): {doubt.message}")
        if result.report.reason:
            warn(result.report.reason)
    say_drawing(opened_catalog, result, explain, as_json)
    raise typer.Exit(not result.report.determination)


def read_sequence(text: str) -> Any:
    """Calls from an argument, a file or standard input."""
    is_file = text != "-" and (os.path.isfile(text) or not re.search(r"[({\[<]", text))  # noqa: PTH113 (takes any text)
    if text != "-" and not is_file:
        return text
    data = read_file(Path(text)) if is_file else sys.stdin.buffer.read(MAX_BYTES)
    content = decode(data, text)
    if not text.endswith((".yaml", ".yml")) and not _is_data(content):
        return content
    records = read_records(Path(text)) if is_file else [parse(data, "Standard input")]
    return records[0] if len(records) == 1 else records


def _is_data(content: str) -> bool:
    """Whether it is JSON or YAML, and not a model's text."""
    try:
        return isinstance(json.loads(re.sub(r"(?m)^[ \t]*//.*", "", content)), list | dict)
    except (ValueError, RecursionError):
        return bool(re.match(r"(\s*#.*\n)*\s*(---|- +\{?[a-z]+:|(name|label|steps|calls|input|output):\s)", content))
