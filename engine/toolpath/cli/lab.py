"""Commands that score a catalog, and that turn its runs into lessons."""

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
    executors,
    opened,
)
from toolpath.cli.output import say, say_json, say_table
from toolpath.lab.evaluate import STAGES, evaluate
from toolpath.lab.report import Comparison, LabReport
from toolpath.learning.lessons import Lesson

app = typer.Typer()
learn = typer.Typer(help="Turn repeated successful runs into edges.", no_args_is_help=True)
app.add_typer(learn, name="learn")

_SHOWN = 15
_RANKING_METRICS = ("recall", "ndcg", "map", "complete")

CasesFile = Annotated[Path, typer.Argument(help="Labelled cases, as JSON Lines.")]
Ids = Annotated[list[str] | None, typer.Argument(help="The lessons. By default, all that apply.")]


@app.command("eval")
def evaluate_cases(
    cases: CasesFile,
    top_k: Annotated[int, typer.Option("--top-k", "-k", help="The k of recall@k and the other ranking metrics.")] = 10,
    stage: Annotated[list[str] | None, typer.Option(help="Score only search, select, plan or run. Repeatable.")] = None,
    save: Annotated[Path | None, typer.Option(help="Save this run, for a later --baseline.")] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Compare with a saved run, and exit with 1 if a metric fell.")
    ] = None,
    tolerance: Annotated[float, typer.Option(help="How far a metric may fall.")] = 0.0,
    base_url: BaseUrls = None,
    mcp: McpServers = None,
    python: PythonFiles = None,
    catalog: CatalogName = DEFAULT_CATALOG,
    as_json: AsJson = False,
) -> None:
    """Score a catalog on labelled cases. Run cases need --base-url, --mcp or --python, and may write."""
    before = LabReport.load(baseline) if baseline else None
    executor = executors(base_url, mcp, python) if base_url or mcp or python else None
    with opened(catalog) as opened_catalog:
        report = evaluate(opened_catalog, cases, top_k=top_k, stages=stage or STAGES, executor=executor)
    if save:
        report.save(save)
    comparison = report.compare(before) if before else None
    if as_json:
        say_json(report.model_dump() | ({"comparison": comparison} if comparison else {}))
    else:
        _show(report, comparison)
    raise typer.Exit(comparison is not None and min(comparison.changes.values()) < -tolerance)


@learn.command("list")
def list_lessons(catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """List the lessons that the runs so far suggest."""
    with opened(catalog) as opened_catalog:
        lessons = opened_catalog.learning.lessons()
    if as_json:
        say_json(lessons)
    elif lessons:
        rows = [_lesson_row(lesson) for lesson in lessons]
        say_table(["id", "kind", "status", "successes", "tools", "about"], rows)
    else:
        say("There is no lesson yet. One needs two successful runs of like goals.")


@learn.command()
def shadow(cases: CasesFile, ids: Ids = None, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Score cases with and without lessons, and validate those under which no case gets worse."""
    with opened(catalog) as opened_catalog:
        report = opened_catalog.learning.shadow(cases, ids or None)
    if as_json:
        say_json(report)
    else:
        say(f"Validated: {', '.join(report.validated) or 'none'}. Rejected: {', '.join(report.rejected) or 'none'}.\n")
        say_table(
            ["metric", "change"], [(name, f"{change:+.3f}") for name, change in report.comparison.changes.items()]
        )


@learn.command()
def promote(ids: Ids = None, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Put validated lessons into effect."""
    with opened(catalog) as opened_catalog:
        _moved("promoted", opened_catalog.learning.promote(ids or None), as_json)


@learn.command()
def revert(ids: Ids = None, catalog: CatalogName = DEFAULT_CATALOG, as_json: AsJson = False) -> None:
    """Undo promotions."""
    with opened(catalog) as opened_catalog:
        _moved("reverted", opened_catalog.learning.revert(ids or None), as_json)


def _lesson_row(lesson: Lesson) -> tuple[object, ...]:
    about = f"{lesson.path} > {lesson.parameter}" if lesson.parameter else lesson.about
    return lesson.id, lesson.kind, lesson.status, lesson.successes, " > ".join(lesson.tools), about


def _moved(status: str, ids: list[str], as_json: bool) -> None:
    if as_json:
        say_json({status: ids})
    else:
        say(f"{status.capitalize()}: {', '.join(ids) or 'none'}.")


def _show(report: LabReport, comparison: Comparison | None) -> None:
    changes = comparison.changes if comparison else {}
    rows = [
        (
            f"{name}@{report.top_k}" if name in _RANKING_METRICS else name,
            f"{value:.3f}",
            f"{changes[name]:+.3f}" if name in changes else "",
        )
        for name, value in report.metrics.items()
    ]
    say_table(["metric", "mean", "change" if comparison else ""], rows)
    failed = [case for case in report.cases if case.failed_at]
    say(f"\n{len(report.cases) - len(failed)} of {len(report.cases)} cases pass every stage.\n")
    if failed:
        say_table(
            ["case", "failed at", "detail"], [(case.id, case.failed_at, case.detail[:120]) for case in failed[:_SHOWN]]
        )
    if len(failed) > _SHOWN:
        say("... (--json lists all)")
    if comparison and comparison.regressed:
        say(f"\nWorse than before: {', '.join(comparison.regressed)}")
