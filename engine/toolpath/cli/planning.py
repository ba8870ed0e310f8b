"""Commands that make, repair and save plans."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from toolpath.catalog import Catalog
from toolpath.cli.command import MadeBy, Result, command
from toolpath.cli.options import (
    Allow,
    CatalogWithReader,
    Entities,
    Explain,
    Memory,
    OpenCatalog,
    Prompt,
    Sources,
    Target,
    drawing,
    values,
)
from toolpath.cli.output import table, warn
from toolpath.planning.plan import Plan
from toolpath.repair.result import Refraction
from toolpath_ingest.documents.parsing import decode, parse, read_input, read_records
from toolpath_ingest.graph.saved_plans import PLAN_KINDS

app = typer.Typer()

PlanName = Annotated[str, typer.Argument(help="The name of the plan's tool.")]


@dataclass(frozen=True)
class _Planning:
    """The options of `plan` and `resolve`."""

    entities: Entities
    memory: Memory
    form: Annotated[
        Literal["tree", "mermaid", "nestful", "arazzo"], typer.Option("--format", help="How to print the plan.")
    ] = "tree"
    save: Annotated[Path | None, typer.Option(help="Save the plan, for `run --plan`.")] = None
    source: Sources = None
    allow: Allow = None
    explain: Explain = False

    def result(self, catalog: Catalog, made: Plan, failed: bool = False) -> Result:
        if self.save:
            made.save(self.save)
        footer = (
            "\n".join([*(["", *made.passes] if made.passes else []), drawing(catalog, made)]) if self.explain else ""
        )
        if self.form == "tree":
            return Result(made, _plan_lines(made), failed, footer)
        if footer:
            warn(footer)  # the other forms are for programs
        if self.form == "mermaid":
            return Result(made, made.to_mermaid(), failed)
        return Result(made.to_arazzo() if self.form == "arazzo" else made.to_nestful(), failed=failed)


Planning = Annotated[_Planning, MadeBy(_Planning)]


@command(app)
def plan(catalog: CatalogWithReader, options: Planning, prompt: Prompt, target: Target = None) -> Result:
    """Plan the calls that reach a goal, producers first."""
    visible = catalog.restrict(allow=options.allow, sources=options.source)
    made = visible.plan(prompt, target, options.entities, memory=options.memory)
    return options.result(catalog, made, failed=not made.steps)


@command(app)
def resolve(
    catalog: OpenCatalog,
    options: Planning,
    calls: Annotated[list[str], typer.Argument(help="Calls with finds, a file of them, or - for standard input.")],
) -> Result:
    """Plan the lookups for calls that hold finds or lack inputs."""
    visible = catalog.restrict(allow=options.allow, sources=options.source)
    return options.result(catalog, visible.resolve(_calls_in(calls), options.entities, memory=options.memory))


def _plan_lines(made: Plan) -> Iterator[str]:
    yield from (f"{number}. {step.operation}" for number, step in enumerate(made.steps, 1))
    if made.steps:
        yield f"\n{made.to_tree()}"
    for slot in made.slots:
        if slot.parameter:
            yield f"Ask for {slot.name} ({' or '.join(map(str, slot.choices)) or slot.type or 'any'}). {slot.reason}"
    yield from (f"{diagnostic.code}: {diagnostic.message}" for diagnostic in made.diagnostics)


@command(app)
def refract(
    catalog: OpenCatalog,
    memory: Memory,
    calls: Annotated[list[str], typer.Argument(help="Calls or a model's output, a file of them, or - for stdin.")],
    query: Annotated[str | None, typer.Option(help="The user's prompt.")] = None,
    given_only: Annotated[bool, typer.Option("--use-given-operators-only", help="Add no call.")] = False,
    timeout: Annotated[float | None, typer.Option(help="Give up after so many seconds.")] = None,
    explain: Explain = False,
) -> Result:
    """Check tool calls and repair them. Exits with 1 unless they are right as they are."""
    repair = catalog.refract(_calls_in(calls), memory, query, use_given_operators_only=given_only, timeout=timeout)
    footer = drawing(catalog, repair) if explain else ""
    return Result(repair, _repair_lines(repair), not repair.report.determination, footer)


def _repair_lines(repair: Refraction) -> Iterator[str]:
    yield from (f"{issue.severity} {issue.code}: {issue.message}" for issue in repair.issues)
    if repair.changes or repair.doubts:
        yield from ["", *(line.rstrip("\n") for line in repair.diff)]
    elif repair.report.determination:
        yield "The calls are right."
    yield from (f"confirm({doubt.label}): {doubt.message}" for doubt in repair.doubts)
    if repair.report.reason:
        warn(repair.report.reason)


@command(app)
def save_plan(
    catalog: OpenCatalog,
    name: PlanName,
    plan: Annotated[str, typer.Argument(help="A file from `toolpath plan --save`, or calls as `refract` takes them.")],
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME[=VALUE]", help="An argument, or a named value. Repeatable."),
    ] = None,
    description: Annotated[str, typer.Option(help="What it does. A search finds it by this.")] = "",
) -> Result:
    """Make a plan a tool of the catalog, with some of its values as parameters."""
    wanted = [values([each]) if "=" in each else each for each in parameter or ()]
    tool = catalog.save_plan(read_sequence(plan), name, wanted, description=description)
    return Result(tool, f"Saved {tool.name}({', '.join(tool.parameters['properties'])}).")


@command(app)
def plans(
    catalog: OpenCatalog,
    check: Annotated[bool, typer.Option("--check", help="Exit with 1 if any plan is broken.")] = False,
) -> Result:
    """List the saved plans and Arazzo workflows, and what is wrong with any."""
    tools = [tool for source in catalog.sources() if source.kind in PLAN_KINDS for tool in catalog.tools(source.name)]
    rows = [
        tool.model_dump(include={"name", "source", "effect"})
        | {"steps": [step.name for step in workflow.steps], "problems": workflow.problems}
        for tool in tools
        if (workflow := tool.metadata.workflow)
    ]
    cells = [[row["name"], row["effect"], " > ".join(row["steps"]), " ".join(row["problems"])] for row in rows]
    is_broken = any(row["problems"] for row in rows)
    return Result(rows, table(["plan", "effect", "steps", "problems"], cells), check and is_broken)


@command(app)
def remove_plan(catalog: OpenCatalog, name: PlanName) -> Result:
    """Delete a saved plan."""
    catalog.remove_plan(name)
    return Result({"removed": name}, f"Removed {name}.")


def read_sequence(text: str) -> Any:
    """Calls from an argument, a file or standard input: as data, or as a model's text."""
    if re.search(r"[({\[<]", text) and not os.path.isfile(text):  # noqa: PTH113 (takes any text)
        return text
    data = read_input(text)
    content = decode(data, text)
    if not text.endswith((".yaml", ".yml")) and not _is_data(content):
        return content
    records = [parse(data, "Standard input")] if text == "-" else read_records(Path(text))
    return records[0] if len(records) == 1 else records


def _calls_in(arguments: list[str]) -> Any:
    return read_sequence(arguments[0]) if len(arguments) == 1 else [*map(read_sequence, arguments)]


def _is_data(content: str) -> bool:
    """Whether it is JSON or YAML, and not a model's text."""
    try:
        return isinstance(json.loads(re.sub(r"(?m)^[ \t]*//.*", "", content)), list | dict)
    except (ValueError, RecursionError):
        return bool(re.match(r"(\s*#.*\n)*\s*(---|- +\{?[a-z]+:|(name|label|steps|calls|input|output):\s)", content))
