"""Commands that score a catalog, and that turn its runs into lessons."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from toolpath.cli.command import Result, command
from toolpath.cli.options import BaseUrls, McpServers, OpenCatalog, PythonFiles, Texts, executors, repeated
from toolpath.cli.output import listing, table
from toolpath.lab.evaluate import STAGES, evaluate
from toolpath.lab.report import BaselineComparison, LabReport

app = typer.Typer()
learn = typer.Typer(help="Learn links between tools from repeated successful runs.", no_args_is_help=True)
app.add_typer(learn, name="learn")

_SHOWN = 15
_RANKING_METRICS = ("recall", "ndcg", "map", "complete")

CasesFile = Annotated[Path, Argument(help="Labelled cases, as JSON Lines.")]
Ids = Annotated[Texts, Argument(help="The lessons' ids. By default, all that apply.")]


@command(app, "eval")
def evaluate_cases(
    catalog: OpenCatalog,
    cases: CasesFile,
    top_k: Annotated[int, Option("--top-k", "-k", help="The k of recall@k and the other ranking metrics.")] = 10,
    stage: Annotated[Texts, repeated(None, "Score only search, select, plan or run.")] = None,
    save: Annotated[Path | None, Option(help="Save the report, for a later --baseline.")] = None,
    baseline: Annotated[Path | None, Option(help="A saved report. Exit with 1 if a metric falls below it.")] = None,
    tolerance: Annotated[float, Option(help="How far a metric may fall below the baseline.")] = 0.0,
    base_url: BaseUrls = None,
    mcp: McpServers = None,
    python: PythonFiles = None,
) -> Result:
    """Score a catalog on labelled cases. The run stage needs --base-url, --mcp or --python, and may write."""
    before = LabReport.load(baseline) if baseline else None
    executor = executors(base_url, mcp, python) if base_url or mcp or python else None
    report = evaluate(catalog, cases, top_k=top_k, stages=stage or STAGES, executor=executor)
    if save:
        report.save(save)
    if before is None:
        return Result(report, _report_lines(report, None))
    comparison = report.compare(before)
    has_fallen = min(comparison.changes.values()) < -tolerance
    return Result(report.model_dump() | {"comparison": comparison}, _report_lines(report, comparison), has_fallen)


def _report_lines(report: LabReport, comparison: BaselineComparison | None) -> Iterator[str]:
    changes = {name: f"{change:+.3f}" for name, change in comparison.changes.items()} if comparison else {}
    rows = [
        (f"{name}@{report.top_k}" if name in _RANKING_METRICS else name, f"{value:.3f}", changes.get(name, ""))
        for name, value in report.metrics.items()
    ]
    yield table(["metric", "mean", "change" if comparison else ""], rows)
    failed = [(case.id, case.failed_at, case.detail[:120]) for case in report.cases if case.failed_at]
    yield f"\n{len(report.cases) - len(failed)} of {len(report.cases)} cases pass every stage.\n"
    if failed:
        yield table(["case", "failed at", "detail"], failed[:_SHOWN])
    if len(failed) > _SHOWN:
        yield "... (--json lists all)"
    if comparison and comparison.regressed:
        yield f"\nWorse than before: {', '.join(comparison.regressed)}"


@command(learn, "list")
def list_lessons(catalog: OpenCatalog) -> Result:
    """List the lessons that the runs so far suggest."""
    lessons = catalog.learning.lessons()
    rows = [
        {key: getattr(each, key) for key in ("id", "kind", "status", "successes")}
        | {
            "tools": " > ".join(each.tools),
            "about": f"{each.path} > {each.parameter}" if each.parameter else each.about,
        }
        for each in lessons
    ]
    return Result(lessons, listing(rows, "There is no lesson yet. One needs two successful runs with similar goals."))


@command(learn)
def shadow(catalog: OpenCatalog, cases: CasesFile, ids: Ids = None) -> Result:
    """Score cases with and without lessons, and validate the lessons that make no case worse."""
    report = catalog.learning.shadow(cases, ids or None)
    changes = [(name, f"{change:+.3f}") for name, change in report.comparison.changes.items()]
    verdicts = f"{_named('Validated', report.validated)} {_named('Rejected', report.rejected)}\n"
    return Result(report, [verdicts, table(["metric", "change"], changes)])


@command(learn)
def promote(catalog: OpenCatalog, ids: Ids = None) -> Result:
    """Put validated lessons into effect."""
    promoted = catalog.learning.promote(ids or None)
    return Result({"promoted": promoted}, _named("Promoted", promoted))


@command(learn)
def revert(catalog: OpenCatalog, ids: Ids = None) -> Result:
    """Undo promotions."""
    reverted = catalog.learning.revert(ids or None)
    return Result({"reverted": reverted}, _named("Reverted", reverted))


def _named(status: str, ids: list[str]) -> str:
    return f"{status}: {', '.join(ids) or 'none'}."
