"""Commands that make, repair, save and run plans, and that answer queries."""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import unquote

import typer
from typer import Argument, Option

import toolpath
from toolpath import Call, Catalog, Plan
from toolpath.cli import options
from toolpath.cli.command import AsJson, MadeBy, Result, command
from toolpath.cli.options import CatalogWithReader, OpenCatalog, Texts, browser_query, repeated, typed, values
from toolpath.cli.output import say, say_json, table, warn
from toolpath.gateway.text import as_text, clipped
from toolpath.planning.plan import PLAN_FORMAT
from toolpath.query.questions import MAX_REQUESTS
from toolpath.query.sql import Table
from toolpath.running import events
from toolpath_cypher.errors import InputError
from toolpath_cypher.migrations import check_format
from toolpath_ingest.documents.parsing import decode, parse, read_input, read_records
from toolpath_ingest.documents.saving import load_model, save_model

app = typer.Typer()

PAUSED = 3  # the exit status of a paused run
_ENCODED_REFERENCE = re.compile(r"%24[^\W\d][^/&]*?%24")  # in a dry run's URL, a reference to a later value
_HINTS = {
    "approval": "Pass --yes.",
    "slot": "Pass --answer {}=VALUE.",
    "choice": "Name the item, or pass --state FILE.",
}

Target = Annotated[str | None, Option(help="The final tool, if you know it.")]
PlanFormat = Literal["tree", "mermaid", "nestful", "arazzo"]
PlanName = Annotated[str, Argument(help="The name of the plan's tool.")]


@dataclass(frozen=True)
class PlanOptions:
    """The options of `plan` and `resolve`."""

    entities: options.Entities
    memory: options.Memory
    form: Annotated[PlanFormat, Option("--format", help="How to print the plan.")] = "tree"
    save: Annotated[Path | None, Option(help="Save the plan, for `run --plan`.")] = None
    source: options.Sources = None
    allow: options.Allow = None
    explain: options.Explain = False

    def result(self, catalog: Catalog, made: Plan, failed: bool = False) -> Result:
        if self.save:
            made.save(self.save)
        passes = ["", *made.passes] if made.passes else []
        footer = "\n".join([*passes, browser_query(catalog, made)]) if self.explain else ""
        if self.form == "tree":
            return Result(made, _plan_lines(made), failed, footer)
        for line in filter(None, [*(each.message for each in made.diagnostics), footer]):
            warn(line)  # the other formats are for programs
        if self.form == "mermaid":
            return Result(made, made.to_mermaid(), failed)
        return Result(made.to_arazzo() if self.form == "arazzo" else made.to_nestful(), failed=failed)


Planning = Annotated[PlanOptions, MadeBy(PlanOptions)]


@command(app)
def plan(catalog: CatalogWithReader, planning: Planning, prompt: options.Prompt, target: Target = None) -> Result:
    """Plan the calls that reach a goal, with the lookups that they need."""
    visible = catalog.restrict(allow=planning.allow, sources=options.known_sources(catalog, planning.source))
    made = visible.plan(prompt, target, planning.entities, memory=planning.memory)
    return planning.result(catalog, made, failed=not made.steps)


@command(app)
def resolve(
    catalog: OpenCatalog,
    planning: Planning,
    calls: Annotated[list[str], Argument(help="Calls with finds, a file of them, or - for standard input.")],
) -> Result:
    """Plan the lookups for calls that have finds or missing inputs."""
    visible = catalog.restrict(allow=planning.allow, sources=options.known_sources(catalog, planning.source))
    return planning.result(catalog, visible.resolve(_calls_in(calls), planning.entities, memory=planning.memory))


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
    memory: options.Memory,
    calls: Annotated[list[str], Argument(help="Calls or a model's output, a file of them, or - for stdin.")],
    query: Annotated[str | None, Option(help="The user's prompt.")] = None,
    given_only: Annotated[bool, Option("--use-given-operators-only", help="Never add a call.")] = False,
    timeout: Annotated[float | None, Option(help="Give up after this many seconds.")] = None,
    explain: options.Explain = False,
) -> Result:
    """Check tool calls and repair them. Exits with 1 unless they are already valid."""
    repair = catalog.refract(_calls_in(calls), memory, query, use_given_operators_only=given_only, timeout=timeout)
    footer = browser_query(catalog, repair) if explain else ""
    return Result(repair, _repair_lines(repair), not repair.report.determination, footer)


def _repair_lines(repair: "toolpath.Refraction") -> Iterator[str]:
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
    plan: Annotated[str, Argument(help="A file from `toolpath plan --save`, or calls as `refract` takes them.")],
    parameter: Annotated[
        Texts,
        repeated(
            "NAME[=VALUE]",
            "An argument to make a parameter, or a name for one of the plan's values.",
            "--parameter",
            "-p",
        ),
    ] = None,
    description: Annotated[str, Option(help="What the plan does, for search.")] = "",
) -> Result:
    """Save a plan as a new tool, with some of its values as parameters."""
    wanted = [values([each]) if "=" in each else each for each in parameter or ()]
    tool = catalog.save_plan(read_sequence(plan), name, wanted, description=description)
    return Result(tool, f"Saved {tool.name}({', '.join(tool.parameters['properties'])}).")


@command(app)
def plans(
    catalog: OpenCatalog,
    check: Annotated[bool, Option("--check", help="Exit with 1 if any plan is broken.")] = False,
) -> Result:
    """List the saved plans and Arazzo workflows, with any problems."""
    from toolpath_ingest.graph.saved_plans import PLAN_KINDS

    tools = [tool for source in catalog.sources() if source.kind in PLAN_KINDS for tool in catalog.tools(source.name)]
    rows = [
        tool.model_dump(include={"name", "source", "effect"})
        | {"steps": [step.name for step in workflow.steps], "problems": workflow.problems}
        for tool in tools
        if (workflow := tool.metadata.workflow)
    ]
    cells = [[row["name"], row["effect"], " > ".join(row["steps"]), " ".join(row["problems"])] for row in rows]
    text = table(["plan", "effect", "steps", "problems"], cells) if rows else "There is no saved plan yet."
    return Result(rows, text, check and any(row["problems"] for row in rows))


@command(app)
def remove_plan(catalog: OpenCatalog, name: PlanName) -> Result:
    """Delete a saved plan."""
    catalog.remove_plan(name)
    return Result({"removed": name}, f"Removed {name}.")


@command(app)
def run(
    catalog: CatalogWithReader,
    executor: options.SourceExecutors,
    entities: options.Entities,
    goal: Annotated[str | None, Argument(help="What to plan and run: a prompt, or calls as JSON.")] = None,
    plan: Annotated[Path | None, Option(help="A saved plan, or a file of calls.")] = None,
    target: Target = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Approve every write.")] = False,
    answer: Annotated[Texts, repeated("NAME=VALUE", "The value of a missing input.")] = None,
    state: Annotated[Path | None, Option(help="Save a paused run here, and resume it if it exists.")] = None,
    reply: Annotated[str | None, Option(help="The answer to the question of the run in --state.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the requests and send none.")] = False,
    observe: options.Observe = False,
    as_json: AsJson = False,
) -> None:
    """Plan a goal and run it. Exits with 1 if it fails, and with 3 if it waits for an answer.

    Credentials come from variables such as TOOLPATH_<SOURCE>_TOKEN, _API_KEY and _USERNAME.
    """
    resumed = load_model(events.RunState, state, events.RUN_FORMAT, "paused run") if state and state.exists() else None
    work = resumed or _calls(catalog, goal, plan, target, entities)
    running = catalog.observing(observe).run(
        work, executor, approve=yes, answers=values(answer), goal=None if _is_json(goal) else goal, dry_run=dry_run
    )
    while True:
        for event in running:
            if not (isinstance(event, events.Paused) and reply is not None):
                _show(event, as_json)
        end = running.last
        if not isinstance(end, events.Paused) or (reply is None and (as_json or not sys.stdin.isatty())):
            break
        running.resume(_answer(end, reply))
        reply = None
    if isinstance(end, events.Paused):
        if state:
            save_model(end.state, state, mode=0o600)
        warn("Run this again with --reply ANSWER to continue." if state else _HINTS[end.reason].format(end.question))
        raise typer.Exit(PAUSED)
    if isinstance(end, events.PlanCompleted) and (caveats := running.caveats()):
        warn(" ".join([*caveats, "`toolpath query` reads every row."]))
    has_run = isinstance(end, events.PlanCompleted) or getattr(end, "step", None) is not None
    if state and resumed and has_run and not dry_run:
        state.unlink()  # resuming it again would repeat steps
    raise typer.Exit(not isinstance(end, events.PlanCompleted))


@command(app)
def query(
    catalog: OpenCatalog,
    executor: options.SourceExecutors,
    find: Annotated[str, Argument(help="A find or {table: find} as JSON, a file with one, or - for stdin.")],
    sql: Annotated[str | None, Option(help="A SQLite SELECT. A single find's table is named after its entity.")] = None,
    max_requests: Annotated[int, Option(min=1, help="Refuse a query that needs more requests.")] = MAX_REQUESTS,
) -> Result:
    """Print the rows that a find matches, or the result of SQL over finds."""
    written = read_sequence(find)
    finds = parse(written.encode(errors="replace"), "The find") if isinstance(written, str) else written
    rows = catalog.query(finds, executor, sql=sql, max_requests=max_requests)
    columns = Table.of(rows).values
    cells = (["" if each is None else as_text(each) for each in row] for row in zip(*columns.values(), strict=True))
    return Result(rows, table([*columns], cells) if rows else "No row matches.")


def _calls(catalog: Catalog, goal: str | None, file: Path | None, target: str | None, entities: dict[str, Any]) -> Any:
    if file:
        saved = read_sequence(str(file))
        if isinstance(saved, dict) and "steps" in saved:
            check_format(saved.get("format"), PLAN_FORMAT, f"The plan {file}")
        return saved
    if goal is None:
        raise InputError("Give a goal, or --plan FILE.")
    plan = catalog.resolve(goal, entities) if _is_json(goal) else catalog.plan(goal, target, entities)
    if not plan.steps:
        raise InputError(" ".join(each.message for each in plan.diagnostics))
    for each in plan.diagnostics:
        if each.code in ("unread", "no_target") and not any(slot.reason == each.message for slot in plan.slots):
            warn(each.message)
    return plan


def _is_json(text: str | None) -> bool:
    return isinstance(typed(text or ""), dict | list)


def _answer(pause: events.Paused, reply: str | None) -> Any:
    if pause.reason == "approval" or pause.question in pause.state.doubts:
        return typer.confirm("Approve?") if reply is None else reply
    return typed(typer.prompt("Number" if pause.reason == "choice" else pause.question) if reply is None else reply)


def _show(event: events.Event, as_json: bool) -> None:
    if as_json:
        say_json(event, indent=None)
    elif isinstance(event, events.StepStarted):
        warn(f"{event.step + 1}. {Call(name=event.tool, arguments=event.arguments)}")
    elif isinstance(event, events.RequestPlanned):
        request = dict(event.request)
        head = f"{request.pop('method')} {request.pop('url')}" if "url" in request else request.pop("tool", event.tool)
        say(f"{event.step + 1}. {_ENCODED_REFERENCE.sub(lambda found: unquote(found[0]), head)}")
        for key, value in request.items():
            if value:
                say(f"   {key}: {clipped(value, 1000)}")
    elif isinstance(event, events.Paused):
        say(event.message)
        for number, option in enumerate(event.options):
            say(f"  {number}: {event.labels[number]}" if event.reason == "choice" else f"  {clipped(option, 300)}")
    elif isinstance(event, events.PlanFailed):
        warn(f"Failed ({event.stage}/{event.code}): {event.message}")
    elif isinstance(event, events.PlanCompleted) and not event.dry_run:
        for note in event.notes:
            warn(note)
        say_json(event.result)


def read_sequence(text: str) -> Any:
    """Returns the calls in an argument, a file or standard input, either parsed or as a model's raw text."""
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
    """Returns whether the content is JSON or YAML, as opposed to a model's text."""
    try:
        return isinstance(json.loads(re.sub(r"(?m)^[ \t]*//.*", "", content)), list | dict)
    except (ValueError, RecursionError):
        return bool(re.match(r"(\s*#.*\n)*\s*(---|- +\{?[a-z]+:|(name|label|steps|calls|input|output):\s)", content))
