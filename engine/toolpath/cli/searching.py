"""Commands that search and select."""

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Option

from toolpath.cli import options
from toolpath.cli.command import MadeBy, Result, command
from toolpath.cli.options import DEFAULT_CATALOG, Allow, CatalogName, Sources, Texts, browser_query, repeated
from toolpath.cli.output import progress, table
from toolpath.finder import Finder
from toolpath.search.search import Evidence, Hit, is_doubtful
from toolpath.search.selection import Selection

app = typer.Typer()

_WITHOUT_METADATA = {"tool": {"metadata", "output_schema"}}
_REASONS = {
    "PRODUCES": "gives {field} to {tool}",
    "FEEDS": "feeds {field} of {tool}",
    "CONSULTS": "tells {field} for {tool}",
    "REQUIRES": "required by {tool}",
    "OFFERS": "beside {tool}",
}


def _finder(source: Sources = None, allow: Allow = None, catalog: CatalogName = DEFAULT_CATALOG) -> Finder:
    finder = Finder(catalog, progress=progress())
    return finder.restrict(allow=allow, sources=options.known_sources(finder, source))


OpenFinder = Annotated[Finder, MadeBy(_finder)]


@command(app)
def search(
    finder: OpenFinder,
    prompt: Annotated[list[str], Argument(help="What the user wants. Several phrases give one ranking.")],
    top_k: Annotated[int, Option("--top-k", "-k", help="The maximum number of tools.")] = 8,
    max_tokens: Annotated[int | None, Option(help="The token budget for the tools' definitions.")] = None,
    tag: Annotated[Texts, repeated(None, "Use only tools with one of these tags.")] = None,
    read_only: options.ReadOnly = False,
    explain: options.Explain = False,
) -> Result:
    """Rank the tools for a prompt, with the tools that supply their inputs."""
    finder = finder.restrict(tags=tag, read_only=read_only)
    hits = finder.search(prompt, top_k, max_tokens=max_tokens)
    data = [hit.model_dump(exclude=_WITHOUT_METADATA) for hit in hits]
    return Result(data, _hit_lines(finder, hits, max_tokens), footer=browser_query(finder, hits) if explain else "")


@command(app)
def select(
    finder: OpenFinder,
    prompt: options.Prompt,
    proposed: Annotated[str | None, Option(help="The tool that a model chose.")] = None,
    explain: options.Explain = False,
) -> Result:
    """Select the one target tool for a prompt, or check a model's choice."""
    choice = finder.select(prompt, proposed)
    data, footer = choice.model_dump(exclude=_WITHOUT_METADATA), browser_query(finder, choice) if explain else ""
    return Result(data, _choice_lines(finder, choice, proposed), choice.tool is None, footer)


def _hit_lines(finder: Finder, hits: list[Hit], max_tokens: int | None) -> Iterator[str]:
    """Yields the table of hits. Those whose score rounds to 0.00 are only named, with the related tools."""
    listed = hits[:1] + [hit for hit in hits[1:] if round(hit.score, 2)]
    shown = {hit.tool.name for hit in listed}
    rows = [
        (f"{hit.score:.2f}", hit.tool.name, hit.tool.source, hit.tool.operation, _why(hit.evidence, shown))
        for hit in listed
    ]
    if rows:
        yield table(["score", "tool", "source", "operation", "why"], rows)
    if others := [hit.tool.name for hit in hits[len(listed) :]] + [name for hit in hits for name in hit.related]:
        yield f"See also: {', '.join(others)}"
    if is_doubtful(hits):
        yield f"No tool is likely to fit{'' if max_tokens is None else ' the prompt and the budget'}."
        yield _overview(finder)


def _choice_lines(finder: Finder, choice: Selection, proposed: str | None) -> Iterator[str]:
    others = [(f"{each.score:.2f}", each.name) for each in choice.runners_up]
    if choice.tool:
        yield f"{choice.tool.name} ({choice.tool.operation})"
        instead = f", in place of {proposed}" if choice.overridden else ""
        yield f"{choice.reason}, probability {choice.probability:.2f}, margin {choice.margin:.2f}{instead}\n"
        yield table(["score", "runner-up"], others)
    elif choice.reason == "unsure":
        yield "No tool is likely enough. It may be one of these:\n"
        yield table(["score", "tool"], others)
    else:
        yield "No tool fits."
        yield _overview(finder)


def _overview(finder: Finder) -> str:
    sources = "\n".join(map(str, finder.overview()))
    return f"\nThe catalog holds:\n{sources}" if sources else "The filters that you gave leave no tools."


def _why(evidence: Evidence, shown: set[str]) -> str:
    reasons = [_REASONS[via.edge].format(**dict(via)) for via in evidence.via if via.tool in shown][:1]
    parts = f"vector {evidence.vector:.2f}, keywords {evidence.keywords:.2f}, resource {evidence.resource:.2f}"
    return "; ".join([parts] * (evidence.clause is not None) + reasons)
