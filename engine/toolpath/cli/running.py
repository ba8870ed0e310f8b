"""Commands that call APIs: to run a plan, or to answer a question."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from toolpath.catalog import Catalog
from toolpath.cli.command import AsJson, Result, command
from toolpath.cli.options import (
    CatalogWithReader,
    Entities,
    Observe,
    OpenCatalog,
    SourceExecutors,
    Target,
    typed,
    values,
)
from toolpath.cli.output import say, say_json, table, warn
from toolpath.cli.planning import read_sequence
from toolpath.gateway.text import as_text, clipped
from toolpath.planning.plan import PLAN_FORMAT
from toolpath.query.call import Call
from toolpath.query.questions import MAX_REQUESTS
from toolpath.query.sql import Table
from toolpath.running.events import (
    RUN_FORMAT,
    Event,
    Paused,
    PlanCompleted,
    PlanFailed,
    RequestPlanned,
    RunState,
    StepStarted,
)
from toolpath_cypher.errors import InputError
from toolpath_cypher.migrations import check_format
from toolpath_ingest.documents.parsing import parse
from toolpath_ingest.documents.saving import load_model, save_model

app = typer.Typer()

PAUSED = 3  # the exit code
_HINTS = {
    "approval": "Pass --yes.",
    "slot": "Pass --answer {}=VALUE.",
    "choice": "Name the item, or pass --state FILE.",
}


@command(app)
def run(
    catalog: CatalogWithReader,
    executor: SourceExecutors,
    entities: Entities,
    goal: Annotated[str | None, typer.Argument(help="What to plan and run: a prompt, or calls as JSON.")] = None,
    plan: Annotated[Path | None, typer.Option(help="A saved plan, or a file of calls.")] = None,
    target: Target = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Approve every write.")] = False,
    answer: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A slot's value. Repeatable.")] = None,
    state: Annotated[Path | None, typer.Option(help="Save a paused run here, and resume it if it exists.")] = None,
    reply: Annotated[str | None, typer.Option(help="The answer to the question at which --state paused.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the requests and send none.")] = False,
    observe: Observe = False,
    as_json: AsJson = False,
) -> None:
    """Plan a goal and run it. Exits with 1 if it fails, and with 3 if it waits for an answer.

    Credentials come from TOOLPATH_<SOURCE>_TOKEN, _API_KEY, _USERNAME and the like.
    """
    resumed = load_model(RunState, state, RUN_FORMAT, "paused run") if state and state.exists() else None
    work = resumed or _calls(catalog, goal, plan, target, entities)
    running = catalog.observing(observe).run(
        work, executor, approve=yes, answers=values(answer), goal=None if _is_json(goal) else goal, dry_run=dry_run
    )
    while True:
        for event in running:
            if not (isinstance(event, Paused) and reply is not None):
                _show(event, as_json)
        end = running.last
        if not isinstance(end, Paused) or (reply is None and (as_json or not sys.stdin.isatty())):
            break
        running.resume(_answer(end, reply))
        reply = None
    if isinstance(end, Paused):
        if state:
            save_model(end.state, state, mode=0o600)
        warn("Run this again with --reply ANSWER to go on." if state else _HINTS[end.reason].format(end.question))
        raise typer.Exit(PAUSED)
    if state and resumed and not dry_run and (isinstance(end, PlanCompleted) or getattr(end, "step", None) is not None):
        state.unlink()  # resuming it again would repeat steps
    raise typer.Exit(not isinstance(end, PlanCompleted))


@command(app)
def query(
    catalog: OpenCatalog,
    executor: SourceExecutors,
    find: Annotated[str, typer.Argument(help="A find as JSON, or {table: find}; a file of it; or - for stdin.")],
    sql: Annotated[str | None, typer.Option(help="A SELECT over the finds. A lone one has its entity's name.")] = None,
    max_requests: Annotated[int, typer.Option(min=1, help="Refuse a question that needs more.")] = MAX_REQUESTS,
) -> Result:
    """Print the rows that a find matches, or those of SQL over finds."""
    written = read_sequence(find)
    finds = parse(written.encode(errors="replace"), "The find") if isinstance(written, str) else written
    rows = catalog.query(finds, executor, sql=sql, max_requests=max_requests)
    return Result(rows, _row_lines(rows) if rows else "No row matches.")


def _row_lines(rows: list[Any]) -> Iterator[str]:
    columns = Table.of(rows).values
    cells = [["" if each is None else as_text(each) for each in row] for row in zip(*columns.values(), strict=True)]
    yield table([*columns], cells)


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


def _answer(pause: Paused, reply: str | None) -> Any:
    if pause.reason == "approval" or pause.question in pause.state.doubts:
        return typer.confirm("Approve?") if reply is None else reply
    return typed(typer.prompt("Number" if pause.reason == "choice" else pause.question) if reply is None else reply)


def _show(event: Event, as_json: bool) -> None:
    if as_json:
        say_json(event, indent=None)
    elif isinstance(event, StepStarted):
        warn(f"{event.step + 1}. {Call(name=event.tool, arguments=event.arguments)}")
    elif isinstance(event, RequestPlanned):
        request = dict(event.request)
        head = f"{request.pop('method')} {request.pop('url')}" if "url" in request else request.pop("tool", event.tool)
        say(f"{event.step + 1}. {head}")
        for key, value in request.items():
            if value:
                say(f"   {key}: {clipped(value, 1000)}")
    elif isinstance(event, Paused):
        say(event.message)
        for number, option in enumerate(event.options):
            say(f"  {number}: {event.labels[number]}" if event.reason == "choice" else f"  {clipped(option, 300)}")
    elif isinstance(event, PlanFailed):
        warn(f"Failed ({event.stage}/{event.code}): {event.message}")
    elif isinstance(event, PlanCompleted) and not event.dry_run:
        for note in event.notes:
            warn(note)
        say_json(event.result)
